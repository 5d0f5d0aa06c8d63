"""SimPy's environment."""

import copyreg
import heapq
from collections.abc import Iterable
from typing import Any

import cython
import simpy.core
from cython.cimports.cpython.exc import PyErr_CheckSignals
from cython.cimports.sim.native.agenda import SCHEDULE, STEP, Agenda, Verdicts, defined, verdict
from cython.cimports.sim.native.cpython import READONLY, T_OBJECT_EX, PyDescr_NewMember, PyDict_GET_SIZE, PyMemberDef
from cython.cimports.sim.native.events import (
    SUCCEEDED,
    AllOf,
    AnyOf,
    Event,
    copy_of,
    is_native,
    is_stock,
    new_process,
    new_timeout,
)
from simpy.core import EmptySchedule, Infinity, StopSimulation

from sim.native.events import ORIGINALS, STOCK, register, state_of
from sim.native.tracebacks import run

TAKE_OVER: list[Any] = []  # if it holds a function, that runs each environment, and so may compile its processes

_SimPyEvent = cython.declare(object, ORIGINALS[Event])


class Environment(Agenda):
    """`_at_end_of_instant`, if it is set, is called whenever nothing more is due at the present time."""

    def __init__(self, initial_time: Any = 0) -> None:
        self._now, self._active_proc = initial_time, None
        if self.count or self.entries is not None:  # a model that starts itself again
            self.entries = self.ids = None
            self.held, self.size, self.room, self.count = [], 0, 0, 0

    @property
    def active_process(self) -> Any:
        return self._active_proc

    def timeout(self, delay: Any, value: Any = None) -> Any:
        return new_timeout(self, delay, value)

    def process(self, generator: Any) -> Any:
        return new_process(self, generator)

    def event(self) -> Any:
        if not is_stock(Event):
            return Event(self)
        event = cython.declare(Event, Event.__new__(Event))
        event.begin(self)
        return event

    def all_of(self, events: Iterable[Any]) -> Any:
        return AllOf(self, events)

    def any_of(self, events: Iterable[Any]) -> Any:
        return AnyOf(self, events)

    def schedule(self, event: Any, priority: Any = 1, delay: Any = 0) -> None:
        if type(priority) is int and -1000 < priority < 1000:
            self.insert(event, priority, delay)
        else:
            heapq.heappush(self._queue, (self._now + delay, priority, next(self._eid), event))

    def peek(self) -> Any:
        time = self.next_time()
        return Infinity if time is None else time

    def step(self) -> None:
        if not self.advance():
            raise EmptySchedule from None

    def _run_natively(self, until: Any = None) -> Any:
        self.attributes = -1
        if until is not None:
            if not isinstance(until, (Event, _SimPyEvent)):
                at = until if isinstance(until, int) else float(until)
                if at <= self.now:
                    raise ValueError(f"until ({at}) must be greater than the current simulation time")
                until = Event(self)
                until._ok, until._value = True, None
                self.schedule(until, 0, at - self.now)
            elif until.callbacks is None:
                return until.value
            until.callbacks.append(StopSimulation.callback)
        return self._run_somehow(until)

    def _run_somehow(self, until: Any) -> Any:
        taker = self._taker or (TAKE_OVER and TAKE_OVER[0])
        # A class that has used up CPython's tags counts as overriding, so look at it afresh.
        is_plain = taker and not (self.overridden() and (self.overrides or _overrides(type(self))))
        if is_plain and self.entries is None and self._active_proc is None:
            return taker(self, until)
        return self._step_to(until)

    def _step_to(self, until: Any) -> Any:
        steps = cython.declare(cython.uint, 0)
        try:
            while not self.stops_at_infinity or self.peek() < Infinity:
                if self.overridden() & STEP:
                    self.step()
                elif not self.advance():
                    break
                steps += 1
                if not steps & 1023:  # in case no Python code is running
                    PyErr_CheckSignals()
        except StopSimulation as stop:
            return stop.args[0]
        except EmptySchedule:
            pass
        if until is not None:
            assert not until.triggered
            raise RuntimeError(f'No scheduled events left but "until" event was not triggered: {until}') from None
        return None

    def _start_again(self, now: Any, due: list[tuple[Any, int, Any]]) -> None:
        """With these events, each at its time and priority."""
        self.entries = self.ids = None
        self.held, self.size, self.room = [], 0, 0
        for self._now, priority, event in due:
            self.insert(event, priority, 0)
        self._now = now

    def _run_while_finite(self) -> None:
        self.stops_at_infinity = True
        self._run_somehow(None)

    def overridden(self) -> int:
        """An instance can override a method only by getting another attribute."""
        if PyDict_GET_SIZE(self.own) != self.attributes or self.overrides:
            self.attributes = PyDict_GET_SIZE(self.own)
            self.overrides = ("schedule" in self.own) * SCHEDULE + ("step" in self.own) * STEP
        return self.overrides | verdict(_OVERRIDES, self)

    def advance(self) -> int:
        """Process the next event, and return whether there was one."""
        event = self.take()
        if event is None:
            return False
        if is_native(event) and cython.cast(Event, event).is_unlisted:
            self.process_plain(cython.cast(Event, event))
            cython.cast(Event, event).retire()
        else:
            self.process_any(event)
        if self._at_end_of_instant is not None and self.peek() > self._now:
            self._at_end_of_instant()
        return True

    def process_plain(self, event: Event) -> int:
        waiter, event.waiter, event.is_unlisted = event.waiter, None, False
        told = False
        try:
            if event.has_hook:
                event.has_hook = False
                event.run_hook()
            if waiter is not None:
                told = True
                cython.cast(Event, waiter).hear(event)
        except StopSimulation:
            event.listed = [] if told or waiter is None else [cython.cast(Event, waiter).callback()]
            self.schedule(event, -1)
            raise
        if event.outcome != SUCCEEDED and not event._ok and not event.is_defused:
            raise copy_of(event._value)
        return 0

    def process_any(self, event: Any) -> int:
        callbacks, event.callbacks = event.callbacks, None
        try:
            for callback in callbacks:
                callback(event)
        except StopSimulation:  # the rest will hear of it first thing in the next run
            event.callbacks = callbacks[callbacks.index(callback) + 1 :]
            self.schedule(event, -1)
            raise
        if not event._ok and not hasattr(event, "_defused"):
            raise copy_of(event._value)
        return 0

    @property
    def __class__(self) -> type:  # type: ignore[override]
        return ORIGINALS.get(type(self), type(self))

    @__class__.setter
    def __class__(self, cls: type) -> None:
        vars(object)["__class__"].__set__(self, cls)

    def __reduce_ex__(self, protocol: Any) -> Any:
        return copyreg.__newobj__, (self.__class__,), state_of(self)

    def __setstate__(self, state: dict[str, Any]) -> None:
        for name, value in state.items():
            setattr(self, name, value)


def _overrides(cls: type) -> int:
    changed = {name for name, member in STOCK[Environment].items() if defined(cls, name) is not member}
    if changed & {"__getattribute__", "__setattr__", "_queue", "_eid", "_now", "_active_proc"}:
        return SCHEDULE | STEP
    return bool(changed & {"schedule", "now", "active_process"}) * SCHEDULE + ("step" in changed) * STEP


_OVERRIDES = cython.declare(Verdicts, Verdicts(_overrides, SCHEDULE | STEP))
# A process reads the clock more often than anything else, and CPython reads a slot in line.
_clock = cython.declare(PyMemberDef, PyMemberDef(b"now", T_OBJECT_EX, offset_of_clock(Environment()), READONLY))
cython.cast(object, Environment).now = PyDescr_NewMember(Environment, cython.address(_clock))
cython.cast(object, Environment).run = run
register(Environment, simpy.core.Environment, "_now _queue _eid _active_proc")
