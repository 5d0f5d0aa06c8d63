"""Where the cars and the passengers were, from the log of one replication."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

OF_CARS, OF_PASSENGERS = ["stop", "depart"], ["arrive", "board", "alight"]
COLUMNS = ["time", "event", "entity", "floor", "destination", "car"]

Shape = tuple[int, list[int]]  # the floors, and the capacity of each car


def replay_data(runs: Mapping[str, pd.DataFrame], shape: Shape | None) -> list[dict[str, Any]]:
    """What replay.js draws of each run. Without the building's `shape`, it is as much as each log shows."""
    logs = [events.reindex(columns=COLUMNS) for events in runs.values()]
    trips = pd.concat(list(map(_trips, logs)), keys=range(len(logs)), names=["run"])
    # A change of car is a new trip, so the log's numbers may differ between controllers, but the arrivals do not.
    trips["number"] = trips.groupby([trips["arrive"], trips.groupby(["run", "arrive"]).cumcount()]).ngroup()
    found = []
    for events, (_, own) in zip(logs, trips.groupby("run"), strict=True):
        floors, capacities = shape or _shape_in(events)
        passengers = {name: own[name].to_numpy() for name in own}
        found.append({"floors": floors, "cars": _cars(events, capacities), "passengers": passengers})
    return found


def _trips(events: pd.DataFrame) -> pd.DataFrame:
    """NaN is a time that never came."""
    arrive, board, alight = (events[events["event"] == name].set_index("entity") for name in OF_PASSENGERS)
    times = pd.DataFrame({"arrive": arrive["time"], "board": board["time"], "alight": alight["time"]}).round(2)
    places = {"origin": arrive["floor"], "destination": arrive["destination"], "car": board["car"]}
    return times.join(pd.DataFrame(places).fillna(-1).astype(int))


def _cars(events: pd.DataFrame, capacities: list[int]) -> list[dict[str, Any]]:
    """All start at the main entrance, so one that never moves is where the others first left from."""
    marks = events[events["event"].isin(OF_CARS)].astype({"floor": int})
    if not len(marks):
        return []
    paths = {car: [own["time"].round(2).tolist(), own["floor"].tolist()] for car, own in marks.groupby("car")}
    parked = [[0.0], [marks["floor"].iloc[0]]]
    return [{"path": paths.get(car, parked), "capacity": capacity} for car, capacity in enumerate(capacities)]


def _shape_in(events: pd.DataFrame) -> Shape:
    changes = (events["event"] == "board").astype(int) - (events["event"] == "alight")
    fullest = int(changes.groupby(events["car"]).cumsum().max())
    return int(events[["floor", "destination"]].max().max()), [max(fullest, 1)] * (int(events["car"].max()) + 1)
