"""The cheapest way to give each city a next one. For an asymmetric problem it is often nearly a tour."""

import threading
import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

MOST_CITIES, MOST_PASSES = 2000, 50
PATIENCE = 0.05  # seconds between looks at the clock
GRACE = 1.0  # seconds that it may take whatever the limit, since a first tour without it can be far longer


class Assignment(NamedTuple):
    following: np.ndarray
    entering: np.ndarray  # with `leaving`, the prices of the dual: no edge is shorter than the two at its ends
    leaving: np.ndarray


def assign(distances: np.ndarray, penalty: float, goes_on: Callable[[], bool]) -> Assignment:
    """For a large problem, or if the search is stopped meanwhile, each city is followed by its nearest instead."""
    matrix, cities, began = distances.copy(), np.arange(len(distances)), time.monotonic()

    def has_time() -> bool:
        return time.monotonic() < began + GRACE or goes_on()

    np.fill_diagonal(matrix, penalty)
    entering, following = matrix.min(axis=0), matrix.argmin(axis=1)
    if len(matrix) <= MOST_CITIES and (cheapest := _cheapest(matrix, has_time)) is not None:
        following, changed = cheapest, cities
        for _ in range(MOST_PASSES):  # Bellman-Ford
            if not has_time():
                break
            leaving = matrix[changed, following[changed]] - entering[following[changed]]
            lowered = np.minimum(entering, (matrix[changed] - leaving[:, None]).min(axis=0, initial=np.inf))
            changed, entering = np.flatnonzero((lowered < entering - 1e-9 * np.abs(entering))[following]), lowered
    matrix -= entering
    return Assignment(following, entering, matrix.min(axis=1))


def _cheapest(matrix: np.ndarray, goes_on: Callable[[], bool]) -> np.ndarray | None:
    """SciPy takes ten seconds over some matrices and cannot be halted, so it runs on a thread that can be left."""
    found: list[np.ndarray] = []
    costs = matrix.copy()
    thread = threading.Thread(target=lambda: found.append(linear_sum_assignment(costs)[1]), daemon=True)
    thread.start()
    thread.join(PATIENCE)
    while thread.is_alive() and goes_on():
        thread.join(PATIENCE)
    return found[0] if found else None
