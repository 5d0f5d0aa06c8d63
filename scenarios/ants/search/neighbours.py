"""Which edges are worth a look: each city's nearest neighbours, and the edges that join clusters."""

import numpy as np
from scipy.spatial import Delaunay, KDTree

from learners.colonies.edges import distinct_edges
from scenarios.ants.problem import distances as metrics
from scenarios.ants.problem.circuit import Circuit

ROWS_AT_ONCE = 256
DIRECTIONS = 6

Edges = tuple[np.ndarray, np.ndarray]


def nearest_edges(circuit: Circuit, count: int, tails: np.ndarray, heads: np.ndarray) -> Edges:
    """From each of `tails` to its `count` nearest among `heads`, not counting itself."""
    count = min(count + 1, len(heads))
    if circuit.space is None:
        return _least(circuit.distances.matrix, count, tails, heads, np.zeros(circuit.size))
    found = KDTree(circuit.space[heads]).query(circuit.space[tails], count)[1]
    return distinct_edges(np.repeat(tails, count), heads[found].ravel())


def candidate_edges(circuit: Circuit, count: int) -> Edges:
    """Jain's candidate lists (9.4). A graph has its own edges instead."""
    if circuit.distances.metric == metrics.GRAPH:
        return distinct_edges(circuit.distances.listed >> 32, circuit.distances.listed & 0xFFFFFFFF)
    cities = np.arange(len(circuit.problem) if circuit.space is None else circuit.size)
    cities = cities[cities != circuit.depot]
    return nearest_edges(circuit, count, cities, cities)


def promising_edges(circuit: Circuit, thorough: bool = True) -> Edges:
    """A sparse graph that holds nearly all of a good tour. Unless directed, it has each edge once."""
    if circuit.directed:
        return joined(candidate_edges(circuit, 4), *_reduced_edges(circuit, 10))
    parts = [candidate_edges(circuit, 10 if circuit.space is None else 6)]
    if thorough and circuit.distances.metric != metrics.GRAPH:
        parts.append(_spread_edges(circuit) if circuit.space is None else _delaunay_edges(circuit))
    tails, heads = joined(*parts)
    return distinct_edges(np.minimum(tails, heads), np.maximum(tails, heads))


def joined(*parts: Edges) -> Edges:
    return distinct_edges(np.concatenate([tails for tails, _ in parts]), np.concatenate([heads for _, heads in parts]))


def _least(matrix: np.ndarray, count: int, tails: np.ndarray, heads: np.ndarray, rebates: np.ndarray) -> Edges:
    found = []
    for first in range(0, len(tails), ROWS_AT_ONCE):
        rows = matrix[tails[first : first + ROWS_AT_ONCE]][:, heads] - rebates[heads]
        # Ties go to the next cities in turn, or every row would pick the same few.
        turn = (heads - tails[first : first + ROWS_AT_ONCE, None]) % len(matrix)
        found.append(np.argpartition(rows + turn * (np.abs(rows) + 1e-30) * 1e-13, count - 1)[:, :count])
    return distinct_edges(np.repeat(tails, count), heads[np.concatenate(found)].ravel())


def _reduced_edges(circuit: Circuit, count: int) -> tuple[Edges, ...]:
    """The cheapest ways out of each city and into it, beyond what any tour must pay at the other end."""
    cities = np.arange(len(circuit.problem))
    matrix, count = circuit.distances.matrix[: len(cities), : len(cities)], min(count, len(cities))
    following, entering, leaving = circuit.assignment
    heads, tails = _least(matrix.T, count, cities, cities, leaving)
    return _least(matrix, count, cities, cities, entering), (tails, heads), (cities, following)


def _delaunay_edges(circuit: Circuit) -> Edges:
    assert circuit.space is not None
    space = circuit.space[: circuit.size - (not circuit.problem.closed)]
    if circuit.distances.metric in metrics.ON_A_SPHERE:
        space = _stereographic(space)
    space = (space - space.mean(axis=0)) / (np.ptp(space) or 1)
    # Points in a line, or on a lattice, have no one triangulation until they are shaken. Corners give it an area.
    shaken = space + np.random.default_rng(0).normal(0, 1e-9, space.shape)
    corners = 8 * np.vstack([np.eye(space.shape[1]), -np.eye(space.shape[1])])
    first, heads = Delaunay(np.vstack([shaken, corners])).vertex_neighbor_vertices
    tails = np.repeat(np.arange(len(first) - 1), np.diff(first))
    real = (tails < heads) & (heads < len(space))
    return tails[real], heads[real].astype(np.int64)


def _stereographic(space: np.ndarray) -> np.ndarray:
    """Flatten a sphere from the pole that is farthest from any city. Circles stay circles, so triangles stay too."""
    poles = np.random.default_rng(0).normal(size=(8, 3))
    poles /= np.linalg.norm(poles, axis=1, keepdims=True)
    pole = poles[(space @ poles.T).max(axis=0).argmin()]
    return space @ np.linalg.svd(pole[None])[2][1:].T / (1 - space @ pole)[:, None]


def _spread_edges(circuit: Circuit) -> Edges:
    """For a matrix: go to the nearest city, rule out all that are closer to that one than to here, and repeat."""
    count = len(circuit.problem)
    matrix, parts = circuit.distances.matrix[:count, :count], []
    for first in range(0, count, ROWS_AT_ONCE):
        tails = np.arange(first, min(first + ROWS_AT_ONCE, count))
        rows = matrix[tails]
        rows[tails - first, tails] = np.inf
        for _ in range(DIRECTIONS):
            heads = rows.argmin(axis=1)
            left = rows[np.arange(len(rows)), heads] < np.inf
            tails, heads, rows = tails[left], heads[left], rows[left]
            rows[np.arange(len(rows)), heads] = np.inf
            np.putmask(rows, matrix[heads] < rows, np.inf)
            parts.append((tails, heads))
    return joined(*parts)
