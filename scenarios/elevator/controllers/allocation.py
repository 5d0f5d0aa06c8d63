"""Controllers that give each call to one car, which then serves its own calls in floor order."""

import math

from scenarios.elevator.building.building import LOBBY, UP, ring
from scenarios.elevator.simulation.car import Car
from scenarios.elevator.simulation.group import Group
from scenarios.elevator.simulation.landings import Landing

OWN_CALL, TURN = 0.35, 0.15  # how much further off these make a car for `nearest`, as shares of the height
LOBBY_BIAS = 1.3  # the share of the cars that wait at the main entrance, over the share of the passengers who come in


def cars_for_entrance(incoming: float, cars: int) -> int:
    """How many should wait at the main entrance, when this share of the passengers are coming in."""
    return int(LOBBY_BIAS * incoming * cars + 0.5)


class Allocator:
    """`allocate` shares out all the calls again, once a button has changed.

    If it `shares_calls`, a car with riders also takes any call that it meets. That halves the squared wait in a peak.
    """

    compilable = shares_calls = True

    def __init__(self, group: Group) -> None:
        self.group, self.allocated_at = group, -1
        group.asks_before_turning = group.sends_idle_cars = True
        self.own: list[list[Landing]] = [[] for _ in group.cars]
        self.cruise = [float(time) for time in group.shaft.cruise]
        self.stop_time = group.shaft.lost + group.building.dwell_time + 2 * group.load_time

    def allocate(self) -> None:
        raise NotImplementedError

    def home(self, car: Car) -> int:
        """Where it waits: at the main entrance if enough people are coming in, or else spread over the upper floors."""
        group = self.group
        above = len(group.cars) - cars_for_entrance(group.incoming, len(group.cars))
        if car.number >= above:
            return group.main_entrance
        return group.floors - (2 * car.number + 1) * (group.floors - LOBBY) // (2 * above)

    def stops(self, car: Car) -> bool:
        if car.riders and self.shares_calls:
            return True
        self._keep_up()
        call = car.call_here()
        assert call is not None
        if car.stopped:
            return not self._has_calls(car)
        return call in self.own[car.number] and (call.direction == car.direction or not self._has_calls(car))

    def heading(self, car: Car) -> int:
        self._keep_up()
        if self._has_calls(car):
            return car.direction
        if self.own[car.number]:
            return -car.direction
        return car.toward(self.home(car))

    def time_to(self, car: Car, call: Landing) -> float:
        """When it would open there, after the stops for its riders and its own calls that come first."""
        own, cruise, way = self.own[car.number], self.cruise, car.direction
        edge = car.floor if car.stopped else car.floor + way
        time = 0.0 if car.parked else self.stop_time / 2 if car.stopped else -self.stop_time / 3
        if not own and not car.buttons:
            is_behind = not car.stopped and (call.floor - edge) * way < 0
            return time + abs(cruise[call.floor] - cruise[edge]) + self.stop_time * is_behind
        if call.direction == way and (call.floor - edge) * way >= 0 and len(car.riders) < car.capacity:
            for floor in car.buttons:
                time += self.stop_time * ((call.floor - floor) * way > 0 and floor != car.floor)
            for other in own:
                time += self.stop_time * (
                    other.direction == way and (other.floor - edge) * (call.floor - other.floor) > 0
                )
            return time + abs(cruise[call.floor] - cruise[edge])
        return time + self._time_after_turning(car, call, edge)

    def _time_after_turning(self, car: Car, call: Landing, edge: int) -> float:
        way, cruise = car.direction, self.cruise
        turn, second_turn, stops = car.buttons[-1] if car.buttons else edge, call.floor, len(car.buttons)
        for other in self.own[car.number]:
            if other.direction == way and (other.floor - edge) * way >= 0:
                turn, stops = self._further(turn, self._likely_end(other), way), stops + 1 + (not car.buttons)
            elif other.direction != way:
                turn = self._further(turn, other.floor, way)
                if call.direction == way:
                    second_turn, stops = self._further(second_turn, self._likely_end(other), -way), stops + 2
                elif (other.floor - call.floor) * way > 0:
                    stops += 1
        run = abs(cruise[turn] - cruise[edge]) + abs(cruise[second_turn] - cruise[turn])
        return run + abs(cruise[call.floor] - cruise[second_turn]) + stops * self.stop_time

    def _likely_end(self, call: Landing) -> int:
        if (self.group.main_entrance - call.floor) * call.direction > 0:
            return self.group.main_entrance
        return (call.floor + 2 * (self.group.floors if call.direction == UP else LOBBY)) // 3

    def _further(self, one: int, other: int, direction: int) -> int:
        return one if (one - other) * direction > 0 else other

    def _quickest(self, call: Landing) -> Car:
        """A car is handicapped for each call that it would delay. A stop is best made by one that has riders anyway."""
        best, least = self.group.cars[0], math.inf
        for car in self.group.cars:
            handicap = (
                2 * self._calls_after(car, call) - 0.5 * bool(car.riders)
                if self.own[car.number]
                else 0.5 - bool(car.riders)
            )
            if (time := self.time_to(car, call) + self.stop_time * handicap) < least:
                best, least = car, time
        return best

    def _calls_after(self, car: Car, call: Landing) -> int:
        floors, count = self.group.floors, 0
        start, place = ring(car.floor, car.direction, floors), ring(call.floor, call.direction, floors)
        for own in self.own[car.number]:
            other = ring(own.floor, own.direction, floors)
            count += (other > place) != ((other < start) != (place < start))
        return count

    def _has_calls(self, car: Car) -> bool:
        """Whether any of its own are further on."""
        return any((call.floor - car.floor) * car.direction > 0 for call in self.own[car.number])

    def _keep_up(self) -> None:
        if self.allocated_at == self.group.changes:
            return
        self.allocated_at = self.group.changes
        for own in self.own:
            own.clear()
        self.allocate()
        if any(car.parked and len(self.own[car.number]) > 0 for car in self.group.cars):
            self.group.wake_parked_cars()


class EstimatedTimeOfArrival(Allocator):
    """Each call, from the oldest, goes to the car that would reach it first."""

    def allocate(self) -> None:
        for call in self.group.calls:
            self.own[self._quickest(call).number].append(call)


class NearestCar(Allocator):
    """Each call goes to the closest car, favouring one that approaches in the call's direction."""

    def allocate(self) -> None:
        for call in self.group.calls:
            best, least = 0, math.inf
            for car in self.group.cars:
                if (distance := self._distance(car, call)) < least:
                    best, least = car.number, distance
            self.own[best].append(call)

    def _distance(self, car: Car, call: Landing) -> float:
        """In floors. A car that has to turn first counts as being a good way further off."""
        floors, ahead = self.group.floors, (call.floor - car.floor) * car.direction
        distance = abs(ahead) + OWN_CALL * floors * len(self.own[car.number])
        if not car.riders and (car.stopped or ahead > 0):
            return distance
        if ahead >= 1 - car.stopped and call.direction == car.direction and len(car.riders) < car.capacity:
            return distance - 1
        end = car.buttons[-1] if car.buttons else car.floor
        return distance - abs(ahead) + abs(end - car.floor) + abs(end - call.floor) + TURN * floors
