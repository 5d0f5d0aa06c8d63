"""Future events, earliest first, and first added first among equals."""

import math
from typing import Any

from sim.compiled.runtime.primitives import Buffer, another, rarely


class Agenda:
    """A binary heap of (time, order, signal)."""

    def __init__(self) -> None:
        self.earliest = math.inf
        self._heap = Buffer(16)
        self._size = self._added = 0

    def add(self, time: float, signal: Any) -> None:
        if self._size == len(self._heap):
            self._grow()
        heap, place = self._heap, self._size
        # The newcomer is the last in order, so it passes only entries that are strictly later.
        while place > 0 and heap[(place - 1) >> 1][0] > time:
            heap[place] = heap[(place - 1) >> 1]
            place = (place - 1) >> 1
        heap[place] = time, self._added, signal
        self._size += 1
        self._added += 1
        self.earliest = heap[0][0]

    def take(self) -> Any:
        heap = self._heap
        signal = heap[0][2]
        self._size = size = self._size - 1
        last, place, child = heap[size], 0, 1
        while child < size:
            child += _precedes(heap[child + 1], heap[child])  # heap[size] is still there, and is `last`
            if not _precedes(heap[child], last):
                break
            heap[place] = heap[child]
            place, child = child, 2 * child + 1
        heap[place] = last
        self.earliest = heap[0][0] if size else math.inf
        return signal

    @rarely
    def _grow(self) -> None:
        larger = another(self._heap, 2 * self._size)
        for place in range(self._size):
            larger[place] = self._heap[place]
        self._heap = larger


def _precedes(left: Any, right: Any) -> bool:
    return (left[0] < right[0]) | ((left[0] == right[0]) & (left[1] < right[1]))
