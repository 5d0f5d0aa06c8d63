"""SimPy's events.

In place of a list of callbacks, each has a hook of its own, a first waiter, and a chain of later ones.
"""

from typing import Any

import simpy
from simpy.events import PENDING as NO_VALUE

from sim.compiled.bridge import event_mirrors as parts
from sim.compiled.bridge.origins import original
from sim.compiled.ir import steps
from sim.compiled.ir.layouts import PENDING, PROCESSED, TRIGGERED
from sim.compiled.runtime.primitives import (
    apart,
    as_signal,
    blank,
    environment,
    lasts,
    often,
    per_site,
    rarely,
    refuse,
    resume,
    stands_for,
    trap,
)
from sim.compiled.runtime.sequences import same
from sim.compiled.runtime.strings import addressed


@stands_for(parts.Signal)
class Signal:
    @often
    def _begin(self: Any) -> None:
        self._state, self._is_defused = PENDING, False
        self._next = self._hook = self._waiter = self._later = self._failure = None

    def _trigger(self: Any) -> None:
        env = environment()
        self._state, self._kind = TRIGGERED, env._kind
        env._normal.add(self)

    def _trigger_urgently(self: Any) -> None:
        env = environment()
        self._state, self._kind = TRIGGERED, env._kind
        env._urgent.add(self)

    @often
    def _check_pending(self: Any) -> None:
        if self._state != PENDING:
            raise RuntimeError(steps.Untold())

    @often
    def _tell(self: Any, waiter: Any) -> None:
        if self._waiter is None and self._later is None:
            self._waiter = waiter
        else:
            link = blank(parts.Link)
            link._waiter, link._earlier, self._later = waiter, self._later, link

    def _forget(self: Any, waiter: Any) -> bool:
        """Take out the first place at which it waits."""
        if self._waiter is waiter:
            self._waiter = None
            return True
        return self._later is not None and self._forget_later(waiter)

    @rarely
    def _forget_later(self: Any, waiter: Any) -> bool:
        link, newer, found, before = self._later, None, None, None
        while link is not None:
            if link._waiter is waiter:
                found, before = link, newer
            newer, link = link, link._earlier
        if found is None:
            return False
        if before is None:
            self._later = found._earlier
        else:
            before._earlier = found._earlier
        return True

    @often
    def _process(self: Any) -> None:
        self._state = PROCESSED
        hook, waiter, later = self._hook, self._waiter, self._later
        self._hook = self._waiter = self._later = None
        if hook is not None:
            hook._run_hook()
        oldest = None
        while later is not None:  # turn the chain round
            later._earlier, oldest, later = oldest, later, later._earlier
        while True:
            if waiter is not None:
                waiter._hear(self)
            if oldest is None:
                break
            waiter, oldest = oldest._waiter, oldest._earlier
        if self._failure is not None and not self._is_defused:
            raise _thrown_by(self) if lasts() else trap("a process or an event has failed, and nothing handles that")


@stands_for(parts.Listener)
class Listener:
    def _hear(self: Any, signal: Any) -> None:
        self._callback(self._event)


@stands_for(parts.Stop)
class Stop:
    def _hear(self, signal: Any) -> None:
        trap("an earlier run's last event has come")


def _calls(waiter: Any, callback: Any) -> bool:
    return isinstance(waiter, parts.Listener) and same(waiter._callback, callback)


@stands_for(steps.Callbacks)
class Callbacks:
    def append(self: Any, callback: Any) -> None:
        signal = as_signal(self.event)
        if signal._state == PROCESSED:
            trap("a callback is added to an event that has been processed")
        listener = blank(parts.Listener)
        listener._callback, listener._event = callback, self.event
        signal._tell(listener)

    def remove(self: Any, callback: Any) -> None:
        signal, found = as_signal(self.event), None
        link = signal._later
        while link is not None:  # from the newest to the oldest
            found, link = link._waiter if _calls(link._waiter, callback) else found, link._earlier
        found = signal._waiter if _calls(signal._waiter, callback) else found
        if found is None or not signal._forget(found):
            trap("a callback that is removed is not there")

    def __bool__(self: Any) -> bool:
        signal = as_signal(self.event)
        return not (signal._hook is None and signal._waiter is None and signal._later is None)

    def _only(self, *arguments: Any) -> Any:
        return refuse("compiled code can only append to an event's callbacks, or remove one")

    __len__ = __getitem__ = __iter__ = __contains__ = __eq__ = __repr__ = count = index = insert = pop = _only


@stands_for(original(simpy.Event))
class Event:
    @often
    def __init__(self: Any, env: Any) -> None:
        if env is not environment():
            trap("an event is made for another environment")
        as_signal(self)._begin()

    @property
    def env(self) -> Any:
        return environment()

    @env.setter
    def env(self, env: Any) -> None:
        if env is not environment():
            trap("an event is given another environment")

    @property
    def callbacks(self: Any) -> Any:
        return None if self._state == PROCESSED else steps.Callbacks(self)

    @property
    def triggered(self: Any) -> Any:
        return self._state != PENDING

    @property
    def processed(self: Any) -> Any:
        return self._state == PROCESSED

    @property
    def _ok(self: Any) -> bool:
        if self._state == PENDING:
            trap("`ok` is read before the event is triggered")
        return self._failure is None

    @property
    def _value(self: Any) -> Any:
        return NO_VALUE if self._state == PENDING else self.value

    @property
    def value(self: Any) -> Any:
        if self._state == PENDING:
            trap("`value` is read before the event is triggered")
        failure = self._failure
        return self._result if failure is None else failure

    @property
    def defused(self: Any) -> Any:
        return self._is_defused

    @defused.setter
    def defused(self: Any, value: bool) -> None:
        self._is_defused = True

    @property
    def _defused(self: Any) -> Any:
        return True if self._is_defused else trap("`_defused` is read before it is set")

    @_defused.setter
    def _defused(self: Any, value: bool) -> None:
        self._is_defused = True

    def succeed(self: Any, value: Any = None) -> Any:
        signal = as_signal(self)
        signal._check_pending()
        self._result = value
        signal._trigger()
        return self

    def fail(self: Any, exception: Any) -> Any:
        signal = as_signal(self)
        signal._check_pending()
        if not isinstance(exception, BaseException):
            return trap("an event fails with something that is not an exception")
        signal._failure = exception
        signal._trigger()
        return self

    def trigger(self: Any, event: Any) -> None:
        if self._state != PENDING:
            trap("an event is triggered twice")
        if event._ok:
            Event.succeed(self, event._result)
        else:
            Event.fail(self, event._failure)

    @per_site
    def __and__(self, other: Any) -> Any:
        return simpy.events.Condition(environment(), simpy.events.Condition.all_events, (self, other))

    @per_site
    def __or__(self, other: Any) -> Any:
        return simpy.events.Condition(environment(), simpy.events.Condition.any_events, (self, other))

    __repr__ = addressed

    def _stop_listening(self) -> None:
        """Only a condition listens."""

    def _populate(self: Any, events: Any) -> None:
        if self._state == PROCESSED:
            events.append(self)


@stands_for(original(simpy.Timeout))
class Timeout:
    shaped_by = ((2, "value"),)

    def __init__(self: Any, env: Any, delay: Any, value: Any = None) -> None:
        if delay < 0:
            raise ValueError(f"Negative delay {delay}")
        Event.__init__(self, env)
        self._state, self._result, self._delay = TRIGGERED, value, delay
        environment()._schedule(as_signal(self), delay)


@stands_for(original(simpy.events.Initialize))
class Initialize:
    shaped_by = ()

    def __init__(self: Any, env: Any, process: Any) -> None:
        Event.__init__(self, env)
        self._result, self._waiter = None, process
        as_signal(self)._trigger_urgently()


@stands_for(original(simpy.events.Interruption))
class Interruption:
    shaped_by = ()

    def __init__(self: Any, process: Any, cause: Any) -> None:
        Event.__init__(self, environment())
        if process._state != PENDING:
            raise RuntimeError(steps.Untold())
        if process is environment()._active_proc:
            raise RuntimeError("A process is not allowed to interrupt itself.")
        self._failure, self._is_defused, self._hook, self.process = simpy.Interrupt(cause), True, self, process
        as_signal(self)._trigger_urgently()

    def _run_hook(self: Any) -> None:
        process = self.process
        if process._state == PENDING:
            if not process._target._forget(process):
                trap("a process is interrupted, but is not waiting")
            process._hear(as_signal(self))


@stands_for(original(simpy.Process))
class Process:
    shaped_by = ((1, "generator"),)

    def __init__(self: Any, env: Any, generator: Any) -> None:
        Event.__init__(self, env)
        generator._is_process, self._generator = True, generator
        self._target = as_signal(simpy.events.Initialize(env, self))

    @property
    def is_alive(self: Any) -> Any:
        return self._state == PENDING

    @property
    def target(self) -> Any:
        return refuse("compiled code cannot read a process's target")

    def interrupt(self: Any, cause: Any = None) -> None:
        simpy.events.Interruption(self, cause)

    @apart
    def _hear(self: Any, signal: Any) -> None:
        env, frame = environment(), self._generator
        env._active_proc, frame._is_process = self, True
        while True:
            if signal._failure is not None:
                frame._thrown = _thrown_by(signal)
            try:
                has_yielded = resume(frame)
            except BaseException as error:
                self._failure, has_yielded = error, False
            else:
                if not has_yielded:
                    self._result = frame._returned
            if not has_yielded:
                self._target = None
                if self._state != PENDING:
                    trap("a process ends after it has been triggered")
                as_signal(self)._trigger()
                break
            signal = as_signal(frame._yielded)
            if signal._state != PROCESSED:
                signal._tell(self)
                self._target = signal
                break
        env._active_proc = None


@rarely
def _thrown_by(signal: Any) -> Any:
    """Each process gets its own copy."""
    signal._is_defused, failure = True, signal._failure
    return failure._copy()


@stands_for(original(simpy.events.Condition))
class Condition:
    @per_site
    def __init__(self: Any, env: Any, evaluate: Any, events: Any) -> None:
        Event.__init__(self, env)
        self._evaluate, self._events, self._count = evaluate, tuple(events), 0
        if not self._events:
            self.succeed(simpy.events.ConditionValue())
            return
        for event in self._events:
            signal = as_signal(event)
            if signal._state == PROCESSED:
                self._hear(signal)
            else:
                signal._tell(self)
        self._hook = self

    def _hear(self: Any, signal: Any) -> None:
        if self._state != PENDING:
            return
        self._count += 1
        if signal._failure is not None:
            signal._is_defused = True
            self.fail(signal._failure)
        elif self._evaluate(self._events, self._count):
            self.succeed()

    def _run_hook(self: Any) -> None:
        self._stop_listening()
        if self._failure is None:
            self._result = outcome = simpy.events.ConditionValue()
            self._populate(outcome.events)

    def _stop_listening(self: Any) -> None:
        for event in self._events:
            if as_signal(event)._state != PROCESSED:
                as_signal(event)._forget(self)
            event._stop_listening()

    def _populate(self: Any, events: Any) -> None:
        for event in self._events:
            event._populate(events)


@stands_for(original(simpy.events.ConditionValue))
class ConditionValue:
    def __getitem__(self: Any, key: Any) -> Any:
        if key not in self.events:
            raise KeyError(steps.Untold())
        return key.value


def received(frame: Any, event: Any) -> Any:
    """The value of a `yield`."""
    return event._result if frame._is_process else None
