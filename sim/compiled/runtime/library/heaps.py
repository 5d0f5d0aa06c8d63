"""`heapq`."""

import heapq
from typing import Any

from sim.compiled.runtime.lists import List
from sim.compiled.runtime.primitives import (
    has_own_order,
    per_site,
    rarely,
    stands_for,
    trap,
)

IS_UNCHECKED = True


@stands_for(heapq.heappush)
def _heappush(heap: Any, item: Any) -> None:
    List.append(heap, item)
    _rise(heap, heap._size - 1, 0)


@stands_for(heapq.heappop)
def _heappop(heap: Any) -> Any:
    last = heap._take(heap._place(-1, "index out of range"))
    return _heapreplace(heap, last) if heap._size else last


@stands_for(heapq.heapreplace)
def _heapreplace(heap: Any, item: Any) -> Any:
    smallest = heap._at(heap._place(0, "index out of range"))
    heap._put(0, item)
    _sink(heap, 0)
    return smallest


@stands_for(heapq.heappushpop)
def _heappushpop(heap: Any, item: Any) -> Any:
    return _heapreplace(heap, item) if heap._size and heap._at(0) < item else item


@stands_for(heapq.heapify)
@rarely
def _heapify(heap: Any) -> None:
    for place in range((heap._size >> 1) - 1, -1, -1):
        _sink(heap, place)


def _sink(heap: Any, top: int) -> None:
    """As in `heapq`, the item sinks to a leaf and rises from there. Ties depend on that."""
    heap._disturb()
    place, item = top, heap._at(top)
    while 2 * place + 1 < heap._size:
        child = 2 * place + 1
        if child + 1 < heap._size and not heap._at(child) < heap._at(child + 1):
            child += 1
        heap._put(place, heap._at(child))
        heap._put(child, item)
        place = child
    _rise(heap, place, top)


def _rise(heap: Any, place: int, top: int) -> None:
    item = heap._at(place)
    while place > top and item < heap._at((place - 1) >> 1):
        heap._put(place, heap._at((place - 1) >> 1))
        place = (place - 1) >> 1
        heap._put(place, item)


@stands_for(heapq.nsmallest)
@per_site
def _nsmallest(n: Any, iterable: Any, key: Any = None) -> Any:
    return _first(n, list(iterable), key, False)


@stands_for(heapq.nlargest)
@per_site
def _nlargest(n: Any, iterable: Any, key: Any = None) -> Any:
    return _first(n, list(iterable), key, True)


@per_site
def _first(n: Any, items: Any, key: Any, reverse: bool) -> Any:
    if n <= 0 or not items:
        return []
    if n == 1:
        return [max(items, key=key) if reverse else min(items, key=key)]
    if n < len(items) and key is None and has_own_order(items[0]):
        trap("the first few of some objects are asked for, whose order may depend on the method")
    items.sort(key=key, reverse=reverse)
    return items[:n]
