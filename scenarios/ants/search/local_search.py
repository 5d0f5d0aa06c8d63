"""Local search: one depth-first search for an improving exchange, whose limits make it 2-opt, 3-opt or deeper."""

from typing import NamedTuple

import numpy as np

from learners.colonies.kernels import Index, inlined, kernel, signed
from scenarios.ants.problem.circuit import Circuit
from scenarios.ants.search.candidates import Candidates, typical
from scenarios.ants.search.moves import MOST_EDGES, Costs, Editor, Move, closes, cost_of, exchange, pop
from scenarios.ants.search.tours import FIXED, Links, Tour

ROUNDING = 1e-13
PLAIN_WIDTH = 10  # of neighbour lists that go by length alone


class Reach(NamedTuple):
    """Every move of up to `full` edges is tried. The most promising is then extended in the same way, up to `most`."""

    full: int
    most: int
    segment: int  # if not 0, a move of three edges must shift at most this many cities


REACHES = {"2opt": Reach(2, 2, 0), "oropt": Reach(3, 3, 3), "3opt": Reach(3, 3, 0), "lk": Reach(3, MOST_EDGES, 0)}
DIRECTED_LK = Reach(5, MOST_EDGES, 0)  # with no reversal, each edge has half as many ways on


class Search(NamedTuple):
    costs: Costs
    near: np.ndarray  # each city's neighbour list, by rising cost
    near_cost: np.ndarray  # each list ends with an infinite one
    reach: Reach
    tolerance: float  # a smaller gain is rounding error
    halt: np.ndarray  # one flag, which another thread may set


class Stack(NamedTuple):
    """For each edge of the move so far..."""

    gain: np.ndarray  # ...what has been removed, less what has been added
    cost: np.ndarray  # ...its cost, which is FIXED in the tour meanwhile so that it is not removed twice
    option: np.ndarray  # ...the next way on from it to try
    kept: np.ndarray  # the ends of the most promising move


def new_search(circuit: Circuit, candidates: Candidates, name: str, width: int, halt: np.ndarray) -> Search:
    """The neighbour lists hold each city's first `width` candidates, and one more on an open path, for its end."""
    near, cost = neighbour_lists(circuit, candidates, width + (not circuit.problem.closed))
    reach = DIRECTED_LK if name == "lk" and circuit.directed else REACHES[name]
    costs = Costs(circuit.distances, candidates.penalties, circuit.fixed, circuit.directed)
    tolerance = 1e-9 * typical(candidates.length, circuit) + ROUNDING * float(np.abs(candidates.penalties).max())
    return Search(costs, near, cost, reach, tolerance, halt)


def neighbour_lists(circuit: Circuit, candidates: Candidates, width: int) -> tuple[np.ndarray, np.ndarray]:
    """The `near` and `near_cost` of a search."""
    tail, head, penalties = candidates.tail, candidates.head, candidates.penalties
    slot = np.arange(len(tail)) - np.searchsorted(tail, np.arange(circuit.size))[tail]
    tail, head, length, slot = (column[slot < width] for column in (tail, head, candidates.length, slot))
    near, cost = np.zeros((circuit.size, width + 1), Index), np.full((circuit.size, width + 1), np.inf)
    near[tail, slot], cost[tail, slot] = head, length + (penalties[tail, 1] + penalties[head, 0])
    by_cost = np.argsort(cost, kind="stable")
    return np.take_along_axis(near, by_cost, 1), np.take_along_axis(cost, by_cost, 1)


def new_stack() -> Stack:
    gain, cost = np.zeros((2, MOST_EDGES + 1))
    return Stack(gain, cost, np.zeros(MOST_EDGES + 1, Index), np.zeros(2 * MOST_EDGES + 2, Index))


@kernel
def improve(editor: Editor, stack: Stack, search: Search, settled: np.ndarray) -> None:
    """Make improving moves until no city is awake. None begins by removing an edge that `settled` has too."""
    neighbour, ends = editor.tour.links.neighbour, editor.move.ends
    while editor.awake.size[0] and not search.halt[0]:
        city = pop(editor.awake)
        for side in range(2):
            other = signed(neighbour[city, side])
            first, second = (other, city) if side or not search.costs.directed else (city, other)
            if len(settled) and (settled[city, 0] == other or settled[city, -1] == other):
                continue
            ends[0], ends[1] = first, second
            edges = _find_move(editor.tour, editor.move, stack, search)
            if edges:
                exchange(editor, search.costs, edges, edges)
                break


@inlined
def _find_move(tour: Tour, move: Move, stack: Stack, search: Search) -> int:
    """The number of edges of an improving move that starts with the two ends given, or 0."""
    edges, found = signed(1), 0
    _take_out(tour.links, move.ends, stack, edges, 0.0)
    while True:
        ceiling = min(edges + search.reach.full - 1, search.reach.most)
        found, promise = _extend(tour, move, stack, search, edges, ceiling)
        if found or promise == 0:
            break
        while edges < ceiling:
            move.ends[2 * edges], move.ends[2 * edges + 1] = stack.kept[2 * edges], stack.kept[2 * edges + 1]
            edges += 1
            _take_out(tour.links, move.ends, stack, edges, 0.0)
        stack.gain[edges] = promise
    for edge in range(1, max(edges + 1, found)):
        _put_back(tour.links, move.ends, stack, edge)
    return found


@inlined
def _extend(tour: Tour, move: Move, stack: Stack, search: Search, floor: int, ceiling: int) -> tuple[int, float]:
    """Try each way to lengthen a move from `floor` edges to `ceiling`, and return the size of the first that improves.

    Failing that, return 0 and the highest gain, before closing, of those that close. That one is in `stack.kept`.
    """
    links, ends, directed = tour.links, move.ends, search.costs.directed
    origin, edges, promise = signed(ends[0]), floor, 0.0 if ceiling < search.reach.most else np.inf
    while True:
        last, option = ends[Index(2 * edges - 1)], stack.option[Index(edges)]
        slot, side = Index(option >> 1), Index(option & 1)
        added = stack.gain[Index(edges)] - search.near_cost[last, slot]
        if not added > search.tolerance:  # the radius cut-off
            if edges == floor:
                return 0, promise if promise < np.inf else 0.0
            _put_back(links, ends, stack, edges)
            edges -= 1
            continue
        city = search.near[last, slot]
        linked = city == links.neighbour[last, 1] or (city == links.neighbour[last, 0] and not directed)
        stack.option[Index(edges)] = option + 1 + (directed or linked)
        onward, gain = signed(links.neighbour[city, side]), added + links.cost[city, side]
        if linked or gain == FIXED:
            continue
        ends[Index(2 * edges)], ends[Index(2 * edges + 1)] = city, onward
        closed = gain - cost_of(search.costs, onward, origin)
        improves = closed > search.tolerance + ROUNDING * gain
        promising = edges + 1 == ceiling and gain > promise
        if (improves or promising) and onward != origin and closes(tour.place, move, edges + 1):
            if improves and _is_allowed(move, stack, search.reach.segment, edges + 1, closed, len(tour.place)):
                return edges + 1, 0.0
            if promising:
                promise = gain
                for end in range(2 * floor, 2 * ceiling):
                    stack.kept[end] = ends[end]
        if edges + 1 < ceiling:
            edges += 1
            _take_out(links, ends, stack, edges, added)


@inlined
def _take_out(links: Links, ends: np.ndarray, stack: Stack, edge: int, gain: float) -> None:
    a, b = ends[2 * edge - 2], ends[2 * edge - 1]
    side, other_side = Index(links.neighbour[a, 1] == b), Index(links.neighbour[b, 1] == a)
    stack.cost[edge], stack.gain[edge], stack.option[edge] = links.cost[a, side], gain + links.cost[a, side], 0
    links.cost[a, side] = links.cost[b, other_side] = FIXED


@inlined
def _put_back(links: Links, ends: np.ndarray, stack: Stack, edge: int) -> None:
    a, b = ends[2 * edge - 2], ends[2 * edge - 1]
    links.cost[a, Index(links.neighbour[a, 1] == b)] = stack.cost[edge]
    links.cost[b, Index(links.neighbour[b, 1] == a)] = stack.cost[edge]


@inlined
def _is_allowed(move: Move, stack: Stack, segment: int, edges: int, gain: float, cities: int) -> bool:
    """Whether a move that closes is within reach, and gains more than huge lengths along it could have rounded off."""
    for edge in range(1, edges):
        if ROUNDING * stack.gain[edge] > gain:
            return False
    if segment == 0 or edges == 2:
        return True
    a, b, c = signed(move.cuts[0]), signed(move.cuts[1]), signed(move.cuts[2])
    return min(abs(a - b), abs(b - c), abs(a - c), cities - max(a, b, c) + min(a, b, c)) <= segment
