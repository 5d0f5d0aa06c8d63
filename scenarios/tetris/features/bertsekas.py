"""The features of Bertsekas and Ioffe: the heights, the steps between them, the greatest, the holes, and a constant."""

import numpy as np

import sim
from scenarios.tetris.bits import at, count, inlined, integer, lowest
from scenarios.tetris.features.placements import Survey, note
from scenarios.tetris.pieces import FIRST_SHAPE, WIDTHS
from scenarios.tetris.rules import FLOOR, WALL, WALLS, drop, settle


def names(width: int) -> list[str]:
    heights = [f"height {column + 1}" for column in range(width)]
    return [*heights, *(f"step {column}" for column in range(1, width)), "greatest height", "holes", "constant"]


@sim.kernel()
def survey_piece(survey: Survey, piece: int) -> int:
    found = integer(0)
    for shape in range(FIRST_SHAPE[piece], FIRST_SHAPE[piece + 1]):
        for column in range(WALLS, len(survey.board) - WALLS - WIDTHS[shape] + 1):
            placement = drop(survey.board, shape, column, WIDTHS[shape])
            if placement.row >= survey.ceiling:
                settle(survey.board, placement, survey.settled)
                _describe(survey.settled, survey.features[found])
                note(survey, found, placement)
                found += 1
    return found


@inlined
def _describe(board: np.ndarray, into: np.ndarray) -> None:
    width, column, greatest, holes = len(board) - 2 * WALLS, 0, 0, 0
    previous = 0
    while at(board, column + WALLS) != WALL:
        cells = at(board, column + WALLS)
        height = FLOOR - lowest(cells)
        into[np.uint64(column)] = height
        if column:
            into[np.uint64(width + column - 1)] = abs(height - previous)
        greatest, holes = max(greatest, height), holes + count(~cells & -cells)
        previous, column = height, column + 1
    into[2 * width - 1], into[2 * width], into[2 * width + 1] = greatest, holes, 1.0
