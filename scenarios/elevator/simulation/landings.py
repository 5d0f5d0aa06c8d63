"""The landings of a building, with their queues and buttons."""

from __future__ import annotations

from collections import deque
from typing import Any

import numpy as np
import simpy

import sim
from scenarios.elevator.building.building import DOWN, LOBBY, UP, Building
from scenarios.elevator.simulation.counts import Counts
from scenarios.elevator.simulation.passengers import SLOWEST, Passenger

RECENT_PASSENGERS = 50
MOST_WAKINGS = 20_000  # at one instant: far more than all the buttons and cars could cause


class Landing:
    """A queue for one direction at one floor, and its button. A fair controller does not look at `queue`.

    `boarded` and `alighted` count those who have got in and out here, as the cars' load sensors tell. `overflowed`
    says that the button was pressed again as soon as the last car had filled.
    """

    def __init__(self, group: Landings, floor: int, direction: int) -> None:
        self.group, self.floor, self.direction = group, floor, direction
        self.number = 2 * (floor - LOBBY) + (direction == DOWN)
        self.is_entrance = bool(group.plant.entering[floor] > 0)
        self.queue: deque[Passenger] = deque()
        self.lit, self.pressed_at, self.overflowed = False, 0.0, False
        self.cars_loading = self.boarded = self.alighted = 0

    @property
    def age(self) -> float:
        """How long the button has been lit."""
        return (self.group.env.now - self.pressed_at) * self.lit

    def join(self, passenger: Passenger) -> None:
        self.queue.append(passenger)
        self._press_if_needed()

    def open(self) -> None:
        self.cars_loading += 1
        if self.lit:
            self.lit = False
            self.group.calls.remove(self)
            self.group.changes += 1
        self._report("serve")

    def note_boarding(self) -> None:
        self.boarded += 1
        self.group.incoming += (self.is_entrance - self.group.incoming) * (1 / RECENT_PASSENGERS)

    def close(self) -> None:
        """Those whom a full car leaves behind press the button again."""
        self.cars_loading -= 1
        self._press_if_needed()
        if not self.cars_loading:
            self.overflowed = self.lit
        self.group.wake_parked_cars()

    def _press_if_needed(self) -> None:
        if not self.lit and not self.cars_loading and self.queue:
            self.lit, self.pressed_at = True, self.group.env.now
            self.group.calls.append(self)
            self.group.changes += 1
            self._report("press")
            self.group.wake_parked_cars()

    def _report(self, event: str) -> None:
        if self.group.reports_buttons:
            self.group.env.emit(event, self.floor * self.direction, floor=self.floor, direction=self.direction)


class Landings:
    """`calls` are the lit landings, oldest first. `changes` counts the times that a button has lit or gone dark.

    `incoming` is the share of recent passengers who boarded at an entrance. A car whose last rider has left turns for
    a call at that floor, unless its controller has set `asks_before_turning` and answers no to `stops`.
    """

    cars: list[Any]  # a `Group` has them

    def __init__(self, env: sim.Environment, plant: Plant, counts: Counts) -> None:
        self.env, self.counts, self.plant = env, counts, plant
        self.building, self.shaft, self.load_time = plant.building, plant.shaft, plant.building.load_time
        self.reports_buttons, self.reports_cars = plant.reports_buttons, plant.reports_cars
        self.floors, self.main_entrance = plant.building.floors, plant.main_entrance
        self.landings = [Landing(self, floor, way) for floor in range(LOBBY, self.floors + 1) for way in (UP, DOWN)]
        self.calls: list[Landing] = []
        self.asks_before_turning = False
        self.changes, self.incoming = 0, 0.0
        self._change: simpy.Event | None = None
        self._woken_at, self._wakings = -1.0, 0

    def landing(self, floor: int, direction: int) -> Landing:
        return self.landings[2 * (floor - LOBBY) + (direction == DOWN)]

    def admit(self, origin: int, destination: int, stream: np.random.Generator) -> None:
        """A passenger arrives."""
        passenger = Passenger(self.counts.arrived, self.env.now, origin, destination, self.load_time, stream)
        self.env.emit("arrive", passenger.number, floor=origin, destination=destination)
        self.counts.note_arrival()
        self.landing(origin, UP if destination > origin else DOWN).join(passenger)

    def next_change(self) -> simpy.Event:
        """What a parked car waits for."""
        if self._change is None:
            self._change = self.env.event()
        return self._change

    def wake_parked_cars(self) -> None:
        """Have the controller asked again for the heading of each."""
        if self._change is not None:
            self._change.succeed()
            self._change = None
            self._woken_at, self._wakings = self.env.now, self._wakings + 1 if self._woken_at == self.env.now else 1
            if self._wakings > MOST_WAKINGS:
                raise sim.ModelError(
                    f"the parked cars keep waking each other at {self.env.now:.0f} s, so time cannot pass: "
                    "call wake_parked_cars only when one of them has something new to do"
                )


class Plant:
    """What is the same in every episode, worked out once. `occupants` and `entering` are shares, by floor number."""

    def __init__(self, building: Building, *, reports_buttons: bool, reports_cars: bool) -> None:
        self.building, self.shaft = building, building.shaft
        self.reports_buttons, self.reports_cars = reports_buttons, reports_cars
        self.capacities, self.main_entrance = np.array(building.capacities), building.entrances[0]
        self.room = sum(building.capacities)
        self.outward = UP if max(building.occupants) > self.main_entrance else DOWN
        self.occupants, self.entering = (
            np.bincount(list(weights), list(weights.values()), building.floors + 1) / sum(weights.values())
            for weights in (building.occupants, building.entrance_weights)
        )
        longest_stop = self.shaft.lost + building.turn_time + 2 * SLOWEST * building.load_time
        slowest_round = 2 * (self.shaft.cruise[-1] + building.floors * longest_stop)
        slowest_round += 2 * max(building.capacities) * building.load_time
        self.patience = float(max(3600.0, 10 * slowest_round))
