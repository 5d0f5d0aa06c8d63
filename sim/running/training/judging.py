"""Compare policies on fresh episodes, with common random numbers."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sim.running.training.budget import Budget
from sim.running.training.simulator import Policies, Simulator
from sim.running.workers.pools import Workers

LEAST_EPISODES = 8
FIRST_EPISODE, EPISODES_APART = 10**15, 10**9  # beyond any that a method plays


class Verdict(NamedTuple):
    """`costs` has a row for each policy, and a column for each episode."""

    costs: np.ndarray

    @property
    def means(self) -> np.ndarray:
        return self.costs.mean(axis=1)

    def lags(self) -> np.ndarray:
        """How many standard errors each policy is behind the best."""
        with np.errstate(all="ignore"):
            excess = self.costs - self.costs[self.means.argmin()]
            lags = excess.mean(axis=1) / (excess.std(axis=1, ddof=1) / math.sqrt(excess.shape[1]))
        return np.where(self.means == self.means.min(), 0.0, np.nan_to_num(lags, nan=math.inf))


def judge(
    simulator: Simulator, rivals: Sequence[Policies], budget: Budget, workers: Workers, hands: int, heat: int = 0
) -> Verdict:
    """Each of some `hands` has the `budget`. Every `heat` has episodes of its own."""
    firsts = [FIRST_EPISODE + (heat * hands + hand) * EPISODES_APART for hand in range(hands)]
    tasks = [(first, math.ceil(LEAST_EPISODES / hands), budget) for first in firsts]
    return Verdict(np.hstack(simulator.share(_costs, rivals, tasks, workers)))


def _costs(simulator: Simulator, rivals: Sequence[Policies], task: tuple[int, int, Budget]) -> np.ndarray:
    first, least, given = task
    budget, costs, size = Budget(given.seconds, given.episodes), list[list[float]](), 1
    while size > 0:
        numbers, block = range(first + len(costs), first + len(costs) + size), []
        for policies in rivals:
            with simulator.playing(policies) as play:
                block.append([simulator.cost(play(number)) for number in numbers])
        if not costs:
            budget.begin()  # the first block may have waited for the compiler
        costs += map(list, zip(*block, strict=True))
        budget.used += size * len(rivals)
        affordable = int(len(costs) * (1 / budget.spent - 1))
        size = max(min(3 * len(costs), affordable), least - len(costs))
    return np.array(costs).T
