"""A car: how it moves, and which choices it leaves to the controller (section 8.1.5 of Jain's paper)."""

from __future__ import annotations

from typing import Protocol

from simpy.events import ProcessGenerator

import sim
from scenarios.elevator.building.building import DOWN, LOBBY, PARK, UP
from scenarios.elevator.simulation.landings import Landing, Landings
from scenarios.elevator.simulation.passengers import Passenger


class Controller(Protocol):
    """Made afresh for each hour, as `cls(group)`. A car keeps the rules that passengers expect, whatever it answers."""

    def stops(self, car: Car) -> bool:
        """Whether to stop for `car.call_here()`. Asked only if there is room, and no other car is stopped there."""

    def heading(self, car: Car) -> int:
        """Where an empty car should go from its floor: UP, DOWN or PARK."""


class Car:
    """`floor` is the last one that it reached. It is `stopped` from choosing to stop until its doors begin to close.

    `buttons` are the floors that its riders want, nearest first. It last left `origin` at `departed_at`.
    `number` counts within its group, and `label` within the building.
    """

    def __init__(self, group: Landings, number: int, capacity: int) -> None:
        self.env, self.group, self.building = group.env, group, group.building
        self.number: int = number
        self.capacity: int = capacity
        self.floor = self.origin = group.main_entrance
        self.direction, self.stopped, self.parked, self.departed_at = UP, True, False, 0.0
        self.riders: list[Passenger] = []
        self.buttons: list[int] = []
        self.label = int(group.plant.car_numbers[number])
        self._errand: Landing | None = None
        self._peak_load, self._round_began, self._opening_at = 0, -1.0, 0.0

    def run(self, controller: Controller) -> ProcessGenerator:
        env, group, shaft = self.env, self.group, self.group.shaft
        while True:
            goes_on, dwells = False, False
            if self._is_wanted_here():
                dwells = self.building.dwell_time > 0
                yield from self._let_out()
                goes_on = self._may_decline_to_turn() and not controller.stops(self)
            while (direction := self.direction if goes_on else self._next_direction(controller)) == PARK:
                self.parked, dwells = True, False
                yield group.next_change()
            self.parked = False
            if direction != self.direction:
                self.direction = direction
                yield env.timeout(self.building.turn_time)
            if dwells or group.landing(self.floor, direction).queue:
                yield from self._let_in(group.landing(self.floor, direction))
            self._depart()
            while not self.stopped:
                yield env.timeout(float(shaft.step[self.origin, self.floor + direction]))
                self.floor += direction
                self.stopped = self._stops_here(controller)
            yield env.timeout(float(shaft.brake[self.origin, self.floor]))
            self._arrive()

    def call_here(self) -> Landing | None:
        """The lit landing that it could serve at this floor. Only an empty car can turn for one."""
        landing = self.group.landing(self.floor, self.direction)
        if not landing.lit and not self.riders:
            landing = self.group.landing(self.floor, -self.direction)
        return landing if landing.lit else None

    def toward(self, floor: int) -> int:
        return UP if floor > self.floor else DOWN if floor < self.floor else PARK

    def _is_wanted_here(self) -> bool:
        return len(self.buttons) > 0 and self.buttons[0] == self.floor

    def _stops_here(self, controller: Controller) -> bool:
        if self.floor == LOBBY or self.floor == self.group.floors or self._is_wanted_here():
            return True
        if self.group.calls and self._is_free_to_choose() and controller.stops(self):
            return True
        return not self.riders and self._heading(controller) != self.direction

    def _heading(self, controller: Controller) -> int:
        if self._errand is None or not self._errand.lit:
            self._errand, heading = None, controller.heading(self)
            if heading == PARK and self.group.sends_idle_cars:
                self._errand = self.group.neglected_call()
            if self._errand is None:
                return heading
        return self.toward(self._errand.floor)

    def _is_free_to_choose(self) -> bool:
        return (
            self.call_here() is not None
            and len(self.riders) < self.capacity
            and not any(car.stopped and car.floor == self.floor for car in self.group.cars)
        )

    def _may_decline_to_turn(self) -> bool:
        if self.riders or not self.group.asks_before_turning or not LOBBY < self.floor < self.group.floors:
            return False
        return (
            self.group.landing(self.floor, -self.direction).lit
            and not self.group.landing(self.floor, self.direction).queue
        )

    def _next_direction(self, controller: Controller) -> int:
        if self.riders or self.group.landing(self.floor, self.direction).queue:
            return self.direction
        if self.group.landing(self.floor, -self.direction).queue:
            return -self.direction
        heading = self._heading(controller)
        if heading not in (UP, DOWN, PARK):
            raise sim.ModelError(f"a controller's heading must be UP, DOWN or PARK, not {heading}")
        return heading if LOBBY <= self.floor + heading <= self.group.floors else -heading

    def _let_out(self) -> ProcessGenerator:
        landing, place = self.group.landing(self.floor, self.direction), 0
        while place < len(self.riders):
            rider = self.riders[place]
            if rider.destination != self.floor:
                place += 1
                continue
            yield self.env.timeout(rider.time_to_leave)
            del self.riders[place]
            landing.alighted += 1
            self._deliver(rider)
        del self.buttons[0]

    def _deliver(self, rider: Passenger) -> None:
        group, system_time = self.group, self.env.now - rider.arrived_at
        floor, group.given = group.floor_number(self.floor), group.given - 1
        self.env.emit("alight", rider.number, system_time, floor=floor, car=self.label)
        if rider.onward:
            group.hall.start_trip(floor, rider.onward, rider.time_to_enter, rider.time_to_leave)
        group.counts.note_delivery(rider.wait, rider.wait_to_doors, system_time)

    def _let_in(self, landing: Landing) -> ProcessGenerator:
        """One who comes while the doors dwell gets in, and the dwell starts again."""
        landing.open()
        while self._can_take_from(landing):
            yield self.env.timeout(self._take_from(landing))
        while self.building.dwell_time > 0:
            closing = self.env.timeout(self.building.dwell_time)
            while not closing.processed and not self._can_take_from(landing):
                yield closing | landing.next_arrival()
            if not self._can_take_from(landing):
                break
            while self._can_take_from(landing):
                yield self.env.timeout(self._take_from(landing))
        landing.close()

    def _can_take_from(self, landing: Landing) -> bool:
        return len(landing.queue) > 0 and len(self.riders) < self.capacity

    def _take_from(self, landing: Landing) -> float:
        """Return how long they take to get in."""
        rider, self._errand = landing.queue.popleft(), None
        self.riders.append(rider)
        landing.note_boarding()
        self._press(rider.destination)
        rider.wait, rider.wait_to_doors = self.env.now - rider.arrived_at, max(self._opening_at - rider.arrived_at, 0.0)
        self.env.emit("board", rider.number, rider.wait, floor=self.group.floor_number(self.floor), car=self.label)
        self.group.counts.note_boarding(rider.wait)
        return rider.time_to_enter

    def _press(self, floor: int) -> None:
        place = 0
        while place < len(self.buttons) and (floor - self.buttons[place]) * self.direction > 0:
            place += 1
        if place == len(self.buttons):
            self.buttons.append(floor)
        elif self.buttons[place] != floor:
            self.buttons.insert(place, floor)

    def _depart(self) -> None:
        self.stopped, self.origin, self.departed_at = False, self.floor, float(self.env.now)
        if self.floor == self.group.main_entrance and self.direction == self.group.plant.outward:
            if self._round_began >= 0:
                seconds, peers = self.departed_at - self._round_began, len(self.group.plant.peers)
                self.group.counts.note_round_trip(seconds, peers, self._peak_load, self.capacity)
            # One that leaves to park before the traffic begins, which may be hours later, starts no round trip.
            self._round_began, self._peak_load = self.departed_at if self.group.counts.arrived else -1.0, 0
        self._peak_load = max(self._peak_load, len(self.riders))
        self._report("depart")

    def _arrive(self) -> None:
        self._opening_at = self.env.now - self.group.shaft.opening
        counts, levels = self.group.counts, self.group.shaft.levels
        counts.stops += 1
        counts.distance += abs(float(levels[self.floor] - levels[self.origin]))
        self._report("stop")

    def _report(self, event: str) -> None:
        if self.group.reports_cars:
            floor = self.group.floor_number(self.floor)
            self.env.emit(event, car=self.label, floor=floor, direction=self.direction, load=len(self.riders))
