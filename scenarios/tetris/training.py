"""Train a controller from no prior weights, and keep it in a folder."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import sim
from scenarios.tetris.controllers import weights_of
from scenarios.tetris.model import Tetris
from scenarios.tetris.pieces import CELLS
from scenarios.tetris.plans import TrainingPlan, plan
from scenarios.training import POLICY_FILE, Out, prepare_training, train_into


def train(
    tetris: Tetris,
    method: str = "cma",
    pieces: int | None = None,
    *,
    seed: int = 0,
    engine: str = sim.long_run_engine(),
    workers: int = 1,
    out: Out = None,
    progress: Callable[[int, int], object] | None = None,
) -> sim.Trained:
    """Spend about `pieces` pieces. Only `cma` and `ce` use `workers`. `progress` gets the pieces done, and the total.

    The folder `out` receives the policy, also after Ctrl-C, and a checkpoint from which the same call goes on.
    """
    planned = plan(tetris, method, pieces)
    prepare_training(out, "tetris", ["games", "events"])
    spent = np.cumsum([0, *planned.lengths]).tolist()

    def keep(trained: sim.Trained) -> None:
        if trained.episodes:
            _add_progress(trained.curve, planned)
        if out and trained.episodes:
            trained.policy.save(Path(out, POLICY_FILE))
            description = describe(tetris, trained.policy, seed, engine) | {
                "learner": method,
                "practice_board": f"{planned.tetris.width}x{planned.tetris.height}",
                "training_pieces": spent[trained.episodes],
                "planned_pieces": spent[-1],
            }
            sim.save_folder(out, "training", description, curve=trained.curve)

    return train_into(
        out,
        keep,
        planned.model,
        planned.learner,
        discount_rate=planned.discount_rate,
        until=planned.until,
        episodes=len(planned.lengths),
        seed=seed,
        engine=engine,
        workers=workers if method in ("cma", "ce") else 1,
        progress=(lambda episodes: progress(spent[episodes], spent[-1])) if progress else None,
    )


def _add_progress(curve: Any, planned: TrainingPlan) -> None:
    """`lines_per_loss` is each episode's own estimate, on the practice board. It is NaN for one that never lost."""
    curve["pieces_so_far"] = np.cumsum(planned.lengths)[: len(curve)]
    if "log_risk" in curve:
        lines_a_piece = np.minimum(curve["lines"] / curve["time"], CELLS / planned.tetris.width)
        curve["lines_per_loss"] = lines_a_piece / np.exp(curve["log_risk"])
    else:
        curve["lines_per_loss"] = curve["lines"] / curve["losses"].replace(0, math.nan)


def describe(tetris: Tetris, policy: Any, seed: int, engine: str) -> dict[str, Any]:
    game = {"board": f"{tetris.width}x{tetris.height}", "features": tetris.features}
    return {"scenario": "tetris", **game, "weights": weights_of(tetris, policy), "seed": seed, "engine": engine}
