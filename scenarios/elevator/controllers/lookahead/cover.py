"""How well a plan leaves the cars placed for the calls that are yet to come, and where an idle car should wait."""

import math

from scenarios.elevator.building.building import LOBBY
from scenarios.elevator.controllers.lookahead.calls import Call
from scenarios.elevator.controllers.lookahead.plan import DispatchPlan
from scenarios.elevator.controllers.lookahead.routes import Route, Waypoint

RARE = 0.02  # a landing is left out if its arrivals in a typical wait, times the number of floors, are fewer
PARKING_FLOORS = 16  # in a taller building, only so many are tried


class Cover:
    def __init__(self, plan: DispatchPlan) -> None:
        self.plan, self.prices, self.drive, self.floors = plan, plan.prices, plan.drive, plan.sight.floors
        self.likely: list[Call] = []

    def cost(self) -> float:
        """A price on when the first and the second car could be at each landing, after any that is to answer it."""
        self._reset()
        for route in self.plan.routes:
            if route.calls:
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

    def home(self, idle: Route) -> int:
        """The floor from which it would most shorten the waits that the other cars leave."""
        self._reset()
        for route in self.plan.routes:
            if route.calls or route.cab.buttons:
                self._offer(route)
        for call in self.likely:
            call.first = max(call.first - self.prices.lead, self.drive.lost * (not call.is_entrance))
            call.second = max(call.second - self.prices.lead, call.first)
            for route in self.plan.routes:
                if route is not idle and not (route.calls or route.cab.buttons):
                    call.offer(float(self.drive.flight[route.home, call.floor]))
        best = self.plan.sight.plant.main_entrance
        least = self._home_cost(idle, best)
        for floor in range(self.floors, LOBBY - 1, -1 - (self.floors - 1) // PARKING_FLOORS):
            if (cost := self._home_cost(idle, floor)) < least:
                best, least = floor, cost
        return best

    def _home_cost(self, idle: Route, floor: int) -> float:
        cost = self.prices.travel * self._time_from_start(idle, floor) - self.prices.height * floor
        cost -= self.prices.entrance_floor * (floor == self.plan.sight.plant.main_entrance)
        for call in self.likely:
            time = float(self.drive.flight[floor, call.floor])
            first, second = min(time, call.first), min(max(time, call.first), call.second, 2 * self.prices.unit)
            taken = self.prices.taken_at_entrance if call.is_entrance else self.prices.taken
            squared = first * first + taken * (second * second - first * first)
            cost += call.estimate.rate * (squared + call.is_entrance * self.prices.entrance_pull * time)
        return cost

    def _reset(self) -> None:
        self.likely.clear()
        for call in self.plan.calls:
            if call.estimate.rate * self.prices.unit * self.floors > RARE:
                call.first, call.second, call.answered_in = math.inf, math.inf, 0.0
                self.likely.append(call)

    def _offer(self, route: Route) -> None:
        drive = self.drive
        drive.trace(route)
        last = drive.waypoints[drive.noted - 1]
        for call in self.likely:
            along, place = call.place - route.place, 0
            along += 2 * self.floors * (along < 0)
            while place + 1 < drive.noted and drive.waypoints[place + 1].along <= along:
                place += 1
            point = drive.waypoints[place]
            time = self._time_from(route, point, call)
            if time <= call.answered_in or point.load >= route.cab.capacity or self._answers(route, call):
                time = self._time_from(route, last, call)
            else:
                time += self.prices.detour * point.calls_left + self.prices.loaded * (point.load > 0)
            call.offer(max(time - call.answered_in, 0.0))

    def _answers(self, route: Route, call: Call) -> bool:
        return call.button.lit and call.owner == route.number

    def _time_from(self, route: Route, point: Waypoint, call: Call) -> float:
        if point is self.drive.waypoints[0]:
            return self._time_from_start(route, call.floor)
        return point.time + float(self.drive.flight[point.floor, call.floor])

    def _time_from_start(self, route: Route, floor: int) -> float:
        flight = self.drive.flight
        if route.floor == route.edge or (floor - route.edge) * route.direction >= 0:
            return route.time + float(flight[route.floor, floor])
        return route.time + float(flight[route.floor, route.edge] + flight[route.edge, floor]) + self.drive.turn_time
