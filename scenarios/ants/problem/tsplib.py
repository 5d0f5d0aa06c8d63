"""TSPLIB files: problems and tours."""

import array
import bisect
import gzip
import io
import math
import os
import re
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

import sim
from scenarios.ants.problem.problem import MAX_CITIES, MAX_MATRIX_CITIES, Problem

MAX_BYTES = 500 * 2**20
METRICS = {"ATT": "att", "GEO": "geo", "GEOM": "geom", "CEIL_2D": "ceil"}
METRICS |= {f"{name}_{size}D": name.lower() for name in ("EUC", "MAN", "MAX") for size in (2, 3)}
SECTIONS = ("NODE_COORD", "EDGE_WEIGHT", "DISPLAY_DATA", "EDGE_DATA", "FIXED_EDGES", "TOUR")
_KEYWORD = re.compile(r"([A-Za-z][A-Za-z_]*)\s*(:?)(.*)")
_TRIANGLE = re.compile(r"(UPPER|LOWER)(_DIAG)?_(ROW|COL)")


@dataclass
class _Section:
    name: str
    line: int
    most: float  # numbers, given what the file has said of itself so far
    values: array.array = field(default_factory=lambda: array.array("d"))
    ends: array.array = field(default_factory=lambda: array.array("q"))  # of each row, among the values
    lines: array.array = field(default_factory=lambda: array.array("q"))

    @property
    def last_line(self) -> int:
        return self.lines[-1] if self.lines else self.line

    def numbers(self) -> np.ndarray:
        return np.asarray(self.values)

    def line_of(self, number: int) -> int:
        """The line of the number with this index, or the last line if there are too few."""
        row = bisect.bisect_right(self.ends, number)
        return self.lines[row] if row < len(self.lines) else self.last_line


def _lines_of(path: Path) -> Iterator[str]:
    packed = path.suffix.lower() == ".gz"
    try:
        with gzip.open(path) if packed else path.open("rb") as opened:
            file: Any = opened if path.is_file() else io.BytesIO(opened.read(MAX_BYTES + 1))  # a pipe is read once
            if path.stat().st_size > MAX_BYTES or (file.seek(MAX_BYTES) and file.read(1)):
                raise sim.InputError(f"{path} is over the limit of {MAX_BYTES >> 20} MB{' when unpacked' * packed}")
            file.seek(0)
            with io.TextIOWrapper(file, "utf-8-sig", "replace") as text:  # old comments are in any encoding
                yield from text
    except (OSError, EOFError, zlib.error) as error:
        raise sim.InputError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from None


class _File:
    """The keywords and the sections of numbers, each with its line."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path, self.last_line = Path(path), 1
        self.keywords: dict[str, tuple[str, int]] = {}
        self.sections: dict[str, _Section] = {}
        section = None
        for number, line in enumerate(map(str.strip, _lines_of(self.path)), 1):
            if line and not line.startswith("#"):
                if line.upper() == "EOF":
                    break
                self.last_line = number
                section = self._take(line, section)

    def _take(self, line: str, section: _Section | None) -> _Section | None:
        if match := _KEYWORD.fullmatch(line):
            key, value = match[1].upper(), match[3].strip()
            if key.endswith("_SECTION") or key in SECTIONS:  # TSPLIB's own alb4000.hcp has FIXED_EDGES :
                section, line = self._open(key.removesuffix("_SECTION")), value
            elif match[2]:
                if key != "COMMENT" and self.keywords.setdefault(key, (value, self.last_line))[0] != value:
                    raise self.error(f"{key} is given twice")
                return None
        if section is None:
            raise self.error(f"expected a TSPLIB keyword, such as 'DIMENSION: 52', not {line[:40]!r}")
        try:
            section.values.extend(map(float, line.split()))
        except ValueError:
            raise self.error(f"{section.name} must hold numbers, not {line[:40]!r}") from None
        if line:
            section.ends.append(len(section.values))
            section.lines.append(self.last_line)
        if len(section.values) > section.most:
            raise self.error(f"{section.name} holds more than DIMENSION allows, or the limit of {MAX_CITIES:,} cities")
        return section

    def _open(self, name: str) -> _Section:
        """A file that is too large is refused here, before its numbers are read."""
        if name not in SECTIONS or name in self.sections:
            raise self.error(f"{name}_SECTION is {'repeated' if name in SECTIONS else 'not supported'}")
        limit = MAX_MATRIX_CITIES if name == "EDGE_WEIGHT" else MAX_CITIES
        cities = self.dimension(limit) if "DIMENSION" in self.keywords else limit
        most = {"EDGE_WEIGHT": cities**2, "NODE_COORD": 4 * cities, "DISPLAY_DATA": 4 * cities}.get(name, math.inf)
        self.sections[name] = _Section(f"{name}_SECTION", self.last_line, most + 1000)  # a slip gets a better message
        return self.sections[name]

    def error(self, message: str, line: int | None = None) -> sim.InputError:
        return sim.InputError(f"{self.path}, line {line or self.last_line}: {message}")

    def word(self, key: str, allowed: Sequence[str] = (), default: str = "") -> str:
        """The first word of a keyword's value."""
        value, line = self.keywords.get(key, (default, self.last_line))
        if not value:
            raise self.error(f"{key} is missing", line)
        word = value.split()[0].upper()
        if allowed and word not in allowed:
            raise self.error(f"{key} must be one of {', '.join(allowed)}, not {value!r}", line)
        return word

    def dimension(self, most: int = MAX_CITIES) -> int:
        word = self.word("DIMENSION")
        if not (word.isdecimal() and len(word) < 10 and 1 <= int(word) <= most):
            raise self.error(f"DIMENSION must be from 1 to {most:,}, not {word}", self.keywords["DIMENSION"][1])
        return int(word)

    def section(self, name: str) -> _Section:
        if name not in self.sections:
            raise self.error(f"the file ends with no {name}_SECTION")
        return self.sections[name]

    def points(self, name: str, columns: int) -> tuple[list[int], np.ndarray]:
        section, count = self.section(name), self.dimension()
        found = np.diff(section.ends, prepend=0)
        for row in np.flatnonzero(found != 1 + columns)[:1]:
            message = f"expected an id and {columns} coordinates, but found {found[row]} numbers"
            raise self.error(message, section.lines[row])
        if len(found) != count:
            message = f"DIMENSION is {count}, but {section.name} has {len(found)} cities"
            raise self.error(message, section.line_of(count * (1 + columns)))
        table = section.numbers().reshape(count, -1)
        for row in np.flatnonzero(~np.isfinite(table).all(axis=1) | (table[:, 0] != np.floor(table[:, 0]))):
            raise self.error("expected a whole id and finite coordinates", section.lines[row])
        for row in np.setdiff1d(np.arange(count), np.unique(table[:, 0], return_index=True)[1]):
            raise self.error(f"city {table[row, 0]:.0f} is listed twice", section.lines[row])
        return [int(city) for city in table[:, 0]], table[:, 1:]

    def matrix(self) -> np.ndarray:
        count, section = self.dimension(MAX_MATRIX_CITIES), self.section("EDGE_WEIGHT")
        layout, numbers = self.word("EDGE_WEIGHT_FORMAT"), section.numbers()
        triangle = _TRIANGLE.fullmatch(layout)
        if not triangle and layout != "FULL_MATRIX":
            raise self.error(f"{layout} is not a layout of a matrix", self.keywords["EDGE_WEIGHT_FORMAT"][1])
        wanted = count * (count + (1 if triangle[2] else -1)) // 2 if triangle else count**2
        if len(numbers) != wanted:
            message = f"{layout} of DIMENSION {count} has {wanted} numbers, but here are {len(numbers)}"
            raise self.error(message, section.line_of(wanted))
        given = np.tri(count, k=count if not triangle else 0 if triangle[2] else -1, dtype=bool)
        given = given.T if triangle and (triangle[1] == "UPPER") == (triangle[3] == "ROW") else given
        matrix = np.zeros((count, count))
        matrix.T[given] = numbers
        matrix[given] = numbers
        np.fill_diagonal(matrix, 0)
        for index in np.flatnonzero(~(matrix[given] >= 0))[:1]:
            raise self.error(f"a distance cannot be {numbers[index]:g}", section.line_of(index))
        if self.word("TYPE", default="ATSP") == "TSP" and matrix[np.tri(count, dtype=bool)].any():
            for a, b in np.argwhere(np.tril((matrix != matrix.T) & np.triu(matrix).any()))[:1]:
                message = f"TYPE is TSP, but {a + 1} to {b + 1} differs from the way back; write TYPE: ATSP"
                raise self.error(message, section.line_of(a * count + b))
        return matrix

    def lists(self, name: str, ids: Sequence[int] | None) -> list[list[int]]:
        """The lists of cities in a section, each of which ends with -1."""
        section, known = self.section(name), None if ids is None else set(ids)
        lists: list[list[int]] = [[]]
        for index, number in enumerate(section.numbers().tolist()):
            if number == -1:
                lists.append([])
            elif number.is_integer() and (known is None or number in known):
                lists[-1].append(int(number))
            else:
                raise self.error(f"there is no city {number:g}", section.line_of(index))
        if lists[-1] and (name != "TOUR" or "DIMENSION" not in self.keywords):
            raise self.error(f"{section.name} must end with -1", section.last_line)
        return [cities for cities in lists if cities]

    def edges(self, name: str, ids: Sequence[int]) -> list[tuple[int, int]]:
        lists = self.lists(name, ids)
        if name == "EDGE_DATA" and self.word("EDGE_DATA_FORMAT", ("EDGE_LIST", "ADJ_LIST")) == "ADJ_LIST":
            return [(city, other) for city, *others in lists for other in others]
        if len(lists) > 1 or (lists and len(lists[0]) % 2):
            raise self.error(f"{name}_SECTION must hold pairs of cities, then -1", self.sections[name].last_line)
        return [pair for ends in lists for pair in zip(ends[::2], ends[1::2], strict=True)]


def read_tsplib(path: str | os.PathLike[str]) -> Problem:
    file = _File(path)
    name = file.keywords.get("NAME", ("", 0))[0] or Path(file.path.name.removesuffix(".gz")).stem
    ids = list(range(1, file.dimension() + 1))
    kind = file.word("TYPE", ("TSP", "ATSP", "HCP"), default="TSP")
    if kind == "HCP":
        problem = Problem.from_edges(file.edges("EDGE_DATA", ids), ids, name)
    elif "EDGE_DATA" in file.sections:
        raise file.error("EDGE_DATA_SECTION is supported only with TYPE: HCP", file.sections["EDGE_DATA"].line)
    elif (weights := file.word("EDGE_WEIGHT_TYPE", ("EXPLICIT", *METRICS))) == "EXPLICIT":
        problem = Problem.from_matrix(file.matrix(), ids, name, mirror=kind == "TSP")
        for section in sorted(file.sections.keys() & {"DISPLAY_DATA", "NODE_COORD"})[:1]:
            shown, points = file.points(section, 2)
            problem = replace(problem, points=points[np.argsort(shown)])
    elif "EDGE_WEIGHT" in file.sections:
        raise file.error(f"EDGE_WEIGHT_TYPE is {weights}, not EXPLICIT", file.sections["EDGE_WEIGHT"].line)
    else:
        ids, points = file.points("NODE_COORD", 3 if weights.endswith("3D") else 2)
        problem = Problem.from_points(points, ids, METRICS[weights], name)
    return problem.where(fixed=file.edges("FIXED_EDGES", ids)) if "FIXED_EDGES" in file.sections else problem


def read_tour(path: str | os.PathLike[str]) -> list[int]:
    """The ids of the first tour in a TSPLIB file."""
    file = _File(path)
    tour, section = next(iter(file.lists("TOUR", None)), []), file.section("TOUR")
    if len(set(tour)) != len(tour) or len(tour) != (file.dimension() if "DIMENSION" in file.keywords else len(tour)):
        raise file.error("the tour must list each city once", section.last_line)
    return tour


def tour_text(name: str, tour: Sequence[int], length: float) -> str:
    head = [f"NAME: {' '.join(name.split())}", f"COMMENT: Length {length}", "TYPE: TOUR", f"DIMENSION: {len(tour)}"]
    return "\n".join([*head, "TOUR_SECTION", *map(str, tour), "-1", "EOF", ""])
