"""A car's route through its riders' floors and its calls, and the cost of driving it."""

from scenarios.elevator.building.building import DOWN, LOBBY, UP, ring
from scenarios.elevator.controllers.lookahead.calls import Call
from scenarios.elevator.controllers.lookahead.demand import Demand
from scenarios.elevator.controllers.lookahead.prices import Prices
from scenarios.elevator.controllers.lookahead.sight import Cab


class Route:
    """The car leaves `floor` at `time` from now, which is past if it is moving, and can next stop at `edge`.

    It takes its `calls`, which are kept in ring order, as it comes to them on a circuit that sets out in `direction`.
    `bias` is added to the cost of giving it any while it is empty. `Drive.trace` notes when and where it will be free.
    """

    def __init__(self, cab: Cab, number: int, floors: int) -> None:
        self.cab, self.number, self.floors = cab, number, floors
        self.calls: list[Call] = []
        self.floor = self.edge = self.home = cab.floor
        self.direction, self.facing, self.place, self.is_settled = UP, UP, 0, False
        self.time = self.cost = self.kept_cost = self.bias = self.free_at = self.riding = self.most_riders = 0.0
        self.free_floor, self.stops, self.waypoints = cab.floor, 0, [Waypoint()]

    def is_idle(self) -> bool:
        return not (self.calls or self.cab.buttons)

    def start(self, floor: int, time: float, edge: int, direction: int) -> None:
        self.floor, self.time, self.edge, self.direction, self.facing = floor, time, edge, direction, self.cab.direction
        self.place = ring(edge, direction, self.floors)

    def first_call(self) -> Call:
        for call in self.calls:
            if call.place >= self.place:
                return call
        return self.calls[0]


class Waypoint:
    """A stop: how far round the circuit it is, when the car leaves it, and how many calls it has still to answer."""

    def __init__(self) -> None:
        self.along = self.floor = self.calls_left = 0
        self.time = self.load = 0.0


class Drive:
    """Plays a route forward with expected numbers of passengers. Those who have yet to board have unknown floors."""

    def __init__(self, demand: Demand, prices: Prices) -> None:
        plant = demand.sight.plant
        self.estimates, self.prices, self.floors = demand.estimates, prices, demand.sight.floors
        self.flight, self.lost = plant.shaft.flight, plant.shaft.lost + plant.building.dwell_time
        self.main_entrance, self.dwell_time = plant.main_entrance, plant.building.dwell_time
        self.turn_time, self.load_time = plant.building.turn_time, plant.building.load_time
        self.waypoints, self.noted, self.is_noting = [Waypoint()], 0, False
        self.floor = self.edge = self.furthest = self.direction = self.facing = self.next_button = self.calls_left = 0
        self.time = self.load = self.unknown = self.total = self.doubt = 0.0

    def cost(self, route: Route, calls: list[Call]) -> float:
        self.floor, self.time, self.edge, self.furthest = route.floor, route.time, route.edge, route.edge
        self.direction, self.facing, self.next_button, self.doubt = route.direction, route.facing, 0, 0.0
        self.load, self.unknown, self.total, self.calls_left = float(route.cab.load), 0.0, 0.0, len(calls)
        for call in calls:
            if call.place >= route.place:
                self._answer(route, call)
        for call in calls:
            if call.place < route.place:
                self._answer(route, call)
        self._empty(route, self.edge - self.direction)
        if calls and not route.cab.buttons:
            self.total += self.prices.reserve_at_entrance if route.edge == self.main_entrance else self.prices.reserve
            self.total += route.bias
        return self.total + self.time * (self.prices.busy + self.time * self.prices.busy_squared)

    def trace(self, route: Route) -> None:
        """Drive it, noting when each call is answered, and the route's start and `stops` in its `waypoints`."""
        self.waypoints = route.waypoints
        start = self.waypoints[0]
        start.floor, start.time, start.load, start.calls_left = (
            route.floor,
            route.time,
            float(route.cab.load),
            len(route.calls),
        )
        self.noted, self.is_noting = 1, True
        self.cost(route, route.calls)
        self.is_noting = False
        route.stops, route.riding, route.most_riders = self.noted - 1, 0.0, start.load
        last = start
        for place in range(1, self.noted):
            point = self.waypoints[place]
            route.riding += last.load * (point.time - max(last.time, 0.0))
            route.most_riders, last = max(route.most_riders, point.load), point
        route.free_at, route.free_floor = max(last.time, 0.0), last.floor

    def _answer(self, route: Route, call: Call) -> None:
        self._go_to(route, call)
        people = call.people + call.rate * self.time
        taken = min(people, max(route.cab.capacity - self.load, 0.0))
        self.total += self._waiting_cost(call, 1 - taken / people if taken < people else 0.0)
        if self.is_noting:
            call.answered_in, call.stops_before = self.time, self.noted - 1
        self.load, self.unknown = self.load + taken, self.unknown + taken
        self.time += taken * self.load_time
        self.calls_left -= 1
        if (call.furthest - self.furthest) * self.direction > 0:
            self.furthest = call.furthest
        self._note(route)

    def _go_to(self, route: Route, call: Call) -> None:
        if call.direction != self.direction or (call.floor - self.edge) * self.direction < 0:
            if self.load > 0:
                self.doubt += self.prices.after_turning
            self._empty(route, call.floor)
            self.direction, self.furthest = call.direction, call.floor
        else:
            self._deliver_up_to(route, call.floor)
        self._move(call.floor)
        if self.facing != call.direction:
            self.facing, self.time = call.direction, self.time + self.turn_time

    def _waiting_cost(self, call: Call, share_left: float) -> float:
        prices, time = self.prices, self.time
        delay = max(time + self.doubt - prices.patience * time * min(time, 2 * prices.unit), 0.0)
        cost = call.cost(delay)
        if share_left:
            cost += share_left * (call.cost(delay + prices.overflow) - cost)
        if call.age + time < prices.unit:
            cost += prices.young * (1 - (call.age + time) / prices.unit)
        return cost

    def _deliver_up_to(self, route: Route, floor: int) -> None:
        buttons = route.cab.buttons
        while self.next_button < len(buttons) and (floor - buttons[self.next_button]) * self.direction >= 0:
            self._move(buttons[self.next_button])
            self._let_out(route.cab.load / len(buttons))
            self.next_button += 1
            self._note(route)

    def _empty(self, route: Route, next_floor: int) -> None:
        """Finish the run in this direction. If the next call is further on, the last riders leave on the way to it."""
        self._deliver_up_to(route, self.floors if self.direction == UP else LOBBY)
        has_riders = self.unknown > 0
        if (next_floor - self.furthest) * self.direction >= 0 and (next_floor - self.floor) * self.direction > 0:
            self._move(next_floor)
        elif (self.furthest - self.floor) * self.direction > 0:
            self._move(self.furthest)
        self._let_out(self.unknown)
        self.load = self.unknown = 0.0
        if has_riders:
            self._note(route)

    def _move(self, floor: int) -> None:
        if floor == self.floor:
            return
        heading, took = UP if floor > self.floor else DOWN, float(self.flight[self.floor, floor])
        took += self.dwell_time * (self.time > 0)
        if heading != self.facing:
            self.facing, took = heading, took + self.turn_time
        if self.load > 0:
            took += self.prices.drag * abs(floor - self.edge)
            self.total += self.prices.riding * self.load * (took + min(self.time, 0.0))
            if self.unknown > 0:
                took += self._stop_on_the_way(floor)
        self.floor, self.edge, self.time = floor, floor, self.time + took
        self.total += self.prices.stop

    def _stop_on_the_way(self, floor: int) -> float:
        """Let out the expected share of the unknown riders, and return the time that their stops lose."""
        here = self.estimates[ring(self.floor, self.direction, self.floors)]
        there = self.estimates[ring(floor, self.direction, self.floors)]
        each = self.unknown / (here.beyond + 1e-9)
        leaving = each * (here.beyond - there.beyond)
        between = leaving - each * there.as_destination
        self.unknown -= leaving
        self._let_out(leaving)
        if between < 0.05:
            return 0.0
        floors = abs(floor - self.floor) - 1
        crowding = between / max(floors, 1)
        return self.lost * min(between / (1 + crowding * (1 / 2 + crowding / 12)), floors)  # floors × (1 - e^-crowding)

    def _let_out(self, people: float) -> None:
        self.load, self.time = self.load - people, self.time + people * self.load_time

    def _note(self, route: Route) -> None:
        if self.is_noting:
            self._add_waypoint(route)

    def _add_waypoint(self, route: Route) -> None:
        if self.noted == len(self.waypoints):
            self.waypoints.append(Waypoint())
        point, along = self.waypoints[self.noted], ring(self.floor, self.direction, self.floors) - route.place
        while along < self.waypoints[self.noted - 1].along:
            along += 2 * self.floors
        point.along, point.floor, point.calls_left = along, self.floor, self.calls_left
        point.time, point.load = self.time, self.load
        self.noted += 1
