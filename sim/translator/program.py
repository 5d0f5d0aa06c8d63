"""A whole compiled model: infer the kind of every slot, then emit the code.

Inference is translation with a silent emitter, repeated for each function that read a slot which has since widened.
Once nothing widens, the same translator runs once more, for real.
"""

from __future__ import annotations

import types
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from sim.errors import Unsupported
from sim.translator import statements
from sim.translator.emitter import Emitter, Module, Silent
from sim.translator.kinds import Kind, shapes_in
from sim.translator.mirrors import Items
from sim.translator.places import Globals, Place
from sim.translator.runtime import memory, scheduler
from sim.translator.runtime.events import Signal
from sim.translator.runtime.primitives import LAYOUT_MASK, WORD
from sim.translator.shapes import BUFFER_ITEM, Shape, Slot
from sim.translator.source import Source, find_source
from sim.translator.survey import Survey
from sim.translator.translator import Location, Translator

ENTRIES = (scheduler.start, scheduler.advance, memory.collect)
MAX_SPECIALIZATIONS = 20_000


class Specialization:
    """A function for one set of argument kinds; or a generator's code, whose variables are its frame's fields."""

    def __init__(self, program: Program, source: Source, arguments: dict[str, Kind], site: Any = None) -> None:
        self.source, self.arguments, self.site = source, arguments, site
        self.frame: Shape | None = None
        self.variables: dict[str, Slot] = {}
        self.result = Slot(program, f"the result of {source.name}")
        self.thrown = Slot(program, "an interrupt")
        self.depth = max((shape.depth for kind in arguments.values() for shape in shapes_in(kind)), default=0)
        self.called_from: Location | None = None  # the nearest place in the user's code
        self.callees: dict[Specialization, None] = {}
        self.inlining = ""  # an LLVM attribute
        self.started = False
        self.function: Any = None

    def is_recursive(self) -> bool:
        seen, pending = set(), list(self.callees)
        while pending and self not in seen:
            if (callee := pending.pop()) not in seen:
                seen.add(callee)
                pending += callee.callees
        return self in seen


@dataclass(frozen=True)
class Site:
    """A call from compiled code to Python."""

    function: Callable[..., Any]
    arguments: tuple[Kind, ...]
    result: Kind | None
    location: Location | None
    up_to_date: bool  # it looks into the model's objects, so they are copied back first


class Program:
    def __init__(self, env: Any) -> None:
        self.slots: list[Slot] = []
        self.shapes: list[Shape] = []
        self.stale: dict[Specialization, None] = {}
        self.survey = Survey(self)
        self.places: dict[str, Place] = {}
        self.assumptions: dict[Any, tuple[Place, Any]] = {}  # what was folded into the code as a constant
        self.sites: list[Site] = []
        self.locations: list[Location] = []
        self.kernels: dict[str, int] = {}  # symbol -> address
        self.module: Module | None = None
        self._sources: dict[Any, Source] = {}
        self._specializations: dict[Any, Specialization] = {}
        self._born: dict[Any, Shape] = {}
        self._place_names: dict[Any, str] = {}
        self._writes: dict[Any, Slot] = {}
        self._unwritten: list[Specialization] = []

        self.signal = Shape(self, Signal, born_here=True)  # the first shape: every event starts with its slots
        for name in Signal.__annotations__:
            self.signal.slot(name)
        self.root = Shape(self, Globals, born_here=False)
        self.survey.add(Globals(self.places, env), self.root)
        self.origins = Shape(self, Items, born_here=False)
        self._entries = [self.specialize(self.source_of(f.__code__, f.__globals__), {}) for f in ENTRIES]
        for entry in self._entries:
            entry.inlining = "noinline"
            self.visit(entry, None)
        while self.survey.merge_shapes() or self.stale:
            while self.stale:
                self._infer(next(iter(self.stale)))

    def emit(self) -> str:
        """Return the LLVM module as text, or raise `Unsupported` for the first thing that cannot be translated."""
        for shape in self.shapes:
            shape.lay_out()
            shape.instances = []
        self.module = Module()
        self.module.define_entry([self.function_of(entry) for entry in self._entries])
        while self._unwritten:
            specialization = self._unwritten.pop(0)
            statements.translate(Translator(self, specialization, Emitter(self.module, specialization.function)))
        assert not self.stale, "inference stopped too soon"
        text = str(self.module)
        # What is kept from here on only has to pack objects and serve callbacks.
        self.survey = Survey(self)
        for slot in self.slots:
            slot.readers = {}
        return text

    def layouts(self) -> list[int]:
        """The collector's table: each shape's offset in bytes, and then the entries that `memory._layout` reads."""
        starts: list[int] = []
        entries: list[int] = []
        for shape in self.shapes:
            words = "r" if shape is self.origins else shape.words
            pointers = [WORD * index for index, word in enumerate(words) if word == "r"]
            starts.append(WORD * (len(self.shapes) + len(entries)))
            entries += [int(shape.is_buffer), WORD * len(words), len(pointers), *pointers]
        return starts + entries

    def source_of(self, code: types.CodeType, namespace: dict[str, Any]) -> Source:
        key = code, code.co_filename, id(namespace)
        if key not in self._sources:
            self._sources[key] = find_source(code, namespace)
        return self._sources[key]

    def lambda_source(self, key: Any, make: Callable[[], Source]) -> Source:
        if key not in self._sources:
            self._sources[key] = make()
        return self._sources[key]

    def specialize(self, source: Source, arguments: dict[str, Kind], site: Any = None) -> Specialization:
        key = source, tuple(arguments.values()), site
        if key not in self._specializations:
            if len(self._specializations) > MAX_SPECIALIZATIONS or len(self.shapes) > LAYOUT_MASK:
                raise Unsupported(f"{source.name} is called with ever more types; keep its arguments to a few")
            self._specializations[key] = Specialization(self, source, arguments, site)
        return self._specializations[key]

    def frame(self, source: Source) -> Shape:
        """All the generators of one function share one shape."""
        shape = self.born(types.GeneratorType, source)
        if shape.code is None:
            shape.code, shape.name = self.specialize(source, {}), f"generator {source.name}"
            shape.code.frame = shape
        return shape

    def born(self, cls: type, key: Any, depth: int = 0) -> Shape:
        """The shape of objects that compiled code makes."""
        if (cls, key) not in self._born:
            shape = self._born[cls, key] = Shape(self, cls, born_here=True, depth=depth)
            if shape.is_buffer:
                shape.slot(BUFFER_ITEM)
        return self._born[cls, key]

    def global_slot(self, place: Place) -> Slot:
        name = self._place_names.setdefault(place.key, f"{place.name}#{len(self._place_names)}")
        self.places.setdefault(name, place)
        return self.root.slot(name)

    def writes_to(self, place: Place) -> Slot:
        """A slot that gets a kind once compiled code is seen to assign to `place`, which is then no constant."""
        if place.key not in self._writes:
            self._writes[place.key] = Slot(self, place.name)
        return self._writes[place.key]

    def visit(self, specialization: Specialization, called_from: Location | None) -> None:
        """Note a call. The first one infers the callee at once, so that the caller can go on with its result."""
        specialization.called_from = specialization.called_from or called_from
        if not specialization.started:
            specialization.started = True
            self._infer(specialization)

    def function_of(self, specialization: Specialization) -> Any:
        if self.module is not None and specialization.function is None:
            arguments = "".join(kind.words for kind in specialization.arguments.values())
            signature = ("rr", "r") if specialization.frame else (arguments, specialization.result.words)
            specialization.function = self.module.function(
                specialization.source.name, *signature, specialization.inlining
            )
            self._unwritten.append(specialization)
        return specialization.function

    def _infer(self, specialization: Specialization) -> None:
        self.stale.pop(specialization, None)
        statements.translate(Translator(self, specialization, Silent()))
