"""What a car asks of its controller, and a controller that is only a function."""

from __future__ import annotations

from collections.abc import Callable
from typing import Protocol

from scenarios.elevator.controllers.collective import Collective
from scenarios.elevator.simulation.car import Car
from scenarios.elevator.simulation.group import Group


class Controller(Protocol):
    """Made afresh for each hour, as `cls(group)`. A car keeps the rules that passengers expect, whatever it answers."""

    def stops(self, car: Car) -> bool:
        """Whether to stop for `car.call_here()`. Asked only if there is room, and no other car is stopped there."""

    def heading(self, car: Car) -> int:
        """Where an empty car should go from its floor: UP, DOWN or PARK."""


class Rule:
    """Makes a controller of a function `stops(car)`, as a decorator too. Cars turn and park as under `collective`."""

    def __init__(self, stops: Callable[[Car], bool]) -> None:
        self.stops = stops

    def __call__(self, group: Group) -> Controller:
        return _Ruled(group, self.stops)

    def __repr__(self) -> str:
        return f"Rule({self.stops.__name__})"


class _Ruled(Collective):
    def __init__(self, group: Group, rule: Callable[[Car], bool]) -> None:
        super().__init__(group)
        self.rule = rule

    def stops(self, car: Car) -> bool:
        is_on_the_way = self.group.landing(car.floor, car.direction).lit
        return self.rule(car) if is_on_the_way else not self._has_calls(car, car.direction)
