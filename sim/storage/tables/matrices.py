"""A square table of numbers, such as the distances between towns."""

from __future__ import annotations

import io
import itertools
import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from sim.errors import InputError
from sim.storage.tables import cells, totals
from sim.storage.tables.rows import SEPARATORS, Row, Rows, rows_of

if TYPE_CHECKING:
    import pandas as pd


class Matrix(NamedTuple):
    labels: list[str] | None
    values: np.ndarray  # NaN where a cell is empty


def read_matrix(path: str | os.PathLike[str] | pd.DataFrame, most: int) -> Matrix | None:
    """Read a square table of up to `most` rows, or return None if the file is not laid out as one.

    Labels may head its columns, its rows, or both, and then in any order. Totals in its margins are left out. With no
    labels to show that it is a matrix, its diagonal must be empty or constant.
    """
    if not isinstance(path, str | os.PathLike):
        if abs(len(path) - len(path.columns)) > 2:
            return None
        text = path.to_csv(index=list(path.index) != list(range(len(path))))
        return _read(Rows("the data frame", io.BytesIO(text.encode())), most)
    if Path(path).exists() and not Path(path).is_file():  # a pipe is empty once it has been tried as another table
        return None
    with rows_of(path) as rows:
        return _read(rows, most)


def _read(rows: Rows, most: int) -> Matrix | None:
    separator = max(SEPARATORS + " ", key=lambda mark: _score(rows, mark))
    beginning = list(_filled(rows, iter(rows.beginning(separator)), separator))
    start = next((place for place, (_, row) in enumerate(beginning) if sum(map(bool, row)) > 1), None)
    if start is None:
        return None
    if start and not beginning[start - 1][1][0].strip("0.,"):  # the tip of a triangle
        start -= 1
    (first_line, top), below = beginning[start], [row for _, row in beginning[start + 1 :]]
    width = max(len(row) for row in [top, *below])
    if width > most + 2:
        raise InputError(f"{rows.path} has {width:,} columns, and the limit for a matrix is {most:,}")

    def body() -> Iterator[Row]:
        return (row for row in _filled(rows, rows.parted_by(separator), separator) if row[0] >= first_line)

    sizes = [(line, row[0], len(row)) for line, row in itertools.islice(body(), most + 4)]
    layout = _layout(rows.path, top, sizes)
    if layout is None:
        return None
    across, down, count = layout
    is_numbered = across and down and all(map(str.isdecimal, down))
    if is_numbered and not top[0] and not any(below[0][1:2]) and np.ptp(np.array(down, float)) >= count:
        raise InputError(f"{rows.path}, line {first_line}: these could be labels or values; write 0 on the diagonal")
    if count > most:
        raise InputError(f"{rows.path} has {count:,} rows, and the limit for a matrix is {most:,}")

    lengths = [(line, size - bool(down)) for line, _, size in sizes[bool(across) :][:count]]
    if any(size > place + 1 for place, (_, size) in enumerate(lengths)):  # or else it is the lower triangle
        for line, size in lengths:
            if size < count:
                raise InputError(f"{rows.path}, line {line}: it has {size} values, and the matrix needs {count}")

    def data() -> Iterator[Row]:
        for line, row in itertools.islice(body(), bool(across), count + bool(across)):
            yield line, (row[bool(down) :] + [""] * count)[:count]

    values, line = np.empty((count, count)), 0
    try:
        marked = (cell for _, row in data() for cell in row)
        mark = cells.decimal_mark(marked, separator)
    except cells.BadCell as fault:
        raise InputError(f"{rows.path}, line {sizes[bool(across) + fault.place // count][0]}: a cell {fault}") from None
    try:
        for place, (line, row) in enumerate(data()):  # noqa: B007
            values[place] = cells.numbers(row, mark, gaps=True)
    except cells.BadCell as fault:
        if not (across and down):
            return None
        raise InputError(f"{rows.path}, line {line}: the cell under {across[fault.place]!r} {fault}") from None
    if across and down:
        places = {label.casefold(): place for place, label in enumerate(across)}
        return Matrix(down, values if across == down else values[:, [places[label.casefold()] for label in down]])
    diagonal = np.nan_to_num(values.diagonal())
    return Matrix(across or down, values) if count > 1 and (diagonal == diagonal[0]).all() else None


def _score(rows: Rows, separator: str) -> tuple[bool, int]:
    """Decimal commas part a row too, but not into numbers."""
    parted = [row for _, row in rows.beginning(separator)[-3:]]
    numbers = sum(bool(cells.NUMERIC.fullmatch(cell)) for row in parted for cell in row[1:100])
    return bool(numbers) and separator in ";\t|", numbers


def _filled(rows: Rows, parted: Iterator[Row], separator: str) -> Iterator[Row]:
    """Without comments and empty rows."""
    for line, row in parted:
        row = [cell.strip() for cell in row]
        while separator == " " and row and not row[-1]:
            row.pop()
        is_comment = line in rows.bare and (separator == " " or not any(map(cells.NUMERIC.fullmatch, row[1:])))
        if any(row) and not is_comment:
            yield line, row


def _layout(path: str, top: list[str], sizes: list[tuple[int, str, int]]) -> tuple[list[str], list[str], int] | None:
    """The labels of the columns and those of the rows, either of which may be missing; and the size."""
    firsts, width = [first for _, first, _ in sizes], max(size for *_, size in sizes)
    named = list(itertools.dropwhile(lambda cell: not cell, reversed(top)))[::-1]
    down = _unless_total(firsts[1:])
    for across in (_unless_total(named[1:]), _unless_total(named)):  # R leaves out the corner
        if (
            across
            and sorted(map(str.casefold, across)) == sorted(map(str.casefold, down))
            and _are_labels(top[0], down)
        ):
            if len(set(map(str.casefold, down))) < len(down):
                raise InputError(f"{path}, line {sizes[0][0]}: two columns have the same label")
            return across, down, len(down)
    has_header, has_side = any(map(_is_text, named[1:])), any(map(_is_text, firsts[1:]))
    if has_header and has_side:
        odd = set(named[1:]) ^ set(down) or {max(named + down, key=(named + down).count)}
        if 2 * len(odd) <= len(named[1:]) + len(down):
            raise InputError(
                f"{path}: a matrix has the same labels on its rows and columns, once each, unlike {min(odd)!r}"
            )
        return None
    if has_side:
        return ([], firsts, len(firsts)) if width == len(firsts) + 1 and all(firsts) else None
    if len(named) == width == len(firsts) - 1:
        return named, [], width
    return ([], [], width) if width == len(firsts) and not has_header else None


def _are_labels(corner: str, labels: list[str]) -> bool:
    """The first row and column of a symmetric matrix are alike too."""
    if any(map(_is_text, [corner, *labels])):
        return True
    return not corner and all(map(str.isdecimal, labels)) and len(set(labels)) == len(labels)


def _unless_total(labels: list[str]) -> list[str]:
    label = totals.label_of(labels[-1]) if labels else None
    return labels[:-1] if label and label[1:] == ("sum", True) else labels


def _is_text(cell: str) -> bool:
    return cell.lower() not in (*cells.NO_VALUE[:-1], "inf", "infinity", "∞") and not cells.NUMERIC.fullmatch(cell)
