"""The event loop, in SimPy's order: by time, then urgent before normal, then first scheduled first.

Most events are due at once. They go to two plain queues and never touch the agenda, which holds only later ones. An
agenda entry that is due now was scheduled before this instant, so it precedes everything in the normal queue.
"""

from __future__ import annotations

import math
from typing import Any

from sim.errors import ModelError
from sim.translator.runtime.agenda import Agenda
from sim.translator.runtime.events import TRIGGERED, AllOf, AnyOf, Event, Process, Signal, Timeout
from sim.translator.runtime.memory import poll
from sim.translator.runtime.primitives import LOW_ON_MEMORY, as_signal, environment, often, per_site, present, register

URGENT = 0


class Environment:
    _now: float
    _until: float
    _active_proc: Any | None
    _set_up_events: list[tuple[float, int, Any]]
    _agenda: Agenda
    _first_urgent: Any | None
    _last_urgent: Any
    _first_normal: Any | None
    _last_normal: Any

    @property
    def now(self) -> float:
        return self._now

    @property
    def active_process(self) -> Any:
        return self._active_proc

    def process(self, generator: Any) -> Process:
        return Process(self, generator)

    @per_site
    def event(self) -> Event:
        return Event(self)

    def any_of(self, events: Any) -> AnyOf:
        return AnyOf(self, events)

    def all_of(self, events: Any) -> AllOf:
        return AllOf(self, events)

    def _urgently(self, signal: Signal) -> None:
        signal._state = TRIGGERED
        if self._first_urgent is None:
            self._first_urgent = signal
        else:
            self._last_urgent._next = signal
        self._last_urgent = signal

    def _soon(self, signal: Signal) -> None:
        signal._state = TRIGGERED
        if self._first_normal is None:
            self._first_normal = signal
        else:
            self._last_normal._next = signal
        self._last_normal = signal

    @often
    def _later(self, signal: Signal, delay: float) -> None:
        time = self._now + delay
        if time == self._now:
            self._soon(signal)
        else:
            signal._state = TRIGGERED
            self._agenda.add(time, signal)

    def _is_settled(self) -> bool:
        """Whether nothing more is due at this instant."""
        return self._first_urgent is None and self._first_normal is None and self._agenda.earliest > self._now

    def _take_next(self) -> Any:
        signal = self._first_urgent
        if signal is not None:
            self._first_urgent, signal._next = signal._next, None
            return signal
        signal = self._first_normal
        if signal is not None and self._agenda.earliest > self._now:
            self._first_normal, signal._next = signal._next, None
            return signal
        if self._agenda.earliest < self._until:
            self._now = self._agenda.earliest
            return self._agenda.take()
        if self._until < math.inf:
            self._now = self._until
        return None


def halt(env: Environment) -> None:
    """The loop below looks at `_stopped` itself."""


def start() -> None:
    """Schedule what the set-up left in SimPy's queue."""
    env = environment()
    env._agenda = Agenda()
    for time, priority, event in env._set_up_events:
        if priority == URGENT:
            env._urgently(as_signal(event))
        else:
            env._later(as_signal(event), time)


def advance() -> bool:
    """Process events. Return False when the episode is over, or True when it is time to collect garbage."""
    env = environment()
    while not env._stopped:
        if register(LOW_ON_MEMORY):
            return True
        if env._monitors and env._is_settled():
            env._sample()
            if env._stopped:
                break
        signal = env._take_next()
        if signal is None:
            break
        present(signal)._process()
        poll()
    return False


def checked_timeout(env: Any, delay: float = 0, value: Any = None) -> Timeout:
    if not delay >= 0:
        raise ModelError(f"a delay must be a number, at least 0, not {delay}")
    return Timeout(env, delay, value)
