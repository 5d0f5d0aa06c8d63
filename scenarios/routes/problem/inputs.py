"""Networks from whatever a user has: an edge list, a map, points and obstacles, or rows in Python."""

import os
import re
from pathlib import Path
from typing import Any

import numpy as np

import sim
from scenarios.routes.problem.ids import read_ids
from scenarios.routes.problem.maps import from_map, is_map
from scenarios.routes.problem.network import LONGEST_ROAD, Network, Node, fault_of

File = str | os.PathLike[str]

ROADS, POINTS, CORNERS = ("from", "to", "length"), ("id", "x", "y"), ("obstacle", "x", "y")
MAX_MAP_BYTES = 32 * 2**20
_ENDS = {
    "from": "from source src origin start u tail a node1 node_1 node_a city1 city_a",
    "to": "to target dst dest destination end v head b node2 node_2 node_b city2 city_b",
}
_END_FORMS = ("{}", "{}_id", "{} id", "{}_node", "{} node", "{}node", "{}_city", "{} city")
_UNIT_FORMS = ["{}", *(form % unit for form in ("{} (%s)", "{} [%s]", "{}_%s") for unit in ("m", "km", "mi", "miles"))]
END_ALIASES = {form.format(word): end for end, words in _ENDS.items() for word in words.split() for form in _END_FORMS}
END_ALIASES |= dict.fromkeys(["one_way", "one-way", "one way"], "oneway")
LENGTH_ALIASES = dict.fromkeys(["weight", "w", "cost", "km", "miles", "metres", "meters"], "length")
LENGTH_ALIASES |= {
    form.format(word): "length" for word in ("length", "len", "distance", "dist") for form in _UNIT_FORMS
}
POINT_ALIASES = dict.fromkeys(["name", "node", "point", "city", "label", "node_id"], "id")
CORNER_ALIASES = dict.fromkeys(["polygon", "id", "name", "shape", "obstacle_id", "polygon_id"], "obstacle")
FLAGS = dict.fromkeys(["yes", "y", "true", "1"], True) | dict.fromkeys(["no", "n", "false", "0", ""], False)
HINTS = {
    "two columns called 'length'": "several headings could mean that: choose one with --length",
    "needs a header": "--length names another column of lengths, and a list of points needs --obstacles",
}
_GENERATED = re.compile(r"([a-z-]{2,}):(\d{1,9})(?::(\d{1,18}))?")


def read(
    path: File,
    *,
    one_way: bool = False,
    length: str | None = None,
    points: File | None = None,
    obstacles: File | None = None,
    diagonals: bool = True,
    match_case: bool = False,
) -> Network:
    """An edge list, a grid map, a list of points with a file of `obstacles`, or a name such as `maze:900:7`.

    For an edge list, `length` names the column to use, and `points` is a file of coordinates for pictures. Words
    that differ only in letter case are refused as a likely slip, unless `match_case` makes them two nodes.
    """
    for_roads = {"one-way roads": one_way, "a column of lengths": length, "a file of points": points}
    if obstacles is not None:
        from scenarios.routes.problem.geometry import among_obstacles

        _refuse(for_roads | {"diagonals": not diagonals}, "points among obstacles")
        return among_obstacles(_points(path), _obstacles(obstacles, match_case))
    if (match := _GENERATED.fullmatch(str(path))) and not Path(path).exists():
        from scenarios.routes.problem.generated import generate

        _refuse(for_roads | {"diagonals": not diagonals}, "a generated network")
        return generate(match[1], int(match[2]), int(match[3] or 0))
    if (text := _map_text(path)) is not None:
        _refuse(for_roads, "a grid map")
        return from_map(text, diagonals, str(path))
    _refuse({"diagonals": not diagonals}, "an edge list")
    network = _roads(path, one_way, length, match_case)
    return network if points is None else network.place(_points(points))


def as_network(given: Any) -> Network:
    if isinstance(given, Network):
        return given
    if isinstance(given, str | os.PathLike):
        return read(given)
    if hasattr(given, "columns"):
        aliases = END_ALIASES | LENGTH_ALIASES
        names = [aliases.get(label := str(column).strip().lower(), label) for column in given.columns]
        if any(names.count(name) != 1 for name in ROADS) or "oneway" in names:
            raise sim.InputError("a data frame needs one column each for from, to and length, and none for one-way")
        if given.iloc[:, [names.index(name) for name in ROADS]].isna().any(axis=None):
            raise sim.InputError("a road in the data frame has a missing value")
        given = zip(*(given.iloc[:, names.index(name)].tolist() for name in ROADS), strict=True)
    return Network.from_roads(given)


def _refuse(options: dict[str, Any], kind: str) -> None:
    for option in filter(options.get, options):
        raise sim.InputError(f"the option for {option} does not apply to {kind}")


def _map_text(path: File) -> str | None:
    if not Path(path).is_file():  # a pipe can be read only once
        return None
    try:
        with Path(path).open(encoding="utf-8-sig", errors="replace") as file:
            beginning = file.read(2**14)
            if Path(path).suffix.lower() != ".map" and not is_map(beginning):
                return None
            text = beginning + file.read(MAX_MAP_BYTES)
    except OSError as error:
        raise sim.InputError(f"cannot read {path}: {error.strerror}") from None
    if len(text) > MAX_MAP_BYTES:
        raise sim.InputError(f"{path} is over the limit for a map, {MAX_MAP_BYTES >> 20} MB")
    return text


def _roads(path: File, one_way: bool, length: str | None, match_case: bool) -> Network:
    column = length.strip().lower() if length else "length"
    aliases = END_ALIASES if length else END_ALIASES | LENGTH_ALIASES
    try:
        table = sim.read_table(path, ("from", "to", column), optional=["oneway"], aliases=aliases, headless=not length)
    except sim.InputError as error:
        for symptom, hint in HINTS.items():
            if symptom in str(error):
                error.add_note(hint)
        raise
    if table.lines[0] == 1 and [cells[0] for cells in table.columns.values()] == ["0", "1", "2"]:
        raise sim.InputError(f"{path}: 0,1,2 could be a road or pandas' header; begin the file with from,to,length")
    lengths = np.array(table.numbers(column))
    for row in np.flatnonzero((lengths < 0) | (lengths > LONGEST_ROAD))[:1]:
        raise sim.InputError(f"{table.where(row)}: the road {fault_of(lengths[row])}")
    flags = [FLAGS.get(text.lower()) for text in table.columns.get("oneway", ["no"])]
    if None in flags:
        row = flags.index(None)
        raise sim.InputError(f"{table.where(row)}: oneway must be yes or no, not {table.columns['oneway'][row]!r}")
    numbers: dict[Node, int] = {}
    ends = read_ids(table, ("from", "to"), match_case)
    tail, head = ([numbers.setdefault(node, len(numbers)) for node in ids] for ids in ends)
    return Network.from_arrays(numbers, tail, head, lengths, np.array(flags) | one_way)


def _points(path: File) -> dict[Node, tuple[float, float]]:
    table = sim.read_table(path, POINTS, aliases=POINT_ALIASES)
    points: dict[Node, tuple[float, float]] = {}
    (ids,) = read_ids(table, ("id",), match_case=True)
    for row, (node, x, y) in enumerate(zip(ids, table.numbers("x"), table.numbers("y"), strict=True)):
        if points.setdefault(node, (x, y)) != (x, y):
            raise sim.InputError(f"{table.where(row)}: {node!r} is already at another place")
    return points


def _obstacles(path: File, match_case: bool) -> dict[Node, list[tuple[float, float]]]:
    """A row for each corner, in order round its obstacle. A blank name repeats the one above."""
    table = sim.read_table(path, CORNERS, aliases=CORNER_ALIASES)
    cells = table.columns["obstacle"]
    if not cells[0]:
        raise sim.InputError(f"{table.where(0)}: the first obstacle needs a name")
    for row in range(1, len(cells)):
        cells[row] = cells[row] or cells[row - 1]
    (names,) = read_ids(table, ("obstacle",), match_case)
    shapes: dict[Node, list[tuple[float, float]]] = {}
    for row, (name, x, y) in enumerate(zip(names, table.numbers("x"), table.numbers("y"), strict=True)):
        if name in shapes and name != names[row - 1]:
            raise sim.InputError(f"{table.where(row)}: the corners of the obstacle {name} must be together")
        shapes.setdefault(name, []).append((x, y))
    return shapes
