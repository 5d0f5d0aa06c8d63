"""The Bellman operators, as kernels. With g the cost and γ the discount factor of action u in state i,

    Q(i, u) = g(i, u) + γ(i, u) Σ_j p_ij(u) J(j)        (T_μ J)(i) = Q(i, μ(i))        (TJ)(i) = min_u Q(i, u)

A vector J has one entry more than there are states: the end, whose value stays 0.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

import sim

# Sums may be reordered, but infinities, which mark forbidden actions, keep their meaning.
FAST = {"fastmath": {"reassoc", "contract"}, "error_model": "numpy"}
# For inner loops, which make no arrays, and would otherwise spend most of their time counting references.
INNER = {**FAST, "_nrt": False, "forceinline": True}


class Stage(NamedTuple):
    """One step of a problem. Row i × actions + u of the sparse matrix has its entries from `starts[row]` on."""

    starts: np.ndarray
    targets: np.ndarray
    chances: np.ndarray
    costs: np.ndarray
    discounts: np.ndarray


def stage_of(matrix: sparse.csr_array, costs: np.ndarray, discounts: np.ndarray) -> Stage:
    """Unsigned indices spare a test for a negative one at each use."""
    starts, targets = (part.view(f"u{part.itemsize}") for part in (matrix.indptr, matrix.indices))
    return Stage(starts, targets, matrix.data, costs, discounts)


@sim.kernel(**{**INNER, "fastmath": {"contract"}})  # rows are too short to gain from vector instructions
def dot(weights: np.ndarray, targets: np.ndarray, begin: int, end: int, values: np.ndarray) -> float:
    total = 0.0
    for entry in range(begin, end):
        total += weights[entry] * values[targets[entry]]
    return total


@sim.kernel(**INNER)
def q_value(stage: Stage, state: int, action: int, values: np.ndarray) -> float:
    row = state * stage.costs.shape[1] + action
    future = dot(stage.chances, stage.targets, stage.starts[row], stage.starts[row + 1], values)
    return stage.costs[state, action] + stage.discounts[state, action] * future


@sim.kernel(**INNER)
def improve(
    stage: Stage,
    values: np.ndarray,
    updated: np.ndarray,
    policy: np.ndarray,
    floors: np.ndarray,
    rise: float,
    slack: float,
) -> None:
    """Turn `updated` from T_μ J into TJ, and make `policy` greedy wherever that gains more than `slack`.

    `floors` holds lower bounds on Q for the last J, since when no value has risen by less than `rise`. An action whose
    bound is no better than the best so far need not be worked out (Hastings's test), and that is soon most of them.
    """
    for state in range(len(policy)):
        held = choice = policy[state]
        kept = best = updated[state]
        for action in range(floors.shape[1]):
            floor = floors[state, action] + stage.discounts[state, action] * rise
            if (floor < best) & (action != held):
                floor = q_value(stage, state, action, values)
                if floor < best:
                    best, choice = floor, action
            floors[state, action] = floor
        floors[state, held], updated[state] = kept, best
        if best < kept - slack:
            policy[state] = choice


@sim.kernel(**INNER)
def update_in_place(
    stage: Stage, values: np.ndarray, policy: np.ndarray, order: np.ndarray, improving: bool, slack: float
) -> None:
    """J(i) ← (TJ)(i), or (T_μ J)(i) if not `improving`, for one state after another."""
    for state in order:
        held = policy[state]
        best = q_value(stage, state, held, values)
        needed = best - slack
        for action in range(stage.costs.shape[1] if improving else 0):
            cost = q_value(stage, state, action, values) if action != held else best
            if cost < best:
                best = cost
                if cost < needed:
                    policy[state] = action
        values[state] = best
