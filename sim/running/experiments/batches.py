"""The finished batches of an experiment on disk, from which it goes on after a crash.

`pieces/settings.json` says what they are batches of. Each is `pieces/CELL/FIRST-LAST.json`, after its logs.
"""

import itertools
import json
import os
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NoReturn

from sim.errors import InputError
from sim.model.monitors import COLUMN_ENDINGS
from sim.running.episode import Record, is_same_summary
from sim.running.experiments.grid import Cell
from sim.running.isolation.identity import Identity
from sim.running.isolation.inputs import first_changed
from sim.running.job import Batch, Job
from sim.storage.log_files import Parts, Source, is_readable
from sim.storage.saving import may_overwrite, versions
from sim.support.files import atomic_write, checksum_of
from sim.support.names import digest

VERSION = 2


class SavedBatches:
    def __init__(
        self,
        out: Path,
        settings: dict[str, Any],
        cells: Sequence[Cell],
        jobs: Sequence[Job],
        scratch: Path,
        whole: str = "an experiment",
        is_piloted: bool = False,
    ) -> None:
        settings = settings | {package: ".".join(version.split(".")[:2]) for package, version in versions().items()}
        self._whole, self._is_piloted = whole, is_piloted
        self.folder, self.cells, self.kinds, self.scratch = out / "pieces", cells, settings["log"], scratch
        self._settings, self._batches = settings, [dict[int, Path]() for _ in cells]
        identity = Identity(jobs[0].model, jobs[0].collectors or ())
        self._fingerprints = {
            cell.name: {
                "model": identity.of((cell.model.func, cell.model.args)),
                "parameters": identity.of(identity.read_values(cell.model.keywords)),
                "policy": identity.of(cell.policy),
            }
            for cell in cells
        }
        self._names, self._inputs = identity.names(), identity.inputs(out)
        self._is_described, self._outdated = False, list[Path]()
        if may_overwrite(out):  # even if all seems the same: the user may know of a change that cannot be seen
            self._outdated = [*self.folder.glob("[0-9a-f]" * 16)]
        else:
            self._check(self._earlier(), jobs)

    def load(self, cell: int) -> Iterator[Record]:
        """A batch that is damaged, or that overlaps another, is left out, and so is done again."""
        done: set[int] = set()
        for path in [] if self._outdated else sorted(self._home(cell).glob("*.json")):
            content = _read_batch(path)
            numbers = [row["replication"] for row in content["rows"]] if content else []
            if numbers and done.isdisjoint(numbers) and content["logs"] == self._checksums(path):
                done.update(numbers)
                self._batches[cell][numbers[0]] = path
                yield from (Record(row, None, None) for row in content["rows"])

    def save(self, cell: int, batch: Batch) -> None:
        inputs = self._inputs.add(batch.inputs)
        if batch.records:  # not sooner, so that a first try that fails leaves the folder as it was
            self._describe()
        by_offset = itertools.groupby(enumerate(batch.records), lambda pair: pair[1].summary["replication"] - pair[0])
        for _, group in by_offset:
            unbroken = [record for _, record in group]
            first, last = unbroken[0].summary["replication"], unbroken[-1].summary["replication"]
            path = self._batches[cell][first] = self._home(cell) / f"{first}-{last}.json"
            for kind in self.kinds:
                parts = Parts(self.scratch)
                for record in unbroken:
                    parts.add(getattr(record, kind))
                with atomic_write(_log(path, kind)) as file:
                    parts.to_parquet(file)
            self._write_batch(path, [record.summary for record in unbroken], inputs)

    def log(self, kind: str, replications: int) -> Parts:
        sources = [
            Source(_log(path, kind), cell.labels, replications)
            for cell, batches in zip(self.cells, self._batches, strict=True)
            for first, path in sorted(batches.items())
            if first < replications
        ]
        return Parts(self.scratch, sources)

    def _check(self, earlier: dict[str, Any], jobs: Sequence[Job]) -> None:
        for name, value in ({"warm_up": None} | self._settings).items() if earlier else ():
            if earlier["settings"].get(name) != value and not (earlier["version"] == 1 and name == "sojourn"):
                self._refuse(f"with {name} {earlier['settings'].get(name)}, not {value}")
        if earlier.get("version") == 1:
            self._migrate(earlier, jobs)
            return
        changed = [name for name, before in earlier.get("names", {}).items() if self._names.get(name, before) != before]
        for cell in self.cells:
            for part, before in earlier.get("cells", {}).get(cell.name, {}).items():
                if before != self._fingerprints[cell.name].get(part):
                    where = f" at {cell.name}" * bool(cell.labels)
                    self._refuse(f"whose {part}{where} differed" + f" (in {', '.join(changed[:5])})" * bool(changed))
        paths = (path for cell in range(len(self.cells)) for path in self._home(cell).glob("*.json"))
        for inputs in {tuple(content["inputs"].items()) for content in map(_read_batch, paths) if content}:
            if changed_input := first_changed(dict(inputs)):
                self._refuse(f"from before the {changed_input} changed")
        self._fingerprints = earlier.get("cells", {}) | self._fingerprints

    def _migrate(self, earlier: dict[str, Any], jobs: Sequence[Job]) -> None:
        """Version 1 does not say all that its batches depend on, so the last of each cell's has to repeat."""
        kept = []
        for number, (cell, job) in enumerate(zip(self.cells, jobs, strict=True)):
            home = self.folder / _home_name(earlier["settings"], cell.name, earlier["cells"].get(cell.name))
            if batches := {path: rows for path in home.glob("*.json") if (rows := _read_rows(path))}:
                last = max((rows[-1] for rows in batches.values()), key=lambda row: row["replication"])
                again = job.batch([last["replication"]])
                unwatched = [name for name in last if not name.endswith(COLUMN_ENDINGS)]
                if not again.records or not is_same_summary(again.records[0].summary, last, unwatched):
                    self._refuse("from an earlier Sojourn, whose results this model and this Sojourn do not repeat")
                self._inputs.add(again.inputs)
                self._outdated.append(home)
                if is_same_summary(
                    again.records[0].summary, last
                ):  # monitors now report more, so theirs are done again
                    kept += [(path, self._home(number) / path.name, rows) for path, rows in batches.items()]
        for old, new, rows in kept:
            new.parent.mkdir(exist_ok=True)
            if all(is_readable(_log(old, kind)) for kind in self.kinds):
                for kind in self.kinds:
                    shutil.copyfile(_log(old, kind), _log(new, kind))
                self._write_batch(new, rows, self._inputs.digests)
        self._describe()

    def _describe(self) -> None:
        if not self._is_described:
            content = {"settings": self._settings, "cells": self._fingerprints, "names": self._names}
            content |= {"pilot": {"warm_up": self._settings.get("warm_up", 0.0)}} if self._is_piloted else {}
            _write_json(self.folder / "settings.json", {"format": "sojourn pieces", "version": VERSION, **content})
            while self._outdated:
                shutil.rmtree(self._outdated.pop())
            self._is_described = True

    def _write_batch(self, path: Path, rows: list[dict[str, Any]], inputs: dict[str, Any]) -> None:
        content = {"rows": rows, "inputs": inputs, "logs": self._checksums(path)}
        _write_json(path, content | {"checksum": digest(_text(content))})

    def _checksums(self, batch: Path) -> dict[str, int | None]:
        return {kind: checksum_of(log) if (log := _log(batch, kind)).exists() else None for kind in self.kinds}

    def _home(self, cell: int) -> Path:
        name = self.cells[cell].name
        return self.folder / _home_name(self._settings, name, self._fingerprints[name])

    def _earlier(self) -> dict[str, Any]:
        path = self.folder / "settings.json"
        if not path.exists():
            return {}
        try:
            content = json.loads(path.read_bytes())
            earlier: Any = {part: dict(content[part]) for part in ("settings", "cells", "names")}
            earlier["version"] = int(content["version"])
        except (ValueError, TypeError, KeyError):
            raise InputError(f"{path} is damaged: delete it, and the batches that fit will still be used") from None
        if earlier["version"] > VERSION:
            raise InputError(f"{path} is from a later Sojourn, with format version {earlier['version']}")
        return dict(earlier)

    def _refuse(self, difference: str) -> NoReturn:
        raise InputError(
            f"{self.folder.parent} holds {self._whole} {difference}: repeat that, use another folder, or pass "
            "overwrite=True (--overwrite)"
        )


def piloted_warm_up(out: str | os.PathLike[str]) -> float | None:
    """That of the batches in this folder, if a pilot chose it. Other designs would lead a new pilot to another."""
    try:
        return float(json.loads((Path(out) / "pieces" / "settings.json").read_bytes())["pilot"]["warm_up"])
    except (OSError, ValueError, TypeError, KeyError):
        return None


def _home_name(settings: dict[str, Any], cell: str, fingerprints: Any) -> str:
    """Named by content, so that no batch can be taken for another's, whatever becomes of the settings file."""
    return f"{digest(f'{digest(json.dumps(settings, sort_keys=True))}{cell}{fingerprints}'):016x}"


def _read_batch(path: Path) -> Any:
    """Its content, or None if it is damaged."""
    try:
        content = json.loads(path.read_bytes())
        return content if content.pop("checksum") == digest(_text(content)) else None
    except (ValueError, TypeError, KeyError, AttributeError):
        return None


def _read_rows(path: Path) -> list[dict[str, Any]]:
    """Those of a batch of version 1."""
    try:
        return [row for row in json.loads(path.read_bytes()) if row["replication"] >= 0]
    except (ValueError, TypeError, KeyError):
        return []


def _log(batch: Path, kind: str) -> Path:
    return batch.with_suffix(f".{kind}.parquet")


def _text(content: Any) -> str:
    return json.dumps(content, default=lambda number: number.item())


def _write_json(path: Path, content: Any) -> None:
    with atomic_write(path) as file:
        file.write(_text(content).encode())
