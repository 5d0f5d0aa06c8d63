"""A controller that is only a function."""

from collections.abc import Callable

from scenarios.elevator.controllers.collective import Collective
from scenarios.elevator.simulation.car import Car, Controller
from scenarios.elevator.simulation.group import Group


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
