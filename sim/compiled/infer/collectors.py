"""Find the lists that are only added to. What they already hold, such as earlier runs' results, can stay in Python."""

from collections.abc import Iterable

from sim.compiled.bridge.origins import Author
from sim.compiled.ir.typed import Specialization
from sim.compiled.ir.types import Shape, shapes_in

_ADDING = {"Stored._prepare", "Stored._add", "Stored._put", "Stored._move_to"}  # any other `_put` checks the size first


def collectors_among(shapes: Iterable[Shape], functions: list[Specialization]) -> set[Shape]:
    read, pending = set(), list[Shape]()
    for function in functions:
        only_adds = function.source.author == Author.RUNTIME and function.source.name in _ADDING
        for step in (step for block in function.blocks for step in block.instructions if step.is_needed):
            if step.name in ("load", "store") and not only_adds:
                read.add(step.detail)
            elif step.name == "call_python":
                pending += [shape for type_ in step.detail.arguments for shape in shapes_in(type_)]
    handed_over = set()
    while pending:
        if (shape := pending.pop()) not in handed_over:
            handed_over.add(shape)
            pending += [inner for field in shape.fields.values() for inner in shapes_in(field.type)]
    return {
        one for one in shapes if one.cls is list and one not in handed_over and read.isdisjoint(one.fields.values())
    }
