"""The methods of dynamic programming (chapter 3 of Jain's paper). Each yields one J after another.

Between yields, the problem has worked out TJ and a greedy policy for the last one.
"""

import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from learners.exact.bellman import update_in_place
from learners.exact.chain import Chain, sweep
from learners.exact.evaluation import approach, is_wide, refine
from learners.exact.problems import AverageCost, Discounted, Problem

Iterates = Iterator[np.ndarray]
PATIENCE = 12  # policy iteration that needs more steps than this is creeping along paths


class Settings(NamedTuple):
    tolerance: float
    sweeps: int
    order: np.ndarray | None


def value_iteration(problem: Problem, settings: Settings) -> Iterates:
    """J ← TJ."""
    while True:
        yield problem.stepped(problem.values, problem.updated)


def policy_iteration(problem: Problem, settings: Settings) -> Iterates:
    """J ← the values of the greedy policy."""
    while True:
        yield problem.evaluated()


def modified_policy_iteration(problem: Problem, settings: Settings) -> Iterates:
    """J ← TJ, and then `sweeps` times J ← T_μ J for the greedy policy μ."""
    for values in value_iteration(problem, settings):
        chain = problem.chain()
        for _ in range(settings.sweeps):
            values = problem.stepped(values, sweep(chain, values))
        yield values


def asynchronous_value_iteration(problem: Problem, settings: Settings) -> Iterates:
    """J(i) ← (TJ)(i) for one state at a time, so that each sees the newest values of the others."""
    return asynchronous_policy_iteration(problem, settings._replace(sweeps=0))


def asynchronous_policy_iteration(problem: Problem, settings: Settings) -> Iterates:
    """One state at a time: a pass that improves μ(i) and J(i), and then `sweeps` passes of J(i) ← (T_μ J)(i)."""
    if isinstance(problem, Discounted):
        # Convergence needs a start with T_μ J ≤ J, which the upper bound on J* gives.
        yield np.r_[problem.updated[:-1] + sum(problem.bracket(problem.low, problem.high)), 0.0]
    orders = itertools.cycle(_to_and_fro(problem) if settings.order is None else [settings.order])
    while True:
        values = problem.updated.copy()
        for turn in range(1 + settings.sweeps):
            _pass(problem, values, next(orders), turn == 0)
        yield values


def _to_and_fro(problem: Problem) -> list[np.ndarray]:
    states = np.arange(len(problem.policy))
    return [states, states[::-1].copy()]


def _pass(problem: Problem, values: np.ndarray, order: np.ndarray, improving: bool) -> None:
    update_in_place(problem.stage, values, problem.policy, order, improving, problem.margin * problem.noise)


def auto(problem: Problem, settings: Settings) -> Iterates:
    """Policy iteration that spends on each evaluation only what it is worth."""
    if isinstance(problem, Discounted):
        yield from _inexact_policy_iteration(problem, settings.tolerance)
    elif isinstance(problem, AverageCost):
        yield from itertools.islice(modified_policy_iteration(problem, settings), 10)
        if is_wide(problem.chain()):
            yield from _krylov_policy_iteration(problem)
        yield _nearly_undiscounted(problem)
        yield from policy_iteration(problem, settings)
    while True:
        yield _carried(problem, 1)
        yield problem.evaluated()


def _krylov_policy_iteration(problem: AverageCost) -> Iterates:
    """For a chain that elimination would fill in, as on a grid of three dimensions. It stops if it gets nowhere.

    Each correction to J is found under a slight discount, which leaves that share of it as the next residual.
    """
    gain, loss, spans = (problem.low + problem.high) / 2, 1e-3, list[float]()
    while len(spans) < 3 * PATIENCE or min(spans[-PATIENCE:]) < 0.9 * max(spans[-3 * PATIENCE : -2 * PATIENCE]):
        chain = problem.chain()
        nearby = chain._replace(
            weights=(1 - loss) * chain.weights, stays=(1 - loss) * chain.stays, costs=problem.change - gain
        )
        correction = approach(nearby, np.zeros(len(problem.values)), 0.02)
        gain, loss = gain + loss * correction[0], max(loss / 3, 1e-6)
        yield problem.stepped(problem.values, problem.values + correction)
        spans.append(problem.high - problem.low)


def _nearly_undiscounted(problem: AverageCost) -> np.ndarray:
    """Relative values under a slight discount, as a start for policy iteration.

    A poor policy can hold the process in one region for ages, and without a discount its values drown in rounding.
    """
    nearby = Discounted(problem.matrix, problem.stage.costs, np.full((1, 1), 1 - 1e-7), None)
    for values in itertools.islice(_inexact_policy_iteration(nearby, 0.0), 200):
        nearby.move_to(values)
        if nearby.settled(0.0):
            break
    return problem.stepped(nearby.values, nearby.values)


def _carried(problem: Problem, rounds: int) -> np.ndarray:
    """Passes in place carry an improvement along a whole path, where policy iteration alone moves it one step."""
    values = problem.updated.copy()
    for order in _to_and_fro(problem) * rounds:
        _pass(problem, values, order, True)
    return values


def _inexact_policy_iteration(problem: Discounted, tolerance: float) -> Iterates:
    """Each evaluation aims at a share of the present error, and the share falls with the error, as in Newton's method.

    The aim falls even if the error does not, so at worst this becomes policy iteration.
    """
    horizon, aim, mixes = 1 + problem.horizons[1], math.inf, True
    first = problem.bracket(problem.low, problem.high)[1]
    yield problem.updated  # the policy that looks one step ahead is not worth evaluating
    for iteration in itertools.count():
        if iteration >= PATIENCE and not mixes:
            yield _carried(problem, 4)
        error = problem.bracket(problem.low, problem.high)[1]
        aim = max(min(error * min(0.3, error / first), 0.8 * aim), 0.8 * tolerance)
        chain, values = problem.chain(), problem.updated
        if mixes:
            values, mixes = _extrapolated(problem, chain, values, aim)
        yield values if mixes else refine(chain, values, aim / horizon, problem.rounding)


def _extrapolated(problem: Discounted, chain: Chain, values: np.ndarray, aim: float) -> tuple[np.ndarray, bool]:
    """Sweep until the policy's values are known to within `aim`, or give up with False when that goes slowly.

    A chain that mixes fast soon changes all its values alike, and the bracket then gives the rest of that change.
    """
    before = math.inf
    while True:
        last, values = values, sweep(chain, values)
        change = (values - last)[:-1]
        shift, width = problem.bracket(change.min(), change.max())
        if width <= aim:
            return values, True
        if not width < 0.75 * before:
            return np.r_[values[:-1] + shift, 0.0], False
        before = width
