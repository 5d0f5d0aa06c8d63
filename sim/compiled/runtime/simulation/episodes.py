"""The parts of `sim.Environment` that are not compiled from its own source."""

from typing import Any

import simpy

from sim.compiled.runtime.numpy.streams import a_generator
from sim.compiled.runtime.primitives import apart, environment, python, refuse, stands_for
from sim.model import environment as model
from sim.model import streams
from sim.support import names


@stands_for(model.Environment.process)
def _process(env: Any, generator: Any) -> Any:
    """Those that are left unfinished are found when they are copied out."""
    return simpy.Process(env, generator)


@stands_for(model.Environment._halt)
def _halt(env: Any) -> None:
    env._is_halted = True


@stands_for(model.Environment.agent)
def _agent(*given: Any, **named: Any) -> Any:
    return refuse("compiled code cannot declare an agent; call env.agent in the set-up function")


@stands_for(streams.open_stream)
def _open_stream(key: int, code: int, index: Any) -> Any:
    return python(streams.open_stream, a_generator(), key, code, index)


@stands_for(names.code_of)
@apart
def _code_of(name: Any) -> int:
    codes = environment()._codes
    code = codes.get(name, -1)
    if code < 0:
        code = codes[name] = python(names.code_of, 0, name)
    return code
