"""Ants whose every step is an agent's decision, so that any learner can lead them."""

import math
from functools import partial

import numpy as np

import learners
import sim
from scenarios.routes.colonies.foragers import LEAST_SHARE, mean_road
from scenarios.routes.colonies.options import Options
from scenarios.routes.colonies.scouts import Process
from scenarios.routes.colonies.signposts import Signposts, closeness, retrace
from scenarios.routes.problem.itinerary import Itinerary, Leg
from scenarios.routes.problem.network import Network
from scenarios.walking import Walker

FEATURES = ("length", "known", "ahead", "exits")
LONGEST = 20.0  # mean roads; a longer one looks the same
MOST_TABLE_ENTRIES = 50_000_000


class Agents:
    """As a forager does, an ant never enters a node twice, and backs out of dead ends. They walk one after another."""

    def __init__(
        self, env: sim.Environment, network: Network, itinerary: Itinerary, signs: Signposts, options: Options
    ) -> None:
        self.env, self.network, self.itinerary, self.signs, self.options = env, network, itinerary, signs, options
        self.unit, self.degrees, self.steps = mean_road(network), np.diff(network.first), 0
        self.scale = self.unit * math.sqrt(len(network.ids))  # about the length of a route across a plane
        nodes, width = (len(itinerary.targets), len(network.ids)), max(int(self.degrees.max()), 1)
        if options.sees == "nodes" and math.prod(nodes) * width > MOST_TABLE_ENTRIES:
            raise sim.InputError("this network is too large for a table of its nodes and roads: pass sees='edges'")
        self.walker = Walker(env, options.learner, str(options.sees), nodes, width, FEATURES, self._nearness)

    @property
    def levels(self) -> np.ndarray:
        return closeness(self.signs, self.itinerary.legs)

    def ants(self, progress: float) -> list[Process]:
        return [self._walk_all(progress)]

    def end_iteration(self) -> bool:
        return False

    def adapt(self) -> None:
        if isinstance(self.options.learner, learners.Colony):
            self.options.learner.forget()

    def _walk_all(self, progress: float) -> Process:
        for leg in self.itinerary.legs:
            for ant in range(self.options.ants):
                self.walker.set_out(progress)
                yield self.env.timeout(self._walk(ant, leg))

    def _walk(self, ant: int, leg: Leg) -> float:
        signs, first, walker = self.signs, self.network.first, self.walker
        (node, target), barred, distance = self.itinerary.ends(leg), np.zeros(len(self.degrees), bool), 0.0
        path: list[int] = []
        crossed: list[int] = []
        while node != target:
            barred[node], out = True, slice(first[node], first[node + 1])
            slots = np.flatnonzero(~barred[signs.head[out]] & (signs.length[out] < math.inf))
            if len(slots):
                describe = partial(self._describe, out.start + slots, leg[1])
                edge = int(out.start + walker.choose((leg[1], node), slots, describe))
                path.append(edge)
                onward = int(signs.head[edge])
            elif path:
                edge = path.pop()
                onward = int(self.network.tail[edge])
            else:
                break
            length = float(signs.length[edge])
            walker.pay(length / self.scale)
            walker.emit("step", ant, length, origin=node, destination=onward)
            crossed.append(edge)
            node, distance = onward, distance + length
        retrace(signs, np.array(crossed, np.int64))
        self.steps += len(crossed)
        walker.arrive(float(signs.length[path].sum()) if node == target else distance)
        return distance

    def _describe(self, edges: np.ndarray, target: int) -> np.ndarray:
        heads = self.signs.head[edges]
        ahead, length = self.signs.ahead.distance[heads, target], self.signs.length[edges]
        known = ahead < math.inf
        through = np.where(known, length + ahead, 0.0) / self.scale
        return np.column_stack([np.minimum(length / self.unit, LONGEST), known, through, 1 / self.degrees[heads]])

    def _nearness(self, state: tuple[int, int]) -> np.ndarray:
        lengths = self.signs.length[self.network.first[state[1]] : self.network.first[state[1] + 1]]
        return np.pad(1 / np.maximum(lengths / self.unit, LEAST_SHARE), (0, self.walker.width - len(lengths)))
