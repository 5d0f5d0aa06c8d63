"""Send jobs to another process, where they must give the numbers that they would give here."""

import contextlib
import enum
import functools
import inspect
import io
import itertools
import linecache
import marshal
import os
import pickle
import random
import sys
import threading
import types
import uuid
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import cloudpickle
import numpy as np

from sim.errors import InputError
from sim.running.isolation.memory import state_of_count
from sim.running.job import Batch, Job
from sim.storage.saving import versions
from sim.support.code.dependencies import ATOMS, MISSING
from sim.support.code.fingerprint import Fingerprint, Shallow
from sim.support.code.neighbours import current_folder, import_from
from sim.support.names import known_names

Variable = tuple[Any, str, Any]  # a module, a class or a function, with the name and the value of an attribute

_GLOBAL_GENERATORS = [(random, "_inst", vars(random)["_inst"]), (np.random.mtrand, "_rand", np.random.mtrand._rand)]
_one_at_a_time = threading.Lock()  # a Dask worker has threads, which would share a policy and the standard output
_opened: dict[uuid.UUID, list[Job]] = {}
_imported_at: dict[str, int] = {}
_SET_BY_JOBLIB = "_THREADS", "ENABLE_IPC"


class Payload(NamedTuple):
    token: uuid.UUID
    versions: dict[str, str]
    path: list[str]
    model_folder: str | None  # whose files come first in one another's imports
    surroundings: tuple[str, dict[str, str]] | None  # the folder and the variables, since a local worker is reused
    modules: dict[str, int]  # the user's own, with the times of their files
    sources: dict[str, list[str]]  # for the compiled engine: a worker has no notebook, and may have no script
    content: bytes  # the variables, and then the jobs, which may hold parts of them


class Reply(NamedTuple):
    batch: Batch
    names: list[str]  # logs hold only their codes
    printed: str


class _Pickler(cloudpickle.Pickler):
    """What a worker has under a name is sent as that name, so that it stays one object."""

    def send(self, thing: Any, by_name: Sequence[Variable] = ()) -> None:
        self._names = {id(value): (owner, name) for owner, name, value in by_name if type(value) not in ATOMS}
        self.dump(thing)

    def persistent_id(self, thing: Any) -> Any:
        return self._names.get(id(thing))

    def reducer_override(self, thing: Any) -> Any:
        """cloudpickle drops the file name of a function's code, by which the compiled engine finds its source."""
        if isinstance(thing, types.CodeType):
            return marshal.loads, (marshal.dumps(thing),)
        if type(thing) is itertools.count:  # which Python 3.14 does not pickle
            return itertools.count, state_of_count(thing)
        if isinstance(thing, functools.cached_property):  # it holds a lock
            return functools.cached_property, (thing.func,), {"attrname": thing.attrname}
        if hasattr(type(thing), "cache_clear") and hasattr(thing, "__wrapped__") and not _is_importable(thing):
            return _cached, (thing.__wrapped__, thing.cache_parameters())
        return super().reducer_override(thing)


def _cached(function: Any, parameters: dict[str, Any]) -> Any:
    return functools.lru_cache(**parameters)(function)


class _Unpickler(pickle.Unpickler):
    def persistent_load(self, name: tuple[Any, str]) -> Any:
        return getattr(*name)


def pack(jobs: list[Job], *, local: bool) -> Payload:
    """A worker imports modules afresh, so what the user has changed in them since, such as a constant, goes along."""
    walk = Fingerprint()
    walk.of([(job.model, job.policy) for job in jobs])
    variables = [variable for variable in _variables(walk) if _can_be_sent(variable)]
    shared = [(owner, name, value) for owner, name, value in variables if not callable(value) and name[:2] != "__"]
    caches = list(filter(_is_importable, walk.caches))
    pickler = _Pickler(content := io.BytesIO())
    try:
        pickler.send((variables, _fingerprints(variables, jobs, shared), caches), _GLOBAL_GENERATORS)
        pickler.send(jobs, [*_GLOBAL_GENERATORS, *shared])
    except (TypeError, pickle.PicklingError) as error:
        raise InputError(f"workers need a copy of the model and the policy, but {error}") from None
    homes = [sys.modules.get(getattr(owner, "__module__", owner.__name__)) for owner, _, _ in _variables(walk)]
    files = {home.__name__: getattr(home, "__file__", None) or "" for home in homes if home}
    modules = {name: os.stat(file).st_mtime_ns for name, file in files.items() if os.path.exists(file)}
    sources = {file: linecache.getlines(file) for file in {each.__code__.co_filename for each in walk.functions}}
    surroundings = (os.getcwd(), dict(os.environ)) if local else None
    path = list(map(os.path.abspath, sys.path))
    return Payload(uuid.uuid4(), versions(), path, current_folder(), surroundings, modules, sources, content.getvalue())


def _fingerprints(variables: list[Variable], jobs: list[Job], shared: list[Variable]) -> list[str | None]:
    """A worker keeps its own value if that has this fingerprint. Values with a part in common must all be replaced."""
    walks, rest = [Shallow() for _ in variables], Fingerprint()
    fingerprints = [walk.of(value) for walk, (_, _, value) in zip(walks, variables, strict=True)]
    rest.leave_out(value for _, _, value in shared)
    rest.of([(job.model, job.policy) for job in jobs])
    holders = Counter(id(part) for walk in (*walks, rest) for part in walk.objects())
    return [
        None if not inspect.isfunction(value) and any(holders[id(part)] > 1 for part in walk.objects()) else fingerprint
        for walk, (_, _, value), fingerprint in zip(walks, variables, fingerprints, strict=True)
    ]


def _variables(walk: Fingerprint) -> Iterator[Variable]:
    for holder, name, value in {(id(found[0]), found[1]): found for found in walk.variables}.values():
        home = sys.modules.get(holder.get("__name__", "")) if isinstance(holder, dict) else None
        if home and vars(home) is holder and home.__name__ != "__main__":
            yield from [] if value is MISSING or isinstance(value, types.ModuleType) else [(home, name, value)]
        elif isinstance(holder, type) and not issubclass(holder, enum.Enum) and not hasattr(value, "__get__"):
            yield holder, name, value
    for function in walk.functions:
        yield from ((function, name, getattr(function, name)) for name in ("__code__", "__defaults__", *vars(function)))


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
        for name in os.environ.keys() - payload.surroundings[1].keys():  # unset since this worker started
            if not name.endswith(_SET_BY_JOBLIB):
                del os.environ[name]
        os.environ.update(payload.surroundings[1])
        sys.path[:] = payload.path
    sys.path += [entry for entry in payload.path if entry not in sys.path]
    import_from(payload.model_folder)
    if any(_imported_at.setdefault(name, stamp) != stamp for name, stamp in payload.modules.items()):
        for name in _imported_at.keys() - {"__main__"}:  # edited since this worker's last job
            sys.modules.pop(name, None)
        _imported_at.update(payload.modules)
    linecache.cache.update({file: (0, None, lines, file) for file, lines in payload.sources.items() if lines})
    try:
        variables, fingerprints, caches = (unpickler := _Unpickler(io.BytesIO(payload.content))).load()
        for cache in caches:  # of this worker's last job
            cache.cache_clear()
        for (owner, name, value), fingerprint in zip(variables, fingerprints, strict=True):
            if fingerprint is None or Shallow().of(getattr(owner, name, None)) != fingerprint:
                setattr(owner, name, value)
        return list(unpickler.load())
    except ImportError as error:
        raise InputError(f"a worker cannot import {error.name}: install it there, or use client.upload_file") from None


def _can_be_sent(variable: Variable) -> bool:
    """Whether it is worth sending, and possible. The worker's own import will open its own files and locks."""
    owner, _, value = variable
    if not isinstance(owner, types.ModuleType) and not _is_importable(owner):
        return False
    try:
        _Pickler(io.BytesIO()).send(value)
    except Exception:
        return False
    return True


def _is_importable(thing: Any) -> bool:
    found: Any = sys.modules.get(thing.__module__) if thing.__module__ != "__main__" else None
    for name in thing.__qualname__.split("."):
        found = getattr(found, name, None)
    return found is thing
