"""The parts of `sim.Environment` that are not compiled from its own source."""

import math
from typing import Any

import numpy as np
import simpy

from sim.agents.space import act_on_many
from sim.agents.waiting import copy_start, wait_for_action
from sim.compiled.bridge.numpy_mirrors import sfc64_bits
from sim.compiled.ir.layouts import WAIT, WORD
from sim.compiled.runtime.numpy.streams import STATE_WORDS, a_generator, generator_like
from sim.compiled.runtime.primitives import (
    apart,
    environment,
    lends_generators,
    machine,
    python,
    refuse,
    stands_for,
    trap,
)
from sim.compiled.runtime.sequences import whole
from sim.model import environment as model
from sim.model import futures, streams
from sim.model.streams import CODE, COLUMNS, INDEX, SPREAD, STATE, row_for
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


class _NotGiven:
    pass


@stands_for(model.Environment.stream)
def _stream(env: Any, name: Any, index: Any = _NotGiven) -> Any:
    """A model that gives no index compiles sooner without streams in the heap."""
    if index is _NotGiven:
        index = 0
    else:
        env._has_indices = True
    stream = env._streams.get((name, index))
    return env._open_stream(name, index) if stream is None else stream


@stands_for(streams.open_stream)
def _open_stream(key: int, code: int, index: Any) -> Any:
    """A model may open one for each entity, so it is made in the heap, unless Python may have to draw from it."""
    env = environment()
    if lends_generators() or not env._has_indices or index == 0:
        return python(streams.open_stream, a_generator(), key, code, index)
    env._at_finish, env._sfc64 = _lay_streams_aside, env._sfc64 or python(sfc64_bits, 0)
    stream = generator_like(env._sfc64)
    _restart_stream(stream, key, code, index)
    return stream


def _lay_streams_aside(env: Any) -> None:
    """Making NumPy's generators takes far longer than the run, so only their states are copied out."""
    opened, foreign = env._streams, {key: one for key, one in env._streams.items() if one._base is None}
    env._dormant = table = _with_room(env._dormant, len(opened) - len(foreign))
    for (name, index), stream in opened.items():
        if stream._base is not None:
            stream._key, code = (name, index), _code_of(name)
            row = row_for(table, code, whole(index))
            table[row, CODE], table[row, INDEX] = code, whole(index)
            for place in range(STATE_WORDS):
                table[row, STATE + place] = machine("peek64", int, stream._state() + WORD * place)
    opened.clear()
    opened.update(foreign)


def _with_room(table: Any, more: int) -> Any:
    if table is None:
        return np.zeros((more * 3 // 2 + 1, COLUMNS), int)
    used = [row for row in range(len(table)) if table[row, INDEX] != 0]
    if len(used) + more < len(table) * 3 // 4:
        return table
    larger = np.zeros((2 * (len(used) + more), COLUMNS), int)
    for row in used:
        place = row_for(larger, int(table[row, CODE]), int(table[row, INDEX]))
        for column in range(COLUMNS):
            larger[place, column] = table[row, column]
    return larger


@stands_for(streams.resume_stream)
def _resume_stream(stream: Any, state: Any) -> None:
    for place, word in enumerate(state):
        machine("poke64", None, stream._state() + WORD * place, int(word))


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
    _resume_stream(stream, (key, code, machine("mul", int, whole(index), SPREAD), 1, 0))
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
