"""Give each passenger to a car. Each car is a group of its own, which serves those whom it has been given."""

from __future__ import annotations

import math
from typing import Any

import sim
from scenarios.elevator.building.building import PARK
from scenarios.elevator.controllers.allocation import cars_for_entrance
from scenarios.elevator.controllers.choices import Candidates, Conditions, Weighted, declare, first_weights
from scenarios.elevator.controllers.collective import Collective
from scenarios.elevator.controllers.destination.forecast import Forecast
from scenarios.elevator.simulation.car import Car
from scenarios.elevator.simulation.counts import Counts
from scenarios.elevator.simulation.group import Group
from scenarios.elevator.simulation.hall import Hall
from scenarios.elevator.simulation.passengers import Passenger
from scenarios.elevator.simulation.plant import Plant

# fmt: off
CAR_MEASURES = (
    "added_time",  # to everyone's destinations, the newcomer's included
    "added_wait", "own_wait", "own_wait_squared", "own_ride", "added_busy", "added_busy_squared", "added_stops",
    "added_stops_by_room", "added_busy_by_room", "added_return", "busy", "stops", "given", "given_squared", "idle",
    "alone", "company", "load",
    "all_time", "all_busy", "all_busy_squared", "all_stops",  # alike for every car, but they tell what to expect
)
# fmt: on
SIZE, SHARED = len(CAR_MEASURES), CAR_MEASURES.index("all_time")
LEAST_TIME = first_weights(CAR_MEASURES, {"added_time": 1.0})
AGENT, MEANING = "assign", "cars for a passenger"
MOST_LOADS = 4  # a car that has been given so many is not offered
MEMORY = 180.0  # seconds, of the arrival rates


class Destinations:
    """Makes the hall in which `chooser` assigns the cars, and each car's own controller."""

    compilable = True

    def __init__(self, chooser: Any) -> None:
        self.chooser = chooser

    @classmethod
    def with_agent(cls, env: sim.Environment, account: sim.Account) -> Destinations:
        return cls(declare(env, AGENT, CAR_MEASURES, account, MEANING))

    @classmethod
    def by_weights(cls, weights: Any = LEAST_TIME) -> Destinations:
        return cls(Weighted(weights))

    def hall(self, env: sim.Environment, plants: list[Plant], counts: Counts) -> Dispatcher:
        return Dispatcher(env, plants, counts, self.chooser)

    def __call__(self, group: Group) -> Assigned:
        return Assigned(group)

    def __repr__(self) -> str:
        return f"<Destinations {self.chooser!r}>"


class Assigned(Collective):
    """With nobody to fetch, a car waits where it is, or at the main entrance if enough people are coming in."""

    def __init__(self, group: Group) -> None:
        super().__init__(group)
        group.asks_before_turning = True

    def heading(self, car: Car) -> int:
        if self.group.calls:
            return super().heading(car)
        hall = self.group.hall
        is_wanted = car.label < cars_for_entrance(hall.entering / hall.rate, len(hall.groups))
        return car.toward(self.group.main_entrance) if is_wanted else PARK


class Dispatcher(Hall):
    def __init__(self, env: sim.Environment, plants: list[Plant], counts: Counts, chooser: Any) -> None:
        super().__init__(env, plants, counts)
        self.unit, self.forecast, self.before = plants[0].unit, Forecast(), [Forecast() for _ in plants]
        self.conditions = Conditions(len(plants), self.unit)
        self.candidates = Candidates(chooser, SIZE, len(plants), self.conditions)
        self.rate, self.entering, self.memory, self.counted_at = 1e-9, 0.0, 30.0, 0.0
        self._offered: list[Group] = []

    def choose(self, groups: list[Group], passenger: Passenger, origin: int, destination: int) -> Group:
        plant = groups[0].plant
        self._count(bool(plant.entering[plant.own_floors[origin]] > 0))
        self._offered.clear()
        self.candidates.measures.fill(0.0)
        for group in self.groups:
            self._measure_all(group.cars[0])
        emptiest, fewest = groups[0], math.inf
        for group in groups:
            car, own_floors = group.cars[0], group.plant.own_floors
            if group.given < MOST_LOADS * car.capacity:
                self._measure(car, int(own_floors[origin]), int(own_floors[destination]))
                self._offered.append(group)
            elif group.given / car.capacity < fewest:
                emptiest, fewest = group, group.given / car.capacity
        return self._offered[self.candidates.choose()] if self._offered else emptiest

    def _count(self, is_entering: bool) -> None:
        """`rate` and `entering` are fading counts, over the fading time `memory`."""
        now = self.env.now
        kept, self.counted_at = math.exp((self.counted_at - now) / MEMORY), now
        self.rate, self.entering = self.rate * kept + 1, self.entering * kept + is_entering
        self.memory = self.memory * kept + MEMORY * (1 - kept)
        fill = 0.0
        for group in self.groups:
            fill += (len(group.cars[0].riders) / group.cars[0].capacity) ** 2 / 2
        self.conditions.update(now, self.rate / self.memory, self.entering / self.memory, self.counts.waiting / 4, fill)

    def _measure_all(self, car: Car) -> None:
        x, before = self.candidates.measures[SHARED:], self.before[car.label]
        if car.group.given < MOST_LOADS * car.capacity:
            before.read(car)
            before.play(car)
        busy = max(before.time, 0.0) / self.unit
        x[0] += before.arrivals / self.unit
        x[1] += busy
        x[2] += busy * busy
        x[3] += before.stops

    def _measure(self, car: Car, origin: int, destination: int) -> None:
        x, unit, before, after = self.candidates.measures, self.unit, self.before[car.label], self.forecast
        after.read(car)
        after.add(origin, destination)
        after.play(car)
        own, busy, given = after.last, max(before.time, 0.0) / unit, before.count / car.capacity
        wait, room, home = own.boards_in / unit, 1 - own.load / car.capacity, car.group.main_entrance
        x[0], x[1] = (after.arrivals - before.arrivals) / unit, (after.waits - before.waits) / unit
        x[2], x[3], x[4] = wait, wait * wait, own.arrives_in / unit - wait
        x[5], x[6], x[7] = after.time / unit - busy, (after.time / unit) ** 2 - busy * busy, after.stops - before.stops
        x[8], x[9] = x[7] * room * min(wait, 2.0), x[5] * room * min(wait, 2.0)
        x[10] = float(car.group.shaft.flight[after.floor, home] - car.group.shaft.flight[before.floor, home]) / unit
        x[11], x[12], x[13], x[14], x[15] = busy, before.stops, given, given * given, before.count == 0
        x[16], x[17], x[18] = own.company == 0, own.company / car.capacity, (1 - room) ** 2
        self.candidates.add()
