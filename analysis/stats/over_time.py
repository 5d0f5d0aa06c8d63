"""Levels, their averages over time, and the rate of events."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from analysis.stats.grouping import is_event, keys_of, listed, numbered, with_results
from sim import InputError

MAX_WINDOWS = 50_000_000

Until = float | pd.DataFrame  # the time limit; or the summary, whose `time` is when each replication ended


def levels(events: pd.DataFrame, up: str | Sequence[str], down: str | Sequence[str] | None = None) -> pd.DataFrame:
    """A row for each change of a level: the replication, time and level, which holds until the next row.

    The level counts the `up` events less the `down` events. Without `down`, it is the `value` of the last `up`, as
    `sim.watch` logs it. It starts at 0, and of several changes at one instant only the outcome shows.
    """
    ups = is_event(events, up)
    changes = ups if down is None else ups | is_event(events, down)
    codes, groups = numbered(events, keys_of(events))
    amounts = events["value"].to_numpy(float)[changes] if down is None else np.where(ups[changes], 1.0, -1.0)
    if np.isnan(amounts).any():
        raise InputError(f"some '{up}' events have no value: to count them, name the event that lowers the level too")
    nothing = np.zeros(len(groups))
    codes = np.concatenate([np.arange(len(groups)), codes[changes]])
    times = np.concatenate([nothing, events["time"].to_numpy(float)[changes]])
    order = np.lexsort((times, codes))
    codes, times, level = codes[order], times[order], np.concatenate([nothing, amounts])[order]
    if down is not None:
        level = pd.Series(level).groupby(codes).cumsum().to_numpy()
    last = np.ones(len(codes), bool)
    last[:-1] = (codes[1:] != codes[:-1]) | (times[1:] != times[:-1])
    return with_results(groups.iloc[codes[last]], time=times[last], level=level[last])


def time_average(steps: pd.DataFrame, until: Until, *, start: float = 0.0, window: float | None = None) -> pd.DataFrame:
    """The `mean` over time of what `levels` gave, for each replication or each of its windows.

    `final` is the level at the end: for a count, those who are still in the system.
    """
    listed(steps, ["time", "level"])
    codes, keys, spans = _spans(steps, until, start, window)
    changes = pd.DataFrame({"group": codes, "time": steps["time"].to_numpy(float), "level": steps["level"].to_numpy()})
    changes = changes[changes["group"] >= 0].sort_values("time", kind="stable")
    by_group = changes.groupby("group")
    areas = (by_group["time"].diff() * by_group["level"].shift()).fillna(0.0)
    changes["area"] = areas.groupby(changes["group"]).cumsum()

    def at(edge: str) -> tuple[pd.Series, pd.Series]:
        asked = spans[["group", edge]].reset_index().sort_values(edge)
        found = pd.merge_asof(asked, changes, left_on=edge, right_on="time", by="group").set_index("index").sort_index()
        return (found["area"] + found["level"] * (found[edge] - found["time"])).fillna(0.0), found["level"].fillna(0.0)

    (before, _), (after, final) = at("start"), at("end")
    mean = (after - before) / (spans["end"] - spans["start"])
    return with_results(keys, start=spans["start"], end=spans["end"], mean=mean, final=final)


def utilisation(
    steps: pd.DataFrame, until: Until, *, capacity: float | str = 1, start: float = 0.0, window: float | None = None
) -> pd.DataFrame:
    """As `time_average`, for the number of busy servers, as a share of `capacity`: a number, or a factor's name."""
    means = time_average(steps, until, start=start, window=window)
    servers = means[listed(means, capacity)[0]] if isinstance(capacity, str) else capacity
    excess = steps["level"] - (steps[capacity] if isinstance(capacity, str) else capacity)
    if (excess > 0).any() or not np.all(servers > 0):
        raise InputError(f"up to {steps['level'].max():g} are busy at once, which is over the capacity, {capacity}")
    return with_results(means, utilisation=means["mean"] / servers)


def throughput(
    events: pd.DataFrame, event: str | Sequence[str], until: Until, *, start: float = 0.0, window: float | None = None
) -> pd.DataFrame:
    """The `count` of an event and its `rate`, for each replication or each of its windows, the empty ones too."""
    wanted = is_event(events, event)
    codes, keys, spans = _spans(events, until, start, window)
    times = events["time"].to_numpy(float)
    ends = spans.groupby("group")["end"].max().reindex(range(codes.max(initial=0) + 1)).to_numpy()
    wanted = wanted & (codes >= 0) & (times >= start) & (times <= ends[codes])
    asked = pd.DataFrame({"group": codes[wanted], "time": times[wanted]}).sort_values("time")
    starts = spans[["group", "start"]].reset_index().sort_values("start")
    rows = pd.merge_asof(asked, starts, left_on="time", right_on="start", by="group")["index"].to_numpy(int)
    counts = np.bincount(rows, minlength=len(spans))
    rates = counts / (spans["end"] - spans["start"])
    return with_results(keys, start=spans["start"], end=spans["end"], count=counts, rate=rates)


def _spans(
    frame: pd.DataFrame, until: Until, start: float, window: float | None
) -> tuple[np.ndarray, pd.DataFrame, pd.DataFrame]:
    """Each row's group; and for each window, its keys, and its `group`, `start` and `end`."""
    codes, groups, ends = _replications(frame, until)
    if not np.isfinite(ends).all() or (len(ends) and not start < ends.max()):
        raise InputError(f"until must be a finite time after the start, {start}, or else the summary of the runs")
    if window is not None and not 0 < window < math.inf:
        raise InputError(f"window must be a positive time, not {window}")
    lengths = np.maximum(ends - start, 0)
    counts = np.sign(lengths) if window is None else np.ceil(lengths / window * (1 - 1e-12))
    if counts.sum() > MAX_WINDOWS:
        raise InputError(f"that makes {counts.sum():,.0f} windows, and the limit is {MAX_WINDOWS:,}")
    group = np.repeat(np.arange(len(groups)), counts.astype(int))
    number = np.arange(len(group)) - np.repeat(counts.cumsum() - counts, counts.astype(int))
    starts, following = (start + (number + shift) * (window or 0.0) for shift in (0, 1))
    spans = {"group": group, "start": starts, "end": np.where(number + 1 == counts[group], ends[group], following)}
    return codes, groups.iloc[group], pd.DataFrame(spans)


def _replications(frame: pd.DataFrame, until: Until) -> tuple[np.ndarray, pd.DataFrame, np.ndarray]:
    """Each row's replication, or -1 if the summary lacks it; the replications; and when each ended."""
    keys = keys_of(frame)
    codes, groups = numbered(frame, keys)
    if isinstance(until, int | float | np.number):
        cells = max(len(groups[keys[:-1]].drop_duplicates()), 1) if len(keys) > 1 else 1
        if keys and len(groups) and len(groups) < cells * (np.ptp(groups["replication"].to_numpy()) + 1):
            raise InputError("some replications have no rows here: pass the summary as until, so that they count too")
        return codes, groups, np.full(len(groups), float(until))
    listed(until, [])
    known = until.rename(columns=lambda name: name if name in keys else f"{name}_factor")
    if not keys or known.duplicated(listed(known, keys)).any():
        raise InputError("the summary must have one row for each replication of the log")
    places = groups.merge(known[keys].assign(_place=range(len(known))), "left", keys)["_place"]
    return places.fillna(-1).to_numpy(int)[codes], known[keys], until[listed(until, "time")[0]].to_numpy(float)
