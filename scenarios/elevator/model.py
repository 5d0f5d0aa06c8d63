"""The scenario as a model for `sim.run` and `sim.train`."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from simpy.events import ProcessGenerator

import sim
from scenarios.elevator.building.building import Building, short_repr
from scenarios.elevator.controllers import CONTROLLERS, Controller
from scenarios.elevator.controllers.learning import Learners
from scenarios.elevator.simulation.counts import Counts
from scenarios.elevator.simulation.group import Group
from scenarios.elevator.simulation.landings import Plant
from scenarios.elevator.simulation.objectives import OBJECTIVES, REINFORCEMENTS, objective_account
from scenarios.elevator.traffic.flows import Source, Traffic
from scenarios.elevator.traffic.patterns import DownPeak


@dataclass(frozen=True, repr=False)
class Elevators:
    """An episode is `hours` of traffic, and runs on until everyone has been delivered. Run it with `until=math.inf`.

    `controller` is a name, or what makes a `Controller` from the group. Without one, the cars are agents that minimise
    `objective` by `reinforcement`, and see the up buttons if `up_buttons`. `trace` adds the events of buttons and cars
    to those of passengers.
    """

    building: Building = field(default_factory=Building)
    traffic: Traffic = field(default_factory=DownPeak)
    controller: str | Callable[[Group], Controller] | None = None
    reinforcement: str = "omniscient"
    hours: int = 1
    trace: bool = False
    objective: str = "squared-wait"
    up_buttons: bool = False

    scenario = "elevator"

    def __post_init__(self) -> None:
        if isinstance(self.controller, str) and self.controller not in CONTROLLERS:
            raise sim.InputError(f"there is no controller '{self.controller}'; there are {', '.join(CONTROLLERS)}")
        if self.reinforcement not in REINFORCEMENTS:
            raise sim.InputError(f"reinforcement must be omniscient or online, not '{self.reinforcement}'")
        if self.objective not in OBJECTIVES:
            raise sim.InputError(f"there is no objective '{self.objective}'; there are {', '.join(OBJECTIVES)}")

    @functools.cached_property
    def sources(self) -> list[Source]:
        return list(self.traffic.sources(self.building))

    @functools.cached_property
    def plant(self) -> Plant:
        reports_buttons = self.trace or self.reinforcement == "online"
        return Plant(self.building, reports_buttons=reports_buttons, reports_cars=self.trace)

    def __call__(self, env: sim.Environment) -> None:
        self.set_up(env, CONTROLLERS[self.controller] if isinstance(self.controller, str) else self.controller)

    def set_up(self, env: sim.Environment, make: Any) -> None:
        """As calling it does, with another maker of controllers. One that is `compilable` runs in a process."""
        if make and (self.objective, self.reinforcement) == ("squared-wait", "omniscient"):
            counts = Counts(env, sim.Account(env, self.reinforcement), len(self.sources), self.plant.room)
        else:
            account = objective_account(env, self.objective, self.reinforcement)
            make = make or Learners(env, self.building, account, self.up_buttons)
            counts = Counts(env, None, len(self.sources), self.plant.room)
        if getattr(make, "compilable", False):
            env.process(_start_in_process(env, self.plant, counts, make, self.sources, self.hours))
        else:
            _start(env, self.plant, counts, make, self.sources, self.hours)

    def __repr__(self) -> str:
        return short_repr(self, 6)


def _start(
    env: sim.Environment, plant: Plant, counts: Counts, make: Any, sources: Sequence[Source], hours: int
) -> None:
    group = Group(env, plant, counts)
    controller = make(group)
    for car in group.cars:
        env.process(car.run(controller))
    for source in sources:
        env.process(source.arrivals(group, env.stream("passengers", source.stream), hours))
    env.process(counts.check_deliveries(plant.patience))


def _start_in_process(
    env: sim.Environment, plant: Plant, counts: Counts, make: Any, sources: Sequence[Source], hours: int
) -> ProcessGenerator:
    """Making the landings and cars in Python, and copying them into the compiled engine, takes longer than an hour."""
    _start(env, plant, counts, make, sources, hours)
    yield env.timeout(0)
