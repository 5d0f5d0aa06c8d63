"""Confidence intervals over replications."""

import datetime
import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sim.errors import InputError


class Interval(NamedTuple):
    """A mean, and the half-width of its confidence interval."""

    mean: float
    half_width: float  # NaN with fewer than two replications

    def __str__(self) -> str:
        """To two digits of the half-width."""
        if not 0 < self.half_width < math.inf or not math.isfinite(self.mean):
            return f"{self.mean:.6g}"
        places = 1 - math.floor(math.log10(float(f"{self.half_width:.2g}")))
        if not -7 < places < 9:
            return f"{self.mean:.6g} ± {self.half_width:.2g}"
        return f"{self.mean:,.{max(places, 0)}f} ± {self.half_width:,.{max(places, 0)}f}"


def mean_interval(totals: ArrayLike, counts: ArrayLike = 1.0, *, level: float = 0.95) -> Interval:
    """Student's interval for Σ totals / Σ counts, from one of each for every replication.

    With `counts` left at 1 that is the plain mean. With the number of customers in each replication it is the mean
    over all customers, whose error is that of a ratio estimate.
    """
    check_level(level)
    amounts, weights = np.broadcast_arrays(_numbers(totals), _numbers(counts))
    if not weights.sum():
        return Interval(math.nan, math.nan)
    mean, size = float(amounts.sum() / weights.sum()), len(amounts)
    if size < 2 or not math.isfinite(mean):
        return Interval(mean, math.nan)
    from scipy.special import stdtrit

    residuals = amounts - mean * weights
    error = (residuals - residuals[0]).std(ddof=1) / (weights.mean() * math.sqrt(size))  # exactly 0 for a constant
    return Interval(mean, float(stdtrit(size - 1, (1 + level) / 2) * error))


def _numbers(values: Any) -> np.ndarray:
    """A length of time is in seconds."""
    array = np.asarray(values)
    first = array.flat[0] if array.size else None
    if isinstance(first, datetime.date | np.datetime64):
        raise InputError("a mean needs numbers or lengths of time, and not dates: subtract the start from them")
    if isinstance(first, datetime.timedelta):
        return np.array([value.total_seconds() for value in array.flat])
    return array / np.timedelta64(1, "s") if array.dtype.kind == "m" else np.asarray(values, float)


def check_level(level: float) -> None:
    if not 0 < level < 1:
        raise InputError(f"level must be between 0 and 1, such as 0.95, not {level!r}")
