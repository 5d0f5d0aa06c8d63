"""A linear function of the features, or of basis functions of them, for each action."""

from typing import Any

import numpy as np

from learners.approximators.approximator import Arrays
from learners.approximators.bases import basis_from
from learners.schedules import Geometric
from sim import InputError, kernel


class Linear(Arrays):
    """Q(x, u) = w_u · g(x) + b_u, by least mean squares. g is `basis`, or by default x itself.

    With `normalize`, the step is the part of the error that an update removes, and each raw feature's share of it is
    divided by its mean square so far. Neither the features' units nor the costs' then matter. Without it, the update is
    the textbook's w += step × error × g(x).
    """

    compilable = True
    default_step = Geometric(0.05, 0.001)
    saved = "weights", "squares"

    def __init__(self, basis: Any = None, *, bias: bool = True, normalize: bool = True) -> None:
        self.basis = basis_from(**basis) if isinstance(basis, dict) else basis
        self.bias, self.normalize = bool(bias), bool(normalize)

    def start(self, inputs: int, outputs: int, rng: np.random.Generator) -> None:
        if self.basis is not None and self.basis.inputs != inputs:
            raise InputError(f"the basis takes {self.basis.inputs} features, but the agent has {inputs}")
        size = inputs if self.basis is None else self.basis.size
        self.weights = np.zeros((outputs, size + self.bias))  # the last column is b
        self.squares = np.zeros(size + 1)  # each feature's sum of squares, and last the number of updates
        self._values, self._expanded = np.zeros(outputs), np.zeros(size)

    def values(self, state: np.ndarray) -> np.ndarray:
        _predict(self.weights, self.inputs(state), self._values)
        return self._values

    @property
    def is_plain(self) -> bool:
        """Whether the estimate is a weighted sum of the features themselves. A subclass may have changed that."""
        return type(self) is Linear and self.basis is None

    def update(self, state: np.ndarray, action: int, target: float, step: float) -> None:
        inputs = self.inputs(state)
        _predict(self.weights, inputs, self._values)
        change = step * float(target - self._values[action])
        _descend(self.weights[action], self.squares, inputs, change, self.normalize, self.basis is None)

    def inputs(self, state: np.ndarray) -> np.ndarray:
        """g(x), which is good until the next call."""
        if self.basis is None:
            return state
        self.basis.expand(state, self._expanded)
        return self._expanded

    def gradient(self, state: np.ndarray, action: int) -> np.ndarray:
        gradient = np.zeros_like(self.weights)
        gradient[action] = [*self.inputs(state), *[1.0] * self.bias]
        return gradient.ravel()

    def settings(self) -> dict[str, Any]:
        return {"basis": self.basis and self.basis.settings(), "bias": self.bias, "normalize": self.normalize}


@kernel(boundscheck=True)
def _predict(weights: np.ndarray, x: np.ndarray, values: np.ndarray) -> None:
    for action in range(len(values)):
        value = weights[action, -1] if weights.shape[1] > len(x) else 0.0
        for i in range(len(x)):
            value += weights[action, i] * x[i]
        values[action] = value


@kernel(boundscheck=True)
def _descend(
    weights: np.ndarray, squares: np.ndarray, x: np.ndarray, change: float, normalize: bool, raw: bool
) -> None:
    squares[-1] += 1.0
    has_bias = len(weights) > len(x)
    length = 1.0 if has_bias else 0.0
    for i in range(len(x)):
        squares[i] += x[i] * x[i]
        length += x[i] * _direction(squares, x, i, normalize and raw)
    if normalize:
        change /= max(length, 1.0)
    if has_bias:
        weights[-1] += change
    for i in range(len(x)):
        weights[i] += change * _direction(squares, x, i, normalize and raw)


@kernel()
def _direction(squares: np.ndarray, x: np.ndarray, i: int, rescale: bool) -> float:
    return float(x[i] * squares[-1] / squares[i] if rescale and squares[i] > 0 else x[i])
