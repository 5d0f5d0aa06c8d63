"""Values that are seen one at a time, such as waits, and the figures that people report of them."""

from __future__ import annotations

import math
from array import array
from collections.abc import Iterable
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from sim.errors import InputError, ModelError
from sim.model.recorder import BUFFER_ROWS
from sim.support.decorators import undoable

if TYPE_CHECKING:
    from sim.model.environment import Environment

Numbers = float | Iterable[float]


class Sample:
    """Numbers at eight bytes each, by way of a buffer that every engine writes in place."""

    def __init__(self) -> None:
        self._buffer, self._size, self._earlier = np.empty(BUFFER_ROWS), 0, array("d")

    def add(self, value: float) -> None:
        if self._size == BUFFER_ROWS:
            self._hand_over()
            self._size = 0
        self._buffer[self._size] = value
        self._size += 1

    def values(self) -> np.ndarray:
        return np.concatenate([self._earlier, self._buffer[: self._size]])

    def _mark(self) -> tuple[array[float], int]:
        return self._earlier, len(self._earlier)

    def _rewind(self, mark: tuple[array[float], int]) -> None:
        earlier, size = mark
        if earlier is self._earlier:
            del earlier[size:]
        else:
            self._earlier = earlier[:size]

    @undoable
    def _hand_over(self) -> None:
        self._earlier.frombytes(self._buffer.tobytes())


class Observations:
    """Call `add(value)` for each. The summary has their count, mean, maximum and `percentiles`, even with the log off.

    For each limit in `within`, it also has the share that are at or under it. The columns are `NAME_count`,
    `NAME_mean`, `NAME_max`, and such as `NAME_p95` and `NAME_within_20`. Make this in the set-up function.
    """

    def __init__(
        self, env: Environment, name: str, *, percentiles: Numbers = (50, 90, 95), within: Numbers = ()
    ) -> None:
        if env.active_process is not None:
            raise InputError("make sim.Observations in the set-up function, and not in a process")
        if any(other.name == name for other in env._observations):
            raise InputError(f"there are already observations called '{name}'")
        self.env, self.name, self.total, self._sample = env, name, 0.0, Sample()
        self._percentiles, self._limits = checked_figures(percentiles, within)
        env._observations.append(self)

    def add(self, value: float) -> None:
        if not math.isfinite(value):
            raise ModelError(f"an observation of '{self.name}' must be a finite number, not {value}")
        if self.env.now >= self.env._warm_up:
            self.total += float(value)
            self._sample.add(float(value))

    def summary(self) -> dict[str, float]:
        values = self._sample.values()
        known = values if len(values) else np.array([math.nan])
        figures = {
            "count": len(values),
            "mean": known.mean(),
            "max": known.max(),
            **percentiles_of(values, self._percentiles),
        }
        figures |= {f"within_{x:g}": (values <= x).mean() if len(values) else math.nan for x in self._limits}
        return {f"{self.name}_{figure}": float(x) for figure, x in figures.items()}


def percentiles_of(values: np.ndarray, percentiles: list[float]) -> dict[str, float]:
    found = np.percentile(values, percentiles) if len(values) else np.full(len(percentiles), math.nan)
    return {f"p{percentile:g}": float(x) for percentile, x in zip(percentiles, found, strict=True)}


def checked_figures(percentiles: Numbers, within: Numbers) -> tuple[list[float], list[float]]:
    wanted, limits = _listed("percentiles", percentiles), _listed("within", within)
    if not all(0 <= x <= 100 for x in wanted) or (wanted and 0 < max(wanted) < 1):
        raise InputError(f"percentiles are from 0 to 100, as in 95 for all but the highest twentieth, unlike {wanted}")
    return wanted, limits


def _listed(name: str, given: Any) -> list[float]:
    values = list(given) if isinstance(given, Iterable) else [given]
    if not all(isinstance(x, Real) and math.isfinite(x) for x in values):
        raise InputError(f"{name} must be a number or a list of numbers, not {given!r}")
    return [float(x) for x in values]
