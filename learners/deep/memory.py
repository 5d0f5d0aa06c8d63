"""Recent transitions, in arrays that compiled code writes and torch reads.

Every state is kept as rows: one for a tuple or a vector, with an output for each action, or one for each candidate,
with one output. Either way, action u is output u % outputs of row u // outputs.
"""

from typing import Any, NamedTuple

import numpy as np

from learners.approximators.approximator import load_array
from sim import InputError, Space, Transition

_COLUMNS = ("start", "middle", "end", "action", "cost", "discount", "probability", "previous")


class States(NamedTuple):
    """The rows of several states, end to end."""

    rows: np.ndarray
    allowed: np.ndarray  # for each output of each row
    counts: np.ndarray  # of each state's rows


class Memory:
    """A ring of `capacity` rows. Transitions are numbered for ever, and those from `oldest` up to `added` are here.

    A transition's state is in the rows from `start` to `middle`, and its next state from there to `end`.
    """

    def __init__(self, space: Space, capacity: int) -> None:
        self.capacity, self.slots, self.outputs = capacity, capacity // 2, space.actions or 1
        self.one_row_each = space.actions is not None
        self.rows = np.zeros((capacity, space.features or len(space.states or ())))
        self.allowed = np.zeros((capacity, self.outputs), np.bool_)
        self.start, self.middle, self.end, self.action, self.previous = (np.zeros(self.slots, int) for _ in range(5))
        self.cost, self.discount, self.probability = (np.zeros(self.slots) for _ in range(3))
        self.oldest = self.added = self.written = 0

    def add(self, transition: Transition) -> None:
        slot = self.added % self.slots
        if self.added - self.oldest == self.slots:
            self.oldest += 1
        self.start[slot] = self.written
        self._write(transition.state)
        self.middle[slot] = self.written
        self._write(transition.next_state)
        self.end[slot] = self.written
        if self.written - self.start[slot] > self.capacity:
            raise InputError(f"a memory of {self.capacity} rows cannot hold so many candidates: give it more")
        self._write_mask(self.middle[slot], transition.next_allowed)
        self.action[slot], self.cost[slot] = transition.action, transition.cost
        self.discount[slot] = transition.discount
        self.added += 1
        while self.start[self.oldest % self.slots] < self.written - self.capacity:
            self.oldest += 1

    def annotate(self, allowed: np.ndarray, probability: float, previous: int) -> None:
        """Add to the last transition its first mask, its action's probability, and the one that led to it, or -1."""
        slot = (self.added - 1) % self.slots
        self._write_mask(self.start[slot], allowed)
        self.probability[slot], self.previous[slot] = probability, previous

    def _write(self, state: Any) -> None:
        if isinstance(state, tuple) or state.ndim == 1:
            self._write_row(state)
        else:
            for candidate in state:
                self._write_row(candidate)

    def _write_row(self, numbers: Any) -> None:
        row = self.written % self.capacity
        for column in range(len(numbers)):
            self.rows[row, column] = numbers[column]
        self.written += 1

    def _write_mask(self, start: int, allowed: np.ndarray) -> None:
        for action in range(len(allowed)):
            self.allowed[(start + action // self.outputs) % self.capacity, action % self.outputs] = allowed[action]

    def states(self, slots: np.ndarray) -> States:
        return self._read(self.start[slots], self.middle[slots])

    def next_states(self, slots: np.ndarray) -> States:
        return self._read(self.middle[slots], self.end[slots])

    def taken(self, slots: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The row and the output of each action that was taken."""
        row, output = np.divmod(self.action[slots], self.outputs)
        return self.rows.take((self.start[slots] + row) % self.capacity, axis=0), output

    def _read(self, starts: np.ndarray, ends: np.ndarray) -> States:
        counts = ends - starts
        places = (starts if self.one_row_each else np.repeat(starts, counts) + places_within(counts)) % self.capacity
        return States(self.rows.take(places, axis=0), self.allowed.take(places, axis=0), counts)

    def state_dict(self) -> dict[str, Any]:
        return (
            {"oldest": self.oldest, "added": self.added, "written": self.written}
            | {name: getattr(self, name)[: self.written].copy() for name in ("rows", "allowed")}
            | {name: getattr(self, name)[: self.added].copy() for name in _COLUMNS}
        )

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.oldest, self.added, self.written = int(state["oldest"]), int(state["added"]), int(state["written"])
        for name in ("rows", "allowed"):
            load_array(getattr(self, name)[: self.written], state[name])
        for name in _COLUMNS:
            load_array(getattr(self, name)[: self.added], state[name])


def places_within(counts: np.ndarray) -> np.ndarray:
    """0, 1, 0, 1, 2 for the counts 2, 3."""
    return np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
