"""What inference has found so far: the specializations, the shapes, and what must be looked at again."""

from __future__ import annotations

import types
from collections import deque
from collections.abc import Callable, Iterable
from typing import Any

from sim.compiled.bridge.event_mirrors import Signal, members_of
from sim.compiled.bridge.mirrors import Code, Items, Named, mirror_of
from sim.compiled.bridge.origins import Author, author_in, is_event
from sim.compiled.frontend.functions import function_of
from sim.compiled.infer.observation import Holder, Node, Observation, Place
from sim.compiled.ir import forms, typed
from sim.compiled.ir import types as t
from sim.compiled.ir.typed import Specialization
from sim.compiled.ir.types import Atom, Field, Shape, Slot, Type
from sim.errors import Unsupported

MOST_SPECIALIZATIONS = 20_000
SHARED = "$state", "$next", "$hook", "$waiter", "$later", "$failure", "$is_defused", "$kind"  # by all events

BOOKKEEPING = "$table", "$layout", "$is_saved"  # fields that the runtime may set while an object is only read


class Source:
    """A function's code. One that the elaborator writes itself has `build` in place of that."""

    def __init__(self, code: Code | None, marks: dict[str, Any], build: Any = None) -> None:
        self.code: Any = code
        self.build, self.inlining = build, marks.get("inlining", "")
        self.is_per_site, self.keeps_literals = marks.get("is_per_site"), marks.get("keeps_literals")
        self.is_pure = bool(marks.get("is_pure"))
        self.author = author_in(code.namespace) if code else Author.RUNTIME
        self.is_unchecked = bool(code and self.author == Author.RUNTIME and code.namespace.get("IS_UNCHECKED"))
        self.function: Any = code and function_of(code.code, code.namespace, is_trusted=self.author != Author.USER)
        self.name = code.code.co_qualname if code else marks["name"]


class Visit:
    """One block of a specialization, or its entry if `form` is None."""

    __slots__ = ("block", "form", "is_queued", "specialization")

    def __init__(self, specialization: Specialization, form: forms.Block | None, block: typed.Block) -> None:
        self.specialization, self.form, self.block, self.is_queued = specialization, form, block, False


class Program:
    def __init__(self, observation: Observation, elaborate: Callable[[Program, Visit], None], leaves_all: bool) -> None:
        self.observation, self.elaborate = observation, elaborate
        self.leaves_all, self.has_choice = leaves_all, False  # of the functions that may be left to Python
        self.named_in_except = Slot()
        self.lasts = Slot()  # whether any call to Python has an effect that cannot be undone
        self.shows_objects = Slot()  # whether any is given one of the model's objects
        self.lends_generators = Slot()  # or one of NumPy's generators
        self.cleans_up = Slot()  # whether any generator waits before a `finally`, or the like
        self.constants: dict[int, tuple[typed.Value, Any]] = {}  # by identity, with what keeps that taken
        self.lookups: dict[Any, Any] = {}  # of members and globals that no model can change
        self.sources: dict[Any, Source] = {}
        self.specializations: dict[Any, Specialization] = {}
        self.shapes: dict[Any, Shape] = {"str": t.STR}
        self.holders: dict[int, Shape] = {}
        self.obstacles: dict[tuple[Any, str], None] = {}
        self.blocked: dict[Visit, tuple[Any, str]] = {}  # by an obstacle, while the program is not yet refused
        self.is_refused = False
        self.caught, self.assigned = Slot(), dict[str, Slot]()
        self.paths: dict[
            int, tuple[Any, str, Any]
        ] = {}  # how a constant was come by: from what, in what way, by which key
        self.guards: dict[tuple[int, str], tuple[Any, str]] = {}  # names in modules that are not read, such as `math`
        self.queue: deque[Visit] = deque()
        self.fresh: dict[Specialization, list[Visit]] = {}
        self.signal = self.shapes["signal"] = Shape(Signal)
        self.signal.fields = {name: Field(name) for name in SHARED}
        self.type_in(observation.events)  # which makes their shapes, since no field holds them as themselves
        self.globals = self.holder(Program)
        self.globals.fields["$env"] = self.environment = Field("$env")
        self.environment.type = self.type_in(observation.env)
        self.mark_written(self.environment.type.atom)

    # Solving

    def specialize(self, source: Source, arguments: tuple[Type, ...], context: Any, prepare: Any) -> Specialization:
        """A new one is solved at once, so that its caller can go on."""
        key = source, arguments, context
        if (found := self.specializations.get(key)) is None:
            if len(self.specializations) > MOST_SPECIALIZATIONS:
                raise Unsupported("the model's types keep growing, so that it is too large to compile")
            found = self.specializations[key] = Specialization(source, arguments)
            prepare(found)
            pending = self.fresh[found] = []
            self.enqueue(found.visits.setdefault(None, Visit(found, None, found.entry)))
            while pending:
                self._run(pending.pop(0))
            del self.fresh[found]
        return found

    def solve(self) -> None:
        while self.queue:
            self._run(self.queue.popleft())

    def _run(self, visit: Visit) -> None:
        visit.is_queued = False
        self.elaborate(self, visit)

    def enqueue(self, visit: Visit) -> None:
        if not visit.is_queued:
            visit.is_queued = True
            self.fresh.get(visit.specialization, self.queue).append(visit)

    def widen(self, slot: Slot, type_: Type) -> None:
        if (wider := t.join(slot.type, type_)) is not slot.type:
            slot.type = wider
            self.wake(slot)

    def wake(self, slot: Slot) -> None:
        for visit in slot.readers:
            self.enqueue(visit)

    def source_of(self, code: Code, function: Any = None) -> Source:
        if (source := self.sources.get(code)) is None:
            marks = vars(function) if function and author_in(code.namespace) in (Author.RUNTIME, Author.SOJOURN) else {}
            source = self.sources[code] = Source(code, marks)
        return source

    # Shapes

    def shape(self, key: Any, cls: Any, kind: Any = None) -> Shape:
        if (shape := self.shapes.get(key)) is None:
            shape = self.shapes[key] = Shape(cls, is_buffer=cls is Items)
            shape.kind, shape.node = kind, key if isinstance(key, Node) else None
            if is_event(cls):
                shape.fields.update(self.signal.fields)
                for name in SHARED if shape.node else ():
                    if name in key.fields:
                        self.widen(shape.fields[name], self.type_in(key.fields[name]))
        return shape

    def made(self, key: Any, cls: Any, kind: Any = None, initialised: tuple[str, ...] = ()) -> Shape:
        """The shape for objects that compiled code makes. It may be that of some which the set-up made."""
        node = self.observation.shared.get(key)
        return self.made_too(self.shape(node.find() if node else key, cls, kind), initialised)

    def made_too(self, shape: Shape, initialised: tuple[str, ...]) -> Shape:
        if not shape.is_made:
            shape.is_made, shape.initialised = True, initialised
            for field in shape.fields.values():
                if not field.may_be_unset and not self._is_always_set(shape, field.name):
                    field.may_be_unset = True
                    self.wake(field)
        return shape

    def holder(self, thing: Any) -> Shape:
        """For a module's globals, a class's members or a function's defaults."""
        if id(thing) not in self.holders:
            shape = self.holders[id(thing)] = Shape(Holder)
            shape.kind, shape.node = thing, self.observation.holders.get(id(thing)) or Node(Holder, thing)
        return self.holders[id(thing)]

    def field(self, shape: Shape, name: str) -> Field:
        if (field := shape.fields.get(name)) is None:
            field = shape.fields[name] = Field(name)
            self.wake(shape.growth)
            place = shape.node.fields.get(name) if shape.node else None
            if name[0] != "$" and not shape.is_buffer:
                is_lacking = shape.node and (
                    place is None or (shape.cls is not Holder and place.count < shape.node.count)
                )
                field.may_be_unset = bool(is_lacking or (shape.is_made and not self._is_always_set(shape, name)))
            if place:
                field.type = self.type_in(place)
                # A generator of Python's cannot be set, so it is replaced.
                field.is_written = any(
                    held.cls is types.GeneratorType and held.kind for held in t.shapes_in(field.type)
                )
            elif shape.node and name in shape.node.unread:
                self.obstacles[
                    None, f"the attribute {name} is used by a name that is worked out while the model runs"
                ] = None
        return field

    def _is_always_set(self, shape: Shape, name: str) -> bool:
        if name[0] == "$" or name in shape.initialised or shape.is_buffer:
            return True
        if issubclass(shape.cls, BaseException):
            return name in ("args", "__cause__")
        return (
            name in members_of(shape.cls)[0] if is_event(shape.cls) else shape.cls.__module__.startswith("sim.compiled")
        )

    def mark_written(self, shape: Shape) -> None:
        """Its objects are to be copied back, which takes all that their mirror asks for."""
        for name in mirror_of(shape.cls).returned if shape.node and shape.cls is not Holder else ():
            for atom in self.field(shape, name).type.atoms if name in shape.node.fields else ():
                if isinstance(atom, Shape) and atom.cls is Items:
                    self.field(atom, t.ITEM)

    def complete(self) -> None:
        """Changing a buffer changes its owner, and changing a `Signal` changes any event."""
        for shape in list(self.shapes.values()):
            if shape.node and is_changed(shape):
                self.mark_written(shape)

    def type_in(self, place: Place) -> Type:
        atoms: list[Atom] = [t.constant(value) for value in place.constants.values()]
        atoms += [{int: t.INT, float: t.FLOAT, str: t.STR}.get(cls) or t.numpy_number(cls) for cls in place.scalars]
        return joined(atom.alone for atom in [*atoms, *(self._atom_for(node.find()) for node in place.nodes.values())])

    def _atom_for(self, node: Node) -> Atom:
        cls, kind = node.cls, node.kind
        if cls is Signal:
            return self.signal
        if kind is None or not (issubclass(cls, tuple) or cls in (range, Named, types.MethodType)):
            return self.shape(node, cls, kind)
        items = tuple(self.type_in(node.fields[f"${place}"]) for place in range(len(node.fields)))
        return t.tuple_of(
            items, t.Keywords(kind) if cls is Named else t.Method(kind) if cls is types.MethodType else cls
        )


def is_changed(shape: Shape) -> bool:
    for field in shape.fields.values():
        buffers = [atom for atom in field.type.atoms if isinstance(atom, Shape) and atom.cls is Items]
        has_new_items = field.name in ("$items", "$entries") and any(map(is_changed, buffers))
        if (field.is_written and field.name not in BOOKKEEPING) or has_new_items:
            return True
    return False


def joined(types_: Iterable[Type]) -> Type:
    total = t.NEVER
    for type_ in types_:
        total = t.join(total, type_)
    return total
