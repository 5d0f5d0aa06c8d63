"""The building and its cars. The defaults are the testbed of Crites & Barto."""

from __future__ import annotations

import dataclasses
import functools
import math
import numbers
import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from scenarios.elevator.building.file import read_settings
from scenarios.elevator.building.shaft import Shaft
from scenarios.elevator.building.zones import Zones, read_zones
from sim import InputError

LOBBY = 1
UP, DOWN, PARK = 1, -1, 0
MAX_FLOORS, MAX_CARS = 500, 100
MOTION_DEFAULTS = {"acceleration": 1.0, "jerk": 1.5, "door_open_time": 2.0, "door_close_time": 3.0}

WHOLE = {
    "floors": (2, MAX_FLOORS),
    "cars": (1, MAX_CARS),
    "capacity": (1, 10_000),
    "population": (0, 100_000),
    "entrances": (LOBBY, MAX_FLOORS),
}
REAL = {
    "floor_time": (0.01, math.inf, "seconds"),
    "stop_time": (0, math.inf, "seconds"),
    "turn_time": (0, math.inf, "seconds"),
    "load_time": (0, math.inf, "seconds"),
    "door_open_time": (0, math.inf, "seconds"),
    "door_close_time": (0, math.inf, "seconds"),
    "start_delay": (0, math.inf, "seconds"),
    "dwell_time": (0, 600, "seconds"),
    "heights": (0.5, 1000, "metres"),
    "speed": (0.05, 50, "m/s"),
    "acceleration": (0.05, 20, "m/s²"),
    "jerk": (0.05, 1000, "m/s³"),
    "entrance_shares": (0, math.inf, "parts"),
}
LISTS = ("capacity", "heights", "population", "entrances", "entrance_shares")


def ring(floor: int, direction: int, floors: int) -> int:
    """The place of a landing on a full circuit, up from floor 1 and then down."""
    return floor - LOBBY if direction == UP else 2 * floors - floor


def short_repr(thing: Any, always: int) -> str:
    """A dataclass's repr, less the fields after the first `always` that are at their defaults.

    A checkpoint knows its run by the model's repr, so a setting that a run does not use must not show in it.
    """
    fields = dataclasses.fields(thing)
    shown = [*fields[:always], *(field for field in fields[always:] if getattr(thing, field.name) != field.default)]
    return f"{type(thing).__name__}({', '.join(f'{field.name}={getattr(thing, field.name)!r}' for field in shown)})"


@dataclass(frozen=True, repr=False)
class Building:
    """Times are in seconds and lengths in metres. Floors count from 1, the lowest.

    `capacity`, `heights` and `population` are one number for all, or one for each car or floor. Cars take the fixed
    `floor_time` and `stop_time`, unless `speed` is given. The papers do not say whether `stop_time` includes the floor
    that ends in the stop. With `stop_includes_floor` it does, which reproduces their learning results. `load_time` is
    the mean for one person to enter or leave, and the doors stay open for `dwell_time` after the last. `serves` has the
    floors of each car, as a list or as text such as "1, 12-20".
    """

    floors: int = 10
    cars: int = 4
    capacity: int | Sequence[int] = 20
    floor_time: float = 1.45
    stop_time: float = 7.19
    turn_time: float = 1.0
    load_time: float = 1.0
    stop_includes_floor: bool = True
    heights: float | Sequence[float] = 3.6
    population: int | Sequence[int] = 84  # as many as leave each floor in the testbed's hour
    entrances: Sequence[int] = (LOBBY,)
    entrance_shares: Sequence[float] | None = None
    speed: float | None = None
    acceleration: float | None = None
    jerk: float | None = None
    door_open_time: float | None = None
    door_close_time: float | None = None
    start_delay: float = 0.0
    dwell_time: float = 0.0
    serves: Sequence[str | Sequence[int]] | None = None

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            value = getattr(self, field.name)
            if field.name not in ("stop_includes_floor", "serves") and not (value is None and field.default is None):
                object.__setattr__(self, field.name, _checked(field.name, value))
        self._check_lengths()
        self._check_floors()
        self._check_motion()
        if self.serves is not None:
            object.__setattr__(self, "serves", read_zones(self.serves, self.cars, self.floors, self.entrances[0]))

    @classmethod
    def read(cls, path: str | os.PathLike[str], **changes: Any) -> Building:
        """Read a TOML file whose keys are the fields of this class. `changes` override it."""
        settings = read_settings(path, [field.name for field in dataclasses.fields(cls)]) | changes
        for count, listed in (
            ("floors", "population"),
            ("floors", "heights"),
            ("cars", "capacity"),
            ("cars", "serves"),
        ):
            if isinstance(settings.get(listed), list):
                if count not in settings and listed == "heights":
                    raise InputError(f"{path}: give floors too, since heights may or may not include the top floor")
                settings.setdefault(count, len(settings[listed]))
        try:
            return cls(**settings)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None

    @property
    def capacities(self) -> list[int]:
        return np.broadcast_to(self.capacity, self.cars).tolist()

    @property
    def occupants(self) -> dict[int, int]:
        """The population of each floor that has one. Those who work on an entrance floor take no car."""
        counts = enumerate(np.broadcast_to(self.population, self.floors).tolist(), LOBBY)
        return {floor: count for floor, count in counts if count and floor not in self.entrances}

    @property
    def entrance_weights(self) -> dict[int, float]:
        shares = self.entrance_shares or [1.0] * len(self.entrances)
        return {floor: share for floor, share in zip(self.entrances, shares, strict=True) if share}

    @functools.cached_property
    def shaft(self) -> Shaft:
        heights = np.resize(self.heights, self.floors - 1)
        opening, closing = self.setting("door_open_time"), self.setting("door_close_time") + self.start_delay
        limits = self.speed or 0.0, self.setting("acceleration"), self.setting("jerk")
        lost = self.stop_time - self.floor_time if self.stop_includes_floor else self.stop_time
        return Shaft(heights, opening, closing, limits, self.floor_time, lost)

    @property
    def typical_answer(self) -> float:
        """Roughly how long a car takes to answer a call, which is a unit of time that suits any building."""
        return float(self.shaft.cruise[-1]) / 2 + 2 * (self.shaft.lost + self.dwell_time + self.load_time)

    @property
    def rough_capacity(self) -> float:
        """The per cent of the population carried in five minutes of an up-peak, if every rider made a stop."""
        riders, shaft = sum(self.capacities) / self.cars, self.shaft
        stops = min(riders, len(self.occupants)) + 1
        top = max(*self.occupants, *self.entrances)  # no car need go to the empty floors above
        round_trip = 2 * shaft.cruise[top] + stops * (shaft.lost + self.dwell_time) + 2 * riders * self.load_time
        return float(100 * 300 * riders * self.cars / round_trip / sum(self.occupants.values()))

    @property
    def zones(self) -> Zones:
        """The floors of each car."""
        return cast(Zones, self.serves) or (tuple(range(LOBBY, self.floors + 1)),) * self.cars

    @property
    def groups(self) -> list[list[int]]:
        """The numbers of the cars that serve the same floors."""
        zones = self.zones
        return [[car for car in range(self.cars) if zones[car] == zone] for zone in dict.fromkeys(zones)]

    def part(self, cars: Sequence[int]) -> Building:
        """As these cars see it: with only the floors that they serve, so that an express run is one tall storey."""
        floors, occupants, weights = self.zones[cars[0]], self.occupants, self.entrance_weights
        if len(cars) == self.cars:
            return self
        changes: dict[str, Any] = {"cars": len(cars), "capacity": [self.capacities[car] for car in cars]}
        if len(floors) < self.floors:
            is_shuttle = not occupants.keys() & floors  # such as one for a car park
            entrances = [floor for floor in self.entrances[: 1 if is_shuttle else None] if floor in floors]
            changes |= {
                "floors": len(floors),
                "heights": np.diff(self.shaft.levels[list(floors)]),
                "population": [occupants.get(floor, int(is_shuttle)) for floor in floors],
                "entrances": [floors.index(floor) + LOBBY for floor in entrances],
                "entrance_shares": [weights.get(floor, 1e-9) for floor in entrances],
            }
            if not self.speed:
                changes["floor_time"] = np.median(np.diff(self.shaft.cruise[list(floors)]))
                changes["stop_time"] = self.stop_time - self.floor_time * self.stop_includes_floor
                changes["stop_includes_floor"] = False
        return dataclasses.replace(self, serves=None, **changes)

    def setting(self, name: str) -> float:
        """A door time, the acceleration or the jerk. A fixed `stop_time` has the doors in it, unless they are given."""
        value = getattr(self, name)
        return float(value if value is not None else MOTION_DEFAULTS[name] if self.speed else 0.0)

    def __repr__(self) -> str:
        return short_repr(self, 8)

    def _check_lengths(self) -> None:
        for name, each, lengths in (
            ("capacity", "car", [self.cars]),
            ("population", "floor", [self.floors]),
            ("heights", "floor", [self.floors, self.floors - 1]),
            ("entrance_shares", "entrance", [len(self.entrances)]),
        ):
            if isinstance(value := getattr(self, name), tuple) and len(value) not in lengths:
                raise InputError(f"{name} needs a number for each {each}, which is {lengths[0]}, but has {len(value)}")

    def _check_floors(self) -> None:
        if not self.entrances or len(set(self.entrances)) < len(self.entrances) or max(self.entrances) > self.floors:
            raise InputError(f"entrances must be different floors from 1 to {self.floors}, not {list(self.entrances)}")
        if not self.entrance_weights:
            raise InputError("entrance_shares cannot all be 0")
        if not self.occupants:
            raise InputError("some floor that is not an entrance must have a population")

    def _check_motion(self) -> None:
        if self.stop_includes_floor not in (True, False):
            raise InputError(f"stop_includes_floor must be true or false, not {self.stop_includes_floor!r}")
        fixed = ("floor_time", "stop_time", "stop_includes_floor")
        if self.speed and (given := [name for name in fixed if getattr(self, name) != getattr(Building, name)]):
            raise InputError(f"give either speed or {given[0]}: with a speed, travel times follow from the motion")
        if not self.speed and (self.acceleration or self.jerk):
            raise InputError("acceleration and jerk need a speed too")
        if self.stop_includes_floor and self.stop_time < self.floor_time:
            raise InputError(f"stop_time includes a floor, so it cannot be less than floor_time, {self.floor_time}")


def _checked(name: str, value: Any) -> Any:
    if name in LISTS and isinstance(value, list | tuple | range | np.ndarray):
        return tuple(_number(name, item) for item in value)
    return (_number(name, value),) if name.startswith("entrance") else _number(name, value)


def _number(name: str, value: Any) -> float:
    is_number = isinstance(value, numbers.Real) and not isinstance(value, bool)
    shown = value if is_number else f"the text {value!r}" if isinstance(value, str) else repr(value)
    if name in WHOLE:
        least, most = WHOLE[name]
        if not (is_number and least <= value <= most and value == int(value)):
            raise InputError(f"{name} must be a whole number from {least} to {most}, not {shown}")
        return int(value)
    low, high, unit = REAL[name]
    if not (is_number and low <= value <= min(high, 1e300)):
        limits = f"at least {low}" if high == math.inf else f"from {low} to {high}"
        raise InputError(f"{name} must be {limits} {unit}, not {shown}")
    return float(value)
