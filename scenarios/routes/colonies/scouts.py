"""The focused colony: ants that set out from the best route, and walk for as long as their stamina lasts.

An ant weighs a road by τ^α η, with the choice rule of the other colonies. It lays τ according to the best signposted
route along that road, and η falls with the square of the footprints on it, so no road near the route stays untried.
"""

import math
from collections.abc import Generator
from typing import NamedTuple

import numpy as np
import simpy

import sim
from scenarios.ants.colonies.rules import Colony
from scenarios.ants.kernels import inlined, kernel, new_dice, signed
from scenarios.ants.trails import NO_EDGE, Trails, choose, new_trails, rescale, set_level
from scenarios.routes.colonies.signposts import Signposts, note_crossing, retrace, signposted
from scenarios.routes.problem.itinerary import Itinerary, Leg
from scenarios.routes.problem.network import Network

FOCUSED = Colony("focused", ants=10, greed=0.9, evaporation=0.3, patience=4)
LOWEST_LEVEL, SHARPNESS = 0.25, 10.0  # τ falls from 1 on the best route to its lowest on one that is 10% longer
FOOTPRINTS_KEPT = 0.5  # from one iteration to the next
LEAST_STAMINA, LEAST_STRETCH, MOST_STRETCHES = 1024, 1024, 64  # a stretch is the steps between two events
NO_NODE, EVERYWHERE = -1, 1e300

Process = Generator[simpy.Event, object, None]


class Ground(NamedTuple):
    signs: Signposts
    trails: Trails
    footprints: np.ndarray  # 1 + the recent crossings of each road; infinite while it is closed
    barred: np.ndarray
    dice: np.ndarray
    greed: float


class Scouts:
    def __init__(
        self, env: sim.Environment, network: Network, itinerary: Itinerary, signs: Signposts, colony: Colony
    ) -> None:
        self.env, self.itinerary, self.signs, self.colony = env, itinerary, signs, colony
        self.stream, self.degrees = env.stream("scouts"), np.diff(network.first)
        nodes, ones = len(network.ids), np.ones(len(network.tail))
        self.trails = new_trails(nodes, network.tail, network.head, ones, network.twin, colony.alpha)
        self.ground = Ground(signs, self.trails, ones, np.zeros(nodes, bool), new_dice(self.stream), colony.greed + 0.0)
        self.finds = [NO_NODE] * colony.ants  # where each ant last wrote news on its last walk
        self.news, self.steps = False, 0
        rescale(self.trails, 1.0, LOWEST_LEVEL, LOWEST_LEVEL)

    @property
    def levels(self) -> np.ndarray:
        """The pheromone on each edge, from 0 to 1."""
        return (self.trails.level - LOWEST_LEVEL) / (1 - LOWEST_LEVEL)

    def ants(self) -> list[Process]:
        """The walks of one iteration. The first is as long as there are edges within reach, and each next half that."""
        footprints = self.ground.footprints
        footprints[:] = 1 + FOOTPRINTS_KEPT * (footprints - 1)
        self._renew_appeal(1 - self.colony.evaporation)
        nearest = np.minimum(self.signs.behind.distance.min(axis=1), self.signs.ahead.distance.min(axis=1))
        stamina = max(int(self.degrees[nearest <= self._reach()].sum()), LEAST_STAMINA)
        return [self._walk(ant, (stamina >> ant) + 8) for ant in range(self.colony.ants)]

    def end_iteration(self) -> bool:
        """Whether any ant wrote news."""
        news, self.news = self.news, False
        return news

    def adapt(self) -> None:
        """Roads have closed or opened. The trails stay."""
        closed, footprints = self.signs.length == math.inf, self.ground.footprints
        footprints[footprints == math.inf] = 1
        footprints[closed & closed[self.signs.twin]] = math.inf
        self._renew_appeal(1.0)

    def _renew_appeal(self, keep: float) -> None:
        self.trails.appeal[:] = 1 / self.ground.footprints**2
        rescale(self.trails, keep, LOWEST_LEVEL, 1.0)

    def _reach(self) -> float:
        """Each node of a better route is within half of the best one's length of one of its ends."""
        return min(float(self.signs.shortest.max()) / 2, EVERYWHERE)

    def _walk(self, ant: int, stamina: int) -> Process:
        legs = [leg for leg in self.itinerary.legs if self.signs.shortest[leg] == math.inf] or self.itinerary.legs
        leg = legs[self.stream.integers(len(legs))]
        resumes = ant % 2 == 0 and self.finds[ant] != NO_NODE
        node, self.finds[ant] = self.finds[ant] if resumes else self._point_on(leg), NO_NODE
        stretch = max(LEAST_STRETCH, stamina // MOST_STRETCHES)
        while stamina > 0:
            steps = min(stamina, stretch)
            node, find, distance = _wander(self.ground, node, steps, self._reach(), leg)
            if find != NO_NODE:
                self.finds[ant], self.news = find, True
            stamina, self.steps = stamina - steps, self.steps + steps
            yield self.env.timeout(distance)

    def _point_on(self, leg: Leg) -> int:
        """Go over the best route, and pick any node of it. With no route, pick one of the two ends."""
        nodes = np.array(self.itinerary.ends(leg))
        if self.signs.shortest[leg] < math.inf:
            path = signposted(self.signs, leg)
            retrace(self.signs, path)
            nodes = np.r_[nodes[0], self.signs.head[path]]
        return int(nodes[self.stream.integers(len(nodes))])


@kernel
def _wander(ground: Ground, node: int, steps: int, reach: float, leg: Leg) -> tuple[int, int, float]:
    """Return where the ant is, where it last wrote news, and how far it went. It may walk against a one-way road."""
    signs, trails = ground.signs, ground.trails
    last, find, distance = node, signed(NO_NODE), 0.0
    for _ in range(steps):
        ground.barred[last] = True
        edge = choose(trails, node, ground.barred, ground.greed, ground.dice)
        ground.barred[last] = False
        if edge == NO_EDGE:  # a dead end, the only place for a U-turn
            last = node
            continue
        onward, back = trails.head[edge], trails.twin[edge]
        news = note_crossing(signs, edge) <= reach
        ground.footprints[edge] = ground.footprints[back] = ground.footprints[edge] + 1
        trails.appeal[edge] = trails.appeal[back] = 1 / ground.footprints[edge] ** 2
        set_level(trails, edge, max(trails.level[edge], _deposit(signs, edge, leg)))
        length = min(signs.length[edge], signs.length[back])
        if _within(signs, onward, reach):
            last, node, distance = node, onward, distance + length
        else:  # it turns back
            last, distance = onward, distance + 2 * length
        find = node if news else find
    return node, find, distance


@inlined
def _deposit(signs: Signposts, edge: int, leg: Leg) -> float:
    through, (source, target) = math.inf, leg
    for way in (edge, signs.twin[edge]):
        since = signs.behind.distance[signs.head[signs.twin[way]], source]
        through = min(through, since + signs.length[way] + signs.ahead.distance[signs.head[way], target])
    if not 0 < through < math.inf:
        return 0.0
    return 1 / (1 + SHARPNESS * max(through / signs.shortest[source, target] - 1, 0.0)) ** 2


@inlined
def _within(signs: Signposts, node: int, reach: float) -> bool:
    nearest = math.inf
    for stop in range(len(signs.shortest)):
        nearest = min(nearest, signs.behind.distance[node, stop], signs.ahead.distance[node, stop])
    return nearest <= reach
