"""What ants leave at the nodes: the shortest way that they have walked from each stop, and to each stop.

A signpost changes only when an ant crosses a road at its node, and then only by that road. A leg runs from a source to
a target, and is known once some node has a signpost for each of the two. Following those splices together stretches
that different ants walked.
"""

import math
from typing import NamedTuple

import numpy as np

from learners.colonies.kernels import inlined, kernel
from learners.colonies.trails import NO_EDGE
from scenarios.routes.problem.itinerary import Itinerary, Leg
from scenarios.routes.problem.network import Network

SHORTER = 1 - 1e-12  # rounding in a sum of lengths is no improvement
NEWS = 1 - 1e-3  # a smaller correction is made, but does not keep the colony from settling
UNWANTED = -1.0  # as a leg's length, which nothing can then shorten


class Posts(NamedTuple):
    """A row for each node, and a column for each stop."""

    distance: np.ndarray
    edge: np.ndarray  # out of the node, on the way to that stop; to a source it is walked backwards


class Signposts(NamedTuple):
    head: np.ndarray
    twin: np.ndarray
    length: np.ndarray  # of each edge; infinite while it is closed
    behind: Posts  # from each source
    ahead: Posts  # to each target
    shortest: np.ndarray  # of each leg, by source and target
    meeting: np.ndarray  # the node whose two signposts give that length


def new_signposts(network: Network, itinerary: Itinerary) -> Signposts:
    """Only the stops themselves have signposts at first."""
    sources, targets, wanted = itinerary.sources, itinerary.targets, itinerary.wanted
    shape = len(network.ids), len(sources)
    behind, ahead = (Posts(np.full(shape, math.inf), np.full(shape, NO_EDGE, np.int32)) for _ in range(2))
    behind.distance[sources, range(len(sources))] = ahead.distance[targets, range(len(targets))] = 0
    shortest = np.where(wanted, np.where(np.equal.outer(sources, targets), 0, math.inf), UNWANTED)
    meeting = np.repeat(sources, len(targets)).reshape(wanted.shape)
    return Signposts(network.head, network.twin, network.length.copy(), behind, ahead, shortest, meeting)


@inlined
def note_crossing(signs: Signposts, edge: int) -> float:
    """Correct the signposts at both ends of the road that an ant crosses. Return the least distance that was news."""
    least = math.inf
    for way in (edge, signs.twin[edge]):
        back, length = signs.twin[way], signs.length[way]
        tail, head = signs.head[back], signs.head[way]
        for stop in range(len(signs.shortest)):
            since = signs.behind.distance[tail, stop] + length
            if since < SHORTER * signs.behind.distance[head, stop]:
                least = min(least, _write(signs.behind, head, stop, since, back))
                for target in range(len(signs.shortest)):
                    _note_meeting(signs, head, stop, target)
            until = signs.ahead.distance[head, stop] + length
            if until < SHORTER * signs.ahead.distance[tail, stop]:
                least = min(least, _write(signs.ahead, tail, stop, until, way))
                for source in range(len(signs.shortest)):
                    _note_meeting(signs, tail, source, stop)
    return least


@inlined
def _write(posts: Posts, node: int, stop: int, distance: float, edge: int) -> float:
    news = distance < NEWS * posts.distance[node, stop]
    posts.distance[node, stop], posts.edge[node, stop] = distance, edge
    return distance if news else math.inf


@inlined
def _note_meeting(signs: Signposts, node: int, source: int, target: int) -> None:
    through = signs.behind.distance[node, source] + signs.ahead.distance[node, target]
    if through < SHORTER * signs.shortest[source, target]:
        signs.shortest[source, target], signs.meeting[source, target] = through, node


@kernel
def retrace(signs: Signposts, path: np.ndarray) -> None:
    """Walk a path there and back, so that each node on it learns the way to both ends."""
    for step in range(2 * len(path)):
        note_crossing(signs, path[min(step, 2 * len(path) - 1 - step)])


@kernel
def _follow(head: np.ndarray, edges: np.ndarray, stop: int, node: int, path: np.ndarray) -> int:
    steps = 0
    while edges[node, stop] != NO_EDGE:
        path[steps] = edges[node, stop]
        node = head[path[steps]]
        steps += 1
    return steps


def signposted(signs: Signposts, leg: Leg) -> np.ndarray:
    """The edges of a known leg, with no loop in them."""
    (source, target), meeting, path = leg, signs.meeting[leg], np.empty(len(signs.ahead.edge), np.int64)
    back = path[: _follow(signs.head, signs.behind.edge, source, meeting, path)].copy()
    on = path[: _follow(signs.head, signs.ahead.edge, target, meeting, path)]
    _, at_back, at_on = np.intersect1d(signs.head[back], signs.head[on], assume_unique=True, return_indices=True)
    if len(at_back):  # the two halves touch: join them at the shared node that is nearest the source
        back, on = back[at_back.max() + 1 :], on[at_on[at_back.argmax()] + 1 :]
    return np.concatenate([signs.twin[back[::-1]], on])


def closeness(signs: Signposts, legs: list[Leg]) -> np.ndarray:
    """For pictures: 1 on a best route, falling to 0 where the best signposted route along an edge is 10% longer."""
    excess, tail = np.full(len(signs.head), math.inf), signs.head[signs.twin]
    for source, target in legs:
        if 0 < signs.shortest[source, target] < math.inf:
            through = signs.behind.distance[tail, source] + signs.length + signs.ahead.distance[signs.head, target]
            excess = np.minimum(excess, through / signs.shortest[source, target] - 1)
    return (1 - 10 * excess).clip(0, 1) ** 2


def take_down(signs: Signposts) -> None:
    """Remove the signposts that lead to a closed road. The rest stay, and may still meet."""
    closed = np.append(signs.length == math.inf, False)  # NO_EDGE reads the last
    for posts, shut in ((signs.behind, np.append(closed[signs.twin], False)), (signs.ahead, closed)):
        for distance, edge in zip(posts.distance.T, posts.edge.T, strict=True):
            misleading = shut[edge]
            onward = np.where(edge == NO_EDGE, np.arange(len(edge)), signs.head[edge])
            for _ in range(len(edge).bit_length()):  # each round looks twice as far along the signposts
                misleading, onward = misleading | misleading[onward], onward[onward]
            distance[misleading], edge[misleading] = math.inf, NO_EDGE
    for source, target in np.argwhere(signs.shortest != UNWANTED):
        through = signs.behind.distance[:, source] + signs.ahead.distance[:, target]
        signs.shortest[source, target], signs.meeting[source, target] = through.min(), through.argmin()
