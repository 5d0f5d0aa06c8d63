"""Show that the functions which are left to Python share nothing with compiled code but arrays and generators.

Python would see any other object as the set-up left it, and compiled code would not see what Python did to it.
"""

import collections
import functools
import gc
import operator
import types
from collections.abc import Iterable
from typing import Any

from sim.compiled.bridge.mirrors import Misfit, attributes_of
from sim.compiled.bridge.origins import Author, author_in, author_of
from sim.support.code.dependencies import codes_in

_ADVICE = "put what it needs in the state or in its arguments, or write it so that it can be compiled too"


class Apartness:
    """`shapes` are those of the objects that were copied in, by identity, and `holders` those of the globals."""

    def __init__(self, shapes: dict[int, Any], holders: list[Any]) -> None:
        self.shapes = shapes
        self.variables = {
            (id(holder.kind), field.name): field.is_written for holder in holders for field in holder.fields
        }
        self.seen: dict[int, Any] = {}
        self.names: set[str] = set()
        self.namespaces: dict[int, Any] = {}
        self.watched: list[tuple[str, Any, list[Any]]] = []  # what both sides read, how to read it, and how it was

    def check(self, roots: Iterable[Any]) -> None:
        pending = list(roots)
        while pending:
            while pending:
                if id(thing := pending.pop()) not in self.seen and not isinstance(thing, int | float | str):
                    self.seen[id(thing)] = thing
                    pending += self._parts(thing)
            for namespace in self.namespaces.values():
                for name in self.names & namespace.keys():
                    self._check_variable(namespace, namespace, name)
                    value = namespace[name]
                    pending += [] if id(value) in self.seen or isinstance(value, int | float | str) else [value]

    def check_unchanged(self) -> None:
        for name, read, before in self.watched:
            now = read()
            if len(now) != len(before) or any(map(operator.is_not, now, before)):
                raise Misfit(f"a policy or a function that runs in Python changes {name}, which the processes use")

    def _parts(self, thing: Any) -> Iterable[Any]:
        if (shape := self.shapes.get(id(thing))) and not shape.mirror.is_shared:
            name = f"a {type(thing).__name__}"
            if shape.is_changed:
                raise Misfit(
                    f"a policy or a function that runs in Python uses {name} that the processes change; {_ADVICE}"
                )
            self._watch(name, functools.partial(_contents, thing, [field.name for field in shape.fields]))
        if isinstance(thing, types.FunctionType):
            if author_in(thing.__globals__) == Author.USER:
                self.names.update(*(code.co_names for code in codes_in(thing.__code__)))
                self.namespaces[id(thing.__globals__)] = thing.__globals__
            return *(thing.__closure__ or ()), thing.__defaults__, thing.__kwdefaults__
        if isinstance(thing, types.ModuleType):
            self.namespaces.update({id(vars(thing)): vars(thing)} if author_in(vars(thing)) == Author.USER else {})
            return ()
        if isinstance(thing, type):
            for name in vars(thing) if author_of(thing) == Author.USER else ():
                self._check_variable(thing, vars(thing), name)
            return (*vars(thing).values(), *thing.__bases__) if author_of(thing) == Author.USER else ()
        return () if isinstance(thing, types.FrameType) else (*gc.get_referents(thing), type(thing))

    def _check_variable(self, holder: Any, namespace: Any, name: str) -> None:
        is_written = self.variables.pop((id(holder), name), None)
        if is_written:
            raise Misfit(
                f"a policy or a function that runs in Python uses {name}, which the processes change; {_ADVICE}"
            )
        if is_written is not None:
            self._watch(name, lambda: [namespace.get(name)])

    def _watch(self, name: str, read: Any) -> None:
        self.watched.append((name, read, read()))


def _contents(thing: Any, names: list[str]) -> list[Any]:
    if isinstance(thing, dict):
        return [*thing, *thing.values()]
    if isinstance(thing, list | set | collections.deque):
        return list(thing)
    return (
        [thing.cell_contents]
        if isinstance(thing, types.CellType)
        else [attributes_of(thing).get(name) for name in names]
    )
