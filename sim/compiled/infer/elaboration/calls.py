"""Calls: of functions, methods and closures."""

from __future__ import annotations

import functools
import inspect
import types
from collections.abc import Callable, Sequence
from typing import Any

from simpy.core import BoundClass

from sim.compiled.bridge.mirrors import Code, mirror_of
from sim.compiled.bridge.origins import Author, author_in, author_of, native, original
from sim.compiled.infer import standins
from sim.compiled.infer.elaboration.builder import Obstacle, literal_in, signature, sites_in
from sim.compiled.infer.elaboration.members import Members
from sim.compiled.infer.program import Source
from sim.compiled.ir import types as t
from sim.compiled.ir.typed import Site, Value
from sim.compiled.ir.types import Constant, Shape, Tuple
from sim.compiled.runtime import primitives

Keywords = dict[str, Value]
INTRINSICS: dict[int, Callable[..., Value]] = {}  # by the identity of what they stand for
UNNAMED = "$dict"  # the keyword of a dict that is spread, whose keys are known only while running
MOST_STARRED = 6  # items of a list that is spread over a call's arguments


def intrinsic(*originals: Any) -> Callable[[Any], Any]:
    def register(method: Any) -> Any:
        INTRINSICS.update({id(one): method for one in originals})
        return method

    return register


class Calls(Members):
    call_left: Callable[..., Value]
    call_kernel: Callable[..., Value]
    call_sampled: Callable[..., Value]
    construct: Callable[..., Value]
    new_container: Callable[..., Value]

    def call(self, callee: Value, arguments: Sequence[Value] = (), keywords: Keywords | None = None) -> Value:
        if callee.type.atom:
            return self._call_one(callee, list(arguments), keywords or {})
        return self.each(callee, lambda one: self._call_one(one, list(arguments), keywords or {}))

    def call_method(self, owner: Value, name: str, *arguments: Value, keywords: Keywords | None = None) -> Value:
        def use(function: Value, receiver: Value | None) -> Value:
            return self.call(function, [receiver, *arguments] if receiver else arguments, keywords)

        return self.using(owner, name, use)

    def call_special(self, member: Value, owner: Value, *arguments: Value) -> Value:
        """Python looks for these in the class alone."""

        def use(function: Value, receiver: Value | None) -> Value:
            return self.call(function, [receiver, *arguments] if receiver else arguments)

        return self.bind(member, owner, owner.type.atom.cls, use)

    def runtime(self, name: str, *arguments: Value) -> Value:
        module, _, function = name.rpartition(".")
        return self.call(self.constant(getattr(standins.runtime(module), function)), arguments)

    def spreading(self, given: list[tuple[str, Value]], call: Callable[[list[Value], Keywords], Value]) -> Value:
        """Each argument comes with how it is passed: "", "*", "**" or its keyword."""
        place = next((place for place, (how, _) in enumerate(given) if how[:1] == "*"), None)
        if place is None:
            keywords = {how: value for how, value in given if how}
            if len(keywords) < sum(1 for how, _ in given if how):
                self.trap("an argument is given twice")
            return call([value for how, value in given if not how], keywords)
        how, starred = given[place]

        def going_on(pairs: Any) -> Value:
            return self.spreading([*given[:place], *pairs, *given[place + 1 :]], call)

        def spread(one: Value) -> Value:
            atom = one.type.atom
            if how == "**":
                if isinstance(atom, Tuple) and isinstance(atom.kind, t.Keywords):
                    return going_on(zip(atom.kind.names, self.parts(one), strict=True))
                if not issubclass(atom.cls, dict) or any(how == UNNAMED for how, _ in given):
                    raise Obstacle("compiled code can spread only one dict over a call's arguments; join them first")
                return going_on([(UNNAMED, one)])
            if t.is_fixed(atom) and not self.is_users(self.member(atom.cls, "__iter__")):
                return going_on(("", part) for part in self.parts(one))
            return by_length(self.call(self.constant(list), [one]), 0)

        def by_length(items: Value, length: int) -> Value:
            if length > MOST_STARRED:
                self.trap("a long list is spread over a call's arguments")
            fits = self.operate("eq", self.call_method(items, "$length"), self.constant(length))
            return self.each(
                fits,
                lambda outcome: (
                    going_on([("", self.call_method(items, "$at", self.constant(n))) for n in range(length)])
                    if literal_in(outcome)
                    else by_length(items, length + 1)
                ),
            )

        return self.each(starred, spread)

    def _call_one(self, callee: Value, arguments: list[Value], keywords: Keywords) -> Value:
        atom = callee.type.atom
        if isinstance(atom, Constant) and callable(atom.value):
            return self._call_constant(atom.value, arguments, keywords)
        if isinstance(atom, Tuple) and isinstance(atom.kind, t.Method):
            function, receiver = self.parts(callee)
            return self.call(function, [receiver, *arguments], keywords)
        if isinstance(atom, Tuple) and isinstance(atom.kind, t.Closure):
            parts, count = self.parts(callee), len(atom.kind.source.function.captured)
            defaults = dict(zip(atom.kind.defaults, parts[count:-1], strict=True))
            return self._enter(atom.kind.source, parts[:count], arguments, keywords, defaults.get)
        if isinstance(atom, Shape) and atom.cls is types.FunctionType:
            if not author_in(atom.kind.namespace):
                raise Obstacle(
                    f"compiled code cannot call {atom.kind.code.co_qualname} of {atom.kind.namespace['__name__']}"
                )
            source = self.program.source_of(atom.kind)
            captured = [self.get(callee, "$." + name) for name in source.function.captured]

            def default(name: str) -> Value | None:
                return self.get(callee, "$=" + name) if "$=" + name in atom.node.fields else None

            return self._enter(source, captured, arguments, keywords, default)
        if not (member := self.member(atom.cls, "__call__")):
            self.trap("something that is no function is called")
        if not author_of(atom.cls) and not primitives.members_for(atom.cls):
            raise Obstacle(f"compiled code cannot call a {atom.cls.__name__}")
        return self.bind(
            member, callee, atom.cls, lambda function, _: self.call(function, [callee, *arguments], keywords)
        )

    def _call_constant(self, value: Any, arguments: list[Value], keywords: Keywords) -> Value:
        if intrinsic := INTRINSICS.get(id(value)):
            refuse_unnamed(keywords if value is not str.format else {}, value)
            if keywords or self.source.author > Author.RUNTIME:
                _check_fit(intrinsic, value, len(arguments) + 1, tuple(keywords))
            return intrinsic(self, *arguments, **keywords)
        if isinstance(value, type) and not primitives.functions_for(value):
            return self.construct(native(value), arguments, keywords)
        if hasattr(type(value), "_numba_type_"):
            return self.call_kernel(value, arguments, refuse_unnamed(keywords, value))
        function = primitives.functions_for(value) or original(value)
        if isinstance(function, BoundClass):  # a resource's `request`, or the like, that was kept as a method
            return self.call(self.constant(function.cls), arguments, keywords)
        if (owner := standins.owner_of(function)) and (found := self._stand_in_for(*owner)):
            function = found
        if (own := primitives.SAMPLED.get(id(value))) and not _suits(function, arguments, keywords):
            own = self._real_method(arguments[0].type.atom.cls, own) if type(own) is str else self.constant(own)
            return self.call_sampled(own, *arguments, **keywords)
        if (
            type(function) is types.FunctionType
            and "in_python" in vars(function)
            and not author_in(function.__globals__)
        ):
            return self.call_left(function, arguments, keywords)
        if type(function) is types.FunctionType and author_in(function.__globals__):
            if self.source.author >= Author.SOJOURN and function is primitives.functions_for(value):
                UNNAMED in keywords or _check_fit(function, value, len(arguments), tuple(keywords))
            return self._call_function(function, arguments, keywords)
        return self.call_closed(function, arguments, keywords)

    def _stand_in_for(self, cls: type, name: str) -> Any:
        """Or SimPy's own source, for a method of the native engine's."""
        for base, stand_in in standins.order_of(cls):
            if stand_in and (found := standins.own_member(stand_in, name)) is not standins.ABSENT:
                return found
            if name in vars(base):
                return original(vars(base)[name])
        return None

    def call_closed(self, function: Any, arguments: list[Value], keywords: Keywords) -> Value:
        if example := primitives.PURE.get(id(function)):
            for value in (*arguments, *keywords.values()):
                for atom in value.type.atoms:
                    self.check_is_inert(atom)
            return self.call_python(function, self.call(self.constant(example)), arguments, keywords)
        home = getattr(function, "__module__", None) or ""
        name = getattr(function, "__qualname__", None) or getattr(function, "__name__", type(function).__name__)
        raise Obstacle(f"compiled code cannot call {name}" + f" of {home}" * (home not in ("", "builtins")))

    def check_is_inert(self, atom: Any) -> None:
        """If Python called a function of the model's, that would see the objects as the set-up left them."""
        value = getattr(atom, "value", None)
        if type(value) is types.FunctionType or (isinstance(value, type) and author_of(value)):
            raise Obstacle(f"Python would have to call {value.__name__}")

    def call_python(
        self, function: Any, example: Value, arguments: Sequence[Value], keywords: Keywords, is_apart: bool = False
    ) -> Value:
        """A function that `is_apart` may also be given the set-up's own objects, which it sees as they were."""

        def copyable(one: Value) -> Value:
            if one.type.atom and one.type.atom.cls is types.GeneratorType:
                one = self.call(self.constant(list), [one])
            self._check_values(one.type, is_apart, 0)
            return self.widened(one)

        values, result = [*arguments, *refuse_unnamed(keywords, function).values()], t.widened(example.type)
        given = [self.each(value, copyable, lambda atom: isinstance(atom, Shape) and atom) for value in values]
        return self.emit(
            "call_python", result, given, Site(function, tuple(v.type for v in given), tuple(keywords), result)
        )

    def _check_values(self, type_: t.Type, is_apart: bool, depth: int) -> None:
        for atom in type_.atoms:
            mirror = mirror_of(atom.cls) if isinstance(atom, Shape) and atom is not t.STR else None
            if isinstance(atom, Tuple) and isinstance(atom.kind, type | t.Keywords) and not self._shows_itself(atom):
                for item in atom.items:
                    self._check_values(item, is_apart, depth + 1)
            elif mirror and depth < 8 and mirror.is_copied(atom.cls):
                self.program.mark_written(atom)
                for name in (t.ITEM,) if atom.is_buffer else mirror.returned:
                    if name in atom.fields or atom.is_buffer:
                        self._check_values(self.read(self.program.field(atom, name)), is_apart, depth + 1)
            elif mirror and mirror.is_shared and getattr((atom.kind or [0])[0], "__name__", "") == "object_":
                raise Obstacle("Python would have to be handed an array of objects; make a list of it")
            elif mirror and (mirror.is_shared or (is_apart and not atom.is_made)):
                self.program.mark_written(atom) if mirror.is_shared else None
                if mirror.is_kept and mirror.is_value:
                    self.program.widen(self.program.lends_generators, t.TRUE.alone)
            elif mirror or isinstance(atom, Tuple) or self._shows_itself(atom):
                raise Obstacle(f"Python would have to be handed a {atom.cls.__name__}; give it a number or a string")

    def _shows_itself(self, atom: Any) -> bool:
        names = ("__str__", "__repr__", "__format__") if author_of(atom.cls) == Author.USER else ()
        return any(self.is_users(self.member(atom.cls, name)) for name in names)

    def _call_function(self, function: Any, arguments: list[Value], keywords: Keywords) -> Value:
        if "in_python" in (marks := vars(function)):
            has_choice = "apart" not in marks or "optional" in marks
            self.program.has_choice |= has_choice
            if self.program.leaves_all or not has_choice:
                return self.call_left(function, arguments, keywords)
        source = self.program.source_of(Code(function.__code__, function.__globals__), function)
        self.program.paths.setdefault(id(function.__code__), (function, "attribute", "__code__"))
        is_users = source.author >= Author.SOJOURN
        if is_users and id(function) not in self.program.observation.holders:
            raise Obstacle(f"{function.__qualname__} is reached in a way that compiled code cannot follow")
        if is_users:
            captured = [self.load(None, self.held(function, "$." + name)) for name in source.function.captured]
        else:
            captured = [self.constant(cell.cell_contents) for cell in function.__closure__ or ()]

        def default(name: str) -> Value | None:
            if is_users:
                return (
                    self.load(None, self.held(function, "$=" + name))
                    if self.is_observed(function, "$=" + name)
                    else None
                )
            parameter = _signature(function).parameters[name]
            return (
                None
                if parameter.default is parameter.empty
                else self.known(parameter.default, function, "default", name)
            )

        return self._enter(source, captured, arguments, keywords, default)

    def _enter(
        self, source: Source, captured: list[Value], arguments: list[Value], keywords: Keywords, default: Any
    ) -> Value:
        code, names = source.code.code, source.function.parameters
        count, named = code.co_argcount, code.co_argcount + code.co_kwonlyargcount
        given, others = dict(zip(names[:count], arguments, strict=False)), {}
        if UNNAMED in keywords:
            return self._enter_with_dict(source, captured, arguments, keywords, default)
        for name, value in keywords.items():
            if name not in names[code.co_posonlyargcount : named]:
                others[name] = value
            elif given.setdefault(name, value) is not value or name in names[: len(arguments)][:count]:
                self._misfit(source, f"{name} is given twice")
        values = [
            given.get(name) or default(name) or self._misfit(source, f"{name} is missing") for name in names[:named]
        ]
        if code.co_flags & inspect.CO_VARARGS:
            values.append(self.pack(arguments[count:]))
        elif len(arguments) > count:
            self._misfit(source, "there are too many")
        if code.co_flags & inspect.CO_VARKEYWORDS:
            values.append(self.pack(list(others.values()), t.Keywords(tuple(others))))
        elif others:
            self._misfit(source, f"it takes no {min(others)}")
        return self._begin(source, [*captured, *values])

    def _enter_with_dict(
        self, source: Source, captured: list[Value], arguments: list[Value], keywords: Keywords, default: Any
    ) -> Value:
        code, names = source.code.code, source.function.parameters
        count, named = code.co_argcount, code.co_argcount + code.co_kwonlyargcount
        takes_others = code.co_flags & inspect.CO_VARKEYWORDS
        if takes_others and source.author != Author.USER:
            refuse_unnamed(keywords, code.co_name.strip("_"))
        first = min(len(arguments), count)
        if first < code.co_posonlyargcount or (len(arguments) > count and not code.co_flags & inspect.CO_VARARGS):
            self._misfit(source, "there are too many or too few")
        found, rest = self.by_name(keywords, names[first:named], default)
        values = [
            *arguments[:count],
            *found,
            *[self.pack(arguments[count:])] * bool(code.co_flags & inspect.CO_VARARGS),
        ]
        taken = self.pack([self.constant(name) for name in names[code.co_posonlyargcount : first]])
        self.runtime("dicts.check_others", rest, taken if takes_others else self.constant(None))
        return self._begin(source, [*captured, *values, *[rest] * bool(takes_others)])

    def by_name(self, keywords: Keywords, names: Sequence[str], default: Any) -> tuple[list[Value], Value]:
        """The values for those parameters, and a dict of the other arguments."""
        rest, found = self.new_container(dict, 4), []
        for name, value in keywords.items():
            if name == UNNAMED:
                self.runtime("dicts.add_arguments", rest, value)
            elif name not in names:
                self.runtime("dicts.add_argument", rest, self.constant(name), value)
        for name in names:
            otherwise = [] if name in keywords else list(filter(None, [default(name)]))
            found.append(keywords.get(name) or self.runtime("dicts.argument", rest, self.constant(name), *otherwise))
        if twice := [self.constant(name) for name in names if name in keywords]:
            self.runtime("dicts.check_others", rest, self.pack(twice))
        return found, rest

    def _begin(self, source: Source, values: list[Value]) -> Value:
        return self._new_frame(source, values) if source.function.resumptions else self.invoke(source, values)

    def _misfit(self, source: Source, detail: str) -> Value:
        takes_all_that_simpy_does = source.code.namespace["__name__"].endswith((".events", ".resources"))
        if source.author == Author.RUNTIME and not takes_all_that_simpy_does:
            raise Obstacle(
                f"compiled code cannot call {source.code.code.co_name.strip('_')} with these arguments: {detail}"
            )
        self.trap(f"the arguments of {source.name} do not fit: {detail}")

    def _new_frame(self, source: Source, values: list[Value]) -> Value:
        types_ = [value.type for value in values]
        key: Any = types.GeneratorType, source.code
        if source.author != Author.USER:
            key = (*key, None if source in sites_in(types_) else (signature(types_), self.specialization.context))
        shape = self.program.made(key, types.GeneratorType, source.code)
        if source.author != Author.USER and not shape.sites:
            shape.sites = sites_in(types_) | self.specialization.sites | {source}
        frame, names = self.emit("new", shape.alone), ("@0", *source.function.captured, *source.function.parameters)
        self.put(frame, "$state", self.pack([self.constant(None), *values], t.Keywords(names)))
        self.put(frame, "$thrown", self.constant(None))
        if self.read(self.program.cleans_up):
            self.put(frame, "$rank", self.constant(0))
        return frame


def refuse_unnamed(keywords: Keywords, called: Any) -> Keywords:
    if UNNAMED in keywords:
        name = getattr(called, "__name__", called)
        raise Obstacle(f"compiled code cannot spread a dict over the arguments of {name}; name them")
    return keywords


@functools.lru_cache(1024)
def _signature(function: Any) -> inspect.Signature:
    return inspect.signature(function, follow_wrapped=False)


def _has_fit(stand_in: Any, count: int, names: tuple[str, ...]) -> bool:
    try:
        return bool(_signature(stand_in).bind(*range(count), **dict.fromkeys(names)))
    except TypeError:
        return False


def _suits(function: Any, arguments: list[Value], keywords: Keywords) -> bool:
    """Whether one of NumPy's functions has a stand-in for such arguments."""
    if type(function) is not types.FunctionType or not author_in(function.__globals__):
        return False
    classes = {atom.cls.__name__ for value in (*arguments, *keywords.values()) for atom in value.type.atoms}
    is_too_wide = "takes_numbers" in vars(function) and not classes.isdisjoint(("list", "ndarray"))
    return not is_too_wide and _has_fit(function, len(arguments), tuple(keywords))


def _check_fit(stand_in: Any, called: Any, count: int, names: tuple[str, ...]) -> bool:
    if not _has_fit(stand_in, count, names):
        raise Obstacle(f"compiled code cannot call {called.__name__} with these arguments")
    return True
