"""Policies that are worked out and not learned. Each is the `Features` of a model, played by `beats_threshold`."""

import functools
import math
from collections.abc import Callable

import numpy as np

import sim
from scenarios.number_picking.model import MAX_DEVIATION, MAX_MEAN, TAKE, WAIT, Features, Source, check_discount

# The near-Bayes table, by count, running mean and running deviation. Later counts use its last.
COUNTS, MEANS, DEVIATIONS = 60, 51, 41
LOWEST_MEAN, MEAN_STEP, DEVIATION_STEP = -0.5, 0.04, 0.02
PRIOR_NODES, NUMBER_NODES = 50, 25


@sim.compilable
def beats_threshold(candidates: np.ndarray, allowed: np.ndarray) -> int:
    return WAIT if allowed[WAIT] and candidates[TAKE, 0] < candidates[WAIT, 1] else TAKE


class FixedThreshold:
    """The same threshold for every number of every source."""

    size = 1

    def __init__(self, threshold: float) -> None:
        self.threshold = float(threshold)

    def describe(self, source: Source, into: np.ndarray) -> None:
        into[0] = self.threshold


class KnownSource:
    """The best threshold for one who is told the source's true mean and deviation. No learner can beat it."""

    size = 1

    def __init__(self, discount: float) -> None:
        check_discount(discount)
        self.discount, self._threshold = discount, 0.0

    def describe(self, source: Source, into: np.ndarray) -> None:
        if source.count == 1:
            self._threshold = waiting_value(source.true_mean, source.true_deviation, self.discount)
        into[0] = self._threshold


class NearBayes:
    """The best threshold for one who knows how sources are drawn, by backward induction on a grid."""

    size = 1

    def __init__(self, discount: float) -> None:
        check_discount(discount)
        self.table = _bayes_table(discount)

    def describe(self, source: Source, into: np.ndarray) -> None:
        into[0] = _look_up(self.table[min(source.count, COUNTS) - 1], source.mean, source.deviation)


def first_number(discount: float) -> FixedThreshold:
    return FixedThreshold(-1e9)  # features must be finite


def best_fixed(discount: float) -> FixedThreshold:
    check_discount(discount)
    return FixedThreshold(max(np.linspace(0, 1.5, 301), key=lambda level: fixed_threshold_score(level, discount)))


REFERENCES: dict[str, Callable[[float], Features]] = {
    "first": first_number,
    "fixed": best_fixed,
    "bayes": NearBayes,
    "known": KnownSource,
}


@sim.kernel()
def fixed_threshold_score(threshold: float, discount: float) -> float:
    """E[X; X ≥ threshold] / (1 - β P(X < threshold)) for endless sources, by the midpoint rule over the prior."""
    total, nodes = 0.0, (np.arange(2 * PRIOR_NODES) + 0.5) / (2 * PRIOR_NODES)
    for mean in MAX_MEAN * nodes:
        for deviation in MAX_DEVIATION * nodes:
            total += _threshold_value(threshold, mean, deviation, discount)
    return total / len(nodes) ** 2


@sim.kernel()
def waiting_value(mean: float, deviation: float, discount: float) -> float:
    """The root of v = β E max(X, v), by policy iteration."""
    value = discount * mean
    for _ in range(50):
        value, last = discount * _threshold_value(value, mean, max(deviation, 1e-12), discount), value
        if abs(value - last) < 1e-10:
            break
    return value


@sim.kernel()
def _threshold_value(threshold: float, mean: float, deviation: float, discount: float) -> float:
    z = (threshold - mean) / deviation
    chance = _tail(z)
    return (mean * chance + deviation * math.exp(-z * z / 2) / math.sqrt(2 * math.pi)) / (1 - discount * (1 - chance))


@sim.kernel()
def _tail(z: float) -> float:
    return 0.5 * math.erfc(z / math.sqrt(2.0))


@functools.cache
def _bayes_table(discount: float) -> np.ndarray:
    table = np.empty((COUNTS, MEANS, DEVIATIONS))
    means, deviations = LOWEST_MEAN + MEAN_STEP * np.arange(MEANS), DEVIATION_STEP * np.arange(DEVIATIONS)
    # By the last count, the statistics are nearly the truth.
    table[-1] = [[waiting_value(mean, deviation, discount) for deviation in deviations] for mean in means]
    for count in range(COUNTS - 1, 0, -1):
        table[count - 1] = discount * _expected_best(table[count], count, means, deviations)
    return table


def _expected_best(later: np.ndarray, n: int, means: np.ndarray, deviations: np.ndarray) -> np.ndarray:
    """E max(X, the value of waiting after X), for the next number X, by the mean and the deviation of n numbers.

    With S the sum of squares about the mean, a deviation σ has the weight σ^(1-n) exp(-S / 2σ²). Under a flat prior for
    the source's mean, X would be normal with variance σ² (1 + 1/n). The true prior multiplies that density by the
    chance that the source's mean is within its limits, given X too.
    """
    from scipy.special import ndtr

    sigmas, z = MAX_DEVIATION * (np.arange(PRIOR_NODES) + 0.5) / PRIOR_NODES, np.linspace(-4, 4, NUMBER_NODES)
    squares, surprises = n * deviations[:, None] ** 2, np.outer(sigmas, z) * math.sqrt(1 + 1 / n)
    logs = (1 - n) * np.log(sigmas) - squares / (2 * sigmas**2)
    chances = np.exp(logs - logs.max(axis=1, keepdims=True))
    if n > 5:  # before that, the mean may lie outside the limits, which only a large σ explains
        chances[chances <= 1e-3] = 0
    new_means, errors = means[:, None, None] + surprises / (n + 1), sigmas[:, None] / math.sqrt(n + 1)
    inside = np.minimum(new_means, MAX_MEAN - new_means)  # from the nearer limit, so that small tails stay accurate
    densities = np.exp(-z * z / 2) * (ndtr(inside / errors) - ndtr((inside - MAX_MEAN) / errors))
    new_deviations = np.sqrt((squares[:, :, None] + surprises**2 * n / (n + 1)) / (n + 1))
    totals = np.zeros((MEANS, DEVIATIONS))
    _add_best(totals, later, chances, densities, means[:, None, None] + surprises, new_means, new_deviations)
    weights = densities.sum(axis=2) @ chances.T
    return np.divide(totals, weights, out=np.repeat(means[:, None], DEVIATIONS, axis=1), where=weights > 0)


@sim.kernel()
def _add_best(
    totals: np.ndarray,
    later: np.ndarray,
    chances: np.ndarray,
    densities: np.ndarray,
    numbers: np.ndarray,
    new_means: np.ndarray,
    new_deviations: np.ndarray,
) -> None:
    """i is the mean, j the deviation, k the source's σ, and `node` the next number."""
    for i, j, k in np.ndindex(MEANS, DEVIATIONS, PRIOR_NODES):
        if chances[j, k] > 0:
            total = 0.0
            for node in range(NUMBER_NODES):
                waiting = _look_up(later, new_means[i, k, node], new_deviations[j, k, node])
                total += densities[i, k, node] * max(numbers[i, k, node], waiting)
            totals[i, j] += chances[j, k] * total


@sim.kernel(error_model="numpy", forceinline=True)
def _look_up(table: np.ndarray, mean: float, deviation: float) -> float:
    row = min(max((mean - LOWEST_MEAN) * (1 / MEAN_STEP), 0.0), MEANS - 1.000001)
    column = min(deviation * (1 / DEVIATION_STEP), DEVIATIONS - 1.000001)
    i, j = int(row), int(column)
    below = table[i, j] + (column - j) * (table[i, j + 1] - table[i, j])
    above = table[i + 1, j] + (column - j) * (table[i + 1, j + 1] - table[i + 1, j])
    return float(below + (row - i) * (above - below))
