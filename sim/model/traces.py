"""Replay arrivals that were recorded."""

from __future__ import annotations

from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import Any

import numpy as np
import simpy

from sim.errors import InputError


@dataclass(frozen=True, init=False, repr=False)
class Trace:
    """Arrivals at recorded `times`, in any order, each with its own value from each of the `columns`.

    Timestamps become seconds from `start`, by default the first one's midnight, and lengths of time become seconds.
    """

    times: list[float]
    rows: list[tuple[Any, ...]]

    def __init__(self, times: Any, *columns: Any, start: Any = None) -> None:
        moments, values = _seconds(times, start), [_plain(column) for column in columns]
        if any(len(column) != len(moments) for column in values):
            raise InputError(f"each column of a trace needs {len(moments):,} values, one for each time")
        order = np.argsort(moments, kind="stable").tolist()
        rows = [tuple(column[row] for column in values) for row in order]
        vars(self).update(times=moments[order].tolist(), rows=rows)

    def replay(self, env: simpy.Environment, visit: Callable[..., Any]) -> simpy.Process:
        """At each time, start the process `visit(*values)`, with that arrival's values."""
        if self.times[0] < env.now:
            raise InputError(f"the trace begins at {self.times[0]}, which is already past")
        return env.process(self._arrivals(env, visit))

    def _arrivals(self, env: simpy.Environment, visit: Callable[..., Any]) -> Generator[simpy.Event, Any, None]:
        for row in range(len(self.times)):
            if self.times[row] > env.now:
                yield env.timeout(self.times[row] - env.now)
            env.process(visit(*self.rows[row]))

    def __repr__(self) -> str:
        return f"<Trace of {len(self.times):,} arrivals, from {self.times[0]:g} to {self.times[-1]:g}>"


def _seconds(times: Any, start: Any) -> np.ndarray:
    import pandas as pd

    column = pd.Series(list(times) if isinstance(times, Generator) else times)
    if column.empty or column.isna().any():
        raise InputError("a trace needs at least one time, and none may be missing")
    if column.dtype.kind not in "iufmM":
        raise InputError(f"the times of a trace must be numbers or timestamps, unlike {column.iloc[0]!r}")
    if column.dtype.kind == "M":
        origin = column.min().normalize() if start is None else pd.Timestamp(start)
        column = column - (origin if origin.tz else origin.tz_localize(column.dt.tz))
    elif start is not None:
        column = column - start
    seconds = np.array(_plain(column), float)
    if not (np.isfinite(seconds) & (seconds >= 0)).all():
        raise InputError("the times of a trace must be finite, and none may be before its start")
    return seconds


def _plain(column: Any) -> list[Any]:
    import pandas as pd

    values = pd.Series(column)
    return (values.dt.total_seconds() if values.dtype.kind == "m" else values).tolist()
