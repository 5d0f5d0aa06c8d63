"""A car: how it moves, and which choices it leaves to the controller (section 8.1.5 of the Jain report)."""

from __future__ import annotations

from typing import TYPE_CHECKING

from simpy.events import ProcessGenerator

from scenarios.elevator.building import DOWN, LOBBY, PARK, UP

if TYPE_CHECKING:
    from scenarios.elevator.controllers import Controller
    from scenarios.elevator.group import Group, Landing
    from scenarios.elevator.passengers import Passenger


class Car:
    """`floor` is the last one that it reached. It is `stopped` from choosing to stop until its doors begin to close."""

    def __init__(self, group: Group, number: int) -> None:
        self.env, self.group, self.building, self.number = group.env, group, group.building, number
        self.floor, self.direction, self.stopped = LOBBY, UP, True
        self.riders: list[Passenger] = []

    def run(self, controller: Controller) -> ProcessGenerator:
        building = self.building
        while True:
            yield from self._let_out()
            yield from self._set_direction(controller)
            yield from self._let_in()
            self.stopped = False
            self._report("depart")
            yield self.env.timeout(building.time_lost_per_stop / 2 + building.floor_time)
            self.floor += self.direction
            while not self._stops_here(controller):
                yield self.env.timeout(building.floor_time)
                self.floor += self.direction
            self.stopped = True
            yield self.env.timeout(building.time_lost_per_stop / 2)
            self._report("stop")

    def call_here(self) -> Landing | None:
        """The lit landing that it could serve at this floor. Only an empty car can turn for one."""
        landing = self.group.landing(self.floor, self.direction)
        if not landing.lit and not self.riders:
            landing = self.group.landing(self.floor, -self.direction)
        return landing if landing.lit else None

    def _stops_here(self, controller: Controller) -> bool:
        if self.floor == LOBBY or self.floor == self.building.floors:
            return True
        if any(rider.destination == self.floor for rider in self.riders):
            return True
        if self._is_free_to_choose() and controller.stops(self):
            return True
        return not self.riders and controller.heading(self) != self.direction

    def _is_free_to_choose(self) -> bool:
        return (
            self.call_here() is not None
            and len(self.riders) < self.building.capacity
            and not any(car.stopped and car.floor == self.floor for car in self.group.cars)
        )

    def _let_out(self) -> ProcessGenerator:
        for rider in [rider for rider in self.riders if rider.destination == self.floor]:
            yield self.env.timeout(rider.time_to_leave)
            self.riders.remove(rider)
            rider.delivered.succeed()

    def _set_direction(self, controller: Controller) -> ProcessGenerator:
        direction = self._next_direction(controller)
        while direction == PARK:
            yield self.group.next_change()
            direction = self._next_direction(controller)
        if direction != self.direction:
            self.direction = direction
            yield self.env.timeout(self.building.turn_time)

    def _next_direction(self, controller: Controller) -> int:
        if self.riders or self.group.landing(self.floor, self.direction).queue:
            return self.direction
        if self.group.landing(self.floor, -self.direction).queue:
            return -self.direction
        heading = controller.heading(self)
        if heading not in (UP, DOWN, PARK):
            raise ValueError(f"a controller's heading must be UP, DOWN or PARK, not {heading}")
        return heading if LOBBY <= self.floor + heading <= self.building.floors else -heading

    def _let_in(self) -> ProcessGenerator:
        landing = self.group.landing(self.floor, self.direction)
        if landing.queue:
            landing.open()
            while landing.queue and len(self.riders) < self.building.capacity:
                rider = landing.queue.popleft()
                self.riders.append(rider)
                rider.called.succeed(self.number)
                yield self.env.timeout(rider.time_to_enter)
            landing.close()

    def _report(self, event: str) -> None:
        if self.group.reports_cars:
            self.env.emit(event, car=self.number, floor=self.floor, direction=self.direction, load=len(self.riders))
