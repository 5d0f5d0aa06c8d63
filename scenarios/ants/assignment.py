"""The cheapest way to give each city a next one. For an asymmetric problem it is often nearly a tour."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

MOST_CITIES, MOST_PASSES = 2000, 50


class Assignment(NamedTuple):
    following: np.ndarray
    entering: np.ndarray  # with `leaving`, the prices of the dual: no edge is shorter than the two at its ends
    leaving: np.ndarray


def assign(distances: np.ndarray, penalty: float) -> Assignment:
    """For a large problem, whose assignment takes too long, each city is followed by its nearest instead."""
    matrix, cities = distances.copy(), np.arange(len(distances))
    np.fill_diagonal(matrix, penalty)
    entering, following = matrix.min(axis=0), matrix.argmin(axis=1)
    if len(matrix) <= MOST_CITIES:
        following = linear_sum_assignment(matrix)[1]
        changed = cities
        for _ in range(MOST_PASSES):  # Bellman-Ford
            leaving = matrix[changed, following[changed]] - entering[following[changed]]
            lowered = np.minimum(entering, (matrix[changed] - leaving[:, None]).min(axis=0, initial=np.inf))
            changed, entering = np.flatnonzero((lowered < entering - 1e-9 * np.abs(entering))[following]), lowered
    matrix -= entering
    return Assignment(following, entering, matrix.min(axis=1))
