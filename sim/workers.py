"""Share replications among workers: this process, local processes, or a Dask cluster."""

from __future__ import annotations

import contextlib
import functools
import itertools
import os
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from sim.arguments import check_count
from sim.errors import InputError, SojournError
from sim.jobs import Job, Piece
from sim.names import code_of

SECONDS_A_PIECE = 1.0  # the most work that a crash loses for each worker, unless one replication takes longer
SECONDS_TO_CONNECT = 10

Workers = Any  # a number of local processes, the address of a Dask scheduler, or a Dask client


class Task(NamedTuple):
    serial: int
    job: int
    numbers: Sequence[int]


Perform = Callable[[Mapping[int, Sequence[int]]], Iterator[tuple[int, Piece]]]


def is_local(workers: Workers) -> bool:
    return not isinstance(workers, str) and not hasattr(workers, "submit")


@contextlib.contextmanager
def working_on(jobs: list[Job], workers: Workers) -> Iterator[Perform]:
    """Give a function that takes the replications wanted of each job, and yields pieces as they are finished."""
    with contextlib.ExitStack() as stack:
        if not is_local(workers):
            client = stack.enter_context(_connected(workers)) if isinstance(workers, str) else workers
            perform = functools.partial(_on_cluster, client, client.submit(_kept, _parcel(jobs, None), pure=False))
        elif check_count("workers", workers) > 1:
            perform = functools.partial(_in_processes, int(workers), _parcel(jobs, os.getcwd()))
        else:
            perform = functools.partial(_here, jobs)
        yield lambda wanted: stack.enter_context(contextlib.closing(perform(Rota(wanted))))  # type: ignore[type-var]


class Rota:
    """Cuts the work into pieces, which start at one replication and grow to about a second."""

    def __init__(self, wanted: Mapping[int, Sequence[int]]) -> None:
        self.wanted, self.left = wanted, sum(map(len, wanted.values()))
        self._seconds_each: dict[int, float] = {}
        self._printed: dict[int, str] = {}
        self._next_to_print = 0

    def tasks(self, count_workers: Callable[[], int]) -> Iterator[Task]:
        serials = itertools.count()
        for job, numbers in self.wanted.items():
            first, size = 0, 0
            while first < len(numbers):
                affordable = int(SECONDS_A_PIECE / self._seconds_each.get(job, SECONDS_A_PIECE / (size + 1)))
                fair = self.left // (2 * count_workers())  # so that all finish together
                size = max(min(8 * size, affordable, fair, len(numbers) - first), 1)
                self.left -= size
                yield Task(next(serials), job, numbers[first : first + size])
                first += size

    def done(self, task: Task, piece: Piece, names: Sequence[str] = (), printed: str = "") -> tuple[int, Piece]:
        """What the model printed comes out in the order of the replications."""
        self._seconds_each[task.job] = max(piece.seconds / len(task.numbers), 1e-6)
        for name in names:
            code_of(name)
        self._printed[task.serial] = printed
        while self._next_to_print in self._printed:
            sys.stdout.write(self._printed.pop(self._next_to_print))
            self._next_to_print += 1
        return task.job, piece


def _here(jobs: list[Job], rota: Rota) -> Iterator[tuple[int, Piece]]:
    for task in rota.tasks(lambda: 1):
        yield rota.done(task, jobs[task.job].piece(task.numbers))


def _in_processes(workers: int, parcel: Any, rota: Rota) -> Iterator[tuple[int, Piece]]:
    from concurrent.futures.process import BrokenProcessPool

    import joblib

    parallel = joblib.Parallel(max(min(workers, rota.left), 2), return_as="generator_unordered", batch_size=1)
    try:
        for task, reply in parallel(joblib.delayed(_answer)(parcel, task) for task in rota.tasks(lambda: workers)):
            yield rota.done(task, *reply)
    except BrokenProcessPool as error:
        raise SojournError("a worker process died, perhaps for want of memory") from error


def _on_cluster(client: Any, parcel: Any, rota: Rota) -> Iterator[tuple[int, Piece]]:
    """Dask gives the pieces of a worker that dies to another."""
    from distributed import as_completed

    def count_workers() -> int:
        return max(len(client.nthreads()), 1)

    tasks, running = rota.tasks(count_workers), as_completed(loop=client.loop)
    try:
        while True:
            for task in itertools.islice(tasks, max(2 * count_workers() - running.count(), 0)):
                running.add(client.submit(_answer, parcel, task, pure=False))
            if running.is_empty():
                return
            task, reply = next(running).result()
            yield rota.done(task, *reply)
    finally:
        client.cancel(list(running.futures))


def _connected(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError('a cluster needs Dask: in Sojourn\'s folder, run pip install ".[dask]"') from None
    if ":" not in address:
        raise InputError(f"workers must be a number, or a Dask address such as tcp://host:8786, not {address!r}")
    try:
        return Client(address, timeout=SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None


def _parcel(jobs: list[Job], folder: str | None) -> Any:
    from sim.parcels import pack

    return pack(jobs, folder)


def _kept(parcel: Any) -> Any:
    """As a task's result, the parcel is sent to each worker once, and is made again if its holder dies."""
    return parcel


def _answer(parcel: Any, task: Task) -> tuple[Task, Any]:
    from sim.parcels import work

    return task, work(parcel, task.job, task.numbers)
