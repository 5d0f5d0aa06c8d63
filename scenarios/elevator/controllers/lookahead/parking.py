"""The floors at which an idle car could wait, and the measures by which one is chosen."""

import math
from typing import Any

import numpy as np

from scenarios.elevator.building.building import LOBBY
from scenarios.elevator.controllers.choices import Candidates
from scenarios.elevator.controllers.lookahead.calls import Call
from scenarios.elevator.controllers.lookahead.demand import ENTERING
from scenarios.elevator.controllers.lookahead.outlook import PLAN_MEASURES, Outlook
from scenarios.elevator.controllers.lookahead.routes import Route

PARKING_FLOORS = 10  # in a taller building only so many are tried, besides those by an entrance, and the car's own
SHORT_OF_CARS = 15  # units of time, after a car has left people at an entrance
MOSTLY_INCOMING, SCARCE = 0.7, 0.25
SCALE = 6.0  # by which means over the next call are multiplied, so that floors differ by about as much in each measure
# Where each kind of measure begins. The first of all is the cost, as the planner reckons it. The entrances have the
# first five of those for the landings, and then their supplies.
LANDINGS, ENTRANCES, SUPPLIES, FLOOR, FLOOR_MEASURES = 1, 10, 15, 19, 33


class Parking:
    def __init__(self, outlook: Outlook, chooser: Any) -> None:
        cover = self.cover = outlook.cover
        self.outlook, self.plan, self.prices, self.flight = outlook, cover.plan, cover.prices, cover.drive.flight
        plant, top = self.plan.sight.plant, cover.floors
        self.main_entrance, self.entering, self.floors = plant.main_entrance, plant.entering, [plant.main_entrance]
        for floor in range(top, LOBBY - 1, -1):
            is_tried = plant.entering[floor] > 0 or floor == plant.main_entrance + plant.outward
            if floor != plant.main_entrance and (is_tried or (top - floor) % (1 + (top - 1) // PARKING_FLOORS) == 0):
                self.floors.append(floor)
        most, self.usual = len(self.floors) + 1, len(self.floors)
        self.candidates = Candidates(chooser, FLOOR_MEASURES, PLAN_MEASURES, most, self.prices.conditions)
        self._measures, self._times = np.zeros((most, FLOOR_MEASURES)), [0.0]
        self._landings: list[Call] = []
        self._entrances: list[Call] = []
        self._offered: list[int] = []
        self._overflowed_at = -math.inf

    def home(self, idle: Route) -> int:
        """A car that waits its turn at an entrance pays back too late to be learned.

        So if the planner would send it there, it may only be held close by, to keep the cars apart, and only if
        they are scarce.
        """
        if self.is_entrance_short_of_cars():
            return self.main_entrance
        candidates, floors, cab = self.candidates, self.floors, idle.cab
        del floors[self.usual :]
        if cab.floor not in floors:
            floors.append(cab.floor)
        self.cover.leave_out(idle)
        self._landings.clear()
        self._entrances.clear()
        for call in self.cover.likely:
            (self._entrances if call.is_entrance else self._landings).append(call)
        cheapest = 0
        for place, floor in enumerate(floors):
            x, travel = self._measures[place], self.cover.time_from_start(idle, floor)
            self._measure_landings(x[LANDINGS:], self._landings, floor, travel)
            self._measure_landings(x[ENTRANCES:], self._entrances, floor, 0.0)
            x[0] = self._cost(x, floor, travel)
            cheapest = place if x[0] < self._measures[cheapest, 0] else cheapest
        is_needed = self.entering[floors[cheapest]] > 0
        if candidates.is_plain or (is_needed and self.prices.conditions.scarcity < SCARCE):
            return floors[cheapest]
        return self._choose(idle, floors[cheapest] if is_needed else 0)

    def _choose(self, idle: Route, near: int) -> int:
        candidates, x = self.candidates, self.candidates.measures
        self._foresee_supplies(idle)
        if not candidates.is_fixed:
            self.outlook.measure(candidates.background, self.outlook.cost())
        self.plan.note_decision(idle.cab, idle.cab.stopped)
        self._offered.clear()
        for place, floor in enumerate(self.floors):
            if not near or abs(floor - near) <= 1:
                x[:] = self._measures[place]
                self._measure_floor(x[FLOOR:], idle, floor, self.cover.time_from_start(idle, floor))
                candidates.add()
                self._offered.append(floor)
        return self._offered[candidates.choose()]

    def note_overflows(self) -> None:
        for call in self.plan.lit:
            if call.is_entrance and call.button.overflowed:
                self._overflowed_at = self.plan.sight.now

    def is_entrance_short_of_cars(self) -> bool:
        """Holding a car back keeps the cars apart, but the capacity that it loses shows too late to be learned."""
        is_recent = self.plan.sight.now - self._overflowed_at < SHORT_OF_CARS * self.prices.unit
        return is_recent and self.plan.demand.streams[ENTERING].rate > MOSTLY_INCOMING * self.prices.arrivals

    def _cost(self, x: np.ndarray, floor: int, travel: float) -> float:
        prices, unit = self.prices, self.prices.unit
        cost = x[LANDINGS + 1] + prices.taken * (x[LANDINGS + 2] - x[LANDINGS + 1])
        cost += x[ENTRANCES + 1] + prices.taken_at_entrance * (x[ENTRANCES + 2] - x[ENTRANCES + 1])
        own = prices.travel * travel - prices.height * floor - prices.entrance_floor * (floor == self.main_entrance)
        return float((cost + prices.entrance_pull / unit * x[ENTRANCES + 3]) / SCALE + own / (unit * unit))

    def _measure_landings(self, x: np.ndarray, calls: list[Call], floor: int, travel: float) -> None:
        """Means over the next call, of how soon the first and the second car could be there."""
        flight, per_second, each = self.flight[floor], self.outlook.per_second, SCALE / self.prices.arrivals
        firsts = squares = seconds = distance = gain = fetch_gain = late_gain = inward = 0.0
        for call in calls:
            time, share = float(flight[call.floor]) * per_second, call.estimate.rate * each
            other = call.first * per_second
            first, second = min(time, other), min(max(time, other), call.second * per_second, 2.0)
            firsts, squares = firsts + share * first, squares + share * first * first
            seconds, distance = seconds + share * second * second, distance + share * time
            gain += share * min(other - first, 0.5)
            fetch_gain += share * min(max(call.fetch * per_second - time, 0.0), 2.0)
            late_gain += share * min(max(other - time - travel * per_second / 2, 0.0), 2.0)
            inward += share * ((call.floor - floor) * call.direction >= 0)  # it could be taken with no turn
        x[0], x[1], x[2], x[3], x[4] = firsts, squares, seconds, distance, gain
        x[5], x[6], x[7], x[8] = fetch_gain, late_gain, inward / 4, inward * inward / (4 * SCALE)

    def _foresee_supplies(self, idle: Route) -> None:
        """For each floor: how short of cars the entrances would be, how unevenly they would come, and how close."""
        for place in range(len(self.floors)):
            self._measures[place][SUPPLIES:FLOOR].fill(0.0)
        times, unit = self._times, self.prices.unit
        for call in self._entrances:
            share = call.estimate.rate / self.prices.arrivals
            if share < 0.05:
                continue
            self.cover.note_supply(call, idle)
            for place, floor in enumerate(self.floors):
                own, supply = float(self.flight[floor, call.floor]), self._measures[place][SUPPLIES:]
                times.clear()
                for time in self.cover.supply:
                    times.append(time)
                    supply[2] += share * max(1 - 2 * abs(time - own) / unit, 0.0)
                    supply[3] += share * (own == time == 0)
                self.cover.insert(times, own)
                supply[0] += SCALE * self.cover.shortage(call, times) / (self.prices.arrivals * unit * unit)
                supply[1] += share * self.cover.unevenness(times)

    def _measure_floor(self, x: np.ndarray, idle: Route, floor: int, travel: float) -> None:
        per_second, cab, is_main = self.outlook.per_second, idle.cab, floor == self.main_entrance
        height, way = 2 * floor / idle.floors - 1, floor - cab.floor
        x[0], x[1], x[2], x[3] = travel * per_second, height, height * height, floor == idle.home
        x[4], x[5] = is_main, not is_main and self.entering[floor] > 0
        x[6], x[7], x[8] = way > 0, way < 0, way * cab.direction < 0
        shared = near = sooner = 0.0
        for route in self.plan.routes:
            if route is not idle and route.is_idle() and not is_main:
                shared = max(shared, float(route.home == floor))
                near += max(1 - 4 * abs(route.home - floor) / idle.floors, 0.0)
        for call in self.plan.lit:
            sooner += max(call.answered_in - float(self.flight[floor, call.floor]), 0.0) * per_second
        x[9], x[10], x[11] = shared, near, SCALE * sooner / len(self.plan.routes)
        x[12], x[13] = abs(floor - self.main_entrance) == 1, floor == idle.floors
