"""Decisions from a plan: each choice that a car has is tried, with the best plan that can be found to follow it."""

from typing import Any

import numpy as np

from scenarios.elevator.building.building import UP
from scenarios.elevator.controllers.choices import Candidates
from scenarios.elevator.controllers.lookahead.calls import Call
from scenarios.elevator.controllers.lookahead.cover import Cover
from scenarios.elevator.controllers.lookahead.demand import Demand
from scenarios.elevator.controllers.lookahead.outlook import ANSWER_MEASURES, STOP_MEASURES, Outlook
from scenarios.elevator.controllers.lookahead.parking import Parking
from scenarios.elevator.controllers.lookahead.plan import DispatchPlan
from scenarios.elevator.controllers.lookahead.prices import Prices
from scenarios.elevator.controllers.lookahead.routes import Route
from scenarios.elevator.controllers.lookahead.sight import Cab, Sight
from scenarios.elevator.simulation.counts import OVERDUE

SIDE_ENTRANCE_WAIT = 2.5  # units of time
CLEAR_CASE = 12.0  # squared units. A plan that is so much cheaper is simply taken, so no weights can starve a call


class Planner:
    """`choosers` choose whether a car stops, whether an empty one answers calls, and where an idle one parks."""

    def __init__(self, sight: Sight, table: np.ndarray, choosers: list[Any]) -> None:
        demand = Demand(sight)
        self.sight, self.prices = sight, Prices(table, demand)
        self.plan = DispatchPlan(demand, self.prices)
        self.stopping = Candidates(choosers[0], STOP_MEASURES, 0, 2, self.prices.conditions)
        self.answering = Candidates(choosers[1], ANSWER_MEASURES, 0, 2, self.prices.conditions)
        self.outlook = Outlook(Cover(self.plan))
        self.parking = Parking(self.outlook, choosers[2])

    def stops(self, car: int, direction: int) -> bool:
        """Whether a car should take the call in `direction` at the floor that it has reached."""
        plan, route = self.plan, self.plan.routes[car]
        plan.catch_up()
        self.parking.note_overflows()
        call = plan.call_at(route.cab.floor, direction)
        plan.go_past(route, call)
        plan.improve(route)
        if direction != route.cab.direction and self._can_wait(route, call):
            return False
        plan.note_decision(route.cab, not route.cab.load)
        passing = self._measure(self.stopping, 0.0)
        self.stopping.add()
        plan.keep(route)
        plan.stop_for(route, call)
        plan.improve(route)
        stopping = self._measure(self.stopping, self._reluctance(route.cab, direction))
        self.outlook.note_stop(self.stopping.measures, route, direction)
        self.stopping.add()
        # A plan gives a call to one car, so it does not see that a crowd at an entrance needs every place there is.
        is_needed = call.is_entrance and route.cab.load > 0 and self.parking.is_entrance_short_of_cars()
        if is_needed or self.sight.now - call.pressed_at > OVERDUE:
            self.stopping.clear()
            return True
        if abs(stopping - passing) > CLEAR_CASE:
            self.stopping.clear()
            stops = stopping < passing
        else:
            stops = self.stopping.choose() == 1
        if not stops:
            plan.take_back(route)
        return stops

    def revise(self, car: int) -> None:
        """Bring the plan up to date for an empty car, and choose whether it is to have calls."""
        plan, route = self.plan, self.plan.routes[car]
        route.bias = 0.0
        plan.catch_up()
        self.parking.note_overflows()
        self._improve(route)
        if self.prices.latitude <= 0 or not plan.lit:
            return
        had_calls = len(route.calls) > 0
        plan.keep(route)
        bias = route.bias = self.prices.latitude if had_calls else -self.prices.latitude
        self._improve(route)
        is_different = had_calls != (len(route.calls) > 0)
        if is_different:
            plan.note_decision(route.cab, route.cab.stopped)
            self._offer(route)
        plan.take_back(route)
        route.bias = 0.0
        if is_different:
            self._offer(route)
            if self.answering.choose() == 0:
                plan.take_back(route)
                route.bias = bias

    def target(self, car: int) -> int:
        """The floor that an empty car should make for."""
        route = self.plan.routes[car]
        if not route.calls:
            return route.home
        return self.parking.main_entrance if self._can_wait(route, route.first_call()) else route.first_call().floor

    def _can_wait(self, route: Route, call: Call) -> bool:
        """While cars are short, one that turned at a side entrance would spend a round trip on a few people."""
        is_on_the_way = (self.parking.main_entrance - call.floor) * call.direction < 0 and not route.cab.load
        is_young = self.sight.now - call.pressed_at < SIDE_ENTRANCE_WAIT * self.prices.unit
        return call.is_entrance and is_on_the_way and is_young and self.parking.is_entrance_short_of_cars()

    def choose_home(self, car: int) -> None:
        self.plan.routes[car].home = self.parking.home(self.plan.routes[car])

    def _improve(self, route: Route) -> None:
        """A car that is at rest may set out in either direction."""
        self.plan.improve(route)
        if route.cab.stopped and len(route.calls) > 1:
            route.start(route.floor, route.time, route.edge, -route.direction)
            if (cost := self.plan.drive.cost(route, route.calls)) < route.cost:
                route.cost = cost
            else:
                route.start(route.floor, route.time, route.edge, -route.direction)

    def _measure(self, candidates: Candidates, extra: float) -> float:
        cost = candidates.measures[0] = self.outlook.cost() + extra / (self.prices.unit * self.prices.unit)
        if not candidates.is_plain:
            self.outlook.measure(candidates.measures, cost)
        return cost

    def _offer(self, route: Route) -> None:
        self._measure(self.answering, 0.0)
        self.outlook.note_answer(self.answering.measures, route)
        self.answering.add()

    def _reluctance(self, cab: Cab, direction: int) -> float:
        prices = self.prices
        cost = prices.stopping if direction == cab.direction else prices.turning
        cost += prices.stopping_by_load * 2 * cab.load / cab.capacity
        cost += prices.stopping_by_height * (2 * cab.floor / self.sight.floors - 1)
        cost += prices.stopping_by_calls * min(len(self.plan.lit) / len(self.sight.cabs) - 1, 2.0)
        return cost + prices.stopping_upward * (direction == UP)
