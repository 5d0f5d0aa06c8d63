"""A problem as the colonies see it: always a closed tour, through cities that are numbered from 0."""

import functools
import math
from collections.abc import Callable

import numpy as np
from scipy.spatial import KDTree

import sim
from learners.colonies.edges import edge_keys
from scenarios.ants.problem import distances as metrics
from scenarios.ants.problem.assignment import Assignment, assign
from scenarios.ants.problem.distances import NO_CITY, Distances, measure, tour_length
from scenarios.ants.problem.problem import Problem

TABULATED_CITIES = 600  # up to here, a matrix is quicker than all but the simplest metrics
MERGED_FROM = 50  # rounding can make it shorter to visit one place twice, which only a tiny problem would notice


class Circuit:
    """Cities that are close get close numbers, those in one place become one, and an open path gains a depot.

    `fixed[city]` holds the cities that it must be next to; if `directed`, the one before and the one after.
    `space` has coordinates in which to look for neighbours, unless the distances are a matrix.
    `left_out` is the length that merging hides, since GEO and GEOM put 1 between cities in the same place.
    """

    def __init__(self, problem: Problem, goes_on: Callable[[], bool] = lambda: True) -> None:
        self.problem, self.directed, self._goes_on = problem, problem.directed, goes_on
        given = problem.distances()
        space = _space(given)
        self._stands_for = _merged(problem, given)
        kept = np.flatnonzero(self._stands_for == np.arange(len(problem)))
        self.left_out = len(problem) - len(kept) if given.metric in (metrics.GEO, metrics.GEOM) else 0
        kept = kept if space is None else kept[KDTree(space[kept], leafsize=8).indices]
        self._number = np.zeros(len(problem), np.int64)
        self._number[kept] = np.arange(len(kept))
        self.depot = NO_CITY if problem.closed else len(kept)
        self.positions = kept if problem.closed else np.append(kept, kept[0])
        self.size = len(self.positions)
        self.labels = kept if problem.closed else np.append(kept, NO_CITY)  # for logs, where the depot is no city
        self.space = None if space is None else space[self.positions]
        self.distances = self._distances(given)
        self.fixed = self._fixed()

    @functools.cached_property
    def assignment(self) -> Assignment:
        cities = len(self.problem)
        return assign(self.distances.matrix[:cities, :cities], self.distances.penalty, self._goes_on)

    def ordinary(self, lengths: np.ndarray) -> np.ndarray:
        """Which of these tell the problem's scale: not zero, not forbidden, and not a huge number that means never."""
        real = (lengths > 0) & (lengths < self.distances.penalty)
        return real & (lengths < 1e9 * np.quantile(lengths[real], 0.1, method="lower")) if real.any() else real

    def length(self, order: np.ndarray) -> float:
        return tour_length(self.distances, order)

    def visits(self, order: np.ndarray) -> np.ndarray:
        """A tour as positions in the problem's `ids`, from its start."""
        problem, number = self.problem, self._number[self._stands_for]
        first = number[max(problem.start, 0)] if problem.closed else self.depot
        order = np.roll(order, -int(np.flatnonzero(order == first)[0]))[int(not problem.closed) :]
        backward = (problem.start != NO_CITY and order[0] != number[problem.start]) or (
            problem.end != NO_CITY and order[-1] != number[problem.end]
        )
        place = np.argsort(order[::-1] if backward else order)
        return np.argsort(place[number], kind="stable")

    def _distances(self, given: Distances) -> Distances:
        tails, heads = self._number[given.listed >> 32], self._number[given.listed & 0xFFFFFFFF]
        longest = given.matrix.max(where=given.matrix < math.inf, initial=0) or _longest(given)
        penalty = float(2 * self.size * longest or 1)
        distances = given._replace(points=given.points[self.positions], penalty=penalty, depot=self.depot)
        if given.metric == metrics.MATRIX:
            matrix = np.zeros((self.size, self.size))
            np.minimum(given.matrix, penalty, out=matrix[: len(given.matrix), : len(given.matrix)])
            matrix[tails, heads] = penalty
            return distances._replace(matrix=matrix)
        shortcut = given.shortcut if self.problem.closed else metrics.UNUSUAL
        distances = distances._replace(shortcut=shortcut, listed=np.sort(edge_keys(tails, heads)))
        if self.size > TABULATED_CITIES:
            return distances
        cities = np.arange(self.size)
        return distances._replace(shortcut=metrics.MATRIX, matrix=measure(distances, cities[:, None], cities))

    def _fixed(self) -> np.ndarray:
        problem, fixed = self.problem, np.full((self.size, 2), NO_CITY)
        pairs = [(a, b) for a, b in self._number[problem.fixed].tolist()]
        if not problem.closed:
            pairs += [(self.depot, self._number[problem.start])] if problem.start != NO_CITY else []
            pairs += [(self._number[problem.end], self.depot)] if problem.end != NO_CITY else []
        far_end: dict[int, int] = {}
        distinct = dict.fromkeys(pair if self.directed else (min(pair), max(pair)) for pair in pairs)
        for count, (a, b) in enumerate(distinct, 1):
            for city, other, side in ((a, b, 1), (b, a, 0)):
                side = side if self.directed else int(fixed[city, 0] != NO_CITY)
                if fixed[city, side] != NO_CITY or (far_end.get(a, a) == b and count < self.size):
                    name = problem.ids[self.positions[city if city != self.depot else other]]
                    raise sim.InputError(f"no tour can have all the fixed edges and ends at city {name!r}")
                fixed[city, side] = other
            first, last = far_end.get(a, a), far_end.get(b, b)
            far_end[first], far_end[last] = last, first
        return fixed


def _space(given: Distances) -> np.ndarray | None:
    first, second, third = given.points.T
    if given.metric in metrics.ON_A_SPHERE:
        return np.column_stack([np.cos(first) * np.cos(second), np.cos(first) * np.sin(second), np.sin(first)])
    if given.metric == metrics.GRAPH:  # it has no geometry, and any will do to join up a first tour
        return np.column_stack([np.arange(len(first), dtype=float), second])
    return None if given.metric == metrics.MATRIX else given.points[:, : 3 if third.any() else 2]


def _longest(given: Distances) -> float:
    """No edge between points is longer."""
    if given.metric in metrics.ON_A_SPHERE:
        return (4000 if given.metric == metrics.GEOM else 4) * metrics.TSPLIB_EARTH_KM
    return float(np.ptp(given.points, axis=0).sum()) + (given.metric != metrics.PLANE)


def _merged(problem: Problem, given: Distances) -> np.ndarray:
    """For each city, the first one in the same place. Those that a condition names stay apart."""
    cities = np.arange(len(problem))
    if given.metric in (metrics.MATRIX, metrics.GRAPH) or len(problem) < MERGED_FROM or len(problem.forbidden):
        return cities
    named = np.isin(cities, [problem.start, problem.end, *problem.fixed.ravel()])
    keys = np.column_stack([given.points, np.where(named, cities, NO_CITY)])
    order = np.lexsort(keys.T)
    begins = np.append(True, np.diff(keys[order], axis=0).any(axis=1))
    cities[order] = order[begins][np.cumsum(begins) - 1]
    return cities
