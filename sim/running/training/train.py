"""Train learners in a model."""

from __future__ import annotations

import contextlib
import functools
import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from sim.agents.binding import Bindings
from sim.errors import InputError
from sim.model.environment import Logging, Model
from sim.running.episode import Record, check_settings, summary_columns
from sim.running.isolation.episodes import collectors_of
from sim.running.run import Runs
from sim.running.training.checkpoint import Checkpoint
from sim.running.training.folder import prepare_training, save_training
from sim.running.training.trials import Course, check_can_share, play_upcoming
from sim.running.workers.pools import Workers, is_local
from sim.storage.folders import Folder
from sim.storage.policies import Team, TrainedPolicy
from sim.storage.saving import claim_folder
from sim.support.arguments import check_count
from sim.support.progress import Progress, reporting

if TYPE_CHECKING:
    import pandas as pd


class Trained:
    """The outcome of `sim.train`. `runs` has the logs of the episodes, if they were asked for."""

    folder: Folder | None = None
    """Where `out` saved it."""

    def __init__(self, policy: Any, rows: list[dict[str, Any]], runs: Runs | None) -> None:
        self.policy, self.episodes, self.runs = policy, len(rows), runs
        self._rows = rows

    @functools.cached_property
    def curve(self) -> pd.DataFrame:
        """A row for each episode, with the columns of a run's summary. The costs include those of exploring."""
        import pandas as pd

        return pd.DataFrame(summary_columns(self._rows)).rename(columns={"replication": "episode"})

    def __repr__(self) -> str:
        return f"<Trained for {self.episodes} episodes: {self.policy!r}>"


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during `sim.train`. `trained` has the policy so far."""

    def __init__(self, trained: Trained) -> None:
        super().__init__(f"stopped after {trained.episodes} episodes; this exception's .trained has the policy so far")
        self.trained = trained


def train(
    model: Model,
    learner: Any,
    *,
    discount_rate: float,
    until: float,
    episodes: int,
    seed: int = 0,
    engine: str = "auto",
    workers: Workers = 1,
    log: Logging = False,
    checkpoint: str | os.PathLike[str] | None = None,
    out: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    progress: Progress = None,
) -> Trained:
    """Train `learner`, in place, to minimise cost discounted by e^(-`discount_rate` × time).

    One learner is shared by all of the model's agents. A dict by agent name may mix learners and fixed policies. With a
    `checkpoint` file, the same call goes on from where an earlier one stopped. With a folder `out`, the curve and
    the policy are saved there. `overwrite`, `progress` and `workers` are as for `run`, but only policy search can use
    workers.
    """
    check_settings(model, until, discount_rate, engine)
    episodes = check_count("episodes", episodes)
    bindings = Bindings(learner, training=True)
    learners = bindings.learners()
    if not learners:
        raise InputError(f"there is nothing to train: {learner!r} has no learn(transition) method")
    collectors = collectors_of(model, bindings.members())
    course = Course(model, discount_rate, until, episodes, _cycle(learners, episodes), seed, engine, log, collectors)
    if out is None:
        return _follow(course, bindings, workers, checkpoint, progress)
    with claim_folder(out, overwrite=overwrite):
        description = prepare_training(out, course, learner)
        try:
            trained = _follow(course, bindings, workers, checkpoint, progress)
        except Interrupted as interruption:
            save_training(out, description, interruption.trained)
            raise
        save_training(out, description, trained)
        return trained


def _follow(course: Course, bindings: Bindings, workers: Workers, checkpoint: Any, progress: Progress) -> Trained:
    learners, episodes = bindings.learners(), course.episodes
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
        if saver and (saver.is_due() or len(rows) == episodes):
            saver.save(rows)

    def outcome() -> Trained:
        return Trained(_snapshot(bindings, course.discount_rate), rows, Runs(records) if records else None)

    if saver or not alone:
        with isolation:
            course.meet_agents(bindings, isolation)
            rows = saver.restore(lambda: course.play(0, 0, bindings, isolation)) if saver else []
    try:
        with isolation if alone else contextlib.nullcontext(), reporting(progress, "episodes", episodes) as report:
            while len(rows) < episodes:
                for record in play_next():
                    take_in(record)
                    report(len(rows))
    except KeyboardInterrupt:
        if not all(bindings.space_of(learner) for learner in learners):
            raise
        raise Interrupted(outcome()) from None
    return outcome()


def _cycle(learners: list[Any], episodes: int) -> int:
    """How many different episodes there are, before the first comes round again."""
    given = [learner.fixed_episodes for learner in learners if hasattr(learner, "fixed_episodes")]
    asked = {check_count("fixed_episodes", number) for number in given} or {episodes}
    if len(asked) > 1:
        raise InputError(f"learners that train together need the same fixed_episodes, not {sorted(asked)}")
    if max(asked) > episodes:
        raise InputError(f"episodes must be at least the learner's fixed_episodes, {max(asked)}, not {episodes}")
    return asked.pop()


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
