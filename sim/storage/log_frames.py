"""Turn the logs of several replications into one pandas frame."""

from collections.abc import Container, Sequence
from typing import Any

import numpy as np
import pandas as pd

from sim.model.recorder import NO_TEXT, Log
from sim.support.names import name_of

STRETCH = 2**16


def log_frame(logs: Sequence[Log]) -> pd.DataFrame:
    """The rows that the logs, all of one kind, hold in memory."""
    replications = np.repeat([log.replication for log in logs], [len(log) for log in logs])
    columns = {"replication": replications, "time": _joined(logs, "time")}
    rest = _events(logs) if logs[0].kind == "events" else _decisions(logs)
    return pd.DataFrame(columns | rest, copy=False)


def factor_column(labels: list[Any]) -> Any:
    """Names keep the order in which the experiment gave them."""
    if isinstance(labels[0], str):
        return pd.Categorical(labels, pd.Index(list(dict.fromkeys(labels)), dtype="str"))
    return np.array(labels)


def beside_factors(name: str, factors: Container[str]) -> str:
    """A tally or a field that has the name of a parameter gives way to it."""
    return f"{name}_logged" if name in factors else name


def _events(logs: Sequence[Log]) -> dict[str, Any]:
    columns = {
        "event": _names(_joined(logs, "event")),
        "entity": _joined(logs, "entity"),
        "value": _joined(logs, "value"),
    }
    rows, fields = _joined(logs, "field_row"), _names(_joined(logs, "field_name"))
    if len(logs) > 1:
        first_rows = np.cumsum([0] + [len(log) for log in logs[:-1]])
        rows += np.repeat(first_rows, [len(log.columns["field_row"]) for log in logs])
    block = np.full((len(fields.categories), len(columns["value"])), np.nan)
    texts = _joined(logs, "field_text")
    is_text = texts != NO_TEXT
    block[fields.codes, rows] = np.where(is_text, np.nan, _joined(logs, "field_value"))
    columns |= dict(zip(fields.categories, block, strict=True))
    for code in np.unique(fields.codes[is_text]):
        own = is_text & (fields.codes == code)
        named, numbered = _names(texts[own]), as_categories(block[code])
        categories = numbered.categories.union(named.categories).sort_values()
        codes = numbered.set_categories(categories).codes.copy()
        codes[rows[own]] = named.set_categories(categories).codes
        columns[fields.categories[code]] = pd.Categorical.from_codes(codes, categories)
    return columns


def as_categories(numbers: np.ndarray) -> pd.Categorical:
    """For a field that is text in other events."""
    codes, found = pd.factorize(numbers)
    return pd.Categorical.from_codes(codes, pd.Index([repr(x).removesuffix(".0") for x in found.tolist()], dtype="str"))


def _decisions(logs: Sequence[Log]) -> dict[str, Any]:
    columns = {
        "agent": _names(_joined(logs, "agent")),
        **{name: _joined(logs, name) for name in ("action", "cost", "discount")},
    }
    states, widths = _joined(logs, "states"), _joined(logs, "width")
    starts = widths.cumsum() - widths
    for agent, space in {agent: space for log in logs for agent, space in log.valued.items()}.items():
        own = np.asarray(columns["agent"] == agent)
        widths = widths - own * len(space.parts)
        for part in range(len(space.parts)):
            name = f"action_{part}" if space.several else "action"
            values = states[(starts + widths)[own] + part]
            column = columns.get(name, np.full(len(own), np.nan))
            columns[name] = column.astype(float if space.continuous else column.dtype)
            columns[name][own] = values
    for part in range(widths.max(initial=0)):
        columns[f"state_{part}"] = np.where(part < widths, states.take(starts + part, mode="clip"), np.nan)
    return columns


def _joined(logs: Sequence[Log], column: str) -> Any:
    arrays = [np.asarray(log.columns[column]) for log in logs]
    return np.concatenate(arrays) if len(arrays) > 1 else arrays[0]


def _names(codes: np.ndarray) -> pd.Categorical:
    """Names are few, so they are looked up a stretch at a time, while that stretch is in the processor's cache."""
    places: dict[str, int] = {}
    positions = np.empty(len(codes), np.int32)
    for first in range(0, len(codes), STRETCH):
        own, found = pd.factorize(codes[first : first + STRETCH], size_hint=64)
        known = np.array([places.setdefault(name_of(code), len(places)) for code in found.tolist()], np.int32)
        known.take(own, out=positions[first : first + STRETCH], mode="clip")
    names = pd.Index(list(places), dtype="str")
    ranks = names.sort_values().get_indexer(names).astype(np.min_scalar_type(-len(names) - 1))
    return pd.Categorical.from_codes(ranks[positions], names.sort_values(), validate=False)
