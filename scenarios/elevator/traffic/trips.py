"""Traffic from an engineer's own data: a list of passengers, or an origin-destination table."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from simpy.events import ProcessGenerator

import sim
from scenarios.elevator.building.building import LOBBY, WHOLE, Building
from scenarios.elevator.simulation.hall import Hall
from scenarios.elevator.traffic.flows import FIVE_MINUTES, HOUR, Flow, busy

LAST_ARRIVAL = 366 * 24 * HOUR
MAX_FLOORS = WHOLE["floors"][1]

Where = Callable[[Any], str]  # names a row


class Trips:
    """A given list of passengers, with arrival times in seconds."""

    repeats, stream = False, 0

    def __init__(
        self, times: Sequence[float], origins: Sequence[int], destinations: Sequence[int], where: Where | None = None
    ) -> None:
        if not len(times) == len(origins) == len(destinations):
            raise sim.InputError("times, origins and destinations must have one length")
        where, seconds = where or "trip {}".format, np.array(times, float)
        for row in np.flatnonzero(~((seconds >= 0) & (seconds <= LAST_ARRIVAL))):
            raise sim.InputError(
                f"{where(row)}: the time {seconds[row]:g} s must be counted from the start, and be within a year"
            )
        self._floors = _FloorsUsed(origins, destinations, where)
        order = np.argsort(seconds, kind="stable")
        self.times = seconds[order]
        self.origins, self.destinations = np.array(origins, np.int64)[order], np.array(destinations, np.int64)[order]

    @classmethod
    def read(cls, path: str | os.PathLike[str]) -> Trips:
        """Read a CSV file with the columns `time` (seconds, or a clock time), `origin` and `destination`."""
        table = sim.read_table(path, ["time", "origin", "destination"])
        return cls(table.seconds("time"), table.integers("origin"), table.integers("destination"), table.where)

    def sources(self, building: Building) -> list[Trips]:
        self._floors.check(building)
        return [self]

    def scaled(self, factor: float) -> Trips:
        raise sim.InputError("a list of passengers cannot be scaled; use a pattern or an origin-destination table")

    def arrivals(self, hall: Hall, stream: np.random.Generator, hours: int) -> ProcessGenerator:
        env, count = hall.env, len(self.times)
        pause = env.timeout(float(self.times[0]) if count else 0.0)
        for place in range(count):
            yield pause
            if place + 1 < count:  # set first, so that one who comes at the same moment is there before a car responds
                pause = env.timeout(max(float(self.times[place + 1]) - env.now, 0.0))
            hall.admit(int(self.origins[place]), int(self.destinations[place]), stream)
        hall.counts.close_source()

    def counts(self) -> np.ndarray:
        return np.bincount((self.times // FIVE_MINUTES).astype(int), minlength=1)

    def __repr__(self) -> str:
        return f"<{len(self.times)} trips {_digest([self.times, self.origins, self.destinations])}>"


class OriginDestination:
    """Steady Poisson traffic, at `rates[i]` passengers an hour from `origins[i]` to `destinations[i]`."""

    repeats = True

    def __init__(
        self, origins: Sequence[int], destinations: Sequence[int], rates: Sequence[float], where: Where | None = None
    ) -> None:
        if not len(rates) == len(origins) == len(destinations):
            raise sim.InputError("origins, destinations and rates must have one length")
        where, self.rates = where or "pair {}".format, np.array(rates, float)
        for row in np.flatnonzero(~(np.isfinite(self.rates) & (self.rates >= 0))):
            raise sim.InputError(f"{where(row)}: a rate must be finite and not negative, not {self.rates[row]:g}")
        self._floors = _FloorsUsed(origins, destinations, where, unused=self.rates == 0)
        self.origins, self.destinations = np.array(origins, np.int64), np.array(destinations, np.int64)
        first_rows: dict[tuple[int, int], int] = {}
        for place, pair in enumerate(zip(origins, destinations, strict=True)):
            if first_rows.setdefault(pair, place) != place:
                raise sim.InputError(f"{where(place)}: the rate from floor {pair[0]} to {pair[1]} is given twice")

    @classmethod
    def read(cls, path: str | os.PathLike[str]) -> OriginDestination:
        """Read a CSV file with the columns `origin`, `destination` and `rate`, in passengers an hour.

        It may instead be a matrix, with the floors down its side as origins, and along its top as destinations.
        """
        screen = sim.at_most(
            MAX_FLOORS**2, f"{path} has more rows than there are pairs of {MAX_FLOORS} floors, the limit"
        )
        try:
            table = sim.read_table(path, ["origin", "destination", "rate"], screen=screen)
        except sim.NoHeader:
            if (matrix := sim.read_matrix(path, MAX_FLOORS)) is None or not all(
                map(str.isdecimal, matrix.labels or ["-"])
            ):
                raise
            floors = np.array(matrix.labels, float)
            origins, destinations = floors[np.indices(matrix.values.shape).reshape(2, -1)].tolist()
            rates = np.where(np.isnan(matrix.values), 0, matrix.values).ravel().tolist()
            return cls(origins, destinations, rates, lambda cell: f"{path}, the row of floor {origins[cell]:.0f}")
        return cls(table.integers("origin"), table.integers("destination"), table.numbers("rate"), table.where)

    @classmethod
    def from_matrix(cls, rates: ArrayLike) -> OriginDestination:
        """A row for each origin and a column for each destination, from floor 1, or as a frame labels them."""
        if all(str(label).isdecimal() and int(label) for label in getattr(rates, "columns", [0])) and np.size(rates):
            return cls.read(rates)  # type: ignore[arg-type]
        matrix = np.array(rates, float)
        if matrix.ndim != 2 or len(matrix) != len(matrix.T):
            raise sim.InputError(f"an origin-destination matrix must be square, not of shape {matrix.shape}")
        origins, destinations = (np.indices(matrix.shape).reshape(2, -1) + LOBBY).tolist()
        return cls(origins, destinations, matrix.ravel().tolist(), lambda cell: f"row {origins[cell]}")

    def sources(self, building: Building) -> list[Flow]:
        self._floors.check(building)
        rows: dict[int, dict[int, float]] = {}
        for place in np.lexsort([self.destinations, self.origins]):
            if self.rates[place]:
                rows.setdefault(int(self.origins[place]), {})[int(self.destinations[place])] = self.rates[place]
        return busy([Flow(floor, [sum(row.values()) / HOUR], {floor: 1}, row) for floor, row in rows.items()])

    def scaled(self, factor: float) -> OriginDestination:
        return OriginDestination(self.origins.tolist(), self.destinations.tolist(), (self.rates * factor).tolist())

    def __repr__(self) -> str:
        return f"<{self.rates.sum():g} trips an hour {_digest([self.origins, self.destinations, self.rates])}>"


class _FloorsUsed:
    """Checks rows of floors, and keeps those that set a new highest, to name the first that a building lacks."""

    def __init__(self, origins: Sequence[int], destinations: Sequence[int], where: Where, unused: Any = False) -> None:
        floors = np.array([origins, destinations], float).T
        for row, column in np.argwhere(~((floors >= LOBBY) & (floors < 2**31) & (floors == np.floor(floors)))):
            raise sim.InputError(
                f"{where(row)}: there is no floor {floors[row, column]:g}; floors count from the lowest, which is 1"
            )
        for row in np.flatnonzero((floors[:, 0] == floors[:, 1]) & np.logical_not(unused)):
            raise sim.InputError(f"{where(row)}: the origin and the destination are both floor {floors[row, 0]:.0f}")
        highest, rows = np.unique(np.maximum.accumulate(floors.max(axis=1, initial=0)), return_index=True)
        self.records = [(int(floor), where(row)) for floor, row in zip(highest, rows, strict=True)]

    def check(self, building: Building) -> None:
        for floor, where in self.records:
            if floor > building.floors:
                raise sim.InputError(f"{where}: there is no floor {floor}; the building has {building.floors} floors")


def _digest(columns: list[np.ndarray]) -> str:
    return hashlib.sha256(np.array(columns).tobytes()).hexdigest()[:12]
