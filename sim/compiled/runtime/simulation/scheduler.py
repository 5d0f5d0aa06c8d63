"""The environment. Events that are due now wait in two lines, the urgent and the normal; later ones are in the agenda.

The clock is a float, `_time`, with the class that it has in Python, `_kind`. Each event carries its own.
"""

import math
from typing import Any

import simpy

from sim.compiled.bridge.origins import original
from sim.compiled.ir.layouts import CLEANUPS, COUNTDOWN, DONE, PAUSED
from sim.compiled.runtime.memory import count_in
from sim.compiled.runtime.primitives import (
    environment,
    lasts,
    machine,
    often,
    per_site,
    plain,
    refuse,
    retyped,
    shows_objects,
    stands_for,
    trap,
)
from sim.compiled.runtime.simulation.agenda import Agenda

IS_UNCHECKED = True
EXACT = 2**53


class Line:
    def __init__(self) -> None:
        self.first: Any = None
        self.last: Any = None

    @often
    def add(self, signal: Any) -> None:
        last = self.last
        if last is None:
            self.first = signal
        else:
            last._next = signal
        self.last = signal

    @often
    def take(self, first: Any) -> Any:
        self.first, first._next = first._next, None
        if self.first is None:
            self.last = None
        return first


@often
def _as_kind(time: float, kind: Any) -> Any:
    if kind is float:
        return time
    if kind is int:
        return machine("truncate", int, time)
    return retyped(time if issubclass(kind, float) else machine("truncate", int, time), kind)


@stands_for(original(simpy.Environment))
class Environment:
    @property
    def now(self: Any) -> Any:
        return _as_kind(self._time, self._kind)

    _now = now

    def peek(self: Any) -> Any:
        if hasattr(self, "stream"):
            trap("a process of an episode calls env.peek")
        urgent, normal, agenda = self._urgent.first, self._normal.first, self._agenda
        if urgent is not None:
            return _as_kind(self._time, urgent._kind)
        if normal is not None and agenda.earliest > self._time:
            return _as_kind(self._time, normal._kind)
        if agenda.earliest < self._horizon:
            return _as_kind(agenda.earliest, agenda.first()._kind)
        return _as_kind(self._horizon, self._horizon_kind)

    def timeout(self, delay: Any, value: Any = None) -> Any:
        return simpy.Timeout(self, delay, value)

    def process(self, generator: Any) -> Any:
        return simpy.Process(self, generator)

    @per_site
    def event(self) -> Any:
        return simpy.Event(self)

    @per_site
    def all_of(self, events: Any) -> Any:
        return simpy.AllOf(self, events)

    @per_site
    def any_of(self, events: Any) -> Any:
        return simpy.AnyOf(self, events)

    def step(self) -> None:
        refuse("a compiled process cannot call env.step")

    def _schedule(self: Any, signal: Any, delay: Any) -> None:
        due = self.now + delay
        signal._kind, time = type(due), self._time + float(delay) if isinstance(delay, float) else float(plain(due))
        if not isinstance(due, float) and not 0 <= time < EXACT:
            trap("an integer clock has passed 2**53")
        if time == self._time:
            self._normal.add(signal)
        elif time > self._time:
            self._agenda.add(time, signal)
        else:
            trap("a delay is not a number")


def start() -> int:
    if shows_objects():
        trap("a function that runs in Python is given one of the model's objects; give it numbers, lists or arrays")
    env = environment()
    env._urgent, env._normal, env._agenda = Line(), Line(), Agenda()
    env._codes, env._has_indices, env._sfc64, env._at_finish = {}, False, 0, None
    for time, kind, priority, signal in env._due:
        signal._kind = kind
        if time > env._time:
            env._agenda.add(time, signal)
        else:
            (env._normal if priority else env._urgent).add(signal)
    return DONE


def advance() -> int:
    try:
        return _process_events(environment())
    except BaseException as error:
        environment()._error = error if lasts() else trap("a callback raises an error")
        return DONE


def _process_events(env: Any) -> int:
    urgent, normal, agenda = env._urgent, env._normal, env._agenda
    while count_in(COUNTDOWN, -1) >= 0:
        if env._is_halted:
            return DONE
        if (signal := urgent.first) is not None:
            urgent.take(signal)
        elif (signal := normal.first) is not None and agenda.earliest > env._time:
            normal.take(signal)
        elif agenda.earliest < env._horizon:
            env._time = agenda.earliest
            signal = agenda.take()
        else:
            return DONE
        if signal is env._last:  # Python ends the run
            signal._next, urgent.first = urgent.first, signal
            return DONE
        env._kind = signal._kind
        signal._process()
        if env._at_end is not None and urgent.first is None and normal.first is None:
            if agenda.earliest > env._time and not env._is_halted:
                env._at_end()
    return PAUSED


def ask() -> int:
    """Call the environment's `_errand`, between two events."""
    env = environment()
    if env._errand is not None:
        try:
            env._errand()
        except BaseException:
            trap("an errand raises an error")
    return DONE


def finish() -> int:
    env = environment()
    if env._at_finish is not None:
        env._at_finish(env)
    left, agenda = env._due, env._agenda
    left.clear()
    if env._is_final and not machine("register", int, CLEANUPS):  # nothing can tell what was still to come
        return DONE
    _list_line(left, env._urgent, 0)
    while agenda.earliest < math.inf:
        time, signal = agenda.earliest, agenda.take()
        left.append((time, signal._kind, 1, signal))
    _list_line(left, env._normal, 1)
    for signal in agenda.never:
        left.append((math.inf, signal._kind, 1, signal))
    return DONE


def _list_line(left: Any, line: Any, priority: int) -> None:
    signal = line.first
    while signal is not None:
        left.append((environment()._time, signal._kind, priority, signal))
        signal = signal._next
