"""Choices among candidates, which an agent makes while it learns, and a trained rule makes afterwards."""

import math
from typing import Any

import numpy as np

import sim
from learners import BilinearRule
from scenarios.elevator.building.building import MAX_FLOORS
from scenarios.elevator.simulation.plant import Plant

CONDITIONS = 15


class Fixed:
    """Chooses as an agent with this rule would, in a model that has no agents."""

    def __init__(self, rule: BilinearRule) -> None:
        self.rule, self.allowed = rule, np.ones(MAX_FLOORS, np.bool_)  # no choice has more candidates

    def choose(self, candidates: np.ndarray) -> int:
        return self.rule.act(candidates, self.allowed)

    def __repr__(self) -> str:
        return repr(self.rule)


CHEAPEST = BilinearRule([1.0])  # by the first measure, which is the hand-written estimate of the cost


class Conditions:
    """What the weight of each measure varies with, as `values` from about -1 to 1.

    They are bounded, since weights that were learned in ordinary traffic must not be stretched in a crisis.
    `scarcity` is about 1 in a busy group of four cars, and falls to 0 where there is always one to spare.
    """

    def __init__(self, plant: Plant, cars: int) -> None:
        self.cars, self.unit, self.calls, self.fill, self.updated_at = cars, plant.unit, 0.0, 0.0, 0.0
        self.values = x = np.zeros(CONDITIONS)
        x[3] = min(math.log(cars / 5), 1.2)
        x[5] = min(2 * float(plant.shaft.cruise[-1]) / plant.unit - 1.3, 1.0)  # how much of a trip is travel
        self.scarcity = 0.0
        self.side_share = 1 - float(plant.entering[plant.main_entrance])

    def update(self, now: float, rate: float, entering: float, outward: float, calls: float, fill: float) -> None:
        """The rates are of all arrivals, of those at the entrances, and of others who are heading away from them.

        `fill` is the sum of the cars' squared load factors.
        """
        news, x = 1 - math.exp((self.updated_at - now) / (5 * self.unit)), self.values
        self.calls += (calls / self.cars - self.calls) * news
        self.fill += (10 * fill / self.cars - self.fill) * news
        self.updated_at, load, incoming = now, rate * self.unit / self.cars, entering / rate
        self.scarcity = 1.3 * self.calls / (self.calls + 0.3) * math.sqrt(min(4 / self.cars, 1.0))
        intensity = 4 * load / (load + 2) - 1.6
        x[0], x[1], x[2] = intensity, 2 * incoming - 0.7, 3 * self.calls / (self.calls + 1) - 1.1
        x[4] = 2 * self.fill / (self.fill + 2)
        x[6], x[7] = min(6 * outward / rate, 1.5), min(4 * self.side_share * incoming, 1.5)
        x[8], x[9] = max(5 * incoming - 3.5, 0.0), max(1 - 5 * incoming, 0.0)
        x[10], x[11] = min(intensity * intensity, 2.0) - 0.4, intensity * (incoming - 0.35)

    def note_cars(self, free: int, is_distinct: bool, height: float) -> None:
        """How many are `free`. The others describe this decision: its kind, and its floor as a share of the top one."""
        x = self.values
        x[12], x[13], x[14] = 3 * free / self.cars - 1.5, is_distinct - 0.5, 2 * height - 1


class Candidates:
    """Fill `measures` and call `add`, for each candidate. `choose` then gives the number of one, and starts again.

    The first measure is the hand-written cost. The others correct it for those who have yet to come, so they are
    offered in proportion to the scarcity of cars. `background` is alike for all candidates, and only tells a learner
    what to expect. A `Fixed` chooser has no use for it, and one that `is_plain` has none for the corrections.
    """

    def __init__(self, chooser: Any, measures: int, background: int, most: int, conditions: Conditions) -> None:
        self.chooser, self.conditions, self.count = chooser, conditions, 0
        self.is_fixed = isinstance(chooser, Fixed)
        self.is_plain = isinstance(chooser, Fixed) and chooser.rule.measures == 1
        self.measures, self.background = np.zeros(measures), np.zeros(background)
        self.rows = np.zeros((most, measures + CONDITIONS + background))

    def add(self) -> None:
        row, size = self.rows[self.count], len(self.measures)
        measures, scale = self.measures, self.conditions.scarcity
        row[0] = measures[0]
        for place in range(1, size * (not self.is_plain)):
            row[place] = scale * measures[place]
        if not (self.is_fixed and self.count):
            row[size : size + CONDITIONS] = self.conditions.values
        if not self.is_fixed:
            row[size + CONDITIONS :] = scale * self.background
        self.count += 1

    def clear(self) -> None:
        self.count = 0

    def choose(self) -> int:
        count, self.count = self.count, 0
        return int(self.chooser.choose(self.rows[:count]))


def declare(env: sim.Environment, name: str, sizes: tuple[int, int], account: sim.Account, meaning: str) -> sim.Agent:
    """`sizes` are those of the measures and the background."""
    return env.agent(name, features=sum(sizes) + CONDITIONS, account=account, meaning=meaning)


def rule_of(policy: Any) -> BilinearRule | None:
    rule = getattr(policy, "rule", None)
    return rule if isinstance(rule, BilinearRule) else None
