"""What a plan predicts, as the features by which it is chosen. Times are in the building's own unit."""

import numpy as np

from scenarios.elevator.building.building import UP
from scenarios.elevator.controllers.lookahead.cover import Cover
from scenarios.elevator.controllers.lookahead.routes import Route

# fmt: off
PLAN_MEASURES = (
    "cost",  # as the planner reckons it
    "wait", "squared_wait", "aged_wait", "calls_wait", "rate_wait", "coming", "distant", "young", "entrance_wait",
    "busy", "busy_squared", "busiest", "stops", "idle", "idle_at_entrance", "riding", "fullness", "return",
    "first", "first_squared", "second", "second_squared", "next", "next_squared", "next_but_one",
    "entrance_first", "entrance_first_squared", "entrance_second", "entrance_next", "supply",
)
STOP_MEASURES = (
    *PLAN_MEASURES, "stopping", "turning", "stopping_by_load", "stopping_by_height", "stopping_by_calls",
    "stopping_upward", "stopping_empty", "stopping_at_entrance", "stopping_alongside",
)
ANSWER_MEASURES = (*PLAN_MEASURES, "answering", "answering_from_rest", "answering_by_height", "answering_upward")
# fmt: on
CALLS, CARS, COVER = (PLAN_MEASURES.index(name) for name in ("wait", "busy", "first"))
MOVE = len(PLAN_MEASURES)


class Outlook:
    def __init__(self, cover: Cover) -> None:
        self.cover, self.plan, self.unit = cover, cover.plan, cover.prices.unit

    def measure(self, measures: np.ndarray, extra_cost: float) -> None:
        """Describe the plan as it stands."""
        measures.fill(0.0)
        measures[0] = (self.plan.total() + self.cover.cost() + extra_cost) / self.unit**2
        self._measure_calls(measures[CALLS:])
        self._measure_cars(measures[CARS:])
        self._measure_cover(measures[COVER:])

    def note_stop(self, measures: np.ndarray, route: Route, direction: int) -> None:
        x, cab = measures[MOVE:], route.cab
        x[0], x[1], x[2] = direction == cab.direction, direction != cab.direction, 2 * cab.load / cab.capacity
        x[3] = 2 * cab.floor / route.floors - 1
        x[4] = min(len(self.plan.lit) / len(self.plan.routes) - 1, 2.0)
        x[5], x[6], x[7] = direction == UP, cab.load == 0, self.plan.call_at(cab.floor, direction).is_entrance
        for other in self.plan.sight.cabs:
            if other is not cab and other.direction == direction and other.load:
                x[8] += max(1 - float(self.cover.drive.flight[other.floor, cab.floor]) / self.unit, 0.0)

    def note_answer(self, measures: np.ndarray, route: Route) -> None:
        if route.calls:
            x, cab = measures[MOVE:], route.cab
            x[0], x[1], x[2], x[3] = 1.0, cab.stopped, 2 * cab.floor / route.floors - 1, route.free_floor > cab.floor

    def _measure_calls(self, x: np.ndarray) -> None:
        for call in self.plan.lit:
            time, age, rate = call.answered_in / self.unit, call.age / self.unit, call.estimate.rate * self.unit
            x[0] += call.people * time
            x[1] += call.people * time * time
            x[2] += (1 + call.people) * age * time
            x[3] += time
            x[4] += min(rate, 2.0) * time
            x[5] += rate * time * time
            x[6] += call.people * max(time - 0.7, 0.0)
            x[7] += min(rate, 2.0) * max(1 - age - time, 0.0)
            x[8] += call.is_entrance * (call.people + rate * time) * time

    def _measure_cars(self, x: np.ndarray) -> None:
        entrance = self.plan.sight.plant.main_entrance
        for route in self.plan.routes:
            busy, is_idle = route.free_at / self.unit, route.is_idle()
            x[0] += busy
            x[1] += busy * busy
            x[2] = max(x[2], busy)
            x[3] += route.stops
            x[4] += is_idle
            x[5] += is_idle and route.edge == entrance
            x[6] += route.riding / self.unit / route.cab.capacity
            x[7] += (route.most_riders / route.cab.capacity) ** 2
            x[8] += self.cover.time_once_free(route, entrance) / self.unit

    def _measure_cover(self, x: np.ndarray) -> None:
        for call in self.cover.likely:
            first, rate = call.first / self.unit, call.estimate.rate * self.unit
            second = min(call.second / self.unit, first + 4)
            if call.is_entrance:
                x[10 if call.button.lit else 7] += rate * first
                x[8] += rate * first * first
                x[9] += rate * second
                self.cover.note_supply(call, None)
                x[11] += self.cover.shortage(call, self.cover.supply) / self.unit
            elif call.button.lit:
                x[4] += rate * first
                x[5] += rate * first * first
                x[6] += rate * second
            else:
                x[0] += rate * first
                x[1] += rate * first * first
                x[2] += rate * second
                x[3] += rate * second * second
