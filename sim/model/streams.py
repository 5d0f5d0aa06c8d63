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

CODE, INDEX, STATE, COLUMNS = 0, 1, 2, 7  # a state is three words, a counter, and a flag with the spare half of a draw
_PRIME, _GOLDEN = 2**31 - 1, 1_327_217_885


def episode_key(seed: int, purpose: str, episode: int) -> int:
    """Training and testing have different purposes, so one seed never gives both the same traffic."""
    if not isinstance(seed, int | np.integer):
        raise InputError(f"seed must be an integer, not {seed!r}")
    return digest(f"{int(seed)}/{purpose}/{episode}")


class _Words(ISeedSequence):
    """It gives them only once, since a stream that comes out of a compiled run has none."""

    def __init__(self, *words: int) -> None:
        self.words = words

    def generate_state(self, n_words: int, dtype: Any = np.uint64) -> Any:
        words, self.words = self.words, ()
        return np.array(words, np.uint64)


def open_stream(key: int, code: int, index: int) -> np.random.Generator:
    words = _Words(key, code, operator.index(index) * SPREAD % 2**64)
    return np.random.Generator(np.random.SFC64(cast(np.random.SeedSequence, words)))


def starting_stream(seed: int, agent: str) -> np.random.Generator:
    """For a learner's initial weights."""
    return open_stream(episode_key(seed, "start", 0), code_of(agent), 0)


def restart_stream(stream: np.random.Generator, key: int, code: int, index: int) -> None:
    stream.bit_generator.state = open_stream(key, code, index).bit_generator.state


def row_for(table: np.ndarray, code: int, index: int) -> int:
    """A stream's row in a hash table, or else the empty one that it would get. The index 0 marks an empty row.

    A compiled run leaves such a table of the streams that it has opened. A later run uses it in place, with no copying.
    """
    row = (index % _PRIME * _GOLDEN + code % _PRIME) % 2**31 * len(table) >> 31
    while table[row, INDEX] != 0 and (table[row, INDEX] != index or table[row, CODE] != code):
        row = (row + 1) % len(table)
    return row


def resume_stream(stream: np.random.Generator, state: np.ndarray) -> None:
    words = state.view(np.uint64)
    has_spare, spare = words[4:].view(np.uint32).tolist()
    stream.bit_generator.state = {
        "bit_generator": "SFC64",
        "state": {"state": words[:4]},
        "has_uint32": has_spare,
        "uinteger": spare,
    }
