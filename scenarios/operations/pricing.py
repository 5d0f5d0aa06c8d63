"""Pricing a stock that must be sold by a deadline (Gallego & van Ryzin, 1994)."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import gammaln, logsumexp
from simpy.events import ProcessGenerator

import sim

STEPS = 2000  # of the time in a season, for a policy's exact cost


@dataclass(frozen=True)
class Pricing:
    """Customers come at `rate`, and buy with the chance e^(-price). An episode ends after several `seasons`.

    The cost is minus the revenue.
    """

    stock: int = 10
    horizon: float = 20.0
    rate: float = math.e
    highest: float = 5.0
    seasons: int = 100

    def __post_init__(self) -> None:
        sim.check_count("stock", self.stock)
        sim.check_count("seasons", self.seasons)
        if not (0 < self.horizon < math.inf and 0 < self.rate < math.inf):
            raise sim.InputError(f"horizon and rate must be positive, not {self.horizon} and {self.rate}")

    def __call__(self, env: sim.Environment) -> None:
        env.process(self._seller(env, env.agent("pricer", features=["stock", "time left"], low=0, high=self.highest)))

    def _seller(self, env: sim.Environment, pricer: sim.Agent) -> ProcessGenerator:
        customers = env.stream("customers")
        for _ in range(self.seasons):
            stock, ends = self.stock, env.now + self.horizon
            while env.now + (gap := customers.exponential(1 / self.rate)) < ends:
                yield env.timeout(gap)
                willing = customers.exponential(1.0)
                if stock and (price := pricer.decide((float(stock), ends - env.now))) <= willing:
                    env.cost.charge(-price)
                    stock -= 1
            yield env.timeout(ends - env.now)
            pricer.finish()

    def heuristic(self) -> Any:
        """The one price at which the stock would just sell, or that of the greatest revenue if it is higher."""
        price = min(max(math.log(self.rate * self.horizon / self.stock), 1.0), self.highest)
        return sim.compilable(lambda state: price)

    def optimum(self) -> float:
        """The least cost of a season, with no highest price: -ln Σ (rate × horizon / e)^i / i!, up to the stock."""
        sold = np.arange(self.stock + 1)
        return -float(logsumexp(sold * math.log(self.rate * self.horizon / math.e) - gammaln(sold + 1)))

    def exact_cost(self, policy: Any) -> float:
        """That of a policy, from dV(n)/dt = rate × e^(-p) (p + V(n - 1) - V(n)), by the midpoint rule."""
        act = policy.act if hasattr(policy, "act") else policy
        values, step = np.zeros(self.stock + 1), self.horizon / STEPS
        for left in step * (np.arange(STEPS) + 0.5):
            prices = np.array([act(np.array([stock, left])) for stock in range(1, self.stock + 1)])
            sales = step * self.rate * np.exp(-prices)
            halfway = values + np.r_[0.0, sales * (prices - np.diff(values))] / 2
            values[1:] += sales * (prices - np.diff(halfway))
        return -float(values[-1])
