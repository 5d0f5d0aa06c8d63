"""The controller that shows a planner what it may see, and passes on its decisions."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Mapping
from typing import Any

import numpy as np

import sim
from scenarios.elevator.controllers.choices import CHEAPEST, Fixed, declare
from scenarios.elevator.controllers.lookahead.outlook import ANSWER_MEASURES, PLAN_MEASURES, STOP_MEASURES
from scenarios.elevator.controllers.lookahead.parking import FLOOR_MEASURES
from scenarios.elevator.controllers.lookahead.planner import Planner
from scenarios.elevator.controllers.lookahead.sight import Sight
from scenarios.elevator.controllers.lookahead.weights import UNTRAINED, read_weights
from scenarios.elevator.simulation.car import Car
from scenarios.elevator.simulation.group import Group

# By agent, the numbers of measures and of background features.
SIZES = {"stop": (STOP_MEASURES, 0), "answer": (ANSWER_MEASURES, 0), "park": (FLOOR_MEASURES, PLAN_MEASURES)}


def meaning(objective: str) -> str:
    return f"a planner's candidates, for {objective}"


class LookAhead:
    """Makes controllers that search for plans by a table of prices. Only `esa` is told the lengths of the queues.

    `rules` are those by which each agent chooses. By default they take what the planner thinks cheapest.
    """

    compilable = True

    def __init__(self, table: np.ndarray, *, sees_queues: bool = False, rules: Mapping[str, Any] | None = None) -> None:
        self.table, self.sees_queues = np.ascontiguousarray(table, float), sees_queues
        self.choosers: list[Any] = [Fixed(rules[agent] if rules else CHEAPEST) for agent in SIZES]

    @classmethod
    def with_agents(cls, env: sim.Environment, account: sim.Account, objective: str) -> LookAhead:
        made = cls(UNTRAINED[objective])
        made.choosers = [declare(env, *agent, account, meaning(objective)) for agent in SIZES.items()]
        return made

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> LookAhead:
        return cls(read_weights(path))

    def __call__(self, group: Group) -> Planning:
        return Planning(group, self)

    def __repr__(self) -> str:
        return f"<LookAhead {hashlib.sha256(self.table.tobytes()).hexdigest()[:12]} {self.choosers}>"


class Planning:
    def __init__(self, group: Group, settings: LookAhead) -> None:
        self.group, self.sees_queues, self.sight = group, settings.sees_queues, Sight(group)
        group.asks_before_turning = group.sends_idle_cars = True
        self.planner = Planner(self.sight, settings.table, settings.choosers)
        self.revised_at = [-1 for _ in group.cars]
        self.planned_at = -1  # in the group's count of changes
        self.homed_at = [-1 for _ in group.cars]

    def stops(self, car: Car) -> bool:
        call = car.call_here()
        assert call is not None
        self._look()
        stops = self.planner.stops(car.number, call.direction)
        self._wake_those_with_calls()
        return stops

    def heading(self, car: Car) -> int:
        route, has_just_stopped = self.planner.plan.routes[car.number], car.stopped and not car.parked
        last_time = self.revised_at[car.number] if self.planner.prices.latitude > 0 else self.planned_at
        if has_just_stopped or last_time != self.group.changes:
            self.revised_at[car.number] = self.group.changes
            self._revise(car)
        if not route.calls and (has_just_stopped or self.homed_at[car.number] != self.group.changes):
            self.homed_at[car.number] = self.group.changes
            self.planner.choose_home(car.number)
        return car.toward(self.planner.target(car.number))

    def _revise(self, car: Car) -> None:
        self._look()
        self.planner.revise(car.number)
        self._wake_those_with_calls()

    def _look(self) -> None:
        self.planned_at = self.group.changes
        self.sight.look(self.group)
        if self.sees_queues:
            for landing in self.group.calls:
                self.planner.plan.call_at(landing.floor, landing.direction).queue = len(landing.queue)

    def _wake_those_with_calls(self) -> None:
        if any(route.cab.parked and len(route.calls) > 0 for route in self.planner.plan.routes):
            self.group.wake_parked_cars()
