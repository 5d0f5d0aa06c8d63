"""The three objectives. Each knows where to begin, how to evaluate a policy, and when the answer is good enough."""

import math
from abc import ABC, abstractmethod

import numpy as np
from scipy import sparse

from learners.exact import graph
from learners.exact.bellman import Floors, improve, myopic, stage_of
from learners.exact.chain import Chain, empty_chain, follow, sweep
from learners.exact.elimination import complement, solve_sparse
from learners.exact.evaluation import refine
from sim import InputError


class Problem(ABC):
    """Holds the iterates: J as `values`, TJ as `updated`, and a `policy`."""

    margin = 1.0  # an action must gain this many rounding errors to replace another

    def __init__(self, matrix: sparse.csr_array, costs: np.ndarray, discounts: np.ndarray) -> None:
        self.matrix, self.stage = matrix, stage_of(matrix, costs, discounts)
        self._chain, self.error = empty_chain(self.stage), math.inf
        self.rounding = np.finfo(float).eps * (4 + 2 * math.sqrt(np.diff(self._chain.starts).max()))
        self.values, self._q = np.zeros(len(costs) + 1), costs.copy()
        self.policy, self.updated = myopic(costs)
        self._measure()

    def move_to(self, values: np.ndarray) -> None:
        """Take these as J, and work out TJ and the greedy policy."""
        noise = self.rounding * np.abs(values).max()
        if not math.isfinite(noise):
            raise InputError("the values overflow: use smaller costs")
        floors = Floors(self._q, self._least(values - self.values) - noise, self._least(values) - noise)
        self.values, self.updated = values, sweep(self.chain(), values)
        improve(self.stage, values, self.updated, self.policy, floors, self.margin * noise)
        self._measure()

    def _measure(self) -> None:
        self.change = (self.updated - self.values)[:-1]
        self.low, self.high = float(self.change.min()), float(self.change.max())
        self.size = max(-self.low, self.high)
        self.noise = self.rounding * float(np.abs(self.updated).max())

    def _least(self, rises: np.ndarray) -> float:
        """A lower bound on the mean of `rises` over where any action leads."""
        return float(rises.min())

    def chain(self) -> Chain:
        """The present policy's equations, which are good until it changes."""
        follow(self._chain, self.stage, self.policy)
        return self._chain

    def evaluated(self) -> np.ndarray:
        """The policy's values, to rounding."""
        return refine(self.chain(), self.updated, 0.0, self.rounding)

    def stepped(self, values: np.ndarray, updated: np.ndarray) -> np.ndarray:
        """The next J, from J and its image under T or T_μ."""
        return updated

    @abstractmethod
    def review(self) -> None:
        """Raise if the present policy shows that iteration will never converge."""

    @abstractmethod
    def settled(self, tolerance: float) -> bool:
        """Whether to stop. If so, `values` is the answer and `error` its bound."""


class Discounted(Problem):
    """With every entry of TJ - J between l and h, J* - TJ is between lr/(1 - r) and hr/(1 - r) (MacQueen, Porteus).

    r is an action's discount factor times its chance of going on; each side takes the least or greatest, as is worse.
    """

    def __init__(
        self, matrix: sparse.csr_array, costs: np.ndarray, discounts: np.ndarray, ends: np.ndarray | None
    ) -> None:
        super().__init__(matrix, costs, discounts)
        self.may_end = ends is not None
        going_on = discounts if ends is None else discounts * np.maximum(1 - ends, 0)
        self.horizons = [rho / (1 - rho) for rho in (float(going_on.min()), float(going_on.max()))]

    def _least(self, rises: np.ndarray) -> float:
        return super()._least(rises if self.may_end else rises[:-1])

    def review(self) -> None:
        """With a discount, every policy has finite values."""

    def bracket(self, low: float, high: float) -> tuple[float, float]:
        """The middle of the bounds on J* - TJ, and half their distance."""
        below, above = min(low * h for h in self.horizons), max(high * h for h in self.horizons)
        return (above + below) / 2, (above - below) / 2

    def settled(self, tolerance: float) -> bool:
        shift, width = self.bracket(self.low, self.high)
        blur = (self.noise + self.rounding * abs(shift)) * (1 + self.horizons[1])
        self.error = width + blur
        if self.error > tolerance and width > 4 * blur:
            return False
        self.values = np.r_[self.updated[:-1] + shift, 0.0]
        return True


class ShortestPath(Problem):
    """Undiscounted cost until the end, least among the proper policies, which are those sure to get there.

    Starting from a proper policy's values, J only falls, and the policy stays proper unless some loop has a negative
    cost. A small TJ - J bounds nothing here, so an answer counts only once policy iteration has confirmed it.
    """

    margin = 1000.0  # a tie that rounding broke could close a free loop

    def __init__(self, matrix: sparse.csr_array, costs: np.ndarray, discounts: np.ndarray) -> None:
        super().__init__(matrix, costs, discounts)
        self.end = np.array([len(costs)])
        away = graph.distances(matrix, self.end)
        if np.isinf(away).any():
            raise InputError(
                f"there is no proper policy: state {away.argmax()} never leads to an end. "
                "Give the model terminal states, or give a discount, or average=True"
            )
        self.policy = graph.toward(matrix, away)
        self.move_to(self.evaluated())

    def evaluated(self) -> np.ndarray:
        self.review()
        return super().evaluated()

    def review(self) -> None:
        away = graph.distances(graph.moves(self.matrix, self.policy), self.end)
        if np.isinf(away).any():
            raise InputError(
                f"the cost has no least value: state {away.argmax()} leads to a loop of negative cost. Give a discount"
            )

    def settled(self, tolerance: float) -> bool:
        if self.size > max(tolerance, 2 * self.margin * self.noise):
            return False
        while True:
            tried = self.policy.copy()
            self.move_to(self.evaluated())
            if np.array_equal(tried, self.policy):
                break
        # An error in one step is made once for each step to come. These counts are at least half the true ones.
        counting = self.chain()._replace(costs=np.ones(len(self.policy)))
        steps = refine(counting, np.zeros_like(self.values), 0.5, self.rounding)
        self.error = (self.size + self.noise) * 2 * float(steps.max())
        return True


class AverageCost(Problem):
    """Cost per unit of time, λ, with relative values J: J(i) = min_u [Q(i, u) - λ τ(i, u)] for the durations τ.

    Dividing costs and moves by τ gives a problem in unit steps with the same λ (Schweitzer), in which λ lies between
    the least and the greatest entry of TJ - J (Odoni). Every state then has a chance to stay, so no cycle can persist.
    """

    def __init__(self, matrix: sparse.csr_array, costs: np.ndarray, durations: np.ndarray) -> None:
        allowed = np.isfinite(costs)
        self.unit = 0.75 * float(durations[allowed].min())
        pace, rows = np.where(allowed, self.unit / durations, 0.0).ravel(), np.flatnonzero(allowed)
        stays = sparse.csr_array((1 - pace[rows], (rows, rows // costs.shape[1])), matrix.shape)
        matrix = (sparse.diags_array(pace) @ matrix + stays).tocsr()
        matrix.sort_indices()
        super().__init__(matrix, costs / durations, np.ones((1, 1)))
        self.gain = math.nan

    def _least(self, rises: np.ndarray) -> float:
        return super()._least(rises[:-1])

    def stepped(self, values: np.ndarray, updated: np.ndarray) -> np.ndarray:
        return np.r_[updated[:-1] - updated[0], 0.0]

    def evaluated(self) -> np.ndarray:
        self.review()
        chain, values, before = self.chain(), self.values, math.inf
        while True:  # sweeps, for as long as they converge quickly
            for _ in range(20):
                last, values = values, self.stepped(values, sweep(chain, values))
            size = np.abs(values - last).max()
            if size <= self.rounding * np.abs(values).max():
                return values
            if not size < before / 2:
                return np.r_[0.0, _gain_and_values(complement(chain), chain.costs)[1:], 0.0]
            before = size

    def review(self) -> None:
        """A policy with several closed classes keeps the cheapest, and all other states head for that."""
        classes = graph.closed_classes(graph.moves(self.matrix, self.policy))
        if len(classes) == 1:
            return
        chain = self.chain()
        equations = complement(chain)
        best = min(classes, key=lambda part: _gain_and_values(equations[:, part][part], chain.costs[part])[0])
        away = graph.distances(self.matrix, best)
        if np.isinf(away[:-1]).any():
            raise InputError(
                f"the average cost may depend on the start: state {away.argmax()} never leads to state {best[0]}. "
                "Solve the parts one by one, or give a discount"
            )
        arrives = np.isfinite(graph.distances(graph.moves(self.matrix, self.policy), best))[:-1]
        self.policy = np.where(arrives, self.policy, graph.toward(self.matrix, away))

    def settled(self, tolerance: float) -> bool:
        noise = self.noise + self.rounding * self.size
        self.gain, self.error = (self.low + self.high) / 2, (self.high - self.low) / 2 + noise
        if self.error > max(tolerance, 8 * noise):
            return False
        self.values = self.unit * self.stepped(self.values, self.updated)
        return True


def _gain_and_values(equations: sparse.csc_array, costs: np.ndarray) -> np.ndarray:
    """Solve λ + (I - W)J = g with J(0) = 0, so that λ takes the place of J(0)."""
    return solve_sparse(sparse.hstack([np.ones((len(costs), 1)), equations[:, 1:]], format="csc"), costs)
