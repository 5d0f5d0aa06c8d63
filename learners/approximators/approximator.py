"""What a learner needs of a function approximator, and the adapters that fit one to each kind of `Space`."""

from typing import Any, Protocol

import numpy as np

from learners.approximators.linear_rows import LinearRows
from learners.schedules import Schedule
from sim import InputError, Space


class Approximator(Protocol):
    """Estimates a cost for each action in a state."""

    compilable: bool
    default_step: Schedule

    def start(self, inputs: Any, outputs: int, rng: np.random.Generator) -> None:
        """Take shape. `inputs` is a number of features, or, for a table, the sizes of a state's parts."""

    def values(self, state: Any) -> np.ndarray:
        """The estimates, which are good until the next call of either method."""

    def update(self, state: Any, action: int, target: float, step: float) -> None:
        """Move one estimate toward `target`."""

    def gradient(self, state: Any, action: int) -> np.ndarray:
        """Of one estimate, by the parameters. Only fitting needs it, and a table has `place` instead."""

    def get_parameters(self) -> np.ndarray:
        """A flat copy, for fitting and policy search."""

    def set_parameters(self, parameters: np.ndarray) -> None: ...

    def state_dict(self) -> dict[str, Any]: ...

    def load_state_dict(self, state: dict[str, Any]) -> None: ...


def fitted(approximator: Any, space: Space, rng: np.random.Generator) -> Any:
    """Start `approximator`, and return something with its `values` and `update` that takes the states of `space`."""
    if hasattr(approximator, "take_space"):
        approximator.take_space(space)
        return approximator
    if getattr(approximator, "tabular", False):
        if space.states is None:
            raise InputError(f"a table needs integer states, but the agent has {space}: use Linear or Network")
        approximator.start(space.states, space.actions, rng)
        return approximator
    approximator.start(space.features or sum(space.states or ()), space.actions or 1, rng)
    if space.states is not None:
        return OneHot(approximator, space.states)
    if space.actions:
        return approximator
    is_plain = getattr(approximator, "is_plain", False)
    return LinearRows(approximator, space.features or 0) if is_plain else EachRow(approximator)


def load_array(target: np.ndarray, saved: Any) -> None:
    """Copy saved numbers in, if they are of the right shape. Kernels do not check their indices."""
    if not isinstance(saved, np.ndarray) or saved.shape != target.shape or not np.isfinite(saved).all():
        raise InputError(f"the weights are not {target.shape} finite numbers")
    target[...] = saved


class Arrays:
    """Gives a saved state to an object that keeps what it knows in the arrays `saved`. The first are its parameters."""

    saved: tuple[str, ...]

    def get_parameters(self) -> np.ndarray:
        return getattr(self, self.saved[0]).flatten()

    def set_parameters(self, parameters: np.ndarray) -> None:
        load_array(getattr(self, self.saved[0]).reshape(-1), parameters)

    def state_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.saved}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        for name in self.saved:
            load_array(getattr(self, name), state[name])


class OneHot:
    """Gives each value of each part of an integer state an input of its own."""

    def __init__(self, inner: Approximator, sizes: tuple[int, ...]) -> None:
        self.inner, self.sizes, self.width = inner, sizes, sum(sizes)

    def values(self, state: tuple[int, ...]) -> np.ndarray:
        return self.inner.values(self._inputs(state))

    def update(self, state: tuple[int, ...], action: int, target: float, step: float) -> None:
        self.inner.update(self._inputs(state), action, target, step)

    def gradient(self, state: tuple[int, ...], action: int) -> np.ndarray:
        return self.inner.gradient(self._inputs(state), action)

    def _inputs(self, state: tuple[int, ...]) -> np.ndarray:
        inputs, start = np.zeros(self.width), 0
        for part in range(len(state)):
            inputs[start + state[part]] = 1.0
            start += self.sizes[part]
        return inputs


class EachRow:
    """Scores every candidate with one output."""

    def __init__(self, inner: Approximator) -> None:
        self.inner = inner

    def values(self, candidates: np.ndarray) -> np.ndarray:
        scores = np.empty(len(candidates))
        for row in range(len(candidates)):
            scores[row] = self.inner.values(candidates[row])[0]
        return scores

    def update(self, candidates: np.ndarray, action: int, target: float, step: float) -> None:
        self.inner.update(candidates[action], 0, target, step)
