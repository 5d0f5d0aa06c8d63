"""Quadratic assignment: give each department a room, so that the flows between them travel the least distance."""

import itertools
import math
from dataclasses import dataclass

import numpy as np
from scipy.optimize import quadratic_assignment
from scipy.spatial.distance import cdist

import sim
from learners import AntColony


@dataclass
class Layout:
    flows: np.ndarray  # between departments
    distances: np.ndarray  # between rooms

    def __call__(self, env):
        env.process(self.place(env, env.agent("planner", states=len(self.flows), actions=len(self.flows))))

    def place(self, env, planner):
        rooms, free = [], np.ones(len(self.flows), bool)
        for department in range(len(self.flows)):
            rooms.append(planner.decide(department, free))
            free[rooms[-1]] = False
        env.cost.charge(self.cost(rooms))
        yield env.timeout(1)

    def cost(self, rooms):
        return (self.flows * self.distances[np.ix_(rooms, rooms)]).sum()

    def brute_force(self):
        return min(map(self.cost, itertools.permutations(range(len(self.flows)))))

    def scipy(self, starts=1):
        """The best of SciPy's approximate answers from some random starts."""
        options = {"P0": "randomized", "rng": np.random.default_rng(0)}
        return min(quadratic_assignment(self.flows, self.distances, options=options).fun for _ in range(starts))


def offices(size, seed=0):
    """Rooms on a grid four wide, and a flow between about half of the pairs of departments."""
    flows = np.triu(np.random.default_rng(seed).integers(-9, 10, (size, size)).clip(0), 1)
    rooms = np.column_stack(np.divmod(np.arange(size), 4))
    return Layout(flows + flows.T, cdist(rooms, rooms, "cityblock"))


if __name__ == "__main__":
    small, large = offices(8), offices(20)
    print(f"8 rooms, brute force: {small.brute_force():g}")
    print(f"20 rooms, SciPy: {large.scipy():g}\n20 rooms, SciPy's best of 100: {large.scipy(100):g}")
    for problem, episodes in (small, 1000), (large, 10_000):
        for name, colony in {"learned trails": AntColony(), "level trails": AntColony(alpha=0)}.items():
            trained = sim.train(problem, colony, discount_rate=0, until=math.inf, episodes=episodes)
            print(f"{len(problem.flows)} rooms, {name}: {trained.curve.cost.min():g}")
