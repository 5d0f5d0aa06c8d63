"""The events of SimPy's resources, and the rules by which they are met.

The resources themselves stay SimPy's own classes, with their state where subclasses and users expect it. `METHODS`
takes the place of their `request`, `release`, `put` and `get`. Wherever a hook has been overridden, it is called.
"""

import heapq
import operator
import types
from collections.abc import Callable
from typing import Any

import cython
from cython.cimports.cpython.dict import PyDict_Next
from cython.cimports.cpython.ref import Py_DECREF
from cython.cimports.cpython.version import PY_VERSION_HEX
from cython.cimports.libc.string import memmove
from cython.cimports.sim.native.agenda import SCHEDULE, Agenda, Verdicts, defined, verdict
from cython.cimports.sim.native.cpython import (
    Py_SET_SIZE,
    PyDictObject,
    PyObject_GC_IsTracked,
    PyObject_GC_Track,
    PyObject_GC_UnTrack,
    PyObject_GenericGetDict,
    PySequence_Fast_ITEMS,
    PyVarObject,
)
from cython.cimports.sim.native.events import (
    PENDING,
    Event,
    Reference,
    Spares,
    is_native,
    is_stock,
    keep_spare,
    new_event,
    wipe,
)
from simpy.resources import base, container, resource, store

from sim.native.events import ORIGINALS, register

_SortedQueue = cython.declare(object, resource.SortedQueue)
_sorted_append = cython.declare(object, resource.SortedQueue.append)
_requests = cython.declare(Spares)
_releases = cython.declare(Spares)
_key_of = cython.declare(object, operator.attrgetter("key"))
_any_item = cython.declare(object, store.FilterStoreGet.__init__.__defaults__[0])


class Claim(Event):
    """A put or a get. It waits in one of its resource's queues until it can be met."""

    def join(self, resource: Any, is_put: bool) -> int:
        state = state_in(resource)
        env = field(resource, state, "_env", 0)
        if self.env is None:
            self.begin(env)
        self.resource = resource
        if isinstance(env, Agenda) and not cython.cast(Agenda, env).overridden() & SCHEDULE:
            self.proc = cython.cast(Agenda, env)._active_proc
        else:
            self.proc = env.active_process
        if not self.is_plain:
            for name in ("resource", "proc", "request", "amount", "item", "filter"):
                self.show(name)
        self.add_hook()
        queue = queue_of(resource, state, is_put)
        is_sorted = type(queue) is _SortedQueue and verdict(_SORTS_PLAINLY, queue) and queue.maxlen is None
        if not (type(queue) is list or is_sorted):
            queue.append(self)
            return trigger(resource, state, is_put, None)
        rule = rule_of(resource, state, is_put)
        if len(cython.cast(list, queue)) or not self.is_plain or rule not in (RESOURCE, CONTAINER, STORE):
            cython.cast(list, queue).append(self)
            if is_sorted:
                sort(cython.cast(list, queue))
            return trigger(resource, state, is_put, None)
        # Most claims are met at once, and by a rule that does not look at the queue.
        meet_put(rule, resource, state, self) if is_put else meet_get(rule, resource, state, self)
        if self._value is PENDING:
            cython.cast(list, queue).append(self)
        return 0

    def hook(self) -> Any:
        return self.resource._trigger_get if self.is_put else self.resource._trigger_put

    def run_hook(self) -> int:
        return trigger(self.resource, state_in(self.resource), not self.is_put, self)

    def withdraw(self) -> int:
        if not self.is_plain:
            self.cancel()
        elif self._value is PENDING:
            (self.resource.put_queue if self.is_put else self.resource.get_queue).remove(self)
        return 0

    def cancel(self) -> None:
        if not self.triggered:
            (self.resource.put_queue if isinstance(self, Put) else self.resource.get_queue).remove(self)

    def __enter__(self) -> "Claim":
        return self

    def __exit__(self, exc_type: Any, exc_value: Any, traceback: Any) -> None:
        self.withdraw()

    @classmethod
    def __class_getitem__(cls, item: Any) -> Any:
        return types.GenericAlias(cls, item)


class Put(Claim):
    def __cinit__(self) -> None:
        self.is_put = True

    def __init__(self, resource: Any) -> None:
        super().__init__(resource._env)
        self.join(resource, True)


class Get(Claim):
    def __init__(self, resource: Any) -> None:
        super().__init__(resource._env)
        self.join(resource, False)


class Request(Put):
    def __exit__(self, exc_type: Any, exc_value: Any, traceback: Any) -> None:
        self.withdraw()
        if exc_type is not GeneratorExit:
            self.resource.release(self)


class Release(Get):
    def __init__(self, resource: Any, request: Any) -> None:
        self.request = request
        super().__init__(resource)

    def retire(self) -> int:
        if type(self) is Release and wipe(self):
            request, self.request, self.resource, self.proc = self.request, None, None, None
            if type(request) is Request and wipe(cython.cast(Request, request)):
                cython.cast(Request, request).resource = cython.cast(Request, request).proc = None
                cython.cast(Request, request).usage_since = None
                keep_spare(cython.cast(Request, request), cython.address(_requests))
            keep_spare(self, cython.address(_releases))
        return 0


class PriorityRequest(Request):
    def __init__(self, resource: Any, priority: Any = 0, preempt: Any = True) -> None:
        self.rank(resource, priority, preempt)
        super().__init__(resource)

    def rank(self, resource: Any, priority: Any, preempt: Any) -> int:
        self.priority, self.preempt, self.time = priority, preempt, time_in(resource._env)
        if is_stock(type(self)):
            self.key = priority, self.time, not preempt
            if is_exact(priority) and is_exact(self.time):
                self.numeric_key = self.key
                self.numbers[0], self.numbers[1], self.numbers[2] = priority, self.time, not preempt
        else:  # a subclass may make any of them a property
            own = cython.cast(object, self)
            own.priority, own.preempt, own.time = priority, preempt, self.time
            own.key = own.priority, own.time, not own.preempt
        return 0


class ContainerPut(Put):
    def __init__(self, container: Any, amount: Any) -> None:
        self.amount = positive(amount)
        super().__init__(container)


class ContainerGet(Get):
    def __init__(self, container: Any, amount: Any) -> None:
        self.amount = positive(amount)
        super().__init__(container)


class StorePut(Put):
    def __init__(self, store: Any, item: Any) -> None:
        self.item = item
        super().__init__(store)


class StoreGet(Get):
    pass


class FilterStoreGet(StoreGet):
    def __init__(self, resource: Any, filter: Callable[[Any], bool] = _any_item) -> None:
        self.filter = filter
        super().__init__(resource)


def state_in(resource: Any) -> Any:
    """Its `__dict__`, or None if its class keeps anything of SimPy's elsewhere."""
    if not verdict(_RULES, resource):
        return None
    state = cython.cast(dict, PyObject_GenericGetDict(resource, cython.NULL))
    if PY_VERSION_HEX < 0x030D0000 and cython.cast(cython.pointer(PyDictObject), state).ma_values:
        # CPython reads attributes slowly from a dict that it has had to make, while that shares its keys.
        items = list(state.items())
        state.clear()
        state.update(items)
        # The garbage collector closes unfinished processes in order of age, if it finds the queues after their dict.
        for _, value in items:
            if isinstance(value, list) and PyObject_GC_IsTracked(value):
                PyObject_GC_UnTrack(cython.cast(cython.p_void, value))
                PyObject_GC_Track(cython.cast(cython.p_void, value))
    return state


def field(resource: Any, state: Any, name: str, place: int) -> Any:
    """`place` is where SimPy's constructor puts it in the `state`."""
    if state is not None:
        if PyDict_Next(state, cython.address(place), cython.address(key), cython.address(value)):
            if key == cython.cast(Reference, name):
                return cython.cast(object, value)
    return getattr(resource, name)


def queue_of(resource: Any, state: Any, is_put: bool) -> Any:
    return field(resource, state, "put_queue", 2) if is_put else field(resource, state, "get_queue", 3)


def pop(items: Any, place: int) -> Any:
    """A list keeps its memory, which it would otherwise give back and ask for again with every customer."""
    if type(items) is not list and type(items) is not _SortedQueue or not 0 <= place < len(cython.cast(list, items)):
        return items.pop(place)
    first, size = PySequence_Fast_ITEMS(items) + place, len(cython.cast(list, items)) - 1
    item = cython.cast(object, first[0])
    memmove(first, first + 1, (size - place) * cython.sizeof(Reference))
    Py_SET_SIZE(cython.cast(cython.pointer(PyVarObject), items), size)
    Py_DECREF(item)
    return item


def is_exact(number: Any) -> bool:
    """Whether it is a number that compares as its nearest float does."""
    return (
        number == number if type(number) is float else type(number) is int and -1_000_000_000 < number < 1_000_000_000
    )


def order(one: Any, other: Any) -> int:
    """Of the keys of two requests: -1, 0 or 1; or 2 if it takes Python to compare them."""
    if not (type(one) is PriorityRequest and type(other) is PriorityRequest):
        return 2
    first, second = cython.cast(PriorityRequest, one), cython.cast(PriorityRequest, other)
    if first.key is not first.numeric_key or second.key is not second.numeric_key:
        return 2
    for place in range(3):
        if first.numbers[place] != second.numbers[place]:
            return -1 if first.numbers[place] < second.numbers[place] else 1
    return 0


def sort(queue: list[Any]) -> int:
    """Usually all but the newcomer are in order, but a model may have changed a key."""
    last = len(queue) - 1
    for place in range(last - 1):
        if order(queue[place], queue[place + 1]) > 0:
            queue.sort(key=_key_of)
            return 0
    while last and (comparison := order(queue[last - 1], queue[last])) == 1:
        items = PySequence_Fast_ITEMS(queue)
        items[last - 1], items[last] = items[last], items[last - 1]
        last -= 1
    if last and comparison == 2:
        queue.sort(key=_key_of)
    return 0


def may_preempt(claim: Any, users: Any) -> bool:
    for user in users:
        if order(user, claim) > 0:
            return True
    return not users


def time_in(env: Any) -> Any:
    is_known = isinstance(env, Agenda) and not cython.cast(Agenda, env).overridden() & SCHEDULE
    return cython.cast(Agenda, env)._now if is_known else env.now


def rule_of(resource: Any, state: Any, is_put: bool) -> int:
    if state is None:
        return OWN_TRIGGER
    rules = verdict(_RULES, resource)
    rule = (rules if is_put else rules >> 4) & 15
    if len(state) == rules >> 8:  # no attribute but SimPy's
        return rule
    if ("_trigger_put" if is_put else "_trigger_get") in state:
        return OWN_TRIGGER
    return OWN_RULE if rule and ("_do_put" if is_put else "_do_get") in state else rule


def trigger(resource: Any, state: Any, is_put: bool, cause: Any) -> int:
    """Go through a queue, meeting what can be met, until the rule says to stop."""
    rule = rule_of(resource, state, is_put)
    if rule == OWN_TRIGGER:
        (resource._trigger_put if is_put else resource._trigger_get)(cause)
        return 0
    queue, place = queue_of(resource, state, is_put), cython.declare(cython.Py_ssize_t, 0)
    is_list = type(queue) is list or type(queue) is _SortedQueue
    while place < (len(cython.cast(list, queue)) if is_list else len(queue)):
        event = cython.cast(list, queue)[place] if is_list else queue[place]
        is_claim = isinstance(event, Claim) and cython.cast(Claim, event).is_plain
        if is_claim and rule != OWN_RULE:
            if is_put:
                goes_on = meet_put(rule, resource, state, cython.cast(Claim, event))
            else:
                goes_on = meet_get(rule, resource, state, cython.cast(Claim, event))
        else:
            goes_on = bool(resource._do_put(event) if is_put else resource._do_get(event))
            queue = queue_of(resource, state, is_put)
            is_list = type(queue) is list or type(queue) is _SortedQueue
        if cython.cast(Claim, event)._value is PENDING if is_claim else not event.triggered:
            place += 1
        elif (removed := pop(queue, place)) is not event and removed != event:
            raise RuntimeError(f"{'Put' if is_put else 'Get'} queue invariant violated")
        if not goes_on:
            break
    return 0


def meet_put(rule: int, resource: Any, state: Any, claim: Claim) -> bool:
    capacity = field(resource, state, "_capacity", 1)
    if rule in (RESOURCE, PREEMPTIVE) and isinstance(claim, Request):
        users = field(resource, state, "users", 4)
        if has_room(users, capacity):
            users.append(claim)
            cython.cast(Request, claim).usage_since = time_in(claim.env)
            claim.finish(None)
        elif rule == PREEMPTIVE and may_preempt(claim, users):
            resource._do_put(claim)
        return False
    if rule == CONTAINER and isinstance(claim, ContainerPut):
        level, amount = field(resource, state, "_level", 4), cython.cast(ContainerPut, claim).amount
        if not capacity - level >= amount:
            return False
        level += amount
        state["_level"] = level
        claim.finish(None)
        return True
    if rule in (STORE, PRIORITY_STORE) and isinstance(claim, StorePut):
        items = field(resource, state, "items", 4)
        if has_room(items, capacity):
            if rule == STORE:
                items.append(cython.cast(StorePut, claim).item)
            else:
                heapq.heappush(items, cython.cast(StorePut, claim).item)
            claim.finish(None)
        return False
    return bool(resource._do_put(claim))


def meet_get(rule: int, resource: Any, state: Any, claim: Claim) -> bool:
    if rule == RESOURCE and isinstance(claim, Release):
        users, request = field(resource, state, "users", 4), cython.cast(Release, claim).request
        for place in range(len(cython.cast(list, users)) if type(users) is list else 0):
            user = cython.cast(list, users)[place]
            if user is request:
                pop(users, place)
                break
            if not is_native(user):
                return bool(resource._do_get(claim))
        else:
            if type(users) is not list or not is_native(request):
                return bool(resource._do_get(claim))
        claim.finish(None)
        return False
    if rule == CONTAINER and isinstance(claim, ContainerGet):
        level, amount = field(resource, state, "_level", 4), cython.cast(ContainerGet, claim).amount
        if not level >= amount:
            return False
        level -= amount
        state["_level"] = level
        claim.finish(None)
        return True
    if rule in (STORE, PRIORITY_STORE):
        items = field(resource, state, "items", 4)
        if items:
            claim.finish(pop(items, 0) if rule == STORE else heapq.heappop(items))
        return False
    if rule == FILTER_STORE and isinstance(claim, FilterStoreGet):
        for item in field(resource, state, "items", 4):
            if cython.cast(FilterStoreGet, claim).filter(item):
                resource.items.remove(item)
                claim.finish(item)
                break
        return True
    return bool(resource._do_get(claim))


def has_room(items: Any, capacity: Any) -> bool:
    if type(capacity) is float:
        return len(items) < cython.cast(cython.double, capacity)
    return bool(len(items) < capacity)


def positive(amount: Any) -> Any:
    if amount <= 0:
        raise ValueError(f"amount(={amount}) must be > 0.")
    return amount


def is_on_native(resource: Any) -> bool:
    return isinstance(field(resource, state_in(resource), "_env", 0), Agenda)


@cython.binding(True)
def request(resource: Any) -> Any:
    if not (is_stock(Request) and is_on_native(resource)):
        return _class_for(resource, Request)(resource)
    claim = cython.cast(Request, new_event(Request, cython.address(_requests)))
    claim.join(resource, True)
    return claim


@cython.binding(True)
def priority_request(resource: Any, priority: Any = 0, preempt: Any = True) -> Any:
    if not (is_stock(PriorityRequest) and is_on_native(resource)):
        return _class_for(resource, PriorityRequest)(resource, priority, preempt)
    claim = cython.declare(PriorityRequest, PriorityRequest.__new__(PriorityRequest))
    claim.rank(resource, priority, preempt)
    claim.join(resource, True)
    return claim


@cython.binding(True)
def release(resource: Any, request: Any) -> Any:
    if not (is_stock(Release) and (is_native(request) or is_on_native(resource))):
        return _class_for(resource, Release)(resource, request)
    claim = cython.cast(Release, new_event(Release, cython.address(_releases)))
    claim.request = request
    claim.join(resource, False)
    return claim


@cython.binding(True)
def container_put(container: Any, amount: Any) -> Any:
    if not (is_stock(ContainerPut) and is_on_native(container)):
        return _class_for(container, ContainerPut)(container, amount)
    claim = cython.declare(ContainerPut, ContainerPut.__new__(ContainerPut))
    claim.amount = positive(amount)
    claim.join(container, True)
    return claim


@cython.binding(True)
def container_get(container: Any, amount: Any) -> Any:
    if not (is_stock(ContainerGet) and is_on_native(container)):
        return _class_for(container, ContainerGet)(container, amount)
    claim = cython.declare(ContainerGet, ContainerGet.__new__(ContainerGet))
    claim.amount = positive(amount)
    claim.join(container, False)
    return claim


@cython.binding(True)
def store_put(store: Any, item: Any) -> Any:
    if not (is_stock(StorePut) and is_on_native(store)):
        return _class_for(store, StorePut)(store, item)
    claim = cython.declare(StorePut, StorePut.__new__(StorePut))
    claim.item = item
    claim.join(store, True)
    return claim


@cython.binding(True)
def store_get(resource: Any) -> Any:
    if not (is_stock(StoreGet) and is_on_native(resource)):
        return _class_for(resource, StoreGet)(resource)
    claim = cython.declare(StoreGet, StoreGet.__new__(StoreGet))
    claim.join(resource, False)
    return claim


@cython.binding(True)
def filter_store_get(resource: Any, filter: Callable[[Any], bool] = _any_item) -> Any:
    if not (is_stock(FilterStoreGet) and is_on_native(resource)):
        return _class_for(resource, FilterStoreGet)(resource, filter)
    claim = cython.declare(FilterStoreGet, FilterStoreGet.__new__(FilterStoreGet))
    claim.filter = filter
    claim.join(resource, False)
    return claim


@cython.cfunc
def _class_for(resource: Any, cls: Any) -> Any:
    """A resource in one of SimPy's own environments gets SimPy's own events."""
    return cls if is_on_native(resource) else ORIGINALS.get(cls, cls)


def _count(resource: Any) -> int:
    return len(resource.users)


METHODS = {
    (base.BaseResource, "capacity"): property(operator.attrgetter("_capacity"), doc=base.BaseResource.capacity.__doc__),
    (container.Container, "level"): property(operator.attrgetter("_level"), doc=container.Container.level.__doc__),
    (resource.Resource, "count"): property(_count, doc=resource.Resource.count.__doc__),
    (resource.Resource, "request"): request,
    (resource.Resource, "release"): release,
    (resource.PriorityResource, "request"): priority_request,
    (resource.PriorityResource, "release"): release,
    (container.Container, "put"): container_put,
    (container.Container, "get"): container_get,
    (store.Store, "put"): store_put,
    (store.Store, "get"): store_get,
    (store.FilterStore, "get"): filter_store_get,
}
_STOCK_RULES = {
    resource.Resource._do_put: RESOURCE,
    resource.Resource._do_get: RESOURCE,
    resource.PreemptiveResource._do_put: PREEMPTIVE,
    container.Container._do_put: CONTAINER,
    container.Container._do_get: CONTAINER,
    store.Store._do_put: STORE,
    store.Store._do_get: STORE,
    store.PriorityStore._do_put: PRIORITY_STORE,
    store.PriorityStore._do_get: PRIORITY_STORE,
    store.FilterStore._do_get: FILTER_STORE,
}
_STOCK_MEMBERS = {name: defined(base.BaseResource, name) for name in ("_trigger_put", "_trigger_get", "capacity")}
_FIELDS = "_env", "_capacity", "_level", "put_queue", "get_queue", "users", "items"


def _rules(cls: type) -> int:
    """That for puts, that for gets × 16, and the number of its fields × 256; or 0 if it hides a field."""
    if not issubclass(cls, base.BaseResource) or any(defined(cls, name) is not None for name in _FIELDS):
        return 0
    if any(defined(cls, name) is not defined(object, name) for name in ("__getattribute__", "__setattr__")):
        return 0
    changed = {name for name, member in _STOCK_MEMBERS.items() if defined(cls, name) is not member}
    changed -= {"capacity"} if defined(cls, "capacity") is METHODS[base.BaseResource, "capacity"] else set()
    put, get = (_STOCK_RULES.get(defined(cls, name), OWN_RULE) for name in ("_do_put", "_do_get"))
    if put in (RESOURCE, PREEMPTIVE) and ("capacity" in changed or (put == PREEMPTIVE and not _inherits_plainly(cls))):
        put = OWN_RULE
    return (
        256 * (5 + issubclass(cls, resource.Resource))
        + ("_trigger_put" not in changed) * put
        + 16 * ("_trigger_get" not in changed) * get
    )


def _inherits_plainly(cls: type) -> bool:
    """A preemptive resource passes each request on, to whichever class comes next."""
    return _STOCK_RULES.get(super(resource.PreemptiveResource, cls)._do_put) == RESOURCE


_SORTS_PLAINLY = cython.declare(Verdicts, Verdicts(lambda cls: defined(cls, "append") is _sorted_append))
_RULES = cython.declare(Verdicts, Verdicts(_rules))
register(Put, base.Put, "resource proc")
register(Get, base.Get, "resource proc")
register(Request, resource.Request, "usage_since")
register(Release, resource.Release, "request")
register(PriorityRequest, resource.PriorityRequest, "priority preempt time key")
register(ContainerPut, container.ContainerPut, "amount")
register(ContainerGet, container.ContainerGet, "amount")
register(StorePut, store.StorePut, "item")
register(StoreGet, store.StoreGet)
register(FilterStoreGet, store.FilterStoreGet, "filter")
