"""A model, as it is seen by a method that plays its own episodes."""

import contextlib
import functools
import math
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from sim.agents.binding import Binding, Bindings
from sim.agents.coaching import AverageCost, Differential, EndlessEpisode, Limited, Relay
from sim.agents.space import Space
from sim.errors import ModelError
from sim.model.environment import Environment, Model
from sim.model.futures import Futures
from sim.running.episode import silence
from sim.running.isolation.episodes import Isolation
from sim.running.job import Batch
from sim.running.training.branches import Branches, Probe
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

    With `tries_compiling`, episodes are compiled for as long as that works. With `ends_at_until`, learners are told
    that nothing follows the time limit.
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
    ends_at_until: bool = False
    most_decisions: int = MOST_DECISIONS
    episodes_begun: int = 0

    def meet_agents(self, policies: Any) -> dict[str, Space]:
        bindings = Bindings(policies, training=True)
        with self._isolation(bindings, self.engine) as isolation:
            with isolation.episode(env := self._environment(isolation, bindings, 0)):
                bindings.check_all_bound()
            return {name: agent.space for name, agent in env.agents.items()}

    def playing(self, policies: Policies, *, briefly: bool = False) -> "Player":
        """Policies that can learn do so. Work that is done only `briefly` is not compiled."""
        return Player(self, Bindings({**self.fixed, **policies}, training=True, coach=self._coach), briefly)

    def probe(self) -> Probe:
        return Probe()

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


class Player(contextlib.ExitStack):
    """A context in which calling it plays the episode with some number."""

    def __init__(self, simulator: Simulator, bindings: Bindings, briefly: bool) -> None:
        super().__init__()
        self._simulator, self._bindings, self._briefly = simulator, bindings, briefly
        self.until, self.rewinds = simulator.until, simulator.tries_compiling or simulator.engine == "compiled"

    def __enter__(self) -> Self:
        simulator, engine = self._simulator, self._simulator.engine
        self._is_try = simulator.tries_compiling and not self._briefly
        engine = "compiled" if self._is_try else "auto" if self._briefly and engine == "compiled" else engine
        self._isolation = self.enter_context(simulator._isolation(self._bindings, engine))
        return self

    def __call__(self, number: int, futures: Futures | None = None) -> Summary:
        simulator = self._simulator
        simulator.episodes_begun += 1
        try:
            env = simulator._environment(self._isolation, self._bindings, number)
            return self._isolation.play(env, simulator.until, lambda: self._begin(env, futures)).summary
        except EndlessEpisode:
            return {"replication": number, "cost": math.inf, "discounted_cost": math.inf, "time": math.nan}
        except Exception:
            if not self._is_try:
                raise
        simulator.tries_compiling = False  # an error of the model's own will come again
        self.close()
        return self.__enter__()(number, futures)

    def branches(self, number: int, probe: Probe, span: float) -> Branches:
        """For the probe's followers, and a player that works `briefly`. Each branch lasts for that `span` of time."""
        return Branches(self, number, probe, span)

    @contextlib.contextmanager
    def prepared(self, number: int, futures: Futures) -> Iterator[None]:
        """An episode that has been set up, and will not be played to its end."""
        with self._isolation.episode(env := self._simulator._environment(self._isolation, self._bindings, number)):
            self._begin(env, futures)
            yield
            silence(env)

    def _begin(self, env: Environment, futures: Futures | None) -> None:
        if futures:
            self._isolation.attach(futures, env)
        env.finished |= self._simulator.ends_at_until
        for binding in self._bindings.made():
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
