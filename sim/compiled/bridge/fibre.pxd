cimport cython
from libc.setjmp cimport jmp_buf

from sim.compiled.bridge.heap cimport Address, Heap, Word
from sim.compiled.bridge.regions cimport Regions

cdef extern from *:
    void* alloca "__builtin_alloca"(size_t size) nogil

ctypedef Word (*Entry)(Word) noexcept


@cython.final
cdef class Fibre:
    cdef readonly Heap heap
    cdef Regions shared
    cdef Entry entry
    cdef Word* home
    cdef Word* live
    cdef Word words, status, left, turn, depth
    cdef char* base
    cdef char* beyond
    cdef bytearray stack
    cdef jmp_buf exit, inside
    cdef object serve
    cdef readonly object registers
    cdef public object failure
    cdef public Word events

    cpdef int enter(self, Word which) except -1
    cpdef int advance(self, Word events) except -1
    cdef void move_registers(self, Word* target, Word first) noexcept
    cpdef void exchange(self) noexcept
    cdef bint answer(self, Word site) noexcept
    cdef bint keep_stack(self) noexcept


cdef void serve(Word site) noexcept
