"""The edges that two tours do not share, divided into cycles that use the two tours by turns."""

from typing import NamedTuple

import numpy as np

from learners.colonies.kernels import inlined, roll, signed
from scenarios.ants.problem.distances import NO_CITY
from scenarios.ants.search.census import Census, crowding
from scenarios.ants.search.tours import Links

MINE, DONORS = 0, 1
LONGEST_CYCLE = 4096  # edges; a longer one is left out


class Cycles(NamedTuple):
    """Cycle c visits `cities[bounds[c]:bounds[c + 1]]`. Its edges from even places are mine, the rest the donor's."""

    cities: np.ndarray
    bounds: np.ndarray
    scores: np.ndarray  # what exchanging each adds to length + price × crowding
    spare: np.ndarray  # for each city and each of the two tours, the unshared neighbours that no cycle has used yet
    walk: np.ndarray
    met_at: np.ndarray  # where each city is in `walk`, at an even step and at an odd one


def new_cycles(cities: int) -> Cycles:
    visited, walk = np.zeros((2, 2 * cities + 2), np.int32)
    spare, met_at = np.zeros((cities, 2, 2), np.int32), np.full((cities, 2), NO_CITY, np.int32)
    return Cycles(visited, np.zeros(cities + 1, np.int32), np.zeros(cities), spare, walk, met_at)


@inlined
def find_cycles(cycles: Cycles, mine: Links, donor: Links, census: Census, price: float, dice: np.ndarray) -> int:
    """Walk unshared edges at random, and cut a cycle off the walk whenever it meets itself. Return how many."""
    size, directed, spare, walk, met_at = len(mine.cost), census.directed, cycles.spare, cycles.walk, cycles.met_at
    for city in range(size):
        for side in range(2):
            own, given = mine.neighbour[city, side], donor.neighbour[city, side]
            lacks = (own != given) & (directed | (own != donor.neighbour[city, 1 - side]))
            offers = (own != given) & (directed | (given != mine.neighbour[city, 1 - side]))
            spare[city, MINE, side] = signed(own) if lacks else NO_CITY
            spare[city, DONORS, side] = signed(given) if offers else NO_CITY
    first, count = int(roll(dice) * size), signed(0)
    for offset in range(size):
        start = first + offset if first + offset < size else first + offset - size
        if spare[start, MINE, 1] == NO_CITY and (directed or spare[start, MINE, 0] == NO_CITY):
            continue
        steps, walk[0], met_at[start, 0] = signed(0), start, 0
        while True:
            onward = _walk_on(spare, signed(walk[steps]), steps & 1, directed, dice)
            if onward == NO_CITY:
                break
            steps += 1
            walk[steps], earlier = onward, signed(met_at[onward, steps & 1])
            if earlier == NO_CITY:
                met_at[onward, steps & 1] = steps
                continue
            at, score = cycles.bounds[count], 0.0
            for step in range(earlier, steps):
                cycles.cities[at + step - earlier] = walk[step + (earlier & 1)]
                a, b = signed(walk[step + (step & 1)]), signed(walk[step + 1 - (step & 1)])
                links, change = (donor, 1) if step & 1 else (mine, -1)
                score += change * links.cost[a, signed(links.neighbour[a, 1] == b)]
                score += price * crowding(census, a, b, change)
                if step > earlier:
                    met_at[walk[step], step & 1] = NO_CITY
            if steps - earlier < LONGEST_CYCLE:
                cycles.scores[count], cycles.bounds[count + 1] = score, at + steps - earlier
                count += 1
            steps = earlier
        met_at[start, 0] = NO_CITY
    return count


@inlined
def ends_at(cycles: Cycles, cycle: int, at: int) -> tuple[int, int]:
    """The tail and the head of the edge from this place."""
    here = signed(cycles.cities[at])
    there = signed(cycles.cities[at + 1 if at + 1 < cycles.bounds[cycle + 1] else cycles.bounds[cycle]])
    return (there, here) if at & 1 else (here, there)


@inlined
def fits(cycles: Cycles, cycle: int, neighbour: np.ndarray, directed: bool) -> bool:
    """Whether the tour, which may have changed since, has all the edges to remove and none of those to add."""
    for at in range(cycles.bounds[cycle], cycles.bounds[cycle + 1]):
        a, b = ends_at(cycles, cycle, signed(at))
        if (neighbour[a, 1] == b or (neighbour[a, 0] == b and not directed)) == (at & 1):
            return False
    return True


@inlined
def _walk_on(spare: np.ndarray, city: int, whose: int, directed: bool, dice: np.ndarray) -> int:
    """Use up an edge at `city`, and return its other end. Directed, that is forward on MINE and back on the DONORS."""
    side = 1 - whose
    if not directed:
        side = signed(spare[city, whose, 0] == NO_CITY)
        if spare[city, whose, 0] != NO_CITY and spare[city, whose, 1] != NO_CITY:
            side = signed(roll(dice) < 0.5)
    onward = signed(spare[city, whose, side])
    if onward != NO_CITY:
        spare[city, whose, side] = NO_CITY
        spare[onward, whose, 1 - side if directed else signed(spare[onward, whose, 1] == city)] = NO_CITY
    return onward
