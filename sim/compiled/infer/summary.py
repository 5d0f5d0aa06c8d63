"""An observation as text, which is its key in the cache, and a numbering of the objects that the text stands for."""

import enum
import types
from typing import Any

from sim.compiled.bridge.library.sets import has_fixed_hashes
from sim.compiled.bridge.mirrors import Code
from sim.compiled.bridge.origins import bases_of, original
from sim.compiled.infer.observation import Holder, Node, Observation, Place, wrapped_by
from sim.support.code.dependencies import essence_of

_MARKS = {"in_python", "apart", "optional", "undoable"}


class Summary:
    """Two observations with the same `text` have their `things` in the same order."""

    def __init__(self, observation: Observation) -> None:
        self.things: list[Any] = []
        self.numbers: dict[int, int] = {}
        self.nodes: dict[Node, int] = {}
        self._pending: list[Node] = []
        lines = [self._place(observation.env), self._place(observation.events)]
        for node in sorted(observation.holders.values(), key=lambda holder: label_of(holder.kind)):
            self._node(node)
        for node in self._pending:
            fields = [
                (name, place.count < node.count, self._place(place)) for name, place in sorted(node.fields.items())
            ]
            lines.append((self._thing(node.cls), self._thing(node.kind), node.is_held_elsewhere, fields))
        lines.append([self._thing(code) for code in sorted(observation.codes.values(), key=label_of)])
        lines.append(sorted((self._node(owner), self._node(alias)) for owner, alias in observation.aliases))
        lines.append((sorted(observation.mentions.items()), sorted(observation.templates.items()), has_fixed_hashes()))
        self.text = repr([lines, [_description(thing) for thing in self.things]])

    def _place(self, place: Place) -> Any:
        constants = [self._thing(value) for value in sorted(place.constants.values(), key=label_of)]
        nodes = sorted(place.nodes.values(), key=lambda node: (label_of(node.cls), label_of(node.kind)))
        return sorted(cls.__name__ for cls in place.scalars), constants, [self._node(node.find()) for node in nodes]

    def _node(self, node: Node) -> int:
        if node not in self.nodes:
            self.nodes[node] = len(self.nodes)
            self._pending.append(node)
        return self.nodes[node]

    def _thing(self, thing: Any) -> int:
        if id(thing) not in self.numbers:
            self.numbers[id(thing)] = len(self.things)
            self.things.append(thing)
            for part in _parts(thing):
                self._thing(part)
        return self.numbers[id(thing)]


def _parts(thing: Any) -> Any:
    if isinstance(thing, Code):
        return thing.code, thing.namespace
    if isinstance(thing, enum.Enum):
        return [type(thing)]
    if isinstance(thing, type) and thing is not Holder:
        return [*bases_of(thing), *(thing.__members__.values() if issubclass(thing, enum.Enum) else ())]
    wrapped = [*filter(None, [wrapped_by(thing)])]
    return (thing.__code__, thing.__globals__, *wrapped) if type(thing) is types.FunctionType else wrapped


def label_of(thing: Any) -> str:
    if isinstance(thing, Code | types.FunctionType) and not wrapped_by(thing):
        return f"function {label_of(thing.code if isinstance(thing, Code) else thing.__code__)}"
    if type(thing) is types.CodeType:
        return f"{thing.co_filename} {thing.co_firstlineno} {thing.co_qualname}"
    if type(thing) is dict:
        is_told_by_names = "__spec__" not in thing and "__name__" in thing
        return f"globals {thing.get('__name__')} {sorted(thing) if is_told_by_names else ''}"
    if isinstance(thing, property | staticmethod | classmethod):
        return " ".join(
            [type(thing).__name__, *(label_of(getattr(thing, name, None)) for name in ("fget", "fset", "__func__"))]
        )
    if type(thing).__name__ in ("BoundClass", "cached_property"):
        return f"member {label_of(getattr(thing, 'cls', None) or thing.func)}"
    if hasattr(thing, "__name__") and not isinstance(thing, enum.Enum):
        name = getattr(thing, "__qualname__", thing.__name__)
        return f"{type(thing).__name__} {getattr(thing, '__module__', '')} {name}"
    return repr(thing)


def _description(thing: Any) -> Any:
    if type(thing) is types.CodeType:
        return (
            label_of(thing),
            essence_of(thing),
            thing.co_linetable,
            thing.co_flags,
            thing.co_freevars,
            thing.co_varnames,
        )
    if isinstance(thing, enum.Enum):
        return repr(thing), [(name, repr(value)) for name, value in vars(thing).items() if name != "__objclass__"]
    if isinstance(thing, type):
        members = [name for name in vars(thing) if name != "__slotnames__"]
        return (
            label_of(thing),
            list(map(label_of, bases_of(thing))),
            label_of(type(thing)),
            members,
            original(thing) is thing,
        )
    if hasattr(type(thing), "_numba_type_"):
        return label_of(thing), essence_of((getattr(thing, "function", None) or thing.py_func).__code__)
    marks = sorted(vars(thing).keys() & _MARKS) if type(thing) is types.FunctionType else ()
    return label_of(thing), marks, marks and repr(thing.__annotations__.get("return"))
