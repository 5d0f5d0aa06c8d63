"""A policy that is a small network: linear, plus one hidden layer."""

import copy
from typing import Any

import numpy as np

from learners.approximators.approximator import load_array
from learners.exploration import cheapest, nearest_allowed
from sim import InputError, Space, kernel


class NetworkRule:
    """Scores each action, and takes the lowest. `inputs` and `outputs` each have a row of centres and one of scales.

    The `weights` are a matrix from (x, 1) to the hidden units, and then one from (x, 1, hidden) to the outputs.
    """

    compilable, gives_values, head = True, False, "scores"

    def __init__(self, space: Space, hidden: int) -> None:
        width, outputs = space.features or len(space.states or ()), self._outputs(space)
        self.inputs, self.outputs = (np.array([np.zeros(size), np.ones(size)]) for size in (width, outputs))
        self.weights = np.zeros((width + 1) * hidden + (width + 1 + hidden) * outputs)
        self.hidden, self._units, self._results = hidden, np.ones(width + 1 + hidden), np.zeros(outputs)
        self._actions = space.converter()

    def _outputs(self, space: Space) -> int:
        return space.actions or 1

    def layers(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        below = self.inputs.shape[1] + 1
        first, second = np.split(weights, [below * self.hidden])
        return first.reshape(self.hidden, below), second.reshape(-1, below + self.hidden)

    def begin(self, states: np.ndarray, rng: np.random.Generator) -> None:
        """Take the scale of these states, and random hidden units that have as yet no effect."""
        spreads = states.std(axis=0)
        self.inputs[:] = states.mean(axis=0), np.where(spreads > 1e-9, spreads, 1.0)
        first, second = self.layers(self.weights)
        first[:], second[:] = rng.normal(0, first.shape[1] ** -0.5, first.shape), 0.0

    def rescale(self, centres: np.ndarray, scales: np.ndarray) -> None:
        """Take these as its `inputs`, with weights that give the same outputs as before."""
        width = len(centres)
        for layer in self.layers(self.weights):
            layer[:, width] += layer[:, :width] @ ((centres - self.inputs[0]) / self.inputs[1])
            layer[:, :width] *= scales / self.inputs[1]
        self.inputs[:] = centres, scales

    def _forward(self, row: Any) -> np.ndarray:
        _forward(self.weights, self.inputs, self.outputs, row, self._units, self._results)
        return self._results

    def act(self, state: Any, allowed: np.ndarray) -> Any:
        return cheapest(self._forward(state), allowed)

    def copy(self) -> "NetworkRule":
        return copy.deepcopy(self)

    def to_dict(self) -> dict[str, Any]:
        arrays = {name: getattr(self, name) for name in ("weights", "inputs", "outputs")}
        return {"kind": "network", "head": self.head, "hidden": self.hidden, **arrays}

    @staticmethod
    def from_dict(saved: dict[str, Any], space: Space) -> "NetworkRule":
        if not 0 <= saved["hidden"] <= saved["weights"].size:
            raise InputError("the network's size does not match its weights")
        rule = rule_for(space, int(saved["hidden"]), is_ordered=saved["head"] == "values")
        for name in ("weights", "inputs", "outputs"):
            load_array(getattr(rule, name), saved[name])
        return rule


class CandidateRule(NetworkRule):
    def act(self, state: Any, allowed: np.ndarray) -> Any:
        scores = np.empty(len(state))
        for row in range(len(state)):
            scores[row] = self._forward(state[row])[0]
        return cheapest(scores, allowed)


class RealRule(NetworkRule):
    """The outputs are the action itself."""

    gives_values, head = True, "values"

    def __init__(self, space: Space, hidden: int) -> None:
        super().__init__(space, hidden)
        lows, highs = self._actions.lows, self._actions.highs
        self.outputs[:] = (lows + highs) / 2, np.maximum((highs - lows) / 4, 1e-9)

    def _outputs(self, space: Space) -> int:
        return len(space.parts) or 1

    def act(self, state: Any, allowed: np.ndarray) -> Any:
        return self._limited(state)

    def _limited(self, state: Any) -> np.ndarray:
        results, actions = self._forward(state), self._actions
        for part in range(len(results)):
            actions.values[part] = min(max(results[part], actions.lows[part]), actions.highs[part])
        return actions.values


class QuantityRule(RealRule):
    gives_values = False

    def act(self, state: Any, allowed: np.ndarray) -> Any:
        self._limited(state)
        return nearest_allowed(self._actions.nearest(), allowed)


def rule_for(space: Space, hidden: int, *, is_ordered: bool) -> NetworkRule:
    if space.actions is None:
        return CandidateRule(space, hidden)
    return (RealRule if space.continuous else QuantityRule if is_ordered else NetworkRule)(space, hidden)


@kernel(fastmath={"reassoc", "contract"})
def _forward(
    weights: np.ndarray, inputs: np.ndarray, outputs: np.ndarray, row: Any, units: np.ndarray, results: np.ndarray
) -> None:
    width, place = inputs.shape[1], 0
    for i in range(width):
        units[i] = (row[i] - inputs[0, i]) / inputs[1, i]
    for unit in range(width + 1, len(units)):
        total = 0.0
        for i in range(width + 1):
            total += weights[place + i] * units[i]
        units[unit], place = total / (1 + abs(total)), place + width + 1
    for output in range(len(results)):
        total = 0.0
        for i in range(len(units)):
            total += weights[place + i] * units[i]
        results[output], place = outputs[0, output] + outputs[1, output] * total, place + len(units)
