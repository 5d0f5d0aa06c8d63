"""SimPy's events and processes. Each step here is taken in the order in which SimPy takes it."""

from __future__ import annotations

from typing import Any

import simpy

from sim.translator.runtime.memory import poll
from sim.translator.runtime.primitives import address_of, as_signal, environment, present, rarely, resume

PENDING, TRIGGERED, PROCESSED = 0, 1, 2


class Signal:
    """The part of an event that the scheduler sees. These fields come first in every event, with one type for all."""

    _state: int
    _next: Signal | None  # in a queue of events that are due now
    _hook: Any | None  # the event itself, if it has something to do before its waiters hear of it
    _waiter: Any | None
    _later_waiters: list[Any] | None
    _failure: Any | None
    _defused: bool

    def _wait(self, waiter: Any) -> None:
        if self._waiter is None:
            self._waiter = waiter
        else:
            self._overflow().append(waiter)

    @rarely
    def _overflow(self) -> Any:
        if self._later_waiters is None:
            self._later_waiters = []
        return present(self._later_waiters)

    def _forget(self, waiter: Any) -> None:
        self._forget_at(address_of(waiter))

    def _forget_at(self, address: int) -> None:
        """Taking an address means that this is compiled once, and not for each kind of waiter."""
        later: Any = self._later_waiters
        if self._waiter is not None and address_of(self._waiter) == address:
            self._waiter = later.pop(0) if later else None
        elif later:
            for place in range(len(later)):
                if address_of(later._at(place)) == address:
                    later._delete(place)
                    break

    def _process(self) -> None:
        hook, waiter, later = self._hook, self._waiter, self._later_waiters
        self._state = PROCESSED
        self._waiter = None
        if hook is not None:
            hook._happen()
        if waiter is not None:
            waiter._wake(self)
        if later is not None:
            self._later_waiters = None
            for other in later:
                other._wake(self)
        if self._failure is not None and not self._defused:
            failure = self._failure
            raise simpy.Interrupt(failure.cause)


class Interrupt:
    def __init__(self, cause: Any) -> None:
        self.cause = cause


class Event(Signal):
    _value: Any

    def __init__(self, env: Any) -> None:
        pass

    @property
    def env(self) -> Any:
        return environment()

    @property
    def triggered(self) -> bool:
        return self._state != PENDING

    @property
    def processed(self) -> bool:
        return self._state == PROCESSED

    @property
    def ok(self) -> bool:
        if self._state == PENDING:
            raise AttributeError("an event has no `ok` until it is triggered")
        return self._failure is None

    @property
    def value(self) -> Any:
        if self._state == PENDING:
            raise AttributeError("the value of this event is not yet available")
        if self._failure is not None:
            raise NotImplementedError("the compiled engine cannot give the value of a failed event")
        return self._value

    def succeed(self, value: Any = None) -> Event:
        if self._state != PENDING:
            raise RuntimeError("this event has already been triggered")
        self._value = value
        environment()._soon(as_signal(self))
        return self

    def __or__(self, other: Event) -> Condition:
        return Condition([self, other], 1)

    def __and__(self, other: Event) -> Condition:
        return Condition([self, other], 2)

    def _add_if_processed(self, events: list[Any]) -> None:
        if self._state == PROCESSED:
            events.append(self)

    def _stop_watching(self) -> None:
        pass


class Timeout(Event):
    def __init__(self, env: Any, delay: float, value: Any = None) -> None:
        if not delay >= 0:
            raise ValueError(f"Negative delay {delay}")
        self._value = value
        environment()._later(as_signal(self), float(delay))


class Process(Event):
    def __init__(self, env: Any, generator: Any) -> None:
        self._frame: Any = generator
        start = as_signal(Signal())
        start._waiter = self
        self._target: Any = start
        environment()._urgently(start)

    @property
    def is_alive(self) -> bool:
        return self._state == PENDING

    def interrupt(self, cause: Any = None) -> None:
        if self._state != PENDING:
            raise RuntimeError("the process has terminated and cannot be interrupted")
        if self is environment()._active_proc:
            raise RuntimeError("A process is not allowed to interrupt itself.")
        environment()._urgently(as_signal(Interruption(self, cause)))

    def _wake(self, signal: Signal) -> None:
        environment()._active_proc = self
        while True:
            if signal._failure is not None:
                signal._defused = True
            target = resume(self._frame, signal._failure)
            if target is None:
                self._end()
                break
            if target._state != PROCESSED:
                target._wait(self)
                self._target = target
                break
            signal = present(target)
            poll()
        environment()._active_proc = None

    def _end(self) -> None:
        self._failure = self._frame.raised
        if self._failure is None:
            self._value = self._frame.returned
        self._frame = self._target = None  # or each process could keep all before it alive
        environment()._soon(as_signal(self))


class Interruption(Signal):
    def __init__(self, process: Process, cause: Any) -> None:
        self._process_to_interrupt = process
        self._hook, self._failure, self._defused = self, Interrupt(cause), True

    def _happen(self) -> None:
        process = self._process_to_interrupt
        if process._state == PENDING:
            process._target._forget(process)
            process._wake(as_signal(self))


class Condition(Event):
    """Triggers once `needed` of its events have been processed."""

    def __init__(self, events: list[Any], needed: int) -> None:
        self._events, self._needed = events, needed
        self._hook = self
        if not events:
            environment()._soon(as_signal(self))
        for event in events:
            signal = as_signal(event)
            if signal._state == PROCESSED:
                self._wake(signal)
            else:
                signal._wait(self)

    def _wake(self, signal: Signal) -> None:
        if self._state == PENDING:
            self._needed -= 1
            if signal._failure is not None:
                signal._defused = True
                self._failure = signal._failure
            if self._needed <= 0 or signal._failure is not None:
                environment()._soon(as_signal(self))

    def _happen(self) -> None:
        self._stop_watching()
        self._value = ConditionValue()
        self._add_if_processed(self._value.events)

    def _add_if_processed(self, events: list[Any]) -> None:
        for event in self._events:
            event._add_if_processed(events)

    def _stop_watching(self) -> None:
        for event in self._events:
            as_signal(event)._forget(self)
            event._stop_watching()


class AnyOf(Condition):
    def __init__(self, env: Any, events: Any) -> None:
        super().__init__(list(events), 1)


class AllOf(Condition):
    def __init__(self, env: Any, events: Any) -> None:
        super().__init__(list(events), len(events))


class ConditionValue:
    def __init__(self) -> None:
        self.events: list[Any] = []

    def __contains__(self, event: Any) -> bool:
        return event in self.events

    def __getitem__(self, event: Any) -> Any:
        if event not in self.events:
            raise KeyError("that event was not among those that had happened")
        return event._value

    def __eq__(self, other: Any) -> bool:
        if isinstance(other, ConditionValue):
            return self.events == other.events
        return (
            isinstance(other, dict)
            and len(other) == len(self.events)
            and all(event in other and other[event] == event._value for event in self.events)
        )

    def _iterable(self) -> list[Any]:
        return self.events

    def keys(self) -> list[Any]:
        return self.events

    def values(self) -> list[Any]:
        return [event._value for event in self.events]

    def items(self) -> list[Any]:
        return [(event, event._value) for event in self.events]
