"""Objects: allocating them, telling their shapes apart, and their attributes."""

from __future__ import annotations

import enum
import inspect
import types
from collections.abc import Callable
from typing import Any

from sim.translator import arrays, calls, standins, variables
from sim.translator.emitter import Word
from sim.translator.kinds import INT, Array, Const, Ref, Tuple, shapes_in
from sim.translator.origins import Origin, origin_of
from sim.translator.places import MISSING, Place
from sim.translator.runtime import memory
from sim.translator.runtime.arrays import Array as ArrayMethods
from sim.translator.runtime.primitives import EXTRA_SHIFT, LAYOUT_MASK
from sim.translator.shapes import Shape
from sim.translator.translator import NOTHING, VARIES, Translator, Value

_MAX_DEPTH = 8


def shape_here(t: Translator, cls: type) -> Shape:
    """The shape of the objects that the expression in hand makes."""
    if not standins.is_trusted(cls):
        return t.program.born(cls, None)
    specialization, site = t.specialization, t.node
    if specialization.depth >= _MAX_DEPTH:  # recursion would otherwise ask for new shapes for ever
        return t.program.born(cls, site, _MAX_DEPTH)
    if t.source.trusted:
        return t.program.born(cls, (site, specialization), specialization.depth + 1)
    owner = shapes_in(specialization.arguments["self"]) if "self" in specialization.arguments else []
    return t.program.born(cls, (site, *owner), specialization.depth + 1)


def allocate(t: Translator, shape: Shape, size: Word = None, length: Word = None) -> Value:
    """A zeroed object. A buffer needs its `size` in bytes and its `length`."""
    e = t.e
    size = size if shape.is_buffer else e.constant("i", shape.size)
    pointer = e.convert("inttoptr", calls.call_runtime(t, memory.allocate, Value(INT, [size])).word, "r")
    e.zero(pointer, size)
    header = e.constant("i", shape.number << 1 | 1)
    if shape.is_buffer:
        header = e.op("or", header, e.op("shl", length, e.constant("i", EXTRA_SHIFT)))
    e.store(pointer, 0, "i", header, "header")
    return Value(Ref((shape,)), [pointer])


def for_each_shape(t: Translator, value: Value, action: Callable[[Value, Shape], Value]) -> Value:
    """Translate `action` once for each shape that the object may have."""
    assert isinstance(value.kind, Ref)

    def arm(shape: Shape) -> Callable[[], Value]:
        return lambda: action(Value(Ref((shape,)), value.words), shape)

    if len(value.kind.shapes) == 1:
        return arm(value.kind.shapes[0])()
    header = t.e.load(value.word, 0, "i", "header")
    selector = t.e.op("and", header, t.e.constant("i", LAYOUT_MASK << 1))
    return t.cases(selector, [(shape.number << 1, arm(shape)) for shape in value.kind.shapes])


def insist(t: Translator, condition: Value, error: type[BaseException], message: str) -> None:
    if condition.const is VARIES:
        t.require(condition.word, error, message)
    elif not condition.const:
        t.fail(error, message)


def read_field(t: Translator, owner: Value, name: str, otherwise: Callable[[], Value] | None = None) -> Value:
    """An instance attribute, or, if it is not set, what `otherwise` gives."""

    def read(thing: Value, shape: Shape) -> Value:
        def unset() -> Value:
            t.fail(AttributeError, f"'{shape.name}' object has no attribute '{name.partition('#')[0]}'")

        where = shape.slot(name), thing.word, shape.offsets.get(name, 0), name
        return t.either(t.is_set(*where), lambda: t.load(*where), otherwise or unset)

    return for_each_shape(t, owner, read)


def write_field(t: Translator, owner: Value, name: str, value: Value) -> None:
    stored = variables.as_object(t, value)

    def write(thing: Value, shape: Shape) -> Value:
        t.store(shape.slot(name), thing.word, shape.offsets.get(name, 0), stored, name)
        return NOTHING

    for_each_shape(t, owner, write)


def classes_of(value: Value) -> tuple[type, ...]:
    """Where the methods of something that is not an object are."""
    if isinstance(value.kind, Array):
        return (ArrayMethods,)
    if isinstance(value.kind, Tuple) and isinstance(value.kind.cls, type):
        return value.kind.cls.__mro__[:-2]
    return ()


def has_method(value: Value, name: str) -> bool:
    if isinstance(value.kind, Ref):
        return any(shape.lookup(name) for shape in value.kind.shapes)
    return any(name in vars(cls) for cls in classes_of(value))


def member(
    t: Translator, owner: Value, name: str, use: Callable[[Value, Value | None], Value], after: type | None = None
) -> Value:
    """Look up `owner.name`, and `use` it. A method comes with the `self` to bind it to; anything else with None."""
    owner = t.present(owner, AttributeError, f"'NoneType' object has no attribute '{name}'")
    kind = owner.kind
    if name == "__class__" and isinstance(kind, Ref):
        return for_each_shape(t, owner, lambda thing, shape: use(type_of(t, thing), None))
    if isinstance(kind, Ref):
        return for_each_shape(t, owner, lambda thing, shape: _object_member(t, thing, shape, name, use, after))
    if isinstance(kind, Const):
        return _static_member(t, kind.value, name, use)
    if isinstance(kind, Array) and (value := arrays.attribute(t, owner, name)):
        return use(value, None)
    if isinstance(kind, Tuple) and name in getattr(kind.cls, "_fields", ()):
        return use(owner.items()[kind.cls._fields.index(name)], None)
    for cls in classes_of(owner):
        if name in vars(cls):
            return _class_member(t, cls, name, owner, use)
    t.refuse(f"compiled code has no {'slicing' if name == '_slice' else '.' + name} for {kind}")


def _object_member(
    t: Translator, thing: Value, shape: Shape, name: str, use: Callable[..., Value], after: type | None
) -> Value:
    _check_usable(t, shape, name)
    cls = shape.lookup(name, after)
    found = vars(cls)[name] if cls else MISSING
    if isinstance(found, types.MemberDescriptorType | enum.property) or name in shape.mirror.computed:
        cls = None
    if cls and (after or isinstance(found, property) or origin_of(shape.cls.__module__) >= Origin.COMPILER):
        return _class_member(t, cls, name, thing, use)
    if cls and shape.trusted and not shape.mirror.hidden:
        return _class_member(t, cls, name, thing, use)
    slot = shape.slot(name)
    if cls is None:
        if t.kind_in(slot) is None and not t.source.trusted and any(map(standins.is_runtime, shape.mro)):
            t.refuse(f"the compiled engine has no {shape.name}.{name}")
        return use(read_field(t, thing, name), None)
    # The instance may shadow what its class defines.
    if t.kind_in(slot) is not None and not shape.tracks_unset(name):
        slot.flag()
    where = slot, thing.word, shape.offsets.get(name, 0), name
    return t.either(
        t.is_set(*where), lambda: use(t.load(*where), None), lambda: _class_member(t, cls, name, thing, use)
    )


def _check_usable(t: Translator, shape: Shape, name: str) -> None:
    if shape.cls.__module__ == "numpy" and not shape.born_here:
        t.refuse(f"compiled code cannot use this {shape.name}: use Python numbers, and contiguous arrays of numbers")
    if any(map(standins.lacks_standin, shape.cls.__mro__)) or shape.cls in (frozenset, int):
        t.refuse(f"the compiled engine has no {shape.name}; use numbers, tuples, lists, deques, dicts and arrays")
    if name in shape.mirror.hidden and not t.source.trusted:
        t.refuse(f"the compiled engine has no {shape.name}.{name}; have a process wait for the event instead")
    if inspect.isfunction(shape.cls.__getattribute__):
        t.refuse(f"{shape.name} defines __getattribute__, which compiled code cannot follow")


def _class_member(t: Translator, cls: type, name: str, owner: Value, use: Callable[..., Value]) -> Value:
    found = vars(cls)[name]
    if t.final and origin_of(cls.__module__) < Origin.SOJOURN and hasattr(found, "__get__"):
        t.program.assumptions[id(cls), name] = Place(cls, name), found
    if isinstance(found, property):
        return use(calls.call(t, Value(Const(found.fget)), [owner]), None)
    if isinstance(found, staticmethod):
        return use(Value(Const(found.__func__)), None)
    if isinstance(found, classmethod):
        return use(Value(Const(found.__func__)), owner if isinstance(owner.kind, Const) else type_of(t, owner))
    if inspect.isfunction(found):
        return use(Value(Const(found)), None if isinstance(owner.kind, Const) else owner)
    if hasattr(found, "__get__"):
        t.refuse(f"{cls.__name__}.{name} is a {type(found).__name__}, which compiled code cannot use")
    return use(variables.read_global(t, Place(cls, name)), None)


def _static_member(t: Translator, owner: Any, name: str, use: Callable[..., Value]) -> Value:
    if isinstance(owner, types.ModuleType):
        getattr(owner, name, None)  # NumPy loads some of its parts on first use
        return use(variables.read_global(t, Place(vars(owner), name)), None)
    if name == "__name__":
        return use(t.literal(owner.__name__), None)
    if isinstance(owner, enum.EnumType) and name in owner.__members__:
        return use(variables.read_global(t, Place(owner, name, getattr)), None)
    for cls in standins.resolution_order(owner) if isinstance(owner, type) else ():
        if name in vars(cls):
            return _class_member(t, cls, name, Value(Const(owner)), use)
    t.refuse(f"compiled code cannot use {Const(owner)}.{name}")


def type_of(t: Translator, value: Value) -> Value:
    classes = (
        {standins.ORIGINALS.get(shape.cls, shape.cls) for shape in shapes_in(value.kind)}
        if isinstance(value.kind, Ref)
        else classes_of(value)[:1]
    )
    if len(classes) != 1:
        t.refuse(f"compiled code cannot take the type of {value.kind}; use isinstance")
    return Value(Const(*classes))


def attribute(t: Translator, owner: Value, name: str) -> Value:
    def bound(found: Value, receiver: Value | None) -> Value:
        if receiver is None:
            return found
        assert isinstance(found.kind, Const)
        shape = t.program.born(types.MethodType, (found.kind.value, receiver.kind))
        shape.code = found.kind.value
        method = allocate(t, shape)
        write_field(t, method, "__self__", receiver)
        return method

    return member(t, owner, name, bound)


def call_method(t: Translator, owner: Value, name: str, *args: Value, **kwargs: Value) -> Value:
    return member(t, owner, name, calls.with_arguments(t, list(args), kwargs))


def set_attribute(t: Translator, owner: Value, name: str, value: Value) -> None:
    owner = t.present(owner, AttributeError, f"'NoneType' object has no attribute '{name}'")
    if isinstance(owner.kind, Const) and isinstance(target := owner.kind.value, types.ModuleType | type):
        if isinstance(target, type) and name not in vars(target):
            t.refuse(f"give {target.__name__}.{name} a first value in the class's own body")
        variables.write_global(t, Place(target if isinstance(target, type) else vars(target), name), value)
        return
    if not isinstance(owner.kind, Ref):
        t.refuse(f"compiled code cannot set .{name} of {owner.kind}")

    def assign(thing: Value, shape: Shape) -> Value:
        _check_usable(t, shape, name)
        cls = shape.lookup(name)
        found = vars(cls)[name] if cls else None
        if isinstance(found, property) and found.fset is None:
            t.fail(AttributeError, f"property '{name}' of '{shape.name}' object has no setter")
        if isinstance(found, property):
            calls.call(t, Value(Const(found.fset)), [thing, value])
        elif shape.lookup("__setattr__") and not shape.trusted and shape.cls is not types.SimpleNamespace:
            t.refuse(f"{shape.name} is frozen or defines __setattr__, so compiled code cannot set its .{name}")
        else:
            write_field(t, thing, name, value)
        return NOTHING

    for_each_shape(t, owner, assign)
