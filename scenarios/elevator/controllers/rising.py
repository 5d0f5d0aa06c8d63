"""Controllers for down-peak traffic, which choose the call that each rising car goes for."""

from scenarios.elevator.building.building import LOBBY, UP
from scenarios.elevator.simulation.car import Car
from scenarios.elevator.simulation.group import Group
from scenarios.elevator.simulation.landings import Landing


class Dispatcher:
    """Empty cars rise to the calls in order of urgency, the nearest car to each. Any car takes the other calls that
    it meets. With nothing to do, the cars wait spread over the upper floors.
    """

    compilable = True

    def __init__(self, group: Group) -> None:
        self.group, group.sends_idle_cars = group, True
        self.ranked: list[Landing] = []
        self.ranked_at = -1
        self.free: list[Car] = []
        self.target: Landing | None = None  # of the car that is asking
        self.unanswered: Landing | None = None  # the most urgent call that has no car

    def comes_before(self, call: Landing, other: Landing) -> bool:
        raise NotImplementedError

    def stops(self, car: Car) -> bool:
        call = car.call_here()
        is_taken = self._assign(car, call)
        return call is self.target if self.target is not None else not is_taken

    def heading(self, car: Car) -> int:
        floors = self.group.floors
        floor = floors - car.number * (floors - LOBBY) // len(self.group.cars)
        if self.group.calls:
            self._assign(car, None)
            if (target := self.target or self.unanswered) is not None:
                floor = target.floor
        return car.toward(floor)

    def _assign(self, asking: Car, wanted: Landing | None) -> bool:
        """Hand out calls until `asking` has its `target`. Return whether another car took the call `wanted`."""
        self._rank()
        free, is_taken = self.free, False
        free.clear()
        for car in self.group.cars:
            if not car.riders and (car.stopped or car.direction == UP):
                free.append(car)
        self.target = self.unanswered = None
        for call in self.ranked:
            place = self._nearest_below(call, asking)
            if place < 0:
                self.unanswered = self.unanswered or call
                if not free:
                    break
            elif free.pop(place) is asking:
                self.target = call
                break
            elif call is wanted:
                is_taken = True
        return is_taken

    def _nearest_below(self, call: Landing, asking: Car) -> int:
        """Its place among the free cars, or -1. A moving car has passed its floor, unless it is asking about it now."""
        nearest, highest = -1, 0
        for place, car in enumerate(self.free):
            if highest < car.floor <= (call.floor if car.stopped or car is asking else call.floor - 1):
                nearest, highest = place, car.floor
        return nearest

    def _rank(self) -> None:
        if self.ranked_at == self.group.changes:
            return
        self.ranked_at, ranked = self.group.changes, self.ranked
        ranked.clear()
        for call in self.group.calls:
            place = len(ranked)
            ranked.append(call)
            while place and self.comes_before(call, ranked[place - 1]):
                ranked[place] = ranked[place - 1]
                place -= 1
            ranked[place] = call


class LongestQueueFirst(Dispatcher):
    """Rising cars go to the call that has waited longest."""

    def comes_before(self, call: Landing, other: Landing) -> bool:
        return call.pressed_at == other.pressed_at and call.number < other.number  # they come oldest first


class HighestUnansweredFloorFirst(Dispatcher):
    """Rising cars go to the highest call."""

    def comes_before(self, call: Landing, other: Landing) -> bool:
        return call.floor > other.floor or (call.floor == other.floor and call.direction == UP)
