"""Let an optimiser such as `learners.CMAES()` propose the finalists, for when the parameters are many."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from sim.running.studies.designs import Design
from sim.running.studies.goal import Goal
from sim.running.studies.racing import moments, samples
from sim.running.studies.trials import Trials

FINALISTS, PATIENCE = 20, 100  # the latter in designs, for each parameter
PENALTY = 1e15  # so that any design within the limits ranks before any beyond them


def follow(
    optimiser: Any, trials: Trials, goal: Goal, rng: np.random.Generator, share: float, note: Callable[[Design], object]
) -> tuple[list[Design], bool]:
    """The finalists, and whether it had stopped improving before `share` of the budget was spent."""
    designs, size = trials.designs, len(trials.designs.axes)
    points = optimiser.points(np.full(size, 0.5), np.zeros(size), np.ones(size), rng)
    point, least, deadline = next(points), math.inf, PATIENCE * size
    for turn in itertools.count():
        design, value = tuple(designs.at(point).tolist()), math.inf
        has_budget = not designs.allows(design) or trials.run({design: range(3 + trials.budget.used // 1000)}, share)
        if design in trials.rows:
            trials.check_columns(goal.columns)
            value = _values(trials, goal, [design])[0]
        if value < least:
            least, deadline = value, turn + PATIENCE * size
            note(design)
        if not has_budget or turn >= deadline:
            break
        point = points.send(value)
    tried = list(trials.rows)
    return [tried[place] for place in np.argsort(_values(trials, goal, tried), kind="stable")[:FINALISTS]], has_budget


def _values(trials: Trials, goal: Goal, designs: list[Design]) -> list[float]:
    means = moments(samples(trials, goal, designs))[1]
    scales = np.abs(np.where(np.isfinite(goal.low), goal.low, goal.high))
    excess = (goal.excesses(means[:, 1:]).clip(0) / np.where(scales > 0, scales, 1.0)).sum(axis=1)
    return np.where(excess > 0, PENALTY * (1 + excess), np.where(np.isnan(means[:, 0]), math.inf, means[:, 0])).tolist()
