"""The elevators' views for `sojourn report`."""

import ast
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import analysis
import sim
from analysis import View
from analysis.plots.drawing import label_of
from analysis.stats.grouping import groups_of
from scenarios.elevator.plots import plot_learning
from scenarios.elevator.results import means, service, tables
from scenarios.elevator.results.movements import plot_movements, replay_data

MOST_EVENTS_REPLAYED = 200_000


def views(folder: sim.Folder) -> list[View]:
    summary = folder.frame("summary") if folder.has("summary") else pd.DataFrame()
    found = [*_waits(folder, summary), *_learning(folder), *_movements(folder)]
    return [*found, *_cars(folder, summary), *_service(folder, summary), *_sweep(folder)]


def _waits(folder: sim.Folder, summary: pd.DataFrame) -> Iterator[View]:
    if "passengers" not in summary:
        return
    labels = _labels(summary, str(folder.description.get("controller") or ""))
    short = {name: Path(name).name for name in labels}
    summary = summary.loc[:, "replication":].assign(controller=labels)
    if len(set(short.values())) == len(short):
        summary["controller"] = summary["controller"].map(short)
    summaries, hours = _by_controller(summary), summary["replication"].nunique()
    note = "Means over all passengers" + f", with 95% intervals from {hours:,} hours" * (hours > 1) + "."
    yield View("Waits", pd.DataFrame(tables.waits_table(summaries)), note)
    if len(summaries) > 1:
        first = next(iter(summaries))
        paired = analysis.differences(summary, "squared_wait", between="controller", baseline=first, per="passengers")
        note = f"Mean squared wait, less that of {first}, for the same passengers. The intervals all hold together."
        yield View("Differences", analysis.differences_table(paired), note)
        waits = {name: means.interval(rows, "mean_squared_wait") for name, rows in summaries.items()}
        yield View("Squared waits", analysis.plot_comparison(waits, means.HEADINGS["mean_squared_wait"]))


def _learning(folder: sim.Folder) -> Iterator[View]:
    if folder.has("curve") and {"hours", "squared_wait", "passengers"} <= set(curve := folder.frame("curve")):
        yield View("Learning", plot_learning(curve))


def _movements(folder: sim.Folder) -> Iterator[View]:
    events = _first_hour(folder)
    if not len(events) or not (events["event"] == "board").any():
        return
    floors, capacities = _building(folder) or _building_in(events)
    described = folder.description.get("controller") or next(iter(folder.description.get("controllers", ())), "")
    who = Path(_labels(events.head(1), str(described))[0]).name or "this controller"
    data = replay_data(events, floors, capacities)
    script = Path(__file__).with_name("replay.js").read_text(encoding="utf-8")
    start, end = events["time"][events["event"] == "arrive"].min() // 60 * 60, events["time"].max()
    height = min(max(42 * floors, 240), max(460, 11 * floors), 1200)
    replay = analysis.Replay(script, data, start, end, speed=20, height=height, unit="clock", wide=len(capacities) > 8)
    yield View(
        "Replay", replay, f"The first replication under {who}. Each car shows its load, and each floor its queues."
    )
    note = f"The busiest minutes under {who}. Lines are cars, and grey bars are waits, darker where more people wait."
    yield View("Floor against time", plot_movements(events, ax=analysis.new_axes(6, 5.2)), note)


def _cars(folder: sim.Folder, summary: pd.DataFrame) -> Iterator[View]:
    if "round_trips" in summary and (building := _building(folder)):
        summaries = _by_controller(summary) if "controller" in summary else {"mean": summary}
        rows: list[Any] = tables.cars_table(summaries, len(building[1]))
        rows.append({"cars": "saturated"} | {name: means.mostly_saturated(own) for name, own in summaries.items()})
        yield View("Cars", pd.DataFrame(rows), "Means for one replication. A round trip starts at the main entrance.")


def _service(folder: sim.Folder, summary: pd.DataFrame) -> Iterator[View]:
    # An experiment's replications repeat, and its settings must not be pooled.
    if folder.has("events") and "passengers" in summary and summary["replication"].is_unique:
        hours = service.hours_within_limit(summary["passengers"])
        events = folder.frame("events", replication=summary["replication"][:hours], event=["arrive", "board", "alight"])
        note = "In seconds" + (f", over the first {hours:,} hours." if hours < len(summary) else ".")
        for title, table in tables.service_tables(service.passenger_table(events)).items():
            yield View(title, table, note)


def _sweep(folder: sim.Folder) -> Iterator[View]:
    if not folder.has("sweep"):
        return
    table, ax = folder.frame("sweep"), analysis.new_axes()
    for column in ("mean_wait", "mean_system_time"):
        ax.plot(table["demand"], table[column], marker="o", label=means.HEADINGS[column])
    if (limit := tables.saturation(table)) is not None:
        ax.axvline(limit, color="grey", linestyle=":", label="saturated")
    ax.set(xlabel="demand (% of the population in five minutes)", ylabel="seconds", xlim=(0, None), ylim=(0, None))
    ax.legend(frameon=False)
    yield View("Waits against demand", ax, tables.sweep_note(table))
    yield View("Demand", tables.sweep_table(table))


def _by_controller(summary: pd.DataFrame) -> dict[str, pd.DataFrame]:
    return {str(name): rows for name, rows in summary.groupby("controller", sort=False, observed=True)}


def _first_hour(folder: sim.Folder) -> pd.DataFrame:
    for name in ("trace", "events"):
        if folder.has(name):
            events = next(folder.batches(name)).head(MOST_EVENTS_REPLAYED)
            keys = events.loc[:, :"replication"]
            return events[(keys == keys.iloc[0]).all(axis="columns")] if len(events) else events
    return pd.DataFrame()


def _labels(frame: pd.DataFrame, otherwise: str) -> list[str]:
    """A name for each row: its controller, or its settings in an experiment."""
    factors = groups_of(frame, None)
    return [label_of(row) for row in frame[factors].to_dict("records")] if factors else [otherwise] * len(frame)


def _building(folder: sim.Folder) -> tuple[int, list[int]] | None:
    """The floors, and each car's capacity. An experiment may have several buildings, so it gives none."""
    if isinstance(model := folder.description.get("model"), dict):
        building = model["building"]
    elif (text := folder.description.get("parameters", {}).get("building")) and folder.kind == "run":
        # `sim.run` saves the call that makes the building, and may cut it short after the fields that are wanted here.
        call: Any = ast.parse(text.partition(", floor_time")[0] + ")").body[0]
        building = {keyword.arg: ast.literal_eval(keyword.value) for keyword in call.value.keywords}
    else:
        return None
    return building["floors"], np.broadcast_to(building["capacity"], building["cars"]).tolist()


def _building_in(events: pd.DataFrame) -> tuple[int, list[int]]:
    """As much of it as the log shows."""
    changes = (events["event"] == "board").astype(int) - (events["event"] == "alight")
    fullest = int(changes.groupby(events["car"]).cumsum().max())
    return int(events["floor"].max()), [fullest] * (int(events["car"].max()) + 1)
