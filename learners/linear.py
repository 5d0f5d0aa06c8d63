"""A linear function of the features, for each action."""

from typing import Any

import numpy as np

from learners.approximator import load_array
from learners.schedules import Geometric
from sim import kernel


class Linear:
    """Q(x, u) = w_u · x + b_u, by least mean squares.

    With `normalize`, each feature's share of a step is divided by its mean square so far, and the step is the part of
    the error that an update removes. Neither the features' units nor the costs' then matter. Without it, the update is
    the textbook's w += step × error × x.
    """

    compilable = True
    default_step = Geometric(0.05, 0.001)

    def __init__(self, *, normalize: bool = True) -> None:
        self.normalize = bool(normalize)

    def start(self, inputs: int, outputs: int, rng: np.random.Generator) -> None:
        self.weights = np.zeros((outputs, inputs + 1))  # the last column is b
        self.squares = np.zeros(inputs + 1)  # each feature's sum of squares, and last the number of updates
        self._values = np.zeros(outputs)

    def values(self, state: np.ndarray) -> np.ndarray:
        _predict(self.weights, state, self._values)
        return self._values

    def update(self, state: np.ndarray, action: int, target: float, step: float) -> None:
        change = step * (target - self.values(state)[action])
        _descend(self.weights[action], self.squares, state, change, self.normalize)

    def settings(self) -> dict[str, Any]:
        return {"normalize": self.normalize}

    def state_dict(self) -> dict[str, Any]:
        return {"weights": self.weights, "squares": self.squares}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        load_array(self.weights, state["weights"])
        load_array(self.squares, state["squares"])


@kernel(boundscheck=True)
def _predict(weights: np.ndarray, x: np.ndarray, values: np.ndarray) -> None:
    for action in range(len(values)):
        value = weights[action, len(x)]
        for i in range(len(x)):
            value += weights[action, i] * x[i]
        values[action] = value


@kernel(boundscheck=True)
def _descend(weights: np.ndarray, squares: np.ndarray, x: np.ndarray, change: float, normalize: bool) -> None:
    squares[-1] += 1.0
    length = 1.0
    for i in range(len(x)):
        squares[i] += x[i] * x[i]
        if normalize and squares[i] > 0:
            length += x[i] * x[i] * squares[-1] / squares[i]
    weights[-1] += change / length
    for i in range(len(x)):
        if squares[i] > 0:
            weights[i] += change / length * x[i] * (squares[-1] / squares[i] if normalize else 1.0)
