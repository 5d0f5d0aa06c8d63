"""Compare policies on fresh episodes, with common random numbers."""

import copy
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sim.running.training.budget import Budget
from sim.running.training.simulator import Policies, Simulator
from sim.running.workers.pools import Workers

LEAST_EPISODES = 8
CLEAR, CLEAR_AFTER = 10.0, 30  # a lag, after so many episodes, that more of them would not undo
FIRST_EPISODE, EPISODES_APART = 10**15, 10**9  # beyond any that a method plays


class Verdict(NamedTuple):
    """`costs` has a row for each policy, and a column for each episode."""

    costs: np.ndarray

    @property
    def means(self) -> np.ndarray:
        return self.costs.mean(axis=1)

    def lags(self, behind: int | None = None) -> np.ndarray:
        """How many standard errors each policy is behind one of them, by default the best."""
        behind = int(self.means.argmin()) if behind is None else behind
        with np.errstate(all="ignore"):
            excess = self.costs - self.costs[behind]
            variances = ((excess - excess.mean(axis=1, keepdims=True)) ** 2).sum(axis=1) / (excess.shape[1] - 1)
            lags = excess.mean(axis=1) / np.sqrt(variances / excess.shape[1])
        return np.where(self.means <= self.means[behind], 0.0, np.nan_to_num(lags, nan=math.inf, posinf=math.inf))


def judge(
    simulator: Simulator, rivals: Sequence[Policies], budget: Budget, workers: Workers, hands: int, heat: int = 0
) -> Verdict:
    """Each of some `hands` has the `budget`. Every `heat` has episodes of its own."""
    firsts = [FIRST_EPISODE + (heat * hands + hand) * EPISODES_APART for hand in range(hands)]
    tasks = [(first, math.ceil(LEAST_EPISODES / hands), budget, hand) for hand, first in enumerate(firsts)]
    return Verdict(np.hstack(simulator.share(_costs, rivals, tasks, workers)))


def _costs(simulator: Simulator, rivals: Sequence[Policies], task: tuple[int, int, Budget, int]) -> np.ndarray:
    first, least, given, hand = task
    budget, costs, size = copy.copy(given), list[list[float]](), 1
    while size > 0:
        numbers, block = range(first + len(costs), first + len(costs) + size), [list[float]() for _ in rivals]
        for place in np.roll(range(len(rivals)), hand).tolist():  # each hand has a different one to compile
            with simulator.playing(rivals[place]) as play:
                block[place] = [simulator.cost(play(number)) for number in numbers]
        if not costs:
            budget.begin()  # the first block may have waited for the compiler
        costs += map(list, zip(*block, strict=True))
        budget.used += size * len(rivals)
        affordable, verdict = int(len(costs) * (1 / budget.spent - 1)), Verdict(np.array(costs).T)
        is_late = budget.elapsed > 2 * budget.seconds and len(costs) >= least / 4
        size = max(min(3 * len(costs), affordable), 0 if is_late else min(least - len(costs), len(costs)))
        if len(costs) >= CLEAR_AFTER and np.sort(verdict.lags())[1] > CLEAR:
            break
    return verdict.costs
