"""The batch method of Atiya, Parlos & Ingber (2003): search a policy's parameters on a fixed set of episodes."""

import copy
import math
from collections.abc import Generator
from typing import Any

import numpy as np

from learners.approximator import fitted, load_array
from learners.exploration import Boltzmann, Exploration, cheapest
from learners.greedy import Greedy
from learners.linear import Linear
from learners.search.annealing import Annealing
from learners.search.optimiser import Optimiser, Points, check_count, read_bounds, search_points
from learners.table import Table
from learners.torch_module import TorchModule
from sim import InputError, Space, Transition


class PolicySearch:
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
        self.approximator = TorchModule(approximator) if hasattr(approximator, "named_parameters") else approximator
        self.optimiser, self.bounds = optimiser or Annealing(), bounds
        self.fixed_episodes = check_count("fixed_episodes", fixed_episodes)
        self.explores, self.exploration = exploration is not None, exploration or Boltzmann(0.0)
        self.objective, self.maximize = objective, bool(maximize)
        self.space: Space | None = None

    def start(self, space: Space, rng: np.random.Generator) -> None:
        """A learner that has been trained before searches again from its best, since the episodes may be others."""
        if self.space is None:
            if self.approximator is None:
                self.approximator = Linear() if space.states is None else Table()
            if not hasattr(self.approximator, "set_parameters"):
                raise InputError(f"{type(self.approximator).__name__} needs get_parameters and set_parameters")
            self.q = fitted(self.approximator, space, rng)
            self.best = np.array(self.approximator.get_parameters(), float)
            self.space = space
        elif space != self.space:
            raise InputError(f"this learner was trained for {self.space}, not {space}: make a new one")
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

    @property
    def compilable(self) -> bool:
        """A subclass is someone's own code, so it is called in Python unless it says otherwise."""
        parts = self.approximator, self.exploration
        return type(self) is PolicySearch and all(getattr(part, "compilable", False) for part in parts)

    def begin_episode(self, progress: float) -> None:
        self.exploration.begin_episode(progress)

    def act(self, state: Any, allowed: np.ndarray) -> int:
        return cheapest(self.q.values(state), allowed)

    def explore(self, state: Any, allowed: np.ndarray, rng: np.random.Generator) -> int:
        if self.exploring:
            return self.exploration.pick(self.q.values(state), allowed, rng)
        return self.act(state, allowed)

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
        result = copy.deepcopy(Greedy(self.approximator, self.q))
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

    def __repr__(self) -> str:
        settings = self.approximator.settings() if hasattr(self.approximator, "settings") else {}
        arguments = ", ".join(f"{name}={value!r}" for name, value in settings.items())
        approximator = f"{type(self.approximator).__name__}({arguments})" if self.approximator else None
        return (
            f"PolicySearch({approximator}, optimiser={self.optimiser!r}, fixed_episodes={self.fixed_episodes}, "
            f"bounds={self.bounds!r}, exploration={self.exploration if self.explores else None!r}, "
            f"objective={self.objective!r}, maximize={self.maximize})"
        )
