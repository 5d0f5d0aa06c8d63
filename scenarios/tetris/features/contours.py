"""The features that each column adds to, given its two neighbours: wells, steps, and sites for the next piece."""

from typing import NamedTuple

import numpy as np

from scenarios.tetris.bits import at, count, inlined, integer, lowest
from scenarios.tetris.features.sites import sites_around
from scenarios.tetris.rules import FLOOR

TABULATED = 12  # rows, from the floor up


class Recipe(NamedTuple):
    classic: bool  # eight features, with Dellacherie's own count of the wells
    extended: bool
    tall: bool  # whether wells can reach beyond the rows that are tabulated


class Contours(NamedTuple):
    """Of a run of columns."""

    wells: int
    open_rows: int  # as bits
    steps: int  # likewise: bit 0 is a step of -2, and so on round the 64
    sites: int
    shaft_depth: int


FIELDS, BASIC_FIELDS = len(Contours._fields), 3
NO_COLUMNS = Contours(*[0] * FIELDS)


def _run_sums() -> np.ndarray:
    """For each pattern of bits, the sum of d(d+1)/2 over its runs."""
    bits, sums = np.arange(1 << TABULATED), np.zeros(1 << TABULATED, np.uint8)
    while bits.any():
        sums += np.bitwise_count(bits)
        bits &= bits >> 1
    return sums


_RUN_SUMS = _run_sums()


@inlined
def _wells(empty: int, walled: int, recipe: Recipe) -> int:
    """Each `walled` cell adds 1 and the empty cells directly beneath. Unless `classic`, those count as walled."""
    if not recipe.classic:
        walled |= ((empty + walled) ^ empty) & empty
        if not recipe.tall or walled << (64 - FLOOR + TABULATED) == 0:
            return integer(at(_RUN_SUMS, walled >> (FLOOR - TABULATED)))
    total = 0
    while walled:
        total += count(walled)
        walled = (walled << 1) & empty
    return total


@inlined
def contours_of(left: int, cells: int, right: int, ceiling: int, recipe: Recipe) -> Contours:
    empty, top = ~cells, lowest(cells)
    left_step, right_step = lowest(left) - top, lowest(right) - top
    wells, step = _wells(empty, empty & left & right, recipe), 1 << ((left_step + 2) & 63)
    if not recipe.extended:
        return Contours(wells, empty, step, 0, 0)
    shaft_depth = count(empty & (cells - 1) & ((left | -left) & (right | -right)) << 2)
    return Contours(wells, empty, step, sites_around(top - ceiling, left_step, right_step), shaft_depth)


@inlined
def contours_at(board: np.ndarray, column: int, ceiling: int, recipe: Recipe) -> Contours:
    return contours_of(at(board, column - 1), at(board, column), at(board, column + 1), ceiling, recipe)


@inlined
def join(a: Contours, b: Contours) -> Contours:
    return Contours(
        a.wells + b.wells,
        a.open_rows | b.open_rows,
        a.steps | b.steps,
        a.sites + b.sites,
        a.shaft_depth + b.shaft_depth,
    )


@inlined
def store(table: np.ndarray, column: int, contours: Contours, recipe: Recipe) -> None:
    for field in range(FIELDS if recipe.extended else BASIC_FIELDS):
        table[np.uint64(column * FIELDS + field)] = contours[field]


@inlined
def stored(table: np.ndarray, column: int) -> Contours:
    i = column * FIELDS
    return Contours(at(table, i), at(table, i + 1), at(table, i + 2), at(table, i + 3), at(table, i + 4))
