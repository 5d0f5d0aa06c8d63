"""Where to draw a network that has no coordinates. It is made after the search, and only for the picture."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

if TYPE_CHECKING:
    import pandas as pd

PIVOTS, MOST_RELAXED, RELAXATIONS = 20, 300, 100
FLAT, MOST_TANGLED = 0.85, 60  # a larger network is a tangle if a plane holds less than this share of its spread


def layout(nodes: int, roads: pd.DataFrame, path: np.ndarray) -> np.ndarray:
    """Multidimensional scaling of the distances from a few far-flung nodes. Parts cut off from `path` are NaN."""
    lengths = roads["length"].to_numpy()
    usual = float(np.median(lengths[lengths > 0])) if lengths.any() else 1.0
    ends = roads["tail"].to_numpy(np.int32), roads["head"].to_numpy(np.int32)
    graph = sparse.csr_array((np.clip(lengths / usual, 0.2, 5), ends), (nodes, nodes))  # so that no road rules the page
    rows = [csgraph.dijkstra(graph, directed=False, indices=path[0])]
    joined = np.flatnonzero(np.isfinite(rows[0]))
    for _ in range(min(PIVOTS, len(joined)) - 1):
        rows.append(csgraph.dijkstra(graph, directed=False, indices=joined[np.min(rows, axis=0)[joined].argmax()]))
    squares = np.array(rows)[:, joined] ** 2
    squares -= squares.mean(axis=0)
    squares -= squares.mean(axis=1, keepdims=True)
    _, sizes, axes = np.linalg.svd(squares, full_matrices=False)
    points = np.full((nodes, 2), np.nan)
    points[joined] = (np.sqrt(sizes[:2, None]) * axes[:2]).T
    if len(joined) > MOST_TANGLED and (sizes[:2] ** 2).sum() < FLAT * (sizes**2).sum():
        points[joined] = _between_ends(sparse.csr_array((lengths, ends), graph.shape), path, joined, np.sign(axes[0]))
    elif 2 < len(joined) <= MOST_RELAXED:
        points[joined] = _relaxed(points[joined], csgraph.dijkstra(graph, directed=False, indices=joined)[:, joined])
    return points


def _between_ends(graph: sparse.csr_array, path: np.ndarray, joined: np.ndarray, sides: np.ndarray) -> np.ndarray:
    """For a tangle: along the page by which end of the route is nearer, and off the middle by rank of the detour."""
    ends = path[0], path[len(path) // 2 if path[0] == path[-1] else -1]
    near, far = csgraph.dijkstra(graph, directed=False, indices=ends)[:, joined]
    detours = (near + far).astype(np.float32)  # so that rounding parts no equals
    return np.c_[near - far, sides * np.sqrt(np.searchsorted(np.sort(detours), detours))]


def _relaxed(points: np.ndarray, distances: np.ndarray) -> np.ndarray:
    """Part the nodes that scaling put on one spot: each moves to where the others would have it, the near ones most."""
    spots = points @ [1, 1j] + 0.1 * np.exp(1j * np.arange(len(points)))
    weights = 1 / np.where(distances > 0, distances, np.inf) ** 2
    for _ in range(RELAXATIONS):
        wished = spots + distances * np.exp(1j * np.angle(spots[:, None] - spots))
        spots = (spots + (weights * wished).sum(axis=1) / weights.sum(axis=1)) / 2
    return np.c_[spots.real, spots.imag]
