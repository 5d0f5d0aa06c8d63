"""Solve the equations of one policy, in whichever way suits their shape."""

import numpy as np

import sim
from learners.exact.bellman import FAST, INNER, dot
from learners.exact.chain import Chain, sweep
from learners.exact.elimination import complement, envelope, solve_narrow, solve_sparse

MAX_STEPS = 150  # of one run of BiCGSTAB
NARROW = 32  # the mean width of an envelope up to which elimination is quicker than iteration


def refine(chain: Chain, values: np.ndarray, target: float, rounding: float) -> np.ndarray:
    """Move J until no entry of g + WJ - J is above `target`, or above `rounding` times the largest value.

    Elimination fills the matrix in when states are widely connected, so there it is the last resort.
    """
    values, widths, least, failures = values.copy(), envelope(chain), np.inf, 0
    while failures < 3:
        residual = (sweep(chain, values) - values)[:-1]
        size, wanted = np.abs(residual).max(), max(target, rounding * np.abs(values).max())
        if size <= wanted < np.inf:
            return values
        failures += not size < least / 2
        least = min(least, size)
        if widths.mean() <= NARROW:
            values[:-1] += solve_narrow(chain, widths, residual)
        else:
            values[:-1] += size * _bicgstab(
                chain, residual / size, max(0.3 ** (1 + 3 * failures) * wanted / size, 1e-10)
            )
    return np.r_[solve_sparse(complement(chain), chain.costs), 0.0]


def is_wide(chain: Chain) -> bool:
    return bool(envelope(chain).mean() > 10 * NARROW)


def approach(chain: Chain, values: np.ndarray, reduction: float) -> np.ndarray:
    """Try to shrink g + WJ - J by this factor, with a bounded amount of work."""
    best = values = values.copy()
    least, wanted, widths = np.inf, -1.0, envelope(chain)
    for runs_left in range(3, -1, -1):
        residual = (sweep(chain, values) - values)[:-1]
        size = float(np.linalg.norm(residual))
        if size < least:
            best, least, wanted = values.copy(), size, reduction * size if wanted < 0 else wanted
        if not size > wanted or not runs_left:
            break
        is_narrow = widths.mean() <= NARROW
        values[:-1] += (
            solve_narrow(chain, widths, residual)
            if is_narrow
            else size * _bicgstab(chain, residual / size, 0.3 * wanted / size)
        )
    return best


@sim.kernel(**INNER)
def _forward(chain: Chain, scales: np.ndarray, x: np.ndarray) -> None:
    for i in range(len(x)):
        x[i] += scales[i] * dot(chain.weights, chain.targets, chain.starts[i], chain.middles[i], x)


@sim.kernel(**INNER)
def _backward(chain: Chain, scales: np.ndarray, x: np.ndarray) -> None:
    for i in range(len(x) - 1, -1, -1):
        x[i] += scales[i] * dot(chain.weights, chain.targets, chain.middles[i], chain.stops[i], x)


@sim.kernel(**FAST)
def _times(chain: Chain, scales: np.ndarray, x: np.ndarray) -> np.ndarray:
    """(I - L)⁻¹ (I - L - U) (I - U)⁻¹ x, in one pass over L and U (Eisenstat's trick)."""
    back = x.copy()
    _backward(chain, scales, back)
    product = x - back
    _forward(chain, scales, product)
    product += back
    return product


@sim.kernel(**INNER)
def _inner(x: np.ndarray, y: np.ndarray) -> float:
    """BLAS would wake its threads for this."""
    total = 0.0
    for i in range(len(x)):
        total += x[i] * y[i]
    return total


@sim.kernel(**FAST)
def _bicgstab(chain: Chain, right: np.ndarray, reduction: float) -> np.ndarray:
    """Solve (I - W)x = `right` roughly, by van der Vorst's method with symmetric Gauss-Seidel as the preconditioner.

    With each row scaled to a diagonal of 1, the matrix is I - L - U, where L is below the diagonal and U above.
    """
    scales = 1 / (1 - chain.stays)
    r = right * scales
    _forward(chain, scales, r)
    x, p = np.zeros(len(r)), r.copy()
    # The usual shadow, r itself, is soon orthogonal to the residual when few states have a cost.
    shadow = np.empty(len(r))
    for i in range(len(r)):
        shadow[i] = (i * 2654435761 + 12345) % 65521 + 1.0
    rho, enough = _inner(shadow, r), reduction**2 * _inner(r, r)
    for _ in range(MAX_STEPS):
        v = _times(chain, scales, p)
        alpha = rho / _inner(shadow, v)
        if not np.isfinite(alpha):
            break
        for i in range(len(r)):
            x[i] += alpha * p[i]
            r[i] -= alpha * v[i]
        if _inner(r, r) <= enough:
            break
        t = _times(chain, scales, r)
        omega = _inner(t, r) / _inner(t, t)
        for i in range(len(r)):
            x[i] += omega * r[i]
            r[i] -= omega * t[i]
        if not _inner(r, r) > enough:
            break
        last, rho = rho, _inner(shadow, r)
        beta = rho / last * alpha / omega
        for i in range(len(r)):
            p[i] = r[i] + beta * (p[i] - omega * v[i])
    _backward(chain, scales, x)
    return x
