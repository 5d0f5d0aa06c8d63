"""What the scenarios' trainings share: their folders, and how many cores they take."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import learners
import sim

POLICY_FILE, CHECKPOINT_FILE = "policy.npz", "checkpoint.npz"
MOST_WORKERS = 8

Out = str | os.PathLike[str] | None


def default_workers(most: float = MOST_WORKERS) -> int:
    """One for each core that this process may use, which in a container can be fewer than the machine has."""
    import joblib

    return int(min(joblib.cpu_count(), most))


def for_a_short_run(engine: str) -> str:
    """The engine for a side job that takes less time than compiling it would."""
    return "auto" if engine == "compiled" else engine


def prepare_training(
    out: Out, scenario: str, frames: Iterable[str] = (), policy: str = POLICY_FILE, checkpoint: str = CHECKPOINT_FILE
) -> None:
    """Refuse a folder before the work. A policy beside a checkpoint is from a training that was cut short."""
    if out:
        is_begun = Path(out, checkpoint).exists() or Path(out, "training.json").exists()
        sim.prepare_folder(out, "training", ["curve", *frames, *([] if is_begun else [policy])], {"scenario": scenario})


def train_into(out: Out, keep: Callable[[sim.Trained], object], *arguments: Any, **options: Any) -> sim.Trained:
    """`sim.train`, with its checkpoint in the folder `out`. `keep` gets the result, at the end or after Ctrl-C."""
    try:
        trained = sim.train(*arguments, checkpoint=Path(out, CHECKPOINT_FILE) if out else None, **options)
    except sim.Interrupted as interruption:
        keep(interruption.trained)
        raise
    keep(trained)
    return trained


def load_policy(name: str | os.PathLike[str], built_in: Iterable[str]) -> Any:
    """From a training folder or a policy file. `built_in` are the other names that the user could have meant."""
    path = Path(name)
    if not path.exists():
        raise sim.InputError(f"'{name}' is neither a folder from training nor one of {', '.join(built_in)}")
    return learners.load(path / POLICY_FILE if path.is_dir() else path)
