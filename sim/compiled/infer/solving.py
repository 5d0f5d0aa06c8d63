"""Infer a whole program from what was observed."""

import sys

from sim.compiled.bridge.mirrors import Code
from sim.compiled.infer.checks import obstacles_in
from sim.compiled.infer.elaboration.elaborator import elaborate
from sim.compiled.infer.observation import Observation
from sim.compiled.infer.program import Program
from sim.compiled.infer.pruning import pruned, straighten
from sim.compiled.infer.standins import load_runtime, runtime
from sim.compiled.ir.typed import Specialization
from sim.errors import Unsupported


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
        functions = scheduler.start, scheduler.advance, scheduler.finish, scheduler.ask
        sources = [program.source_of(Code(function.__code__, function.__globals__)) for function in functions]
        entries = [program.specialize(source, (), (), lambda _: None) for source in sources]
        known = None
        while program.queue or known != (known := sum(len(shape.fields) + 1 for shape in program.shapes.values())):
            program.solve()
            program.complete()
        kept = pruned(entries)
        blocks = {block for function in kept for block in function.blocks}
        for visit, obstacle in list(program.blocked.items()):
            if visit.block in blocks:  # go on past it, to find those that lie beyond
                program.obstacles[obstacle], program.is_refused = None, True
                program.enqueue(visit)
        program.obstacles.update(dict.fromkeys(obstacles_in(program, kept)))
        program.solve()
        if program.obstacles:
            found = sorted(program.obstacles, key=lambda obstacle: (obstacle[0] or (), obstacle[1]))
            raise Unsupported("\n".join(f"{place}: {reason}" if place else reason for place, reason in found))
        for function in kept:
            straighten(function)
        return program, entries, kept
    finally:
        sys.setrecursionlimit(limit)


# CPython maps memory whenever its stack of frames grows past 16 kB, and gives it back at once on the way up. Inference
# goes up and down all the time. A very large frame gets a chunk of twice its size, in which all the later ones fit.
_solved.__code__ = _solved.__code__.replace(co_stacksize=1 << 17)
