"""How long training may go on."""

import math
import time
from typing import Any

import numpy as np

from sim.errors import InputError
from sim.support.arguments import check_count

DEFAULT_SECONDS = 60.0


class Budget:
    """So many `seconds` or `episodes`, whichever run out first. Either may be infinite. `used` counts episodes."""

    def __init__(self, seconds: float, episodes: float, deadline: float = math.inf) -> None:
        self.seconds, self.episodes, self.used, self._deadline = seconds, episodes, 0, deadline
        self.begin()

    def begin(self) -> None:
        """Start the clock again, with no more time than the whole that this is a part of has left."""
        self._began = time.time()  # the one clock that workers share
        self.seconds = max(min(self.seconds, self._deadline - self._began), 1e-3)

    @property
    def elapsed(self) -> float:
        return time.time() - self._began

    @property
    def spare(self) -> float:
        """The seconds that are left of the whole."""
        return self._deadline - time.time()

    @property
    def spent(self) -> float:
        """The share that has gone, which is 1 or more at the end."""
        return max(self.elapsed / self.seconds, self.used / self.episodes)

    def part(self, share: float, workers: int = 1) -> "Budget":
        """A share of what is left, for one of some `workers` that each have as much at the same time."""
        episodes = max((self.episodes - self.used) * share / workers, 1)
        return Budget((self.seconds - self.elapsed) * share, episodes, self._began + self.seconds)


def budget_of(seconds: Any, episodes: Any) -> Budget:
    if seconds is not None and not (isinstance(seconds, int | float | np.number) and 0 < seconds < math.inf):
        raise InputError(f"seconds must be a positive number, not {seconds!r}")
    if episodes is None:
        return Budget(float(seconds or DEFAULT_SECONDS), math.inf)
    return Budget(float(seconds or math.inf), check_count("episodes", episodes))
