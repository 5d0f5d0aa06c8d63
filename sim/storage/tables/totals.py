"""Rows that a spreadsheet adds to sum up the others. A place may be called Total too, so the numbers must agree."""

import contextlib
import itertools
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from sim.storage.tables import cells
from sim.storage.tables.cells import BadCell

_WORDS = {
    "sum": "total totals subtotal subtotals sum sums all overall totale totaal totalt totaux summe gesamt "
    "gesamtergebnis gesamtsumme ergebnis insgesamt zwischensumme somme somma soma suma summa razem celkem yhteensä "
    "toplam итого всего 合计 总计 合計 総計 합계 σ",
    "mean": "average averages avg mean mittelwert durchschnitt moyenne promedio gemiddelde",
    "min": "min minimum",
    "max": "max maximum",
    "median": "median",
    "count": "count",
}
_FIGURE_OF = {word: figure for figure, words in _WORDS.items() for word in words.split()}
_WITHIN_A_NAME = ("total", "totals", "subtotal", "sum", "summe", "ergebnis", "average")  # as in "North Total"
_STEMS = [word for word in _FIGURE_OF if not any(other in word for other in _FIGURE_OF if other != word)]
_LABEL = re.compile(r"\W*(grand\W*|sub\W*|sous\W*|overall\W*)?(\w+)\W*([(:=].*|\d[\d.,]*)?", re.DOTALL)
_LEAST_TERMS = 3  # for a row with no label to look like their sum

Label = tuple[str, str, bool]  # the text, the figure that it names, and whether it says nothing else


def label_of(cell: Any) -> Label | None:
    if not isinstance(cell, str) or len(cell) > 80:
        return None
    if (match := _LABEL.fullmatch(cell.lower())) and match[2] in _FIGURE_OF:
        return cell, _FIGURE_OF[match[2]], True
    word = next((word for word in re.findall(r"[^\W_]+", cell.lower()) if word in _WITHIN_A_NAME), None)
    return (cell, _FIGURE_OF[word], False) if word else None


def labels_in(rows: Sequence[Sequence[Any]], first: int = 0) -> dict[int, Label]:
    """The rows, counted from `first`, that have a word such as Total in any cell."""
    text = " ".join(cell for row in rows for cell in row if isinstance(cell, str)).lower()
    if not (stems := [stem for stem in _STEMS if stem in text]):
        return {}
    search, found = re.compile("|".join(stems)).search, {}
    for place, row in enumerate(rows, first):
        labels = [label_of(cell) for cell in row if isinstance(cell, str) and search(cell.lower())]
        if any(labels):
            found[place] = max(filter(None, labels), key=lambda label: label[2])
    return found


def summary_rows(columns: Sequence[Sequence[Any]], labels: Mapping[int, Label], separator: str) -> set[int]:
    """The rows to leave out. One at either end that may or may not be a total is refused."""
    last = len(columns[0]) - 1
    if not labels:
        _check_unlabelled(columns, separator)
        return set()
    sheet = _Sheet(columns, labels, separator)
    found = set(sheet.summaries())
    if len(found) == 1 and labels[min(found)][1] not in ("sum", "mean"):  # Max may well lie furthest out
        found = set()
    texts = [label[0] for label in labels.values()]
    kept = (row for row in range(last, -1, -1) if row not in found)
    for row in (next(kept, last), 0):
        text, figure, alone = labels.get(row, ("", "", False))
        if alone and figure in ("sum", "mean") and row not in found and texts.count(text) == 1 and sheet.is_bare(row):
            raise BadCell(row, f"{text!r} looks like a row of totals, but is not the {figure}; delete or rename it")
    return found


class _Sheet:
    def __init__(self, columns: Sequence[Sequence[Any]], labels: Mapping[int, Label], separator: str) -> None:
        self.columns, self.labels = columns, labels
        self.values = np.column_stack([_lenient(column, separator) for column in columns])
        self.plain = np.delete(self.values, list(labels), axis=0)
        self.numeric = 2 * np.isfinite(self.plain).sum(axis=0) > len(self.plain)
        self.before = np.vstack([np.zeros(len(columns)), np.nan_to_num(self.values).cumsum(axis=0)])
        self.whole = np.nan_to_num(self.plain).sum(axis=0), len(self.plain)
        self.rounded = (np.nan_to_num(self.plain) % 1 != 0).any(axis=0)
        self._figures: dict[str, np.ndarray] = {}

    def summaries(self) -> Iterator[int]:
        """Each may sum up all the others, all above it, or its own group above or below."""
        rows, since, left_out, count = sorted(self.labels), 0, np.zeros(len(self.columns)), 0
        for row, following in zip(rows, [*rows[1:], len(self.values)], strict=True):
            spans = [
                self.whole,
                (self.before[row] - left_out, row - count),
                (self.before[row] - self.before[since], row - since),
                (self.before[following] - self.before[row + 1], following - row - 1),
            ]
            if self._sums_up(row, [span for span in spans if span[1]]):
                since, left_out, count = row + 1, left_out + np.nan_to_num(self.values[row]), count + 1
                yield row

    def is_bare(self, row: int) -> bool:
        """Whether it has no text but its label. A road from Total to Mill has."""
        label, texts = self.labels[row][0], [column[row] for column in self.columns]
        return all(
            np.isfinite(x) or text == label or str(text).lower() in cells.NO_VALUE
            for text, x in zip(texts, self.values[row], strict=True)
        )

    def _sums_up(self, row: int, spans: list[tuple[np.ndarray, int]]) -> bool:
        (text, figure, alone), given = self.labels[row], self.values[row]
        filled = np.isfinite(given) & self.numeric
        blanks = [str(column[row]).lower() in cells.NO_VALUE for column in self.columns]
        if alone and figure == "sum" and re.match(r"\W*(grand|sub|sous|zwischen)", text.lower()):
            return True
        if not filled.any():
            return alone and any(blanks) and self.is_bare(row)
        half_unit = np.array([_half_unit(x) for x in given.tolist()])
        for total, count in spans:
            slack = half_unit * (self.rounded * (1 + math.sqrt(count)) if figure == "sum" else figure == "mean")
            agree = filled & (np.abs(given - self._figure(figure, total, count)) <= slack + 1e-9 * np.abs(given))
            alone_enough = self.is_bare(row) and (count > 1 or any(blanks))
            if agree.sum() > 1 or (agree.any() and (agree == filled).all() and alone_enough):
                return True
        return False

    def _figure(self, figure: str, total: np.ndarray, count: int) -> Any:
        if figure in ("sum", "mean", "count"):
            return {"sum": total, "mean": total / count, "count": count}[figure]
        if figure not in self._figures:
            self._figures[figure] = getattr(np, figure)(self.plain, axis=0) if len(self.plain) else total * np.nan
        return self._figures[figure]


def _check_unlabelled(columns: Sequence[Sequence[Any]], separator: str) -> None:
    """As AutoSum leaves it, or with a label in some other language."""
    agreeing = 0
    for column in columns:
        if len(column) <= _LEAST_TERMS or not cells.NUMERIC.fullmatch(str(column[-1])):
            continue
        *terms, total = _lenient(column, separator).tolist()
        if not math.isclose(sum(terms), total, rel_tol=1e-9) or abs(total) <= max(map(abs, terms)):
            return
        agreeing += sum(map(bool, terms)) >= _LEAST_TERMS
    if agreeing > 1:
        message = "this row is the sum of those above, like a row of totals; delete it, or move it up if it is not one"
        raise BadCell(len(columns[0]) - 1, message)


def _lenient(column: Sequence[Any], separator: str) -> np.ndarray:
    """NaN for what is no finite number."""
    mark = "."
    with contextlib.suppress(BadCell):
        mark = cells.decimal_mark(filter(_is_numeric, itertools.islice(column, 1000)), separator)
    try:
        values = np.array(cells.numbers(column, mark, gaps=True))
    except BadCell:
        values = np.fromiter(_numbers_or_nan(column, mark), float)
    return np.where(np.abs(values) < 1e150, values, np.nan)


def _is_numeric(cell: Any) -> bool:
    return not isinstance(cell, str) or bool(cells.NUMERIC.fullmatch(cell))


def _numbers_or_nan(column: Iterable[Any], mark: str) -> Iterator[float]:
    for cell in column:
        try:
            yield cells.number(cell, mark) if _is_numeric(cell) else math.nan
        except (ValueError, TypeError, OverflowError):
            yield math.nan


def _half_unit(number: float) -> float:
    """Of its last decimal."""
    return 0.5 * 10.0 ** -len(np.format_float_positional(number).partition(".")[2])
