"""Q-learning for decisions in continuous time (equations 4.29, 6.16 and 8.3 of Jain's paper)."""

from typing import Any

from learners.exploration import EpsilonGreedy, Exploration
from learners.methods.estimating import Control, Estimate, greedy_target
from learners.schedules import Schedule, Straight
from sim import Transition


class QLearning(Control):
    """Moves Q(x, u) toward cost + discount × min Q(x', ·), over the actions allowed in x'.

    `approximator` is a `Table`, `Linear`, `Network` or `torch.nn.Module`. By default it is a table for integer states
    and linear otherwise. `step` is a number or a schedule, and by default is the approximator's own.
    """

    def __init__(
        self, approximator: Any = None, *, step: Schedule | None = None, exploration: Exploration | None = None
    ) -> None:
        super().__init__(Estimate(approximator, step), exploration or EpsilonGreedy(Straight(0.5, 0.1)))

    def learn(self, transition: Transition) -> None:
        self.estimate.move(transition.state, transition.action, greedy_target(self.estimate, transition))

    def temporal_difference(self, transition: Transition) -> float:
        return greedy_target(self.estimate, transition) - self.estimate.at(transition.state, transition.action)
