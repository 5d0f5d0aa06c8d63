"""The parts of `sim.Environment` that are not compiled from its own source."""

import math
from typing import Any

import simpy

from sim.agents.space import act_on_many
from sim.agents.waiting import copy_start, wait_for_action
from sim.compiled.ir.layouts import WAIT
from sim.compiled.runtime.numpy.streams import a_generator
from sim.compiled.runtime.primitives import apart, environment, machine, python, refuse, stands_for, trap
from sim.compiled.runtime.sequences import whole
from sim.model import environment as model
from sim.model import futures, streams
from sim.model.streams import SPREAD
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


@stands_for(streams.restart_stream)
def _restart_stream(stream: Any, key: int, code: int, index: Any) -> None:
    """As NumPy seeds SFC64: three words and a counter, no spare half of a word, and twelve draws."""
    state = machine("peek64", int, stream._bits)
    for place, word in enumerate((key, code, machine("mul", int, whole(index), SPREAD), 1, 0)):
        machine("poke64", None, state + 8 * place, word)
    for _ in range(12):
        stream.random()


@stands_for(futures.end_at_horizon)
def _end_at_horizon(env: Any) -> None:
    if not env._is_halted and env._horizon < math.inf:
        env._time, env._kind = env._horizon, float


@stands_for(wait_for_action)
def _wait() -> None:
    machine("serve", None, WAIT)


@stands_for(act_on_many)
def _act_on_many(policy: Any, states: Any, allowed: Any) -> Any:
    return trap("a process asks a policy about many states at once")


@stands_for(copy_start)
def _copy_start(target: Any, values: Any) -> None:
    if target.ndim > 1:
        target[: len(values)] = values
    else:
        target._will_change()
        for place, value in enumerate(values):
            target._set(place, value)
