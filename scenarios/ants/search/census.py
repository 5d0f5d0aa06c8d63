"""How many tours of a population use each candidate edge: the trails of the default colony."""

from typing import NamedTuple

import numpy as np
from scipy.special import xlogy

from learners.colonies.kernels import inlined, kernel, signed
from learners.colonies.trails import NO_EDGE, Trails


class Census(NamedTuple):
    """`first`, `head` and `twin` are those of `Trails`. An edge that is not a candidate always counts as unused."""

    first: np.ndarray
    head: np.ndarray
    twin: np.ndarray
    users: np.ndarray
    margins: np.ndarray  # what one more user adds to n log n
    directed: bool


def new_census(trails: Trails, most_tours: int, directed: bool) -> Census:
    counts, users = np.arange(most_tours + 3), np.zeros(len(trails.head), np.int32)
    return Census(
        trails.first, trails.head.astype(np.int32), trails.twin, users, np.diff(xlogy(counts, counts)), directed
    )


@kernel
def count_tour(census: Census, order: np.ndarray) -> None:
    for place in range(len(order)):
        tally(census, signed(order[place - 1]), signed(order[place]), signed(1))


@inlined
def tally(census: Census, a: int, b: int, change: int) -> None:
    edge = _edge(census, a, b)
    if edge != NO_EDGE:
        census.users[edge] += change
        if not census.directed:
            census.users[census.twin[edge]] += change


@inlined
def crowding(census: Census, a: int, b: int, change: int) -> float:
    """What one more user of an edge, or one fewer, adds to the sum of n log n over all edges."""
    edge = _edge(census, a, b)
    users = 0 if edge == NO_EDGE else census.users[edge]
    return census.margins[users] if change > 0 else -census.margins[max(users - 1, 0)]


@inlined
def _edge(census: Census, a: int, b: int) -> int:
    tail, head = (a, b) if census.directed or a < b else (b, a)  # a path's depot is last, and has every city to search
    for edge in range(census.first[tail], census.first[tail + 1]):
        if census.head[edge] == head:
            return edge
    return NO_EDGE
