"""The building and its cars. The defaults are the testbed of Crites & Barto."""

import math
from dataclasses import dataclass

from sim import InputError

LOBBY = 1
UP, DOWN, PARK = 1, -1, 0
MAX_FLOORS, MAX_CARS = 500, 100


@dataclass(frozen=True)
class Building:
    """Times are in seconds.

    The papers do not say whether `stop_time` includes the floor that ends in the stop. With `stop_includes_floor` it
    does, which reproduces their learning results. `load_time` is the mean for one person to enter or leave.
    """

    floors: int = 10
    cars: int = 4
    capacity: int = 20
    floor_time: float = 1.45
    stop_time: float = 7.19
    turn_time: float = 1.0
    load_time: float = 1.0
    stop_includes_floor: bool = True

    def __post_init__(self) -> None:
        for name, low, high in (("floors", 2, MAX_FLOORS), ("cars", 1, MAX_CARS), ("capacity", 1, 10_000)):
            if getattr(self, name) not in range(low, high + 1):
                raise InputError(f"{name} must be a whole number from {low} to {high}, not {getattr(self, name)}")
            object.__setattr__(self, name, int(getattr(self, name)))
        for name, least in (("floor_time", 0.01), ("stop_time", 0), ("turn_time", 0), ("load_time", 0)):
            if not least <= getattr(self, name) < math.inf:
                raise InputError(f"{name} must be at least {least} seconds, not {getattr(self, name)}")
            object.__setattr__(self, name, float(getattr(self, name)))
        if self.time_lost_per_stop < 0:
            raise InputError(f"stop_time includes a floor, so it cannot be less than floor_time, {self.floor_time}")

    @property
    def time_lost_per_stop(self) -> float:
        """Half of it falls before the transfers, and half after."""
        return self.stop_time - self.floor_time if self.stop_includes_floor else self.stop_time
