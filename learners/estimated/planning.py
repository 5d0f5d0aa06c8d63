"""Solve the estimated dynamics in a box of states."""

import math
from typing import NamedTuple

import numpy as np
from scipy import sparse

from learners.estimated.dynamics import Choices, Dynamics
from learners.exact.evaluation import approach
from learners.exact.problems import Discounted
from learners.rules.lattice import Box
from sim import kernel

MOST_IMPROVEMENTS = 12
CAUTION, STEPS_TO_FORGET = 2.0, 20
SETTLED = 1e-4  # the share of the visits at which a policy may still change


class Plan(NamedTuple):
    """The values and the actions of a box's cells. The values are near to x' `bowl` x, with x = (point, 1).

    `gain` is what it saves on the last plan, at the states that were visited, as a share of their cost.
    """

    box: Box
    values: np.ndarray
    actions: np.ndarray
    bowl: np.ndarray
    gain: float


def plan(dynamics: Dynamics, box: Box, visits: np.ndarray, horizon: float | None, last: Plan | None) -> Plan:
    """`horizon` is in decisions, and stands in for the long run. It is None if the model has a discount of its own.

    A move that leaves the box stops at its side. That would be a free way to lose a customer, so it is charged
    several times what the last plan's values, continued past the side, say that it saves.
    """
    choices, points, actions = dynamics.choices(box), box.points(), len(dynamics.action_parts)
    bowl = last.bowl if last else np.zeros((len(box.low) + 1,) * 2)
    matrix, charges = _transitions(dynamics, choices, box, bowl)
    costs, discounts = np.full(box.size * actions, np.inf), np.zeros(box.size * actions)
    own_costs, own_discounts = _stages(dynamics, choices, horizon)
    costs[choices.rows], discounts[choices.rows] = own_costs + CAUTION * own_discounts * charges, own_discounts
    ends = np.zeros((box.size, actions)) if dynamics.moves[:, -1].any() else None
    problem = Discounted(matrix, costs.reshape(-1, actions), discounts.reshape(-1, actions), ends)
    if last:
        problem.move_to(np.r_[_continued(last, points), 0.0])
    _improve(problem, visits)
    values = problem.updated[:-1]
    gain = _saving(problem, costs, discounts, last.actions[last.box.cells(points)], visits) if last else math.inf
    gain = gain / abs(dynamics.mean_cost) if dynamics.mean_cost else math.inf
    return Plan(box, values, problem.policy, _bowl(points, values, visits), gain)


def _saving(
    problem: Discounted, costs: np.ndarray, discounts: np.ndarray, old: np.ndarray, visits: np.ndarray
) -> float:
    """For each decision, on the `old` actions. The visits are first moved on from where exploring had led."""
    rows = np.arange(len(old)) * (len(costs) // len(old)) + np.array([old, problem.policy])
    before, now = (costs[own] + discounts[own] * (problem.matrix[own] @ problem.updated) for own in rows)
    onward = problem.matrix[rows[1]].T
    for _ in range(0 if problem.may_end else STEPS_TO_FORGET):
        visits = (onward @ visits)[:-1]
    savings = np.where(before < np.inf, np.abs(before - now), 0.0)  # an action that is not allowed was never taken
    return float(savings @ visits / visits.sum()) if visits.any() else math.inf


def curious_actions(dynamics: Dynamics, box: Box) -> np.ndarray:
    """A policy that heads for the choices that have been tried least, where a rare reward may be waiting."""
    choices, actions, inside = dynamics.choices(box), len(dynamics.action_parts), box.holds(dynamics.points)
    rows = box.cells(dynamics.points[inside]) * actions + dynamics.actions[inside]
    tries = np.bincount(rows, dynamics.tries[inside], box.size * actions)
    is_met = tries.reshape(-1, actions).any(axis=1).repeat(actions)  # the other cells may not be states at all
    bonuses, costs = is_met / np.sqrt(1 + tries), np.full(len(tries), np.inf)
    costs[choices.rows] = bonuses @ tries / tries.sum() - bonuses[choices.rows]
    matrix = _transitions(dynamics, choices, box, np.zeros((len(box.low) + 1,) * 2))[0]
    problem = Discounted(matrix, costs.reshape(-1, actions), np.full((1, 1), 0.98), np.zeros((box.size, actions)))
    _improve(problem, np.ones(box.size))
    return problem.policy


def _improve(problem: Discounted, visits: np.ndarray) -> None:
    for _ in range(MOST_IMPROVEMENTS):
        before = problem.policy.copy()
        problem.move_to(approach(problem.chain(), problem.updated, 1e-3))
        if visits[problem.policy != before].sum() <= SETTLED * visits.sum():
            break


def _stages(dynamics: Dynamics, choices: Choices, horizon: float | None) -> tuple[np.ndarray, np.ndarray]:
    """The cost and the discount factor of each choice."""
    if horizon is None:
        return choices.costs, (1 - choices.times).clip(0, 1 - 1e-9)
    if dynamics.moves[:, -1].any() or not dynamics.mean_time:
        return choices.costs, np.full(len(choices.costs), 1 - 0.1 / horizon)
    spans = choices.times / dynamics.mean_time
    return choices.costs - dynamics.mean_cost * spans, np.exp(-np.maximum(spans, 1e-3) / horizon)


def _transitions(
    dynamics: Dynamics, choices: Choices, box: Box, bowl: np.ndarray
) -> tuple[sparse.csr_array, np.ndarray]:
    laws, starts = dynamics.laws, np.zeros(box.size * len(dynamics.action_parts) + 1, np.int64)
    starts[choices.rows + 1] = np.diff(laws.indptr)[choices.laws]
    starts = starts.cumsum()
    targets, chances, charges = np.empty(starts[-1], np.int32), np.empty(starts[-1]), np.zeros(len(choices.rows))
    rows = laws.indptr.astype(np.int64), laws.indices.astype(np.int64), laws.data
    _fill(rows, dynamics.moves, choices.laws, choices.carried, box.low, box.high, bowl, targets, chances, charges)
    matrix = sparse.csr_array((chances, targets, starts.astype(np.int32)), (len(starts) - 1, box.size + 1))
    matrix.sum_duplicates()
    return matrix, charges


@kernel()
def _fill(
    laws: tuple[np.ndarray, np.ndarray, np.ndarray],
    moves: np.ndarray,
    law_of: np.ndarray,
    carried: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    bowl: np.ndarray,
    targets: np.ndarray,
    chances: np.ndarray,
    charges: np.ndarray,
) -> None:
    starts, kinds, shares = laws
    parts, entry = len(low), 0
    free, held = np.ones(parts + 1), np.ones(parts + 1)
    for row in range(len(law_of)):
        for place in range(starts[law_of[row]], starts[law_of[row] + 1]):
            move, cell, size, leaves = kinds[place], 0, 1, False
            for part in range(parts):
                free[part] = carried[row, part] + moves[move, part]
                held[part] = min(max(free[part], low[part]), high[part])
                leaves |= free[part] != held[part]
                cell = cell * (high[part] - low[part] + 1) + int(held[part]) - low[part]
                size *= high[part] - low[part] + 1
            targets[entry], chances[entry] = size if moves[move, parts] else cell, shares[place]
            entry += 1
            if leaves and not moves[move, parts]:
                rise = 0.0
                for i in range(parts + 1):
                    for j in range(parts + 1):
                        rise += bowl[i, j] * (free[i] * free[j] - held[i] * held[j])
                charges[row] += shares[place] * max(rise, 0.0)


def _continued(last: Plan, points: np.ndarray) -> np.ndarray:
    def height(points: np.ndarray) -> np.ndarray:
        padded = np.column_stack([points, np.ones(len(points))])
        return np.asarray((padded @ last.bowl * padded).sum(axis=1))

    return last.values[last.box.cells(points)] + height(points) - height(points.clip(last.box.low, last.box.high))


def _bowl(points: np.ndarray, values: np.ndarray, visits: np.ndarray) -> np.ndarray:
    """Fitted where the visits are, so that the charges at the sides do not feed on themselves."""
    met, bowl = np.flatnonzero(visits), np.zeros((points.shape[1] + 1,) * 2)
    padded, (i, j) = np.column_stack([points[met], np.ones(len(met))]), np.triu_indices(len(bowl))
    weights = visits[met] ** 0.25
    bowl[i, j] = np.linalg.lstsq(padded[:, i] * padded[:, j] * weights[:, None], values[met] * weights)[0]
    return bowl
