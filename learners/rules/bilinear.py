"""A linear score of candidates, whose weights are themselves linear in the conditions of the moment."""

import hashlib
import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sim import InputError, ModelError, Space


class BilinearRule:
    """Takes the candidate of least score Σ c_j w_jk x_k, where c_0 = 1.

    A candidate's features are its measures x, one for each column of `weights`, and then the conditions c_1, c_2, ...,
    one for each further row, which are alike for all candidates. Any features after those are not looked at.
    """

    compilable, gives_values, borrows_candidates = True, False, True

    def __init__(self, weights: ArrayLike) -> None:
        self.weights = np.array(weights, float, ndmin=2, order="C")
        self.measures = self.weights.shape[1]

    def act(self, state: np.ndarray, allowed: np.ndarray) -> int:
        scores, best = np.empty(len(state)), -1
        score(self.weights, state, scores)
        for number in range(len(scores)):
            if not math.isfinite(scores[number]):
                raise ModelError("the features of candidates must be finite numbers")
            if allowed[number] and (best < 0 or scores[number] < scores[best]):
                best = number
        return best

    def check(self, space: Space) -> None:
        needed = sum(self.weights.shape) - 1
        if space.actions is not None or (space.features or 0) < needed:
            raise InputError(f"these weights are for candidates with at least {needed} features, not for {space}")

    def to_dict(self) -> dict[str, Any]:
        return {"kind": "bilinear", "weights": self.weights}

    @staticmethod
    def from_dict(saved: dict[str, Any], space: Space) -> "BilinearRule":
        if saved["weights"].ndim != 2 or not saved["weights"].size or not np.isfinite(saved["weights"]).all():
            raise InputError("the weights are not a table of finite numbers")
        (rule := BilinearRule(saved["weights"])).check(space)
        return rule

    def __repr__(self) -> str:
        return f"<BilinearRule {hashlib.sha256(self.weights.tobytes()).hexdigest()[:12]}>"


def score(weights: np.ndarray, candidates: np.ndarray, scores: np.ndarray) -> None:
    size, present = weights.shape[1], weights[0].copy()
    for row in range(1, len(weights)):
        condition, own = candidates[0, size + row - 1], weights[row]
        for measure in range(size):
            present[measure] += condition * own[measure]
    for number in range(len(candidates)):
        total, features = 0.0, candidates[number]
        for measure in range(size):
            total += float(present[measure] * features[measure])
        scores[number] = total
