"""What the bridge must know of a compiled program, as plain data that can be kept in the cache.

A class, a function or another constant is given as a reference, which `bridge.references` follows.
"""

import sys
import types
from typing import Any

from sim.compiled.bridge.mirrors import Code
from sim.compiled.bridge.origins import is_event, original
from sim.compiled.infer.observation import Holder
from sim.compiled.infer.program import Program, is_changed
from sim.compiled.infer.summary import Summary, label_of
from sim.compiled.ir import layouts as k
from sim.compiled.ir import types as t
from sim.compiled.ir.typed import Site, Trap
from sim.compiled.ir.types import Constant, Number, Shape, Type
from sim.compiled.lower.module import Module
from sim.compiled.lower.words import is_tagged, tag_of
from sim.support.code.dependencies import codes_in


class Planner:
    def __init__(self, program: Program, summary: Summary, collectors: set[Shape]) -> None:
        self.program, self.summary, self.collectors = program, summary, collectors
        self.types: dict[Type, int] = {}
        self.described: list[Any] = []

    def plan(self, module: Module) -> dict[str, Any]:
        program = self.program
        return {
            "shapes": [self._shape(shape) for shape in program.shapes.values()],
            "collectors": sorted(shape.number for shape in self.collectors),
            "holders": [self._shape(holder) for holder in program.holders.values() if holder.fields],
            "sites": [self._site(site) for site in module.sites],
            "guards": [(self.reference(names), name, label_of(names[name])) for names, name in program.guards.values()],
            "symbols": [symbol for symbol in module.symbols if symbol not in module.kernels.values()],
            "kernels": {symbol: self.reference(kernel) for kernel, symbol in module.kernels.items()},
            "caught": [
                atom.value.__name__ for atom in program.named_in_except.type.atoms if isinstance(atom.value, type)
            ],
            "shares_values": "is" in program.observation.mentions,
            "global_words": module.global_words,
            "types": self.described,
        }

    def _site(self, site: Site | Trap) -> Any:
        if isinstance(site, Trap):
            return f"{site.place}: {site.reason}" if site.place else site.reason
        return (
            self.reference(site.function),
            list(map(self._type, site.arguments)),
            site.keywords,
            self._type(site.result),
            site.is_lasting,
        )

    def _shape(self, shape: Shape) -> Any:
        """Its fields come in the order in which a constructor sets them."""
        first = {name: place for place, name in enumerate(shape.initialised)}
        fields = sorted(shape.fields.values(), key=lambda field: first.setdefault(field.name, len(first)))
        fields = [(f.name, self._type(f.type), f.offset, f.may_be_unset, f.is_written) for f in fields]  # type: ignore[misc]
        is_holder = shape.cls is Holder
        cls, kind = None if is_holder else self.reference(shape.cls), None if shape.kind is Program else shape.kind
        node = self.summary.nodes.get(shape.node, -1)
        facts = shape.cls.__name__, shape.is_buffer, is_event(shape.cls), shape.size, is_changed(shape), node
        return cls, self.reference(kind), fields, *facts

    def _type(self, type_: Type) -> int:
        if type_ not in self.types:
            atoms = [(tag_of(atom), atom.words, *self._atom(atom)) for atom in type_.atoms]
            mode = k.TAGGED if is_tagged(type_) else k.REFERENCE if type_.is_reference else k.SINGLE
            self.types[type_] = len(self.described)
            self.described.append((mode, type_.words, atoms))
        return self.types[type_]

    def _atom(self, atom: Any) -> tuple[int, Any, Any, list[int]]:
        """Its sort, a reference, a detail, and the types of its items."""
        if isinstance(atom, Number):
            return {t.INT: k.INTEGER, t.FLOAT: k.FLOAT}.get(atom, k.NUMPY), self.reference(atom.cls), None, []
        if isinstance(atom, Constant):
            return k.CONSTANT, self.reference(atom.value), None, []
        if isinstance(atom, Shape):
            return k.SIGNAL if atom is self.program.signal else k.OBJECT, self.reference(None), atom.number, []
        kind, items = atom.kind, list(map(self._type, atom.items))
        if isinstance(kind, t.Closure):
            return k.CLOSURE, self.reference(kind.source.code), kind.defaults, items
        if isinstance(kind, t.Method):
            return k.METHOD, self.reference(kind.function), None, items
        if isinstance(kind, t.Keywords):
            return k.KEYWORDS, self.reference(None), kind.names, items
        sort = (
            k.PASSING
            if hasattr(kind, "in_python") or kind is super
            else {range: k.RANGE, slice: k.SLICE}.get(kind, k.TUPLE)
        )
        return sort, self.reference(kind), None, items

    def reference(self, thing: Any) -> Any:
        if thing is None or type(thing) in (bool, int, float, str, bytes, type(...)):
            return "value", thing
        if type(thing) is tuple:
            return "tuple", [self.reference(item) for item in thing]
        if isinstance(thing, Code):
            return "code", self.reference(thing.code), self.reference(thing.namespace)
        if id(thing) in self.summary.numbers:
            return "thing", self.summary.numbers[id(thing)]
        if type(thing) is dict and vars(sys.modules.get(thing.get("__name__", ""), sys)) is thing:
            return "globals", thing["__name__"]
        if isinstance(thing, types.ModuleType):
            return "module", thing.__name__
        if found := self._by_name(thing):
            return found
        if id(thing) in self.program.paths:
            owner, way, key = self.program.paths[id(thing)]
            return way, self.reference(owner), list(map(id, codes_in(owner))).index(id(key)) if way == "inner" else key
        if isinstance(thing, type) and original(thing) is not thing:
            return "native", self.reference(original(thing))
        if thing is NotImplemented:
            return "attribute", ("module", "builtins"), "NotImplemented"
        if isinstance(thing, k.Mark):
            return "attribute", self.reference(k.Mark), thing.name
        return "missing", label_of(thing)

    def _by_name(self, thing: Any) -> Any:
        for module in (getattr(thing, "__module__", None) or "builtins", "types"):
            found, reference = sys.modules.get(module), ("module", module)
            names = str(getattr(thing, "__qualname__", thing)).split(".")
            if module == "types":
                names = [next((name for name, value in vars(types).items() if value is thing), "")]
            for name in names:
                found, reference = getattr(found, name, None), ("attribute", reference, name)  # type: ignore[assignment]
            if found is thing:
                return reference
            if isinstance(thing, type) and isinstance(found, type) and original(found) is thing:
                return "original", reference
        return None
