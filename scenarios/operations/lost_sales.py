"""An inventory with lost sales and a lead time: the test bed of Zipkin (2008)."""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.stats import poisson
from simpy.events import ProcessGenerator

import sim
from scenarios.operations.chains import Chain, Solved, grid


@dataclass(frozen=True)
class LostSales(Solved):
    """Each day's demand is Poisson. An item left over costs 1, and a lost sale costs `penalty`. The state is the stock,
    and then the orders on their way."""

    penalty: float = 4
    lead_time: int = 2
    demand: float = 5.0
    largest_order: int = 12

    def __post_init__(self) -> None:
        sim.check_count("lead_time", self.lead_time)
        sim.check_count("largest_order", self.largest_order)
        if not (0 < self.penalty < np.inf and 0 < self.demand < np.inf):
            raise sim.InputError(f"penalty and demand must be positive, not {self.penalty} and {self.demand}")

    @property
    def limit(self) -> int:
        """An optimal policy never has more than this in stock and on order (Morton, 1971)."""
        return _newsvendor(self.penalty, self.demand * (self.lead_time + 1))

    def __call__(self, env: sim.Environment) -> None:
        names = ["stock", *(f"due in {days}" for days in range(1, self.lead_time))]
        env.process(
            self._shop(env, env.agent("buyer", features=names, actions=range(self.largest_order + 1)), self.limit)
        )

    def _shop(self, env: sim.Environment, buyer: sim.Agent, limit: int) -> ProcessGenerator:
        pipeline = [0] * self.lead_time
        while True:
            room = limit - sum(pipeline)
            pipeline.append(buyer.decide(pipeline, [order <= room for order in range(self.largest_order + 1)]))
            left = pipeline.pop(0) - env.stream("demand").poisson(self.demand)
            env.cost.charge(left if left > 0 else -self.penalty * left)
            pipeline[0] += max(left, 0)
            yield env.timeout(1)

    def heuristic(self, level: int | None = None, cap: int | None = None) -> Any:
        """Capped base stock (Xin, 2021): order up to a `level`, but never more than `cap` at once."""
        top = min(self.limit - self.lead_time // 2 if level is None else level, self.limit)
        most = min(
            _newsvendor(self.penalty / (self.lead_time + 1), self.demand) if cap is None else cap, self.largest_order
        )
        return sim.compilable(lambda pipeline: max(min(top - int(pipeline.sum()), most), 0))

    def chain(self) -> Chain:
        orders, limit = np.arange(self.largest_order + 1), self.limit
        states = grid(limit + 1, *[len(orders)] * (self.lead_time - 1))
        states = states[states.sum(axis=1) <= limit]
        stock, demands = states[:, 0], np.arange(int(poisson.isf(1e-9, self.demand)) + 1)
        chances = poisson.pmf(demands, self.demand) / poisson.cdf(demands[-1], self.demand)
        left = stock[:, None] - demands

        def moves(order: int) -> Any:
            first, *later = np.vstack([states.T[1:], np.full(len(states), order)])
            return [(chance, (left[:, sold].clip(0) + first, *later)) for sold, chance in enumerate(chances)]

        costs = np.maximum(left, -self.penalty * left) @ chances
        return Chain(states, map(moves, orders.tolist()), costs, states.sum(axis=1)[:, None] + orders <= limit)


@functools.cache
def _newsvendor(penalty: float, mean: float) -> int:
    return int(poisson.ppf(penalty / (penalty + 1), mean))
