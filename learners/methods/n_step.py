"""n-step TD (section 4.3.2 of Jain's paper)."""

from collections import deque
from typing import Any

from learners.methods.estimating import Estimate, Evaluation, future, own
from learners.schedules import Schedule
from sim import Transition, check_count


class NStepTD(Evaluation):
    """Moves the cost of a state toward that of the next `n` steps under `policy`, plus the estimate for the rest."""

    def __init__(self, policy: Any, approximator: Any = None, *, n: int = 4, step: Schedule | None = None) -> None:
        n = check_count("n", n)
        super().__init__(Estimate(approximator, step, patience=10), policy, n=n)
        self.n = n
        self.windows: list[deque[Transition]] = []

    def learn(self, transition: Transition) -> None:
        window = own(self.windows, transition.agent, deque)
        window.append(transition)
        self._shorten(window, 0 if transition.ended else self.n - 1)

    def end_episode(self, summary: dict[str, Any]) -> None:
        for window in self.windows:
            self._shorten(window, 0)
        self.windows = []

    def _shorten(self, window: deque[Transition], length: int) -> None:
        while len(window) > length:
            target = future(self, window[-1])
            for step in reversed(window):
                target = step.cost + step.discount * target
            self.estimate.move(window.popleft().state, 0, target)
