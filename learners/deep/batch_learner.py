"""What DQN and PPO share: act with a compiled network, remember, and now and then call torch to improve it."""

import math
import numbers
from collections.abc import Sequence
from typing import Any

import numpy as np

from learners.approximators.approximator import fitted
from learners.approximators.network import Network
from learners.deep.memory import Memory
from learners.deep.perceptron import Perceptron, learning_mode
from learners.deep.scaling import Inputs
from learners.exploration import cheapest
from learners.greedy import Greedy, greedy_policy
from learners.methods.estimating import check_same
from learners.schedules import Schedule, value_at
from sim import Diverged, InputError, Space, check_count, in_python_apart

MAX_ROWS, MAX_NUMBERS = 400_000, 2**25  # in a memory of the default size
LEAST_ROUND = 32


def share(name: str, value: Any, *, may_be_zero: bool = False) -> float:
    if not isinstance(value, numbers.Real) or not (0 < float(value) <= 1 or (may_be_zero and value == 0)):
        raise InputError(f"{name} must be a number {'from 0' if may_be_zero else 'above 0, up'} to 1, not {value!r}")
    return float(value)


def unless_off(**settings: float) -> dict[str, float]:
    """For a repr. A checkpoint from before a setting was added can then go on, with that setting at 0."""
    return {name: value for name, value in settings.items() if value}


class _Mirror(Network):
    """A network whose weights are written from outside."""

    def forget_last_pass(self) -> None:
        self._current = False


class BatchLearner:
    """A subclass makes its torch networks in `build`, and updates them in `improve`. `net` is the one that acts."""

    looks_ahead = True
    pace: float  # by default, a round comes after this many times the square root of the transitions so far
    net: Perceptron

    def __init__(
        self,
        hidden: int | Sequence[int],
        activation: str,
        step: Schedule,
        every: int | None,
        memory: int | None,
        device: Any,
    ) -> None:
        if activation not in ("relu", "tanh"):
            raise InputError(f"activation must be relu or tanh, not {activation!r}")
        self.mirror = _Mirror(hidden, activation=activation)
        self.hidden, self.activation, self.schedule, self.device = self.mirror.hidden, activation, step, device
        self.step = value_at(step, 0.0, "step")
        self.every = 0 if every is None else check_count("every", every)
        self.rows = None if memory is None else check_count("memory", memory)
        if self.rows is not None and self.rows < 2 * LEAST_ROUND:
            raise InputError(f"memory must be at least {2 * LEAST_ROUND} rows, not {memory}")
        self.space: Space | None = None

    def start(self, space: Space, rng: np.random.Generator) -> None:
        """A learner that has been trained before goes on from what it knows."""
        if self.space is None:
            self.q, self.inputs = fitted(self.mirror, space, rng), Inputs(space)
            affordable = max(MAX_NUMBERS // (self.inputs.columns + (space.actions or 1)), 2 * LEAST_ROUND)
            self.memory = Memory(space, self.rows or min(MAX_ROWS, affordable))
            self.build([self.inputs.width, *self.hidden, self.memory.outputs], space, rng)
            self.seed = int(rng.integers(2**63))
            self.learned = self.rows_learned = 0  # the memory's counts at the last round
            self._publish()
            self.space = space
        check_same(self.space, space)
        self.begin_episode(0.0)

    def build(self, sizes: list[int], space: Space, rng: np.random.Generator) -> None:
        raise NotImplementedError

    def improve(self, fresh: np.ndarray, oldest: int, rng: np.random.Generator) -> None:
        """A round of updates. `fresh` numbers the transitions since the last, and the memory goes back to `oldest`."""
        raise NotImplementedError

    def begin_episode(self, progress: float) -> None:
        self.step = value_at(self.schedule, progress, "step")

    def act(self, state: Any, allowed: np.ndarray) -> int:
        return cheapest(self.q.values(state), allowed)

    def improve_if_due(self) -> None:
        memory = self.memory
        # Rounds thin out as they have less to add, so short runs learn enough and long runs stay cheap.
        due = self.every or max(LEAST_ROUND, int(self.pace * math.sqrt(self.learned)))
        if memory.added - self.learned >= due or 2 * (memory.written - self.rows_learned) >= memory.capacity:
            self._round(memory.oldest, max(self.learned, memory.oldest), memory.added)
            self.learned, self.rows_learned = memory.added, memory.written
            self.mirror.forget_last_pass()

    @in_python_apart
    def _round(self, oldest: int, first_fresh: int, added: int) -> None:
        """During a compiled episode Python shares only the arrays, so the counts come as arguments."""
        fresh = np.arange(first_fresh, added)
        self.inputs.scaler.observe(self.memory.states(fresh % self.memory.slots).rows)
        with learning_mode():
            self.improve(fresh, oldest, np.random.default_rng([self.seed, added]))
        self._publish()

    def _publish(self) -> None:
        first, *others = self.net.layers()
        layers = [self.inputs.folded(first), *others]
        if not all(np.isfinite(layer).all() for layer in layers):
            raise Diverged("learning has diverged: the weights have overflowed; use a smaller step")
        for target, layer in zip(self.mirror.layers(), layers, strict=True):
            target[...] = layer

    def policy(self) -> Greedy:
        """It needs no torch: the scaling is in its weights."""
        if self.space is None:
            raise InputError("this learner has no policy yet: train it first")
        return greedy_policy(Network(self.hidden, activation=self.activation), self.mirror.weights, self.space).rule

    def parts(self) -> dict[str, Any]:
        """Everything with a state of its own."""
        return {"net": self.net, "memory": self.memory, "scaler": self.inputs.scaler}

    def state_dict(self) -> dict[str, Any]:
        counts = {"seed": self.seed, "learned": self.learned, "rows_learned": self.rows_learned}
        return counts | {name: part.state_dict() for name, part in self.parts().items()}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.seed, self.learned, self.rows_learned = (int(state[name]) for name in ("seed", "learned", "rows_learned"))
        for name, part in self.parts().items():
            part.load_state_dict(state[name])
        self._publish()
        self.mirror.forget_last_pass()

    def _described(self, **own: Any) -> str:
        """The device is left out, so that a checkpoint can move to another."""
        shared = {"hidden": self.hidden, "activation": self.activation, "step": self.schedule}
        settings = shared | own | {"every": self.every or None, "memory": self.rows}
        return f"{type(self).__name__}({', '.join(f'{name}={value!r}' for name, value in settings.items())})"
