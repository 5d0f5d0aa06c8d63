"""Confidence intervals over replications."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike


class Interval(NamedTuple):
    mean: float
    half_width: float  # NaN with fewer than two replications

    def __str__(self) -> str:
        return f"{self.mean:.5g} ± {self.half_width:.2g}"


def mean_interval(totals: ArrayLike, counts: ArrayLike = 1.0, *, level: float = 0.95) -> Interval:
    """Student's interval for Σ totals / Σ counts, from one of each for every replication.

    With `counts` left at 1 that is the plain mean. With the number of customers in each replication it is the mean
    over all customers, whose error is that of a ratio estimate.
    """
    from scipy.special import stdtrit

    amounts, weights = np.broadcast_arrays(np.asarray(totals, float), np.asarray(counts, float))
    if not weights.sum():
        return Interval(math.nan, math.nan)
    mean, size = float(amounts.sum() / weights.sum()), len(amounts)
    if size < 2:
        return Interval(mean, math.nan)
    error = (amounts - mean * weights).std(ddof=1) / (weights.mean() * math.sqrt(size))
    return Interval(mean, float(stdtrit(size - 1, (1 + level) / 2) * error))
