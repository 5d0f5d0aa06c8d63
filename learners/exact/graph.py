"""What can follow what: the questions about a model that its probabilities' sizes do not affect."""

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph


def moves(matrix: sparse.csr_array, policy: np.ndarray) -> sparse.csr_array:
    """The rows of one policy."""
    return matrix[np.arange(len(policy)) * (matrix.shape[0] // len(policy)) + policy]


def distances(matrix: sparse.csr_array, goals: np.ndarray) -> np.ndarray:
    """The fewest steps from each state to one of `goals`, by any actions and with the best of luck."""
    nodes = matrix.shape[1]
    starts = matrix.indptr[:: matrix.shape[0] // (nodes - 1)]
    graph = sparse.csr_array((matrix.data, matrix.indices, np.r_[starts, starts[-1:]]), (nodes, nodes))
    return np.asarray(csgraph.dijkstra(graph.T, indices=goals, unweighted=True, min_only=True))


def toward(matrix: sparse.csr_array, away: np.ndarray) -> np.ndarray:
    """A policy that is sure to arrive, given finite `distances`: of the actions that may lead nearer, the likeliest."""
    states = matrix.shape[1] - 1
    rows = np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))
    nearer = away[matrix.indices] < away[rows // (matrix.shape[0] // states)]
    return np.bincount(rows, matrix.data * nearer, matrix.shape[0]).reshape(states, -1).argmax(axis=1)


def closed_classes(chain: sparse.csr_array) -> list[np.ndarray]:
    """The sets of states that a policy's `moves` never leave, and within which each state leads to each."""
    edges = chain[:, :-1].tocoo()
    _, labels = csgraph.connected_components(edges, connection="strong")
    left = labels[edges.row[labels[edges.row] != labels[edges.col]]]
    closed = np.flatnonzero(~np.isin(labels, left))
    closed = closed[np.argsort(labels[closed], kind="stable")]
    return np.split(closed, np.flatnonzero(np.diff(labels[closed])) + 1)
