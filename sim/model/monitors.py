"""Watch resources and levels, with no logging code in the model."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
import simpy
from simpy.resources.base import BaseResource

from sim.errors import InputError, ModelError
from sim.model.observations import Numbers, Sample, checked_figures, percentiles_of
from sim.model.rosters import Machines, Roster
from sim.model.visits import follow

if TYPE_CHECKING:
    from sim.model.environment import Environment

OUTCOMES = "granted", "abandoned", "waiting"
COLUMN_ENDINGS = (
    "_utilisation",
    "_mean_wait",
    "_max_wait",
    "_availability",
    *(f"_{figure}_{outcome}" for figure in ("requests", "mean_wait") for outcome in OUTCOMES),
    *(f"_{figure}_{level}" for figure in ("mean", "max") for level in ("busy", "queue", "level")),
)


def watch(env: Environment, name: str, thing: Any, *, percentiles: Numbers = (), within: Numbers = ()) -> None:
    """Log the changes of `thing`, and add its time averages to the summary. Call this in the set-up function.

    `thing` is a `Resource`, a `Container`, a `Store`, or a function that gives a level. Levels are read once for each
    instant, after all its events. The mean wait is over all requests: those that were granted, those that were
    abandoned, and those that are still waiting at the end. So are the `percentiles` of the wait. For each limit in
    `within`, the summary has the share of requests that were granted in that time.
    """
    if env.active_process is not None:
        raise InputError("call sim.watch in the set-up function, and not from a process")
    if any(monitor.name == name for monitor in env._monitors):
        raise InputError(f"something is already being watched as '{name}'")
    if isinstance(thing, BaseResource) and thing._env is not env:
        raise ModelError(f"'{name}' belongs to another simpy.Environment: make it with the set-up's own")
    figures = checked_figures(percentiles, within)
    if isinstance(thing, simpy.Resource):
        kind = (
            MachinesMonitor
            if isinstance(thing, Machines)
            else RosterMonitor
            if isinstance(thing, Roster)
            else ResourceMonitor
        )
        env._monitors.append(kind(env, name, thing, *figures))
    elif any(figures):
        raise InputError(f"percentiles and within are for the waits at a Resource, and '{name}' is not one")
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


class Area:
    """The integral, from the end of the warm-up, of a number that changes in steps."""

    def __init__(self, env: Environment) -> None:
        self.env, self.value, self.area = env, math.nan, 0.0
        self.since = max(float(env.now), env._warm_up)

    def set(self, value: float) -> None:
        if value != self.value:
            self._change(value)

    def total(self) -> float:
        return self.area + self.value * (self.env.now - self.since) if self.env.now > self.since else self.area

    def _change(self, value: float) -> None:
        if self.env.now > self.since:
            self.area, self.since = self.total(), float(self.env.now)
        self.value = value


class Level(Area):
    """It also logs each change."""

    def __init__(self, env: Environment, name: str, what: str) -> None:
        super().__init__(env)
        self.event, self.columns = f"{name}.{what}", (f"{name}_mean_{what}", f"{name}_max_{what}")
        self.highest = math.nan

    def mean(self) -> float:
        return _ratio(self.total(), self.env.now - self.env._warm_up)

    def summary(self) -> dict[str, float]:
        return dict(zip(self.columns, (self.mean(), self.highest), strict=True))

    def _change(self, value: float) -> None:
        self.highest = max(value, self.highest) if self.env.now > self.env._warm_up else value
        super()._change(value)
        self.env.emit(self.event, value=value)


class LevelMonitor:
    def __init__(self, env: Environment, name: str, read: Callable[[], float]) -> None:
        self.name, self.read, self.level = name, read, Level(env, name, "level")

    def sample(self) -> None:
        self.level.set(float(self.read()))

    def summary(self) -> dict[str, float]:
        return self.level.summary()


class Waits:
    """Those of the requests that had one outcome, and were made after the warm-up."""

    def __init__(self, env: Environment, keeps_each: bool) -> None:
        self.env, self.each = env, Sample() if keeps_each else None
        self.count, self.total, self.longest = 0, 0.0, 0.0

    def add(self, asked_at: float) -> float:
        wait = float(self.env.now - asked_at)
        if asked_at >= self.env._warm_up:
            self.count += 1
            self.total += wait
            self.longest = max(self.longest, wait)
            if self.each is not None:
                self.each.add(wait)
        return wait


class ResourceMonitor:
    """It listens where SimPy offers a request a place, so it does not matter how requests are made."""

    def __init__(
        self, env: Environment, name: str, resource: Any, percentiles: list[float], limits: list[float]
    ) -> None:
        self.env, self.name, self.resource = env, name, resource
        self.percentiles, self.limits = percentiles, limits
        self.wait_event, self.abandon_event = f"{name}.wait", f"{name}.abandon"
        self.busy, self.queue = Level(env, name, "busy"), Level(env, name, "queue")
        self.granted, self.abandoned = self._new_waits(), self._new_waits()
        for _ in resource.users:
            self.granted.add(env.now)
        self.asked_at: dict[Any, float] = {}
        self.places = Area(env)
        self.offer, resource._do_put = resource._do_put, self._offer

    def _offer(self, request: Any) -> Any:
        goes_on = self.offer(request)
        if request.triggered:
            if len(self.resource.queue) > 1:  # a newcomer behind it may leave again at this instant
                self._follow_queue(False)
            wait = self.granted.add(self.asked_at.pop(request, self.env.now))
            self.env.emit(self.wait_event, value=wait)
        else:
            self._follow_queue(True)
        return goes_on

    def sample(self) -> None:
        busy, queue = self.resource.count, len(self.resource.queue)
        if queue or self.asked_at:
            self._follow_queue(False)
        self.busy.set(float(busy))
        self.queue.set(float(queue))
        self._sample_places(busy)

    def _sample_places(self, busy: int) -> None:
        """A server that finishes its job after its shift is still there."""
        self.places.set(float(max(self.resource.capacity, busy)))

    def _new_waits(self) -> Waits:
        return Waits(self.env, bool(self.percentiles or self.limits))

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
                self.env.emit(self.abandon_event, value=self.abandoned.add(asked_at))

    def summary(self) -> dict[str, float]:
        self._follow_queue(False)
        waiting = self._new_waits()
        for asked_at in self.asked_at.values():
            waiting.add(asked_at)
        outcomes = dict(zip(OUTCOMES, (self.granted, self.abandoned, waiting), strict=True))
        count = sum(waits.count for waits in outcomes.values())
        figures = {
            "utilisation": _ratio(self.busy.total(), self.places.total()),
            "mean_wait": _ratio(self.granted.total + self.abandoned.total + waiting.total, count),
            "max_wait": max(waits.longest for waits in outcomes.values()) if count else math.nan,
            **{f"requests_{outcome}": float(waits.count) for outcome, waits in outcomes.items()},
            **{f"mean_wait_{outcome}": _ratio(waits.total, waits.count) for outcome, waits in outcomes.items()},
            **self._spread(*(waits.each.values() for waits in outcomes.values() if waits.each)),
        }
        return (
            {f"{self.name}_{figure}": x for figure, x in figures.items()} | self.busy.summary() | self.queue.summary()
        )

    def _spread(self, *waits: np.ndarray) -> dict[str, float]:
        """A request that is still waiting has missed a limit only once it has waited for longer than that."""
        if not waits:
            return {}
        granted, abandoned, waiting = waits
        figures = percentiles_of(np.concatenate(waits), self.percentiles)
        for limit in self.limits:
            decided = len(granted) + len(abandoned) + int((waiting > limit).sum())
            figures[f"within_{limit:g}"] = _ratio(int((granted <= limit).sum()), decided)
        return {f"wait_{figure}": x for figure, x in figures.items()}


class RosterMonitor(ResourceMonitor):
    def __init__(self, env: Environment, name: str, *rest: Any) -> None:
        super().__init__(env, name, *rest)
        self.scheduled, self.overtime = Level(env, name, "scheduled"), Level(env, name, "overtime")

    def summary(self) -> dict[str, float]:
        times = {f"{self.name}_staffed_time": self.scheduled.total(), f"{self.name}_overtime": self.overtime.total()}
        return super().summary() | times

    def _sample_places(self, busy: int) -> None:
        overtime = self.resource.overtime
        self.places.set(float(self.resource.capacity + overtime))
        self.scheduled.set(float(self.resource.scheduled))
        self.overtime.set(float(overtime))


class MachinesMonitor(RosterMonitor):
    def __init__(self, env: Environment, name: str, *rest: Any) -> None:
        super().__init__(env, name, *rest)
        self.down, self.early_failures = Level(env, name, "down"), 0

    def sample(self) -> None:
        super().sample()
        self.down.set(float(self.resource.down))
        if self.env.now < self.env._warm_up:
            self.early_failures = self.resource.failures

    def summary(self) -> dict[str, float]:
        return super().summary() | {
            f"{self.name}_failures": float(self.resource.failures - self.early_failures),
            f"{self.name}_availability": 1 - _ratio(self.down.mean(), len(self.resource._units)),
        }


def _ratio(total: float, count: float) -> float:
    return total / count if count else math.nan
