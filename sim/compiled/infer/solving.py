"""Infer a whole program from what was observed, and keep only what can be reached and is used."""

import sys
from collections import defaultdict

from sim.compiled.bridge.mirrors import Code
from sim.compiled.infer.elaboration.elaborator import elaborate
from sim.compiled.infer.observation import Observation
from sim.compiled.infer.program import Program
from sim.compiled.infer.standins import load_runtime, runtime
from sim.compiled.ir.typed import Specialization, Value
from sim.errors import Unsupported

_WITHOUT_EFFECT = {"convert", "pack", "part", "new", "load", "is_set", "has_failed", "jump"}
_WITH_EFFECT = "poke", "set_", "serve", "copy", "prefetch"


def solved(observation: Observation) -> tuple[Program, list[Specialization], list[Specialization]]:
    """The program, its entry points, and all its functions. Raises `Unsupported` with every obstacle.

    Policies and `in_python` functions are compiled along with the rest if they all can be, and else left to Python.
    """
    load_runtime()
    program = Program(observation, elaborate, leaves_all=False)
    try:
        return _solved(program)
    except Unsupported:
        if not program.has_choice:
            raise
    return _solved(Program(observation, elaborate, leaves_all=True))


def _solved(program: Program) -> tuple[Program, list[Specialization], list[Specialization]]:
    scheduler, limit = runtime("simulation.scheduler"), sys.getrecursionlimit()
    sys.setrecursionlimit(max(limit, 20_000))
    try:
        functions = scheduler.start, scheduler.advance, scheduler.finish
        sources = [program.source_of(Code(function.__code__, function.__globals__)) for function in functions]
        entries = [program.specialize(source, (), (), lambda _: None) for source in sources]
        known = None
        while program.queue or known != (known := sum(len(shape.fields) + 1 for shape in program.shapes.values())):
            program.solve()
            program.complete()
        kept = _pruned(entries)
        blocks = {block for function in kept for block in function.blocks}
        for visit, obstacle in list(program.blocked.items()):
            if visit.block in blocks:  # go on past it, to find those that lie beyond
                program.obstacles[obstacle], program.is_refused = None, True
                program.enqueue(visit)
        program.solve()
        if program.obstacles:
            found = sorted(program.obstacles, key=lambda obstacle: (obstacle[0] or (), obstacle[1]))
            raise Unsupported("\n".join(f"{place}: {reason}" if place else reason for place, reason in found))
        return program, entries, kept
    finally:
        sys.setrecursionlimit(limit)


def _pruned(entries: list[Specialization]) -> list[Specialization]:
    """A value is needed if something with an effect uses it, through any number of calls and jumps."""
    reached: dict[Specialization, None] = {}
    passed: dict[Value, list[Value]] = defaultdict(list)  # the values that each parameter gets
    pending: list[Value] = []

    def reach(specialization: Specialization) -> None:
        reached[specialization] = None
        blocks, seen = [specialization.entry], {specialization.entry}
        for block in blocks:
            last = block.instructions[-1]
            blocks += [after for after in last.successors if after not in seen and not seen.add(after)]  # type: ignore[func-returns-value]
            if last.name == "jump":
                pass_on(last.arguments, last.successors[0].parameters)
            pending.extend(filter(_has_effect, block.instructions))
        specialization.blocks = blocks

    def pass_on(arguments: list[Value], parameters: list[Value]) -> None:
        for argument, parameter in zip(arguments, parameters, strict=True):
            (pending if parameter.is_needed else passed[parameter]).append(argument)

    for entry in entries:
        reach(entry)
    while pending:
        if not (value := pending.pop()).is_needed:
            value.is_needed = True
            if value.name == "call":
                if value.detail not in reached:
                    reach(value.detail)
                pass_on(value.arguments, value.detail.parameters)
            else:
                pending += passed.pop(value, ()) if value.name == "parameter" else value.arguments
    _mark_recursion(entries)
    return list(reached)


def _has_effect(instruction: Value) -> bool:
    if instruction.name == "primitive":
        return instruction.detail[0].startswith(_WITH_EFFECT) or instruction.detail[0].endswith("_checked")
    return not instruction.is_pure and instruction.name not in _WITHOUT_EFFECT


def _mark_recursion(entries: list[Specialization]) -> None:
    """Each circle of calls gets a function that counts its depth, since Python has a limit."""
    is_open: dict[Specialization, bool] = {}

    def walk(caller: Specialization) -> None:
        is_open[caller] = True
        for block in caller.blocks:
            for callee in (step.detail for step in block.instructions if step.name == "call" and step.is_needed):
                if callee not in is_open:
                    walk(callee)
                elif is_open[callee]:
                    callee.is_recursive = True
        is_open[caller] = False

    for entry in entries:
        walk(entry)
