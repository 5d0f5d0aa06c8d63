"""Train the agents of one of the learning controllers, and keep the result in a folder."""

import dataclasses
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import sim
from scenarios.elevator import practice
from scenarios.elevator.controllers.learning import DISCOUNT_RATE, paper_learner
from scenarios.elevator.controllers.lookahead.weights import WEIGHTS_FILE
from scenarios.elevator.model import AGENTS, Elevators
from scenarios.elevator.study import describe
from scenarios.elevator.traffic.batches import Batches
from scenarios.elevator.traffic.patterns import Day, DownPeak
from scenarios.elevator.traffic.trips import Trips
from scenarios.training import POLICY_FILE, Out, prepare_training, train_into

PAPER_HOURS = 60_000
MAX_HOURS_IN_A_ROW, SCHEDULE_STEPS = 50, 200

Progress = Callable[[int], object] | None


@dataclasses.dataclass(frozen=True)
class Shifts:
    """`hours` of training, as episodes of several hours in a row, which spreads the cost of setting each one up."""

    model: Elevators
    hours: int

    @property
    def length(self) -> int:
        return min(max(self.hours // SCHEDULE_STEPS, 1), MAX_HOURS_IN_A_ROW) if self.model.traffic.repeats else 1

    def hours_in(self, episodes: int) -> int:
        return min(episodes * self.length, self.hours)

    def __call__(self, env: sim.Environment) -> None:
        hours = self.hours_in(env.replication + 1) - self.hours_in(env.replication)
        dataclasses.replace(self.model, hours=hours)(env)


def train(
    model: Elevators,
    hours: int | None = None,
    learner: Any = None,
    *,
    start: str = "shipped",
    everywhere: bool = False,
    seed: int = 0,
    engine: str = sim.long_run_engine(),
    out: Out = None,
    workers: int = 1,
    progress: Progress = None,
) -> sim.Trained:
    """Train for the model's objective, and return the `policy` and its `curve`.

    `learner` is "paper", "best", "destination", or any learner for the model's `agents`. The second and third `start`
    from the "shipped" weights, the "untrained" ones or "nothing", and with `everywhere` they practise in generated
    buildings too. The folder `out` receives the policy, also after Ctrl-C, and a checkpoint from which the same call
    goes on. `progress` is called with the hours done. No learner here uses `workers`.
    """
    if isinstance(learner, str):
        if learner not in AGENTS:
            raise sim.InputError(f"there is no learner '{learner}'; there are {', '.join(AGENTS)}")
        model, learner = dataclasses.replace(model, agents=learner), None
    model = dataclasses.replace(model, controller=None)
    hours = sim.check_count("hours", usual_hours(model) if hours is None else hours)
    if out and Path(out, WEIGHTS_FILE).exists():
        raise sim.InputError(f"{out} holds the training of another learner: train into another place")
    course: Shifts | practice.Practice
    if model.agents != "paper":
        course, rate = practice.Practice(model, hours, everywhere), practice.DISCOUNT_RATE
        learner = practice.learner_for(model, start) if learner is None else learner
    elif everywhere:
        raise sim.InputError("the paper's learner knows only one building, so it cannot train everywhere")
    else:
        if learner is None:
            model, learner = with_suitable_inputs(model), paper_learner(model.building)
        course, rate = Shifts(model, hours), DISCOUNT_RATE
    prepare_training(out, "elevator")

    def keep(trained: sim.Trained) -> None:
        trained.curve["hours"] = [course.hours_in(episode + 1) for episode in range(trained.episodes)]
        if out:
            trained.policy.save(Path(out, POLICY_FILE))
            done = {"hours": course.hours_in(trained.episodes), "hours_planned": hours, "learner": repr(learner)}
            sim.save_folder(out, "training", describe(model, seed, engine) | done, curve=trained.curve)

    options: dict[str, Any] = {"seed": seed, "engine": engine, "episodes": math.ceil(hours / course.length)}
    options["progress"] = (lambda episodes: progress(course.hours_in(episodes))) if progress else None
    return train_into(out, keep, course, learner, discount_rate=rate, until=math.inf, **options)


def usual_hours(model: Elevators) -> int:
    if model.agents != "paper":
        return practice.default_hours(model)
    pattern = model.traffic.traffic if isinstance(model.traffic, Batches) else model.traffic
    return PAPER_HOURS // 24 if isinstance(pattern, Day) else PAPER_HOURS


def with_suitable_inputs(model: Elevators) -> Elevators:
    """Jain's inputs leave out the up buttons, which suits only its own traffic."""
    return model if isinstance(model.traffic, DownPeak | Trips) else dataclasses.replace(model, up_buttons=True)
