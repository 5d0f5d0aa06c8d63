"""Rank distributions by how well they fit a sample."""

from __future__ import annotations

import functools
import json
import math
import os
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

import sim
from analysis.inputs.likelihood import Cells, Estimate, cells_of, estimate, probabilities
from analysis.inputs.records import sample_of
from sim.support.text_tables import Shown, cell

CONTINUOUS = "expon norm gamma lognorm weibull_min fisk invgauss invgamma logistic uniform triang beta".split()  # noqa: SIM905
DISCRETE = ["poisson", "geom", "nbinom", "binom", "randint"]
SHIFTED = ["expon", "gamma", "lognorm", "weibull_min"]  # these are also tried with a least value above 0
# These can mimic a familiar one, such as the lognormal, and would often win by chance. So they have to win by a margin.
UNUSUAL, MARGIN = ["fisk", "invgauss", "invgamma", "logistic", "beta"], 4.0
LEAST_VALUES, MOST_COUNTS, MOST_COMPARED = 5, 50, 5000
POOR = 0.01


@dataclass(frozen=True, repr=False)
class Fit:
    """One of SciPy's distributions, by its `name` there, with the `parameters` that suit the sample."""

    name: str
    parameters: dict[str, float]
    distribution: sim.Distribution

    def draw(self, stream: np.random.Generator) -> Any:
        """One value. It is never negative, unless some of the sample was."""
        return self.distribution.draw(stream)

    def truncated(self, low: float = -math.inf, high: float = math.inf) -> sim.Distribution:
        """The distribution of the draws that fall from `low` to `high`."""
        return self.distribution.truncated(low, high)

    @property
    def mean(self) -> float:
        """That of the draws."""
        return self.distribution.mean

    @property
    def scipy(self) -> Any:
        """As SciPy has it, with any negative values that `draw` leaves out."""
        from scipy import stats

        return getattr(stats, self.name)(**self.parameters)

    def __repr__(self) -> str:
        return f"{self.name}({', '.join(f'{name}={x:.5g}' for name, x in self.parameters.items())})"


class Fits(Shown):
    """What `fit` gives. `fits["gamma"]` and `fits[0]` are each a `Fit`, and iterating gives all, from the best down.

    `table` has a row for each. `sample` has each `value`, and whether it was `unfinished`. `missing` counts NaNs.
    """

    def __init__(self, table: pd.DataFrame, sample: pd.DataFrame, label: str, missing: int) -> None:
        self.table, self.sample, self.label, self.missing = table, sample, label, missing
        self.folder: sim.Folder | None = None

    @classmethod
    def read(cls, folder: str | os.PathLike[str]) -> Fits:
        """Open what `out=` saved."""
        saved = sim.read_folder(folder, "fit")
        table = saved.frame("fits")
        table["parameters"] = table["parameters"].map(json.loads)
        fits = cls(table, saved.frame("sample"), saved.description["label"], saved.description["missing"])
        fits.folder = saved
        return fits

    @functools.cached_property
    def best(self) -> Fit:
        """The one with the least Bayesian information criterion. A process calls its `draw(stream)`."""
        return self[0]

    @property
    def empirical(self) -> sim.Distribution:
        """The sample itself, to draw from if nothing fits."""
        values, shares = self.cumulative()
        if not self.sample["unfinished"].any():
            return sim.empirical(self.sample["value"].to_numpy(int if (values % 1 == 0).all() else float))
        return sim.empirical(values, np.diff(np.r_[0.0, shares[:-1], 1.0]))

    def cumulative(self) -> tuple[np.ndarray, np.ndarray]:
        """Each distinct value, and the share at or under it. Unfinished values count as Kaplan and Meier have them."""
        return _cumulative(self.sample["value"].to_numpy(), self.sample["unfinished"].to_numpy())

    def __getitem__(self, which: str | int) -> Fit:
        names = self.table["name"].tolist()
        if isinstance(which, str) and which not in names:
            raise sim.InputError(f"there is no fit called '{which}', only {', '.join(names)}")
        place = names.index(which) if isinstance(which, str) else which
        return _drawable(names[place], self.table["parameters"].iloc[place], self.sample["value"].min() >= 0)

    def __len__(self) -> int:
        return len(self.table)

    def __iter__(self) -> Iterator[Fit]:
        return (self[place] for place in range(len(self)))

    def verdict(self) -> str:
        """What the ranking shows, and what it does not."""
        values, unfinished = self.sample["value"], int(self.sample["unfinished"].sum())
        said = [f"Of {len(values):,} values, {unfinished:,} are unfinished."] if unfinished else []
        said = said or [f"The {len(values):,} values have a mean of {cell(values.mean())}."]
        said += [f"Another {self.missing:,} were missing."] * bool(self.missing)
        said += [f"The best fit is {self.best}."]
        if self.table["p_value"].iloc[0] < POOR:
            said += ["Even that differs from the sample by more than chance: look at the plot, or use .empirical."]
        # Records often have a code such as -1 or 9999 for a value that is not known.
        if 0 < (negative := int((values < 0).sum())) <= max(len(values) / 100, 1):
            said += [f"Draws can be negative, because of {negative:,} of the values: remove any that are errors."]
        second, largest = np.unique(values)[-2:]
        if largest > 3 * second > 0 and len(values) * self.best.scipy.sf(largest) < POOR / 10:
            said += [f"The value {largest:g} is far beyond the rest and sways the fit: remove it if it is an error."]
        ranks = values.rank()
        if not unfinished and (correlation := ranks.autocorr()) > max(3.5 / math.sqrt(len(values)), 0.1):
            said += [f"Each value is correlated with the next ({correlation:.2f}), which draws will not be."]
        return " ".join(said)

    def _shown(self) -> tuple[str, list[list[str]]]:
        figures = {"bic": 1, "distance": 3, "p_value": 3, "mean": None, "deviation": None}
        rows = [[row["name"], *(cell(row[name], x) for name, x in figures.items())] for _, row in self.table.iterrows()]
        return self.verdict(), [["", *figures], *rows]


def fit(
    values: Any,
    *,
    among: str | Sequence[str] | None = None,
    unfinished: Any = None,
    out: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
) -> Fits:
    """Fit SciPy's distributions to a sample, and rank them. Lengths of time are in seconds, and NaNs are left out.

    `among` names the distributions to try. `unfinished` is true for each value that is known only to be at least that,
    such as the patience of a caller who was answered.
    """
    given, label = sample_of(values), str(getattr(values, "name", None) or "value")
    is_open = np.zeros(len(given), bool) if unfinished is None else np.asarray(unfinished)
    if is_open.shape != given.shape or not np.isin(is_open, (0, 1)).all():
        raise sim.InputError(f"unfinished must be true or false for each of the {len(given):,} values")
    sample, is_open = given[~np.isnan(given)], is_open[~np.isnan(given)].astype(bool)
    _check(sample[~is_open])
    cells, cumulative = cells_of(sample, is_open), _cumulative(sample, is_open)
    estimates = filter(
        None, (estimate(name, sample, cells, from_zero=x) for name, x in _candidates(among, sample, cells))
    )
    rows = [_judged(each, sample, cells, *cumulative) for each in estimates]
    if any(row["name"] in DISCRETE for row in rows):  # to give whole numbers, the others need rounding too
        rows = [row | {"bic": row["bic"] + math.log(len(sample)) * (row["name"] not in DISCRETE)} for row in rows]
    if among is None:
        rows = [row | {"bic": row["bic"] + MARGIN * (row["name"] in UNUSUAL)} for row in rows]
    if not rows:
        raise sim.InputError(f"none of {among or 'the distributions'} can give such a sample: use sim.empirical")
    table = pd.DataFrame(rows).sort_values("bic", kind="stable").drop_duplicates("name", ignore_index=True)
    table["bic"] -= table["bic"].min()
    fits = Fits(table, pd.DataFrame({"value": sample, "unfinished": is_open}), label, len(given) - len(sample))
    if out is not None:
        stored = table.assign(parameters=table["parameters"].map(json.dumps))
        description = {
            "source": f"the column '{label}'",
            "label": label,
            "missing": fits.missing,
            "best": f"{fits.best}",
        }
        with sim.claim_folder(out, overwrite=overwrite):
            fits.folder = sim.save_folder(out, "fit", description, fits=stored, sample=fits.sample)
    return fits


def _check(finished: np.ndarray) -> None:
    if not len(finished):
        raise sim.InputError("the sample is empty, or all of it is missing or unfinished")
    if len(finished) < LEAST_VALUES:
        raise sim.InputError(f"a fit needs {LEAST_VALUES} values, and the sample has only {len(finished)}")
    if np.ptp(finished) <= 1e-12 * abs(finished[0]):
        raise sim.InputError(f"every value is {finished[0]:g}, so there is no distribution to fit: use that number")


def _candidates(among: str | Sequence[str] | None, sample: np.ndarray, cells: Cells) -> Iterator[tuple[str, bool]]:
    """Each name, and whether its values start from 0."""
    from scipy import stats

    are_counts = cells.step == 1 and cells.floor == 0
    usual = CONTINUOUS + DISCRETE * bool(are_counts and len(np.unique(sample)) <= MOST_COUNTS and sample.max() < 1000)
    for name in usual if among is None else [among] if isinstance(among, str) else among:
        if name in DISCRETE:
            yield from [(name, False)] * are_counts
        elif not isinstance(family := getattr(stats, str(name), None), stats.rv_continuous):
            raise sim.InputError(f"{name!r} is not one of SciPy's continuous distributions, nor {', '.join(DISCRETE)}")
        elif family.a == 0 and family.b == math.inf and cells.floor == 0:
            yield from [(name, True)] + [(name, False)] * bool(name in SHIFTED and sample.min() > cells.step)
        else:
            yield name, False


def _drawable(name: str, parameters: dict[str, float], is_positive: bool) -> Fit:
    from scipy import stats

    drawn = sim.distribution(getattr(stats, name)(**parameters))
    return Fit(name, parameters, drawn.truncated(0) if is_positive and drawn.values[0] < 0 else drawn)


def _cumulative(values: np.ndarray, unfinished: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    from scipy import stats

    found = stats.ecdf(stats.CensoredData.right_censored(values, unfinished)).cdf
    return found.quantiles, found.probabilities


def _judged(found: Estimate, sample: np.ndarray, cells: Cells, values: np.ndarray, shares: np.ndarray) -> Any:
    """Its row of the table."""
    from scipy import stats

    family, finished = getattr(stats, found.name), cells.counts[np.isfinite(cells.highs)].sum()
    # Far into an unfinished sample few values are left, and their shares are mostly noise.
    judged = np.flatnonzero(values <= (np.inf if finished == len(sample) else np.quantile(sample, 0.99)))
    judged, margin = judged[:: len(judged) // MOST_COMPARED + 1], cells.step / 2 * cells.is_rounded
    ends = np.r_[values[judged] - margin, values[judged] + margin]
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        below = probabilities(family, found.parameters, np.full(len(ends), -np.inf), ends, cells.floor)
        mean, variance = family.stats(**found.parameters)
        if family.cdf(cells.floor - 1e-9, **found.parameters) > 1e-9:
            drawn = _drawable(found.name, found.parameters, True).distribution
            mean, variance = drawn.mean, drawn.deviation**2
        p_value = _chi_square(found, sample, cells) if finished == len(sample) else math.nan
    # A shift can follow the least value, and so gains more by chance than other parameters do.
    is_shifted = found.name in SHIFTED and found.parameters["loc"] > 0
    return {
        "name": found.name,
        "parameters": found.parameters,
        "bic": round((found.free + is_shifted) * math.log(finished) - 2 * found.log_likelihood, 1),
        "distance": np.abs(below - np.r_[np.r_[0.0, shares][judged], shares[judged]]).max(),
        "p_value": p_value,
        "mean": float(mean),
        "deviation": math.sqrt(max(variance, 0)),
    }


def _chi_square(found: Estimate, sample: np.ndarray, cells: Cells) -> float:
    """Pearson's test, on classes that hold about equal numbers."""
    from scipy import stats

    classes, steps = min(int(2 * len(sample) ** 0.4), len(sample) // 8), np.round(sample / cells.step)
    inner = np.unique(np.quantile(steps, np.arange(1, classes) / classes, method="lower")) if classes > 1 else steps[:0]
    edges = np.r_[-np.inf, inner[inner < steps.max()] + 0.5, np.inf]
    if (freedom := len(edges) - 2 - found.free) < 1:
        return math.nan
    lows, highs = edges[:-1] * cells.step, edges[1:] * cells.step
    expected = len(sample) * probabilities(getattr(stats, found.name), found.parameters, lows, highs, cells.floor)
    return float(stats.chi2.sf(((np.histogram(steps, edges)[0] - expected) ** 2 / expected).sum(), freedom))
