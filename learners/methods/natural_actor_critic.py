"""A natural actor-critic by least squares (Peters & Schaal, 2008), for a choice among candidates."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

import sim
from learners.approximators.approximator import load_array
from learners.approximators.linear import Linear
from learners.exploration import Boltzmann
from learners.methods.estimating import Control, Estimate

FIRST_ROWS = 4096
TRACKING = 1.03  # the factor by which the running median moves at each decision
CRITIC_RIDGE = 1e-3
QUIETEST = 0.4  # the least noise that a decision is taken to have, as a share of its episode's mean


class NaturalActorCritic(Control):
    """Scores candidates linearly, and learns only from how they differ, which suits small choices in a noisy system.

    It explores by Boltzmann's rule, at `temperature` times the median gap between a decision's mean and best scores.
    Let m be the mean of the candidates' features under that rule, and x those of the one chosen. A critic, linear in m,
    gives the advantage A of each decision, from the costs of about the next `horizon` units of time. The weights are
    those of the Bayesian regression of A on x - m, in which decision i counts in proportion to i, since early policies
    are out of date. The prior is normal, about `weights` with the deviation `spread`. Both are in cost for each unit of
    a feature, and are one number or one for each feature.

    Episodes should be long, since an agent's first decision in each is not learned from. They may differ in kind: each
    has its own mean cost rate, and counts in inverse proportion to its noise.
    """

    def __init__(
        self, horizon: float, *, weights: ArrayLike = 0.0, spread: ArrayLike = 1.0, temperature: float = 0.5
    ) -> None:
        self.first, self.spread = np.array(weights, float).ravel(), np.array(spread, float).ravel()
        for name, value in (("horizon", horizon), ("temperature", temperature), ("spread", self.spread)):
            if not np.all(np.isfinite(value) & (np.asarray(value) > 0)):
                raise sim.InputError(f"{name} must be positive and finite, not {value}")
        self.horizon, self.share = float(horizon), float(temperature)
        options = {"horizon": self.horizon, "temperature": self.share}
        super().__init__(Estimate(Linear(bias=False), None), Boltzmann(0.0), **options)

    def start(self, space: sim.Space, rng: np.random.Generator) -> None:
        if space.actions is not None:
            raise sim.InputError(f"NaturalActorCritic chooses among candidates, but the agent has {space}")
        is_new, size = self.estimate.space is None, space.features or 0
        super().start(space, rng)
        if is_new:
            if {len(self.first), len(self.spread)} - {1, size}:
                raise sim.InputError(f"weights and spread must be one number, or one for each of {size} features")
            self.first, self.spread = np.resize(self.first, size), np.resize(self.spread, size)
            self.approximator.set_parameters(self.first)
            self.sums, self.critic = np.zeros((2, size, size + 1)), np.zeros(size)  # for the actor, then the critic
            self.counts = np.zeros(1)  # of the decisions so far
            self.rows = np.zeros((FIRST_ROWS, 2 * size + 4))

    def begin_episode(self, progress: float) -> None:
        self.gap, self.used = 0.0, 0
        self.latest = np.full(16, -1)  # each agent's open row
        self.chances = np.zeros(1)

    def explore(self, state: Any, allowed: np.ndarray, rng: np.random.Generator) -> int:
        self.chances = self.estimate.q.values(state)
        gap = _centre(self.chances, allowed)
        if gap > 0:
            self.gap = gap if self.gap == 0 else self.gap * TRACKING if gap > self.gap else self.gap / TRACKING
        return _draw(self.chances, allowed, self.share * self.gap, rng.random())

    def learn(self, transition: sim.Transition) -> None:
        """A row has x - m and m, and then the cost, the discount, the time and the number of the row that follows."""
        agent = transition.agent
        while agent >= len(self.latest):
            self.latest = np.append(self.latest, -1)
        row, following = int(self.latest[agent]), -1 if transition.ended else self.used
        if row >= 0:
            outcome = self.rows[row]
            outcome[-4], outcome[-3], outcome[-2] = transition.cost, transition.discount, transition.elapsed
            outcome[-1] = following
        self.latest[agent] = following
        if not transition.ended:
            if self.used == len(self.rows):
                self.rows = _doubled(self.rows)
            _note(self.rows[self.used], transition.next_state, transition.next_action, self.chances)
            self.used += 1

    def end_episode(self, summary: dict[str, Any]) -> None:
        rows, size = self.rows[: self.used], len(self.critic)
        if len(rows) < 2:
            return
        differences, means = rows[:, :size], rows[:, size:-4] - rows[:, size:-4].mean(axis=0)
        values = means @ self.critic
        advantages = _advantages(rows[:, -4:], values, self.horizon)
        if not advantages.any():
            return
        self.counts += len(rows)
        self.sums *= 1 - len(rows) / self.counts[0]
        scale = 1 / _noise(advantages, values)
        for sums, inputs, target in zip(
            self.sums, (differences, means), (advantages, values + advantages), strict=True
        ):
            scaled = inputs * scale[:, None]
            sums[:, :-1] += scaled.T @ scaled
            sums[:, -1] += scaled.T @ (target * scale)
        ridge = (CRITIC_RIDGE + size / self.counts[0]) * self.sums[1].diagonal()
        self.critic = _regression(self.sums[1], np.where(ridge > 0, ridge, 1.0), np.zeros(size))
        self.approximator.set_parameters(_regression(self.sums[0], self.spread**-2, self.first))

    def state_dict(self) -> dict[str, Any]:
        return super().state_dict() | {"sums": self.sums, "critic": self.critic, "counts": self.counts}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        super().load_state_dict(state)
        for name in ("sums", "critic", "counts"):
            load_array(getattr(self, name), state[name])


def _regression(sums: np.ndarray, precision: np.ndarray, prior: np.ndarray) -> np.ndarray:
    matrix = sums[:, :-1]
    return prior + np.linalg.solve(matrix + np.diag(precision), sums[:, -1] - matrix @ prior)


def _noise(advantages: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The deviation of each advantage, from a line through their sizes against the values, which have mean 0."""
    sizes = math.sqrt(math.pi / 2) * np.abs(advantages)
    slope = sizes @ values / (values @ values or 1.0)
    return np.asarray(np.maximum(sizes.mean() + slope * values, QUIETEST * sizes.mean()))


def _doubled(rows: np.ndarray) -> np.ndarray:
    more = np.zeros((2 * len(rows), rows.shape[1]))
    more[: len(rows)] = rows
    return more


@sim.kernel()
def _centre(scores: np.ndarray, allowed: np.ndarray) -> float:
    """Measure the scores from the best, and return their mean."""
    least, total, count = math.inf, 0.0, 0
    for row in range(len(scores)):
        if allowed[row]:
            least, total, count = min(least, scores[row]), total + scores[row], count + 1
    for row in range(len(scores)):
        scores[row] -= least
    return total / count - least


@sim.kernel()
def _draw(scores: np.ndarray, allowed: np.ndarray, temperature: float, draw: float) -> int:
    """Turn the scores into chances, and pick by them."""
    total, picked = 0.0, 0
    for row in range(len(scores)):
        scores[row] = math.exp(-scores[row] / max(temperature, 1e-300)) if allowed[row] else 0.0
        total += scores[row]
    for row in range(len(scores)):
        scores[row] /= total
        if draw >= 0 and scores[row] > 0:
            picked, draw = row, draw - scores[row]
    return picked


@sim.kernel()
def _note(row: np.ndarray, candidates: np.ndarray, action: int, chances: np.ndarray) -> None:
    """Differences are summed, so that a feature that all the candidates share gives exactly 0."""
    size = candidates.shape[1]
    for i in range(size):
        row[i] = 0.0
    for other in range(len(candidates)):
        for i in range(size):
            row[i] += chances[other] * (candidates[action, i] - candidates[other, i])
    for i in range(size):
        row[size + i] = candidates[action, i] - row[i]
    row[-2] = -1.0  # until its outcome is known


def _advantages(outcomes: np.ndarray, values: np.ndarray, horizon: float) -> np.ndarray:
    """Sums of the critic's errors, less their mean rate, that fade with time. A decision with no outcome has none."""
    cost, discount, elapsed, following = outcomes.T
    is_known = elapsed >= 0
    following = np.where(is_known, following, -1).astype(int)
    errors = is_known * (cost + discount * np.append(values, 0.0)[following] - values)
    elapsed = is_known * elapsed
    errors -= elapsed * errors.sum() / (elapsed.sum() or 1.0)
    sums, fading, after = [*errors.tolist(), 0.0], (discount * np.exp(-elapsed / horizon)).tolist(), following.tolist()
    for row in reversed(range(len(after))):
        sums[row] += fading[row] * sums[after[row]]
    return np.array(sums[:-1])
