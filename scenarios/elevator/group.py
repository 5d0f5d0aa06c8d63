"""The landings and cars of a building, as one group."""

from __future__ import annotations

from collections import deque
from typing import TYPE_CHECKING

import simpy

import sim
from scenarios.elevator.building import DOWN, LOBBY, UP, Building
from scenarios.elevator.car import Car

if TYPE_CHECKING:
    from scenarios.elevator.passengers import Passenger


class Landing:
    """A queue for one direction at one floor, and its button. Controllers may look only at `lit` and `age`."""

    def __init__(self, group: Group, floor: int, direction: int) -> None:
        self.group, self.floor, self.direction = group, floor, direction
        self.queue: deque[Passenger] = deque()
        self.lit, self.pressed_at = False, 0.0
        self.cars_loading = 0

    @property
    def age(self) -> float:
        """How long the button has been lit."""
        return (self.group.env.now - self.pressed_at) * self.lit

    def join(self, passenger: Passenger) -> None:
        self.queue.append(passenger)
        self._press_if_needed()

    def open(self) -> None:
        self.cars_loading += 1
        self.lit = False
        self._report("serve")

    def close(self) -> None:
        """Those whom a full car leaves behind press the button again."""
        self.cars_loading -= 1
        self._press_if_needed()
        self.group.wake_parked_cars()

    def _press_if_needed(self) -> None:
        if self.queue and not self.lit and not self.cars_loading:
            self.lit, self.pressed_at = True, self.group.env.now
            self._report("press")
            self.group.wake_parked_cars()

    def _report(self, event: str) -> None:
        if self.group.reports_buttons:
            self.group.env.emit(event, self.floor * self.direction, floor=self.floor, direction=self.direction)


class Group:
    def __init__(self, env: sim.Environment, building: Building, *, reports_buttons: bool, reports_cars: bool) -> None:
        self.env, self.building = env, building
        self.reports_buttons, self.reports_cars = reports_buttons, reports_cars
        floors = range(LOBBY, building.floors + 1)
        self.landings = [Landing(self, floor, direction) for floor in floors for direction in (UP, DOWN)]
        self.down_landings = [self.landing(floor, DOWN) for floor in floors[1:]]
        self.cars = [Car(self, number) for number in range(building.cars)]
        self.arrived = self.delivered = self.open_sources = 0
        self._change: simpy.Event | None = None

    def landing(self, floor: int, direction: int) -> Landing:
        return self.landings[2 * (floor - LOBBY) + (direction == DOWN)]

    def next_change(self) -> simpy.Event:
        """What a parked car waits for."""
        if self._change is None:
            self._change = self.env.event()
        return self._change

    def wake_parked_cars(self) -> None:
        if self._change is not None:
            self._change.succeed()
            self._change = None

    def finish_if_empty(self) -> None:
        if not self.open_sources and self.delivered == self.arrived:
            self.env.finish()
