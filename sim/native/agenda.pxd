cimport cython
from cpython.object cimport Py_TYPE, PyTypeObject

cdef enum Overrides:  # of an environment
    SCHEDULE = 1  # or the clock
    STEP = 2

cdef enum:
    COUNT_BITS = 52  # of a rank, below the priority


cdef struct Entry:
    double time
    long long rank
    Py_ssize_t slot


@cython.final
cdef class Verdicts:
    cdef object judge, safe
    cdef dict known  # by the address of a class
    cdef unsigned int[64] tags
    cdef int[64] verdicts
    cdef int judge_now(self, type cls) except -1


cdef inline int verdict(Verdicts verdicts, thing) except -1:
    return verdict_on(verdicts, Py_TYPE(thing))

cdef inline int verdict_on(Verdicts verdicts, PyTypeObject* cls) except -1:
    cdef unsigned int tag = cls.tp_version_tag
    return verdicts.verdicts[tag & 63] if tag and verdicts.tags[tag & 63] == tag else verdicts.judge_now(<type>cls)


@cython.trashcan(True)  # for its subclasses, so that freeing a long chain of events does not overflow the stack
cdef class Referable:
    cdef object __weakref__
    cdef object unused  # without a field, Cython ignores that directive, which it does not take in a .py file


cdef class Agenda(Referable):
    cdef dict __dict__
    cdef public object _now, _active_proc  # just before the heap, by which `core` finds them
    cdef Entry* heap
    cdef Py_ssize_t size, room, attributes
    cdef long long count
    cdef list held
    cdef object own
    cdef object entries, ids
    cdef int overrides

    cdef int overridden(self) except -1
    @cython.locals(entry=Entry, overflow=cython.int)
    @cython.final
    cdef int insert(self, event, long long priority, delay) except -1
    @cython.final
    cdef int grow(self) except -1
    @cython.final
    cdef object take(self)
    @cython.final
    cdef object next_time(self)
    @cython.final
    cdef int expose(self) except -1


cdef bint precedes(Entry* one, Entry* other) noexcept
cdef void rise(Entry* heap, Py_ssize_t place, Entry entry) noexcept
cdef object defined(type cls, name)
