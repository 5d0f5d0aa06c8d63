"""A colony on roads: each ant walks a whole leg, and the colony's own rule lays the trails."""

import copy
import math
from dataclasses import dataclass

import numpy as np

import sim
from learners import Colony, MaxMin
from learners.colonies.kernels import kernel, new_dice, signed
from learners.colonies.trails import NO_EDGE, Manner, Trails, choose, cross, new_trails, rescale
from scenarios.routes.colonies.options import Options
from scenarios.routes.colonies.scouts import Process
from scenarios.routes.colonies.signposts import Signposts, note_crossing, retrace, signposted
from scenarios.routes.problem.itinerary import Itinerary, Leg
from scenarios.routes.problem.network import Network

MAX_LEGS_TIMES_ROADS = 2_000_000
LEAST_SHARE = 1e-3  # of the mean length of a road, so that 1 / length is finite
RESTART = 0.6  # of its patience: MAX-MIN levels its trails in time to try once more
AFTER_OPENING = 0.5  # the least trail, as a share of the strongest
LOST = -1


@dataclass
class Nest:
    """Each leg has a colony and trails of its own. The first ant to arrive gives them their scale."""

    leg: Leg
    trails: Trails
    colony: Colony
    is_laid: bool = False


class Foragers:
    def __init__(
        self, env: sim.Environment, network: Network, itinerary: Itinerary, signs: Signposts, options: Options
    ) -> None:
        if len(itinerary.legs) * network.roads > MAX_LEGS_TIMES_ROADS:
            raise sim.InputError(
                f"{options.name} has trails for each leg, and {len(itinerary.legs):,} legs of {network.roads:,} roads "
                f"are over its limit of {MAX_LEGS_TIMES_ROADS:,}; use scouts"
            )
        self.env, self.itinerary, self.signs = env, itinerary, signs
        self.colony: Colony = options.learner
        nodes, self.unit = len(network.ids), mean_road(network)
        colonies = [self.colony, *(copy.deepcopy(self.colony) for _ in itinerary.legs[1:])]
        self.nests = [
            Nest(leg, new_trails(nodes, network.tail, network.head, self._appeal(), None, colony.alpha), colony)
            for leg, colony in zip(itinerary.legs, colonies, strict=True)
        ]
        self.dice, self.steps = new_dice(env.stream("foragers")), 0
        self._path, self._barred = np.zeros(nodes, np.int64), np.zeros(nodes, bool)

    @property
    def levels(self) -> np.ndarray:
        """The pheromone on each edge, from 0 to 1."""
        above = [nest.trails.level - nest.trails.level.min(initial=math.inf) for nest in self.nests]
        return np.max([level / (level.max(initial=0) or 1) for level in above], axis=0)

    def ants(self, progress: float) -> list[Process]:
        """The walks of one iteration. One ant of each leg follows the signposts, unless it is the only one."""
        leader = self.colony.ants - 1 or None
        return [self._walk(nest, ant == leader) for nest in self.nests for ant in range(self.colony.ants)]

    def end_iteration(self) -> bool:
        """Only a shorter route is news to these colonies."""
        for nest in self.nests:
            if nest.is_laid:
                nest.colony.update()
                if isinstance(nest.colony, MaxMin) and nest.colony.idle >= RESTART * nest.colony.patience:
                    nest.colony.restart()
        return False

    def adapt(self) -> None:
        """Roads have closed or opened. The trails stay, but no ant would try an opened road if its trail had gone."""
        appeal = self._appeal()
        for nest in self.nests:
            opened = (appeal > nest.trails.appeal).any()
            nest.trails.appeal[:] = appeal
            rescale(nest.trails, 1.0, opened * AFTER_OPENING * nest.trails.level.max(initial=0), math.inf)
            if nest.is_laid:
                nest.colony.forget()

    def _appeal(self) -> np.ndarray:
        shares = np.maximum(self.signs.length / self.unit, LEAST_SHARE)
        return np.where(shares < math.inf, shares**-self.colony.beta, 0.0)

    def _walk(self, nest: Nest, leads: bool) -> Process:
        if leads and self.signs.shortest[nest.leg] < math.inf:
            path = signposted(self.signs, nest.leg)
            kept, distance = len(path), self.signs.length[path].sum()
        else:
            manner = nest.colony.manner if nest.is_laid else Manner(0.0, 0.0, 0.0, 0.0)
            self._barred.fill(False)
            kept, steps, distance = _forage(
                nest.trails, self.signs, manner, self.itinerary.ends(nest.leg), self._path, self._barred, self.dice
            )
            path, self.steps = self._path[: max(kept, 0)].copy(), self.steps + steps
        yield self.env.timeout(distance)
        length = self.signs.length[path].sum() + LEAST_SHARE * self.unit
        if kept > 0 and length < math.inf:  # and so no road closed under it
            retrace(self.signs, path)
            if not nest.is_laid:
                nest.is_laid, nest.colony.progress = True, 0.0
                nest.colony.lay(nest.trails, length, kept)
            nest.colony.observe_path(path, length)


def mean_road(network: Network) -> float:
    usable = network.length[network.length < math.inf]
    return float(usable.sum() / max(len(usable), 1)) or 1.0


@kernel
def _forage(
    trails: Trails,
    signs: Signposts,
    manner: Manner,
    ends: tuple[int, int],
    path: np.ndarray,
    barred: np.ndarray,
    dice: np.ndarray,
) -> tuple[int, int, float]:
    """Never enter a node twice, and back out of dead ends. Return the edges kept in `path`, steps and distance."""
    (node, target), kept, steps, distance = ends, signed(0), 0, 0.0
    while node != target:
        barred[node] = True
        edge = choose(trails, node, barred, manner.greed, dice)
        if edge != NO_EDGE:
            cross(trails, edge, barred, manner)
            path[kept], kept, node = edge, kept + 1, trails.head[edge]
        elif kept > 0:
            edge, kept = path[kept - 1], kept - 1
            node = trails.tail[edge]
        else:
            return LOST, steps, distance
        note_crossing(signs, edge)
        steps, distance = steps + 1, distance + signs.length[edge]
    return kept, steps, distance
