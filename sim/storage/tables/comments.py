"""Tell a comment from a row of data whose first cell begins with #."""

import re
from collections.abc import Iterable

from sim.errors import InputError
from sim.storage.tables.rows import Row, Rows

_FIGURE = re.compile(r"[-+−]?[.,]?\d[-+\d.,:/\s]*([eT][-+\d.:Z]+|[ap]\.?m\.?)?", re.IGNORECASE)  # a number or a time


class Comments:
    """A comment does not look like the rows of `sample` at the `places` that are read."""

    def __init__(self, rows: Rows, separator: str, sample: Iterable[Row], places: Iterable[int]) -> None:
        self.rows, self.separator, self.places = rows, separator, [place for place in places if place]
        self.last = max(self.places, default=0)
        self.plain = [
            cells for line, cells in sample if line not in rows.bare and len(cells) > self.last and any(cells[1:])
        ]
        self.figures = [place for place in self.places if any(_is_figure(cells[place]) for cells in self.plain)]

    def include(self, row: Row) -> bool:
        line, cells = row
        first = cells[0].strip()
        if not first.startswith("#"):
            return False
        if not "".join(cells[1:]).strip():
            return True
        if line not in self.rows.bare or first[1:2].strip():  # in quotes, or such as #12 or #DIV/0!
            return self.separator == " " and not self._fits(cells)
        if self.separator == " " or not self._fits(cells):
            return True
        names = [cells[0].strip() for cells in self.plain]
        if 2 * sum(map(_is_figure, names)) > len(names):  # so it is no name, but a row that was put out of use
            return True
        if not names or (first[1:].strip()[:1].isdigit() and not any(name[:1].isdigit() for name in names)):
            return False
        raise InputError(
            f"{self.rows.path}, line {line}: {first!r} could be a name, or begin a comment; put the name in double "
            "quotes, or delete the line"
        )

    def _fits(self, cells: list[str]) -> bool:
        if len(cells) <= self.last:
            return False
        filled = [_is_figure(cells[place]) for place in self.figures or self.places if cells[place].strip()]
        if self.figures:
            return bool(filled) and all(filled)
        return bool(filled) if self.plain else any(filled)


def _is_figure(cell: str) -> bool:
    return bool(_FIGURE.fullmatch(cell.strip()))
