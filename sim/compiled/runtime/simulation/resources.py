"""SimPy's resources are compiled from its own source, but for these parts."""

from typing import Any

from simpy.core import BoundClass
from simpy.resources import base, resource

from sim.compiled.bridge.origins import original
from sim.compiled.runtime.lists import List
from sim.compiled.runtime.primitives import environment, has_own_order, is_assigned, stands_for
from sim.compiled.runtime.simulation.events import Event

IS_UNCHECKED = True


@stands_for(BoundClass.bind_early)
def _bind_early(instance: Any) -> None:
    """It only saves Python some time."""


@stands_for(original(base.Put))
class Put:
    shaped_by = ((0, ""),)

    def __init__(self: Any, resource: Any) -> None:
        Event.__init__(self, resource._env)
        self.resource, self.proc, self._hook = resource, environment()._active_proc, self
        resource.put_queue.append(self)
        resource._trigger_put(None)

    def _run_hook(self: Any) -> None:
        self.resource._trigger_get(self)


@stands_for(original(base.Get))
class Get:
    shaped_by = ((0, ""),)

    def __init__(self: Any, resource: Any) -> None:
        Event.__init__(self, resource._env)
        self.resource, self.proc, self._hook = resource, environment()._active_proc, self
        resource.get_queue.append(self)
        resource._trigger_get(None)

    def _run_hook(self: Any) -> None:
        self.resource._trigger_put(self)


@stands_for(original(resource.Request))
class Request:
    def _prepare(self: Any) -> None:
        self.usage_since = None


@stands_for(resource.Resource)
class Resource:
    def _do_get(self: Any, event: Any) -> None:
        if type(self.users) is list:
            place = self.users._find(event.request)
            if place >= 0:
                self.users._take(place)
        elif event.request in self.users:
            self.users.remove(event.request)
        event.succeed()


@stands_for(resource.SortedQueue)
class SortedQueue:
    """While nothing can have put it out of order, a request's place is found by bisection."""

    def _disturb(self: Any) -> None:
        self._is_sorted = False

    def append(self: Any, item: Any) -> None:
        if self.maxlen is not None and len(self) >= self.maxlen:
            raise RuntimeError("Cannot append event. Queue is full.")
        if is_assigned("key") or has_own_order(item.key) or not (self._size == 0 or self._is_sorted):
            self._add(item)
            List.sort(self, key=lambda request: request.key)
        else:
            low, high = 0, self._size
            while low < high:
                middle = high - 1 if high == self._size else (low + high) >> 1  # most go to the back
                low, high = (low, middle) if item.key < self._at(middle).key else (middle + 1, high)
            self._insert(low, item)
        self._is_sorted = True
