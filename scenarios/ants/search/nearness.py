"""How near an edge is to being in a spanning tree that has been made to look like a tour.

Held and Karp put a penalty on each city, which changes every tour by the same amount, and raise it where the least
spanning tree has more than two edges. An edge's nearness (Helsgaun's α) is what forcing it into that tree would cost.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from learners.colonies.kernels import Index, kernel
from scenarios.ants.problem.circuit import Circuit
from scenarios.ants.problem.distances import measure
from scenarios.ants.search.neighbours import Edges

FIRST_STEP, LAST_STEP = 0.4, 0.01  # as shares of a city's usual edge
MOMENTUM = 0.6
CLUSTER_STEP = 0.3
WIDEST = 1e3  # in usual edges: a penalty for a length that stands for "never" would round off all the others


class _Forest(NamedTuple):
    """Kruskal's sets. Paths are not compressed, so each link remembers the edge that made it."""

    parent: np.ndarray
    size: np.ndarray
    joined_at: np.ndarray  # that edge's cost; infinite for a root
    degree: np.ndarray


def penalties_and_nearness(
    circuit: Circuit, edges: Edges, steps: int, hurry: Callable[[], float]
) -> tuple[np.ndarray, np.ndarray]:
    """The node penalties for entering and for leaving each city, and the nearness of each edge.

    `hurry` gives the share of its time that the ascent has used; the steps shrink to keep up with it.
    """
    size, (tails, heads) = circuit.size, edges
    lengths = measure(circuit.distances, tails, heads)
    rebates = np.zeros((size, 2))
    if circuit.directed:
        rebates[: len(circuit.problem)] = np.column_stack([circuit.assignment.entering, circuit.assignment.leaving])
        lengths = np.where(
            lengths < circuit.distances.penalty, lengths - rebates[tails, 1] - rebates[heads, 0], lengths
        )
        lengths[lengths < 1e-9 * np.median(np.abs(rebates))] = 0
        # Each city becomes an entrance and an exit, which are always joined.
        tails, heads = np.append(tails + size, np.arange(size) + size), np.append(heads, np.arange(size))
        lengths = np.append(lengths, np.full(size, -np.inf))
    nodes = size * (1 + circuit.directed)
    tails, heads = tails.astype(Index), heads.astype(Index)
    forest = _Forest(np.empty(nodes, Index), np.empty(nodes, Index), np.empty(nodes), np.empty(nodes))
    usual = _usual_lengths(circuit, tails, heads, lengths, nodes)
    clusters, gaps = _clusters(tails, heads, lengths, 2 * np.median(usual), circuit.distances.penalty, nodes)
    members = clusters.T.tocsr()
    penalties, push, wanted = np.zeros(nodes), np.zeros(nodes), np.full(nodes, 2.0)
    # A tree has one edge fewer than a tour, so the likeliest edge of all is taken as given.
    given = np.argmin(lengths[: len(edges[0])] / np.minimum(usual[tails], usual[heads])[: len(edges[0])])
    wanted[[tails[given], heads[given]]] = 1
    for step in range(steps):
        progress = max(step / steps, hurry())
        if progress >= 1:
            break
        _span(forest, tails, heads, _add_penalties(lengths, tails, heads, penalties))
        push += (1 - MOMENTUM) * (forest.degree - wanted - push)
        together = members @ (CLUSTER_STEP * gaps * (clusters @ push).clip(-1, 2))
        penalties += FIRST_STEP * (LAST_STEP / FIRST_STEP) ** progress * (usual * push + together)
    costs = _add_penalties(lengths, tails, heads, penalties)
    _span(forest, tails, heads, costs)
    nearness = costs[: len(edges[0])]
    _subtract_bottlenecks(forest, tails, heads, nearness)
    nearness[given] = 0
    return np.column_stack([penalties[:size], penalties[-size:]]) - rebates, nearness


def rising(costs: np.ndarray) -> np.ndarray:
    """An `argsort` to single precision, several times as fast, with ties in their first order."""
    bits = costs.astype(np.float32).view(np.int32)
    keys = (bits ^ (bits >> 31 & 0x7FFFFFFF)).astype(np.int64) << 32
    keys |= np.arange(len(costs))
    keys.sort()
    return keys.astype(Index)


def _add_penalties(lengths: np.ndarray, tails: np.ndarray, heads: np.ndarray, penalties: np.ndarray) -> np.ndarray:
    return lengths + penalties.take(tails) + penalties.take(heads)


def _usual_lengths(
    circuit: Circuit, tails: np.ndarray, heads: np.ndarray, lengths: np.ndarray, nodes: int
) -> np.ndarray:
    """The geometric mean of the edges at each node, so that penalties suit dense and sparse parts alike."""
    real = circuit.ordinary(lengths)
    ends, logs = np.append(tails[real], heads[real]), np.tile(np.log(lengths[real]), 2)
    overall = logs.mean() if len(logs) else 0.0
    usual = np.exp((np.bincount(ends, logs, nodes) + overall / 10) / (np.bincount(ends, minlength=nodes) + 1 / 10))
    return usual.clip(max=WIDEST * np.median(usual))


def _clusters(
    tails: np.ndarray, heads: np.ndarray, lengths: np.ndarray, gap: float, penalty: float, nodes: int
) -> tuple[csr_array, np.ndarray]:
    """A row for each group of nodes that a gap cuts off, for gaps of doubling width; and those gaps.

    A tour must enter and leave such a group, which takes a penalty on all of it that no one node would ever ask for.
    """
    group, rows, columns = np.arange(nodes), [np.zeros(0, int)], [np.zeros(0, int)]
    gaps: list[float] = []
    tails, heads, lengths = (column[lengths < penalty] for column in (tails, heads, lengths))
    widest = WIDEST * gap
    while len(lengths) and gap < widest:
        short = lengths <= gap
        graph = csr_array((np.ones(short.sum()), (group[tails[short]], group[heads[short]])), (group.max() + 1,) * 2)
        group = connected_components(graph, directed=False)[1][group]
        inside = np.flatnonzero(np.bincount(group)[group] <= nodes // 2)
        rows.append(len(gaps) + group[inside])
        columns.append(inside)
        gaps += [gap] * (group.max() + 1)
        tails, heads, lengths = (column[group[tails] != group[heads]] for column in (tails, heads, lengths))
        gap = max(2 * gap, lengths.min(initial=np.inf) / 2)
    entries = np.concatenate(rows), np.concatenate(columns)
    return csr_array((np.ones(len(entries[0])), entries), (len(gaps), nodes)), np.array(gaps)


def _span(forest: _Forest, tails: np.ndarray, heads: np.ndarray, costs: np.ndarray) -> None:
    _kruskal(forest, tails, heads, costs, rising(costs))


@kernel
def _kruskal(forest: _Forest, tails: np.ndarray, heads: np.ndarray, costs: np.ndarray, order: np.ndarray) -> None:
    parent, size, joined_at, degree = forest
    for node in range(len(parent)):
        parent[node], size[node], joined_at[node], degree[node] = node, 1, np.inf, 0
    for edge in order:
        a, b = parent[parent[tails[edge]]], parent[parent[heads[edge]]]
        while parent[a] != a or parent[b] != b:
            a, b = parent[a], parent[b]
        if a != b:
            small, large = (a, b) if size[a] < size[b] else (b, a)
            parent[small], joined_at[small] = large, costs[edge]
            size[large] += size[small]
            degree[tails[edge]] += 1
            degree[heads[edge]] += 1


@kernel
def _subtract_bottlenecks(forest: _Forest, tails: np.ndarray, heads: np.ndarray, costs: np.ndarray) -> None:
    """Take from each edge the dearest one on the tree's path between its ends."""
    for edge in range(len(costs)):
        a, b, dearest = tails[edge], heads[edge], -np.inf
        while a != b:
            a, b = (a, b) if forest.size[a] < forest.size[b] else (b, a)
            a, dearest = forest.parent[a], max(dearest, forest.joined_at[a])
        costs[edge] = max(costs[edge] - dearest, 0.0) if dearest > -np.inf else costs[edge]
