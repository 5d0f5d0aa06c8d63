"""Contiguous arrays of `float64`, `int64` or `bool`: making them, indexing, and operators."""

import operator
from collections import deque
from typing import Any

import numpy as np

from sim.compiled.bridge.numpy_mirrors import save
from sim.compiled.ir import steps
from sim.compiled.ir.operators import ELEMENTWISE, MIRRORED, function_for
from sim.compiled.runtime.primitives import (
    apart,
    blank,
    is_fixed,
    is_number,
    kind_of,
    machine,
    often,
    plain,
    python,
    rarely,
    raw_buffer,
    refuse,
    retyped,
    sampled,
    stands_for,
    trap,
)
from sim.compiled.runtime.sequences import Sequence, places_of, whole

IS_UNCHECKED = True
SCALAR, DIMENSIONS, IS_WRITABLE = range(3)
SIGN = -(2**63)  # of a float's bits
ONLY_LAST = "compiled code can take a slice or a mask only as an array's last index; copy a column with .copy()"
FLOATS, INTEGERS, TRUTHS = np.dtype(np.float64), np.dtype(np.int64), np.dtype(np.bool_)


def scalar_for(dtype: Any) -> Any:
    if dtype is float or dtype is np.float64 or dtype is FLOATS:
        return np.float64
    if dtype is int or dtype is np.int64 or dtype is INTEGERS:
        return np.int64
    if dtype is bool or dtype is np.bool_ or dtype is TRUTHS:
        return np.bool_
    return refuse("compiled code has arrays only of float64, int64 and bool")


def scalar_of(source: Any) -> Any:
    """That which NumPy would choose to hold it."""
    if isinstance(source, np.ndarray):
        return source._scalar()
    if is_number(source):
        return (
            np.float64 if isinstance(source, float) else np.bool_ if isinstance(source, (bool, np.bool_)) else np.int64
        )
    if source is None:
        return trap("an array is given None")
    if not isinstance(source, (list, tuple, range, deque)):
        return refuse("compiled code has arrays only of numbers")
    if len(source) == 0:
        return np.float64
    widest = scalar_of(source[0])
    for item in source:
        widest = wider(widest, scalar_of(item))
    return widest


def wider(one: Any, other: Any) -> Any:
    return one if one is np.float64 or other is np.bool_ else other


def count_in(shape: Any) -> int:
    return 1 if len(shape) == 0 else shape[0] * count_in(shape[1:])


def new(shape: Any, scalar: Any) -> Any:
    """Of zeros. Spreading the shape compiles the rest once for each number of dimensions that it may have."""
    return _new(scalar, *shape)


def _new(scalar: Any, *shape: Any) -> Any:
    for extent in shape:
        if not 0 <= extent < 1 << 30:
            trap("an array's extent is negative or very large")
    made = blank(np.ndarray, (scalar, len(shape), True))
    made._base = raw_buffer(count_in(shape) + 7 >> 3 if scalar is np.bool_ else count_in(shape))
    made._offset, made._shape, made._owner, made._is_saved = 0, shape, None, 1
    return made


def received(result: Any) -> Any:
    """What NumPy has returned, with copies of the arrays that it has lent."""
    if type(result) is steps.Lent:
        made = new(result.shape, scalar_of(result.like))
        machine("copy", None, made._address(), result.address, made.size * made._width())
        return made
    if is_number(result) or len(result) == 0:
        return result
    return (received(result[0]), *received(result[1:]))


def listed(items: Any, scalar: Any, longest: int) -> Any:
    """A flat array of strings or of objects."""
    made = blank(np.ndarray, (scalar, 1, True))
    made._listed, made._shape, made._longest, made._room = list(items), (len(items),), longest, longest
    return made


def is_listed(source: Any) -> bool:
    if not isinstance(source, np.ndarray) or kind_of(source) is None:
        return False
    return kind_of(source)[SCALAR] is np.str_ or kind_of(source)[SCALAR] is np.object_


def shape_of(source: Any) -> Any:
    if isinstance(source, np.ndarray):
        return source._shape
    if is_number(source):
        return ()
    return (0,) if len(source) == 0 else (len(source), *shape_of(source[0]))


@stands_for(np.array)
def array(source: Any, dtype: Any = None) -> Any:
    if is_number(source):
        return trap("an array of no dimensions is made")
    made = new(shape_of(source), scalar_of(source) if dtype is None else scalar_for(dtype))
    made._copy_in(source)
    return made


@stands_for(np.asarray, np.ascontiguousarray)
def as_array(source: Any, dtype: Any = None) -> Any:
    if isinstance(source, np.ndarray) and (dtype is None or scalar_for(dtype) is source._scalar()):
        return source
    return array(source, dtype)


def operand(value: Any) -> Any:
    return value if is_number(value) else as_array(value)


@often
def cell(source: Any, place: int, size: int) -> Any:
    """Of an operand that is repeated until it has that `size`."""
    if not isinstance(source, np.ndarray):
        return source
    return source._get(place if source.size == size else machine("urem", int, place, source.size))


def sample(source: Any) -> Any:
    return (
        retyped(1.0 if source._scalar() is np.float64 else 1, source._scalar())
        if isinstance(source, np.ndarray)
        else source
    )


def joint_shape(left: Any, right: Any) -> Any:
    """Only a number, or an array that matches the other's last dimensions, is broadcast."""
    if len(left) < len(right):
        return joint_shape(right, left)
    return left if left[len(left) - len(right) :] == right else trap("two arrays' shapes differ")


def pairwise(operation: Any, left: Any, right: Any) -> Any:
    left, right = operand(left), operand(right)
    if not isinstance(left, np.ndarray) and not isinstance(right, np.ndarray):
        return operation(as_scalar(left), as_scalar(right))
    made = new(joint_shape(shape_of(left), shape_of(right)), scalar_of(operation(sample(left), sample(right))))
    size = made.size
    for place in range(size):
        made._set(place, operation(cell(left, place, size), cell(right, place, size)))
    return made


def each(function: Any, source: Any) -> Any:
    if is_number(source):
        return function(as_scalar(source))
    source = as_array(source)
    made = new(source._shape, scalar_of(function(sample(source))))
    for place in range(made.size):
        made._set(place, function(source._get(place)))
    return made


def as_scalar(number: Any) -> Any:
    return retyped(plain(number), scalar_of(number))


@rarely
def _save(array: Any) -> None:
    owner = array if array._owner is None else array._owner
    if not owner._is_saved:
        python(save, None, owner)
    array._is_saved = owner._is_saved = 1


@stands_for(np.ndarray)
class Array:
    _cursor, _has_item, _item, __reversed__ = (
        Sequence._cursor,
        Sequence._has_item,
        Sequence._item,
        Sequence.__reversed__,
    )

    @often
    def _scalar(self) -> Any:
        if kind_of(self) is None:
            refuse("compiled code has only contiguous arrays of numbers")
        if is_listed(self):
            refuse(
                "compiled code can only index, go over or choose from an array of strings or objects; make it a list"
            )
        scalar = kind_of(self)[SCALAR]
        return scalar if scalar is np.float64 else scalar_for(scalar)

    @often
    def _width(self) -> int:
        return 1 if self._scalar() is np.bool_ else 8

    @often
    def _address(self) -> int:
        return machine("items", int, self._base) + self._offset

    @often
    def _get(self, place: int) -> Any:
        scalar, address = self._scalar(), self._address() + place * self._width()
        if scalar is np.float64:
            return retyped(machine("peek_float", float, address), scalar)
        return retyped(
            machine("peek64", int, address) if scalar is np.int64 else machine("peek8", int, address), scalar
        )

    @often
    def _set(self, place: int, value: Any) -> None:
        scalar, address = self._scalar(), self._address() + place * self._width()
        if not is_number(value):
            trap("something that is no number is put in an array")
        if scalar is np.float64:
            machine("poke_float", None, address, float(value))
        elif scalar is np.int64:
            machine("poke64", None, address, int(value))
        else:
            machine("poke8", None, address, 1 if value else 0)

    @often
    def _will_change(self) -> None:
        if not kind_of(self)[IS_WRITABLE]:
            trap("a read-only array is changed")
        if not self._is_saved:
            _save(self)

    def _view(self, place: int, shape: Any) -> Any:
        view = blank(np.ndarray, (self._scalar(), len(shape), kind_of(self)[IS_WRITABLE]))
        view._base, view._offset, view._shape = self._base, self._offset + place * self._width(), shape
        view._owner, view._is_saved = (
            self if self._base is None and self._owner is None else self._owner,
            self._is_saved,
        )
        return view

    def _copy_in(self, source: Any) -> None:
        """The two must not overlap."""
        if isinstance(source, np.ndarray):
            size = count_in(joint_shape(self._shape, source._shape))
            if size != self.size:
                trap("an array does not fit where it is put")
            if source._scalar() is self._scalar() and source.size == size:
                machine("copy", None, self._address(), source._address(), size * self._width())
            else:
                for place in range(size):
                    self._set(place, cell(source, place, size))
        elif is_number(source):
            for place in range(self.size):
                self._set(place, source)
        elif not isinstance(source, (list, tuple, range, deque)) or len(source) != len(self):
            trap("a sequence does not fit the array that it is put in")
        else:
            for place, item in enumerate(source):
                if self.ndim == 1:
                    self._set(place, item)
                elif shape_of(item) == self._shape[1:]:
                    self._at(place)._copy_in(item)
                else:
                    trap("the rows of an array differ in length")

    @property
    def shape(self) -> Any:
        return self._shape if kind_of(self) is not None else self._scalar()

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return count_in(self.shape)

    @property
    def dtype(self) -> Any:
        return FLOATS if self._scalar() is np.float64 else INTEGERS if self._scalar() is np.int64 else TRUTHS

    @often
    def __len__(self) -> int:
        return self.shape[0]

    _length = __len__

    def __bool__(self) -> bool:
        return bool(self._get(0)) if self.size == 1 else trap("the truth of an array is asked for")

    @often
    def _at(self, place: int) -> Any:
        if is_listed(self):
            return self._listed[place]
        return self._get(place) if self.ndim == 1 else self._view(place * count_in(self._shape[1:]), self._shape[1:])

    @often
    def __getitem__(self, index: Any) -> Any:
        if is_fixed(index) and len(index) == self.ndim and _are_whole(index):
            return self._get(_place_of(index, self._shape))
        if is_number(index):
            return self._at(_checked(index, len(self)))
        if is_fixed(index):
            if len(index) > self.ndim:
                return trap("an array is given too many indices")
            if len(index) == 0 or (len(index) > 1 and not is_number(index[0])):
                return refuse(ONLY_LAST)
            return (
                self[index[0]]
                if len(index) == 1
                else self[index[0]][index[1:]]
                if len(index) > 2
                else self[index[0]][index[1]]
            )
        if isinstance(index, tuple):
            return self[self._fixed(index)]
        if isinstance(index, slice):
            places = places_of(index, len(self))
            if places.step != 1:
                trap("an array is sliced with a step")
            return self._view(places.start * count_in(self._shape[1:]), (len(places), *self._shape[1:]))
        return self.ravel()[index.ravel()] if self._is_masked_whole(index) else self._take(self._places(index))

    def _glance(self, index: Any) -> Any:
        """For what is used at once, so that a copy of a column does as well as a view."""
        if not self._is_column(index):
            return self[index]
        rows, column = places_of(index[0], len(self)), _checked(index[1], self._shape[1])
        made = new((len(rows),), self._scalar())
        for place, row in enumerate(rows):
            made._set(place, self._get(row * self._shape[1] + column))
        return made

    def _places(self, index: Any) -> Any:
        if isinstance(index, str):
            return trap("an array's index does not fit it")
        if not isinstance(index, (list, range, np.ndarray)):
            return refuse("compiled code can index an array only with integers, a slice, or a flat list or array")
        chosen = as_array(index)
        if (
            chosen.ndim != 1
            or chosen._scalar() is np.float64
            or (chosen._scalar() is np.bool_ and len(chosen) != len(self))
        ):
            return trap("an array's index does not fit it")
        return np.flatnonzero(chosen) if chosen._scalar() is np.bool_ else chosen

    def _take(self, places: Any) -> Any:
        made = new((len(places), *self._shape[1:]), self._scalar())
        for number, place in enumerate(places):
            made[number] = self._at(_checked(place, len(self)))
        return made

    @often
    def __setitem__(self, index: Any, value: Any) -> None:
        self._will_change()
        if is_fixed(index) and len(index) == self.ndim and _are_whole(index):
            self._set(_place_of(index, self._shape), value)
        elif is_number(index) and self.ndim == 1:
            self._set(_checked(index, len(self)), value)
        elif is_number(index) or isinstance(index, slice):
            self[index]._copy_in(value.copy() if isinstance(value, np.ndarray) else value)
        elif self._is_masked_whole(index):
            self.ravel()[index.ravel()] = value
        elif not isinstance(index, tuple):
            places = self._places(index).copy()
            for place, item in zip(places, _spread(value, (len(places), *self._shape[1:]), self._scalar())):
                self[place] = item
        elif not is_fixed(index) or len(index) == 1:
            self[index[0] if is_fixed(index) else self._fixed(index)] = value
        elif is_number(index[0]):
            self[index[0]][index[1] if len(index) == 2 else index[1:]] = value
        elif self._is_column(index):
            rows, column = places_of(index[0], len(self)), _checked(index[1], self._shape[1])
            for row, item in zip(rows, _spread(value, (len(rows),), self._scalar())):
                self[row, column] = item
        else:
            refuse(ONLY_LAST)

    def _fixed(self, indices: Any) -> Any:
        """From a tuple whose length is known only while running."""
        return _first_of(indices, self._shape) if len(indices) == self.ndim else trap("an index has too few numbers")

    def _is_masked_whole(self, index: Any) -> bool:
        if not isinstance(index, np.ndarray) or index.ndim == 1 or index._scalar() is not np.bool_:
            return False
        return True if index._shape == self._shape else trap("an array's index does not fit it")

    def _is_column(self, index: Any) -> bool:
        return self.ndim == 2 and len(index) == 2 and isinstance(index[0], slice) and is_number(index[1])

    def __contains__(self, number: Any) -> bool:
        if is_listed(self) and isinstance(number, str):
            return any(item == number for item in self)
        return bool((self == number).any()) if is_number(number) else trap("an array is searched for no number")

    def _in_place(self, operation: Any, other: Any) -> Any:
        result = pairwise(operation, self, other)
        if wider(self._scalar(), result._scalar()) is not self._scalar() or result.size != self.size:
            trap("a result does not fit the array that it is put in")
        self._will_change()
        self._copy_in(result)
        return self

    def __pow__(self, exponent: Any) -> Any:
        if not is_number(exponent) or self._scalar() is np.bool_:
            return refuse("compiled code can raise only an array of numbers to the power of a number")
        if isinstance(exponent, int) and exponent == 2:
            return self * self
        return each(lambda item: python(_power, item * exponent, item, exponent), self)

    def __matmul__(self, other: Any) -> Any:
        return sampled(np.matmul, self, other)

    def __rpow__(self, base: Any) -> Any:
        return sampled(np.power, base, self)

    def __neg__(self) -> Any:
        return each(operator.neg, self)

    def __abs__(self) -> Any:
        return each(abs, self)

    def __invert__(self) -> Any:
        return each(lambda item: ~item, self)

    def copy(self) -> Any:
        return array(self)

    def astype(self, dtype: Any) -> Any:
        return array(self, dtype)

    def fill(self, value: Any) -> None:
        self._will_change()
        self._copy_in(value if is_number(value) else trap("an array is filled with something that is no number"))

    def ravel(self) -> Any:
        return self._view(0, (self.size,))

    def flatten(self) -> Any:
        return self.ravel().copy()

    def reshape(self, *shape: Any) -> Any:
        wanted = shape[0] if len(shape) == 1 and is_fixed(shape[0]) else shape
        if len(wanted) == 1 and wanted[0] == -1:
            return self.ravel()
        return (
            self._view(0, wholes(wanted))
            if min(wanted) >= 0 and count_in(wholes(wanted)) == self.size
            else trap("a shape does not fit")
        )

    def sort(self) -> None:
        self[:] = np.sort(self)

    def tolist(self) -> Any:
        if is_listed(self):
            return [str(item) if kind_of(self)[SCALAR] is np.str_ else item for item in self]
        return [
            (bool(item) if isinstance(item, np.bool_) else plain(item)) if self.ndim == 1 else item.tolist()
            for item in self
        ]

    def item(self) -> Any:
        return (
            (self if self.ndim == 1 else self.ravel()).tolist()[0]
            if self.size == 1
            else trap("`item` is asked of several numbers")
        )

    @apart
    def __str__(self) -> str:
        return python(str, "", self)

    @apart
    def __repr__(self) -> str:
        return python(repr, "", self)

    def any(self) -> Any:
        found = False
        for place in range(self.size):
            found |= bool(self._get(place))
        return as_scalar(found)

    def all(self) -> Any:
        holds = True
        for place in range(self.size):
            holds &= bool(self._get(place))
        return as_scalar(holds)

    def sum(self, axis: Any = None) -> Any:
        if axis is not None:
            is_in_order = self._scalar() is not np.float64 or axis in (1, -1)  # NumPy adds columns in another
            return self._along(axis, np.sum) if is_in_order else sampled(np.sum, self, axis)
        if self._scalar() is np.float64:
            return as_scalar(0.0) + _pairwise_sum(self, 0, self.size)
        total = as_scalar(0)
        for place in range(self.size):
            total += self._get(place)
        return total

    def mean(self) -> Any:
        return as_array(self, float).sum() / self.size

    def argmin(self, axis: Any = None) -> Any:
        return as_scalar(self._extreme(operator.lt)) if axis is None else self._along(axis, np.argmin)

    def argmax(self, axis: Any = None) -> Any:
        return as_scalar(self._extreme(operator.gt)) if axis is None else self._along(axis, np.argmax)

    def min(self, axis: Any = None) -> Any:
        return self._outermost(operator.lt) if axis is None else self._along(axis, np.min)

    def max(self, axis: Any = None) -> Any:
        return self._outermost(operator.gt) if axis is None else self._along(axis, np.max)

    def _outermost(self, is_better: Any) -> Any:
        best = self._get(self._extreme(is_better))
        for place in range(self.size if self._scalar() is np.float64 and best == 0 else 0):
            if machine("bits", int, float(self._get(place))) ^ machine("bits", int, float(best)) == SIGN:
                trap("NumPy chooses between 0.0 and -0.0")
        return best

    def _extreme(self, is_better: Any) -> int:
        best = 0 if self.size else trap("an empty array has no least or greatest item")
        for place in range(self.size):
            if (item := plain(self._get(place))) != item:
                return place
            if is_better(item, plain(self._get(best))):
                best = place
        return best

    def _along(self, axis: Any, reduce: Any) -> Any:
        if self.ndim == 1:
            return reduce(self) if whole(axis) in (0, -1) else trap("an array has no such axis")
        if self.ndim != 2:
            return refuse("compiled code has axis= only for an array of two dimensions")
        height, width = self._shape
        is_by_rows = _checked(axis, 2) == 1
        line = new((width if is_by_rows else height,), self._scalar())
        made = new((height if is_by_rows else width,), scalar_of(reduce(line)))
        for outer in range(len(made)):
            for inner in range(len(line)):
                line._set(inner, self._get(outer * width + inner if is_by_rows else inner * width + outer))
            made._set(outer, reduce(line))
        return made


def _operators(name: str) -> None:
    operation = function_for(name)
    setattr(Array, f"__{name}__", lambda self, other: pairwise(operation, self, other))
    if name not in MIRRORED:
        setattr(Array, f"__r{name}__", lambda self, other: pairwise(operation, other, self))
        setattr(Array, f"__i{name}__", lambda self, other: self._in_place(operation, other))


for _name in (*ELEMENTWISE, *MIRRORED):
    _operators(_name)


def wholes(numbers: Any) -> Any:
    return () if len(numbers) == 0 else (whole(numbers[0]), *wholes(numbers[1:]))


def _first_of(indices: Any, shape: Any) -> Any:
    return () if len(shape) == 0 else (*_first_of(indices, shape[1:]), indices[len(shape) - 1])


def _spread(value: Any, shape: Any, scalar: Any) -> Any:
    made = new(shape, scalar)
    made._copy_in(value)
    return made


def _are_whole(indices: Any) -> bool:
    return len(indices) == 0 or (is_number(indices[0]) and _are_whole(indices[1:]))


@often
def _checked(index: Any, extent: int) -> int:
    place = whole(index) if not isinstance(index, (bool, np.bool_)) else trap("an array is indexed by a truth value")
    place = place + extent if place < 0 else place
    if not 0 <= place < extent:
        raise IndexError(python(_out_of_bounds, "", whole(index), extent))
    return place


def _power(item: Any, exponent: Any) -> Any:
    """NumPy has one way for an array, and another for a number."""
    return (np.array([item]) ** exponent)[0]


def _out_of_bounds(index: int, extent: int) -> str:
    return f"index {index} is out of bounds for axis 0 with size {extent}"


@often
def _place_of(indices: Any, shape: Any) -> int:
    if len(indices) == 1:
        return _checked(indices[0], shape[0])
    if not -shape[-1] <= indices[-1] < shape[-1]:
        trap("an array's index is out of bounds")
    return _place_of(indices[:-1], shape[:-1]) * shape[-1] + _checked(indices[-1], shape[-1])


def _pairwise_sum(array: Any, first: int, count: int) -> float:
    """NumPy's order of additions: eight running sums over blocks of up to 128, and halves above that."""
    if count > 128:
        half = count >> 4 << 3
        return _pairwise_sum(array, first, half) + _pairwise_sum(array, first + half, count - half)
    total, blocked = -0.0, count & ~7
    if blocked:
        total = _lanes(array, first, blocked, 0) + _lanes(array, first, blocked, 4)
    for place in range(first + blocked, first + count):
        total += float(array._get(place))
    return total


def _lanes(array: Any, first: int, count: int, lane: int) -> float:
    a = b = c = d = -0.0
    for place in range(first + lane, first + count, 8):
        a, b = a + float(array._get(place)), b + float(array._get(place + 1))
        c, d = c + float(array._get(place + 2)), d + float(array._get(place + 3))
    return (a + b) + (c + d)
