"""Candidate lists: the only edges that carry trails, and the only ones that a search tries first."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from learners.colonies.edges import twins_of
from learners.colonies.trails import Trails, new_trails
from scenarios.ants.problem.circuit import Circuit
from scenarios.ants.problem.distances import NO_CITY, measure
from scenarios.ants.search.nearness import penalties_and_nearness, rising
from scenarios.ants.search.neighbours import Edges, joined


class Candidates(NamedTuple):
    """Edges in order of their tails, and the best first for each. Unless directed, each is there both ways."""

    tail: np.ndarray
    head: np.ndarray
    length: np.ndarray
    badness: np.ndarray  # what they are ranked by: length, nearness or use
    penalties: np.ndarray

    def trails(self, circuit: Circuit, appeal: np.ndarray, alpha: float) -> Trails:
        twin = None if circuit.directed else twins_of(self.tail, self.head)
        return new_trails(circuit.size, self.tail, self.head, appeal, twin, alpha)


def by_length(circuit: Circuit, edges: Edges) -> Candidates:
    tail, head = edges if circuit.directed else joined((np.minimum(*edges), np.maximum(*edges)))
    length = measure(circuit.distances, tail, head)
    return _ranked(circuit, Candidates(tail, head, length, length, np.zeros((circuit.size, 2))))


def by_nearness(circuit: Circuit, edges: Edges, steps: int, hurry: Callable[[], float]) -> Candidates:
    penalties, nearness = penalties_and_nearness(circuit, edges, steps, hurry)
    return _ranked(circuit, Candidates(*edges, measure(circuit.distances, *edges), nearness, penalties))


def by_use(circuit: Circuit, given: Candidates, neighbours: list[np.ndarray]) -> Candidates:
    """These and any other edges of some tours, whose cities have these `neighbours`, the most used first."""
    heads = np.hstack([links[:, int(circuit.directed) :] for links in neighbours])
    used, users = np.unique(np.arange(circuit.size, dtype=np.int64)[:, None] << 32 | heads, return_counts=True)
    edges = np.concatenate([used, given.tail.astype(np.int64) << 32 | given.head])
    edges, first = np.unique(edges, return_index=True)
    ranks = np.append(-users, np.arange(len(given.tail)))[first]  # the unused keep their order
    order = np.lexsort((ranks, edges >> 32))
    tail, head = edges[order] >> 32, edges[order] & 0xFFFFFFFF
    return Candidates(tail, head, measure(circuit.distances, tail, head), ranks[order], given.penalties)


def typical(lengths: np.ndarray, circuit: Circuit) -> float:
    """The median of those that are ordinary."""
    real = lengths[circuit.ordinary(lengths)]
    return float(np.median(real)) if len(real) else 1.0


def _ranked(circuit: Circuit, given: Candidates) -> Candidates:
    tail, head, length, badness, penalties = given
    if circuit.depot != NO_CITY:  # any city may end an open path, and that is as good as a middling edge
        cities, middling = np.arange(circuit.depot), typical(length, circuit)
        depots, penalties[circuit.depot] = np.full(len(cities), circuit.depot), middling * penalties.any()
        tails, heads = ([cities, depots], [depots, cities]) if circuit.directed else ([cities], [depots])
        tail, head = np.concatenate([tail, *tails]), np.concatenate([head, *heads])
        added = len(tail) - len(length)
        length, badness = np.append(length, np.zeros(added)), np.append(badness, [typical(badness, circuit)] * added)
    order = rising(length + penalties[tail, 1] + penalties[head, 0])
    order = order[rising(badness[order])]
    tail, head, length, badness = tail[order], head[order], length[order], badness[order]
    if not circuit.directed:
        tail, head = np.column_stack([tail, head]).ravel(), np.column_stack([head, tail]).ravel()
        length, badness = np.repeat(length, 2), np.repeat(badness, 2)
    order = rising(tail)
    return Candidates(tail[order], head[order], length[order], badness[order], penalties)
