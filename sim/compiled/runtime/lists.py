"""Lists and deques."""

import sys
from collections import deque
from typing import Any

from sim.compiled.ir import steps
from sim.compiled.runtime.primitives import (
    Buffer,
    apart,
    has_own_order,
    message_of,
    move_items,
    often,
    per_site,
    stands_for,
    trap,
)
from sim.compiled.runtime.sequences import Counted, Stored, clipped, places_of, whole
from sim.compiled.runtime.sorting import Sorter, merge_sort

IS_UNCHECKED = True
NOT_IN_LIST = message_of(lambda: [].remove(0))


class Changing(Stored):
    def _disturb(self) -> None:
        """Called when the items may have been put out of order."""

    @often
    def _place(self, index: Any, message: str) -> int:
        place = whole(index)
        place = place + self._size if place < 0 else place
        if place < 0 or place >= self._size:
            raise IndexError(message)
        return place

    def _take(self, place: int) -> Any:
        item = self._at(place)
        self._size -= 1
        if place == 0:
            self._start = self._start + 1 if self._size else 0
        elif place != self._size:
            self._close_gap(place)
        return item

    @apart
    def _close_gap(self, place: int) -> None:
        if 2 * place < self._size:
            move_items(self._items, self._start + 1, self._items, self._start, place)
            self._start += 1
        else:
            move_items(self._items, self._start + place, self._items, self._start + place + 1, self._size - place)

    def _insert(self, place: int, item: Any) -> None:
        if 2 * place < self._size:
            if self._start == 0:
                self._move_to(self._size + 4)
            self._start, self._size = self._start - 1, self._size + 1
            move_items(self._items, self._start, self._items, self._start + 1, place)
        else:
            self._add(item)
            if place < self._size - 1:
                move_items(
                    self._items, self._start + place + 1, self._items, self._start + place, self._size - 1 - place
                )
        self._put(place, item)

    def clear(self) -> None:
        self._start = self._size = 0

    def reverse(self) -> None:
        self._disturb()
        for low in range(self._size >> 1):
            first, last = self._at(low), self._at(self._size - 1 - low)
            self._put(low, last)
            self._put(self._size - 1 - low, first)


@stands_for(list)
class List(Changing):
    def __init__(self, source: Any = ()) -> None:
        self._size = 0
        List.extend(self, source)

    def _is_like(self, other: Any) -> bool:
        return isinstance(other, list)

    def __getitem__(self, index: Any) -> Any:
        return self._at(self._place(index, "list index out of range"))

    @per_site
    def _slice(self, part: slice) -> Any:
        return [self._at(place) for place in places_of(part, self._size)]

    def __setitem__(self, index: Any, item: Any) -> None:
        self._disturb()
        if not isinstance(index, slice):
            self._put(self._place(index, "list assignment index out of range"), item)
            return
        places, items = places_of(index, self._size), list(item)
        if places.step != 1:
            trap("a slice with a step is assigned to")
        List.__delitem__(self, index)
        for offset, each in enumerate(items):
            self._insert(places.start + offset, each)

    def __delitem__(self, index: Any) -> None:
        if not isinstance(index, slice):
            self._take(self._place(index, "list assignment index out of range"))
            return
        places = places_of(index, self._size)
        for number in range(len(places)):
            self._take(places[-1 - number] if places.step > 0 else places[number])

    @per_site
    def __add__(self, other: Any) -> Any:
        if not isinstance(other, list):
            return NotImplemented
        joined = List.copy(self)
        joined.extend(List.copy(other) if type(other) is not list else other)
        return joined

    def __iadd__(self, other: Any) -> Any:
        List.extend(self, other)
        return self

    @per_site
    def __mul__(self, times: Any) -> Any:
        return [self._at(place) for _ in range(whole(times)) for place in range(self._size)]

    __rmul__ = __mul__

    def __imul__(self, times: Any) -> Any:
        repeated = List.__mul__(self, times)
        self._size = 0
        return List.__iadd__(self, repeated)

    @per_site
    def copy(self) -> Any:
        return [self._at(place) for place in range(self._size)]

    @often
    def append(self, item: Any) -> None:
        self._disturb()
        self._add(item)

    def extend(self, source: Any) -> None:
        self._disturb()
        if source is self:
            for place in range(self._size):
                self._add(self._at(place))
        else:
            for item in source:
                self._add(item)

    def insert(self, index: Any, item: Any) -> None:
        self._disturb()
        self._insert(clipped(index, self._size, 0, self._size), item)

    def pop(self, index: Any = -1) -> Any:
        return self._take(self._place(index, "pop index out of range" if self._size else "pop from empty list"))

    def remove(self, item: Any) -> None:
        place = self._find(item)
        if place < 0:
            raise ValueError(NOT_IN_LIST)
        self._take(place)

    def sort(self, *, key: Any = None, reverse: Any = False) -> None:
        self._disturb()
        size = self._size
        pairs = Buffer(2 * size)
        self._size = 0  # as Python shows it meanwhile
        try:
            for place in range(size):
                item = self._at(size - 1 - place if reverse and key is None else place)
                pairs[size - 1 - place if reverse and key is not None else place] = (
                    item if key is None else key(item),
                    item,
                )
            first = (
                0 if size < 2 else Sorter(pairs, size).sort() if has_own_order(pairs[0][0]) else merge_sort(pairs, size)
            )
        except BaseException:
            trap("sorting fails")
        if self._size:
            trap("a list is changed while it is sorted")
        self._size = size
        for place in range(size):
            self._put(size - 1 - place if reverse else place, pairs[first + place][1])

    def __repr__(self) -> str:
        return f"[{self._shown()}]"


@stands_for(sorted)
@per_site
def _sorted(source: Any, /, *, key: Any = None, reverse: Any = False) -> Any:
    result = source._in_any_order() if isinstance(source, set) and key is None else list(source)
    result.sort(key=key, reverse=reverse)
    return result


@stands_for(deque)
class Deque(Changing, Counted):
    def _prepare(self, room: int = 0) -> None:
        Stored._prepare(self)
        self._limit, self._changes = sys.maxsize, 0

    def __init__(self, iterable: Any = (), maxlen: Any = None) -> None:
        self._size, self._limit = 0, sys.maxsize if maxlen is None else whole(maxlen)
        if self._limit < 0:
            trap("a deque's maxlen is negative")
        Deque.extend(self, iterable)

    def _is_like(self, other: Any) -> bool:
        return isinstance(other, deque)

    def _cursor(self) -> Any:
        return steps.Rotation(self, self._changes, self._size)

    def __reversed__(self) -> Any:
        loop = self._cursor()
        return (steps.item(loop, loop.size - 1 - count) for count, _ in enumerate(loop))

    def _disturb(self) -> None:
        self._changes += 1

    @property
    def maxlen(self) -> Any:
        return None if self._limit == sys.maxsize else self._limit

    def __getitem__(self, index: Any) -> Any:
        return self._at(self._place(index, "deque index out of range"))

    def __setitem__(self, index: Any, item: Any) -> None:
        self._put(self._place(index, "deque index out of range"), item)

    def __delitem__(self, index: Any) -> None:
        self._disturb()
        self._take(self._place(index, "deque index out of range"))

    def append(self, item: Any) -> None:
        self._disturb()
        self._add(item)
        if self._size > self._limit:
            self._take(0)

    def appendleft(self, item: Any) -> None:
        self._disturb()
        self._insert(0, item)
        self._size = min(self._size, self._limit)

    def extend(self, source: Any) -> None:
        for item in source:
            Deque.append(self, item)

    def __iadd__(self, source: Any) -> Any:
        Deque.extend(self, source)
        return self

    def extendleft(self, source: Any) -> None:
        for item in source:
            Deque.appendleft(self, item)

    def insert(self, index: Any, item: Any) -> None:
        if self._size == self._limit:
            trap("a full deque is inserted into")
        self._disturb()
        self._insert(clipped(index, self._size, 0, self._size), item)

    def pop(self) -> Any:
        self._disturb()
        return self._take(self._place(-1, "pop from an empty deque"))

    def popleft(self) -> Any:
        self._disturb()
        return self._take(self._place(0, "pop from an empty deque"))

    def remove(self, item: Any) -> None:
        place = self._find(item)
        if place < 0:
            raise ValueError(steps.Untold())
        Deque.__delitem__(self, place)

    def rotate(self, count: Any = 1) -> None:
        for _ in range(abs(whole(count)) % self._size if self._size else 0):
            Deque.appendleft(self, Deque.pop(self)) if count > 0 else Deque.append(self, Deque.popleft(self))

    @per_site
    def copy(self: Any) -> Any:
        return type(self)(self, self.maxlen)

    def __repr__(self: Any) -> str:
        limit = "" if self.maxlen is None else f", maxlen={self._limit}"
        return f"{type(self).__name__}([{self._shown()}]{limit})"


@stands_for(steps.Rotation)
class Rotation:
    def _cursor(self) -> Any:
        return self

    def _has_item(self: Any, count: int) -> bool:
        if self.owner._has_changed_since(self):
            trap("a deque is changed while a loop goes over it")
        return count < self.size

    def _item(self: Any, count: int) -> Any:
        return self.owner._at(count)
