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
BATCH = 256  # rows, which should fit the fastest cache


class Stage(NamedTuple):
    """One step of a problem. Row i × actions + u of the sparse matrix has its entries from `starts[row]` on."""

    starts: np.ndarray
    targets: np.ndarray
    chances: np.ndarray
    costs: np.ndarray
    discounts: np.ndarray


def compact(matrix: sparse.csr_array) -> None:
    """Use 32-bit indices where they fit: there is less to read, and one version of each kernel to compile."""
    if max(matrix.nnz, *matrix.shape) < 2**31:
        matrix.indices, matrix.indptr = (part.astype(np.int32, copy=False) for part in (matrix.indices, matrix.indptr))


def stage_of(matrix: sparse.csr_array, costs: np.ndarray, discounts: np.ndarray) -> Stage:
    """Unsigned indices spare a test for a negative one at each use."""
    compact(matrix)
    starts, targets = (part.view(f"u{part.itemsize}") for part in (matrix.indptr, matrix.indices))
    return Stage(starts, targets, matrix.data, costs, np.broadcast_to(discounts, costs.shape))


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
def touch(stage: Stage, row: int) -> float:
    """Read both ends of a row. A loop that does no more than this has many rows on their way from memory at once."""
    first, last = stage.starts[row], stage.starts[row + 1] - 1
    return stage.chances[first] + stage.chances[last] + (stage.targets[first] | stage.targets[last])


@sim.kernel(**FAST)
def myopic(costs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The greedy policy and TJ, for J = 0."""
    policy, updated = np.zeros(len(costs), np.int64), np.zeros(len(costs) + 1)
    for state in range(len(costs)):
        choice, best = 0, costs[state, 0]
        for action in range(1, costs.shape[1]):
            choice, best = action if costs[state, action] < best else choice, min(best, costs[state, action])
        policy[state], updated[state] = choice, best
    return policy, updated


class Floors(NamedTuple):
    """Lower bounds `q` on Q for an earlier J. No value has risen by less than `rise` since, or is below `least`."""

    q: np.ndarray
    rise: float
    least: float


@sim.kernel(**FAST)
def improve(
    stage: Stage, values: np.ndarray, updated: np.ndarray, policy: np.ndarray, floors: Floors, slack: float
) -> None:
    """Turn `updated` from T_μ J into TJ, make `policy` greedy where that gains more than `slack`, and renew `floors.q`.

    An action whose floor is no lower than the policy's cost need not be worked out (Hastings's test), and that is
    soon most of them. The others are listed without a branch, and tried in batches.
    """
    q, actions = floors.q, floors.q.shape[1]
    rivals, count = np.empty(BATCH + actions, np.int64), 0
    for state in range(len(policy)):
        kept, held = updated[state], policy[state]
        for action in range(actions):
            discount, cost = stage.discounts[state, action], stage.costs[state, action]
            q[state, action] = floor = max(q[state, action] + discount * floors.rise, cost + discount * floors.least)
            rivals[np.uint64(count)] = state * actions + action
            count += (floor < kept) & (action != held)
        q[state, held] = kept
        if count >= BATCH or state == len(policy) - 1:
            _try(stage, values, updated, policy, q.reshape(-1), rivals[:count], slack)
            count = 0


@sim.kernel(**INNER)
def _try(
    stage: Stage,
    values: np.ndarray,
    updated: np.ndarray,
    policy: np.ndarray,
    q: np.ndarray,
    rows: np.ndarray,
    slack: float,
) -> None:
    for row in rows:
        q[row] = touch(stage, row)  # stored only so that the reads are not optimised away
    for row in rows:
        state, action = divmod(row, stage.costs.shape[1])
        q[row] = cost = q_value(stage, state, action, values)
        wins = (cost < updated[state]) & (cost < q[row - action + policy[state]] - slack)
        policy[state], updated[state] = action if wins else policy[state], min(cost, updated[state])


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
