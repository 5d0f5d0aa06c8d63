"""Independent random streams from one root seed.

A stream is NumPy's SFC64, seeded with three words: the episode's key, the name's code and the index. Different streams
therefore start from different states, and SFC64's counter keeps them from meeting within 2^64 draws.
"""

import operator
from typing import Any, cast

import numpy as np
from numpy.random.bit_generator import ISeedSequence

from sim.errors import InputError
from sim.support.names import code_of, digest

# Odd, so that multiplying by it is one-to-one; it sends neighbouring indices far apart.
SPREAD = 0x1E3779B97F4A7C15

# As it lies in memory: three words, a counter, and a flag with the spare half of a draw.
State = tuple[int, int, int, int, int]


def episode_key(seed: int, purpose: str, episode: int) -> int:
    """Training and testing have different purposes, so one seed never gives both the same traffic."""
    if not isinstance(seed, int | np.integer):
        raise InputError(f"seed must be an integer, not {seed!r}")
    return digest(f"{int(seed)}/{purpose}/{episode}")


class _Words(ISeedSequence):
    def __init__(self, *words: int) -> None:
        self.words = words

    def generate_state(self, n_words: int, dtype: Any = np.uint64) -> Any:
        return np.array(self.words, np.uint64)


def open_stream(key: int, code: int, index: int) -> np.random.Generator:
    words = _Words(key, code, operator.index(index) * SPREAD % 2**64)
    return np.random.Generator(np.random.SFC64(cast(np.random.SeedSequence, words)))


def starting_stream(seed: int, agent: str) -> np.random.Generator:
    """For a learner's initial weights."""
    return open_stream(episode_key(seed, "start", 0), code_of(agent), 0)


def restart_stream(stream: np.random.Generator, key: int, code: int, index: int) -> None:
    stream.bit_generator.state = open_stream(key, code, index).bit_generator.state


def resume_stream(stream: np.random.Generator, state: State) -> None:
    words = np.array(state).view(np.uint64)
    has_spare, spare = words[4:].view(np.uint32).tolist()
    stream.bit_generator.state = {
        "bit_generator": "SFC64",
        "state": {"state": words[:4]},
        "has_uint32": has_spare,
        "uinteger": spare,
    }
