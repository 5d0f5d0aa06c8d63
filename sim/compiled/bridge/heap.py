"""The memory of a compiled run, its collector, and the way in and out of machine code.

New objects are young, and those that survive a collection are copied to the old space (Cheney, 1970; Ungar, 1984). That
happens only between events. No compiled function is running then, so the globals and the objects that came from Python
reach all that is alive, and nothing has to count references.
"""

import array
import contextlib
import mmap
from collections.abc import Callable
from typing import Any

import cython
from cython.cimports.cpython.mem import PyMem_Free, PyMem_Realloc
from cython.cimports.libc.setjmp import longjmp, setjmp

from sim.compiled.ir import layouts
from sim.compiled.ir.layouts import ARGUMENTS, COUNTDOWN, GLOBALS, LIMIT, MORE_MEMORY, SERVE, TOP, TRAPPED

YOUNG_BYTES, MOST_YOUNG_BYTES, OLD_BYTES = 1 << 19, 1 << 30, 1 << 23
GROWING_BYTES = 1 << 28
BITS = STATIC, CLEAN, SHAPE_SHIFT, EXTRA_SHIFT, SHAPE_MASK

_REMEMBER = cython.declare(Word, layouts.REMEMBER)
_ARGUMENTS = cython.declare(Word, ARGUMENTS)
_running = cython.declare(Heap, None)


class Space:
    """Pages that are never touched cost nothing."""

    def __init__(self, size: int) -> None:
        self.memory = mmap.mmap(-1, size, flags=mmap.MAP_PRIVATE)
        with contextlib.suppress(AttributeError, OSError):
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


class Heap:
    """A shape's layout is whether it is a buffer, the words and the references in an item, and their offsets."""

    def __init__(self) -> None:
        self.young = Space(MOST_YOUNG_BYTES)

    def open(self, registers: int, table: array.array, serve_site: Callable[[int], None]) -> None:  # type: ignore[type-arg]
        """`table` has where each layout begins, and first that of the globals.

        If `serve_site` raises, the run stops.
        """
        self.registers = cython.cast(Address, cython.cast(Word, registers))
        self.table, self.layouts = table, cython.cast(Address, cython.cast(Word, table.buffer_info()[0]))
        self.serve, self.failure = serve_site, None
        self.origins, self.remembered = Addresses(), Addresses()
        self.registers[SERVE] = cython.cast(Word, cython.cast(cython.p_void, serve))
        self._empty_young(YOUNG_BYTES)

    def close(self) -> None:
        if self.room > 16 * YOUNG_BYTES:
            self.young = Space(MOST_YOUNG_BYTES)
        self.old, self.serve, self.room = None, None, 0

    def _empty_young(self, size: int) -> None:
        self.registers[TOP] = cython.cast(Word, self.young.start)
        self.registers[LIMIT] = self.registers[TOP] + min(size, MOST_YOUNG_BYTES // 2)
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
        """Until the event in hand is over, when there will be a collection."""
        if self.registers[TOP] + YOUNG_BYTES > cython.cast(Word, self.young.end):
            raise MemoryError("one event takes a great deal of memory")
        self.registers[LIMIT], self.registers[COUNTDOWN], self.is_low = self.registers[TOP] + YOUNG_BYTES, 0, True
        self.room = max(self.room, self.registers[TOP] - cython.cast(Word, self.young.start))
        return 0

    def collect(self) -> None:
        used = cython.declare(Word, self.registers[TOP] - cython.cast(Word, self.young.start))
        kept, is_full = self.old, self.old is None or 8 * (self.old.end - self.top) < used
        self.low, self.high = cython.cast(Word, self.young.start), self.registers[TOP]
        before = cython.declare(Word, 0 if kept is None else 8 * (self.top - kept.start))
        if is_full:
            self.old = Space(max(OLD_BYTES, 4 * (used + before)) + (GROWING_BYTES if before else 0))
            self.top, self.remembered.size = self.old.start, 0
            self.low, self.high = 1, 2**63 - 1
        scanned, work = self.top, cython.declare(Word, 0)
        self.scan_with(self.layouts + self.layouts[0], self.registers + cython.cast(Word, GLOBALS))
        for place in range(0 if is_full else self.old_origins, self.origins.size):
            self.origins.items[place] = self.move(self.origins.items[place])
        for place in range(self.remembered.size):
            work += self.scan(cython.cast(Address, self.remembered.items[place]))
        while scanned < self.top:
            scanned += self.scan(scanned)
        if is_full:
            alive = cython.declare(Word, 8 * (self.top - self.old.start))
            is_growing = before and 2 * alive > before  # it keeps records, so collecting soon would free little
            room = cython.declare(Word, max(OLD_BYTES, 4 * alive) + (GROWING_BYTES if is_growing else 0))
            self.old.end = min(self.old.end, self.old.start + room // 8)
        self.remembered.size, self.old_origins = 0, self.origins.size
        self._empty_young(max(YOUNG_BYTES, 32 * work))  # so that going over a large buffer costs little for each event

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
            self.scan_with(layout, start + item * layout[1])
        return 1 + count * layout[1]

    def scan_with(self, layout: Any, start: Any) -> None:
        for place in range(layout[2]):
            start[layout[3 + place]] = self.move(start[layout[3 + place]])

    def enter(self, address: int, which: int) -> int:
        global _running
        _running = self
        entry, number = (
            cython.cast(Entry, cython.cast(cython.p_void, cython.cast(Word, address))),
            cython.cast(Word, which),
        )
        if setjmp(self.exit):
            return TRAPPED
        return entry(number)

    def answer(self, site: int) -> bool:
        try:
            if site == _REMEMBER:
                cython.cast(Address, self.registers[_ARGUMENTS])[0] &= ~CLEAN
                self.remembered.add(self.registers[_ARGUMENTS])
            elif site == MORE_MEMORY:
                self.make_room()
            else:
                self.serve(site)
        except BaseException as error:
            self.failure = error
            return False
        return True


def serve(site: int) -> None:
    """Compiled code calls this. Nothing of Python's is on the stack above `enter`, so it is safe to jump there."""
    global _running
    heap = cython.cast(cython.p_void, _running)  # the jump would skip letting go of a reference
    goes_on = cython.cast(Heap, heap).answer(site)
    _running = cython.cast(Heap, heap)  # another run may have had a turn
    if not goes_on:
        longjmp(cython.cast(Heap, heap).exit, 1)
