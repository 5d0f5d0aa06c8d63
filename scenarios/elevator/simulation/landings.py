"""The landings of a building, with their queues and buttons."""

from __future__ import annotations

from collections import deque
from typing import Any

import simpy
from simpy.events import ProcessGenerator

import sim
from scenarios.elevator.building.building import DOWN, LOBBY, UP
from scenarios.elevator.simulation.counts import LONG_WAIT, Counts
from scenarios.elevator.simulation.passengers import Passenger
from scenarios.elevator.simulation.plant import Plant

RECENT_PASSENGERS = 50
GROUP_STRIDE = 1000  # more than there are floors, so that each button in the building has a number of its own
MOST_WAKINGS = 20_000  # at one instant: far more than all the buttons and cars could cause


class Landing:
    """A queue for one direction at one floor, and its button. A fair controller does not look at `queue`.

    `boarded` and `alighted` count those who have got in and out here, as the cars' load sensors tell. `overflowed`
    says that the button was pressed again as soon as the last car had filled. At `long_at`, it will have been
    calling for a long time, counting from the first of such presses.
    """

    def __init__(self, group: Landings, floor: int, direction: int) -> None:
        self.group, self.floor, self.direction = group, floor, direction
        self.number = 2 * (floor - LOBBY) + (direction == DOWN)
        self.is_entrance = bool(group.plant.entering[floor] > 0)
        self.queue: deque[Passenger] = deque()
        self.lit, self.pressed_at, self.overflowed = False, 0.0, False
        self.cars_loading = self.boarded = self.alighted = 0
        self.long_at = 0.0
        self._next_arrival: simpy.Event | None = None

    @property
    def age(self) -> float:
        """How long the button has been lit."""
        return (self.group.env.now - self.pressed_at) * self.lit

    def join(self, passenger: Passenger) -> None:
        if not self.queue:
            self.long_at = passenger.arrived_at + LONG_WAIT
        self.queue.append(passenger)
        self._press_if_needed()
        if self._next_arrival is not None:
            self._next_arrival.succeed()
            self._next_arrival = None

    def next_arrival(self) -> simpy.Event:
        if self._next_arrival is None:
            self._next_arrival = self.group.env.event()
        return self._next_arrival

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
            self.lit, self.pressed_at = True, float(self.group.env.now)
            self.group.calls.append(self)
            self.group.changes += 1
            self._report("press")
            self.group.wake_parked_cars()

    def _report(self, event: str) -> None:
        if self.group.reports_buttons:
            floor, first_car = self.group.floor_number(self.floor), int(self.group.plant.car_numbers[0])
            button = (floor + GROUP_STRIDE * first_car) * self.direction
            self.group.env.emit(event, button, floor=floor, direction=self.direction)


class Landings:
    """`calls` are the lit landings, oldest first. `changes` counts the times that a button has lit or gone dark.

    `given` is the number of passengers who have come and are not yet delivered, which only destination dispatch knows.
    `incoming` is the share of recent passengers who boarded at an entrance. A car whose last rider has left turns for
    a call at that floor, unless its controller has set `asks_before_turning` and answers no to `stops`. If it has
    set `sends_idle_cars`, a car that it would park goes instead to any call that has been lit for a long time.
    """

    cars: list[Any]  # a `Group` has them

    def __init__(self, hall: Any, plant: Plant) -> None:
        self.hall, self.plant = hall, plant
        self.env: sim.Environment = hall.env
        self.counts: Counts = hall.counts
        self.building, self.shaft, self.load_time = plant.building, plant.shaft, plant.building.load_time
        self.reports_buttons = plant.reports_buttons
        self.reports_cars = plant.reports_cars + self.env.is_saved * (self.env.replication == 0)  # for the replay
        self.floors, self.main_entrance = plant.building.floors, plant.main_entrance
        self.landings = [Landing(self, floor, way) for floor in range(LOBBY, self.floors + 1) for way in (UP, DOWN)]
        self.calls: list[Landing] = []
        self.asks_before_turning = self.sends_idle_cars = False
        self.changes, self.given, self.incoming = 0, 0, 0.0
        self._change: simpy.Event | None = None
        self._woken_at, self._wakings = -1.0, 0

    def landing(self, floor: int, direction: int) -> Landing:
        return self.landings[2 * (floor - LOBBY) + (direction == DOWN)]

    def receive(self, passenger: Passenger, origin: int, destination: int) -> None:
        """These are floors of the whole building."""
        own_floors, self.given = self.plant.own_floors, self.given + 1
        passenger.origin, passenger.destination = int(own_floors[origin]), int(own_floors[destination])
        self.landing(passenger.origin, UP if destination > origin else DOWN).join(passenger)

    def floor_number(self, floor: int) -> int:
        """In the whole building."""
        return int(self.plant.floor_numbers[floor])

    def neglected_call(self) -> Landing | None:
        """The one where people have waited longest, if that is a long time."""
        oldest = None
        for call in self.calls:
            if call.long_at <= self.env.now and (oldest is None or call.long_at < oldest.long_at):
                oldest = call
        return oldest

    def watch_calls(self) -> ProcessGenerator:
        """Wake the parked cars when a wait becomes long."""
        while True:
            due = self.env.now + LONG_WAIT
            for landing in self.landings:
                if self.env.now < landing.long_at < due and landing.queue:
                    due = landing.long_at
            yield self.env.timeout(due - self.env.now)
            if self.neglected_call() is not None:
                self.wake_parked_cars()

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
