"""Poisson streams of passengers, of which every kind of traffic but a list is made."""

from __future__ import annotations

import copy
from collections.abc import Mapping, Sequence
from typing import Protocol

import numpy as np
from simpy.events import ProcessGenerator

import sim
from scenarios.elevator.building.building import Building
from scenarios.elevator.simulation.hall import Hall

HOUR, FIVE_MINUTES = 3600.0, 300.0
MAX_PER_HOUR = 10**6

Weights = Mapping[int, float]  # by floor


class Source(Protocol):
    stream: int  # the index of its random stream

    def arrivals(self, hall: Hall, stream: np.random.Generator, hours: int) -> ProcessGenerator: ...

    def counts(self) -> np.ndarray:
        """The mean number of arrivals in each five minutes of one replication."""


class Traffic(Protocol):
    @property
    def repeats(self) -> bool:
        """Whether it goes on for as many hours as it is asked to."""

    def sources(self, building: Building) -> Sequence[Source]: ...

    def scaled(self, factor: float) -> Traffic:
        """The same pattern, with `factor` times as many passengers."""


class Floors:
    """Floors to draw from, in proportion to their weights."""

    def __init__(self, weights: Weights) -> None:
        self.numbers, self.are_even = np.array(list(weights)), len(set(weights.values())) == 1
        self.bounds = np.cumsum(list(weights.values())) / sum(weights.values())

    def draw(self, stream: np.random.Generator) -> int:
        low, high = 0, len(self.numbers) - 1
        if self.are_even:
            return int(self.numbers[stream.integers(0, high + 1) if high else 0])
        share = stream.random()
        while low < high:
            middle = (low + high) >> 1
            low, high = (middle + 1, high) if self.bounds[middle] <= share else (low, middle)
        return int(self.numbers[low])


class Flow:
    """Trips between two sets of floors. `rates` are per second, for equal parts of every hour, or of one `span`."""

    def __init__(
        self, stream: int, rates: Sequence[float], origins: Weights, destinations: Weights, span: float | None = None
    ) -> None:
        self.profile = sim.PoissonArrivals(rates, (span or HOUR) / len(rates), repeat=span is None)
        self.stream, self.origins, self.destinations = stream, Floors(origins), Floors(destinations)
        self.batch = 1.0  # the mean number who arrive together

    def in_batches(self, mean: float) -> Flow:
        flow, profile = copy.copy(self), self.profile
        rates, lengths = (profile.rates / mean).tolist(), np.diff(profile.starts).tolist()
        flow.profile = sim.PoissonArrivals(rates, lengths, repeat=profile.repeat)
        flow.batch = float(mean)
        return flow

    def arrivals(self, hall: Hall, stream: np.random.Generator, hours: int) -> ProcessGenerator:
        env, profile = hall.env, self.profile
        end = hours * HOUR if profile.repeat else profile.length
        while env.now + (gap := profile.gap(env.now, stream)) < end:
            yield env.timeout(gap)
            origin = destination = self.origins.draw(stream)
            while destination == origin:
                destination = self.destinations.draw(stream)
            for _ in range(stream.geometric(1 / self.batch) if self.batch > 1 else 1):
                hall.admit(origin, destination, stream)
        hall.counts.close_source()

    def counts(self) -> np.ndarray:
        ends = np.arange(0, self.profile.length + 1, FIVE_MINUTES)
        return self.batch * np.diff([self.profile.expected(time) for time in ends])


def total_counts(sources: Sequence[Source]) -> np.ndarray:
    parts = [source.counts() for source in sources]
    total = np.zeros(max(map(len, parts), default=1))
    for part in parts:
        total[: len(part)] += part
    return total


def busy(flows: Sequence[Flow]) -> list[Flow]:
    """The flows in which anyone arrives."""
    if sum(flow.profile.count / flow.profile.length for flow in flows) * HOUR > MAX_PER_HOUR:
        raise sim.InputError(f"this traffic is over the limit of {MAX_PER_HOUR:,} passengers an hour")
    return [flow for flow in flows if flow.profile.count]


def check_amounts(**amounts: Sequence[float]) -> None:
    for name, values in amounts.items():
        if not len(values) or not all(0 <= value < np.inf for value in values):
            raise sim.InputError(f"{name} must be finite and not negative, not {', '.join(map(str, values))}")
