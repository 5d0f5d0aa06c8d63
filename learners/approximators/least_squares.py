"""Gather the errors of an approximator's estimates, and then make the one change that best removes them all."""

from typing import Any

import numpy as np

from learners.approximators.approximator import load_array
from learners.approximators.linear import Linear
from learners.approximators.table import Table
from sim import Diverged, InputError, Space, kernel

MAX_PRODUCTS = 10**7
NEGLIGIBLE = 1e-10  # directions of the features with less than this share of the greatest variance are left alone


class Sums:
    """`products` and `moments` are the two sides of the normal equations."""

    def __init__(self, approximator: Any, products: tuple[int, ...], moments: tuple[int, ...]) -> None:
        self.approximator, self.products, self.moments = approximator, np.zeros(products), np.zeros(moments)

    def solution(self) -> np.ndarray:
        raise NotImplementedError

    def apply(self, step: float) -> None:
        """Make that share of the change, and start again."""
        if not (np.isfinite(self.moments).all() and np.isfinite(self.products).all()):
            raise Diverged("learning has diverged: the errors have overflowed; use a smaller step or smaller costs")
        self.approximator.set_parameters(self.approximator.get_parameters() + step * self.solution().ravel())
        self.products[...] = self.moments[...] = 0.0

    def state_dict(self) -> dict[str, Any]:
        return {"products": self.products, "moments": self.moments}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        load_array(self.products, state["products"])
        load_array(self.moments, state["moments"])


class TableSums(Sums):
    """Each entry moves by the mean of its errors."""

    def __init__(self, table: Table) -> None:
        super().__init__(table, (table.entries.size,), (table.entries.size,))

    def place(self, state: tuple[int, ...], action: int) -> int:
        return int(self.approximator.place(state, action))

    def estimate(self, place: int) -> float:
        actions = self.approximator.entries.shape[1]
        return float(self.approximator.entries[place // actions, place % actions])

    def add(self, place: int, error: float) -> None:
        self.products[place] += 1.0
        self.moments[place] += error

    def solution(self) -> np.ndarray:
        return self.moments / np.maximum(self.products, 1.0)


class LinearSums(Sums):
    """A set of equations for each action. A place is the features and the action."""

    def __init__(self, linear: Linear) -> None:
        outputs, size = linear.weights.shape
        if outputs * size * size > MAX_PRODUCTS:
            raise InputError(f"actions × features² is {outputs * size * size:,}, over the limit of {MAX_PRODUCTS:,}")
        super().__init__(linear, (outputs, size, size), (outputs, size))
        self._inputs = np.ones(size)  # any bias is the last, and stays 1

    def place(self, state: np.ndarray, action: int) -> tuple[np.ndarray, int]:
        return state, action

    def estimate(self, place: tuple[np.ndarray, int]) -> float:
        return float(self.approximator.values(place[0])[place[1]])

    def add(self, place: tuple[np.ndarray, int], error: float) -> None:
        features, action = place
        _accumulate(
            self.products[action], self.moments[action], self._inputs, self.approximator.inputs(features), error
        )

    def solution(self) -> np.ndarray:
        """Scaled to unit features, so that their units do not decide what is negligible."""
        changes = []
        for lower, moments in zip(self.products, self.moments, strict=True):
            scales = np.sqrt(np.where(lower.diagonal() > 0, lower.diagonal(), 1.0))
            products = (lower + np.tril(lower, -1).T) / np.outer(scales, scales)
            changes.append(np.linalg.lstsq(products, moments / scales, rcond=NEGLIGIBLE)[0] / scales)
        return np.array(changes)


class CandidateSums(LinearSums):
    def place(self, state: np.ndarray, action: int) -> tuple[np.ndarray, int]:
        return state[action].copy(), 0


def least_squares_for(approximator: Any, space: Space) -> Any:
    if isinstance(approximator, Table):
        return TableSums(approximator)
    if not isinstance(approximator, Linear) or space.states is not None:
        raise InputError("least squares needs a Table for integer states, and Linear for features or candidates")
    return LinearSums(approximator) if space.actions else CandidateSums(approximator)


@kernel()
def _accumulate(products: np.ndarray, moments: np.ndarray, x: np.ndarray, inputs: np.ndarray, error: float) -> None:
    """Only the lower triangle. `x` receives the `inputs`."""
    for i in range(min(len(inputs), len(x))):
        x[i] = inputs[i]
    for i in range(len(x)):
        value, row = x[i], products[i]
        if value != 0:
            moments[i] += value * error
            for j in range(i + 1):
                row[j] += value * x[j]
