"""The scenario as a model for `sim.run` and `sim.train`."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from simpy.events import ProcessGenerator

import sim
from scenarios.elevator.building.building import Building, short_repr
from scenarios.elevator.controllers import CONTROLLERS, Controller, Destinations, LookAhead
from scenarios.elevator.controllers.learning import Learners
from scenarios.elevator.simulation.counts import Counts
from scenarios.elevator.simulation.group import Group
from scenarios.elevator.simulation.hall import Hall
from scenarios.elevator.simulation.objectives import OBJECTIVES, REINFORCEMENTS, objective_account, planner_account
from scenarios.elevator.simulation.plant import Plant
from scenarios.elevator.traffic.batches import Batches
from scenarios.elevator.traffic.flows import FIVE_MINUTES, Source, Traffic, total_counts
from scenarios.elevator.traffic.patterns import DownPeak

AGENTS = ("paper", "best", "destination")


@dataclass(frozen=True, repr=False)
class Elevators:
    """An episode is `hours` of traffic, and runs on until everyone has been delivered. Run it with `until=math.inf`.

    `controller` is a name, or what makes a `Controller` from the group. Without one, the model has `agents`, which
    minimise `objective` by `reinforcement`. Those of "paper" are the cars, and see the up buttons if `up_buttons`.
    Those of "best" choose among plans and among floors to park at, and that of "destination" chooses a passenger's
    car. `trace` adds the events of buttons and cars to those of passengers.
    """

    building: Building = field(default_factory=Building)
    traffic: Traffic = field(default_factory=DownPeak)
    controller: str | Callable[[Group], Controller] | None = None
    reinforcement: str = "omniscient"
    hours: int = 1
    trace: bool = False
    objective: str = "squared-wait"
    up_buttons: bool = False
    agents: str = "paper"

    scenario = "elevator"

    def __post_init__(self) -> None:
        if isinstance(self.controller, str) and self.controller not in CONTROLLERS:
            raise sim.InputError(f"there is no controller '{self.controller}'; there are {', '.join(CONTROLLERS)}")
        if self.reinforcement not in REINFORCEMENTS:
            raise sim.InputError(f"reinforcement must be omniscient or online, not '{self.reinforcement}'")
        if self.agents not in AGENTS:
            raise sim.InputError(f"agents must be one of {', '.join(AGENTS)}, not '{self.agents}'")
        if self.objective not in OBJECTIVES:
            raise sim.InputError(f"there is no objective '{self.objective}'; there are {', '.join(OBJECTIVES)}")

    @functools.cached_property
    def sources(self) -> list[Source]:
        return list(self.traffic.sources(self.building))

    @property
    def has_destination_dispatch(self) -> bool:
        return isinstance(self._maker, Destinations) if self._maker else self.agents == "destination"

    @property
    def effort(self) -> float:
        """Roughly the work for each passenger, as a multiple of that under a simple controller in the testbed."""
        size = (self.building.cars + 2) * (self.building.floors + 10) / 120
        searches = isinstance(self._maker, LookAhead) if self._maker else self.agents == "best"
        return size * (25 if searches else 3 if self.has_destination_dispatch else 1)

    @property
    def _maker(self) -> Any:
        return CONTROLLERS[self.controller] if isinstance(self.controller, str) else self.controller

    @functools.cached_property
    def plants(self) -> list[Plant]:
        """One for each group of cars that share their buttons."""
        building, buttons = self.building, self.trace or self.reinforcement == "online"
        groups = [[car] for car in range(building.cars)] if self.has_destination_dispatch else building.groups
        return [Plant(building, cars, reports_buttons=buttons, reports_cars=self.trace) for cars in groups]

    def __call__(self, env: sim.Environment) -> None:
        self.play(env, self.hours)

    def play(self, env: sim.Environment, hours: int) -> None:
        """As calling it does, for another number of hours."""
        make, account = self._maker, None
        if not make and self.agents != "paper":
            make = self._declare_agents(env)
        else:
            if (self.objective, self.reinforcement) == ("squared-wait", "omniscient"):
                objective = account = sim.Account(env, self.reinforcement)
            else:
                objective = objective_account(env, self.objective, self.reinforcement)
            make = make or self._declare_cars(env, objective)
        room, batch = (
            sum(plant.room for plant in self.plants),
            self.traffic.mean if isinstance(self.traffic, Batches) else 1.0,
        )
        self.start(env, Counts(env, account, len(self.sources), room, batch), make, hours)

    def start(self, env: sim.Environment, counts: Counts, make: Any = None, hours: int = 1) -> None:
        """Start the cars and the traffic. A controller that is `compilable` is made in a process."""
        make = make or self._maker
        if getattr(make, "compilable", False):
            env.process(_start_in_process(env, self.plants, counts, make, self.sources, hours))
        else:
            _start(env, self.plants, counts, make, self.sources, hours)

    def _declare_agents(self, env: sim.Environment) -> Any:
        unit = self.plants[0].unit
        if self.agents == "destination":  # it is told of every passenger, so it has nothing to estimate
            return Destinations.with_agent(env, planner_account(env, "system-time", "omniscient", 2 * unit, 0.0))
        busiest = total_counts(self.sources).max() / FIVE_MINUTES if self.reinforcement == "online" else 0.0
        account = planner_account(env, self.objective, self.reinforcement, unit, float(busiest) / 2)
        return LookAhead.with_agents(env, account, self.objective)

    def _declare_cars(self, env: sim.Environment, account: sim.Account) -> Learners:
        if len(self.plants) > 1:
            raise sim.InputError("the paper's learner needs cars that all serve every floor: use best")
        return Learners(env, self.building, account, self.up_buttons)

    def __repr__(self) -> str:
        return short_repr(self, 6)


def _start(
    env: sim.Environment, plants: list[Plant], counts: Counts, make: Any, sources: Sequence[Source], hours: int
) -> None:
    hall = make.hall(env, plants, counts) if isinstance(make, Destinations) else Hall(env, plants, counts)
    for group in hall.groups:
        controller = make(group)
        for car in group.cars:
            env.process(car.run(controller))
        if group.sends_idle_cars:
            env.process(group.watch_calls())
    for source in sources:
        env.process(source.arrivals(hall, env.stream("passengers", source.stream), hours))
    env.process(counts.check_deliveries(max(plant.patience for plant in plants)))


def _start_in_process(
    env: sim.Environment, plants: list[Plant], counts: Counts, make: Any, sources: Sequence[Source], hours: int
) -> ProcessGenerator:
    """Making the landings and cars in Python, and copying them into the compiled engine, takes longer than an hour."""
    _start(env, plants, counts, make, sources, hours)
    yield env.timeout(0)
