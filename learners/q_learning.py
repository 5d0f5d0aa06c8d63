"""Q-learning for decisions in continuous time (Bradtke & Duff, 1995; equations 8.3 and 8.12 of the Jain report)."""

import copy
import math
from typing import Any

import numpy as np

from learners.approximator import fitted
from learners.exploration import EpsilonGreedy, Exploration, cheapest
from learners.greedy import Greedy
from learners.linear import Linear
from learners.schedules import Schedule, Straight, value_at
from learners.table import Table
from learners.torch_module import TorchModule
from sim import InputError, Space, Transition


class QLearning:
    """Moves Q(x, u) toward cost + discount × min Q(x', ·), over the actions allowed in x'.

    `approximator` is a `Table`, `Linear`, `Network` or `torch.nn.Module`. By default it is a table for integer states
    and linear otherwise. `step` is a number or a schedule, and by default is the approximator's own.
    """

    def __init__(
        self, approximator: Any = None, *, step: Schedule | None = None, exploration: Exploration | None = None
    ) -> None:
        self.approximator = TorchModule(approximator) if hasattr(approximator, "named_parameters") else approximator
        self.schedule = step
        self.exploration = exploration or EpsilonGreedy(Straight(0.5, 0.1))
        self.space: Space | None = None

    def start(self, space: Space, rng: np.random.Generator) -> None:
        """A learner that has been trained before goes on from what it knows."""
        if self.space is None:
            if self.approximator is None:
                self.approximator = (
                    Linear() if space.states is None else Table() if self.schedule is None else Table(math.inf)
                )
            self.q = fitted(self.approximator, space, rng)
            self.space = space
        elif space != self.space:
            raise InputError(f"this learner was trained for {self.space}, not {space}: make a new one")
        self.begin_episode(0.0)

    @property
    def compilable(self) -> bool:
        """A subclass is someone's own code, so it is called in Python unless it says otherwise."""
        parts = self.approximator, self.exploration
        return type(self) is QLearning and all(getattr(part, "compilable", False) for part in parts)

    def begin_episode(self, progress: float) -> None:
        self.step = value_at(
            self.approximator.default_step if self.schedule is None else self.schedule, progress, "step"
        )
        self.exploration.begin_episode(progress)

    def act(self, state: Any, allowed: np.ndarray) -> int:
        return cheapest(self.q.values(state), allowed)

    def explore(self, state: Any, allowed: np.ndarray, rng: np.random.Generator) -> int:
        return self.exploration.pick(self.q.values(state), allowed, rng)

    def learn(self, transition: Transition) -> None:
        target = transition.cost
        if not transition.ended:
            costs = self.q.values(transition.next_state)
            target += transition.discount * costs[cheapest(costs, transition.next_allowed)]
        self.q.update(transition.state, transition.action, target, self.step)

    def policy(self) -> Greedy:
        return copy.deepcopy(Greedy(self.approximator, self.q))

    def state_dict(self) -> dict[str, Any]:
        return dict(self.approximator.state_dict())

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.approximator.load_state_dict(state)

    def __repr__(self) -> str:
        settings = self.approximator.settings() if hasattr(self.approximator, "settings") else {}
        arguments = ", ".join(f"{name}={value!r}" for name, value in settings.items())
        approximator = f"{type(self.approximator).__name__}({arguments})" if self.approximator else None
        return f"QLearning({approximator}, step={self.schedule!r}, exploration={self.exploration!r})"
