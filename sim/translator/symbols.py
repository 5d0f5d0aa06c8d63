"""The addresses of the C functions that compiled code calls: Python's, the C library's and NumPy's."""

import ctypes
import functools
from typing import Any

import numpy as np

_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_size_t, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def bitgen_address(bit_generator: Any) -> int:
    return int(_capsule_pointer(bit_generator.capsule, b"BitGenerator"))


@functools.cache
def address_of(name: str) -> int:
    # NumPy documents this module's exported `random_*` functions for use from other compilers.
    library = ctypes.CDLL(np.random._generator.__file__) if name.startswith("random_") else ctypes.pythonapi
    return ctypes.cast(getattr(library, name), ctypes.c_void_p).value or 0
