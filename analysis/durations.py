"""The time between two events of an entity."""

import pandas as pd

from sim import InputError


def durations(events: pd.DataFrame, start: str, end: str) -> pd.DataFrame:
    """A row for each `start` event: replication, entity, start, end and duration.

    An entity's n-th `start` is paired with its n-th `end`. One that had not ended stays in the frame, with NaN.
    """
    keys = ["replication", "entity", "visit"]

    def times(event: str, column: str) -> pd.DataFrame:
        rows = events.loc[events["event"] == event, ["replication", "entity", "time"]]
        return rows.assign(visit=rows.groupby(keys[:2]).cumcount()).rename(columns={"time": column})

    starts = times(start, "start")
    if starts.empty:
        raise InputError(f"the log has no '{start}' events, only {sorted(events['event'].unique())}")
    paired = starts.merge(times(end, "end"), on=keys, how="left").drop(columns="visit")
    paired["duration"] = paired["end"] - paired["start"]
    if (paired["duration"] < 0).any():
        raise InputError(f"an entity has a '{end}' before its '{start}'")
    return paired
