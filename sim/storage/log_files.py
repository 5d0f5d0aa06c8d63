"""Frames that may be larger than memory: kept as several Parquet files, and joined into one a batch at a time."""

from __future__ import annotations

import uuid
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from sim.model.recorder import PART_BYTES, Log
from sim.storage.log_frames import as_categories, beside_factors, factor_column, log_frame

EVENT_COLUMNS = ["replication", "time", "event", "entity", "value"]
NAMES = pa.dictionary(pa.int32(), pa.string())


class Source(NamedTuple):
    """A file, the constant columns that go before its own, and the number of replications to keep."""

    path: Path
    labels: Mapping[str, Any] = {}
    replications: int | None = None


def write_part(scratch: Path, *logs: Log) -> Path:
    """A part is read back once, so it is written in the quickest way."""
    frame, path = log_frame(logs), scratch / f"{uuid.uuid4().hex}.parquet"
    names = list(frame.select_dtypes("category"))
    table = pa.table({name: pa.array(frame[name] if name in names else frame[name].to_numpy()) for name in frame})
    pq.write_table(table, path, use_dictionary=names, write_statistics=False, compression="lz4")
    return path


def is_readable(path: Path) -> bool:
    try:
        pq.read_table(path)
    except (OSError, pa.ArrowException):
        return False
    return True


class Parts:
    """The files of one log, in order."""

    def __init__(self, scratch: Path, sources: Iterable[Source] = ()) -> None:
        self.scratch, self.sources = scratch, list(sources)
        self._waiting: list[Log] = []
        self._waiting_bytes = 0

    def add(self, log: Log) -> None:
        """Short logs are gathered, so that the parts are few."""
        if log.parts:
            self._write_waiting()
            self.sources += map(Source, log.parts)
        self._waiting.append(log)
        self._waiting_bytes += log.nbytes
        if self._waiting_bytes >= PART_BYTES:
            self._write_waiting()

    def to_parquet(self, file: BinaryIO) -> None:
        """A model may first use a field late in its run, so the columns are known only now."""
        self._write_waiting()
        labels = [source.labels for source in self.sources]
        factors = {name: pa.array(factor_column([own[name] for own in labels])) for name in labels[0]}
        columns = self._columns()
        fields = [(name, _stored(column.type)) for name, column in factors.items()]
        schema = pa.schema(fields + [(beside_factors(name, factors), kind) for name, kind in columns.items()])
        repetitive = [name for name in schema.names if name not in ("time", "entity", "value")]
        with pq.ParquetWriter(file, schema, use_dictionary=repetitive) as writer:
            for table in _gathered(self._tables(factors, columns, schema)):
                writer.write_table(table)

    def _write_waiting(self) -> None:
        if self._waiting:
            self.sources.append(Source(write_part(self.scratch, *self._waiting)))
            self._waiting, self._waiting_bytes = [], 0

    def _columns(self) -> dict[str, pa.DataType]:
        """In the order that they have in memory."""
        fields = [field for source in self.sources for field in pq.read_schema(source.path)]
        found = {field.name: field.type for field in fields}
        found |= {field.name: NAMES for field in fields if pa.types.is_dictionary(field.type)}
        if "event" not in found:
            return found
        return {name: found[name] for name in [*EVENT_COLUMNS, *sorted(found.keys() - EVENT_COLUMNS)]}

    def _tables(self, factors: dict[str, Any], columns: dict[str, Any], schema: pa.Schema) -> Iterator[pa.Table]:
        for place, source in enumerate(self.sources):
            with pq.ParquetFile(source.path) as file:
                for group in range(file.num_row_groups):
                    table = file.read_row_group(group, use_threads=False)
                    if source.replications is not None:
                        table = table.filter(pc.field("replication") < source.replications)
                    leading = [column.take(np.full(len(table), place)) for column in factors.values()]
                    own = [_column(table, name, kind) for name, kind in columns.items()]
                    yield pa.table(leading + own, schema.names).cast(schema)
            if source.path.parent == self.scratch:  # so that the log is never on the disk twice
                source.path.unlink()


def _column(table: pa.Table, name: str, kind: pa.DataType) -> Any:
    """A part may lack a field, or have only numbers in one that is text elsewhere."""
    column = table[name] if name in table.schema.names else pa.array(np.full(len(table), np.nan))
    is_numbers = kind == NAMES and not pa.types.is_dictionary(column.type)
    return pa.array(as_categories(column.to_numpy())) if is_numbers else column


def _stored(kind: pa.DataType) -> pa.DataType:
    return NAMES if pa.types.is_dictionary(kind) else kind


def _gathered(tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
    waiting, size = [], 0
    for table in filter(len, tables):
        waiting.append(table)
        size += table.nbytes
        if size >= PART_BYTES / 2:
            yield pa.concat_tables(waiting)
            waiting, size = [], 0
    if waiting:
        yield pa.concat_tables(waiting)
