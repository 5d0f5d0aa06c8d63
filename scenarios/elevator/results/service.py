"""The service that passengers get, from the log."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

import sim
from scenarios.elevator.simulation.counts import LONG_WAIT
from scenarios.elevator.traffic.flows import FIVE_MINUTES

if TYPE_CHECKING:
    import pandas as pd

MOST_PASSENGERS = 500_000  # that the command line and the reports take percentiles over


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
    import pandas as pd

    import analysis

    rows = {time: analysis.percentiles(passengers, time, by=[]).iloc[0] for time in ("wait", "time_to_destination")}
    return pd.DataFrame(rows).T.loc[:, "mean":].rename(columns={"max": "longest"}).reset_index(names="time")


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
