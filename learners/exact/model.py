"""A decision process with finitely many states and actions."""

from typing import Any

import numpy as np
from scipy import sparse

import sim
from learners.exact import inputs, layouts
from learners.exact.bellman import compact
from learners.exact.simulation import Simulation
from sim import InputError


class FiniteModel:
    """Action u in state i costs `costs[i, u]` at once, lasts `durations[i, u]`, and leads to j with p_ij(u).

    `transitions` holds p: an array of shape (states, actions, states) or (actions, states, states), a list with a
    matrix for each action, or one matrix with the row i × actions + u. Matrices may be sparse. If the shape fits both
    orders, `first_axis` says which is meant: "states" or "actions". A further last column is the chance of ending.
    Entering one of the `terminal` states is an end too. An infinite cost, or False in `allowed`, forbids an action.

    `costs` may instead have one number for each state, or be laid out as `transitions` is, for g(i, u, j).

    `cost_rates` accrue while an action lasts. With `exponential`, the durations are the means of exponential times.
    `start` is a state, or a probability for each. The object is also a model for `sim.run` and `sim.train`.
    """

    def __init__(
        self,
        transitions: Any,
        costs: Any,
        *,
        allowed: Any = True,
        terminal: Any = (),
        start: Any = 0,
        durations: Any = 1.0,
        cost_rates: Any = 0.0,
        exponential: bool = False,
        first_axis: str | None = None,
    ) -> None:
        self.transitions, self.costs, by_outcome = layouts.arranged(transitions, costs, first_axis)
        self.states, self.actions = shape = self.costs.shape
        self.allowed = (inputs.filled("allowed", allowed, shape) != 0) & (self.costs != np.inf)
        self.durations, self.exponential = inputs.filled("durations", durations, shape), bool(exponential)
        self.cost_rates = inputs.filled("cost_rates", cost_rates, shape)
        self.start = _start(start, self.states)
        # Where an action's cost depends on what comes of it, a simulation needs more than the matrix and the means.
        self.outcomes = None if by_outcome is None else (self.transitions.copy(), by_outcome)
        self._end_at(inputs.indices("terminal", terminal, self.states).ravel())
        self._check()
        compact(self.transitions)
        self.costs[~self.allowed], self.durations[~self.allowed] = np.inf, self.durations[self.allowed][0]
        ends = self.transitions[:, [self.states]].toarray().reshape(shape)
        self.ends = ends if ends.any() else None
        # Most models have one duration and no cost rates, and can be spared passes over them.
        self._durations = self.durations[:1, :1] if np.ptp(self.durations) == 0 else self.durations
        self._accrues = bool(self.cost_rates.any())

    def _end_at(self, terminal: np.ndarray) -> None:
        if len(terminal) == 0:
            return
        self.costs[terminal], self.cost_rates[terminal], self.allowed[terminal] = 0.0, 0.0, True
        over = np.isin(np.arange(self.states + 1), terminal)
        if self.outcomes:
            self.outcomes = _ending(*self.outcomes, over, self.actions)
        self.transitions = _ending(self.transitions, self.transitions.data, over, self.actions)[0]
        self.transitions.sum_duplicates()

    def _check(self) -> None:
        """Also drops the rows of forbidden actions, whatever they hold, and scales the others to sum to exactly 1."""
        if not self.allowed.any(axis=1).all():
            raise InputError(f"state {self.allowed.any(axis=1).argmin()} has no allowed action")
        self._require(np.isfinite(self.costs), self.costs, "the cost is {}")
        self._require(self.durations > 0, self.durations, "the duration must be positive, not {}")
        matrix = self.transitions
        matrix.data[np.repeat(~self.allowed.ravel(), np.diff(matrix.indptr))] = 0.0
        matrix.eliminate_zeros()
        sums = matrix.sum(axis=1)
        self._require(np.abs(sums - 1) <= inputs.SUM_TOLERANCE, sums, "the probabilities sum to {:.9g}, not to 1")
        if matrix.data.min() < 0:
            least = matrix.min(axis=1).toarray()
            self._require(least >= 0, least, "a probability is {}")
        matrix.data /= np.repeat(sums, np.diff(matrix.indptr))

    def _require(self, holds: np.ndarray, shown: np.ndarray, complaint: str) -> None:
        wrong = np.flatnonzero(self.allowed.ravel() & ~holds.ravel())
        if len(wrong):
            state, action = divmod(wrong[0], self.actions)
            raise InputError(f"in state {state}, action {action}, " + complaint.format(shown.flat[wrong[0]]))

    def stage(self, discount_rate: float) -> tuple[np.ndarray, np.ndarray]:
        """The expected discounted cost of each action in each state, and its discount factor, or one for all."""
        x = discount_rate * self._durations
        lost = x / (1 + x) if self.exponential else -np.expm1(-x)
        costs = self.costs
        if self._accrues:
            costs = costs + self.cost_rates * (lost / discount_rate if discount_rate else self._durations)
        return costs, 1 - lost

    @property
    def space(self) -> sim.Space:
        return sim.Space(states=(self.states,), actions=self.actions)

    def __call__(self, env: sim.Environment) -> None:
        """Set up one episode, which finishes where the process ends."""
        self.simulation()(env)

    def simulation(self, *, restart: bool = False) -> Simulation:
        """A model for `sim`. With `restart`, each end finishes the agent's episode alone, and another begins."""
        matrix, costs = self.outcomes or (self.transitions, None)
        return Simulation(self, matrix, costs, restart)

    def __repr__(self) -> str:
        return f"<FiniteModel with {self.states:,} states and {self.actions} actions>"


def _start(start: Any, states: int) -> np.ndarray:
    if np.ndim(start) == 0:
        return (np.arange(states) == inputs.indices("start", start, states)).astype(float)
    return inputs.probabilities("start", start, (states,))


def _ending(
    matrix: sparse.csr_array, costs: np.ndarray, over: np.ndarray, actions: int
) -> tuple[sparse.csr_array, np.ndarray]:
    """Moves into or out of the states that are `over` lead to the end. Each move keeps its own entry of `costs`."""
    old, end = matrix.tocoo(), len(over) - 1
    kept, added = ~over[old.row // actions], np.flatnonzero(np.repeat(over, actions))
    rows = np.r_[old.row[kept], added]
    order, starts = np.argsort(rows, kind="stable"), np.r_[0, np.bincount(rows, minlength=old.shape[0]).cumsum()]
    columns = np.r_[np.where(over[old.col], end, old.col)[kept], np.full(len(added), end)]
    chances, costs = np.r_[old.data[kept], np.ones(len(added))], np.r_[costs[kept], np.zeros(len(added))]
    return sparse.csr_array((chances[order], columns[order], starts), old.shape), costs[order]
