"""States as points of a lattice, and a policy that has an action for each point in a box."""

import math
from typing import Any, NamedTuple

import numpy as np

from learners.exploration import nearest_allowed
from sim import InputError, Space, kernel

MOST_PARTS = 8
FEW_VALUES, FEW_MOVES, SMALL_MOVE, OFTEN = 64, 256, 4, 10
BINNED_CELLS = 20_000


class Lattice(NamedTuple):
    """A state's point is round((state - origin) / step). It `is_exact` if that loses nothing."""

    origin: np.ndarray
    step: np.ndarray
    is_exact: bool

    def points(self, states: np.ndarray) -> np.ndarray:
        return np.floor((states - self.origin) / self.step + 0.5).astype(np.int64)


def lattice_for(space: Space, states: np.ndarray) -> Lattice | None:
    """Parts that count something keep their own steps. The others are cut into as many bins as there is room for."""
    if not space.actions or (space.continuous and space.actions == 1) or states.shape[1] > MOST_PARTS:
        return None
    small_move = max(FEW_MOVES ** (1 / states.shape[1]), SMALL_MOVE)
    steps = np.array([1.0 if space.states else _own_step(column, small_move) for column in states.T])
    spans, binned = np.ptp(states, axis=0), np.isnan(steps)
    if binned.any():
        counted = math.prod(np.minimum(spans[~binned] / steps[~binned] + 1, FEW_VALUES))
        bins = min((BINNED_CELLS / counted) ** (1 / binned.sum()), FEW_VALUES)
        if bins < 5:
            return None
        steps[binned] = spans[binned] / int(bins)
    return Lattice(states.min(axis=0), steps, not binned.any())


def _own_step(column: np.ndarray, small_move: float) -> float:
    """NaN unless the values are multiples of one step, and either are few or change a few steps at a time."""
    values, counts = np.unique(column.round(9), return_counts=True)
    if len(values) == 1:
        return 1.0
    if len(values) > 2 and counts.min() >= OFTEN and np.ptp(values) <= FEW_VALUES * np.diff(values).min():
        return float(np.diff(values).min())  # a short list, such as of fares, whose members need only be told apart
    step = 1.0 if (values == values.round()).all() else float(np.diff(values).min())
    if step == 1:
        step = float(np.gcd.reduce(np.diff(values).astype(np.int64)))
    multiples, moves = (values - values[0]) / step, np.abs(np.diff(column)) / step
    is_regular = np.abs(multiples - multiples.round()).max() < 1e-3
    is_short = multiples[-1] <= FEW_VALUES or np.median(moves[moves > 0]) <= small_move
    return step if is_regular and is_short else math.nan


class Box(NamedTuple):
    """The points from `low` to `high`. Its cells count through the last part first."""

    low: np.ndarray
    high: np.ndarray

    @property
    def shape(self) -> list[int]:
        return list((self.high - self.low + 1).tolist())

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def points(self) -> np.ndarray:
        return np.ascontiguousarray(np.indices(self.shape).reshape(len(self.low), -1).T + self.low)

    def holds(self, points: np.ndarray) -> np.ndarray:
        return np.asarray(((points >= self.low) & (points <= self.high)).all(axis=1))

    def cells(self, points: np.ndarray) -> np.ndarray:
        """Of the nearest points in the box."""
        return np.asarray(np.ravel_multi_index(tuple((points - self.low).T), self.shape, mode="clip"))


def box_around(points: np.ndarray, weights: np.ndarray, most: int) -> Box:
    """The box of at most so many cells that leaves out only the values of each part that have the least weight."""
    least = points.min(axis=0)
    margins = [np.bincount(column, weights) for column in (points - least).T]
    for floor in [0, *np.geomspace(1e-7, 1, 150) * min(margin.max() for margin in margins)]:
        kept = np.array([np.flatnonzero(margin >= floor * (1 - 1e-9))[[0, -1]] for margin in margins])
        if (box := Box(least + kept[:, 0], least + kept[:, 1])).size <= most:
            return box
    modes, reach = least + [margin.argmax() for margin in margins], int((most ** (1 / len(least)) - 1) / 2)
    return Box(np.maximum(modes - reach, box.low), np.minimum(modes + reach, box.high))


class LookUp:
    """Takes the action of the box's nearest cell, or the nearest action that is allowed."""

    compilable, gives_values = True, False

    def __init__(self, lattice: Lattice, box: Box, actions: np.ndarray) -> None:
        self.frame = np.array([lattice.origin, lattice.step, box.low, box.high], float)
        self.actions = actions.astype(np.int64)

    def act(self, state: Any, allowed: np.ndarray) -> int:
        return nearest_allowed(int(self.actions[_cell(self.frame, state)]), allowed)

    def to_dict(self) -> dict[str, Any]:
        return {"kind": "lookup", "frame": self.frame, "actions": self.actions.astype(np.int32)}

    @classmethod
    def from_dict(cls, saved: dict[str, Any], space: Space) -> "LookUp":
        origin, step, low, high = frame = np.array(saved["frame"], float)
        box, actions = Box(low.astype(np.int64), high.astype(np.int64)), np.array(saved["actions"], np.int64)
        is_whole = np.isfinite(frame).all() and (step > 0).all() and (low <= high).all()
        fits = origin.shape == (space.features or len(space.states or ()),) and actions.shape == (box.size,)
        if not (is_whole and fits and actions.min() >= 0 and actions.max() < (space.actions or 0)):
            raise InputError(f"the table of actions does not suit {space}")
        return cls(Lattice(origin, step, False), box, actions)


@kernel()
def _cell(frame: np.ndarray, state: Any) -> int:
    cell = 0
    for part in range(frame.shape[1]):
        low, high = frame[2, part], frame[3, part]
        point = min(max(np.floor((state[part] - frame[0, part]) / frame[1, part] + 0.5), low), high)
        cell = cell * int(high - low + 1) + int(point - low)
    return cell
