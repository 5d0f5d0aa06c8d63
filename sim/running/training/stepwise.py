"""Train learners that improve from each transition or each episode that they are given."""

import contextlib
import math
from collections.abc import Mapping
from typing import Any

from sim.agents.binding import Bindings
from sim.running.episode import Record
from sim.running.run import Runs
from sim.running.training.checkpoint import Checkpoint
from sim.running.training.outcome import Interrupted, Trained
from sim.running.training.trials import Course, check_can_share, play_upcoming
from sim.running.workers.pools import Workers, is_local
from sim.storage.policies import Team, TrainedPolicy
from sim.support.arguments import check_count
from sim.support.progress import Progress, reporting


def follow(course: Course, bindings: Bindings, workers: Workers, checkpoint: Any, progress: Progress) -> Trained:
    learners, budget = bindings.learners(), course.budget
    alone = is_local(workers) and check_count("workers", workers) == 1
    if not alone:
        check_can_share(learners)
    saver = Checkpoint(checkpoint, course, bindings) if checkpoint else None
    inputs = saver.used if saver else None
    isolation = course.isolation(bindings, inputs)
    rows: list[dict[str, Any]] = []
    records: list[Record] = []

    def play_next() -> list[Record]:
        episode_set = max(getattr(learner, "episode_set", 0) for learner in learners) if rows else 0
        if alone:
            return [course.play(len(rows), episode_set, bindings, isolation)]
        return play_upcoming(course, len(rows), episode_set, bindings, workers, inputs)

    def take_in(record: Record) -> None:
        for learner in learners:
            if hasattr(learner, "end_episode"):
                learner.end_episode(record.summary)
        rows.append(record.summary)
        if course.log:
            records.append(record)
        if saver and (saver.is_due() or len(rows) == course.episodes):
            saver.save(rows)

    def outcome() -> Trained:
        method = " and ".join(dict.fromkeys(type(learner).__name__ for learner in learners))
        return Trained(_snapshot(bindings, course.discount_rate), method, rows, Runs(records) if records else None)

    if saver or not alone:
        with isolation:
            course.meet_agents(bindings, isolation)
            rows = saver.restore(lambda: course.play(0, 0, bindings, isolation)) if saver else []
    is_timed = budget.episodes == math.inf
    shown = ("seconds", math.ceil(budget.seconds)) if is_timed else ("episodes", course.episodes)
    try:
        with isolation if alone else contextlib.nullcontext(), reporting(progress, *shown) as report:
            while not rows or (len(rows) < course.episodes and budget.elapsed < budget.seconds):
                for record in play_next():
                    take_in(record)
                    report(int(budget.elapsed) if is_timed else len(rows))
    except KeyboardInterrupt:
        if not all(bindings.space_of(learner) for learner in learners):
            raise
        raise Interrupted(outcome()) from None
    return outcome()


def _snapshot(bindings: Bindings, discount_rate: float) -> Any:
    def frozen(member: Any) -> Any:
        space = bindings.space_of(member)
        if space is None or not hasattr(member, "learn"):
            return member
        return TrainedPolicy(member.policy() if hasattr(member, "policy") else member, space, float(discount_rate))

    policies = {id(member): frozen(member) for member in bindings.members()}
    if isinstance(bindings.policies, Mapping):
        return Team({agent: policies[id(member)] for agent, member in bindings.policies.items()})
    return policies[id(bindings.policies)]
