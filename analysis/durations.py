"""The time between two events of an entity."""

import pandas as pd

from sim import InputError


def durations(events: pd.DataFrame, start: str, end: str) -> pd.DataFrame:
    """A row for each `start` event: replication, entity, start, end and duration.

    It is paired with the entity's next `end`, unless the entity starts again first. Those with no end stay in the
    frame, with NaN.
    """
    for name in (start, end):
        if not (events["event"] == name).any():
            raise InputError(f"the log has no '{name}' events, only {sorted(events['event'].unique())}")
    rows = events.loc[events["event"].isin([start, end]), ["replication", "entity", "event", "time"]]
    following = rows.groupby(["replication", "entity"])[["event", "time"]].shift(-1)
    paired = rows.assign(start=rows["time"], end=following["time"].where(following["event"] == end))
    paired = paired.loc[rows["event"] == start, ["replication", "entity", "start", "end"]].reset_index(drop=True)
    return paired.assign(duration=paired["end"] - paired["start"])
