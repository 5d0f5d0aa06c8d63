"""Direct solution of a policy's equations."""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

import sim
from learners.exact.bellman import FAST, INNER
from learners.exact.chain import Chain
from sim import InputError


def complement(chain: Chain) -> sparse.csc_array:
    """I - W."""
    states = len(chain.costs)
    moves = sparse.csr_array((chain.weights, chain.targets, chain.starts), (states, states))
    return (sparse.diags_array(1 - chain.stays) - moves).tocsc()


def solve_sparse(matrix: sparse.csc_array, right: np.ndarray) -> np.ndarray:
    """By SuperLU, with one round of correction."""
    try:
        factors = splu(matrix)
    except RuntimeError:
        raise InputError("a policy's equations are singular to rounding: some states are all but never left") from None
    solved = factors.solve(right)
    return np.asarray(solved + factors.solve(right - matrix @ solved))


@sim.kernel(**FAST)
def envelope(chain: Chain) -> np.ndarray:
    """For each state, how far back the first state is that it leads to or comes from. Elimination stays within that."""
    widths = np.zeros(len(chain.costs), np.int64)
    for i in range(len(widths)):
        for entry in range(chain.starts[i], chain.stops[i]):
            j = np.int64(chain.targets[entry])
            later = j if j > i else i
            widths[later] = max(widths[later], abs(i - j))
    return widths


@sim.kernel(**FAST)
def solve_narrow(chain: Chain, widths: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Solve (I - W)x = `right` within the `envelope`, as LU. The diagonal dominates, so no rows need be swapped.

    For j < i, L(i, j) and U(j, i) are both kept at `bases[i] + j`.
    """
    bases = np.cumsum(widths) - np.arange(len(widths))
    lower, upper, pivots, x = np.zeros(widths.sum()), np.zeros(widths.sum()), 1 - chain.stays, right.copy()
    for i in range(len(x)):
        for entry in range(chain.starts[i], chain.middles[i]):
            lower[bases[i] + np.int64(chain.targets[entry])] = -chain.weights[entry]
        for entry in range(chain.middles[i], chain.stops[i]):
            if chain.targets[entry] != i:
                upper[bases[chain.targets[entry]] + i] = -chain.weights[entry]
    _eliminate(lower, upper, pivots, bases, widths, x)
    return x


@sim.kernel(**{**INNER, "fastmath": {"contract"}})  # the sums are too short to gain from vector instructions
def _eliminate(
    lower: np.ndarray, upper: np.ndarray, pivots: np.ndarray, bases: np.ndarray, widths: np.ndarray, x: np.ndarray
) -> None:
    for i in range(len(x)):
        first, pivot, value = i - widths[i], pivots[i], x[i]
        for j in range(first, i):
            place, shared = np.uint64(bases[i] + j), max(first, j - widths[j])
            mine, other = np.uint64(bases[i] + shared), np.uint64(bases[j] + shared)
            left, above = lower[place], upper[place]
            for k in range(np.uint64(j - shared)):
                left -= lower[mine + k] * upper[other + k]
                above -= lower[other + k] * upper[mine + k]
            left *= pivots[j]
            lower[place], upper[place] = left, above
            pivot -= left * above
            value -= left * x[j]
        pivots[i], x[i] = 1 / pivot, value
    for i in range(len(x) - 1, -1, -1):
        x[i] = value = x[i] * pivots[i]
        for j in range(i - widths[i], i):
            x[np.uint64(j)] -= upper[np.uint64(bases[i] + j)] * value
