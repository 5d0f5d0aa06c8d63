"""Turn the logs of several replications into one pandas frame."""

from collections.abc import Container, Sequence
from typing import Any

import numpy as np
import pandas as pd

from sim.log import Log
from sim.names import name_of


def log_frame(logs: Sequence[Log], replications: Sequence[int]) -> pd.DataFrame:
    """The rows that the logs, all of one kind, hold in memory."""
    columns = {"replication": np.repeat(replications, [len(log) for log in logs]), "time": _joined(logs, "time")}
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
    first_rows = np.cumsum([0] + [len(log) for log in logs[:-1]])
    rows = _joined(logs, "field_row") + np.repeat(first_rows, [len(log.columns["field_row"]) for log in logs])
    fields, values = _names(_joined(logs, "field_name")), _joined(logs, "field_value")
    for code, name in enumerate(fields.categories):
        chosen = fields.codes == code
        columns[name] = np.full(len(columns["value"]), np.nan)
        columns[name][rows[chosen]] = values[chosen]
    return columns


def _decisions(logs: Sequence[Log]) -> dict[str, Any]:
    columns = {
        "agent": _names(_joined(logs, "agent")),
        **{name: _joined(logs, name) for name in ("action", "cost", "discount")},
    }
    states, widths = _joined(logs, "states"), _joined(logs, "width")
    starts = widths.cumsum() - widths
    for part in range(widths.max(initial=0)):
        columns[f"state_{part}"] = np.where(part < widths, states.take(starts + part, mode="clip"), np.nan)
    return columns


def _joined(logs: Sequence[Log], column: str) -> Any:
    return np.concatenate([np.asarray(log.columns[column]) for log in logs])


def _names(codes: np.ndarray) -> pd.Categorical:
    positions, found = pd.factorize(codes)
    names = pd.Index([name_of(code) for code in found.tolist()], dtype="str")
    return pd.Categorical.from_codes(positions, names).reorder_categories(names.sort_values())
