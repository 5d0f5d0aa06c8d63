"""The classes of `queue`. With one thread, a call that would block never returns."""

import collections
import heapq
import queue
from typing import Any

from sim.compiled.runtime.primitives import blank, per_site, refuse, stands_for, trap


def _making(cls: Any) -> None:
    @stands_for(cls)
    @per_site
    def make(maxsize: Any = 0) -> Any:
        made = blank(cls)
        made._queue, made._room, made._tasks = collections.deque() if cls is queue.Queue else [], maxsize, 0
        return made


for _cls in (queue.Queue, queue.LifoQueue, queue.PriorityQueue):
    _making(_cls)


@stands_for(queue.Queue)
class Queue:
    @property
    def queue(self: Any) -> Any:
        if (
            type(self) is not queue.Queue
            and type(self) is not queue.LifoQueue
            and type(self) is not queue.PriorityQueue
        ):
            refuse("compiled code cannot use a class that is derived from Queue; use a deque")
        return self._queue

    def qsize(self) -> int:
        return len(self.queue)

    def empty(self) -> bool:
        return not self.queue

    def full(self: Any) -> Any:
        return 0 < self._room <= len(self.queue)

    def put(self: Any, item: Any, block: Any = True) -> None:
        if self.full():
            raise trap("a full Queue is waited for") if block else queue.Full()
        heapq.heappush(self.queue, item) if type(self) is queue.PriorityQueue else self.queue.append(item)
        self._tasks = self._tasks + 1

    def get(self: Any, block: Any = True) -> Any:
        if not self.queue:
            raise trap("an empty Queue is waited for") if block else queue.Empty()
        if type(self) is queue.PriorityQueue:
            return heapq.heappop(self.queue)
        return self.queue.popleft() if type(self) is queue.Queue else self.queue.pop()

    def put_nowait(self, item: Any) -> None:
        self.put(item, False)

    def get_nowait(self) -> Any:
        return self.get(False)

    def task_done(self: Any) -> None:
        self._tasks = self._tasks - 1 if self._tasks > 0 else trap("too many tasks are done")
