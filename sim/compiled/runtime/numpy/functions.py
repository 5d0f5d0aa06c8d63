"""NumPy's functions. Those that it may work out in its own way on each processor are left to it."""

import math
import operator
from typing import Any

import numpy as np

from sim.compiled.bridge.numpy_mirrors import LOOP_GAP, loop_of
from sim.compiled.runtime.numpy.arrays import (
    Array,
    array,
    as_array,
    as_scalar,
    cell,
    each,
    joint_shape,
    new,
    operand,
    pairwise,
    sample,
    scalar_for,
    scalar_of,
    shape_of,
    wholes,
    wider,
)
from sim.compiled.runtime.primitives import (
    c_call,
    is_fixed,
    is_number,
    left_to_numpy,
    literal,
    machine,
    plain,
    raw_buffer,
    retyped,
    sampled,
    stands_for,
    trap,
)
from sim.compiled.runtime.sequences import whole

IS_UNCHECKED = True


@stands_for(np.zeros, np.empty)
def _zeros(shape: Any, dtype: Any = float) -> Any:
    return new(wholes(shape) if is_fixed(shape) else (whole(shape),), scalar_for(dtype))


@stands_for(np.full)
def _full(shape: Any, fill_value: Any, dtype: Any = None) -> Any:
    made = _zeros(shape, scalar_of(fill_value) if dtype is None else dtype)
    made._copy_in(fill_value)
    return made


@stands_for(np.ones)
def _ones(shape: Any, dtype: Any = float) -> Any:
    return _full(shape, 1, dtype)


@stands_for(np.zeros_like, np.empty_like)
def _zeros_like(source: Any, dtype: Any = None) -> Any:
    return _zeros(shape_of(source), scalar_of(source) if dtype is None else dtype)


@stands_for(np.arange)
def _arange(first: Any, stop: Any = None, step: Any = 1) -> Any:
    if isinstance(first, float) or isinstance(stop, float) or isinstance(step, float):
        return sampled(np.arange, first, stop, step)
    return array(range(first) if stop is None else range(first, stop, step), int)


@stands_for(np.float64)
def _float64(number: Any) -> Any:
    return retyped(float(number), np.float64) if is_number(number) else trap("np.float64 is given something else")


@stands_for(np.int64)
def _int64(number: Any) -> Any:
    return retyped(int(number), np.int64) if is_number(number) else trap("np.int64 is given something else")


@stands_for(np.generic)
class Scalar:
    def item(self) -> Any:
        return bool(self) if isinstance(self, np.bool_) else plain(self)


def _method(name: str, has_axis: bool) -> None:
    method = getattr(np.ndarray, name)
    stands_for(getattr(np, name), getattr(np, {"min": "amin", "max": "amax"}.get(name, name)))(
        (lambda a, axis=None: method(as_array(a), axis)) if has_axis else lambda a: method(as_array(a))
    )


for _name in ("any", "all", "mean", "ravel", "copy"):
    _method(_name, False)
for _name in ("sum", "min", "max", "argmin", "argmax"):
    _method(_name, True)


def _as_wide_as(number: Any, other: Any) -> Any:
    if isinstance(number, float) or isinstance(other, float):
        return as_scalar(float(number))
    return as_scalar(number if isinstance(other, np.bool_) else number + 0)


@stands_for(np.minimum)
def _minimum(left: Any, right: Any) -> Any:
    return pairwise(lambda a, b: _as_wide_as(a, b) if a < b or a != a else _as_wide_as(b, a), left, right)


@stands_for(np.maximum)
def _maximum(left: Any, right: Any) -> Any:
    return pairwise(lambda a, b: _as_wide_as(a, b) if a > b or a != a else _as_wide_as(b, a), left, right)


@stands_for(np.clip)
def _clip(a: Any, a_min: Any, a_max: Any) -> Any:
    raised = _maximum(a if a_min is None else a_min, a)
    return raised if a_max is None else _minimum(a_max, raised)


@stands_for(np.abs)
def _abs(source: Any) -> Any:
    return each(abs, source)


@stands_for(np.sqrt)
def _sqrt(source: Any) -> Any:
    return each(lambda number: as_scalar(math.sqrt(number)), source)


@stands_for(np.floor)
def _floor(source: Any) -> Any:
    return each(lambda x: as_scalar(machine("floor", float, plain(x))) if isinstance(x, float) else _whole(x), source)


@stands_for(np.ceil)
def _ceil(source: Any) -> Any:
    return each(lambda x: as_scalar(-machine("floor", float, -plain(x))) if isinstance(x, float) else _whole(x), source)


def _whole(number: Any) -> Any:
    if isinstance(number, np.bool_):
        trap("a truth value is rounded")
    return as_scalar(float(number)) if ROUNDS_TO_FLOATS else number


ROUNDS_TO_FLOATS = isinstance(np.floor(1), float)


@stands_for(np.round, np.around)
def _round(a: Any, decimals: Any = 0) -> Any:
    return each(lambda number: round(number, decimals), a)


@stands_for(np.isfinite)
def _isfinite(source: Any) -> Any:
    return each(lambda number: as_scalar(math.isfinite(number)), source)


@stands_for(np.isnan)
def _isnan(source: Any) -> Any:
    return each(lambda number: as_scalar(math.isnan(number)), source)


@stands_for(np.where)
def _where(condition: Any, x: Any, y: Any) -> Any:
    mask, chosen, others = as_array(condition), operand(x), operand(y)
    shape = joint_shape(joint_shape(mask.shape, shape_of(chosen)), shape_of(others))
    made = new(shape, wider(scalar_of(sample(chosen)), scalar_of(sample(others))))
    for place in range(size := made.size):
        made._set(place, cell(chosen, place, size) if cell(mask, place, size) else cell(others, place, size))
    return made


def _count_true(source: Any) -> int:
    return sum(1 for item in as_array(source).ravel() if item)


@stands_for(np.count_nonzero)
def _count_nonzero(source: Any) -> Any:
    return as_scalar(_count_true(source)) if COUNTS_IN_SCALARS else _count_true(source)


COUNTS_IN_SCALARS = type(np.count_nonzero([1])) is not int


@stands_for(np.flatnonzero)
def _flatnonzero(source: Any) -> Any:
    places, found = new((_count_true(source),), np.int64), 0
    for place, item in enumerate(as_array(source).ravel()):
        if item:
            places._set(found, place)
            found += 1
    return places


@stands_for(np.append)
def _append(arr: Any, values: Any) -> Any:
    front, more = as_array(arr).ravel(), array([values]) if is_number(values) else as_array(values).ravel()
    made = new((len(front) + len(more),), wider(front._scalar(), more._scalar()))
    made[: len(front)]._copy_in(front)
    made[len(front) :]._copy_in(more)
    return made


@stands_for(np.cumsum)
def _cumsum(source: Any) -> Any:
    made = pairwise(operator.mul, source, 1).ravel()
    for place in range(1, len(made)):
        made._set(place, made._get(place - 1) + made._get(place))
    return made


def _by_its_loop(name: str) -> None:
    """For one number, NumPy's own C code is called directly."""
    ufunc, symbol = getattr(np, name), "ufunc_" + name

    @stands_for(ufunc)
    @literal
    def of_one(number: Any, /) -> Any:
        if not is_number(number) or isinstance(number, (bool, np.bool_)):
            return sampled(ufunc, number)
        start = machine("items", int, raw_buffer(6 + LOOP_GAP))  # two places, a count, two strides, and the operand
        for place, word in ((0, start + 40), (8, start + 40 + 8 * LOOP_GAP), (16, 1), (32, 8)):
            machine("poke64", None, start + place, word)
        machine("poke_float", None, start + 40, float(number))
        c_call(symbol, None, start, start + 16, start + 24, 0)
        result = machine("peek_float", float, start + 40 + 8 * LOOP_GAP)
        return as_scalar(result) if 1e-300 < abs(result) < math.inf else sampled(ufunc, number)


for _name in filter(loop_of, ("exp", "log", "sin", "cos", "tanh", "log2", "log10", "log1p")):
    _by_its_loop(_name)

_CALCULATIONS = """
    all allclose amax amin any append arange argmax argmin argpartition argsort argwhere around array_equal average
    bincount clip column_stack concatenate convolve corrcoef count_nonzero cov cross cumprod cumsum delete diff digitize
    dot eye full_like gradient histogram hstack identity inner insert interp intersect1d isclose isin lexsort linspace
    max mean median min nan_to_num nanargmax nanargmin nanmax nanmean nanmedian nanmin nanpercentile nanquantile nanstd
    nansum nanvar ndim nonzero ones_like outer pad percentile prod ptp quantile repeat roll round
    searchsorted setdiff1d shape size sort stack std sum take tile trace union1d unique unravel_index var vstack where
"""
_METHODS = (
    "all any argmax argmin argsort clip cumprod cumsum dot max mean min nonzero prod round searchsorted std sum var"
)
left_to_numpy(np, " ".join([_CALCULATIONS, *(name for name, found in vars(np).items() if isinstance(found, np.ufunc))]))
left_to_numpy(np.linalg, "det inv norm solve")
left_to_numpy(np.ndarray, _METHODS, Array)
