"""What follows each state and action, estimated from counts, for states that were seldom or never met too.

The next point is a sum of some of the present parts and the action, plus a random *move*. Queues and stocks make the
same moves over whole regions of their states, so a tree finds those regions and pools their counts. A state and action
whose own counts contradict its region keeps its own, so with enough data nothing is lost by pooling.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import xlogy

from learners.estimated.counts import COST, COST_BY_TIME, COST_SQUARED, COUNT, TIME, TIME_SQUARED, Counts
from learners.estimated.trees import by_chance, class_tree, plane_tree
from learners.rules.lattice import Box

ROWS_FOR_CARRIES = 20_000
AT_A_RATE = 0.1  # the share of the costs' variance that the time may leave unexplained
OWN_MEAN, OWN_COUNT = 4.5, 40  # standard errors from the pooled one, and draws before their mean is near to normal


class Choices(NamedTuple):
    """For each allowed action in a box: its row among all, the point it carries over, its law, its cost and time."""

    rows: np.ndarray
    carried: np.ndarray
    laws: np.ndarray
    costs: np.ndarray
    times: np.ndarray


def distinct(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The place of one of each distinct row, and each row's number among those. A 64-bit hash stands for a row."""
    codes = rows @ np.random.default_rng(0).integers(2**62, size=rows.shape[1])
    numbers = np.unique(codes, return_inverse=True)[1]
    places = np.empty(numbers.max() + 1, np.int64)
    places[numbers] = np.arange(len(rows))
    return places, numbers


class Dynamics:
    """`action_parts` has the whole numbers that describe each action. `laws` has a row of chances of the `moves`, whose
    last column is 1 for an end. With a discount rate, a time is 1 - discount, and chances are weighted by discount."""

    def __init__(self, counts: Counts, action_parts: np.ndarray, is_discounted: bool) -> None:
        keys, sums, parts = counts.keys, counts.sums, counts.parts
        self.action_parts, goes_on = action_parts, keys[:, -1] == 0
        self._sums = np.zeros((0, parts + action_parts.shape[1]), np.int64)
        features, after = self._features(keys[:, :parts], keys[:, parts]), keys[:, parts + 1 : -1]
        carries = _carries(features[:, goes_on], after[goes_on], sums[goes_on, COUNT])
        # What an action leads to, such as the stock plus the order, often says more than either part does.
        self._sums = carries[np.count_nonzero(carries, axis=1) > 1]
        self.carries, features = np.pad(carries, ((0, 0), (0, len(self._sums)))), self._with_sums(features)
        moves = np.column_stack([(after - (self.carries @ features).T) * goes_on[:, None], keys[:, -1]])
        firsts, classes = distinct(moves)
        self.moves = moves[firsts]
        firsts, pairs = distinct(keys[:, : parts + 1])
        self.points, self.actions, met = keys[firsts, :parts], keys[firsts, parts], features[:, firsts]
        totals = np.array([np.bincount(pairs, column) for column in sums.T])
        self.tries = totals[COUNT]
        self.mean_cost, self.mean_time = totals[[COST, TIME]].sum(axis=1) / totals[COUNT].sum()
        self._times, rates = _Means(met, self.tries, totals[TIME], totals[TIME_SQUARED]), _as_rates(totals)
        self._has_rates = rates is not None
        self._costs = _Means(met, *(rates or (self.tries, totals[COST], totals[COST_SQUARED])))
        self._tree = class_tree(features, classes, sums[:, COUNT])
        self._find_laws(met, pairs, classes, sums, is_discounted)
        self._find_masks(after[goes_on], counts.masks[goes_on])

    def _features(self, points: np.ndarray, actions: np.ndarray) -> np.ndarray:
        return self._with_sums(np.vstack([points.T, self.action_parts[actions].T]))

    def _with_sums(self, features: np.ndarray) -> np.ndarray:
        return np.ascontiguousarray(np.vstack([features, self._sums @ features]))

    def _leaves(self, features: np.ndarray) -> np.ndarray:
        leaves = np.empty(features.shape[1], np.int64)
        for number, (_, points) in enumerate(self._tree.leaves(features)):
            leaves[points] = number
        return leaves

    def _find_laws(
        self, met: np.ndarray, pairs: np.ndarray, classes: np.ndarray, sums: np.ndarray, is_discounted: bool
    ) -> None:
        def chances(rows: np.ndarray, columns: np.ndarray, weights: np.ndarray, size: int) -> sparse.csr_array:
            shares = weights / np.bincount(rows, weights)[rows]
            return sparse.csr_array((shares, (rows, columns)), (size, len(self.moves)))

        self._met_laws, counts = self._leaves(met), sums[:, COUNT]
        leaves, size = self._met_laws[pairs], self._met_laws.max() + 1
        pooled = chances(leaves, classes, counts, size)
        expected = np.bincount(pairs, counts)[pairs] * pooled[leaves, classes]
        ratios = 2 * np.bincount(pairs, xlogy(counts, counts / expected))
        differs = ratios > by_chance(np.diff(pooled.indptr)[self._met_laws] - 1) + 8
        self._met_laws[differs] = size + np.arange(differs.sum())
        own = differs[pairs]
        rows, taken = np.r_[leaves, self._met_laws[pairs[own]]], np.r_[np.arange(len(pairs)), np.flatnonzero(own)]
        weights = counts
        if is_discounted:  # an end has no discount of its own, and is counted in the time
            weights = (counts - sums[:, TIME]).clip(0) + 1e-12 * counts
        self.laws = chances(rows, classes[taken], weights[taken], size + differs.sum())

    def _find_masks(self, points: np.ndarray, masks: np.ndarray) -> None:
        if not len(points):
            points, masks = self.points[:1], np.ones((1, masks.shape[1]), bool)
        firsts, kinds = distinct(np.packbits(masks, axis=1))
        self._masks = masks[firsts]
        firsts = distinct(np.column_stack([points, kinds]))[0]
        self._masked, self._kinds = points[firsts], kinds[firsts]
        # A mask is no random draw, so one state is evidence enough.
        self._mask_tree = class_tree(np.ascontiguousarray(self._masked.T), self._kinds, np.full(len(firsts), 100.0))

    def _allowed(self, box: Box) -> np.ndarray:
        allowed = np.empty((box.size, self._masks.shape[1]), bool)
        for (kinds, shares), cells in self._mask_tree.leaves(np.ascontiguousarray(box.points().T)):
            allowed[cells] = self._masks[kinds[shares.argmax()]]
        inside = box.holds(self._masked)
        cells = box.cells(self._masked[inside])
        allowed[cells] = False
        np.logical_or.at(allowed, cells, self._masks[self._kinds[inside]])
        inside = box.holds(self.points)
        allowed[box.cells(self.points[inside]), self.actions[inside]] = True
        return allowed

    def choices(self, box: Box) -> Choices:
        rows, actions = np.flatnonzero(self._allowed(box)), len(self.action_parts)
        features = self._features(box.points()[rows // actions], rows % actions)
        inside = np.flatnonzero(box.holds(self.points))
        places = np.searchsorted(rows, box.cells(self.points[inside]) * actions + self.actions[inside])
        laws = self._leaves(features)
        laws[places] = self._met_laws[inside]
        times = self._times.at(features, places, inside).clip(0)
        costs = self._costs.at(features, places, inside) * (times / self.mean_time if self._has_rates else 1)
        return Choices(rows, np.ascontiguousarray((self.carries @ features).T), laws, costs, times)


class _Means:
    def __init__(self, features: np.ndarray, counts: np.ndarray, sums: np.ndarray, squares: np.ndarray) -> None:
        self.tree, self.own = plane_tree(features, counts, sums, squares), sums / counts
        self.differs, variances = np.zeros(len(counts), bool), squares / counts - self.own**2
        negligible = 1e-9 * squares.sum() / counts.sum()
        for plane, points in self.tree.leaves(features):
            errors = np.maximum(variances[points], plane.variance) / counts[points]
            is_far = (self.own[points] - plane.at(features[:, points])) ** 2 > OWN_MEAN**2 * errors
            is_certain = plane.variance <= negligible
            self.differs[points] = is_far & (is_certain | (counts[points] >= OWN_COUNT))

    def at(self, features: np.ndarray, places: np.ndarray, met: np.ndarray) -> np.ndarray:
        """The `places` among these are the pairs `met`. No mean is taken to be beyond all that were seen."""
        means = np.empty(features.shape[1])
        for plane, points in self.tree.leaves(features):
            means[points] = plane.at(features[:, points])
        means[places[self.differs[met]]] = self.own[met[self.differs[met]]]
        return means.clip(self.own.min(), self.own.max())


def _as_rates(totals: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray] | None:
    """The weights, sums and squares of the costs of a mean time, if it is mostly the time that makes costs vary."""
    tries, costs, times = totals[[COUNT, COST, TIME]]
    if not times.all():
        return None
    rates, weights = costs / times, times * tries.sum() / times.sum()
    scatter = (totals[COST_SQUARED] - 2 * rates * totals[COST_BY_TIME] + rates**2 * totals[TIME_SQUARED]).clip(0)
    if not scatter.sum() < AT_A_RATE * (
        (totals[COST_SQUARED] - costs**2 / tries).sum() - 1e-6 * totals[COST_SQUARED].sum()
    ):
        return None
    return weights, costs, scatter + costs**2 / weights


def _carries(features: np.ndarray, after: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """For each next part, the features to add or subtract, chosen one at a time so that the rest has least entropy."""
    every = len(counts) // ROWS_FOR_CARRIES + 1
    features, after, counts = features[:, ::every], after[::every], np.sqrt(counts[::every])
    carries = np.zeros((after.shape[1], len(features)), np.int64)

    def entropy(values: np.ndarray) -> float:
        shares = np.bincount(values - values.min(), counts) / counts.sum()
        return float(-xlogy(shares, shares).sum())

    for part, rest in enumerate(after.T if len(counts) else ()):
        while True:
            tried = [(entropy(rest - sign * row), f, sign) for f, row in enumerate(features) for sign in (1, -1)]
            least, feature, sign = min(tried)
            if least > entropy(rest) - 0.05:
                break
            carries[part, feature] += sign
            rest = rest - sign * features[feature]
    return carries
