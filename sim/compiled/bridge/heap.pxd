cimport cython

ctypedef long long Word
ctypedef Word* Address

cdef extern from *:
    void prefetch "__builtin_prefetch"(const void* address) nogil

cdef enum:
    AHEAD = 12  # items of a buffer, for which memory is asked before it is needed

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
cdef class Image:
    cdef readonly bytes words
    cdef bytes registers, origins
    cdef Word start


@cython.final
cdef class Heap:
    cdef Space young, old, spare
    cdef Word* registers
    cdef Word* top
    cdef Word* layouts
    cdef Word old_origins, low, high, room, register_count, young_bytes, old_bytes, skipped
    cdef Addresses origins, remembered
    cdef object table
    cdef readonly bint is_low

    cdef void empty_young(self, Word size) noexcept
    cdef Word* allocate(self, Word words) except NULL
    cdef int make_room(self) except -1
    cdef int remember(self, Word address) except -1
    cpdef collect(self, bint is_full=*)
    cdef void move_back(self, Space space) noexcept
    cdef Word fetch(self, Word* start) noexcept
    cdef Word move(self, Word address) noexcept
    cdef Word scan(self, Word* start) noexcept
    cdef void scan_with(self, Word* layout, Word* start) noexcept
    cdef Image image_of(self, Word* start, Word size)
    cdef void relocate(self, Word* start, Word size, Word* registers, Word old, Word new, Word clean) noexcept
