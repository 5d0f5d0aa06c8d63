"""SimPy's events.

An event's callbacks are nearly always a hook of its own and one waiting process or condition, so it has fields for
those, and makes the list only if it is asked for. That is for `plain` events. Any other, such as one of a subclass that
overrides something, or one of SimPy's own, is handled through its attributes as SimPy would handle it.
"""

import copyreg
from collections.abc import Callable, Iterator
from types import WrapperDescriptorType
from typing import Any

import cython
import simpy.events
from cython.cimports.cpython.ref import Py_DECREF, Py_INCREF
from cython.cimports.sim.native.agenda import SCHEDULE, Agenda, Referable, Verdicts, defined, verdict
from cython.cimports.sim.native.cpython import (
    Py_REFCNT,
    PyGen_CheckExact,
    PyIter_Send,
    PyObject_GC_Track,
    PyObject_GC_UnTrack,
)
from simpy.exceptions import Interrupt

PENDING = simpy.events.PENDING
ORIGINALS: dict[type, type] = {}  # the class of SimPy's that each of these passes for, while SimPy has its own
COUNTERPARTS: dict[type, type] = {}  # the same, for good
STOCK: dict[type, dict[str, Any]] = {}  # the members that each was built with

_SimPyCondition = cython.declare(object, simpy.events.Condition)
_timeouts = cython.declare(Spares)
_initializations = cython.declare(Spares)


class Event(Referable):
    def __cinit__(self) -> None:
        self._value = PENDING

    def __init__(self, env: Any) -> None:
        self.begin(env)

    def begin(self, env: Any) -> int:
        if self.is_unlisted or self.listed is not None:  # it is being used again
            self.waiter, self.listed, self.has_hook = None, None, False
        self.env, self.is_unlisted = env, True
        self.is_plain = verdict(FAITHFULNESS, self) & SAME_MEMBERS
        return 0 if self.is_plain else self.show("env")

    def show(self, name: str) -> int:
        """Set the attribute too, if a subclass hides the field, as by `env = None`."""
        for cls in type(self).__mro__:
            if cls in STOCK and name in STOCK[cls]:
                if defined(type(self), name) is not STOCK[cls][name]:
                    setattr(self, name, STOCK[cls][name].__get__(self))
                break
        return 0

    def add_hook(self) -> int:
        if self.is_unlisted:
            self.has_hook = True
        else:
            self.listed.append(self.hook())
        return 0

    def hook(self) -> Any:
        """The callback that `run_hook` stands for."""

    def run_hook(self) -> int:
        return 0

    def retire(self) -> int:
        """Called once it has been processed."""
        if type(self) is Timeout and wipe(self):
            keep_spare(self, cython.address(_timeouts))
        elif type(self) is Initialize and wipe(self):
            keep_spare(self, cython.address(_initializations))
        return 0

    def callback(self) -> Any:
        """The callback that `hear` stands for."""

    def hear(self, event: Any) -> int:
        """Told of an event that this one waits for."""
        return 0

    def list_callbacks(self) -> Any:
        if self.is_unlisted:
            self.listed = [self.hook()] if self.has_hook else []
            if self.waiter is not None:
                self.listed.append(cython.cast(Event, self.waiter).callback())
            self.is_unlisted, self.has_hook, self.waiter = False, False, None
        return self.listed

    def is_processed(self) -> bool:
        return not self.is_unlisted and self.listed is None

    def tell(self, waiter: "Event") -> int:
        if self.is_unlisted and self.waiter is None and waiter.is_plain:
            self.waiter = waiter
        else:
            self.list_callbacks().append(waiter.callback())
        return 0

    def finish(self, value: Any) -> int:
        if not self.is_plain:
            self.succeed(*(() if value is None else (value,)))
            return 0
        if self._value is not PENDING:
            raise RuntimeError(f"{self} has already been triggered")
        self.outcome, self._value = SUCCEEDED, value
        return schedule(self.env, self, 1, None)

    @property
    def callbacks(self) -> Any:
        return self.list_callbacks()

    @callbacks.setter
    def callbacks(self, callbacks: Any) -> None:
        self.listed, self.is_unlisted, self.has_hook, self.waiter = callbacks, False, False, None

    @property
    def _ok(self) -> bool:
        if self.outcome == UNDECIDED:
            raise AttributeError(f"'{type(self).__name__}' object has no attribute '_ok'")
        return self.outcome == SUCCEEDED

    @_ok.setter
    def _ok(self, ok: bool) -> None:
        self.outcome = SUCCEEDED if ok else FAILED

    @_ok.deleter
    def _ok(self) -> None:
        self.outcome = UNDECIDED

    @property
    def _defused(self) -> bool:
        if not self.is_defused:
            raise AttributeError(f"'{type(self).__name__}' object has no attribute '_defused'")
        return True

    @_defused.setter
    def _defused(self, value: bool) -> None:
        self.is_defused = True

    @_defused.deleter
    def _defused(self) -> None:
        self.is_defused = False

    @property
    def triggered(self) -> bool:
        return self._value is not PENDING

    @property
    def processed(self) -> bool:
        return self.is_processed()

    @property
    def ok(self) -> bool:
        return self._ok

    @property
    def defused(self) -> bool:
        return bool(self.is_defused)

    @defused.setter
    def defused(self, value: bool) -> None:
        self.is_defused = True

    @property
    def value(self) -> Any:
        if self._value is PENDING:
            raise AttributeError(f"Value of {self} is not yet available")
        return self._value

    def trigger(self, event: Any) -> None:
        self._ok, self._value = event._ok, event._value
        schedule(self.env, self, 1, None)

    def succeed(self, value: Any = None) -> "Event":
        if self._value is not PENDING:
            raise RuntimeError(f"{self} has already been triggered")
        self.outcome, self._value = SUCCEEDED, value
        schedule(self.env, self, 1, None)
        return self

    def fail(self, exception: Any) -> "Event":
        if self._value is not PENDING:
            raise RuntimeError(f"{self} has already been triggered")
        if not isinstance(exception, BaseException):
            raise TypeError(f"{exception} is not an exception.")
        self.outcome, self._value = FAILED, exception
        schedule(self.env, self, 1, None)
        return self

    def __and__(self, other: Any) -> Any:
        return new_condition(Condition, self.env, _all_events, (self, other))

    def __or__(self, other: Any) -> Any:
        return new_condition(Condition, self.env, _any_events, (self, other))

    def _desc(self) -> str:
        return f"{self.__class__.__name__}()"

    def __repr__(self) -> str:
        return f"<{self._desc()} object at {id(self):#x}>"

    @property
    def __class__(self) -> type:  # type: ignore[override]
        return ORIGINALS.get(type(self), type(self))

    @__class__.setter
    def __class__(self, cls: type) -> None:
        vars(object)["__class__"].__set__(self, cls)
        self.is_plain = False

    def __reduce_ex__(self, protocol: Any) -> Any:
        return copyreg.__newobj__, (self.__class__,), state_of(self)

    def __setstate__(self, state: dict[str, Any]) -> None:
        for name, value in state.items():
            setattr(self, name, value)


def state_of(thing: Any) -> dict[str, Any]:
    """What SimPy's own object would have in its `__dict__`."""
    fields = [name for cls in type(thing).__mro__ if cls in STOCK for name in cls._fields]
    state = {name: getattr(thing, name) for name in fields if hasattr(thing, name)}
    return {name: value for name, value in state.items() if value is not PENDING} | vars(thing)


class Timeout(Event):
    def __init__(self, env: Any, delay: Any, value: Any = None) -> None:
        self.start(env, delay, value)

    def start(self, env: Any, delay: Any, value: Any) -> int:
        if cython.cast(cython.double, delay) < 0 if type(delay) is float else delay < 0:
            raise ValueError(f"Negative delay {delay}")
        self.begin(env)
        self._value, self._delay, self.outcome = value, delay, SUCCEEDED
        return schedule(env, self, 1, delay)

    def _desc(self) -> str:
        value = "" if self._value is None else f", value={self.value}"
        return f"{self.__class__.__name__}({self._delay}{value})"


class Initialize(Event):
    def __init__(self, env: Any, process: Any) -> None:
        self.start(env, process)

    def start(self, env: Any, process: Any) -> int:
        self.begin(env)
        self._value, self.outcome = None, SUCCEEDED
        if is_native(process):
            self.waiter = process
        else:
            self.callbacks = [process._resume]
        return schedule(env, self, 0, None)


class Interruption(Event):
    def __init__(self, process: Any, cause: Any) -> None:
        self.begin(process.env)
        self._value, self.outcome, self.is_defused, self.has_hook = Interrupt(cause), FAILED, True, True
        if process._value is not PENDING:
            raise RuntimeError(f"{process} has terminated and cannot be interrupted.")
        if process is self.env.active_process:
            raise RuntimeError("A process is not allowed to interrupt itself.")
        self.process = process
        schedule(self.env, self, 0, None)

    def hook(self) -> Any:
        return self._interrupt

    def run_hook(self) -> int:
        self._interrupt(self)
        return 0

    @cython.binding(True)
    def _interrupt(self, event: Any) -> None:
        if self.process._value is PENDING:
            target = self.process._target
            if is_native(target) and cython.cast(Event, target).waiter is self.process:
                cython.cast(Event, target).waiter = None
            else:
                target.callbacks.remove(self.process._resume)
            self.process._resume(self)


class Process(Event):
    def __init__(self, env: Any, generator: Any) -> None:
        self.start(env, generator)

    def start(self, env: Any, generator: Any) -> int:
        if not PyGen_CheckExact(generator) and not hasattr(generator, "throw"):
            raise ValueError(f"{generator} is not a generator.")
        self.begin(env)
        self._generator = generator
        if is_stock(Initialize):
            first = cython.cast(Initialize, new_event(Initialize, cython.address(_initializations)))
            first.start(env, self)
            self._target = first
        else:
            self._target = Initialize(env, self)
        return 0

    @property
    def target(self) -> Any:
        return self._target

    @property
    def name(self) -> str:
        return self._generator.__name__

    @property
    def is_alive(self) -> bool:
        return self._value is PENDING

    def interrupt(self, cause: Any = None) -> None:
        Interruption(self, cause)

    def _desc(self) -> str:
        return f"{self.__class__.__name__}({self.name})"

    @cython.binding(True)
    def _resume(self, event: Any) -> None:
        self.hear(event)

    def callback(self) -> Any:
        return self._resume

    def hear(self, event: Any) -> int:
        env = self.env
        has_agenda = isinstance(env, Agenda)
        if has_agenda:
            cython.cast(Agenda, env)._active_proc = self
        else:
            env._active_proc = self
        known = is_native(event)
        while True:
            try:
                if known and cython.cast(Event, event).outcome == SUCCEEDED and PyGen_CheckExact(self._generator):
                    goes_on = PyIter_Send(self._generator, cython.cast(Event, event)._value, cython.address(result))
                    event = cython.cast(object, result)
                    Py_DECREF(event)
                elif event._ok:
                    goes_on, event = 1, self._generator.send(event._value)
                else:
                    event._defused = True
                    goes_on, event = 1, self._generator.throw(copy_of(event._value))
            except StopIteration as stop:
                goes_on, event = 0, stop.args[0] if stop.args else None
            except BaseException as error:
                error.__traceback__ = error.__traceback__.tb_next  # the user's lines, without this one
                self.end(False, error)
                break
            if not goes_on:
                self.end(True, event)
                break
            known = is_native(event)
            if known:
                if not cython.cast(Event, event).is_processed():
                    cython.cast(Event, event).tell(self)
                    self._target = event
                    break
            elif not hasattr(event, "callbacks"):
                place = simpy.events._describe_frame(self._generator.gi_frame)
                raise RuntimeError(f'\n{place}Invalid yield value "{event}"') from None
            elif event.callbacks is not None:
                event.callbacks.append(self._resume)
                self._target = event
                break
        if has_agenda:
            cython.cast(Agenda, env)._active_proc = None
        else:
            env._active_proc = None
        return 0

    def end(self, succeeded: bool, value: Any) -> int:
        self.outcome, self._value = SUCCEEDED if succeeded else FAILED, value
        schedule(self.env, self, 1, None)
        self._target = None
        return 0


class ConditionValue(Referable):
    def __init__(self) -> None:
        self.events = []

    def __getitem__(self, key: Any) -> Any:
        if key not in self.events:
            raise KeyError(str(key))
        return key._value

    def __contains__(self, key: Any) -> bool:
        return key in self.events

    def __eq__(self, other: object) -> bool:
        if isinstance(other, (ConditionValue, simpy.events.ConditionValue)):
            return self.events == other.events
        return self.todict() == other if isinstance(other, dict) else NotImplemented

    def __repr__(self) -> str:
        return f"<ConditionValue {self.todict()}>"

    def __iter__(self) -> Iterator[Any]:
        return self.keys()

    def keys(self) -> Iterator[Any]:
        return (event for event in self.events)

    def values(self) -> Iterator[Any]:
        return (event._value for event in self.events)

    def items(self) -> Iterator[tuple[Any, Any]]:
        return ((event, event._value) for event in self.events)

    def todict(self) -> dict[Any, Any]:
        return {event: event._value for event in self.events}

    @property
    def __class__(self) -> type:  # type: ignore[override]
        return ORIGINALS.get(type(self), type(self))

    def __reduce_ex__(self, protocol: Any) -> Any:
        return copyreg.__newobj__, (self.__class__,), (None, state_of(self))


class Condition(Event):
    def __init__(self, env: Any, evaluate: Callable[[tuple[Any, ...], int], bool], events: Any) -> None:
        super().__init__(env)
        self.start(env, evaluate, events)

    def start(self, env: Any, evaluate: Any, events: Any) -> int:
        if self.env is None:
            self.begin(env)
        self._evaluate, self._events, self._count = evaluate, tuple(events), 0
        if not self._events:
            return self.finish(ConditionValue())
        for event in cython.cast(tuple, self._events):
            other = cython.cast(Event, event).env if is_native(event) else event.env
            if env is not other and env != other:
                raise ValueError("It is not allowed to mix events from different environments")
        for event in cython.cast(tuple, self._events):
            if is_native(event) and not cython.cast(Event, event).is_processed():
                cython.cast(Event, event).tell(self)
            elif event.callbacks is None:
                self._check(event)
            else:
                event.callbacks.append(self._check)
        return self.add_hook()

    def _desc(self) -> str:
        return f"{self.__class__.__name__}({self._evaluate.__name__}, {self._events})"

    def callback(self) -> Any:
        return self._check

    @cython.binding(True)
    def _check(self, event: Any) -> None:
        self.hear(event)

    def hear(self, event: Any) -> int:
        if self._value is not PENDING:
            return 0
        self._count += 1
        if not ((is_native(event) and cython.cast(Event, event).outcome == SUCCEEDED) or event._ok):
            event._defused = True
            self.fail(event._value)
        elif self._evaluate is _any_events or (
            self._count == len(self._events)
            if self._evaluate is _all_events
            else self._evaluate(self._events, self._count)
        ):
            self.finish(None)
        return 0

    def hook(self) -> Any:
        return self._build_value

    def run_hook(self) -> int:
        self.stop_listening()
        if self.outcome == SUCCEEDED:
            value = cython.declare(ConditionValue, ConditionValue.__new__(ConditionValue))
            self._value, value.events = value, []
            self.populate(value)
        return 0

    @cython.binding(True)
    def _build_value(self, event: Any) -> None:
        self._remove_check_callbacks()
        if event._ok:
            self._value = ConditionValue()
            self._populate_value(self._value)

    def _remove_check_callbacks(self) -> None:
        self.stop_listening()

    def stop_listening(self) -> int:
        for event in self._events:
            if is_native(event) and cython.cast(Event, event).listed is None:
                if cython.cast(Event, event).waiter is self:
                    cython.cast(Event, event).waiter = None
            elif event.callbacks and self._check in event.callbacks:
                event.callbacks.remove(self._check)
            if isinstance(event, Condition) or (not is_native(event) and isinstance(event, _SimPyCondition)):
                event._remove_check_callbacks()
        return 0

    def _populate_value(self, value: Any) -> None:
        self.populate(value)

    def populate(self, value: Any) -> int:
        events = cython.cast(ConditionValue, value).events if type(value) is ConditionValue else value.events
        for event in self._events:
            if isinstance(event, Condition) or (not is_native(event) and isinstance(event, _SimPyCondition)):
                event._populate_value(value)
            elif cython.cast(Event, event).is_processed() if is_native(event) else event.callbacks is None:
                events.append(event)
        return 0


class AllOf(Condition):
    def __init__(self, env: Any, events: Any) -> None:
        if is_stock(type(self)):
            self.start(env, _all_events, events)
        else:
            super().__init__(env, Condition.all_events, events)


class AnyOf(Condition):
    def __init__(self, env: Any, events: Any) -> None:
        if is_stock(type(self)):
            self.start(env, _any_events, events)
        else:
            super().__init__(env, Condition.any_events, events)


def schedule(env: Any, event: Any, priority: int, delay: Any) -> int:
    """`delay` is None where SimPy would leave it out, which an overriding `schedule` could tell."""
    if isinstance(env, Agenda) and not cython.cast(Agenda, env).overridden() & SCHEDULE:
        return cython.cast(Agenda, env).insert(event, priority, 0 if delay is None else delay)
    env.schedule(
        event, *(() if priority == 1 and delay is None else (priority,) if delay is None else (priority, delay))
    )
    return 0


def copy_of(error: BaseException) -> BaseException:
    """Each process that is told of a failure gets its own exception, with its own traceback."""
    copy = type(error)(*error.args)
    copy.__cause__ = error
    return copy


def new_timeout(env: Any, delay: Any, value: Any) -> Any:
    if not is_stock(Timeout):
        return Timeout(env, delay) if value is None else Timeout(env, delay, value)
    timeout = cython.cast(Timeout, new_event(Timeout, cython.address(_timeouts)))
    timeout.start(env, delay, value)
    return timeout


def new_process(env: Any, generator: Any) -> Any:
    if not is_stock(Process):
        return Process(env, generator)
    process = cython.declare(Process, Process.__new__(Process))
    process.start(env, generator)
    return process


def new_condition(cls: type, env: Any, evaluate: Any, events: Any) -> Any:
    if not is_stock(cls):
        return cls(env, evaluate, list(events))
    condition = cython.declare(Condition, Condition.__new__(Condition))
    condition.start(env, evaluate, events)
    return condition


def new_event(cls: type, spares: Any) -> Any:
    if not spares.count:
        return cls.__new__(cls)
    spares.count -= 1
    event = cython.cast(object, spares.events[spares.count])
    Py_DECREF(event)
    PyObject_GC_UnTrack(spares.events[spares.count])  # young again, or it would keep a finished run alive
    PyObject_GC_Track(spares.events[spares.count])
    return event


def wipe(event: Event) -> bool:
    """Make an event as new, if only the caller still has it. That can run any code, and so other threads."""
    if Py_REFCNT(event) > 1 or not is_bare(event):
        return False
    event.env, event._value, event.outcome, event.is_defused = None, PENDING, UNDECIDED, False
    event.waiter, event.listed, event.has_hook = None, None, False
    return True


def keep_spare(event: Event, spares: Any) -> None:
    """Making an event is a good part of its cost."""
    if spares.count < MOST_SPARES:
        Py_INCREF(event)
        spares.events[spares.count] = cython.cast(Reference, event)
        spares.count += 1


def register(cls: type, original: type, fields: str = "") -> None:
    """Give a class SimPy's name for it, and note its members, by which a subclass or a patch will be noticed."""
    cls.__module__, cls.__doc__, cls._fields = original.__module__, original.__doc__, fields.split()
    ORIGINALS[cls] = COUNTERPARTS[cls] = original
    names = {name for base in cls.__mro__[:-1] for name in vars(base) if name[:2] != "__"} - _ONLY_USERS_CALL
    STOCK[cls] = {name: defined(cls, name) for name in (*names, "__eq__", "__getattribute__", "__setattr__")}


def _faithfulness(cls: type) -> int:
    members = next(STOCK[base] for base in cls.__mro__ if base in STOCK)
    same_members = all(defined(cls, name) is member for name, member in members.items())
    same_constructor = all(type(defined(base, "__init__")) is WrapperDescriptorType for base in cls.__mro__)
    return same_members * SAME_MEMBERS + same_constructor * SAME_CONSTRUCTOR


_ONLY_USERS_CALL = {"_desc", "_fields", "name", "interrupt", "trigger"}
FAITHFULNESS = Verdicts(_faithfulness)
_all_events = cython.declare(object, simpy.events.Condition.all_events)
_any_events = cython.declare(object, simpy.events.Condition.any_events)
cython.cast(object, Condition).all_events = staticmethod(_all_events)
cython.cast(object, Condition).any_events = staticmethod(_any_events)
register(Event, simpy.events.Event, "env callbacks _value _ok _defused")
register(Timeout, simpy.events.Timeout, "_delay")
register(Initialize, simpy.events.Initialize)
register(Interruption, simpy.events.Interruption, "process")
register(Process, simpy.events.Process, "_generator _target")
register(ConditionValue, simpy.events.ConditionValue, "events")
register(Condition, simpy.events.Condition, "_evaluate _events _count")
register(AllOf, simpy.events.AllOf)
register(AnyOf, simpy.events.AnyOf)
