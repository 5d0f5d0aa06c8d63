"""Collective control, in which the cars take no notice of each other."""

from scenarios.elevator.building.building import PARK
from scenarios.elevator.simulation.car import Car
from scenarios.elevator.simulation.group import Group


class Collective:
    """Every car serves the calls in its direction in floor order, and turns at the furthest call.

    While cars leave the main entrance full, it counts as a call even when a car that is loading has put its button out.
    """

    compilable = True

    def __init__(self, group: Group) -> None:
        self.group, self.entrance = group, group.landing(group.main_entrance, group.plant.outward)

    def stops(self, car: Car) -> bool:
        return self.group.landing(car.floor, car.direction).lit or not self._has_calls(car, car.direction)

    def heading(self, car: Car) -> int:
        if self._has_calls(car, car.direction):
            return car.direction
        return -car.direction if self._has_calls(car, -car.direction) else PARK

    def _has_calls(self, car: Car, direction: int) -> bool:
        if self.entrance.overflowed and (self.entrance.floor - car.floor) * direction > 0:
            return True
        return any((call.floor - car.floor) * direction > 0 for call in self.group.calls)
