"""Backward induction."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from learners.exact import inputs
from learners.exact.bellman import Floors, improve, stage_of
from learners.exact.chain import empty_chain, follow, sweep
from learners.exact.model import FiniteModel
from sim import check_count


@dataclass(frozen=True, eq=False)
class Plan:
    """After k decisions, `actions[k, i]` is the best action in state i, and `values[k, i]` the cost still to come."""

    values: np.ndarray
    actions: np.ndarray
    start_value: float


def finite_horizon(
    model: FiniteModel,
    steps: int,
    *,
    final_costs: Any = 0.0,
    discount: float | None = None,
    discount_rate: float | None = None,
) -> Plan:
    """J_N = G and J_k = TJ_(k+1), for N `steps`. G is `final_costs`, which a process that has ended does not pay."""
    stage = stage_of(model.transitions, *model.stage(inputs.rate_of(discount, discount_rate)))
    values = np.zeros((check_count("steps", steps) + 1, model.states + 1))
    values[steps, :-1] = inputs.filled("final_costs", final_costs, (model.states,))
    actions, policy, chain = np.empty((steps, model.states), np.int64), model.allowed.argmax(axis=1), empty_chain(stage)
    for k in reversed(range(steps)):
        follow(chain, stage, policy)
        values[k] = sweep(chain, values[k + 1])
        q = np.full(stage.costs.shape, -np.inf)
        improve(stage, values[k + 1], values[k], policy, Floors(q, 0.0, values[k + 1].min()), 0.0)
        actions[k] = policy
    return Plan(values[:, :-1], actions, float(model.start @ values[0, :-1]))
