"""Train controllers, run them on fresh traffic, and give the figures that the papers give."""

from __future__ import annotations

import dataclasses
import math
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

import learners
import sim
from scenarios.elevator.controllers import CONTROLLERS, LookAhead, Rule
from scenarios.elevator.controllers.learning import DISCOUNT_RATE, input_count, paper_learner
from scenarios.elevator.model import Elevators
from scenarios.elevator.results import service
from scenarios.elevator.traffic.patterns import Day, DownPeak
from scenarios.elevator.traffic.trips import Trips
from scenarios.elevator.weight_search import (
    SEARCH_FILE,
    WEIGHTS_FILE,
    Searched,
    default_hours,
    train_best,
)

POLICY_FILE, CHECKPOINT_FILE = "policy.npz", "checkpoint.npz"
LEARNERS, PAPER_HOURS = ("paper", "best"), 60_000
MAX_HOURS_IN_A_ROW, SCHEDULE_STEPS = 50, 200

# Each figure, the tally that it is the mean of, and its factor.
FIGURES = {
    "mean_wait": ("wait", 1),
    "mean_squared_wait": ("squared_wait", 1),
    "mean_system_time": ("system_time", 1),
    "percent_over_60": ("long_waits", 100),
}
HEADINGS = {
    "mean_wait": "wait (s)",
    "mean_squared_wait": "squared wait (s²)",
    "mean_system_time": "in system (s)",
    "percent_over_60": "over 60 s (%)",
}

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
    out: str | os.PathLike[str] | None = None,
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
    model: Elevators, hours: int, seed: int, engine: str, out: Any, workers: int, progress: Progress
) -> Searched:
    def keep(searched: Searched) -> None:
        if out:
            done = {"hours": searched.rows[-1]["hours"] if searched.rows else 0, "hours_planned": hours}
            searched.policy.save(Path(out, WEIGHTS_FILE), objective=model.objective, seed=seed, **done)
            description = describe(model, seed, engine) | done | {"learner": "best"}
            sim.save_folder(out, "training", description, curve=searched.curve)

    return train_best(model, hours, seed=seed, engine=engine, workers=workers, out=out, keep=keep, progress=progress)


def _train_agents(
    model: Elevators, hours: int, learner: Any, seed: int, engine: str, out: Any, progress: Progress
) -> sim.Trained:
    shifts = Shifts(model, hours)

    def keep(trained: sim.Trained) -> sim.Trained:
        trained.curve["hours"] = [shifts.hours_in(episode + 1) for episode in range(trained.episodes)]
        if out:
            trained.policy.save(Path(out, POLICY_FILE))
            done = {"hours": shifts.hours_in(trained.episodes), "hours_planned": hours, "learner": repr(learner)}
            sim.save_folder(out, "training", describe(model, seed, engine) | done, curve=trained.curve)
        return trained

    try:
        return keep(
            sim.train(
                shifts,
                learner,
                discount_rate=DISCOUNT_RATE,
                until=math.inf,
                episodes=math.ceil(hours / shifts.length),
                seed=seed,
                engine=engine,
                checkpoint=Path(out, CHECKPOINT_FILE) if out else None,
                progress=(lambda episodes: progress(shifts.hours_in(episodes))) if progress else None,
            )
        )
    except sim.Interrupted as interruption:
        keep(interruption.trained)
        raise


def resolve(model: Elevators, controller: Any) -> tuple[Elevators, Any]:
    """The model and the policy for a name, a training folder, a saved file, a policy, or a controller of one's own."""
    if isinstance(controller, str) and controller.lower() in CONTROLLERS and not _is_trained(Path(controller)):
        return dataclasses.replace(model, controller=controller.lower()), None
    if isinstance(controller, str | os.PathLike):
        controller = _load(Path(controller))
    if isinstance(controller, type | Rule | LookAhead):
        return dataclasses.replace(model, controller=controller), None
    one = next(iter(controller.values())) if isinstance(controller, Mapping) and controller else controller
    if isinstance(one, sim.TrainedPolicy):
        model = dataclasses.replace(model, up_buttons=one.space.features == input_count(model.building.floors, True))
    return dataclasses.replace(model, controller=None), controller


def _is_trained(folder: Path) -> bool:
    """One who has trained into a folder called `best` means that, and not the built-in controller."""
    return (folder / WEIGHTS_FILE).is_file() or (folder / POLICY_FILE).is_file()


def _load(path: Path) -> Any:
    if not path.exists():
        raise sim.InputError(f"'{path}' is neither a folder from training nor one of {', '.join(CONTROLLERS)}")
    if path.is_dir():
        path /= WEIGHTS_FILE if (path / WEIGHTS_FILE).exists() else POLICY_FILE
    return LookAhead.load(path) if path.suffix.lower() == ".json" else learners.load(path)


def run(model: Elevators, controller: Any, hours: int, **options: Any) -> sim.Runs:
    """Run a controller for `hours` replications. With one seed, all controllers meet the same passengers.

    `options` are those of `sim.run`, such as `seed`, `workers` and `out`, but here the engine is by default the
    compiled one, and the log has only the events.
    """
    model, policy = resolve(model, controller)
    defaults: dict[str, Any] = {"engine": "compiled", "log": "events", "discount_rate": DISCOUNT_RATE}
    return sim.run(model, policy, until=math.inf, replications=hours, **defaults | options)


def tallies(runs: sim.Runs, name: str) -> np.ndarray:
    return runs.columns.get(name, np.zeros(len(runs.rows)))


def figures(runs: sim.Runs) -> dict[str, Any]:
    """Means over all passengers, in seconds. They are None if there were no passengers."""
    passengers = round(sum(tallies(runs, "passengers")))
    return {"passengers": passengers} | {
        figure: factor * math.fsum(tallies(runs, tally)) / passengers if passengers else None
        for figure, (tally, factor) in FIGURES.items()
    }


def is_saturated(runs: sim.Runs) -> bool:
    """Whether, in at least half the hours, the queues grew well past what all the cars can hold."""
    return service.is_saturated(runs.columns)


def describe(model: Elevators, seed: int, engine: str) -> dict[str, Any]:
    return {"scenario": "elevator", "model": dataclasses.asdict(model), "seed": seed, "engine": engine}
