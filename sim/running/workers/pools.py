"""Share replications among workers: this process, local processes, or a Dask cluster."""

from __future__ import annotations

import contextlib
import itertools
import os
import sys
import threading
import time
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from concurrent.futures import BrokenExecutor
from typing import Any, NamedTuple, Protocol

from sim.errors import InputError
from sim.running.job import Batch, Job
from sim.support.arguments import check_count
from sim.support.names import code_of

SECONDS_A_BATCH = 1.0  # the most work that a crash loses for each worker, unless one replication takes longer
SECONDS_TO_CONNECT = 10

Workers = Any  # a number of local processes, the address of a Dask scheduler, or a Dask client or cluster


class Task(NamedTuple):
    serial: int
    job: int
    numbers: Sequence[int]


Answer = tuple[Task, tuple[Batch, Sequence[str], str]]  # with the names in its logs, and what it printed
Perform = Callable[[Mapping[int, Sequence[int]]], Iterator[tuple[int, Batch]]]


class Pool(Protocol):
    def size(self) -> int: ...

    def answers(self, tasks: Iterator[Task]) -> Iterator[Answer]:
        """In any order. If a process dies, some are missing, and it may stop early."""


def is_local(workers: Workers) -> bool:
    return not isinstance(workers, str) and not hasattr(workers, "submit") and not hasattr(workers, "scheduler_address")


@contextlib.contextmanager
def working_on(jobs: list[Job], workers: Workers) -> Iterator[Perform]:
    """Give a function that takes the replications wanted of each job, and yields batches as they are finished."""
    with contextlib.ExitStack() as stack:
        pool: Pool = _Here(jobs)
        if not is_local(workers):
            pool = _Cluster(jobs, stack.enter_context(connected(workers)))
        elif check_count("workers", workers) > 1:
            pool = _Processes(jobs, int(workers))
        yield lambda wanted: stack.enter_context(contextlib.closing(_batches(jobs, pool, Schedule(wanted))))


def _batches(jobs: list[Job], pool: Pool, schedule: Schedule) -> Generator[tuple[int, Batch]]:
    """When a process dies, what was in hand is done again a replication at a time, to find the one at fault."""
    tasks = schedule.tasks(pool.size)
    while schedule.left:
        for task, reply in pool.answers(tasks):
            yield schedule.done(task, *reply)
        for task in list(schedule.in_hand.values()):
            printed = ""
            for number in task.numbers:
                answers = list(pool.answers(iter([task._replace(numbers=[number])])))
                batch, names, more = answers[0][1] if answers else (jobs[task.job].lost(number), (), "")
                printed += more
                yield schedule.done(task._replace(serial=-1), batch, names)
            schedule.print(task.serial, printed)


class Schedule:
    """Cuts the work into batches, which start at one replication and grow to about a second."""

    def __init__(self, wanted: Mapping[int, Sequence[int]]) -> None:
        self.wanted, self.left = wanted, sum(map(len, wanted.values()))
        self.in_hand: dict[int, Task] = {}
        self._seconds_each: dict[int, float] = {}
        self._printed: dict[int, str] = {}
        self._next_to_print = 0

    def tasks(self, count_workers: Callable[[], int]) -> Iterator[Task]:
        serials = itertools.count()
        for job, numbers in self.wanted.items():
            first, size = 0, 0
            while first < len(numbers):
                affordable = int(SECONDS_A_BATCH / self._seconds_each.get(job, SECONDS_A_BATCH / (size + 1)))
                fair = self.left // (2 * count_workers())  # so that all finish together
                size = max(min(8 * size, affordable, fair, len(numbers) - first), 1)
                self.left -= size
                task = Task(next(serials), job, numbers[first : first + size])
                self.in_hand[task.serial] = task
                yield task
                first += size

    def done(self, task: Task, batch: Batch, names: Sequence[str] = (), printed: str = "") -> tuple[int, Batch]:
        self._seconds_each[task.job] = max(batch.seconds / len(task.numbers), 1e-6)
        for name in names:
            code_of(name)
        if task.serial in self.in_hand:
            self.print(task.serial, printed)
        return task.job, batch

    def print(self, serial: int, printed: str) -> None:
        """What the model printed comes out in the order of the replications."""
        del self.in_hand[serial]
        self._printed[serial] = printed
        while self._next_to_print in self._printed:
            sys.stdout.write(self._printed.pop(self._next_to_print))
            self._next_to_print += 1


class _Here:
    def __init__(self, jobs: list[Job]) -> None:
        self.jobs = jobs

    def size(self) -> int:
        return 1

    def answers(self, tasks: Iterator[Task]) -> Iterator[Answer]:
        return ((task, (self.jobs[task.job].batch(task.numbers), (), "")) for task in tasks)


class _Processes:
    def __init__(self, jobs: list[Job], count: int) -> None:
        from sim.running.workers.transfer import pack

        self.payload, self.count = pack(jobs, local=True), count

    def size(self) -> int:
        return self.count

    def answers(self, tasks: Iterator[Task]) -> Iterator[Answer]:
        import joblib

        options = {"initializer": _end_with, "initargs": (os.getpid(),), "batch_size": 1}
        parallel = joblib.Parallel(self.count, return_as="generator_unordered", **options)
        with contextlib.suppress(BrokenExecutor):
            yield from parallel(joblib.delayed(_answer)(self.payload, task) for task in tasks)


class _Cluster:
    def __init__(self, jobs: list[Job], client: Any) -> None:
        from sim.running.workers.transfer import pack

        self.client, self.payload = client, client.submit(_kept, pack(jobs, local=False), pure=False)

    def size(self) -> int:
        return max(len(self.client.nthreads()), 1)

    def answers(self, tasks: Iterator[Task]) -> Iterator[Answer]:
        """Dask gives the batches of a worker that dies to another, and gives up on one that has killed several."""
        from distributed import KilledWorker, as_completed

        running = as_completed(loop=self.client.loop)
        try:
            while True:
                for task in itertools.islice(tasks, max(2 * self.size() - running.count(), 0)):
                    running.add(self.client.submit(_answer, self.payload, task, pure=False))
                if running.is_empty():
                    return
                with contextlib.suppress(KilledWorker):
                    yield next(running).result()
        finally:
            self.client.cancel(list(running.futures))


def connected(cluster: Workers) -> Any:
    """A context that gives a client in place of a cluster or its address, and any other workers as they are."""
    if is_local(cluster) or hasattr(cluster, "submit"):
        return contextlib.nullcontext(cluster)
    try:
        from distributed import Client
    except ImportError:
        raise InputError('a cluster needs Dask: in Sojourn\'s folder, run pip install ".[dask]"') from None
    address: Any = getattr(cluster, "scheduler_address", cluster)
    if ":" not in address:
        raise InputError(f"workers must be a number, or a Dask address such as tcp://host:8786, not {address!r}")
    try:
        return Client(address, timeout=SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None


def _end_with(parent: int) -> None:
    """A process that is killed cannot stop its workers, so each looks out for that itself."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _kept(payload: Any) -> Any:
    """As a task's result, the payload is sent to each worker once, and is made again if its holder dies."""
    return payload


def _answer(payload: Any, task: Task) -> tuple[Task, Any]:
    from sim.running.workers.transfer import work

    return task, work(payload, task.job, task.numbers)
