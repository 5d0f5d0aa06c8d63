"""Which car answers which call. The plan is kept from one decision to the next, and improved by local search."""

import math

from scenarios.elevator.building.building import DOWN, UP, ring
from scenarios.elevator.controllers.lookahead.calls import NOBODY, Call
from scenarios.elevator.controllers.lookahead.demand import Demand
from scenarios.elevator.controllers.lookahead.prices import Prices
from scenarios.elevator.controllers.lookahead.routes import Drive, Route
from scenarios.elevator.controllers.lookahead.sight import Cab

FEW_CALLS, SHORT_RUN = 6, 2  # between two cars with more calls than the first, only short runs are exchanged
ROUNDS = 3  # the search looks at no more pairs of cars than this, times the number of cars
ESTIMATES_LAST = 5.0


class DispatchPlan:
    """`calls` has every landing, in ring order, and `lit` has those that are calling."""

    def __init__(self, demand: Demand, prices: Prices) -> None:
        self.sight, self.demand, self.prices, self.drive = demand.sight, demand, prices, Drive(demand, prices)
        self.calls = [Call(estimate, place) for place, estimate in enumerate(demand.estimates)]
        self.routes = [Route(cab, number, self.sight.floors) for number, cab in enumerate(self.sight.cabs)]
        self.lit: list[Call] = []
        self._both: list[Call] = []
        self._kept_start = 0, 0.0, 0, 0
        self._trial: list[Call] = []

    def catch_up(self) -> None:
        """Take in what the sight shows now. `improve` must follow, to place the new calls."""
        is_stale = self.sight.now >= self.demand.updated_at + ESTIMATES_LAST
        if is_stale:
            self.demand.update()
            self.prices.update()
        self.lit.clear()
        for call in self.calls:
            call.pinned = False
            if call.button.lit:
                is_new = call.pressed_at != call.button.pressed_at
                if is_new:
                    call.notice_press()
                call.appraise(self.prices, self.sight.now)
                if is_new or is_stale:
                    call.furthest = self.demand.furthest(call.place, call.people + call.rate * self.prices.unit)
                self.lit.append(call)
        for route in self.routes:
            self._locate(route)

    def note_decision(self, cab: Cab, is_distinct: bool) -> None:
        empty = 0
        for other in self.sight.cabs:
            empty += not other.load
        self.prices.conditions.note_cars(empty, is_distinct, cab.floor / self.sight.floors)

    def call_at(self, floor: int, direction: int) -> Call:
        return self.calls[ring(floor, direction, self.sight.floors)]

    def stop_for(self, route: Route, call: Call) -> None:
        route.start(call.floor, self._time_to_open(route), call.floor, call.direction)
        call.owner, call.pinned = route.number, True

    def go_past(self, route: Route, call: Call) -> None:
        cab = route.cab
        if cab.stopped:
            route.start(cab.floor, 0.0, cab.floor + cab.direction, cab.direction)
            call.pinned = call.pinned and call.owner != route.number

    def improve(self, changed: Route) -> None:
        """Search outward from one route."""
        self._share_out()
        for route in self.routes:
            route.cost, route.is_settled = self.drive.cost(route, route.calls), route is not changed
        for call in self.lit:
            if call.owner == NOBODY:
                self._insert(call)
        for _ in range(ROUNDS):
            for route in self.routes:
                if not route.is_settled:
                    self._settle(route)

    def total(self) -> float:
        """The cost of all the routes, without their biases."""
        total = 0.0
        for route in self.routes:
            total += route.cost - (route.bias if route.calls and not route.cab.buttons else 0.0)
        return total

    def keep(self, route: Route) -> None:
        """Remember the owners, and how this route starts, while something else is tried."""
        self._kept_start = route.floor, route.time, route.edge, route.direction
        for call in self.lit:
            call.kept_owner = call.owner
        for each in self.routes:
            each.kept_cost = each.cost

    def take_back(self, route: Route) -> None:
        """Exchange the plan for the one that was kept."""
        tried = route.floor, route.time, route.edge, route.direction
        route.start(*self._kept_start)
        self._kept_start = tried
        for call in self.lit:
            call.owner, call.kept_owner = call.kept_owner, call.owner
        for each in self.routes:
            each.cost, each.kept_cost = each.kept_cost, each.cost
        self._share_out()

    def _share_out(self) -> None:
        """Make the routes agree with the calls' owners."""
        for route in self.routes:
            route.calls.clear()
        for call in self.lit:
            if call.owner != NOBODY:
                self.routes[call.owner].calls.append(call)

    def _locate(self, route: Route) -> None:
        """A car that is stopping takes whoever is there, whatever the plan."""
        cab = route.cab
        if not cab.stopped:
            route.start(cab.origin, cab.departed_at - self.sight.now, cab.floor + cab.direction, cab.direction)
            return
        goes_on = len(cab.buttons) > 0 and cab.buttons[-1] != cab.floor
        call = self.call_at(cab.floor, cab.direction)
        if not call.button.lit and not cab.buttons:
            call = self.call_at(cab.floor, -cab.direction)
        if call.button.lit and not call.pinned and not (goes_on and cab.load >= cab.capacity):
            self.stop_for(route, call)
        else:
            direction = cab.direction if goes_on else UP if cab.floor < self.sight.floors else DOWN
            route.start(cab.floor, self._time_to_open(route), cab.floor, direction)
        if goes_on and cab.buttons[0] != cab.floor and not route.time:
            route.time = self.drive.load_time  # it is loading, for who knows how long

    def _time_to_open(self, route: Route) -> float:
        cab = route.cab
        return max(cab.departed_at + float(self.drive.flight[cab.origin, cab.floor]) - self.sight.now, 0.0)

    def _insert(self, call: Call) -> None:
        best, least = self.routes[0], math.inf
        for route in self.routes:
            self._trial.clear()
            for other in self.lit:
                if other is call or other.owner == route.number:
                    self._trial.append(other)
            if (extra := self.drive.cost(route, self._trial) - route.cost) < least:
                best, least = route, extra
        call.owner, best.cost, best.is_settled = best.number, best.cost + least, False
        self._share_out()

    def _settle(self, route: Route) -> None:
        route.is_settled = True
        for other in self.routes:
            if other is not route and (route.calls or other.calls) and self._exchange(route, other):
                route.is_settled = other.is_settled = False

    def _exchange(self, one: Route, other: Route) -> bool:
        """Take the calls of two cars in ring order, and find the run of them that it pays most to swap."""
        both = self._both
        both.clear()
        for call in self.lit:
            if call.owner == one.number or call.owner == other.number:
                both.append(call)
        longest = len(both) if len(both) <= FEW_CALLS else SHORT_RUN
        least, start, stop, one_cost, other_cost = one.cost + other.cost - 1e-6, 0, 0, 0.0, 0.0
        for first in range(len(both)):
            for last in range(first, min(first + longest, len(both))):
                if both[last].pinned:
                    break
                mine, theirs = self._cost_swapped(one, first, last), self._cost_swapped(other, first, last)
                if mine + theirs < least:
                    least, start, stop, one_cost, other_cost = mine + theirs, first, last + 1, mine, theirs
        if not stop:
            return False
        for place in range(start, stop):
            both[place].owner = one.number + other.number - both[place].owner
        one.cost, other.cost = one_cost, other_cost
        self._share_out()
        return True

    def _cost_swapped(self, route: Route, first: int, last: int) -> float:
        trial = self._trial
        trial.clear()
        for place, call in enumerate(self._both):
            if (call.owner == route.number) != (first <= place <= last):
                trial.append(call)
        return self.drive.cost(route, trial)
