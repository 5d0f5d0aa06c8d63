"""Numbers that change over training. A schedule is any function of the progress, which goes from 0 to 1."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from sim import InputError

Schedule = float | Callable[[float], float]


def value_at(schedule: Schedule, progress: float, name: str, highest: float = math.inf) -> float:
    value = float(schedule(progress) if callable(schedule) else schedule)
    if not (0 <= value <= highest and math.isfinite(value)):
        limits = "at least 0" if highest == math.inf else f"from 0 to {highest:g}"
        raise InputError(f"{name} must be a number, {limits}, not {value}")
    return value


@dataclass(frozen=True)
class Straight:
    """Moves from `start` to `end` by equal amounts."""

    start: float
    end: float

    def __call__(self, progress: float) -> float:
        return self.start + (self.end - self.start) * progress


@dataclass(frozen=True)
class Geometric:
    """Moves from `start` to `end` by equal factors."""

    start: float
    end: float

    def __post_init__(self) -> None:
        if not (self.start > 0 and self.end > 0):
            raise InputError(f"a geometric schedule needs positive ends, not {self.start} and {self.end}")

    def __call__(self, progress: float) -> float:
        return float(self.start * (self.end / self.start) ** progress)


@dataclass(frozen=True)
class Then:
    """`first` for the given `share` of training, and `second` for the rest. Each runs its whole course."""

    first: Schedule
    second: Schedule
    share: float

    def __post_init__(self) -> None:
        if not 0 < self.share < 1:
            raise InputError(f"share must be between 0 and 1, not {self.share}")

    def __call__(self, progress: float) -> float:
        if progress < self.share:
            return value_at(self.first, progress / self.share, "a schedule")
        return value_at(self.second, (progress - self.share) / (1 - self.share), "a schedule")
