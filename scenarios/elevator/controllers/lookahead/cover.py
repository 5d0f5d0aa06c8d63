"""How well a plan leaves the cars placed for the calls that are yet to come."""

import math

from scenarios.elevator.controllers.lookahead.calls import Call
from scenarios.elevator.controllers.lookahead.plan import DispatchPlan
from scenarios.elevator.controllers.lookahead.routes import Route

RARE = 0.02  # a landing is left out if its arrivals in a typical wait, times the number of floors, are fewer
MOST_SUPPLIED = 8


class Cover:
    def __init__(self, plan: DispatchPlan) -> None:
        self.plan, self.prices, self.drive, self.floors = plan, plan.prices, plan.drive, plan.sight.floors
        self.likely: list[Call] = []
        self.supply = [0.0]

    def cost(self) -> float:
        """A price on when the first and the second car could be at each landing, after any that is to answer it."""
        self._reset()
        for route in self.plan.routes:
            self.drive.trace(route)
        for route in self.plan.routes:
            self._offer(route)
        prices, total = self.prices, 0.0
        for call in self.likely:
            first, second = call.first, min(call.second, call.first + 4 * prices.unit)
            if call.button.lit:
                cost = first * (prices.next + first * prices.next_squared) + second * prices.next_but_one
            else:
                cost = first * (prices.first + first * prices.first_squared)
                cost += second * (prices.second + second * prices.second_squared)
            total += cost * call.estimate.rate * (prices.entrance_cover if call.is_entrance else 1.0)
        return total

    def leave_out(self, idle: Route) -> None:
        """Note how soon the other cars could be at each landing, with the idle ones at their homes."""
        self._reset()
        for route in self.plan.routes:
            if not route.is_idle():
                self.drive.trace(route)
                self._offer(route)
        for call in self.likely:
            call.first = max(call.first - self.prices.lead, self.drive.lost * (not call.is_entrance))
            call.second = max(call.second - self.prices.lead, call.first)
            for route in self.plan.routes:
                if route is not idle and route.is_idle():
                    call.offer(time := float(self.drive.flight[route.home, call.floor]))
                    call.offer_fetch(time)

    def note_supply(self, call: Call, parking: Route | None) -> None:
        """Put in `supply`, in order, when each car could be there empty. One that is `parking` is left out."""
        self.supply.clear()
        for route in self.plan.routes:
            if parking is None or not route.is_idle():
                self.insert(self.supply, self.time_once_free(route, call.floor))
            elif route is not parking:
                self.insert(self.supply, float(self.drive.flight[route.home, call.floor]))

    def insert(self, times: list[float], time: float) -> None:
        place = len(times)
        times.append(time)
        while place and times[place - 1] > time:
            times[place] = times[place - 1]
            place -= 1
        times[place] = time

    def shortage(self, call: Call, times: list[float]) -> float:
        """Roughly the rate of squared waiting for the cars after the first, each needed if those before have left."""
        total, between = 0.0, 1 / call.estimate.rate + 2 * self.drive.load_time
        for before in range(1, min(len(times), MOST_SUPPLIED)):
            time = times[before]
            weight, gone = time * time, time / (time + 3 * between)
            for _ in range(before):
                weight *= gone
            total += weight / before
        return total * call.estimate.rate

    def unevenness(self, times: list[float]) -> float:
        """The sum of the squared gaps between the cars."""
        total = 0.0
        for later in range(1, len(times)):
            gap = min((times[later] - times[later - 1]) / self.prices.unit, 2.0)
            total += gap * gap
        return total

    def time_once_free(self, route: Route, floor: int) -> float:
        if not route.stops:
            return self.time_from_start(route, floor)
        return route.free_at + float(self.drive.flight[route.free_floor, floor])

    def _reset(self) -> None:
        self.likely.clear()
        for call in self.plan.calls:
            if call.estimate.rate * self.prices.unit * self.floors > RARE:
                call.first, call.second, call.answered_in = math.inf, math.inf, 0.0
                call.backup = call.first_pass = call.fetch = call.second_fetch = math.inf
                call.last_pass = 0.0
                self.likely.append(call)

    def _offer(self, route: Route) -> None:
        """The route must have been traced."""
        points, stops, flight, prices = route.waypoints, route.stops, self.drive.flight, self.prices
        last, place, before = points[stops], 0, 0
        for call in self.likely:
            along, floor = call.place - route.place, call.floor
            along += 2 * self.floors * (along < 0)
            place, before = place * (along >= before), along
            while place < stops and points[place + 1].along <= along:
                place += 1
            point = points[place]
            time = point.time + float(flight[point.floor, floor]) if place else self.time_from_start(route, floor)
            free = last.time + float(flight[last.floor, floor]) if stops else time
            call.offer_fetch(free)
            is_owner = call.button.lit and call.owner == route.number
            if is_owner or point.load >= route.cab.capacity:
                time = free
            else:
                call.backup = min(call.backup, time)
                if time <= call.answered_in:
                    time = free
                else:
                    is_ahead = (floor - (point.floor if place else route.edge)) * call.direction >= 0
                    if place < stops and is_ahead and (points[place + 1].floor - floor) * call.direction >= 0:
                        call.offer_pass(time, point.calls_left)
                    time += prices.detour * point.calls_left + prices.loaded * (point.load > 0)
            call.offer(max(time - call.answered_in, 0.0))

    def time_from_start(self, route: Route, floor: int) -> float:
        flight = self.drive.flight
        if route.floor == route.edge or (floor - route.edge) * route.direction >= 0:
            return route.time + float(flight[route.floor, floor])
        return route.time + float(flight[route.floor, route.edge] + flight[route.edge, floor]) + self.drive.turn_time
