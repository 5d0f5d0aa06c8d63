"""A multilayer network, trained by back-propagation one example at a time."""

import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from learners.approximators.approximator import load_array
from learners.approximators.backpropagation import ACTIVATIONS, THRESHOLD, descend, forward
from learners.schedules import Geometric
from sim import Diverged, InputError

MAX_WEIGHTS = 10**8
SATURATED = 0.002  # of the greatest slope that a unit can have
SLOPE_MEMORY = 20_000  # updates


class Network:
    """Fully connected `hidden` layers, and a linear output for each action.

    Weights start uniform on ±`spread`, or by default on ±1/√(inputs of the layer). An update never moves the weights
    further than `max_move`: one large early error could otherwise saturate the units for good, after which the network
    would give one answer for every state. If that happens all the same, training stops with `Diverged`.

    A `threshold` unit has no slope, so only policy search can train the layers below the last.

    It works best when features and values are of the order of 1.
    """

    compilable = True
    default_step = Geometric(0.01, 0.0005)

    def __init__(
        self,
        hidden: int | Sequence[int] = 32,
        *,
        activation: str = "tanh",
        bias: bool = True,
        spread: float | None = None,
        max_move: float = 0.05,
    ) -> None:
        self.hidden = [hidden] if isinstance(hidden, int) else list(hidden)
        if not self.hidden or not all(isinstance(size, int) and size > 0 for size in self.hidden):
            raise InputError(f"hidden must be the size of a layer, or a list of sizes, not {hidden!r}")
        if activation not in ACTIVATIONS:
            raise InputError(f"activation must be one of {', '.join(ACTIVATIONS)}, not {activation!r}")
        if not max_move > 0 or not (spread is None or 0 < spread < math.inf):
            raise InputError(f"max_move and spread must be positive, not {max_move} and {spread}")
        self.activation, self.bias, self.spread, self.max_move = activation, bool(bias), spread, float(max_move)
        self._kind = ACTIVATIONS.index(activation)

    def start(self, inputs: int, outputs: int, rng: np.random.Generator) -> None:
        sizes = [inputs, *self.hidden, outputs]
        shapes = [(below + self.bias, above) for below, above in itertools.pairwise(sizes)]
        if sum(map(math.prod, shapes)) > MAX_WEIGHTS:
            raise InputError(f"a network of sizes {sizes} needs over {MAX_WEIGHTS:,} weights")
        layers = [rng.uniform(-1, 1, shape) * (self.spread or shape[0] ** -0.5) for shape in shapes]
        self.sizes = np.array(sizes)
        self.weights = np.concatenate([layer.ravel() for layer in layers])
        self.slope = 1.0
        self._units, self._errors = np.zeros(sum(sizes)), np.zeros(sum(sizes))
        self._active = np.zeros(max(sizes), np.uint64)
        self._inputs = inputs
        self._current = False  # whether `_units` were computed with the present weights

    def layers(self) -> list[np.ndarray]:
        """Views of each layer's weights: a row for each unit below, then one of biases; a column for each above."""
        shapes = [(below + self.bias, above) for below, above in itertools.pairwise(self.sizes.tolist())]
        parts = np.split(self.weights, np.cumsum([math.prod(shape) for shape in shapes])[:-1])
        hidden = [part.reshape(shape) for part, shape in zip(parts[:-1], shapes, strict=False)]
        return [*hidden, parts[-1].reshape(shapes[-1][::-1]).T]

    def values(self, state: np.ndarray) -> np.ndarray:
        if len(state) != self._inputs:
            raise InputError(f"the network has {self._inputs} inputs, not {len(state)}")
        forward(self.weights, self.sizes, self.bias, self._kind, self._units, self._active, state, self._current)
        self._current = True
        return self._units[len(self._units) - self.sizes[-1] :]

    def update(self, state: np.ndarray, action: int, target: float, step: float) -> None:
        if not 0 <= action < self.sizes[-1]:
            raise InputError(f"the network has no output {action}")
        change = step * float(target - self.values(state)[action])
        network = self.weights, self.sizes, self.bias, self._kind, self._units, self._active
        slope = descend(*network, self._errors, action, change, self.max_move)
        self._current = False
        self.slope += (slope - self.slope) / SLOPE_MEMORY
        if not self.slope > SATURATED and self._kind != THRESHOLD:
            raise Diverged(
                "the network has diverged or saturated, and cannot learn; use a smaller step or smaller costs"
            )

    def gradient(self, state: np.ndarray, action: int) -> np.ndarray:
        self.values(state)
        moved = self.weights.copy()
        descend(
            moved, self.sizes, self.bias, self._kind, self._units, self._active, self._errors, action, 1.0, math.inf
        )
        return moved - self.weights

    def get_parameters(self) -> np.ndarray:
        return self.weights.copy()

    def set_parameters(self, parameters: np.ndarray) -> None:
        load_array(self.weights, parameters)
        self._current = False

    def settings(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("hidden", "activation", "bias", "spread", "max_move")}

    def state_dict(self) -> dict[str, Any]:
        return {"weights": self.weights, "slope": self.slope}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        load_array(self.weights, state["weights"])
        self.slope, self._current = float(state["slope"]), False
