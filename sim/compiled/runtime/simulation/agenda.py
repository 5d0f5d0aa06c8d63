"""Future events: earliest first, and first added first among equals.

Only the next few are kept sorted. The rest wait, in the order they were added, in segments that each cover a range of
time, and a segment is split or sorted only when its turn comes (a ladder queue: Tang, Goh & Thng, 2005). An event
costs about the same however many there are, and memory is read in sequence, where a heap would jump about.
"""

import math
from typing import Any

from sim.compiled.runtime.primitives import Buffer, another, apart, machine, move_items, rarely

IS_UNCHECKED = True
TIME, SIGNAL = 0, 1
FEW = 1
NEAR = 48  # the most that are kept sorted
SORTABLE = 32  # a longer segment is split first
MAX_PARTS = 256
AHEAD = 6


class Segment:
    def __init__(self, like: Any, room: int) -> None:
        self.entries, self.size = another(like, room), 0

    @apart
    def add(self, entry: tuple[float, Any]) -> None:
        if self.size == len(self.entries):
            self._grow()
        self.entries[self.size] = entry
        self.size += 1

    @rarely
    def _grow(self) -> None:
        old, self.entries = self.entries, another(self.entries, 2 * self.size)
        move_items(self.entries, 0, old, 0, self.size)


class Agenda:
    """`_near` and `_segments` run from latest to earliest. A new event joins the first segment that starts by its time.

    `_near` is empty only if everything is. Events in it may tie with the first of the segments, but are then older.
    """

    def __init__(self) -> None:
        self.earliest = self._boundary = math.inf
        self._near, self._size = Buffer(NEAR), 0
        self._segments: Any = []
        self._starts: Any = []
        self.never: Any = []  # those that are due at infinity

    def add(self, time: float, signal: Any) -> None:
        if time >= self._boundary:
            self._add_far(time, signal)
        else:
            self._add_near((time, signal))
            self.earliest = time if time < self.earliest else self.earliest
            if self._size == NEAR:
                self._spill()

    def first(self) -> Any:
        return self._near[self._size - 1][SIGNAL]

    def take(self) -> Any:
        self._size -= 1
        signal = self._near[self._size][SIGNAL]
        if self._segments:
            self._fetch_ahead()
            if self._size <= AHEAD:
                self._refill()
        self.earliest = self._near[self._size - 1][TIME] if self._size else math.inf
        return signal

    def _add_near(self, entry: tuple[float, Any]) -> None:
        near, place = self._near, self._size
        if place <= FEW:  # going over them all is quicker than a branch that cannot be predicted
            for other in range(place - 1, -1, -1):
                moves = machine("fle", int, near[other][TIME], entry[TIME])
                near[other + moves], place = near[other], place - moves
        else:
            while place > 0 and near[place - 1][TIME] <= entry[TIME]:
                near[place] = near[place - 1]
                place -= 1
        near[place] = entry
        self._size += 1

    @rarely
    def _add_far(self, time: float, signal: Any) -> None:
        if time < math.inf:
            self._segment_for(time).add((time, signal))
        else:
            self.never.append(signal)

    def _segment_for(self, time: float) -> Segment:
        """A binary search with no branch to mispredict: the bits of positive floats are in the same order as they."""
        first, count = 0, len(self._starts)
        while count > 1:
            half = count >> 1
            first += half & (
                (machine("bits", int, time) - machine("bits", int, self._starts._at(first + half - 1))) >> 63
            )
            count -= half
        return self._segments._at(first)

    @apart
    def _push(self, start: float, room: int) -> Segment:
        self._starts.append(start)
        self._segments.append(segment := Segment(self._near, room))
        self._boundary = start
        return segment

    @rarely
    def _spill(self) -> None:
        """Move the later half of the sorted events to a segment."""
        near, half = self._near, NEAR >> 1
        segment = self._push(near[half - 1][TIME], NEAR)
        for place in range(half):
            segment.add(near[half - 1 - place])
        move_items(near, 0, near, half, half)
        self._size = half

    @rarely
    def _refill(self) -> None:
        while self._size <= AHEAD and self._segments:
            segment = self._segments._take(self._segments._size - 1)
            self._starts._take(self._starts._size - 1)
            self._boundary = self._starts._at(self._starts._size - 1) if self._starts else math.inf
            if segment.size > SORTABLE:
                self._split(segment)
            else:
                for place in range(segment.size):
                    self._add_near(segment.entries[place])

    def _split(self, segment: Segment) -> None:
        entries, size, first = segment.entries, segment.size, len(self._segments)
        low = high = entries[0][TIME]
        for place in range(size):
            low, high = min(low, entries[place][TIME]), max(high, entries[place][TIME])
        if low == high:  # already in order, so any cut will do; later events at this time must follow the last piece
            for stop in range(size, 0, -SORTABLE):
                piece = self._push(low, SORTABLE)
                for place in range(max(stop - SORTABLE, 0), stop):
                    piece.add(entries[place])
            return
        parts = min(size >> 4, MAX_PARTS)
        self._push(high, 4)  # on its own, so that every split makes progress
        for part in range(parts - 1, -1, -1):
            self._push(min(low + (high - low) / parts * part, high), 3 * size // (2 * parts))
        for place in range(size):
            time = entries[place][TIME]
            number = first + parts - machine("truncate", int, (time - low) / (high - low) * parts)
            while self._starts._at(number) > time:  # rounding may put that guess out by one
                number += 1
            while number > first and self._starts._at(number - 1) <= time:
                number -= 1
            self._segments._at(number).add(entries[place])

    def _fetch_ahead(self) -> None:
        """Ask for the memory of a process a few events before it runs."""
        if self._size > AHEAD:
            signal = machine("address", int, self._near[self._size - AHEAD - 1][SIGNAL])
            for line in range(-3, 3):  # a timeout, its process and its frame are made together, and moved together
                machine("prefetch", None, signal + 64 * line)
