"""Where the cars and the passengers were, from the log of one replication."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

import analysis
from scenarios.elevator.building.building import LOBBY
from scenarios.elevator.results.tables import clock
from scenarios.elevator.traffic.flows import HOUR

DIAGRAM_SECONDS = 180


def plot_movements(
    events: pd.DataFrame, start: float | None = None, seconds: float = DIAGRAM_SECONDS, *, ax: Axes | None = None
) -> Axes:
    """Floor against time, for the log's first replication, by default in its busiest minutes.

    Each car is a line, and each wait a grey bar. Without `trace`, a car's path joins the places where it took on or let
    off passengers.
    """
    events, ax = _first_replication(events), ax or analysis.new_axes()
    waits = _waits(events)
    if start is None:
        arrivals = waits["start"].to_numpy()
        start = arrivals[(np.searchsorted(arrivals, arrivals + seconds) - np.arange(len(arrivals))).argmax()]
    waits = waits[(waits["start"] < start + seconds) & (waits["end"] > start)]
    ax.hlines(waits["floor"], waits["start"] / 60, waits["end"] / 60, color="0.3", alpha=0.18, linewidth=7)
    for car, path in _paths(events).items():
        first, last = np.searchsorted(path["time"], [start, start + seconds])
        shown = path.iloc[max(first - 1, 0) : last + 1]
        ax.plot(shown["time"] / 60, shown["floor"], color=f"C{car}", linewidth=1.6)
    ax.set(xlim=(start / 60, (start + seconds) / 60), xlabel="minutes", ylabel="floor")
    if start >= HOUR:  # a day, or a list with clock times
        ax.set(xlabel="time")
        ax.locator_params(axis="x", integer=True)
        ax.xaxis.set_major_formatter(lambda minutes, _: clock(60 * minutes))
    ax.locator_params(axis="y", integer=True)
    return ax


def replay_data(events: pd.DataFrame, floors: int, capacities: list[int]) -> dict[str, Any]:
    """What replay.js draws. A series is a pair of lists: times, and values."""
    events = _first_replication(events)
    paths, waits = _paths(events), _waits(events)
    transfers = events[events["event"].isin(["board", "alight"])]
    cars = []
    for car, capacity in enumerate(capacities):
        own = transfers[transfers["car"] == car]
        path = paths.get(car, pd.DataFrame({"time": [0.0], "floor": [LOBBY]}))
        load = np.where(own["event"] == "board", 1, -1).cumsum()
        cars.append(
            {"path": _series(path["time"], path["floor"]), "load": _series(own["time"], load), "capacity": capacity}
        )
    queues = []
    for (floor, up), rows in waits.groupby(["floor", waits["destination"] > waits["floor"]]):
        changes = pd.concat([pd.Series(1, rows["start"]), pd.Series(-1, rows["end"])]).sort_index(kind="stable")
        changes = changes[np.isfinite(changes.index)]
        queues.append({"floor": floor, "up": up, "length": _series(changes.index, changes.cumsum())})
    return {"floors": floors, "cars": cars, "queues": queues}


def _first_replication(events: pd.DataFrame) -> pd.DataFrame:
    first = events[events["replication"] == events["replication"].min()]
    return first.reindex(columns=["replication", "time", "event", "entity", "floor", "destination", "car"])


def _waits(events: pd.DataFrame) -> pd.DataFrame:
    return analysis.durations(events, "arrive", "board", fields=["floor", "destination"]).fillna({"end": np.inf})


def _paths(events: pd.DataFrame) -> dict[int, pd.DataFrame]:
    traced = events["event"].isin(["stop", "depart"])
    marks = events[traced if traced.any() else events["event"].isin(["board", "alight"])]
    return {round(rows["car"].iloc[0]): rows[["time", "floor"]] for _, rows in marks.groupby("car")}


def _series(times: Any, values: Any) -> list[list[float]]:
    return [np.round(np.asarray(times, float), 2).tolist(), np.asarray(values, int).tolist()]
