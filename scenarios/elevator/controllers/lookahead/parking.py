"""The floors at which an idle car could wait, and the features by which one is chosen."""

import math
from typing import Any

import numpy as np

from scenarios.elevator.building.building import LOBBY
from scenarios.elevator.controllers.choices import Candidates
from scenarios.elevator.controllers.lookahead.cover import Cover
from scenarios.elevator.controllers.lookahead.demand import ENTERING
from scenarios.elevator.controllers.lookahead.routes import Route

PARKING_FLOORS = 16  # in a taller building, only so many are tried, besides the entrances
SHORT_OF_CARS = 15  # units of time, after a car has left people at an entrance
MOSTLY_INCOMING, ALL_INCOMING = 0.7, 0.9
# fmt: off
FLOOR_MEASURES = (
    "cost",  # as the planner reckons it
    "first", "first_squared", "second_squared", "distance",
    "entrance_first", "entrance_first_squared", "entrance_second_squared", "entrance_distance", "supply",
    "travel", "moving", "height", "main_entrance", "other_entrance", "shared", "unchanged", "near_calls",
    "first_squared_by_height", "height_squared", "entrance_gaps", "entrance_crowd",
    "plan_cost", "idle_cars",  # alike for every floor, but they tell a learner what to expect
)
# fmt: on
SIZE = len(FLOOR_MEASURES)


class Parking:
    def __init__(self, cover: Cover, chooser: Any) -> None:
        self.cover, self.plan, self.prices, self.flight = cover, cover.plan, cover.prices, cover.drive.flight
        plant, top = self.plan.sight.plant, cover.floors
        self.main_entrance, self.entering, self.floors = plant.main_entrance, plant.entering, [plant.main_entrance]
        for floor in range(top, LOBBY - 1, -1):
            is_tried = plant.entering[floor] > 0 or (top - floor) % (1 + (top - 1) // PARKING_FLOORS) == 0
            if is_tried and floor != plant.main_entrance:
                self.floors.append(floor)
        self.candidates = Candidates(chooser, SIZE, len(self.floors), self.prices.conditions)
        self._supplies, self._times = np.zeros((len(self.floors), 3)), [0.0]
        self._overflowed_at = -math.inf

    def home(self, idle: Route) -> int:
        if self.is_entrance_short_of_cars() or self._is_light_up_peak():
            return self.main_entrance
        self.cover.leave_out(idle)
        self._foresee_supplies(idle)
        x, unit = self.candidates.measures, self.prices.unit
        cost, idle_cars = 0.0, 0
        for route in self.plan.routes:
            cost, idle_cars = cost + route.cost, idle_cars + route.is_idle()
        for place, floor in enumerate(self.floors):
            x.fill(0.0)
            self._measure_cover(x, floor)
            x[9], x[20], x[21] = self._supplies[place, 0], self._supplies[place, 1], self._supplies[place, 2]
            self._measure_floor(x, idle, floor)
            x[-2], x[-1] = cost / (unit * unit), idle_cars / len(self.plan.routes)
            self.candidates.add()
        return self.floors[self.candidates.choose()]

    def note_overflows(self) -> None:
        for call in self.plan.lit:
            if call.is_entrance and call.button.overflowed:
                self._overflowed_at = self.plan.sight.now

    def is_entrance_short_of_cars(self) -> bool:
        """Holding a car back keeps the cars apart, but the capacity that it loses shows too late to be learned."""
        is_recent = self.plan.sight.now - self._overflowed_at < SHORT_OF_CARS * self.prices.unit
        return is_recent and self.plan.demand.streams[ENTERING].rate > MOSTLY_INCOMING * self.prices.arrivals

    def _is_light_up_peak(self) -> bool:
        """With so few to gather, holding a car back gains nothing."""
        entering = self.plan.demand.streams[ENTERING].rate
        return entering > ALL_INCOMING * self.prices.arrivals and entering * self.prices.unit < len(self.plan.routes)

    def _foresee_supplies(self, idle: Route) -> None:
        """For each floor: how short of cars the entrances would be, how unevenly they would come, and how close."""
        self._supplies.fill(0.0)
        times, unit = self._times, self.prices.unit
        for call in self.cover.likely:
            if not call.is_entrance:
                continue
            self.cover.note_supply(call, idle)
            share = call.estimate.rate / self.prices.arrivals
            for place, floor in enumerate(self.floors):
                own, supply = float(self.flight[floor, call.floor]), self._supplies[place]
                times.clear()
                for time in self.cover.supply:
                    times.append(time)
                    supply[2] += share * max(1 - 2 * abs(time - own) / unit, 0.0)
                self.cover.insert(times, own)
                supply[0] += self.cover.shortage(call, times) / (self.prices.arrivals * unit * unit)
                for later in range(1, len(times)):
                    supply[1] += share * min((times[later] - times[later - 1]) / unit, 2.0) ** 2

    def _measure_cover(self, x: np.ndarray, floor: int) -> None:
        """Means over the next call, of how soon the first and the second car could be there."""
        prices, flight, unit = self.prices, self.flight[floor], self.prices.unit
        for call in self.cover.likely:
            time, share = float(flight[call.floor]), call.estimate.rate / prices.arrivals
            first = min(time, call.first) / unit
            second = min(max(time, call.first), call.second, 2 * unit) / unit
            part = 5 if call.is_entrance else 1
            x[part] += share * first
            x[part + 1] += share * first * first
            x[part + 2] += share * second * second
            x[part + 3] += share * time / unit
            x[18] += (part == 1) * share * first * first * (2 * call.floor / self.cover.floors - 1)
        x[0] = x[2] + prices.taken * (x[3] - x[2]) + x[6] + prices.taken_at_entrance * (x[7] - x[6])
        x[0] += prices.entrance_pull / unit * x[8]

    def _measure_floor(self, x: np.ndarray, idle: Route, floor: int) -> None:
        prices, unit = self.prices, self.prices.unit
        travel, is_main = self.cover.time_from_start(idle, floor), floor == self.main_entrance
        x[0] += (prices.travel * travel - prices.height * floor - prices.entrance_floor * is_main) / (unit * unit)
        x[10], x[11], x[12] = travel / unit, not idle.cab.stopped or floor != idle.floor, floor / idle.floors
        x[13], x[14], x[16] = is_main, not is_main and self.entering[floor] > 0, floor == idle.home
        x[19] = (2 * x[12] - 1) ** 2
        for route in self.plan.routes:
            if route is not idle and route.is_idle() and route.home == floor and not is_main:
                x[15] = 1.0
        for call in self.plan.lit:
            x[17] += max(call.answered_in - float(self.flight[floor, call.floor]), 0.0) / unit / len(self.plan.routes)
