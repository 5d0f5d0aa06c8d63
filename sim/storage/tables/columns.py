"""Find the header of a table, and read the columns that are wanted."""

from __future__ import annotations

import itertools
import operator
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from sim.errors import InputError
from sim.storage.tables import totals
from sim.storage.tables.cells import NUMERIC
from sim.storage.tables.comments import Comments
from sim.storage.tables.rows import SEPARATORS, Row, Rows, rows_of
from sim.storage.tables.table import Table

if TYPE_CHECKING:
    import pandas as pd

BATCH = 500  # rows; with more, Python's collector of garbage takes longer than the reading

Screen = Callable[[Iterator[Sequence[Any]]], None]


class NoHeader(InputError):
    """The table lacks the columns that are wanted, so it may be of some other kind."""


class _Header(NamedTuple):
    line: int
    separator: str
    labels: list[str]
    required: dict[str, int]  # the place of each
    optional: dict[str, int]


class _Wanted(NamedTuple):
    source: str
    choices: Sequence[Sequence[str]]
    optional: Sequence[str]
    aliases: Mapping[str, str]

    def header(self, line: int, separator: str, labels: list[str]) -> _Header | None:
        names = [label if (name := self.aliases.get(label, label)) in labels else name for label in labels]
        for required in self.choices:
            if set(required) <= set(names):
                present = [name for name in self.optional if name in names and name not in required]
                for name in (*required, *present):
                    if names.count(name) > 1:
                        raise InputError(f"{self.source} has two columns called '{name}'")
                places = ({name: names.index(name) for name in some} for some in (required, present))
                return _Header(line, separator, labels, *places)
        return None

    def missing(self) -> NoHeader:
        choices = "; or ".join(", ".join(names) for names in self.choices)
        return NoHeader(f"{self.source} needs a header row with the columns {choices}")


def read_table(
    path: str | os.PathLike[str] | pd.DataFrame,
    names: Sequence[str],
    *alternatives: Sequence[str],
    optional: Sequence[str] = (),
    aliases: Mapping[str, str] | None = None,
    headless: bool = False,
    screen: Screen | None = None,
) -> Table:
    """Read the columns `names`, or else the first of the `alternatives` that is there, from a UTF-8 file or a frame.

    They may be in any order and letter case. Those of `optional` that are there are read too, and others are left out,
    as are comments and rows of totals. `aliases` maps other headings, in lower case, to these names. With `headless`,
    spaces may part the columns too, and the header may be left out if the first row has just the columns `names` and
    ends in a number. `screen` is first shown the rows of those columns, so that it can refuse too many before any is
    kept.
    """
    is_frame = hasattr(path, "columns")
    wanted = _Wanted("the data frame" if is_frame else str(path), (names, *alternatives), optional, aliases or {})
    if isinstance(path, str | os.PathLike):
        with rows_of(path) as rows:
            header = _find_header(rows, wanted, headless)
            table, labels = _from_file(rows, header, screen)
    else:
        header, table, labels = _from_frame(path, wanted, screen)
    if not table.lines:
        raise InputError(f"{wanted.source} has no rows under its header")
    with table.blaming():
        summaries = totals.summary_rows([table.columns[name] for name in header.required], labels, table.separator)
    table.drop(summaries)
    return table


def at_most(count: int, complaint: str) -> Screen:
    """A `screen` that refuses more than `count` rows."""

    def screen(rows: Iterator[Sequence[Any]]) -> None:
        if next(itertools.islice(rows, count, None), None) is not None:
            raise InputError(complaint)

    return screen


def _find_header(rows: Rows, wanted: _Wanted, headless: bool) -> _Header:
    """A comment may be the header, as NumPy writes it, but only if there is no other."""
    commented, guessed = [], []
    for separator in SEPARATORS + " " * headless:
        first = True
        for line, cells in rows.beginning(separator):
            labels = [heading_of(cell) for cell in cells]
            if line in rows.bare:
                labels[0] = labels[0].lstrip("# ")
                commented.append((line, separator, labels[separator == " " and not labels[0] :]))
            elif header := wanted.header(line, separator, labels):
                return header
            elif first and (filled := [label for label in labels if label]):
                first = False
                if headless and len(filled) == len(wanted.choices[0]) and NUMERIC.fullmatch(filled[-1]):
                    guessed.append((0, separator, list(wanted.choices[0])))
    for candidate in (*commented, *guessed):
        if header := wanted.header(*candidate):
            return header
    raise wanted.missing()


def _from_file(rows: Rows, header: _Header, screen: Screen | None) -> tuple[Table, dict[int, totals.Label]]:
    places = header.required | header.optional
    if screen:
        screen(map(operator.itemgetter(*header.required.values()), map(operator.itemgetter(1), _data(rows, header))))
    table = Table(rows.path, header.separator, header.labels, {name: [] for name in places}, [])
    labels: dict[int, totals.Label] = {}
    data = _data(rows, header)
    while batch := list(itertools.islice(data, BATCH)):
        labels |= totals.labels_in([cells for _, cells in batch], len(table.lines))
        table.lines += [line for line, _ in batch]
        for name, place in places.items():
            table.columns[name] += [cells[place].strip() for _, cells in batch]
    return table, labels


def _data(rows: Rows, header: _Header) -> Iterator[Row]:
    """The rows under the header, each with all its cells, less empty ones, comments, and the header again."""
    below = itertools.dropwhile(lambda row: row[0] <= header.line, rows.beginning(header.separator))
    comments = Comments(rows, header.separator, below, header.required.values())
    width, key = len(header.labels), next(iter(header.required.values()))
    heading = header.labels[key]
    for row in rows.parted_by(header.separator):
        line, cells = row
        if line <= header.line or ("#" in cells[0] and comments.include(row)):
            continue
        if len(cells) != width:
            if "".join(cells[width:]).strip():
                raise InputError(f"{rows.path}, line {line}: there are more values than the header has columns")
            cells += [""] * (width - len(cells))
        if not (cell := cells[key].strip()):
            if not "".join(cells).strip():
                continue
        elif heading in cell.lower() and [heading_of(cell) for cell in cells[:width]] == header.labels:
            continue
        yield row


def _from_frame(frame: Any, wanted: _Wanted, screen: Screen | None) -> tuple[_Header, Table, dict[int, totals.Label]]:
    """The levels of its index count as columns too, if they are needed."""
    series = [frame.iloc[:, place] for place in range(frame.shape[1])]
    levels = [frame.index.get_level_values(place) for place in range(frame.index.nlevels)]
    for given in (series, series + levels):
        if header := wanted.header(0, "", [heading_of(str(column.name)) for column in given]):
            break
    else:
        raise wanted.missing()
    if screen:
        screen(zip(*(given[place] for place in header.required.values()), strict=True))
    columns = {name: _values(given[place]) for name, place in (header.required | header.optional).items()}
    labels: dict[int, totals.Label] = {}
    for column in series + levels:
        if column.dtype.kind in "OU":
            labels = totals.labels_in([[cell] for cell in column.tolist()]) | labels
    headings = [heading_of(str(column.name)) for column in series + levels if column.name is not None]
    return header, Table(wanted.source, "", headings, columns, list(range(len(frame)))), labels


def _values(column: Any) -> list[Any]:
    values = column.tolist()
    for row in itertools.compress(range(len(values)), column.isna().tolist()):
        values[row] = ""
    return values


def heading_of(cell: str) -> str:
    """A heading, less any note that it is in seconds. Other units stay, so that they are never misread."""
    label = " ".join(cell[:200].lower().split())
    return re.sub(r"\s*[(\[](s|sec|secs|seconds)[)\]]$", "", label) if label.endswith((")", "]")) else label
