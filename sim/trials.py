"""Training episodes whose policies a learner knows in advance, so that workers can play them side by side."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sim.environment import Environment, Logging
from sim.episode import Record, play, set_up
from sim.errors import InputError
from sim.jobs import Piece
from sim.protocols import Model
from sim.seats import Crew
from sim.workers import Workers, working_on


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

    def prepare(self, episode: int, episode_set: int, crew: Crew) -> Environment:
        number = episode_set * self.cycle + episode % self.cycle
        env = Environment(seed=self.seed, replication=number, discount_rate=self.discount_rate, log=self.log, crew=crew)
        set_up(self.model, env)
        crew.check_all_seated()
        return env

    def play(self, episode: int, episode_set: int, crew: Crew) -> Record:
        env = self.prepare(episode, episode_set, crew)
        for student in crew.students():
            if hasattr(student, "begin_episode"):
                student.begin_episode(episode / max(self.episodes - 1, 1))
        record = play(env, self.until, self.engine)
        record.summary["replication"] = episode  # even one that repeats another has rows of its own
        return record


@dataclass(frozen=True)
class Trials:
    """A job for workers. `policy` has, by episode, what stands in for the learner."""

    model: Course
    policy: dict[int, Any]
    episode_set: int

    def piece(self, numbers: Sequence[int]) -> Piece:
        started, course = time.perf_counter(), self.model
        crews = {number: Crew(self.policy[number], training=True, seed=course.seed) for number in numbers}
        records = [course.play(number, self.episode_set, crew) for number, crew in crews.items()]
        return Piece(records, [], time.perf_counter() - started)


def check_can_share(students: list[Any]) -> None:
    if len(students) > 1 or not hasattr(students[0], "upcoming"):
        raise InputError(
            "only one learner that knows its next policies in advance, such as PolicySearch, can train with workers"
        )


def play_upcoming(course: Course, first: int, episode_set: int, crew: Crew, workers: Workers) -> list[Record]:
    (student,) = crew.students()

    def with_player(player: Any) -> Any:
        if not isinstance(crew.occupants, Mapping):
            return player
        return {agent: player if member is student else member for agent, member in crew.occupants.items()}

    players = dict(zip(range(first, course.episodes), map(with_player, student.upcoming()), strict=False))
    job: Any = Trials(course, players, episode_set)
    with working_on([job], workers if len(players) > 1 else 1) as perform:
        records = [record for _, piece in perform({0: list(players)}) for record in piece.records]
    return sorted(records, key=lambda record: record.summary["replication"])
