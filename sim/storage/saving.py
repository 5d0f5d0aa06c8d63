"""Write to a run folder, one process at a time, and replace nothing but the same model's own results."""

import contextlib
import contextvars
import functools
import importlib.metadata
import json
import os
import platform
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from sim.errors import InputError
from sim.storage.description import identity_of
from sim.support.files import atomic_write, checksum_of

FOLDER_VERSION = 1
MAX_DESCRIPTION_BYTES = 256 * 2**20
REPORT_FILE, POLICY_FILE, LOCK_FILE = "report.html", "policy.npz", ".sojourn.lock"

_OUR_PAGE = b"content=\"default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'"
_ADVICE = "use another folder, or pass overwrite=True (--overwrite)"
_claimed: contextvars.ContextVar[Mapping[Path, bool]] = contextvars.ContextVar("claimed")  # whether to overwrite


@contextlib.contextmanager
def claim_folder(folder: str | os.PathLike[str], *, overwrite: bool = False) -> Iterator[None]:
    """Keep other processes from saving in `folder`. With `overwrite`, what is saved meanwhile may replace anything."""
    path, claimed = Path(folder).resolve(), _claimed.get({})
    with contextlib.ExitStack() as stack:
        if path not in claimed:
            stack.enter_context(_locked(Path(folder)))
        stack.callback(_claimed.reset, _claimed.set({**claimed, path: overwrite or claimed.get(path, False)}))
        yield


def may_overwrite(folder: str | os.PathLike[str]) -> bool:
    return _claimed.get({}).get(Path(folder).resolve(), False)


def prepare_folder(folder: str | os.PathLike[str], kind: str, frames: Iterable[str], whose: Any = None) -> None:
    """Make the folder, or refuse it now, before long work, if saving would spoil what it holds.

    `frames` may also name other files, with their endings. `whose` is the model, or the description to be saved.
    """
    description = identity_of(whose, folder) if callable(whose) else whose
    path, files = Path(folder), {_file_of(name) for name in frames}
    path.mkdir(parents=True, exist_ok=True)
    if may_overwrite(path):
        return
    for other in path.glob("*.json"):
        if other.stem != kind and (shared := files & _files_of(description_in(path, other.stem) or {}, path)):
            raise InputError(f"{folder} holds a saved {other.stem}, whose {min(shared)} would be lost: {_ADVICE}")
    earlier = description_in(path, kind)
    if earlier and description and not _is_same_model(earlier, description):
        owner = earlier.get("source") or earlier.get("model") or earlier.get("scenario") or "another model"
        raise InputError(f"{folder} holds the {kind} of {owner}, which would be lost: {_ADVICE}")
    for name in sorted(files - _files_of(earlier, path) if earlier else files | {f"{kind}.json"}):
        if (path / name).exists():
            raise InputError(f"{path / name} is not part of a saved {kind}, and would be lost: {_ADVICE}")


@contextlib.contextmanager
def scratch_in(folder: str | os.PathLike[str]) -> Iterator[Path]:
    """For the parts of a log. The system's temporary folder may be memory, so it will not do."""
    with tempfile.TemporaryDirectory(".scratch", ".sojourn-", Path(folder).absolute(), True) as name:
        yield Path(name)


def replace_folder(
    folder: Path, kind: str, description: dict[str, Any], frames: dict[str, Any]
) -> tuple[Path, dict[str, Any]]:
    """Save, and then remove whatever of the earlier results would pass for a part of these."""
    earlier = description_in(folder, kind) or {}
    outdated = _files_of(earlier, folder) - {_file_of(name) for name in [*frames, *description.get("files", ())]}
    if POLICY_FILE in outdated and (_is_same_model(earlier, description) or kind == "training"):
        outdated.remove(POLICY_FILE)  # it is still a policy for this model
        description = description | {"files": [*description.get("files", ()), POLICY_FILE]}
    saved = write_folder(folder, kind, description, frames, [])
    for name in outdated:
        (folder / name).unlink(missing_ok=True)
    for other in folder.glob("*.json"):  # only `overwrite` gets this far with another's frames
        if other.stem != kind and frames.keys() & (description_in(folder, other.stem) or {}).get("frames", ()):
            other.unlink()
    with contextlib.suppress(OSError), (folder / REPORT_FILE).open("rb") as page:
        if (earlier or may_overwrite(folder)) and _OUR_PAGE in page.read(2**14):
            (folder / REPORT_FILE).unlink()
    return saved


def write_folder(
    folder: Path, kind: str, description: dict[str, Any], frames: dict[str, Any], kept: list[str]
) -> tuple[Path, dict[str, Any]]:
    """No file takes its place until all have been written, so a full disk leaves an earlier run whole."""
    checksums = {name: number for name, number in description.get("checksums", {}).items() if name in kept}
    with contextlib.ExitStack() as files:
        described = files.enter_context(atomic_write(folder / f"{kind}.json"))
        for name, frame in frames.items():
            file = files.enter_context(atomic_write(folder / f"{name}.parquet"))
            frame.to_parquet(file, **({"index": False} if hasattr(frame, "index") else {}))
            file.flush()
            checksums[name] = checksum_of(file.name)
        content = {"format": f"sojourn {kind}", "version": FOLDER_VERSION, **description, "versions": versions()}
        content |= {"frames": list(dict.fromkeys([*kept, *frames])), "checksums": checksums}
        described.write((text := json.dumps(content, indent=2, default=repr)).encode() + b"\n")
        described.flush()
    return folder / f"{kind}.json", json.loads(text)


def description_in(folder: Path, kind: str) -> dict[str, Any] | None:
    """The content of `KIND.json`, if that is one of ours."""
    path = folder / f"{kind}.json"
    try:
        content = json.loads(path.read_bytes()) if path.stat().st_size <= MAX_DESCRIPTION_BYTES else None
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError, ValueError, RecursionError):
        return None
    return content if isinstance(content, dict) and content.get("format") == f"sojourn {kind}" else None


@functools.cache
def versions() -> dict[str, str]:
    found = {package: importlib.metadata.version(package) for package in ("sojourn", "simpy", "numpy", "numba")}
    return {"python": platform.python_version(), **found}


@contextlib.contextmanager
def _locked(folder: Path) -> Iterator[None]:
    import filelock

    is_new = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(folder.absolute() / LOCK_FILE, blocking=False)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise InputError(f"another run is saving in {folder}: wait for it to end, or use another folder") from None
    try:
        for abandoned in folder.glob(".sojourn-*.scratch"):  # by a run that was killed
            shutil.rmtree(abandoned, ignore_errors=True)
        yield
    finally:
        with contextlib.suppress(OSError):
            os.unlink(lock.lock_file)
            if is_new:
                folder.rmdir()  # if nothing was saved
        lock.release()


def _is_same_model(earlier: Mapping[str, Any], later: Mapping[str, Any]) -> bool:
    if "source" in earlier and "source" in later:
        return bool(earlier["source"] == later["source"])
    if earlier.get("scenario") or later.get("scenario"):
        return earlier.get("scenario") == later.get("scenario")
    return len({str(own.get("model", "")).rpartition(":")[2] for own in (earlier, later)}) == 1


def _file_of(name: str) -> str:
    return name if name.endswith((".npz", ".json", ".html")) else f"{name}.parquet"


def _files_of(description: Mapping[str, Any], folder: Path) -> set[str]:
    """The earliest descriptions do not list their frames. A name from a file never leads out of its folder."""
    if not description:
        return set()
    frames = description.get("frames", [path.stem for path in folder.glob("*.parquet")])
    has_policy = description.get("train") or description["format"] == "sojourn training"
    names = [*frames, *description.get("files", ()), *([POLICY_FILE] if has_policy else [])]
    return {Path(_file_of(str(name))).name for name in names}
