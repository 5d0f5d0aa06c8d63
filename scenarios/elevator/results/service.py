"""The engineer's figures: the service that passengers get, from the log, and the work of the cars, from the tallies."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

import sim
from scenarios.elevator.simulation.counts import LONG_WAIT
from scenarios.elevator.traffic.flows import FIVE_MINUTES

if TYPE_CHECKING:
    import pandas as pd

PERCENTILES = (50, 90, 95, 99)
MOST_PASSENGERS = 500_000  # that the command line and the reports take percentiles over
CAR_FIGURES = {
    "round_trip_time": "round-trip time (s)",
    "interval": "interval (s)",
    "car_load": "car load (people)",
    "car_load_percent": "car load (% of capacity)",
    "stops": "stops, each car",
    "distance": "distance, each car (km)",
    "most_waiting": "most people waiting at once",
}


def passenger_table(events: pd.DataFrame) -> pd.DataFrame:
    """A row for each passenger: replication, entity, arrival, origin, destination, wait and time_to_destination."""
    import pandas as pd

    def rows(event: str, **columns: str) -> pd.DataFrame:
        found = events.loc[events["event"] == event].reindex(columns=["replication", "entity", *columns.values()])
        return found.set_index(["replication", "entity"]).set_axis(list(columns), axis="columns")

    parts = [
        rows("arrive", arrival="time", origin="floor", destination="destination").astype(
            {"origin": int, "destination": int}
        ),
        rows("board", wait="value"),
        rows("alight", time_to_destination="value"),
    ]
    return pd.concat(parts, axis="columns").reset_index()


def percentiles(passengers: pd.DataFrame) -> pd.DataFrame:
    """A row for the wait and one for the time to destination."""
    times = passengers[["wait", "time_to_destination"]]
    table = times.quantile(np.array(PERCENTILES) / 100).set_axis([f"p{level}" for level in PERCENTILES]).T
    table.insert(0, "mean", times.mean())
    return table.assign(longest=times.max()).rename_axis("time").reset_index()


def by_floor(passengers: pd.DataFrame) -> pd.DataFrame:
    """By the floor where they waited."""
    return _service(passengers, passengers["origin"].rename("floor"))


def by_period(passengers: pd.DataFrame, seconds: float | None = None) -> pd.DataFrame:
    """By when they came: the `start` of each five minutes, or of longer periods if there would be over 48."""
    if seconds is None:
        span = passengers["arrival"].max() - passengers["arrival"].min()
        seconds = next((length for length in (FIVE_MINUTES, 900, 1800, 3600) if not span > 48 * length), 86_400)
    if not seconds > 0:
        raise sim.InputError(f"a period must be a positive number of seconds, not {seconds}")
    return _service(passengers, (passengers["arrival"] // seconds * seconds).rename("start"))


def car_figures(summary: Mapping[str, Any] | pd.DataFrame, cars: int) -> dict[str, float | None]:
    """Means for one replication, from the columns of a run's summary. `CAR_FIGURES` says what they are.

    A round trip is from one departure from the main entrance to the car's next. Its load is the most that the car
    holds on the way.
    """

    def ratio(tally: str, count: str, factor: float = 1.0) -> float | None:
        total = math.fsum(summary[count])
        return factor * math.fsum(summary[tally]) / total if total else None

    return {
        "round_trip_time": ratio("round_trip_time", "round_trips"),
        "interval": ratio("round_trip_time", "round_trips", 1 / cars),
        "car_load": ratio("round_trip_load", "round_trips"),
        "car_load_percent": ratio("round_trip_fill", "round_trips", 100),
        "stops": ratio("stops", "finished", 1 / cars),
        "distance": ratio("distance", "finished", 1 / 1000 / cars),
        "most_waiting": ratio("most_waiting", "finished"),
    }


def is_saturated(summary: Mapping[str, Any] | pd.DataFrame) -> bool:
    return bool(np.mean(summary["saturated"]) >= 0.5)


def hours_within_limit(passengers: Any) -> int:
    """How many of the first replications, with these numbers of passengers, percentiles should be taken over."""
    return max(int(np.searchsorted(np.cumsum(passengers), MOST_PASSENGERS, side="right")), 1)


def _service(passengers: pd.DataFrame, keys: pd.Series) -> pd.DataFrame:
    import pandas as pd

    waits, trips = passengers["wait"].groupby(keys), passengers["time_to_destination"].groupby(keys)
    columns = {
        "passengers": waits.size(),
        "mean_wait": waits.mean(),
        **{f"wait_p{level}": waits.quantile(level / 100) for level in (50, 90, 99)},
        "percent_over_60": 100 * (passengers["wait"] > LONG_WAIT).groupby(keys).mean(),
        "mean_to_destination": trips.mean(),
        **{f"to_destination_p{level}": trips.quantile(level / 100) for level in (50, 90, 99)},
    }
    return pd.DataFrame(columns).reset_index()
