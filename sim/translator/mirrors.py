"""How the fields that compiled code sees are read from Python objects, and written back to them."""

from __future__ import annotations

import ast
import collections
import enum
import functools
import gc
import inspect
import itertools
import sys
import types
from collections.abc import Callable
from typing import Any

import numpy as np
import simpy
from simpy.resources.base import BaseResource, Get, Put

from sim.translator.places import MISSING, Globals, default_of, refusal
from sim.translator.runtime import dicts, events, iteration, lists, resources, scheduler, streams
from sim.translator.runtime.primitives import Buffer
from sim.translator.symbols import bitgen_address

MAX_RECORD_KEYS = 100
_SORTS = bool, int, np.integer, float, str, tuple, np.ndarray

Fields = Callable[[str], Any]  # decodes a field of a compiled object, or gives MISSING


class Spent:
    """Stands in Python for an event, a generator or a stream that compiled code made."""

    def __repr__(self) -> str:
        return "<an object of compiled code>"

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"Python cannot use .{name} of an event, generator or stream that compiled code made")


class Items(Buffer):
    """The content of a list or a dict on its way into a buffer."""

    def __init__(self, items: Any) -> None:
        self.items = items


class Mirror:
    """For plain objects. Only instance attributes count: those of classes are looked up apart."""

    computed: dict[str, Callable[[Any], Any]] = {}  # noqa: RUF012
    hidden: frozenset[str] = frozenset()  # attributes that mean nothing once the episode is compiled

    def identity(self, thing: Any) -> Any:
        """Objects with different identities never share a shape."""
        kind = getattr(thing, "__dict__", {}).get("_compiled_kind")
        return type(thing) if kind is None else kind

    def read(self, thing: Any, name: str) -> Any:
        if name in self.computed:
            return self.computed[name](thing)
        value = getattr(thing, "__dict__", {}).get(name, MISSING)
        if value is MISSING and isinstance(getattr(type(thing), name, None), types.MemberDescriptorType):
            return getattr(thing, name, MISSING)
        return value

    def create(self, cls: type) -> Any:
        return object.__new__(cls)

    def restore(self, thing: Any, written: list[str], fields: Fields) -> None:
        for name in written:
            if (value := fields(name)) is not MISSING:
                object.__setattr__(thing, name, value)


class EnumMirror(Mirror):
    computed = {"value": lambda member: member.value, "name": lambda member: member.name}  # noqa: RUF012


class Transient(Mirror):
    def create(self, cls: type) -> Any:
        return Spent()

    def restore(self, thing: Any, written: list[str], fields: Fields) -> None:
        pass


class ListMirror(Mirror):
    computed = {  # noqa: RUF012
        "_items": Items,
        "_start": lambda items: 0,
        "_size": len,
        "_limit": lambda queue: sys.maxsize if queue.maxlen is None else queue.maxlen,
    }

    def create(self, cls: type) -> Any:
        return collections.deque() if issubclass(cls, lists.Deque) else []

    def restore(self, thing: Any, written: list[str], fields: Fields) -> None:
        start, size = fields("_start"), fields("_size")
        items = fields("_items")(start, size) if size else []
        if isinstance(thing, list):
            thing[:] = items
        else:
            thing.clear()
            thing.extend(items)


class DictMirror(Mirror):
    computed = {  # noqa: RUF012
        "_entries": lambda mapping: Items([(True, key, value) for key, value in mapping.items()]),
        "_used": len,
        "_size": len,
        "default_factory": lambda mapping: mapping.default_factory,
    }

    def identity(self, thing: Any) -> Any:
        """One with string keys and values of several types is a record, and its keys are part of its shape."""
        if type(thing) is dict and 1 < len(thing) <= MAX_RECORD_KEYS and all(type(key) is str for key in thing):
            sorts = {next((c for c in _SORTS if isinstance(v, c)), object) for v in thing.values() if v is not None}
            if len(sorts) > 1:
                return dicts.Record, tuple(thing)
        return type(thing)

    def create(self, cls: type) -> Any:
        return {dicts.DefaultDict: collections.defaultdict, dicts.Counter: collections.Counter}.get(cls, dict)()

    def restore(self, thing: Any, written: list[str], fields: Fields) -> None:
        entries = fields("_entries")(0, fields("_used")) if fields("_size") else []
        if "default_factory" in written:
            thing.default_factory = fields("default_factory")
        thing.clear()
        dict.update(thing, ((key, value) for live, key, value in entries if live))


class RecordMirror(Mirror):
    """The key `x` is the field `[x]`."""

    def read(self, thing: Any, name: str) -> Any:
        return thing.get(name[1:-1], MISSING) if name[0] == "[" else MISSING

    def create(self, cls: type) -> Any:
        return {}

    def restore(self, thing: Any, written: list[str], fields: Fields) -> None:
        thing.update((name[1:-1], fields(name)) for name in written)


def _count_state(counter: Any) -> tuple[Any, ...]:
    """`itertools.count` shows its state only in its repr."""
    return (*ast.literal_eval(repr(counter).removeprefix("count").replace(")", ",)")), 1)[:2]


class CountMirror(Transient):
    computed = {"_next": lambda ids: _count_state(ids)[0], "_step": lambda ids: _count_state(ids)[1]}  # noqa: RUF012

    def restore(self, thing: Any, written: list[str], fields: Fields) -> None:
        if isinstance(thing, itertools.count) and (step := _count_state(thing)[1]):
            collections.deque(itertools.islice(thing, round((fields("_next") - _count_state(thing)[0]) / step)), 0)


class InterruptMirror(Mirror):
    def create(self, cls: type) -> Any:
        return simpy.Interrupt(None)

    def restore(self, thing: Any, written: list[str], fields: Fields) -> None:
        thing.args = (fields("cause"),)


class SetMirror(Mirror):
    computed = DictMirror.computed | {"_entries": lambda items: Items([(True, item, True) for item in items])}

    def create(self, cls: type) -> Any:
        return set()

    def restore(self, thing: Any, written: list[str], fields: Fields) -> None:
        DictMirror().restore(members := {}, written, fields)  # type: ignore[var-annotated]
        thing.clear()
        thing.update(members)


class StreamMirror(Transient):
    computed = {"_foreign": lambda generator: bitgen_address(generator.bit_generator)}  # noqa: RUF012


class SimPyMirror(Mirror):
    hidden = frozenset({"callbacks", "_ok", "_generator", "_queue", "_eid", "_evaluate", "_count", "_delay"})

    def read(self, thing: Any, name: str) -> Any:
        value = MISSING if name in self.hidden else super().read(thing, name)
        # SimPy binds `request` and its like to each instance, but they are still the class's methods.
        return MISSING if type(value) is types.MethodType and isinstance(value.__func__, type) else value


class EnvironmentMirror(SimPyMirror):
    computed = {  # noqa: RUF012
        "_set_up_events": lambda env: [(time, priority, event) for time, priority, _, event in sorted(env._queue)]
    }

    def restore(self, thing: Any, written: list[str], fields: Fields) -> None:
        private = scheduler.Environment.__annotations__.keys() - {"_now"}
        super().restore(thing, [name for name in written if name not in private], fields)


def _waiters(event: simpy.Event) -> list[Any]:
    waiters = []
    for callback in event.callbacks:
        owner, name = getattr(callback, "__self__", None), getattr(callback, "__name__", "")
        if isinstance(owner, simpy.Process | simpy.events.Condition) and name in ("_resume", "_check"):
            waiters.append(owner)
        elif not (isinstance(owner, BaseResource) or owner is event):
            raise refusal(callback, f"{event} has a callback; for the compiled engine, have a process wait for it")
    return waiters


def _needed(condition: Any) -> int:
    if condition._evaluate not in (condition.any_events, condition.all_events):
        raise refusal(condition._evaluate, "the compiled engine has only any-of and all-of conditions")
    return 1 if condition._evaluate is condition.any_events else len(condition._events)


def _failure(event: simpy.Event) -> None:
    if event.triggered and not event.ok:
        victim = getattr(getattr(event, "process", None), "_generator", None)
        raise refusal(victim, "the set-up failed an event or interrupted a process; do that from a process instead")


class EventMirror(SimPyMirror, Transient):
    computed = {  # noqa: RUF012
        "_state": lambda event: events.TRIGGERED if event.triggered else events.PENDING,
        "_value": lambda event: event.value if event.triggered else MISSING,
        "_hook": lambda event: event if isinstance(event, Put | Get | simpy.events.Condition) else None,
        "_waiter": lambda event: next(iter(_waiters(event)), None),
        "_later_waiters": lambda event: _waiters(event)[1:] or None,
        "_failure": _failure,
        "_frame": lambda process: process._generator,
        "_target": lambda process: None,
        "_events": lambda condition: list(condition._events),
        "_needed": _needed,
    }

    def identity(self, thing: Any) -> Any:
        return (
            (type(thing), getattr(thing._generator, "gi_code", None))
            if isinstance(thing, simpy.Process)
            else type(thing)
        )


def function_of(generator: Any) -> types.FunctionType:
    """A generator keeps its function, and so its closure's cells, but shows them only to the garbage collector."""
    return next(
        held for held in gc.get_referents(generator) if inspect.isfunction(held) and held.__code__ is generator.gi_code
    )


class GeneratorMirror(Transient):
    """A variable `x` is the field `$x`."""

    def identity(self, thing: Any) -> Any:
        if thing.gi_frame is None or thing.gi_suspended or thing.gi_running:
            raise refusal(thing, f"the generator {thing.__qualname__} has already started, so it cannot be compiled")
        return thing.gi_code, id(thing.gi_frame.f_globals)

    def read(self, thing: Any, name: str) -> Any:
        if name == "$":
            return function_of(thing)
        return thing.gi_frame.f_locals.get(name[1:], MISSING) if name[0] == "$" else MISSING


class FunctionMirror(Transient):
    """The cell of a free variable `x` is the field `$x`, and the default of a parameter `x` is `=x`."""

    def identity(self, thing: Any) -> Any:
        return thing.__code__, id(thing.__globals__)

    def read(self, thing: Any, name: str) -> Any:
        if name[0] == "$":
            return thing.__closure__[thing.__code__.co_freevars.index(name[1:])]
        return default_of(thing, name[1:]) if name[0] == "=" else super().read(thing, name)


class MethodMirror(Transient):
    computed = {"__self__": lambda method: method.__self__}  # noqa: RUF012

    def identity(self, thing: Any) -> Any:
        return types.MethodType, thing.__func__


class PartialMirror(Transient):
    """The keyword `x` is the field `=x`."""

    def identity(self, thing: Any) -> Any:
        function = mirror_for(type(thing.func).__mro__).identity(thing.func)
        return type(thing), function, len(thing.args), tuple(thing.keywords)

    def read(self, thing: Any, name: str) -> Any:
        return thing.keywords.get(name[1:], MISSING) if name[0] == "=" else super().read(thing, name)


class CellMirror(Mirror):
    def read(self, thing: Any, name: str) -> Any:
        try:
            return thing.cell_contents
        except ValueError:
            return MISSING


class GlobalsMirror(Mirror):
    def read(self, thing: Any, name: str) -> Any:
        return thing.env if name == "env" else thing.places[name].read()

    def restore(self, thing: Any, written: list[str], fields: Fields) -> None:
        for name in written:
            if (value := fields(name)) is not MISSING:
                thing.places[name].write(value)


_MIRRORS: dict[type, Mirror] = {
    lists.List: ListMirror(),
    dicts.Dict: DictMirror(),
    dicts.Set: SetMirror(),
    dicts.Record: RecordMirror(),
    iteration.Count: CountMirror(),
    events.Interrupt: InterruptMirror(),
    streams.Generator: StreamMirror(),
    scheduler.Environment: EnvironmentMirror(),
    events.Signal: EventMirror(),
    resources.BaseResource: SimPyMirror(),
    Buffer: Transient(),
    enum.Enum: EnumMirror(),
    types.GeneratorType: GeneratorMirror(),
    types.FunctionType: FunctionMirror(),
    types.MethodType: MethodMirror(),
    functools.partial: PartialMirror(),
    types.CellType: CellMirror(),
    Globals: GlobalsMirror(),
    object: Mirror(),
}


def mirror_for(mro: tuple[type, ...]) -> Mirror:
    return next(_MIRRORS[cls] for cls in mro if cls in _MIRRORS)
