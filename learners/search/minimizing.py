"""Minimise a function, with SciPy's conventions."""

from __future__ import annotations

import inspect
import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from learners.search.annealing import Annealing
from learners.search.optimiser import Optimiser, read_bounds, search_points
from sim import InputError, check_count

if TYPE_CHECKING:
    from scipy.optimize import OptimizeResult

REACHED, SETTLED, OUT_OF_EVALUATIONS, STOPPED, NOTHING_FINITE = range(5)
MESSAGES = (
    "The target was reached.",
    "The best value has stopped improving.",
    "The maximum number of evaluations was reached.",
    "The callback stopped the search.",
    "No point had a finite value.",
)


def minimize(
    fun: Callable[..., float],
    x0: Any = None,
    args: Any = (),
    *,
    bounds: Any = None,
    callback: Callable[..., Any] | None = None,
    optimiser: Optimiser | None = None,
    maxfev: int | None = None,
    target: float = -math.inf,
    tol: float = 1e-8,
    patience: int | None = None,
    rng: Any = None,
    jac: Any = None,
    hess: Any = None,
    hessp: Any = None,
    constraints: Any = (),
) -> OptimizeResult:
    """Search `bounds` for the least `fun(x, *args)`, by default by `Annealing()` and from the middle of the box.

    It stops at a value of `target` or less, after `patience` evaluations that gain no more than `tol`, or after
    `maxfev`. Those two are by default 2,500 and 25,000 for each parameter. `callback` hears of each new best point. NaN
    counts as infinity. This can be the `method` of `scipy.optimize.minimize`, whose derivatives it ignores.
    """
    from scipy.optimize import OptimizeResult

    if constraints:
        raise InputError("only bounds are supported: have the function return infinity where a constraint is broken")
    if not tol >= 0:
        raise InputError(f"tol must be at least 0, not {tol}")
    best, low, high = _read_box(x0, bounds)
    maxfev = 25_000 * len(best) if maxfev is None else check_count("maxfev", maxfev)
    patience = 2_500 * len(best) if patience is None else check_count("patience", patience)
    args = args if isinstance(args, tuple) else (args,)
    stops = _listener(callback)
    points = search_points(optimiser or Annealing(), best, low, high, np.random.default_rng(rng))
    point, least, mark = next(points), math.inf, math.inf
    status, deadline, improvements = OUT_OF_EVALUATIONS, patience, 0
    for evaluations in range(1, maxfev + 1):
        value = fun(point.copy(), *args)
        value = float(value) if isinstance(value, float) else _scalar(value)
        if value < least:
            best, least, improvements = point.copy(), value, improvements + 1
            if least < mark - tol:
                mark, deadline = least, evaluations + patience
            if stops and stops(OptimizeResult(x=best.copy(), fun=least, nfev=evaluations, nit=improvements)):
                status = STOPPED
                break
        if least <= target or evaluations == deadline:
            status = REACHED if least <= target else SETTLED
            break
        point = points.send(value if value == value else math.inf)
    status = status if least < math.inf else NOTHING_FINITE
    outcome = {"success": status in (REACHED, SETTLED), "status": status, "message": MESSAGES[status]}
    return OptimizeResult(x=best, fun=least, nfev=evaluations, nit=improvements, **outcome)


def _read_box(x0: Any, bounds: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    if x0 is None:
        low, high = read_bounds(bounds, None)
        return (low + high) / 2, low, high
    start = np.array(x0, float, ndmin=1)
    if start.ndim != 1 or len(start) == 0 or not np.isfinite(start).all():
        raise InputError(f"x0 must be a vector of finite numbers, not {x0!r}")
    low, high = read_bounds(bounds, len(start))
    return np.clip(start, low, high), low, high


def _scalar(value: Any) -> float:
    try:
        return float(np.asarray(value).item())
    except (TypeError, ValueError):
        raise InputError(f"the function must return one number, not {value!r}") from None


def _listener(callback: Callable[..., Any] | None) -> Callable[[OptimizeResult], bool] | None:
    """As in SciPy, the name of the callback's parameter says whether it gets the result so far or only the point."""
    if callback is None:
        return None
    wants_result = set(inspect.signature(callback).parameters) == {"intermediate_result"}

    def stops(result: OptimizeResult) -> bool:
        try:
            return bool(callback(intermediate_result=result) if wants_result else callback(result.x))
        except StopIteration:
            return True

    return stops
