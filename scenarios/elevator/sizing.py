"""Find the fewest cars, and then the smallest and slowest, that give good enough service in up-peak and at lunch."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import sim
from scenarios.elevator import study
from scenarios.elevator.building.building import Building
from scenarios.elevator.capacity import demand_of
from scenarios.elevator.model import Elevators
from scenarios.elevator.simulation.counts import Counts
from scenarios.elevator.traffic.flows import Traffic
from scenarios.elevator.traffic.patterns import LUNCH, UP_PEAK

CARS, CAPACITIES, SPEEDS = range(1, 13), (8, 10, 13, 17, 21), (1.0, 1.6, 2.5, 3.5, 5.0)
LIMITS = {"up_peak_wait": 25.0, "lunch_wait": 40.0, "up_peak_trip": 110.0, "lunch_trip": 110.0}
HOPELESS = 0.5  # a design is not simulated if its rough capacity is below this share of the up-peak's demand


class Period(Counts):
    """Keeps its own means, so that several periods can share an episode. `periods` are those that have not ended."""

    def __init__(self, env: sim.Environment, model: Elevators, name: str, periods: list[str]) -> None:
        super().__init__(env, None, len(model.sources), sum(model.building.capacities))
        self.wait_name, self.trip_name, self.periods = f"{name}_wait", f"{name}_trip", periods
        self.waits = self.trips = 0.0

    def tally_trip(self, wait: float, wait_to_doors: float, system_time: float) -> None:
        self.waits, self.trips = self.waits + wait_to_doors, self.trips + system_time

    def finish(self) -> None:
        self.env.tally(self.wait_name, self.waits / max(self.delivered, 1))
        self.env.tally(self.trip_name, self.trips / max(self.delivered, 1))
        self.periods.pop()
        if not self.periods:
            self.env.finish()


@dataclass(frozen=True)
class Design:
    """An hour of each of `periods`, side by side. `size` puts the cars first, then their capacity, then their speed."""

    periods: Mapping[str, Elevators]
    largest: int  # of the capacities

    def __call__(self, env: sim.Environment, cars: int, capacity: int, speed: float) -> None:
        env.tally("size", cars + (capacity + speed / 100) / max(100, 2 * self.largest))
        names = list(self.periods)
        for name, model in self.periods.items():
            model = dataclasses.replace(model, building=self.building(cars, capacity, speed))
            model.start(env, Period(env, model, name, names))

    def building(self, cars: int, capacity: int, speed: float) -> Building:
        return dataclasses.replace(self.periods["up_peak"].building, cars=cars, capacity=capacity, speed=speed)


def size(
    building: Building,
    controller: Any = "eta",
    *,
    limits: Mapping[str, float] | None = None,
    up_peak: Traffic = UP_PEAK,
    lunch: Traffic = LUNCH,
    cars: Iterable[int] = CARS,
    capacities: Iterable[int] = CAPACITIES,
    speeds: Iterable[float] = SPEEDS,
    **options: Any,
) -> sim.Optimisation:
    """The fewest `cars` that meet the limits, with the least capacity and then the least speed, as `.best`.

    `limits` changes any of the highest means allowed, in seconds: `up_peak_wait` and `lunch_wait`, which end when the
    doors begin to open, and `up_peak_trip` and `lunch_trip`, the times to destination. `options` go to `sim.optimise`.
    """
    limits = LIMITS | dict(limits or {})
    for name, limit in limits.items():
        if name not in LIMITS or not 0 < limit < math.inf:
            raise sim.InputError(f"the limits are {', '.join(LIMITS)}, in positive seconds, and not {name}={limit}")
    if building.serves is not None:
        raise sim.InputError("size chooses the cars, so it cannot take a building that says which floors each serves")
    model, policy = study.resolve(Elevators(building, up_peak), controller)
    if policy is not None:
        raise sim.InputError("size needs a controller that runs in any building, which this policy does not")
    over: dict[str, Any] = {"cars": list(cars), "capacity": list(capacities), "speed": list(speeds)}
    if not all(over.values()):
        raise sim.InputError("cars, capacities and speeds each need at least one value")
    design = Design({"up_peak": model, "lunch": dataclasses.replace(model, traffic=lunch)}, max(over["capacity"]))
    design.building(*map(min, over.values()))  # refuses a bad value before the work
    needed = min(HOPELESS * demand_of(model), design.building(*map(max, over.values())).rough_capacity)

    def has_hope(cars: int, capacity: int, speed: float) -> bool:
        return design.building(cars, capacity, speed).rough_capacity >= needed

    subject_to = {name: (None, limit) for name, limit in limits.items()}
    settings: dict[str, Any] = {"engine": sim.long_run_engine(), "until": math.inf} | options
    return sim.optimise(design, over=over, minimise="size", subject_to=subject_to, where=has_hope, **settings)
