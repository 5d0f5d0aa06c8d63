"""People who arrive together."""

from __future__ import annotations

from dataclasses import dataclass

import sim
from scenarios.elevator.building.building import Building
from scenarios.elevator.traffic.flows import Flow, Traffic
from scenarios.elevator.traffic.trips import Trips

LARGEST_MEAN = 100


@dataclass(frozen=True)
class Batches:
    """As many people as in `traffic`, in parties that share a trip. Their sizes are geometric, with this `mean`."""

    traffic: Traffic
    mean: float

    def __post_init__(self) -> None:
        if not 1 <= self.mean <= LARGEST_MEAN:
            raise sim.InputError(f"the mean size of a batch must be from 1 to {LARGEST_MEAN}, not {self.mean}")
        if isinstance(self.traffic, Trips | Batches):
            raise sim.InputError("this traffic already says who arrives together, so it cannot be put in batches")

    @property
    def repeats(self) -> bool:
        return self.traffic.repeats

    def sources(self, building: Building) -> list[Flow]:
        return [flow.in_batches(self.mean) for flow in self.traffic.sources(building) if isinstance(flow, Flow)]

    def scaled(self, factor: float) -> Batches:
        return Batches(self.traffic.scaled(factor), self.mean)
