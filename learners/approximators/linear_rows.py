"""Score all of a decision's candidates with one call, when the score is linear in their features."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from sim import Diverged, ModelError, kernel

NOT_FINITE = -1


class LinearRows:
    """Gives what `EachRow` would for a `Linear` with no basis, bit for bit."""

    def __init__(self, inner: Any, features: int) -> None:
        self.inner, self.features = inner, features
        self._score, self._cheapest = _kernels(features)

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy shares the kernels, and so the compiled model."""
        return LinearRows, (self.inner, self.features)

    def values(self, candidates: np.ndarray) -> np.ndarray:
        scores = np.empty(len(candidates))
        self._score(self.inner.weights[0], candidates, scores)
        return scores

    def cheapest(self, candidates: np.ndarray, allowed: np.ndarray) -> int:
        """The first of least score. A feature that is not finite shows in its score, so none needs checking before."""
        best = self._cheapest(self.inner.weights[0], candidates, allowed)
        if best == NOT_FINITE:
            if not np.isfinite(candidates).all():
                raise ModelError(f"the features of candidates must be finite numbers, not {candidates.tolist()}")
            raise Diverged("learning has diverged: a value is not finite; use a smaller step or smaller costs")
        return best

    def update(self, candidates: np.ndarray, action: int, target: float, step: float) -> None:
        self.inner.update(candidates[action], 0, target, step)


@functools.cache
def _kernels(size: int) -> tuple[Callable[..., None], Callable[..., int]]:
    """With `size` a constant, the sums are unrolled and the weights stay in registers."""

    @kernel(forceinline=True)
    def score_of(weights: np.ndarray, rows: np.ndarray, row: int) -> float:
        total = weights[size] if len(weights) > size else 0.0
        for i in range(size):
            total += weights[i] * rows[row, i]
        return total

    @kernel()
    def score(weights: np.ndarray, rows: np.ndarray, scores: np.ndarray) -> None:
        if rows.shape[1] != size:
            raise IndexError("the candidates do not have a feature for each weight")
        for row in range(len(rows)):
            scores[row] = score_of(weights, rows, row)

    @kernel()
    def cheapest(weights: np.ndarray, rows: np.ndarray, allowed: np.ndarray) -> int:
        if rows.shape[1] != size or len(allowed) != len(rows):
            raise IndexError("the candidates do not have a feature for each weight, and an entry of the mask each")
        best, least, zero = 0, math.inf, 0.0
        for row in range(len(rows)):
            value = score_of(weights, rows, row)
            zero += value - value
            if allowed[row]:  # with no branch on the value, which could not be predicted
                best, least = max(best, row * (value < least)), min(least, value)
        return best if zero == 0 else NOT_FINITE

    return score, cheapest
