"""Lists and deques, with sorting and heaps."""

from __future__ import annotations

import sys
from collections import deque
from typing import Any

from sim.translator.runtime.primitives import Buffer, another, move_items, often, per_site, rarely


class List:
    """The items are `_items[_start : _start + _size]`, so taking from the front costs nothing."""

    @often
    def __init__(self, source: Any = None, room: int = 0) -> None:
        self._items = Buffer(room)
        self._start = self._size = 0
        if source is not None:
            self.extend(source)

    def __len__(self) -> int:
        return self._size

    def _at(self, index: int) -> Any:
        return self._items[self._start + index]

    def _put(self, index: int, item: Any) -> None:
        self._items[self._start + index] = item

    def __getitem__(self, index: int) -> Any:
        return self._at(wrap_index(index, self._size))

    def __setitem__(self, index: int, item: Any) -> None:
        self._put(wrap_index(index, self._size), item)

    def __delitem__(self, index: int) -> None:
        self._delete(wrap_index(index, self._size))

    def __contains__(self, item: Any) -> bool:
        return self._find(item) >= 0

    def __eq__(self, other: Any) -> bool:
        if not isinstance(other, (list, deque)) or isinstance(self, list) != isinstance(other, list):
            return False
        if self._size != len(other):
            return False
        return all(mine == theirs for mine, theirs in zip(self, other))  # type: ignore[call-overload]  # noqa: B905

    @per_site
    def __add__(self, other: Any) -> List:
        joined = List(self)
        joined.extend(other)
        return joined

    def __iadd__(self, other: Any) -> List:
        self.extend(other)
        return self

    @per_site
    def __mul__(self, times: int) -> List:
        repeated = List()
        for _ in range(times):
            repeated.extend(self)
        return repeated

    @per_site
    def _slice(self, start: int | None, stop: int | None) -> List:
        first, count = clip_slice(start, stop, self._size)
        part = List(None, count)
        for index in range(first, first + count):
            part.append(self._at(index))
        return part

    @per_site
    def copy(self) -> List:
        return List(self)

    def append(self, item: Any) -> None:
        if self._start + self._size == len(self._items):
            self._move_to(0)
        self._put(self._size, item)
        self._size += 1

    def extend(self, source: Any) -> None:
        if source is self:
            for index in range(self._size):
                self.append(self._at(index))
        else:
            for item in source:
                self.append(item)

    def insert(self, index: int, item: Any) -> None:
        place, _ = clip_slice(index, None, self._size)
        self.append(item)
        move_items(self._items, self._start + place + 1, self._items, self._start + place, self._size - 1 - place)
        self._put(place, item)

    def pop(self, index: int = -1) -> Any:
        place = wrap_index(index, self._size)
        item = self._at(place)
        self._delete(place)
        return item

    def remove(self, item: Any) -> None:
        self._delete(self.index(item))

    def index(self, item: Any) -> int:
        place = self._find(item)
        if place < 0:
            raise ValueError("the item is not in the list")
        return place

    def count(self, item: Any) -> int:
        return sum(1 for index in range(self._size) if self._at(index) == item)

    def clear(self) -> None:
        self._start = self._size = 0

    def reverse(self) -> None:
        for low in range(self._size >> 1):
            high = self._size - 1 - low
            self[low], self[high] = self[high], self[low]

    def sort(self, *, key: Any = None, reverse: bool = False) -> None:
        items = [self._at(index) for index in range(self._size)]
        keys = items if key is None else [key(item) for item in items]
        for place, index in enumerate(_stable_order(keys, reverse)):
            self._put(place, items[index])

    def _find(self, item: Any) -> int:
        for index in range(self._size):
            if self._at(index) == item:
                return index
        return -1

    def _discard(self, item: Any) -> None:
        place = self._find(item)
        if place >= 0:
            self._delete(place)

    def _delete(self, place: int) -> None:
        self._size -= 1
        if place == 0:
            self._start = self._start + 1 if self._size else 0
        else:
            self._close_gap(place)

    @rarely
    def _close_gap(self, place: int) -> None:
        if 2 * place < self._size:
            move_items(self._items, self._start + 1, self._items, self._start, place)
            self._start += 1
        else:
            move_items(self._items, self._start + place, self._items, self._start + place + 1, self._size - place)

    @rarely
    def _move_to(self, start: int) -> None:
        """Take a buffer with room to grow at the end, and `start` free places in front."""
        larger = another(self._items, start + 2 * self._size + 4)
        move_items(larger, start, self._items, self._start, self._size)
        self._items, self._start = larger, start


class Deque(List):
    def __init__(self, source: Any = None, maxlen: int | None = None) -> None:
        self._limit = sys.maxsize if maxlen is None else maxlen
        super().__init__(source)

    def append(self, item: Any) -> None:
        super().append(item)
        if self._size > self._limit:
            self._delete(0)

    def appendleft(self, item: Any) -> None:
        if self._start == 0:
            self._move_to(self._size + 4)
        self._start -= 1
        self._put(0, item)
        self._size = min(self._size + 1, self._limit)

    def popleft(self) -> Any:
        return self.pop(0)


def wrap_index(index: int, length: int) -> int:
    place = index + length if index < 0 else index
    if place < 0 or place >= length:
        raise IndexError(f"index {index} is out of range for length {length}")
    return place | 0  # refuses a float


def clip_slice(start: int | None, stop: int | None, length: int) -> tuple[int, int]:
    """The first index and the number of items that `[start:stop]` picks."""
    first = 0 if start is None else _clip(start, length)
    last = length if stop is None else _clip(stop, length)
    return first, max(last - first, 0)


def _clip(index: int, length: int) -> int:
    return max(index + length, 0) if index < 0 else min(index | 0, length)


def _stable_order(keys: Any, reverse: bool) -> list[int]:
    """The indices that sort `keys`, by merging runs of doubling width."""
    count, width = len(keys), 1
    order, merged = list(range(count)), list(range(count))
    while width < count:
        for first in range(0, count, 2 * width):
            middle, end = min(first + width, count), min(first + 2 * width, count)
            left, right = first, middle
            for place in range(first, end):
                if left == middle or (right < end and _before(keys[order[right]], keys[order[left]], reverse)):
                    merged[place], right = order[right], right + 1
                else:
                    merged[place], left = order[left], left + 1
        for place in range(count):
            order[place] = merged[place]
        width *= 2
    return order


def _before(left: Any, right: Any, reverse: bool) -> bool:
    return bool(right < left if reverse else left < right)


@per_site
def sorted_list(source: Any, *, key: Any = None, reverse: bool = False) -> List:
    result = List(source)
    result.sort(key=key, reverse=reverse)
    return result


def heappush(heap: Any, item: Any) -> None:
    heap.append(item)
    _rise(heap, len(heap) - 1, item)


def heappop(heap: Any) -> Any:
    """As in `heapq`, the gap sinks to a leaf and the last item rises from there. Ties depend on that."""
    last = heap.pop()
    if not heap:
        return last
    smallest, gap = heap[0], 0
    while 2 * gap + 1 < len(heap):
        child = 2 * gap + 1
        if child + 1 < len(heap) and not heap[child] < heap[child + 1]:
            child += 1
        heap[gap] = heap[child]
        gap = child
    _rise(heap, gap, last)
    return smallest


def _rise(heap: Any, gap: int, item: Any) -> None:
    while gap > 0 and item < heap[(gap - 1) >> 1]:
        heap[gap] = heap[(gap - 1) >> 1]
        gap = (gap - 1) >> 1
    heap[gap] = item
