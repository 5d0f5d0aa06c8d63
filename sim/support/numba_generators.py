"""Kernels draw from Numba's own copies of `random` and `np.random`, which it lets only compiled code seed."""

import ctypes
import importlib
from typing import Any

_STATE_BYTES = 4 + 624 * 4 + 12 + 4  # of Numba's `rnd_state_t`: an index, the words, a spare draw, and a flag


class KernelGenerator:
    def __init__(self, name: str) -> None:
        self._finder = f"rnd_get_{name}_state_ptr"

    def region(self) -> tuple[int, int]:
        """The address and the size of this thread's state."""
        return getattr(_helpers(), self._finder)(), _STATE_BYTES

    def seed(self, number: int) -> None:
        _helpers().rnd_seed(self.region()[0], number.to_bytes(8, "little"))

    def get_state(self) -> bytes:
        return ctypes.string_at(*self.region())

    def set_state(self, state: bytes) -> None:
        ctypes.memmove(self.region()[0], state, _STATE_BYTES)


KERNEL_GENERATORS = KernelGenerator("py"), KernelGenerator("np")


def _helpers() -> Any:
    return importlib.import_module("numba._helperlib")
