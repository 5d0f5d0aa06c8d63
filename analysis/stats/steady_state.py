"""The long-run mean of a series: where its warm-up ends, and an interval from a single run."""

import math

import numpy as np
import pandas as pd

from analysis.stats.columns import Clock, numbers_of, tidy
from analysis.stats.estimates import bounds
from analysis.stats.factors import keys_of
from analysis.stats.grouping import Names, grouped, groups_of, row_of
from sim import InputError, check_count, mean_interval
from sim.support.truncation import mser

MSER_BATCH, LEAST_BATCHES = 5, 4
_OWN = ("_value", "_tick", "_end")


def warm_up(frame: pd.DataFrame, column: str = "duration", *, by: Names = None) -> pd.DataFrame:
    """By MSER-5, how many observations to `drop` from the start of each replication, and the `time` of the next.

    A group's replications are averaged, observation by observation, as far as the shortest goes. The rule takes the
    cut, in the first half, that leaves the least standard error. If a later cut would leave less, the series has not
    `settled`: run for longer. Rows that are `unfinished` (NaN) are left out.
    """
    frame, clock = _timed(frame, column)
    rows, keys = [], keys_of(frame, [column, *_OWN])
    for labels, group in grouped(frame, groups_of(frame, by, column, *_OWN)):
        known = group[group["_value"].notna()]
        runs = [_in_order(run) for _, run in grouped(known, keys)]
        length = min(map(len, runs), default=0)
        if length < LEAST_BATCHES * MSER_BATCH:
            raise InputError(f"a warm-up needs {LEAST_BATCHES * MSER_BATCH} values in each replication, not {length}")
        series = np.mean([run["_value"].to_numpy()[:length] for run in runs], axis=0)
        cut, settled = mser(series[: length - length % MSER_BATCH].reshape(-1, MSER_BATCH).mean(axis=1))
        drop = cut * MSER_BATCH
        ticks = float(np.mean([run["_tick"].iloc[drop] for run in runs]))
        time = clock.shown([ticks])[0] if clock else math.nan
        found = {"drop": drop, "time": time, "settled": settled, "mean": series[drop:].mean(), "count": length}
        rows.append(row_of(labels, found | {"unfinished": len(group) - len(known)}))
    return pd.DataFrame(rows)


def _timed(frame: pd.DataFrame, column: str) -> tuple[pd.DataFrame, Clock | None]:
    """With the values and the times as numbers, in columns of their own."""
    frame = tidy(frame)
    clock = next((Clock(frame[name]) for name in ("time", "start") if name in frame), None)
    ends = Clock(frame["end"]).ticks if "end" in frame and "start" in frame else np.nan
    return frame.assign(_value=numbers_of(frame, column), _tick=clock.ticks if clock else np.nan, _end=ends), clock


def _in_order(run: pd.DataFrame) -> pd.DataFrame:
    """Stays that are in the order of their ends are left so."""
    ends = run["_end"].dropna()
    return run if ends.nunique() > 1 and ends.is_monotonic_increasing else run.sort_values("_tick", kind="stable")


def batch_means(
    frame: pd.DataFrame, column: str = "duration", *, batches: int = 20, drop: int = 0, level: float = 0.95
) -> pd.DataFrame:
    """For each replication, an interval for the long-run mean, from `batches` equal stretches after the first `drop`.

    It holds only if the stretches are long enough to be `independent`: that is, if the `correlation` of each mean with
    the next is within chance. What does not divide equally is dropped from the start too.
    """
    frame, _ = _timed(frame, column)
    batches, drop = check_count("batches", batches, 2), check_count("drop", drop, 0)
    rows = []
    for labels, run in grouped(frame, keys_of(frame, [column, *_OWN])):
        values = _in_order(run)["_value"].dropna().to_numpy()[drop:]
        size = len(values) // batches
        if not size:
            raise InputError(f"{len(values)} values are too few for {batches} batches")
        means = values[len(values) - size * batches :].reshape(batches, size).mean(axis=1)
        centred = means - means.mean()
        correlation = centred[1:] @ centred[:-1] / (centred @ centred) if centred.any() else 0.0
        found = bounds(*mean_interval(means, level=level)) | {"batch_size": size, "correlation": correlation}
        found |= {
            "independent": correlation < 1.645 / math.sqrt(batches),
            "unfinished": int(run["_value"].isna().sum()),
        }
        rows.append(row_of(labels, found))
    return pd.DataFrame(rows)
