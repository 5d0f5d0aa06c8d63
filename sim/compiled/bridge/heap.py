"""The memory of a compiled run, its collector, and images of it.

New objects are young, and those that survive a collection are copied to the old space (Cheney, 1970; Ungar, 1984). That
happens only between events. No compiled function is running then, so the globals and the objects that came from Python
reach all that is alive, and nothing has to count references.
"""

import array
import contextlib
import mmap
from typing import Any

import cython
from cython.cimports.cpython.mem import PyMem_Free, PyMem_Realloc
from cython.cimports.libc.string import memcpy

from sim.compiled.ir import layouts as k

YOUNG_BYTES, MOST_YOUNG_BYTES, OLD_BYTES = 1 << 19, 1 << 30, 1 << 23
GROWTH = 32  # times the least size of the old space, for one that keeps growing
BITS = STATIC, CLEAN, SHAPE_SHIFT, EXTRA_SHIFT, SHAPE_MASK

_TOP, _LIMIT = cython.declare(Word, k.TOP), cython.declare(Word, k.LIMIT)
_COUNTDOWN, _OUTPUT = cython.declare(Word, k.COUNTDOWN), cython.declare(Word, k.OUTPUT)
_GLOBALS = cython.declare(Word, k.GLOBALS)


class Space:
    """Pages that are never touched cost nothing."""

    def __init__(self, size: int) -> None:
        self.memory = mmap.mmap(-1, size, flags=mmap.MAP_PRIVATE)
        with contextlib.suppress(AttributeError, OSError, ValueError):
            self.memory.madvise(mmap.MADV_HUGEPAGE, 1 << 21)  # a small run stays small
        view = cython.declare(cython.uchar[::1], self.memory)
        self.start = cython.cast(Address, cython.address(view[0]))
        self.end = self.start + cython.cast(Word, size // 8)


class Addresses:
    def __dealloc__(self) -> None:
        PyMem_Free(self.items)

    def add(self, address: int) -> int:
        if self.size == self.room:
            items = cython.cast(Address, PyMem_Realloc(self.items, 8 * (2 * self.room + 64)))
            if not items:
                raise MemoryError
            self.items, self.room = items, 2 * self.room + 64
        self.items[self.size] = address
        self.size += 1
        return 0


class Image:
    """All that is alive, as it would lie at the address `start`, with the registers and the origins' addresses."""


class Heap:
    """A shape's layout is whether it is a buffer, the words and the references in an item, and their offsets."""

    def __init__(self) -> None:
        self.young = Space(MOST_YOUNG_BYTES)

    def open(self, table: array.array, register_count: int) -> None:  # type: ignore[type-arg]
        """`table` has where each layout begins, and first that of the globals."""
        self.table, self.layouts = table, cython.cast(Address, cython.cast(Word, table.buffer_info()[0]))
        self.origins, self.remembered, self.old_origins = Addresses(), Addresses(), 0
        self.register_count, self.young_bytes, self.old_bytes = register_count, YOUNG_BYTES, OLD_BYTES
        self.empty_young(self.young_bytes)

    def shrink(self, times: int) -> None:
        """For one of many that take turns, and so share the processor's cache."""
        self.young_bytes, self.old_bytes, self.old = self.young_bytes // times, self.old_bytes // times, None
        self.registers[_LIMIT] = self.registers[_TOP] + self.young_bytes

    def close(self) -> None:
        """Small spaces are kept, since fresh pages are slow to touch."""
        if self.room > 16 * YOUNG_BYTES:
            self.young = Space(MOST_YOUNG_BYTES)
        if self.old is not None and len(self.old.memory) == OLD_BYTES:
            self.top = self.old.start
        else:
            self.old = None
        self.room, self.spare = 0, None

    def empty_young(self, size: int) -> None:
        self.registers[_TOP] = cython.cast(Word, self.young.start)
        self.registers[_LIMIT] = self.registers[_TOP] + min(size, 4 * (self.young.end - self.young.start))
        self.is_low = False

    def allocate(self, words: int) -> Any:
        """Zeroed, for what comes from Python."""
        start = cython.cast(Address, self.registers[0])
        self.registers[0] += 8 * words
        if self.registers[0] > self.registers[1]:
            self.make_room()
        for place in range(words):
            start[place] = 0
        return start

    def make_room(self) -> int:
        """Until the event in hand is over, when there will be a collection. `skipped` is what the countdown loses."""
        if self.registers[_TOP] + self.young_bytes > cython.cast(Word, self.young.end):
            raise MemoryError("one event takes a great deal of memory")
        self.registers[_LIMIT], self.is_low = self.registers[_TOP] + self.young_bytes, True
        self.skipped, self.registers[_COUNTDOWN] = self.skipped + self.registers[_COUNTDOWN], 0
        self.room = max(self.room, self.registers[_TOP] - cython.cast(Word, self.young.start))
        return 0

    def remember(self, address: int) -> int:
        """An old object is about to be given a reference."""
        cython.cast(Address, address)[0] &= ~CLEAN
        return self.remembered.add(address)

    def collect(self, is_full: bool = False) -> None:
        used = cython.declare(Word, self.registers[_TOP] - cython.cast(Word, self.young.start))
        kept = self.old
        before = cython.declare(Word, 0 if kept is None else 8 * (self.top - kept.start))
        is_full = kept is None or 8 * (kept.end - self.top) < used or (is_full and before)
        self.low, self.high = cython.cast(Word, self.young.start), self.registers[_TOP]
        growth = cython.declare(Word, GROWTH * self.old_bytes)
        if is_full:
            if self.spare is None or len(self.spare.memory) < used + before:
                self.spare = Space(max(self.old_bytes, 4 * (used + before)) + (growth if before else 0))
            self.old, self.spare = self.spare, None
            self.top, self.remembered.size = self.old.start, 0
            self.low, self.high = 1, 2**63 - 1
        scanned, work = self.top, cython.declare(Word, 0)
        self.scan_with(self.layouts + self.layouts[0], self.registers + _GLOBALS)
        for place in range(0 if is_full else self.old_origins, self.origins.size):
            self.origins.items[place] = self.move(self.origins.items[place])
        for place in range(self.remembered.size):
            work += self.scan(cython.cast(Address, self.remembered.items[place]))
        ahead = scanned
        while scanned < self.top:
            while is_full and ahead < self.top and ahead < scanned + 16 * AHEAD:
                ahead += self.fetch(ahead)
            scanned += self.scan(scanned)
        if is_full:
            alive = cython.declare(Word, 8 * (self.top - self.old.start))
            is_growing = before and 2 * alive > before  # it keeps records, so collecting soon would free little
            room = cython.declare(Word, max(self.old_bytes, 4 * alive) + (growth if is_growing else 0))
            if kept is not None and room <= len(kept.memory):
                self.move_back(kept)
            self.old.end = self.old.start + min(len(self.old.memory), room) // 8
        self.remembered.size, self.old_origins = 0, self.origins.size
        self.empty_young(max(self.young_bytes, 32 * work))  # so that going over a large buffer costs little an event

    def move_back(self, space: Any) -> None:
        """To pages that have been touched, since that is quicker than touching as many fresh ones."""
        source, target = cython.cast(Word, self.old.start), cython.cast(Word, space.start)
        size = cython.declare(Word, self.top - self.old.start)
        memcpy(space.start, self.old.start, 8 * size)
        self.relocate(space.start, size, self.registers, source, target, CLEAN)
        for place in range(self.origins.size):
            self.origins.items[place] += target - source
        self.old, self.spare, self.top = space, self.old, space.start + size

    def move(self, address: int) -> int:
        if not self.low <= address < self.high:
            return address
        thing = cython.cast(Address, address)
        header = thing[0]
        if not header & 1:  # it has been moved, and this is where to
            return header
        if header & STATIC or self.old.start <= thing < self.top:
            return address
        layout = self.layouts + self.layouts[1 + shape_in(header)]
        size, target = 1 + layout[1] * (header >> EXTRA_SHIFT if layout[0] else 1), self.top
        for place in range(size):
            target[place] = thing[place]
        self.top += size
        thing[0] = cython.cast(Word, target)
        return thing[0]

    def scan(self, start: Any) -> int:
        """Move what an object refers to, and return its size."""
        start[0] |= CLEAN
        layout = self.layouts + self.layouts[1 + shape_in(start[0])]
        count = start[0] >> EXTRA_SHIFT if layout[0] else 1
        for item in range(count if layout[2] else 0):
            if item + AHEAD < count:
                prefetch(cython.cast(Address, start[(item + AHEAD) * layout[1] + layout[3]]))
            self.scan_with(layout, start + item * layout[1])
        return 1 + count * layout[1]

    def fetch(self, start: Any) -> int:
        """Ask for the memory of what an object refers to, and return its size."""
        layout = self.layouts + self.layouts[1 + shape_in(start[0])]
        count = start[0] >> EXTRA_SHIFT if layout[0] else 1
        for place in range(layout[2] if count else 0):
            prefetch(cython.cast(Address, start[layout[3 + place]]))
        return 1 + count * layout[1]

    def scan_with(self, layout: Any, start: Any) -> None:
        for place in range(layout[2]):
            start[layout[3 + place]] = self.move(start[layout[3 + place]])

    def image(self) -> Any:
        """It is made for the young space, where objects can be changed without being remembered."""
        self.collect(True)
        size = cython.declare(Word, self.top - self.old.start)
        self.restore(self.image_of(self.old.start, size))
        return self.image_of(self.young.start, size)

    def image_of(self, start: Any, size: int) -> Any:
        image = Image()
        image.start, image.words = cython.cast(Word, start), cython.cast(cython.p_char, start)[: 8 * size]
        image.registers = cython.cast(cython.p_char, self.registers)[: 8 * self.register_count]
        image.origins = cython.cast(cython.p_char, self.origins.items)[: 8 * self.origins.size]
        return image

    def restore(self, given: Any) -> None:
        image, output = cython.declare(Image, given), self.registers[_OUTPUT]
        size, start = cython.declare(Word, len(image.words)), cython.cast(Word, self.young.start)
        if start + size + self.young_bytes > cython.cast(Word, self.young.end):
            raise MemoryError("the model is too large to copy")
        memcpy(self.young.start, cython.cast(cython.p_char, image.words), size)
        memcpy(self.registers, cython.cast(cython.p_char, image.registers), len(image.registers))
        while 8 * self.origins.room < len(image.origins):
            self.origins.add(0)
        memcpy(self.origins.items, cython.cast(cython.p_char, image.origins), len(image.origins))
        self.origins.size = len(image.origins) // 8
        if start != image.start:
            self.relocate(self.young.start, size // 8, self.registers, image.start, start, 0)
            for place in range(self.origins.size):
                self.origins.items[place] += start - image.start
        self.registers[_TOP], self.registers[_LIMIT] = start + size, start + size + self.young_bytes
        self.registers[_OUTPUT], self.room, self.is_low = output, max(self.room, size), False
        self.old_origins = self.remembered.size = 0
        if self.old is not None:
            self.top = self.old.start

    def layout(self, ignored: Any) -> bytes:
        """Before anything has run: the same for equal objects, wherever they lie, but for the `ignored` words."""
        start, addresses = cython.cast(Word, self.young.start), cython.declare(Addresses, ignored)
        size = cython.declare(Word, self.registers[_TOP] - start)
        both = bytearray(cython.cast(cython.p_char, start)[:size])
        both += cython.cast(cython.p_char, self.registers)[: 8 * self.register_count]
        words = cython.cast(Address, cython.cast(cython.p_char, both))
        self.relocate(words, size // 8, words + size // 8, start, 8, 0)
        for place in range(addresses.size):
            words[(addresses.items[place] - start) // 8] = 0
        del both[size : size + 8 * _GLOBALS]
        return bytes(both)

    def relocate(self, start: Any, size: int, registers: Any, old: int, new: int, clean: int) -> None:
        """Objects that were at the address `old` are to be at `new`, with that bit for being clean."""
        end, layout, count = start + size, self.layouts + self.layouts[0], cython.declare(Word, 1)
        fields = registers + _GLOBALS
        while True:
            for item in range(count if layout[2] else 0):
                for place in range(layout[2]):
                    word = fields + item * layout[1] + layout[3 + place]
                    if old <= word[0] < old + 8 * size:
                        word[0] += new - old
            if start == end:
                return
            fields, layout = start, self.layouts + self.layouts[1 + shape_in(start[0])]
            count = start[0] >> EXTRA_SHIFT if layout[0] else 1
            start[0] = start[0] & ~CLEAN | clean
            start += 1 + count * layout[1]
