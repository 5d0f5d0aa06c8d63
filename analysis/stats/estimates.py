"""Percentiles, and intervals over replications."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from analysis.stats.columns import Clock, holds_numbers, listed, numbers_of, tidy
from analysis.stats.factors import keys_of
from analysis.stats.grouping import Names, grouped, groups_of, row_of
from sim import InputError, mean_interval

NOT_MEASURES = ("replication", "entity", "start", "end", "unstamped")
OVER_TIME = ("mean", "rate", "utilisation")


class Sums(NamedTuple):
    """A total and a count for each of some replications, and how many values were left out for being NaN."""

    replications: np.ndarray
    totals: np.ndarray
    counts: np.ndarray
    missing: int


def percentiles(
    frame: pd.DataFrame, column: str = "duration", percents: Sequence[float] = (50, 90, 95, 99), *, by: Names = None
) -> pd.DataFrame:
    """For each group: the `count` of values, how many are `unfinished` (NaN), and their mean, percentiles and maximum.

    Those who have not finished are often the slowest, so the figures are too low if there are many.
    """
    frame = tidy(frame)
    listed(frame, column)
    percents = [percents] if isinstance(percents, int | float) else percents
    if not all(0 <= percent <= 100 for percent in percents):
        raise InputError(f"percents run from 0 to 100, unlike {list(percents)}")
    rows = []
    for labels, group in grouped(frame, groups_of(frame, by, column)):
        known = pd.Series(numbers_of(group, column)).dropna()
        points = known.quantile([percent / 100 for percent in percents])
        found = {"count": len(known), "unfinished": len(group) - len(known), "mean": known.mean()}
        found |= {f"p{percent:g}": point for percent, point in zip(percents, points, strict=True)}
        rows.append(row_of(labels, found | {"max": known.max()}))
    return pd.DataFrame(rows)


def intervals(
    frame: pd.DataFrame, columns: Names = None, *, by: Names = None, per: str | None = None, level: float = 0.95
) -> pd.DataFrame:
    """For each group and `measure`: the `mean`, its interval over `replications`, and how many values are `missing`.

    `per` names a column of counts, such as customers, and makes it the mean over those. Rows of one replication, such
    as its durations, depend on each other, so they are pooled first.
    """
    frame = tidy(frame)
    names = [] if columns is None else listed(frame, columns)
    groups = groups_of(frame, by, *names, per or "")
    names = measures_of(frame, [*groups, per or ""]) if columns is None else names
    rows = []
    for labels, group in grouped(frame, groups):
        for name in names:
            sums = by_replication(group, name, per)
            mean, half_width = mean_interval(sums.totals, sums.counts, level=level)
            counted = {"replications": len(sums.replications), "missing": sums.missing}
            rows.append(row_of(labels, {"measure": name} | bounds(mean, half_width) | counted))
    return pd.DataFrame(rows)


def measures_of(frame: pd.DataFrame, others: Sequence[str] = ()) -> list[str]:
    skipped = {*keys_of(frame), *NOT_MEASURES, *others}
    return [str(name) for name in frame if name not in skipped and holds_numbers(frame[name])]


def by_replication(group: pd.DataFrame, column: str, per: str | None) -> Sums:
    """Without a `replication` column, each row is one."""
    totals = numbers_of(group, column)
    counts = numbers_of(group, per) if per else np.ones(len(group))
    if not per and column in OVER_TIME and "start" in group and "end" in group:  # a short window counts for less
        clock = Clock(group["start"])
        counts = clock.moments("end", group["end"], np.zeros(len(group))) - clock.ticks
        totals = totals * counts
    known = ~np.isnan(totals + counts)
    owners = group["replication"].to_numpy()[known] if "replication" in group else known.nonzero()[0]
    places, numbers = pd.factorize(owners, sort=True, use_na_sentinel=False)
    return Sums(numbers, np.bincount(places, totals[known]), np.bincount(places, counts[known]), int((~known).sum()))


def bounds(mean: float, half_width: float, name: str = "mean") -> dict[str, Any]:
    return {name: mean, "half_width": half_width, "low": np.subtract(mean, half_width), "high": mean + half_width}
