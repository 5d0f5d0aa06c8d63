"""Methods that Python calls a number of times which compiled code does not follow, and so must have no effect.

How often an operand of `and` or `or` is tested depends on Python's version, and a logger makes its message once for
each handler.
"""

from collections.abc import Iterable, Iterator

from sim.compiled.bridge.mirrors import mirror_of
from sim.compiled.bridge.origins import Author
from sim.compiled.infer.program import BOOKKEEPING, Program
from sim.compiled.ir.layouts import RUNTIME
from sim.compiled.ir.typed import Place, Specialization
from sim.compiled.ir.types import Shape, shapes_in

_DRAWING = {RUNTIME + name for name in ("library.randoms", "numpy.streams", "numpy.legacy", "library.identifiers")}
_WRITING = {"write", "write_to", "_log", "_will_change"}


def uncounted_effects(program: Program, functions: list[Specialization]) -> Iterator[tuple[Place, str]]:
    logging = _with_callees(function for function in functions if function.source.name == "_log")
    suspects = [function for function in functions if _is_users(function, "__bool__", "__len__")]
    suspects += [function for function in logging if _is_users(function, "__str__", "__repr__")]
    for function in suspects:
        lasting = _lasting_shapes(program, function)
        if any(_has_effect(callee, lasting) for callee in _with_callees([function])):
            code = function.source.code.code
            yield (
                Place(code.co_filename, code.co_firstlineno, code.co_name),
                f"{code.co_name} draws, prints or changes something; do that in a method that is called by name",
            )


def _is_users(function: Specialization, *names: str) -> bool:
    return function.source.author == Author.USER and function.source.name.endswith(names)


def _with_callees(callers: Iterable[Specialization]) -> list[Specialization]:
    found = list(callers)
    seen = set(found)
    for function in found:
        for step in function.needed_steps():
            if step.name == "call" and step.detail not in seen:
                seen.add(step.detail)
                found.append(step.detail)
    return found


def _lasting_shapes(program: Program, function: Specialization) -> set[Shape]:
    """Those that its arguments, the set-up's objects and the globals can hold, unlike what it makes for its own use."""
    pending = [shape for shape in (*program.shapes.values(), *program.holders.values()) if shape.node]
    pending += [shape for argument in function.arguments for shape in shapes_in(argument)]
    found = set(pending)
    while pending:
        fields = (field for field in pending.pop().fields.values() if field.name not in BOOKKEEPING)
        held = {shape for field in fields for shape in shapes_in(field.type)} - found
        pending += held
        found |= held
    return {shape for shape in found if not mirror_of(shape.cls).is_shared}


def _has_effect(function: Specialization, lasting: set[Shape]) -> bool:
    source, name = function.source, function.source.name.rpartition(".")[2]
    is_runtimes = source.code and source.author == Author.RUNTIME
    if is_runtimes and (name in _WRITING or source.code.namespace["__name__"] in _DRAWING):
        return True
    return name not in ("__init__", "__post_init__") and any(
        len(step.arguments) == 1 or not lasting.isdisjoint(shapes_in(step.arguments[0].type))
        for step in function.needed_steps()
        if step.name == "store" and step.detail.name not in BOOKKEEPING
    )
