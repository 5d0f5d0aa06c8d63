"""Problems from whatever a user has: a file, an array or a data frame."""

import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

import sim
from scenarios.ants.problem.generated import generate
from scenarios.ants.problem.problem import Problem, as_id
from scenarios.ants.problem.tsplib import read_tsplib

PLANE, GLOBE, NAMES = ("x", "y"), ("latitude", "longitude"), ("id", "name", "city", "node", "label")
ALIASES = {"lat": "latitude", "lon": "longitude", "lng": "longitude", "long": "longitude"}
ALIASES |= {f"{name}{gap}id": "id" for name in ("city", "node", "stop") for gap in ("", "_", " ")}
TOTALS = ("total", "totals", "grand total", "sum", "average", "mean")
_GENERATED = re.compile(r"([a-z]{2,}):(\d{1,9})(?::(\d{1,18}))?")
_TSPLIB = re.compile(rb"^\s*(NODE_COORD|EDGE_WEIGHT|EDGE_DATA)_SECTION", re.MULTILINE | re.IGNORECASE)


def read(path: str | os.PathLike[str]) -> Problem:
    """A TSPLIB file (or its .gz), a CSV of coordinates, or a name: `uniform:2000` or, seeded, `clustered:500:7`."""
    if (match := _GENERATED.fullmatch(str(path))) and not Path(path).exists():
        return generate(match[1], int(match[2]), int(match[3] or 0))
    try:
        if Path(path).is_fifo():  # its beginning would be gone once its kind was known
            raise sim.InputError(f"{path} is a pipe; save the problem to a file, and name that")
        with Path(path).open("rb") as file:
            beginning = file.read(2**16)
    except OSError as error:
        raise sim.InputError(f"cannot read {path}: {error.strerror}") from None
    if Path(path).suffix.lower() in (".tsp", ".atsp", ".hcp", ".tour", ".gz") or _TSPLIB.search(beginning):
        return read_tsplib(path)
    table = sim.read_table(path, PLANE, GLOBE, optional=(*NAMES, "z"), aliases=ALIASES)
    return _from_columns(list(table.columns), table.numbers, lambda name: _ids(table, name), Path(path).stem)


def as_problem(given: Any) -> Problem:
    """A square array is distances, and any other coordinates. Two rows of two are distances if the diagonal is 0."""
    if isinstance(given, Problem):
        return given
    if isinstance(given, str | os.PathLike):
        return read(given)
    if hasattr(given, "columns"):
        return _from_frame(given)
    try:
        widths = {len(row) for row in given}
    except TypeError:
        raise sim.InputError("a problem is a file, a data frame, or an array with a row for each city") from None
    if widths == {2} and len(given) == 2:
        return Problem.from_points(given) if given[0][0] or given[1][1] else Problem.from_matrix(given)
    return Problem.from_points(given) if widths in ({2}, {3}) and widths != {len(given)} else Problem.from_matrix(given)


def _from_frame(frame: Any) -> Problem:
    labels = [str(column).strip().lower() for column in frame.columns]
    columns = {ALIASES.get(label, label): place for place, label in reversed(list(enumerate(labels)))}
    if len(frame) == len(labels) and set(map(str, frame.index)) == set(map(str, frame.columns)):
        return Problem.from_matrix(frame.rename(columns=str)[list(map(str, frame.index))], frame.index)
    if not (columns.keys() >= set(PLANE) or columns.keys() >= set(GLOBE)):
        raise sim.InputError(
            "a data frame needs the columns x and y, or latitude and longitude, or the same labels on rows and columns"
        )

    def column(name: str) -> Any:
        return frame.iloc[:, columns[name]]

    return _from_columns(list(columns), column, column, "", frame.index)


def _from_columns(
    columns: Sequence[str], numbers: Callable[[str], Any], ids: Callable[[str], Any], name: str, index: Any = None
) -> Problem:
    on_plane = set(PLANE) <= set(columns)
    axes = [axis for axis in ((*PLANE, "z") if on_plane else GLOBE) if axis in columns]
    points = np.column_stack([numbers(axis) for axis in axes])
    index = range(1, len(points) + 1) if index is None else index
    named = next((ids(column) for column in NAMES if column in columns), index)
    return Problem.from_points(points, named, "plane" if on_plane else "globe", name)


def _ids(table: Any, column: str) -> list[Any]:
    texts = table.columns[column]
    first_row: dict[str, int] = {}
    for row, text in enumerate(texts):
        if not text:
            raise sim.InputError(f"{table.where(row)}: the {column} is missing")
        if text.lower().rstrip(":") in TOTALS and row == len(texts) - 1:
            raise sim.InputError(f"{table.where(row)}: {text!r} looks like a row of totals; delete or rename it")
        if first_row.setdefault(text, row) != row:
            raise sim.InputError(
                f"{table.where(row)}: the {column} {text!r} is on line {table.lines[first_row[text]]} too"
            )
    ids = [as_id(text.removesuffix(".0")) for text in texts]
    return ids if all(isinstance(city, int) for city in ids) else texts
