"""Choose among given designs, by giving replications to those that might yet beat the leader.

The doubt in a rival is the chance that it meets the limits and is better than the leader, by Student's distribution on
their paired replications. The race ends when the doubts add up to little (Branke, Chick & Schmidt, 2007).
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

import numpy as np

from sim.running.studies.designs import Design
from sim.running.studies.goal import Goal
from sim.running.studies.trials import Trials

FRESH = 1_000_000  # the first replication that is kept for confirming
LEAST_TO_LEAD, MOST_EACH = 10, 1000
SURE, FAIRLY_SURE, DOUBT = 0.975, 0.95, 0.025
LIKELY = 0.9  # enough once the budget is gone, or a far dearer design would win by default
GROWTH = 1.5


def samples(trials: Trials, goal: Goal, designs: Sequence[Design], *, fresh: bool = False) -> np.ndarray:
    """By design, replication and column, with NaN for the replications that a design has not had."""
    rows = [[row for number, row in trials.rows[design].items() if (number >= FRESH) == fresh] for design in designs]
    values = np.full((len(rows), max(map(len, rows)), len(goal.columns)), np.nan)
    for place, own in enumerate(rows):
        values[place, : len(own)] = goal.values(own)
    return values


def moments(values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The count, the mean and the variance over replications, of the values that are not NaN."""
    count = (~np.isnan(values)).sum(axis=1)
    with np.errstate(all="ignore"):
        origin = np.nan_to_num(values[:, :1], posinf=0, neginf=0)  # so that a constant is exact
        shift = np.nansum(values - origin, axis=1) / count
        squares = np.nansum((values - origin - shift[:, None]) ** 2, axis=1)
    mean = origin[:, 0] + shift
    # A wage that is added up event by event differs from one replication to the next, but only by rounding.
    return count, mean, np.where(squares > 1e-20 * mean**2, squares, 0.0) / np.maximum(count - 1, 1)


class Standings:
    """Where the designs stand, going by `values`, as `samples` gives them. `leader` may be fixed beforehand."""

    def __init__(self, values: np.ndarray, goal: Goal, leader: int | None = None, sure: float = SURE) -> None:
        self._values = values
        self.counts = values.shape[1] - (~np.isnan(values).all(axis=2))[:, ::-1].argmax(axis=1)
        _, self.means, variances = moments(values)
        excesses, has_value = goal.excesses(self.means[:, 1:]), self.means[:, 0] < math.inf
        self.feasible = has_value.astype(float)  # the chance
        for column in range(1, len(goal.columns)):
            mean, *errors = self._limited(column)
            self.feasible *= _chance_below(goal.excesses(mean[:, None])[:, column - 1], *errors)
        spread = np.nan_to_num(self.means[:, 1:], posinf=0, neginf=0).std(axis=0)
        spread[spread < 1e-100] = 1.0
        self.excess = np.where(has_value, (np.clip(excesses / spread, 0, 1e100)).sum(axis=1), math.inf)
        self.sure = (self.feasible >= sure) & (self.counts >= min(LEAST_TO_LEAD, self.counts.max()))
        self.leader = self._leader() if leader is None else leader
        self.gaps, self.errors, freedom = self._against(self.leader)
        is_level = (self.gaps == 0) & (self._alike(self.leader) >= 2 * LEAST_TO_LEAD)
        tolerance = goal.tolerance(math.sqrt(variances[self.leader, 0]))
        self.as_good = _chance_below(self.gaps, self.errors, freedom)
        better = np.where(is_level, 0.0, 1 - _chance_below(-self.gaps - tolerance, self.errors, freedom))
        self.doubts = self.feasible * (better if self.sure[self.leader] else 1.0)
        self.doubts[self.leader] *= not self.sure[self.leader]

    def rivals(self) -> list[int]:
        """Those that are not shown to be worse than the leader, nor to break a limit, from the likeliest down."""
        chances = self.feasible * self.as_good
        return [int(x) for x in np.argsort(-chances, kind="stable") if chances[x] > DOUBT and x != self.leader]

    def _limited(self, column: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The means, their errors and the degrees of freedom.

        The design with most replications shows how lucky the first few were, and so serves as a control variate.
        """
        values, anchor = self._values[:, :, column], self.counts.argmax()
        counts, means, variances = moments(values)
        errors, freedom = _errors(counts, means, variances)
        with np.errstate(invalid="ignore"):
            paired = moments(values - values[anchor])
            controlled = np.hypot(_errors(*paired)[0], errors[anchor])
            helps = (controlled < errors) & np.isfinite(paired[1])
            return np.where(helps, means[anchor] + paired[1], means), np.where(helps, controlled, errors), freedom

    def _leader(self) -> int:
        if not self.sure.any():
            tried = np.where(self.counts >= min(LEAST_TO_LEAD, self.counts.max()), self.feasible, self.feasible / 2)
            return int(np.lexsort((self.means[:, 0], self.excess, -tried.round(2)))[0])
        gaps, errors, _ = self._against(anchor := int(np.argmax(self.counts * self.sure)))
        bounds = gaps + 2 * errors * (self.counts < self.counts[anchor])
        return int(np.lexsort((-self.feasible, np.where(self.sure, bounds, math.inf)))[0])

    def _against(self, other: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """How much worse each is than this one, the standard error of that, and its degrees of freedom."""
        counts, gaps, variances = moments(self._differences(other))
        return np.nan_to_num(gaps, nan=1e100, posinf=1e100, neginf=-1e100), *_errors(counts, gaps, variances)

    def _alike(self, other: int) -> np.ndarray:
        return (self._differences(other) == 0).sum(axis=1)

    def _differences(self, other: int) -> np.ndarray:
        objective = self._values[:, :, 0]
        with np.errstate(invalid="ignore"):
            differences = objective - objective[other]
            return np.where(np.abs(differences) < 1e-10 * np.abs(objective[other]), 0.0, differences)


def chance_of_meeting(trials: Trials, goal: Goal, design: Design) -> float:
    """All the limits, going by all its replications."""
    return float(Standings(goal.values(trials.rows[design].values())[None], goal).feasible[0])


def _errors(counts: np.ndarray, means: np.ndarray, variances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A variance from a few replications is often far too small, so it borrows from designs with similar means."""
    order, variances = np.argsort(means), np.nan_to_num(variances)
    if variances.any():  # where others vary, a constant sample may only have missed a rare event
        variances = np.where(
            variances > 0, variances, (variances * counts)[variances > 0].min() / np.maximum(counts, 1)
        )
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(variances[order], 4, "symmetric"), 9)
    usual = np.empty(len(order))
    usual[order] = np.sort(windows)[:, 5]
    own, borrowed = np.maximum(counts - 1, 0), np.clip(LEAST_TO_LEAD - counts, 0, 4)
    blend = own / (own + borrowed) * variances + borrowed / (own + borrowed) * usual
    return np.sqrt(np.maximum(variances, blend) / np.maximum(counts, 1)), own + borrowed


def _chance_below(means: np.ndarray, errors: np.ndarray, freedom: np.ndarray) -> np.ndarray:
    """That the true mean is at most 0."""
    from scipy.special import stdtr

    with np.errstate(all="ignore"):
        return np.where(errors > 0, stdtr(freedom, -means / errors), means <= 0)


def race(
    trials: Trials, goal: Goal, designs: list[Design], share: float, note: Callable[[Design], object]
) -> tuple[list[Design], Standings, bool]:
    """The designs that could be tried, where they stand, and whether the race was over before the budget."""
    first = 2 if len(designs) > 100 else 3 if len(designs) > 30 else 5
    most = max(MOST_EACH, int(trials.budget.replications) // 3 if trials.budget.replications < math.inf else 0)
    steps = [first] if trials.budget.affordable(share) >= first * len(designs) else range(1, first + 1)
    is_whole = all(trials.run(dict.fromkeys(designs, range(count)), share) for count in steps)
    trials.check_columns(goal.columns)
    while True:
        designs = [design for design in designs if design in trials.rows] or list(trials.rows)
        standings = Standings(samples(trials, goal, designs), goal, sure=SURE if is_whole else LIKELY)
        note(designs[standings.leader])
        if not is_whole or not (wanted := _next_counts(standings, most)):
            return designs, standings, is_whole
        is_whole = trials.run({designs[place]: range(count) for place, count in wanted.items()}, share)


def _next_counts(standings: Standings, most: int) -> dict[int, int]:
    from scipy.special import ndtri

    leader, counts = standings.leader, standings.counts
    doubts = np.where(counts < most, standings.doubts, 0.0)
    if counts[leader] < LEAST_TO_LEAD:
        return {leader: LEAST_TO_LEAD}
    # The sum counts the leader's luck again for each rival, and Student's tails are heavy, so many may add up to more.
    if doubts.max() <= DOUBT / 2 and doubts.sum() <= 6 * DOUBT:
        # Two or three replications can agree by chance, so the runners-up are not dismissed on so few.
        ranks = np.argsort(
            np.argsort(np.where(standings.feasible > DOUBT / 10, standings.gaps, math.inf), kind="stable")
        )
        least = np.minimum(0.7 * len(counts) // np.maximum(ranks, 1), LEAST_TO_LEAD).astype(int)
        return {int(place): int(least[place]) for place in np.flatnonzero((counts < least) & (standings.errors > 0))}
    worth = doubts / counts
    if (standings.feasible[doubts > 0] < SURE).any():
        # A design on the very edge of a limit could take the whole budget, so those that are quick to settle go first.
        efforts = np.clip((2 / np.maximum(ndtri(standings.feasible.clip(0.5, SURE)), 0.1)) ** 2 - 1, 0.5, 30)
        gains = np.clip(-standings.gaps, 0, 1e50) + standings.errors if standings.sure[leader] else 1.0
        worth *= (gains + 1e-12) / efforts
    chosen = [int(x) for x in np.argsort(-worth, kind="stable") if worth[x] >= worth.max() / 3]
    wanted = {place: min(math.ceil(GROWTH * counts[place]), most) for place in chosen}
    # Rivals catch up with the leader before they pass it, and it keeps step with those whose cost is in doubt.
    wanted = {x: min(count, counts[leader]) if counts[x] < counts[leader] else count for x, count in wanted.items()}
    paired = [count for place, count in wanted.items() if standings.errors[place] > 0]
    return ({leader: max(paired)} if paired else {}) | wanted
