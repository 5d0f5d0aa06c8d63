"""Actions that are more than a number from a list: quantities, real numbers, and several of either at once."""

import math
from typing import Any, NamedTuple

import numpy as np

from sim.errors import InputError, ModelError
from sim.support.arguments import check_count

MOST_NUMBERED = 10**6
FINEST_GRID, GRID_POINTS = 65, 1024  # for one part, and for all together


class Part(NamedTuple):
    """`levels` evenly spaced values from `low` to `high`. A `continuous` part may also take those between."""

    low: float
    high: float
    levels: int
    continuous: bool

    @property
    def step(self) -> float:
        return (self.high - self.low) / max(self.levels - 1, 1)


def whole_parts(actions: Any) -> tuple[Part, ...]:
    """From a range, or from a count or a range for each part."""
    parts = []
    for given in [actions] if isinstance(actions, range) else actions:
        values = given if isinstance(given, range) else range(check_count("each part of actions", given))
        if not values or values.step < 0:
            raise InputError(f"a range of actions must count upwards, and have at least one, unlike {values}")
        parts.append(Part(float(values[0]), float(values[-1]), len(values), False))
    if not parts or math.prod(part.levels for part in parts) > MOST_NUMBERED:
        raise InputError(f"actions must give from 1 to {MOST_NUMBERED:,} combinations; for more, use low= and high=")
    return tuple(parts)


def real_parts(low: Any, high: Any) -> tuple[Part, ...]:
    try:
        lows, highs = np.broadcast_arrays(np.array(low, float, ndmin=1), np.array(high, float, ndmin=1))
    except (TypeError, ValueError):
        raise InputError(f"low and high must be numbers, or lists of one length, not {low!r} and {high!r}") from None
    if lows.ndim != 1 or not len(lows) or not (np.isfinite(highs - lows) & (lows < highs)).all():
        raise InputError(f"give both low and high, finite and with each low below its high, not {low!r} and {high!r}")
    levels = min(FINEST_GRID, int(GRID_POINTS ** (1 / len(lows)) + 1e-9))
    return tuple(Part(least, most, levels, True) for least, most in zip(lows.tolist(), highs.tolist(), strict=True))


class Actions:
    """Converts between an action's number and its `values`. Numbers count through the last part first."""

    def __init__(self, parts: tuple[Part, ...]) -> None:
        self.lows, self.highs, self.steps = (
            np.array([getattr(part, name) for part in parts]) for name in ("low", "high", "step")
        )
        self.levels, self.continuous = np.array([part.levels for part in parts]), parts[0].continuous
        self.values, self.places = np.zeros(len(parts)), tuple(range(len(parts)))

    def take_number(self, number: int) -> None:
        for part in range(len(self.values) - 1, -1, -1):
            self.values[part] = min(self.lows[part] + self.steps[part] * (number % self.levels[part]), self.highs[part])
            number //= self.levels[part]

    def number(self) -> int:
        """Of the values, which are checked, or of the nearest point of the grid if they are continuous."""
        for part in range(len(self.values)):
            value, low, high = float(self.values[part]), float(self.lows[part]), float(self.highs[part])
            if not low <= value <= high:
                raise ModelError(f"an action must be from {low:g} to {high:g}, not {value:g}")
            if not self.continuous and high > low and (value - low) % self.steps[part] != 0:
                raise ModelError(f"an action must go from {low:g} in steps of {self.steps[part]:g}, unlike {value:g}")
        return self.nearest()

    def nearest(self) -> int:
        number = 0
        for part in range(len(self.values)):
            step = self.steps[part]
            level = int((self.values[part] - self.lows[part]) / step + 0.5) if step > 0 else 0
            number = number * int(self.levels[part]) + level
        return number

    def table(self) -> np.ndarray:
        """The values for each number."""
        levels = np.indices(self.levels.tolist()).reshape(len(self.levels), -1).T
        return np.minimum(self.lows + self.steps * levels, self.highs)

    def given(self) -> Any:
        """The values, as the model receives them."""
        raise NotImplementedError


class Quantity(Actions):
    def given(self) -> int:
        return int(self.values[0])


class Real(Actions):
    def given(self) -> float:
        return float(self.values[0])


class Quantities(Actions):
    def given(self) -> tuple[int, ...]:
        return tuple(map(lambda place: int(self.values[place]), self.places))


class Reals(Actions):
    def given(self) -> tuple[float, ...]:
        return tuple(map(lambda place: float(self.values[place]), self.places))


def fill(values: np.ndarray, action: Any) -> None:
    """Copy in what a policy returned."""
    if isinstance(action, (int, float)):
        _check_length(values, 1)
        values[0] = action
    else:
        _check_length(values, len(action))
        for part in range(len(values)):
            values[part] = action[part]


def as_numbers(action: Any) -> Any:
    """For a policy that runs in Python, and so may return a tensor, or anything at all."""
    try:
        if action is not None and not isinstance(action, str):
            return np.asarray(action, float).ravel()
    except (TypeError, ValueError):
        pass
    raise ModelError(f"a policy must return a number for each part of the action, not {action!r}")


def _check_length(values: np.ndarray, length: int) -> None:
    if length != len(values):
        raise ModelError(f"the action has {len(values)} parts, but the policy gave {length}")
