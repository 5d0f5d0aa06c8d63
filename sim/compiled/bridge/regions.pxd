cimport cython

from sim.compiled.bridge.heap cimport Addresses, Word


@cython.final
cdef class Regions:
    cdef Addresses starts, ends
    cdef bytearray kept

    @cython.locals(one=cython.p_char, other=cython.p_char, size=Word, step=Word, spare=cython.char[512])
    cdef void exchange(self) noexcept
    cdef Word offset(self, Py_ssize_t number) noexcept
