"""The batch method of Atiya, Parlos & Ingber (2003): search a policy's parameters on a fixed set of episodes."""

import copy
import math
from collections.abc import Generator, Mapping
from typing import Any

import numpy as np

from learners.approximators.approximator import load_array
from learners.approximators.rule import Rule
from learners.exploration import Boltzmann, Exploration
from learners.greedy import Greedy
from learners.methods.estimating import Control, Estimate
from learners.samples import sample_for
from learners.search.annealing import Annealing
from learners.search.optimiser import Generations, Optimiser, read_bounds, search_generations
from sim import InputError, Space, Transition, check_count

AVERAGED_SHARE = 0.1  # of the generations so far, whose better halves are averaged when episodes are fresh


class Explorer(Control):
    """One set of parameters, exploring by itself in a worker."""

    def learn(self, transition: Transition) -> None:
        """Only whole episodes count."""


class PolicySearch(Control):
    """Tries one set of the `approximator`'s parameters after another, each on the same `fixed_episodes` episodes.

    A set's score is the mean of the summary's column `objective`, and the best set is the result. `bounds` is a (low,
    high) pair, or one for each parameter; equal ends fix a parameter. With `exploration`, the `optimiser` is steered by
    the scores of exploring policies, and each that sets a record plays again greedily, since the result will.

    With `fresh_episodes`, each of the optimiser's generations gets episodes of its own, so that the search cannot fit
    their luck. Scores from different generations cannot then be compared, and the result is the mean of the better
    sets of the latest ones.

    In place of an approximator it takes a rule of your own, `rule(parameters, state)`, which has a parameter for each
    pair of `bounds`.
    """

    looks_ahead = False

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
        fresh_episodes: bool = False,
    ) -> None:
        self.optimiser, self.bounds = optimiser or Annealing(), bounds
        self.fixed_episodes = check_count("fixed_episodes", fixed_episodes)
        self.explores, self.objective, self.maximize = exploration is not None, objective, bool(maximize)
        names = "optimiser", "fixed_episodes", "bounds", "objective", "maximize"
        options = {name: getattr(self, name) for name in names}
        self.fresh_episodes = bool(fresh_episodes)
        if self.fresh_episodes:
            options["fresh_episodes"] = True
            if not hasattr(self.optimiser, "generations"):
                raise InputError("fresh_episodes needs an optimiser that draws generations: CrossEntropy or CMAES")
        if (
            callable(approximator)
            and not hasattr(approximator, "named_parameters")
            and not isinstance(approximator, type)
        ):
            approximator = Rule(approximator, np.mean(read_bounds(bounds, None), axis=0))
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

    def start_from(self, simulator: Any, policies: Mapping[str, Any], agent: str) -> None:
        """Begin with estimates that are lowest for the actions which the agent's policy takes."""
        if self.estimate.space is None and not isinstance(self.approximator, Rule):
            sample, estimate = sample_for(simulator, policies, agent), self.estimate
            estimate.start(sample.space, np.random.default_rng(abs(simulator.seed)))
            for state, mask, taken in zip(sample.states, sample.masks, sample.numbers, strict=True):
                seen = sample.space.reader().state(state)
                for action in np.flatnonzero(mask).tolist():
                    estimate.move(seen, action, -0.5 if action == taken else 0.5)
            self.best = np.array(self.approximator.get_parameters(), float)

    def _begin_search(self) -> None:
        low, high = read_bounds(self.bounds, len(self.best))
        self._first = self.best = np.clip(self.best, low, high)
        self._least = math.inf
        self._costs: list[float] = []  # of every episode so far
        self._record = math.inf  # of the scores that steer the search
        self._means: list[np.ndarray] = []  # for each generation: its better half's mean parameters, and mean cost
        self.episode_set = 0
        rng = np.random.default_rng(self._seed)
        self._trials = self._search(search_generations(self.optimiser, self._first, low, high, rng))
        next(self._trials)

    def _search(self, generations: Generations) -> Generator[None, float, None]:
        """Each `yield` waits for the mean cost of one pass over the episodes."""
        drawn = next(generations)
        while True:
            costs = []
            for number, point in enumerate(drawn):
                self._waiting, self.exploring = drawn[number:], self.explores
                self.approximator.set_parameters(point)
                costs.append((yield))
                if not self.fresh_episodes:
                    yield from self._keep_if_best(point, costs[-1])
            if self.fresh_episodes:
                self._average(drawn, np.array(costs))
                self.episode_set += 1
            drawn = generations.send(costs)

    def _keep_if_best(self, point: np.ndarray, cost: float) -> Generator[None, float, None]:
        if cost < self._record:
            self._record = cost
            if self.exploring:
                self.exploring = False
                cost = yield
            if cost < self._least:
                self.best, self._least = point.copy(), cost

    def _average(self, drawn: np.ndarray, costs: np.ndarray) -> None:
        better = np.argsort(costs, kind="stable")[: math.ceil(len(costs) / 2)]
        self._means.append(np.column_stack([drawn, costs])[better].mean(axis=0))
        mean = np.mean(self._means[-math.ceil(AVERAGED_SHARE * len(self._means)) :], axis=0)
        self.best, self._least = mean[:-1], float(mean[-1])

    def upcoming(self) -> list[Control | Greedy]:
        """A policy for each coming episode that does not depend on how the others go."""
        if any(getattr(type(self), name) is not getattr(PolicySearch, name) for name in ("act", "explore", "learn")):
            raise InputError(f"{type(self).__name__} acts or learns in its own way, so it cannot use workers")
        players: list[Control | Greedy] = []
        for point in self._waiting[:1] if self.explores else self._waiting:  # an explorer may have to play again
            estimate, chooser = copy.deepcopy((self.estimate, self.chooser))
            estimate.approximator.set_parameters(point)
            player = Explorer(estimate, chooser) if self.exploring else Greedy(estimate.approximator, estimate.q)
            players += [player] * self.fixed_episodes
        return players[len(self._costs) % self.fixed_episodes :]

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
