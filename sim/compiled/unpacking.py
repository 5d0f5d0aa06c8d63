"""Turn compiled values back into Python ones: for callbacks, and to bring the model's objects up to date."""

from __future__ import annotations

import functools
import struct
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from sim.compiled.heap import BYTES, MEMORY, WORDS
from sim.compiled.kinds import BOOL, FLOAT, INT, STR, Array, Const, Kind, Maybe, Ref, Tuple, shapes_in
from sim.compiled.mirrors import MISSING, Spent
from sim.compiled.packing import Packer, struct_format
from sim.compiled.runtime.primitives import EXTRA_SHIFT, LAYOUT_MASK, WORD
from sim.compiled.shapes import BUFFER_ITEM, Shape
from sim.names import name_of

Decoder = Callable[[Iterator[Any]], Any]  # takes a value's words
Reader = Callable[[int], Any]  # reads the value at an address


class Unpacker:
    """An object that came from Python is itself again. One that compiled code made is built anew, as a copy."""

    def __init__(self, packer: Packer) -> None:
        self.packer, self.shapes = packer, packer.program.shapes
        self._built: dict[Any, Any] = {}
        self._unfilled: list[tuple[Any, Shape, int]] = []
        self._readers: dict[Kind, Reader] = {}
        self._written = {shape: _written(shape) for shape in self.shapes}

    def read(self, reader: Reader, address: int) -> Any:
        value = reader(address)
        if self._built:
            self._fill()
        return value

    def restore(self, origins: int) -> None:
        """Write what compiled code changed back to the objects that came from Python."""
        things = self.packer.things
        addresses = struct.unpack_from(f"{len(things)}q", MEMORY, origins + WORD)
        self._unfilled += [
            (thing, shape, address)
            for (thing, shape), address in zip(things, addresses, strict=True)
            if self._written[shape]
        ]
        self._fill()

    def _fill(self) -> None:
        try:
            while self._unfilled:
                thing, shape, address = self._unfilled.pop()
                shape.mirror.restore(thing, self._written[shape], functools.partial(self._field, shape, address))
        finally:
            self._built.clear()
            self._unfilled.clear()

    def _field(self, shape: Shape, address: int, name: str) -> Any:
        slot = shape.slots.get(name)
        if slot is None or slot.kind is None:
            return MISSING
        address += WORD * shape.offsets[name]
        if slot.flagged and not WORDS.unpack_from(MEMORY, address + WORD * len(slot.kind.words))[0]:
            return MISSING
        return self.reader(slot.kind)(address)

    def reader(self, kind: Kind) -> Reader:
        if kind not in self._readers:
            unpack, decode = struct.Struct(struct_format(kind.words)).unpack_from, self._decoder(kind)
            self._readers[kind] = lambda address: decode(iter(unpack(MEMORY, address)))
        return self._readers[kind]

    def _decoder(self, kind: Kind) -> Decoder:
        if isinstance(kind, Tuple):
            parts = [self._decoder(item) for item in kind.items]
            if not isinstance(kind.cls, type):
                return lambda words: [part(words) for part in parts] and Spent()
            return lambda words: tuple.__new__(kind.cls, [part(words) for part in parts])
        if isinstance(kind, Maybe):
            inner, size = self._decoder(kind.inner), len(kind.inner.words)
            return lambda words: inner(words) if next(words) else _skip(words, size)
        if isinstance(kind, Ref):
            return (lambda words: self._object(next(words))) if kind.shapes else lambda words: None
        if isinstance(kind, Array):
            return lambda words: self._array(
                kind, next(words), next(words), tuple(next(words) for _ in range(kind.ndim))
            )
        if isinstance(kind, Const):
            return lambda words: kind.value
        decoders: dict[Kind, Decoder] = {BOOL: lambda words: bool(next(words)), STR: lambda words: name_of(next(words))}
        return decoders.get(kind, next)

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
        """Part of a buffer. Plain numbers come as a view, so that a log is copied in one piece."""
        kind, stride = shape.slots[BUFFER_ITEM].kind, shape.size - WORD
        first = address + WORD + start * stride
        assert kind is not None
        if kind in (INT, FLOAT):
            return BYTES[first : first + count * stride].cast(struct_format(kind.words))  # type: ignore[call-overload]
        read = self.reader(kind)
        return [read(first + index * stride) for index in range(count)]

    def _array(self, kind: Array, owner: int, offset: int, extents: tuple[int, ...]) -> np.ndarray:
        key = owner + offset, extents, kind.dtype
        if not owner:
            if key not in self.packer.arrays:
                return _copy_array(*key)
            return self.packer.arrays[key]
        if key not in self._built:
            self._built[key] = _copy_array(*key)
        return self._built[key]


def _copy_array(address: int, extents: tuple[int, ...], dtype: np.dtype) -> np.ndarray:
    return np.ndarray(extents, dtype, BYTES[address:]).copy()


def _skip(words: Iterator[Any], count: int) -> None:
    for _ in range(count):
        next(words)


def _written(shape: Shape) -> list[str]:
    """The fields that compiled code assigns to, or whose buffers it does."""
    return [
        name
        for name, slot in shape.slots.items()
        if slot.written or (slot.kind and any(held.is_buffer and _written(held) for held in shapes_in(slot.kind)))
    ]
