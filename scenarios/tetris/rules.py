"""The board, and what a piece does to it.

A board is an array with a number for each column, between two walls. Higher bits are lower cells, so that a carry runs
down the column. All bits from `FLOOR` on are set, and a board's ceiling is the bit of its top row. Loops over the
columns run up to the wall: given a count, LLVM would vectorise them, which only slows so short a loop.
"""

import re
from typing import NamedTuple

import numpy as np

import sim
from scenarios.tetris.bits import at, count, inlined, integer, lowest
from scenarios.tetris.pieces import HEIGHTS, MASKS, REACHES, WIDTHS

SMALLEST, MAX_WIDTH, MAX_HEIGHT = 2, 100, 56
FLOOR = 60  # so a wall stands at least four rows above any column, and no step up to it looks gentle
WALL, BEYOND = -1, -1 << 4  # nor does the step down to the column that gives it a second neighbour
WALLS = 2  # those columns, at each end


class Placement(NamedTuple):
    """Where a shape comes to rest: its left column, and its top row, which may be above the ceiling."""

    shape: int
    width: int
    column: int
    row: int


def check_size(width: int, height: int) -> None:
    if (
        sim.check_count("width", width, SMALLEST) > MAX_WIDTH
        or sim.check_count("height", height, SMALLEST) > MAX_HEIGHT
    ):
        raise sim.InputError(f"a board can be up to {MAX_WIDTH} wide and {MAX_HEIGHT} high, not {width}x{height}")


def read_size(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"\s*(\d{1,9})\s*[xX×*]\s*(\d{1,9})\s*", text)
    if not match:
        raise sim.InputError(f"a board is a width and a height, such as 10x20, not '{text}'")
    check_size(*(size := (int(match[1]), int(match[2]))))
    return size


def empty_board(width: int) -> np.ndarray:
    return np.array([BEYOND, WALL, *[-1 << FLOOR] * width, WALL, BEYOND], np.int64)


@sim.kernel(forceinline=True)
def drop(board: np.ndarray, shape: int, column: int, width: int) -> Placement:
    """`width` is the shape's. Where it is a constant, the loops over a shape's columns are unrolled."""
    row = FLOOR
    for part in range(width):
        row = min(row, lowest(at(board, column + part)) - at(at(REACHES, shape), part))
    return Placement(shape, width, column, row)


@inlined
def piece_cells(placement: Placement, part: int) -> int:
    """In one of the piece's columns, which count from 0, or beside it."""
    return at(at(MASKS, placement.shape), part) << placement.row if 0 <= part < placement.width else 0


@sim.kernel(forceinline=True)
def settle(board: np.ndarray, placement: Placement, into: np.ndarray) -> int:
    """Add the piece, take out the full rows and let those above fall. Return the rows taken out, as bits."""
    full_rows, column = -1, integer(WALLS)
    while at(board, column) != WALL:
        cells = at(board, column) | piece_cells(placement, column - placement.column)
        into[np.uint64(column)], full_rows, column = cells, full_rows & cells, column + 1
    rows = full_rows = full_rows & (((1 << at(HEIGHTS, placement.shape)) - 1) << placement.row)
    while rows:
        above, column = ~rows & (rows - 1), integer(WALLS)
        while at(into, column) != WALL:
            cells = at(into, column)
            into[np.uint64(column)], column = (cells & (~above << 1)) | ((cells & above) << 1), column + 1
        rows &= rows - 1
    return full_rows


@sim.kernel()
def place(board: np.ndarray, shape: int, column: int) -> int:
    """Drop a shape that does not overflow, and return the number of lines that it clears."""
    return count(settle(board, drop(board, shape, column, WIDTHS[shape]), board))


@sim.kernel()
def mean_height(board: np.ndarray) -> float:
    total, column = 0, integer(WALLS)
    while at(board, column) != WALL:
        total, column = total + FLOOR - lowest(at(board, column)), column + 1
    return total / (column - WALLS)
