"""The scenario as a model for `sim.run` and `sim.train`."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from simpy.events import ProcessGenerator

import sim
from scenarios.elevator.building import Building
from scenarios.elevator.controllers import CONTROLLERS, Controller
from scenarios.elevator.group import Group
from scenarios.elevator.learning import REINFORCEMENTS, Learning, waiting_account
from scenarios.elevator.traffic import DownPeak, Source, Traffic


@dataclass(frozen=True)
class Elevators:
    """An episode is `hours` of traffic, and runs on until everyone has been delivered. Run it with `until=math.inf`.

    `controller` is a name or a `Controller` class. Without one, the cars are agents that minimise `reinforcement`.
    `trace` adds the events of buttons and cars to those of passengers.
    """

    building: Building = field(default_factory=Building)
    traffic: Traffic = field(default_factory=DownPeak)
    controller: str | Callable[[Group], Controller] | None = None
    reinforcement: str = "omniscient"
    hours: int = 1
    trace: bool = False

    def __post_init__(self) -> None:
        if isinstance(self.controller, str) and self.controller not in CONTROLLERS:
            raise sim.InputError(f"there is no controller '{self.controller}'; there are {', '.join(CONTROLLERS)}")
        if self.reinforcement not in REINFORCEMENTS:
            raise sim.InputError(f"reinforcement must be omniscient or online, not '{self.reinforcement}'")

    @functools.cached_property
    def sources(self) -> Sequence[Source]:
        return self.traffic.sources(self.building)

    def __call__(self, env: sim.Environment) -> None:
        reports_buttons = self.trace or self.reinforcement == "online"
        group = Group(env, self.building, reports_buttons=reports_buttons, reports_cars=self.trace)
        account = waiting_account(env, self.reinforcement)
        make = CONTROLLERS[self.controller] if isinstance(self.controller, str) else self.controller
        controller = make(group) if make else Learning(group, account)
        for car in group.cars:
            env.process(car.run(controller))
        group.open_sources = len(self.sources)
        for number, source in enumerate(self.sources):
            env.process(_drain(group, source.arrivals(group, env.stream("passengers", number), self.hours)))


def _drain(group: Group, arrivals: ProcessGenerator) -> ProcessGenerator:
    yield from arrivals
    group.open_sources -= 1
    group.finish_if_empty()
