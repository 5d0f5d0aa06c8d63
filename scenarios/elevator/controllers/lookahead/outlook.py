"""What a plan predicts, as the measures by which it is chosen. Times are in the building's own unit."""

import numpy as np

from scenarios.elevator.building.building import UP
from scenarios.elevator.controllers.lookahead.cover import Cover
from scenarios.elevator.controllers.lookahead.demand import OUTWARD
from scenarios.elevator.controllers.lookahead.routes import Route

# Where each kind of measure begins. The first of all is the cost, as the planner reckons it.
CALLS, CARS, COVER, PASSES, ENTRANCES, PLAN_MEASURES = 1, 15, 31, 40, 55, 63
STOP_MEASURES, ANSWER_MEASURES = PLAN_MEASURES + 6, PLAN_MEASURES + 3
FAR = 3.0  # beyond this, a car is as good as out of reach


class Outlook:
    def __init__(self, cover: Cover) -> None:
        self.cover, self.plan, self.unit, self.per_second = cover, cover.plan, cover.prices.unit, 1 / cover.prices.unit
        self._returns = [0.0]

    def cost(self) -> float:
        """Of the plan as it stands. `measure` may follow."""
        return (self.plan.total() + self.cover.cost()) * self.per_second * self.per_second

    def measure(self, measures: np.ndarray, cost: float) -> None:
        measures.fill(0.0)
        measures[0] = cost
        self._measure_calls(measures[CALLS:])
        self._measure_cars(measures[CARS:])
        self._measure_cover(measures[COVER:])
        self._measure_passes(measures[PASSES:])
        self._measure_entrances(measures[ENTRANCES:])

    def note_stop(self, measures: np.ndarray, route: Route, direction: int) -> None:
        x, cab = measures[PLAN_MEASURES:], route.cab
        x[0], x[1], x[2] = direction == cab.direction, direction != cab.direction, 2 * cab.load / cab.capacity
        x[3], x[4] = direction == UP, self.plan.call_at(cab.floor, direction).is_entrance
        for other in self.plan.sight.cabs:  # how close the loaded cars are that go the same way
            if other is not cab and other.direction == direction and other.load:
                x[5] += max(1 - float(self.cover.drive.flight[other.floor, cab.floor]) * self.per_second, 0.0)

    def note_answer(self, measures: np.ndarray, route: Route) -> None:
        if route.calls:
            x, cab, way = measures[PLAN_MEASURES:], route.cab, route.first_call().floor - route.cab.floor
            x[0], x[1], x[2] = 1.0, way > 0, way * (route.home - cab.floor) > 0

    def _measure_calls(self, x: np.ndarray) -> None:
        per_second, floors = self.per_second, self.cover.floors
        for call in self.plan.lit:
            time, age, rate = call.answered_in * per_second, call.age * per_second, call.estimate.rate * self.unit
            wait, urgency = call.people * time, call.people * (age + time)
            x[0] += wait
            x[1] += wait * time
            x[2] += (1 + call.people) * age * time
            x[3] += time
            x[4] += min(rate, 2.0) * time
            x[5] += rate * time * time
            x[6] += call.people * max(time - 0.7, 0.0)
            x[7] += min(rate, 2.0) * max(1 - age - time, 0.0)  # answered before others can join it
            x[8] += call.is_entrance * (wait + rate * time * time)
            x[9] += wait * (2 * call.floor / floors - 1)
            x[10] += wait * (call.estimate.kind == OUTWARD)
            if not call.pinned:  # how far the planned time can be trusted
                x[11] += urgency * min(call.stops_before, 3)
                x[12] += urgency * (self.plan.routes[call.owner].cab.load > 0)
                x[13] += urgency * (1 - min(max(call.backup * per_second - time, -1.0), 1.0))

    def _measure_cars(self, x: np.ndarray) -> None:
        entrance, returns, per_second = self.plan.sight.plant.main_entrance, self._returns, self.per_second
        returns.clear()
        for route in self.plan.routes:
            busy, is_idle, fill = route.free_at * per_second, route.is_idle(), route.most_riders / route.cab.capacity
            back = self.cover.time_once_free(route, entrance) * per_second
            x[0] += busy
            x[1] += busy * busy
            x[2] = max(x[2], busy)
            x[3] += route.stops
            x[4] += is_idle
            x[5] += is_idle and route.edge == entrance
            x[6] += is_idle * route.edge / route.floors
            x[7] += route.riding * per_second / route.cab.capacity
            x[8] += fill * fill
            x[9] += back
            x[10] += back * back / 2
            x[11] += min(busy, 1.0)
            if not is_idle:
                for other in returns:  # how bunched the busy cars will be when they are back
                    x[12] += max(1 - 3 * abs(back - other), 0.0)
                    x[13] += max(1 - abs(back - other), 0.0)
                self.cover.insert(returns, back)
        x[14], x[15] = returns[0] if returns else 0.0, returns[1] if len(returns) > 1 else 0.0

    def _measure_cover(self, x: np.ndarray) -> None:
        """How soon the first and the second car could be at each landing, after any that is to answer it."""
        for call in self.cover.likely:
            if not call.is_entrance:
                first, rate = call.first * self.per_second, call.estimate.rate * self.unit
                second, part = min(call.second * self.per_second, first + FAR), 3 * call.button.lit
                x[part] += rate * first
                x[part + 1] += rate * first * first
                x[part + 2] += rate * second
                x[6] += rate * second * second / 2
                x[7] += rate * first * (2 * call.floor / self.cover.floors - 1)
                x[8] += rate * first * (call.estimate.kind == OUTWARD)

    def _measure_passes(self, x: np.ndarray) -> None:
        """Those who come to a landing are taken by a car that passes anyway, or else wait for one that is free."""
        per_second, unserved = self.per_second, 0.0
        for call in self.cover.likely:
            if call.is_entrance:
                continue
            rate, height = call.estimate.rate * self.unit, 2 * call.floor / self.cover.floors - 1
            last, fetch = max(call.last_pass, call.answered_in) * per_second, call.fetch * per_second
            second, gap = min(call.second_fetch * per_second, fetch + FAR), max(fetch - last, 0.0)
            if call.last_pass > 0:
                until = min((call.first_pass - call.answered_in) * per_second, FAR)
                chance = rate * until / (1 + rate * until / 2)
                x[0] += rate
                x[1] += rate * until
                x[2] += rate * until * until
                x[3] += chance * min(call.calls_delayed, 3)
                x[4] += chance * min(fetch, FAR)
            x[5] += rate * last
            x[6] += rate * last * height
            x[7] += rate * gap
            x[8] += rate * gap * gap
            x[9] += rate * fetch
            x[10] += rate * fetch * height
            x[11] += rate * second
            x[12] += rate * second * second / 2
            coming = rate * max(1.5 - last, 0.0)
            unserved += coming / (1 + coming / 2)
        x[13], x[14] = unserved, unserved * unserved / len(self.plan.routes)

    def _measure_entrances(self, x: np.ndarray) -> None:
        for call in self.cover.likely:
            if call.is_entrance:
                first, rate = call.first * self.per_second, call.estimate.rate * self.unit
                second = min(call.second * self.per_second, first + FAR)
                x[int(call.button.lit)] += rate * first
                x[2] += rate * first * first
                x[3] += rate * second
                x[4] += rate * first * (call.floor != self.plan.sight.plant.main_entrance)
                self.cover.note_supply(call, None)
                x[5] += self.cover.shortage(call, self.cover.supply) * self.per_second
                x[6] += rate * self.cover.unevenness(self.cover.supply) / 2
                x[7] += rate * min(call.fetch * self.per_second, FAR)
