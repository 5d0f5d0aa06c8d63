"""The batch method of Atiya, Parlos & Ingber (2003): search a policy's parameters on a fixed set of episodes."""

import math
from collections.abc import Generator
from typing import Any

import numpy as np

from learners.approximator import load_array
from learners.estimating import Control, Estimate
from learners.exploration import Boltzmann, Exploration
from learners.greedy import Greedy
from learners.search.annealing import Annealing
from learners.search.optimiser import Optimiser, Points, read_bounds, search_points
from sim import InputError, Space, Transition, check_count


class PolicySearch(Control):
    """Tries one set of the `approximator`'s parameters after another, each on the same `fixed_episodes` episodes.

    A set's score is the mean of the summary's column `objective`, and the best set is the result. `bounds` is a (low,
    high) pair, or one for each parameter; equal ends fix a parameter. With `exploration`, the `optimiser` is steered by
    the scores of exploring policies, and each that sets a record plays again greedily, since the result will.
    """

    def __init__(
        self,
        approximator: Any = None,
        *,
        optimiser: Optimiser | None = None,
        fixed_episodes: int = 10,
        bounds: Any = (-1.0, 1.0),
        exploration: Exploration | None = None,
        objective: str = "discounted_cost",
        maximize: bool = False,
    ) -> None:
        self.optimiser, self.bounds = optimiser or Annealing(), bounds
        self.fixed_episodes = check_count("fixed_episodes", fixed_episodes)
        self.explores, self.objective, self.maximize = exploration is not None, objective, bool(maximize)
        names = "optimiser", "fixed_episodes", "bounds", "objective", "maximize"
        options = {name: getattr(self, name) for name in names}
        super().__init__(Estimate(approximator, None), exploration or Boltzmann(0.0), **options)
        self._least = math.inf

    def start(self, space: Space, rng: np.random.Generator) -> None:
        """A learner that has been trained before searches again from its best, since the episodes may be others."""
        new = self.estimate.space is None
        super().start(space, rng)
        if not hasattr(self.approximator, "set_parameters"):
            raise InputError(f"{type(self.approximator).__name__} needs get_parameters and set_parameters")
        if new:
            self.best = np.array(self.approximator.get_parameters(), float)
        self._seed = int(rng.integers(2**53))
        self._begin_search()

    def _begin_search(self) -> None:
        low, high = read_bounds(self.bounds, len(self.best))
        self._first = self.best = np.clip(self.best, low, high)
        self._least = math.inf
        self._costs: list[float] = []  # of every episode so far
        points = search_points(self.optimiser, self._first, low, high, np.random.default_rng(self._seed))
        self._trials = self._search(points)
        next(self._trials)

    def _search(self, points: Points) -> Generator[None, float, None]:
        """Each `yield` waits for the mean cost of one pass over the episodes."""
        point, record = next(points), math.inf
        while True:
            self.approximator.set_parameters(point)
            self.exploring = self.explores
            cost = greedy_cost = yield
            if cost < record:
                record = cost
                if self.exploring:
                    self.exploring = False
                    greedy_cost = yield
                if greedy_cost < self._least:
                    self.best, self._least = point.copy(), greedy_cost
            point = points.send(cost)

    @property
    def training_score(self) -> float:
        """The result's mean `objective` on the episodes that chose it. Fresh episodes will usually give a worse one."""
        return -self._least if self.maximize else self._least

    def explore(self, state: Any, allowed: np.ndarray, rng: np.random.Generator) -> int:
        return super().explore(state, allowed, rng) if self.exploring else self.act(state, allowed)

    def learn(self, transition: Transition) -> None:
        """Only whole episodes count."""

    def end_episode(self, summary: dict[str, Any]) -> None:
        if self.objective not in summary:
            raise InputError(
                f"the objective '{self.objective}' is not among the summary's columns, {', '.join(summary)}; "
                "if it is a tally, add 0 to it in the set-up function"
            )
        value = float(summary[self.objective])
        self._count(math.inf if math.isnan(value) else -value if self.maximize else value)

    def _count(self, cost: float) -> None:
        self._costs.append(cost)
        if len(self._costs) % self.fixed_episodes == 0:
            self._trials.send(sum(self._costs[-self.fixed_episodes :]) / self.fixed_episodes)

    def policy(self) -> Greedy:
        result = super().policy()
        result.approximator.set_parameters(self.best)
        return result

    def state_dict(self) -> dict[str, Any]:
        return {"first": self._first, "costs": np.array(self._costs)}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Telling the optimiser the same costs again brings it to the same state, whatever it keeps inside."""
        load_array(self.best, state["first"])
        self._begin_search()
        for cost in state["costs"].tolist():
            self._count(cost)
