cimport cython

from sim.compiled.bridge.heap cimport EXTRA_SHIFT, SHAPE_MASK, SHAPE_SHIFT, STATIC, Addresses, Address, Heap, Word, shape_in
from sim.compiled.bridge.plans cimport *


@cython.final
cdef class Unpacker:
    cdef Heap heap
    cdef Plan plan
    cdef Addresses pending
    cdef readonly Addresses shapes
    cdef readonly list things, cleaning
    cdef list strings, writes, loose
    cdef dict literals
    cdef object values
    cdef Py_ssize_t origins, cleanups
    cdef bint is_copying

    cdef object read(self, Type type_, Word* words)
    @cython.locals(atom=Atom, own=Word[512])
    cdef object read_anew(self, Type type_, Word* words)
    @cython.locals(item=Type)
    cdef object read_atom(self, Atom atom, Word* words)
    cdef object bytes_at(self, Word address)
    cdef object string(self, Word* start)
    @cython.locals(shape=Shape)
    cdef object thing_at(self, Word address)
    cdef int remember(self, thing, Word* start) except -1
    @cython.locals(field=Field)
    cdef Word word(self, Shape shape, Word* start, str name) except *
    @cython.locals(field=Field, buffer=Address, place=Word, shape_of_items=Shape)
    cdef list items(self, Shape shape, Word* start, list found)
    @cython.locals(field=Field, buffer=Address, entry=Atom, words=Address, key=Type, value=Type, flag=Type, shape_of_items=Shape)
    cdef object entries(self, Shape shape, Word* start, dict into)
    @cython.locals(field=Field)
    cdef dict state(self, Shape shape, Word* start, bint is_new)
    @cython.locals(shape=Shape, field=Field)
    cdef int fill(self, Word* start) except -1
