"""Fit one of SciPy's families to a sample, by the likelihood of the cells that its values fall in.

Recorded values are rounded, and each stands for a cell about it. The probability of a cell is finite even at 0, or
where a density has a pole, and it means the same for a discrete family as for a continuous one.
"""

import math
import warnings
from typing import Any, NamedTuple

import numpy as np

MOST_CELLS, STARTING_POINTS = 300, 40
LEAST_PROBABILITY = 1e-300


class Cells(NamedTuple):
    """`counts` of values between `lows` and `highs`. That of an unfinished value has no upper end."""

    lows: np.ndarray
    highs: np.ndarray
    counts: np.ndarray
    floor: float  # no value could have been lower: 0, or minus infinity
    step: float
    is_rounded: bool


class Estimate(NamedTuple):
    name: str
    parameters: dict[str, float]
    free: int  # how many of them were fitted
    log_likelihood: float


def cells_of(values: np.ndarray, unfinished: np.ndarray) -> Cells:
    """Unrounded values are rounded to about the gap between neighbours."""
    distinct = np.unique(values)
    resolution = _resolution(distinct)
    step = resolution or float(np.ptp(np.quantile(distinct, [0.25, 0.75]))) / max(len(distinct), 200)
    parts = []
    for own, is_open in ((values[~unfinished], False), (values[unfinished], True)):
        steps, counts = np.unique(np.round(own / step), return_counts=True)
        firsts = _firsts(counts)
        lasts, sums = np.r_[firsts[1:], len(steps)] - 1, np.add.reduceat(counts, firsts)
        if is_open and len(own):
            parts.append((np.add.reduceat(steps * counts, firsts) / sums * step, np.full(len(sums), np.inf), sums))
        elif len(own):
            parts.append(((steps[firsts] - 0.5) * step, (steps[lasts] + 0.5) * step, sums))
    lows, highs, counts = map(np.concatenate, zip(*parts, strict=True))
    return Cells(lows, highs, counts, 0.0 if distinct[0] >= 0 else -math.inf, step, resolution > 0)


def _resolution(distinct: np.ndarray) -> float:
    """What the values were rounded to, such as a second, five minutes or a sixtieth; or 0 if they were not."""
    for unit in (10.0 ** -np.arange(7)[:, None] * [1, 1 / 60]).T.ravel():
        whole = np.round(distinct / unit)
        if 1 <= np.abs(whole).max() < 1e9 and np.abs(distinct / unit - whole).max() < 1e-6:
            return float(unit * np.gcd.reduce(whole.astype(np.int64)))
    return 0.0


def _firsts(counts: np.ndarray) -> np.ndarray:
    """Where each run of cells that are to be merged begins. They stay fine in the tails."""
    if len(counts) <= MOST_CELLS:
        return np.arange(len(counts))
    reach = math.log(counts.sum())
    shares = 1 / (1 + np.exp(np.linspace(reach, -reach, MOST_CELLS)))
    return np.unique(np.r_[0, np.searchsorted(counts.cumsum(), shares * counts.sum()), len(counts) - 1])


def probabilities(family: Any, parameters: dict[str, float], lows: Any, highs: Any, floor: float) -> np.ndarray:
    """Of each cell, given that no value is under `floor`."""
    floor -= 0.5 * hasattr(family, "pmf")
    ends = np.maximum(np.r_[floor, lows, highs], floor)
    above = family.sf(ends, **parameters)
    found = above[1 : len(lows) + 1] - above[len(lows) + 1 :]
    if (lost := np.flatnonzero((found < 1e-9) & (above[1 : len(lows) + 1] > 0.5))).size:  # to rounding, near 1
        below = family.cdf(ends[np.r_[lost + 1, lost + 1 + len(lows)]], **parameters)
        found[lost] = below[len(lost) :] - below[: len(lost)]
    return found / above[0] if above[0] > 1e-9 else found * np.nan


def estimate(name: str, values: np.ndarray, cells: Cells, *, from_zero: bool) -> Estimate | None:
    """With `from_zero`, its `loc` stays at 0. None if the family cannot give such a sample."""
    from scipy import optimize, stats

    family = getattr(stats, name)
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        try:
            start, fixed = _start(family, values, cells, from_zero)
        except (ValueError, RuntimeError, ArithmeticError):
            return None
        origin = np.array(list(start.values()), float)
        units = np.array([values.std() if key == "loc" else abs(x) or 1.0 for key, x in start.items()])

        def at(steps: np.ndarray) -> dict[str, float]:
            return dict(zip(start, (origin + units * steps).tolist(), strict=True)) | fixed

        def loss(steps: np.ndarray) -> float:
            found = probabilities(family, at(steps), cells.lows, cells.highs, cells.floor)
            total = -cells.counts @ np.log(np.maximum(found, LEAST_PROBABILITY))
            return float(total) if math.isfinite(total) else 1e300

        steps = np.zeros(len(start))
        if start:
            options = {"initial_simplex": np.vstack([steps, np.eye(len(start)) / 20]), "xatol": 1e-3, "fatol": 1e-2}
            steps = optimize.minimize(loss, steps, method="Nelder-Mead", options=options).x
        least = loss(steps)
    free = len(start) + len(fixed) - from_zero
    return Estimate(name, at(steps), free, -least) if least < 1e300 else None


def _start(family: Any, values: np.ndarray, cells: Cells, from_zero: bool) -> tuple[dict[str, Any], dict[str, Any]]:
    """A first guess at the parameters that are to be searched, and the values of the rest."""
    low, high, mean, variance = values.min(), values.max(), values.mean(), values.var()
    if hasattr(family, "pmf"):
        excess = max(variance - mean, 0.05 * mean)
        trials = max(round(mean**2 / max(mean - variance, 0.05 * mean)), int(high))
        starts: dict[str, Any] = {
            "poisson": ({"mu": mean}, {}),
            "geom": ({"p": 1 / (mean + (low == 0))}, {"loc": -1} if low == 0 else {}),
            "nbinom": ({"n": mean**2 / excess, "p": mean / (mean + excess)}, {}),
            "binom": ({"p": mean / trials}, {"n": trials}),
            "randint": ({}, {"low": int(low), "high": int(high) + 1}),
        }
        return starts[family.name]
    margin = cells.step / 2 + (high - low) / len(values)
    ends = {"loc": low - margin, "scale": high - low + 2 * margin}
    if family.name in ("uniform", "triang", "beta"):  # SciPy's own guess may leave the extremes outside
        place, spread = (mean - ends["loc"]) / ends["scale"], variance / ends["scale"] ** 2
        size = max(place * (1 - place) / spread - 1, 0.1)
        shapes = {
            "triang": {"c": np.clip(3 * place - 1, 0.02, 0.9)},
            "beta": {"a": place * size, "b": size - place * size},
        }
        return shapes.get(family.name, {}) | ends, {}
    few = np.quantile(values, (np.arange(STARTING_POINTS) + 0.5) / STARTING_POINTS)
    names = [*(family.shapes.split(", ") if family.shapes else []), "loc", "scale"]
    if family.a != 0:
        return dict(zip(names, family.fit(few, optimizer=_roughly), strict=True)), {}
    shift = 0.0 if from_zero else low - margin
    start = dict(
        zip(names, family.fit(np.maximum(few - shift, cells.step / 4), floc=0, optimizer=_roughly), strict=True)
    )
    del start["loc"]
    return (start, {"loc": 0.0}) if from_zero else (start | {"loc": shift}, {})


def _roughly(loss: Any, start: Any, args: Any = (), disp: int = 0) -> Any:
    from scipy import optimize

    return optimize.fmin(loss, start, args, xtol=math.inf, ftol=0.05, maxfun=150, disp=False)
