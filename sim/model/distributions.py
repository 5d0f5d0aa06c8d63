"""Distributions that a process draws from by inversion: one uniform number, and a look in a table.

A draw therefore grows with its uniform number whatever the parameters, which keeps common random numbers in step.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from sim.errors import InputError

# The knots are evenly spaced in log(p / (1 - p)), so the tails are as accurate as the middle.
KNOTS, LEAST_SHARE = 4001, 1e-13
MOST_VALUES = 10**6
GUIDES = 256


@dataclass(frozen=True, repr=False)
class Distribution:
    """What `distribution`, `empirical`, `lognormal` and `analysis.fit` give."""

    name: str
    values: list[Any]
    shares: list[float]  # the probability of each value or an earlier one
    _guides: list[int] = field(init=False, compare=False)  # where to search, for each of so many equal shares

    def __post_init__(self) -> None:
        vars(self)["_guides"] = np.searchsorted(self.shares, np.arange(GUIDES + 1) / GUIDES, "right").tolist()

    def draw(self, stream: np.random.Generator) -> Any:
        """One value, from one call of `stream.random()`."""
        raise NotImplementedError

    def quantile(self, share: Any) -> Any:
        """The value that this share of draws is at or under."""
        raise NotImplementedError

    def cdf(self, value: Any) -> Any:
        """The share of draws that are at or under this value."""
        raise NotImplementedError

    def truncated(self, low: float = -math.inf, high: float = math.inf) -> Self:
        """The distribution of the draws that fall from `low` to `high`."""
        values, shares = self._between(low, high) if low <= high else ([], [])
        if not len(shares) or not shares[-1] > 0:
            raise InputError(f"{self.name} has no values from {low} to {high}")
        name = f"{self.name}, from {low:g} to {high:g}"
        return type(self)(name, np.asarray(values).tolist(), (shares / shares[-1]).tolist())

    @property
    def mean(self) -> float:
        """That of the draws."""
        low, high, weights = self._pieces()
        return float(weights @ (low + high) / 2)

    @property
    def deviation(self) -> float:
        """The standard deviation of the draws."""
        low, high, weights = self._pieces()
        return math.sqrt(weights @ (((low + high) / 2 - self.mean) ** 2 + (high - low) ** 2 / 12))

    def _first_above(self, share: float) -> int:
        guide = int(share * GUIDES)
        return first_above(self.shares, share, self._guides[guide], self._guides[guide + 1])

    def _between(self, low: float, high: float) -> tuple[Any, Any]:
        raise NotImplementedError

    def _pieces(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """It is uniform from each low to its high, with these probabilities."""
        raise NotImplementedError

    def __repr__(self) -> str:
        return f"<Distribution {self.name}>"


class Continuous(Distribution):
    def draw(self, stream: np.random.Generator) -> float:
        share = stream.random()
        above = self._first_above(share)
        low, start = self.values[above - 1], self.shares[above - 1]
        return low + (self.values[above] - low) * (share - start) / (self.shares[above] - start)

    def quantile(self, share: Any) -> Any:
        return np.interp(share, self.shares, self.values)

    def cdf(self, value: Any) -> Any:
        return np.interp(value, self.values, self.shares)

    def _between(self, low: float, high: float) -> tuple[Any, Any]:
        values, shares = np.array(self.values), np.array(self.shares)
        inside = (low <= values) & (values <= high)
        first, last = np.clip([low, high], values[0], values[-1])
        start = shares[values == low][0] if low in values else self.cdf(low)
        return np.r_[first, values[inside], last], np.r_[start, shares[inside], self.cdf(high)] - start

    def _pieces(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return np.array(self.values[:-1]), np.array(self.values[1:]), np.diff(self.shares)


class Discrete(Distribution):
    def draw(self, stream: np.random.Generator) -> Any:
        return self.values[self._first_above(stream.random())]

    def quantile(self, share: Any) -> Any:
        return np.array(self.values)[np.searchsorted(self.shares, share)]

    def cdf(self, value: Any) -> Any:
        return np.r_[0.0, self.shares][np.searchsorted(self._numbers(), value, "right")]

    def _between(self, low: float, high: float) -> tuple[Any, Any]:
        values, _, weights = self._pieces()
        inside = (low <= values) & (values <= high)
        return values[inside], weights[inside].cumsum()

    def _pieces(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self._numbers(), self._numbers(), np.diff(self.shares, prepend=0.0)

    def _numbers(self) -> np.ndarray:
        if isinstance(self.values[0], str):
            raise InputError("this distribution draws text, which has no order and no mean")
        return np.array(self.values)


def first_above(bounds: Any, value: float, low: int, high: int) -> int:
    """As `bisect.bisect`, for every engine."""
    while low < high:
        middle = (low + high) >> 1
        if bounds[middle] <= value:
            low = middle + 1
        else:
            high = middle
    return low


def distribution(frozen: Any) -> Distribution:
    """Any of SciPy's, such as `scipy.stats.gamma(2, scale=3)`, as a table, so that drawing does not call SciPy."""
    if isinstance(frozen, Distribution):
        return frozen
    if not hasattr(frozen, "ppf") or not hasattr(frozen, "kwds"):
        raise InputError(f"give a distribution with its parameters, as in scipy.stats.gamma(2), not {frozen!r}")
    given = [*(f"{x:.6g}" for x in frozen.args), *(f"{key}={x:.6g}" for key, x in frozen.kwds.items())]
    name = f"{frozen.dist.name}({', '.join(given)})"
    if np.isnan(frozen.support()).any():
        raise InputError(f"the parameters of {name} are not valid")
    if not hasattr(frozen, "pmf"):
        return _tabulated(name, frozen.ppf, frozen.isf)
    low, high = frozen.ppf(LEAST_SHARE), frozen.isf(LEAST_SHARE)
    if not high - low < MOST_VALUES:
        raise InputError(f"{name} has over {MOST_VALUES:,} likely values: use a continuous distribution")
    values = np.arange(int(low), int(high) + 1)
    return _weighted(name, values, frozen.pmf(values))


def lognormal(mean: float, deviation: float) -> Distribution:
    """By the mean and the standard deviation of the values themselves, and not of their logarithms."""
    from scipy.special import ndtri

    if not (0 < mean < math.inf and 0 <= deviation < math.inf):
        raise InputError(f"a lognormal needs a mean over 0 and a deviation of at least 0, not {mean} and {deviation}")
    spread = math.sqrt(math.log1p((deviation / mean) ** 2))

    def at(score: np.ndarray) -> np.ndarray:
        return mean * np.exp(spread * score - spread**2 / 2)

    return _tabulated(f"lognormal({mean:g}, {deviation:g})", lambda p: at(ndtri(p)), lambda p: at(-ndtri(p)))


def empirical(values: Any, weights: Any = None, *, smooth: bool = False) -> Distribution:
    """Draws one of `values`, which are numbers or text, as often as it occurs or in proportion to its weight.

    With `smooth`, it also draws the numbers between them, and keeps their mean and their range.
    """
    sample = np.asarray(values)
    sample = np.array(sample.tolist()) if sample.dtype == object else sample
    sample = sample / np.timedelta64(1, "s") if sample.dtype.kind == "m" else sample
    if sample.ndim != 1 or not len(sample):
        raise InputError("an empirical distribution needs a list of values, and this one is empty or is no list")
    is_text = sample.dtype.kind == "U" and not smooth and all(isinstance(value, str) for value in values)
    if not is_text and (sample.dtype.kind not in "biuf" or not np.isfinite(sample).all()):
        raise InputError(f"the values must all be finite numbers{', or all text' * (not smooth)}: drop any gaps")
    amounts = np.ones(len(sample)) if weights is None else np.asarray(weights, float)
    if amounts.shape != sample.shape or not (amounts >= 0).all() or not 0 < amounts.sum() < math.inf:
        raise InputError("there must be a weight for each value, with none negative and not all 0")
    order = np.argsort(sample, kind="stable")
    order = order[amounts[order] > 0]
    sample, amounts, name = sample[order], amounts[order], f"empirical({len(order):,} values)"
    if not smooth:
        distinct, places = np.unique(sample, return_inverse=True)
        return _weighted(name, distinct, np.bincount(places, amounts))
    # Each value is the centre of its own share. The straight lines between these keep the mean if weights are equal.
    middles = (amounts.cumsum() - amounts / 2) / amounts.sum()
    return Continuous(name, np.r_[sample[0], sample, sample[-1]].astype(float).tolist(), [0.0, *middles.tolist(), 1.0])


def _weighted(name: str, values: np.ndarray, weights: np.ndarray) -> Discrete:
    shares = weights.cumsum()
    return Discrete(name, values.tolist(), (shares / shares[-1]).tolist())


def _tabulated(name: str, from_below: Any, from_above: Any) -> Continuous:
    tail = 1 / (1 + np.exp(np.linspace(-math.log(LEAST_SHARE), 0, KNOTS // 2 + 1)))
    with np.errstate(all="ignore"):
        values = np.r_[from_below(tail), from_above(tail[-2::-1])]
    known = np.isfinite(values)
    shares = np.r_[tail, 1 - tail[-2::-1]][known]
    if not known.any() or shares[-1] - shares[0] < 1 - 1e-6:
        raise InputError(f"{name} has values that are not finite")
    shares[0], shares[-1] = 0.0, 1.0
    return Continuous(name, np.maximum.accumulate(values[known]).tolist(), shares.tolist())
