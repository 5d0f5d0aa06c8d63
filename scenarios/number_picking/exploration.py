"""How a picker explores."""

import numpy as np

from scenarios.number_picking.model import TAKE, WAIT


class Linger:
    """Explores only by waiting. What taking a number is worth is plain, and to take it ends the source's lessons."""

    compilable = True

    def __init__(self, chance: float = 0.3) -> None:
        self.chance = float(chance)

    def begin_episode(self, progress: float) -> None:
        """The chance stays as it is."""

    def pick(self, costs: np.ndarray, allowed: np.ndarray, rng: np.random.Generator) -> int:
        return WAIT if allowed[WAIT] and (costs[WAIT] < costs[TAKE] or rng.random() < self.chance) else TAKE

    def __repr__(self) -> str:
        return f"Linger({self.chance})"
