"""The finished batches of an experiment on disk, from which it goes on after a crash.

`pieces/settings.json` says what they are batches of. Each is `pieces/CELL/FIRST-LAST.json`, after its logs.
"""

import itertools
import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from sim.errors import InputError
from sim.running.episode import Record
from sim.running.experiments.grid import Cell
from sim.storage.log_files import Parts, Source
from sim.support.files import atomic_write
from sim.support.fingerprint import Fingerprint
from sim.support.names import digest

VERSION = 1


class SavedBatches:
    def __init__(
        self, out: Path, settings: dict[str, Any], cells: Sequence[Cell], kinds: list[str], scratch: Path
    ) -> None:
        self.folder, self.cells, self.kinds, self.scratch = out / "pieces", cells, kinds, scratch
        self._batches: list[dict[int, Path]] = [{} for _ in cells]
        earlier = self._earlier()
        for name, value in settings.items():
            if earlier and earlier["settings"].get(name) != value:
                self._refuse(f"with {name} {earlier['settings'].get(name)}, not {value}")
        self._digests, reaches = dict(earlier.get("cells", {})), dict[int, Fingerprint]()

        def digest_of(thing: Any) -> str:
            return (reaches.get(id(thing)) or reaches.setdefault(id(thing), Fingerprint(thing))).digest

        found = [
            {"model": digest_of(model.model), "parameters": digest_of(model.parameters), "policy": digest_of(policy)}
            for _, model, policy in cells
        ]
        named = {name: value for reach in reaches.values() for name, value in reach.named.items()}
        names = {name: Fingerprint(value, shallow=True).digest for name, value in named.items()}
        changed = [name for name, before in earlier.get("names", {}).items() if names.get(name, before) != before]
        for cell, now in zip(cells, found, strict=True):
            for part, before in self._digests.setdefault(cell.name, now).items():
                if before != now[part]:
                    where = f" at {cell.name}" * bool(cell.labels)
                    self._refuse(f"whose {part}{where} differed" + f" (in {', '.join(changed[:5])})" * bool(changed))
        self._key = digest(json.dumps(settings, sort_keys=True))
        self._content: Any = {"format": "sojourn pieces", "version": VERSION}
        self._content |= {"settings": settings, "cells": self._digests, "names": names}

    def load(self, cell: int) -> Iterator[Record]:
        """A batch that is damaged, or that overlaps another, is left out, and so is done again."""
        done: set[int] = set()
        for path in sorted(self._home(cell).glob("*.json")):
            try:
                rows = json.loads(path.read_bytes())
                numbers = [row["replication"] for row in rows]
            except (ValueError, TypeError, KeyError):
                continue
            if numbers and done.isdisjoint(numbers) and all(_log(path, kind).exists() for kind in self.kinds):
                done.update(numbers)
                self._batches[cell][numbers[0]] = path
                yield from (Record(row, None, None) for row in rows)

    def save(self, cell: int, records: list[Record]) -> None:
        if self._content and records:  # not sooner, so that a first try that fails leaves the folder free
            _write_json(self.folder / "settings.json", self._content)
            self._content = None
        for _, group in itertools.groupby(enumerate(records), lambda pair: pair[1].summary["replication"] - pair[0]):
            unbroken = [record for _, record in group]
            first, last = unbroken[0].summary["replication"], unbroken[-1].summary["replication"]
            path = self._batches[cell][first] = self._home(cell) / f"{first}-{last}.json"
            for kind in self.kinds:
                parts = Parts(self.scratch)
                for record in unbroken:
                    parts.add(getattr(record, kind))
                with atomic_write(_log(path, kind)) as file:
                    parts.to_parquet(file)
            _write_json(path, [record.summary for record in unbroken])

    def log(self, kind: str, replications: int) -> Parts:
        sources = [
            Source(_log(path, kind), cell.labels, replications)
            for cell, batches in zip(self.cells, self._batches, strict=True)
            for first, path in sorted(batches.items())
            if first < replications
        ]
        return Parts(self.scratch, sources)

    def _home(self, cell: int) -> Path:
        """Named by content, so that no batch can be taken for another's, whatever becomes of the settings file."""
        name = self.cells[cell].name
        return self.folder / f"{digest(f'{self._key}{name}{self._digests[name]}'):016x}"

    def _earlier(self) -> dict[str, Any]:
        path = self.folder / "settings.json"
        if not path.exists():
            return {}
        try:
            content = json.loads(path.read_bytes())
            version, earlier = (
                content["version"],
                {part: dict(content[part]) for part in ("settings", "cells", "names")},
            )
        except (ValueError, TypeError, KeyError):
            raise InputError(f"{path} is damaged: delete it, and the batches that fit will still be used") from None
        if version != VERSION:
            raise InputError(f"{path} is from a later Sojourn, with format version {version}")
        return earlier

    def _refuse(self, difference: str) -> None:
        raise InputError(f"{self.folder.parent} holds an experiment {difference}: repeat that, or use another folder")


def _log(batch: Path, kind: str) -> Path:
    return batch.with_suffix(f".{kind}.parquet")


def _write_json(path: Path, content: Any) -> None:
    with atomic_write(path) as file:
        file.write(json.dumps(content, default=lambda number: number.item()).encode())
