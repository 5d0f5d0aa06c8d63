"""Give each passenger to a car. Each car is a group of its own, which serves those whom it has been given."""

from __future__ import annotations

import math
from typing import Any

import sim
from scenarios.elevator.building.building import PARK
from scenarios.elevator.controllers.allocation import cars_for_entrance
from scenarios.elevator.controllers.choices import Candidates, Conditions, declare
from scenarios.elevator.controllers.collective import Collective
from scenarios.elevator.controllers.destination.forecast import Forecast
from scenarios.elevator.simulation.car import Car
from scenarios.elevator.simulation.counts import Counts
from scenarios.elevator.simulation.group import Group
from scenarios.elevator.simulation.hall import Hall
from scenarios.elevator.simulation.passengers import Passenger
from scenarios.elevator.simulation.plant import Plant

MEASURES, BACKGROUND = 27, 7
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
        return cls(declare(env, AGENT, (MEASURES, BACKGROUND), account, MEANING))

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
        hall, peers = self.group.hall, self.group.plant.peers
        wanted = cars_for_entrance(hall.entering / hall.rate, len(peers))
        is_wanted = wanted >= len(peers) or car.label < peers[wanted]
        return car.toward(self.group.main_entrance) if is_wanted else PARK


class Dispatcher(Hall):
    def __init__(self, env: sim.Environment, plants: list[Plant], counts: Counts, chooser: Any) -> None:
        super().__init__(env, plants, counts)
        self.unit, self.forecast, self.before = plants[0].unit, Forecast(), [Forecast() for _ in plants]
        self.conditions = Conditions(plants[0], len(plants))
        self.candidates = Candidates(chooser, MEASURES, BACKGROUND, len(plants), self.conditions)
        self.rate, self.entering, self.outward, self.memory, self.counted_at = 1e-9, 0.0, 0.0, 30.0, 0.0
        self._offered: list[Group] = []

    def choose(self, groups: list[Group], passenger: Passenger, origin: int, destination: int) -> Group:
        plant = groups[0].plant
        is_entering = bool(plant.entering[plant.own_floors[origin]] > 0)
        self._count(is_entering, not is_entering and (destination - origin) * (origin - self.main_entrance) > 0)
        self._offered.clear()
        self.candidates.background.fill(0.0)
        free = 0
        for group in self.groups:
            self._measure_all(group.cars[0])
            free += not group.given
        self.conditions.note_cars(free, is_entering, max(origin, destination) / (len(plant.own_floors) - 1))
        emptiest, fewest = groups[0], math.inf
        for group in groups:
            car, own_floors = group.cars[0], group.plant.own_floors
            if group.given < MOST_LOADS * car.capacity:
                self._measure(car, int(own_floors[origin]), int(own_floors[destination]))
                self._offered.append(group)
            elif group.given / car.capacity < fewest:
                emptiest, fewest = group, group.given / car.capacity
        return self._offered[self.candidates.choose()] if self._offered else emptiest

    def _count(self, is_entering: bool, is_outward: bool) -> None:
        """`rate`, `entering` and `outward` are fading counts, over the fading time `memory`."""
        now = self.env.now
        kept, self.counted_at = math.exp((self.counted_at - now) / MEMORY), now
        self.rate, self.entering = self.rate * kept + 1, self.entering * kept + is_entering
        self.outward, self.memory = self.outward * kept + is_outward, self.memory * kept + MEMORY * (1 - kept)
        fill, each = 0.0, 1 / self.memory
        for group in self.groups:
            share = min(group.given / group.cars[0].capacity, 2.0)
            fill += share * share / 4
        rates = self.rate * each, self.entering * each, self.outward * each
        self.conditions.update(now, *rates, self.counts.waiting / 4, fill)
        # Lost capacity shows too late to be learned, so the corrections fade as the queues outgrow the cars.
        self.conditions.scarcity *= min(max(3 - 2 * self.counts.waiting / self.counts.room, 0.0), 1.0)

    def _measure_all(self, car: Car) -> None:
        x, before = self.candidates.background, self.before[car.label]
        if car.group.given < MOST_LOADS * car.capacity:
            before.read(car)
            before.play(car)
        busy, back = max(before.time, 0.0) / self.unit, self._back(car, before)
        x[0] += before.arrivals / self.unit
        x[1] += busy
        x[2] += busy * busy
        x[3] += before.stops
        x[4] += back
        x[5] += car.group.given
        x[6] += before.waits / self.unit

    def _back(self, car: Car, forecast: Forecast) -> float:
        """When it could be at the main entrance, with everyone delivered."""
        flight = float(car.group.shaft.flight[forecast.floor, car.group.main_entrance])
        return (max(forecast.time, 0.0) + flight) / self.unit

    def _measure(self, car: Car, origin: int, destination: int) -> None:
        x, unit, before, after = self.candidates.measures, self.unit, self.before[car.label], self.forecast
        after.read(car)
        after.add(origin, destination)
        after.play(car)
        own, busy, given = after.last, max(before.time, 0.0) / unit, before.count / car.capacity
        wait, fill, done = own.boards_in / unit, own.load / car.capacity, after.time / unit
        back, later, stops = self._back(car, before), self._back(car, after), after.stops - before.stops
        joining = (1 - fill) * min(wait, 2.0)  # how many more could yet share the trip
        x[0], x[1] = (after.arrivals - before.arrivals) / unit, (after.waits - before.waits) / unit
        x[2], x[3], x[4] = wait, wait * wait / 4, own.arrives_in / unit - wait
        x[5], x[6], x[7] = done - busy, (done * done - busy * busy) / 4, stops
        x[8], x[9], x[10], x[11] = stops * joining, (done - busy) * joining, later - back, (later - back) * joining
        x[12], x[13], x[14], x[15], x[16] = busy, before.stops / 4, given, given * given, before.count == 0
        x[17], x[18], x[19], x[20] = own.company == 0, own.company / car.capacity, fill * fill, joining
        x[21], x[22], x[23] = min(wait, 1.0), stops * fill, own.load + 1 == car.capacity
        x[24], x[25], x[26] = (later * later - back * back) / 4, back, after.gap_to_others(origin) / car.group.floors
        self.candidates.add()
