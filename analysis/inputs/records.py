"""Read a table of things that happened, such as the calls of a month."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

import sim
from analysis.stats.columns import numbers_of, parsed
from analysis.stats.grouping import Names
from sim.storage.tables import cells
from sim.storage.tables.columns import heading_of
from sim.storage.tables.table import Table


def read_records(
    path: str | os.PathLike[str], *, times: Names = (), numbers: Names = (), texts: Names = (), local: bool = False
) -> pd.DataFrame:
    """A frame with these columns of a CSV file, in which an empty cell is a missing value.

    `times` are timestamps, times of day or numbers. Among `numbers`, a length of time such as 0:03:25 becomes seconds.
    With `local`, timestamps keep the reading of their own clock, and lose their offset from UTC.
    """
    readers = {_times: times, _numbers: numbers, _texts: texts}
    wanted = [(name, read) for read, own in readers.items() for name in ([own] if isinstance(own, str) else own or ())]
    if not wanted:
        raise sim.InputError("name the columns to read, as in times='arrived', numbers='talk'")
    table, columns = sim.read_table(path, list(dict.fromkeys(heading_of(name) for name, _ in wanted))), {}
    for name, read in wanted:
        given = table.columns[heading_of(name)]
        rows = [
            row for row, cell in enumerate(given) if cell and (read is _texts or cell.lower() not in cells.NO_VALUE)
        ]
        if not rows:
            raise sim.InputError(f"{path} has no values in the column '{name}'")
        lines = [table.lines[row] for row in rows]
        filled = Table(table.path, table.separator, table.headings, {name: [given[row] for row in rows]}, lines)
        with filled.blaming(name):
            columns[name] = pd.Series(read(filled, name, local), rows).reindex(range(len(given)))
    return pd.DataFrame(columns)


def _times(table: Table, name: str, local: bool) -> Any:
    first = table.columns[name][0]
    if cells.is_date(first) or cells.is_clock(first):
        return parsed(table.columns[name], local=local)
    return table.seconds(name)


def _numbers(table: Table, name: str, local: bool) -> Sequence[float]:
    texts = table.columns[name]
    if not cells.is_clock(texts[0]):
        return table.numbers(name)
    for row, text in enumerate(texts):
        if text.count(":") == 1:
            raise cells.BadCell(row, f"is {text!r}, which could be hours or minutes; write it like 0:03:25")
    return cells.clock_times(texts)


def _texts(table: Table, name: str, local: bool) -> Any:
    return pd.Categorical(table.columns[name])


def sample_of(values: Any) -> np.ndarray:
    """As numbers, with NaN for what is missing. A length of time is in seconds."""
    if isinstance(values, str | os.PathLike) or not hasattr(values, "__iter__"):
        raise sim.InputError(f"give a list or a column of values, not {values!r}; analysis.read_records reads a file")
    values = values if hasattr(values, "__len__") else list(values)
    if np.ndim(values) != 1:
        raise sim.InputError("give one list or column of values, and not a table")
    name = str(getattr(values, "name", None) or "values")
    sample = numbers_of(pd.DataFrame({name: pd.Series(values)}), name)
    if (np.abs(sample) > 1e100).any():
        raise sim.InputError(f"the sample has a value of {sample[np.nanargmax(np.abs(sample))]}, which is too large")
    return sample
