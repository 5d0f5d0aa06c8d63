"""What the learners that estimate costs have in common. Each method's own file holds its update rule."""

import copy
import math
from typing import Any

import numpy as np

from learners.approximators.approximator import fitted
from learners.approximators.linear import Linear
from learners.approximators.table import Table
from learners.approximators.torch_module import TorchModule
from learners.exploration import EpsilonGreedy, Exploration, cheapest
from learners.greedy import Greedy
from learners.schedules import Schedule, Straight, value_at
from sim import FollowedPolicy, InputError, Space, Transition


class Estimate:
    """An approximator with its step. `q` takes the agent's states, once `start` has been called.

    By default it is a table for integer states, and linear otherwise. `patience` is that table's, if no step is given.
    """

    def __init__(self, approximator: Any, step: Schedule | None, patience: float = 100.0) -> None:
        is_module = hasattr(approximator, "named_parameters")
        if isinstance(approximator, type) or not (approximator is None or is_module or hasattr(approximator, "values")):
            raise InputError(
                f"an approximator is an object such as Table(), Linear() or Network(), not {approximator!r}"
            )
        self.approximator: Any = TorchModule(approximator) if is_module else approximator
        self.schedule, self.patience = step, patience if step is None else math.inf
        self.space: Space | None = None

    def start(self, space: Space, rng: np.random.Generator) -> None:
        """One that has been trained before goes on from what it knows."""
        if self.space is None:
            self.approximator = self.approximator or (Linear() if space.states is None else Table(self.patience))
            self.q, self.space = fitted(self.approximator, space, rng), space
        check_same(self.space, space)
        self.follow_schedule(0.0)

    def follow_schedule(self, progress: float) -> None:
        self.step = value_at(
            self.approximator.default_step if self.schedule is None else self.schedule, progress, "step"
        )

    def at(self, state: Any, action: int) -> float:
        return float(self.q.values(state)[action])

    def move(self, state: Any, action: int, target: float) -> None:
        self.q.update(state, action, target, self.step)

    def nudge(self, state: Any, action: int, error: float, weight: float) -> None:
        """parameters += step × `weight` × `error` × the gradient of this estimate."""
        self.q.update(state, action, self.at(state, action) + error, self.step * weight)

    def __repr__(self) -> str:
        settings = self.approximator.settings() if hasattr(self.approximator, "settings") else {}
        arguments = ", ".join(f"{name}={value!r}" for name, value in settings.items())
        return f"{self.approximator and f'{type(self.approximator).__name__}({arguments})'}, step={self.schedule!r}"


class Estimating:
    """`options` are the method's own settings, for its repr, by which a checkpoint knows it."""

    looks_ahead = True

    def __init__(self, estimate: Estimate, chooser: Any, **options: Any) -> None:
        self.estimate, self.chooser, self.options = estimate, chooser, options

    @property
    def approximator(self) -> Any:
        return self.estimate.approximator

    @property
    def compilable(self) -> bool:
        """A subclass from elsewhere is someone's own code, so it is called in Python unless it says otherwise."""
        ours = type(self).__module__.startswith("learners.")
        return ours and all(getattr(part, "compilable", False) for part in (self.approximator, self.chooser))

    @property
    def is_differential(self) -> bool:
        """Whether it can do without a discount. Any other approximator than a table might then diverge."""
        return hasattr(self, "temporal_difference") and getattr(self.approximator, "tabular", False)

    def start(self, space: Space, rng: np.random.Generator) -> None:
        self.prepare(space)
        self.estimate.start(space, rng)

    def prepare(self, space: Space) -> None:
        """Refuse options that do not suit the space, and forget any trajectory."""

    def begin_episode(self, progress: float) -> None:
        self.estimate.follow_schedule(progress)

    def state_dict(self) -> dict[str, Any]:
        return dict(self.approximator.state_dict())

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.approximator.load_state_dict(state)

    def __repr__(self) -> str:
        options = "".join(f", {name}={value!r}" for name, value in self.options.items())
        return f"{type(self).__name__}({self.estimate!r}, {self.chooser!r}{options})"


class Control(Estimating):
    """Estimates the cost of each action, and takes the cheapest."""

    def __init__(self, estimate: Estimate, exploration: Exploration | None, **options: Any) -> None:
        super().__init__(estimate, exploration or EpsilonGreedy(Straight(0.5, 0.0)), **options)

    def values(self, state: Any) -> np.ndarray:
        """The estimated cost of each action."""
        assert self.estimate.space is not None
        return np.array(self.estimate.q.values(self.estimate.space.reader().state(state)))

    def begin_episode(self, progress: float) -> None:
        super().begin_episode(progress)
        self.chooser.begin_episode(progress)

    def act(self, state: Any, allowed: np.ndarray) -> int:
        return cheapest(self.estimate.q.values(state), allowed)

    def explore(self, state: Any, allowed: np.ndarray, rng: np.random.Generator) -> int:
        return int(self.chooser.pick(self.estimate.q.values(state), allowed, rng))

    def column(self, action: int) -> int:
        """Which estimate belongs to an action."""
        return action

    def policy(self) -> Greedy:
        return copy.deepcopy(Greedy(self.approximator, self.estimate.q))


class Evaluation(Estimating):
    """Follows a given policy, and estimates the cost of each state under it."""

    def __init__(self, estimate: Estimate, policy: Any, **options: Any) -> None:
        super().__init__(estimate, FollowedPolicy(policy), **options)
        self.gives_values = self.chooser.gives_values

    def start(self, space: Space, rng: np.random.Generator) -> None:
        self.chooser.check(space)
        super().start(one_output(space), rng)

    def value(self, state: Any) -> float:
        """The estimated cost of a state."""
        assert self.estimate.space is not None
        return self.estimate.at(self.estimate.space.reader().state(state), 0)

    def act(self, state: Any, allowed: np.ndarray) -> Any:
        return self.chooser.act(state, allowed)

    def column(self, action: int) -> int:
        return 0

    def policy(self) -> Any:
        return self.chooser


def check_same(trained_for: Space, space: Space) -> None:
    if space != trained_for:
        raise InputError(f"this learner was trained for {trained_for}, not {space}: make a new one")


def one_output(space: Space) -> Space:
    if space.actions is None:
        raise InputError("a choice among candidates has no state to put a value on: use Sarsa or QLearning")
    return Space(space.states, space.features, 1, space.meaning)


def future(learner: Any, transition: Transition) -> float:
    """The estimate for what follows a transition. Nothing follows an end."""
    if transition.ended:
        return 0.0
    return float(learner.estimate.at(transition.next_state, learner.column(transition.next_action)))


def greedy_target(estimate: Estimate, transition: Transition) -> float:
    """cost + discount × min Q(x', ·)."""
    if transition.ended:
        return transition.cost
    costs = estimate.q.values(transition.next_state)
    return float(transition.cost + transition.discount * costs[cheapest(costs, transition.next_allowed)])


def own(items: list[Any], agent: int, make: Any) -> Any:
    """The item of one agent, which is made when it is first needed. Agents that share a learner share no history."""
    while len(items) <= agent:
        items.append(make())
    return items[agent]
