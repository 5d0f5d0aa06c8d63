"""Counting bits. LLVM knows each of these forms, and makes one instruction of it."""

from typing import Any

import numpy as np

import sim

NO_SIGN = (1 << 63) - 1

# Numba compiles a function again for each literal that it is given, and widens a byte to an unsigned number.
integer: Any = np.int64

# The rules and the features are many tiny functions, which are only fast as one.
inlined = sim.kernel(forceinline=True)


@inlined
def count(bits: int) -> int:
    """Of a number that is not negative."""
    total = 0
    while bits:
        bits &= bits - 1
        total += 1
    return total


@inlined
def length(bits: int) -> int:
    """Of a number that is not negative."""
    total, bits = 0, bits & NO_SIGN
    while bits:
        bits >>= 1
        total += 1
    return total


@inlined
def lowest(bits: int) -> int:
    """The place of the lowest bit that is set."""
    return count(~bits & (bits - 1))


@inlined
def at(array: np.ndarray, index: int) -> Any:
    """An unsigned index spares the test for one that counts from the end."""
    return array[np.uint64(index)]
