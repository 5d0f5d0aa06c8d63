"""Pieces arrive one at a time, and a player chooses among the boards that each could leave."""

import math
from dataclasses import dataclass

import numpy as np
from simpy.events import ProcessGenerator

import sim
from scenarios.tetris.features.placements import new_survey
from scenarios.tetris.features.sets import feature_names, surveyor
from scenarios.tetris.pieces import CELLS, PIECES
from scenarios.tetris.rules import WALLS, check_size, place

LINES, PLACED, LOST = range(3)  # the places in a score


@dataclass(frozen=True)
class Tetris:
    """An episode is a game, with a piece in each unit of time. It is capped at `max_lines`, or by `until`.

    Each piece that is placed earns the part of a line that its cells fill, so the cost is about minus the lines. The
    tallies are `lines`, `pieces` and `losses`. With `restart`, a lost game is followed by another. With `trace`, each
    piece is logged.
    """

    width: int = 10
    height: int = 10
    features: str = "nine"
    max_lines: int | None = None
    restart: bool = False
    trace: bool = False

    def __post_init__(self) -> None:
        check_size(self.width, self.height)
        feature_names(self.features, self.width)
        if self.max_lines is not None:
            sim.check_count("max_lines", self.max_lines)

    @property
    def space(self) -> sim.Space:
        """It leaves out the board, so that a controller can play on others."""
        return sim.Space(features=len(feature_names(self.features, self.width)), meaning=f"Tetris: {self.features}")

    def __call__(self, env: sim.Environment, score: np.ndarray | None = None) -> None:
        """`score` is kept up to date as the game goes on, for someone who is watching."""
        env.process(arrivals(env, Game(env, self, score), float(self.max_lines or math.inf), bool(self.restart)))


class Game:
    def __init__(self, env: sim.Environment, tetris: Tetris, score: np.ndarray | None = None) -> None:
        space = tetris.space
        self.env, self.player = env, env.agent("player", features=space.features, meaning=space.meaning)
        self.survey = new_survey(tetris.width, tetris.height, space.features or 0)
        self.survey_piece = surveyor(tetris.features, tetris.height)
        self.board, self.empty, self.cost_of_piece = self.survey.board, self.survey.board.copy(), -CELLS / tetris.width
        self.score = np.zeros(3, np.int64) if score is None else score
        self.trace = bool(tetris.trace)
        for name in "lines", "pieces", "losses":
            env.tally(name, 0)

    def receive(self, piece: int) -> bool:
        """Return whether the piece fits. Only placements that do not overflow are offered."""
        found = self.survey_piece(self.survey, piece)
        if found == 0:
            if self.trace:
                self.env.emit("lose", piece)
            self.score[LOST] += 1
            self.env.tally("losses")
            return False
        chosen = self.player.choose(self.survey.features[:found])
        shape, column = self.survey.shapes[chosen], self.survey.columns[chosen]
        lines = place(self.board, shape, column)
        if self.trace:
            self.env.emit("place", piece, lines, shape=shape, column=column - WALLS)
        self.score[PLACED] += 1
        self.score[LINES] += lines
        self.env.cost.charge(self.cost_of_piece)
        self.env.tally("pieces")
        self.env.tally("lines", lines)
        return True

    def start_from(self, board: np.ndarray) -> None:
        self.player.finish()
        self.board[:] = board


def arrivals(env: sim.Environment, game: Game, max_lines: float, restart: bool) -> ProcessGenerator:
    stream = env.stream("pieces")
    while game.score[LINES] < max_lines:
        if not game.receive(int(stream.integers(PIECES))):
            if not restart:
                env.finish()
                return
            game.start_from(game.empty)
        yield env.timeout(1.0)
    env.stop()
