"""Networks from whatever a user has: an edge list, a map, points and obstacles, or rows in Python."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import sim
from scenarios.routes.problem.edge_lists import from_table
from scenarios.routes.problem.ids import read_ids
from scenarios.routes.problem.maps import from_map, is_map
from scenarios.routes.problem.network import Network, Node

File = Any  # a path, or a data frame

MAX_MAP_BYTES = 32 * 2**20
POINT_NAMES = ("id", "osmid", "node_id", "osm_id", "name", "node", "point", "city", "label", "stop", "place", "town")
DEGREES = dict.fromkeys(["lon", "lng", "long", "longitude"], "x") | dict.fromkeys(["lat", "latitude"], "y")
CORNER_ALIASES = dict.fromkeys(["polygon", "id", "name", "shape", "obstacle_id", "polygon_id"], "obstacle")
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

    For an edge list, `length` names the column to use, and `points` has coordinates for pictures. Words
    that differ only in letter case are refused as a likely slip, unless `match_case` makes them two nodes. Any
    of the tables may be a data frame.
    """
    for_roads = {"one-way roads": one_way, "a column of lengths": length, "a file of points": points is not None}
    if obstacles is not None:
        from scenarios.routes.problem.geometry import MAX_POINTS_AND_CORNERS, TOO_MANY, among_obstacles

        _refuse(for_roads | {"diagonals": not diagonals}, "points among obstacles")
        screen = sim.at_most(10 * MAX_POINTS_AND_CORNERS, TOO_MANY)  # rows may repeat one another
        return among_obstacles(_points(path, screen), _obstacles(obstacles, match_case, screen))
    is_file = isinstance(path, str | os.PathLike)
    if is_file and (match := _GENERATED.fullmatch(str(path))) and not Path(path).exists():
        from scenarios.routes.problem.generated import generate

        _refuse(for_roads | {"diagonals": not diagonals}, "a generated network")
        return generate(match[1], int(match[2]), int(match[3] or 0))
    if is_file and (text := _map_text(path)) is not None:
        _refuse(for_roads, "a grid map")
        return from_map(text, diagonals, str(path))
    _refuse({"diagonals": not diagonals}, "an edge list")
    network = from_table(path, one_way, length, match_case)
    return network if points is None else network.place(_points(points, aliases=DEGREES))


def as_network(given: Any) -> Network:
    if isinstance(given, Network):
        return given
    is_table = isinstance(given, str | os.PathLike) or hasattr(given, "columns")
    return read(given) if is_table else Network.from_roads(given)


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


def _points(
    path: File, screen: Callable[..., None] | None = None, aliases: dict[str, str] | None = None
) -> dict[Node, Any]:
    first, *others = ((name, "x", "y") for name in POINT_NAMES)
    try:
        table = sim.read_table(path, first, *others, aliases=aliases, screen=screen)
    except sim.NoHeader as error:
        raise sim.InputError(str(error).rsplit("; or ", len(others))[0]) from None
    points: dict[Node, tuple[float, float]] = {}
    (ids,) = read_ids(table, list(table.columns)[:1], match_case=True)
    for row, (node, x, y) in enumerate(zip(ids, table.numbers("x"), table.numbers("y"), strict=True)):
        if points.setdefault(node, (x, y)) != (x, y):
            raise sim.InputError(f"{table.where(row)}: {node!r} is already at another place")
    return points


def _obstacles(path: File, match_case: bool, screen: Callable[..., None]) -> dict[Node, list[tuple[float, float]]]:
    """A row for each corner, in order round its obstacle. A blank name repeats the one above."""
    table = sim.read_table(path, ("obstacle", "x", "y"), aliases=CORNER_ALIASES, screen=screen)
    cells = table.columns["obstacle"]
    if cells[0] == "":
        raise sim.InputError(f"{table.where(0)}: the first obstacle needs a name")
    for row in range(1, len(cells)):
        cells[row] = cells[row - 1] if cells[row] == "" else cells[row]
    (names,) = read_ids(table, ("obstacle",), match_case)
    shapes: dict[Node, list[tuple[float, float]]] = {}
    for row, (name, x, y) in enumerate(zip(names, table.numbers("x"), table.numbers("y"), strict=True)):
        if name in shapes and name != names[row - 1]:
            raise sim.InputError(f"{table.where(row)}: the corners of the obstacle {name} must be together")
        shapes.setdefault(name, []).append((x, y))
    return shapes
