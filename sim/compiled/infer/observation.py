"""Look at all that the processes could reach: their code, and the classes of the values in every place that it names.

Inference reads nothing else, so a program that was compiled for an equal observation can be taken from the cache.
"""

from __future__ import annotations

import dis
import enum
import functools
import itertools
import opcode
import re
import sys
import types
from collections import Counter
from collections.abc import Iterable
from typing import Any

import simpy.core
from simpy.resources.container import Container
from simpy.resources.resource import Resource

from sim.compiled.bridge import library, mirrors
from sim.compiled.bridge.event_mirrors import Environment, Event, Link, Signal, Stop
from sim.compiled.bridge.mirrors import Code, Items, Named, is_constant, method_parts, mirror_of
from sim.compiled.bridge.origins import Author, author_in, author_of, bases_of, original
from sim.compiled.infer.generated import readable
from sim.compiled.infer.surroundings import check_signal_handlers, mentions_in
from sim.errors import Unsupported

MOST_FUNCTIONS = 3000
library.register()

_GLOBALS = {opcode.opmap["LOAD_GLOBAL"]: 1, opcode.opmap["STORE_GLOBAL"]: 0}  # and the bits of flags in the argument
_BY_TEXT = {"getattr", "hasattr", "setattr", "attrgetter", "__setattr__", "format"}
_TEMPLATE = re.compile(r"\{\w*[:!}]|%[-+.\d]*[sdf]")
_REFLECTIVE = {"getattr", "hasattr", "setattr", "vars", "__dict__", "getLogger"}
# What the runtime asks of the objects that it is given.
_ASKED = "args __cause__ key succeed fail interrupt resource cell_contents func default_factory _now env events item"
_ASKED += " _generator _events _count _evaluate _delay process request proc usage_since _active_proc maxlen gauss_next"
_ASKED += " _env put_queue get_queue users _trigger_put _trigger_get _do_put _do_get release cancel triggered random"
_ASKED += " _capacity getrandbits _randbelow keys"


class Place:
    """What a field has been seen to hold."""

    __slots__ = ("constants", "count", "nodes", "scalars")

    def __init__(self) -> None:
        self.constants: dict[int, Any] = {}
        self.scalars: set[type] = set()
        self.nodes: dict[Any, Node] = {}
        self.count = 0


class Node:
    """Objects of one class and kind that share a place. Two nodes that share an object are merged."""

    __slots__ = ("cls", "count", "fields", "is_held_elsewhere", "kind", "merged", "unread")

    def __init__(self, cls: Any, kind: Any) -> None:
        self.cls, self.kind, self.count = cls, kind, 0
        self.fields: dict[str, Place] = {}
        self.unread: set[str] = set()
        self.merged: Node | None = None
        self.is_held_elsewhere = False  # of generators of Python's own: also where a stand-in cannot replace them

    def find(self) -> Node:
        node = self
        while node.merged:
            node = node.merged
        return node


class Holder:
    """The `cls` of the node for a module's globals, a class's members or a function's defaults."""


def has_one_shape(cls: type) -> bool:
    """Other classes have one for each place, so that what one list holds does not mix with what another does."""
    bases = bases_of(cls)
    if issubclass(cls, Link | Stop | BaseException | Resource | Container):
        return True
    return all(author_of(base) == Author.USER for base in bases[:-1])


class Observation:
    def __init__(self, env: Any, last: Any) -> None:
        self.names = set(_ASKED.split())
        self.env, self.events = Place(), Place()  # the second has every event that is held as a `Signal`
        self.holders: dict[int, Node] = {}
        self.shared: dict[Any, Node] = {}
        self.codes: dict[int, types.CodeType] = {}
        self.seen: dict[int, tuple[Node, Any]] = {}
        self.templates: dict[str, str] = {}  # the formats in globals and classes, by their names
        self._read: dict[Any, Any] = {}
        self._unnamed: dict[str, list[tuple[Node, Any]]] = {}
        self._pending: list[tuple[Node, str, Any]] = []
        self._meetings, self._can_be_set = (
            Counter[int](),
            True,
        )  # of each generator, in places that can be given another
        self._owners: dict[int, Node] = {}  # by the identity of their `vars`
        self._reads_all = self._reads_classes = False  # whether attributes may be used with no mention of their names
        Event.env, Environment.last = env, last
        try:
            self._add(self.env, [env])
            self._look()
        finally:
            Event.env = Environment.last = None
        owners = self._owners | self.holders
        self.aliases = [(owners[key].find(), self.seen[key][0].find()) for key in owners if key in self.seen]
        namespaces = [node.kind for node in self.holders.values() if type(node.kind) is dict]
        self.mentions = mentions_in(namespaces)
        check_signal_handlers(self.holders, self.seen)
        self._find_other_holders()

    def _find_other_holders(self) -> None:
        """A generator should have a reference from each place where it was met, and from our own records."""
        copies = Counter(
            [id(item) for _, thing in self.seen.values() if type(thing) is Items for item in thing]
            if self._meetings
            else ()
        )
        for key, count in self._meetings.items():
            is_extra = sys.getrefcount(self.seen[key][1]) > count + copies[key] + 2
            self.seen[key][0].find().is_held_elsewhere |= is_extra

    def _look(self) -> None:
        while self._pending:
            node, name, values = self._pending.pop()
            node = node.find()
            self._can_be_set = name[:2] != "$=" and node.cls is not types.MethodType
            if node.cls is Holder and type(values[0]) is str and _TEMPLATE.search(values[0]):
                self.templates[name] = values[0]
            if node.cls is not Holder or name not in node.fields:
                self._add(node.fields.get(name) or node.fields.setdefault(name, Place()), values)

    def _add(self, place: Place, values: Any) -> None:
        place.count += 1
        classes = set(map(type, values))
        scalars = {cls for cls in classes if cls in (int, float, str) or _is_numpy_number(cls)}
        place.scalars |= scalars
        for value in values if classes - scalars else ():
            if type(value) in scalars:
                continue
            if is_constant(value):
                place.constants[id(value)] = value
                self._constant(value)
            else:
                self._object(place, value)

    def _object(self, place: Place, thing: Any) -> None:
        seen = self.seen.get(id(thing))
        cls, kind, state = (seen[0].cls, seen[0].kind, None) if seen else _opened(thing)
        if type(thing) is types.GeneratorType:
            self._meetings[id(thing)] += self._can_be_set
        key = cls, kind
        node = seen[0] if seen else place.nodes.get(key) or self.shared.get(key) or self._new_node(cls, kind)
        self._merge(place.nodes.setdefault(key, node), node)
        if state is None:
            return
        node = node.find()
        node.count += 1
        if not isinstance(thing, tuple | range | types.MethodType | types.BuiltinFunctionType) or kind is None:
            self.seen[id(thing)] = node, thing
        if cls is Items:
            self._pending.append((node, "item", thing))
        elif cls is Signal:
            self._add(self.events, list(state.values()))
        else:
            self._attributes(node, state)
            if state is getattr(thing, "__dict__", None):
                self._owners[id(state)] = node

    def _new_node(self, cls: Any, kind: Any) -> Node:
        node = Node(cls, kind)
        if (
            (kind is None and not issubclass(cls, tuple) and has_one_shape(cls))
            or isinstance(kind, Code)
            or mirror_of(cls).is_shared
        ):
            self.shared[cls, kind] = node
        if isinstance(kind, Code):
            self._code(kind.code, kind.namespace)
        self._class(cls, is_called=issubclass(cls, BaseException))
        return node

    def _attributes(self, node: Node, state: Any) -> None:
        for name, value in state.items():
            if name in self.names or name[:1] == "$" or (self._reads_all and self._is_read_whole(node)):
                self._pending.append((node, name, [value]))
            else:
                node.unread.add(name)
                self._unnamed.setdefault(name, []).append((node, value))

    def _is_read_whole(self, node: Node) -> bool:
        if node.cls is Holder:
            return self._reads_classes and isinstance(node.kind, type) and is_record(node.kind)
        return is_record(node.cls)

    def _read_all(self, *, also_classes: bool = False) -> None:
        if not self._reads_all or also_classes > self._reads_classes:
            self._reads_all, self._reads_classes = True, also_classes
            for name, held in self._unnamed.items():
                self._pending += [(node, name, [value]) for node, value in held if self._is_read_whole(node)]
                held[:] = [pair for pair in held if not self._is_read_whole(pair[0])]

    def _merge(self, first: Node, second: Node) -> None:
        pairs = [(first, second)]
        while pairs:
            kept, gone = (node.find() for node in pairs.pop())
            if kept is gone:
                continue
            gone.merged, kept.count = kept, kept.count + gone.count
            kept.unread |= gone.unread
            for name, other in gone.fields.items():
                place = kept.fields.setdefault(name, other)
                if place is not other:
                    place.constants |= other.constants
                    place.scalars |= other.scalars
                    place.count += other.count
                    pairs += [(place.nodes.setdefault(key, node), node) for key, node in other.nodes.items()]

    def _holder(self, thing: Any) -> Node:
        if id(thing) not in self.holders:
            self.holders[id(thing)] = Node(Holder, thing)
            self.holders[id(thing)].count = 1
        return self.holders[id(thing)]

    def _is_new(self, *key: Any) -> bool:
        identities = tuple(map(id, key))
        return identities not in self._read and bool(self._read.setdefault(identities, key))

    def _constant(self, value: Any) -> None:
        if value is None or type(value) is bool or not self._is_new(value):
            return
        value = original(value)
        if getattr(value, "__name__" if type(value) is types.ModuleType else "__module__", None) == "copy":
            self._read_all()
        if wrapped := wrapped_by(value):
            self._constant(wrapped)
            if author_in(wrapped.__globals__) and hasattr(value, "cache_info"):
                self._attributes(self._holder(value), mirrors.FUNCTION.read(value))
        if isinstance(value, type):
            self._class(value, is_called=True)
        elif isinstance(value, enum.Enum):
            self._class(type(value), is_called=False)
        elif type(value) is types.ModuleType:
            if author_in(vars(value)) or value.__name__ in ("numpy.random", "logging"):
                self._attributes(self._holder(vars(value)), vars(value))
            elif value.__name__ == "numpy" and "numpy.random" in sys.modules:
                self._constant(sys.modules["numpy.random"])
            if value.__name__ == "logging":
                self._pending.append((self._holder(vars(value)), "root", [value.root]))
        elif type(value) is types.FunctionType:
            self._function(value)
        elif isinstance(value, simpy.core.BoundClass):
            self._constant(value.cls)
        else:
            for name in ("fget", "fset", "__func__", "func", "__wrapped__") if _is_wrapper(value) else ():
                self._constant(getattr(value, name, None))

    def _function(self, function: Any) -> None:
        if function.__globals__.get("__name__") == "logging":
            self._constant(sys.modules["logging"])
        if author_in(function.__globals__):
            self._attributes(self._holder(function), mirrors.FUNCTION.read(function))
            self._code(function.__code__, function.__globals__)

    def _class(self, cls: type, *, is_called: bool) -> None:
        for base in bases_of(cls) if self._is_new(cls, is_called) else ():
            if not author_of(base):
                continue
            node, members = self._holder(base), vars(base)
            if self._is_new(base, None):
                self._name(members.get("__dataclass_fields__", ()))
                self._attributes(node, {name: member for name, member in members.items() if name[:2] != "__"})
            for name, member in members.items():
                is_special = name[:2] == "__" and (callable(member) or member is None) and name not in _NEVER_CALLED
                if is_special and (is_called or name != "__init__" or "__class__" in self.names):
                    self._pending.append((node, name, [member]))
                    self._constant(twin) if (twin := readable(base, name, member)) is not member else None

    def _name(self, names: Iterable[str]) -> None:
        for name in names:
            if name not in self.names:
                self.names.add(name)
                self._pending += [(node, name, [value]) for node, value in self._unnamed.pop(name, ())]

    def _reflective(self, code: types.CodeType, namespace: dict[str, Any]) -> None:
        steps = [step for step in dis.get_instructions(code) if step.opname not in ("PUSH_NULL", "EXTENDED_ARG")]
        for place, step in enumerate(steps):
            name, following = step.argval if step.opcode in opcode.hasname else "", steps[place + 1 :]
            if name in ("vars", "__dict__"):
                self._read_all()
            elif name in ("getattr", "hasattr", "setattr"):
                second = next((later for later in following[1:] if later.opname != "LOAD_ATTR"), step)
                if second.opname != "LOAD_CONST" or "_LOAD_" in following[0].opname or _is_joined(second, following):
                    self._read_all(also_classes=True)
            elif name == "getLogger" and "logging" in sys.modules:
                text = namespace["__name__"] if following[0].argval == "__name__" else following[0].argval
                if (
                    type(text) is str
                    and following[1].opname.endswith("CALL")
                    and following[0].opname[:9] != "LOAD_FAST"
                ):
                    logger = sys.modules["logging"].getLogger(text)
                    self._pending.append((self._holder(logger.manager.loggerDict), text, [logger]))

    def _code(self, code: types.CodeType, namespace: dict[str, Any]) -> None:
        if not author_in(namespace) or not self._is_new(code, namespace):
            return
        self.codes[id(code)] = code
        if len(self.codes) > MOST_FUNCTIONS:
            raise Unsupported(f"the processes may reach over {MOST_FUNCTIONS} functions, which is too many to compile")
        names, texts = list(code.co_names), [text for text in code.co_consts if type(text) is str]
        if not _BY_TEXT.isdisjoint(names):
            names += [word for text in texts for word in re.findall(r"^\w+$|(?<=\.)\w+", text)]
        self._name(names)
        if author_in(namespace) == Author.USER and not _REFLECTIVE.isdisjoint(code.co_names):
            self._reflective(code, namespace)
        for name in code.co_names if opcode.opmap["IMPORT_NAME"] in code.co_code[::2] else ():
            self._constant(sys.modules.get(name) if name in sys.stdlib_module_names else None)
        if author_in(namespace) >= Author.SOJOURN:
            node = self._holder(namespace)
            self._pending += [(node, name, [namespace[name]]) for name in _globals_of(code) if name in namespace]
        for inner in code.co_consts:
            if type(inner) is types.CodeType:
                self._code(inner, namespace)


def _is_joined(first: dis.Instruction, steps: list[dis.Instruction]) -> bool:
    """Whether a constant is only the beginning of a string."""
    rest = itertools.takewhile(lambda step: "CALL" not in step.opname, steps[steps.index(first) :])
    return any(step.opname.startswith(("FORMAT", "BINARY_OP")) or step.argval == "format" for step in rest) or (
        type(first.argval) is not str or not first.argval.isidentifier() or first.argval.endswith("_")
    )


def is_record(cls: type) -> bool:
    """Whether all that there is to one of its objects is attributes that the user has given it."""
    bases = bases_of(cls)[:-1]
    return bool(bases) and all(author_of(base) == Author.USER for base in bases) and mirror_of(cls).is_open


def wrapped_by(function: Any) -> Any:
    """The function inside one that `contextmanager` or `functools.cache` has made, or else None."""
    is_manager = (
        type(function) is types.FunctionType and function.__code__.co_qualname == "contextmanager.<locals>.helper"
    )
    if is_manager or type(function).__name__ == "_lru_cache_wrapper":
        return function.__wrapped__ if type(function.__wrapped__) is types.FunctionType else None
    return None


_NEVER_CALLED = {
    "__init_subclass__",
    "__class_getitem__",
    "__getnewargs__",
    "__reduce__",
    "__getstate__",
    "__setstate__",
}


def _is_wrapper(value: Any) -> bool:
    return isinstance(value, property | staticmethod | classmethod | functools.cached_property) or hasattr(
        value, "cache_info"
    )


def _is_numpy_number(cls: type) -> bool:
    return cls.__module__ == "numpy" and cls.__name__ in ("float64", "int64", "bool")


def _opened(thing: Any) -> tuple[Any, Any, Any]:
    """Its class, its kind and its fields. What has no identity in compiled code has numbered ones."""
    cls, items = type(thing), None
    kind: Any
    if isinstance(thing, tuple) and (hasattr(thing, "_fields") or (cls is tuple and len(thing) <= mirrors.MOST_ITEMS)):
        kind, items = len(thing), thing
    elif cls is range:
        kind, items = 3, (thing.start, thing.stop, thing.step)
    elif cls is Named:
        kind, items = tuple(thing), thing.values()
    elif items := method_parts(thing):
        cls, kind = types.MethodType, items[0] if is_constant(items[0]) else 0
    if items is not None:
        return cls, kind, {f"${place}": item for place, item in enumerate(items)}
    mirror = mirror_of(cls)
    kind = mirror.kind_of(thing)
    if mirror is mirrors.GENERATOR:
        return types.GeneratorType, kind, mirror.read(thing) if kind else {}
    if cls is types.FunctionType and not author_in(kind.namespace):
        return cls, kind, {}
    return cls, kind, mirror.read(thing)


@functools.lru_cache(4096)
def _globals_of(code: types.CodeType) -> list[str]:
    names, extended, steps = [], 0, code.co_code
    for operation, argument in zip(steps[::2], steps[1::2], strict=True):
        if operation in _GLOBALS:
            names.append(code.co_names[(extended | argument) >> _GLOBALS[operation]])
        extended = (extended | argument) << 8 if operation == opcode.EXTENDED_ARG else 0
    return names
