"""Edge assembly (after Nagata's EAX): a tour takes edges from another, one alternating cycle at a time.

Exchanging the edges of a cycle leaves each city with two, but may split the tour into loops. Those are joined by
further cycles, or by the cheapest exchange of two edges.
"""

from typing import NamedTuple

import numpy as np

from learners.colonies.kernels import Index, inlined, kernel, new_dice, roll, signed
from scenarios.ants.search.census import Census, crowding, tally
from scenarios.ants.search.cycles import LONGEST_CYCLE, Cycles, ends_at, find_cycles, fits, new_cycles
from scenarios.ants.search.local_search import Search
from scenarios.ants.search.moves import cost_of
from scenarios.ants.search.tours import Links, Splice, Tour, copy_links, new_links, new_splice, reorder, sort_places

EDITS, TOUCHED, CYCLES = range(3)
NONE = -1
MOST_PARTNERS = 8  # further cycles that one may call on
REACH = 10  # a loop is joined within this many cities of an edit


class Workshop(NamedTuple):
    cycles: Cycles
    edits: np.ndarray  # rows of two cities, and +1 if the edge was added or -1 if it was removed
    touched: np.ndarray
    is_touched: np.ndarray
    before: Links  # of the touched cities
    loop_of: np.ndarray  # for each mark of the splice
    counts: np.ndarray  # of the EDITS, the TOUCHED cities and the CYCLES
    splice: Splice
    dice: np.ndarray


def new_workshop(cities: int, stream: np.random.Generator) -> Workshop:
    return Workshop(
        new_cycles(cities),
        np.zeros((2 * LONGEST_CYCLE + 4, 3), np.int64),
        np.zeros(cities, Index),
        np.zeros(cities, bool),
        new_links(cities),
        np.zeros(cities, np.int32),
        np.zeros(3, np.int64),
        new_splice(cities),
        new_dice(stream),
    )


@kernel
def assemble(
    tour: Tour, donor: Links, shop: Workshop, search: Search, census: Census, price: float, slack: float
) -> int:
    """Make each change that lowers length + `price` × crowding, and count them. One may add `slack` on its way."""
    links, changes = tour.links, 0
    shop.counts[CYCLES] = find_cycles(shop.cycles, links, donor, census, price, shop.dice)
    for cycle in range(shop.counts[CYCLES]):
        if search.halt[0] or not (
            shop.cycles.scores[cycle] < slack and fits(shop.cycles, cycle, links.neighbour, census.directed)
        ):
            continue
        kept = _exchange(tour, shop, search, census, price, slack, cycle) < -search.tolerance
        if kept:
            reorder(tour, links.neighbour, shop.touched, shop.counts[TOUCHED], shop.splice, kept)
            for edit in range(shop.counts[EDITS]):
                tally(census, shop.edits[edit, 0], shop.edits[edit, 1], shop.edits[edit, 2])
        for index in range(shop.counts[TOUCHED]):
            shop.is_touched[shop.touched[index]] = False
            if not kept:
                copy_links(shop.before, links, signed(shop.touched[index]))
        shop.counts[EDITS] = shop.counts[TOUCHED] = 0
        changes += kept
    return changes


@inlined
def _exchange(
    tour: Tour, shop: Workshop, search: Search, census: Census, price: float, slack: float, cycle: int
) -> float:
    """Edit the links by a cycle, and join the loops. Return the score, which is infinite if they stay apart."""
    cycles, score, partners = shop.cycles, 0.0, int(MOST_PARTNERS * roll(shop.dice))
    while shop.counts[EDITS] < LONGEST_CYCLE:
        if cycle != NONE:
            score += cycles.scores[cycle]
            for parity in range(2):
                for at in range(cycles.bounds[cycle] + parity, cycles.bounds[cycle + 1], 2):
                    a, b = ends_at(cycles, cycle, at)
                    _edit(tour.links, shop, search, a, b, 2 * parity - 1)
        loop = _smallest_loop(tour, shop)
        if loop == NONE:
            return score
        cycle = _partner(tour, shop, loop, slack - score, census.directed) if partners > 0 else NONE
        partners -= 1
        if cycle == NONE:
            score += _join_loop(tour, shop, search, loop, slack - score)
            if score == np.inf:
                break
            for edit in range(shop.counts[EDITS] - 4, shop.counts[EDITS]):
                score += price * crowding(census, shop.edits[edit, 0], shop.edits[edit, 1], shop.edits[edit, 2])
    return np.inf


@inlined
def _partner(tour: Tour, shop: Workshop, loop: int, most: float, directed: bool) -> int:
    """The cycle of least score, below `most`, that removes edges both in this loop and outside it."""
    cycles, best = shop.cycles, signed(NONE)
    for cycle in range(shop.counts[CYCLES]):
        if cycles.scores[cycle] < most:
            first, last, inside = cycles.bounds[cycle], cycles.bounds[cycle + 1], 0
            for at in range(first, last, 2):
                inside += _loop_at(shop, signed(tour.place[cycles.cities[at]])) == loop
            if 0 < 2 * inside < last - first and fits(cycles, cycle, tour.links.neighbour, directed):
                most, best = cycles.scores[cycle], cycle
    return best


@kernel
def _edit(links: Links, shop: Workshop, search: Search, a: int, b: int, change: int) -> None:
    """Remove the edge from `a` to `b`, which leaves each its own neighbour there, or add it in such a place."""
    edit = shop.counts[EDITS]
    shop.edits[edit, 0], shop.edits[edit, 1], shop.edits[edit, 2], shop.counts[EDITS] = a, b, change, edit + 1
    cost = cost_of(search.costs, a, b) if change > 0 else 0.0
    for way in range(2):
        city, other = (a, b) if way else (b, a)
        if not shop.is_touched[city]:
            shop.is_touched[city], shop.touched[shop.counts[TOUCHED]] = True, city
            shop.counts[TOUCHED] += 1
            copy_links(links, shop.before, city)
        side = way if search.costs.directed else signed(links.neighbour[city, 1] == (city if change > 0 else other))
        links.neighbour[city, side], links.cost[city, side] = other if change > 0 else city, cost


@inlined
def _smallest_loop(tour: Tour, shop: Workshop) -> int:
    """Mark the touched cities, and number the loop of each. Return the smallest, or NONE if there is only one."""
    order, neighbour, marks, mark_of = tour.order, tour.links.neighbour, shop.splice.marks, shop.splice.mark_of
    count, size, loops, smallest, fewest = shop.counts[TOUCHED], len(order), 0, 0, len(order)
    sort_places(tour, shop.touched, count, shop.splice)
    for mark in range(count):
        shop.loop_of[mark] = NONE
    for first in range(count):
        if shop.loop_of[first] != NONE:
            continue
        mark, cities, previous = signed(first), 0, neighbour[order[marks[first]], 0]
        while shop.loop_of[mark] == NONE:
            shop.loop_of[mark], here = loops, signed(marks[mark])
            city = order[here]
            onward = neighbour[city, 1] if neighbour[city, 0] == previous else neighbour[city, 0]
            if shop.is_touched[onward]:
                mark, previous, cities = signed(mark_of[onward]), city, cities + 1
            else:
                way = -1 if order[here - 1] == onward else 1
                mark = (mark + way + count) % count
                previous = order[(marks[mark] - way + size) % size]
                cities += (way * (marks[mark] - here)) % size
        if cities < fewest:
            smallest, fewest = loops, cities
        loops += 1
    return smallest if loops > 1 else NONE


@inlined
def _join_loop(tour: Tour, shop: Workshop, search: Search, loop: int, most: float) -> float:
    """Join it to another by exchanging an edge of each. Return what that adds, or infinity if not less than `most`."""
    links, marks, size, count = tour.links, shop.splice.marks, len(tour.order), shop.counts[TOUCHED]
    directed, least, ends = search.costs.directed, most, (0, 0, 0, 0)
    for mark in range(count):
        first, step = signed(marks[mark]), 0
        stretch = (marks[mark + 1] if mark + 1 < count else marks[0] + size) - first
        while step < stretch and shop.loop_of[mark] == loop:
            a = signed(tour.order[first + step if first + step < size else first + step - size])
            step = max(step + 1, stretch - REACH) if step >= REACH else step + 1
            limit = max(links.cost[a, 0], links.cost[a, 1]) + max(least, 0.0)
            for slot in range(search.near.shape[1] - 1):
                if search.near_cost[a, slot] > limit:
                    break
                b = signed(search.near[a, slot])
                if 0 <= signed(tour.place[b]) - first < stretch or _loop_at(shop, signed(tour.place[b])) == loop:
                    continue
                for sides in range(1 if directed else 4):
                    side, other_side = 1 - (sides & 1), sides >> 1
                    after, before = signed(links.neighbour[a, side]), signed(links.neighbour[b, other_side])
                    added = search.near_cost[a, slot] - links.cost[a, side] - links.cost[b, other_side]
                    added += cost_of(search.costs, before, after)
                    if added < least:
                        least, ends = added, (a, after, before, b)
    if not least < most:
        return np.inf
    a, after, before, b = ends
    for change, tail, head in ((-1, a, after), (-1, before, b), (1, a, b), (1, before, after)):
        _edit(links, shop, search, tail, head, change)
    return least


@inlined
def _loop_at(shop: Workshop, place: int) -> int:
    """That of the last mark at or before this place."""
    low, high = signed(0), shop.counts[TOUCHED]
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if shop.splice.marks[middle] <= place else (low, middle)
    return shop.loop_of[low - 1 if low else shop.counts[TOUCHED] - 1]
