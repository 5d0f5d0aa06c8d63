cimport cython
from cpython.object cimport Py_TYPE, PyObject, PyTypeObject

from sim.native.agenda cimport Agenda, Referable, Verdicts, verdict_on
from sim.native.cpython cimport Layout, PyDict_GET_SIZE

cdef enum Outcome:
    UNDECIDED
    SUCCEEDED
    FAILED

cdef enum Faithfulness:  # of a class of events
    SAME_MEMBERS = 1
    SAME_CONSTRUCTOR = 2

ctypedef PyObject* Reference

cdef enum:
    MOST_SPARES = 64

cdef struct Spares:
    Reference[MOST_SPARES] events
    int count

cdef Verdicts FAITHFULNESS
cdef object PENDING


cdef class Event(Referable):
    cdef dict __dict__
    cdef public object env, _value
    cdef object waiter, listed
    cdef char outcome, is_defused, is_plain, is_unlisted, has_hook

    @cython.final
    cdef inline int begin(self, env) except -1
    @cython.final
    cdef int show(self, name) except -1
    @cython.final
    cdef inline int add_hook(self) except -1
    cdef object hook(self)
    cdef int run_hook(self) except -1
    cdef int retire(self) except -1
    @cython.final
    cdef object list_callbacks(self)
    @cython.final
    cdef inline bint is_processed(self) noexcept
    @cython.final
    cdef int tell(self, Event waiter) except -1
    cdef object callback(self)
    cdef int hear(self, event) except -1
    @cython.final
    cdef int finish(self, value) except -1


cdef class Timeout(Event):
    cdef public object _delay
    @cython.final
    cdef int start(self, env, delay, value) except -1


cdef class Initialize(Event):
    @cython.final
    cdef int start(self, env, process) except -1


cdef class Interruption(Event):
    cdef public object process


cdef class Process(Event):
    cdef public object _generator, _target
    @cython.final
    cdef int start(self, env, generator) except -1
    @cython.locals(result=Reference)
    cdef int hear(self, event) except -1
    @cython.final
    cdef int end(self, bint succeeded, value) except -1


cdef class ConditionValue(Referable):
    cdef dict __dict__
    cdef public object events


cdef class Condition(Event):
    cdef public object _evaluate, _events
    cdef public Py_ssize_t _count
    @cython.final
    cdef int start(self, env, evaluate, events) except -1
    cdef int hear(self, event) except -1
    @cython.final
    cdef int stop_listening(self) except -1
    @cython.final
    cdef int populate(self, value) except -1


cdef class AllOf(Condition):
    pass


cdef class AnyOf(Condition):
    pass


cdef inline bint is_native(event) noexcept:
    return isinstance(event, Event) and (<Event>event).is_plain

cdef inline bint is_bare(Event event) noexcept:
    """Whether it has neither a weak reference nor an attribute of the user's."""
    cdef Layout* layout = <Layout*>Py_TYPE(event)
    cdef char* start = <char*><void*>event
    return (
        layout.tp_weaklistoffset > 0 and layout.tp_dictoffset > 0
        and not (<Reference*>(start + layout.tp_weaklistoffset))[0]
        and not PyDict_GET_SIZE(<object>(<Reference*>(start + layout.tp_dictoffset))[0])
    )

cdef inline bint is_stock(type cls) except -1:
    return verdict_on(FAITHFULNESS, <PyTypeObject*>cls) == SAME_MEMBERS | SAME_CONSTRUCTOR

cdef int schedule(env, event, long long priority, delay) except -1
cdef object copy_of(error)
cdef object new_timeout(env, delay, value)
cdef object new_process(env, generator)
cdef object new_condition(type cls, env, evaluate, events)
cdef object new_event(type cls, Spares* spares)
cdef bint wipe(Event event) noexcept
cdef void keep_spare(Event event, Spares* spares) noexcept
