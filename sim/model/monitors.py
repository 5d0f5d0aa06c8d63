"""Watch resources and levels, with no logging code in the model."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import simpy
from simpy.events import ProcessGenerator

from sim.errors import InputError

if TYPE_CHECKING:
    from sim.model.environment import Environment

COLUMN_ENDINGS = (
    "_utilisation",
    "_mean_wait",
    *(f"_{figure}_{level}" for figure in ("mean", "max") for level in ("busy", "queue", "level")),
)


def watch(env: Environment, name: str, thing: Any) -> None:
    """Log the changes of `thing`, and add its time averages to the summary. Call this in the set-up function.

    | `thing` | events, with the number as `value` | columns of the summary |
    |---|---|---|
    | a `Resource` | `NAME.busy`, `NAME.queue`, `NAME.wait` | `NAME_utilisation`, `NAME_mean_wait`, and for `busy` and `queue` a mean and a maximum |
    | a `Container`, a `Store`, or a function of nothing | `NAME.level` | `NAME_mean_level`, `NAME_max_level` |

    Levels are read once for each instant, after all its events. A wait is logged when its request is granted.
    """  # noqa: E501
    if env.active_process is not None:
        raise InputError("call sim.watch in the set-up function, and not from a process")
    if any(monitor.name == name for monitor in env._monitors):
        raise InputError(f"something is already being watched as '{name}'")
    if isinstance(thing, simpy.Resource):
        kind = PriorityResourceMonitor if isinstance(thing, simpy.PriorityResource) else ResourceMonitor
        env._monitors.append(kind(env, name, thing))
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


class Level:
    """A number that changes in steps."""

    def __init__(self, env: Environment, name: str, what: str) -> None:
        self.env, self.event, self.columns = env, f"{name}.{what}", (f"{name}_mean_{what}", f"{name}_max_{what}")
        self.value = self.highest = math.nan
        self.since, self.area = env.now, 0.0

    def set(self, value: float) -> None:
        if value != self.value:
            self.area, self.since = self._area(), self.env.now
            self.value, self.highest = value, max(value, self.highest)
            self.env.emit(self.event, value=value)

    def mean(self) -> float:
        return self._area() / self.env.now if self.env.now else math.nan

    def summary(self) -> dict[str, float]:
        return dict(zip(self.columns, (self.mean(), self.highest), strict=True))

    def _area(self) -> float:
        return self.area + self.value * (self.env.now - self.since) if self.env.now > self.since else self.area


class LevelMonitor:
    def __init__(self, env: Environment, name: str, read: Callable[[], float]) -> None:
        self.name, self.read, self.level = name, read, Level(env, name, "level")

    def sample(self) -> None:
        self.level.set(float(self.read()))

    def summary(self) -> dict[str, float]:
        return self.level.summary()


class ResourceMonitor:
    def __init__(self, env: Environment, name: str, resource: Any) -> None:
        self.env, self.name, self.resource, self.wait_event = env, name, resource, f"{name}.wait"
        self.busy, self.queue = Level(env, name, "busy"), Level(env, name, "queue")
        self.granted, self.waited = 0, 0.0
        self.ask, resource.request = resource.request, self.request

    def request(self) -> Any:
        return self._timed(self.ask())

    def _timed(self, request: Any) -> Any:
        if request.triggered:
            self._record(0.0)
        else:
            self.env.process(self._wait_for(request))
        return request

    def _wait_for(self, request: Any) -> ProcessGenerator:
        asked_at = self.env.now
        yield request
        self._record(self.env.now - asked_at)

    def _record(self, wait: float) -> None:
        self.granted += 1
        self.waited += wait
        self.env.emit(self.wait_event, value=wait)

    def sample(self) -> None:
        self.busy.set(float(self.resource.count))
        self.queue.set(float(len(self.resource.queue)))

    def summary(self) -> dict[str, float]:
        return {
            f"{self.name}_utilisation": self.busy.mean() / self.resource.capacity,
            f"{self.name}_mean_wait": self.waited / self.granted if self.granted else math.nan,
            **self.busy.summary(),
            **self.queue.summary(),
        }


class PriorityResourceMonitor(ResourceMonitor):
    def request(self, priority: int = 0, preempt: bool = True) -> Any:
        return self._timed(self.ask(priority, preempt))
