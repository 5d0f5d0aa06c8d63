"""A rule of the user's, in the shape of an approximator, so that policy search can tune its parameters."""

from collections.abc import Callable
from typing import Any

import numpy as np

from learners.approximators.approximator import Arrays
from sim import InputError, ModelError, Space


class Rule(Arrays):
    """An action's cost is its distance from `rule(parameters, state)`, so the nearest allowed one is taken."""

    compilable = False
    default_step = 1.0
    saved = ("parameters",)

    def __init__(self, rule: Callable[[np.ndarray, Any], Any], parameters: np.ndarray) -> None:
        self.rule, self.parameters = rule, parameters

    def take_space(self, space: Space) -> None:
        self.actions = None if space.actions is None else space.converter().table()

    def values(self, state: Any) -> np.ndarray:
        try:
            wanted = self.rule(self.parameters, state)
        except IndexError as error:
            error.add_note(f"The rule has {len(self.parameters)} parameters: one for each (low, high) pair of bounds")
            raise
        actions = np.arange(len(state))[:, None] if self.actions is None else self.actions
        if np.size(wanted) != actions.shape[1] or wanted is None:
            raise ModelError(f"the rule must return an action, not {wanted!r}")
        return np.abs(actions - wanted).sum(axis=1)

    def update(self, state: Any, action: int, target: float, step: float) -> None:
        raise InputError("only policy search can tune a rule")

    def settings(self) -> dict[str, Any]:
        return {"rule": self.rule}
