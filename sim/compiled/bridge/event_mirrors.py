"""SimPy's events and environment, as the fields that the runtime has for them, and back."""

import math
import sys
import types
from typing import Any, ClassVar

from simpy.core import StopSimulation
from simpy.events import PENDING as NO_VALUE
from simpy.resources.resource import SortedQueue

from sim.compiled.bridge.mirrors import GENERATOR, MIRRORS, Mirror, Misfit, Part, Sequence, State, attributes_of
from sim.compiled.bridge.origins import bases_of, original
from sim.compiled.ir.layouts import PENDING, PROCESSED, TRIGGERED
from sim.native import core, events, resources

_OWN = {"env", "callbacks", "_value", "_ok", "_defused", "_target"}  # the runtime keeps these in its own way
_FIELDS = {
    cls: [name for name in cls._fields if name not in _OWN]
    for cls in events.COUNTERPARTS
    if issubclass(cls, events.Event)
}
_HOOKS = {
    resources.Put: lambda event: event.resource._trigger_get,
    resources.Get: lambda event: event.resource._trigger_put,
    events.Interruption: lambda event: event._interrupt,
    events.Condition: lambda event: event._build_value,
}


class Signal(Part):
    """Any event, seen as the part that all events have."""


class Link(Part):
    """One of an event's waiters after the first, and the one that came before it."""


class Listener(Part):
    """A callback that waits for an event."""


class Stop(Part):
    """The callback that ends a run."""


class Event(Mirror):
    env: Any = None  # whose events are being copied
    returned = "$state", "$hook", "$waiter", "$later", "$failure", "$is_defused", "$result", "$target"

    def read(self, thing: Any) -> Any:
        if thing.env is not Event.env:
            raise Misfit("the model's processes can reach an event of another environment")
        names, hook = members_of(type(thing))
        state = {name: value for name, value in vars(thing).items() if name not in _OWN}
        state.update({name: getattr(thing, name) for name in names})
        callbacks, value = thing.callbacks, thing._value
        has_hook = bool(hook and callbacks and callbacks[0] == hook(thing))
        waiters = [_waiter_for(callback, thing) for callback in callbacks[has_hook:]] if callbacks else []
        later = None
        for waiter in waiters[1:]:
            later = Link(waiter=waiter, earlier=later)
        is_pending = value is NO_VALUE
        if is_pending and callbacks is None:
            raise Misfit("an event was processed without having been triggered")
        state["$next"] = None
        state["$state"] = PENDING if is_pending else PROCESSED if callbacks is None else TRIGGERED
        state["$hook"], state["$waiter"], state["$later"] = thing if has_hook else None, (waiters or [None])[0], later
        state["$failure"], state["$is_defused"] = None if is_pending or thing._ok else value, hasattr(thing, "_defused")
        if not is_pending and thing._ok:
            state["$result"] = value
        if "_generator" in names:
            state["$target"] = None if thing._target is None else Signal(event=thing._target)
        return state

    def make(self, cls: Any, kind: Any) -> Any:
        event = cls.__new__(cls)
        next(base for base in cls.__mro__ if original(base) is original(events.Event)).__init__(event, Event.env)
        return event

    def write(self, thing: Any, state: State) -> None:
        super().write(thing, state)
        if state["$state"] != PENDING:
            failure = state["$failure"]
            thing._ok, thing._value = failure is None, state.get("$result") if failure is None else failure
        if state["$is_defused"]:
            thing._defused = True
        if "$target" in state:
            thing._target = state["$target"]
        waiters, later = [], state["$later"]
        while later:
            waiters.append(vars(later)["$waiter"])
            later = vars(later)["$earlier"]
        callbacks = [_callback_for(waiter) for waiter in (state["$waiter"], *reversed(waiters)) if waiter is not None]
        hooks = [] if state["$hook"] is None else [members_of(type(thing))[1](thing)]
        thing.callbacks = None if state["$state"] == PROCESSED else hooks + callbacks

    def kind_of(self, thing: Any) -> Any:
        return GENERATOR.kind_of(thing._generator) if type(getattr(thing, "_generator", 0)) in MIRRORS else None


_members: dict[type, tuple[list[str], Any]] = {}


def members_of(cls: type) -> tuple[list[str], Any]:
    if cls not in _members:
        bases = bases_of(cls)
        names = [name for base, fields in _FIELDS.items() if original(base) in bases for name in fields]
        _members[cls] = names, next((hook for base, hook in _HOOKS.items() if original(base) in bases), None)
    return _members[cls]


def _waiter_for(callback: Any, event: Any) -> Any:
    if type(callback) is types.MethodType:
        owner, name = callback.__self__, getattr(callback, "__name__", "")
        if owner is StopSimulation:
            return Stop()
        if original(events.Process if name == "_resume" else events.Condition) in bases_of(type(owner)):
            return owner if name in ("_resume", "_check") else Listener(callback=callback, event=event)
    return Listener(callback=callback, event=event)


def _callback_for(waiter: Any) -> Any:
    if isinstance(waiter, Part):
        return StopSimulation.callback if type(waiter) is Stop else vars(waiter)["$callback"]
    return waiter._resume if original(events.Process) in bases_of(type(waiter)) else waiter._check


class Environment(Mirror):
    """Compiled code runs until the first event that it cannot place, such as the end of the run, which stays behind."""

    last: Any = None  # the event that the run is to end with
    error: Any = None  # that it has ended with
    held_streams: ClassVar[dict[Any, Any]] = {}  # those that the run has opened, and that the model still refers to
    returned = "$due", "$time", "$kind", "$is_halted", "$error"

    def read(self, thing: Any) -> Any:
        if thing is not Event.env:
            raise Misfit("the model's processes can reach another environment")
        due, kept = divided(thing)
        if not all(
            type(time) in _clock_types() and (0 <= time < 2**53 or time == math.inf)
            for time in (thing._now, *(e[0] for e in due))
        ):
            raise Misfit("the clock is not a float or an integer from 0 to 2**53")
        state = {"$time": float(thing._now), "$kind": type(thing._now), "_active_proc": None}
        state["$due"] = [(float(time), type(time), priority, Signal(event=event)) for time, priority, _, event in due]
        state["$horizon"] = float(kept[0][0]) if kept else math.inf
        state["$horizon_kind"] = type(kept[0][0]) if kept else float
        state["$last"] = None if Environment.last is None else Signal(event=Environment.last)
        state["$at_end"], state["$is_halted"], state["$error"] = thing._at_end_of_instant, False, None
        state["$errand"] = vars(thing).get("_errand")
        state["$is_final"] = getattr(thing, "_plays_once", False) and len(kept) == (Environment.last is not None)
        return state | vars(thing)

    def write(self, thing: Any, state: State) -> None:
        super().write(thing, {name: value for name, value in state.items() if name != "_active_proc"})
        due = [(kind(time), priority, event) for time, kind, priority, event in state["$due"]]
        due += [(time, priority, event) for time, priority, _, event in divided(thing)[1]]
        thing._start_again(state["$kind"](state["$time"]), due)
        if state.get("$is_halted"):
            thing._halt()
        while Environment.held_streams:
            thing._streams.__setitem__(*Environment.held_streams.popitem())
        Environment.error = state.get("$error")


def divided(env: Any) -> tuple[list[Any], list[Any]]:
    """The entries that compiled code takes, and those that it leaves."""
    due, now = sorted(env._due()), env._now
    kept = [entry for entry in due if not (entry[1] == 1 or (entry[1] == 0 and entry[0] == now))]
    return [entry for entry in due if entry[1] == 1 or (entry[1] == 0 and entry[0] == now)], kept


def _clock_types() -> tuple[type, ...]:
    numpy = sys.modules.get("numpy")
    return (int, float, numpy.float64, numpy.int64) if numpy else (int, float)


class Queue(Sequence):
    def read(self, thing: Any) -> Any:
        return {"$is_sorted": False} | super().read(thing)


class Outcome(Mirror):
    def read(self, thing: Any) -> Any:
        return {"events": thing.events} | attributes_of(thing)


EVENT = MIRRORS[original(events.Event)] = Event()
MIRRORS[original(core.Environment)], MIRRORS[original(events.ConditionValue)] = Environment(), Outcome()
MIRRORS[SortedQueue] = Queue()
