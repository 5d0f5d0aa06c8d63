"""The rules and the features, against a version that looks at one cell at a time."""

import functools
import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scenarios.tetris.features.placements import new_survey
from scenarios.tetris.features.sets import feature_names, surveyor
from scenarios.tetris.rules import FLOOR, WALLS, mean_height, place

# Cells as (column, row), with rows counting upwards.
TETROMINOES = {
    "I": [(0, 0), (1, 0), (2, 0), (3, 0)],
    "O": [(0, 0), (1, 0), (0, 1), (1, 1)],
    "T": [(1, 0), (0, 1), (1, 1), (2, 1)],
    "S": [(0, 0), (1, 0), (1, 1), (2, 1)],
    "Z": [(1, 0), (2, 0), (0, 1), (1, 1)],
    "L": [(0, 0), (1, 0), (2, 0), (2, 1)],
    "J": [(0, 0), (1, 0), (2, 0), (0, 1)],
}


@functools.cache
def turns(name):
    cells, seen = TETROMINOES[name], []
    for _ in range(4):
        left, bottom = min(x for x, _ in cells), min(y for _, y in cells)
        cells = sorted((x - left, y - bottom) for x, y in cells)
        seen += [cells] * (cells not in seen)
        cells = [(y, -x) for x, y in cells]
    return seen


class Plain:
    def __init__(self, width, height, cells):
        self.width, self.height, self.cells = width, height, cells
        self.heights = [max((y + 1 for y in range(height) if (x, y) in cells), default=0) for x in range(width)]
        self.holes = [(x, y) for x in range(width) for y in range(self.heights[x]) if (x, y) not in cells]
        self.steps = [right - left for left, right in itertools.pairwise(self.heights)]

    def filled(self, x, y):
        return x < 0 or x >= self.width or y < 0 or (x, y) in self.cells

    def landings(self, name):
        """The cells of each placement that does not overflow."""
        for shape in turns(name):
            for left in range(self.width - max(x for x, _ in shape)):
                bottom = max(self.heights[left : left + 4])
                while not any(self.filled(left + x, bottom + y - 1) for x, y in shape):
                    bottom -= 1
                if all(bottom + y < self.height for _, y in shape):
                    yield {(left + x, bottom + y) for x, y in shape}

    def after(self, piece):
        cells = self.cells | piece
        full = [y for y in range(self.height) if all((x, y) in cells for x in range(self.width))]
        kept = {(x, y - sum(row < y for row in full)) for x, y in cells if y not in full}
        return Plain(self.width, self.height, kept), full

    def wells(self, classic):
        total = 0
        for x in range(self.width):
            run = 0
            for y in reversed(range(self.height)):
                walled = not self.filled(x, y) and self.filled(x - 1, y) and self.filled(x + 1, y)
                if classic and walled:
                    total += next(depth for depth in itertools.count() if self.filled(x, y - depth))
                run = run + 1 if walled or (run and not self.filled(x, y)) else 0
                total += 0 if classic else run
        return total

    def sites(self, name):
        return sum(all(self.filled(x, y - 1) or (x, y - 1) in at for x, y in at) for at in self.landings(name))

    def features(self, piece, kind):
        board, full = self.after(piece)
        columns, rows, levels = range(self.width), range(self.height), [y for _, y in piece]
        if kind == "bertsekas":
            return [*board.heights, *map(abs, board.steps), max(board.heights), len(board.holes), 1]
        covering = [(x, y) for x, y in board.cells if any(not board.filled(x, below) for below in range(y))]
        values = [
            (min(levels) + max(levels)) / 2,
            len(full) * sum(y in full for y in levels),
            sum(board.filled(x - 1, y) != board.filled(x, y) for y in rows for x in range(self.width + 1)),
            sum(board.filled(x, y - 1) != board.filled(x, y) for x in columns for y in range(self.height + 1)),
            len(board.holes),
            board.wells(classic=kind == "classic"),
            len(covering),
            len({y for _, y in board.holes}),
        ]
        if kind != "classic":
            values.append(len({step for step in board.steps if abs(step) <= 2}))
        if kind in ("extended", "full"):
            for names in "SZ", "OTLJ":
                sites = [board.sites(name) for name in names]
                values += [sum(count >= least for count in sites) for least in (1, 2)]
            sides = [np.inf, *board.heights, np.inf]
            values.append(sum(max(min(sides[x], sides[x + 2]) - board.heights[x] - 2, 0) for x in columns))
            values.append(len({y for _, y in covering}))
        return values + (board.stack_features() if kind == "full" else [])

    def stack_features(self):
        columns, open_row = range(self.width), max((y + 1 for _, y in self.holes), default=0)
        cover = {y for x, y in self.cells if y >= open_row and (x, open_row - 1) in self.holes}
        return [
            sum(self.heights) * sum(self.sites(name) > 0 for name in "SZOTLJ") / (6 * self.width),
            min(self.heights),
            sum(abs(step) > 2 for step in self.steps),
            open_row,
            sum(not self.filled(x, y) for x in columns for y in cover) / self.width,
            sum(self.filled(x - 1, open_row) and not self.filled(x, open_row) for x in columns),
            sum(not self.filled(x, open_row + 1) for x in columns) / self.width,
        ]

    def bits(self):
        return [
            -1 << FLOOR | sum(1 << FLOOR - 1 - y for y in range(self.height) if (x, y) in self.cells)
            for x in range(self.width)
        ]


def random_board(width, height, seed):
    """From sparse to rows that are nearly full, and from flat to jagged."""
    rng = np.random.default_rng(seed)
    level, roughness = rng.integers(height + 1), rng.choice([1, 2, height])
    tops = level - rng.integers(roughness + 1, size=width)
    grid = (rng.random((width, height)) < rng.choice([0.5, 0.9, 1.0])) & (np.arange(height) < tops[:, None])
    grid[rng.integers(width), grid.all(axis=0)] = False
    return Plain(width, height, {(x, y) for x, y in np.argwhere(grid).tolist()})


def check(plain, piece, kind):
    survey = new_survey(plain.width, plain.height, len(feature_names(kind, plain.width)))
    survey.board[WALLS:-WALLS] = plain.bits()
    assert mean_height(survey.board) == pytest.approx(np.mean(plain.heights))
    landings = list(plain.landings(list(TETROMINOES)[piece]))
    assert surveyor(kind, plain.height)(survey, piece) == len(landings)
    for number, cells in enumerate(landings):
        assert survey.features[number].tolist() == plain.features(cells, kind)
        board, (after, full) = survey.board.copy(), plain.after(cells)
        assert place(board, survey.shapes[number], survey.columns[number]) == len(full)
        assert board[WALLS:-WALLS].tolist() == after.bits()


@pytest.mark.parametrize(("kind", "highest"), [("nine", 22), ("classic", 22), ("full", 12), ("bertsekas", 22)])
@settings(max_examples=25)
@given(data=st.data(), piece=st.integers(0, 6), seed=st.integers(0, 2**32))
def test_fast_features_equal_plain_ones(kind, highest, data, piece, seed):
    sizes = st.tuples(st.integers(2, 11), st.integers(2, highest))
    check(random_board(*data.draw(st.just((10, 10)) | sizes), seed), piece, kind)


@pytest.mark.parametrize(("width", "height", "kind"), [(100, 3, "nine"), (3, 56, "nine"), (4, 56, "classic")])
def test_the_largest_sizes(width, height, kind):
    for seed in range(3):
        check(random_board(width, height, seed), seed, kind)


def test_the_most_sites_do_not_spill_into_the_next_piece():
    survey = new_survey(100, 10, 15)
    surveyor("extended", 10)(survey, 0)
    assert survey.features[50, 9:13].tolist() == [2, 2, 4, 4]  # S and Z each lie on both ends of a flat I


@pytest.mark.parametrize("kind", ["nine", "classic"])
def test_four_lines_at_once_and_none_by_overflowing(kind):
    well = {(x, y) for x in range(1, 5) for y in range(4)}
    check(Plain(5, 4, well), 0, kind)
    assert [Plain(5, 4, well).features(cells, kind)[:2] for cells in Plain(5, 4, well).landings("I")] == [[1.5, 16]]
    blocked = Plain(5, 4, well - {(4, 0)} | {(0, 0)})  # the I would clear three lines, but stands a row too high
    assert not list(blocked.landings("I"))
    check(blocked, 0, kind)
