"""Dellacherie's features, and those that have been added to them."""

import functools
from collections.abc import Callable

import numpy as np

import sim
from scenarios.tetris.bits import at, count, inlined, integer
from scenarios.tetris.features.cavities import Cavities, cavities_after, cavities_of
from scenarios.tetris.features.contours import (
    NO_COLUMNS,
    Contours,
    Recipe,
    contours_at,
    contours_of,
    join,
    store,
    stored,
)
from scenarios.tetris.features.placements import Survey, note
from scenarios.tetris.features.sites import OTHERS, SKEWED, pieces_with_sites
from scenarios.tetris.features.stack import describe_stack
from scenarios.tetris.pieces import CELLS, FIRST_SHAPE, HEIGHTS, WIDTHS
from scenarios.tetris.rules import FLOOR, WALL, WALLS, Placement, drop, piece_cells, settle

NAMES = (
    *("landing height", "eroded cells", "row transitions", "column transitions", "holes", "wells"),
    *("hole depth", "rows with holes", "diversity"),
    *("S and Z with a site", "S and Z with two", "O, T, L and J with a site", "O, T, L and J with two"),
    *("shaft depth", "covering rows"),
)
LANDING, ERODED = 0, 1
UNCOUNTED = -1.0
GENTLE_STEPS = 0b11111  # -2 to 2


@functools.cache
def surveyor(recipe: Recipe) -> Callable[[Survey, int], int]:
    """A kernel for each recipe, so that none pays for the others' features."""

    def survey_piece(survey: Survey, piece: int) -> int:
        cavities, found = cavities_of(survey.board, survey.ceiling), integer(0)
        _store_contours(survey, recipe)
        for shape in range(FIRST_SHAPE[piece], FIRST_SHAPE[piece + 1]):
            # A copy of the loop for each width keeps the columns in registers.
            if WIDTHS[shape] == 1:
                found = _survey_shape(survey, cavities, shape, integer(1), found, recipe)
            elif WIDTHS[shape] == 2:
                found = _survey_shape(survey, cavities, shape, integer(2), found, recipe)
            elif WIDTHS[shape] == 3:
                found = _survey_shape(survey, cavities, shape, integer(3), found, recipe)
            else:
                found = _survey_shape(survey, cavities, shape, integer(4), found, recipe)
        for number in range(found):
            if survey.features[number, ERODED] == UNCOUNTED:
                _describe_clearing(survey, number, recipe)
            if recipe.extended and survey.features.shape[1] > len(NAMES):
                describe_stack(survey, number, survey.features[number, 9] + survey.features[number, 11])
        return found

    return sim.kernel()(survey_piece)


@inlined
def _survey_shape(survey: Survey, before: Cavities, shape: int, width: int, found: int, recipe: Recipe) -> int:
    board = survey.board
    for column in range(WALLS, len(board) - WALLS - width + 1):
        placement = drop(board, shape, column, width)
        if placement.row < survey.ceiling:
            continue
        contours, features = _contours_after(survey, placement, recipe), at(survey.features, found)
        features[LANDING] = FLOOR - placement.row - 0.5 * (at(HEIGHTS, shape) + 1)
        features[ERODED] = 0.0 if contours.open_rows == (1 << FLOOR) - 1 else UNCOUNTED
        _describe(cavities_after(before, board, placement), contours, len(board) - 2 * WALLS, features, recipe)
        note(survey, found, placement)
        found += 1
    return found


@inlined
def _describe_clearing(survey: Survey, number: int, recipe: Recipe) -> None:
    """When lines clear, everything is counted afresh."""
    shape, features, board = survey.shapes[number], survey.features[number], survey.settled
    placement = drop(survey.board, shape, survey.columns[number], WIDTHS[shape])
    full_rows, own_cells = settle(survey.board, placement, board), 0
    for part in range(CELLS):
        own_cells += count(full_rows & piece_cells(placement, part))
    features[ERODED] = count(full_rows) * own_cells
    contours, column = NO_COLUMNS, integer(WALLS)
    while at(board, column) != WALL:
        contours, column = join(contours, contours_at(board, column, survey.ceiling, recipe)), column + 1
    _describe(cavities_of(board, survey.ceiling), contours, len(board) - 2 * WALLS, features, recipe)


@inlined
def _store_contours(survey: Survey, recipe: Recipe) -> None:
    so_far = NO_COLUMNS
    for column in range(WALLS, len(survey.board) - WALLS):
        own = contours_at(survey.board, column, survey.ceiling, recipe)
        so_far = join(so_far, own)
        store(survey.leftward, column, so_far, recipe)
        store(survey.rightward, column, own, recipe)
    so_far = NO_COLUMNS
    for column in range(len(survey.board) - WALLS - 1, WALLS - 1, -1):
        so_far = join(so_far, stored(survey.rightward, column))
        store(survey.rightward, column, so_far, recipe)


@inlined
def _contours_after(survey: Survey, placement: Placement, recipe: Recipe) -> Contours:
    """Before any line clears, only the piece's columns and their neighbours have new contours."""
    column, width = placement.column, placement.width
    contours = join(stored(survey.leftward, column - 2), stored(survey.rightward, column + width + 1))
    # Written out, since LLVM will not unroll so long a loop.
    contours = _with_column(contours, survey, placement, width, recipe)
    contours = _with_column(contours, survey, placement, width - 1, recipe)
    contours = _with_column(contours, survey, placement, width - 2, recipe)
    contours = _with_column(contours, survey, placement, width - 3, recipe)
    contours = _with_column(contours, survey, placement, width - 4, recipe)
    return _with_column(contours, survey, placement, width - 5, recipe)


@inlined
def _with_column(contours: Contours, survey: Survey, placement: Placement, part: int, recipe: Recipe) -> Contours:
    if part < -1:
        return contours
    board, column = survey.board, placement.column + part
    left = at(board, column - 1) | piece_cells(placement, part - 1)
    cells = at(board, column) | piece_cells(placement, part)
    right = at(board, column + 1) | piece_cells(placement, part + 1)
    return join(contours, contours_of(left, cells, right, survey.ceiling, recipe))


@inlined
def _describe(cavities: Cavities, contours: Contours, width: int, into: np.ndarray, recipe: Recipe) -> None:
    """In the order of `NAMES`."""
    into[2] = 2 * cavities.row_gaps
    into[3] = 2 * cavities.column_gaps + width
    into[4] = cavities.holes
    into[5] = contours.wells
    into[6] = cavities.hole_depth
    into[7] = count(cavities.holed_rows)
    if not recipe.classic:
        into[8] = count(contours.steps & GENTLE_STEPS)
    if recipe.extended:
        into[9], into[10] = pieces_with_sites(contours.sites, integer(SKEWED))
        into[11], into[12] = pieces_with_sites(contours.sites, integer(OTHERS))
        into[13] = contours.shaft_depth
        into[14] = count(cavities.covering_rows)
