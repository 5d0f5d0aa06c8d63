"""The views that any log gives. Counts cover all of it; the rest use as many replications as fit in memory."""

import itertools
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

import sim
from analysis.plots.charts import plot_distribution, plot_levels
from analysis.plots.heat_maps import plot_levels_by_colour
from analysis.reports.flows import flow_views
from analysis.reports.subject import Subject
from analysis.reports.views import View
from analysis.reports.wording import heading, listing
from analysis.stats.columns import Clock, holds_numbers, tidy, typed
from analysis.stats.estimates import percentiles
from analysis.stats.factors import has_usual_order, keys_of, stretches
from analysis.stats.grouping import grouped, groups_of, log_of, with_results
from analysis.stats.over_time import levels
from analysis.stats.visits import is_watched

SAMPLE_CELLS = 10_000_000
MOST_PLOTS, MOST_LINES, MOST_STRIPES, MOST_COLUMNS, MOST_ACTIONS = 12, 10, 80, 20, 100
USUAL: dict[str, Any] = {"replication": 0, "time": np.nan, "event": "", "entity": -1, "value": np.nan}
LEVELS = (".queue", ".busy", ".level", ".scheduled", ".overtime", ".down")  # as `sim.watch` names them


def log_views(subject: Subject, pictures: bool) -> tuple[list[View], list[View]]:
    """Those that show the model at work, and the details."""
    folder, flows, details = subject.folder, list[View](), list[View]()
    if folder.has("events") and len(counts := _counts(folder, "events", ["event"])):
        if pictures and "time" in folder.columns("events"):
            events, note = _sample(folder, counts)
            events = _usual(events)
            flows += flow_views(subject, events, note)
            events = events[~is_watched(events)]
            details += [*_value_views(subject, events, note), *_journeys(events, note)] if len(events) else []
        factors = list(counts.columns[:-2])
        if factors and counts["event"].nunique() <= MOST_COLUMNS and not set(counts["event"]) & set(factors):
            counts = counts.pivot_table("count", factors, "event", "sum", 0, observed=True, sort=False)
        details.append(View("Events", counts, "How many there are, in all the replications."))
    elif pictures and folder.kind in ("run", "experiment") and len(subject.summary):
        advice = "Keep the log, with log=True or --log," if not folder.has("events") else "Call sim.watch on a resource"
        details.append(View("No animation", None, f"{advice} to see an animation and a process map here."))
    if folder.has("decisions") and len(decisions := _counts(folder, "decisions", ["agent", "action"])):
        details.append(_decisions_view(subject, decisions))
    return flows, details


def _decisions_view(subject: Subject, decisions: pd.DataFrame) -> View:
    def name_of(agent: str, action: Any) -> Any:
        space = subject.spaces.get(agent) or subject.spaces.get(None)
        return space.action_names[int(action)] if space and space.action_names else action

    keys = list(decisions.columns[:-2])
    if decisions["action"].nunique() <= MOST_ACTIONS or decisions["action"].dtype.kind not in "if":
        named = decisions.assign(action=list(map(name_of, decisions["agent"], decisions["action"])))
        return View("Decisions", named.set_index([*keys, "action"]), "How often each action was taken.")
    groups = decisions.assign(_sum=decisions["action"] * decisions["count"]).groupby(keys, observed=True, sort=False)
    figures = {"count": groups["count"].sum(), "least": groups["action"].min(), "greatest": groups["action"].max()}
    table = pd.DataFrame(figures | {"mean": groups["_sum"].sum() / groups["count"].sum()})
    return View("Decisions", table, "The actions are too many to count one by one.")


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


def _value_views(subject: Subject, events: pd.DataFrame, note: str) -> Iterator[View]:
    valued, factors = events[events["value"].notna()], groups_of(events, None)
    names = sorted(
        valued["event"].unique(),
        key=lambda name: (str(name).endswith(".busy"), not str(name).endswith(LEVELS), str(name)),
    )
    cells = len(events[factors].drop_duplicates()) if factors else 1
    for name in names[:MOST_PLOTS]:
        own = valued[valued["event"] == name]
        if str(name).endswith(LEVELS) and len(own) == (events["event"] == name).sum():
            yield _level_view(subject, name, levels(events, name), events["time"].max(), cells, note)
        elif cells > MOST_LINES:
            yield View(name, percentiles(own, "value").drop(columns="unfinished"), f"Its values.{note}")
        else:
            ax = plot_distribution(own, "value", cumulative=bool(factors))
            if str(name).endswith((".wait", ".abandon")):
                ax.set_xlabel(heading("_wait", subject.units).strip(), parse_math=False)
            yield View(name, ax, f"Its values.{note}")
    if others := names[MOST_PLOTS:]:
        about = f"There is no room to draw {listing(others, 20)}. The summary has the time averages of watched levels."
        amounts = valued[valued["event"].isin([name for name in others if not str(name).endswith(LEVELS)])]
        table = (
            percentiles(amounts, "value", by=[*factors, "event"]).drop(columns="unfinished") if len(amounts) else None
        )
        yield View("Other events", table, about + note)


def _level_view(subject: Subject, name: str, steps: pd.DataFrame, until: Any, cells: int, note: str) -> View:
    if cells <= MOST_LINES or steps["time"].dtype.kind != "f":
        ax, about = plot_levels(steps, until=until), "The mean of the replications, with its 95% band."
        about = about if steps["replication"].nunique() > 1 else "Where it changes too fast to see, its average too."
    else:
        labels = subject.names(steps)
        kept = (subject.ranking.names if subject.ranking else list(dict.fromkeys(labels)))[:MOST_STRIPES]
        ax, about = plot_levels_by_colour(steps[pd.Index(labels).isin(kept)], until), "Means over the replications."
        about += f" These are the first {MOST_STRIPES} of {cells:,} in the ranking." * (cells > MOST_STRIPES)
    if ax.get_xlabel() == "time":
        ax.set_xlabel(heading("time", subject.units), parse_math=False)
    return View(name, ax, about + note)
