"""Ways to pick an allowed action, given the cost that each is thought to have."""

import math
from typing import Protocol

import numpy as np

from learners.schedules import Schedule, value_at
from sim import Diverged


class Exploration(Protocol):
    def begin_episode(self, progress: float) -> None: ...

    def pick(self, costs: np.ndarray, allowed: np.ndarray, rng: np.random.Generator) -> int: ...


def cheapest(costs: np.ndarray, allowed: np.ndarray) -> int:
    """The allowed action of least cost, and the first among equals."""
    best, least = -1, math.inf
    for action in range(len(allowed)):
        if allowed[action]:
            cost = costs[action]
            if not math.isfinite(cost):
                raise Diverged(f"learning has diverged: a value is {cost}; use a smaller step or smaller costs")
            best = action if cost < least else best
            least = min(least, cost)
    return best


def nearest_allowed(wanted: int, allowed: np.ndarray) -> int:
    """The lower of two that are as near."""
    wanted = min(max(wanted, 0), len(allowed) - 1)
    for distance in range(len(allowed)):
        if wanted >= distance and allowed[wanted - distance]:
            return wanted - distance
        if wanted + distance < len(allowed) and allowed[wanted + distance]:
            return wanted + distance
    return wanted


class EpsilonGreedy:
    """With probability `epsilon` any allowed action, and otherwise the cheapest."""

    compilable = True

    def __init__(self, epsilon: Schedule = 0.1) -> None:
        self.schedule = epsilon
        self.begin_episode(0.0)

    def begin_episode(self, progress: float) -> None:
        self.epsilon = value_at(self.schedule, progress, "epsilon", highest=1)

    def pick(self, costs: np.ndarray, allowed: np.ndarray, rng: np.random.Generator) -> int:
        draw = rng.random()
        if draw < self.epsilon:
            # Given that it is below epsilon, the draw is still uniform, so it can also say which action.
            passed_over = int(draw / self.epsilon * allowed.sum())
            for action in range(len(allowed)):
                if allowed[action]:
                    if passed_over == 0:
                        return action
                    passed_over -= 1
        return cheapest(costs, allowed)

    def __repr__(self) -> str:
        return f"EpsilonGreedy({self.schedule!r})"


class Boltzmann:
    """Action u with probability in proportion to exp(-cost(u) / `temperature`)."""

    compilable = True

    def __init__(self, temperature: Schedule) -> None:
        self.schedule = temperature
        self.begin_episode(0.0)

    def begin_episode(self, progress: float) -> None:
        self.temperature = value_at(self.schedule, progress, "temperature")

    def pick(self, costs: np.ndarray, allowed: np.ndarray, rng: np.random.Generator) -> int:
        best = cheapest(costs, allowed)
        if self.temperature == 0:
            return best
        # Weights are taken relative to the cheapest, so none overflows. Each takes over with its share so far.
        picked, total = best, 1.0
        for action in range(len(allowed)):
            if allowed[action] and action != best:
                weight = math.exp(float(costs[best] - costs[action]) / self.temperature)
                total += weight
                if rng.random() * total < weight:
                    picked = action
        return picked

    def __repr__(self) -> str:
        return f"Boltzmann({self.schedule!r})"
