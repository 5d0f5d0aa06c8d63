"""A Gaussian process for the mean of one column over the designs, which allows for common random numbers.

Designs i and j have had the first n_i and n_j replications. With k a Matérn kernel, their sample means have covariance

    a k(x_i, x_j) + b x_i·x_j + 1  +  σ² (1 + k(x_i, x_j)) / (3 max(n_i, n_j))  +  w δ_ij / n_i

The first part is that of the true means. The second is the noise that the designs share, where σ² is the variance of a
replication, and the third is the noise that they do not. The lengths in k, and a, b and w, are fitted.
"""

from __future__ import annotations

import math

import numpy as np
from scipy import linalg, optimize

ROOT_5 = math.sqrt(5)


class Surrogate:
    """`is_ordered` says which coordinates are numbers, from 0 to 1. The others only name choices.

    It works in its own units, which `scaled` converts to. They are linear near `centre`, and logarithmic far from it,
    since a queue that is overloaded can cost a thousand times as much as the designs that matter.
    """

    def __init__(self, is_ordered: np.ndarray) -> None:
        self._is_ordered = is_ordered
        self._usual = np.log([*np.full(len(is_ordered), 0.4 * math.sqrt(len(is_ordered))), 1.0, 0.3, 0.01])
        self._logs = self._usual.copy()

    def fit(
        self,
        points: np.ndarray,
        counts: np.ndarray,
        means: np.ndarray,
        variances: np.ndarray,
        centre: float,
        steps: int,
    ) -> None:
        """It takes `steps` towards the likeliest lengths and weights, from where the last fit left them."""
        self._points, self._centre = points, centre
        known = np.isfinite(means)
        worst = max(means[known], key=lambda mean: abs(mean - centre), default=centre + 1)
        means, variances = np.where(known, means, worst), np.nan_to_num(variances)
        self._width = float(np.quantile(np.abs(means - centre), 0.6)) or float(np.abs(means - centre).max()) or 1.0
        self._slopes = self._exact_slopes(means) if not variances.any() else None
        if self._slopes is not None:
            return
        values, slopes = self.scaled(means), 1 / (self._width**2 + (means - centre) ** 2)
        noise = np.average(variances * slopes, weights=counts - 0.999)
        self._level, self._shared = values.mean(), noise / 3 / np.maximum.outer(counts, counts)
        self._values, self._counts = values - self._level, counts
        self._squares, self._products = self._distances(points, points), self._linear(points, points)
        if steps:
            bounds = [(-4, 4)] * len(self._is_ordered) + [(-7, 6), (-9, 6), (-13, 3)]
            options = {"maxiter": steps, "maxfun": 2 * steps}
            self._logs = optimize.minimize(self._misfit, self._logs, jac=True, bounds=bounds, options=options).x
        self._factor = linalg.cholesky(self._covariance(self._logs)[0], lower=True)
        self._weights = linalg.cho_solve((self._factor, True), self._values)

    def scaled(self, values: np.ndarray | float) -> np.ndarray:
        ratios = (np.asarray(values) - self._centre) / self._width
        return np.arcsinh(ratios) if self._slopes is None else ratios

    def predict(self, points: np.ndarray, others: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The true means at `points`, their variances, and their covariances with those at `others`."""
        if self._slopes is not None:
            return self._terms(points) @ self._slopes, np.zeros(len(points)), np.zeros((len(points), len(others)))
        across, beside = self._prior(self._points, points), self._prior(self._points, others)
        left, right = (
            linalg.solve_triangular(self._factor, x, lower=True, check_finite=False) for x in (across, beside)
        )
        a, b = np.exp(self._logs[-3:-1])
        own = a + b * ((points[:, self._is_ordered] - 0.5) ** 2).sum(axis=1) + 1 - (left**2).sum(axis=0)
        return self._level + self._weights @ across, np.maximum(own, 0), self._prior(points, others) - left.T @ right

    def _exact_slopes(self, means: np.ndarray) -> np.ndarray | None:
        """A wage bill is a plain sum, and needs no estimating."""
        terms, values = self._terms(self._points), (means - self._centre) / self._width
        slopes, _, rank, _ = np.linalg.lstsq(terms, values)
        is_exact = len(terms) > rank + 2 and np.ptp(values) > 0 and np.abs(terms @ slopes - values).max() < 1e-8
        return slopes if is_exact else None

    def _terms(self, points: np.ndarray) -> np.ndarray:
        return np.c_[np.ones(len(points)), points[:, self._is_ordered]]

    def _distances(self, points: np.ndarray, others: np.ndarray) -> np.ndarray:
        """Squared, along each axis."""
        squares = (points.T[:, :, None] - others.T[:, None, :]) ** 2
        squares[~self._is_ordered] = 0.5 * (squares[~self._is_ordered] > 0)
        return squares

    def _linear(self, points: np.ndarray, others: np.ndarray) -> np.ndarray:
        return (points[:, self._is_ordered] - 0.5) @ (others[:, self._is_ordered] - 0.5).T

    def _prior(self, points: np.ndarray, others: np.ndarray) -> np.ndarray:
        a, b = np.exp(self._logs[-3:-1])
        return a * _matern(self._distances(points, others), self._logs[:-3])[0] + b * self._linear(points, others) + 1

    def _covariance(self, logs: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        (a, b, w), (k, slope) = np.exp(logs[-3:]), _matern(self._squares, logs[:-3])
        return a * k + b * self._products + 1 + self._shared * (1 + k) + np.diag(w / self._counts + 1e-8), k, slope

    def _misfit(self, logs: np.ndarray) -> tuple[float, np.ndarray]:
        """Minus the logarithm of the likelihood and of a loose prior, and its gradient."""
        covariance, k, slope = self._covariance(logs)
        factor = linalg.cho_factor(covariance, lower=True, check_finite=False)
        inverse = linalg.cho_solve(factor, np.eye(len(k)), check_finite=False)
        weights, (a, b, w) = inverse @ self._values, np.exp(logs[-3:])
        pull = (inverse - np.outer(weights, weights)) / 2
        lengths = np.tensordot(self._squares, pull * (a + self._shared) * slope, 2) * np.exp(-2 * logs[:-3])
        rest = a * np.vdot(pull, k), b * np.vdot(pull, self._products), w * np.diag(pull) @ (1 / self._counts)
        firmness = np.r_[np.ones(len(lengths)), 0.3, 0.1, 0.05] * (logs - self._usual)
        value = self._values @ weights / 2 + np.log(np.diag(factor[0])).sum() + firmness @ (logs - self._usual) / 2
        return value, np.r_[lengths, rest] + firmness


def _matern(squares: np.ndarray, log_lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The kernel of smoothness 5/2, and minus twice its derivative by the squared distance."""
    r = ROOT_5 * np.sqrt(np.tensordot(np.exp(-2 * log_lengths), squares, 1))
    decay = np.exp(-r)
    return (1 + r + r * r / 3) * decay, 5 / 3 * (1 + r) * decay
