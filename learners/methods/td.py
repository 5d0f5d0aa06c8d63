"""TD(λ), with TD(0) as its default (sections 4.3, 6.1 and 6.2 of Jain's paper)."""

from typing import Any

import numpy as np

from learners.methods.estimating import Evaluation
from learners.methods.traces import Traced, traced_estimate
from learners.schedules import Schedule


class TD(Traced, Evaluation):
    """The cost of each state under `policy`: J(x_k) += step × Σ_m (λ × discounts)^(m-k) d_m, with λ = `decay`.

    `traces` are `"accumulating"` (every visit), `"replacing"` or `"first"` (first visit). `offline` holds the
    updates back until the trajectory is over. `random_termination` ends it with probability 1 - discount, in place
    of discounting.
    """

    def __init__(
        self,
        policy: Any,
        approximator: Any = None,
        *,
        decay: float = 0.0,
        traces: str = "accumulating",
        offline: bool = False,
        random_termination: bool = False,
        step: Schedule | None = None,
    ) -> None:
        options = {"decay": decay, "traces": traces, "offline": offline, "random_termination": random_termination}
        Evaluation.__init__(self, traced_estimate(approximator, step, decay), policy, **options)

    def explore(self, state: Any, allowed: np.ndarray, rng: np.random.Generator) -> Any:
        self.draw_fate(rng)
        return self.act(state, allowed)
