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

import sim
from scenarios.tetris.model import LINES, LOST, PLACED, Tetris

if TYPE_CHECKING:
    import pandas as pd

MAX_GAMES, MOST_TRACED = 1_000_000, 200_000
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
    engine: str = "compiled",
    workers: int = 1,
    watch: Callable[[Games], object] | None = None,
) -> Games:
    """With one seed, all controllers meet the same pieces. After Ctrl-C it returns the games so far.

    `watch` is called with those, from another thread, twice a second. `seconds` leaves out compiling.
    """
    if sim.check_count("games", games) > MAX_GAMES:
        raise sim.InputError(f"games must be at most {MAX_GAMES:,}, not {games:,}")
    run = functools.partial(sim.run, policy=policy, seed=seed, engine=engine, log=False, progress=False)
    run(tetris, until=1)
    with tempfile.TemporaryDirectory() as folder:
        np.zeros((games, SCORE_SIZE), np.int64).tofile(file := Path(folder, "scores"))
        scoreboard, started, interrupted = _scoreboard(file), time.perf_counter(), False

        def so_far() -> Games:
            scores = scoreboard[scoreboard[:, PLACED] + scoreboard[:, LOST] > 0]
            seconds = time.perf_counter() - started
            return Games(scores[:, LINES], scores[:, PLACED], scores[:, LOST] == 0, seconds, interrupted)

        try:
            with _now_and_then(lambda: watch and watch(so_far())):
                run(
                    Scored(tetris, file),
                    until=math.inf,
                    replications=games,
                    workers=sim.check_count("workers", workers),
                )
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


def trace(tetris: Tetris, policy: Any, games: Games, seed: int = 0, engine: str = "compiled") -> pd.DataFrame:
    """The events of the first game, or of its first `MOST_TRACED` pieces, from playing it again."""
    until = min(games.pieces[0] + (not games.capped[0]), MOST_TRACED)
    traced = dataclasses.replace(tetris, trace=True)
    return sim.run(traced, policy, until=until, seed=seed, engine=engine, log="events", progress=False).events
