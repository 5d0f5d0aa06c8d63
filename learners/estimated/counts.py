"""Count the transitions between the points of a lattice, while mostly following a policy."""

from typing import Any

import numpy as np

from learners.exploration import nearest_allowed
from learners.rules.lattice import LookUp
from sim import Space, Transition, kernel

MOST_ROWS, MOST_MASK_ENTRIES, SLOTS = 2**20, 2**26, 2**21
COUNT, COST, COST_SQUARED, TIME, TIME_SQUARED, DISCOUNT = range(6)
FARTHEST = 2.0**20  # steps from the origin


class Counts:
    """There is a row for each distinct transition so far, until there is no more room.

    `keys` has the point, the action, the next point, and 1 for an end. `sums` has the columns named above, and `masks`
    the actions that were allowed next.
    """

    compilable, looks_ahead = True, False

    def __init__(self, space: Space, rule: LookUp) -> None:
        self.rule, self.epsilon, self.parts, self.actions = rule, 1.0, rule.frame.shape[1], space.actions or 0
        self.is_counting = True
        self._allocate()

    def _allocate(self) -> None:
        """Pages that are never touched cost nothing."""
        rows = min(MOST_ROWS, MOST_MASK_ENTRIES // self.actions)
        self.keys, self.sums = np.zeros((rows + 1, 2 * self.parts + 2), np.int64), np.zeros((rows, 6))
        self.masks, self._slots = np.zeros((rows, self.actions), np.bool_), np.zeros(SLOTS, np.int64)
        self.used = 0

    def act(self, state: Any, allowed: np.ndarray) -> int:
        return self.rule.act(state, allowed)

    def explore(self, state: Any, allowed: np.ndarray, rng: np.random.Generator) -> int:
        """Half of the exploring is among the neighbours of the policy's action, in case actions are in order."""
        draw, action = rng.random(), self.rule.act(state, allowed)
        if draw >= self.epsilon:
            return action
        if 2 * draw < self.epsilon and self.epsilon < 1 and len(allowed) > 4:
            move = int(rng.integers(1, 3))
            return nearest_allowed(action + move if 4 * draw < self.epsilon else action - move, allowed)
        return int(np.flatnonzero(allowed)[int(rng.random() * allowed.sum())])

    def learn(self, step: Transition) -> None:
        if not self.is_counting:
            return
        _write_key(self.keys, self.used, self.rule.frame, step.state, step.action, step.next_state, step.ended)
        row = _find(self.keys, self._slots, self.used)
        if row == len(self.sums):
            return
        if row == self.used:
            self.used += 1
            for action in range(self.actions):
                self.masks[row, action] = step.next_allowed[action]
        _add(self.sums, row, step.cost, step.elapsed, step.discount)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {name: getattr(self, name)[: self.used] for name in _ARRAYS} | {"_slots": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._allocate()
        self.used = state["used"]
        for name in _ARRAYS:
            getattr(self, name)[: self.used] = state[name]
        _index(self.keys, self._slots, self.used)


_ARRAYS = "keys", "sums", "masks"


@kernel()
def _write_key(keys: np.ndarray, row: int, frame: np.ndarray, state: Any, action: int, after: Any, ended: bool) -> None:
    parts = frame.shape[1]
    for part in range(parts):
        for place, value in ((part, state[part]), (parts + 1 + part, after[part])):
            keys[row, place] = min(max(np.floor((value - frame[0, part]) / frame[1, part] + 0.5), -FARTHEST), FARTHEST)
    keys[row, parts], keys[row, -1] = action, ended


@kernel()
def _find(keys: np.ndarray, slots: np.ndarray, row: int) -> int:
    """The first row with the same key as this one, by open addressing. The spare last row is never entered."""
    code = 0
    for place in range(keys.shape[1]):
        code = (code + keys[row, place]) * 0x1E3779B97F4A7C15
    slot = (code >> 40) & (SLOTS - 1)
    while slots[slot]:
        other, differs = slots[slot] - 1, False
        for place in range(keys.shape[1]):
            differs |= keys[other, place] != keys[row, place]
        if not differs:
            return int(other)
        slot = (slot + 1) & (SLOTS - 1)
    if row < len(keys) - 1:
        slots[slot] = row + 1
    return row


@kernel()
def _index(keys: np.ndarray, slots: np.ndarray, used: int) -> None:
    for row in range(used):
        _find(keys, slots, row)


@kernel()
def _add(sums: np.ndarray, row: int, cost: float, elapsed: float, discount: float) -> None:
    for column, value in enumerate((1.0, cost, cost * cost, elapsed, elapsed * elapsed, discount)):
        sums[row, column] += value
