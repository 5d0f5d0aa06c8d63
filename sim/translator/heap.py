"""The memory of one compiled episode. Python owns all of it, so nothing leaks however the episode ends."""

import ctypes
import struct
from typing import Any

import numpy as np

from sim.translator.runtime.primitives import LIMIT, LOW_ON_MEMORY, TOP, WORD

NURSERY_BYTES = 1 << 21

# The whole address space as one buffer, so that `struct` can read and write at an address in one call.
MEMORY: Any = (ctypes.c_char * (1 << 62)).from_address(0)
BYTES = memoryview(MEMORY).cast("B")
WORDS = struct.Struct("q")


class Heap:
    def __init__(self, registers: memoryview) -> None:
        self.registers = registers
        self._chunks: list[np.ndarray] = []
        self._spare: np.ndarray | None = None
        self._used_before = self._chunk_start = 0

    def reset(self) -> None:
        self._retire(self._chunks)
        self._open(NURSERY_BYTES)
        self.registers[LOW_ON_MEMORY] = 0

    def release(self) -> None:
        """Between episodes, keep no more than a small chunk."""
        self._retire(self._chunks)
        if self._spare is not None and self._spare.nbytes > 4 * NURSERY_BYTES:
            self._spare = None

    def allocate(self, size: int) -> int:
        registers = self.registers
        if registers[TOP] + size > registers[LIMIT]:
            self.grow(size)
        address = registers[TOP]
        registers[TOP] = address + size
        return address

    def grow(self, size: int) -> None:
        """Find room for `size` bytes, and ask for a collection after this step."""
        self.registers[LOW_ON_MEMORY] = 1
        chunk_end = self._chunk_start + self._chunks[-1].nbytes
        if self.registers[TOP] + size <= chunk_end:
            self.registers[LIMIT] = chunk_end
        else:
            used = self._used()
            self._open(max(size, NURSERY_BYTES, used // 4))
            self._used_before = used

    def collect(self, move_everything: Any) -> None:
        """Copy what is alive to a new chunk. It may then grow in proportion, so that copying costs O(1) a byte."""
        old, used = self._chunks, self._used()
        overflow = max(used - old[0].nbytes, 0)  # a sudden growth, which is probably all alive
        self._chunks = []
        self._open(used + 2 * NURSERY_BYTES + 3 * overflow)
        move_everything()
        room = max(NURSERY_BYTES, 3 * self._used())
        self.registers[LIMIT] = min(self.registers[LIMIT], self.registers[TOP] + room)
        self.registers[LOW_ON_MEMORY] = 0
        self._retire(old)

    def _used(self) -> int:
        return self._used_before + self.registers[TOP] - self._chunk_start

    def _open(self, size: int) -> None:
        if self._spare is not None and self._spare.nbytes >= size:
            chunk, self._spare = self._spare, None
        else:
            chunk = np.empty((size + size // 2) // WORD + 1, np.int64)  # pages that are never touched cost nothing
        self._chunks.append(chunk)
        self._used_before, self._chunk_start = 0, chunk.ctypes.data
        self.registers[TOP], self.registers[LIMIT] = self._chunk_start, self._chunk_start + chunk.nbytes

    def _retire(self, chunks: list[np.ndarray]) -> None:
        """Reusing a chunk saves the operating system from mapping its pages again."""
        if chunks:
            self._spare = max(chunks, key=len)
            chunks.clear()
