"""Estimate how often a player loses, by multilevel splitting: from about as many pieces as a few games would take."""

import math
from dataclasses import dataclass

import numpy as np
from simpy.events import ProcessGenerator

import sim
from scenarios.tetris.model import Game, Tetris
from scenarios.tetris.pieces import PIECES
from scenarios.tetris.rules import mean_height

# In rows. The top rung is this far from the ceiling, and a try has failed once it is this far below its start.
HEADROOM, FALL = 3.5, 2.5
SPACING, LOWEST_RUNG = 2.0, 4.0


@dataclass(frozen=True)
class Ladder:
    """An episode of about `pieces` pieces, whose tally `log_risk` is the log of the chance of losing at each piece.

    To lose, the stack's mean height must climb a ladder of rungs. Play from the empty board gives the rate of reaching
    the first. Tries from the boards that reached a rung give the chance of reaching the next, or of losing.
    """

    tetris: Tetris
    pieces: int

    def __post_init__(self) -> None:
        sim.check_count("pieces", self.pieces)

    def __call__(self, env: sim.Environment) -> None:
        top = self.tetris.height - HEADROOM
        rungs = [*np.arange(top, LOWEST_RUNG, -SPACING)[::-1].tolist(), math.inf]
        env.process(_climb(env, Game(env, self.tetris), rungs, math.ceil(self.pieces / len(rungs))))


def _climb(env: sim.Environment, game: Game, rungs: list[float], pieces: int) -> ProcessGenerator:
    starts, safe = [game.empty], -math.inf
    reach, risk = 1.0, 0.0
    for number, rung in enumerate(rungs):
        stream = env.stream("pieces", number)
        reached: list[np.ndarray] = []
        tries = losses = 0
        game.start_from(starts[0])
        for _ in range(pieces):
            lost = not game.receive(int(stream.integers(PIECES)))
            height = mean_height(game.board)
            if lost or not safe < height < rung:
                if height >= rung and not lost:
                    reached.append(game.board.copy())
                tries, losses = tries + 1, losses + lost
                game.start_from(starts[tries % len(starts)])
            yield env.timeout(1.0)
        chances = tries + 1 if number else pieces
        risk += reach * losses / chances
        reach *= (len(reached) + 0.5) / chances  # never having seen it does not make it impossible
        starts, safe = reached if reached else starts, rung - FALL
    env.tally("log_risk", math.log(risk + reach))
