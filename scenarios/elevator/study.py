"""Run controllers on fresh traffic, and save the results for `sojourn report`."""

from __future__ import annotations

import dataclasses
import math
import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import sim
from scenarios.elevator.controllers import CONTROLLERS, Destinations, LookAhead, Rule
from scenarios.elevator.controllers.learning import DISCOUNT_RATE, input_count
from scenarios.elevator.controllers.lookahead.weights import WEIGHTS_FILE
from scenarios.elevator.controllers.shipped import as_controller, trained_for
from scenarios.elevator.model import Elevators
from scenarios.elevator.traffic.flows import total_counts
from scenarios.training import POLICY_FILE, load_policy

if TYPE_CHECKING:
    import pandas as pd

QUICK_IN_PYTHON = 25_000  # passengers under a simple controller, who take about as long as compiling does


def resolve(model: Elevators, controller: Any) -> tuple[Elevators, Any]:
    """The model and the policy for a name, a training folder, a saved file, a policy, or a controller of one's own."""
    if isinstance(controller, str) and controller.lower() in CONTROLLERS and not _is_trained(Path(controller)):
        return dataclasses.replace(model, controller=controller.lower()), None
    if isinstance(controller, str | os.PathLike):
        controller = _load(Path(controller))
    controller = as_controller(controller) or controller
    if isinstance(controller, type | Rule | LookAhead | Destinations):
        return dataclasses.replace(model, controller=controller), None
    one = next(iter(controller.values())) if isinstance(controller, Mapping) and controller else controller
    if isinstance(one, sim.TrainedPolicy):
        sees_up = one.space.features == input_count(model.building.floors, True)
        settings: dict[str, Any] = trained_for(one) or {"agents": "paper", "up_buttons": sees_up}
        model = dataclasses.replace(model, **settings)
    return dataclasses.replace(model, controller=None), controller


def _is_trained(folder: Path) -> bool:
    """One who has trained into a folder called `best` means that, and not the built-in controller."""
    return (folder / WEIGHTS_FILE).is_file() or (folder / POLICY_FILE).is_file()


def _load(path: Path) -> Any:
    if (path / WEIGHTS_FILE).exists():
        path /= WEIGHTS_FILE
    return LookAhead.load(path) if path.suffix.lower() == ".json" and path.is_file() else load_policy(path, CONTROLLERS)


def run(model: Elevators, controller: Any, hours: int, **options: Any) -> sim.Runs:
    """Run a controller for `hours` replications. With one seed, all controllers meet the same passengers.

    `options` are those of `sim.run`, such as `seed`, `workers` and `out`, but here the engine is by default the
    compiled one, and the log has only the events.
    """
    model, policy = resolve(model, controller)
    options = {"engine": sim.long_run_engine(), "log": "events", "discount_rate": DISCOUNT_RATE} | options
    if options["engine"] == "auto" and _is_long(model, hours):
        options["engine"] = sim.long_run_engine()
    return sim.run(model, policy, until=math.inf, replications=hours, **options)


def _is_long(model: Elevators, hours: int) -> bool:
    """Whether compiling pays from the first hour, which `auto` by itself finds out only after some seconds."""
    passengers = total_counts(model.sources).sum() * model.hours * sim.check_count("replications", hours)
    return bool(passengers * model.effort > QUICK_IN_PYTHON)


def describe(model: Elevators, seed: int, engine: str) -> dict[str, Any]:
    return {"scenario": "elevator", "model": dataclasses.asdict(model), "seed": seed, "engine": engine}


def first_hour(model: Elevators, controller: Any, seed: int, engine: str) -> pd.DataFrame:
    """The events of the first replication, with those of the cars and the buttons."""
    return run(dataclasses.replace(model, trace=True), controller, 1, seed=seed, engine=engine).events


def learning_curves(names: list[str]) -> dict[str, pd.DataFrame]:
    """The curve of each controller that came from a training folder."""
    import pandas as pd

    files = {name: Path(name, "curve.parquet") for name in names}
    return {name: pd.read_parquet(file) for name, file in files.items() if file.exists()}


def save_comparison(out: Path, model: Elevators, results: Mapping[str, sim.Runs], seed: int, engine: str) -> None:
    names = list(results)
    frames = {
        "summary": _stacked({name: runs.summary for name, runs in results.items()}),
        "trace": _stacked({name: first_hour(model, name, seed, engine) for name in names}),
    }
    if curves := learning_curves(names):
        frames["curve"] = _stacked(curves)
    description = describe(model, seed, engine) | {"controllers": names, "hours": len(results[names[0]].rows)}
    sim.save_folder(out, "comparison", description, **frames)


def _stacked(frames: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    import pandas as pd

    return pd.concat(frames, names=["controller"]).reset_index(level=0).reset_index(drop=True)
