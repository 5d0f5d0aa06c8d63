"""Find the best policy of a finite model, or the values of a given one."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from learners.exact import graph, inputs, methods
from learners.exact.model import FiniteModel
from learners.exact.problems import AverageCost, Discounted, Problem, ShortestPath
from learners.exact.solution import Solution
from sim import Diverged, InputError, check_count

METHODS = {
    method.__name__: method
    for method in (
        methods.auto,
        methods.value_iteration,
        methods.asynchronous_value_iteration,
        methods.policy_iteration,
        methods.modified_policy_iteration,
        methods.asynchronous_policy_iteration,
    )
}
MAX_ITERATIONS = 100_000


class Choices(NamedTuple):
    """A model at one discount rate. All but the matrix have a row for each state and a column for each action."""

    matrix: sparse.csr_array
    costs: np.ndarray
    discounts: np.ndarray
    ends: np.ndarray | None
    durations: np.ndarray


def solve(
    model: FiniteModel,
    *,
    discount: float | None = None,
    discount_rate: float | None = None,
    average: bool = False,
    method: str = "auto",
    tolerance: float = 1e-8,
    sweeps: int = 20,
    order: Any = None,
    max_iterations: int = MAX_ITERATIONS,
) -> Solution:
    """The least expected cost from each state, to within `tolerance`, and a policy that attains it.

    `discount` is a factor for each unit of time, and stands for a `discount_rate` of -ln(`discount`). With neither,
    the cost is the total until the end, or with `average` the cost per unit of time. `sweeps` is the number of
    evaluations for each improvement in modified and asynchronous policy iteration. The asynchronous methods update
    the states in `order`, by default forward and backward in turn.
    """
    if method not in METHODS:
        raise InputError(f"method must be one of {', '.join(METHODS)}, not {method!r}")
    if average and method.startswith("asynchronous"):
        raise InputError("the asynchronous methods need not converge on average costs: choose another")
    if order is not None:
        order = inputs.indices("order", order, model.states).ravel()
        if len(np.unique(order)) < model.states or not method.startswith("asynchronous"):
            raise InputError("order is for the asynchronous methods, and must name each state at least once")
    rate = inputs.rate_of(discount, discount_rate)
    problem = _problem(_choices(model, rate), rate, average)
    settings = methods.Settings(tolerance, check_count("sweeps", sweeps), order)
    iterations = _iterate(problem, method, settings, check_count("max_iterations", max_iterations))
    return _solution(model, problem, problem.policy, iterations, rate)


def evaluate(
    model: FiniteModel,
    policy: Any,
    *,
    discount: float | None = None,
    discount_rate: float | None = None,
    average: bool = False,
    tolerance: float = 1e-8,
) -> Solution:
    """The expected cost of `policy` from each state. The other arguments are those of `solve`.

    `policy` is an action for each state, a probability for each state and action, an object with
    `act(state, allowed)`, or a function of the state. The result's `actions` are its likeliest.
    """
    rate = inputs.rate_of(discount, discount_rate)
    shares = _shares(model, policy)
    choices = _mixed(_choices(model, rate), shares)
    if not rate and not average:
        away = graph.distances(choices.matrix, np.array([model.states]))
        if np.isinf(away).any():
            raise InputError(f"the policy is not proper: from state {away.argmax()} it never ends. Give a discount")
    problem = _problem(choices, rate, average)
    iterations = _iterate(problem, "auto", methods.Settings(tolerance, 20, None), MAX_ITERATIONS)
    return _solution(model, problem, shares.argmax(axis=1), iterations, rate)


def _choices(model: FiniteModel, rate: float) -> Choices:
    return Choices(model.transitions, *model.stage(rate), model.ends, model.durations)


def _problem(choices: Choices, rate: float, average: bool) -> Problem:
    matrix, costs, discounts, ends, durations = choices
    if average:
        if rate or ends is not None:
            raise InputError("an average cost is for a model that never ends, with no discount")
        return AverageCost(matrix, costs, durations)
    if not rate:
        return ShortestPath(matrix, costs, discounts)
    if discounts.max() > 1 - 1e-12:
        raise InputError("over the shortest action, this discount is lost in rounding: use a larger one, or none")
    return Discounted(matrix, costs, discounts, ends)


def _iterate(problem: Problem, method: str, settings: methods.Settings, limit: int) -> int:
    if not settings.tolerance > 0:
        raise InputError(f"tolerance must be positive, not {settings.tolerance}")
    iterates, iterations = METHODS[method](problem, settings), 0
    while not problem.settled(settings.tolerance):
        if iterations == limit:
            raise Diverged(
                f"{method} has not converged in {limit:,} iterations: raise max_iterations or use policy_iteration"
            )
        problem.move_to(next(iterates))
        iterations += 1
        if iterations >= 32 and iterations.bit_count() == 1:  # seldom enough to cost nothing
            problem.review()
    return iterations


def _solution(model: FiniteModel, problem: Problem, actions: np.ndarray, iterations: int, rate: float) -> Solution:
    gain = problem.gain if isinstance(problem, AverageCost) else None
    return Solution(model, problem.values[:-1], actions, float(problem.error), iterations, rate, gain)


def _shares(model: FiniteModel, policy: Any) -> np.ndarray:
    """The probability of each action in each state."""
    if hasattr(policy, "act"):
        policy = [int(policy.act((state,), model.allowed[state])) for state in range(model.states)]
    elif callable(policy):
        policy = [int(policy((state,))) for state in range(model.states)]
    shape = inputs.numbers("a policy that has no act and is not a function", policy).shape
    if shape == (model.states,):
        shares = 1.0 * (inputs.indices("a policy's actions", policy, model.actions)[:, None] == range(model.actions))
    elif shape == model.costs.shape:
        shares = inputs.probabilities("the rows of a policy", policy, shape)
    else:
        raise InputError(f"a policy must have shape {(model.states,)} or {model.costs.shape}, not {shape}")
    for state, action in np.argwhere((shares > 0) & ~model.allowed)[:1]:
        raise InputError(f"the policy takes action {action} in state {state}, where it is not allowed")
    return shares


def _mixed(choices: Choices, shares: np.ndarray) -> Choices:
    """The model whose only action is to follow the policy."""
    states, actions = np.nonzero(shares)
    rows, taken = np.flatnonzero(shares), shares[states, actions]

    def mean(table: np.ndarray) -> np.ndarray:
        return np.bincount(states, taken * table[states, actions])[:, None]

    # Where an action leads counts for less if it takes longer.
    each = np.broadcast_to(choices.discounts, shares.shape)
    discounts = mean(each)
    weights = taken * np.divide(
        each[states, actions], discounts[states, 0], out=np.ones(len(rows)), where=discounts[states, 0] > 0
    )
    mixing = sparse.csr_array((weights, (states, rows)), (len(shares), shares.size))
    matrix = (mixing @ choices.matrix).tocsr()
    matrix.sort_indices()
    ends = None if choices.ends is None else (mixing @ choices.ends.ravel())[:, None]
    return Choices(matrix, mean(choices.costs), discounts, ends, mean(choices.durations))
