"""Grid maps drawn in text. A cell's id is (x, y): its column and its row, from 0 at the top left."""

import math
import re

import numpy as np

import sim
from scenarios.routes.problem.network import MAX_NODES, Network, check_size

FREE, BLOCKED, START, GOAL = ". 0", "#@X1TOW*█", "SA", "GBE"
MAX_CELLS = 20 * MAX_NODES
_BENCHMARK_HEADER = re.compile(r"\s*type +\w+\s+height +\d+\s+width +\d+\s+map *\r?\n", re.IGNORECASE)
_SPACED = re.compile(r"\S(?:[,; \t]+\S)+[,; \t]*")


def is_map(text: str) -> bool:
    """Told from a table by being mostly marks of cells, with no numbers. Three columns of 0 and 1 are an edge list."""
    marks = re.sub(r"[\s,;]", "", text)
    if _BENCHMARK_HEADER.match(text):
        return True
    if re.fullmatch(f"[01{START}{GOAL}]+", marks, re.IGNORECASE):
        return len(re.split(r"[\s,;]+", text.strip().splitlines()[0])) != 3
    return not re.search(r"[,;\s]\d", text) and 2 * sum(map(marks.upper().count, ".#@X*█" + START[0] + GOAL[0])) > len(
        marks
    )


def from_map(text: str, diagonals: bool = True, name: str = "the map") -> Network:
    """Steps are 1 long, and diagonal ones √2. A diagonal step never cuts the corner of a blocked cell."""
    header = _BENCHMARK_HEADER.match(text)
    body = text[header.end() if header else 0 :]
    check_size(body.count(".") + body.count("0"))
    if len(body) - sum(map(body.count, ",; \t\r\n")) > MAX_CELLS or body.strip("\r\n").count("\n") >= MAX_CELLS:
        raise sim.InputError(f"{name} must have from 1 to {MAX_CELLS:,} cells, and has more")
    rows = body.strip("\r\n").upper().splitlines()
    first_line = 1 + text[: len(text) - len(body.lstrip("\r\n"))].count("\n")
    cells = _cells(rows, name, first_line)
    for y, x in np.argwhere(~np.isin(cells, list(FREE + BLOCKED + START + GOAL)))[:1]:
        raise sim.InputError(f"{name}, line {first_line + y}: '{cells[y, x]}' is neither free (.) nor blocked (#)")
    network = _network(np.isin(cells, list(BLOCKED)), diagonals)
    if not header:  # in the Moving AI benchmarks, S is swamp and G is ground
        network.start, network.goal = (_marked(cells, marks, name) for marks in (START, GOAL))
    return network


def _cells(rows: list[str], name: str, first_line: int) -> np.ndarray:
    if any(mark in row for row in rows for mark in ".0"):  # then a space is no cell
        rows = "\n".join(row.strip() for row in rows).rstrip().splitlines()
        rows = [re.sub(r"[,; \t]", "", row) for row in rows] if all(map(_SPACED.fullmatch, rows)) else rows
        for y, row in enumerate(rows):
            if len(row) != len(rows[0]):
                raise sim.InputError(f"{name}, line {first_line + y}: it has {len(row)} cells, not {len(rows[0])}")
    width = max(map(len, rows), default=0)
    if not 0 < width * len(rows) <= MAX_CELLS:
        raise sim.InputError(f"{name} must have from 1 to {MAX_CELLS:,} cells, not {width * len(rows):,}")
    return np.array([row.ljust(width) for row in rows]).view("U1").reshape(len(rows), width)


def _network(walls: np.ndarray, diagonals: bool) -> Network:
    check_size(int((~walls).sum()))
    y, x = np.nonzero(~walls)
    numbers = np.full((walls.shape[0] + 1, walls.shape[1] + 1), -1)  # one border serves both sides
    numbers[y, x] = np.arange(len(x))
    roads = []
    for across, down in [(1, 0), (0, 1), (1, 1), (-1, 1)][: 4 if diagonals else 2]:
        onward = numbers[y + down, x + across]
        free = (onward >= 0) & (numbers[y + down, x] >= 0) & (numbers[y, x + across] >= 0)
        roads.append([np.flatnonzero(free), onward[free], np.full(free.sum(), math.hypot(across, down))])
    network = Network.from_arrays(zip(x.tolist(), y.tolist(), strict=True), *np.concatenate(roads, axis=1))
    network.points, network.walls = np.c_[x, y].astype(float), walls
    return network


def _marked(cells: np.ndarray, marks: str, name: str) -> tuple[int, int] | None:
    found = [(x, y) for y, x in np.argwhere(np.isin(cells, list(marks))).tolist()]
    if len(found) > 1:
        raise sim.InputError(f"{name} has {len(found)} cells marked {' or '.join(marks)}, and may have only one")
    return found[0] if found else None
