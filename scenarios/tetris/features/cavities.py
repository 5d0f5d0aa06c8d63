"""The gaps and holes of a board: counted in full, or from those of the board before a piece came."""

from typing import NamedTuple

import numpy as np

from scenarios.tetris.bits import at, count, inlined, integer, length
from scenarios.tetris.pieces import HEIGHTS
from scenarios.tetris.rules import WALL, WALLS, Placement, piece_cells


class Cavities(NamedTuple):
    row_gaps: int  # runs of empty cells along a row; each makes two transitions
    column_gaps: int  # runs of holes down a column; likewise
    holes: int
    hole_depth: int  # filled cells with a hole beneath
    holed_rows: int  # as bits
    covering_rows: int  # those with a cell that has a hole beneath


@inlined
def cavities_of(board: np.ndarray, ceiling: int) -> Cavities:
    row_gaps, column_gaps, holes, depth, holed_rows, covering_rows = -ceiling, 0, 0, 0, 0, 0
    column = integer(WALLS)
    while at(board, column) != WALL:
        cells = at(board, column)
        hidden, covering = ~cells & -cells, cells & ((1 << length(~cells)) - 1)
        row_gaps += count(~cells & at(board, column - 1))
        column_gaps += count(~cells & (cells << 1))
        holes, holed_rows = holes + count(hidden), holed_rows | hidden
        depth, covering_rows = depth + count(covering), covering_rows | covering
        column += 1
    return Cavities(row_gaps, column_gaps, holes, depth, holed_rows, covering_rows)


@inlined
def cavities_after(before: Cavities, board: np.ndarray, placement: Placement) -> Cavities:
    """For a piece that clears no line."""
    row_gaps, column_gaps, holes, depth, holed_rows, covering_rows = before
    left_contacts = right_contacts = 0
    for part in range(placement.width):
        column, piece = placement.column + part, piece_cells(placement, part)
        left_contacts |= piece & at(board, column - 1)
        right_contacts |= piece & at(board, column + 1)
        cells = at(board, column)
        beneath = ~(cells | piece) & -piece
        hidden = beneath & (cells - 1)
        covering = piece if beneath else 0
        column_gaps += hidden != 0
        holes, holed_rows = holes + count(hidden), holed_rows | hidden
        depth, covering_rows = depth + count(covering), covering_rows | covering
    # Each of the piece's rows splits a gap in two, less one for each end that touches.
    row_gaps += at(HEIGHTS, placement.shape) - count(left_contacts) - count(right_contacts)
    return Cavities(row_gaps, column_gaps, holes, depth, holed_rows, covering_rows)
