"""What makes one design better than another."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any

import numpy as np

from sim.errors import InputError
from sim.running.episode import value_in

TOLERANCE = 0.02  # of the objective's standard deviation: it would take 10,000 independent replications to see


class Goal:
    """The least mean of one column, or the greatest, with the means of others between `low` and `high`."""

    def __init__(self, minimise: str, maximise: str | None, subject_to: Any, tolerance: float | None) -> None:
        if maximise is not None and minimise != "cost":
            raise InputError("give minimise or maximise, and not both")
        self.objective, self.sign = (minimise, 1.0) if maximise is None else (maximise, -1.0)
        if not isinstance(self.objective, str):
            raise InputError(f"the objective must be the name of a column of the summary, not {self.objective!r}")
        if not isinstance(subject_to, Mapping | None):
            raise InputError(f'subject_to must be such as {{"wait_mean": (None, 2)}}, not {subject_to!r}')
        if tolerance is not None and not (isinstance(tolerance, Real) and 0 <= tolerance < math.inf):
            raise InputError(f"tolerance must be a difference in {self.objective}, at least 0, not {tolerance!r}")
        self.limits = {name: _limits(name, pair) for name, pair in (subject_to or {}).items()}
        self.low, self.high = np.reshape(list(self.limits.values()), (-1, 2)).T
        self.columns, self._tolerance = [self.objective, *self.limits], tolerance

    def values(self, rows: Iterable[Mapping[str, Any]]) -> np.ndarray:
        """A row for each replication: the objective, so that less is better, and then each limited column."""
        values = np.array([[value_in(row, name) for name in self.columns] for row in rows], float)
        return values.reshape(-1, len(self.columns)) * np.r_[self.sign, np.ones(len(self.limits))]

    def tolerance(self, deviation: float) -> float:
        return TOLERANCE * deviation if self._tolerance is None else self._tolerance

    def excesses(self, means: np.ndarray) -> np.ndarray:
        """How far each limited column is beyond its limits. It is negative within them."""
        with np.errstate(invalid="ignore"):
            return np.nan_to_num(np.fmax(self.low - means, means - self.high), nan=1e100, posinf=1e100, neginf=-1e100)


def _limits(name: str, pair: Any) -> tuple[float, float]:
    is_pair = isinstance(pair, tuple | list) and len(pair) == 2 and all(isinstance(end, Real | None) for end in pair)
    if not is_pair or list(pair) == [None, None]:
        raise InputError(f"the limits on '{name}' must be (low, high), of which one may be None, not {pair!r}")
    low, high = -math.inf if pair[0] is None else float(pair[0]), math.inf if pair[1] is None else float(pair[1])
    if not low <= high:
        raise InputError(f"no value of '{name}' is from {low:g} to {high:g}: give the low limit first")
    return low, high
