cimport cython

cdef bint is_plain(generator) except -1
cdef bint is_number(value) except -1
cdef bint is_small(value) except -1
cdef double draw(generator) except -1
cdef long long below(generator, long long count) except -1
cdef double standard_normal(generator) except? -1
cdef double standard_gamma(generator, double shape) except -1
cdef object as_written(name, tuple arguments)
