"""Controllers by name, by folder, or by their weights."""

import os
import re
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

import learners
import sim
from scenarios.tetris.features.sets import FEATURE_SETS, PUBLISHED, Published, feature_names
from scenarios.tetris.model import Tetris
from scenarios.tetris.rules import read_size
from scenarios.training import load_policy


def weighted(tetris: Tetris, weights: ArrayLike) -> sim.TrainedPolicy:
    """Plays the placement with the greatest weighted sum of features, as the papers do: a weight is minus a cost."""
    return learners.greedy_policy(learners.Linear(bias=False), np.negative(weights), tetris.space)


def weights_of(tetris: Tetris, policy: Any) -> dict[str, float]:
    """In that sense, by feature. A controller that is not linear has none."""
    if not getattr(policy.rule.approximator, "is_plain", False):
        return {}
    weights = 0.0 - policy.rule.approximator.get_parameters()
    return dict(zip(feature_names(tetris.features, tetris.width), weights.tolist(), strict=False))


def own_size(name: str) -> tuple[int, int]:
    """The board that a folder's controller was trained for, or else 10x10."""
    if _published(name) or not Path(name, "training.json").exists():
        return 10, 10
    return read_size(str(sim.read_folder(name, "training").description.get("board", "10x10")))


def resolve(
    name: str | os.PathLike[str], width: int = 10, height: int = 10, max_lines: int | None = None
) -> tuple[Tetris, sim.TrainedPolicy]:
    """The game and the policy for a published controller's name, a training folder or a policy file."""
    if published := _published(name):
        tetris = Tetris(width, height, published.features, max_lines)
        return tetris, weighted(tetris, published.weights)
    policy = load_policy(name, PUBLISHED)
    for features in FEATURE_SETS:
        tetris = Tetris(width, height, features, max_lines)
        if isinstance(policy, sim.TrainedPolicy) and policy.space.meaning == tetris.space.meaning:
            if policy.space != tetris.space:
                raise sim.InputError(
                    f"'{name}' has weights for each column, so it needs the width that it was trained on"
                )
            return tetris, policy
    raise sim.InputError(f"'{name}' holds a policy for another scenario")


def _published(name: str | os.PathLike[str]) -> Published | None:
    return PUBLISHED.get(re.sub("[-_ ]", "", name.lower())) if isinstance(name, str) else None
