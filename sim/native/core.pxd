cimport cython

from sim.native.agenda cimport Agenda
from sim.native.events cimport Event


cdef class Environment(Agenda):
    cdef public object _at_end_of_instant, _copied_out, _taker
    cdef bint stops_at_infinity
    cdef int overridden(self) except -1
    @cython.final
    cdef int advance(self) except -1
    @cython.final
    cdef int process_plain(self, Event event) except -1
    @cython.final
    cdef int process_any(self, event) except -1


cdef inline Py_ssize_t offset_of_clock(Agenda agenda) noexcept:
    return <char*>&agenda.heap - 2 * sizeof(void*) - <char*><void*>agenda
