"""A hash of code and of the values that it names, which tells whether something saved came from the same thing."""

import dataclasses
import hashlib
import inspect
import random
import weakref
from collections.abc import Container, Iterator
from typing import Any

import numpy as np

from sim.support.code.dependencies import ATOMS, Opened, Walk
from sim.support.code.origins import is_ours, package_of

GENERATORS = random.Random, np.random.Generator, np.random.BitGenerator, np.random.RandomState


class Fingerprint(Walk):
    """`variables` has the globals and class attributes that were met, by name, with what holds each.

    `caches` has the functions that remember their results.
    """

    def __init__(self, write_only: Container[str] = (), packages: Container[str] = ()) -> None:
        super().__init__(write_only, packages)
        self.variables: list[tuple[Any, str, Any]] = []
        self.caches: list[Any] = []

    def of(self, thing: Any) -> str:
        total = hashlib.blake2b(digest_size=16)
        for label, parts in self.over(thing):
            total.update(f"{label!r}/{parts};".encode(errors="surrogatepass"))
        return total.hexdigest()

    def variable(self, holder: Any, name: str, value: Any) -> None:
        self.variables.append((holder, name, value))

    def collection(self, thing: Any) -> Opened:
        if isinstance(thing, set | frozenset):
            return "set", sorted(repr(item) if type(item) in ATOMS else Shallow().of(item) for item in thing)
        if isinstance(thing, list | tuple) and len(thing) > 100 and ATOMS.issuperset(map(type, thing)):
            return thing, ()
        return super().collection(thing)

    def instance(self, thing: Any) -> Opened:
        cls, package = type(thing), package_of(type(thing).__module__)
        if isinstance(thing, np.ndarray | np.generic):
            content = thing.tolist() if thing.dtype.hasobject else hashlib.sha256(thing.tobytes()).digest()
            return (str(thing.dtype), thing.shape), [content]
        if isinstance(thing, GENERATORS):  # each replication seeds them
            return "generator", [cls, chosen_seed(thing)]
        if isinstance(thing, weakref.WeakKeyDictionary | weakref.WeakValueDictionary | weakref.WeakSet):
            return "cache", ()
        if package == "pandas" and hasattr(thing, "iloc"):  # its layout in memory changes with use
            columns = [column for _, column in thing.items()] if thing.ndim == 2 else [thing]
            labels = [(column.name, str(column.dtype)) for column in columns]
            return labels, map(_values_of, (thing.index, *columns))
        if package == "torch" and hasattr(thing, "detach"):  # its pickle holds an address
            return "tensor", [thing.detach().cpu().numpy()]
        if package == "numba":
            return self._numba(thing)
        if is_ours(thing) and hasattr(thing, "to_dict") and hasattr(getattr(thing, "rule", thing), "to_dict"):
            return "policy", [thing.to_dict()]  # without its working memory
        if is_ours(thing) and dataclasses.is_dataclass(thing):
            # Without what it has cached, and without defaults, so that a later release may add a field.
            values = {field: getattr(thing, field.name) for field in dataclasses.fields(thing)}
            return cls.__qualname__, [(field.name, x) for field, x in values.items() if not _is_default(field, x)]
        if callable(thing) and not is_ours(thing) and inspect.getattr_static(thing, "__wrapped__", None) is not None:
            self.caches += [thing] if hasattr(cls, "cache_clear") else []
            return cls.__qualname__, [cls, thing.__wrapped__]
        try:
            reduced = thing.__reduce_ex__(4)
        except Exception:  # a file, a lock or a connection: it has no value to compare
            return cls.__qualname__, ()
        if isinstance(reduced, str):
            return reduced, ()
        parts = [list(part) if isinstance(part, Iterator) else part for part in reduced]
        if len(parts) > 2 and type(parts[2]) is dict:
            parts[2] = self.read_values(parts[2])
        return "object", [cls, *parts]

    def _numba(self, thing: Any) -> Opened:
        if hasattr(thing, "py_func"):
            return "kernel", [thing.py_func, thing.targetoptions, getattr(thing, "locals", None)]
        return repr(thing), ()


class Shallow(Fingerprint):
    """Of one value, apart from the globals that its code names."""

    def follows_class(self, cls: type) -> bool:
        return False

    def _globals(self, namespace: dict[str, Any], paths: Any) -> list[Any]:
        return []


def chosen_seed(generator: Any) -> str:
    """The seed that the user gave to one of NumPy's generators. Other generators do not keep theirs."""
    sequence = getattr(getattr(generator, "bit_generator", generator), "seed_seq", None)
    if not isinstance(sequence, np.random.SeedSequence):
        return ""
    is_from_the_system = isinstance(sequence.entropy, int) and sequence.entropy >= 2**80  # which gives 128 bits
    return "" if is_from_the_system else f"{np.array(sequence.entropy).tolist()}{sequence.spawn_key}"


def _values_of(column: Any) -> Any:
    """As an array, text or times in a zone would be an object for each row."""
    from pandas.util import hash_pandas_object

    has_objects = column.dtype == object and getattr(column, "nlevels", 1) == 1
    return (column if has_objects else hash_pandas_object(column, index=False)).to_numpy()


def _is_default(field: dataclasses.Field[Any], value: Any) -> bool:
    return type(value) is type(field.default) and Shallow().of(value) == Shallow().of(field.default)
