"""Run folders: frames as Parquet, beside a JSON description of how to repeat the run."""

from __future__ import annotations

import contextlib
import functools
import operator
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sim.errors import InputError
from sim.storage.saving import (
    FOLDER_VERSION,
    claim_folder,
    description_in,
    prepare_folder,
    replace_folder,
    write_folder,
)
from sim.support.files import checksum_of

if TYPE_CHECKING:
    import pandas as pd


def save_folder(folder: str | os.PathLike[str], kind: str, description: dict[str, Any], /, **frames: Any) -> Folder:
    """Write `NAME.parquet` for each frame, and last `KIND.json`, so that its presence means that all are complete."""
    with claim_folder(folder):
        prepare_folder(folder, kind, frames, description)
        return Folder(*replace_folder(Path(folder), kind, description, frames))


def read_folder(folder: str | os.PathLike[str], kind: str | None = None) -> Folder:
    """Open what `out=` or `--out` saved. Of several kinds in one folder, the default is the latest."""
    if not Path(folder).is_dir():
        raise InputError(f"{folder} is not a folder")
    found = sorted(Path(folder).glob(f"{kind or '*'}.json"), key=lambda path: -path.stat().st_mtime_ns)
    for path in found:
        if description := description_in(path.parent, path.stem):
            if not isinstance(description.get("version"), int) or description["version"] > FOLDER_VERSION:
                raise InputError(f"{path} is from a later Sojourn, with format version {description.get('version')}")
            return Folder(path, description)
    if Path(folder, "pieces", "settings.json").exists():
        raise InputError(f"the experiment in {folder} is not finished: run it again, and it will go on")
    damaged = f", or {found[0].name} is damaged" if found else ""
    raise InputError(f"{folder} holds no saved {kind or 'run, training or experiment'}{damaged}")


class Folder:
    """A saved run, training or experiment. `description` has its settings, and `frames` names its tables."""

    def __init__(self, described: Path, description: dict[str, Any]) -> None:
        self.path, self.kind, self.description = described.parent.absolute(), described.stem, description
        present = sorted(path.stem for path in self.path.glob("*.parquet"))
        self.frames: list[str] = description.get("frames", present)
        self._stamps = {name: _stamp(self.path / f"{name}.parquet") for name in present}
        self._unchecked = dict(description.get("checksums", {}))

    def has(self, name: str) -> bool:
        return name in self.frames

    def columns(self, name: str) -> list[str]:
        with self._dataset(name, (), {}) as data:
            return data.schema.names

    def frame(self, name: str, /, columns: Sequence[str] | None = None, **filters: Any) -> pd.DataFrame:
        """The rows that match all `filters`. Each is a value, a list of values, or `slice(least, below)`."""
        with self._dataset(name, columns := _listed(columns), filters) as data:
            return _to_pandas(data.to_table(columns or None, _condition(filters)), data.schema)

    def batches(self, name: str, /, columns: Sequence[str] | None = None, **filters: Any) -> Iterator[pd.DataFrame]:
        """As `frame`, in order and in pieces of about half a million rows. There is at least one."""
        with self._dataset(name, columns := _listed(columns), filters) as data:
            wanted, condition = columns or None, _condition(filters)
            # One row group at a time, since a scan of them all would read far ahead.
            groups = next(data.get_fragments()).split_by_row_group(condition)
            for group in groups:
                yield _to_pandas(group.to_table(data.schema, wanted, condition), data.schema)
            if not groups:
                yield _to_pandas(data.to_table(wanted, condition), data.schema)

    def add(self, description: dict[str, Any], /, **frames: pd.DataFrame) -> Folder:
        """Save more settings and frames with these."""
        with claim_folder(self.path):
            if description_in(self.path, self.kind) != self.description:
                raise InputError(f"{self.path} has been saved to since it was opened: open it again")
            prepare_folder(self.path, self.kind, frames, self.description)
            self.__init__(*write_folder(self.path, self.kind, self.description | description, frames, self.frames))  # type: ignore[misc]
        return self

    def _file(self, name: str) -> Path:
        path = self.path / f"{name}.parquet"
        if not self.has(name):
            raise InputError(f"{self.path} has no {name}, only {', '.join(self.frames) or 'a description'}")
        if not path.exists():
            raise InputError(f"{path} is missing")
        if _stamp(path) != self._stamps.get(name):
            raise InputError(f"{path} has been replaced by that of another run: give each run its own folder")
        if name in self._unchecked and checksum_of(path) != self._unchecked[name]:
            raise InputError(f"{path} is damaged, or has been changed since it was saved")
        self._unchecked.pop(name, None)
        return path

    @contextlib.contextmanager
    def _dataset(self, name: str, columns: Sequence[str], filters: dict[str, Any]) -> Iterator[Any]:
        import pyarrow as pa
        import pyarrow.dataset

        path = self._file(name)
        try:
            data = pyarrow.dataset.dataset(path)
            for column in {*columns, *filters} - set(data.schema.names):
                raise InputError(f"{path} has no column '{column}', only {', '.join(data.schema.names)}")
            yield data
        except (pa.ArrowNotImplementedError, pa.ArrowTypeError):
            raise InputError(f"the filters {filters} do not suit the types of the columns in {path}") from None
        except (pa.ArrowInvalid, OSError) as error:
            raise InputError(f"cannot read {path}, which may be damaged: {error}") from None

    def __repr__(self) -> str:
        return f"<Folder {self.path}: {self.kind} with {', '.join(self.frames) or 'no frames'}>"


def _listed(columns: Sequence[str] | None) -> list[str]:
    return [columns] if isinstance(columns, str) else list(columns or ())


def _stamp(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_mtime_ns, status.st_ino


def _condition(filters: dict[str, Any]) -> Any:
    from pyarrow.compute import field, scalar

    terms = []
    for name, wanted in filters.items():
        if isinstance(wanted, slice):
            terms += [field(name) >= wanted.start] if wanted.start is not None else []
            terms += [field(name) < wanted.stop] if wanted.stop is not None else []
        elif isinstance(wanted, tuple):
            raise InputError(f"{name}={wanted} is unclear: give a list of values, or slice(least, below)")
        elif hasattr(wanted, "__len__") and not isinstance(wanted, str):
            terms.append(field(name).isin(list(wanted)) if len(wanted) else scalar(False))
        else:
            terms.append(field(name) == wanted)
    return functools.reduce(operator.and_, terms) if terms else None


def _to_pandas(table: Any, whole: Any) -> pd.DataFrame:
    frame, logged = table.to_pandas(), whole.names[whole.names.index("event") :] if "event" in whole.names else []
    for name in {*logged, "agent"} & set(frame.select_dtypes("category")):  # in a file they are in order of use
        frame[name] = frame[name].cat.reorder_categories(frame[name].cat.categories.sort_values())
    return frame
