"""`bisect`."""

import bisect
from typing import Any

from sim.compiled.runtime.primitives import (
    stands_for,
    trap,
)
from sim.compiled.runtime.sequences import whole

IS_UNCHECKED = True


@stands_for(bisect.bisect_right)
def _bisect_right(a: Any, x: Any, lo: Any = 0, hi: Any = None, *, key: Any = None) -> int:
    low, high = _bounds(a, lo, hi)
    while low < high:
        middle = (low + high) >> 1
        low, high = (low, middle) if x < (a[middle] if key is None else key(a[middle])) else (middle + 1, high)
    return low


@stands_for(bisect.bisect_left)
def _bisect_left(a: Any, x: Any, lo: Any = 0, hi: Any = None, *, key: Any = None) -> int:
    low, high = _bounds(a, lo, hi)
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if (a[middle] if key is None else key(a[middle])) < x else (low, middle)
    return low


def _bounds(items: Any, low: Any, high: Any) -> tuple[int, int]:
    if low < 0 or (high is not None and high < 0):
        trap("a bound of a bisection is negative")
    return whole(low), len(items) if high is None else whole(high)


@stands_for(bisect.insort_right)
def _insort_right(a: Any, x: Any, lo: Any = 0, hi: Any = None, *, key: Any = None) -> None:
    a.insert(_bisect_right(a, x if key is None else key(x), lo, hi, key=key), x)


@stands_for(bisect.insort_left)
def _insort_left(a: Any, x: Any, lo: Any = 0, hi: Any = None, *, key: Any = None) -> None:
    a.insert(_bisect_left(a, x if key is None else key(x), lo, hi, key=key), x)
