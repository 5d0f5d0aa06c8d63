"""From LLVM text to a function that Python can call."""

import ctypes

from sim.compiled.lower.linking import linked, machine_code, target
from sim.support import code_cache as cache
from sim.translator.emitter import ENTRY


class Library:
    """Loaded machine code. `enter(registers, n)` holds the GIL, and raises any exception that the code left set."""

    def __init__(self, text: str, addresses: dict[str, int]) -> None:
        key = cache.key_of(text, target())
        if (code := cache.load(key)) is None:
            cache.save(key, code := machine_code(text))
        self._loaded = linked(code, addresses, ENTRY)
        self.enter = ctypes.PYFUNCTYPE(ctypes.c_int64, ctypes.c_void_p, ctypes.c_int64)(self._loaded[ENTRY])
