"""How the ants' kernels are compiled, and the random numbers that they draw."""

from typing import Any

import numpy as np

import sim

# None of them allocates, and counting references to a tuple's arrays would cost more than the work itself.
_LEAN = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}

kernel = sim.kernel(**_LEAN, nogil=True)
inlined = sim.kernel(**_LEAN, forceinline=True)

# Arrays of indices are unsigned, which spares each look-up a test for a negative one. Arithmetic needs them signed.
Index: Any = np.uint32
signed: Any = np.int64


def new_dice(stream: np.random.Generator) -> np.ndarray:
    """The state of a generator that kernels can draw from, seeded from a stream."""
    return np.random.SFC64(stream.integers(2**63, size=3)).state["state"]["state"]


@inlined
def roll(dice: np.ndarray) -> float:
    """A uniform number in [0, 1): the one that NumPy's SFC64 would give from this state."""
    a, b, c, counter = dice[0], dice[1], dice[2], dice[3]
    drawn = a + b + counter
    dice[0] = b ^ (b >> np.uint64(11))
    dice[1] = c + (c << np.uint64(3))
    dice[2] = ((c << np.uint64(24)) | (c >> np.uint64(40))) + drawn
    dice[3] = counter + np.uint64(1)
    return signed(drawn >> np.uint64(11)) * 2.0**-53
