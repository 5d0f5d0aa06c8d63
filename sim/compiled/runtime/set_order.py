"""The table of one of Python's sets, which decides its order. Items are found by other means, so this only follows."""

from typing import Any

from sim.compiled.bridge.library import sets
from sim.compiled.runtime.primitives import Buffer, another, machine, per_site, python, rarely
from sim.compiled.runtime.sequences import same

IS_UNCHECKED = True
EMPTY, TAKEN, LEFT = range(3)
NEIGHBOURS, LARGE = 9, 50_000  # slots that are tried before a jump; items past which a table grows less


def _hash_of(item: Any) -> int:
    return item if type(item) is int and 0 <= item < 1 << 60 else python(hash, 0, item)


class Layout:
    def __init__(self, slots: str, finger: int) -> None:
        self.states, self.entries, self.finger = Buffer(len(slots)), Buffer(len(slots)), finger
        self.used = self.fill = 0
        for place, slot in enumerate(slots):
            self.states[place] = LEFT if slot == sets.LEFT else EMPTY
            self.fill += slot == sets.LEFT

    @per_site
    def keys(self) -> Any:
        return [self.entries[place][1] for place in range(len(self.states)) if self.states[place] == TAKEN]

    def put(self, place: int, item: Any, hashed: Any = None) -> None:
        self.used, self.fill = self.used + 1, self.fill + (self.states[place] == EMPTY)
        self.states[place], self.entries[place] = TAKEN, (_hash_of(item) if hashed is None else hashed, item)

    def change(self, is_added: Any, item: Any) -> None:
        """`is_added` is None for `pop`."""
        hashed, fill = _hash_of(item), self.fill
        place = self._place(hashed, item, is_added is True)
        if not is_added:
            self.states[place], self.used = LEFT, self.used - 1
            self.finger = place + 1 if is_added is None else self.finger
            return
        self.put(place, item, hashed)
        if self.fill > fill and 5 * self.fill >= 3 * (len(self.states) - 1):
            self._grow()

    def next_to_pop(self) -> Any:
        place = self.finger
        while self.states[place & len(self.states) - 1] != TAKEN:
            place += 1
        return self.entries[place & len(self.states) - 1][1]

    def _place(self, hashed: int, item: Any, is_new: bool) -> int:
        """A new item takes the last slot on its way that another has left, or else the empty one at the end."""
        mask, left, rest = len(self.states) - 1, -1, hashed
        first = hashed & mask
        while True:
            for place in range(first, first + 1 + (NEIGHBOURS if first + NEIGHBOURS <= mask else 0)):
                if self.states[place] == EMPTY:
                    return place if left < 0 else left
                if self.states[place] == LEFT:
                    left = place
                elif not is_new and self.entries[place][0] == hashed and same(self.entries[place][1], item):
                    return place
            rest = machine("lshr", int, rest, 5)
            first = 5 * first + 1 + rest & mask

    @rarely
    def _grow(self) -> None:
        states, entries, size = self.states, self.entries, 8
        while size <= self.used * (2 if self.used > LARGE else 4):
            size *= 2
        self.states, self.entries, self.used, self.fill = another(states, size), another(entries, size), 0, 0
        for place in range(len(states)):
            if states[place] == TAKEN:
                hashed, item = entries[place]
                self.put(self._place(hashed, item, True), item, hashed)
