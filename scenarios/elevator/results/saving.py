"""Run folders, as `sojourn report` reads them."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import sim
from scenarios.elevator import study
from scenarios.elevator.model import Elevators

if TYPE_CHECKING:
    import pandas as pd


def first_hour(model: Elevators, controller: Any, seed: int, engine: str) -> pd.DataFrame:
    """The events of the first replication, with those of the cars and the buttons."""
    return study.run(dataclasses.replace(model, trace=True), controller, 1, seed=seed, engine=engine).events


def learning_curves(names: list[str]) -> dict[str, pd.DataFrame]:
    """The curve of each controller that came from a training folder."""
    import pandas as pd

    files = {name: Path(name, "curve.parquet") for name in names}
    return {name: pd.read_parquet(file) for name, file in files.items() if file.exists()}


def save_comparison(out: Path, model: Elevators, results: Mapping[str, sim.Runs], seed: int, engine: str) -> None:
    names = list(results)
    frames = {
        "summary": _stacked({name: runs.summary for name, runs in results.items()}),
        "trace": first_hour(model, names[0], seed, engine),
    }
    if curves := learning_curves(names):
        frames["curve"] = _stacked(curves)
    description = study.describe(model, seed, engine) | {"controllers": names, "hours": len(results[names[0]].rows)}
    sim.save_folder(out, "comparison", description, **frames)


def _stacked(frames: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    import pandas as pd

    return pd.concat(frames, names=["controller"]).reset_index(level=0).reset_index(drop=True)
