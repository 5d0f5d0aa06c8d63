"""Send jobs to another process, where they must give the numbers that they would give here."""

import contextlib
import functools
import io
import linecache
import marshal
import os
import pickle
import sys
import threading
import types
import uuid
from collections.abc import Sequence
from typing import Any, NamedTuple

import cloudpickle

from sim.errors import InputError
from sim.running.job import Batch, Job
from sim.storage.folders import versions
from sim.support.fingerprint import Fingerprint
from sim.support.names import known_names

_one_at_a_time = threading.Lock()  # a Dask worker has threads, which would share a policy and the standard output
_opened: dict[uuid.UUID, list[Job]] = {}
_imported_at: dict[str, int] = {}


class Payload(NamedTuple):
    token: uuid.UUID
    versions: dict[str, str]
    path: list[str]
    surroundings: tuple[str, dict[str, str]] | None  # the folder and the variables, since a local worker is reused
    modules: dict[str, int]  # the user's own, with the times of their files
    sources: dict[str, list[str]]  # for the compiled engine: a worker has no notebook, and may have no script
    jobs: bytes


class Reply(NamedTuple):
    batch: Batch
    names: list[str]  # logs hold only their codes
    printed: str


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, thing: Any) -> Any:
        """cloudpickle drops the file name of a function's code, by which the compiled engine finds its source."""
        if isinstance(thing, types.CodeType):
            return marshal.loads, (marshal.dumps(thing),)
        if isinstance(thing, functools.cached_property):  # it holds a lock
            return functools.cached_property, (thing.func,), {"attrname": thing.attrname}
        return super().reducer_override(thing)


def pack(jobs: list[Job], *, local: bool) -> Payload:
    """A worker imports modules afresh, so what the user has changed in them since, such as a constant, goes along."""
    reach = Fingerprint([(job.model, job.policy) for job in jobs])
    bindings = [(owner, name, getattr(owner, name)) for owner, name in reach.bindings]
    try:
        content = _dumps((jobs, [binding for binding in bindings if _can_be_sent(binding)]))
    except (TypeError, pickle.PicklingError) as error:
        raise InputError(f"workers need a copy of the model and the policy, but {error}") from None
    homes: list[Any] = [owner for owner, _ in reach.bindings if isinstance(owner, types.ModuleType)]
    homes += [sys.modules.get(owner.__module__) for owner, _ in reach.bindings if hasattr(owner, "__module__")]
    files = {home.__name__: getattr(home, "__file__", None) or "" for home in homes if home}
    modules = {name: os.stat(file).st_mtime_ns for name, file in files.items() if os.path.exists(file)}
    path, sources = list(map(os.path.abspath, sys.path)), {file: linecache.getlines(file) for file in reach.files}
    surroundings = (os.getcwd(), dict(os.environ)) if local else None
    return Payload(uuid.uuid4(), versions(), path, surroundings, modules, sources, content)


def work(payload: Payload, job: int, numbers: Sequence[int]) -> Reply:
    with _one_at_a_time, contextlib.redirect_stdout(io.StringIO()) as printed:
        if payload.token not in _opened:  # once, so that its batches share one compiled program
            _opened.clear()
            _opened[payload.token] = _unpack(payload)
        return Reply(_opened[payload.token][job].batch(numbers), known_names(), printed.getvalue())


def _unpack(payload: Payload) -> list[Job]:
    for package, here in versions().items():
        if here.split(".")[:2] != payload.versions[package].split(".")[:2]:
            raise InputError(f"a worker has {package} {here}, not {payload.versions[package]}: its results may differ")
    if payload.surroundings:
        os.chdir(payload.surroundings[0])
        os.environ.update(payload.surroundings[1])
        sys.path[:] = payload.path
    sys.path += [entry for entry in payload.path if entry not in sys.path]
    if any(_imported_at.setdefault(name, stamp) != stamp for name, stamp in payload.modules.items()):
        for name in _imported_at.keys() - {"__main__"}:  # edited since this worker's last job
            sys.modules.pop(name, None)
        _imported_at.update(payload.modules)
    linecache.cache.update({file: (0, None, lines, file) for file, lines in payload.sources.items() if lines})
    try:
        jobs, bindings = pickle.loads(payload.jobs)
    except ImportError as error:
        raise InputError(f"a worker cannot import {error.name}: install it there, or use client.upload_file") from None
    for owner, name, value in bindings:
        if Fingerprint(getattr(owner, name, None), shallow=True).digest != Fingerprint(value, shallow=True).digest:
            setattr(owner, name, value)
    return jobs


def _dumps(thing: Any) -> bytes:
    _Pickler(file := io.BytesIO()).dump(thing)
    return file.getvalue()


def _can_be_sent(binding: tuple[Any, str, Any]) -> bool:
    """Whether it is worth sending, and possible. The worker's own import will open its own files and locks."""
    owner, _, value = binding
    if not isinstance(owner, types.ModuleType) and not _is_importable(owner):
        return False
    try:
        _dumps(value)
    except Exception:
        return False
    return True


def _is_importable(thing: Any) -> bool:
    found: Any = sys.modules.get(thing.__module__) if thing.__module__ != "__main__" else None
    for name in thing.__qualname__.split("."):
        found = getattr(found, name, None)
    return found is thing
