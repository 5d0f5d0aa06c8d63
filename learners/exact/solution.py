"""What a solver returns."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

import sim
from learners.approximators.approximator import fitted
from learners.approximators.table import Table
from learners.exact.model import FiniteModel
from learners.greedy import Greedy


@dataclass(frozen=True, eq=False)
class Solution:
    """A value and an action for each state. No value is further than `error` from the truth.

    With an `average_cost`, `error` bounds that instead, and the values are relative to that of state 0.
    """

    model: FiniteModel
    values: np.ndarray = field(repr=False)
    actions: np.ndarray = field(repr=False)
    error: float
    iterations: int
    discount_rate: float
    average_cost: float | None = None

    @property
    def start_value(self) -> float:
        """The mean value over the model's starts."""
        return float(self.model.start @ self.values)

    @cached_property
    def q(self) -> np.ndarray:
        """The cost of each action in each state, with `values` to follow; infinite where it is not allowed."""
        costs, discounts = self.model.stage(self.discount_rate)
        future = (self.model.transitions @ np.r_[self.values, 0.0]).reshape(costs.shape)
        return np.asarray(costs + discounts * future - (self.average_cost or 0.0) * self.model.durations)

    @cached_property
    def policy(self) -> sim.TrainedPolicy:
        """`actions`, as a policy that can be run on either engine, and saved."""
        table = Table()
        rule = Greedy(table, fitted(table, self.model.space, np.random.default_rng(0)))
        # Ranks, and not Q itself: among equals, only the solver's choice is sure to reach the end.
        table.entries[...] = 1 + self.q.argsort(axis=1, kind="stable").argsort(axis=1)
        table.entries[np.arange(self.model.states), self.actions] = 0
        return sim.TrainedPolicy(rule, self.model.space, self.discount_rate)
