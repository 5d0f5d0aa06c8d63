"""The time between two events of an entity."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from analysis.grouping import is_event, keys_of, listed, numbered, with_results
from sim import InputError


def durations(
    events: pd.DataFrame, start: str, end: str | Sequence[str], *, fields: str | Sequence[str] = ()
) -> pd.DataFrame:
    """A row for each `start` event: the replication, entity, start, end, duration, and the `fields` of that event.

    It is paired with the entity's next `end`, which may be any of several, unless the entity starts again first. Those
    with no end stay in the frame, with NaN.
    """
    fields, keys = listed(events, fields), [*keys_of(events), *listed(events, "entity")]
    starts, ends = is_event(events, start), is_event(events, end)
    rows = slice(None) if (starts | ends).all() else starts | ends
    times = events["time"].to_numpy(float)[rows]
    owners = _owners(numbered(events, keys[:-1])[0][rows], events["entity"].to_numpy()[rows])
    ended = _next_ends(owners, times, ends[rows])[starts[rows]]
    began, chosen = times[starts[rows]], starts.nonzero()[0]
    owned = pd.DataFrame({name: events[name].array.take(chosen) for name in keys}, copy=False)
    unnamed = (owned["entity"] == -1).to_numpy()
    if unnamed.any() and (owned[unnamed].duplicated(keep="last") & np.isnan(ended[unnamed])).any():
        raise InputError(f"'{start}' events overlap, and cannot be told apart: give env.emit an entity")
    extra = {name: events[name].array.take(chosen) for name in fields}
    return with_results(owned, **extra | {"start": began, "end": ended, "duration": ended - began})


def _owners(replications: np.ndarray, entities: np.ndarray) -> np.ndarray:
    """One number for each entity of each replication. It takes the place of `replications`."""
    if len(entities):
        if entities.dtype.kind != "i" or max(-int(entities.min()), int(entities.max())) > 2**31:
            entities = pd.factorize(entities)[0]
        least = int(entities.min())
        replications *= int(entities.max()) - least + 1
        replications += entities
        replications -= least
    return replications


def _next_ends(owners: np.ndarray, times: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """For each row, the time of its owner's next row if that is an end, or else NaN."""
    for order, owned in _orders(owners, times):
        ordered, same = times[order], owned[1:] == owned[:-1]
        if not (same & (ordered[1:] < ordered[:-1])).any():
            break
    ordered[1:][~(same & ends[order[1:]])] = np.nan
    found = np.full(len(times), np.nan)
    found[order[:-1]] = ordered[1:]
    return found


def _orders(owners: np.ndarray, times: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The rows by owner, with their owners. A plain sort of integers is quickest, and will do for a log in order."""
    bits = len(owners).bit_length()
    if int(owners.max(initial=0)).bit_length() + bits < 63:
        packed = np.arange(len(owners))
        packed |= owners << bits
        packed.sort()
        yield packed & ((1 << bits) - 1), np.right_shift(packed, bits, out=packed)
    order = np.lexsort((times, owners))
    yield order, owners[order]
