"""Choices among candidates, which an agent makes while it learns, and fixed weights make afterwards."""

import hashlib
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

import sim

# Each measure of a candidate is a feature several times over, multiplied by each of these.
CONDITIONS = ("always", "intensity", "incoming", "congestion", "cars", "strain")


class Weighted:
    """Chooses as a trained linear policy does, in a model that has no agents."""

    def __init__(self, weights: np.ndarray) -> None:
        self.weights = np.ascontiguousarray(weights, float).ravel()

    def choose(self, candidates: np.ndarray) -> int:
        best, least, weights = 0, math.inf, self.weights
        for number in range(len(candidates)):
            row, score = candidates[number], 0.0
            for feature in range(len(weights)):
                score += weights[feature] * row[feature]
            if score < least:
                best, least = number, score
        return best

    def __repr__(self) -> str:
        return hashlib.sha256(self.weights.tobytes()).hexdigest()[:12]


class Conditions:
    """The state of the traffic, as `values` of about -1 to 1. The strain is 0 unless the cars are filling up."""

    def __init__(self, cars: int, unit: float) -> None:
        self.values = np.array([1.0, 0.0, 0.0, 0.0, math.log(cars / 5), 0.0])
        self.cars, self.unit, self.calls, self.updated_at = cars, unit, 0.0, 0.0

    def update(self, now: float, rate: float, entering: float, calls: float, fill: float) -> None:
        """The rates are of all arrivals, and of those at the entrances. `fill` is the sum of squared load factors."""
        news = 1 - math.exp((self.updated_at - now) / (5 * self.unit))
        self.calls += (calls / self.cars - self.calls) * news
        self.values[5] += (10 * fill / self.cars - self.values[5]) * news
        self.updated_at, load = now, rate * self.unit / self.cars
        self.values[1], self.values[2] = 4 * load / (load + 2) - 1.6, 2 * entering / rate - 0.7
        self.values[3] = 3 * self.calls / (self.calls + 1) - 1.1


class Candidates:
    """Fill `measures` and call `add`, for each candidate. `choose` then gives the number of one, and starts again."""

    def __init__(self, chooser: Any, measures: int, most: int, conditions: Conditions) -> None:
        self.chooser, self.conditions, self.count = chooser, conditions.values, 0
        self.measures, self.rows = np.zeros(measures), np.zeros((most, measures * len(conditions.values)))

    def add(self) -> None:
        row, measures, size = self.rows[self.count], self.measures, len(self.measures)
        for number in range(len(self.conditions)):
            condition = self.conditions[number]
            for measure in range(size):
                row[number * size + measure] = condition * measures[measure]
        self.count += 1

    def clear(self) -> None:
        self.count = 0

    def choose(self) -> int:
        count, self.count = self.count, 0
        return int(self.chooser.choose(self.rows[:count]))


def first_weights(measures: Sequence[str], weights: Mapping[str, float]) -> np.ndarray:
    """They are the same in all conditions."""
    table = np.zeros((len(CONDITIONS), len(measures)))
    for name, weight in weights.items():
        table[0, measures.index(name)] = weight
    return table.ravel()


def declare(env: sim.Environment, name: str, measures: Sequence[str], account: sim.Account, meaning: str) -> sim.Agent:
    return env.agent(name, features=len(measures) * len(CONDITIONS), account=account, meaning=meaning)


def weights_of(policy: Any) -> np.ndarray | None:
    """Those of a trained policy, if its score is a weighted sum of the features."""
    approximator = getattr(getattr(policy, "rule", None), "approximator", None)
    if approximator is None or not getattr(approximator, "is_plain", False):
        return None
    return np.array(approximator.get_parameters()[: policy.space.features])
