"""Training episodes whose policies a learner knows in advance, so that workers can play them side by side."""

import sys
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sim.agents.binding import Bindings
from sim.agents.coaching import Relay
from sim.errors import InputError, ModelError
from sim.model.environment import Environment, Logging, Model
from sim.running.episode import Record
from sim.running.isolation.episodes import Isolation
from sim.running.isolation.inputs import Input
from sim.running.job import Batch
from sim.running.training.budget import Budget
from sim.running.workers.pools import Workers, working_on


@dataclass(frozen=True)
class Course:
    """What the episodes of one `sim.train` have in common. Every `cycle` episodes meet the same randomness."""

    model: Model
    discount_rate: float
    until: float
    budget: Budget
    cycle: int
    seed: int
    engine: str
    log: Logging
    collectors: frozenset[str]

    @property
    def episodes(self) -> int:
        return int(min(self.budget.episodes, sys.maxsize))

    def isolation(self, bindings: Bindings, inputs: set[Input] | None) -> Isolation:
        return Isolation(
            self.model, bindings.members(), self.collectors, self.engine, learners=bindings.learners(), inputs=inputs
        )

    def meet_agents(self, bindings: Bindings, isolation: Isolation) -> None:
        """Learners take their shape from the agents that the set-up declares."""
        with isolation.episode(self._environment(0, bindings, isolation)):
            bindings.check_all_bound()

    def play(self, episode: int, episode_set: int, bindings: Bindings, isolation: Isolation) -> Record:
        def begin() -> None:
            bindings.check_all_bound()
            progress = min(max(episode / max(self.episodes - 1, 1), self.budget.elapsed / self.budget.seconds), 1.0)
            for told in [*bindings.learners(), *(made for made in bindings.made() if isinstance(made, Relay))]:
                if hasattr(told, "begin_episode"):
                    told.begin_episode(progress)

        env = self._environment(episode_set * self.cycle + episode % self.cycle, bindings, isolation)
        record = isolation.play(env, self.until, begin)
        record.summary["replication"] = episode  # even one that repeats another has rows of its own
        for log in (record.events, record.decisions):
            if log is not None:
                log.replication = episode
        return record

    def _environment(self, number: int, bindings: Bindings, isolation: Isolation) -> Environment:
        settings: Any = {"seed": self.seed, "discount_rate": self.discount_rate, "log": self.log}
        return isolation.environment(replication=number, bindings=bindings, **settings)


@dataclass(frozen=True)
class Trials:
    """A job for workers. `policy` has, by episode, what stands in for the learner."""

    model: Course
    policy: dict[int, Any]
    episode_set: int
    is_saved: bool

    def batch(self, numbers: Sequence[int]) -> Batch:
        started, course, records, inputs = time.perf_counter(), self.model, [], set[Input]()
        with course.isolation(Bindings(self.policy[numbers[0]]), inputs if self.is_saved else None) as isolation:
            for number in numbers:
                bindings = Bindings(self.policy[number], training=True)
                records.append(course.play(number, self.episode_set, bindings, isolation))
        return Batch(records, [], time.perf_counter() - started, inputs)

    def lost(self, number: int) -> Batch:
        raise ModelError(f"episode {number} failed: its process died, perhaps for want of memory")


def check_can_share(learners: list[Any]) -> None:
    if len(learners) > 1 or not hasattr(learners[0], "upcoming"):
        raise InputError(
            "only one learner that knows its next policies in advance, such as PolicySearch, can train with workers"
        )


def play_upcoming(
    course: Course, first: int, episode_set: int, bindings: Bindings, workers: Workers, inputs: set[Input] | None
) -> list[Record]:
    (learner,) = bindings.learners()

    def with_player(player: Any) -> Any:
        if not isinstance(bindings.policies, Mapping):
            return player
        return {agent: player if member is learner else member for agent, member in bindings.policies.items()}

    players = dict(zip(range(first, course.episodes), map(with_player, learner.upcoming()), strict=False))
    job: Any = Trials(course, players, episode_set, inputs is not None)
    with working_on([job], workers if len(players) > 1 else 1) as perform:
        batches = [batch for _, batch in perform({0: list(players)})]
    if inputs is not None:
        inputs.update(*(batch.inputs for batch in batches))
    records = [record for batch in batches for record in batch.records]
    return sorted(records, key=lambda record: record.summary["replication"])
