"""Decisions from a plan: each choice that a car has is tried, with the best plan that can be found to follow it."""

from __future__ import annotations

import numpy as np

from scenarios.elevator.ledger import OVERDUE
from scenarios.elevator.lookahead.cover import Cover
from scenarios.elevator.lookahead.demand import Demand
from scenarios.elevator.lookahead.plan import Plan
from scenarios.elevator.lookahead.prices import Prices
from scenarios.elevator.lookahead.routes import Route
from scenarios.elevator.lookahead.sight import Sight


class Planner:
    def __init__(self, sight: Sight, table: np.ndarray) -> None:
        demand = Demand(sight)
        self.sight, self.prices = sight, Prices(table, demand)
        self.plan = Plan(demand, self.prices)
        self.cover = Cover(self.plan)

    def stops(self, car: int, direction: int) -> bool:
        """Whether a car should stop for the call in `direction` at the floor that it has reached."""
        plan, route = self.plan, self.plan.routes[car]
        plan.catch_up()
        call = plan.call_at(route.cab.floor, direction)
        passing = plan.improve(route) + self.cover.cost()
        for other in plan.lit:
            other.kept_owner = other.owner
        plan.stop_for(route, call)
        stopping = plan.improve(route) + self.cover.cost()
        stopping += self.prices.stopping if route.cab.load else self.prices.turning
        if stopping < passing or self.sight.now - call.pressed_at > OVERDUE:
            return True
        for other in plan.lit:
            other.owner = other.kept_owner
        plan.share_out()
        plan.locate(route)
        return False

    def revise(self, car: int) -> None:
        """Bring the plan up to date for an empty car. One that is at rest may set out in either direction."""
        plan, route = self.plan, self.plan.routes[car]
        plan.catch_up()
        plan.improve(route)
        if route.cab.stopped and len(route.calls) > 1:
            self._set_out_the_better_way(route)

    def choose_home(self, car: int) -> None:
        self.plan.routes[car].home = self.cover.home(self.plan.routes[car])

    def _set_out_the_better_way(self, route: Route) -> None:
        route.start(route.floor, route.time, route.edge, -route.direction)
        if self.plan.drive.cost(route, route.calls) >= route.cost:
            route.start(route.floor, route.time, route.edge, -route.direction)
