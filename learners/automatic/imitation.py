"""Fit a network rule to the actions in a sample."""

from collections.abc import Callable

import numpy as np

from learners.rules.network import NetworkRule
from learners.samples import Sample

ITERATIONS = 200

Loss = Callable[[np.ndarray], tuple[float, np.ndarray]]  # of the outputs, with its gradient


def imitate(rule: NetworkRule, sample: Sample, decay: float) -> None:
    """By least squares for values, and otherwise by cross-entropy. `decay` is the price of squared weights."""
    from scipy.optimize import minimize

    if not sample.states:
        return
    rows = np.column_stack([(sample.rows - rule.inputs[0]) / rule.inputs[1], np.ones(len(sample.rows))])
    loss_of = _squares(rule, sample) if rule.head == "values" else _cross_entropy(sample)

    def loss_and_gradient(weights: np.ndarray) -> tuple[float, np.ndarray]:
        first, second = rule.layers(weights)
        totals = rows @ first.T
        damping = 1 / (1 + np.abs(totals))
        units = np.hstack([rows, totals * damping])
        loss, errors = loss_of(units @ second.T)
        below = errors @ second[:, rows.shape[1] :] * damping**2
        gradient = np.r_[(below.T @ rows).ravel(), (errors.T @ units).ravel()] / len(sample.states)
        return loss / len(sample.states) + decay * weights @ weights / 2, gradient + decay * weights

    options = {"maxiter": ITERATIONS}
    rule.weights[:] = minimize(loss_and_gradient, rule.weights, jac=True, method="L-BFGS-B", options=options).x


def _squares(rule: NetworkRule, sample: Sample) -> Loss:
    values = np.array(sample.values, float)
    rule.outputs[:] = values.mean(axis=0), np.maximum(values.std(axis=0), rule.outputs[1] / 2)
    targets = (values - rule.outputs[0]) / rule.outputs[1]
    return lambda outputs: (((outputs - targets) ** 2).sum() * 5, (outputs - targets) * 10)


def _cross_entropy(sample: Sample) -> Loss:
    """All the states' actions or candidates lie end to end."""
    allowed, sizes = np.concatenate(sample.masks), np.array([len(mask) for mask in sample.masks])
    starts = sizes.cumsum() - sizes
    shares = np.zeros(len(allowed))
    shares[starts + sample.numbers] = 1.0

    def loss_of(outputs: np.ndarray) -> tuple[float, np.ndarray]:
        scores = np.where(allowed, outputs.ravel(), np.inf)
        excess = scores - np.minimum.reduceat(scores, starts).repeat(sizes)
        odds = np.exp(-excess)
        totals = np.add.reduceat(odds, starts)
        loss = shares[allowed] @ excess[allowed] + np.log(totals).sum()
        return loss, (shares - odds / totals.repeat(sizes)).reshape(outputs.shape)

    return loss_of
