"""The classes of `queue`, as a model with one thread uses them."""

from typing import Any

from sim.compiled.bridge.mirrors import Error, Mirror, State


class Queue(Mirror):
    is_open, returned = False, ("$queue", "$room", "$tasks")

    def read(self, thing: Any) -> Any:
        return {"$queue": thing.queue, "$room": thing.maxsize, "$tasks": thing.unfinished_tasks}

    def make(self, cls: Any, kind: Any) -> Any:
        return cls()

    def write(self, thing: Any, state: State) -> None:
        thing.queue, thing.maxsize, thing.unfinished_tasks = (state[name] for name in self.returned)


MIRRORS: dict[str, Mirror] = dict.fromkeys(("queue.Queue", "queue.LifoQueue", "queue.PriorityQueue"), Queue())
MIRRORS |= dict.fromkeys(("queue.Full", "_queue.Empty"), Error())
