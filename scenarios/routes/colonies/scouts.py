"""The default search: ants that set out from the best route, and walk for as long as their stamina lasts.

They lay no pheromone. They correct the signposts, and prefer the roads with the fewest footprints, so no road near the
route stays untried.
"""

import math
from collections.abc import Generator
from typing import NamedTuple

import numpy as np
import simpy

import sim
from learners.colonies.kernels import inlined, kernel, new_dice, roll, signed
from learners.colonies.trails import NO_EDGE
from scenarios.routes.colonies.options import Options
from scenarios.routes.colonies.signposts import Signposts, closeness, note_crossing, retrace, signposted
from scenarios.routes.problem.itinerary import Itinerary, Leg
from scenarios.routes.problem.network import Network

FOOTPRINTS_KEPT = 0.5  # from one iteration to the next
LEAST_STAMINA, LEAST_STRETCH, MOST_STRETCHES = 1024, 1024, 64  # a stretch is the steps between two events
NO_NODE, EVERYWHERE = -1, 1e300

Process = Generator[simpy.Event, object, None]


class Ground(NamedTuple):
    signs: Signposts
    first: np.ndarray  # as in `Network`
    footprints: np.ndarray  # 1 + the recent crossings of each road; infinite while it is closed
    dice: np.ndarray
    greed: float


class Scouts:
    def __init__(
        self, env: sim.Environment, network: Network, itinerary: Itinerary, signs: Signposts, options: Options
    ) -> None:
        self.env, self.itinerary, self.signs, self.options = env, itinerary, signs, options
        self.stream, self.degrees = env.stream("scouts"), np.diff(network.first)
        footprints = np.ones(len(network.tail))
        self.ground = Ground(signs, network.first, footprints, new_dice(self.stream), float(options.greed))
        self.finds = [NO_NODE] * options.ants  # where each ant last wrote news on its last walk
        self.news, self.steps = False, 0

    @property
    def levels(self) -> np.ndarray:
        return closeness(self.signs, self.itinerary.legs)

    def ants(self, progress: float) -> list[Process]:
        """The walks of one iteration. The first is as long as there are edges within reach, and each next half that."""
        footprints = self.ground.footprints
        footprints[:] = 1 + FOOTPRINTS_KEPT * (footprints - 1)
        nearest = np.minimum(self.signs.behind.distance.min(axis=1), self.signs.ahead.distance.min(axis=1))
        stamina = max(int(self.degrees[nearest <= self._reach()].sum()), LEAST_STAMINA)
        return [self._walk(ant, (stamina >> ant) + 8) for ant in range(self.options.ants)]

    def end_iteration(self) -> bool:
        """Whether any ant wrote news."""
        news, self.news = self.news, False
        return news

    def adapt(self) -> None:
        """Roads have closed or opened."""
        closed, footprints = self.signs.length == math.inf, self.ground.footprints
        footprints[footprints == math.inf] = 1
        footprints[closed & closed[self.signs.twin]] = math.inf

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
            node, find, distance = _wander(self.ground, node, steps, self._reach())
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
def _wander(ground: Ground, node: int, steps: int, reach: float) -> tuple[int, int, float]:
    """Return where the ant is, where it last wrote news, and how far it went. It may walk against a one-way road."""
    signs = ground.signs
    last, find, distance = node, signed(NO_NODE), 0.0
    for _ in range(steps):
        edge = _least_trodden(ground, node, last, reach == EVERYWHERE)
        if edge == NO_EDGE:  # a dead end, the only place for a U-turn
            last = node
            continue
        onward, back = signs.head[edge], signs.twin[edge]
        news = note_crossing(signs, edge) <= reach
        ground.footprints[edge] = ground.footprints[back] = ground.footprints[edge] + 1
        length = min(signs.length[edge], signs.length[back])
        if _within(signs, onward, reach):
            last, node, distance = node, onward, distance + length
        else:  # it turns back
            last, distance = onward, distance + 2 * length
        find = node if news else find
    return node, find, distance


@inlined
def _least_trodden(ground: Ground, node: int, last: int, is_lost: bool) -> int:
    """With probability `greed`, the road with the fewest footprints. Otherwise one is drawn by 1 / footprints²."""
    chosen, fewest, total, chance = signed(NO_EDGE), math.inf, 0.0, roll(ground.dice)
    start, stop = ground.first[node], ground.first[node + 1]
    if chance < ground.greed:
        # Ties that go to the first road carry a lost ant far. Later they would only make it repeat its rounds.
        edge = stop if is_lost else start + signed(chance / ground.greed * (stop - start))
        for _ in range(start, stop):
            edge = edge + 1 if edge + 1 < stop else start
            if ground.footprints[edge] < fewest and ground.signs.head[edge] != last:
                chosen, fewest = edge, ground.footprints[edge]
        return chosen
    for edge in range(start, stop):
        if ground.signs.head[edge] != last:
            weight = 1 / ground.footprints[edge] ** 2
            total += weight
            if roll(ground.dice) * total < weight:
                chosen = edge
    return chosen


@inlined
def _within(signs: Signposts, node: int, reach: float) -> bool:
    nearest = math.inf
    for stop in range(len(signs.shortest)):
        nearest = min(nearest, signs.behind.distance[node, stop], signs.ahead.distance[node, stop])
    return nearest <= reach
