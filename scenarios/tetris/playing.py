"""Play games, with a running score that another thread can watch and that Ctrl-C does not lose."""

from __future__ import annotations

import contextlib
import dataclasses
import functools
import math
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from simpy.events import ProcessGenerator

import sim
from scenarios.tetris.model import LINES, LOST, PLACED, Game, Tetris, arrivals
from scenarios.tetris.rules import FLOOR, WALLS
from scenarios.training import for_a_short_run

if TYPE_CHECKING:
    import pandas as pd

MAX_GAMES, MOST_TRACED, MOST_PLAYED_AGAIN, AT_EACH_END = 1_000_000, 200_000, 100_000_000, 300
SCORE_SIZE = 8  # numbers in a cache line, so that workers never write to the same one
SECONDS_BETWEEN_LOOKS = 0.5


@dataclasses.dataclass(frozen=True)
class Games:
    """Those that were begun. One that was not lost is capped, by `max_lines` or because play was `interrupted`."""

    lines: np.ndarray
    pieces: np.ndarray
    capped: np.ndarray
    seconds: float = 0.0
    interrupted: bool = False

    def figures(self) -> dict[str, Any]:
        """If any game is capped, `mean_lines` is only a lower bound, and `lines_per_loss` estimates the true mean."""
        mean, lost = sim.mean_interval(self.lines), int((~self.capped).sum())
        return {
            "games": len(self.lines),
            "mean_lines": mean.mean,
            "half_width": None if math.isnan(mean.half_width) else mean.half_width,
            "capped": lost < len(self.lines),
            "capped_games": len(self.lines) - lost,
            "lines_per_loss": float(self.lines.sum() / lost) if lost else None,
            "pieces": int(self.pieces.sum()),
            "seconds": self.seconds,
            "pieces_per_second": float(self.pieces.sum() / self.seconds),
            "interrupted": self.interrupted,
        }

    def frame(self) -> pd.DataFrame:
        import pandas as pd

        return pd.DataFrame({"lines": self.lines, "pieces": self.pieces, "capped": self.capped})


@dataclasses.dataclass(frozen=True)
class Scored:
    """Keeps each game's score in a file that all processes map into memory."""

    tetris: Tetris
    file: Path

    def __call__(self, env: sim.Environment) -> None:
        self.tetris(env, _scoreboard(self.file)[env.replication])


@functools.lru_cache(1)
def _scoreboard(file: Path) -> np.ndarray:
    return np.asarray(np.memmap(file, np.int64)).reshape(-1, SCORE_SIZE)


def play(
    tetris: Tetris,
    policy: Any,
    games: int,
    *,
    seed: int = 0,
    engine: str = sim.long_run_engine(),
    workers: int = 1,
    watch: Callable[[Games], object] | None = None,
) -> Games:
    """With one seed, all controllers meet the same pieces. After Ctrl-C it returns the games so far.

    `watch` is called with those, from another thread, twice a second. `seconds` leaves out compiling.
    """
    if sim.check_count("games", games) > MAX_GAMES:
        raise sim.InputError(f"games must be at most {MAX_GAMES:,}, not {games:,}")
    run = functools.partial(sim.run, policy=policy, seed=seed, engine=engine, log=False, progress=False)
    with tempfile.TemporaryDirectory() as folder:
        np.zeros((games, SCORE_SIZE), np.int64).tofile(file := Path(folder, "scores"))
        run(model := Scored(tetris, file), until=1.0)
        scoreboard, started, interrupted = _scoreboard(file), time.perf_counter(), False
        scoreboard[0] = 0

        def so_far() -> Games:
            scores = scoreboard[scoreboard[:, PLACED] + scoreboard[:, LOST] > 0]
            seconds = time.perf_counter() - started
            return Games(scores[:, LINES], scores[:, PLACED], scores[:, LOST] == 0, seconds, interrupted)

        try:
            with _now_and_then(lambda: watch and watch(so_far())):
                run(model, until=math.inf, replications=games, workers=sim.check_count("workers", workers))
        except KeyboardInterrupt:
            interrupted = True
            if not scoreboard.any():
                raise
        return so_far()


@contextlib.contextmanager
def _now_and_then(action: Callable[[], object]) -> Iterator[None]:
    over = threading.Event()

    def repeat() -> None:
        while not over.wait(SECONDS_BETWEEN_LOOKS):
            action()

    (thread := threading.Thread(target=repeat, daemon=True)).start()
    try:
        yield
    finally:
        over.set()
        thread.join()


def trace(
    tetris: Tetris, policy: Any, games: Games, seed: int = 0, engine: str = sim.long_run_engine()
) -> pd.DataFrame:
    """The events of the first game, from playing it again. Of a long one, only those of its first and last pieces.

    A game that would take too long to play again has only its first.
    """
    pieces, model = int(games.pieces[0]), dataclasses.replace(tetris, trace=True)
    until = pieces + (not games.capped[0]) if pieces <= MOST_PLAYED_AGAIN else AT_EACH_END
    traced = Ends(model, pieces - AT_EACH_END) if pieces > MOST_TRACED else model
    engine = engine if until > MOST_TRACED // 4 else for_a_short_run(engine)
    return sim.run(traced, policy, until=until, seed=seed, engine=engine, log="events", progress=False).events


@dataclasses.dataclass(frozen=True)
class Ends:
    """A game that logs its opening, and again from the piece `resumed`, with an event for each `cell` then full."""

    tetris: Tetris
    resumed: int

    def __call__(self, env: sim.Environment) -> None:
        game, tetris = Game(env, self.tetris), self.tetris
        env.process(arrivals(env, game, float(tetris.max_lines or math.inf), False))
        env.process(_skip_the_middle(env, game, tetris.width, tetris.height, self.resumed))


def _skip_the_middle(env: sim.Environment, game: Game, width: int, height: int, resumed: int) -> ProcessGenerator:
    yield env.timeout(AT_EACH_END - 0.5)
    game.trace = False
    yield env.timeout(float(resumed - AT_EACH_END))
    game.trace = True
    for column in range(width):
        for row in range(height):
            if game.board[WALLS + column] >> (FLOOR - 1 - row) & 1:
                env.emit("cell", value=row, column=column)
