"""What `sim.train(out=)` saves."""

import os
from pathlib import Path
from typing import Any

from sim.errors import InputError
from sim.running.episode import logged_kinds
from sim.running.training.trials import Course
from sim.storage.description import identity_of, name_of, parameters_of, plain
from sim.storage.folders import save_folder
from sim.storage.saving import POLICY_FILE, prepare_folder


def prepare_training(out: str | os.PathLike[str], course: Course, learner: Any) -> dict[str, Any]:
    """Refuse the folder now, before the work, or return the description to save in it."""
    description = {
        **identity_of(course.model, out),
        "parameters": {name: plain(value) for name, value in parameters_of(course.model).items()},
        "learner": name_of(learner),
        "until": plain(course.until),
        "seed": int(course.seed),
        "engine": course.engine,
        "discount_rate": float(course.discount_rate),
    }
    prepare_folder(out, "training", ["curve", POLICY_FILE, *logged_kinds(course.log)], description)
    return description | {"log": course.log}


def save_training(out: str | os.PathLike[str], description: dict[str, Any], trained: Any) -> None:
    """A policy that is not Sojourn's own cannot be saved, and an earlier one must not pass for it."""
    logs = {kind: getattr(trained.runs, kind) for kind in logged_kinds(trained.runs and description["log"])}
    done = description | {"episodes": trained.episodes}
    trained.folder = save_folder(out, "training", done, curve=trained.curve, **logs)
    try:
        trained.policy.save(Path(out, POLICY_FILE))
    except InputError:
        Path(out, POLICY_FILE).unlink(missing_ok=True)
