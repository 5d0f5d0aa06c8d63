"""Train controllers, run them on fresh traffic, and give the figures that the papers give."""

from __future__ import annotations

import dataclasses
import math
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import learners
import sim
from scenarios.elevator.controllers import CONTROLLERS
from scenarios.elevator.learning import DISCOUNT_RATE, paper_learner
from scenarios.elevator.model import Elevators

POLICY_FILE, CHECKPOINT_FILE = "policy.npz", "checkpoint.npz"
MAX_HOURS_IN_A_ROW, SCHEDULE_STEPS = 50, 200

# Each figure, the tally that it is the mean of, and its factor.
FIGURES = {
    "mean_wait": ("wait", 1),
    "mean_squared_wait": ("squared_wait", 1),
    "mean_system_time": ("system_time", 1),
    "percent_over_60": ("long_waits", 100),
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
    hours: int,
    learner: Any = None,
    *,
    seed: int = 0,
    engine: str = "compiled",
    out: str | os.PathLike[str] | None = None,
    progress: Progress = None,
) -> sim.Trained:
    """Train the cars, by default with the paper's learner. `progress` is called with the hours done.

    The folder `out` receives the policy, also after Ctrl-C, and a checkpoint from which the same call goes on.
    """
    hours = sim.check_count("hours", hours)
    shifts, learner = Shifts(model, hours), learner or paper_learner(model.building)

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
    """The model and the policy for a controller's name, a training folder, a policy file or a policy."""
    if isinstance(controller, type) or (isinstance(controller, str) and controller.lower() in CONTROLLERS):
        return dataclasses.replace(
            model, controller=controller if isinstance(controller, type) else controller.lower()
        ), None
    if isinstance(controller, str | os.PathLike):
        path = Path(controller)
        if not path.exists():
            raise sim.InputError(
                f"'{controller}' is neither a folder from training nor one of {', '.join(CONTROLLERS)}"
            )
        controller = learners.load(path / POLICY_FILE if path.is_dir() else path)
    return dataclasses.replace(model, controller=None), controller


def run(
    model: Elevators,
    controller: Any,
    hours: int,
    *,
    seed: int = 0,
    engine: str = "compiled",
    log: Any = "events",
    workers: int = 1,
    progress: Progress = None,
) -> sim.Runs:
    """Run a controller for `hours` replications. With one seed, all controllers meet the same passengers."""
    model, policy = resolve(model, controller)
    return sim.run(
        model,
        policy,
        until=math.inf,
        replications=hours,
        seed=seed,
        engine=engine,
        discount_rate=DISCOUNT_RATE,
        log=log,
        workers=workers,
        progress=progress,
    )


def tallies(runs: sim.Runs, name: str) -> np.ndarray:
    return runs.columns.get(name, np.zeros(len(runs.rows)))


def figures(runs: sim.Runs) -> dict[str, Any]:
    """Means over all passengers, in seconds. They are None if there were no passengers."""
    passengers = round(sum(tallies(runs, "passengers")))
    return {"passengers": passengers} | {
        figure: factor * math.fsum(tallies(runs, tally)) / passengers if passengers else None
        for figure, (tally, factor) in FIGURES.items()
    }


def describe(model: Elevators, seed: int, engine: str) -> dict[str, Any]:
    return {"scenario": "elevator", "model": dataclasses.asdict(model), "seed": seed, "engine": engine}
