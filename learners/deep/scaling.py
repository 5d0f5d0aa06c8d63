"""Bring inputs to the order of 1, whatever their units."""

from typing import Any

import numpy as np

from learners.approximators.approximator import load_array
from sim import Diverged, Space

MAX_DEVIATIONS = 5.0


class Scaler:
    """Centres each column on its mean so far, and divides it by its standard deviation."""

    def __init__(self, columns: int) -> None:
        self.count = 0
        self.mean, self.variance, self.reach = (np.zeros(columns) for _ in range(3))
        self.scale = np.ones(columns)

    def observe(self, rows: np.ndarray) -> None:
        if not self.count:
            self.mean[:] = rows[0]  # so that a constant column has no variance at all, even from rounding
        self.count += len(rows)
        share, deviations = len(rows) / self.count, rows - self.mean
        with np.errstate(over="ignore", invalid="ignore"):
            shift = deviations.mean(axis=0)
            self.variance += share * (deviations.var(axis=0) + (1 - share) * shift**2 - self.variance)
        if not np.isfinite(self.variance).all():
            raise Diverged("the features are too large to be scaled: their squares overflow")
        self.mean += share * shift
        self.reach = np.maximum(self.reach, np.abs(rows - self.mean).max(axis=0))
        # A feature that is rarely on has a tiny deviation, and would swamp the others when it is.
        scale = np.maximum(np.sqrt(self.variance), self.reach / MAX_DEVIATIONS)
        self.scale = np.where(scale > 0, scale, 1.0)

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        return (rows - self.mean) / self.scale

    def state_dict(self) -> dict[str, Any]:
        arrays = {name: getattr(self, name).copy() for name in ("mean", "variance", "reach", "scale")}
        return {"count": self.count, "arrays": arrays}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.count = int(state["count"])
        for name in ("mean", "variance", "reach", "scale"):
            load_array(getattr(self, name), state["arrays"][name])


class Inputs:
    """What a torch network sees of a row: its scaled numbers, and then each part of an integer state one-hot.

    The number lets a state that is seldom seen borrow from its neighbours; the one-hot input lets it differ from them.
    """

    def __init__(self, space: Space) -> None:
        self.sizes = np.array(space.states or (), int)
        self.columns = space.features or len(self.sizes)
        self.width = self.columns + int(self.sizes.sum())
        self.scaler = Scaler(self.columns)
        self._first_hot = self.columns + np.cumsum(self.sizes) - self.sizes

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        inputs = np.zeros((len(rows), self.width), np.float32)
        inputs[:, : self.columns] = self.scaler(rows)
        if len(self.sizes):
            inputs[np.arange(len(rows))[:, None], self._first_hot + rows.astype(int)] = 1
        return inputs

    def folded(self, layer: np.ndarray) -> np.ndarray:
        """A first layer over these inputs, rewritten for those of a `Network`. In both, the last row is the biases."""
        weights = layer[: self.columns] / self.scaler.scale[:, None]
        biases = layer[-1] - self.scaler.mean @ weights
        if len(self.sizes):
            by_value = [np.outer(np.arange(size), row) for size, row in zip(self.sizes, weights, strict=True)]
            weights = layer[self.columns : -1] + np.vstack(by_value)
        return np.vstack([weights, biases])
