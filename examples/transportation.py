"""Hitchcock's transportation problem: send each depot's loads to the shops that want them, at the least cost."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment

import sim
from learners import AntColony


@dataclass
class Transportation:
    costs: np.ndarray  # of one load, from each depot to each shop
    supply: list[int]
    demand: list[int]

    def __call__(self, env):
        env.process(self.ship(env, env.agent("planner", states=len(self.supply), actions=len(self.demand))))

    def ship(self, env, planner):
        wanted = np.array(self.demand)
        for depot, loads in enumerate(self.supply):
            for _ in range(loads):
                shop = planner.decide(depot, wanted > 0)
                wanted[shop] -= 1
                env.cost.charge(self.costs[depot, shop])
        yield env.timeout(1)

    def optimum(self):
        by_load = self.costs.repeat(self.supply, axis=0).repeat(self.demand, axis=1)
        return by_load[linear_sum_assignment(by_load)].sum()


def assignment(size, seed=0):
    """The simplest case, with one load at each depot and for each shop."""
    return Transportation(np.random.default_rng(seed).random((size, size)), [1] * size, [1] * size)


PROBLEM = Transportation(np.random.default_rng(0).integers(1, 100, (5, 7)), [7, 3, 5, 6, 4], [2, 5, 3, 4, 6, 1, 4])

if __name__ == "__main__":
    print(f"optimum: {PROBLEM.optimum()}")
    for name, colony in {"learned trails": AntColony(), "level trails": AntColony(alpha=0)}.items():
        trained = sim.train(PROBLEM, colony, discount_rate=0, until=math.inf, episodes=3000)
        print(f"{name}: {sim.run(PROBLEM, trained.policy, until=math.inf).summary.cost[0]:g}")
