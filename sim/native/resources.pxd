cimport cython

from sim.native.events cimport Event, Reference

cdef enum Rule:  # by which a class of resources meets a put or a get
    OWN_TRIGGER
    OWN_RULE
    RESOURCE
    PREEMPTIVE
    CONTAINER
    STORE
    PRIORITY_STORE
    FILTER_STORE


cdef class Claim(Event):
    cdef public object resource, proc
    cdef bint is_put
    @cython.final
    cdef int join(self, resource, bint is_put) except -1
    @cython.final
    cdef int withdraw(self) except -1


cdef class Put(Claim):
    pass


cdef class Get(Claim):
    pass


cdef class Request(Put):
    cdef public object usage_since


cdef class Release(Get):
    cdef public object request


cdef class PriorityRequest(Request):
    cdef public object priority, preempt, time, key
    cdef object numeric_key  # the key that `numbers` holds
    cdef double[3] numbers
    @cython.final
    cdef int rank(self, resource, priority, preempt) except -1


cdef class ContainerPut(Put):
    cdef public object amount


cdef class ContainerGet(Get):
    cdef public object amount


cdef class StorePut(Put):
    cdef public object item


cdef class StoreGet(Get):
    pass


cdef class FilterStoreGet(StoreGet):
    cdef public object filter


@cython.locals(key=Reference, value=Reference)
cdef object field(resource, dict state, name, Py_ssize_t place)
cdef object queue_of(resource, dict state, bint is_put)
cdef object pop(items, Py_ssize_t place)
@cython.locals(place=Py_ssize_t)
cdef int order(one, other) except -2
@cython.locals(comparison=int)
cdef int sort(list queue) except -1
cdef bint may_preempt(claim, users) except -1
cdef dict state_in(resource)
cdef bint is_on_native(resource) except -1
cdef object time_in(env)
cdef int rule_of(resource, dict state, bint is_put) except -1
cdef int trigger(resource, dict state, bint is_put, cause) except -1
cdef bint meet_put(int rule, resource, dict state, Claim claim) except -1
cdef bint meet_get(int rule, resource, dict state, Claim claim) except -1
cdef bint has_room(items, capacity) except -1
cdef bint is_exact(number) except -1
cdef object positive(amount)
