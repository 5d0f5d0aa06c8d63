"""Watch resources and levels, with no logging code in the model."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import simpy
from simpy.resources.base import BaseResource

from sim.errors import InputError, ModelError
from sim.model.visits import follow

if TYPE_CHECKING:
    from sim.model.environment import Environment

OUTCOMES = "granted", "abandoned", "waiting"
COLUMN_ENDINGS = (
    "_utilisation",
    "_mean_wait",
    "_max_wait",
    *(f"_{figure}_{outcome}" for figure in ("requests", "mean_wait") for outcome in OUTCOMES),
    *(f"_{figure}_{level}" for figure in ("mean", "max") for level in ("busy", "queue", "level")),
)


def watch(env: Environment, name: str, thing: Any) -> None:
    """Log the changes of `thing`, and add its time averages to the summary. Call this in the set-up function.

    `thing` is a `Resource`, a `Container`, a `Store`, or a function that gives a level. Levels are read once for each
    instant, after all its events. The mean wait is over all requests: those that were granted, those that were
    abandoned, and those that are still waiting at the end.
    """
    if env.active_process is not None:
        raise InputError("call sim.watch in the set-up function, and not from a process")
    if any(monitor.name == name for monitor in env._monitors):
        raise InputError(f"something is already being watched as '{name}'")
    if isinstance(thing, BaseResource) and thing._env is not env:
        raise ModelError(f"'{name}' belongs to another simpy.Environment: make it with the set-up's own")
    if isinstance(thing, simpy.Resource):
        env._monitors.append(ResourceMonitor(env, name, thing))
    elif isinstance(thing, simpy.Container):
        env._monitors.append(LevelMonitor(env, name, lambda: thing.level))
    elif isinstance(thing, simpy.Store):
        env._monitors.append(LevelMonitor(env, name, lambda: len(thing.items)))
    elif callable(thing):
        env._monitors.append(LevelMonitor(env, name, thing))
    else:
        raise InputError(
            f"watch takes a Resource, a Container, a Store, or a function that gives a level, not {thing!r}"
        )
    follow(env, name, thing)


class Level:
    """A number that changes in steps."""

    def __init__(self, env: Environment, name: str, what: str) -> None:
        self.env, self.event, self.columns = env, f"{name}.{what}", (f"{name}_mean_{what}", f"{name}_max_{what}")
        self.value = self.highest = math.nan
        self.since, self.area = env.now, 0.0

    def set(self, value: float) -> None:
        if value != self.value:
            self.area, self.since = self.total(), self.env.now
            self.value, self.highest = value, max(value, self.highest)
            self.env.emit(self.event, value=value)

    def mean(self) -> float:
        return self.total() / self.env.now if self.env.now else math.nan

    def summary(self) -> dict[str, float]:
        return dict(zip(self.columns, (self.mean(), self.highest), strict=True))

    def total(self) -> float:
        return self.area + self.value * (self.env.now - self.since) if self.env.now > self.since else self.area


class LevelMonitor:
    def __init__(self, env: Environment, name: str, read: Callable[[], float]) -> None:
        self.name, self.read, self.level = name, read, Level(env, name, "level")

    def sample(self) -> None:
        self.level.set(float(self.read()))

    def summary(self) -> dict[str, float]:
        return self.level.summary()


class Waits:
    """Those of the requests that had one outcome."""

    def __init__(self) -> None:
        self.count, self.total, self.longest = 0, 0.0, 0.0

    def add(self, wait: float) -> None:
        self.count += 1
        self.total += wait
        self.longest = max(self.longest, wait)


class ResourceMonitor:
    """It listens where SimPy offers a request a place, so it does not matter how requests are made."""

    def __init__(self, env: Environment, name: str, resource: Any) -> None:
        self.env, self.name, self.resource = env, name, resource
        self.wait_event, self.abandon_event = f"{name}.wait", f"{name}.abandon"
        self.busy, self.queue = Level(env, name, "busy"), Level(env, name, "queue")
        self.granted, self.abandoned = Waits(), Waits()
        self.granted.count = resource.count
        self.asked_at: dict[Any, float] = {}
        self.places, self.places_since, self.place_time = 0.0, env.now, 0.0
        self.offer, resource._do_put = resource._do_put, self._offer

    def _offer(self, request: Any) -> Any:
        goes_on = self.offer(request)
        if request.triggered:
            if len(self.resource.queue) > 1:  # a newcomer behind it may leave again at this instant
                self._follow_queue(False)
            wait = float(self.env.now - self.asked_at.pop(request, self.env.now))
            self.granted.add(wait)
            self.env.emit(self.wait_event, value=wait)
        else:
            self._follow_queue(True)
        return goes_on

    def sample(self) -> None:
        self._follow_queue(False)
        self.busy.set(float(self.resource.count))
        self.queue.set(float(len(self.resource.queue)))
        # A server that finishes its job after its shift is still there.
        places = float(max(self.resource.capacity, self.resource.count))
        if places != self.places:
            self.place_time, self.places, self.places_since = self._place_time(), places, self.env.now

    def _follow_queue(self, expects_newcomer: bool) -> None:
        """Newcomers are usually last. Only when that does not explain the queue is the whole of it read."""
        queue, place = self.resource.queue, len(self.resource.queue)
        while place > 0 and queue[place - 1] not in self.asked_at:
            place -= 1
            self.asked_at[queue[place]] = self.env.now
        if len(queue) != len(self.asked_at) or (expects_newcomer and place == len(queue)):
            earlier, self.asked_at = self.asked_at, {}
            for request in queue:
                self.asked_at[request] = earlier.pop(request, self.env.now)
            for asked_at in earlier.values():
                self.abandoned.add(float(self.env.now - asked_at))
                self.env.emit(self.abandon_event, value=self.env.now - asked_at)

    def _place_time(self) -> float:
        elapsed = self.env.now - self.places_since
        return self.place_time + self.places * elapsed if elapsed else self.place_time

    def summary(self) -> dict[str, float]:
        self._follow_queue(False)
        waiting = Waits()
        for asked_at in self.asked_at.values():
            waiting.add(float(self.env.now - asked_at))
        outcomes = dict(zip(OUTCOMES, (self.granted, self.abandoned, waiting), strict=True))
        count = sum(waits.count for waits in outcomes.values())
        figures = {
            "utilisation": _ratio(self.busy.total(), self._place_time()),
            "mean_wait": _ratio(self.granted.total + self.abandoned.total + waiting.total, count),
            "max_wait": max(waits.longest for waits in outcomes.values()) if count else math.nan,
            **{f"requests_{outcome}": float(waits.count) for outcome, waits in outcomes.items()},
            **{f"mean_wait_{outcome}": _ratio(waits.total, waits.count) for outcome, waits in outcomes.items()},
        }
        return (
            {f"{self.name}_{figure}": x for figure, x in figures.items()} | self.busy.summary() | self.queue.summary()
        )


def _ratio(total: float, count: float) -> float:
    return total / count if count else math.nan
