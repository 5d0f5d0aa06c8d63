"""A plan as objects that are quick to read.

References are followed only when they are needed, since that may import.
"""

import array
import sys
from typing import Any

from sim.compiled.bridge.mirrors import Collector, Misfit, mirror_of
from sim.compiled.bridge.origins import Author, author_of
from sim.compiled.bridge.references import followed

SORTS = (
    SINGLE,
    REFERENCE,
    TAGGED,
    INTEGER,
    FLOAT,
    NUMPY,
    CONSTANT,
    OBJECT,
    SIGNAL,
    TUPLE,
    RANGE,
    SLICE,
    METHOD,
    CLOSURE,
    KEYWORDS,
    PASSING,
)


class Atom:
    def __init__(self, described: Any, types: list["Type"], things: list[Any]) -> None:
        self.tag, words, self.sort, self.reference, self.detail, items = described
        self.words, self.things, self.items = words.encode(), things, [types[item] for item in items]
        self.is_missing = self.reference[0] == "missing"

    def target(self) -> Any:
        if not self.is_found:
            self.found, self.is_found = followed(self.reference, self.things), True
        return self.found


class Type:
    def __init__(self, described: Any, types: list["Type"], things: list[Any]) -> None:
        self.mode, words, atoms = described
        self.size, self.references = len(words), words.count("r")
        if self.size > MOST_WORDS:
            raise Misfit("a process has too many variables")
        self.atoms = [Atom(atom, types, things) for atom in atoms]
        self.shapes = {atom[4] for atom in atoms if atom[2] == OBJECT}
        self.has_signal = any([atom[2] == SIGNAL for atom in atoms])


class Field:
    def __init__(self, described: Any, types: list[Type]) -> None:
        name, number, self.offset, self.may_be_unset, self.is_written = described
        self.name, self.type, self.is_own = sys.intern(name), types[number], name[0] == "$"
        # An address in one of Python's objects.
        self.is_foreign = name in ("$address", "$bits", "$foreign", "$offset", "$spare")


class Shape:
    def __init__(self, number: int, described: Any, types: list[Type], things: list[Any]) -> None:
        cls, kind, fields, self.name, self.is_buffer, self.is_event, self.size, self.is_changed, self.node = described
        self.number, self.references, self.things = number, (cls, kind), things
        self.fields = [Field(field, types) for field in fields]
        self.named = dict(zip([field[0] for field in fields], self.fields, strict=True))
        self.has_stamps = any([field[3] and field[4] for field in fields])

    def find(self) -> int:
        if not self.is_found:
            cls, kind = self.references
            self.cls, self.kind = cls and followed(cls, self.things), followed(kind, self.things)
            self.mirror, self.is_found = self.mirror or (cls and mirror_of(self.cls)), True
            self.has_regions = cls and self.mirror.has_regions
            self.is_marked = hasattr(self.cls, "_rewind") and author_of(self.cls) == Author.SOJOURN
        return 0


class Plan:
    def __init__(self, described: dict[str, Any], things: list[Any]) -> None:
        self.types, self.shares_values = [], described["shares_values"]
        for type_ in described["types"]:
            self.types.append(Type(type_, self.types, things))
        self.shapes = [Shape(number, shape, self.types, things) for number, shape in enumerate(described["shapes"])]
        for number in described["collectors"]:
            self.shapes[number].mirror = Collector()
        self.holders = [Shape(-1, holder, self.types, things) for holder in described["holders"]]
        self.event_shapes = [number for number, shape in enumerate(described["shapes"]) if shape[5]]
        words = [type_[1] for type_ in described["types"]]
        layouts = [_layout(False, 0, [field for holder in described["holders"] for field in holder[2]], words)]
        layouts += [_layout(shape[4], shape[6], shape[2], words) for shape in described["shapes"]]
        self.table = array.array("q", bytes(8 * len(layouts)))
        for number, layout in enumerate(layouts):
            self.table[number] = len(self.table)
            self.table.extend(layout)


def _layout(is_buffer: bool, size: int, fields: list[Any], words: list[str]) -> list[int]:
    offsets = [field[2] + place for field in fields for place, kind in enumerate(words[field[1]]) if kind == "r"]
    return [is_buffer, size, len(offsets), *offsets]
