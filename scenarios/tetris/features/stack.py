"""Features of the stack as a whole: how high it stands, and what it would take to dig down to its highest hole."""

from scenarios.tetris.bits import at, count, inlined, integer, lowest
from scenarios.tetris.features.placements import Survey
from scenarios.tetris.pieces import WIDTHS
from scenarios.tetris.rules import FLOOR, WALL, WALLS, drop, settle

NAMES = (
    *("mean height by sites", "least height", "steep steps"),
    *("highest hole", "digging", "gaps in the open row", "room over the open row"),
)
STEEP = 3


@inlined
def describe_stack(survey: Survey, number: int, pieces_with_a_site: float) -> None:
    """Fill the end of this placement's features. Those that run to large numbers are scaled down, to suit a search."""
    board, into, shape = survey.settled, at(survey.features, number), at(survey.shapes, number)
    settle(survey.board, drop(survey.board, shape, at(survey.columns, number), at(WIDTHS, shape)), board)
    width, first = len(board) - 2 * WALLS, len(into) - len(NAMES)
    total, least, steep, holed_rows = 0, FLOOR, 0, 1 << FLOOR
    before, column = FLOOR - lowest(at(board, WALLS)), integer(WALLS)
    while at(board, column) != WALL:
        cells = at(board, column)
        height = FLOOR - lowest(cells)
        total, least, steep = total + height, min(least, height), steep + (abs(height - before) >= STEEP)
        holed_rows, before, column = holed_rows | (~cells & -cells), height, column + 1
    hole = holed_rows & -holed_rows  # the row of the highest, or else the floor; the open row is the next up
    cover, gaps, room, column = 0, 0, 0, integer(WALLS)
    while at(board, column) != WALL:
        cells = at(board, column)
        cover |= cells & (hole - 1) if ~cells & hole else 0
        gaps, room = gaps + (~cells & at(board, column - 1) & hole >> 1 != 0), room + (~cells & hole >> 2 != 0)
        column += 1
    digging, column = 0, integer(WALLS)
    while cover and at(board, column) != WALL:
        digging, column = digging + count(~at(board, column) & cover), column + 1
    into[first], into[first + 1], into[first + 2] = total * pieces_with_a_site / (6 * width), least, steep
    into[first + 3], into[first + 4] = FLOOR - lowest(hole), digging / width
    into[first + 5], into[first + 6] = gaps, room / width
