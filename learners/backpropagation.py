"""The passes of `Network`, as kernels.

`units` holds the inputs and then each layer's outputs, end to end, and `errors` is laid out alike. `weights` holds each
layer's matrix, with a row for each unit below. Working by rows lets a pass skip the inputs that are zero.
"""

import math

import numpy as np
from numpy import uint64

from sim import kernel

ACTIVATIONS = ["logistic", "tanh", "relu"]
LOGISTIC, TANH, RELU = range(3)


@kernel(inline="always")
def _add_scaled(target: np.ndarray, to: int, scale: float, source: np.ndarray, start: int, count: int) -> None:
    # Unsigned indices cannot be negative, so Numba leaves out the test for that, and the loop is vectorised.
    for j in range(uint64(count)):
        target[uint64(to) + j] += scale * source[uint64(start) + j]


@kernel(inline="always")
def _activation(kind: int, v: float) -> float:
    if kind == RELU:
        return max(v, 0.0)
    if kind == LOGISTIC:
        return 1.0 / (1.0 + math.exp(-v))
    return 2.0 / (1.0 + math.exp(-2.0 * v)) - 1.0


@kernel(inline="always")
def _slope(kind: int, y: float) -> float:
    """The derivative of the activation, from its output."""
    if kind == RELU:
        return 1.0 if y > 0 else 0.0
    return y * (1.0 - y) if kind == LOGISTIC else 1.0 - y * y


@kernel(error_model="numpy", _nrt=False)
def forward(
    weights: np.ndarray, sizes: np.ndarray, bias: bool, kind: int, units: np.ndarray, x: np.ndarray, current: bool
) -> None:
    """Fill `units` for the inputs `x`, unless they are `current` and are for those already."""
    for i in range(len(x)):
        current &= units[i] == x[i]
        units[i] = x[i]
    if current:
        return
    row = below = 0
    for layer in range(len(sizes) - 1):
        above, count = below + sizes[layer], sizes[layer + 1]
        for j in range(uint64(above), uint64(above + count)):
            units[j] = 0.0
        for i in range(sizes[layer] + bias):
            signal = units[uint64(below + i)] if i < sizes[layer] else 1.0
            if signal != 0:
                _add_scaled(units, above, signal, weights, row, count)
            row += count
        if layer < len(sizes) - 2:
            for j in range(uint64(above), uint64(above + count)):
                units[j] = _activation(kind, units[j])
        below = above


@kernel(error_model="numpy", _nrt=False)
def descend(
    weights: np.ndarray,
    sizes: np.ndarray,
    bias: bool,
    kind: int,
    units: np.ndarray,
    errors: np.ndarray,
    output: int,
    change: float,
    max_move: float,
) -> float:
    """weights += `change` × ∇ output, cut back to length `max_move`. Return the hidden units' mean relative slope."""
    above, row = len(units) - sizes[-1], len(weights)
    for j in range(sizes[-1]):
        errors[above + j] = j == output
    gradient, slopes, error_above = 0.0, 0.0, 1.0  # the first and the last are squared lengths
    for layer in range(len(sizes) - 2, -1, -1):
        below, count = above - sizes[layer], sizes[layer + 1]
        row -= (sizes[layer] + bias) * count
        signal, error_below = 1.0 * bias, 0.0
        for i in range(uint64(below), uint64(above)):
            signal += units[i] * units[i]
        for i in range(sizes[layer] if layer else 0):
            error, slope = 0.0, _slope(kind, units[below + i])
            for j in range(uint64(count)):
                error += weights[uint64(row + i * count) + j] * errors[uint64(above) + j]
            errors[below + i] = error * slope
            error_below += errors[below + i] ** 2
            slopes += slope
        gradient += signal * error_above
        above, error_above = below, error_below
    length = abs(change) * math.sqrt(gradient)
    if length > max_move:
        change *= max_move / length
    for layer in range(len(sizes) - 1):
        below, above, count = above, above + sizes[layer], sizes[layer + 1]
        for i in range(sizes[layer] + bias):
            signal = units[uint64(below + i)] if i < sizes[layer] else 1.0
            if signal != 0:
                _add_scaled(weights, row, change * signal, errors, above, count)
            row += count
    return slopes / (len(units) - sizes[0] - sizes[-1]) * (4.0 if kind == LOGISTIC else 1.0)
