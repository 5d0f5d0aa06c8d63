"""Training episodes whose policies a learner knows in advance, so that workers can play them side by side."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sim.agents.binding import Bindings
from sim.errors import InputError
from sim.model.environment import Environment, Logging, Model
from sim.running.episode import Record, play, set_up
from sim.running.job import Batch
from sim.running.workers.pools import Workers, working_on


@dataclass(frozen=True)
class Course:
    """What the episodes of one `sim.train` have in common. Every `cycle` episodes meet the same randomness."""

    model: Model
    discount_rate: float
    until: float
    episodes: int
    cycle: int
    seed: int
    engine: str
    log: Logging

    def prepare(self, episode: int, episode_set: int, bindings: Bindings) -> Environment:
        number = episode_set * self.cycle + episode % self.cycle
        env = Environment(
            seed=self.seed, replication=number, discount_rate=self.discount_rate, log=self.log, bindings=bindings
        )
        set_up(self.model, env)
        bindings.check_all_bound()
        return env

    def play(self, episode: int, episode_set: int, bindings: Bindings) -> Record:
        env = self.prepare(episode, episode_set, bindings)
        for learner in bindings.learners():
            if hasattr(learner, "begin_episode"):
                learner.begin_episode(episode / max(self.episodes - 1, 1))
        record = play(env, self.until, self.engine)
        record.summary["replication"] = episode  # even one that repeats another has rows of its own
        for log in (record.events, record.decisions):
            if log is not None:
                log.replication = episode
        return record


@dataclass(frozen=True)
class Trials:
    """A job for workers. `policy` has, by episode, what stands in for the learner."""

    model: Course
    policy: dict[int, Any]
    episode_set: int

    def batch(self, numbers: Sequence[int]) -> Batch:
        started, course = time.perf_counter(), self.model
        bindings_of = {number: Bindings(self.policy[number], training=True) for number in numbers}
        records = [course.play(number, self.episode_set, bindings) for number, bindings in bindings_of.items()]
        return Batch(records, [], time.perf_counter() - started)


def check_can_share(learners: list[Any]) -> None:
    if len(learners) > 1 or not hasattr(learners[0], "upcoming"):
        raise InputError(
            "only one learner that knows its next policies in advance, such as PolicySearch, can train with workers"
        )


def play_upcoming(course: Course, first: int, episode_set: int, bindings: Bindings, workers: Workers) -> list[Record]:
    (learner,) = bindings.learners()

    def with_player(player: Any) -> Any:
        if not isinstance(bindings.policies, Mapping):
            return player
        return {agent: player if member is learner else member for agent, member in bindings.policies.items()}

    players = dict(zip(range(first, course.episodes), map(with_player, learner.upcoming()), strict=False))
    job: Any = Trials(course, players, episode_set)
    with working_on([job], workers if len(players) > 1 else 1) as perform:
        records = [record for _, batch in perform({0: list(players)}) for record in batch.records]
    return sorted(records, key=lambda record: record.summary["replication"])
