"""Turn the logs of several replications into pandas frames."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from sim.log import DecisionLog, EventLog
from sim.names import name_of


def events_frame(logs: Sequence[EventLog]) -> pd.DataFrame:
    columns: dict[str, Any] = {
        "replication": _replications(logs),
        "time": _joined(logs, "time"),
        "event": _names(_joined(logs, "event")),
        "entity": _joined(logs, "entity"),
        "value": _joined(logs, "value"),
    }
    rows = _joined(logs, "field_row") + _offsets(logs, "time", each="field_row")
    fields, values = _names(_joined(logs, "field_name")), _joined(logs, "field_value")
    for code, name in enumerate(fields.categories):
        chosen = fields.codes == code
        columns[name] = np.full(len(columns["time"]), np.nan)
        columns[name][rows[chosen]] = values[chosen]
    return pd.DataFrame(columns, copy=False)


def decisions_frame(logs: Sequence[DecisionLog]) -> pd.DataFrame:
    columns: dict[str, Any] = {
        "replication": _replications(logs),
        "time": _joined(logs, "time"),
        "agent": _names(_joined(logs, "agent")),
        **{name: _joined(logs, name) for name in ("action", "cost", "discount")},
    }
    states, ends = _joined(logs, "states"), _joined(logs, "state_end") + _offsets(logs, "states", each="time")
    widths = np.diff(ends, prepend=0)
    for part in range(widths.max(initial=0)):
        columns[f"state_{part}"] = np.where(part < widths, states.take(ends - widths + part, mode="clip"), np.nan)
    return pd.DataFrame(columns, copy=False)


def _joined(logs: Sequence[Any], column: str) -> np.ndarray:
    return np.concatenate([np.asarray(getattr(log, column)) for log in logs])


def _replications(logs: Sequence[Any]) -> np.ndarray:
    return np.repeat(np.arange(len(logs)), [len(log.time) for log in logs])


def _offsets(logs: Sequence[Any], column: str, *, each: str) -> np.ndarray:
    """For every row of the joined column `each`, where its own log's `column` starts once that is joined."""
    starts = np.cumsum([0] + [len(getattr(log, column)) for log in logs[:-1]])
    return np.repeat(starts, [len(getattr(log, each)) for log in logs])


def _names(codes: np.ndarray) -> pd.Categorical:
    positions, found = pd.factorize(codes)
    names = pd.Index([name_of(code) for code in found.tolist()], dtype="str")
    return pd.Categorical.from_codes(positions, names).reorder_categories(names.sort_values())
