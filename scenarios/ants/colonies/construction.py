"""An ant that builds a whole tour: one step at a time, or all in one call, by the same rule."""

from typing import NamedTuple

import numpy as np

from learners.colonies.kernels import Index, inlined, kernel, new_dice, roll, signed
from learners.colonies.trails import NO_EDGE, Manner, Trails, choose, cross
from scenarios.ants.problem.circuit import Circuit
from scenarios.ants.problem.distances import NO_CITY, Distances, distance

LOYALTY = 0.9


class Ground(NamedTuple):
    """What every ant can see."""

    distances: Distances
    trails: Trails
    bound_for: np.ndarray  # the cities that fixed edges lead on to; empty if there are none
    entrances: np.ndarray  # whether an ant may choose each city, or can only be led there by a fixed edge
    beaten: np.ndarray  # each city's neighbours in the colony's best tour: the only trail off the candidate lists


class Ant(NamedTuple):
    order: np.ndarray  # the cities that it has visited, and then the rest
    place: np.ndarray  # of each city in `order`
    barred: np.ndarray
    dice: np.ndarray


def new_ground(circuit: Circuit, trails: Trails) -> Ground:
    fixed = circuit.fixed
    before, after = (fixed != NO_CITY).T
    entrances = ~before if circuit.directed else ~(before & after)
    entrances[0] |= not entrances.any()  # if every edge is fixed
    bound_for = fixed[: circuit.size * (before | after).any(), int(circuit.directed) :]
    beaten = np.repeat(np.arange(circuit.size, dtype=Index)[:, None], bound_for.shape[1], axis=1)
    return Ground(circuit.distances, trails, np.ascontiguousarray(bound_for), entrances, beaten)


def new_ant(cities: int, stream: np.random.Generator) -> Ant:
    return Ant(np.zeros(cities, Index), np.zeros(cities, Index), np.zeros(cities, bool), new_dice(stream))


@kernel
def build_tour(ant: Ant, ground: Ground, manner: Manner) -> float:
    """Fill `ant.order`, and return the tour's length."""
    length, city = 0.0, set_out(ant, ground)
    for visited in range(1, len(ant.order) + 1):
        city, leg = take_step(ant, ground, manner, city, visited, signed(NO_EDGE))
        length += leg
    return length


@inlined
def set_out(ant: Ant, ground: Ground) -> int:
    """Start a tour at a random city, and return it."""
    for city in range(len(ant.order)):
        ant.order[city], ant.place[city], ant.barred[city] = city, city, not ground.entrances[city]
    start = int(roll(ant.dice) * len(ant.order))
    while ant.barred[start]:
        start = (start + 1) % len(ant.order)
    _visit(ant, start, signed(0))
    return start


@inlined
def take_step(ant: Ant, ground: Ground, manner: Manner, city: int, visited: int, edge: int) -> tuple[int, float]:
    """Go on from `city`, the last of the `visited` so far; from the last of all, go home. Return where, and how far.

    The ant chooses by the trails if `edge` is NO_EDGE.
    """
    onward = led_to(ant, ground, city, visited)
    if visited == len(ant.order):
        onward = signed(ant.order[0])
        edge = edge_between(ground.trails, city, onward)
    else:
        if onward == NO_CITY:
            if edge == NO_EDGE:
                edge = choose(ground.trails, city, ant.barred, manner.greed, ant.dice)
            onward = _farther(ant, ground, city, visited) if edge == NO_EDGE else ground.trails.head[Index(edge)]
        _visit(ant, onward, visited)
    if edge != NO_EDGE:
        cross(ground.trails, edge, ant.barred, manner)
    return onward, distance(ground.distances, city, onward)


@inlined
def led_to(ant: Ant, ground: Ground, city: int, visited: int) -> int:
    """The unvisited city that a fixed edge leads to from here, or NO_CITY."""
    onward = signed(NO_CITY)
    for side in range(ground.bound_for.shape[1] if len(ground.bound_for) else 0):
        if ground.bound_for[city, side] != NO_CITY and ant.place[ground.bound_for[city, side]] >= visited:
            onward = ground.bound_for[city, side]
    return onward


@kernel
def keep_best(order: np.ndarray, best: np.ndarray, ground: Ground) -> None:
    for place in range(len(order)):
        best[place] = order[place]
        ground.beaten[order[place - 1], 0] = order[place]
        if ground.beaten.shape[1] > 1:  # it may be walked either way
            ground.beaten[order[place], 1] = order[place - 1]


@kernel
def trace(trails: Trails, order: np.ndarray, edges: np.ndarray) -> None:
    """Write out a tour as `edges`."""
    for place in range(len(order)):
        edges[place] = edge_between(trails, signed(order[place - 1]), signed(order[place]))


@inlined
def edge_between(trails: Trails, a: int, b: int) -> int:
    for place in range(trails.first[a], trails.first[a + 1]):
        if trails.head[trails.ranked[place]] == b:
            return signed(trails.ranked[place])
    return NO_EDGE


@inlined
def _visit(ant: Ant, city: int, visited: int) -> None:
    here, displaced = ant.place[Index(city)], ant.order[Index(visited)]
    ant.order[here], ant.place[displaced] = displaced, here
    ant.order[Index(visited)], ant.place[Index(city)], ant.barred[Index(city)] = city, visited, True


@inlined
def _farther(ant: Ant, ground: Ground, city: int, visited: int) -> int:
    """Where an ant goes when it has been to all of a city's candidates: as the best tour does, or to the nearest."""
    for side in range(ground.beaten.shape[1]):
        if not ant.barred[ground.beaten[city, side]] and roll(ant.dice) < LOYALTY:
            return signed(ground.beaten[city, side])
    nearest, least = signed(NO_CITY), np.inf
    for place in range(visited, len(ant.order)):
        other = signed(ant.order[Index(place)])
        leg = distance(ground.distances, city, other)
        if leg < least and not ant.barred[other]:
            nearest, least = other, leg
    return nearest
