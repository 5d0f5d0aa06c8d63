"""A natural actor-critic by least squares (Peters & Schaal, 2008), for a choice among candidates."""

import math
from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

import sim
from learners.approximators.approximator import load_array
from learners.approximators.products import ProductRegression, one_thread, products
from learners.methods.estimating import check_same
from learners.rules.bilinear import BilinearRule, score

FIRST_ROWS = 4096
TRACKING = 1.03  # the factor by which the running median moves at each decision
SURE = 0.98  # a decision whose likeliest candidate has a greater chance says too little to be worth its time
REACH = 3  # of the critic, in horizons
BEFORE, AFTER = np.array([0.15, 0.5, 1.5]), np.array([0.15, 0.4, 1.0, REACH])  # in horizons, for the rates of luck
CRITIC_CONDITIONS, CRITIC_ROWS = 6, 200  # it learns from so many rows of an episode
QUIETEST = 0.25  # the least variance that a decision is taken to have, as a share of its episode's mean
NEWS = 0.07  # the weights are fitted again when the experience has grown by this share
COST, DISCOUNT, ELAPSED, FOLLOWING, DOUBTFUL, TIME = range(-6, 0)  # the last columns of a row


class NaturalActorCritic(sim.Learner):
    """Scores candidates linearly, and learns only from how they differ, which suits small choices in a noisy system.

    It explores by Boltzmann's rule, at `temperature` times the median gap between a decision's mean and best scores.
    Let m be the mean of the candidates' features under that rule, and x those of the one chosen. A critic, linear in m,
    gives the advantage A of each decision, from the costs of about the next `horizon` units of time. The weights are
    those of the Bayesian regression of A on x - m, in which decision i counts in proportion to i, since early policies
    are out of date. The prior is normal, about `weights` with the deviation `spread`. Both are in cost for each unit of
    a feature, and are one number or one for each feature.

    If `weights` is a table, the weights vary with the conditions of the moment. A candidate's features are then a
    measure for each column, a condition for each row but the first, and any others that help only the critic.

    Episodes should be long, since an agent's first decision in each is not learned from. They may differ in kind: each
    has its own mean cost rate, and counts in inverse proportion to its noise. `time_unit` may name a tally, by which
    each episode's horizon is multiplied. `luck` may name an emitted event whose times no choice affects, such as an
    arrival. The critic then knows in hindsight when those came, which takes their noise out of the advantages (Mao et
    al., 2019).
    """

    compilable, looks_ahead = True, False

    def __init__(
        self,
        horizon: float,
        *,
        weights: ArrayLike = 0.0,
        spread: ArrayLike = 1.0,
        temperature: float = 0.5,
        time_unit: str | None = None,
        luck: str | None = None,
    ) -> None:
        self.first, self.spread = np.array(weights, float), np.array(spread, float)
        for name, value in (("horizon", horizon), ("temperature", temperature), ("spread", self.spread)):
            if not np.all(np.isfinite(value) & (np.asarray(value) > 0)):
                raise sim.InputError(f"{name} must be positive and finite, not {value}")
        self.horizon, self.temperature, self.time_unit = float(horizon), float(temperature), time_unit
        self.subscriptions, self.times = [luck] if luck else [], np.zeros(FIRST_ROWS)
        self.space: sim.Space | None = None
        prior = BilinearRule(np.append(self.first, self.spread))
        self._settings = f"{self.horizon}, temperature={self.temperature}, {time_unit=}, {luck=}, {prior=}"

    def start(self, space: sim.Space, rng: np.random.Generator) -> None:
        if self.space is not None:
            return check_same(self.space, space)
        size = space.features or 0
        shape = self.first.shape if self.first.ndim == 2 else (1, size)
        try:
            first, spread = (np.broadcast_to(given, shape) for given in (self.first, self.spread))
        except ValueError:
            raise sim.InputError(f"weights and spread must be one number, or fit {size} features") from None
        self.rule = BilinearRule(first)
        self.rule.check(space)
        self.space, self.actor = space, ProductRegression(first, spread**-2)
        inputs = size + 1 + len(BEFORE) + 2 * len(AFTER)
        self.critic = ProductRegression(np.zeros((1, min(len(first), CRITIC_CONDITIONS) * inputs)))
        self.counts = np.zeros(2)  # of the decisions so far, and at the last fit
        self.rows = np.zeros((FIRST_ROWS, self.rule.measures + size - COST))

    def begin_episode(self, progress: float) -> None:
        self.gap, self.used, self.events, self.now = 0.0, 0, 0, 0.0
        self.latest = np.full(16, -1)  # each agent's open row
        self.chances = np.zeros(1)

    def act(self, state: Any, allowed: np.ndarray) -> int:
        return self.rule.act(state, allowed)

    def explore(self, state: Any, allowed: np.ndarray, rng: np.random.Generator) -> int:
        self.chances = np.empty(len(state))
        _score(self.rule.weights, state, self.chances)
        gap = _centre(self.chances, allowed)
        if gap > 0:
            self.gap = gap if self.gap == 0 else self.gap * TRACKING if gap > self.gap else self.gap / TRACKING
        return _draw(self.chances, allowed, self.temperature * self.gap, rng.random())

    def observe(self, event: sim.Emitted) -> None:
        if self.events == len(self.times):
            self.times = np.append(self.times, self.times)
        self.times[self.events] = self.now = event.time
        self.events += 1

    def learn(self, transition: sim.Transition) -> None:
        """A row has x - m for the measures, then m, and then what followed."""
        agent = transition.agent
        while agent >= len(self.latest):
            self.latest = np.append(self.latest, -1)
        row, following = int(self.latest[agent]), -1 if transition.ended else self.used
        if row >= 0:
            outcome = self.rows[row]
            outcome[COST], outcome[DISCOUNT] = transition.cost, transition.discount
            outcome[ELAPSED], outcome[FOLLOWING] = transition.elapsed, following
            self.now = max(self.now, float(outcome[TIME]) + transition.elapsed)  # a learner is not told the time
        self.latest[agent] = following
        if not transition.ended:
            if self.used == len(self.rows):
                self.rows = _doubled(self.rows)
            _note(self.rows[self.used], transition.next_state, transition.next_action, self.chances)
            self.rows[self.used, TIME] = self.now
            self.used += 1

    def end_episode(self, summary: Mapping[str, Any]) -> None:
        if self.time_unit and self.time_unit not in summary:
            raise sim.InputError(f"the model has no tally '{self.time_unit}', which is the learner's time_unit")
        if self.used > 1:
            unit = summary[self.time_unit] if self.time_unit else 1
            with one_thread():
                self._take_in(self.rows[: self.used], self.horizon * unit)

    def _take_in(self, rows: np.ndarray, horizon: float) -> None:
        kinds, size = self.rule.weights.shape
        differences, means, events = rows[:, :size], rows[:, size:COST], self.times[: self.events]
        conditions = np.column_stack([np.ones(len(rows)), means[:, size : size + kinds - 1]])
        before = _rates(-rows[:, TIME], -events[::-1], horizon * BEFORE, "left")
        after = _rates(rows[:, TIME], events, horizon * AFTER, "right")
        known = np.column_stack([means, _recent_costs(rows), before])
        inputs, factors = np.column_stack([known, after, np.sqrt(after)]), conditions[:, :CRITIC_CONDITIONS]
        weights = self.critic.weights.reshape(-1, inputs.shape[1])
        values = ((inputs @ weights.T) * factors).sum(axis=1)
        values -= values.mean()
        advantages = _advantages(rows, values, horizon)
        if not advantages.any():
            return
        self.counts[0] += len(rows)
        some, age = slice(None, None, 1 + len(rows) // CRITIC_ROWS), self.counts[0]
        # Weighing a decision by what came after it would favour the choices that suit good luck.
        importance = age / _variances(advantages, known[:, means.shape[1] :])
        told = (rows[:, DOUBTFUL] > 0) & (rows[:, ELAPSED] >= 0)
        self.actor.add(conditions[told], differences[told], advantages[told], importance[told])
        both, targets = products(factors[some], inputs[some]), (values + advantages)[some]
        self.critic.add(factors[some, :1], both - both.mean(axis=0), targets - targets.mean(), importance[some])
        if age > (1 + NEWS) * self.counts[1]:
            self.counts[1], self.critic.weights[:] = age, self.critic.solution(age)
            self.rule.weights[:] = self.actor.weights[:] = self.actor.solution(age)

    def policy(self) -> BilinearRule:
        with one_thread():
            return BilinearRule(self.actor.solution(self.counts[0]) if self.counts[0] else self.rule.weights)

    def state_dict(self) -> dict[str, Any]:
        parts = {"actor": self.actor, "critic": self.critic}
        sums = {f"{role}_{name}": own for role, part in parts.items() for name, own in part.state_dict().items()}
        return sums | {"counts": self.counts}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        for name, own in self.state_dict().items():
            load_array(own, state[name])
        self.rule.weights[:] = self.actor.weights

    def __repr__(self) -> str:
        return f"NaturalActorCritic({self._settings})"


def _recent_costs(rows: np.ndarray) -> np.ndarray:
    """The cost rate just before each decision, which tells the critic of what the features may leave out."""
    rates, ended = np.full(len(rows), np.nan), rows[(rows[:, ELAPSED] > 0) & (rows[:, FOLLOWING] >= 0)]
    rates[0], rates[ended[:, FOLLOWING].astype(int)] = 0.0, ended[:, COST] / ended[:, ELAPSED]
    return np.asarray(rates[np.maximum.accumulate(np.where(np.isnan(rates), 0, np.arange(len(rows))))])


def _rates(times: np.ndarray, events: np.ndarray, spans: np.ndarray, side: Literal["left", "right"]) -> np.ndarray:
    """The number of events after each time, fading over each span, as a rate for the longest span."""
    sums = np.full((len(events) + 1, len(spans)), -np.inf)
    sums[:-1] = np.logaddexp.accumulate(-events[::-1, None] / spans)[::-1]
    return np.asarray(np.exp(sums[np.searchsorted(events, times, side)] + times[:, None] / spans) * spans[-1] / spans)


def _variances(advantages: np.ndarray, signs: np.ndarray) -> np.ndarray:
    """From a linear fit of the squared advantages to some signs of their size."""
    squares, signs = advantages * advantages, signs - signs.mean(axis=0)
    fitted = signs @ np.linalg.lstsq(signs, squares, rcond=None)[0]
    return np.asarray(np.maximum(squares.mean() + fitted, QUIETEST * squares.mean()))


def _doubled(rows: np.ndarray) -> np.ndarray:
    more = np.zeros((2 * len(rows), rows.shape[1]))
    more[: len(rows)] = rows
    return more


_score = sim.kernel(fastmath={"reassoc", "contract"})(score)


@sim.kernel()
def _centre(scores: np.ndarray, allowed: np.ndarray) -> float:
    """Measure the scores from the best, and return their mean."""
    least, total, count = math.inf, 0.0, 0
    for row in range(len(scores)):
        if allowed[row]:
            least, total, count = min(least, float(scores[row])), total + float(scores[row]), count + 1
    for row in range(len(scores)):
        scores[row] -= least
    return total / count - least


@sim.kernel()
def _draw(scores: np.ndarray, allowed: np.ndarray, temperature: float, draw: float) -> int:
    """Turn the scores into chances, and pick by them."""
    total, picked = 0.0, 0
    for row in range(len(scores)):
        scores[row] = math.exp(-float(scores[row]) / max(temperature, 1e-150)) if allowed[row] else 0.0
        total += float(scores[row])
    for row in range(len(scores)):
        scores[row] /= total
        if draw >= 0 and scores[row] > 0:
            picked, draw = row, draw - float(scores[row])
    return picked


@sim.kernel()
def _note(row: np.ndarray, candidates: np.ndarray, action: int, chances: np.ndarray) -> None:
    """Differences are summed, so that a feature that all the candidates share gives exactly 0."""
    size, likeliest = len(row) + COST - candidates.shape[1], 0.0
    for i in range(size):
        row[i] = 0.0
    for other in range(len(candidates)):
        likeliest = max(likeliest, chances[other])
        for i in range(size):
            row[i] += chances[other] * (candidates[action, i] - candidates[other, i])
    for i in range(candidates.shape[1]):
        row[size + i] = candidates[action, i] - (row[i] if i < size else 0.0)
    row[ELAPSED], row[DOUBTFUL] = -1.0, likeliest < SURE  # no time has elapsed until its outcome is known


def _advantages(rows: np.ndarray, values: np.ndarray, horizon: float) -> np.ndarray:
    """Sums of the critic's errors, less their mean rate, that fade with time. A decision with no outcome has none."""
    is_known = rows[:, ELAPSED] >= 0
    following, elapsed = np.where(is_known, rows[:, FOLLOWING], -1).astype(int), is_known * rows[:, ELAPSED]
    discount = rows[:, DISCOUNT] * np.exp(-elapsed / (REACH * horizon))
    errors = is_known * (rows[:, COST] + discount * np.append(values, 0.0)[following] - values)
    errors -= elapsed * errors.sum() / (elapsed.sum() or 1.0)
    sums, fading, after = [*errors.tolist(), 0.0], (discount * np.exp(-elapsed / horizon)).tolist(), following.tolist()
    for row in reversed(range(len(after))):
        sums[row] += fading[row] * sums[after[row]]
    return np.array(sums[:-1])
