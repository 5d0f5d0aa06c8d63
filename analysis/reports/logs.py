"""The views that any log gives. Counts cover all of it; the rest use as many replications as fit in memory."""

import itertools
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

import sim
from analysis.plots.charts import plot_distribution, plot_levels
from analysis.reports.views import View
from analysis.stats.columns import Clock, holds_numbers, tidy, typed
from analysis.stats.factors import has_usual_order, keys_of, stretches
from analysis.stats.grouping import grouped, groups_of, log_of, with_results
from analysis.stats.over_time import levels

SAMPLE_CELLS = 10_000_000
MOST_PLOTS, MOST_LINES, MOST_COLUMNS = 6, 10, 12
USUAL: dict[str, Any] = {"replication": 0, "time": np.nan, "event": "", "entity": -1, "value": np.nan}
LEVELS = (".queue", ".busy", ".level")  # as `sim.watch` names them


def log_views(folder: sim.Folder, pictures: bool) -> Iterator[View]:
    if folder.has("decisions") and len(decisions := _counts(folder, "decisions", ["agent", "action"])):
        yield View("Decisions", decisions, "How often each action was taken.")
    if not folder.has("events") or not len(counts := _counts(folder, "events", ["event"])):
        return
    factors = list(counts.columns[:-2])
    if factors and counts["event"].nunique() <= MOST_COLUMNS and not set(counts["event"]) & set(factors):
        yield View("Events", counts.pivot_table("count", factors, "event", "sum", 0, observed=True, sort=False))
    else:
        yield View("Events", counts)
    if pictures and "time" in folder.columns("events"):
        events, note = _sample(folder, counts)
        events = _usual(events)
        yield from _journeys(events, note)
        if len(events[groups_of(events, None)].drop_duplicates()) <= MOST_LINES or not groups_of(events, None):
            yield from _value_views(events, note)


def _factors(folder: sim.Folder, name: str) -> list[str]:
    """The rows can show what the order of the columns does not, but only a log that fits in memory is looked at."""
    columns = folder.columns(name)
    if "replication" not in columns:
        return []
    first = list(itertools.islice(folder.batches(name), 2))
    if len(first) > 1 and has_usual_order(columns):
        return [factor for factor in columns[: columns.index("replication")] if factor in tidy(first[0])]
    return groups_of(tidy(first[0] if len(first) == 1 else folder.frame(name)), None)


def _usual(events: pd.DataFrame) -> pd.DataFrame:
    """A log that a user saved may lack some columns, or have text in them, or be in any order."""
    events = log_of(events)[0]
    factors = [str(name) for name in events if name not in USUAL]
    events = events.assign(**{name: value for name, value in USUAL.items() if name not in events})[[*factors, *USUAL]]
    values = events["value"] if holds_numbers(events["value"]) else pd.to_numeric(events["value"], errors="coerce")
    events = events.assign(time=typed(events["time"]), value=typed(values)).dropna(subset="time")
    goes_back = events["time"].lt(events["time"].shift()) & ~stretches(events, [*factors, "replication"])
    return events.sort_values("time", kind="stable") if goes_back.any() else events


def _counts(folder: sim.Folder, name: str, keys: list[str]) -> pd.DataFrame:
    if not set(keys) <= set(folder.columns(name)):
        return pd.DataFrame()
    keys = [*_factors(folder, name), *keys]
    parts = [batch.groupby(keys, observed=True).size() for batch in folder.batches(name, keys)]
    total = pd.concat(parts).groupby(level=keys, observed=True, sort=False).sum()
    return with_results(total.index.to_frame(index=False), count=total.to_numpy())


def _sample(folder: sim.Folder, counts: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """Each combination of an experiment has an equal share."""
    factors, rows = _factors(folder, "events"), counts["count"].sum()
    columns = [name for name in (*factors, *USUAL) if name in folder.columns("events")]
    room = SAMPLE_CELLS // len(columns)
    if rows <= room or "replication" not in columns:
        return folder.frame("events", columns), ""
    share = room // max(len(counts.iloc[:, : len(factors)].drop_duplicates()) if factors else 1, 1)
    numbers = sorted(folder.frame("summary", ["replication"])["replication"].unique()) if folder.has("summary") else [0]
    kept = numbers[: max(int(0.5 * len(numbers) * room / rows), 1)]
    parts, taken, note = [], Counter[tuple](), f" From the first {len(kept):,} of {len(numbers):,} replications."
    for batch in folder.batches("events", columns, replication=slice(None, kept[-1] + 1)):
        for labels, own in grouped(batch, factors):
            parts.append(own.head(max(share - taken[cell := tuple(labels.values())], 0)).copy())
            taken[cell] += len(own)
        if max(taken.values(), default=0) > share:
            note = f" From the first {share:,} events{' of each' * bool(factors)}, so some who seem unfinished are not."
            if not factors:
                break
    return pd.concat(parts, ignore_index=True).astype({"event": "category"}), note


def _journeys(events: pd.DataFrame, note: str) -> Iterator[View]:
    keys = keys_of(events)
    times, entities = Clock(events["time"]), events["entity"]
    events = events.assign(time=times.ticks / times.unit)
    events["_clock"] = events.groupby(keys, observed=True, sort=False)["time"].transform("max")
    named = events["entity"] >= 0 if entities.dtype.kind in "if" else events["entity"].notna()
    by_entity = events[named].groupby([*keys, "entity"], observed=True, sort=False)
    first, last = by_entity.first(), by_entity.last()
    if not len(first):
        return
    ends = with_results(
        first.index.to_frame(index=False)[keys[:-1]],
        first=first["event"],
        last=last["event"],
        _between=(last["time"] - first["time"]).where(by_entity.size() > 1),
        _age=last["_clock"] - first["time"],
    )
    groups = ends.groupby(list(ends.columns[:-2]), observed=True, sort=False)
    figures = {
        "entities": groups.size(),
        "mean time between": groups["_between"].mean(),
        "95% within": groups["_between"].quantile(0.95),
        "mean age at the end": groups["_age"].mean(),
    }
    about = "Entities by their first and last events, so that those still in the system have rows of their own."
    about += " Times are in seconds." * (times.unit != 1)
    yield View("How far entities got", with_results(groups.size().index.to_frame(index=False), **figures), about + note)


def _value_views(events: pd.DataFrame, note: str) -> Iterator[View]:
    valued = events[events["value"].notna()]
    names = sorted(valued["event"].unique(), key=lambda name: not str(name).endswith(LEVELS))
    for name in names[:MOST_PLOTS]:
        if str(name).endswith(LEVELS) and events["value"][events["event"] == name].notna().all():
            about = "With several replications, their mean and its 95% band."
            yield View(name, plot_levels(levels(events, name), until=events["time"].max()), about + note)
        else:
            ax = plot_distribution(valued[valued["event"] == name], "value", cumulative=bool(groups_of(events, None)))
            yield View(name, ax, f"Its values.{note}")
