"""Ranges and the built-ins that work on sequences. All that can be iterated over has a length and `item_at`."""

from __future__ import annotations

import math
import sys
from typing import Any, NamedTuple

from sim.translator.runtime.primitives import item_at, present

COMPENSATED_SUM = sys.version_info >= (3, 12)


def iterable(source: Any) -> Any:
    return source._iterable() if hasattr(source, "_iterable") else present(source)


class Range(NamedTuple):
    start: int
    step: int
    length: int

    def __len__(self) -> int:
        return self.length

    def _at(self, index: int) -> Any:
        return self.start + index * self.step


def make_range(first: int, stop: int | None = None, step: int | None = None) -> Range:
    """`| 0` refuses a float, as `range` does."""
    if stop is None:
        return Range(0, 1, max(first | 0, 0))
    if step is None:
        return Range(first | 0, 1, max((stop | 0) - first, 0))
    if step == 0:
        raise ValueError("range() arg 3 must not be zero")
    return Range(first | 0, step | 0, max(-((first - (stop | 0)) // step), 0))


class Count:
    def __init__(self, start: Any = 0, step: Any = 1) -> None:
        self._next, self._step = start, step

    def __next__(self) -> Any:
        value, self._next = self._next, self._next + self._step
        return value

    def __len__(self) -> int:
        return sys.maxsize

    def _at(self, index: int) -> Any:
        """A loop asks for each index once, in order."""
        return self.__next__()


class Enumerate(NamedTuple):
    source: Any
    start: int

    def __len__(self) -> int:
        return len(self.source)

    def _at(self, index: int) -> Any:
        return self.start + index, item_at(self.source, index)


def make_enumerate(source: Any, start: int = 0) -> Enumerate:
    return Enumerate(iterable(source), start)


class Zip(NamedTuple):
    first: Any
    rest: Any  # a Zip of the other sources, or None

    def __len__(self) -> int:
        return len(self.first) if self.rest is None else min(len(self.first), len(self.rest))

    def _at(self, index: int) -> Any:
        item = item_at(self.first, index)
        return (item,) if self.rest is None else (item, *self.rest._at(index))


def make_zip(first: Any, *others: Any, strict: bool = False) -> Zip:
    if len(others) == 0:
        return Zip(iterable(first), None)
    rest = make_zip(*others, strict=strict)
    if strict and len(iterable(first)) != len(rest):
        raise ValueError("the arguments of zip() have different lengths")
    return Zip(iterable(first), rest)


class Reversed(NamedTuple):
    source: Any
    length: int

    def __len__(self) -> int:
        return self.length

    def _at(self, index: int) -> Any:
        if self.length - 1 - index >= len(self.source):
            raise RuntimeError("the list lost too many items during reversed()")
        return item_at(self.source, self.length - 1 - index)


def make_reversed(source: Any) -> Reversed:
    return Reversed(iterable(source), len(iterable(source)))


def contains(source: Any, wanted: Any) -> bool:
    return any(item == wanted for item in source)


def any_true(source: Any) -> bool:
    return any(item for item in source)


def all_true(source: Any) -> bool:
    return all(item for item in source)


def total(source: Any, start: Any = 0) -> Any:
    result, lost = start, 0.0
    for item in source:
        before = result
        result = before + item
        # Since 3.12, Python sums its own floats with Neumaier's correction. An array's items are not its own.
        if COMPENSATED_SUM and isinstance(result, float) and not hasattr(source, "ndim"):
            lost += (before - result) + item if abs(before) >= abs(item) else (item - result) + before
    if COMPENSATED_SUM and isinstance(result, float) and math.isfinite(lost):
        return result + lost
    return result


def smallest(first: Any, *others: Any, key: Any = None, default: Any = ...) -> Any:
    if len(others) == 1 and key is None:
        return others[0] if others[0] < first else first
    return _extreme(iterable((first, *others) if len(others) else first), key, default, lambda new, old: new < old)


def largest(first: Any, *others: Any, key: Any = None, default: Any = ...) -> Any:
    if len(others) == 1 and key is None:
        return others[0] if others[0] > first else first
    return _extreme(iterable((first, *others) if len(others) else first), key, default, lambda new, old: new > old)


def _extreme(source: Any, key: Any, default: Any, better: Any) -> Any:
    if len(source) == 0:
        if default is ...:
            raise ValueError("min() or max() was given an empty sequence")
        return default
    best = item_at(source, 0)
    best_score = best if key is None else key(best)
    for index in range(1, len(source)):
        item = item_at(source, index)
        score = item if key is None else key(item)
        if better(score, best_score):
            best, best_score = item, score
    return best
