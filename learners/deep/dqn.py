"""Deep Q-learning with replay (Mnih et al., 2015) and double targets (van Hasselt et al., 2016), in continuous time."""

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np

from learners.approximators.torch_module import import_torch
from learners.deep.batch_learner import BatchLearner, share, unless_off
from learners.deep.perceptron import Values, array
from learners.exploration import EpsilonGreedy, Exploration
from learners.schedules import Geometric, Schedule, Straight
from sim import InputError, Space, Transition, check_count

DEFAULT_STEP, DEFAULT_WIDENING = Geometric(0.003, 0.0001), 0.8
RESCALING_RATE = 0.02
WIDEST = 0.5  # of the values' spread: a gap that is wider than this gains no more


class DQN(BatchLearner):
    """Moves Q(x, u) toward cost + discount × Q̄(x', argmin Q(x', ·)), for transitions drawn from its memory.

    A round is `updates` steps of Adam, each on a `batch` of transitions. After each, the target network Q̄ moves the
    share `tracking` of the way to Q. The share `widening` of what u costs more than the best action is added to its
    target (Bellemare et al., 2016), so that the network's errors do not hide a small difference beside a large cost.
    """

    pace = 2.0
    net: Values

    def __init__(
        self,
        hidden: int | Sequence[int] = (64, 64),
        *,
        activation: str = "relu",
        step: Schedule = DEFAULT_STEP,
        exploration: Exploration | None = None,
        batch: int = 256,
        updates: int = 6,
        tracking: float = 0.2,
        widening: float = DEFAULT_WIDENING,
        every: int | None = None,
        memory: int | None = None,
        device: Any = "cpu",
    ) -> None:
        super().__init__(hidden, activation, step, every, memory, device)
        self.exploration = EpsilonGreedy(Straight(0.6, 0.2)) if exploration is None else exploration
        if not hasattr(self.exploration, "pick"):
            raise InputError(f"exploration must be such as EpsilonGreedy(0.1) or Boltzmann(1.0), not {exploration!r}")
        self.batch, self.updates = check_count("batch", batch), check_count("updates", updates)
        self.tracking = share("tracking", tracking)
        self.widening = share("widening", widening, may_be_zero=True)

    @property
    def compilable(self) -> bool:
        """A subclass is someone's own code, so it is called in Python unless it says otherwise."""
        return type(self) is DQN and getattr(self.exploration, "compilable", False)

    def build(self, sizes: list[int], space: Space, rng: np.random.Generator) -> None:
        self.net = Values(sizes, self.activation, self.device, rng)
        self.target = copy.deepcopy(self.net)

    def begin_episode(self, progress: float) -> None:
        super().begin_episode(progress)
        self.exploration.begin_episode(progress)
        self.masks: dict[int, np.ndarray] = {}  # of each agent's open decision

    def explore(self, state: Any, allowed: np.ndarray, rng: np.random.Generator) -> int:
        return self.exploration.pick(self.q.values(state), allowed, rng)

    def learn(self, transition: Transition) -> None:
        self.memory.add(transition)
        if transition.agent in self.masks:
            self.memory.annotate(self.masks.pop(transition.agent), 1.0, -1)
        else:  # an agent's first mask is not told, so it is sure only of the action that it took
            count = len(transition.next_allowed) if self.memory.one_row_each else len(transition.state)
            only = np.zeros(count, np.bool_)
            only[transition.action] = True
            self.memory.annotate(only, 1.0, -1)
        if not transition.ended:
            self.masks[transition.agent] = transition.next_allowed
        self.improve_if_due()

    def improve(self, fresh: np.ndarray, oldest: int, rng: np.random.Generator) -> None:
        net, memory = self.net, self.memory
        for slots in rng.integers(oldest, fresh[-1] + 1, (self.updates, self.batch)) % memory.slots:
            targets = self.targets(slots) + self.widening * self.gaps(slots)
            net.adapt(targets, RESCALING_RATE, self.target)
            rows, outputs = memory.taken(slots)
            estimates = net(net.tensor(self.inputs(rows))).gather(1, net.tensor(outputs[:, None]))[:, 0]
            net.descend(import_torch().nn.functional.mse_loss(estimates, net.outputs(targets)), self.step)
            self.target.weights.lerp_(net.weights, self.tracking)

    def targets(self, slots: np.ndarray) -> np.ndarray:
        """One network picks the next action and the other prices it, so that a lucky error is not counted twice."""
        net, following = self.net, self.memory.next_states(slots)
        inputs = net.tensor(self.inputs(following.rows))
        with import_torch().no_grad():
            best = net.by_action(net(inputs), following).argmin(dim=1, keepdim=True)
            onward = net.by_action(self.target(inputs), following).gather(1, best)[:, 0]
        return self.memory.cost[slots] + self.memory.discount[slots] * self.target.costs(onward)

    def gaps(self, slots: np.ndarray) -> np.ndarray:
        """Between each action that was taken and the best that was allowed."""
        net, states = self.target, self.memory.states(slots)
        with import_torch().no_grad():
            outputs = net.by_action(net(net.tensor(self.inputs(states.rows))), states)
        gaps = outputs.gather(1, net.tensor(self.memory.action[slots, None]))[:, 0] - outputs.amin(dim=1)
        return net.spread * array(gaps.nan_to_num().clamp(max=WIDEST))  # version 1's checkpoints have no first masks

    def parts(self) -> dict[str, Any]:
        return super().parts() | {"target": self.target}

    def __repr__(self) -> str:
        own = {"exploration": self.exploration, "batch": self.batch, "updates": self.updates, "tracking": self.tracking}
        return self._described(**own, **unless_off(widening=self.widening))

    def _take_earlier_defaults(self, checkpoints_learner: str) -> None:
        """A training that began under version 0.1 goes on as it began."""
        if "widening=" not in checkpoints_learner and self.widening == DEFAULT_WIDENING:
            self.widening = 0.0
