"""Find the promising designs among too many to try, by expected improvement on a surrogate for each column.

The search only proposes finalists. The race decides among them, on what was simulated and nothing else.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterable

import numpy as np
from scipy.special import log_ndtr, ndtr
from threadpoolctl import threadpool_limits

from sim.running.studies.designs import Design
from sim.running.studies.goal import Goal
from sim.running.studies.racing import MOST_EACH, Standings, moments, samples
from sim.running.studies.surrogate import Surrogate
from sim.running.studies.trials import Trials

MOST_FITTED, FINALISTS, SHORTLIST, MUTANTS = 160, 8, 64, 192
LIKELY = math.log(0.8)
# The matrices are small, and on a busy machine BLAS's threads would mostly wait for each other.
_on_one_thread = threadpool_limits.wrap(limits=1, user_api="blas")


class Search:
    def __init__(self, trials: Trials, goal: Goal, rng: np.random.Generator) -> None:
        self.trials, self.goal, self.designs, self.rng = trials, goal, trials.designs, rng
        self.surrogates = [Surrogate(self.designs.is_ordered) for _ in goal.columns]
        self.span = np.maximum(self.designs.high - self.designs.low, 1e-300)
        self.incumbent: Design = ()
        self.deviation = 0.0  # of the objective, over the incumbent's replications
        self.is_feasible = False

    def run(self, first: list[Design], share: float, note: Callable[[Design], object]) -> tuple[list[Design], bool]:
        """The finalists, and whether the search had stopped improving before `share` of the budget was spent."""
        trials, size = self.trials, len(self.span)
        has_budget = all(trials.run(dict.fromkeys(first, range(count)), share) for count in (1, 2))
        trials.check_columns(self.goal.columns)
        tried = list(trials.rows)
        self.incumbent = mark = tried[Standings(samples(trials, self.goal, tried), self.goal).leader]
        if len(tried) < 4:
            return tried, False
        idle = 0
        for turn in itertools.count():
            self._fit(steps=25 if turn == 0 else 6 if turn < 8 or turn % 3 == 0 else 0)
            note(self.incumbent)
            mark, idle = (self.incumbent, 0) if self._has_improved_on(mark) else (mark, idle + 1)
            if not has_budget or idle > 8 + 2 * size:
                break
            least = max(2, trials.budget.used // 150)
            wanted = {design: max(least, 2 * self._count(design)) for design in self._proposals(3 + size // 3)}
            steady = min(max(4 * least, *wanted.values(), 0), 2 * self._count(self.incumbent))
            wanted = {self.incumbent: steady} | wanted
            has_budget = trials.run({design: range(min(count, MOST_EACH)) for design, count in wanted.items()}, share)
        return self._finalists(), has_budget

    def _count(self, design: Design) -> int:
        return len(self.trials.rows.get(design, ()))

    def _unit(self, designs: Iterable[Design] | np.ndarray) -> np.ndarray:
        return (np.array(designs) - self.designs.low) / self.span

    @_on_one_thread
    def _fit(self, steps: int) -> None:
        """To the designs nearest the incumbent, which it then chooses again."""
        tried = list(self.trials.rows)
        offsets = np.abs(self._unit(tried) - self._unit([self.incumbent]))
        distances = (np.where(self.designs.is_ordered, offsets, 0.3 * (offsets > 0)) ** 2).sum(axis=1)
        self.fitted = [tried[place] for place in np.argsort(distances, kind="stable")[:MOST_FITTED]]
        counts, means, variances = moments(samples(self.trials, self.goal, self.fitted))
        known = np.where(np.isfinite(means), means, np.nan)[:, 0]
        limits = np.where(np.isfinite(self.goal.low), self.goal.low, self.goal.high)
        centres, points = np.r_[next(iter(known[~np.isnan(known)]), 0.0), limits], self._unit(self.fitted)
        means[:, 0] = np.where(np.isnan(known), np.nanmax(known, initial=centres[0]), known)
        for column, surrogate in enumerate(self.surrogates):
            own = np.maximum(counts[:, column], 1), means[:, column], variances[:, column]
            surrogate.fit(points, *own, centres[column], steps)
        chances, costs = self._log_chances(points), self.surrogates[0].predict(points, points[:1])[0]
        self.is_feasible = bool(chances.max() >= LIKELY)
        scores = np.where(chances >= LIKELY, costs, math.inf).round(9) if self.is_feasible else -chances
        best = int(np.lexsort((-chances, scores))[0])
        self.incumbent, self.deviation = self.fitted[best], math.sqrt(np.nan_to_num(variances[best, 0]))
        self.tolerance = float(self.surrogates[0].scaled(centres[0] + self.goal.tolerance(self.deviation)))

    def _log_chances(self, points: np.ndarray) -> np.ndarray:
        """Of meeting all the limits."""
        total = np.zeros(len(points))
        for surrogate, low, high in zip(self.surrogates[1:], self.goal.low, self.goal.high, strict=True):
            means, variances, _ = surrogate.predict(points, points[:1])
            errors = np.sqrt(variances) + 1e-9
            total += log_ndtr((means - surrogate.scaled(low) + 5e-9) / errors)
            total += log_ndtr((surrogate.scaled(high) - means + 5e-9) / errors)
        return total

    def _gains(self, designs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """How much better than the incumbent each may be, and the standard error of that."""
        points = self._unit(np.r_[[self.incumbent], designs])
        means, variances, shared = self.surrogates[0].predict(points, points[:1])
        return means[0] - means[1:], np.sqrt(np.maximum(variances[0] + variances - 2 * shared[:, 0], 0))[1:] + 1e-12

    def _has_improved_on(self, mark: Design) -> bool:
        chance, before = self._log_chances(self._unit([self.incumbent, mark]))
        if not self.is_feasible or before < math.log(0.2):
            return bool(chance > before + 0.5)
        gains, errors = self._gains(np.array([mark]))
        return bool(-gains[0] > max(self.tolerance, errors[0] / 2, 1e-3))

    def _promise(self, designs: np.ndarray) -> np.ndarray:
        """The logarithm of the expected improvement; or, until a design meets the limits, of the chance of that."""
        chances = self._log_chances(self._unit(designs))
        if not self.is_feasible:
            return chances
        gains, errors = self._gains(designs)
        scores = np.clip(gains / errors, -1e4, 1e13)
        tail = -(scores**2) / 2 - np.log(math.sqrt(2 * math.pi) * (3 + scores**2))
        usual = np.log(np.maximum(scores * ndtr(scores) + np.exp(-(scores**2) / 2) / math.sqrt(2 * math.pi), 1e-300))
        return chances + np.log(errors) + np.where(scores < -6, tail, usual)

    def _mutants(self, parents: np.ndarray) -> np.ndarray:
        """Each moves along a few axes, by anything from one step to half the range."""
        rng, designs, shape = self.rng, self.designs, (MUTANTS, len(self.span))
        moves = rng.random(shape) < rng.choice([1 / shape[1], 2 / shape[1], 1.0], (MUTANTS, 1))
        moves[np.arange(MUTANTS), rng.integers(shape[1], size=MUTANTS)] = True
        steps = rng.normal(size=shape) * self.span * 0.4 * 0.01 ** rng.random((MUTANTS, 1))
        steps = np.where(designs.is_whole & (np.abs(steps) < 1), np.sign(steps), steps)
        points = parents[rng.integers(len(parents), size=MUTANTS)]
        moved = np.where(designs.is_ordered, points + steps, designs.at(rng.random(shape)))
        return designs.nearest(np.where(moves, moved, points))

    def _shortlist(self) -> list[Design]:
        """The most promising, tried or not, by a few generations of mutation."""
        anywhere = self.designs.at(self.rng.random((MUTANTS // 2, len(self.span))))
        drawn = np.r_[self.fitted, anywhere, self._mutants(np.array([self.incumbent]))]
        promise: dict[Design, float] = {}
        for _ in range(3 + len(self.span) // 4):
            new = [x for x in dict.fromkeys(map(tuple, drawn.tolist())) if x not in promise and self._may_try(x)]
            promise |= zip(new, self._promise(np.array(new)).tolist(), strict=True) if new else ()
            ranked = sorted(promise, key=promise.__getitem__, reverse=True)
            drawn = self._mutants(np.array(ranked[:8] or [self.incumbent]))
        return ranked[:SHORTLIST]

    def _may_try(self, design: Design) -> bool:
        """A design with no noise has nothing more to tell, and one near a failure is likely to fail too."""
        if design in self.trials.rows:
            first, *rest = self.goal.values(itertools.islice(self.trials.rows[design].values(), 8))
            return self._count(design) < MOST_EACH and (len(rest) < 7 or not np.allclose(first, rest, 1e-10, 0))
        if self.trials.failed:
            point = self._unit([design])
            failed, tried = (
                ((self._unit([*x]) - point) ** 2).sum(axis=1).min() for x in (self.trials.failed, self.trials.rows)
            )
            if failed < tried / 2:
                return False
        return self.designs.allows(design)

    def _winners(self, designs: list[Design], count: int) -> list[Design]:
        """The best of these in each of `count` draws from the surrogates (Thompson sampling)."""
        points, drawn = self._unit(designs), []
        for surrogate in self.surrogates:
            means, _, covariance = surrogate.predict(points, points)
            spreads, axes = np.linalg.eigh(covariance)
            root = axes * np.sqrt(np.maximum(spreads, 0)) @ axes.T
            drawn.append(means + self.rng.normal(size=(count, len(designs))) @ root)
        excess = np.zeros_like(drawn[0])
        for values, surrogate, low, high in zip(
            drawn[1:], self.surrogates[1:], self.goal.low, self.goal.high, strict=True
        ):
            excess += np.maximum(np.maximum(surrogate.scaled(low) - values, values - surrogate.scaled(high)) - 1e-8, 0)
        return [designs[place] for place in np.lexsort((drawn[0].round(9), excess))[:, 0]]

    @_on_one_thread
    def _proposals(self, count: int) -> list[Design]:
        shortlist = self._shortlist()
        winners = self._winners(shortlist, 4 * count) if shortlist else []
        return list(dict.fromkeys([*shortlist[:1], *winners, *shortlist]))[:count]

    @_on_one_thread
    def _finalists(self) -> list[Design]:
        """Those that are most often best, and the best at each degree of caution about the limits."""
        pool = list(dict.fromkeys([self.incumbent, *self._shortlist(), *self.fitted]))
        points, winners = self._unit(pool), self._winners(pool, 500)
        chances, costs = self._log_chances(points), self.surrogates[0].predict(points, points[:1])[0].round(9)
        cautious = [pool[np.lexsort((-chances, costs, chances < log_ndtr(x)))[0]] for x in (0, 1, 2, 3, 5)]
        often = sorted(dict.fromkeys(winners), key=winners.count, reverse=True)
        return list(dict.fromkeys([self.incumbent, *cautious, *often]))[:FINALISTS]
