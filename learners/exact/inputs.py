"""Checked copies of the numbers that a caller gives."""

import math
from typing import Any

import numpy as np

from sim import InputError

SUM_TOLERANCE = 1e-6  # wide enough for probabilities that were rounded to float32


def numbers(name: str, given: Any) -> np.ndarray:
    try:
        return np.array(given, np.float64, order="C")
    except (TypeError, ValueError):
        raise InputError(f"{name} must be numbers in a regular array") from None


def filled(name: str, given: Any, shape: tuple[int, ...]) -> np.ndarray:
    """Finite numbers of this shape, from one number or an array that has the shape or an axis of 1 in its place."""
    array = numbers(name, given)
    if array.ndim not in (0, len(shape)) or any(a not in (1, b) for a, b in zip(array.shape, shape, strict=False)):
        raise InputError(f"{name} must be one number or have shape {shape}, not {array.shape}")
    if not np.isfinite(array).all():
        raise InputError(f"{name} must be finite, but one is {array[~np.isfinite(array)].flat[0]}")
    return np.broadcast_to(array, shape).copy()


def indices(name: str, given: Any, size: int) -> np.ndarray:
    array = np.asarray(given)
    if array.size and (array.dtype.kind not in "iu" or array.min() < 0 or array.max() >= size):
        raise InputError(f"{name} must be whole numbers from 0 to {size - 1}")
    return array.astype(np.int64)


def probabilities(name: str, given: Any, shape: tuple[int, ...]) -> np.ndarray:
    """A distribution along the last axis."""
    array = filled(name, given, shape)
    sums = array.sum(axis=-1, keepdims=True)
    if array.min() < 0 or np.abs(sums - 1).max() > SUM_TOLERANCE:
        raise InputError(f"{name} must be probabilities that sum to 1")
    return array / sums


def rate_of(discount: float | None, discount_rate: float | None) -> float:
    """The discount rate, from either way of stating it."""
    if discount is None:
        if discount_rate is not None and not 0 <= discount_rate < math.inf:
            raise InputError(f"discount_rate must be finite and not negative, not {discount_rate}")
        return float(discount_rate or 0)
    if discount_rate is not None:
        raise InputError("give discount or discount_rate, not both")
    if not 0 < discount <= 1:
        raise InputError(f"discount must be above 0 and at most 1, not {discount}")
    return abs(math.log(discount))
