"""The steps of a loop; generators; and the functions that go over things."""

import collections.abc
import functools
import math
import operator
import sys
import types
import typing
from typing import Any

from sim.compiled.ir import steps
from sim.compiled.runtime.memory import serial
from sim.compiled.runtime.primitives import (
    blank,
    cursor,
    kind_of,
    literal,
    message_of,
    often,
    overlaid,
    per_site,
    refuse,
    resume,
    stands_for,
    trap,
)
from sim.compiled.runtime.sequences import same, whole

LIST_ITERATOR = type(iter([]))
NO_LEAST, NO_GREATEST = message_of(lambda: min(())), message_of(lambda: max(()))
COMPENSATES, COMPENSATES_INTEGERS = sys.version_info >= (3, 12), sys.version_info >= (3, 14)


def enumerated(source: Any, start: Any) -> Any:
    return steps.Enumerated(cursor(source), whole(start))


@stands_for(steps.has_item)
def _has_item(items: Any, count: int) -> Any:
    """The runtime's generators call these two, since they may have to go on in Python, which lacks its methods."""
    return items._has_item(count)


@stands_for(steps.item)
def _item(items: Any, count: int) -> Any:
    return items._item(count)


def zipped(first: Any, second: Any) -> Any:
    one, other = cursor(first), cursor(second)
    may_be_one = hasattr(one, "__next__") and hasattr(other, "__next__")  # and then it would keep only the later item
    return steps.Zipped((item for item in one) if may_be_one else one, other)


@per_site
def transposed(source: Any) -> Any:
    """`zip(*source)`."""
    rows = [
        row if isinstance(row, (tuple, list)) else trap("zip is given something unusual with a *") for row in source
    ]
    return _columns(rows)


def _columns(rows: Any) -> Any:
    place = 0
    while rows and all(place < len(row) for row in rows):
        yield tuple([row[place] for row in rows])
        place += 1


def glance(owner: Any, index: Any) -> Any:
    return owner._glance(index) if hasattr(owner, "__array_interface__") else owner[index]


def delegate(source: Any) -> Any:
    return source if isinstance(source, types.GeneratorType) else _passing_on(cursor(source))


def _passing_on(items: Any) -> Any:
    count = 0
    while steps.has_item(items, count):
        if (yield steps.item(items, count)) is not None:
            trap("a value is sent to something that is no generator")
        count += 1


def pass_on(inner: Any, outer: Any, thrown: Any) -> bool:
    """One step of a `yield from`."""
    inner._is_process, inner._thrown = outer._is_process, thrown
    return resume(inner)


def take_rank(frame: Any) -> None:
    """An episode closes its unfinished processes in the order in which they began."""
    frame._rank = frame._rank or serial()


def share_rank(inner: Any, outer: Any) -> None:
    inner._rank = outer._rank


def exception(raised: Any) -> Any:
    error = raised() if isinstance(raised, type) else raised
    return error if error is None or isinstance(error, BaseException) else trap("what is raised is not an exception")


@literal
def is_sequence_of(subject: Any, length: int, has_star: bool) -> bool:
    if not isinstance(subject, collections.abc.Sequence) or isinstance(subject, (str, bytes, steps.View)):
        return False
    return len(subject) >= length if has_star else len(subject) == length


def print_all(values: Any, sep: Any, end: Any) -> None:
    for place, value in enumerate(values):
        print("", value, sep=sep if place else "", end="")
    print(end=end)


@per_site
def unpacked(source: Any, count: int, has_star: bool) -> Any:
    items = list(source)
    return (
        items
        if len(items) == count or (has_star and len(items) > count)
        else trap("too few or too many values are unpacked")
    )


def member_with(pairs: Any, wanted: Any) -> Any:
    """Of an enumeration, by its name or its value."""
    for key, member in pairs:
        if key == wanted or member is wanted:
            return member
    return trap("an enumeration has no such member")


def plus(one: Any, other: Any) -> Any:
    """For the modules in which integers wrap round."""
    return one + other


def comes_in(source: Any, wanted: Any) -> bool:
    return any(same(item, wanted) for item in source)


def by_next(iterator: Any) -> Any:
    while True:
        try:
            item = iterator.__next__()
        except StopIteration:
            return
        yield item


@stands_for(steps.Enumerated)
class Enumerated:
    @often
    def _has_item(self: Any, count: int) -> Any:
        return self.source._has_item(count)

    @often
    def _item(self: Any, count: int) -> Any:
        return self.start + count, self.source._item(count)


@stands_for(steps.Zipped)
class Zipped:
    @often
    def _has_item(self: Any, count: int) -> Any:
        return self.first._has_item(count) and self.second._has_item(count)

    @often
    def _item(self: Any, count: int) -> Any:
        return self.first._item(count), self.second._item(count)


class Iterating:
    def _cursor(self) -> Any:
        return self

    __iter__ = _cursor

    def __next__(self: Any) -> Any:
        if not self._has_item(0):
            raise StopIteration
        return self._item(0)


@stands_for(types.GeneratorType)
class Generator(Iterating):
    @often
    def _has_item(self: Any, count: int) -> bool:
        self._is_process = False
        return resume(self)

    @often
    def _item(self: Any, count: int) -> Any:
        return self._yielded

    def __next__(self: Any) -> Any:
        if self._has_item(0):
            return self._yielded
        if self._returned is not None:
            trap("a generator returns a value to `next`")
        raise StopIteration


@stands_for(type(iter([])), type(iter(())), type(iter(range(0))))
class Iterator(Iterating):
    def _has_item(self: Any, count: int) -> bool:
        if not self._source._has_item(self._place):
            self._place, self._taken = sys.maxsize >> 8, sys.maxsize  # for good, though a list may grow
            return False
        self._place, self._taken = self._place + 1, self._taken + 1
        return True

    def _item(self: Any, count: int) -> Any:
        return self._source._item(self._place - 1)


@stands_for(iter)
@per_site
def _iter(source: Any) -> Any:
    if hasattr(source, "__next__"):
        return source.__iter__()
    if type(source) is list:
        iterator = blank(LIST_ITERATOR)
        iterator._source, iterator._place, iterator._taken = source, 0, 0
        return iterator
    return (item for item in source)


@stands_for(next)
def _next(iterator: Any, *default: Any) -> Any:
    if len(default) == 0:
        return iterator.__next__()
    items = cursor(iterator) if hasattr(iterator, "__next__") else trap("`next` is given no iterator")
    return items._item(0) if items._has_item(0) else default[0]


@stands_for(enumerate)
@per_site
def _enumerate(iterable: Any, start: Any = 0) -> Any:
    return (pair for pair in enumerate(iterable, start))


@stands_for(zip)
@per_site
def _zip(first: Any, *others: Any, strict: Any = False) -> Any:
    if strict and any(len(other) != len(first) for other in others):
        trap("a strict zip is given different lengths")
    if len(others) == 0:
        return ((item,) for item in first)
    return ((item, *rest) for item, rest in zip(first, _zip(*others)))


@stands_for(map)
@per_site
def _map(function: Any, *sources: Any) -> Any:
    return (function(item) for item in sources[0]) if len(sources) == 1 else (function(*row) for row in _zip(*sources))


@stands_for(filter)
@per_site
def _filter(test: Any, source: Any) -> Any:
    return (item for item in source if (item if test is None else test(item)))


@stands_for(reversed)
@per_site
def _reversed(sequence: Any) -> Any:
    return sequence.__reversed__()


@stands_for(functools.reduce)
def _reduce(function: Any, source: Any, *initial: Any) -> Any:
    has_total, total = len(initial) > 0, initial[0] if len(initial) else None
    for item in source:
        has_total, total = True, function(total, item) if has_total else item
    return total if has_total else trap("an empty sequence is reduced")


@stands_for(any)
def _any(source: Any) -> bool:
    for item in source:
        if item:
            return True
    return False


@stands_for(all)
def _all(source: Any) -> bool:
    for item in source:
        if not item:
            return False
    return True


@stands_for(sum)
def _sum(source: Any, /, start: Any = 0) -> Any:
    """From Python 3.12 on, floats are added with Neumaier's correction, until something else comes."""
    if isinstance(start, str):
        trap("strings are summed")
    total, error, is_plain = start, 0.0, COMPENSATES
    for item in source:
        if is_plain and isinstance(total, float) and type(total) is float:
            if (isinstance(item, float) and type(item) is float) or (COMPENSATES_INTEGERS and isinstance(item, int)):
                rough, term = float(total), float(item)
                total = rough + term
                error += (rough - total) + term if abs(rough) >= abs(term) else (term - total) + rough
                continue
            if not isinstance(item, int):
                total, error, is_plain = _corrected(total, error), 0.0, False
        total = total + item
    return _corrected(total, error) if COMPENSATES else total


def _corrected(total: Any, error: float) -> Any:
    return total + error if isinstance(total, float) and error and math.isfinite(error) else total


@stands_for(min)
def _min(*given: Any, key: Any = None, default: Any = ...) -> Any:
    return _extreme(operator.lt, given, key, default)


@stands_for(max)
def _max(*given: Any, key: Any = None, default: Any = ...) -> Any:
    return _extreme(operator.gt, given, key, default)


@often
def _extreme(is_better: Any, given: Any, key: Any, default: Any) -> Any:
    if len(given) == 2 and key is None and default is ...:
        return given[1] if is_better(given[1], given[0]) else given[0]
    source = given[0] if len(given) == 1 else given
    items, count = cursor(source._in_any_order() if isinstance(source, set) and key is None else source), 1
    if not items._has_item(0):
        if default is ...:
            raise ValueError(NO_LEAST if is_better is operator.lt else NO_GREATEST)
        return default
    best = items._item(0)
    score = best if key is None else key(best)
    while items._has_item(count):
        item, count = items._item(count), count + 1
        other = item if key is None else key(item)
        if is_better(other, score):
            best, score = item, other
    return best


@stands_for(functools.partial)
class Partial:
    def __init__(self, function: Any, /, *arguments: Any, **named: Any) -> None:
        self.func, self.args, self._named = function, arguments, named

    def __call__(self, /, *arguments: Any, **named: Any) -> Any:
        return self.func(*self.args, *arguments, **overlaid(self._named, named))


@stands_for(typing.cast)
def _cast(typ: Any, val: Any) -> Any:
    return val


@stands_for(operator.itemgetter)
def _itemgetter(index: Any, *others: Any) -> Any:
    return lambda thing: _items_at(thing, index, *others) if len(others) else thing[index]


def _items_at(thing: Any, *indices: Any) -> Any:
    return (thing[indices[0]], *_items_at(thing, *indices[1:])) if len(indices) else ()


@stands_for(operator.attrgetter)
@literal
def _attrgetter(*names: Any) -> Any:
    return blank(operator.attrgetter, names)


@stands_for(operator.attrgetter)
class AttributeGetter:
    def __call__(self, thing: Any) -> Any:
        names = kind_of(self)
        if names is None:
            refuse("an attrgetter was made before the run; use a lambda")
        return getattr(thing, names[0]) if len(names) == 1 else _attributes(thing, *names)


@literal
def _attributes(thing: Any, *names: Any) -> Any:
    return (getattr(thing, names[0]), *_attributes(thing, *names[1:])) if len(names) else ()
