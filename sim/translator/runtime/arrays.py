"""NumPy arrays: making them, and the operations whose results can be matched bit for bit."""

import math
from typing import Any

import numpy as np

from sim.translator.runtime.lists import clip_slice, wrap_index
from sim.translator.runtime.primitives import checked_product, dtype_of, flat, item_at, new_array, present, refuse, rows


def element_count(shape: tuple[int, ...]) -> int:
    count = 1
    for extent in shape:
        if extent < 0:
            raise ValueError("negative dimensions are not allowed")
        count = checked_product(count, extent)
    return count


def zeros(shape: Any, dtype: Any = float) -> Any:
    return new_array(present(shape) if isinstance(shape, tuple) else (shape | 0,), dtype)


def ones(shape: Any, dtype: Any = float) -> Any:
    return full(shape, 1, dtype)


def full(shape: Any, fill_value: Any, dtype: Any = None) -> Any:
    result = zeros(shape, dtype_of(fill_value) if dtype is None else dtype)
    result.fill(fill_value)
    return result


def zeros_like(source: Any, dtype: Any = None) -> Any:
    return new_array(source.shape, source.dtype if dtype is None else dtype)


def array(source: Any, dtype: Any = None) -> Any:
    if isinstance(source, np.ndarray):
        result = zeros_like(source, dtype)
        assign(result, source)
        return result
    if len(source) == 0:
        raise ValueError("compiled code cannot make an array from an empty list: use np.zeros(0)")
    first = item_at(source, 0)
    if isinstance(first, (tuple, list, np.ndarray)):
        matrix = new_array((len(source), len(first)), dtype_of(item_at(first, 0)) if dtype is None else dtype)
        for index, row in enumerate(source):
            assign(matrix[index], row)
        return matrix
    vector = new_array((len(source),), dtype_of(first) if dtype is None else dtype)
    assign(vector, source)
    return vector


def assign(target: Any, source: Any) -> None:
    """`target[...] = source`."""
    cells = flat(target)
    if isinstance(source, np.ndarray):
        same_shape(target, source)
        for index in range(len(cells)):
            cells[index] = item_at(flat(source), index)
    elif isinstance(source, (tuple, list)):
        if target.ndim != 1 or len(source) != len(cells):
            raise ValueError(f"{len(source)} values do not fit an array of shape {target.shape}")
        for index, item in enumerate(source):
            cells[index] = item
    else:
        for index in range(len(cells)):
            cells[index] = source


def assign_safely(target: Any, source: Any) -> None:
    """As `assign`, when the two may overlap."""
    assign(target, source.copy() if isinstance(source, np.ndarray) else source)


def same_shape(left: Any, right: Any) -> None:
    if left.shape != right.shape:
        raise ValueError(f"shapes {left.shape} and {right.shape} differ, and compiled code does not broadcast")


def elementwise(operation: Any, left: Any, right: Any) -> Any:
    if isinstance(left, np.ndarray) and isinstance(right, np.ndarray):
        same_shape(left, right)
    model = left if isinstance(left, np.ndarray) else right
    if model.size == 0:
        raise ValueError("compiled code cannot do arithmetic on an empty array")
    result = new_array(model.shape, dtype_of(operation(cell(left, 0), cell(right, 0))))
    for index in range(result.size):
        flat(result)[index] = operation(cell(left, index), cell(right, index))
    return result


def cell(operand: Any, index: int) -> Any:
    return item_at(flat(operand), index) if isinstance(operand, np.ndarray) else operand


def is_finite(source: Any) -> Any:
    if not isinstance(source, np.ndarray):
        return math.isfinite(source)
    result = new_array(source.shape, bool)
    for index, item in enumerate(flat(source)):
        flat(result)[index] = math.isfinite(item)
    return result


def _pairwise_sum(cells: Any) -> float:
    """NumPy's order of additions: eight running sums over blocks of up to 128, and halves above that."""
    count = len(cells)
    if count > 128:
        half = (count >> 4) << 3
        return _pairwise_sum(cells[:half]) + _pairwise_sum(cells[half:])
    result, blocked = 0.0, count & ~7
    if blocked:
        lanes = cells[:8].copy()
        for index in range(8, blocked):
            lanes[index & 7] += cells[index]
        result = ((lanes[0] + lanes[1]) + (lanes[2] + lanes[3])) + ((lanes[4] + lanes[5]) + (lanes[6] + lanes[7]))
    for index in range(blocked, count):
        result += cells[index]
    return result


def _extreme_index(cells: Any, better: Any) -> int:
    if len(cells) == 0:
        raise ValueError("an empty array has no minimum or maximum")
    best = 0
    for index in range(len(cells)):
        if cells[index] != cells[index]:
            return index
        if better(cells[index], cells[best]):
            best = index
    return best


class Array:
    """The methods of an array."""

    @property
    def size(self: Any) -> int:
        return len(flat(self))

    def _slice(self: Any, start: int | None, stop: int | None) -> Any:
        return rows(self, *clip_slice(start, stop, len(self)))

    def copy(self: Any) -> Any:
        return array(self)

    def astype(self: Any, dtype: Any) -> Any:
        return array(self, dtype)

    def fill(self: Any, value: Any) -> None:
        assign(self, value)

    def any(self: Any) -> bool:
        found = False
        for item in flat(self):
            found |= item != 0
        return found

    def all(self: Any) -> bool:
        holds = True
        for item in flat(self):
            holds &= item != 0
        return holds

    def sum(self: Any) -> Any:
        if self.dtype is dtype_of(0.0):
            return 0.0 + _pairwise_sum(flat(self))
        return sum(flat(self))

    def mean(self: Any) -> float:
        return self.astype(float).sum() / self.size

    def argmin(self: Any, axis: int | None = None) -> Any:
        return _extreme_index(flat(self), lambda new, old: new < old) if axis is None else _along(self, axis, np.argmin)

    def argmax(self: Any, axis: int | None = None) -> Any:
        return _extreme_index(flat(self), lambda new, old: new > old) if axis is None else _along(self, axis, np.argmax)

    def min(self: Any, axis: int | None = None) -> Any:
        return flat(self)[self.argmin()] if axis is None else _along(self, axis, np.min)

    def max(self: Any, axis: int | None = None) -> Any:
        return flat(self)[self.argmax()] if axis is None else _along(self, axis, np.max)


def _along(matrix: Any, axis: int, reduce: Any) -> Any:
    if matrix.ndim != 2:
        refuse("compiled code has axis= only for an array of two dimensions")
    height, width = matrix.shape
    by_rows = wrap_index(axis, 2) == 1
    line = new_array((width if by_rows else height,), matrix.dtype)
    result = new_array((height if by_rows else width,), dtype_of(reduce(line)))
    for outer in range(len(result)):
        for inner in range(len(line)):
            line[inner] = matrix[outer, inner] if by_rows else matrix[inner, outer]
        result[outer] = reduce(line)
    return result


def as_array(source: Any) -> Any:
    return source if isinstance(source, np.ndarray) else array(source)
