"""The elevators' views for `sojourn report`."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

import analysis
import sim
from analysis import View
from scenarios.elevator.results.movements import plot_movements, replay_data
from scenarios.elevator.results.tables import engineers_views
from scenarios.elevator.study import FIGURES, HEADINGS

MOST_EVENTS_REPLAYED = 200_000


def views(folder: sim.Folder) -> list[View]:
    return [*_figures(folder), *_learning(folder), *_movements(folder), *engineers_views(folder)]


def _figures(folder: sim.Folder) -> Iterator[View]:
    if not folder.has("summary") or "passengers" not in (summary := folder.frame("summary")):
        return
    labels = _labels(summary, str(folder.description.get("controller") or ""))
    summary = summary.loc[:, "replication":].assign(controller=labels)
    names = list(summary["controller"].unique())
    short = {name: Path(name).name for name in names}
    if len(set(short.values())) == len(names):
        summary["controller"] = summary["controller"].map(short)
    summary = summary.assign(**{HEADINGS[name]: factor * summary[tally] for name, (tally, factor) in FIGURES.items()})
    means = analysis.intervals(summary, list(HEADINGS.values()), by="controller", per="passengers")
    table = summary.groupby("controller", sort=False)["passengers"].sum().astype(int).reset_index()
    for heading, rows in means.groupby("measure", sort=False):
        table[heading] = [str(sim.Interval(*pair)) for pair in zip(rows["mean"], rows["half_width"], strict=True)]
    hours = summary["replication"].nunique()
    yield View(
        "Waits", table, "Means over all passengers" + f", with 95% intervals from {hours:,} hours" * (hours > 1) + "."
    )
    if len(names) > 1:
        squared, first = HEADINGS["mean_squared_wait"], summary["controller"].iloc[0]
        paired = analysis.differences(summary, squared, between="controller", baseline=first, per="passengers")
        note = f"Mean squared wait, less that of {first}, for the same passengers. The intervals all hold together."
        yield View("Differences", analysis.differences_table(paired), note)
        yield View("Squared waits", analysis.plot_comparison(means[means["measure"] == squared]))


def _learning(folder: sim.Folder) -> Iterator[View]:
    if folder.has("curve") and {"hours", "squared_wait", "passengers"} <= set(curve := folder.frame("curve")):
        curve["mean"] = curve["squared_wait"] / curve["passengers"]
        several = "controller" in curve and curve["controller"].nunique() > 1
        ax = analysis.plot_curve(curve, "mean", "hours", by=["controller"] * several)
        ax.set(xlabel="hours of training", ylabel=HEADINGS["mean_squared_wait"], ylim=(0, None))
        yield View("Learning", ax)


def _movements(folder: sim.Folder) -> Iterator[View]:
    events = _first_hour(folder)
    if not len(events) or not (events["event"] == "board").any():
        return
    floors, capacities = _building(folder, events)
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


def _first_hour(folder: sim.Folder) -> pd.DataFrame:
    for name in ("trace", "events"):
        if folder.has(name):
            events = next(folder.batches(name)).head(MOST_EVENTS_REPLAYED)
            keys = events.loc[:, :"replication"]
            return events[(keys == keys.iloc[0]).all(axis="columns")] if len(events) else events
    return pd.DataFrame()


def _labels(frame: pd.DataFrame, otherwise: str) -> list[str]:
    """A name for each row: its controller, or its settings in an experiment."""
    factors = frame.iloc[:, : list(frame.columns).index("replication")]
    if not len(factors.columns):
        return [otherwise] * len(frame)
    rows = factors.to_dict("records")
    return [", ".join(x if isinstance(x, str) else f"{name} = {x}" for name, x in row.items()) for row in rows]


def _building(folder: sim.Folder, events: pd.DataFrame) -> tuple[int, list[int]]:
    """The floors, and each car's capacity. `sim.run` saves the model only as text, so then the log must tell."""
    if isinstance(model := folder.description["model"], dict):
        building, capacity = model["building"], model["building"]["capacity"]
        return building["floors"], capacity if isinstance(capacity, list) else [capacity] * building["cars"]
    changes = (events["event"] == "board").astype(int) - (events["event"] == "alight")
    fullest = int(changes.groupby(events["car"]).cumsum().max())
    return int(events["floor"].max()), [fullest] * (int(events["car"].max()) + 1)
