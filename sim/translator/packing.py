"""Copy the Python objects of an episode into the layouts that its program expects."""

from __future__ import annotations

import struct
import types
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from sim.support.names import code_of
from sim.translator.heap import BYTES, WORDS, Heap
from sim.translator.kinds import BOOL, FLOAT, INT, NONE, SCALARS, STR, Array, Const, Kind, Maybe, Ref, Tuple
from sim.translator.mirrors import Mirror, SimPyMirror
from sim.translator.places import MISSING
from sim.translator.runtime.primitives import EXTRA_SHIFT, WORD
from sim.translator.shapes import BUFFER_ITEM, Shape, Slot
from sim.translator.survey import mirror_of, plain_kind

if TYPE_CHECKING:
    from sim.translator.program import Program

Encoder = Callable[[Any, list[Any]], None]  # appends a value's words
Writer = Callable[[Any, int, int], None]  # writes an object, given its origin and its address

_NO_ATTRIBUTES: dict[str, Any] = {}
_ARRAY_DATA = object.__basicsize__  # where NumPy keeps an array's address; `.ctypes` takes ten times as long


class Misfit(Exception):
    """These objects are not of the kinds that the program was compiled for."""


def struct_format(words: str) -> str:
    return "".join("d" if word == "f" else "q" for word in words)


class Packer:
    def __init__(self, program: Program, heap: Heap) -> None:
        self.program, self.heap = program, heap
        self.things: list[tuple[Any, Shape]] = []  # origin n is things[n]
        self.arrays: dict[Any, np.ndarray] = {}  # by address, extents and dtype
        self._addresses: list[int] = []
        self._origin_of: dict[int, int] = {}
        self._sizes: dict[Shape, int] = {}
        self._writers: dict[tuple[Shape, type], Writer] = {}

    def pack(self, root: Any) -> tuple[int, int]:
        """Return the addresses of `root` and of the buffer of all origins."""
        self.forget()
        self._reference(root, self.program.root)
        for origin, (thing, shape) in enumerate(self.things):  # the list grows as references are met
            key = shape, type(thing)
            writer = self._writers.get(key) or self._writers.setdefault(key, self._writer(*key))
            try:
                writer(thing, origin, self._addresses[origin])
            except struct.error:  # an integer of more than 64 bits
                raise Misfit from None
        count = len(self._addresses)
        origins = self.heap.allocate(WORD * (1 + count))
        struct.pack_into(f"{1 + count}q", BYTES, origins, _header(self.program.origins, count), *self._addresses)
        return self._addresses[0], origins

    def forget(self) -> None:
        self.things, self.arrays, self._addresses, self._origin_of = [], {}, [], {}

    def _reference(self, thing: Any, shape: Shape) -> int:
        count = len(self.things)
        origin = self._origin_of.setdefault(id(thing), count)
        if origin == count:
            size = self._sizes.get(shape) or self._size(thing, shape)
            self.things.append((thing, shape))
            self._addresses.append(self.heap.allocate(size))
        elif self.things[origin][1] is not shape:
            raise Misfit
        return self._addresses[origin]

    def _size(self, thing: Any, shape: Shape) -> int:
        if shape.is_buffer:
            return WORD + (shape.size - WORD) * len(thing.items)
        return self._sizes.setdefault(shape, shape.size)

    def _writer(self, shape: Shape, cls: type) -> Writer:
        """Every episode pays for this, so the usual fields take short cuts round the mirror and the encoders."""
        if shape.is_buffer:
            return self._buffer_writer(shape)
        pack, header = struct.Struct("q" + struct_format(shape.words)).pack_into, _header(shape, 0)
        mirror, read = shape.mirror, shape.mirror.read
        in_dict = {name for name in shape.slots if _is_in_dict(mirror, cls, name)}
        absent = {name for name in in_dict if shape.slots[name].kind is None and not shape.slots[name].words}
        fields = [
            (
                name,
                _usual_type(slot),
                None if name in in_dict else _reader(mirror, name),
                self._encoder(slot.kind, slot),
                slot.flagged,
                _zeros_if_unset(shape, slot),
            )
            for name, slot in shape.slots.items()
            if name not in absent
        ]

        def write(thing: Any, origin: int, address: int) -> None:
            words: list[Any] = [header | (origin + 1) << EXTRA_SHIFT]
            attributes = getattr(thing, "__dict__", _NO_ATTRIBUTES) if in_dict else _NO_ATTRIBUTES
            if not attributes.keys().isdisjoint(absent):  # they are mostly the names of methods
                _require(all(read(thing, name) is MISSING for name in absent))
            for name, usual, compute, encode, flagged, zeros in fields:
                value = compute(thing) if compute else attributes.get(name, MISSING)
                if type(value) is usual:
                    words.append(value)
                    continue
                if type(value) is types.MethodType:
                    value = read(thing, name)
                if value is not MISSING:
                    encode(value, words)
                    if flagged:
                        words.append(1)
                elif zeros is None:
                    raise Misfit
                else:
                    words += zeros
            pack(BYTES, address, *words)

        return write

    def _buffer_writer(self, shape: Shape) -> Writer:
        slot = shape.slots.get(BUFFER_ITEM)
        encode = self._encoder(slot.kind, slot) if slot else lambda item, words: None
        item_format = struct_format(shape.words)

        def write(thing: Any, origin: int, address: int) -> None:
            words = [_header(shape, len(thing.items))]
            for item in thing.items:
                encode(item, words)
            struct.pack_into("q" + item_format * len(thing.items), BYTES, address, *words)

        return write

    def _encoder(self, kind: Kind | None, slot: Slot, path: tuple[int, ...] = ()) -> Encoder:
        if isinstance(kind, Ref):
            return self._reference_encoder(kind, slot, path)
        if isinstance(kind, Tuple):
            return _tuple_encoder(kind, [self._encoder(item, slot, (*path, i)) for i, item in enumerate(kind.items)])
        if isinstance(kind, Maybe):
            return _maybe_encoder(kind, self._encoder(kind.inner, slot, path))
        if isinstance(kind, Array):
            return self._array_encoder(kind)
        if isinstance(kind, Const):
            return lambda value, words: _require(value is kind.value)
        return SCALAR_ENCODERS.get(kind, lambda value, words: _require(False))

    def _reference_encoder(self, kind: Ref, slot: Slot, path: tuple[int, ...]) -> Encoder:
        homes = {identity: shape.current() for (where, identity), shape in slot.homes.items() if where == path}

        def encode(value: Any, words: list[Any]) -> None:
            if value is None:
                _require(kind.nullable)
                words += () if kind == NONE else (0,)
                return
            shape = homes.get(mirror_of(value.__class__).identity(value))
            if shape is None or (shape.cls is np.ndarray and plain_kind(value)):
                raise Misfit
            words.append(self._reference(value, shape))

        return encode

    def _array_encoder(self, kind: Array) -> Encoder:
        dtype, ndim, writable = kind.dtype, kind.ndim, kind.writable

        def encode(value: Any, words: list[Any]) -> None:
            if type(value) is not np.ndarray or value.dtype != dtype or value.ndim != ndim:
                raise Misfit
            flags, extents = value.flags, value.shape
            if not flags.c_contiguous or (writable and not flags.writeable):
                raise Misfit
            (address,) = WORDS.unpack_from(BYTES, id(value) + _ARRAY_DATA)
            self.arrays[address, extents, dtype] = value
            words += (0, address, *extents)

        return encode


def _header(shape: Shape, extra: int) -> int:
    return extra << EXTRA_SHIFT | shape.number << 1 | 1


def _require(fits: bool) -> None:
    if not fits:
        raise Misfit


def _usual_type(slot: Slot) -> type | None:
    """The type of a value that is its own word. Most are."""
    return None if slot.flagged else next((cls for cls in (bool, int, float) if SCALARS[cls] is slot.kind), None)


def _is_in_dict(mirror: Mirror, cls: type, name: str) -> bool:
    """Whether the mirror would give just what the object's `__dict__` has, unless that is a method."""
    is_plain = type(mirror).read in (Mirror.read, SimPyMirror.read) and name not in {*mirror.computed, *mirror.hidden}
    return is_plain and not isinstance(getattr(cls, name, None), types.MemberDescriptorType)


def _reader(mirror: Mirror, name: str) -> Callable[[Any], Any]:
    if type(mirror).read in (Mirror.read, SimPyMirror.read) and name in mirror.computed.keys() - mirror.hidden:
        return mirror.computed[name]
    return lambda thing: mirror.read(thing, name)


def _zeros_if_unset(shape: Shape, slot: Slot) -> list[int] | None:
    may_be_unset = slot.kind is None or slot.flagged or not shape.tracks_unset(slot.name)
    return [0] * len(slot.words) if may_be_unset else None


def _tuple_encoder(kind: Tuple, encoders: list[Encoder]) -> Encoder:
    def encode(value: Any, words: list[Any]) -> None:
        _require(type(value) is kind.cls and len(value) == len(encoders))
        for encode_item, item in zip(encoders, value, strict=True):
            encode_item(item, words)

    return encode


def _maybe_encoder(kind: Maybe, inner: Encoder) -> Encoder:
    def encode(value: Any, words: list[Any]) -> None:
        if value is None:
            words += [0] * len(kind.words)
        else:
            words.append(1)
            inner(value, words)

    return encode


def _scalar_encoder(usual: type, allowed: tuple[Kind, ...], convert: Callable[[Any], Any]) -> Encoder:
    def encode(value: Any, words: list[Any]) -> None:
        if type(value) is not usual and plain_kind(value) not in allowed:
            raise Misfit
        words.append(convert(value))

    return encode


SCALAR_ENCODERS: dict[Any, Encoder] = {
    BOOL: _scalar_encoder(bool, (BOOL,), int),
    INT: _scalar_encoder(int, (BOOL, INT), int),
    FLOAT: _scalar_encoder(float, (BOOL, INT, FLOAT), float),
    STR: _scalar_encoder(str, (STR,), lambda text: code_of(str.__str__(text))),
}
