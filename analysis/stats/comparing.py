"""Whether one policy is better than another, and by how much."""

import itertools
import math
from typing import Any

import numpy as np
import pandas as pd

from analysis.stats.columns import listed, tidy
from analysis.stats.estimates import Sums, bounds, by_replication
from analysis.stats.grouping import Names, grouped, groups_of, row_of
from sim import InputError, mean_interval

MAX_COMPARISONS = 100_000


def differences(
    frame: pd.DataFrame,
    column: str = "cost",
    *,
    between: str | None = None,
    baseline: Any = None,
    by: Names = None,
    per: str | None = None,
    level: float = 0.95,
) -> pd.DataFrame:
    """The `difference` in `column` of each value of `between` from a `baseline`, paired by replication.

    `between` is by default the first factor, and the others are held fixed. Without a baseline every pair is compared.
    With several rows, the intervals are widened so that all hold together at `level` (Bonferroni), and `p_value` is
    adjusted likewise (Holm). `narrowing` is how many times wider the interval would be without pairing, and `unpaired`
    counts the replications that only one of the two has.
    """
    frame = tidy(frame)
    between = between or next(iter(groups_of(frame, None, column, per or "")), "policy")
    listed(frame, [column, between, "replication"])
    groups = [name for name in groups_of(frame, by, column, per or "") if name != between]
    if baseline is not None and not (frame[between] == baseline).any():
        raise InputError(f"{between} is never {baseline!r}, only {', '.join(map(str, frame[between].unique()))}")
    pairs: list[Any] = []
    for labels, group in grouped(frame, groups):
        sums = {own[between]: by_replication(rows, column, per) for own, rows in grouped(group, [between])}
        every = itertools.combinations(sums, 2) if baseline is None else ((baseline, name) for name in sums)
        for base, name in every:
            if name != base and base in sums:
                pairs.append((labels | {between: name}, base, sums[name], sums[base]))
            if len(pairs) > MAX_COMPARISONS:
                raise InputError(f"that is over {MAX_COMPARISONS:,} comparisons: give a baseline")
    if not pairs:
        raise InputError(f"there is nothing to compare: {between} has one value in each group")
    each = 1 - (1 - level) / len(pairs) if 0 < level < 1 else level
    table = pd.DataFrame(
        [row_of(labels, {"baseline": name} | paired(own, base, each)) for labels, name, own, base in pairs]
    )
    return table.assign(p_value=_holm(table["p_value"].to_numpy()))


def paired(own: Sums, base: Sums, level: float) -> dict[str, Any]:
    from scipy.special import stdtr

    shared, in_own, in_base = np.intersect1d(own.replications, base.replications, return_indices=True)
    own_mean, own_errors = _linearised(own.totals[in_own], own.counts[in_own])
    base_mean, base_errors = _linearised(base.totals[in_base], base.counts[in_base])
    difference, errors = own_mean - base_mean, own_errors - base_errors
    half_width = mean_interval(errors, level=level).half_width
    p_value = narrowing = math.nan
    if len(shared) > 1:
        spread = errors.std(ddof=1)
        with np.errstate(divide="ignore", invalid="ignore"):
            t = abs(difference) * math.sqrt(len(shared)) / spread if difference else 0.0
            narrowing = np.hypot(own_errors.std(ddof=1), base_errors.std(ddof=1)) / spread
        p_value = 2 * stdtr(len(shared) - 1, -t)
    return bounds(difference, half_width, "difference") | {
        "percent": 100 * difference / abs(base_mean) if base_mean else math.nan,
        "significant": abs(difference) > half_width,
        "p_value": p_value,
        "narrowing": narrowing,
        "pairs": len(shared),
        "unpaired": len(own.replications) + len(base.replications) - 2 * len(shared),
    }


def _linearised(totals: np.ndarray, counts: np.ndarray) -> tuple[float, np.ndarray]:
    """The pooled mean, and each replication's share in its error."""
    if not counts.sum() or not np.isfinite(totals).all():
        return math.nan, np.full(len(totals), math.nan)
    mean = float(totals.sum() / counts.sum())
    return mean, (totals - mean * counts) / counts.mean()


def _holm(p_values: np.ndarray) -> np.ndarray:
    order, adjusted = np.argsort(p_values), np.empty(len(p_values))
    adjusted[order] = np.minimum(np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1)), 1)
    return adjusted
