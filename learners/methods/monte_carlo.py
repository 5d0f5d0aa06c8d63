"""Monte Carlo evaluation and control (section 4.2 of Jain's paper)."""

from typing import Any

import numpy as np

from learners.exploration import Exploration
from learners.methods.estimating import Control, Estimate, Evaluation, future, own
from learners.schedules import Schedule
from sim import InputError, Space, Transition


class Returns:
    """Moves each estimate toward the discounted cost that followed it, once the trajectory is over.

    A time limit is no end, so there the estimate for the last state stands for the rest.
    """

    estimate: Estimate
    options: dict[str, Any]
    column: Any

    def prepare(self, space: Space) -> None:
        visits = self.options["visits"]
        if visits not in ("first", "every"):
            raise InputError(f"visits must be 'first' or 'every', not {visits!r}")
        if visits == "first" and space.states is None:
            raise InputError("first visits need integer states, which can recur: pass visits='every'")
        self.first_only = visits == "first"
        self.trajectories: list[list[Transition]] = []

    def learn(self, transition: Transition) -> None:
        trajectory = own(self.trajectories, transition.agent, list)
        trajectory.append(transition)
        if transition.ended:
            self._learn_from(trajectory)

    def end_episode(self, summary: dict[str, Any]) -> None:
        for trajectory in filter(None, self.trajectories):
            self._learn_from(trajectory)
        self.trajectories = []

    def _learn_from(self, trajectory: list[Transition]) -> None:
        costs, cost = np.empty(len(trajectory)), future(self, trajectory[-1])
        for place in range(len(trajectory) - 1, -1, -1):
            costs[place] = cost = trajectory[place].cost + trajectory[place].discount * cost
        first: dict[Any, int] = {}
        for place, step in enumerate(trajectory):
            column = self.column(step.action)
            counts_once = isinstance(step.state, tuple) and self.first_only
            if not counts_once or first.setdefault(_key(step.state, column), place) == place:
                self.estimate.move(step.state, column, costs[place])
        trajectory.clear()


def _key(state: Any, column: int) -> Any:
    return (state, column) if isinstance(state, tuple) else column


class MonteCarloEvaluation(Returns, Evaluation):
    """The cost of each state under `policy`, from its `"first"` or `"every"` visit. By default, the means (4.5)."""

    def __init__(
        self, policy: Any, approximator: Any = None, *, visits: str = "first", step: Schedule | None = None
    ) -> None:
        Evaluation.__init__(self, Estimate(approximator, step, patience=1), policy, visits=visits)


class MonteCarloControl(Returns, Control):
    """On-policy control (table 4.1). Its default table forgets the returns of the early, poor policies."""

    def __init__(
        self,
        approximator: Any = None,
        *,
        visits: str = "every",
        step: Schedule | None = None,
        exploration: Exploration | None = None,
    ) -> None:
        Control.__init__(self, Estimate(approximator, step, patience=3), exploration, visits=visits)
