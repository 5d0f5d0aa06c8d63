"""CMA-ES, from Hansen's `cma` package."""

import math
from dataclasses import dataclass

import numpy as np

from learners.search.optimiser import Generational, Generations
from sim import InputError, check_count


@dataclass(frozen=True)
class CMAES(Generational):
    """Learns a full covariance, so it suits parameters that interact. The first deviation is `spread` of each range.

    `population` is by default 4 + 3 ln D. When a run has converged, another starts with twice the population.
    """

    population: int | None = None
    spread: float = 0.25

    def __post_init__(self) -> None:
        if self.population is not None:
            check_count("population", self.population, least=3)
        if not 0 < self.spread < math.inf:
            raise InputError(f"spread must be positive, not {self.spread}")

    def generations(
        self, start: np.ndarray, low: np.ndarray, high: np.ndarray, rng: np.random.Generator
    ) -> Generations:
        import cma

        size, width = len(start), high - low
        # It works in the unit cube. It does not support one dimension, so that gets a second, which has no effect.
        centre = np.resize((start - low) / width, max(size, 2))
        options = {
            "bounds": [0, 1],
            "popsize": self.population or 4 + int(3 * math.log(len(centre))),
            "randn": lambda *shape: rng.standard_normal(shape),
            "seed": math.nan,  # leaves NumPy's global generator alone
            "verbose": -9,
            "signals_filename": "",
        }
        yield np.array([start])
        while True:
            strategy = cma.CMAEvolutionStrategy(centre, self.spread, dict(options))
            while not strategy.stop():
                drawn = strategy.ask()
                values = yield np.minimum(low + width * np.array(drawn)[:, :size], high)
                strategy.tell(drawn, [min(value, 1e300) for value in values])
            options["popsize"] = 2 * strategy.popsize
