"""Compile a model in a copy of the program, and remember from one run of a program to the next how long it took."""

from __future__ import annotations

import contextlib
import gc
import marshal
import mmap
import os
import struct
import sys
import time
import warnings
import zlib

from sim.support.cache_folder import cache_folder
from sim.support.imports import own_packages

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

MOST_IDLE_SECONDS = 120
_CLOCKS = struct.Struct(
    "dd?"
)  # the seconds of the finished runs, when the one in hand began, and whether the copy is done
_BYTES = 1 << 16


class Memo:
    """It only ever decides which engine is tried, so one that is stale or lost costs nothing but time."""

    def __init__(self, file: str, name: str) -> None:
        self.path = os.path.join(cache_folder(), f"{zlib.crc32(os.fsencode(file + name)):08x}.timing")
        self.version: Any = None
        self.total = self.first = self.span = self.rate = self.recorded = 0.0
        self.is_refused = self.is_same = False
        with contextlib.suppress(OSError, ValueError, EOFError, TypeError):
            self.version = os.stat(file).st_mtime_ns, sys.argv[1:]
            with open(self.path, "rb") as saved:
                version, self.total, self.first, self.span, self.rate, is_refused = marshal.load(saved)
            self.is_same = version == self.version
            self.is_refused = self.is_same and is_refused

    def expected(self, span: float) -> float:
        """The native seconds of a program whose first run is for that `span` of simulated time."""
        return (self.total if self.is_same else self.first) * (span / self.span if span and self.span else self.is_same)

    def record(self, total: float, first: float, span: float, rate: float) -> None:
        if total > 1.5 * self.recorded:
            self.total, self.first, self.span, self.rate, self.recorded = total, first, span, rate, total
            self._save()

    def refuse(self) -> None:
        self.is_refused = True
        self._save()

    def _save(self) -> None:
        with own_packages(), contextlib.suppress(OSError):
            from sim.support.files import atomic_write

            with atomic_write(self.path) as file:
                marshal.dump((self.version, self.total, self.first, self.span, self.rate, self.is_refused), file)

    @contextlib.contextmanager
    def lock(self, *, waits: bool = True) -> Iterator[None]:
        import fcntl

        os.makedirs(os.path.dirname(self.path), exist_ok=True)
        with open(self.path + ".lock", "ab") as file:
            fcntl.flock(file, fcntl.LOCK_EX if waits else fcntl.LOCK_EX | fcntl.LOCK_NB)
            yield

    def wait_for_compiler(self, most_seconds: float) -> None:
        """The last run may have ended before its compiler did."""
        deadline = time.perf_counter() + most_seconds
        with contextlib.suppress(OSError):
            while time.perf_counter() < deadline:
                with contextlib.suppress(BlockingIOError), self.lock(waits=False):
                    return
                time.sleep(0.02)


class Background:
    """It calls `work` once the program's runs have taken `threshold` seconds, and ends if the program does first."""

    def __init__(self, memo: Memo, work: Callable[[], str], threshold: float) -> None:
        self.shared, self.owner = mmap.mmap(-1, _BYTES), os.getpid()
        try:
            with warnings.catch_warnings(action="ignore"):  # of a library's idle threads, which the copy does not use
                first = os.fork()
            if first == 0:
                try:
                    if os.fork() == 0:  # so that it is no child of the program's, which may wait for its own
                        self._serve(memo, work, threshold)
                finally:
                    os._exit(0)
            os.waitpid(first, 0)
        except OSError:
            self.shared[_CLOCKS.size - 1] = True

    def tell(self, spent: float, began: float) -> None:
        if os.getpid() == self.owner:
            self.shared[:16] = struct.pack("dd", spent, began)

    def is_at_work(self) -> bool:
        return not self.shared[_CLOCKS.size - 1]

    def result(self) -> str:
        deadline = time.perf_counter() + MOST_IDLE_SECONDS
        while self.is_at_work() and time.perf_counter() < deadline:
            time.sleep(0.02)
        return self.shared[_CLOCKS.size :].rstrip(b"\0").decode(errors="replace")

    def _serve(self, memo: Memo, work: Callable[[], str], threshold: float) -> None:
        """It holds none of the program's files, and runs none of its finalisers."""
        gc.disable()
        os.setsid()
        nothing = os.open(os.devnull, os.O_RDWR)
        for number in range(3):
            os.dup2(nothing, number)
        os.closerange(3, 1 << 12)
        try:
            if self._comes_to(threshold):
                with memo.lock():
                    text = work().encode()[: _BYTES - _CLOCKS.size]
                self.shared[_CLOCKS.size : _CLOCKS.size + len(text)] = text
        finally:
            self.shared[_CLOCKS.size - 1] = True

    def _comes_to(self, threshold: float) -> bool:
        for _ in range(MOST_IDLE_SECONDS * 20):
            is_alive = _is_alive(self.owner)
            spent, began, _done = _CLOCKS.unpack_from(self.shared)
            if spent + (time.perf_counter() - began if began and is_alive else 0.0) >= threshold:
                return True
            if not is_alive:
                break
            time.sleep(0.05)
        return False


def _is_alive(process: int) -> bool:
    try:
        os.kill(process, 0)
    except OSError:
        return False
    return True
