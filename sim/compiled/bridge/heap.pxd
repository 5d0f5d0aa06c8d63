cimport cython
from libc.setjmp cimport jmp_buf

ctypedef long long Word
ctypedef Word* Address
ctypedef Word (*Entry)(Word) noexcept

cdef enum:  # as in `ir.layouts`, which a test checks
    STATIC = 2
    CLEAN = 4
    SHAPE_SHIFT = 3
    EXTRA_SHIFT = 21
    SHAPE_MASK = 262143


cdef inline Word shape_in(Word header) noexcept:
    return header >> SHAPE_SHIFT & SHAPE_MASK


@cython.final
cdef class Space:
    cdef object memory
    cdef Word* start
    cdef Word* end


@cython.final
cdef class Addresses:
    cdef Word* items
    cdef Py_ssize_t size, room
    cdef int add(self, Word address) except -1


@cython.final
cdef class Heap:
    cdef Space young, old
    cdef Word* registers
    cdef Word* top
    cdef Word* layouts
    cdef jmp_buf exit
    cdef Word old_origins, low, high, room
    cdef Addresses origins, remembered
    cdef object table, serve
    cdef public object failure
    cdef public bint is_low

    cdef Word* allocate(self, Word words) except NULL
    cdef int make_room(self) except -1
    cdef Word move(self, Word address) noexcept
    cdef Word scan(self, Word* start) noexcept
    cdef void scan_with(self, Word* layout, Word* start) noexcept
    cdef bint answer(self, Word site) noexcept


cdef void serve(Word site) noexcept
