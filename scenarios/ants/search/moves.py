"""Sequential exchanges of edges, of which 2-opt, Or-opt, 3-opt and Lin-Kernighan moves are all cases.

A move lists cities t0, t1, t2... It removes t0-t1, t2-t3 and so on, and adds t1-t2, t3-t4 and so on, back to t0.
In a directed tour t1 is the city before t0, and t3 the one before t2, so no stretch is ever reversed.
"""

from typing import NamedTuple

import numpy as np

from learners.colonies.kernels import Index, inlined, kernel, signed
from scenarios.ants.problem.distances import Distances, distance
from scenarios.ants.search.tours import FIXED, Splice, Tour, new_splice, new_tour, reorder

MOST_EDGES = 50


class Costs(NamedTuple):
    """An edge costs its length, and the node penalties at both ends, which change no comparison of tours."""

    distances: Distances
    penalties: np.ndarray  # for entering each city, and for leaving it
    fixed: np.ndarray
    directed: bool


class Move(NamedTuple):
    ends: np.ndarray  # t0, t1, t2...
    sides: np.ndarray  # which of its links each end gives up
    cuts: np.ndarray  # where in the tour each removed edge is
    in_order: np.ndarray  # the earlier end of each, in the tour's order
    mates: np.ndarray  # for each end, the other end of its piece of the tour


class Queue(NamedTuple):
    """Cities, first in and first out, and each at most once."""

    cities: np.ndarray
    holds: np.ndarray
    front: np.ndarray  # this and `size` hold one number each
    size: np.ndarray


class Editor(NamedTuple):
    """A tour, and all the room that is needed to change it."""

    tour: Tour
    move: Move
    splice: Splice
    awake: Queue  # the cities whose don't-look bit is off
    touched: Queue  # the cities whose links have changed: the undo log


def new_editor(cities: int) -> Editor:
    def queue() -> Queue:
        return Queue(np.zeros(cities, Index), np.zeros(cities, bool), np.zeros(1, np.int64), np.zeros(1, np.int64))

    move = Move(*np.zeros((5, 2 * MOST_EDGES + 2), Index))
    return Editor(new_tour(cities), move, new_splice(cities), queue(), queue())


@inlined
def push(queue: Queue, city: int) -> None:
    if not queue.holds[city]:
        back = queue.front[0] + queue.size[0]
        queue.cities[back if back < len(queue.cities) else back - len(queue.cities)] = city
        queue.holds[city] = True
        queue.size[0] += 1


@inlined
def pop(queue: Queue) -> int:
    city = signed(queue.cities[queue.front[0]])
    queue.holds[city] = False
    queue.size[0] -= 1
    queue.front[0] = queue.front[0] + 1 if queue.size[0] and queue.front[0] + 1 < len(queue.cities) else 0
    return city


@inlined
def cost_of(costs: Costs, a: int, b: int) -> float:
    return distance(costs.distances, a, b) + (costs.penalties[a, 1] + costs.penalties[b, 0])


@kernel
def link_up(editor: Editor, costs: Costs) -> None:
    """Make the links follow the tour's `order`, and wake every city."""
    tour = editor.tour
    for place in range(len(tour.order)):
        a, b = signed(tour.order[place - 1]), signed(tour.order[place])
        cost = (
            FIXED if costs.fixed[a, 1] == b or (costs.fixed[a, 0] == b and not costs.directed) else cost_of(costs, a, b)
        )
        tour.links.neighbour[a, 1], tour.links.neighbour[b, 0] = b, a
        tour.links.cost[a, 1] = tour.links.cost[b, 0] = cost
        tour.place[b] = place
        push(editor.awake, b)


@kernel
def closes(place: np.ndarray, move: Move, edges: int) -> bool:
    """Whether exchanging the move's first `edges` edges would leave one cycle."""
    ends, cuts, in_order, mates = move.ends, move.cuts, move.in_order, move.mates
    for edge in range(edges):
        a, b = signed(place[ends[2 * edge]]), signed(place[ends[2 * edge + 1]])
        cuts[edge] = a if b - a == 1 or a - b > 1 else b
    for edge in range(edges):
        rank = 0
        for other in range(edges):
            rank += cuts[other] < cuts[edge]
        in_order[rank] = 2 * edge + (place[ends[2 * edge]] != cuts[edge])
    begins = Index(in_order[edges - 1] ^ 1)
    for rank in range(edges):
        mates[begins], mates[in_order[rank]] = in_order[rank], begins
        begins = Index(in_order[rank] ^ 1)
    end, pieces = mates[0], 1
    while end != 2 * edges - 1:
        end, pieces = mates[Index(end + 1 if end & 1 else end - 1)], pieces + 1
    return pieces == edges


@kernel
def exchange(editor: Editor, costs: Costs, edges: int, loop: int) -> None:
    """Make a move that leaves one cycle, and wake the cities at its ends. It closes up after every `loop` edges."""
    links, ends, sides = editor.tour.links, editor.move.ends, editor.move.sides
    for end in range(2 * edges):
        sides[end] = links.neighbour[ends[end], 1] == ends[end ^ 1]
    for end in range(1, 2 * edges, 2):
        onward = end + 1 if (end + 1) % (2 * loop) else end + 1 - 2 * loop
        a, b = signed(ends[end]), signed(ends[onward])
        links.neighbour[a, sides[end]], links.neighbour[b, sides[onward]] = b, a
        links.cost[a, sides[end]] = links.cost[b, sides[onward]] = cost_of(costs, a, b)
    distinct = signed(0)
    for end in range(2 * edges):
        city = signed(ends[end])
        push(editor.awake, city)
        push(editor.touched, city)
        repeated = False
        for earlier in range(distinct):
            repeated |= editor.move.mates[earlier] == city
        editor.move.mates[distinct] = city
        distinct += not repeated
    reorder(editor.tour, links.neighbour, editor.move.mates, distinct, editor.splice, distinct > 0)
