"""The addresses of the C functions that compiled code calls: Python's, the C library's and NumPy's."""

import ctypes
import functools
import sys

from sim.errors import Unsupported


@functools.cache
def address_of(name: str) -> int:
    if name.startswith("ufunc_"):
        return sys.modules["sim.compiled.bridge.numpy_mirrors"].loop_of(name.removeprefix("ufunc_"))
    # NumPy documents this module's exported `random_*` functions for use from other compilers.
    is_numpys = name.startswith("random_")
    library = ctypes.CDLL(sys.modules["numpy"].random._generator.__file__) if is_numpys else ctypes.pythonapi
    try:
        return ctypes.cast(getattr(library, name), ctypes.c_void_p).value or 0
    except AttributeError:
        raise Unsupported(f"compiled code cannot find the C function {name} on this system") from None
