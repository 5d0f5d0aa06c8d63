"""Count the transitions between the points of a lattice, while mostly following a policy."""

from typing import Any

import numpy as np

from learners.exploration import nearest_allowed
from learners.rules.lattice import LookUp
from sim import Transition, kernel

MOST_ROWS, MOST_MASK_ENTRIES, SLOTS = 2**20, 2**26, 2**21
COUNT, COST, COST_SQUARED, TIME, TIME_SQUARED, COST_BY_TIME = range(6)
FARTHEST = 2.0**20  # steps from the origin


class Explorer:
    """Keeps one episode's transitions, and no more: the compiled engine backs up each array that an episode changes.

    A row of `steps` has the state, the action, the next state, 1 for an end, the cost and the time.
    If costs are discounted, 1 - discount stands for the time.
    """

    compilable, looks_ahead = True, False

    def __init__(self, rule: LookUp, actions: int, rows: int) -> None:
        self.rule, self.epsilon, self.actions, self.is_discounted = rule, 1.0, actions, False
        self.make_room(rows)

    def make_room(self, rows: int) -> None:
        rows = min(rows, _most_rows(self.actions))
        self.steps = np.zeros((rows, 2 * self.rule.frame.shape[1] + 4))
        self.masks, self.used = np.zeros((rows, self.actions), np.bool_), 0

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
        if self.used < len(self.steps):
            rest = float(step.ended), float(step.cost), float(1 - step.discount if self.is_discounted else step.elapsed)
            _write(self.steps, self.masks, self.used, step.state, step.action, step.next_state, step.next_allowed, rest)
        self.used += 1


class Counts:
    """There is a row for each distinct transition so far, until it `is_full`.

    `keys` has the point, the action, the next point, and 1 for an end. `sums` has the columns named above, and `masks`
    the actions that were allowed next. `recent` is the count since the owner last lowered it.
    """

    def __init__(self, parts: int, actions: int) -> None:
        self.parts, self.actions, self.decisions = parts, actions, 0
        self._hold({})

    def _hold(self, kept: dict[str, np.ndarray]) -> None:
        """Pages that are never touched cost nothing."""
        rows = _most_rows(self.actions)
        self._keys, self._sums = np.zeros((rows, 2 * self.parts + 2), np.int32), np.zeros((rows, 7))
        self._masks, self._slots = np.zeros((rows, self.actions), np.bool_), np.zeros(SLOTS, np.int32)
        self.used = 0
        for name, array in kept.items():
            getattr(self, name)[: len(array)], self.used = array, len(array)
        _index(self._keys, self._slots, self.used)

    @property
    def keys(self) -> np.ndarray:
        return self._keys[: self.used].astype(np.int64)

    @property
    def sums(self) -> np.ndarray:
        return self._sums[: self.used, :-1]

    @property
    def recent(self) -> np.ndarray:
        return self._sums[: self.used, -1]

    @property
    def masks(self) -> np.ndarray:
        return self._masks[: self.used]

    @property
    def is_full(self) -> bool:
        return self.used == len(self._keys)

    def add(self, explorer: Explorer) -> None:
        """Once it is full it counts nothing, since to count only the known transitions would skew their chances."""
        steps, tables = explorer.steps[: explorer.used], (self._keys, self._sums, self._masks, self._slots)
        self.used = _count(steps, explorer.masks, explorer.rule.frame, *tables, self.used)
        self.decisions += len(steps)

    def keep(self, rows: np.ndarray) -> None:
        self._hold({name: getattr(self, name)[rows] for name in _ARRAYS})

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {name: getattr(self, name)[: self.used] for name in _ARRAYS} | {"_slots": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._hold({name: state[name] for name in _ARRAYS})


_ARRAYS = "_keys", "_sums", "_masks"


def _most_rows(actions: int) -> int:
    return min(MOST_ROWS, MOST_MASK_ENTRIES // actions)


@kernel()
def _write(
    steps: np.ndarray, masks: np.ndarray, row: int, state: Any, action: int, after: Any, allowed: np.ndarray, rest: Any
) -> None:
    parts = len(state)
    for part in range(parts):
        steps[row, part], steps[row, parts + 1 + part] = state[part], after[part]
    steps[row, parts] = action
    for place in range(3):
        steps[row, 2 * parts + 1 + place] = rest[place]
    for other in range(len(allowed)):
        masks[row, other] = allowed[other]


@kernel()
def _count(
    steps: np.ndarray,
    allowed: np.ndarray,
    frame: np.ndarray,
    keys: np.ndarray,
    sums: np.ndarray,
    masks: np.ndarray,
    slots: np.ndarray,
    used: int,
) -> int:
    parts = frame.shape[1]
    for step in range(len(steps)):
        if used == len(keys):
            break
        for part in range(parts):
            for place in (part, parts + 1 + part):
                point = np.floor((steps[step, place] - frame[0, part]) / frame[1, part] + 0.5)
                keys[used, place] = min(max(point, -FARTHEST), FARTHEST)
        keys[used, parts], keys[used, -1] = steps[step, parts], steps[step, -3]
        row, cost, elapsed = _find(keys, slots, used), steps[step, -2], steps[step, -1]
        if row == used:
            used += 1
            for action in range(masks.shape[1]):
                masks[row, action] = allowed[step, action]
        for column, value in enumerate((1.0, cost, cost * cost, elapsed, elapsed * elapsed, cost * elapsed, 1.0)):
            sums[row, column] += value
    return used


@kernel()
def _find(keys: np.ndarray, slots: np.ndarray, row: int) -> int:
    """The first row with the same key as this one, by open addressing."""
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
    slots[slot] = row + 1
    return row


@kernel()
def _index(keys: np.ndarray, slots: np.ndarray, used: int) -> None:
    for row in range(used):
        _find(keys, slots, row)
