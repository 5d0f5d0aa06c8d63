"""Patterns of traffic: who arrives, when, and where they are going."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

import sim
from scenarios.elevator.building.building import Building
from scenarios.elevator.traffic.flows import FIVE_MINUTES, HOUR, Flow, Traffic, Weights, busy, check_amounts

DOWN_PEAK = (1, 2, 4, 4, 18, 12, 8, 7, 18, 5, 3, 2)  # table 8.1


@dataclass(frozen=True)
class DownPeak:
    """The testbed's traffic: for the entrances, from each floor with a population. The profile starts again each hour.

    `profile` has the mean number from a floor of 84 people, in each of the equal parts of the hour. `up_per_minute`
    more come in, for any floor. `inter_floor` adds trips between two upper floors, as a share of the trips out.
    """

    profile: Sequence[float] = DOWN_PEAK
    up_per_minute: float = 0.0
    inter_floor: float = 0.0
    repeats = True

    def __post_init__(self) -> None:
        check_amounts(up_per_minute=[self.up_per_minute], inter_floor=[self.inter_floor], profile=self.profile)

    def sources(self, building: Building) -> list[Flow]:
        floors = sum(building.occupants.values()) / sum(DOWN_PEAK)  # of the testbed's size, which empty in its hour
        down = np.array(self.profile) * floors / (HOUR / len(self.profile))
        return _office_flows(building, np.array([self.up_per_minute / 60]), down, down * self.inter_floor)

    def scaled(self, factor: float) -> DownPeak:
        return DownPeak(tuple(mean * factor for mean in self.profile), self.up_per_minute * factor, self.inter_floor)


@dataclass(frozen=True)
class Mix:
    """Steady traffic, in which `demand` per cent of the population travel in five minutes. The rest are proportions."""

    incoming: float
    outgoing: float
    inter_floor: float
    demand: float = 12.0
    repeats = True

    def __post_init__(self) -> None:
        check_amounts(**{name: [value] for name, value in dataclasses.asdict(self).items()})
        if not self.incoming + self.outgoing + self.inter_floor:
            raise sim.InputError("incoming, outgoing and inter_floor cannot all be 0")

    def rates(self, building: Building) -> np.ndarray:
        """Of those three kinds of trip, per second."""
        parts = np.array([self.incoming, self.outgoing, self.inter_floor])
        return np.asarray(parts / parts.sum() * self.demand / 100 * sum(building.occupants.values()) / FIVE_MINUTES)

    def sources(self, building: Building) -> list[Flow]:
        return _office_flows(building, *self.rates(building)[:, None])

    def scaled(self, factor: float) -> Mix:
        return dataclasses.replace(self, demand=self.demand * factor)


UP_PEAK, LUNCH, INTER_FLOOR = Mix(85, 10, 5, 12), Mix(45, 45, 10, 13), Mix(0, 0, 100, 5)

# Half-hours from 7:00 to 19:00, made up around the designers' two peaks so that as many leave as come.
OFFICE_DAY = (
    Mix(90, 5, 5, 1), Mix(90, 5, 5, 2), Mix(85, 10, 5, 5), UP_PEAK, Mix(60, 20, 20, 3),
    *[Mix(30, 30, 40, 2)] * 5,
    Mix(20, 70, 10, 8), LUNCH, Mix(70, 20, 10, 8),
    *[Mix(30, 30, 40, 2)] * 6,
    Mix(10, 75, 15, 4), Mix(5, 90, 5, 10), Mix(5, 90, 5, 4), Mix(5, 90, 5, 2), Mix(5, 90, 5, 0.5),
)  # fmt: skip


@dataclass(frozen=True)
class Day:
    """One mix after another, each for half an hour, from the hour `start`. Times count from midnight."""

    periods: Sequence[Mix] = OFFICE_DAY
    start: float = 7.0
    repeats = False

    def __post_init__(self) -> None:
        if not self.periods or self.start * 2 not in range(48):
            raise sim.InputError("a day needs at least one period, and starts on a half-hour from 0 to 23.5")

    def sources(self, building: Building) -> list[Flow]:
        rates = np.array([np.zeros(3)] * round(2 * self.start) + [mix.rates(building) for mix in self.periods])
        return _office_flows(building, rates[:, 0], rates[:, 1], rates[:, 2], len(rates) * HOUR / 2)

    def scaled(self, factor: float) -> Day:
        return Day(tuple(mix.scaled(factor) for mix in self.periods), self.start)


PATTERNS: dict[str, Traffic] = {
    "down-peak": DownPeak(),
    "up-peak": UP_PEAK,
    "lunch": LUNCH,
    "inter-floor": INTER_FLOOR,
    "day": Day(),
}


def pattern(text: str) -> Traffic:
    """One of `PATTERNS`, or a mix written as incoming/outgoing/inter-floor."""
    for name, traffic in PATTERNS.items():
        if re.sub(r"[\s_-]", "", text.lower()) == name.replace("-", ""):
            return traffic
    if parts := re.fullmatch(r"[/:,]".join([r"\s*(\d+(?:\.\d+)?)\s*%?\s*"] * 3), text):
        return Mix(*map(float, parts.groups()))
    raise sim.InputError(f"there is no traffic '{text}'; there are {', '.join(PATTERNS)}, and mixes such as 45/45/10")


def _office_flows(
    building: Building, incoming: np.ndarray, outgoing: np.ndarray, inter_floor: np.ndarray, span: float | None = None
) -> list[Flow]:
    entrances, occupied = building.entrance_weights, building.occupants
    if inter_floor.any() and len(occupied) < 2:
        raise sim.InputError("inter-floor traffic needs at least two floors with a population")
    kinds: list[tuple[np.ndarray, Weights, Weights]]
    kinds = [(outgoing, occupied, entrances), (incoming, entrances, occupied), (inter_floor, occupied, occupied)]
    return busy([Flow(stream, rates.tolist(), start, end, span) for stream, (rates, start, end) in enumerate(kinds)])
