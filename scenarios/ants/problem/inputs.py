"""Problems from whatever a user has: a file, an array or a data frame."""

import os
import re
from pathlib import Path
from typing import Any

import numpy as np

import sim
from scenarios.ants.problem.generated import generate
from scenarios.ants.problem.problem import MAX_CITIES, MAX_MATRIX_CITIES, Problem, as_id, check_size
from scenarios.ants.problem.tsplib import read_tsplib

PLANE, GLOBE, NAMES = ("x", "y"), ("latitude", "longitude"), ("id", "name", "city", "node", "label")
ALIASES = {"lat": "latitude", "lon": "longitude", "lng": "longitude", "long": "longitude"}
ALIASES |= {f"{name}{gap}id": "id" for name in ("city", "node", "stop") for gap in ("", "_", " ")}
_GENERATED = re.compile(r"([a-z]{2,}):(\d{1,9})(?::(\d{1,18}))?")
_TSPLIB = re.compile(rb"^\s*(NODE_COORD|EDGE_WEIGHT|EDGE_DATA)_SECTION", re.MULTILINE | re.IGNORECASE)


def read(path: str | os.PathLike[str]) -> Problem:
    """A TSPLIB file (or its .gz), a CSV of coordinates or of distances, or a name such as `clustered:500:7`."""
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
    return _from_table(path, Path(path).stem)


def as_problem(given: Any) -> Problem:
    """A square array is distances, and any other coordinates. Two rows of two are distances if the diagonal is 0."""
    if isinstance(given, Problem):
        return given
    if isinstance(given, str | os.PathLike):
        return read(given)
    if hasattr(given, "columns"):
        return _from_frame(given)
    try:
        check_size(len(given))
        widths = {len(row) for row in given}
    except TypeError:
        raise sim.InputError("a problem is a file, a data frame, or an array with a row for each city") from None
    if widths == {2} and len(given) == 2:
        return Problem.from_points(given) if given[0][0] or given[1][1] else Problem.from_matrix(given)
    return Problem.from_points(given) if widths in ({2}, {3}) and widths != {len(given)} else Problem.from_matrix(given)


def _from_frame(frame: Any) -> Problem:
    if len(frame) == len(frame.columns) and set(map(str, frame.index)) == set(map(str, frame.columns)):
        check_size(len(frame), MAX_MATRIX_CITIES)
        return Problem.from_matrix(frame.rename(columns=str)[list(map(str, frame.index))], frame.index)
    return _from_table(frame, "")


def _from_table(source: Any, name: str) -> Problem:
    """`source` is a file or a data frame."""
    screen = sim.at_most(MAX_CITIES, f"{name or 'the data frame'} has over {MAX_CITIES:,} cities, which is the limit")
    try:
        table = sim.read_table(source, PLANE, GLOBE, optional=(*NAMES, "z"), aliases=ALIASES, screen=screen)
    except sim.NoHeader as error:
        if problem := _from_matrix(source, name):
            return problem
        error.add_note("or else it must be a square matrix of distances")
        raise
    if len(table.lines) + 1 == len(table.headings) and (problem := _from_matrix(source, name)):  # of cities X and Y
        return problem
    on_plane = "x" in table.columns
    points = np.column_stack(
        [table.numbers(axis) for axis in ((*PLANE, "z") if on_plane else GLOBE) if axis in table.columns]
    )
    is_file, column = isinstance(source, str | os.PathLike), next(filter(table.columns.get, NAMES), None)
    if column:
        _check_ids(table, column)
        ids = _as_ids(table.columns[column]) if is_file else table.columns[column]
    else:
        ids = list(range(1, len(points) + 1)) if is_file else source.index[table.lines]
    return Problem.from_points(points, ids, "plane" if on_plane else "globe", name)


def _from_matrix(source: Any, name: str) -> Problem | None:
    if (matrix := sim.read_matrix(source, MAX_MATRIX_CITIES)) is None:
        return None
    ids = _as_ids(matrix.labels) if matrix.labels else range(1, len(matrix.values) + 1)
    return Problem.from_matrix(matrix.values, ids, name)


def _check_ids(table: sim.Table, column: str) -> None:
    first_row: dict[Any, int] = {}
    for row, city in enumerate(table.columns[column]):
        if city == "":
            raise sim.InputError(f"{table.where(row)}: the {column} is missing")
        if first_row.setdefault(city, row) != row:
            raise sim.InputError(f"{table.where(row)}: the {column} {city!r} is on {table.line(first_row[city])} too")


def _as_ids(texts: list[str]) -> list[Any]:
    ids = [as_id(text.removesuffix(".0")) for text in texts]
    return ids if all(isinstance(city, int) for city in ids) else texts
