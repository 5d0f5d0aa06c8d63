"""NumPy's functions that pick among values, or whose rounding is the same everywhere."""

from typing import Any

import numpy as np

from sim.translator.runtime.arrays import as_array, assign, cell, elementwise, same_shape
from sim.translator.runtime.primitives import dtype_of, flat, item_at, new_array, present, refuse


def _operand(value: Any) -> Any:
    return as_array(value) if isinstance(value, (list, tuple)) else present(value)


def _pairwise(operation: Any, left: Any, right: Any) -> Any:
    if isinstance(left, np.ndarray) or isinstance(right, np.ndarray):
        return elementwise(operation, left, right)
    return operation(left, right)


def _smaller(left: Any, right: Any) -> Any:
    return left if left < right or left != left else right


def _larger(left: Any, right: Any) -> Any:
    return left if left > right or left != left else right


def minimum(left: Any, right: Any) -> Any:
    return _pairwise(_smaller, _operand(left), _operand(right))


def maximum(left: Any, right: Any) -> Any:
    return _pairwise(_larger, _operand(left), _operand(right))


def clip(a: Any, a_min: Any, a_max: Any) -> Any:
    raised = maximum(a if a_min is None else a_min, a)
    return raised if a_max is None else minimum(a_max, raised)


def _each(function: Any, source: Any) -> Any:
    if not isinstance(source, np.ndarray):
        return function(source)
    result = new_array(source.shape, dtype_of(function(cell(np.zeros(1, source.dtype), 0))))
    for index, item in enumerate(flat(source)):
        flat(result)[index] = function(item)
    return result


def absolute(source: Any) -> Any:
    return _each(lambda number: number if isinstance(number, bool) else abs(number), _operand(source))


def square_root(source: Any) -> Any:
    return _each(np.sqrt, source)


def inverted(source: Any) -> Any:
    return _each(lambda number: not number if isinstance(number, bool) else ~number, source)


def where(condition: Any, x: Any, y: Any) -> Any:
    mask, chosen, others = as_array(condition), _operand(x), _operand(y)
    _check_shape(mask, chosen)
    _check_shape(mask, others)
    result = new_array(mask.shape, dtype_of(_smaller(cell(chosen, 0), cell(others, 0))))
    for index, holds in enumerate(flat(mask)):
        flat(result)[index] = cell(chosen, index) if holds else cell(others, index)
    return result


def _check_shape(mask: Any, operand: Any) -> None:
    if isinstance(operand, np.ndarray):
        same_shape(mask, operand)


def count_nonzero(source: Any) -> int:
    count = 0
    for item in flat(as_array(source)):
        count += item != 0
    return count


def flatnonzero(source: Any) -> Any:
    places, found = new_array((count_nonzero(source),), int), 0
    for index, item in enumerate(flat(as_array(source))):
        if item != 0:
            places[found], found = index, found + 1
    return places


def arange(first: int, stop: int | None = None, step: int | None = None) -> Any:
    numbers = range(first) if stop is None else range(first, stop, 1 if step is None else step)
    result = new_array((len(numbers),), int)
    for index, number in enumerate(numbers):
        result[index] = number
    return result


def append(arr: Any, values: Any) -> Any:
    front, more = flat(as_array(arr)), _operand(values)
    count = more.size if isinstance(more, np.ndarray) else 1
    result = new_array((len(front) + count,), dtype_of(_smaller(cell(front, 0), cell(more, 0))))
    assign(result[: len(front)], front)
    for index in range(count):
        result[len(front) + index] = cell(more, index)
    return result


def take(source: Any, indices: Any) -> Any:
    """`source[indices]`, for a list or an array of places, or a mask of the first axis."""
    if not isinstance(indices, (list, np.ndarray)) or (isinstance(indices, np.ndarray) and indices.ndim > 1):
        refuse("compiled code can index an array only with integers, or a flat list or array of them")
    if len(indices) and isinstance(item_at(indices, 0), bool):
        if len(indices) != len(source):
            raise IndexError(f"a mask of {len(indices)} does not match an axis of {len(source)}")
        return _rows_at(source, flatnonzero(indices))
    return _rows_at(source, indices)


def _rows_at(source: Any, places: Any) -> Any:
    result = new_array((len(places), *source.shape[1:]), source.dtype)
    for index, place in enumerate(places):
        result[index] = source[place + 0]
    return result
