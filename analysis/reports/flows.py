"""An animation and a process map of any model, from its log."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from analysis.plots.layers import layers_of, ranks_of
from analysis.plots.process_maps import MOST_ARROWS, plot_process_map
from analysis.reports.subject import Layout, Subject
from analysis.reports.views import Replay, View
from analysis.reports.wording import combination_name, counted, listing
from analysis.stats.columns import Clock, tidy
from analysis.stats.factors import keys_of
from analysis.stats.grouping import grouped, groups_of
from analysis.stats.visits import transitions, visits
from sim import InputError

MOST_STEPS, MOST_STEPS_IN_ALL, MOST_RUNS, MOST_PLACES = 150_000, 300_000, 40, 40
STEPS_A_SECOND, LONG_SHARE = 6, 0.05
TIMES = "start", "served", "end"
LEVEL = re.compile(r".+\.(level|scheduled|down)")
UNSEEN = "Anyone who reaches none of these places, such as one who is turned away, is not drawn or counted."
NOTHING_TO_SHOW = "call sim.watch on a resource or a store, or give env.emit an entity"


def animation(events: Any, *, layout: Layout | None = None, unit: str = "") -> View:
    """Entities flowing through queues and servers, in the first replication of each combination of a log.

    `events` is a log, or a result that has one. `layout` gives the (column, row) of any of the places, and `unit` is
    that of time. It shows in a notebook, or as a view of a page.
    """
    events = tidy(getattr(events, "events", events))
    runs = {combination_name(labels): rows for labels, rows in grouped(events, groups_of(events, None))}
    if view := _animation(runs, layout, unit):
        return view
    raise InputError(f"the log has nothing to animate: {NOTHING_TO_SHOW}")


def flow_views(subject: Subject, events: pd.DataFrame, note: str) -> Iterator[View]:
    runs: dict[Any, pd.DataFrame] = (
        dict(iter(events.groupby(subject.names(events), sort=False))) if subject.factors else {"": events}
    )
    runs, unit = {name: runs[name] for name in _in_order(subject, runs)}, subject.units.get("time", "")
    if not (view := _animation(runs, subject.layout, unit)):
        yield View("No animation", None, f"To see an animation and a process map here, {NOTHING_TO_SHOW}.")
        return
    is_shared = subject.folder.description.get("common_random_numbers")
    seeds = " All have the same random numbers." if is_shared else " Each has its own random numbers."
    yield View(
        view.title,
        view.content,
        view.note + seeds * (len(runs) > 1 and is_shared is not None) + note * ("events" in note),
    )
    arrows, unit = transitions(visits(events)), "s" if Clock(events["time"].head(1)).unit != 1 else unit
    names = subject.names(arrows)
    for name in [name for name in runs if name in names][:2]:
        own = arrows[names == name]
        about = f"Each arrow has its count over {counted(runs[name]['replication'].nunique(), 'replication')},"
        about += (
            " and the mean time from reaching one box to reaching the next. Those still inside do not reach the end."
        )
        about += " The warm-up is included." * bool(subject.folder.description.get("warm_up"))
        about += f" The {MOST_ARROWS} busiest of {len(own):,} arrows are drawn." * (len(own) > MOST_ARROWS)
        yield View("Process map" + f": {name}" * (len(runs) > 1), plot_process_map(own, unit), about + note)
    if len(runs) > 2 or len(arrows) > MOST_ARROWS:
        yield View(
            "Paths",
            arrows.set_index(list(arrows.columns[:-2])),
            f"Every arrow of the process map, for every combination.{note}",
        )


def _in_order(subject: Subject, runs: Mapping[Any, pd.DataFrame]) -> list[Any]:
    """The best comes first, and beside it the best other policy with the same parameters."""
    names = [name for name in subject.ranking.names if name in runs] if subject.ranking else []
    names += [name for name in runs if name not in names]
    if "policy" in subject.varying:
        others = [name for name in subject.varying if name != "policy"]
        rivals = [name for name in names[1:] if (runs[name][others].iloc[0] == runs[names[0]][others].iloc[0]).all()]
        names = list(dict.fromkeys([names[0], *rivals[:1], *names]))
    return names


def _animation(runs: Mapping[Any, pd.DataFrame], layout: Layout | None, unit: str) -> View | None:
    steps, levels, ends, note = _first_replications(runs)
    if not steps:
        return None
    is_dated = Clock(next(iter(runs.values()))["time"].head(1)).unit != 1
    everything = pd.concat(steps.values(), keys=range(len(steps)), names=["_run", "_row"]).reset_index()
    shown = everything[everything["kind"] != "note"]
    busiest = shown["place"].value_counts(sort=False).sort_values(ascending=False, kind="stable").index.tolist()
    if rare := busiest[MOST_PLACES:]:
        everything.loc[everything["place"].isin(rare), "kind"] = "note"
        note += f" Of {len(busiest):,} places, the {len(rare):,} quietest show only in an entity's history."
    gauges = sorted(
        {name.removesuffix(".level") for own in levels.values() for name in own if name.endswith(".level")}
        - set(busiest)
    )
    stations, links = _stations(everything[everything["kind"] != "note"], gauges[:MOST_PLACES], layout)
    names = list(dict.fromkeys([*(station["name"] for station in stations), *everything["place"].unique()]))
    waits = everything["served"].fillna(everything["end"]) - everything["start"]
    waits = waits[everything["kind"].isin(["resource", "store"]) if (shown["kind"] != "event").any() else waits > 0]
    waits = first_two if ((first_two := waits[everything["_run"] < 2]) > 0).any() else waits  # which it opens with
    start, end = everything["start"].min() if is_dated else min(everything["start"].min(), 0), max(ends.values())
    end, long = max(end, start + 1e-9), waits[waits > 0].quantile(1 - LONG_SHARE)
    shared = {"stations": stations, "links": links, "names": names, "long": float(f"{long:.2g}") if long > 0 else None}
    everything = everything.assign(label=_labels(everything), place=pd.Index(names).get_indexer(everything["place"]))
    data = [
        shared | _columns(own, end - start) | {"end": ends[name], "levels": levels[name]}
        for name, (_, own) in zip(steps, everything.groupby("_run"), strict=True)
    ]
    speed = float(f"{(end - start) / max(len(shown) / len(steps) / STEPS_A_SECOND, 20):.1g}")
    script = Path(__file__).with_name("flow.js").read_text(encoding="utf-8")
    replay = Replay(script, data, start, end, speed, unit="clock" if is_dated else unit, wide=True, runs=list(steps))
    about = "The first replication" + " of each combination" * (len(steps) > 1)
    return View("Animation", replay, f"{about}. Each dot is an entity: pick one to see its history. {UNSEEN}{note}")


def _first_replications(
    runs: Mapping[Any, pd.DataFrame],
) -> tuple[dict[str, Any], dict[str, Any], dict[str, float], str]:
    """The steps, the watched levels and the end of each, as far as a page has room, and a note of what it has not."""
    steps, levels, ends, note = dict[str, pd.DataFrame](), dict[str, Any](), dict[str, float](), ""
    for number, (name, events) in enumerate(runs.items()):
        if len(steps) >= MOST_RUNS or (len(steps) > 1 and sum(map(len, steps.values())) > MOST_STEPS_IN_ALL * 0.8):
            note += f" There is no room for {listing(list(runs)[number:], 3)}."
            break
        events = events[events["replication"] == events["replication"].min()] if keys_of(events) else events
        if "entity" not in events or not len(own := visits(events)):
            continue
        clock = Clock(events["time"])
        origin = (clock.origin - clock.origin.normalize()).total_seconds() if clock.has_dates else 0  # a time of day
        times, own = clock.ticks / clock.unit + origin, own.assign(**{x: own[x] + origin for x in TIMES})
        ends[name] = whole = float(np.nanmax(times))
        if len(own) > MOST_STEPS:
            ends[name] = float(np.sort(own["start"])[MOST_STEPS])
            own = own[own["start"] < ends[name]]
            note += f" For lack of room, {name or 'it'} stops at time {ends[name]:,.6g} of {whole:,.6g}."
        steps[name], levels[name] = own[list(own.columns[list(own).index("entity") :])], {}
        for event in filter(LEVEL.fullmatch, map(str, events["event"].unique()) if "value" in events else ()):
            rows = ((events["event"] == event) & (times <= ends[name])).to_numpy()
            if event.removesuffix(".level") not in own["place"].unique():
                levels[name][event] = [times[rows], events["value"].to_numpy()[rows]]
    return steps, levels, ends, note


def _stations(steps: pd.DataFrame, gauges: list[str], layout: Layout | None) -> tuple[list[Any], list[list[int]]]:
    """Each place with its column and row, and the pairs that entities move between."""
    onward = steps.groupby(["_run", "entity"], sort=False, observed=True)["place"].shift(-1)
    edges: list[Any] = steps.assign(onward=onward).value_counts(["place", "onward"]).index.tolist()
    kinds = steps.groupby("place", sort=False)["kind"].first().to_dict() | dict.fromkeys(gauges, "level")
    layers = layers_of(ranks_of(steps["place"].unique(), edges), edges)
    tallest = max(map(len, layers))
    places: dict[Any, Any] = {
        name: (column, row + (tallest - len(layer)) / 2)
        for column, layer in enumerate(layers)
        for row, name in enumerate(layer)
    }
    across = max(len(layers), 2)
    places |= {name: (number % across, tallest + number // across) for number, name in enumerate(gauges)}
    if layout:
        places = _overridden(places, layout)
    lingers = (steps["end"] != steps["start"]).groupby(steps["place"]).any().to_dict()
    kinds |= {name: "stage" for name, kind in kinds.items() if kind == "event" and lingers[name]}
    order = list(places)
    stations = [{"name": name, "kind": kinds[name], "column": x, "row": y} for name, (x, y) in places.items()]
    return stations, [[order.index(source), order.index(target)] for source, target in edges]


def _overridden(places: dict[Any, Any], layout: Layout) -> dict[Any, Any]:
    """A place that is not named keeps its column, and moves down until it finds room."""
    chosen = {}
    for name, point in layout.items():
        if name not in places:
            raise InputError(f"the layout names '{name}', but the places are {listing(list(places), MOST_PLACES)}")
        if not (np.shape(point) == (2,) and np.asarray(point).dtype.kind in "iuf" and (np.abs(point) <= 100).all()):
            raise InputError(f"the layout must give '{name}' a (column, row), such as (2, 0), not {point!r}")
        chosen[name] = float(point[0]), float(point[1])
    for name, (column, row) in places.items():
        while name not in chosen and any(abs(x - column) < 1 and abs(y - row) < 1 for x, y in chosen.values()):
            row += 0.5
        chosen.setdefault(name, (column, row))
    left, top = np.min(list(chosen.values()), axis=0)
    return {name: (x - left, y - top) for name, (x, y) in chosen.items()}


def _labels(steps: pd.DataFrame) -> np.ndarray:
    """Visitors that the model did not number are numbered by when they came, so that one has one name in every run."""
    if steps["entity"].dtype.kind not in "if":
        return steps["entity"].astype(str).to_numpy()
    is_visitor = (steps["entity"] < -1) & steps["kind"].isin(["resource", "store"])
    comers = steps[is_visitor].drop_duplicates(["_run", "entity"])
    comers = comers.assign(tie=comers.groupby(["_run", "start"]).cumcount())
    numbers = (comers.groupby(["start", "tie"]).ngroup() + 1).set_axis(
        pd.MultiIndex.from_frame(comers[["_run", "entity"]])
    )
    found = numbers.reindex(pd.MultiIndex.from_frame(steps[["_run", "entity"]])).to_numpy()
    own = steps["entity"].astype(str).str.removesuffix(".0")
    prefix = "" if is_visitor.all() else "v"
    return np.where(is_visitor, np.char.add(prefix, np.nan_to_num(found).astype(int).astype(str)), own)


def _columns(steps: pd.DataFrame, span: float) -> dict[str, Any]:
    """NaN is a time that has not come. Times keep seven digits of the whole span."""
    who, labels = pd.factorize(steps["label"])
    decimals = max(7 - int(np.log10(span)), 0)
    times = {name: steps[name].to_numpy(float).round(decimals) for name in TIMES}
    marks = {"note": (steps["kind"] == "note").to_numpy(int), "leaves": steps["leaves"].to_numpy(int)}
    capacities = steps.groupby("place")["capacity"].max().dropna()
    return {
        "labels": labels.tolist(),
        "steps": {
            "who": who,
            "place": steps["place"].to_numpy(),
        }
        | marks
        | times,
        "capacities": {str(place): capacity for place, capacity in capacities.items()},
    }
