"""Frames that may be larger than memory: kept as several Parquet files, and joined into one a piece at a time."""

from __future__ import annotations

import uuid
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from sim.frames import log_frame
from sim.log import PART_BYTES, Log

FIRST_COLUMNS = ("replication", "time", "event", "entity", "value", "agent", "action", "cost", "discount")
NAMES = pa.dictionary(pa.int32(), pa.string())


def write_part(frame: pd.DataFrame, scratch: Path) -> Path:
    """A part is read back once, so it is written in the quickest way."""
    path = scratch / f"{uuid.uuid4().hex}.parquet"
    table = pa.table({name: pa.array(column, from_pandas=False) for name, column in _arrays(frame).items()})
    pq.write_table(table, path, use_dictionary=_name_columns(table.schema), write_statistics=False, compression="lz4")
    return path


@dataclass
class Parts:
    """The files of one log, in order. Each may have `labels`: constant columns that go before its own."""

    scratch: Path
    files: list[tuple[Path, dict[str, Any]]] = field(default_factory=list)
    _waiting: list[Log] = field(default_factory=list)
    _waiting_bytes: int = 0

    def add(self, log: Log) -> None:
        """Short logs are gathered, so that the parts are few."""
        if log.parts:
            self._write_waiting()
            self.files += [(path, {}) for path in log.parts]
        self._waiting.append(log)
        self._waiting_bytes += log.nbytes
        if self._waiting_bytes >= PART_BYTES:
            self._write_waiting()

    def to_parquet(self, file: BinaryIO) -> None:
        """A model may first use a field late in its run, so the columns are known only now."""
        self._write_waiting()
        schema = self._schema()
        repetitive = [name for name in schema.names if name not in ("time", "entity", "value")]
        with pq.ParquetWriter(file, schema, use_dictionary=repetitive) as writer:
            for table in _gathered(self._tables(schema)):
                writer.write_table(table)

    def _write_waiting(self) -> None:
        if self._waiting:
            frame = log_frame(self._waiting, [log.replication for log in self._waiting])
            self.files.append((write_part(frame, self.scratch), {}))
            self._waiting, self._waiting_bytes = [], 0

    def _schema(self) -> pa.Schema:
        found = {name: None for path, _ in self.files for name in pq.read_schema(path)}
        types = {column.name: NAMES if pa.types.is_dictionary(column.type) else column.type for column in found}
        # As in memory: an event's fields go by name, and the parts of a state by number.
        first = [name for name in FIRST_COLUMNS if name in types][:5] if "event" in types else list(types)
        labels = pd.DataFrame([labels for _, labels in self.files])
        leading = [(name, pa.array(labels[name]).type) for name in labels]
        leading = [
            (name, NAMES if pa.types.is_large_string(kind) or pa.types.is_string(kind) else kind)
            for name, kind in leading
        ]
        return pa.schema(leading + [(name, types[name]) for name in [*first, *sorted(types.keys() - first)]])

    def _tables(self, schema: pa.Schema) -> Iterator[pa.Table]:
        for path, labels in self.files:
            with pq.ParquetFile(path) as source:
                for group in range(source.num_row_groups):
                    table = source.read_row_group(group, use_threads=False)
                    yield pa.table([_column(table, labels, column) for column in schema], schema)


def _column(table: pa.Table, labels: dict[str, Any], column: pa.Field) -> Any:
    if column.name in table.column_names:
        return table[column.name].cast(column.type)
    if column.type == NAMES:
        return pa.DictionaryArray.from_arrays(np.zeros(len(table), np.int32), pa.array([labels[column.name]]))
    return pa.repeat(pa.scalar(labels.get(column.name, np.nan), column.type), len(table))


def _gathered(tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
    waiting, size = [], 0
    for table in tables:
        waiting.append(table)
        size += table.nbytes
        if size >= PART_BYTES / 2:
            yield pa.concat_tables(waiting)
            waiting, size = [], 0
    if waiting:
        yield pa.concat_tables(waiting)


def _arrays(frame: pd.DataFrame) -> dict[str, Any]:
    return {
        str(name): column.array if column.dtype == "category" else column.to_numpy() for name, column in frame.items()
    }


def _name_columns(schema: pa.Schema) -> list[str]:
    return [column.name for column in schema if pa.types.is_dictionary(column.type)]
