"""Bandits (section 2.5 of Jain's paper)."""

from typing import Any

from learners.exploration import EpsilonGreedy, Exploration
from learners.methods.estimating import Control, Estimate
from learners.schedules import Schedule
from sim import Transition


class Bandit(Control):
    """Moves Q(x, u) toward the cost up to the next decision, and looks no further.

    With no `step`, a table holds the sample averages (2.15). A constant step forgets old costs, and so follows arms
    that change (2.16). `Boltzmann` exploration is Jain's softmax.
    """

    looks_ahead = False

    def __init__(
        self, approximator: Any = None, *, step: Schedule | None = None, exploration: Exploration | None = None
    ) -> None:
        super().__init__(Estimate(approximator, step, patience=1), exploration or EpsilonGreedy(0.1))

    def learn(self, transition: Transition) -> None:
        self.estimate.move(transition.state, transition.action, transition.cost)
