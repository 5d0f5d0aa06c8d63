cimport cython

from sim.compiled.bridge.heap cimport Word

cdef enum:  # as in `ir.layouts`, which a test checks
    SINGLE = 0
    REFERENCE = 1
    TAGGED = 2
    INTEGER = 0
    FLOAT = 1
    NUMPY = 2
    CONSTANT = 3
    OBJECT = 4
    SIGNAL = 5
    TUPLE = 6
    RANGE = 7
    SLICE = 8
    METHOD = 9
    CLOSURE = 10
    KEYWORDS = 11
    PASSING = 12
    MOST_WORDS = 512


@cython.final
cdef class Atom:
    cdef Word tag
    cdef int sort
    cdef bytes words
    cdef object reference, things, found, detail
    cdef list items
    cdef bint is_found, is_missing
    cdef object target(self)


@cython.final
cdef class Type:
    cdef int mode
    cdef Py_ssize_t size, references
    cdef list atoms
    cdef set shapes
    cdef bint has_signal


@cython.final
cdef class Field:
    cdef readonly str name
    cdef Type type
    cdef Py_ssize_t offset
    cdef readonly bint may_be_unset, is_written, is_own, is_foreign


@cython.final
cdef class Shape:
    cdef readonly object cls, kind, name
    cdef public object mirror
    cdef object references, things
    cdef readonly list fields
    cdef dict named
    cdef readonly bint is_buffer, is_event, is_changed, is_found, has_stamps, has_regions, is_marked
    cdef readonly Py_ssize_t size, node, number
    cdef unsigned int version  # of the class whose members it holds
    cdef int find(self) except -1


@cython.final
cdef class Plan:
    cdef readonly list types, shapes, holders, event_shapes
    cdef readonly object table
    cdef readonly bint shares_values
