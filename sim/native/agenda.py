"""The clock, and the events that are due. They are kept as `heapq` would keep them, so `env._queue` can be shown."""

import functools
import heapq
import itertools
import math
import weakref
from collections.abc import Callable
from typing import Any

import cython
from cython.cimports.cpython.mem import PyMem_Free, PyMem_Realloc
from cython.cimports.cpython.number import PyNumber_Add
from cython.cimports.cpython.object import PyTypeObject
from cython.cimports.sim.native.cpython import PyLong_AsLongLongAndOverflow, PyObject_GenericGetDict, _PyType_Lookup


class Verdicts:
    """What `judge` says of each class. CPython gives a class a new tag whenever it or a base of it is changed.

    A class that keeps changing, as when it counts its instances, gets the verdict that is `safe` for any class.
    """

    def __init__(self, judge: Callable[[type], int], safe: int = 0) -> None:
        self.judge, self.safe, self.known = judge, safe, {}

    def judge_now(self, cls: type) -> int:
        defined(cls, "__init__")  # which makes CPython give it a tag, if it has any left
        tag = cython.cast(cython.pointer(PyTypeObject), cls).tp_version_tag
        key = cython.cast(object, cython.cast(cython.size_t, cython.cast(cython.p_void, cls)))
        if key not in self.known:
            self.known[key] = weakref.ref(cls, functools.partial(self.known.pop, key)), 0, self.safe, 0
        watcher, known_tag, judged, changes = self.known[key]
        if tag != known_tag:
            judged = self.judge(cls) if tag and changes < _MOST_CHANGES else self.safe
            self.known[key] = watcher, tag, judged, changes + 1
        self.tags[tag & 63], self.verdicts[tag & 63] = tag, judged
        return judged


def defined(cls: type, name: str) -> Any:
    """What the class or a base of it holds under `name`, or None."""
    found = _PyType_Lookup(cls, name)
    return cython.cast(object, found) if found else None


class Referable:
    """It can be weakly referenced. Cython cannot give one class both that and a `__dict__`."""


class Agenda(Referable):
    """A heap of C structs, while all times are plain numbers and nobody has asked for `_queue`; then SimPy's list."""

    def __cinit__(self) -> None:
        self.held = []  # each slot's event and time, where the garbage collector can see them
        self.own = PyObject_GenericGetDict(self, cython.NULL)

    def __dealloc__(self) -> None:
        PyMem_Free(self.heap)

    @property
    def _queue(self) -> Any:
        self.expose()
        return self.entries

    @_queue.setter
    def _queue(self, entries: Any) -> None:
        self.expose()
        self.entries = entries

    @property
    def _eid(self) -> Any:
        self.expose()
        return self.ids

    @_eid.setter
    def _eid(self, ids: Any) -> None:
        self.expose()
        self.ids = ids

    def _due(self) -> list[tuple[Any, int, int, Any]]:
        """A copy of `_queue`, which does not slow the environment down."""
        if self.entries is not None:
            return list(self.entries)
        due = []
        for place in range(self.size):
            entry = self.heap[place]
            priority = entry.rank >> COUNT_BITS
            due.append((self.held[entry.slot + 1], priority, entry.rank - priority * _RANKS, self.held[entry.slot]))
        return due

    def overridden(self) -> int:
        return 0

    @cython.boundscheck(False)
    @cython.wraparound(False)
    def insert(self, event: Any, priority: int, delay: Any) -> int:
        time = self._now
        if type(time) is float and type(delay) is float:
            time = cython.cast(cython.double, time) + cython.cast(cython.double, delay)
        elif delay is not _NO_DELAY or (type(time) is not float and type(time) is not int):
            time = PyNumber_Add(time, delay)  # Cython's own `+` makes -0.0 of 0 + -0.0
        entry.time = _NAN
        if type(time) is float:
            entry.time = time
        elif type(time) is int:
            whole = PyLong_AsLongLongAndOverflow(time, cython.address(overflow))
            if not overflow and -_RANKS < whole < _RANKS:
                entry.time = whole
        elif verdict(_NUMPY_NUMBERS, time) and -_RANKS < time < _RANKS:
            entry.time = time
        if entry.time != entry.time or self.entries is not None:
            self.expose()
            heapq.heappush(self.entries, (time, priority, next(self.ids), event))
            return 0
        if self.size == self.room:
            self.grow()
        entry.rank, entry.slot = priority * _RANKS + self.count, self.heap[self.size].slot
        self.held[entry.slot], self.held[entry.slot + 1] = event, time
        rise(self.heap, self.size, entry)
        self.size += 1
        self.count += 1
        return 0

    def grow(self) -> int:
        """The entries past the heap's end hold the free slots."""
        room = 2 * self.room + 16
        self.held += [None] * (2 * (room - self.room))
        heap = cython.cast(cython.pointer(Entry), PyMem_Realloc(self.heap, room * cython.sizeof(Entry)))
        if not heap:
            raise MemoryError
        for place in range(self.room, room):
            heap[place].slot = 2 * place
        self.heap, self.room = heap, room
        return 0

    @cython.boundscheck(False)
    @cython.wraparound(False)
    def take(self) -> Any:
        """Move the clock to the next event, and return that; or None."""
        if self.entries is not None:
            if not self.entries:
                return None
            self._now, _, _, event = heapq.heappop(self.entries)
            return event
        if not self.size:
            return None
        self.size -= 1
        heap, size = self.heap, self.size
        slot, last = heap[0].slot, heap[size]
        place, child = cython.declare(cython.Py_ssize_t, 0), cython.declare(cython.Py_ssize_t, 1)
        while child < size:
            child += child + 1 < size and not precedes(heap + child, heap + child + 1)
            heap[place] = heap[child]
            place, child = child, 2 * child + 1
        rise(heap, place, last)
        heap[size].slot = slot
        event, self._now = self.held[slot], self.held[slot + 1]
        self.held[slot] = None
        return event

    def next_time(self) -> Any:
        if self.entries is not None:
            return self.entries[0][0] if self.entries else None
        return self.held[self.heap[0].slot + 1] if self.size else None

    def expose(self) -> int:
        if self.entries is None:
            self.entries, self.ids = Agenda._due(self), itertools.count(self.count)
            self.held, self.size, self.room = [], 0, 0
        return 0


def precedes(one: Any, other: Any) -> bool:
    return (one.time < other.time) | ((one.time == other.time) & (one.rank < other.rank))


def rise(heap: Any, place: int, entry: Any) -> None:
    while place and precedes(cython.address(entry), heap + ((place - 1) >> 1)):
        heap[place] = heap[(place - 1) >> 1]
        place = (place - 1) >> 1
    heap[place] = entry


_MOST_CHANGES = 1000
_NO_DELAY = cython.declare(object, 0)
_RANKS = cython.declare(cython.longlong, 2**52)  # a float holds every integer up to that
_NAN = cython.declare(cython.double, math.nan)
_NUMPY_NUMBERS = cython.declare(
    Verdicts, Verdicts(lambda cls: cls.__module__ == "numpy" and cls.__name__ in ("float64", "int64", "int32"))
)


def versions_of(classes: list[type]) -> list[int]:
    """Each changes whenever its class does, and is 0 once CPython has no more to give."""
    for cls in classes:
        _PyType_Lookup(cython.cast(type, cls), "__init__")
    return [cython.cast(cython.pointer(PyTypeObject), cls).tp_version_tag for cls in classes]
