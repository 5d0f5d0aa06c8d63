"""Making objects: which shape each gets, and how its class builds it."""

from __future__ import annotations

import enum
import itertools
import types
from typing import Any

from sim.compiled.bridge.mirrors import Code, Items, mirror_of
from sim.compiled.bridge.origins import author_in, author_of
from sim.compiled.infer import standins
from sim.compiled.infer.elaboration.builder import Obstacle, literal_in, signature, sites_in
from sim.compiled.infer.elaboration.calls import UNNAMED, Calls, Keywords, refuse_unnamed
from sim.compiled.infer.observation import has_one_shape
from sim.compiled.ir import types as t
from sim.compiled.ir.typed import Value

_MADE = {"list", "deque", "dict", "set", "defaultdict", "Counter", "OrderedDict", "count", "partial", "SimpleNamespace"}


class Construction(Calls):
    def allocate(self, cls: type, kind: Any = None, length: Value | None = None, shaped_by: Any = None) -> Value:
        specialization, sites = self.specialization, frozenset[Any]()
        key: Any = cls, None
        if mirror_of(cls).is_shared:
            key = cls, kind
        elif shaped_by is not None:
            sites = sites_in(shaped_by) | {cls}
            key = cls, "by", None if cls in sites_in(shaped_by) else signature(shaped_by)
        elif cls is Items or not has_one_shape(cls):
            is_repeated, sites = self.operation in specialization.sites, specialization.sites | {self.operation}
            key = cls, kind, self.operation, () if is_repeated else specialization.context
        is_new = key not in self.program.shapes
        shape = self.program.made(key, cls, kind, self.initialised(cls) if is_new else ())
        if is_new and not shape.node:
            shape.sites = sites
        return self.emit("new", shape.alone, [self.widened(length)] if length else [])

    def initialised(self, cls: type) -> tuple[str, ...]:
        for base, stand_in in standins.order_of(cls):
            if stand_in and "__init__" in vars(stand_in):
                break
            if "__init__" in vars(base):
                function = literal_in(self.member(cls, "__init__"))  # type: ignore[arg-type]
                if type(function) is types.FunctionType and author_in(function.__globals__):
                    source = self.program.source_of(Code(function.__code__, function.__globals__), function)
                    names = source.function.initialised  # a property's setter sees the object
                    return tuple(itertools.takewhile(lambda n: not isinstance(getattr(cls, n, 0), property), names))
                break
        return ()

    def new_container(self, cls: type, room: int = 0) -> Value:
        self.call_method(made := self.allocate(cls), "$prepare", self.constant(room))
        return made

    def construct(self, cls: Any, arguments: list[Value], keywords: Keywords) -> Value:
        if issubclass(cls, enum.Enum) and len(arguments) == 1 and not self.is_users(self.member(cls, "_missing_")):
            members = [self.pack([self.known(m.value), self.known(m, cls, "attribute", m.name)]) for m in cls]
            return self.runtime("iteration.member_with", self.pack(members), arguments[0])
        if (
            issubclass(cls, tuple)
            and hasattr(cls, "_fields")
            and cls.__new__.__globals__["__name__"].startswith("namedtuple_")
        ):
            return self._named_tuple(cls, arguments, keywords)
        cls = dict if type(cls).__name__ == "_TypedDictMeta" else cls
        if cls is dict and keywords:
            return self._dict_with(arguments, keywords)
        self._check_constructible(cls)
        shaped_by = standins.shaping_parameters(cls)
        if shaped_by is not None:
            refuse_unnamed(keywords, cls)
            given = [arguments[place] if place < len(arguments) else keywords.get(name) for place, name in shaped_by]
            shaped_by = [value.type for value in given if value]  # type: ignore[assignment]
        made = self.allocate(cls, shaped_by=shaped_by)
        if issubclass(cls, BaseException):
            self.put(made, "args", self.pack(arguments))
            self.put(made, "__cause__", self.constant(None))
        if prepare := self.member(cls, "$prepare"):
            self.call(prepare, [made])
        if cls is types.SimpleNamespace and not arguments:
            for name, value in refuse_unnamed(keywords, cls).items():
                self.put(made, name, value)
        elif cls is list and len(arguments) < 2 and not keywords:  # `__init__` would empty it, as no collector may
            for source in arguments:
                self.call_method(made, "extend", source)
        elif constructor := self.own_member(cls, "__init__"):
            result = self.call(constructor, [made, *arguments], keywords)
            self.each(result, lambda one: one if one.type.atom is t.NONE else self.trap("__init__ returns a value"))
        elif arguments or keywords:
            self.trap(f"{cls.__name__} takes no arguments")
        return made

    def _dict_with(self, arguments: list[Value], keywords: Keywords) -> Value:
        if UNNAMED in keywords:
            made = self.by_name(keywords, (), None)[1]
        else:
            made = self.new_container(dict, len(keywords))
            for name, value in keywords.items():
                self.call_method(made, "$begin_with", self.constant(name), value)
        if arguments:
            self.call_method(first := self.construct(dict, arguments, {}), "update", made)
        return first if arguments else made

    def _check_constructible(self, cls: Any) -> None:
        bases = [base for base, _ in standins.order_of(cls)]
        closed = [base for base in bases[:-1] if not author_of(base) and not issubclass(base, BaseException)]
        is_ours = cls.__module__.startswith("sim.compiled")
        if not is_ours and (
            not mirror_of(cls).is_open or (closed and closed[0].__name__ not in _MADE) or hasattr(cls, "_due")
        ):
            home = cls.__module__.partition(".")[0]
            raise Obstacle(
                f"compiled code cannot make a {cls.__name__}"
                + f" of {home}" * (not author_of(cls) and home != "builtins")
            )
        if type(cls).__call__ is not type.__call__ or any(
            author_of(base) and "__new__" in vars(base) for base in bases
        ):
            raise Obstacle(f"{cls.__name__} has a __new__ or a metaclass of its own")
        if getattr(cls, "__abstractmethods__", None):
            self.trap(f"{cls.__name__} is abstract")

    def _named_tuple(self, cls: Any, arguments: list[Value], keywords: Keywords) -> Value:
        if cls.__dictoffset__ or cls.__init__ is not tuple.__init__:
            raise Obstacle(f"{cls.__name__} is a named tuple that can have other attributes; give it __slots__ = ()")
        given = dict(zip(cls._fields, arguments, strict=False))
        defaults = dict(zip(reversed(cls._fields), reversed(cls.__new__.__defaults__ or ()), strict=False))
        if UNNAMED in keywords:
            names = cls._fields[len(arguments) :]
            found, rest = self.by_name(keywords, names, lambda name: name in defaults and self.known(defaults[name]))
            self.runtime("dicts.check_others", rest, self.constant(None))
            keywords = dict(zip(names, found, strict=True))
        fits = len(arguments) <= len(cls._fields) and keywords.keys() <= {*cls._fields} - given.keys()
        if not fits or not {*cls._fields} <= {*given, *keywords, *defaults}:
            self.trap(f"the arguments of {cls.__name__} do not fit")
        return self.pack([(given | keywords).get(name) or self.known(defaults[name]) for name in cls._fields], cls)
