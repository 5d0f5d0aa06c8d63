"""Built-in functions whose result depends on types, and the runtime's primitives."""

from __future__ import annotations

import enum
import operator
import sys
import types
from typing import Any

from sim.compiled.bridge.mirrors import Items
from sim.compiled.bridge.origins import Author, author_in, derives, is_event
from sim.compiled.infer.elaboration.builder import Obstacle, literal_in
from sim.compiled.infer.elaboration.calls import Keywords, intrinsic
from sim.compiled.infer.elaboration.formatting import Formatting
from sim.compiled.infer.elaboration.operators import is_number
from sim.compiled.infer.elaboration.sampling import Sampling
from sim.compiled.infer.observation import wrapped_by
from sim.compiled.infer.standins import runtime
from sim.compiled.ir import steps
from sim.compiled.ir import types as t
from sim.compiled.ir.operators import ARITHMETIC, MIRRORED, function_for
from sim.compiled.ir.typed import Value
from sim.compiled.ir.types import BOOL, FLOAT, INT, Constant, Shape, Slot, Tuple, is_fixed
from sim.compiled.runtime import primitives as p

_COMPLAINTS = {("_warnings", "warn"), ("logging", "exception")}  # most runs never come to these
_TYPES = {int: INT.alone, float: FLOAT.alone, bool: BOOL, None: t.NONE.alone}


for _name in (*ARITHMETIC, *MIRRORED):
    intrinsic(function_for(_name))(lambda self, left, right, /, name=_name: self.binary(name, left, right))
intrinsic(print)(Formatting.print)
intrinsic(isinstance)(Formatting.is_instance)
intrinsic(operator.truth, bool)(lambda self, value=None, /: self.truth(value) if value else self.constant(False))
intrinsic(operator.neg)(lambda self, value, /: self.unary("neg", value))
intrinsic(str)(lambda self, value=None, /: self.text_of(value, str) if value else self.constant(""))
intrinsic(repr)(lambda self, value, /: self.text_of(value, repr))
intrinsic(format)(lambda self, value, text=None, /: self.formatted(value, "", text or self.constant("")))
intrinsic(str.format)(lambda self, text, /, *given, **named: self.braces(text, list(given), named))
intrinsic(object.__init__)(lambda self, thing, /: self.constant(None))
intrinsic(p.plain)(Formatting.plain)
intrinsic(p.cursor)(Formatting.cursor)


class Intrinsics(Sampling):
    def call_closed(self, function: Any, arguments: list[Value], keywords: Keywords) -> Value:
        if name := runtime("numbers").FROM_C.get(id(function)):
            return self.runtime("numbers.from_c", self.constant(name), *arguments)
        home, name = getattr(function, "__module__", None), getattr(function, "__name__", "")
        if home == "logging" and (level := runtime("library.loggers").LEVELS.get(id(function))) and not keywords:
            return self.runtime("library.loggers.to_root", self.constant(level), *arguments)
        if (home, name) in _COMPLAINTS or home == "traceback":
            self.trap(f"{name} is called")
        if home == "logging" and name == "getLogger" and not keywords:
            return self._logger_named(literal_in(arguments[0]) if arguments else None)
        if (wrapped := wrapped_by(function)) and hasattr(function, "cache_info"):
            return self._call_cached(function, wrapped, arguments, keywords)
        if wrapped:
            generator = self.call(self.known(wrapped, function, "attribute", "__wrapped__"), arguments, keywords)
            return self.pack([generator], steps.Managed)
        if name in ("_replace", "_asdict") and len(arguments) == 1 and is_fixed(atom := arguments[0].type.atom):
            given = dict(zip(atom.cls._fields, self.parts(arguments[0]), strict=True)) | keywords
            return self.call(self.constant(atom.cls if name == "_replace" else dict), [], given)
        return super().call_closed(function, arguments, keywords)

    def _logger_named(self, name: Any) -> Value:
        logging = sys.modules["logging"]
        holder, name = (logging.root.manager.loggerDict, name) if name else (vars(logging), "root")
        if not self.is_observed(holder, name):
            raise Obstacle("a logger's name is worked out while the model runs; call getLogger in the set-up")
        return self.load(None, self.held(holder, name))

    def _call_cached(self, function: Any, wrapped: Any, arguments: list[Value], keywords: Keywords) -> Value:
        if keywords or not self.is_observed(function, "$cache"):
            raise Obstacle("compiled code has only functools.cache, with arguments by position")
        cache, inner = (
            self.load(None, self.held(function, "$cache")),
            self.known(wrapped, function, "attribute", "__wrapped__"),
        )
        return self.runtime("library.decorators.cached", cache, inner, *arguments)

    # Python's

    @intrinsic(type)
    def _type(self, value: Value, /) -> Value:
        for atom in value.type.atoms if self.source.author == Author.USER else ():
            if atom.cls is types.GeneratorType and atom.kind and author_in(atom.kind.namespace) == Author.RUNTIME:
                raise Obstacle("compiled code cannot give the type of a zip, a map or the like; use isinstance")
        return self.tested(value, self.class_of)

    @intrinsic(callable)
    def _callable(self, value: Value, /) -> Value:
        return self.tested(value, lambda atom: any("__call__" in vars(base) for base in atom.cls.__mro__))

    @intrinsic(issubclass)
    def _issubclass(self, cls: Value, classes: Value, /) -> Value:
        wanted = self.classes_in(classes)
        return self.each(cls, lambda one: self.constant(derives(self.classes_in(one), wanted)))

    @intrinsic(super)
    def _super(self, cls: Value, thing: Value, /) -> Value:
        if not isinstance(literal_in(cls), type):
            raise Obstacle("the class that `super` is given must be known before the run")
        return self.pack([cls, thing], super)

    @intrinsic(len)
    def _len(self, value: Value, /) -> Value:
        def len_one(one: Value) -> Value:
            atom, known = one.type.atom, literal_in(one)
            if isinstance(known, str | enum.EnumType):
                return self.constant(len(known))
            if self.has_known_length(atom):
                return self.constant(len(atom.items))
            if atom.cls is Items:
                return self.primitive("length", INT.alone, one)
            length = self.convert_to_int(self.special(one, "__len__"))
            return (
                self.runtime("sequences.length", length) if self.is_users(self.member(atom.cls, "__len__")) else length
            )

        return self.each(value, len_one)

    @intrinsic(float)
    def _float(self, value: Value | None = None, /) -> Value:
        def float_one(one: Value) -> Value:
            if is_number(one.type.atom):
                return self.as_float(self.plain(one))
            if literal_in(one) in ("inf", "-inf", "nan", "Inf", "infinity", "Infinity", "NaN"):
                return self.constant(float(literal_in(one)))
            return self.runtime("numbers.to_float", one)

        return self.each(value, float_one) if value else self.constant(0.0)

    @intrinsic(range)
    def _range(self, first: Value, stop: Value | None = None, step: Value | None = None, /) -> Value:
        bounds = [first, stop, step or self.constant(1)] if stop else [self.constant(0), first, self.constant(1)]
        bounds = [self.convert_to_int(bound) for bound in bounds]
        self.branch(self.truth(bounds[2]), lambda: first, lambda: self.trap("a range's step is zero"))
        return self.pack(bounds, range)

    @intrinsic(slice)
    def _slice(self, start: Value, stop: Value, step: Value | None = None, /) -> Value:
        return self.pack([start, stop, step or self.constant(None)], slice)

    @intrinsic(hash)
    def _hash(self, value: Value, /) -> Value:
        """Its result is not Python's, so only a `__hash__` may see it."""
        if self.source.code is None or self.source.code.code.co_name != "__hash__":
            raise Obstacle("compiled code cannot give Python's hash")
        return self._hash_of(value)

    # The runtime's

    @intrinsic(p.hash_of)
    def _hash_of(self, key: Value) -> Value:
        def hash_one(one: Value) -> Value:
            atom, one = one.type.atom, self._as_text(one)
            if is_number(atom):
                return self.runtime("dicts.hash_of_number", self.plain(one))
            member = self.own_member(one.type.atom.cls, "__hash__")
            if member and literal_in(member) is None:
                self.trap(f"a {atom.cls.__name__} is used as a key")
            if self.is_users(member):
                return self.convert_to_int(self.special(one, "__hash__"))
            if own := self.member(one.type.atom.cls, "$hash"):
                return self.call(own, [one])
            if isinstance(atom, Constant):
                return self.constant(atom.tag)
            if member or not isinstance(atom, Shape):
                raise Obstacle(f"compiled code cannot use a {atom.cls.__name__} as a key")
            return self.runtime("memory.identity", one)

        return self.each(key, hash_one)

    @intrinsic(p.Buffer)
    def _buffer(self, length: Value) -> Value:
        return self.allocate(Items, length=length)

    @intrinsic(p.another)
    def _another(self, buffer: Value, length: Value) -> Value:
        return self.each(self.widened(buffer), lambda one: self.emit("new", one.type, [self.widened(length)]))

    @intrinsic(p.move_items)
    def _move_items(self, target: Value, to: Value, source: Value, start: Value, count: Value) -> Value:
        def move(one: Value) -> Value:
            self.program.field(one.type.atom, t.ITEM).is_written = True
            places = map(self.widened, (to, start, count))
            self.emit("move", t.NEVER, [one, next(places), source, *places])
            return self.constant(None)

        return self.each(target, move)

    @intrinsic(p.raw_buffer)
    def _raw_buffer(self, length: Value) -> Value:
        shape = self.program.made("raw", Items)
        self.program.widen(self.program.field(shape, t.ITEM), INT.alone)
        return self.emit("new", shape.alone, [self.widened(length)])

    @intrinsic(p.blank)
    def _blank(self, cls: Value, kind: Value | None = None) -> Value:
        if kind is None:
            return self.allocate(literal_in(cls))
        return self.settled(kind, lambda known: self.allocate(literal_in(cls), _known(known.type)), splits_truths=True)

    @intrinsic(p.lasts)
    def _lasts(self) -> Value:
        return self.constant(bool(self.read(self.program.lasts)))

    @intrinsic(p.shows_objects)
    def _shows_objects(self) -> Value:
        return self.constant(bool(self.read(self.program.shows_objects)))

    @intrinsic(p.lends_generators)
    def _lends_generators(self) -> Value:
        return self.constant(bool(self.read(self.program.lends_generators)))

    @intrinsic(p.kind_of)
    def _kind_of(self, thing: Value) -> Value:
        return self.each(thing, lambda one: self.known(one.type.atom.kind))

    @intrinsic(p.machine)
    def _machine(self, operation: Value, result: Value, *operands: Value) -> Value:
        name = literal_in(operation)
        if name in ("register", "set_register", "serve"):
            return self.emit(
                "primitive", _TYPES[literal_in(result)], [self.widened(v) for v in operands], (name, self.place)
            )
        return self.primitive(name, _TYPES[literal_in(result)], *map(self._one_word, operands))

    def _one_word(self, value: Value) -> Value:
        """Whatever else inference has let through cannot really be there."""
        if len(t.widened(value.type).words) <= 1:
            return value
        wanted = FLOAT if FLOAT in value.type.atoms and INT not in value.type.atoms else INT
        return self.each(
            value, lambda one: one if one.type.atom is wanted else self.trap("a number is of another type")
        )

    @intrinsic(p.c_call)
    def _c_call(self, function: Value, result: Value, *arguments: Value) -> Value:
        name = literal_in(function) if function.type.atom.cls is str else None
        given = [self.widened(self._one_word(value)) for value in ([] if name else [function]) + list(arguments)]
        return self.emit("call_c", _TYPES[literal_in(result)], given, name)

    @intrinsic(p.python)
    def _python(self, function: Value, example: Value, /, *arguments: Value, **keywords: Value) -> Value:
        return self.call_python(literal_in(function), example, arguments, keywords)

    @intrinsic(p.trap)
    def _trap(self, reason: Value) -> Value:
        self.trap(literal_in(reason))

    @intrinsic(p.refuse)
    def _refuse(self, reason: Value) -> Value:
        raise Obstacle(literal_in(reason))

    @intrinsic(p.retyped)
    def _retyped(self, number: Value, cls: Value) -> Value:
        def retyped(one: Value, wanted: Any) -> Value:
            if wanted.__module__ != "numpy":
                return one
            if issubclass(wanted, float) != (one.type.atom.cls is float):
                self.trap("a number is of another type")
            return self.primitive("same", t.numpy_number(wanted).alone, one)

        return self.each(number, lambda one: self.each(cls, lambda known: retyped(one, literal_in(known))))

    @intrinsic(p.is_number)
    def _is_number(self, value: Value) -> Value:
        return self.tested(value, is_number)

    @intrinsic(p.is_fixed)
    def _is_fixed(self, value: Value) -> Value:
        return self.tested(value, is_fixed)

    @intrinsic(p.has_own_order)
    def _has_own_order(self, value: Value) -> Value:
        shapes = [shape for shape in t.shapes_in(value.type) if shape is not t.STR]
        members = [self.own_member(shape.cls, name) for shape in shapes for name in ("__lt__", "__gt__")]
        members += [self.is_users(self.member(a.cls, "__lt__")) or None for a in value.type.atoms]  # type: ignore[misc]
        return self.constant(any(members))

    @intrinsic(p.is_overridden)
    def _is_overridden(self, value: Value, name: Value) -> Value:
        return self.tested(value, lambda atom: self.is_users(self.member(atom.cls, literal_in(name))))

    @intrinsic(p.overlaid)
    def _overlaid(self, named: Value, newer: Value) -> Value:
        def overlay(*both: Value) -> Value:
            found = {k: v for one in both for k, v in zip(one.type.atom.kind.names, self.parts(one), strict=True)}
            return self.pack(list(found.values()), t.Keywords(tuple(found)))

        return self.each(named, lambda one: self.each(newer, lambda other: overlay(one, other)))

    @intrinsic(p.is_assigned)
    def _is_assigned(self, name: Value) -> Value:
        return self.constant(bool(self.read(self.program.assigned.setdefault(literal_in(name), Slot()))))

    @intrinsic(p.is_mentioned)
    def _is_mentioned(self, name: Value) -> Value:
        return self.constant(literal_in(name) in self.program.observation.mentions)

    @intrinsic(p.environment)
    def _environment(self) -> Value:
        return self.load(None, self.program.environment)

    @intrinsic(p.as_signal)
    def _as_signal(self, event: Value) -> Value:
        signal = self.program.signal

        def test(atom: Any) -> bool:
            return isinstance(atom, Shape) and (atom is signal or is_event(atom.cls))

        def as_signal(one: Value) -> Value:
            return (
                self.primitive("same", signal.alone, one)
                if test(one.type.atoms[0])
                else self.trap("what is waited for is no event")
            )

        return self.each(event, as_signal, test)

    @intrinsic(p.resume)
    def _resume(self, frame: Value) -> Value:
        def resume(one: Value) -> Value:
            atom = one.type.atom
            if atom.cls is not types.GeneratorType and not hasattr(atom.cls, "throw"):
                self.trap("a process is given something that is no generator")
            if atom.cls is not types.GeneratorType or atom.kind is None:
                raise Obstacle("a process has already begun to run in Python")
            is_iterated = t.FALSE in self.read(self.program.field(atom, "$is_process")).atoms
            if is_iterated and atom.node and atom.node.is_held_elsewhere:
                raise Obstacle(
                    f"the set-up still holds a generator of {atom.kind.code.co_qualname}; make it in a process"
                )
            if not author_in(atom.kind.namespace):
                raise Obstacle(
                    f"compiled code cannot run {atom.kind.code.co_qualname} of {atom.kind.namespace['__name__']}"
                )
            return self.invoke(self.program.source_of(atom.kind), [one])

        return self.each(frame, resume)

    @intrinsic(p.caller)
    def _caller(self) -> Value:
        return self.known(tuple(self.place or ("", 0, "")))


def _known(type_: t.Type) -> Any:
    return tuple(map(_known, type_.atom.items)) if isinstance(type_.atom, Tuple) else type_.atom.value
