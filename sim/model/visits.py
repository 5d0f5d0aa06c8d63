"""Follow who uses a watched resource or store, so that a report can animate the model and map its process.

A visitor is a process, or an item that processes hand on through stores. Visitors are logged as the entities -2, -3
and so on, which leaves the others to the model.
"""

from __future__ import annotations

import heapq
import math
from typing import TYPE_CHECKING, Any

import simpy

if TYPE_CHECKING:
    from sim.model.environment import Environment


class Visitor:
    """`known_as` is the entity of the last event that its process emitted."""

    def __init__(self) -> None:
        self.entity, self.known_as = -1, math.nan


class Visitors:
    """The visitor that each process is, or is working on."""

    def __init__(self, env: Environment) -> None:
        self.env, self.last_entity, self.room = env, -1, 64
        self.by_process: dict[Any, Visitor] = {}

    def of(self, process: Any) -> Visitor:
        if process is None:
            return Visitor()
        if process not in self.by_process:
            self.hand_to(process, Visitor())
        return self.by_process[process]

    def hand_to(self, process: Any, visitor: Visitor) -> None:
        if len(self.by_process) >= self.room:
            self.by_process = {known: own for known, own in self.by_process.items() if known.is_alive}
            self.room = 2 * len(self.by_process) + 64
        if process is not None:
            self.by_process[process] = visitor

    def log(self, event: str, visitor: Visitor, value: float) -> None:
        if visitor.entity == -1:
            self.last_entity -= 1
            visitor.entity = self.last_entity
        self.env.emit(event, visitor.entity, value)


def follow(env: Environment, name: str, thing: Any) -> None:
    if env._events is not None and isinstance(thing, simpy.Resource | simpy.Store):
        env._visitors = env._visitors or Visitors(env)
        follower = StoreVisits if isinstance(thing, simpy.Store) else ResourceVisits
        env._monitors.append(follower(env._visitors, name, thing))


class Visits:
    """Logs `request`, `grant` and `release`. A release that follows no grant is of one who gave up."""

    def __init__(self, visitors: Visitors, name: str) -> None:
        self.visitors, self.name = visitors, name
        self.request, self.grant, self.release = f"{name}.request", f"{name}.grant", f"{name}.release"
        self.waiting: dict[Any, Visitor] = {}

    def summary(self) -> dict[str, float]:
        return {}

    def _owner(self, claim: Any) -> Any:
        return claim.proc

    def _granted(self, claim: Any, capacity: float) -> Visitor:
        self._asked(claim)
        visitor = self.waiting.pop(claim)
        self.visitors.log(self.grant, visitor, capacity)
        return visitor

    def _asked(self, claim: Any) -> None:
        if claim not in self.waiting:
            self.waiting[claim] = visitor = self.visitors.of(self._owner(claim))
            self.visitors.log(self.request, visitor, visitor.known_as)

    def _released(self, visitor: Visitor) -> None:
        self.visitors.log(self.release, visitor, visitor.known_as)

    def _follow_queue(self, queue: Any) -> None:
        first_new = len(queue)
        while first_new > 0 and queue[first_new - 1] not in self.waiting:
            first_new -= 1
        for place in range(first_new, len(queue)):
            self._asked(queue[place])
        if len(queue) != len(self.waiting):
            for claim in queue:
                self._asked(claim)
            self.waiting = self._still_in(queue, self.waiting)

    def _still_in(self, claims: Any, known: dict[Any, Visitor]) -> dict[Any, Visitor]:
        """The others have left."""
        staying = {claim: known.pop(claim) for claim in claims if claim in known}
        for visitor in known.values():
            self._released(visitor)
        return staying


class ResourceVisits(Visits):
    def __init__(self, visitors: Visitors, name: str, resource: Any) -> None:
        super().__init__(visitors, name)
        self.resource = resource
        self.served: dict[Any, Visitor] = {}
        self.offer, resource._do_put = resource._do_put, self._offer
        for request in resource.users:
            self.served[request] = self._granted(request, float(resource.capacity))

    def sample(self) -> None:
        self._follow_queue(self.resource.queue)
        if len(self.served) > len(self.resource.users):
            self.served = self._still_in(self.resource.users, self.served)

    def _offer(self, request: Any) -> Any:
        goes_on = self.offer(request)
        if request.triggered:
            self.served[request] = self._granted(request, float(self.resource.capacity))
        return goes_on


class StoreVisits(Visits):
    """A store that the set-up fills lends its items, such as nurses. In any other, the items are the visitors."""

    def __init__(self, visitors: Visitors, name: str, store: Any) -> None:
        super().__init__(visitors, name)
        self.store, self.put, self.get = store, f"{name}.put", f"{name}.get"
        self.stock = -1  # what the set-up left in it, once the run has begun
        self.borrowers: list[Visitor] = []
        self.owners: dict[Any, Any] = {}  # the process of each put and get that is not yet met
        kinds = {simpy.PriorityStore: ByPriority, simpy.FilterStore: ByFilter, simpy.Store: InTurn}
        self.inside: Any = next(keeper for kind, keeper in kinds.items() if isinstance(store, kind))()
        self.offer_put, store._do_put = store._do_put, self._offer_put
        self.offer_get, store._do_get = store._do_get, self._offer_get

    def sample(self) -> None:
        if self._lends():
            self._follow_queue(self.store.get_queue)

    def _lends(self) -> bool:
        if self.stock < 0:
            self.stock = len(self.store.items)
        return self.stock > 0

    def _owner(self, claim: Any) -> Any:
        return self.owners.get(claim)

    def _note_owner(self, queue: Any) -> None:
        """A store is offered a claim while a process is active only if that has just made the last in the queue."""
        if len(self.owners) > 2 * (len(self.store.put_queue) + len(self.store.get_queue)) + 64:
            claims = [claim for claims in (self.store.put_queue, self.store.get_queue) for claim in claims]
            self.owners = {claim: self.owners[claim] for claim in claims if claim in self.owners}
        if self.visitors.env.active_process is not None:
            self.owners[queue[-1]] = self.visitors.env.active_process

    def _offer_put(self, put: Any) -> Any:
        if self.stock < 0 and self.visitors.env.active_process is None:
            return self.offer_put(put)
        self._note_owner(self.store.put_queue)
        lends, goes_on = self._lends(), self.offer_put(put)
        if put.triggered:
            visitor = self.visitors.of(self._owner(put))
            if not lends:
                self.visitors.hand_to(self._owner(put), Visitor())
                self.visitors.log(self.put, visitor, visitor.known_as)
                self.inside.add(put.item, visitor)
            elif visitor in self.borrowers:
                self.borrowers.remove(visitor)
                self._released(visitor)
        return goes_on

    def _offer_get(self, get: Any) -> Any:
        self._note_owner(self.store.get_queue)
        lends, goes_on = self._lends(), self.offer_get(get)
        if get.triggered and lends:
            self.borrowers.append(self._granted(get, float(self.stock)))
            if len(self.borrowers) > self.stock:  # it has been restocked, so the first has kept its item
                self._released(self.borrowers.pop(0))
        elif get.triggered:
            visitor = self.inside.take(get.value)
            self.visitors.hand_to(self._owner(get), visitor)
            self.visitors.log(self.get, visitor, visitor.known_as)
        return goes_on


class Entry:
    def __init__(self, item: Any, visitor: Visitor) -> None:
        self.item, self.visitor = item, visitor

    def __lt__(self, other: Entry) -> bool:
        return self.item < other.item


# Each of these keeps a store's visitors as the store keeps its items, and so compares no items that the store does not.


class InTurn:
    def __init__(self) -> None:
        self.visitors: list[Visitor] = []

    def add(self, item: Any, visitor: Visitor) -> None:
        self.visitors.append(visitor)

    def take(self, item: Any) -> Visitor:
        return self.visitors.pop(0) if self.visitors else Visitor()


class ByPriority:
    def __init__(self) -> None:
        self.heap: list[Entry] = []

    def add(self, item: Any, visitor: Visitor) -> None:
        heapq.heappush(self.heap, Entry(item, visitor))

    def take(self, item: Any) -> Visitor:
        return heapq.heappop(self.heap).visitor if self.heap else Visitor()


class ByFilter:
    def __init__(self) -> None:
        self.items: list[Any] = []
        self.visitors: list[Visitor] = []

    def add(self, item: Any, visitor: Visitor) -> None:
        self.items.append(item)
        self.visitors.append(visitor)

    def take(self, item: Any) -> Visitor:
        if item not in self.items:
            return Visitor()
        place = self.items.index(item)
        del self.items[place]
        return self.visitors.pop(place)
