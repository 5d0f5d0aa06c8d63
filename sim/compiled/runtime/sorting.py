"""Sorting pairs of a key and an item, in the first half of a buffer.

Numbers and strings come out the same by any stable method. A `__lt__` of the user's may be inconsistent, or may count
its calls, so for that `Sorter` makes the very comparisons that Python does (Peters's timsort, in Munro and Wild's
order).
"""

import sys
from typing import Any

from sim.compiled.runtime.primitives import Buffer, apart, move_items, rarely
from sim.compiled.runtime.sequences import before

IS_UNCHECKED = True
RUNS_TAKE_TIES = sys.version_info >= (3, 13)  # even those that fall
GALLOP = 7  # wins in a row, after which a run is searched in leaps


def merge_sort(pairs: Any, size: int) -> int:
    """Sort the first half of `pairs` stably, and return where that then begins.

    One that is short, or nearly in order, is sorted by insertion alone.
    """
    run, moves = 8, 256 + 2 * size
    for place in range(1, size):
        pair, gap, first = pairs[place], place, 0 if moves > 0 else place - place % run
        while gap > first and before(pair[0], pairs[gap - 1][0]):
            pairs[gap], gap = pairs[gap - 1], gap - 1
        pairs[gap], moves = pair, moves - (place - gap)
    source = 0
    while moves <= 0 and run < size:
        for first in range(0, size, 2 * run):
            middle, end = source + min(first + run, size), source + min(first + 2 * run, size)
            left, right = source + first, middle
            for place in range(size - source + first, size - source + end - source):
                if left == middle or (right < end and before(pairs[right][0], pairs[left][0])):
                    pairs[place], right = pairs[right], right + 1
                else:
                    pairs[place], left = pairs[left], left + 1
        source, run = size - source, 2 * run
    return source


class Sorter:
    def __init__(self, pairs: Any, size: int) -> None:
        self.pairs, self.size, self.patience = pairs, size, GALLOP

    @apart
    def less(self, one: int, other: int) -> bool:
        return before(self.pairs[one][0], self.pairs[other][0])

    def sort(self) -> int:
        size, halvings = self.size, 0
        while size >> halvings >= 64:
            halvings += 1
        shortest = -(-size >> halvings)
        starts, powers, start, depth = Buffer(64), Buffer(64), 0, 0
        while start < size:
            end = self._extended(start, self._run(start), min(start + shortest, size))
            if depth:
                power = _power(starts[depth - 1] + start, start + end, size)
                while depth > 1 and powers[depth - 2] > power:
                    depth -= 1
                    self._merge(starts[depth - 1], starts[depth], start)
                powers[depth - 1] = power
            powers[depth], starts[depth], depth, start = 0, start, depth + 1, end
        while depth := depth - 1:
            if depth > 1 and starts[depth - 1] - starts[depth - 2] < size - starts[depth]:
                self._merge(starts[depth - 2], starts[depth - 1], starts[depth])
                starts[depth - 1] = starts[depth]
            else:
                self._merge(starts[depth - 1], starts[depth], size)
        return 0

    def _reverse(self, low: int, high: int) -> None:
        while low < (high := high - 1):
            self.pairs[low], self.pairs[high], low = self.pairs[high], self.pairs[low], low + 1

    def _rising(self, end: int) -> int:
        while end < self.size and not self.less(end, end - 1):
            end += 1
        return end

    def _run(self, start: int) -> int:
        """Where the run that begins there ends. One that falls is turned round."""
        end = self._rising(start + 1)
        if end == self.size or (end > start + 1 and (not RUNS_TAKE_TIES or self.less(start, end - 1))):
            return end
        self._reverse(start, end)
        ties, end = end, end + 1
        while end < self.size:
            if self.less(end, end - 1):
                self._reverse(ties, end)
                ties = end
            elif not RUNS_TAKE_TIES or self.less(end - 1, end):
                break
            end += 1
        self._reverse(ties, end)
        self._reverse(start, end)
        return self._rising(end) if RUNS_TAKE_TIES else end

    def _extended(self, start: int, end: int, wanted: int) -> int:
        for place in range(end, wanted):
            pair, low, high = self.pairs[place], start, place
            while low < high:
                middle = (low + high) >> 1
                low, high = (low, middle) if self.less(place, middle) else (middle + 1, high)
            move_items(self.pairs, low + 1, self.pairs, low, place - low)
            self.pairs[low] = pair
        return max(end, wanted)

    def _precedes(self, place: int, key: int, ties_too: bool) -> bool:
        return not self.less(key, place) if ties_too else self.less(place, key)

    @rarely
    def _gallop(self, key: int, start: int, count: int, from_end: bool, ties_too: bool) -> int:
        """How many of those come before the one at `key`."""
        hint = start + count - 1 if from_end else start
        goes_up = self._precedes(hint, key, ties_too)
        step, most, near, far = 1 if goes_up else -1, start + count - hint if goes_up else hint - start + 1, 0, 1
        while far < most and self._precedes(hint + step * far, key, ties_too) == goes_up:
            near, far = far, 2 * far + 1
        far = min(far, most)
        low, high = (hint + near + 1, hint + far) if goes_up else (hint - far + 1, hint - near)
        while low < high:
            middle = (low + high) >> 1
            low, high = (middle + 1, high) if self._precedes(middle, key, ties_too) else (low, middle)
        return low - start

    @rarely
    def _merge(self, start: int, middle: int, end: int) -> None:
        """The shorter run is set aside, and the merge begins at its end of the gap."""
        start += self._gallop(middle, start, middle - start, False, True)
        if start == middle or (end := middle + self._gallop(middle - 1, middle, end - middle, True, False)) == middle:
            return
        self.falls = falls = middle - start > end - middle
        self.aside, self.staying = (end - middle, middle - start) if falls else (middle - start, end - middle)
        move_items(self.pairs, self.size, self.pairs, middle if falls else start, self.aside)
        self.next_aside, self.next_staying = (self.size + self.aside - 1, middle - 1) if falls else (self.size, middle)
        self.gap = end - 1 if falls else start
        self._take(False, 1)
        while self._goes_on():
            wins, was_aside = 0, False
            while wins < self.patience and self._goes_on():
                one, other = self.next_staying, self.next_aside
                is_aside = not (self.less(other, one) if falls else self.less(one, other))
                wins, was_aside = wins + 1 if is_aside == was_aside else 1, is_aside
                self._take(is_aside, 1)
            self.patience += self._goes_on()
            while self._goes_on():
                self.patience -= self.patience > 1
                wins = self._leap(not falls)
                if self._goes_on() and max(wins, self._leap(falls)) < GALLOP and self._goes_on():
                    self.patience += 1
                    break
        self._take(False, self.staying)
        self._take(True, self.aside)

    def _goes_on(self) -> bool:
        return self.staying > 0 and self.aside > 1

    def _leap(self, is_aside: bool) -> int:
        """Take all of one run that come before the next of the other, and then that."""
        here, key = (self.next_aside, self.next_staying) if is_aside else (self.next_staying, self.next_aside)
        left = self.aside if is_aside else self.staying
        count = self._gallop(key, here - left + 1 if self.falls else here, left, self.falls, is_aside != self.falls)
        self._take(is_aside, count := left - count if self.falls else count)
        if self._goes_on():
            self._take(not is_aside, 1)
        return count

    @apart
    def _take(self, is_aside: bool, count: int) -> None:
        source, behind = self.next_aside if is_aside else self.next_staying, count - 1 if self.falls else 0
        move_items(self.pairs, self.gap - behind, self.pairs, source - behind, count)
        onward = -count if self.falls else count
        self.gap += onward
        if is_aside:
            self.next_aside, self.aside = source + onward, self.aside - count
        else:
            self.next_staying, self.staying = source + onward, self.staying - count


def _power(one: int, other: int, size: int) -> int:
    """The first bit in which the middles of two runs differ, as fractions of the whole. Each is given doubled."""
    power = 1
    while one >= size or other < size:
        one, other, power = (
            (one - size if one >= size else one) * 2,
            (other - size if one >= size else other) * 2,
            power + 1,
        )
    return power
