"""When to stop, and the record of a run so far."""

import contextlib
import math
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

import sim
from learners.colonies.trails import Trails

MOST_FILMED_EDGES = 100_000  # beyond this only the last trails are kept
SECONDS_A_CITY = 40e-6


@dataclass(frozen=True)
class Limits:
    seconds: float = math.inf
    iterations: float = math.inf
    target: float = 0.0
    patience: float = math.inf  # iterations with no better tour


class Tracker:
    """A colony reports each iteration here. `stopped` says why it ended, and kernels look at `halt`."""

    def __init__(self, limits: Limits) -> None:
        self.limits, self.stopped, self.halt = limits, "", np.zeros(1, bool)
        self.started, self.iterations, self.best = time.monotonic(), 0, math.inf
        self.history: list[tuple[int, float, float]] = []  # iteration, seconds, length
        self.may_settle = True
        self.left_out = 0  # of every length that it is told; see `Circuit`
        self.trails: Trails | None = None
        self.levels: dict[int, np.ndarray] = {}  # of the trails, after iterations 1, 2, 4, 8...

    @property
    def seconds(self) -> float:
        return time.monotonic() - self.started

    def share_used(self) -> float:
        """Of the time limit. With an iteration limit it is 0 until the end, so that the clock changes no result."""
        if self.stopped:
            return math.inf
        return 0.0 if self.limits.iterations < math.inf else self.seconds / self.limits.seconds

    @sim.in_python_apart
    def progress(self) -> float:
        """From 0 to 1, once the iteration in hand is done."""
        return min(max((self.iterations + 1) / self.limits.iterations, self.share_used()), 1.0)

    def spent(self) -> float:
        """The share of either limit."""
        return max(self.iterations / self.limits.iterations, self.share_used())

    def has_time_for(self, cities: int) -> bool:
        """Whether to triangulate them, which cannot be cut short."""
        return (
            self.share_used() + (self.limits.iterations == math.inf) * cities * SECONDS_A_CITY / self.limits.seconds < 1
        )

    def stop(self, reason: str) -> None:
        self.stopped, self.halt[0] = self.stopped or reason, True

    def note(self, length: float) -> None:
        length += self.left_out
        if length < self.best * (1 - 1e-12):
            self.best = length
            self.history.append((self.iterations, self.seconds, length))
            if length <= self.limits.target * (1 + 1e-12):
                self.stop("target")

    @sim.in_python_apart
    def goes_on_after(self, length: float) -> bool:
        """Count an iteration, after which the best tour has this length."""
        done = self.iterations = self.iterations + 1
        self.note(length)
        if done & (done - 1) == 0 and self.trails is not None and len(self.trails.level) <= MOST_FILMED_EDGES:
            self.film()
        if done >= self.limits.iterations:
            self.stop("iterations")
        elif self.may_settle and done - self.history[-1][0] >= self.limits.patience:
            self.stop("settled")
        return self.goes_on()

    @sim.in_python_apart
    def goes_on(self) -> bool:
        if time.monotonic() - self.started >= self.limits.seconds:
            self.stop("seconds")
        return not self.stopped

    def film(self) -> None:
        if self.trails is not None:
            self.levels[self.iterations] = (self.trails.level / (self.trails.level.max(initial=0) or 1)).astype(
                np.float32
            )

    @contextlib.contextmanager
    def timing(self) -> Iterator[None]:
        """Start the clock. A timer halts any kernel that is at work when it runs out."""
        self.started = time.monotonic()
        timer = threading.Timer(min(self.limits.seconds, threading.TIMEOUT_MAX), self.stop, ["seconds"])
        timer.start()
        try:
            yield
        finally:
            timer.cancel()
