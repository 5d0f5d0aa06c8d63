"""Slots, which are places with an inferred kind, and shapes, which are the layouts of objects."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from sim.translator import standins
from sim.translator.kinds import NONE, SCALARS, Kind, current, join
from sim.translator.mirrors import mirror_for
from sim.translator.runtime.events import Signal
from sim.translator.runtime.primitives import WORD, Buffer

if TYPE_CHECKING:
    from sim.translator.program import Program, Specialization

BUFFER_ITEM = "item"


class Slot:
    """A variable, a field or a result. Its kind only ever widens, and then its readers are translated again."""

    def __init__(self, program: Program, name: str, *, flagged: bool = False) -> None:
        self.program, self.name = program, name
        self.kind: Kind | None = None  # until a value can reach it
        self.flagged = flagged  # it may be read before it is set, so a last word says whether it is
        self.written = False
        self.readers: dict[Specialization, None] = {}
        self.homes: dict[Any, Shape] = {}  # the shapes given to the Python objects found here
        program.slots.append(self)

    @property
    def words(self) -> str:
        return "" if self.kind is None else self.kind.words + "b" * self.flagged

    def widen(self, kind: Kind) -> None:
        wider = current(join(self.kind, kind))
        if wider != self.kind:
            self.kind = wider
            self.changed()

    def flag(self) -> None:
        if not self.flagged:
            self.flagged = True
            self.changed()

    def changed(self) -> None:
        self.program.stale.update(self.readers)


class Shape:
    """The layout of some of the instances of a class. It has slots only for the fields that compiled code uses.

    One class can have many shapes, so that a store of numbers and a store of parts need not agree.
    """

    def __init__(self, program: Program, cls: type, *, born_here: bool, depth: int = 0) -> None:
        self.program, self.cls, self.born_here, self.depth = program, cls, born_here, depth
        self.number = len(program.shapes)
        self.name = cls.__name__
        self.mro = standins.resolution_order(cls)
        self.mirror = mirror_for(self.mro)
        self.is_buffer = Buffer in self.mro
        self.trusted = standins.is_trusted(cls)
        self.slots: dict[str, Slot] = dict(program.shapes[0].slots) if Signal in self.mro and program.shapes else {}
        self.offsets: dict[str, int] = {}
        self.size = 0
        self.instances: list[Any] = []  # Python objects of this shape, while kinds are being inferred
        self.parent: Shape | None = None  # the shape through which the first of them was reached
        self.identity: Any = None  # what they have in common
        self.merged_into: Shape | None = None
        self.code: Any = None  # for a function, a method or a generator: what runs
        program.shapes.append(self)

    def current(self) -> Shape:
        return self.merged_into.current() if self.merged_into else self

    def slot(self, name: str) -> Slot:
        if name not in self.slots:
            declared = standins.declaration(self.mro, name)
            slot = self.slots[name] = Slot(self.program, name, flagged=self.born_here and self.tracks_unset(name))
            if declared is not None:
                slot.kind = NONE if declared.endswith("| None") else _DECLARED.get(declared)
            self.program.survey.new_slot(self, slot)
        return self.slots[name]

    def tracks_unset(self, name: str) -> bool:
        """Sojourn's own fields are never read before they are set. Users' may be, and must then raise."""
        return not self.trusted and standins.declaration(self.mro, name) is None

    def lookup(self, name: str, after: type | None = None) -> type | None:
        """The class that defines `name`."""
        classes = self.mro[self.mro.index(after) + 1 :] if after else self.mro
        return next((cls for cls in classes if name in vars(cls) and cls is not object), None)

    @property
    def words(self) -> str:
        return "".join(slot.words for slot in self.slots.values())

    def lay_out(self) -> None:
        """Fix the offsets, in words, once inference is over. The header is word 0."""
        offset = 1
        for name, slot in self.slots.items():
            self.offsets[name] = offset
            offset += len(slot.words)
        self.size = offset * WORD


_DECLARED = {cls.__name__: kind for cls, kind in SCALARS.items()}
