"""Find the kinds of the values that the set-up left in Python objects.

The survey goes only where compiled code goes: an attribute that no process uses may hold anything.
"""

from __future__ import annotations

import functools
import inspect
import types
from typing import TYPE_CHECKING, Any

import numpy as np

from sim.errors import Unsupported
from sim.support.decorators import Kernel
from sim.translator import standins
from sim.translator.kinds import BOOL, FLOAT, INT, NONE, STR, Array, Const, Kind, Ref, Tuple
from sim.translator.mirrors import Mirror, function_of, mirror_for
from sim.translator.places import MISSING
from sim.translator.runtime.dicts import Record
from sim.translator.shapes import Shape, Slot

if TYPE_CHECKING:
    from sim.translator.program import Program

INT_RANGE = range(-(2**63), 2**63)


def plain_kind(value: Any) -> Kind | None:
    """The kind of anything but a tuple or an object."""
    if value is None:
        return NONE
    if isinstance(value, bool | np.bool_):
        return BOOL
    if isinstance(value, int | np.integer):
        return INT if int(value) in INT_RANGE else None
    if isinstance(value, float):
        return FLOAT
    if isinstance(value, str):
        return STR
    if type(value) is np.ndarray:
        usable = value.ndim and value.flags.c_contiguous and value.dtype.kind in "biuf" and value.dtype.isnative
        return Array(value.dtype, value.ndim, value.flags.writeable) if usable else None
    known = type | types.ModuleType | types.BuiltinFunctionType | np.dtype | np.ufunc | Kernel | types.EllipsisType
    return Const(value) if isinstance(value, known) or hasattr(type(value), "_numba_type_") else None


@functools.lru_cache(256)
def mirror_of(cls: Any) -> Mirror:
    return mirror_for(standins.resolution_order(cls))


def _code_of(thing: Any) -> Any:
    """What a call of `thing` needs to know while translating."""
    if type(thing) is functools.partial:
        return tuple(thing.keywords)
    return thing if inspect.isfunction(thing) else thing.__func__ if inspect.ismethod(thing) else None


class Survey:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.problem: Unsupported | None = None  # unlike one in the code, it cannot come right as kinds widen
        self._shape_of: dict[int, tuple[Any, Shape]] = {}  # holding the object keeps its id from being reused
        self._unread: list[tuple[Shape, Slot, Any]] = []
        self._to_merge: list[tuple[Shape, Shape]] = []

    def new_slot(self, shape: Shape, slot: Slot) -> None:
        self._unread += [(shape, slot, thing) for thing in shape.instances]
        self._drain()

    def add(self, thing: Any, shape: Shape) -> None:
        self._shape_of[id(thing)] = thing, shape
        shape.instances.append(thing)
        self._unread += [(shape, slot, thing) for slot in shape.slots.values()]

    def merge_shapes(self) -> bool:
        """An object has one layout, so shapes that turn out to share one must become one. Return whether any did."""
        merged = False
        while self._to_merge:
            kept, dropped = (shape.current() for shape in self._to_merge.pop())
            if kept is not dropped:
                dropped.merged_into, merged = kept, True
                for thing in dropped.instances:
                    self.add(thing, kept)
                self._drain()
        for slot in self.program.slots if merged else ():
            if slot.kind is not None:
                slot.widen(slot.kind)
        return merged

    def _drain(self) -> None:
        try:
            self._read_all()
        except Unsupported as problem:
            self.problem = problem
            raise

    def _read_all(self) -> None:
        while self._unread:
            shape, slot, thing = self._unread.pop()
            if shape.is_buffer:
                for kind in {self._kind(item, shape, slot, ()): None for item in thing.items}:
                    slot.widen(kind)
            elif (value := shape.mirror.read(thing, slot.name)) is not MISSING:
                slot.widen(self._kind(value, shape, slot, ()))
            elif shape.tracks_unset(slot.name):
                slot.flag()

    def _kind(self, value: Any, parent: Shape, slot: Slot, path: tuple[int, ...]) -> Kind:
        if isinstance(value, tuple):
            return Tuple(tuple(self._kind(item, parent, slot, (*path, i)) for i, item in enumerate(value)), type(value))
        return plain_kind(value) or Ref((self._place(value, parent, slot, path),))

    def _place(self, thing: Any, parent: Shape, slot: Slot, path: tuple[int, ...]) -> Shape:
        """Objects found in one slot share a shape, if their identities allow."""
        identity = mirror_of(thing.__class__).identity(thing)
        known = self._shape_of[id(thing)][1] if id(thing) in self._shape_of else None
        if (path, identity) not in slot.homes:
            slot.homes[path, identity] = known or self._new_shape(thing, identity, parent)
        home = slot.homes[path, identity].current()
        if known is None:
            self.add(thing, home)
        elif known.current() is not home:
            self._to_merge.append((known, home))
        return home

    def _new_shape(self, thing: Any, identity: Any, parent: Shape) -> Shape:
        if isinstance(thing, types.GeneratorType):
            return self.program.frame(self.program.source_of(thing.gi_code, function_of(thing).__globals__))
        if type(thing) is dict and identity is not dict:
            shape = Shape(self.program, Record, born_here=False)
            shape.parent, shape.code = parent, identity[1]
            return shape
        ancestor: Shape | None = parent
        while ancestor is not None and not (standins.is_trusted(type(thing)) or isinstance(thing, types.CellType)):
            if ancestor.identity == identity:  # or a linked list would need a shape for each link
                return ancestor
            ancestor = ancestor.parent
        shape = Shape(self.program, type(thing), born_here=False)
        shape.parent, shape.identity = parent, identity
        shape.code = _code_of(thing)
        return shape
