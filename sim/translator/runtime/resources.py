"""SimPy's resources, containers and stores. The hooks that SimPy lets subclasses override keep their names."""

from __future__ import annotations

import heapq
import math
from typing import Any

from sim.translator.runtime.events import PENDING, Event
from sim.translator.runtime.primitives import environment


class Claim(Event):
    """A put or a get. It waits in one of its resource's queues until it can be met."""

    resource: Any

    def __enter__(self) -> Claim:
        return self

    def __exit__(self, kind: Any, error: Any, trace: Any) -> None:
        self.cancel()

    def cancel(self) -> None:
        if self._state == PENDING:
            self._queue().remove(self)

    def _queue(self) -> list[Any]:
        raise NotImplementedError


class Put(Claim):
    def _join(self, resource: Any) -> None:
        self.resource, self._hook = resource, self
        resource.put_queue.append(self)
        resource._trigger_put(None)

    def _queue(self) -> list[Any]:
        return self.resource.put_queue

    def _happen(self) -> None:
        self.resource._trigger_get(None)


class Get(Claim):
    def _join(self, resource: Any) -> None:
        self.resource, self._hook = resource, self
        resource.get_queue.append(self)
        resource._trigger_get(None)

    def _queue(self) -> list[Any]:
        return self.resource.get_queue

    def _happen(self) -> None:
        self.resource._trigger_put(None)


class BaseResource:
    _capacity: Any

    def __init__(self, env: Any, capacity: float) -> None:
        if capacity <= 0:
            raise ValueError('"capacity" must be > 0.')
        self._capacity = capacity
        self.put_queue: list[Any] = []
        self.get_queue: list[Any] = []

    @property
    def capacity(self) -> Any:
        return self._capacity

    @property
    def _env(self) -> Any:
        return environment()

    def _do_put(self, event: Any) -> Any:
        """Meet the claim if possible. A true result goes on to the next in the queue."""
        raise NotImplementedError

    def _do_get(self, event: Any) -> Any:
        raise NotImplementedError

    def _trigger_put(self, cause: None) -> None:
        place, go_on = 0, True
        while go_on and place < len(self.put_queue):
            go_on = bool(self._do_put(self.put_queue._at(place)))  # type: ignore[attr-defined]
            place = _next_place(self.put_queue, place)

    def _trigger_get(self, cause: None) -> None:
        place, go_on = 0, True
        while go_on and place < len(self.get_queue):
            go_on = bool(self._do_get(self.get_queue._at(place)))  # type: ignore[attr-defined]
            place = _next_place(self.get_queue, place)


def _next_place(queue: Any, place: int) -> int:
    if queue._at(place)._state == PENDING:
        return place + 1
    queue._delete(place)
    return place


class Request(Put):
    usage_since: float | None

    def __init__(self, resource: Resource) -> None:
        self._prepare(resource)
        resource.put_queue.append(self)
        resource._trigger_put(None)

    def _prepare(self, resource: Resource) -> None:
        """A request has no hook: releases never queue, so it has nothing to set off."""
        self.resource, self.proc, self.usage_since = resource, environment()._active_proc, None

    def __exit__(self, kind: Any, error: Any, trace: Any) -> None:
        self.cancel()
        self.resource.release(self)


class Release(Get):
    """The place is free at once, but is offered to the queue only when this event is processed."""

    def __init__(self, resource: Resource, request: Request) -> None:
        self.resource, self.request, self._hook = resource, request, self
        resource._do_get(self)


class Resource(BaseResource):
    def __init__(self, env: Any, capacity: int = 1) -> None:
        super().__init__(env, capacity)
        self.users: list[Any] = []

    @property
    def queue(self) -> list[Any]:
        return self.put_queue

    @property
    def count(self) -> int:
        return len(self.users)

    def request(self) -> Request:
        return Request(self)

    def release(self, request: Request) -> Release:
        return Release(self, request)

    def _do_put(self, event: Request) -> None:
        if len(self.users) < self._capacity:
            self.users.append(event)
            event.usage_since = environment()._now
            event.succeed()

    def _do_get(self, event: Release) -> None:
        self.users._discard(event.request)  # type: ignore[attr-defined]
        event.succeed()


class PriorityRequest(Request):
    def __init__(self, resource: Resource, priority: float = 0, preempt: bool = True) -> None:
        self._prepare(resource)
        self.priority, self.preempt, self.time = priority, preempt, environment()._now
        queue, place = resource.put_queue, len(resource.put_queue)
        while place > 0 and self.key < queue[place - 1].key:
            place -= 1
        queue.insert(place, self)
        resource._trigger_put(None)

    @property
    def key(self) -> tuple[float, float, bool]:
        return self.priority, self.time, not self.preempt


class PriorityResource(Resource):
    def request(self, priority: float = 0, preempt: bool = True) -> PriorityRequest:
        return PriorityRequest(self, priority, preempt)


class Preempted:
    def __init__(self, by: Any, usage_since: float, resource: Resource) -> None:
        self.by, self.usage_since, self.resource = by, usage_since, resource


class PreemptiveResource(PriorityResource):
    def _do_put(self, event: Any) -> None:
        if len(self.users) >= self._capacity and event.preempt:
            weakest = max(self.users, key=lambda user: user.key)
            if weakest.key > event.key:
                self.users.remove(weakest)
                weakest.proc.interrupt(Preempted(event.proc, weakest.usage_since, self))
        super()._do_put(event)


class ContainerPut(Put):
    def __init__(self, container: Container, amount: float) -> None:
        self.amount = _positive(amount)
        self._join(container)


class ContainerGet(Get):
    def __init__(self, container: Container, amount: float) -> None:
        self.amount = _positive(amount)
        self._join(container)


def _positive(amount: float) -> float:
    if amount <= 0:
        raise ValueError(f"amount(={amount}) must be > 0.")
    return amount


class Container(BaseResource):
    def __init__(self, env: Any, capacity: float = math.inf, init: float = 0) -> None:
        super().__init__(env, capacity)
        if init < 0 or init > capacity:
            raise ValueError('"init" must be between 0 and "capacity".')
        self._level = init

    @property
    def level(self) -> float:
        return self._level

    def put(self, amount: float) -> ContainerPut:
        return ContainerPut(self, amount)

    def get(self, amount: float) -> ContainerGet:
        return ContainerGet(self, amount)

    def _do_put(self, event: ContainerPut) -> bool:
        fits = self._capacity - self._level >= event.amount
        if fits:
            self._level += event.amount
            event.succeed()
        return fits

    def _do_get(self, event: ContainerGet) -> bool:
        enough = self._level >= event.amount
        if enough:
            self._level -= event.amount
            event.succeed()
        return enough


class StorePut(Put):
    def __init__(self, store: Store, item: Any) -> None:
        self.item = item
        self._join(store)


class StoreGet(Get):
    def __init__(self, store: Store) -> None:
        self._join(store)


class Store(BaseResource):
    def __init__(self, env: Any, capacity: float = math.inf) -> None:
        super().__init__(env, capacity)
        self.items: list[Any] = []

    def put(self, item: Any) -> StorePut:
        return StorePut(self, item)

    def get(self) -> StoreGet:
        return StoreGet(self)

    def _do_put(self, event: StorePut) -> None:
        if len(self.items) < self._capacity:
            self._add(event.item)
            event.succeed()

    def _do_get(self, event: Any) -> Any:
        if self.items:
            event.succeed(self._remove())

    def _add(self, item: Any) -> None:
        self.items.append(item)

    def _remove(self) -> Any:
        return self.items.pop(0)


class PriorityStore(Store):
    def _add(self, item: Any) -> None:
        heapq.heappush(self.items, item)

    def _remove(self) -> Any:
        return heapq.heappop(self.items)


class FilterStoreGet(StoreGet):
    def __init__(self, store: Store, filter: Any) -> None:
        self.filter = filter
        self._join(store)


def _anything(item: Any) -> bool:
    return True


class FilterStore(Store):
    def get(self, filter: Any = _anything) -> FilterStoreGet:
        return FilterStoreGet(self, filter)

    def _do_get(self, event: FilterStoreGet) -> bool:
        for item in self.items:
            if event.filter(item):
                self.items.remove(item)
                event.succeed(item)
                break
        return True
