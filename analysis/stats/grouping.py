"""Which rows belong together."""

from collections.abc import Container, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from analysis.stats.columns import Clock, listed, tidy
from analysis.stats.factors import keys_of, stretches
from sim import InputError

Names = str | Sequence[str] | None


def groups_of(frame: pd.DataFrame, by: Names, *measured: str) -> list[str]:
    """What `by` asks for, or else the factors."""
    return keys_of(frame, measured)[:-1] if by is None else listed(frame, by)


def apart(name: str, taken: Container[str]) -> str:
    """A factor that has the name of a result gives way to it, and keeps its values."""
    return f"{name}_factor" if name in taken else name


def row_of(labels: Mapping[str, Any], results: dict[str, Any]) -> dict[str, Any]:
    return {apart(name, results): label for name, label in labels.items()} | results


def with_results(keys: pd.DataFrame | Mapping[str, Any], **results: Any) -> pd.DataFrame:
    columns = {apart(str(name), results): column for name, column in keys.items()} | results
    return pd.DataFrame({name: getattr(column, "array", column) for name, column in columns.items()}, copy=False)


def grouped(frame: pd.DataFrame, keys: list[str]) -> Iterator[tuple[dict[str, Any], pd.DataFrame]]:
    """In order of first appearance. With no keys, the whole frame is one group."""
    if not keys:
        yield {}, frame
        return
    for values, rows in frame.groupby(keys, observed=True, sort=False, dropna=False):
        yield dict(zip(keys, values, strict=True)), rows


def numbered(frame: pd.DataFrame, keys: list[str]) -> tuple[np.ndarray, pd.DataFrame]:
    """Each row's group, counting from 0, and a frame of the groups. It is quick when they lie together, as in a log."""
    starts = stretches(frame, keys).nonzero()[0]
    heads = pd.DataFrame({name: frame[name].array.take(starts) for name in keys}, range(len(starts)), copy=False)
    if len(starts) < 2:
        return np.zeros(len(frame), np.int64), heads
    codes = heads.groupby(keys, observed=True, sort=False, dropna=False).ngroup().to_numpy()
    groups = heads.iloc[np.unique(codes, return_index=True)[1]].reset_index(drop=True)
    return np.repeat(codes, np.diff(starts, append=len(frame))), groups


def is_event(events: pd.DataFrame, names: str | Sequence[str]) -> np.ndarray:
    """A name that the log has never seen is probably a slip of the pen."""
    column = pd.Categorical(events[listed(events, ["event", "time"])[0]].array, copy=False)
    found = np.zeros(len(column), bool)
    for name in [names] if pd.api.types.is_scalar(names) else names:
        if name not in column.categories:
            raise InputError(f"the log has no '{name}' events, only {sorted(column.categories, key=str)}")
        found |= column.codes == column.categories.get_loc(name)
    return found


def log_of(events: pd.DataFrame) -> tuple[pd.DataFrame, Clock]:
    """A log of stamps that has the newest first is turned round, so that events of one moment are in order too."""
    events = tidy(events)
    clock = Clock(events[listed(events, "time")[0]])
    if clock.unit != 1 and (steps := np.diff(clock.ticks[~np.isnan(clock.ticks)])).any() and (steps <= 0).all():
        events, clock.ticks = events.iloc[::-1], clock.ticks[::-1]
    return events, clock
