cimport cython

from sim.compiled.bridge.heap cimport EXTRA_SHIFT, SHAPE_SHIFT, Address, Addresses, Heap, Word, shape_in
from sim.compiled.bridge.plans cimport *
from sim.compiled.bridge.regions cimport Regions


@cython.final
cdef class Packer:
    cdef Heap heap
    cdef Plan plan
    cdef dict addresses, hints
    cdef list pending
    cdef readonly list things, owners, marked
    cdef readonly Regions regions
    cdef Addresses foreign
    cdef public object on_keeping
    cdef readonly Py_ssize_t cleanups
    cdef bint is_copying

    @cython.locals(atom=Atom, own=Word[512])
    cdef int pack(self, value, Type type_, Word* words) except -1
    @cython.locals(item=Type)
    cdef bint pack_atom(self, value, Atom atom, Word* words) except -1
    cdef object items_of(self, value, Atom atom)
    cdef Word string(self, str text) except 0
    @cython.locals(shape=Shape, start=Address, field=Field)
    cdef Word address_of(self, thing, Type type_) except 0
    @cython.locals(shape=Shape)
    cdef Shape shape_for(self, thing, numbers)
    @cython.locals(field=Field)
    cdef int fill(self, Word* start, Shape shape, dict state) except -1
    cdef int fill_class(self, Word* start, Shape shape) except -1
    @cython.locals(shape=Shape, field=Field, start=Address)
    cdef int finish(self) except -1
    cdef dict state_of(self, thing, Shape shape)
    cdef object kind_of(self, thing, Shape shape)
