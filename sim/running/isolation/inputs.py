"""The files and environment variables that a model reads, so that saved results are not used once one has changed."""

import contextlib
import contextvars
import functools
import hashlib
import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from sim.support import code_cache
from sim.support.code.origins import is_users
from sim.support.patches import Patch

READ, WRITTEN, LISTED, VARIABLE = "file", "output", "folder", "environment variable"

Input = tuple[str, str]  # one of those four, and a name

_CODE = (".py", ".pyc", ".so", ".pyd")
_SYSTEM = ("/proc/", "/sys/", "/dev/", "/etc/", "/usr/lib/", "/usr/share/")
_used: contextvars.ContextVar[set[Input] | None] = contextvars.ContextVar("inputs", default=None)


@contextlib.contextmanager
def noting_inputs(used: set[Input]) -> Iterator[None]:
    _listen()
    token = _used.set(used)
    try:
        with _VARIABLES, _STATUS, _parquet_patch() if "pyarrow" in sys.modules else contextlib.nullcontext():
            yield
    finally:
        _used.reset(token)


class Inputs:
    """`digests` has each input's content as it was first seen. What the model writes is no input."""

    def __init__(self, out: str | os.PathLike[str], named: Iterable[str] = ()) -> None:
        self.digests: dict[str, str | None] = {}
        self._out, self._written = os.path.abspath(out), set[str]()
        # Libraries such as Arrow and HDF5 open files without Python, so a name in the code has to be enough.
        self._only_named = {path: _stamp(path) for path in map(_short, named) if os.path.isfile(path)}
        self.add([(READ, path) for path in self._only_named], opened=False)

    def add(self, used: Iterable[Input], *, opened: bool = True) -> dict[str, str | None]:
        for kind, name in used:
            name = name if kind == VARIABLE else _short(name)
            if kind == WRITTEN:
                self._written.add(name)
            elif kind == VARIABLE or not self._is_own(name):
                self.digests.setdefault(key := f"{kind} {name}", self.digests.get(key) or _digest(kind, name))
            if opened:
                self._only_named.pop(name, None)
        self._written |= {path for path, stamp in self._only_named.items() if _stamp(path) != stamp}
        for name in self._written:
            self.digests.pop(f"{READ} {name}", None)
        return self.digests

    def _is_own(self, path: str) -> bool:
        full = os.path.abspath(path)
        return full == self._out or (full.startswith(self._out + os.sep) and f"{os.sep}.sojourn" in full)


def first_changed(digests: Mapping[str, str | None]) -> str | None:
    """The first of these inputs that is no longer as it was."""
    for key, before in digests.items():
        kind = next(kind for kind in (READ, LISTED, VARIABLE) if key.startswith(kind))
        if _digest(kind, key.removeprefix(f"{kind} ")) != before:
            return key
    return None


def _digest(kind: str, name: str) -> str | None:
    try:
        if kind == READ:
            return _file_digest(os.path.abspath(name), _stamp(name)) if os.path.isfile(name) else None
        content = sorted(os.listdir(name)) if kind == LISTED else os.environ[name]
    except (OSError, KeyError):
        return None
    return hashlib.sha256(ascii(content).encode()).hexdigest()


@functools.lru_cache(4096)
def _file_digest(path: str, stamp: object) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _stamp(path: str) -> object:
    with contextlib.suppress(OSError):
        status = os.stat(path)
        return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino
    return None


def _short(path: str) -> str:
    """From the working folder, if it is inside, so that a project may be moved or copied."""
    return os.path.abspath(path).removeprefix(os.getcwd() + os.sep)


@functools.cache
def _listen() -> None:
    sys.addaudithook(_audit)


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event not in ("open", "sqlite3.connect", "os.listdir", "os.scandir") or (used := _used.get()) is None:
        return
    if isinstance(arguments[0], int):
        return
    path = os.path.abspath(os.fsdecode(arguments[0] or "."))
    if event.startswith("os."):
        used.update([(LISTED, path)] if _is_asked_by_user(through=("glob", "pathlib", "os")) else [])
    elif _is_data(path):
        writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_TRUNC | os.O_APPEND | os.O_EXCL)
        used.add((WRITTEN if writes else READ, path))


def _is_data(path: str) -> bool:
    return not path.endswith(_CODE) and not path.startswith((*_SYSTEM, str(code_cache.folder()))) and is_users(path)


def _is_asked_by_user(through: tuple[str, ...]) -> bool:
    """Libraries look at folders and variables for reasons that have nothing to do with the model."""
    caller: Any = sys._getframe(2)
    while caller and caller.f_globals.get("__name__", "").partition(".")[0] in through:
        caller = caller.f_back
    return bool(caller) and is_users(caller.f_code.co_filename)


def _noting(get: Any) -> Any:
    def __getitem__(variables: Any, name: Any) -> Any:
        if (used := _used.get()) is not None and _is_asked_by_user(through=("os", "collections", "_collections_abc")):
            used.add((VARIABLE, os.fsdecode(name)))
        return get(variables, name)

    return __getitem__


def _noting_status(stat: Any) -> Any:
    """A model may read a file only if it is there."""

    def noting(path: Any, **options: Any) -> Any:
        if (used := _used.get()) is not None and _is_asked_by_user(through=("genericpath", "pathlib")):
            used.update((READ, file) for file in _data_at(path))
        return stat(path, **options)

    return noting


def _noting_table(read: Any) -> Any:
    """Arrow opens Parquet files for pandas without Python, so there is no audit event."""

    def noting(source: Any, *arguments: Any, **options: Any) -> Any:
        if (used := _used.get()) is not None:
            for path in _data_at(source):
                used.add((READ, path))
                for folder, _, names in os.walk(path):
                    used.update([(LISTED, folder), *((READ, os.path.join(folder, name)) for name in names)])
        return read(source, *arguments, **options)

    return noting


def _data_at(path: Any) -> list[str]:
    return list(filter(_is_data, [os.path.abspath(path)])) if isinstance(path, str | os.PathLike) else []


@functools.cache
def _parquet_patch() -> Patch:
    import pyarrow.parquet

    return Patch(pyarrow.parquet, "read_table", _noting_table)


_VARIABLES, _STATUS = Patch(type(os.environ), "__getitem__", _noting), Patch(os, "stat", _noting_status)
