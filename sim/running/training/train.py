"""Train learners in a model."""

import contextlib
import functools
import importlib
import math
import os
import sys
from collections.abc import Mapping
from typing import Any

from sim.agents.binding import Binding, Bindings, FollowedPolicy
from sim.agents.coaching import Guided, GuidedByValues
from sim.agents.space import Space
from sim.errors import InputError
from sim.model.environment import Logging, Model
from sim.running.episode import check_settings
from sim.running.isolation.episodes import collectors_of
from sim.running.training.budget import Budget, budget_of
from sim.running.training.folder import prepare_training, save_training
from sim.running.training.outcome import Interrupted, Trained
from sim.running.training.race import Entry, Race
from sim.running.training.simulator import Simulator, for_average_cost
from sim.running.training.stepwise import follow
from sim.running.training.trials import Course
from sim.running.workers.pools import Workers, connected, is_local
from sim.storage.policies import Team, TrainedPolicy
from sim.storage.saving import claim_folder
from sim.support.arguments import check_count
from sim.support.progress import Progress, reporting

JUDGING_SHARE = 0.15  # for a learner against its `start_from`


def train(
    model: Model,
    learner: Any = None,
    *,
    until: float,
    seconds: float | None = None,
    episodes: int | None = None,
    discount_rate: float | None = None,
    start_from: Any = None,
    seed: int = 0,
    engine: str = "auto",
    workers: Workers = 1,
    log: Logging = False,
    checkpoint: str | os.PathLike[str] | None = None,
    out: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    progress: Progress = None,
) -> Trained:
    """Find a policy for `model`, in so many `seconds` or `episodes`, or by default in a minute.

    It minimises the cost discounted by e^(-`discount_rate` × time). With no rate, or 0, that is the total cost if the
    model ends, and otherwise the long-run cost for a unit of time. With no `learner`, suitable methods race, and the
    best is returned. A learner is trained in place, and is shared by all of the model's agents; a dict by agent name
    may mix learners and fixed policies. Training begins with the policy `start_from`, and returns it if nothing does
    better.

    With a `checkpoint` file, the same call goes on from where an earlier one stopped. With a folder `out`, the curve
    and the policy are saved there. `overwrite`, `progress` and `workers` are as for `run`, but only races and policy
    search can use workers.
    """
    rate = 0.0 if discount_rate is None else discount_rate
    check_settings(model, until, rate, engine)
    # The one place where sim turns to the learners, which otherwise depend on it.
    learner = importlib.import_module("learners").Auto() if learner is None else learner
    budget, bindings = budget_of(seconds, episodes), Bindings(learner, training=True)
    collectors = collectors_of(model, [*bindings.members(), *Bindings(start_from).members()])
    simulator = Simulator(model, until, float(rate), seed, engine, collectors)
    if any(hasattr(member, "methods") for member in bindings.members()):
        if log or checkpoint:
            raise InputError("a race between methods keeps no log and no checkpoint: for those, name a learner")
        work = functools.partial(_race, simulator, bindings, start_from, budget, workers, progress)
    else:
        if not bindings.learners():
            raise InputError(f"there is nothing to train: {learner!r} has no learn(transition) method")
        if checkpoint and budget.seconds < math.inf:
            raise InputError("a checkpoint goes on to the same result, so it needs episodes=, and no seconds=")
        bindings.coach = functools.partial(_coach, simulator, start_from, discount_rate is None)
        own = budget if start_from is None else Budget(budget.seconds * (1 - JUDGING_SHARE), budget.episodes)
        course = Course(model, rate, until, own, _cycle(bindings.learners(), own), seed, engine, log, collectors)
        work = functools.partial(_teach, simulator, course, bindings, start_from, workers, checkpoint, progress)
    if out is None:
        return work()
    with claim_folder(out, overwrite=overwrite):
        description = prepare_training(out, simulator, learner, log)
        try:
            trained = work()
        except Interrupted as interruption:
            save_training(out, description, interruption.trained)
            raise
        save_training(out, description, trained)
        return trained


def _coach(
    simulator: Simulator, start: Any, by_default: bool, binding: Binding, space: Space, name: str, learns: bool
) -> Binding:
    learner = binding.policy
    if learns and not simulator.discount_rate and simulator.until < math.inf:
        binding = for_average_cost(binding, by_default)
    if learns and start is not None:
        followed = FollowedPolicy(_start_of(start, name, space))
        if not hasattr(learner, "fixed_episodes"):  # which scores whole episodes, and must play them itself
            guided = GuidedByValues if space.parts and followed.gives_values else Guided
            binding = guided(binding, followed.binding, space)
    return binding


def _start_of(start: Any, name: str, space: Space) -> TrainedPolicy:
    if isinstance(start, Mapping) and name not in start:
        raise InputError(f"start_from has no policy for agent '{name}', only for {sorted(start)}")
    followed = FollowedPolicy(given := start[name] if isinstance(start, Mapping) else start)
    followed.check(space)
    return TrainedPolicy(given.rule if isinstance(given, TrainedPolicy) else followed, space, 0.0)


def _teach(
    simulator: Simulator, course: Course, bindings: Bindings, start: Any, workers: Any, checkpoint: Any, progress: Any
) -> Trained:
    if start is None:
        return follow(course, bindings, workers, checkpoint, progress)
    spaces = _meet(simulator, bindings)
    starts = {name: _start_of(start, name, space) for name, space in spaces.items()}
    for name in spaces:
        learner = bindings.policies[name] if isinstance(bindings.policies, Mapping) else bindings.policies
        if hasattr(learner, "start_from"):
            learner.start_from(simulator, starts, name)
    trained = follow(course, bindings, workers, checkpoint, progress)
    learned = {name: trained.policy[name] if isinstance(trained.policy, Team) else trained.policy for name in spaces}
    seconds, episodes = course.budget.seconds / (1 - JUDGING_SHARE), course.budget.episodes
    budget = Budget(seconds * JUDGING_SHARE, episodes * JUDGING_SHARE)
    race = Race(simulator, budget, 1, 1, starts)
    race.judge([Entry(trained.method, 0.0, learned, trained._rows)], 0, 1.0)
    assert race.leader is not None
    trained.policy, trained.method = _policy(race, bindings), race.leader.name
    trained._results = race.results
    return trained


def _race(
    simulator: Simulator, bindings: Bindings, start: Any, budget: Budget, workers: Workers, progress: Progress
) -> Trained:
    racers = [member for member in bindings.members() if hasattr(member, "methods")]
    if bindings.learners() or len({type(racer) for racer in racers}) > 1:
        raise InputError(
            f"{type(racers[0]).__name__} cannot train beside another learner: give the others fixed policies"
        )
    spaces = _meet(simulator, bindings)
    starts = None if start is None else {name: _start_of(start, name, space) for name, space in spaces.items()}

    def outcome() -> Trained:
        assert race.leader is not None
        rows = [row | {"replication": number} for number, row in enumerate(race.leader.rows)]
        trained = Trained(_policy(race, bindings), race.leader.name, rows)
        trained._results = race.results
        return trained

    is_timed = budget.episodes == math.inf
    shown = ("seconds", math.ceil(budget.seconds)) if is_timed else ("episodes", int(budget.episodes))
    with contextlib.ExitStack() as stack:
        workers, report = stack.enter_context(connected(workers)), stack.enter_context(reporting(progress, *shown))
        hands = check_count("workers", workers) if is_local(workers) else max(len(workers.nthreads()), 1)
        race = Race(simulator, budget, workers, hands, starts)
        try:
            methods = racers[0].methods(simulator, budget, starts, hands)
            race.run(methods, lambda: report(min(int(budget.elapsed) if is_timed else budget.used, shown[1])))
        except KeyboardInterrupt:
            if race.leader is None:
                raise
            raise Interrupted(outcome()) from None
    return outcome()


def _meet(simulator: Simulator, bindings: Bindings) -> dict[str, Space]:
    """Tell the simulator which agents are being trained, and what the others do."""
    given = bindings.policies
    if isinstance(given, Mapping):
        is_fixed = {name: not hasattr(own, "learn") and not hasattr(own, "methods") for name, own in given.items()}
        simulator.fixed = {name: own for name, own in given.items() if is_fixed[name]}
    spaces = simulator.meet_agents(dict.fromkeys(given, _unasked) if isinstance(given, Mapping) else _unasked)
    simulator.spaces = {name: space for name, space in spaces.items() if name not in simulator.fixed}
    return simulator.spaces


def _unasked(state: Any) -> int:
    raise InputError("an agent cannot decide in the set-up function: ask it in a process")


def _policy(race: Race, bindings: Bindings) -> Any:
    assert race.leader is not None
    policies = dict(race.leader.policies)
    for policy in policies.values():
        policy.discount_rate = race.simulator.discount_rate
    if len(set(policies.values())) == 1 and not isinstance(bindings.policies, Mapping):
        return next(iter(policies.values()))
    return Team(race.simulator.fixed | policies)


def _cycle(learners: list[Any], budget: Budget) -> int:
    """How many different episodes there are, before the first comes round again."""
    episodes = int(min(budget.episodes, sys.maxsize))
    given = [learner.fixed_episodes for learner in learners if hasattr(learner, "fixed_episodes")]
    asked = {check_count("fixed_episodes", number) for number in given} or {episodes}
    if len(asked) > 1:
        raise InputError(f"learners that train together need the same fixed_episodes, not {sorted(asked)}")
    if max(asked) > episodes:
        raise InputError(f"episodes must be at least the learner's fixed_episodes, {max(asked)}, not {episodes}")
    return asked.pop()
