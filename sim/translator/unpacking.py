"""Turn compiled values back into Python ones: for callbacks, and to bring the model's objects up to date."""

from __future__ import annotations

import functools
import itertools
import operator
import struct
from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np

from sim.errors import Unsupported
from sim.support.names import name_of
from sim.translator.heap import BYTES, MEMORY, WORDS
from sim.translator.kinds import BOOL, FLOAT, INT, STR, Array, Const, Kind, Maybe, Ref, Tuple, shapes_in
from sim.translator.mirrors import Spent
from sim.translator.packing import Packer, struct_format
from sim.translator.places import MISSING
from sim.translator.runtime.primitives import EXTRA_SHIFT, LAYOUT_MASK, WORD
from sim.translator.runtime.scheduler import Environment
from sim.translator.shapes import BUFFER_ITEM, Shape

Reader = Callable[[int], Any]  # reads the value at an address


class Unpacker:
    """An object that came from Python is itself again. One that compiled code made is built anew, as a copy."""

    def __init__(self, packer: Packer) -> None:
        self.packer, self.shapes = packer, packer.program.shapes
        self._built: dict[Any, Any] = {}
        self._unfilled: list[tuple[Any, Shape, int]] = []
        self._readers: dict[Kind, Reader] = {}
        self._written = {shape: written_fields(shape) for shape in self.shapes}
        for shape in self.shapes:  # there may be very many streams, and Python could not use them
            if Environment in shape.mro and (streams := shape.slots.get("_streams")):
                self._written.update({home.current(): [] for home in streams.homes.values()})

    def read(self, reader: Reader, address: int) -> Any:
        value = reader(address)
        if self._built:
            self._fill()
        return value

    def restore(self, origins: int) -> None:
        """Write what compiled code changed back to the objects that came from Python."""
        self._queue_origins(origins)
        self._fill()

    def call_up_to_date(self, function: Any, reader: Reader, address: int, origins: int) -> Any:
        """Call a function that looks into the model. What it changed would be lost, so that is an error."""
        self._queue_origins(origins)
        arguments = reader(address)
        visible = [*self.packer.things, *self._fill()]
        before = [_contents(thing, shape) for thing, shape in visible]
        result = function(*arguments)
        for (thing, shape), contents in zip(visible, before, strict=True):
            after = _contents(thing, shape)
            if len(after) != len(contents) or not all(map(operator.is_, after, contents)):
                raise Unsupported(
                    f"{getattr(function, '__qualname__', 'a function')} changed a {shape.name} that compiled code "
                    "uses; have it return a value, and make the change in the process"
                )
        return result

    def _queue_origins(self, origins: int) -> None:
        things = self.packer.things
        addresses = struct.unpack_from(f"{len(things)}q", MEMORY, origins + WORD)
        self._unfilled += [
            (thing, shape, address)
            for (thing, shape), address in zip(things, addresses, strict=True)
            if self._written[shape]
        ]

    def _fill(self) -> list[tuple[Any, Shape]]:
        filled = []
        try:
            while self._unfilled:
                thing, shape, address = self._unfilled.pop()
                shape.mirror.restore(thing, self._written[shape], functools.partial(self._field, shape, address))
                filled.append((thing, shape))
        finally:
            self._built.clear()
            self._unfilled.clear()
        return filled

    def _field(self, shape: Shape, address: int, name: str) -> Any:
        slot = shape.slots.get(name)
        if slot is None or slot.kind is None:
            return MISSING
        address += WORD * shape.offsets[name]
        if slot.flagged and not WORDS.unpack_from(MEMORY, address + WORD * len(slot.kind.words))[0]:
            return MISSING
        return self.reader(slot.kind)(address)

    def reader(self, kind: Kind) -> Reader:
        """Callbacks come by the million, so each kind gets one flat expression over its words, `w`."""
        if kind not in self._readers:
            scope: dict[str, Any] = {"unpack": struct.Struct(struct_format(kind.words)).unpack_from, "MEMORY": MEMORY}
            exec(f"def read(address):\n w = unpack(MEMORY, address)\n return {self._expression(kind, 0, scope)}", scope)
            self._readers[kind] = scope["read"]
        return self._readers[kind]

    def _expression(self, kind: Kind, start: int, scope: dict[str, Any]) -> str:
        def named(thing: Any) -> str:
            scope[name := f"thing{len(scope)}"] = thing
            return name

        if isinstance(kind, Tuple):
            starts = itertools.accumulate((len(item.words) for item in kind.items), initial=start)
            items = "".join(
                f"{self._expression(item, at, scope)}, " for item, at in zip(kind.items, starts, strict=False)
            )
            if kind.cls is tuple:
                return f"({items})"
            return f"tuple.__new__({named(kind.cls)}, ({items}))" if isinstance(kind.cls, type) else named(Spent())
        if isinstance(kind, Maybe):
            return f"({self._expression(kind.inner, start + 1, scope)} if w[{start}] else None)"
        if isinstance(kind, Ref):
            return f"{named(self._object)}(w[{start}])" if kind.shapes else "None"
        if isinstance(kind, Array):
            extents = f"w[{start + 2}:{start + len(kind.words)}]"
            return f"{named(self._array)}(w[{start}], (w[{start}] + w[{start + 1}], {extents}, {named(kind.dtype)}))"
        if isinstance(kind, Const):
            return named(kind.value)
        return {BOOL: f"(w[{start}] != 0)", STR: f"{named(name_of)}(w[{start}])"}.get(kind, f"w[{start}]")  # type: ignore[call-overload]

    def _object(self, address: int) -> Any:
        if not address:
            return None
        (header,) = WORDS.unpack_from(MEMORY, address)
        shape, identity = self.shapes[(header >> 1) & LAYOUT_MASK], header >> EXTRA_SHIFT
        if shape.is_buffer:
            return functools.partial(self._items, shape, address)
        if 0 < identity <= len(self.packer.things):
            return self.packer.things[identity - 1][0]
        if address not in self._built:
            thing = self._built[address] = shape.mirror.create(shape.cls)
            self._unfilled.append((thing, shape, address))
        return self._built[address]

    def _items(self, shape: Shape, address: int, start: int, count: int) -> Any:
        """Part of a buffer. Plain numbers come as a view, so that they are copied in one piece."""
        kind, stride = shape.slots[BUFFER_ITEM].kind, shape.size - WORD
        first = address + WORD + start * stride
        assert kind is not None
        if kind in (INT, FLOAT):
            return BYTES[first : first + count * stride].cast(struct_format(kind.words))  # type: ignore[call-overload]
        read = self.reader(kind)
        return [read(first + index * stride) for index in range(count)]

    def _array(self, owner: int, key: tuple[int, tuple[int, ...], np.dtype]) -> np.ndarray:
        found = self._built.get(key) if owner else self.packer.arrays.get(key)
        if found is None:
            address, extents, dtype = key
            found = self._built[key] = np.ndarray(extents, dtype, BYTES[address:]).copy()
        return found


def _contents(thing: Any, shape: Shape) -> list[Any]:
    """What a change to `thing` would show in."""
    if isinstance(thing, dict):
        return [*thing, *thing.values()]
    if isinstance(thing, list | deque | set):
        return list(thing)
    if isinstance(thing, Spent):
        return []
    held = [shape.mirror.read(thing, name) for name in shape.slots if name not in shape.mirror.computed]
    return [*held, *(entry[-1] for entry in getattr(thing, "_queue", ()))] if shape.mirror.hidden else held


def written_fields(shape: Shape) -> list[str]:
    """The fields that compiled code assigns to, or whose buffers it does."""
    return [
        name
        for name, slot in shape.slots.items()
        if slot.written or (slot.kind and any(held.is_buffer and written_fields(held) for held in shapes_in(slot.kind)))
    ]
