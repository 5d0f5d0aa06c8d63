"""Hand-written controllers. The papers give a sentence for each, so these are reconstructions."""

from __future__ import annotations

from typing import Protocol

from scenarios.elevator.building import DOWN, LOBBY, PARK, UP
from scenarios.elevator.car import Car
from scenarios.elevator.group import Group, Landing


class Controller(Protocol):
    """Made afresh for each hour, as `cls(group)`. A car keeps the rules that passengers expect, whatever it answers."""

    def stops(self, car: Car) -> bool:
        """Whether to stop for `car.call_here()`. Asked only if there is room, and no other car is stopped there."""

    def heading(self, car: Car) -> int:
        """Where an empty car should go from its floor: UP, DOWN or PARK."""


class Collective:
    """Every car serves the calls in its direction in floor order, and turns at the furthest call."""

    def __init__(self, group: Group) -> None:
        self.group = group

    def stops(self, car: Car) -> bool:
        return self.group.landing(car.floor, car.direction).lit or not self._has_calls(car, car.direction)

    def heading(self, car: Car) -> int:
        if self._has_calls(car, car.direction):
            return car.direction
        return -car.direction if self._has_calls(car, -car.direction) else PARK

    def _has_calls(self, car: Car, direction: int) -> bool:
        return any(call.lit and (call.floor - car.floor) * direction > 0 for call in self.group.landings)


class Dispatcher:
    """Empty cars rise to the calls in order of `urgency`, the nearest car to each. Any car takes the other calls that
    it meets. With nothing to do, the cars wait spread over the upper floors.
    """

    def __init__(self, group: Group) -> None:
        self.group = group

    def urgency(self, call: Landing) -> float:
        raise NotImplementedError

    def stops(self, car: Car) -> bool:
        targets, _ = self._assign(car)
        target, call = targets[car.number], car.call_here()
        return call is target if target is not None else call not in targets

    def heading(self, car: Car) -> int:
        targets, unanswered = self._assign(car)
        target = targets[car.number] or unanswered
        building = self.group.building
        home = building.floors - car.number * (building.floors - LOBBY) // building.cars
        floor = home if target is None else target.floor
        return UP if floor > car.floor else DOWN if floor < car.floor else PARK

    def _assign(self, asking: Car) -> tuple[list[Landing | None], Landing | None]:
        """The call that each car is bound for, and the most urgent call that has no car."""
        targets: list[Landing | None] = [None for _ in self.group.cars]
        unanswered = None
        for call in sorted([call for call in self.group.landings if call.lit], key=self.urgency, reverse=True):
            free = [car for car in self.group.cars if targets[car.number] is None and _can_rise_to(car, call, asking)]
            if free:
                targets[max(free, key=lambda car: car.floor).number] = call
            elif unanswered is None:
                unanswered = call
        return targets, unanswered


def _can_rise_to(car: Car, call: Landing, asking: Car) -> bool:
    """A moving car has passed its floor, unless it is asking about that floor now."""
    lowest = car.floor if car.stopped or car is asking else car.floor + 1
    return not car.riders and (car.stopped or car.direction == UP) and lowest <= call.floor


class LongestQueueFirst(Dispatcher):
    """Rising cars go to the call that has waited longest."""

    def urgency(self, call: Landing) -> float:
        return call.age


class HighestUnansweredFloorFirst(Dispatcher):
    """Rising cars go to the highest call."""

    def urgency(self, call: Landing) -> float:
        return call.floor


CONTROLLERS: dict[str, type] = {"collective": Collective, "lqf": LongestQueueFirst, "huff": HighestUnansweredFloorFirst}
