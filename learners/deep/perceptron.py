"""The torch side: a multilayer network with its optimiser."""

import contextlib
import importlib
import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from learners.approximators.approximator import load_array
from learners.approximators.torch_module import import_torch
from learners.deep.memory import States, places_within
from sim import Diverged, InputError

Tensor = Any

ADAM = {"beta1": 0.9, "beta2": 0.999, "eps": 1e-8, "weight_decay": 0, "amsgrad": False, "maximize": False}
MAX_GRADIENT = 1.0
LEAST_SPREAD = 1e-3  # as a share of the values' mean


@contextlib.contextmanager
def learning_mode() -> Iterator[None]:
    """One thread is the fastest at these sizes, and makes the sums the same however many cores there are."""
    torch = import_torch()
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with torch.enable_grad():
            yield
    finally:
        torch.set_num_threads(threads)


class Perceptron:
    """Fully connected layers, whose outputs start at 0.

    All the weights are views of one vector, so a step of Adam is a few operations however many layers there are.
    """

    def __init__(self, sizes: Sequence[int], activation: str, device: Any, rng: np.random.Generator) -> None:
        torch = import_torch()
        self.activation, self.shapes = activation, [(below + 1, above) for below, above in itertools.pairwise(sizes)]
        layers = [rng.uniform(-1, 1, shape) * math.sqrt(3 / shape[0]) for shape in self.shapes]
        layers[-1][:] = 0
        try:
            self.device = torch.device(device)
            self.weights = self.tensor(np.concatenate([layer.ravel() for layer in layers]))
            self.weights.cpu()
        except (RuntimeError, AssertionError, TypeError, ImportError) as error:
            reason = str(error).partition("\n")[0]
            raise InputError(f"torch cannot use the device {device!r}: {reason}") from None
        self.momentum, self.squares, self.steps = torch.zeros_like(self.weights), torch.zeros_like(self.weights), 0
        self._view_weights()

    def _view_weights(self) -> None:
        """`parameters` has each layer's matrix and biases, in turn."""
        parts = self.weights.split([math.prod(shape) for shape in self.shapes])
        layers = [part.view(shape) for part, shape in zip(parts, self.shapes, strict=True)]
        self.parameters = [view.detach().requires_grad_() for layer in layers for view in (layer[:-1], layer[-1])]

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Pickling turns views into copies."""
        vars(self).update(state)
        self._view_weights()

    def tensor(self, numbers: np.ndarray) -> Tensor:
        single = numbers.astype(np.float32) if numbers.dtype == np.float64 else numbers
        return import_torch().as_tensor(single, device=self.device)

    def __call__(self, inputs: Tensor) -> Tensor:
        *hidden, last_matrix, last_biases = self.parameters
        for matrix, biases in zip(hidden[::2], hidden[1::2], strict=True):
            inputs = biases.addmm(inputs, matrix)
            inputs = inputs.relu_() if self.activation == "relu" else inputs.tanh_()
        return last_biases.addmm(inputs, last_matrix)

    def by_action(self, outputs: Tensor, states: States) -> Tensor:
        """From the outputs for each row, a row for each state. What is not allowed, or is not there, is infinite."""
        outputs = outputs.masked_fill(self.tensor(~states.allowed), math.inf)
        if len(states.rows) == len(states.counts):
            return outputs
        owners = np.repeat(np.arange(len(states.counts)), states.counts)
        table = outputs.new_full((len(states.counts), int(states.counts.max())), math.inf)
        return table.index_put((self.tensor(owners), self.tensor(places_within(states.counts))), outputs[:, 0])

    def descend(self, loss: Tensor, step: float) -> None:
        """A step of Adam, with the gradient cut back to length `MAX_GRADIENT`."""
        torch = import_torch()
        self.weights.grad = torch.cat([part.flatten() for part in torch.autograd.grad(loss, self.parameters)])
        if not math.isfinite(length := torch.nn.utils.clip_grad_norm_(self.weights, MAX_GRADIENT)):
            raise Diverged(f"learning has diverged: a gradient is {length}; use a smaller step")
        adam = importlib.import_module("torch.optim.adam").adam  # the class takes a second longer to load
        steps, self.steps = torch.tensor(float(self.steps)), self.steps + 1
        adam([self.weights], [self.weights.grad], [self.momentum], [self.squares], [], [steps], lr=step, **ADAM)

    def layers(self) -> list[np.ndarray]:
        """Copies, laid out as `Network.layers` are."""
        parts = np.split(array(self.weights), np.cumsum([math.prod(shape) for shape in self.shapes])[:-1])
        return [part.reshape(shape) for part, shape in zip(parts, self.shapes, strict=True)]

    def state_dict(self) -> dict[str, Any]:
        return {name: array(getattr(self, name)) for name in ("weights", "momentum", "squares")} | {"steps": self.steps}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.steps = int(state["steps"])
        for name in ("weights", "momentum", "squares"):
            checked = np.empty(len(self.weights))
            load_array(checked, state[name])
            getattr(self, name).copy_(self.tensor(checked))


class Values(Perceptron):
    """Estimates costs of any size as `mean + spread * output`, so that the outputs stay of the order of 1.

    When those two move, the last layer makes up for it and no estimate changes (Pop-Art; van Hasselt et al., 2016).
    """

    def __init__(self, sizes: Sequence[int], activation: str, device: Any, rng: np.random.Generator) -> None:
        super().__init__(sizes, activation, device, rng)
        self.mean = self.spread = 0.0

    def costs(self, outputs: Tensor) -> np.ndarray:
        return self.mean + self.spread * array(outputs)

    def outputs(self, costs: np.ndarray) -> Tensor:
        return self.tensor((costs - self.mean) / (self.spread or 1.0))

    def adapt(self, targets: np.ndarray, rate: float, *twins: "Values") -> None:
        """Move toward the mean and spread of `targets`, and take any `twins` along."""
        rate = rate if self.spread else 1.0
        with np.errstate(over="ignore", invalid="ignore"):
            mean = self.mean + rate * (float(targets.mean()) - self.mean)
            variance = (1 - rate) * np.square(self.spread) + rate * np.square(targets - mean).mean()
        if not math.isfinite(variance):
            raise Diverged("learning has diverged: the values have overflowed; use a smaller step or smaller costs")
        spread = max(math.sqrt(variance), LEAST_SPREAD * abs(mean))
        if spread:
            for values in (self, *twins):
                values._rescale(mean, spread)

    def _rescale(self, mean: float, spread: float) -> None:
        if self.spread:  # the first time there is nothing to keep, and the mean is the best estimate
            matrix, biases = (part.detach() for part in self.parameters[-2:])
            matrix *= self.spread / spread
            biases.mul_(self.spread / spread).add_((self.mean - mean) / spread)
        self.mean, self.spread = mean, spread

    def layers(self) -> list[np.ndarray]:
        layers = super().layers()
        layers[-1] *= self.spread
        layers[-1][-1] += self.mean
        return layers

    def state_dict(self) -> dict[str, Any]:
        return super().state_dict() | {"mean": self.mean, "spread": self.spread}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        super().load_state_dict(state)
        self.mean, self.spread = float(state["mean"]), float(state["spread"])


def array(tensor: Tensor) -> np.ndarray:
    """A copy, in double precision."""
    return np.array(tensor.detach().cpu().numpy(), np.float64)
