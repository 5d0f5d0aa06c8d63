"""The passes of `Network`, as kernels.

`units` holds the inputs and then each layer's outputs, end to end, and `errors` is laid out alike. `weights` holds each
layer's matrix. A hidden layer's has a row for each unit below, so that a pass can skip the inputs that are zero. The
output layer's has a row for each output, since an update concerns only one of them. Biases come after the units.

Indices in inner loops are unsigned: Numba then leaves out its test for negative ones, and the loops are vectorised.
"""

import math
from typing import Any

import numpy as np
from numpy import uint64

from sim import kernel

ACTIVATIONS = ["logistic", "tanh", "relu", "piecewise", "threshold"]
LOGISTIC, TANH, RELU, PIECEWISE, THRESHOLD = range(5)

_part = kernel(error_model="numpy", fastmath={"contract"}, forceinline=True, _nrt=False)
_pass = kernel(error_model="numpy", fastmath={"contract"}, _nrt=False)


@_part
def _exp(v: float) -> float:
    """e^v to 12 digits, as (e^(v/256))^256. Unlike the C library's, it can be vectorised. |v| is limited to 40."""
    x = (-40.0 if v < -40.0 else 40.0 if v > 40.0 else v) / 256.0
    x2 = x * x
    y = (1 / 720 + x * (1 / 5040)) + x2 * (1 / 40320 + x * (1 / 362880))
    y = (1 + x) + x2 * ((1 / 2 + x * (1 / 6)) + x2 * ((1 / 24 + x * (1 / 120)) + x2 * y))
    for _ in range(8):
        y *= y
    return y


@_part
def _activate(kind: int, layer: np.ndarray) -> None:
    if kind == RELU:
        for j in range(len(layer)):
            layer[j] = 0.0 if layer[j] < 0 else layer[j]
    elif kind == PIECEWISE:
        for j in range(len(layer)):
            layer[j] = 0.0 if layer[j] < -0.5 else 1.0 if layer[j] > 0.5 else layer[j] + 0.5
    elif kind == THRESHOLD:
        for j in range(len(layer)):
            layer[j] = layer[j] >= 0
    else:
        steepness, shift = (1.0, 0.0) if kind == LOGISTIC else (2.0, 1.0)  # tanh v = 2 logistic(2v) - 1
        for j in range(len(layer)):
            layer[j] = steepness / (1.0 + _exp(-steepness * layer[j])) - shift


@_part
def _slope(kind: int, y: float) -> float:
    """The derivative of the activation, from its output."""
    if kind == RELU:
        return 1.0 if y > 0 else 0.0
    if kind >= PIECEWISE:
        return 1.0 if 0 < y < 1 else 0.0
    return y * (1.0 - y) if kind == LOGISTIC else 1.0 - y * y


@_part
def _find_active(layer: np.ndarray, active: np.ndarray) -> int:
    """List the units that are not zero, with no branch to mispredict. Return how many there are."""
    count = uint64(0)
    for i in range(len(layer)):
        active[count] = i
        count += uint64(layer[i] != 0)
    return int(np.int64(count))


@_part
def _term(below: np.ndarray, active: np.ndarray, place: int, count: int, width: Any) -> tuple[Any, float]:
    """Where an active unit's row starts, and its output."""
    unit = active[uint64(min(place, count - 1))]
    return unit * width, below[unit] * (place < count)


@_part
def _weigh(matrix: np.ndarray, below: np.ndarray, active: np.ndarray, bias: bool, above: np.ndarray) -> None:
    width, count = uint64(len(above)), _find_active(below, active)
    for j in range(width):
        above[j] = matrix[uint64(len(below)) * width + j] if bias else 0.0
    for first in range(0, count, 4):  # four rows at a time, and a last group is filled up with zeros
        p, a = _term(below, active, first, count, width)
        q, b = _term(below, active, first + 1, count, width)
        r, c = _term(below, active, first + 2, count, width)
        s, d = _term(below, active, first + 3, count, width)
        for j in range(width):
            above[j] += (a * matrix[p + j] + b * matrix[q + j]) + (c * matrix[r + j] + d * matrix[s + j])


@_part
def _add_scaled(matrix: np.ndarray, row: int, scale: float, source: np.ndarray) -> None:
    start = uint64(row)
    for j in range(uint64(len(source))):
        matrix[start + j] += scale * source[j]


@kernel(error_model="numpy", fastmath={"contract", "reassoc"}, forceinline=True, _nrt=False)
def _dot(left: np.ndarray, right: np.ndarray) -> float:
    total = 0.0
    for j in range(len(right)):
        total += left[j] * right[j]
    return total


@_pass
def forward(
    weights: np.ndarray,
    sizes: np.ndarray,
    bias: bool,
    kind: int,
    units: np.ndarray,
    active: np.ndarray,
    x: np.ndarray,
    current: bool,
) -> None:
    """Fill `units` for the inputs `x`, unless they are `current` and are for those already."""
    for i in range(len(x)):
        current &= units[i] == x[i]
        units[i] = x[i]
    if current:
        return
    below, rest, matrix = units[: sizes[0]], units[sizes[0] :], weights
    for width in sizes[1:-1]:
        above, rest = rest[:width], rest[width:]
        _weigh(matrix, below, active, bias, above)
        _activate(kind, above)
        below, matrix = above, matrix[(len(below) + bias) * width :]
    for output in range(len(rest)):
        row = matrix[output * (len(below) + bias) :]
        rest[output] = _dot(row, below) + (row[len(below)] if bias else 0.0)


@_pass
def descend(
    weights: np.ndarray,
    sizes: np.ndarray,
    bias: bool,
    kind: int,
    units: np.ndarray,
    active: np.ndarray,
    errors: np.ndarray,
    output: int,
    change: float,
    max_move: float,
) -> float:
    """weights += `change` × ∇ output, cut back to length `max_move`. Return the hidden units' mean relative slope."""
    end, row = len(units) - sizes[-1], len(weights) - sizes[-1] * (sizes[-2] + bias)
    last_hidden, to_output = units[end - sizes[-2] : end], weights[row + output * (sizes[-2] + bias) :]
    gradient, slopes = _dot(last_hidden, last_hidden) + bias, 0.0  # the gradient's squared length
    for layer in range(len(sizes) - 2, 0, -1):
        start = end - sizes[layer]
        here, own, below = units[start:end], errors[start:end], units[start - sizes[layer - 1] : start]
        for i in range(len(here)):
            own[i] = _slope(kind, here[i])
            slopes += own[i]
        if layer == len(sizes) - 2:
            for i in range(len(here)):
                own[i] *= to_output[i]
        else:
            for i in range(len(here)):
                own[i] *= _dot(weights[row + i * sizes[layer + 1] :], errors[end : end + sizes[layer + 1]])
        gradient += (_dot(below, below) + bias) * _dot(own, own)
        end, row = start, row - (len(below) + bias) * len(here)
    length = abs(change) * math.sqrt(gradient)
    if length > max_move:
        change *= max_move / length

    for layer in range(1, len(sizes) - 1):
        below, own = units[end - sizes[layer - 1] : end], errors[end : end + sizes[layer]]
        for i in active[: _find_active(below, active)]:
            _add_scaled(weights, row + np.int64(i) * len(own), change * below[i], own)
        if bias:
            _add_scaled(weights, row + len(below) * len(own), change, own)
        end, row = end + len(own), row + (len(below) + bias) * len(own)
    _add_scaled(to_output, 0, change, last_hidden)
    if bias:
        to_output[len(last_hidden)] += change
    return slopes / (len(units) - sizes[0] - sizes[-1]) * (4.0 if kind == LOGISTIC else 1.0)
