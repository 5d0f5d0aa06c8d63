"""The time between two events of an entity."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from analysis.stats.columns import listed
from analysis.stats.factors import are_in_order, keys_of, leading_keys
from analysis.stats.grouping import is_event, log_of, numbered, with_results
from sim import InputError


def durations(
    events: pd.DataFrame, start: str, end: str | Sequence[str], *, fields: str | Sequence[str] = ()
) -> pd.DataFrame:
    """A row for each `start` event: the replication, entity, start, end, duration, and the `fields` of that event.

    It is paired with the entity's next `end`, which may be any of several, unless the entity starts again first. Those
    with no end, or with a time missing, stay in the frame, with NaN. Between timestamps, a duration is in seconds.
    """
    events, clock = log_of(events)
    fields, leading = listed(events, fields), leading_keys(events)
    listed(events, "entity")
    starts, ends = is_event(events, start), is_event(events, end)
    times, chosen = clock.ticks, starts.nonzero()[0]
    began, keys, ended = times.take(chosen), leading or [], None
    # Looking for factors among the other columns takes longer than all the rest, and a plain log can have none.
    if leading is not None and are_in_order(runs := numbered(events, keys)[0], times):
        ended = _only_ends(_owners(events, runs), times, chosen, began, ends.nonzero()[0])
    if ended is None:
        owners = owners_of(events, keys := keys_of(events))
        ended = _only_ends(owners, times, chosen, began, ends.nonzero()[0])
    if ended is None:
        rows = starts | ends
        ended = _next_ends(owners[rows], times[rows], ends[rows])[starts[rows]]
    owned = {name: events[name].array.take(chosen) for name in (*keys, "entity")}
    unnamed = np.asarray(owned["entity"].isna())
    if unnamed.all() or not unnamed.any():
        unnamed = unnamed | pd.Series(owned["entity"], copy=False).eq(-1).to_numpy(bool, na_value=False)
        if (unnamed & np.isnan(ended)).any() and _overlap(owned, unnamed, ended):
            raise InputError(f"'{start}' events overlap, and cannot be told apart: give env.emit an entity")
    else:  # those whose names were lost need not be one and the same
        ended[unnamed] = np.nan
    extra = {name: events[name].array.take(chosen) for name in fields}
    lengths = ended - began if clock.unit == 1 else (ended - began) / clock.unit
    return with_results(owned, **extra | {"start": clock.shown(began), "end": clock.shown(ended), "duration": lengths})


def _overlap(owned: dict[str, Any], rows: np.ndarray, ended: np.ndarray) -> bool:
    return bool((pd.DataFrame(owned)[rows].duplicated(keep="last") & np.isnan(ended[rows])).any())


def in_turn(owners: np.ndarray, times: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """The rows by owner and time. One with no time follows its owner's row above it in the log."""
    filled = pd.Series(times).groupby(owners).ffill().to_numpy()
    return np.lexsort((np.where(np.isnan(filled), np.where(ends, np.inf, -np.inf), filled), owners))


def owners_of(events: pd.DataFrame, keys: list[str]) -> np.ndarray:
    """One number, from 0, for each entity of each replication."""
    return _owners(events, numbered(events, keys)[0])


def _owners(events: pd.DataFrame, replications: np.ndarray) -> np.ndarray:
    if not len(entities := events["entity"].to_numpy()):
        return replications
    if entities.dtype.kind != "i" or max(-(least := int(entities.min())), most := int(entities.max())) > 2**31:
        entities, least, most = pd.factorize(entities)[0], -1, len(entities)
    owners = np.subtract(entities, least, dtype=np.int64)
    if replications.any():
        owners += np.multiply(replications, most - least + 1, out=replications)
    return owners


def _only_ends(
    owners: np.ndarray, times: np.ndarray, starts: np.ndarray, began: np.ndarray, ends: np.ndarray
) -> np.ndarray | None:
    """The time that goes with each of the rows `starts`, with no sorting; or None unless each owner has one stay."""
    size = int(owners.max(initial=0)) + 1
    if size > 4 * len(owners) or len(owners) >= 2**31:
        return None
    starters, enders = owners.take(starts), owners.take(ends)
    for some in (starters, enders):
        if (some[1:] <= some[:-1]).any():
            seen = np.zeros(size, bool)
            seen[some] = True
            if np.count_nonzero(seen) < len(some):
                return None
    row_of_end = np.full(size, -1, np.int32)
    row_of_end[enders] = ends
    found = row_of_end.take(starters)
    ended = times.take(found)
    doubted = np.flatnonzero((found < 0) | (ended <= began))
    is_wrong = (found[doubted] < 0) | (ended[doubted] < began[doubted]) | (found[doubted] <= starts[doubted])
    ended[doubted[is_wrong]] = np.nan
    return ended


def _next_ends(owners: np.ndarray, times: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """For each row, the time of its owner's next row if that is an end, or else NaN."""
    for order, owned in _orders(owners, times, ends):
        ordered, same = times[order], owned[1:] == owned[:-1]
        if not (same & (ordered[1:] < ordered[:-1])).any():
            break
    ordered[1:][~(same & ends[order[1:]])] = np.nan
    found = np.full(len(times), np.nan)
    found[order[:-1]] = ordered[1:]
    return found


def _orders(owners: np.ndarray, times: np.ndarray, ends: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The rows by owner, with their owners. A plain sort of integers is quickest, and will do for a log in order."""
    bits, whole = len(owners).bit_length(), not np.isnan(times).any()
    if whole and int(owners.max(initial=0)).bit_length() + bits < 63:
        packed = np.arange(len(owners))
        packed |= owners << bits
        packed.sort()
        yield packed & ((1 << bits) - 1), np.right_shift(packed, bits, out=packed)
    order = np.lexsort((times, owners)) if whole else in_turn(owners, times, ends)
    yield order, owners[order]
