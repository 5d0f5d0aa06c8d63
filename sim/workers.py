"""Spread replications over local processes."""

import contextlib
import functools
import io
import linecache
import marshal
import pickle
import sys
import types
import uuid
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import cloudpickle
import joblib

from sim.episode import Record
from sim.names import code_of, known_names

BATCHES_PER_WORKER = 4

Replicate = Callable[[range], Iterable[Record]]


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, thing: Any) -> Any:
        """cloudpickle drops the file name of a function's code, by which the compiled engine finds its source."""
        if isinstance(thing, types.CodeType):
            return marshal.loads, (marshal.dumps(thing),)
        return super().reducer_override(thing)


def spread(replicate: Replicate, replications: int, workers: int) -> Iterator[Record]:
    """Give the records in order. What the model prints comes in order too."""
    cells = {name: entry for name, entry in linecache.cache.items() if len(entry) == 4 and entry[1] is None}
    _Pickler(job := io.BytesIO()).dump((replicate, cells, uuid.uuid4()))
    size = -(-replications // (BATCHES_PER_WORKER * workers))
    batches = [range(first, min(first + size, replications)) for first in range(0, replications, size)]
    parallel = joblib.Parallel(min(workers, len(batches)), return_as="generator")
    for records, names, printed in parallel(joblib.delayed(_work)(job.getvalue(), batch) for batch in batches):
        for name in names:  # logs hold only their codes
            code_of(name)
        sys.stdout.write(printed)
        yield from records


def _work(job: bytes, numbers: range) -> tuple[list[Record], list[str], str]:
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        return list(_unpacked(job, numbers.start == 0)(numbers)), known_names(), printed.getvalue()


@functools.lru_cache(1)
def _unpacked(job: bytes, is_first: bool) -> Any:
    """Once for each run, so that its batches share one compiled program; but the first may change the policy.

    `cells` is the source of a notebook.
    """
    replicate, cells, _ = pickle.loads(job)
    linecache.cache.update(cells)
    return replicate
