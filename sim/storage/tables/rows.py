"""The rows of a text file, which can be gone through more than once without being kept."""

import contextlib
import csv
import io
import itertools
import os
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from sim.errors import InputError

MAX_BYTES = 200 * 2**20
SEPARATORS = ",;\t|"
ROWS_ABOVE_HEADER = 50

Row = tuple[int, list[str]]  # with its line


class Rows:
    """`bare` has the lines that begin with a # outside quotes."""

    def __init__(self, path: str, file: BinaryIO) -> None:
        self.path, self.bare = path, set[int]()
        self._text = io.TextIOWrapper(file, "utf-8-sig", newline="")

    def parted_by(self, separator: str) -> Iterator[Row]:
        """Empty lines are left out. Only the latest of these iterators may be used."""
        self._ended, line = False, 0
        reader = csv.reader(self._lines(), delimiter=separator, skipinitialspace=True)
        try:
            for cells in reader:
                if self._ended:
                    raise InputError(f'{self.path}, line {line + 1}: a " opens a cell, and none closes it')
                if cells:
                    yield line + 1, cells
                line = reader.line_num
        except csv.Error as error:
            raise InputError(f"{self.path}, line {reader.line_num}: {error}") from None

    def beginning(self, separator: str) -> list[Row]:
        """The rows in which to look for a header."""
        found: list[Row] = []
        with contextlib.suppress(InputError):  # with the wrong separator, quotes may not pair up
            for row in itertools.islice(self.parted_by(separator), ROWS_ABOVE_HEADER + 1):
                found.append(row)
        return found

    def _lines(self) -> Iterator[str]:
        self._text.seek(0)
        for number, line in enumerate(self._text, 1):
            if line[0] in "# " and line.lstrip(" ").startswith("#"):
                self.bare.add(number)
            yield line
        self._ended = True


@contextlib.contextmanager
def rows_of(path: str | os.PathLike[str]) -> Iterator[Rows]:
    usual = csv.field_size_limit(MAX_BYTES)  # a cell may hold the shape of a whole road
    try:
        with Path(path).open("rb") as opened:
            file = opened if Path(path).is_file() else io.BytesIO(opened.read(MAX_BYTES + 1))  # a pipe is read once
            if file.seek(0, os.SEEK_END) > MAX_BYTES:
                raise InputError(f"{path} is over the limit of {MAX_BYTES >> 20} MB")
            yield Rows(str(path), file)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as CSV UTF-8") from None
    finally:
        csv.field_size_limit(usual)
