"""Attributes whose names are not written in the code: `getattr` and its like, `vars`, and copies of objects."""

from __future__ import annotations

import dis
import re
import sys
from collections.abc import Callable, Iterator
from typing import Any

from sim.compiled.bridge.origins import Author, author_of, bases_of
from sim.compiled.infer.elaboration.builder import Obstacle, literal_in
from sim.compiled.infer.elaboration.calls import intrinsic
from sim.compiled.infer.elaboration.foreign import Foreign
from sim.compiled.infer.elaboration.operators import is_number
from sim.compiled.infer.observation import is_record
from sim.compiled.ir import types as t
from sim.compiled.ir.layouts import WHOLE
from sim.compiled.ir.typed import Value
from sim.compiled.ir.types import Shape
from sim.compiled.runtime import primitives as p

_OF_COPYING = "__copy__", "__deepcopy__", "__reduce__", "__reduce_ex__", "__getstate__", "__setstate__", "__new__"


class Reflection(Foreign):
    @intrinsic(getattr)
    def _getattr(self, owner: Value, name: Value, default: Value | None = None, /) -> Value:
        otherwise = (lambda: default) if default else None
        return self._named(owner, name, lambda one, text: self.attribute(one, text, otherwise), otherwise)

    @intrinsic(hasattr)
    def _hasattr(self, owner: Value, name: Value, /) -> Value:
        def has(one: Value, text: str) -> Value:
            if self.source.author != Author.RUNTIME:
                return self.using(one, text, lambda *_: self.constant(True), lambda: self.constant(False))
            if isinstance(literal_in(one), type):
                return self.constant(hasattr(literal_in(one), text))
            return self.constant(any(text in vars(base) for base in one.type.atom.cls.__mro__))

        return self._named(owner, name, has, lambda: self.constant(False))

    @intrinsic(setattr)
    def _setattr(self, owner: Value, name: Value, value: Value, /, is_direct: bool = False) -> Value:
        def put(one: Value, text: str) -> Value:
            if literal_in(name) is NotImplemented and not self._suits(one, text, value):
                self.trap("an attribute whose name is worked out is given another kind of value")
            return self.set_attribute(one, text, value, is_direct=is_direct)

        return self._named(owner, name, put, None)

    @intrinsic(object.__setattr__)
    def _set_directly(self, owner: Value, name: Value, value: Value, /) -> Value:
        return self._setattr(owner, name, value, True)

    def _suits(self, owner: Value, name: str, value: Value) -> bool:
        """Were the value let into every attribute that the name might be, they would all become slow."""
        if not isinstance(owner.type.atom, Shape):
            return False
        held = self.read(self.program.field(owner.type.atom, name)).atoms
        old, new = ({is_number(atom) or atom.cls for atom in atoms} for atoms in (held, value.type.atoms))
        return bool(old & new) or type(None) in old

    def _named(self, owner: Value, name: Value, use: Callable[[Value, str], Value], otherwise: Any) -> Value:
        """A name that is worked out is compared with each that the object may have."""
        if type(known := literal_in(name)) is str and known.isidentifier():
            return self.each(owner, lambda one: use(one, known))
        pieces = [literal_in(piece) for piece in self.pieces.get(name, [name])]
        pattern = "".join(re.escape(piece) if type(piece) is str else ".*" for piece in pieces)

        def among(one: Value, texts: list[str]) -> Value:
            if not texts:
                if otherwise is None:
                    self.trap("an attribute whose name is worked out is not there")
                is_special = self.call_method(name, "startswith", self.constant("__"))
                return self.branch(is_special, lambda: self.trap("a special attribute is asked for"), otherwise)
            return self.each(
                self.operate("eq", self.characters(name), self.constant(texts[0])),
                lambda fits: use(one, texts[0]) if literal_in(fits) else among(one, texts[1:]),
            )

        return self.each(owner, lambda one: among(one, [n for n in self._all_names(one) if re.fullmatch(pattern, n)]))

    def _all_names(self, owner: Value) -> list[str]:
        atom, known = owner.type.atom, literal_in(owner)
        cls = known if isinstance(known, type) else atom.cls
        if not is_record(cls):
            raise Obstacle(f"the name of an attribute of a {cls.__name__} is worked out while the model runs")
        names = self._own_names(atom) if isinstance(atom, Shape) else []
        for base in bases_of(cls)[:-1]:
            self.read((holder := self.program.holder(base)).growth)
            names += [*vars(base), *(name for name, field in holder.fields.items() if self.read(field))]
        return [name for name in dict.fromkeys(names) if name[:2] != "__" and not name.startswith("_abc_")]

    def _own_names(self, shape: Shape) -> list[str]:
        self.read(shape.growth)
        self.program.field(shape, WHOLE)
        for name in shape.node.fields if shape.node else ():  # so that each is expected, though it may not be used
            self.program.field(shape, name)
        names = [name for name, field in list(shape.fields.items()) if self.read(field)]
        return sorted({*names, *(shape.node.fields.keys() | shape.node.unread if shape.node else ())})

    def _for_each_attribute(self, owner: Value, action: Callable[[str, Value], Any], *, in_order: bool) -> None:
        shape = owner.type.atom
        order = list(dict.fromkeys(_constructed(bases_of(shape.cls))))
        others = [name for name in self._own_names(shape) if name not in order]
        if in_order and len(others) > 1:
            raise Obstacle(
                f"the order of {' and '.join(others)} is not known; set them in {shape.cls.__name__}.__init__"
            )
        for name in order + others:
            field, nothing = self.program.field(shape, name), self.constant(None)

            def act(name: str = name, field: t.Field = field, nothing: Value = nothing) -> Value:
                action(name, self.load(owner, field))
                return nothing

            if self.read(field) and field.may_be_unset:
                self.branch(self.emit("is_set", t.BOOL, [owner], field), act, lambda: self.constant(None))
            elif field.type:
                act()

    def attributes_of(self, owner: Value) -> Value:
        """A copy of what `vars` gives."""
        atom = owner.type.atom
        if not (isinstance(atom, Shape) and is_record(atom.cls)) or hasattr(atom.cls, "__slots__"):
            raise Obstacle(f"compiled code cannot list the attributes of a {atom.cls.__name__}")
        made = self.new_container(dict, len(self._own_names(atom)))
        self._for_each_attribute(
            owner, lambda name, value: self.call_method(made, "$begin_with", self.constant(name), value), in_order=True
        )
        return made

    @intrinsic(p.duplicate)
    def _duplicate(self, thing: Value, convert: Value, *more: Value) -> Value:
        def duplicate(one: Value) -> Value:
            shape = one.type.atom
            is_plain = isinstance(shape, Shape) and is_record(shape.cls)
            if not is_plain or any(name in vars(base) for base in shape.cls.__mro__[:-1] for name in _OF_COPYING):
                raise Obstacle(f"compiled code cannot copy a {shape.cls.__name__}")
            made = self.emit("new", self.program.made_too(shape, self.initialised(shape.cls)).alone)
            self._for_each_attribute(
                one,
                lambda name, value: self.put(made, name, self.call(convert, [value, *more])),
                in_order=not self.program.observation.mentions.keys().isdisjoint(("vars", "__dict__")),
            )
            return made

        return self.each(thing, duplicate)

    @intrinsic(p.fields_of)
    def _fields_of(self, record: Value, convert: Value, only_parameters: Value) -> Value:
        def fields_of(one: Value) -> Value:
            if not hasattr(one.type.atom.cls, "__dataclass_fields__"):
                self.trap("a dataclass is needed")
            fields = sys.modules["dataclasses"].fields(one.type.atom.cls)
            names = tuple(field.name for field in fields if field.init or not literal_in(only_parameters))
            return self.pack([self.call(convert, [self.attribute(one, name)]) for name in names], t.Keywords(names))

        return self.each(record, fields_of)


def _constructed(bases: tuple[Any, ...]) -> Iterator[str]:
    """The attributes that the first constructor among these sets, in order."""
    place = next((place for place, base in enumerate(bases) if author_of(base) and "__init__" in vars(base)), None)
    if place is None:
        return
    cls, constructor = bases[place], vars(bases[place])["__init__"]
    if "__dataclass_fields__" in vars(cls) and constructor.__code__.co_filename == "<string>":
        yield from (field.name for field in sys.modules["dataclasses"].fields(cls))
        constructor = getattr(cls, "__post_init__", None)
    for step in dis.get_instructions(constructor) if constructor else ():
        if step.opname == "STORE_ATTR":
            yield step.argval
        elif step.argval == "__init__":
            yield from _constructed(bases[place + 1 :])
