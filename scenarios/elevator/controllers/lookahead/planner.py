"""Decisions from a plan: each choice that a car has is tried, with the best plan that can be found to follow it."""

import numpy as np

from scenarios.elevator.building.building import UP
from scenarios.elevator.controllers.lookahead.cover import Cover
from scenarios.elevator.controllers.lookahead.demand import Demand
from scenarios.elevator.controllers.lookahead.plan import DispatchPlan
from scenarios.elevator.controllers.lookahead.prices import Prices
from scenarios.elevator.controllers.lookahead.routes import Route
from scenarios.elevator.controllers.lookahead.sight import Cab, Sight
from scenarios.elevator.simulation.counts import OVERDUE


class Planner:
    def __init__(self, sight: Sight, table: np.ndarray) -> None:
        demand = Demand(sight)
        self.sight, self.prices = sight, Prices(table, demand)
        self.plan = DispatchPlan(demand, self.prices)
        self.cover = Cover(self.plan)

    def stops(self, car: int, direction: int) -> bool:
        """Whether a car should take the call in `direction` at the floor that it has reached."""
        plan, route = self.plan, self.plan.routes[car]
        plan.catch_up()
        call = plan.call_at(route.cab.floor, direction)
        plan.go_past(route, call)
        passing = self._cost(route)
        plan.keep(route)
        plan.stop_for(route, call)
        stopping = self._cost(route) + self._reluctance(route.cab, direction)
        if stopping < passing or self.sight.now - call.pressed_at > OVERDUE:
            return True
        plan.take_back(route)
        return False

    def revise(self, car: int) -> None:
        """Bring the plan up to date for an empty car. One that is at rest may set out in either direction."""
        plan, route = self.plan, self.plan.routes[car]
        plan.catch_up()
        plan.improve(route)
        if route.cab.stopped and len(route.calls) > 1:
            plan.keep(route)
            route.start(route.floor, route.time, route.edge, -route.direction)
            if plan.drive.cost(route, route.calls) >= route.cost:
                plan.take_back(route)

    def choose_home(self, car: int) -> None:
        self.plan.routes[car].home = self.cover.home(self.plan.routes[car])

    def _reluctance(self, cab: Cab, direction: int) -> float:
        prices = self.prices
        cost = prices.stopping if direction == cab.direction else prices.turning
        cost += prices.stopping_by_load * 2 * cab.load / cab.capacity
        cost += prices.stopping_by_height * (2 * cab.floor / self.sight.floors - 1)
        cost += prices.stopping_by_calls * min(len(self.plan.lit) / len(self.sight.cabs) - 1, 2.0)
        return cost + prices.stopping_upward * (direction == UP)

    def _cost(self, changed: Route) -> float:
        return self.plan.improve(changed) + self.cover.cost()
