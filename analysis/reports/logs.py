"""The views that any log gives. Counts cover all of it; the rest use as many replications as fit in memory."""

from collections.abc import Iterator

import pandas as pd

import sim
from analysis.estimates import percentiles
from analysis.grouping import groups_of, keys_of
from analysis.over_time import levels
from analysis.plots import plot_distribution, plot_levels
from analysis.reports.views import View

SAMPLE_CELLS = 10_000_000
MOST_PLOTS, MOST_LINES, MOST_COLUMNS = 6, 10, 12
LEVELS = (".queue", ".busy", ".level")  # as `sim.watch` names them


def log_views(folder: sim.Folder, pictures: bool) -> Iterator[View]:
    if folder.has("decisions") and len(decisions := _counts(folder, "decisions", ["agent", "action"])):
        yield View("Decisions", decisions, "How often each action was taken.")
    if not folder.has("events") or not len(counts := _counts(folder, "events", ["event"])):
        return
    factors = _factors(folder, "events")
    if factors and counts["event"].nunique() <= MOST_COLUMNS and not set(counts["event"]) & set(factors):
        yield View("Events", counts.pivot_table("count", factors, "event", "sum", 0, observed=True, sort=False))
    else:
        yield View("Events", counts)
    if pictures:
        events, note = _sample(folder, int(counts["count"].sum()))
        yield from _journeys(events, note)
        if len(events[groups_of(events, None)].drop_duplicates()) <= MOST_LINES or not groups_of(events, None):
            yield from _value_views(events, note)


def _factors(folder: sim.Folder, name: str) -> list[str]:
    columns = folder.columns(name)
    return columns[: columns.index("replication")] if "replication" in columns else []


def _counts(folder: sim.Folder, name: str, keys: list[str]) -> pd.DataFrame:
    if not set(keys) <= set(folder.columns(name)):
        return pd.DataFrame()
    keys = [*_factors(folder, name), *keys]
    parts = [
        batch.groupby(keys, observed=True).size().reset_index(name="count") for batch in folder.batches(name, keys)
    ]
    return pd.concat(parts).groupby(keys, observed=True, sort=False)["count"].sum().reset_index()


def _sample(folder: sim.Folder, rows: int) -> tuple[pd.DataFrame, str]:
    columns = [*_factors(folder, "events"), "replication", "time", "event", "entity", "value"]
    room = SAMPLE_CELLS // len(columns)
    if rows <= room:
        return folder.frame("events", columns), ""
    numbers = sorted(folder.frame("summary", ["replication"])["replication"].unique()) if folder.has("summary") else [0]
    kept = numbers[: max(int(0.8 * len(numbers) * room / rows), 1)]
    batches, note = [], f" From the first {len(kept):,} of {len(numbers):,} replications."
    for batch in folder.batches("events", columns, replication=slice(None, kept[-1] + 1)):
        batches.append(batch)
        if (size := sum(map(len, batches))) >= room:
            note = f" From the first {size:,} of {rows:,} events, so some who seem unfinished are not."
            break
    return pd.concat(batches, ignore_index=True).astype({"event": "category"}), note


def _journeys(events: pd.DataFrame, note: str) -> Iterator[View]:
    by_entity = events[events["entity"] >= 0].groupby([*keys_of(events), "entity"], observed=True, sort=False)
    ends = by_entity.agg(first=("event", "first"), last=("event", "last"), start=("time", "min"), end=("time", "max"))
    if len(ends):
        ends = ends.reset_index().assign(duration=lambda rows: rows["end"] - rows["start"])
        table = percentiles(ends, percents=(50, 95), by=[*groups_of(events, None), "first", "last"])
        about = "The time from each entity's first event to its last. Those still in the system have their own rows."
        yield View("How far entities got", table.drop(columns="unfinished"), about + note)


def _value_views(events: pd.DataFrame, note: str) -> Iterator[View]:
    valued = events[events["value"].notna()]
    names = sorted(valued["event"].unique(), key=lambda name: not name.endswith(LEVELS))
    for name in names[:MOST_PLOTS]:
        if name.endswith(LEVELS) and events["value"][events["event"] == name].notna().all():
            about = "With several replications, their mean and its 95% band."
            yield View(name, plot_levels(levels(events, name), until=events["time"].max()), about + note)
        else:
            ax = plot_distribution(valued[valued["event"] == name], "value", cumulative=bool(groups_of(events, None)))
            yield View(name, ax, f"Its values.{note}")
