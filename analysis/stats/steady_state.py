"""The long-run mean of a series: where its warm-up ends, and an interval from a single run."""

import math

import numpy as np
import pandas as pd

from analysis.stats.estimates import bounds
from analysis.stats.grouping import Names, check_numbers, grouped, groups_of, keys_of, row_of
from sim import InputError, check_count, mean_interval

MSER_BATCH, LEAST_BATCHES = 5, 4


def warm_up(frame: pd.DataFrame, column: str = "duration", *, by: Names = None) -> pd.DataFrame:
    """By MSER-5, how many observations to `drop` from the start of each replication, and the `time` of the next.

    A group's replications are averaged, observation by observation, as far as the shortest goes. The rule takes the
    cut, in the first half, that leaves the least standard error. If a later cut would leave less, the series has not
    `settled`: run for longer. Rows must be in order of time; those that are `unfinished` (NaN) are left out.
    """
    check_numbers(frame, column)
    clock = next((name for name in ("time", "start") if name in frame), None)
    rows = []
    for labels, group in grouped(frame, groups_of(frame, by)):
        known = group[group[column].notna()]
        runs = [run for _, run in grouped(known, keys_of(frame))]
        length = min(map(len, runs), default=0)
        if length < LEAST_BATCHES * MSER_BATCH:
            raise InputError(f"a warm-up needs {LEAST_BATCHES * MSER_BATCH} values in each replication, not {length}")
        series = np.mean([run[column].to_numpy(float)[:length] for run in runs], axis=0)
        drop, settled = _mser(series[: length - length % MSER_BATCH].reshape(-1, MSER_BATCH).mean(axis=1))
        time = float(np.mean([run[clock].iloc[drop] for run in runs])) if clock else math.nan
        found = {"drop": drop, "time": time, "settled": settled, "mean": series[drop:].mean(), "count": length}
        rows.append(row_of(labels, found | {"unfinished": len(group) - len(known)}))
    return pd.DataFrame(rows)


def _mser(means: np.ndarray) -> tuple[int, bool]:
    """The last few batches are no candidates, since they can agree by chance."""
    backwards, left = (means - means[-1])[::-1], np.arange(1, len(means) + 1)
    squares = (backwards**2).cumsum() - backwards.cumsum() ** 2 / left
    scores, half = (squares / left**2)[::-1], len(means) // 2
    best = scores[: max(len(means) - max(len(means) // 10, 5), half + 1)].argmin()
    return int(scores[: half + 1].argmin()) * MSER_BATCH, bool(best < half)


def batch_means(
    frame: pd.DataFrame, column: str = "duration", *, batches: int = 20, drop: int = 0, level: float = 0.95
) -> pd.DataFrame:
    """For each replication, an interval for the long-run mean, from `batches` equal stretches after the first `drop`.

    It holds only if the stretches are long enough to be `independent`: that is, if the `correlation` of each mean with
    the next is within chance. What does not divide equally is dropped from the start too.
    """
    check_numbers(frame, column)
    batches, drop = check_count("batches", batches, 2), check_count("drop", drop, 0)
    rows = []
    for labels, run in grouped(frame, keys_of(frame)):
        values = run[column].dropna().to_numpy(float)[drop:]
        size = len(values) // batches
        if not size:
            raise InputError(f"{len(values)} values are too few for {batches} batches")
        means = values[len(values) - size * batches :].reshape(batches, size).mean(axis=1)
        centred = means - means.mean()
        correlation = centred[1:] @ centred[:-1] / (centred @ centred) if centred.any() else 0.0
        found = bounds(*mean_interval(means, level=level)) | {"batch_size": size, "correlation": correlation}
        found |= {"independent": correlation < 1.645 / math.sqrt(batches), "unfinished": int(run[column].isna().sum())}
        rows.append(row_of(labels, found))
    return pd.DataFrame(rows)
