"""Points among polygons, as a network: the straight lines between points and corners that no obstacle blocks.

A line may touch a corner or run along a side. It may not run along the seam where two obstacles share a side.
"""

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

import sim
from learners.colonies.kernels import kernel
from scenarios.routes.problem.network import Network, Node, name_of

MAX_POINTS_AND_CORNERS = 1_500
TOO_MANY = f"there are too many points and corners: the limit is {MAX_POINTS_AND_CORNERS:,}"
TOUCHING = 1e-9  # of the scene's width: anything nearer than this touches, so that decimal fractions line up
ROUNDING = 1e-14  # of the largest coordinate, for a small scene far from the origin
NUDGE = 10  # times that distance, to look on each side of a line


class Sides(NamedTuple):
    """Points are complex numbers here, so that turning one is a product."""

    start: np.ndarray
    end: np.ndarray
    last: np.ndarray  # whether a side completes its obstacle
    touching: float


def among_obstacles(points: Mapping[Node, Sequence[float]], obstacles: Mapping[Any, Any] | Sequence[Any]) -> Network:
    """`points` gives each node's x and y. An obstacle is its corners in order; the third of `pond` becomes "pond:3".

    Obstacles may touch, overlap and be concave. In a list, they are called `obstacle1`, `obstacle2` and so on.
    """
    named = obstacles if isinstance(obstacles, Mapping) else {f"obstacle{k}": v for k, v in enumerate(obstacles, 1)}
    shapes = {
        name: _polygon(name, corners) for name, corners in itertools.islice(named.items(), MAX_POINTS_AND_CORNERS)
    }
    ids = [*points, *(f"{name}:{number}" for name, (numbers, _) in shapes.items() for number in numbers)]
    if len(ids) > MAX_POINTS_AND_CORNERS:
        raise sim.InputError(TOO_MANY)
    for node in set(ids[len(points) :]) & set(points):
        raise sim.InputError(f"{node!r} is the name of a point and of a corner")
    polygons, own = [corners for _, corners in shapes.values()], _coordinates("the points", list(points.values()))
    places = np.concatenate([own, *polygons])
    sides, spots = _sides(polygons, places), places @ [1, 1j]
    for name, (numbers, corners) in shapes.items():
        _check_simple(name, numbers, corners @ [1, 1j], sides.touching)
    for point in np.flatnonzero(~in_sight(own, own, polygons))[:1]:
        raise sim.InputError(f"the point {name_of(ids[point])} is inside an obstacle")
    tail, head = np.triu_indices(len(ids), 1)
    # A shortest route bends at a corner only to wrap round it, so its lines have the corner's two sides on one hand.
    before, after = (np.concatenate([own, *(np.roll(p, turn, axis=0) for p in polygons)]) @ [1, 1j] for turn in (1, -1))
    for end in (0, 1):
        corner, heading = (tail, head)[end], spots[head] - spots[tail]
        left, right = (((beside[corner] - spots[corner]) * heading.conj()).imag for beside in (before, after))
        wraps = (left * right >= 0) | (np.minimum(abs(left), abs(right)) <= sides.touching * abs(heading))
        tail, head = tail[wraps], head[wraps]
    clear = in_sight(places[tail], places[head], polygons)
    network = Network.from_arrays(ids, tail[clear], head[clear], abs(spots[head] - spots[tail])[clear])
    network.points, network.obstacles = places, polygons
    return network


def in_sight(starts: np.ndarray, ends: np.ndarray, polygons: list[np.ndarray]) -> np.ndarray:
    """Whether each straight line keeps out of the polygons."""
    clear = np.ones(len(starts), bool)
    _look(_sides(polygons, np.concatenate([starts, ends, *polygons])), starts @ [1, 1j], ends @ [1, 1j], clear)
    return clear


def _coordinates(what: str, rows: Any) -> np.ndarray:
    try:
        coordinates = np.array(rows, float)
    except (TypeError, ValueError):
        coordinates = np.zeros(0)
    if coordinates.shape[1:] != (2,) or not (abs(coordinates) < 1e50).all():
        raise sim.InputError(f"{what} must be given as pairs of finite numbers, x and y")
    return coordinates


def _polygon(name: Any, corners: Any) -> tuple[list[int], np.ndarray]:
    """The corners' numbers and places, less any that repeats the one before it."""
    corners = _coordinates(f"the corners of {name}", corners)
    kept = np.flatnonzero((corners != np.roll(corners, -1, axis=0)).any(axis=1))
    if len(kept) < 3 or np.linalg.matrix_rank(corners - corners[0], rtol=NUDGE * TOUCHING) < 2:
        raise sim.InputError(f"the obstacle {name} has no area: it needs three corners that are not in a line")
    return (kept + 1).tolist(), corners[kept]


def _check_simple(name: Any, numbers: list[int], corners: np.ndarray, touching: float) -> None:
    """Corners out of order make a bow tie, and a route would pass through what was meant to be solid."""
    heading = np.exp(1j * np.angle(np.roll(corners, -1) - corners))
    aside = ((corners - corners[:, None]) * heading.conj()[:, None]).imag  # of each corner, from each side's line
    hand = np.sign(aside) * (abs(aside) > touching)
    straddles = hand * np.roll(hand, -1, axis=1) < 0
    for first, second in np.argwhere(straddles & straddles.T)[:1]:
        raise sim.InputError(
            f"the sides of the obstacle {name} cross, after its corners {numbers[first]} and {numbers[second]}: "
            "list the corners in order round it"
        )


def _sides(polygons: list[np.ndarray], places: np.ndarray) -> Sides:
    start = np.concatenate([np.zeros((0, 2)), *polygons]) @ [1, 1j]
    end = np.concatenate([np.zeros((0, 2)), *(np.roll(polygon, -1, axis=0) for polygon in polygons)]) @ [1, 1j]
    last = np.isin(np.arange(1, len(start) + 1), np.cumsum([len(polygon) for polygon in polygons]))
    width = np.ptp(places, axis=0).max() if len(places) else 0
    return Sides(start, end, last, float(max(TOUCHING * width, ROUNDING * abs(places).max(initial=0))))


@kernel
def _look(sides: Sides, starts: np.ndarray, ends: np.ndarray, clear: np.ndarray) -> None:
    for line in range(len(starts)):
        start, length = starts[line], abs(ends[line] - starts[line])
        if length <= sides.touching:  # a point is free if there is room somewhere round it
            clear[line] = False
            for turn in range(64):
                clear[line] |= not _inside(sides, start + NUDGE * sides.touching * (0.6 + 0.8j) ** turn)
        else:
            heading = (ends[line] - start) / length
            clear[line] = not (_crosses(sides, start, heading, length) or _slips_in(sides, start, heading, length))


@kernel
def _crosses(sides: Sides, start: complex, heading: complex, length: float) -> bool:
    """Whether the line passes clean through a side. Turned to lie along the x axis, it runs from 0 to `length`."""
    for side in range(len(sides.start)):
        a, b = (sides.start[side] - start) * heading.conjugate(), (sides.end[side] - start) * heading.conjugate()
        if min(a.imag, b.imag) < -sides.touching and max(a.imag, b.imag) > sides.touching:
            at = a.real + (b.real - a.real) * a.imag / (a.imag - b.imag)
            if min(at, length - at) * abs(a.imag - b.imag) > sides.touching * abs(b - a):
                return True
    return False


@kernel
def _slips_in(sides: Sides, start: complex, heading: complex, length: float) -> bool:
    """Cut the line at each corner that it touches. A piece is blocked if there is an obstacle on both of its hands."""
    since, aside = 0.0, 1j * NUDGE * sides.touching
    while since < length - sides.touching:
        until = length
        for side in range(len(sides.start)):
            corner = (sides.start[side] - start) * heading.conjugate()
            if math.fabs(corner.imag) <= sides.touching and corner.real > since + sides.touching:
                until = min(until, corner.real)
        middle = (since + until) / 2
        if _inside(sides, start + (middle + aside) * heading) and _inside(sides, start + (middle - aside) * heading):
            return True
        since = until
    return False


@kernel
def _inside(sides: Sides, point: complex) -> bool:
    """Whether a ray from the point crosses some obstacle's sides an odd number of times."""
    odd = False
    for side in range(len(sides.start)):
        a, b = sides.start[side] - point, sides.end[side] - point
        if (a.imag > 0) != (b.imag > 0):
            odd ^= a.real + (b.real - a.real) * a.imag / (a.imag - b.imag) > 0
        if odd and sides.last[side]:
            return True
    return False
