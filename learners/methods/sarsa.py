"""SARSA(λ): TD(λ) on the costs of actions, under the policy that it is improving."""

from typing import Any

from learners.exploration import Exploration
from learners.methods.estimating import Control
from learners.methods.traces import Traced, traced_estimate
from learners.schedules import Schedule


class Sarsa(Traced, Control):
    """Its temporal difference is cost + discount × Q(x', u') - Q(x, u), for the action u' that is taken next.

    It learns the cost of exploring too, so its default exploration dies away. The options are those of `TD`.
    """

    def __init__(
        self,
        approximator: Any = None,
        *,
        decay: float = 0.5,
        traces: str = "accumulating",
        offline: bool = False,
        step: Schedule | None = None,
        exploration: Exploration | None = None,
    ) -> None:
        options = {"decay": decay, "traces": traces, "offline": offline, "random_termination": False}
        Control.__init__(self, traced_estimate(approximator, step, decay), exploration, **options)
