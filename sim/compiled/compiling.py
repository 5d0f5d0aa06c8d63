"""The stages in order, from an observation to what the cache keeps."""

import gc
import marshal

from sim.compiled.infer.collectors import collectors_among
from sim.compiled.infer.observation import Observation
from sim.compiled.infer.solving import solved
from sim.compiled.infer.summary import Summary
from sim.compiled.ir import types
from sim.compiled.lower.linking import machine_code
from sim.compiled.lower.module import Module
from sim.compiled.lower.plans import Planner


def compiled(observation: Observation, summary: Summary) -> bytes:
    """The plan, with its machine code. Raises `Unsupported`."""
    collects = gc.isenabled()
    gc.disable()  # nearly all that is made here lasts to the end
    try:
        program, entries, functions = solved(observation)
        module = Module(program, entries, functions)
        planner = Planner(program, summary, collectors_among(program.shapes.values(), functions))
        return marshal.dumps(planner.plan(module) | {"code": machine_code(module.text)})
    finally:
        types.forget()
        if collects:
            gc.enable()
