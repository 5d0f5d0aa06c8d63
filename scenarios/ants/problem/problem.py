"""A travelling-salesman problem as its user states it."""

import functools
import math
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

import sim
from learners.colonies.edges import edge_keys
from scenarios.ants.problem import distances as metrics
from scenarios.ants.problem.distances import NO_CITY, Distances, measure

MAX_CITIES, MAX_MATRIX_CITIES, LARGEST_NUMBER = 2_000_000, 15_000, 1e30
POINT_METRICS = {
    "plane": metrics.PLANE,
    "globe": metrics.GLOBE,
    "euc": metrics.ROUNDED,
    "ceil": metrics.CEILING,
    "att": metrics.ATT,
    "man": metrics.MANHATTAN,
    "max": metrics.MAXIMUM,
    "geo": metrics.GEO,
    "geom": metrics.GEOM,
}
Pairs = Iterable[Sequence[Hashable]]


def _no_edges() -> np.ndarray:
    return np.zeros((0, 2), np.int64)


@dataclass(frozen=True, eq=False, repr=False)
class Problem:
    """Make one with `from_points`, `from_matrix`, `from_edges`, `read` or `generate`, and narrow it with `where`.

    Its methods take and give the user's ids. Its fields hold positions in `ids`.
    """

    ids: list[Any]
    metric: str
    name: str = ""
    points: np.ndarray | None = None  # with a matrix, they are only for drawing
    matrix: np.ndarray | None = None  # infinite where there is no edge
    edges: np.ndarray = field(default_factory=_no_edges)
    directed: bool = False
    fixed: np.ndarray = field(default_factory=_no_edges)
    forbidden: np.ndarray = field(default_factory=_no_edges)
    closed: bool = True
    start: int = NO_CITY
    end: int = NO_CITY

    @classmethod
    def from_points(cls, points: Any, ids: Any = None, metric: str = "plane", name: str = "") -> "Problem":
        """Rows of x, y and perhaps z; or with `metric="globe"`, of latitude and longitude in degrees, for kilometres.

        Neither is rounded. TSPLIB's rounded metrics are "euc", "ceil", "att", "man", "max", "geo" and "geom".
        """
        if metric not in POINT_METRICS:
            raise sim.InputError(f"metric must be one of {', '.join(POINT_METRICS)}, not {metric!r}")
        points = _numbers(points, "coordinates")
        if points.ndim != 2 or points.shape[1] not in (
            (2,) if POINT_METRICS[metric] in metrics.ON_A_SPHERE else (2, 3)
        ):
            raise sim.InputError(f"coordinates need a row for each city and two columns, not the shape {points.shape}")
        ids = _ids(ids, len(points))
        for city in np.flatnonzero(~(np.abs(points) <= LARGEST_NUMBER).all(axis=1)):
            raise sim.InputError(f"city {ids[city]!r} has the coordinates {points[city].tolist()}")
        for city in np.flatnonzero((np.abs(points) > (90, 360)).any(axis=1)) if metric == "globe" else ():
            raise sim.InputError(f"city {ids[city]!r} has no such latitude and longitude as {points[city].tolist()}")
        return cls(ids, metric, name, points)

    @classmethod
    def from_matrix(cls, matrix: Any, ids: Any = None, name: str = "", mirror: bool = True) -> "Problem":
        """Distances from each row to each column. The diagonal is ignored, and NaN or infinity forbids an edge.

        If all on one side of the diagonal is 0, NaN or left out, it mirrors the other side, unless `mirror` is off.
        """
        check_size(len(matrix), MAX_MATRIX_CITIES)
        matrix = _numbers(_squared(matrix), "distances")
        if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
            raise sim.InputError(f"a matrix of distances must be square, not of shape {matrix.shape}")
        ids = _ids(ids, len(matrix))
        np.fill_diagonal(matrix, 0)
        below, blank, missing = np.tri(len(matrix), k=-1, dtype=bool), matrix == 0, np.isnan(matrix)
        for side in (below, below.T) if mirror else ():
            if blank[side].all() or missing[side].all():
                matrix[side] = matrix.T[side]
                break
        matrix[np.isnan(matrix) | (matrix > LARGEST_NUMBER)] = math.inf
        for a, b in np.argwhere(matrix < 0)[:1]:
            raise sim.InputError(f"the distance from {ids[a]!r} to {ids[b]!r} is negative: {matrix[a, b]:g}")
        # A symmetric matrix that was computed may differ from its transpose in the last digit.
        directed = not all(np.allclose(row, matrix[:, city], rtol=1e-12, atol=0) for city, row in enumerate(matrix))
        return cls(ids, "matrix", name, matrix=matrix if directed else np.minimum(matrix, matrix.T), directed=directed)

    @classmethod
    def from_edges(cls, edges: Pairs, ids: Any = None, name: str = "") -> "Problem":
        """The Hamiltonian cycle problem: each two-way edge has length 1, and there are no others."""
        edges = list(edges)
        ids = list(dict.fromkeys(end for edge in edges for end in edge)) if ids is None else ids
        problem = cls(_ids(ids, len(ids)), "graph", name)
        return replace(problem, edges=problem._pairs(edges))

    def where(
        self,
        *,
        closed: bool | None = None,
        start: Any = None,
        end: Any = None,
        forbidden: Pairs = (),
        fixed: Pairs = (),
    ) -> "Problem":
        """The same cities, with more conditions. An `end` other than the `start` makes it an open path.

        `forbidden` and `fixed` are pairs of ids, which hold both ways unless the problem is asymmetric.
        """
        first = self.start if start is None else self.position(start)
        last = self.end if end is None else self.position(end)
        if last != NO_CITY and closed is not None and closed != (last == first) and len(self) > 1:
            raise sim.InputError("a closed tour ends where it starts, and an open path elsewhere")
        closed = last == first if last != NO_CITY else self.closed if closed is None else closed
        fixed, forbidden = (
            np.vstack([self.fixed, self._pairs(fixed)]),
            np.vstack([self.forbidden, self._pairs(forbidden)]),
        )
        return replace(
            self, closed=closed, start=first, end=NO_CITY if closed else last, fixed=fixed, forbidden=forbidden
        )

    def __len__(self) -> int:
        return len(self.ids)

    def __repr__(self) -> str:
        return f"<Problem {self.name}: {len(self)} cities, {'asymmetric ' * self.directed}{self.metric}>"

    @property
    def on_a_sphere(self) -> bool:
        """Whether the points are latitudes and longitudes."""
        return POINT_METRICS.get(self.metric) in metrics.ON_A_SPHERE

    def position(self, city: Any) -> int:
        """Where an id is in `ids`. The text of an id will do."""
        for spelling in (city, str(city), as_id(str(city))):
            if spelling in self._positions:
                return self._positions[spelling]
        raise sim.InputError(f"there is no city {city!r}")

    def length(self, tour: Iterable[Any]) -> float:
        """The length of a tour, or of an open path, through every id. It is infinite if an edge is forbidden."""
        order = np.array([self.position(city) for city in tour], np.int64)
        if not np.array_equal(np.sort(order), np.arange(len(self))):
            raise sim.InputError(f"a tour must list each of the {len(self)} cities once")
        return math.fsum(self.legs(order))

    def legs(self, order: np.ndarray) -> np.ndarray:
        """The distance from each of these positions to the next."""
        legs = measure(self.distances(), order, np.roll(order, -1))
        if self.matrix is not None:
            legs[np.isin(edge_keys(order, np.roll(order, -1)), self._keys(self.forbidden))] = math.inf
        return legs if self.closed else legs[:-1]

    def distances(self) -> Distances:
        """For kernels. A matrix is passed as it is, so its `listed` edges are still to be forbidden."""
        metric = POINT_METRICS.get(self.metric, metrics.GRAPH if self.matrix is None else metrics.MATRIX)
        points, listed = np.zeros((len(self), 3)), self._keys(self.forbidden)
        if self.metric in POINT_METRICS and self.points is not None:
            points[:, : self.points.shape[1]] = self.points
        if self.metric == "geo":  # degrees, then minutes after the point; and TSPLIB's own π
            points = 3.141592 * (np.trunc(points) + 5.0 * (points - np.trunc(points)) / 3.0) / 180.0
        points = np.radians(points) if self.metric in ("globe", "geom") else points
        listed = np.setdiff1d(self._keys(self.edges), listed) if self.metric == "graph" else listed
        shortcut = metrics.UNUSUAL if self.matrix is None and (len(listed) or points[:, 2].any()) else metric
        matrix = np.zeros((0, 0)) if self.matrix is None else self.matrix
        return Distances(metric, shortcut, points, matrix, listed, math.inf, NO_CITY)

    @functools.cached_property
    def _positions(self) -> dict[Any, int]:
        return {city: position for position, city in enumerate(self.ids)}

    def _pairs(self, pairs: Pairs) -> np.ndarray:
        pairs = list(pairs)
        for pair in pairs:
            if not np.iterable(pair) or len(pair) != 2:
                raise sim.InputError(f"an edge is a pair of ids, not {pair!r}")
        return np.array([[self.position(city) for city in pair] for pair in pairs], np.int64).reshape(-1, 2)

    def _keys(self, pairs: np.ndarray) -> np.ndarray:
        pairs = pairs if self.directed else np.vstack([pairs, pairs[:, ::-1]])
        return np.unique(edge_keys(pairs[:, 0], pairs[:, 1]))


def as_id(text: str) -> int | str:
    """A whole number if writing it back gives the same text, so that a postcode such as 01234 is kept."""
    is_number = len(text) < 100 and text.isascii() and text.removeprefix("-").isdigit()
    return int(text) if is_number and str(int(text)) == text else text


def check_size(cities: int, most: int = MAX_CITIES) -> None:
    if not 1 <= cities <= most:
        raise sim.InputError(f"a problem of this kind must have from 1 to {most:,} cities, not {cities:,}")


def _numbers(values: Any, what: str) -> np.ndarray:
    try:
        return np.ma.filled(np.ma.array(values, float, copy=True, order="C"), math.nan)
    except (TypeError, ValueError):
        raise sim.InputError(f"the {what} must be numbers, in rows of equal length") from None


def _squared(rows: Any) -> Any:
    """Fill out the rows of a triangle that has its diagonal."""
    if not isinstance(rows, list | tuple) or not all(map(np.iterable, rows)):
        return rows
    sizes, count = [len(row) for row in rows], len(rows)
    if sizes == list(range(1, count + 1)) and not any(row[-1] for row in rows):
        return [[*row, *[math.nan] * (count - len(row))] for row in rows]
    if sizes == list(range(count, 0, -1)) and not any(row[0] for row in rows):
        return [[*[math.nan] * (count - len(row)), *row] for row in rows]
    return rows


def _ids(ids: Any, count: int) -> list[Any]:
    check_size(count)
    ids = list(range(count)) if ids is None else [city.item() if isinstance(city, np.generic) else city for city in ids]
    if len(ids) != count:
        raise sim.InputError(f"there are {len(ids)} ids for {count} cities")
    seen = set()
    for city in ids:
        if city in seen:
            raise sim.InputError(f"two cities have the id {city!r}")
        seen.add(city)
    return ids
