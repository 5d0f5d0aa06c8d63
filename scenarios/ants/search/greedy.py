"""A first tour: take the best edges that fit, then join up the pieces."""

import numpy as np

from learners.colonies.kernels import Index, kernel, signed
from scenarios.ants.problem.circuit import Circuit
from scenarios.ants.problem.distances import NO_CITY, measure
from scenarios.ants.search.candidates import Candidates
from scenarios.ants.search.nearness import rising
from scenarios.ants.search.neighbours import nearest_edges

NEAREST, MOST_EDGES = 5, 200_000  # from each end of a piece, at first; and from all of them, beyond which no more


def greedy_tour(circuit: Circuit, candidates: Candidates) -> np.ndarray:
    """The cities in order. It has every fixed edge."""
    directed, penalties = circuit.directed, candidates.penalties
    links, far_end = np.full((circuit.size, 2), NO_CITY), np.arange(circuit.size)
    bound, sides = np.nonzero(circuit.fixed[:, int(directed) :] != NO_CITY)
    pieces = circuit.size - _join(links, far_end, bound.copy(), circuit.fixed[bound, sides + directed], directed)
    if directed:
        following = circuit.assignment.following
        pieces -= _join(links, far_end, np.arange(len(following)), following, directed)
    useful = (candidates.tail != circuit.depot) & (candidates.head != circuit.depot)
    useful &= (candidates.tail < candidates.head) | directed
    tails, heads, lengths = candidates.tail[useful], candidates.head[useful], candidates.length[useful]
    nearest, first = NEAREST, True
    while True:
        order = rising(lengths + penalties[tails, 1] + penalties[heads, 0])
        added = _join(links, far_end, tails[order], heads[order], directed)
        pieces -= added
        if pieces == 1:
            break
        if 10 * added < pieces and pieces * nearest < MOST_EDGES and not first:
            nearest *= 4  # all the ends want the same few cities, as round a hub
        first = False
        exits, entrances = (np.flatnonzero(links[:, side if directed else 1] == NO_CITY) for side in (1, 0))
        tails, heads = nearest_edges(circuit, nearest, exits, entrances)
        lengths = measure(circuit.distances, tails, heads)
    order = np.empty(circuit.size, Index)
    _follow(links, int(np.argmax(links[:, 0 if directed else 1] == NO_CITY)), order)
    return order


@kernel
def _join(links: np.ndarray, far_end: np.ndarray, tails: np.ndarray, heads: np.ndarray, directed: bool) -> int:
    """Add each edge that joins the ends of two paths, and count them."""
    added = 0
    for edge in range(len(tails)):
        a, b = tails[edge], heads[edge]
        leaves = 1 if directed else signed(links[a, 0] != NO_CITY)
        enters = 0 if directed else signed(links[b, 0] != NO_CITY)
        if links[a, leaves] == NO_CITY and links[b, enters] == NO_CITY and far_end[a] != b:
            links[a, leaves], links[b, enters] = b, a
            first, last = far_end[a], far_end[b]
            far_end[first], far_end[last] = last, first
            added += 1
    return added


@kernel
def _follow(links: np.ndarray, city: int, order: np.ndarray) -> None:
    previous = NO_CITY
    for place in range(len(order)):
        order[place] = city
        previous, city = city, links[city, 1] if links[city, 0] == previous else links[city, 0]
