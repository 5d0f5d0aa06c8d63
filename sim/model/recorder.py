"""What an episode records: typed columns, with no Python object per row.

Rows go into small NumPy buffers, which both engines write in place, and from there to a `Log`.
"""

from __future__ import annotations

from array import array
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np

from sim.agents.space import Space
from sim.errors import ModelError
from sim.support.decorators import undoable
from sim.support.names import code_of

BUFFER_ROWS = 4096
PART_BYTES = 16 * 2**20
NO_TEXT = -1  # in place of the code of its text, for a field that is a number


class Log:
    """The rows so far. Given a way to `spill` them, the earlier ones move to the files `parts` as they mount up."""

    def __init__(self, kind: str, replication: int, spill: Spill | None) -> None:
        self.kind, self.replication, self.spill = kind, replication, spill
        self.columns: dict[str, array] = {}
        self.parts: list[Path] = []
        self.valued: dict[str, Space] = {}  # the agents whose actions' values follow their states

    def __len__(self) -> int:
        """The number of rows that are in memory."""
        return len(self.columns.get("time", ()))

    @property
    def nbytes(self) -> int:
        return sum(column.itemsize * len(column) for column in self.columns.values())

    def extend(self, source: object, names: Iterable[str], count: int) -> None:
        for name in names:
            values = getattr(source, name)[:count]
            self.columns.setdefault(name, array("d" if values.dtype == float else "q")).frombytes(values.view("B"))

    def _mark(self) -> Any:
        """Columns are only ever added to, or replaced."""
        return {name: (column, len(column)) for name, column in self.columns.items()}, self.parts.copy()

    def _rewind(self, mark: Any) -> None:
        columns, parts = mark
        for part in self.parts[len(parts) :]:
            part.unlink(missing_ok=True)
        self.columns, self.parts = {name: column[:size] for name, (column, size) in columns.items()}, parts.copy()

    def spill_if_large(self) -> None:
        if self.spill and self.nbytes >= PART_BYTES:
            self.parts.append(self.spill(self))
            self.columns = {name: array(column.typecode) for name, column in self.columns.items()}


Spill = Callable[[Log], Path]  # writes the rows that are in memory to a file


class Recorder:
    log: Log

    def _mark(self) -> Any:
        return self.log._mark()

    def _rewind(self, mark: Any) -> None:
        self.log._rewind(mark)


class EventRecorder(Recorder):
    def __init__(self, replication: int, spill: Spill | None) -> None:
        self.log, self.rows, self.fields = Log("events", replication, spill), 0, 0
        self.time, self.event, self.entity, self.value = _buffers(float, np.int64, np.int64, float)
        # Most events have few extra fields, so these are kept sparse.
        self.field_row, self.field_name, self.field_value = _buffers(np.int64, np.int64, float)
        self.field_text = np.empty(BUFFER_ROWS, np.int64)

    def add(self, time: float, event: str, entity: int, value: float, fields: dict[str, Any]) -> None:
        if self.rows == BUFFER_ROWS or self.fields + len(fields) > BUFFER_ROWS:
            self._hand_over(self.rows, self.fields)
            self.rows = self.fields = 0
        row, place = self.rows, self.fields
        for name, given in fields.items():
            if name == "time" or name == "replication":
                raise ModelError(f"an event cannot have an extra field called '{name}': the log has that column")
            self.field_row[place] = row
            self.field_name[place] = code_of(name)
            if isinstance(given, str):
                self.field_text[place] = code_of(given)
            else:
                self.field_text[place] = NO_TEXT
                self.field_value[place] = float(given)
            place += 1
        self.time[row] = time
        self.event[row] = code_of(event)
        self.entity[row] = entity
        self.value[row] = value
        self.rows, self.fields = row + 1, place

    def close(self) -> Log:
        self._hand_over(self.rows, self.fields)
        return self.log

    @undoable
    def _hand_over(self, rows: int, fields: int) -> None:
        self.field_row[:fields] += len(self.log)
        self.log.extend(self, ("time", "event", "entity", "value"), rows)
        self.log.extend(self, ("field_row", "field_name", "field_value", "field_text"), fields)
        self.log.spill_if_large()


class DecisionRecorder(Recorder):
    def __init__(self, replication: int, spill: Spill | None) -> None:
        self.log, self.rows, self.numbers = Log("decisions", replication, spill), 0, 0
        self.time, self.agent, self.action, self.cost, self.discount = _buffers(float, np.int64, np.int64, float, float)
        self.states, self.width = _buffers(float, np.int64)  # all states end to end, and the size of each

    def add(self, time: float, agent: str, state: Iterable[float], action: int, cost: float, discount: float) -> None:
        width = 0
        for part in state:
            if self.numbers == BUFFER_ROWS:
                self._hand_over_states(self.numbers)
                self.numbers = 0
            self.states[self.numbers] = float(part)
            self.numbers += 1
            width += 1
        row = self.rows
        self.time[row] = time
        self.agent[row] = code_of(agent)
        self.action[row] = action
        self.cost[row] = cost
        self.discount[row] = discount
        self.width[row] = width
        self.rows += 1
        if self.rows == BUFFER_ROWS:
            self._hand_over(self.rows, self.numbers)
            self.rows = self.numbers = 0

    def close(self) -> Log:
        self._hand_over(self.rows, self.numbers)
        return self.log

    @undoable
    def _hand_over_states(self, numbers: int) -> None:
        self.log.extend(self, ("states",), numbers)

    @undoable
    def _hand_over(self, rows: int, numbers: int) -> None:
        self._hand_over_states(numbers)
        self.log.extend(self, ("time", "agent", "action", "cost", "discount", "width"), rows)
        self.log.spill_if_large()


def _buffers(*types: type) -> list[np.ndarray]:
    return [np.empty(BUFFER_ROWS, dtype) for dtype in types]
