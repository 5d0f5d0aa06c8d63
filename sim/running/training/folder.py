"""What `sim.train(out=)` saves."""

import os
from pathlib import Path
from typing import Any

from sim.errors import InputError
from sim.model.environment import Logging
from sim.running.episode import logged_kinds
from sim.running.training.simulator import Simulator
from sim.storage.description import identity_of, name_of, parameters_of, plain
from sim.storage.folders import save_folder
from sim.storage.saving import POLICY_FILE, prepare_folder


def prepare_training(out: str | os.PathLike[str], simulator: Simulator, learner: Any, log: Logging) -> dict[str, Any]:
    """Refuse the folder now, before the work, or return the description to save in it."""
    description = {
        **identity_of(simulator.model, out),
        "parameters": {name: plain(value) for name, value in parameters_of(simulator.model).items()},
        "learner": name_of(learner),
        "until": plain(simulator.until),
        "seed": int(simulator.seed),
        "engine": simulator.engine,
        "discount_rate": float(simulator.discount_rate),
    }
    prepare_folder(out, "training", ["curve", "race", POLICY_FILE, *logged_kinds(log)], description)
    return description | {"log": log}


def save_training(out: str | os.PathLike[str], description: dict[str, Any], trained: Any) -> None:
    """A policy that is not Sojourn's own cannot be saved, and an earlier one must not pass for it."""
    logs = {kind: getattr(trained.runs, kind) for kind in logged_kinds(trained.runs and description["log"])}
    judged = {"race": trained.race} if len(trained.race) else {}
    done = description | {"episodes": trained.episodes, "method": trained.method}
    trained.folder = save_folder(out, "training", done, curve=trained.curve, **judged, **logs)
    try:
        trained.policy.save(Path(out, POLICY_FILE))
    except InputError:
        Path(out, POLICY_FILE).unlink(missing_ok=True)
