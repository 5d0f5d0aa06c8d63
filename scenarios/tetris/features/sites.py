"""Sites: the places where a piece would lie flush, leaving no hole, and would not overflow."""

import itertools

import numpy as np

from scenarios.tetris.bits import at, count, inlined, integer
from scenarios.tetris.pieces import PICTURES, PIECE_OF, REACHES, WIDTHS
from scenarios.tetris.rules import FLOOR

STEEP = 3  # no shape lies flush on a step of this size or more
SLOPES = 2 * STEEP + 1
TALLEST = 3  # of the shapes that are counted, so more room than this makes no difference

# One number holds a count for each piece but the I, which lies flush almost anywhere.
FIELD = 9
_ONES = {name: 1 << FIELD * (piece - 1) for piece, name in enumerate(PICTURES) if name != "I"}
SKEWED, OTHERS = _ONES["S"] + _ONES["Z"], sum(_ONES[name] for name in "OTLJ")


def _sites(rooms: tuple[int, int, int]) -> int:
    """Those that begin on the first of three columns, with these numbers of free rows."""
    sites = 0
    for piece, width, reaches in zip(PIECE_OF.tolist(), WIDTHS.tolist(), REACHES.tolist(), strict=True):
        if piece:
            rows = {rooms[part] - reaches[part] for part in range(width)}
            sites += (len(rows) == 1 and min(rows) >= 0) << FIELD * (piece - 1)
    return sites


_STEPS = range(-STEEP, STEEP + 1)
_SITES = np.array([_sites((c + a, c, c + b)) for c, a, b in itertools.product(range(TALLEST + 1), _STEPS, _STEPS)])
# Each number's part of an index into that. Looking it up is quicker than comparing, which may be mispredicted.
_NUMBERS = np.arange(-FLOOR, FLOOR + 1)
_BY_STEP = (_NUMBERS.clip(-STEEP, STEEP) + STEEP).astype(np.uint8)
_BY_ROOM = (_NUMBERS.clip(0, TALLEST) * SLOPES**2).astype(np.uint8)


@inlined
def sites_around(room: int, left_step: int, right_step: int) -> int:
    """Those that begin on a column's left neighbour. A step is the neighbour's room less the column's."""
    left, right = integer(at(_BY_STEP, left_step + FLOOR)), integer(at(_BY_STEP, right_step + FLOOR))
    return at(_SITES, integer(at(_BY_ROOM, room + FLOOR)) + left * SLOPES + right)


@inlined
def pieces_with_sites(sites: int, pieces: int) -> tuple[int, int]:
    """How many of `SKEWED`, or of `OTHERS`, have at least one, and at least two: such a count keeps a top bit."""
    top_bits = pieces << (FIELD - 1)
    return count((sites + top_bits - pieces) & top_bits), count((sites + top_bits - 2 * pieces) & top_bits)
