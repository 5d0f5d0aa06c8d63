"""A lookup table."""

import math
from typing import Any

import numpy as np

from learners.approximators.approximator import Arrays
from sim import InputError

MAX_ENTRIES = 10**8


class Table(Arrays):
    """An entry for each state and action. An update takes the step times `patience` / (`patience` + earlier steps).

    So with steps of 1 the first visit overwrites the initial zero, later ones forget the early targets, which were
    built on poor estimates, and in the end the noise averages out. `patience=1` gives the plain mean of the targets,
    and with `patience=math.inf` the step stays as it is given.
    """

    tabular = compilable = True
    default_step = 1.0
    saved = "entries", "visits"

    def __init__(self, patience: float = 100.0) -> None:
        if not patience > 0:
            raise InputError(f"patience must be positive, not {patience}")
        self.patience = float(patience)

    def start(self, inputs: tuple[int, ...], outputs: int, rng: np.random.Generator) -> None:
        if math.prod(inputs) * outputs > MAX_ENTRIES:
            raise InputError(f"a table for states={inputs} needs over {MAX_ENTRIES:,} entries: use Linear or Network")
        self.sizes = inputs
        self.entries = np.zeros((math.prod(inputs), outputs))
        self.visits = np.zeros_like(self.entries)

    def values(self, state: tuple[int, ...]) -> np.ndarray:
        return self.entries[self._row(state)]

    def update(self, state: tuple[int, ...], action: int, target: float, step: float) -> None:
        row = self._row(state)
        rate = min(step / (1.0 + self.visits[row, action] / self.patience), 1.0)  # never past the target
        self.entries[row, action] += rate * (target - self.entries[row, action])
        self.visits[row, action] += step

    def _row(self, state: tuple[int, ...]) -> int:
        row = 0
        for part in range(len(state)):
            row = row * self.sizes[part] + state[part]
        return row

    def place(self, state: tuple[int, ...], action: int) -> int:
        """Of an entry among the parameters. Its gradient is 1 there."""
        return self._row(state) * int(self.entries.shape[1]) + action

    def settings(self) -> dict[str, Any]:
        return {"patience": self.patience}
