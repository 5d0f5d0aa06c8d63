"""Which rows belong together. The columns before `replication` are an experiment's factors."""

from collections.abc import Container, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from sim import InputError

Names = str | Sequence[str] | None


def keys_of(frame: pd.DataFrame) -> list[str]:
    """The factors and `replication`: together they tell one replication from another."""
    listed(frame, [])
    names = list(frame.columns)
    if "replication" not in names:
        return []
    before = names[: names.index("replication")]
    return [name for name in before if name not in ("time", "event", "entity", "value", "cost")] + ["replication"]


def groups_of(frame: pd.DataFrame, by: Names) -> list[str]:
    """What `by` asks for, or else the factors."""
    return keys_of(frame)[:-1] if by is None else listed(frame, by)


def listed(frame: pd.DataFrame, names: str | Sequence[str]) -> list[str]:
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"pass a frame, such as runs.events or runs.summary, and not a {type(frame).__name__}")
    names = [names] if isinstance(names, str) else list(names)
    for name in names:
        if name not in frame:
            raise InputError(f"the frame has no column '{name}', only {', '.join(map(str, frame.columns))}")
    return names


def check_numbers(frame: pd.DataFrame, column: str) -> None:
    if not pd.api.types.is_numeric_dtype(frame[listed(frame, column)[0]]):
        raise InputError(f"the column '{column}' does not hold numbers")


def apart(name: str, taken: Container[str]) -> str:
    """A factor that has the name of a result gives way to it, and keeps its values."""
    return f"{name}_factor" if name in taken else name


def row_of(labels: Mapping[str, Any], results: dict[str, Any]) -> dict[str, Any]:
    return {apart(name, results): label for name, label in labels.items()} | results


def with_results(keys: pd.DataFrame, **results: Any) -> pd.DataFrame:
    columns = {apart(str(name), results): column.array for name, column in keys.items()}
    return pd.DataFrame(columns | {name: getattr(x, "array", x) for name, x in results.items()}, copy=False)


def grouped(frame: pd.DataFrame, keys: list[str]) -> Iterator[tuple[dict[str, Any], pd.DataFrame]]:
    """In order of first appearance. With no keys, the whole frame is one group."""
    if not keys:
        yield {}, frame
        return
    for values, rows in frame.groupby(keys, observed=True, sort=False, dropna=False):
        yield dict(zip(keys, values, strict=True)), rows


def numbered(frame: pd.DataFrame, keys: list[str]) -> tuple[np.ndarray, pd.DataFrame]:
    """Each row's group, counting from 0, and a frame of the groups. It is quick when they lie together, as in a log."""
    starts = np.zeros(len(frame), bool)
    starts[:1] = True
    for name in keys:
        column = frame[name]
        values = (column.cat.codes if column.dtype == "category" else column).to_numpy()
        starts[1:] |= values[1:] != values[:-1]
    heads = frame.iloc[starts.nonzero()[0]][keys]
    codes = heads.groupby(keys, observed=True, sort=False, dropna=False).ngroup().to_numpy() if keys else starts[:1] * 0
    firsts = np.unique(codes, return_index=True)[1]
    lengths = np.diff(starts.nonzero()[0], append=len(frame))
    each = np.repeat(codes, lengths) if len(firsts) > 1 else np.zeros(len(frame), np.int64)
    return each, heads.iloc[firsts].reset_index(drop=True)


def is_event(events: pd.DataFrame, names: str | Sequence[str]) -> np.ndarray:
    """A name that the log has never seen is probably a slip of the pen."""
    column = events[listed(events, ["event", "time"])[0]].astype("category")
    found = np.zeros(len(column), bool)
    for name in [names] if isinstance(names, str) else names:
        if name not in column.cat.categories:
            raise InputError(f"the log has no '{name}' events, only {sorted(column.cat.categories)}")
        found |= column.cat.codes.to_numpy() == column.cat.categories.get_loc(name)
    return found
