"""Fit an approximator to given values (sections 5.5, 5.6 and 5.8 of Jain's paper)."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from learners.greedy import Greedy
from learners.methods.estimating import Estimate
from sim import InputError, Space, TrainedPolicy

METHODS = ("least squares", "steepest descent")
MAX_JACOBIAN = 10**8  # entries


class Fit:
    """`values(state)` are the fitted costs, and `policy` takes the cheapest. `error` is the root mean square."""

    def __init__(self, estimate: Estimate, space: Space, error: float) -> None:
        self.approximator, self.error = estimate.approximator, error
        self.policy = TrainedPolicy(Greedy(estimate.approximator, estimate.q), space, 0.0)
        self._q, self._reader = estimate.q, space.reader()

    def values(self, state: Any) -> np.ndarray:
        return np.array(self._q.values(self._reader.state(state)))


def fit(
    approximator: Any,
    states: Sequence[Any],
    values: ArrayLike,
    *,
    sizes: int | Sequence[int] | None = None,
    method: str = "least squares",
    iterations: int = 200,
    seed: int = 0,
) -> Fit:
    """Minimise Σ (values - estimates)². `values` has a number for each state, or a row with one for each action.

    States are vectors of features, or, given their `sizes`, integers. Least squares is exact for a table or a linear
    model, and takes Gauss-Newton steps otherwise. Steepest descent halves its step until the error falls.
    """
    targets = np.array(values, float)
    if method not in METHODS:
        raise InputError(f"method must be {' or '.join(map(repr, METHODS))}, not {method!r}")
    if targets.ndim not in (1, 2) or len(targets) != len(states) or not targets.size or not np.isfinite(targets).all():
        raise InputError("values must be finite, with a number or a row of numbers for each state")
    targets = targets.reshape(len(targets), -1)
    any_sizes: Any = sizes
    space = Space(any_sizes, np.size(states[0]) if sizes is None else None, targets.shape[1])
    reader, estimate = space.reader(), Estimate(approximator, None, patience=1)
    seen = [reader.state(state if sizes is not None else np.ravel(state)) for state in states]
    estimate.start(space, np.random.default_rng(seed))
    estimate.follow_schedule(0.0)
    model, pairs = estimate.approximator, [(state, action) for state in seen for action in range(targets.shape[1])]

    def residuals(parameters: np.ndarray) -> np.ndarray:
        model.set_parameters(parameters)
        return (np.array([estimate.q.values(state).copy() for state in seen]) - targets).ravel()

    def jacobian(parameters: np.ndarray) -> Any:
        from scipy import sparse

        model.set_parameters(parameters)
        if getattr(model, "tabular", False):
            columns = [model.place(state, action) for state, action in pairs]
            return sparse.csr_array((np.ones(len(pairs)), (range(len(pairs)), columns)), (len(pairs), len(parameters)))
        if len(pairs) * len(parameters) > MAX_JACOBIAN:
            raise InputError(f"values times parameters is over the limit of {MAX_JACOBIAN:,}: fit to a sample")
        return np.array([estimate.q.gradient(state, action) for state, action in pairs])

    minimise = _least_squares if method == "least squares" else _steepest_descent
    best = minimise(residuals, jacobian, model.get_parameters(), iterations)
    return Fit(estimate, space, float(np.sqrt(np.mean(residuals(best) ** 2))))


Function = Callable[[np.ndarray], Any]


def _least_squares(residuals: Function, jacobian: Function, start: np.ndarray, iterations: int) -> np.ndarray:
    from scipy.optimize import least_squares

    return np.asarray(least_squares(residuals, start, jacobian, max_nfev=iterations, gtol=1e-12, ftol=1e-12).x)


def _steepest_descent(residuals: Function, jacobian: Function, parameters: np.ndarray, iterations: int) -> np.ndarray:
    step, errors = 1.0, residuals(parameters)
    for _ in range(iterations):
        gradient = jacobian(parameters).T @ errors
        while step * np.abs(gradient).max() > 1e-15:
            moved = residuals(parameters - step * gradient)
            if moved @ moved <= errors @ errors - step * gradient @ gradient:  # half of what the slope promises
                parameters, errors, step = parameters - step * gradient, moved, 2 * step
                break
            step /= 2
        else:
            break
    return parameters
