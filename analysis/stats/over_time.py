"""Levels, their averages over time, and the rate of events."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from analysis.stats.columns import Clock, listed, numbers_of, tidy
from analysis.stats.durations import in_turn, owners_of
from analysis.stats.factors import keys_of
from analysis.stats.grouping import is_event, log_of, numbered, with_results
from sim import InputError

MAX_WINDOWS = 50_000_000

Time = Any  # a number; or, for a log of stamps, also a timestamp, a timedelta, or the text of one
Until = Time | pd.DataFrame  # the time limit; or the summary, whose `time` is when each replication ended


def levels(events: pd.DataFrame, up: str | Sequence[str], down: str | Sequence[str] | None = None) -> pd.DataFrame:
    """A row for each change of a level: the replication, time and level, which holds until the next row.

    The level counts the `up` events less the `down` events. Without `down`, it is the `value` of the last `up`, as
    `sim.watch` logs it. It starts at 0, and of several changes at one instant only the outcome shows. A stay with a
    time missing is left out whole, and a column `unstamped` then counts the replication's events that have no time.
    """
    events, clock = log_of(events)
    ups, keys = is_event(events, up), keys_of(events)
    changes = ups if down is None else ups | is_event(events, down)
    codes, groups = numbered(events, keys)
    first, unstamped = clock.beginnings(codes, len(groups)), _unstamped(clock, changes, codes, len(groups))
    if unstamped is not None:
        changes = (
            changes & ~np.isnan(clock.ticks) if down is None else _stamped_stays(events, keys, clock, ups, changes)
        )
    amounts = numbers_of(events, "value")[changes] if down is None else np.where(ups[changes], 1.0, -1.0)
    if np.isnan(amounts).any():
        raise InputError(f"some '{up}' events have no value: to count them, name the event that lowers the level too")
    codes = np.concatenate([np.arange(len(groups)), codes[changes]])
    times = np.concatenate([first, clock.ticks[changes]])
    np.minimum.at(times, codes[times < 0], times[times < 0])  # a log may begin before time 0
    order = np.lexsort((times, codes))
    codes, times, level = codes[order], times[order], np.concatenate([np.zeros(len(groups)), amounts])[order]
    if down is not None:
        level = pd.Series(level).groupby(codes).cumsum().to_numpy()
    last = np.ones(len(codes), bool)
    last[:-1] = (codes[1:] != codes[:-1]) | (times[1:] != times[:-1])
    found = with_results(groups.iloc[codes[last]], time=clock.shown(times[last]), level=level[last])
    return found if unstamped is None else found.assign(unstamped=unstamped[codes[last]])


def _unstamped(clock: Clock, wanted: np.ndarray, codes: np.ndarray, count: int) -> np.ndarray | None:
    """How many of the wanted rows of each replication have no time, if any has none."""
    lost = wanted & np.isnan(clock.ticks)
    return np.bincount(codes[lost], minlength=count) if lost.any() else None


def _stamped_stays(
    events: pd.DataFrame, keys: list[str], clock: Clock, ups: np.ndarray, changes: np.ndarray
) -> np.ndarray:
    """The `changes`, less those with no time, and less the other end of each of their stays."""
    rows = changes.nonzero()[0]
    lost = np.isnan(clock.ticks[rows])
    if "entity" not in events or (who := events["entity"].iloc[rows[lost]]).hasnans or who.isin([-1]).any():
        raise InputError("some events have no time, and no entity to find the other end of their stay: give them one")
    owners = owners_of(events, keys)[rows]
    order = in_turn(owners, clock.ticks[rows], ~ups[rows])
    rows, owners, lost = rows[order], owners[order], lost[order]
    enters, leaves, same = ups[rows] & ~lost, ~ups[rows] & ~lost, owners[1:] == owners[:-1]
    whole = enters[:-1] & leaves[1:] & same
    kept = np.r_[whole, False] | np.r_[False, whole] | (enters & np.r_[~same, True]) | ~np.isin(owners, owners[lost])
    return np.isin(np.arange(len(events)), rows[kept])


def time_average(steps: pd.DataFrame, until: Until, *, start: Time = 0.0, window: Time = None) -> pd.DataFrame:
    """The `mean` over time of what `levels` gave, for each replication or each of its windows.

    `final` is the level at the end: for a count, those who are still in the system.
    """
    steps = tidy(steps)
    clock = Clock(steps[listed(steps, ["time", "level"])[0]])
    codes, keys, spans = _spans(steps, clock, until, start, window)
    if np.isnan(clock.ticks).any():
        raise InputError("some changes of the level have no time: pass what analysis.levels gave")
    changes = pd.DataFrame({"group": codes, "time": clock.ticks, "level": numbers_of(steps, "level")})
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
    found = with_results(keys, start=clock.shown(spans["start"]), end=clock.shown(spans["end"]), mean=mean, final=final)
    if "unstamped" in steps:
        each = pd.Series(numbers_of(steps, "unstamped")).groupby(codes).max()
        found["unstamped"] = each.reindex(spans["group"], fill_value=0).to_numpy(int)
    return found


def utilisation(
    steps: pd.DataFrame, until: Until, *, capacity: float | str = 1, start: Time = 0.0, window: Time = None
) -> pd.DataFrame:
    """As `time_average`, for the number of busy servers, as a share of `capacity`: a number, or a factor's name."""
    steps = tidy(steps)
    means, busy = time_average(steps, until, start=start, window=window), numbers_of(steps, "level")
    servers = numbers_of(means, capacity) if isinstance(capacity, str) else capacity
    if (busy > (numbers_of(steps, capacity) if isinstance(capacity, str) else capacity)).any() or not np.all(
        servers > 0
    ):
        raise InputError(f"up to {busy.max():g} are busy at once, which is over the capacity, {capacity}")
    return with_results(means, utilisation=means["mean"] / servers)


def throughput(
    events: pd.DataFrame, event: str | Sequence[str], until: Until, *, start: Time = 0.0, window: Time = None
) -> pd.DataFrame:
    """The `count` of an event and its `rate`, for each replication or each of its windows, the empty ones too.

    With timestamps, the rate is for each second. If some have no time, a column `unstamped` counts the replication's.
    """
    events, clock = log_of(events)
    codes, keys, spans = _spans(events, clock, until, start, window)
    wanted, times = is_event(events, event) & (codes >= 0), clock.ticks
    groups = spans.groupby("group").agg({"start": "min", "end": "max"}).reindex(range(codes.max(initial=0) + 1))
    unstamped = _unstamped(clock, wanted, codes, max(len(groups), spans["group"].to_numpy().max(initial=0) + 1))
    wanted &= (times >= groups["start"].to_numpy()[codes]) & (times <= groups["end"].to_numpy()[codes])
    asked = pd.DataFrame({"group": codes[wanted], "time": times[wanted]}).sort_values("time")
    starts = spans[["group", "start"]].reset_index().sort_values("start")
    rows = pd.merge_asof(asked, starts, left_on="time", right_on="start", by="group")["index"].to_numpy(int)
    counts = np.bincount(rows, minlength=len(spans))
    rates = counts / (spans["end"] - spans["start"]) * clock.unit
    found = with_results(
        keys, start=clock.shown(spans["start"]), end=clock.shown(spans["end"]), count=counts, rate=rates
    )
    return found if unstamped is None else found.assign(unstamped=unstamped[spans["group"]])


def _spans(
    frame: pd.DataFrame, clock: Clock, until: Until, start: Time, window: Time
) -> tuple[np.ndarray, pd.DataFrame, pd.DataFrame]:
    """Each row's group; and for each window, its keys, and its `group`, `start` and `end`."""
    codes, groups, until = _replications(frame, until)
    beginnings = clock.beginnings(codes, len(groups))
    firsts, ends = clock.moments("start", start, beginnings), clock.moments("until", until, beginnings)
    if not np.isfinite(ends - firsts).all() or (len(ends) and not (firsts < ends).any()):
        raise InputError(f"until must be a finite time after the start, {start}, or else the summary of the runs")
    step = 0.0 if window is None else clock.length("window", window)
    if window is not None and not 0 < step < math.inf:
        raise InputError(f"window must be a positive time, not {window}")
    lengths = np.maximum(ends - firsts, 0)
    counts = np.ceil(lengths / step * (1 - 1e-12)) if step else np.sign(lengths)
    if counts.sum() > MAX_WINDOWS:
        raise InputError(f"that makes {counts.sum():,.0f} windows, and the limit is {MAX_WINDOWS:,}")
    group = np.repeat(np.arange(len(groups)), counts.astype(int))
    number = np.arange(len(group)) - np.repeat(counts.cumsum() - counts, counts.astype(int))
    starts, following = (firsts[group] + (number + shift) * step for shift in (0, 1))
    spans = {"group": group, "start": starts, "end": np.where(number + 1 == counts[group], ends[group], following)}
    return codes, groups.iloc[group], pd.DataFrame(spans)


def _replications(frame: pd.DataFrame, until: Until) -> tuple[np.ndarray, pd.DataFrame, Time]:
    """Each row's replication, or -1 if the summary lacks it; the replications; and when they ended."""
    keys = keys_of(frame)
    codes, groups = numbered(frame, keys)
    if pd.api.types.is_scalar(until):
        cells = max(len(groups[keys[:-1]].drop_duplicates()), 1) if len(keys) > 1 else 1
        numbers = groups["replication"].to_numpy() if keys else np.zeros(0)
        if len(numbers) and numbers.dtype.kind in "iuf" and len(groups) < cells * (np.ptp(numbers) + 1):
            raise InputError("some replications have no rows here: pass the summary as until, so that they count too")
        return codes, groups, until
    until = tidy(until)
    known = until.rename(columns=lambda name: name if name in keys else f"{name}_factor")
    if not keys or known.duplicated(listed(known, keys)).any():
        raise InputError("the summary must have one row for each replication of the log")
    places = _spelt(known[keys]).get_indexer(_spelt(groups))
    if len(places) and places.max() < 0:
        raise InputError(f"the summary has none of the log's replications: they differ in {', '.join(keys)}")
    return places[codes], known[keys], until[listed(until, "time")[0]]


def _spelt(keys: pd.DataFrame) -> pd.Index:
    """As text, in which a value is the same after a CSV file has changed its type or its last digit."""

    def spelt(value: Any) -> str:
        return "None" if pd.isna(value) else f"{value:.14g}" if isinstance(value, float) else str(value)

    return pd.Index(["\n".join(map(spelt, row)) for row in keys.itertuples(index=False)])
