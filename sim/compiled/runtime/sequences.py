"""What all sequences share; and tuples and ranges."""

import functools
import operator
import sys
from typing import Any

from sim.compiled.ir import steps
from sim.compiled.runtime.primitives import (
    Buffer,
    another,
    blank,
    hash_of,
    is_fixed,
    move_items,
    often,
    per_site,
    plain,
    rarely,
    stands_for,
    trap,
)

IS_UNCHECKED = True


def same(one: Any, other: Any) -> bool:
    """As containers compare their items. Here `is` is false for values, which have no identity."""
    if one is other or one == other:
        return True
    if isinstance(one, float) and isinstance(other, float) and one != one and other != other:
        trap("a container compares two NaNs, which Python does by identity")
    return False


def before(one: Any, other: Any) -> bool:
    """For sorting, whose result with NaN depends on the method."""
    if one < other:
        return True
    if (isinstance(one, float) and one != one) or (isinstance(other, float) and other != other):
        trap("NaN is put in order")
    return False


def are_one(one: Any, other: Any) -> bool:
    """The user's `is` on two values of one class."""
    if one != other and one == one:
        return False
    return True if isinstance(one, int) and -5 <= one <= 256 else trap("`is` compares two equal values")


def out_of_range() -> Any:
    raise IndexError("tuple index out of range")


def from_the_start(index: int, length: int) -> int:
    return index + length if index < 0 else index


def length(given: int) -> int:
    return given if given >= 0 else trap("a length is negative")


def whole(index: Any) -> int:
    index = plain(index)
    return index if isinstance(index, int) else trap("an index or a count is not an integer")


def clipped(index: Any, length: int, low: int, high: int) -> int:
    place = whole(index)
    return max(place + length, low) if place < 0 else min(place, high)


def places_of(part: slice, length: int) -> range:
    step = 1 if part.step is None else whole(part.step)
    low, high = (0, length) if step > 0 else (-1, length - 1)
    start = (low if step > 0 else high) if part.start is None else clipped(part.start, length, low, high)
    stop = (high if step > 0 else low) if part.stop is None else clipped(part.stop, length, low, high)
    return range(start, stop, step)


class Counted:
    """It counts its `_changes`, from 0 again whenever it has been copied in."""

    @often
    def _has_changed_since(self: Any, loop: Any) -> bool:
        return self._size != loop.size or (self._changes != loop.changes and self._changes != 0)


class Sequence:
    """It needs `__len__` and `_at`."""

    def _cursor(self) -> Any:
        return self

    @often
    def _has_item(self: Any, count: int) -> bool:
        return count < self._length()

    @often
    def _item(self: Any, count: int) -> Any:
        return self._at(count)

    def _find(self: Any, item: Any, place: int = 0, stop: int = sys.maxsize) -> int:
        while place < self._length() and place < stop:
            if same(self._at(place), item):
                return place
            place += 1
        return -1

    def __contains__(self, item: Any) -> bool:
        return self._find(item) >= 0

    def count(self: Any, item: Any) -> int:
        return sum(1 for place in range(self._length()) if same(self._at(place), item))

    def index(self: Any, item: Any, start: Any = 0, stop: Any = sys.maxsize, /) -> int:
        length = self._length()
        place = self._find(item, clipped(start, length, 0, length), clipped(stop, length, 0, sys.maxsize))
        if place < 0:
            raise ValueError(steps.Untold())
        return place

    def __reversed__(self: Any) -> Any:
        return Sequence._back_from(self, self._length() - 1)

    def _back_from(self: Any, place: int) -> Any:
        while place >= 0 and steps.has_item(self, place):
            yield steps.item(self, place)
            place -= 1

    def _shown(self: Any) -> str:
        return ", ".join([repr(self._at(place)) for place in range(self._length())])


def _in_order(relation: Any, one: Any, other: Any) -> Any:
    """The first pair of items that differ decides."""
    if is_fixed(one) and is_fixed(other):
        if len(one) == 0 or len(other) == 0:
            return relation(len(one), len(other))
        return _in_order(relation, one[1:], other[1:]) if same(one[0], other[0]) else relation(one[0], other[0])
    for place in range(min(one._length(), other._length())):
        if not same(one._at(place), other._at(place)):
            return relation(one._at(place), other._at(place))
    return relation(one._length(), other._length())


def are_equal(one: Any, other: Any) -> bool:
    if is_fixed(one) and is_fixed(other):
        return len(one) == len(other) and (len(one) == 0 or (same(one[0], other[0]) and are_equal(one[1:], other[1:])))
    if one._length() != other._length():
        return False
    return all(same(one._at(place), other._at(place)) for place in range(one._length()))


class Ordered(Sequence):
    """It needs `_is_like`."""

    def __eq__(self: Any, other: Any) -> Any:
        return are_equal(self, other) if self._is_like(other) else NotImplemented

    def __ne__(self: Any, other: Any) -> Any:
        return not are_equal(self, other) if self._is_like(other) else NotImplemented

    def __lt__(self: Any, other: Any) -> Any:
        return _in_order(before, self, other) if self._is_like(other) else NotImplemented

    def __le__(self: Any, other: Any) -> Any:
        return _in_order(operator.le, self, other) if self._is_like(other) else NotImplemented

    def __gt__(self: Any, other: Any) -> Any:
        return _in_order(operator.gt, self, other) if self._is_like(other) else NotImplemented

    def __ge__(self: Any, other: Any) -> Any:
        return _in_order(operator.ge, self, other) if self._is_like(other) else NotImplemented


class Stored(Ordered):
    """The items are `_items[_start : _start + _size]`, so taking from the front costs nothing."""

    @often
    def _prepare(self, room: int = 0) -> None:
        self._items = Buffer(room)
        self._start = self._size = 0

    @often
    def _length(self) -> int:
        return self._size

    __len__ = _length

    @often
    def _at(self, place: int) -> Any:
        return self._items[self._start + place]

    @often
    def _put(self, place: int, item: Any) -> None:
        self._items[self._start + place] = item

    def _add(self, item: Any) -> None:
        if self._start + self._size == len(self._items):
            self._move_to(0)
        self._put(self._size, item)
        self._size += 1

    @rarely
    def _move_to(self, start: int) -> None:
        """Take a buffer with room to grow at the end, and `start` free places in front."""
        larger = another(self._items, start + 2 * self._size + 4)
        move_items(larger, start, self._items, self._start, self._size)
        self._items, self._start = larger, start


@stands_for(tuple)
class Tuple(Stored):
    """Inference itself indexes one that `is_fixed`. Any other is stored like a list."""

    def _is_like(self, other: Any) -> bool:
        return isinstance(other, tuple)

    @often
    def _length(self: Any) -> int:
        return len(self) if is_fixed(self) else self._size

    @often
    def _at(self: Any, place: int) -> Any:
        return self[place] if is_fixed(self) else self._items[self._start + place]

    @per_site
    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return tuple([self._at(place) for place in places_of(index, self._length())])
        place = whole(index) + (self._size if index < 0 else 0)
        if not 0 <= place < self._size:
            raise IndexError("tuple index out of range")
        return self._at(place)

    @per_site
    def __add__(self: Any, other: Any) -> Any:
        return tuple([*self, *other]) if isinstance(other, tuple) else NotImplemented

    @per_site
    def __mul__(self: Any, times: Any) -> Any:
        return tuple(list(self) * times)

    __rmul__ = __mul__

    def _hash(self: Any) -> int:
        total = 1
        for place in range(self._length()):
            total = total * 1000003 + hash_of(self._at(place))
        return total

    def __repr__(self) -> str:
        return f"({self._shown()}{',' if self._length() == 1 else ''})"


@stands_for(tuple)
@per_site
def _tuple(source: Any = ()) -> Any:
    if type(source) is tuple:
        return source
    made = blank(tuple)
    made._prepare()
    for item in source:
        made._add(item)
    return made


@stands_for(range)
class Range(Sequence):
    @often
    def _has_item(self: Any, count: int) -> bool:
        value = self.start + count * self.step
        return value < self.stop if self.step > 0 else value > self.stop

    @often
    def _at(self: Any, place: int) -> int:
        return self.start + place * self.step

    def _length(self: Any) -> int:
        span = self.stop - self.start if self.step > 0 else self.start - self.stop
        return 0 if span <= 0 else span if self.step == 1 else (span - 1) // abs(self.step) + 1

    __len__ = _length

    def __contains__(self: Any, item: Any) -> bool:
        if isinstance(item, int) and self.step == 1:
            return self.start <= item < self.stop
        return self._find(item) >= 0

    def __getitem__(self: Any, index: Any) -> Any:
        if isinstance(index, slice):
            places = places_of(index, len(self))
            return range(self._at(places.start), self._at(places.stop), self.step * places.step)
        place = whole(index) + (len(self) if index < 0 else 0)
        if not 0 <= place < len(self):
            raise IndexError("range object index out of range")
        return self._at(place)

    def __repr__(self: Any) -> str:
        return f"range({self.start}, {self.stop}{'' if self.step == 1 else f', {self.step}'})"


def _by_less(relation: str) -> Any:
    """What `total_ordering` gives to a class that has `__lt__`."""
    return stands_for(getattr(functools, f"_{relation}_from_lt"))


@_by_less("gt")
def _greater(one: Any, other: Any) -> Any:
    is_less = type(one).__lt__(one, other)
    return is_less if is_less is NotImplemented else not is_less and one != other


@_by_less("le")
def _at_most(one: Any, other: Any) -> Any:
    is_less = type(one).__lt__(one, other)
    return is_less if is_less is NotImplemented else is_less or one == other


@_by_less("ge")
def _at_least(one: Any, other: Any) -> Any:
    is_less = type(one).__lt__(one, other)
    return is_less if is_less is NotImplemented else not is_less
