"""Who arrives, when, and where they are going."""

from __future__ import annotations

import hashlib
import math
import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from simpy.events import ProcessGenerator

import sim
from scenarios.elevator.building import LOBBY, Building
from scenarios.elevator.group import Group
from scenarios.elevator.passengers import Passenger

HOUR = 3600.0
DOWN_PEAK = (1, 2, 4, 4, 18, 12, 8, 7, 18, 5, 3, 2)  # table 8.1
MAX_PER_HOUR = 10**6
LAST_ARRIVAL = 366 * 24 * HOUR


class Source(Protocol):
    def arrivals(self, group: Group, stream: np.random.Generator, hours: int) -> ProcessGenerator: ...


class Traffic(Protocol):
    @property
    def repeats(self) -> bool:
        """Whether it goes on for as many hours as it is asked to."""

    def sources(self, building: Building) -> Sequence[Source]: ...


@dataclass(frozen=True)
class DownPeak:
    """Poisson traffic for the lobby, from each floor above it. The profile starts again each hour.

    `profile` has the mean number from each floor, in each of the equal parts of the hour. `up_per_minute` more leave
    the lobby for any floor. `inter_floor` adds trips between two upper floors, as a share of the trips to the lobby.
    """

    profile: Sequence[float] = DOWN_PEAK
    up_per_minute: float = 0.0
    inter_floor: float = 0.0
    repeats = True

    def __post_init__(self) -> None:
        numbers = {"up_per_minute": [self.up_per_minute], "inter_floor": [self.inter_floor], "profile": self.profile}
        for name, values in numbers.items():
            if not len(values) or not all(0 <= value < math.inf for value in values):
                raise sim.InputError(f"{name} must be finite and not negative, not {getattr(self, name)}")

    def sources(self, building: Building) -> list[Flow]:
        if self.inter_floor and building.floors < 3:
            raise sim.InputError("inter-floor traffic needs at least two floors above the lobby")
        lobby, upper = (LOBBY, LOBBY), (LOBBY + 1, building.floors)
        down = np.array(self.profile) * (building.floors - 1) / (HOUR / len(self.profile))
        if down.mean() * (1 + self.inter_floor) * HOUR + self.up_per_minute * 60 > MAX_PER_HOUR:
            raise sim.InputError(f"this traffic is over the limit of {MAX_PER_HOUR:,} passengers an hour")
        return [
            Flow(down.tolist(), upper, lobby),
            Flow([self.up_per_minute / 60], lobby, upper),
            Flow((down * self.inter_floor).tolist(), upper, upper),
        ]


class Flow:
    """Poisson trips between two ranges of floors, each given by its lowest and highest. `rates` are per second."""

    def __init__(self, rates: Sequence[float], origins: tuple[int, int], destinations: tuple[int, int]) -> None:
        self.profile = sim.PoissonArrivals(rates, HOUR / len(rates), repeat=True)
        self.origins, self.destinations = origins, destinations

    def arrivals(self, group: Group, stream: np.random.Generator, hours: int) -> ProcessGenerator:
        env = group.env
        while env.now + (gap := self.profile.gap(env.now, stream)) < hours * HOUR:
            yield env.timeout(gap)
            origin = destination = _any_of(self.origins, stream)
            while destination == origin:
                destination = _any_of(self.destinations, stream)
            env.process(Passenger(group, origin, destination, stream).travel(group))


def _any_of(floors: tuple[int, int], stream: np.random.Generator) -> int:
    return int(stream.integers(floors[0], floors[1] + 1))


class Trips:
    """A given list of passengers, with arrival times in seconds."""

    repeats = False

    def __init__(self, times: Sequence[float], origins: Sequence[int], destinations: Sequence[int]) -> None:
        if not len(times) == len(origins) == len(destinations):
            raise sim.InputError("times, origins and destinations must have one length")
        for place, trip in enumerate(zip(times, origins, destinations, strict=True)):
            _check_trip(f"trip {place}", *trip)
        order = np.argsort(times, kind="stable")
        self.times = np.array(times, float)[order]
        self.origins, self.destinations = np.array(origins, np.int64)[order], np.array(destinations, np.int64)[order]

    @classmethod
    def read(cls, path: str | os.PathLike[str]) -> Trips:
        """Read a CSV file with the columns `time` (seconds, or a clock time), `origin` and `destination`."""
        table = sim.read_table(path, ["time", "origin", "destination"])
        columns = table.seconds("time"), table.integers("origin"), table.integers("destination")
        for place, trip in enumerate(zip(*columns, strict=True)):
            _check_trip(table.where(place), *trip)
        return cls(*columns)

    def sources(self, building: Building) -> list[Trips]:
        highest = max(self.origins.max(initial=LOBBY), self.destinations.max(initial=LOBBY))
        if highest > building.floors:
            raise sim.InputError(f"a passenger uses floor {highest}, but the building has {building.floors} floors")
        return [self]

    def arrivals(self, group: Group, stream: np.random.Generator, hours: int) -> ProcessGenerator:
        env = group.env
        for time, origin, destination in zip(self.times, self.origins, self.destinations, strict=True):
            yield env.timeout(max(float(time) - env.now, 0.0))
            env.process(Passenger(group, int(origin), int(destination), stream).travel(group))

    def __repr__(self) -> str:
        content = hashlib.sha256(np.array([self.times, self.origins, self.destinations]).tobytes())
        return f"<{len(self.times)} trips {content.hexdigest()[:12]}>"


def _check_trip(where: str, time: float, origin: int, destination: int) -> None:
    if not 0 <= time <= LAST_ARRIVAL:
        raise sim.InputError(f"{where}: the time {time:g} s must be counted from the start, and be within a year")
    for floor in (origin, destination):
        if not LOBBY <= floor < 2**31 or floor != int(floor):
            raise sim.InputError(f"{where}: there is no floor {floor}; floors count from the lobby, which is {LOBBY}")
    if origin == destination:
        raise sim.InputError(f"{where}: the origin and the destination are both floor {origin}")
