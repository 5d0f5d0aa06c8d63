"""Trees that pool the states and actions that behave alike, and part those that can be shown to differ."""

import heapq
import itertools
import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy.special import xlogy

MOST_LEAVES, MOST_BINS = 300, 2**20
SIGNIFICANT = 3.0  # standard errors, for a slope


class Split(NamedTuple):
    """`evidence` is a chi-squared statistic, less what chance would give."""

    evidence: float = 0.0
    feature: int = 0
    most: int = 0  # on the left


class Tree:
    def __init__(self, leaf: Any, split: Split) -> None:
        self.leaf, self.split = leaf, split
        self.sides: list[Tree] = []

    def leaves(self, features: np.ndarray) -> Iterator[tuple[Any, np.ndarray]]:
        """Each leaf, with the points that fall in it. `features` has a row for each feature."""
        waiting = [(self, np.arange(features.shape[1]))]
        while waiting:
            node, points = waiting.pop()
            if node.sides:
                waiting += zip(node.sides, _parted(features, points, node.split), strict=True)
            else:
                yield node.leaf, points


def _parted(features: np.ndarray, points: np.ndarray, split: Split) -> tuple[np.ndarray, np.ndarray]:
    is_left = features[split.feature].take(points) <= split.most
    return points[is_left], points[~is_left]


def _grow(features: np.ndarray, study: Callable[[np.ndarray], tuple[Any, Split]]) -> Tree:
    """The split with the most evidence is always made next."""
    waiting: list[Any] = []
    serials = itertools.count()

    def node_for(points: np.ndarray) -> Tree:
        node = Tree(*study(points))
        if node.split.evidence > 0:
            heapq.heappush(waiting, (-node.split.evidence, next(serials), node, points))
        return node

    root = node_for(np.arange(features.shape[1]))
    for _ in range(MOST_LEAVES - 1):
        if waiting:
            _, _, node, points = heapq.heappop(waiting)
            node.sides, node.leaf = list(map(node_for, _parted(features, points, node.split))), None
    return root


def by_chance(freedom: Any) -> Any:
    """What a chi-squared statistic seldom exceeds."""
    return freedom + 4 * np.sqrt(2 * freedom) + 8


def _binned(features: np.ndarray, points: np.ndarray, most: int) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
    """For each feature that varies, the points' bins, and the greatest value in each bin."""
    for feature, row in enumerate(features):
        values = row.take(points)
        least, span = values.min(), np.ptp(values)
        if span:
            width = span // most + 1
            bins = values - least if width == 1 else (values - least) // width
            yield feature, bins, least + width * np.arange(1, span // width + 2) - 1


def class_tree(features: np.ndarray, classes: np.ndarray, counts: np.ndarray) -> Tree:
    """A leaf is the classes that were met there, and their shares. Splits are by the likelihood ratio."""

    def likelihood(table: np.ndarray) -> np.ndarray:
        totals = table.sum(axis=-1)
        return np.asarray(xlogy(table, table).sum(axis=-1) - xlogy(totals, totals))

    def study(points: np.ndarray) -> tuple[Any, Split]:
        own, weights = classes.take(points), counts.take(points)
        totals = np.bincount(own, weights)
        met, best = np.flatnonzero(totals), Split()
        own, totals = (np.cumsum(totals > 0) - 1).take(own), totals[met]
        for feature, bins, tops in _binned(features, points, max(MOST_BINS // len(met), 2)) if len(met) > 1 else ():
            table = np.bincount(bins * len(met) + own, weights, len(tops) * len(met)).reshape(len(tops), -1)
            left = table.cumsum(axis=0)[:-1]
            ratios = 2 * (likelihood(left) + likelihood(np.maximum(totals - left, 0)) - likelihood(totals))
            best = max(best, Split(ratios.max() - by_chance(len(met) - 1), feature, tops[ratios.argmax()]))
        return (met, totals / totals.sum()), best

    return _grow(features, study)


class Plane(NamedTuple):
    """A linear function, and the variance of repeated draws at one point."""

    level: float
    slopes: np.ndarray
    variance: float

    def at(self, features: np.ndarray) -> np.ndarray:
        return np.asarray(self.level + self.slopes @ features)


def plane_tree(features: np.ndarray, counts: np.ndarray, sums: np.ndarray, squares: np.ndarray) -> Tree:
    """A leaf is a `Plane` through the means. Tests use the residuals' own squares, as the noise may vary widely."""
    means = sums / counts
    within = np.maximum(squares - sums * means, 0.0)
    negligible = 1e-12 * squares.sum() / counts.sum() + 1e-300

    def study(points: np.ndarray) -> tuple[Any, Split]:
        own, weights, values, scatter = features[:, points], counts[points], means[points], within[points]
        variance = scatter.sum() / (weights - 1).clip(0).sum() if weights.max() > 1 else math.inf
        plane = Plane(*_fit(own, weights, values, scatter), variance + negligible)
        residuals, best = values - plane.at(own), Split()
        columns = weights, weights * residuals, scatter + weights * (residuals**2 + negligible)
        for feature, bins, tops in _binned(features, points, MOST_BINS):
            left = np.array([np.bincount(bins, column).cumsum() for column in columns])
            left, right = left[:, :-1], left[:, -1:] - left[:, :-1]
            gaps = (left[1] / left[0] - right[1] / right[0]) ** 2
            # Neither side is believed to be much quieter than the leaf, since a few draws may all be alike by luck.
            floor = columns[2].sum() / weights.sum() / 4
            ratios = gaps / sum(np.maximum(side[2] / side[0], floor) / side[0] for side in (left, right))
            best = max(best, Split(ratios.max() - by_chance(1), feature, tops[ratios.argmax()]))
        return plane, best

    return _grow(features, study)


def _fit(features: np.ndarray, weights: np.ndarray, means: np.ndarray, within: np.ndarray) -> tuple[float, np.ndarray]:
    """Least squares, dropping the least significant slope until all are significant."""
    centre, level = features @ weights / weights.sum(), means @ weights / weights.sum()
    centred, slopes = features - centre[:, None], np.zeros(len(features))
    gram, right = (centred * weights) @ centred.T, centred @ (weights * (means - level))
    kept = np.flatnonzero(gram.diagonal() > 1e-6)
    gram += np.diag(1e-9 * gram.diagonal())
    slopes[kept] = np.linalg.solve(gram[np.ix_(kept, kept)], right[kept])
    noise = (centred * (within + weights * (means - level - slopes @ centred) ** 2)) @ centred.T
    noise += gram * (within.sum() + weights @ (means - level) ** 2) / weights.sum() ** 2
    while len(kept):
        inverse = np.linalg.inv(gram[np.ix_(kept, kept)])
        slopes[kept] = inverse @ right[kept]
        scores = slopes[kept] ** 2 / (np.abs((inverse @ noise[np.ix_(kept, kept)] @ inverse).diagonal()) + 1e-300)
        if scores.min() > SIGNIFICANT**2:
            break
        slopes[kept[scores.argmin()]], kept = 0.0, np.delete(kept, scores.argmin())
    return float(level - slopes @ centre), slopes
