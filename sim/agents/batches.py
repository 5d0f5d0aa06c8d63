"""A policy's actions for many states at once, from the same loop in Python or compiled."""

import threading
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from sim.agents.actions import fill
from sim.errors import InputError

ROWS = 1024

# Given a function and the seconds that Python has spent in it, this gives a quicker one once that pays, or None.
# It lies in a higher layer, which puts it here.
COMPILER: list[Callable[[Callable[[], None], float], Callable[[], bool] | None]] = []


class Batch:
    """For states of one `shape`. `policy` is compiled only if it `is_fixed`, since compiled code has its own copy."""

    def __init__(self, policy: Any, shape: tuple[int, ...], is_fixed: bool) -> None:
        space, self.policy, self.size = policy.space, policy, np.zeros(1, np.int64)
        self.states, self.masks = np.zeros((ROWS, *shape)), np.ones((ROWS, space.actions or shape[0]), bool)
        self.actions, self.is_masked = np.zeros((ROWS, len(space.parts) or 1)), False
        self._columns, self._type = slice(None) if space.several else 0, float if space.continuous else np.int64
        self._lock, self._spent, self._next_try = threading.Lock(), 0.0, 0.0 if is_fixed and COMPILER else np.inf
        self._compiled: Callable[[], bool] | None = None

    def act(self, states: np.ndarray, allowed: Any) -> np.ndarray:
        if allowed is not None and (allowed := np.asarray(allowed)).shape != (len(states), self.masks.shape[1]):
            raise InputError(f"allowed must have a mask of {self.masks.shape[1]} for each of the {len(states)} states")
        if allowed is not None and allowed.dtype != bool and np.count_nonzero(allowed != (allowed != 0)):
            raise InputError("allowed must hold only True and False")
        if len(states) <= ROWS:
            return self._act(states, allowed)
        parts = [slice(first, first + ROWS) for first in range(0, len(states), ROWS)]
        return np.concatenate([self._act(states[part], None if allowed is None else allowed[part]) for part in parts])

    def _act(self, states: np.ndarray, allowed: Any) -> np.ndarray:
        with self._lock:
            self.size[0] = size = len(states)
            self.states[:size] = states
            if allowed is not None or self.is_masked:
                self.masks[:], self.is_masked = True, allowed is not None
                self.masks[:size] = True if allowed is None else allowed
            if not (self._compiled and self._compiled()):
                self._act_in_python()
            return self.actions[:size, self._columns].astype(self._type)

    def _act_in_python(self) -> None:
        began, self._compiled = time.perf_counter(), None
        self._act_on_each()
        self._spent += time.perf_counter() - began
        if self._spent >= self._next_try:
            self._compiled, self._next_try = COMPILER[0](self._act_on_each, self._spent), 1.5 * self._spent

    def _act_on_each(self) -> None:
        for row in range(self.size[0]):
            fill(self.actions[row], self.policy._act_on_one(self.states[row], self.masks[row]))
