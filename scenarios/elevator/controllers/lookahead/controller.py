"""The controller that shows a planner what it may see, and passes on its decisions."""

from __future__ import annotations

import hashlib
import os
from typing import Any

import numpy as np

from scenarios.elevator.controllers.lookahead.planner import Planner
from scenarios.elevator.controllers.lookahead.sight import Sight
from scenarios.elevator.controllers.lookahead.weights import read_weights, write_weights
from scenarios.elevator.simulation.car import Car
from scenarios.elevator.simulation.group import Group


class LookAhead:
    """Makes controllers that judge plans by a table of weights. Only `esa` is told the lengths of the queues."""

    compilable = True

    def __init__(self, table: np.ndarray, *, sees_queues: bool = False) -> None:
        self.table, self.sees_queues = np.ascontiguousarray(table, float), sees_queues

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> LookAhead:
        return cls(read_weights(path))

    def save(self, path: str | os.PathLike[str], **notes: Any) -> None:
        write_weights(path, self.table, **notes)

    def __call__(self, group: Group) -> Planning:
        return Planning(group, self.table, self.sees_queues)

    def __repr__(self) -> str:
        return f"<LookAhead {hashlib.sha256(self.table.tobytes()).hexdigest()[:12]}>"


class Planning:
    def __init__(self, group: Group, table: np.ndarray, sees_queues: bool) -> None:
        self.group, self.sees_queues, self.sight = group, sees_queues, Sight(group)
        group.asks_before_turning = True
        self.planner = Planner(self.sight, table)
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
        is_fresh = self.planned_at != self.group.changes or has_just_stopped
        if is_fresh:
            self._revise(car)
        if not route.calls and (has_just_stopped or self.homed_at[car.number] != self.group.changes):
            self.homed_at[car.number] = self.group.changes
            self.planner.choose_home(car.number)
        return car.toward(route.first_call().floor if route.calls else route.home)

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
