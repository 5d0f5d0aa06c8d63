"""The one reader for users' tables: CSV as people type it and as spreadsheets save it."""

from __future__ import annotations

import csv
import datetime
import io
import itertools
import math
import os
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from sim.errors import InputError

MAX_BYTES = 200 * 2**20
SEPARATORS = ",;\t|"
ROWS_ABOVE_HEADER = 50

_CLOCK = re.compile(r"(\d{1,3}):([0-5]\d)(?::([0-5]\d(?:[.,]\d+)?))?\s*(?:([ap])\.?m\.?)?", re.IGNORECASE)
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}")
_NUMERIC = re.compile(r"[-+−]?[.,]?\d[\d.,]*(e[-+]?\d+)?")
_Item = TypeVar("_Item")


class Table:
    """Columns of text, with the line that each row came from."""

    def __init__(self, path: str, separator: str, columns: dict[str, list[str]], lines: list[int]) -> None:
        self.path, self.separator, self.columns, self.lines = path, separator, columns, lines

    def where(self, row: int) -> str:
        return f"{self.path}, line {self.lines[row]}"

    def numbers(self, name: str) -> list[float]:
        mark = self._decimal_mark(name)
        return self._parse(name, "a number", lambda text: _number(text, mark))

    def integers(self, name: str) -> list[int]:
        numbers = self.numbers(name)
        for row, number in enumerate(numbers):
            if not number.is_integer():
                raise InputError(f"{self.where(row)}: {name} must be a whole number, not {self.columns[name][row]!r}")
        return [int(number) for number in numbers]

    def seconds(self, name: str) -> list[float]:
        """Seconds as they stand; clock times as seconds after midnight; ISO dates as seconds into the first day."""
        first = self.columns[name][0]
        if _CLOCK.fullmatch(first):
            return self._parse(name, "a clock time, like those before it", _clock_time)
        if ":" not in first:
            return self.numbers(name)
        moments = self._parse(name, "seconds, a clock time, or a date and time like 2024-01-31 08:30:00", _moment)
        midnight = datetime.datetime.combine(min(moments), datetime.time())
        return [(moment - midnight).total_seconds() for moment in moments]

    def _parse(self, name: str, expected: str, parse: Callable[[str], _Item]) -> list[_Item]:
        values = []
        for row, text in enumerate(self.columns[name]):
            try:
                values.append(parse(text))
            except ValueError:
                raise InputError(f"{self.where(row)}: {name} must be {expected}, not {text!r}") from None
        return values

    def _decimal_mark(self, name: str) -> str:
        """The first value that can be read only one way settles it for the column."""
        doubtful = None
        for row, text in enumerate(self.columns[name]):
            marks = [character for character in text if character in ".,"]
            if not marks:
                continue
            if not _GROUPED.fullmatch(text):
                return marks[-1] if marks.count(marks[-1]) == 1 else ".,".replace(marks[-1], "")
            if doubtful is None and (marks[0] == "," or self.separator == ";"):
                doubtful = row
        if doubtful is not None:
            raise InputError(
                f"{self.where(doubtful)}: the mark in {self.columns[name][doubtful]!r} could be a decimal point or "
                "separate thousands; write the numbers with no thousands separator, or with other than three decimals"
            )
        return "."


def read_table(
    path: str | os.PathLike[str],
    names: Sequence[str],
    *alternatives: Sequence[str],
    optional: Sequence[str] = (),
    aliases: Mapping[str, str] | None = None,
    headless: bool = False,
) -> Table:
    """Read the columns `names`, or else the first of the `alternatives` that is there, from a UTF-8 file.

    They may be in any order and letter case. Those of `optional` that are there are read too, and others are left out.
    `aliases` maps other headings, in lower case, to these names. With `headless`, spaces may part the columns too, and
    the header may be left out if the first row has just the columns `names` and ends in a number.
    """
    try:
        with Path(path).open("rb") as file:
            content = file.read(MAX_BYTES + 1) if Path(path).stat().st_size <= MAX_BYTES else None
        if content is None or len(content) > MAX_BYTES:  # a pipe has no size
            raise InputError(f"{path} is over the limit of {MAX_BYTES >> 20} MB")
        text = content.decode("utf-8-sig")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as CSV UTF-8") from None
    if headless:  # parted at its spaces, a comment would look like data
        text = re.sub(r"(?m)^# .*", "#", text)
    first_rows: dict[str, list[str]] = {}
    for separator in SEPARATORS + " " * headless:
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
        try:
            for row in itertools.islice(reader, ROWS_ABOVE_HEADER + 1):
                labels = [_label(cell) for cell in row]
                if any(labels) and not _is_comment(row):
                    first_rows.setdefault(separator, [label for label in labels if label])
                header = [label if (name := (aliases or {}).get(label, label)) in labels else name for label in labels]
                for wanted in (names, *alternatives):
                    if set(wanted) <= set(header):
                        rows = [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
                        present = [*wanted, *(name for name in optional if name in header)]
                        return _table(str(path), separator, present, header, labels, rows)
        except csv.Error as error:
            raise InputError(f"{path}, line {reader.line_num}: {error}") from None
    for separator, row in first_rows.items() if headless else ():
        if len(row) == len(names) and _NUMERIC.fullmatch(row[-1]):
            return _headless(str(path), text, separator, list(names))
    choices = "; or ".join(", ".join(wanted) for wanted in (names, *alternatives))
    raise InputError(f"{path} needs a header row with the columns {choices}")


def _headless(path: str, text: str, separator: str, names: list[str]) -> Table:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    try:
        rows = [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}") from None
    return _table(path, separator, names, names, names, rows)


def _table(
    path: str,
    separator: str,
    names: Sequence[str],
    header: list[str],
    labels: list[str],
    rows: list[tuple[int, list[str]]],
) -> Table:
    for name in names:
        if header.count(name) > 1:
            raise InputError(f"{path} has two columns called '{name}'")
    first = labels[header.index(names[0])]
    kept = [
        (line, cells)
        for line, cells in rows
        if any(cells)
        and not _is_comment(cells)
        and not (first in map(str.lower, cells) and list(map(_label, cells)) == labels)
    ]
    if not kept:
        raise InputError(f"{path} has no rows under its header")
    for line, cells in kept:
        if any(cells[len(header) :]):
            raise InputError(f"{path}, line {line}: there are more values than the header has columns")
    places = {name: header.index(name) for name in names}
    columns = {
        name: [cells[place] if place < len(cells) else "" for _, cells in kept] for name, place in places.items()
    }
    return Table(path, separator, columns, [line for line, _ in kept])


def _is_comment(cells: list[str]) -> bool:
    """A spreadsheet's #DIV/0!, or an id such as #12, begins a row of data."""
    return cells[0].startswith("# ") or (cells[0].startswith("#") and len(cells) == 1)


def _label(cell: str) -> str:
    """A heading, less any note that it is in seconds. Other units stay, so that they are never misread."""
    return re.sub(r"\s*[(\[](s|sec|secs|seconds)[)\]]$", "", cell.strip().lower())


def _number(text: str, decimal_mark: str) -> float:
    whole, _, fraction = text.replace("−", "-").partition(decimal_mark)
    if re.fullmatch(r"[-+]?\d{1,3}([.,'\s]\d{3})+", whole):
        whole = re.sub(r"[.,'\s]", "", whole)
    if "." in whole or "_" in text:
        raise ValueError
    number = float(f"{whole}.{fraction}" if fraction else whole)
    if not math.isfinite(number):
        raise ValueError
    return number


def _clock_time(text: str) -> float:
    match = _CLOCK.fullmatch(text)
    if not match or (match[4] and not 1 <= int(match[1]) <= 12):
        raise ValueError
    hour = int(match[1]) % 12 + 12 * (match[4].lower() == "p") if match[4] else int(match[1])
    return 3600 * hour + 60 * int(match[2]) + float((match[3] or "0").replace(",", "."))


def _moment(text: str) -> datetime.datetime:
    moment = datetime.datetime.fromisoformat(text)
    return moment.astimezone(datetime.UTC).replace(tzinfo=None) if moment.tzinfo else moment
