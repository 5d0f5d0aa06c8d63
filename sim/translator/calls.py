"""Calls: to functions, methods, classes and lambdas."""

from __future__ import annotations

import dataclasses
import dis
import enum
import functools
import inspect
import types
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NoReturn

from sim.translator import closures, intrinsics, kernel_calls, objects, operators, records, standins, variables
from sim.translator.kinds import NONE, SCALARS, Const, Ref, Tuple
from sim.translator.places import Place, default_of
from sim.translator.runtime.dicts import Dict, Record
from sim.translator.shapes import Shape
from sim.translator.source import Source
from sim.translator.translator import NOTHING, Translator, Unreachable, Value, tuple_of

if TYPE_CHECKING:
    from sim.translator.program import Specialization

Keywords = dict[str, Value]

_ADVICE = {
    "random": "draw from env.stream(name) instead",
    "numpy.random": "draw from env.stream(name) instead",
    "numpy": "use math for single numbers, or move it to a @sim.kernel() function",
    "sim.model.environment": "do that in the set-up function",
    "sim.model.monitors": "do that in the set-up function",
    "sim.model.cost": "do that in the set-up function",
}


def with_arguments(t: Translator, args: list[Value], kwargs: Keywords) -> Callable[[Value, Value | None], Value]:
    """What `objects.member` should do with a member that is being called."""
    return lambda callee, receiver: call(t, callee, [receiver, *args] if receiver else args, kwargs)


def call_runtime(t: Translator, function: Callable[..., Any], *args: Value) -> Value:
    return call(t, Value(Const(function)), list(args))


def call(t: Translator, callee: Value, args: list[Value], kwargs: Keywords | None = None) -> Value:
    callee, keywords = t.present(callee, TypeError, "'NoneType' object is not callable"), kwargs or {}
    if isinstance(callee.kind, Const):
        return _call_known(t, callee.kind.value, args, keywords)
    if isinstance(callee.kind, Ref):
        return objects.for_each_shape(t, callee, lambda thing, shape: _call_object(t, thing, shape, args, keywords))
    if isinstance(callee.kind, Tuple) and isinstance(source := callee.kind.cls, Source):
        bound = _bind(t, source, args, keywords, lambda name: t.refuse("a compiled lambda cannot have defaults"))
        return _invoke(t, source, dict(zip(source.captured, callee.items(), strict=True)) | bound)
    t.refuse(f"{callee.kind} cannot be called")


def _call_object(t: Translator, thing: Value, shape: Shape, args: list[Value], kwargs: Keywords) -> Value:
    if shape.cls is types.FunctionType:
        return _call_function(t, shape.code, args, kwargs, thing)
    if shape.cls is types.MethodType:
        return _call_known(t, shape.code, [objects.read_field(t, thing, "__self__"), *args], kwargs)
    if shape.cls is functools.partial:
        return closures.call_partial(t, thing, shape, args, kwargs)
    return objects.call_method(t, thing, "__call__", *args, **kwargs)


def _call_known(t: Translator, callee: Any, args: list[Value], kwargs: Keywords) -> Value:
    if kernel_calls.is_kernel(callee):
        return kernel_calls.call(t, callee, args, kwargs)
    if (value := intrinsics.call(t, callee, args, kwargs)) is not None:
        return value
    callee = standins.FUNCTIONS.get(callee, callee)
    if inspect.isfunction(callee):
        return _call_function(t, callee, args, kwargs, None)
    if isinstance(callee, type) and (callee in standins.CLASSES or callee.__module__ not in ("builtins", "numpy")):
        return construct(t, callee, args, kwargs)
    _refuse_library(t, callee)


def _refuse_library(t: Translator, callee: Any) -> NoReturn:
    module = getattr(callee, "__module__", None) or type(getattr(callee, "__self__", callee)).__module__
    advice = next((text for name, text in _ADVICE.items() if module.startswith(name)), None)
    name = getattr(callee, "__qualname__", None) or Const(callee)
    t.refuse(f"compiled code cannot call {name}; {advice or 'call it from a function marked @sim.in_python'}")


def _call_function(t: Translator, function: Any, args: list[Value], kwargs: Keywords, holder: Value | None) -> Value:
    """`holder` is the function as an object, if it came as one. Its cells and defaults are then that object's."""
    if getattr(function, "in_python", False):
        return _call_in_python(t, function, args, kwargs)
    if standins.is_library(function) or function in standins.SET_UP_ONLY:
        _refuse_library(t, function)
    source = t.program.source_of(function.__code__, function.__globals__)
    if t.final and holder is None and not source.trusted:
        t.program.assumptions[id(function), "__code__"] = Place(function, "__code__", getattr), function.__code__

    def default(name: str) -> Value:
        if holder is not None:
            return objects.read_field(t, holder, "=" + name)
        return variables.read_global(t, Place(function, name, default_of))

    bound = _bind(t, source, args, kwargs, default)
    if source.free:
        bound[variables.CLOSURE] = holder or variables.as_object(t, Value(Const(function)))
    site = (t.node, t.specialization.site) if getattr(function, "per_site", False) else None
    return _invoke(
        t, source, bound, site, "alwaysinline" if function in standins.IN_LINE else getattr(function, "inlining", "")
    )


def _call_in_python(t: Translator, function: Any, args: list[Value], kwargs: Keywords) -> Value:
    annotation = function.__annotations__.get("return", "")
    kinds = {cls.__name__: kind for cls, kind in SCALARS.items()} | {"None": NONE}
    result = kinds.get(getattr(annotation, "__name__", str(annotation)))
    if result is None:
        t.refuse(f"annotate {function.__qualname__} to return int, float, bool, str or None")
    t.note_line()
    unused = _unused_parameters(function.__code__)
    args = [NOTHING if place in unused else value for place, value in enumerate(args)]
    values, checked = [*args, *kwargs.values()], not getattr(function, "apart", False)
    named = {*function.__code__.co_names}
    shares = function.__closure__ or any(place.name in named for place in t.program.places.values())
    called = by_position(function, list(kwargs))
    return t.call_python(called, values, result, inspects=checked, always=checked and bool(shares))


@functools.lru_cache(256)
def _unused_parameters(code: types.CodeType) -> set[int]:
    """These need not be copied into Python."""
    named = {*code.co_cellvars}
    for instruction in dis.get_instructions(code):
        if instruction.opcode in dis.haslocal:
            named.update(instruction.argval if isinstance(instruction.argval, tuple) else [instruction.argval])
    if {"locals", "vars", "eval", "super"} & {*code.co_names}:
        return set()
    return {place for place, name in enumerate(code.co_varnames[: code.co_argcount]) if name not in named}


def by_position(function: Callable[..., Any], keywords: list[str]) -> Callable[..., Any]:
    """`function`, taking the arguments named in `keywords` as its last positional ones."""
    if not keywords:
        return function
    return lambda *values: function(
        *values[: -len(keywords)], **dict(zip(keywords, values[-len(keywords) :], strict=True))
    )


def _bind(
    t: Translator, source: Source, args: list[Value], kwargs: Keywords, default: Callable[[str], Value]
) -> Keywords:
    """Match arguments to parameters, as Python does."""
    declared = source.node.args
    positional = [parameter.arg for parameter in (*declared.posonlyargs, *declared.args)]
    optional = {*positional[len(positional) - len(declared.defaults) :]}
    optional.update(p.arg for p, value in zip(declared.kwonlyargs, declared.kw_defaults, strict=True) if value)
    given, rest = dict(zip(positional, args, strict=False)), dict(kwargs)
    bound = {}
    for name in (*positional, *(parameter.arg for parameter in declared.kwonlyargs)):
        if name not in given and name not in rest and name not in optional:
            t.refuse(f"{source.name}() is missing its argument '{name}'")
        bound[name] = given[name] if name in given else rest.pop(name) if name in rest else default(name)
    if declared.vararg:
        bound[declared.vararg.arg] = tuple_of(args[len(positional) :])
    elif len(args) > len(positional):
        t.refuse(f"in compiled code, {source.name}() takes at most {len(positional)} arguments, not {len(args)}")
    if declared.kwarg and not source.trusted:
        shape = t.program.born(Record, (source, *((name, value.kind) for name, value in rest.items())))
        bound[declared.kwarg.arg] = records.make(t, [(t.literal(name), value) for name, value in rest.items()], shape)
    elif declared.kwarg:  # the fields of an event, which a subscriber may look up by any name
        shape = t.program.born(Dict, (source, *(value.kind for value in rest.values())))
        bound[declared.kwarg.arg] = mapping = _initialize(t, shape, [], {"room": t.literal(len(rest))})
        for name, value in rest.items():
            objects.call_method(t, mapping, "_append", t.literal(name), value)
    elif rest:
        t.refuse(f"in compiled code, {source.name}() has no argument '{next(iter(rest))}'")
    return bound


def _invoke(t: Translator, source: Source, bound: Keywords, site: Any = None, inlining: str = "") -> Value:
    if source.is_generator:
        frame = objects.allocate(t, t.program.frame(source))
        for name, value in bound.items():
            objects.write_field(t, frame, "$" + name, value)
        return frame
    callee = t.program.specialize(source, {name: value.kind for name, value in bound.items()}, site)
    callee.inlining = inlining or ("" if source.in_runtime else "inlinehint")
    words = emit_call(t, callee, [word for value in bound.values() for word in value.words])
    result = t.kind_in(callee.result)
    if result is None:  # it never returns
        t.e.unreachable()
        raise Unreachable
    return NOTHING if result == NONE else Value(result, words or [None] * len(result.words))


def emit_call(t: Translator, callee: Specialization, words: list[Any]) -> list[Any]:
    t.specialization.callees[callee] = None
    t.program.visit(callee, t.location)
    if callee.source.trusted:
        t.note_line()
    return t.e.call(t.program.function_of(callee), words)


def construct(t: Translator, cls: type, args: list[Value], kwargs: Keywords) -> Value:
    if issubclass(cls, tuple) and hasattr(cls, "_fields"):
        fields: Any = cls
        values = _match_fields(t, cls, fields._fields, args, kwargs)
        for name in fields._fields:
            if name not in values:
                values[name] = _field_default(t, cls, name, name in fields._field_defaults, _tuple_default)
        return tuple_of([values[name] for name in fields._fields], cls)
    if issubclass(cls, enum.Enum) and len(args) == 1 and not issubclass(cls, enum.Flag):
        return _member_with_value(t, cls, list(cls), args[0])
    if cls in standins.SET_UP_ONLY or (standins.is_trusted(cls) and standins.lacks_standin(cls)):
        _refuse_library(t, cls)
    shape = objects.shape_here(t, standins.CLASSES.get(cls, cls))
    if shape.lookup("__new__") and not shape.trusted:
        t.refuse(f"compiled code cannot make a {cls.__name__}; make it in the set-up function")
    return _initialize(t, shape, args, kwargs)


def _member_with_value(t: Translator, cls: Any, members: list[enum.Enum], value: Value) -> Value:
    if "_missing_" in vars(cls):
        t.refuse(f"{cls.__name__} defines _missing_, which compiled code cannot follow")
    if not members:
        t.fail(ValueError, f"this value is not a valid {cls.__name__}")
    member = objects.attribute(t, Value(Const(cls)), members[0].name)
    own = objects.attribute(t, member, "value") if isinstance(member.kind, Ref) else member
    is_first = t.either(
        operators.equal(t, member, value), lambda: t.literal(True), lambda: operators.equal(t, own, value)
    )
    return t.either(is_first, lambda: member, lambda: _member_with_value(t, cls, members[1:], value))


def _initialize(t: Translator, shape: Shape, args: list[Value], kwargs: Keywords) -> Value:
    thing = objects.allocate(t, shape)
    owner = shape.lookup("__init__")
    if owner is None:
        _match_fields(t, shape.cls, [], args, kwargs)
    elif dataclasses.is_dataclass(owner) and vars(owner)["__init__"].__code__.co_filename == "<string>":
        _initialize_dataclass(t, thing, owner, args, kwargs)
    else:
        call(t, Value(Const(vars(owner)["__init__"])), [thing, *args], kwargs)
    return thing


def _initialize_dataclass(t: Translator, thing: Value, cls: Any, args: list[Value], kwargs: Keywords) -> None:
    fields = dataclasses.fields(cls)
    ordered = sorted((field for field in fields if field.init), key=lambda field: field.kw_only is True)
    values = _match_fields(t, cls, [field.name for field in ordered], args, kwargs)
    for field in fields:
        has_default = field.default is not dataclasses.MISSING
        if field.name in values:
            value = values[field.name]
        elif field.default_factory is not dataclasses.MISSING:
            site, t.node = t.node, field  # type: ignore[assignment]  # so that each field's list has its own shape
            value, t.node = _call_known(t, field.default_factory, [], {}), site
        elif field.init or has_default:
            value = _field_default(t, cls, field.name, has_default, _dataclass_default)
        else:
            continue
        objects.write_field(t, thing, field.name, value)
    if hasattr(cls, "__post_init__"):
        objects.call_method(t, thing, "__post_init__")


def _match_fields(t: Translator, cls: type, names: list[str], args: list[Value], kwargs: Keywords) -> Keywords:
    if len(args) > len(names) or not set(kwargs) <= set(names[len(args) :]):
        t.refuse(f"these arguments do not match the fields of {cls.__name__}: {', '.join(names) or 'it has none'}")
    return dict(zip(names, args, strict=False)) | kwargs


def _field_default(t: Translator, cls: type, name: str, exists: bool, reader: Callable[[Any, str], Any]) -> Value:
    if not exists:
        t.refuse(f"{cls.__name__}() is missing its argument '{name}'")
    return variables.read_global(t, Place(cls, name, reader))


def _tuple_default(cls: Any, name: str) -> Any:
    return cls._field_defaults[name]


def _dataclass_default(cls: Any, name: str) -> Any:
    return cls.__dataclass_fields__[name].default
