"""The cross-entropy method (Rubinstein, 1999)."""

import math
from dataclasses import dataclass

import numpy as np

from learners.search.optimiser import Generational, Generations
from sim import InputError, check_count


@dataclass(frozen=True)
class CrossEntropy(Generational):
    """Draws a `population` from a Gaussian for each parameter, and fits the Gaussians to the `elite` share of it.

    The first deviation is `spread` of each range. Each later one is measured about the old mean, so that it stays wide
    while the mean is on the move, and is blended with the last by `smoothing`, the weight of the new.
    """

    population: int = 50
    elite: float = 0.2
    spread: float = 0.25
    smoothing: float = 0.7

    def __post_init__(self) -> None:
        check_count("population", self.population, least=2)
        if not (0 < self.elite < 1 and 0 < self.smoothing <= 1 and 0 < self.spread < math.inf):
            raise InputError(f"elite and smoothing must be shares between 0 and 1, and spread positive, not {self}")

    def generations(
        self, start: np.ndarray, low: np.ndarray, high: np.ndarray, rng: np.random.Generator
    ) -> Generations:
        mean, deviation = start, self.spread * (high - low)
        while True:
            drawn = np.clip(rng.normal(mean, deviation, (self.population, len(mean))), low, high)
            drawn[0] = mean  # often better than any draw, and the best point tried is the result
            values = yield drawn
            elite = drawn[np.argsort(values, kind="stable")[: math.ceil(self.elite * self.population)]]
            deviation += self.smoothing * (np.sqrt(((elite - mean) ** 2).mean(axis=0)) - deviation)
            mean = np.clip(elite.mean(axis=0), low, high)
