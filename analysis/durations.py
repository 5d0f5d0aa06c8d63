"""The time between two events of an entity."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from analysis.grouping import is_event, keys_of, listed, numbered


def durations(
    events: pd.DataFrame, start: str, end: str | Sequence[str], *, fields: str | Sequence[str] = ()
) -> pd.DataFrame:
    """A row for each `start` event: the replication, entity, start, end, duration, and the `fields` of that event.

    It is paired with the entity's next `end`, which may be any of several, unless the entity starts again first. Those
    with no end stay in the frame, with NaN.
    """
    fields, keys = listed(events, fields), keys_of(events)
    starts, ends = is_event(events, start), is_event(events, end)
    rows = (starts | ends).nonzero()[0]
    times = events["time"].to_numpy(float)
    owners = _owners(numbered(events, keys)[0][rows], events[listed(events, "entity")[0]].to_numpy()[rows])
    order = _order(owners, times[rows])
    rows, owners = rows[order], owners[order]
    pairs = ((owners[1:] == owners[:-1]) & ends[rows[1:]]).nonzero()[0]
    ended = np.full(len(events), np.nan)
    ended[rows[pairs]] = times[rows[pairs + 1]]
    found = events.loc[starts, [*keys, "entity"]].reset_index(drop=True)
    found = found.assign(start=times[starts], end=ended[starts], duration=ended[starts] - times[starts])
    return found.assign(**{name: events[name].array[starts] for name in fields})


def _owners(replications: np.ndarray, entities: np.ndarray) -> np.ndarray:
    """One number for each entity of each replication."""
    if not len(entities):
        return replications
    if entities.dtype.kind != "i" or int(entities.max()) - int(entities.min()) > 2**31:
        entities = pd.factorize(entities)[0]
    entities = entities.astype(np.int64) - entities.min()
    return replications * (entities.max() + 1) + entities


def _order(owners: np.ndarray, times: np.ndarray) -> np.ndarray:
    """By owner, then time, then row. A log is in order of time already, and a plain sort of integers is quickest."""
    bits = len(owners).bit_length()
    if int(owners.max(initial=0)).bit_length() + bits < 63:
        order = np.sort(owners << bits | np.arange(len(owners))) & ((1 << bits) - 1)
        if not ((np.diff(times[order]) < 0) & (np.diff(owners[order]) == 0)).any():
            return order
    return np.lexsort((times, owners))
