"""Train the cars' agents, or the weights of `best`, and keep the result in a folder."""

import dataclasses
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import sim
from scenarios.elevator.controllers.learning import DISCOUNT_RATE, paper_learner
from scenarios.elevator.model import Elevators
from scenarios.elevator.study import describe
from scenarios.elevator.traffic.patterns import Day, DownPeak
from scenarios.elevator.traffic.trips import Trips
from scenarios.elevator.weight_search import (
    SEARCH_FILE,
    WEIGHTS_FILE,
    Searched,
    default_hours,
    train_best,
)
from scenarios.training import CHECKPOINT_FILE, POLICY_FILE, Out, prepare_training, train_into

LEARNERS, PAPER_HOURS = ("paper", "best"), 60_000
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
    seed: int = 0,
    engine: str = "compiled",
    out: Out = None,
    workers: int = 1,
    progress: Progress = None,
) -> Any:
    """Train for the model's objective, and return the `policy` and its `curve`.

    `learner` is "paper", which is the default, or "best", or any learner for the cars' agents. Only "best" can use
    `workers`. The folder `out` receives the policy, also after Ctrl-C, and a checkpoint from which the same call goes
    on. `progress` is called with the hours done.
    """
    if isinstance(learner, str) and learner not in LEARNERS:
        raise sim.InputError(f"there is no learner '{learner}'; there are {', '.join(LEARNERS)}")
    is_best = isinstance(learner, str) and learner == "best"
    hours = sim.check_count("hours", usual_hours(model, is_best) if hours is None else hours)
    for name in (POLICY_FILE, CHECKPOINT_FILE) if is_best else (WEIGHTS_FILE, SEARCH_FILE):
        if out and Path(out, name).exists():
            raise sim.InputError(f"{out} holds the training of another learner: train into another place")
    prepare_training(out, "elevator", (), *((WEIGHTS_FILE, SEARCH_FILE) if is_best else ()))
    if is_best:
        return _train_best(model, hours, seed, engine, out, workers, progress)
    if learner is None or isinstance(learner, str):
        model, learner = with_suitable_inputs(model), paper_learner(model.building)
    return _train_agents(model, hours, learner, seed, engine, out, progress)


def usual_hours(model: Elevators, is_best: bool) -> int:
    if is_best:
        return default_hours(model)
    return PAPER_HOURS // 24 if isinstance(model.traffic, Day) else PAPER_HOURS


def with_suitable_inputs(model: Elevators) -> Elevators:
    """Jain's inputs leave out the up buttons, which suits only its own traffic."""
    return model if isinstance(model.traffic, DownPeak | Trips) else dataclasses.replace(model, up_buttons=True)


def _train_best(
    model: Elevators, hours: int, seed: int, engine: str, out: Out, workers: int, progress: Progress
) -> Searched:
    def keep(searched: Searched) -> None:
        if out:
            done = {"hours": searched.rows[-1]["hours"] if searched.rows else 0, "hours_planned": hours}
            searched.policy.save(Path(out, WEIGHTS_FILE), objective=model.objective, seed=seed, **done)
            description = describe(model, seed, engine) | done | {"learner": "best"}
            sim.save_folder(out, "training", description, curve=searched.curve)

    return train_best(model, hours, seed=seed, engine=engine, workers=workers, out=out, keep=keep, progress=progress)


def _train_agents(
    model: Elevators, hours: int, learner: Any, seed: int, engine: str, out: Out, progress: Progress
) -> sim.Trained:
    shifts = Shifts(model, hours)

    def keep(trained: sim.Trained) -> None:
        trained.curve["hours"] = [shifts.hours_in(episode + 1) for episode in range(trained.episodes)]
        if out:
            trained.policy.save(Path(out, POLICY_FILE))
            done = {"hours": shifts.hours_in(trained.episodes), "hours_planned": hours, "learner": repr(learner)}
            sim.save_folder(out, "training", describe(model, seed, engine) | done, curve=trained.curve)

    options: dict[str, Any] = {"seed": seed, "engine": engine, "episodes": math.ceil(hours / shifts.length)}
    options["progress"] = (lambda episodes: progress(shifts.hours_in(episodes))) if progress else None
    return train_into(out, keep, shifts, learner, discount_rate=DISCOUNT_RATE, until=math.inf, **options)
