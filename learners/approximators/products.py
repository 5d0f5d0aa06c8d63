"""Bayesian least squares on the products of two sets of inputs."""

import functools
import math
from contextlib import AbstractContextManager
from typing import Any

import numpy as np

RIDGE = 1e-4
ROWS_EACH, SPARSEST = 20, 12


class ProductRegression:
    """Fits y = Σ c_j w_jk x_k, with a normal prior. With no `precision`, that is one that suits the inputs' sizes.

    The curvature, whose cost is the square of the number of weights, is taken from fewer and fewer of the rows once
    there have been `ROWS_EACH` for each weight. Little is lost, since the gradient at the weights of the time is exact.
    """

    def __init__(self, prior: np.ndarray, precision: np.ndarray | None = None) -> None:
        self.prior, self.precision, self.weights = prior, precision, prior.copy()
        self.curvature = np.zeros((prior.size, prior.size))  # only its lower triangle is kept
        self.sums, self.count = np.zeros(prior.shape), np.zeros(1)

    def predict(self, c: np.ndarray, x: np.ndarray) -> np.ndarray:
        return np.asarray(((x @ self.weights.T) * c).sum(axis=1))

    def add(self, c: np.ndarray, x: np.ndarray, y: np.ndarray, importance: np.ndarray) -> None:
        from scipy.linalg.blas import dsyrk

        if not len(y):
            return
        self.count += len(y)
        some = slice(None, None, min(math.ceil(math.sqrt(self.count[0] / (ROWS_EACH * self.prior.size))), SPARSEST))
        self.sums += (c * (importance * (y - self.predict(c, x)))[:, None]).T @ x
        rows = products(c[some] * np.sqrt(importance[some] * len(y) / len(y[some]))[:, None], x[some])
        self.sums += ((rows @ self.weights.ravel()) @ rows).reshape(self.prior.shape)
        dsyrk(1.0, rows.T, beta=1.0, c=self.curvature.T, overwrite_c=True)

    def solution(self, full: float) -> np.ndarray:
        """A row whose importance was `full` counts as one with noise of deviation 1."""
        from scipy.linalg import cho_factor, cho_solve

        matrix = self.curvature / full
        if self.precision is None:
            precision = (RIDGE + len(matrix) / self.count) * matrix.diagonal() + 1e-9
        else:
            precision = self.precision.ravel() + 1e-10 * matrix.diagonal()  # against rounding
        matrix[np.diag_indices_from(matrix)] += precision
        factor = cho_factor(matrix.T, overwrite_a=True, check_finite=False)
        sums = self.sums.ravel() / full + precision * self.prior.ravel()
        return np.asarray(cho_solve(factor, sums).reshape(self.prior.shape))

    def state_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("curvature", "sums", "weights", "count")}


def one_thread() -> AbstractContextManager[Any]:
    """BLAS's threads spin while they wait for each other, which on a busy machine makes a fit many times slower."""
    return _libraries().limit(limits=1, user_api="blas")


@functools.cache
def _libraries() -> Any:
    import scipy.linalg  # noqa: F401  only those that are loaded are found
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def products(c: np.ndarray, x: np.ndarray) -> np.ndarray:
    return np.asarray((c[:, :, None] * x[:, None, :]).reshape(len(x), -1))
