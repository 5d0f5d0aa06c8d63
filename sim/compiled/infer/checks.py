"""Obstacles that show only in the program as a whole."""

import types
from collections import deque
from collections.abc import Iterator
from typing import Any

import simpy

from sim.compiled.bridge.origins import Author
from sim.compiled.infer import surroundings
from sim.compiled.infer.effects import uncounted_effects
from sim.compiled.infer.program import Program, is_changed
from sim.compiled.ir.typed import Place, Specialization
from sim.compiled.ir.types import Field, Slot, shapes_in

Obstacles = Iterator[tuple[Any, str]]


def obstacles_in(program: Program, functions: list[Specialization]) -> Obstacles:
    yield from _mentioned(program)
    yield from _changed_keys(functions)
    yield from uncounted_effects(program, functions)
    for pair in program.observation.aliases:
        shapes = [shape for shape in (*program.shapes.values(), *program.holders.values()) if shape.node in pair]
        if len(shapes) > 1 and any(map(is_changed, shapes)):
            yield None, "the set-up has kept the dict that vars() or globals() gave, and a process uses it; keep a copy"
    for shape in program.shapes.values():
        if "$cycled" in shape.fields and any(map(is_changed, shapes_in(shape.fields["$cycled"].type))):
            yield None, "a process changes a list that itertools.cycle goes over; give that a copy"


def _mentioned(program: Program) -> Obstacles:
    shapes, unkept = program.shapes.values(), set[str]()
    if any(shape.cls is types.GeneratorType for shape in shapes):
        unkept |= surroundings.OF_GENERATORS
    fields = [field for shape in (*shapes, *program.holders.values()) for field in shape.fields.values()]
    if any(_keeps_errors(program, field) for field in fields):
        unkept |= surroundings.OF_ERRORS
    if any("$cache" in holder.fields for holder in program.holders.values()):
        unkept |= surroundings.OF_CACHES
    for name in unkept & program.observation.mentions.keys():
        yield Place(*program.observation.mentions[name]), f"{name} looks at something that a compiled run does not keep"


def _keeps_errors(program: Program, field: Field) -> bool:
    errors = [shape.cls for shape in shapes_in(field.type) if shape.is_made and issubclass(shape.cls, BaseException)]
    if field.name in ("$failure", "__cause__"):  # an error that nothing handles ends the run
        caught = tuple(atom.value for atom in program.named_in_except.type.atoms if isinstance(atom.value, type))
        is_defused = any(program.assigned.get(name, Slot()).type for name in ("defused", "_defused"))
        return any(cls is not simpy.Interrupt and (is_defused or issubclass(cls, caught)) for cls in errors)
    return bool(errors) and field.name not in ("$state", "$thrown", "$error")


def _changed_keys(functions: list[Specialization]) -> Obstacles:
    """Python's dicts remember the hash that a key had when it was put in."""
    hashing = [function for function in functions if function.source.name.endswith("__hash__")]
    hashed = set()
    for function in hashing:
        for step in function.needed_steps():
            if step.name == "load" and step.arguments and step.detail.name[0] != "$":
                hashed.add(step.detail)
                if any(issubclass(shape.cls, list | dict | set | deque) for shape in shapes_in(step.detail.type)):
                    yield (
                        function.called_from,
                        f"a __hash__ reads {step.detail.name}, which can change; make it a tuple",
                    )
            elif step.name == "call" and step.detail not in hashing:
                hashing.append(step.detail)
    for function in functions if hashed else ():
        if function.source.author == Author.USER and not function.source.name.endswith(("__init__", "__post_init__")):
            code = function.source.code.code
            for name in {
                step.detail.name for step in function.needed_steps() if step.name == "store" and step.detail in hashed
            }:
                place = Place(code.co_filename, code.co_firstlineno, code.co_name)
                yield (
                    place,
                    f"{code.co_name} changes {name}, which a __hash__ reads; hash something that stays the same",
                )
