"""A table that has been read."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any

from sim.errors import InputError
from sim.storage.tables import cells


class Table:
    """Columns of text, with the line that each row came from, and all the `headings` in lower case.

    From a data frame, the cells are its own values, or "" where it has none, and `lines` are positions from 0.
    """

    def __init__(
        self, path: str, separator: str, headings: Sequence[str], columns: dict[str, list[Any]], lines: list[int]
    ) -> None:
        self.path, self.separator, self.headings, self.columns, self.lines = path, separator, headings, columns, lines

    def line(self, row: int) -> str:
        return f"{'line' if self.separator else 'row'} {self.lines[row]}"

    def where(self, row: int) -> str:
        return f"{self.path}, {self.line(row)}"

    def numbers(self, name: str, gaps: bool = False) -> list[float]:
        """With `gaps`, infinity is allowed, and an empty cell is NaN."""
        with self.blaming(name):
            return cells.numbers(self.columns[name], cells.decimal_mark(self.columns[name], self.separator), gaps)

    def integers(self, name: str) -> list[int]:
        numbers = self.numbers(name)
        for row, number in enumerate(numbers):
            if not number.is_integer():
                raise InputError(f"{self.where(row)}: {name} must be a whole number, not {self.columns[name][row]!r}")
        return [int(number) for number in numbers]

    def seconds(self, name: str) -> list[float]:
        """Seconds as they stand; clock times as seconds after midnight; dates as seconds into the first day."""
        if hasattr(self.columns[name][0], "total_seconds") and "" not in self.columns[name]:
            return [cell.total_seconds() for cell in self.columns[name]]
        texts = list(map(str, self.columns[name]))
        with self.blaming(name):
            if cells.is_clock(texts[0]):
                return cells.clock_times(texts)
            if ":" in texts[0] or cells.is_date(texts[0]):
                return cells.moments(texts, cells.into_first_day)
        if cells.are_days(numbers := self.numbers(name)):
            raise InputError(
                f"{self.where(0)}: {name} looks like a spreadsheet's count of days, {texts[0]}; format it as a time"
            )
        return numbers

    def drop(self, rows: set[int]) -> None:
        if len(rows) == len(self.lines):
            raise InputError(f"{self.path} has no rows but totals")
        for column in (*self.columns.values(), self.lines) if rows else ():
            column[:] = [cell for row, cell in enumerate(column) if row not in rows]

    @contextlib.contextmanager
    def blaming(self, name: str = "") -> Iterator[None]:
        try:
            yield
        except cells.BadCell as fault:
            raise InputError(f"{self.where(fault.place)}: {name}{' ' * bool(name)}{fault}") from None
