"""Every placement of a piece, with the features of the board that it would leave."""

from typing import NamedTuple

import numpy as np

from scenarios.tetris.bits import inlined
from scenarios.tetris.features.contours import FIELDS
from scenarios.tetris.pieces import MOST_TURNS
from scenarios.tetris.rules import FLOOR, Placement, empty_board


class Survey(NamedTuple):
    """A board, a place for each placement's results, and the space to work in."""

    board: np.ndarray
    ceiling: int
    shapes: np.ndarray
    columns: np.ndarray
    features: np.ndarray
    leftward: np.ndarray  # the contours of all columns up to each
    rightward: np.ndarray  # and from each on
    settled: np.ndarray


def new_survey(width: int, height: int, features: int) -> Survey:
    most, board = MOST_TURNS * width, empty_board(width)
    shapes, columns = np.zeros((2, most), np.int64)
    leftward, rightward = np.zeros((2, len(board) * FIELDS), np.int64)
    return Survey(board, FLOOR - height, shapes, columns, np.zeros((most, features)), leftward, rightward, board.copy())


@inlined
def note(survey: Survey, number: int, placement: Placement) -> None:
    survey.shapes[np.uint64(number)], survey.columns[np.uint64(number)] = placement.shape, placement.column
