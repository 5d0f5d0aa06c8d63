"""A model, as it is seen by a method that plays its own episodes."""

import contextlib
import functools
import math
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from sim.agents.binding import Binding, Bindings
from sim.agents.coaching import AverageCost, Differential, EndlessEpisode, Limited, Relay
from sim.agents.space import Space
from sim.errors import ModelError
from sim.model.environment import Model
from sim.running.isolation.episodes import Isolation
from sim.running.job import Batch
from sim.running.workers.pools import Workers, working_on

MOST_DECISIONS = 1_000_000  # in an episode with no time limit

Policies = Mapping[str, Any]  # by agent
Summary = dict[str, Any]


def for_average_cost(binding: Binding, by_default: bool) -> Binding:
    """A learner of the user's own may have been written for plain costs at a rate of 0."""
    if not getattr(binding.policy, "looks_ahead", by_default):
        return binding
    return (Differential if getattr(binding.policy, "is_differential", False) else AverageCost)(binding)


@dataclass
class Simulator:
    """`spaces` are those of the agents to be trained, and `fixed` has the policies of the others.

    With `tries_compiling`, episodes are compiled for as long as that works.
    """

    model: Model
    until: float
    discount_rate: float
    seed: int
    engine: str
    collectors: frozenset[str]
    fixed: dict[str, Any] = field(default_factory=dict)
    spaces: dict[str, Space] = field(default_factory=dict)
    tries_compiling: bool = False
    most_decisions: int = MOST_DECISIONS
    episodes_begun: int = 0

    def meet_agents(self, policies: Any) -> dict[str, Space]:
        bindings = Bindings(policies, training=True)
        with self._isolation(bindings, self.engine) as isolation:
            with isolation.episode(env := self._environment(isolation, bindings, 0)):
                bindings.check_all_bound()
            return {name: agent.space for name, agent in env.agents.items()}

    @contextlib.contextmanager
    def playing(self, policies: Policies, *, briefly: bool = False) -> Iterator[Callable[[int], Summary]]:
        """Give a function that plays the episode with some number. Policies that can learn do so.

        Work that is done only `briefly` is not worth compiling.
        """
        bindings = Bindings({**self.fixed, **policies}, training=True, coach=self._coach)
        stack = contextlib.ExitStack()

        def isolate() -> tuple[Isolation, bool]:
            stack.close()
            is_try = self.tries_compiling and not briefly
            engine = "compiled" if is_try else "auto" if briefly and self.engine == "compiled" else self.engine
            return stack.enter_context(self._isolation(bindings, engine)), is_try

        isolation, is_try = isolate()

        def play(number: int) -> Summary:
            nonlocal isolation, is_try
            self.episodes_begun += 1
            try:
                env = self._environment(isolation, bindings, number)
                return isolation.play(env, self.until, lambda: _begin(bindings)).summary
            except EndlessEpisode:
                return {"replication": number, "cost": math.inf, "discounted_cost": math.inf, "time": math.nan}
            except Exception:
                if not is_try:
                    raise
            self.tries_compiling = False  # an error of the model's own will come again
            isolation, is_try = isolate()
            return play(number)

        with stack:
            yield play

    def cost(self, summary: Summary) -> float:
        """What is to be minimised. An episode that the model cuts short must not seem the cheaper for it."""
        if self.discount_rate or self.until == math.inf or summary["finished"] or not summary["time"]:
            return float(summary["discounted_cost"])
        return float(summary["cost"] * self.until / summary["time"])

    def share(self, work: Callable[..., Any], policies: Any, tasks: Sequence[Any], workers: Workers) -> list[Any]:
        """`work(simulator, policies, task)` for each task, side by side."""
        if len(tasks) == 1 or workers == 1:
            return [work(self, policies, task) for task in tasks]
        jobs: Any = [_Errand(self, policies, functools.partial(work, task=task)) for task in tasks]
        with working_on(jobs, workers) as perform:
            done = {job: batch.records[0] for job, batch in perform({job: [0] for job in range(len(jobs))})}
        answers: Any = [done[job] for job in range(len(jobs))]
        self.tries_compiling = all(compiles for _, compiles in answers)
        return [result for result, _ in answers]

    def _coach(self, binding: Binding, space: Space, name: str, learns: bool) -> Binding:
        if self.until == math.inf:
            return Limited(binding, self.most_decisions)
        return for_average_cost(binding, False) if learns and not self.discount_rate else binding

    def _isolation(self, bindings: Bindings, engine: str) -> Isolation:
        return Isolation(self.model, bindings.members(), self.collectors, engine, learners=bindings.learners())

    def _environment(self, isolation: Isolation, bindings: Bindings, number: int) -> Any:
        settings: Any = {"seed": self.seed, "discount_rate": self.discount_rate, "log": False}
        return isolation.environment(replication=number, bindings=bindings, **settings)


def _begin(bindings: Bindings) -> None:
    for binding in bindings.made():
        if isinstance(binding, Relay):
            binding.begin_episode(1.0)


@dataclass(frozen=True)
class _Errand:
    """A job for workers, which take along whatever `model` and `policy` refer to."""

    model: Simulator
    policy: Any
    work: Callable[..., Any]

    def batch(self, numbers: Sequence[int]) -> Batch:
        started = time.perf_counter()
        answer: Any = self.work(self.model, self.policy), self.model.tries_compiling
        return Batch([answer], [], time.perf_counter() - started)

    def lost(self, number: int) -> Batch:
        raise ModelError("training failed: a worker's process died, perhaps for want of memory")
