"""Where a route begins, calls and ends, and the order of its stops."""

import itertools
import math
from collections.abc import Sequence

import numpy as np

import sim
from scenarios import ants
from scenarios.routes.problem.network import Network, Node

MAX_STOPS, MAX_NODES_TIMES_STOPS = 50, 5_000_000
MOST_STOPS_TRIED_IN_FULL = 8
TOUR_ITERATIONS = 200

Leg = tuple[int, int]


class Itinerary:
    """A leg is (source, target). Source 0 is the start and target 0 the goal, and the stops count from 1 in both."""

    def __init__(self, network: Network, start: Node, goal: Node, stops: Sequence[Node], in_order: bool) -> None:
        if isinstance(stops, str):
            raise sim.InputError(f"stops must be a list of nodes, such as [{stops!r}]")
        if goal is None and (start is None or not len(stops)):
            goal = network.goal
        start = network.start if start is None else start
        if start is None:
            raise sim.InputError("give the node to start from")
        if goal is None and not len(stops):
            raise sim.InputError("give the node to go to, or the stops of a round trip")
        first, last = network.number(start), network.number(start if goal is None else goal)
        between = [network.number(stop) for stop in stops]
        if not in_order:
            between = [stop for stop in dict.fromkeys(between) if stop not in (first, last)]
        most = min(MAX_STOPS, MAX_NODES_TIMES_STOPS // len(network.ids))
        if len(between) > most:
            raise sim.InputError(f"there are {len(between):,} stops, and the limit on this network is {most}")
        self.sources, self.targets, self.in_order = [first, *between], [last, *between], in_order or len(between) < 2
        same = np.eye(len(self.sources), dtype=bool)
        self.wanted = np.roll(same, 1, axis=1) if self.in_order else ~same
        self.legs: list[Leg] = [(source, target) for source, target in np.argwhere(self.wanted).tolist()]

    def ends(self, leg: Leg) -> tuple[int, int]:
        return self.sources[leg[0]], self.targets[leg[1]]

    def best_legs(self, lengths: np.ndarray, seed: int = 0) -> list[Leg]:
        """The legs to take in turn, given the length of each."""
        if self.in_order:
            return self.legs
        stops = len(lengths) - 1
        # On one-way roads some legs may not exist. Orders with the fewest of those come first.
        lengths = np.where(lengths < math.inf, lengths, 1 + 2 * len(lengths) * lengths[lengths < math.inf].max())
        if stops <= MOST_STOPS_TRIED_IN_FULL:
            orders = np.array([(0, *order, 0) for order in itertools.permutations(range(1, stops + 1))])
            order = orders[lengths[orders[:, :-1], orders[:, 1:]].sum(axis=1).argmin()].tolist()
        else:
            # With a longest leg of 1, and none of 0, no entry can be read as a missing one.
            problem = ants.Problem.from_matrix(lengths / max(lengths.max(), 1e-300) + 1e-3, range(len(lengths)))
            order = [*ants.solve(problem, iterations=TOUR_ITERATIONS, workers=1, seed=seed, start=0).tour, 0]
        return list(itertools.pairwise(order))
