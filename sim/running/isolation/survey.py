"""Find what a model and its policies hold that an episode could change."""

import array
import dataclasses
import dis
import functools
import io
import itertools
import random
import sys
import threading
import types
from collections import deque
from collections.abc import Container, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import simpy

from sim.support.code.dependencies import ATOMS, MISSING, Opened, Walk, codes_in, packages_of
from sim.support.code.fingerprint import GENERATORS
from sim.support.code.origins import is_ours, package_of
from sim.support.decorators import Kernel

GLOBAL_GENERATORS: list[Any] = [vars(random)["_inst"], np.random.mtrand._rand]
COLLECTIONS = list, deque, set, dict, bytearray, array.array

# Their objects stand for things outside the model, such as a window or a connection, or reset themselves.
_OUTSIDE = {"matplotlib", "distributed", "rich", "tqdm", "IPython", "ipywidgets", "_pytest", "gymnasium", "numba"}
_PLAIN_IN_THE_STANDARD_LIBRARY = {"types", "argparse", "collections", "queue"}
_HANDLES = io.IOBase, threading.Thread, type(threading.Lock()), type(threading.RLock())


class Variable(NamedTuple):
    """`holder` is a dict, a closure's cell, or anything with attributes."""

    holder: Any
    name: Any

    def read(self) -> Any:
        if isinstance(self.holder, dict):
            return self.holder.get(self.name, MISSING)
        if isinstance(self.holder, type):
            return vars(self.holder).get(self.name, MISSING)
        try:
            return getattr(self.holder, "cell_contents" if isinstance(self.holder, types.CellType) else self.name)
        except (AttributeError, ValueError):
            return MISSING

    def write(self, value: Any) -> None:
        """Past any `__setattr__` of the user's."""
        holder: Any = self.holder
        owner: Any = dict if isinstance(holder, dict) else type if isinstance(holder, type) else object
        name = "cell_contents" if isinstance(holder, types.CellType) else self.name
        if value is MISSING:
            (dict.pop if owner is dict else owner.__delattr__)(holder, name)
        else:
            (dict.__setitem__ if owner is dict else owner.__setattr__)(holder, name, value)


class _Ours(NamedTuple):
    """A part of one of Sojourn's own objects. Those look after their own memory, but may hold things of the user's."""

    thing: Any


class Survey(Walk):
    """The objects that have `attributes`, the `collections`, `arrays` and `frames`, and so on, in a fixed order."""

    def __init__(self, model: Any, others: Iterable[Any], write_only: Container[str], learners: Iterable[Any]) -> None:
        super().__init__(write_only, packages_of(model))
        self.libraries: set[str] = set()
        self.variables: dict[tuple[int, str], Variable]
        self._gather(learners)  # and forget: what they share with the model is theirs to change
        shared = self.variables
        self._gather([model, *others])
        self.variables = {key: variable for key, variable in self.variables.items() if key not in shared}

    def _gather(self, roots: Iterable[Any]) -> None:
        self.variables = {}
        self.attributes: list[Any] = []
        self.collections: list[Any] = []
        self.arrays: list[np.ndarray] = []
        self.frames: list[Any] = []
        self.generators: list[Any] = []
        self.iterators: list[Any] = []
        self.environments: list[simpy.Environment] = []
        self.caches: list[Any] = []
        self.seed_sequences: list[np.random.SeedSequence] = []
        self.files: list[io.IOBase] = []
        self.has_kernels = False  # of the user's
        for root in roots:
            deque(self.over(_Ours(root) if is_ours(root) else root), 0)

    @functools.cached_property
    def names(self) -> set[str]:
        """All the globals and attributes that the user's code mentions."""
        return {name for code in self._codes() for name in code.co_names}

    @property
    def keywords(self) -> set[Any]:
        """The names by which the user's code passes arguments, among other constants."""
        return {name for code in self._codes() for names in code.co_consts if type(names) is tuple for name in names}

    @property
    def has_streams(self) -> bool:
        """Whether the code uses `env.stream`, and not just something like `patient.stream`."""
        codes = (code for code in self._codes() if "stream" in code.co_names)
        return any(
            step.opname == "LOAD_METHOD" or "NULL" in step.argrepr or owner.argval == "env"
            for code in codes
            for owner, step in itertools.pairwise(dis.get_instructions(code))
            if step.argval == "stream" and step.opname in ("LOAD_ATTR", "LOAD_METHOD")
        )

    @property
    def uses_global_generators(self) -> bool:
        return "random" in self.libraries or bool(self.names & {"random", "rvs", "sample", "resample"})

    def _codes(self) -> Iterator[types.CodeType]:
        return (code for function in self.functions for code in codes_in(function.__code__))

    def _open(self, thing: Any) -> Opened:
        self._is_users: bool = type(thing) is not _Ours
        label, parts = super()._open(thing if self._is_users else thing.thing)
        parts = [part for part in parts if type(part) not in ATOMS]
        return label, parts if self._is_users else map(_Ours, parts)

    def function(self, function: types.FunctionType) -> Opened:
        self.libraries.add(package_of(function.__module__))
        self._is_users = self.follows(function.__module__, function.__code__.co_filename)
        if self._is_users:
            self.variable(function, "__defaults__", function.__defaults__)
        return super().function(function)

    def _class(self, cls: type) -> Opened:
        if self.follows_class(cls):
            self._is_users = True
            self.attributes.append(cls)
        return super()._class(cls)

    def variable(self, holder: Any, name: str, value: Any) -> None:
        self.libraries.update([package_of(value.__name__)] if isinstance(value, types.ModuleType) else [])
        if self._is_users:
            self.variables[id(holder), name] = Variable(holder, name)

    def arguments(self, keywords: dict[str, Any]) -> Iterable[Any]:
        return self._variables(keywords, keywords)

    def collection(self, thing: Any) -> Opened:
        if self._is_users and isinstance(thing, COLLECTIONS):
            self.collections.append(thing)
        parts = [*thing, *thing.values()] if isinstance(thing, Mapping) else thing
        return None, () if ATOMS.issuperset(map(type, parts)) else parts

    def instance(self, thing: Any) -> Opened:
        cls, package = type(thing), package_of(type(thing).__module__)
        self.libraries.add(package)
        if isinstance(thing, types.BuiltinMethodType | types.MethodWrapperType):
            return None, [] if isinstance(thing.__self__, types.ModuleType) else [thing.__self__]
        if hasattr(cls, "cache_clear") and hasattr(thing, "__wrapped__"):
            self.caches.append(thing)
            return None, [thing.__wrapped__]
        if cls is Kernel or (package == "numba" and hasattr(cls, "compile") and hasattr(thing, "py_func")):
            function = thing.function if cls is Kernel else thing.py_func
            self.has_kernels |= not is_ours(function)
            self._is_users = False
            return None, [] if is_ours(function) else [function]
        if not self.follows_class(cls):
            if (parts := self._library_object(thing, package)) is not None:
                return None, parts
        else:
            self._is_users = True
        if isinstance(thing, GENERATORS):
            self._note(self.generators, thing)
        return None, [cls, *self._contents(thing), *self._attributes(thing)]

    def _library_object(self, thing: Any, package: str) -> Iterable[Any] | None:
        """Its parts, or None if it is to be treated like one of the user's own."""
        if isinstance(thing, GENERATORS):
            is_global = thing is GLOBAL_GENERATORS[0] or thing is GLOBAL_GENERATORS[1]
            self.libraries.update(["random"] if is_global else [])
            return () if is_global or isinstance(thing, random.SystemRandom) else self._note(self.generators, thing)
        if isinstance(thing, np.random.SeedSequence):
            return self._note(self.seed_sequences, thing)
        if isinstance(thing, np.ndarray):
            if thing.flags.writeable and not isinstance(thing, np.memmap):
                self._note(self.arrays, thing)
            return thing.ravel().tolist() if thing.dtype == object else ()
        if package == "torch" and hasattr(thing, "detach"):
            return [thing.detach().numpy()] if thing.device.type == "cpu" and thing.element_size() > 2 else ()
        if package == "pandas":
            return self._frame(thing) if hasattr(thing, "iloc") else ()
        if isinstance(thing, simpy.Environment):
            return self._note(self.environments, thing)
        if isinstance(thing, io.IOBase):
            return self._note(self.files, thing)
        if isinstance(thing, _HANDLES) or package in _OUTSIDE:
            return ()
        if isinstance(thing, Iterator):
            return self._note(self.iterators, thing)
        if is_ours(thing):
            frozen = dataclasses.is_dataclass(thing) and thing.__dataclass_params__.frozen  # type: ignore[union-attr]
            self._is_users &= not frozen and not hasattr(thing, "to_dict")
            return None
        if package in sys.stdlib_module_names:
            return None if package in _PLAIN_IN_THE_STANDARD_LIBRARY or isinstance(thing, COLLECTIONS) else ()
        return () if any(isinstance(value, _HANDLES) for value in getattr(thing, "__dict__", {}).values()) else None

    def _frame(self, frame: Any) -> Iterable[Any]:
        self._note(self.frames, frame)
        table = frame if frame.ndim == 2 else frame.to_frame()
        return table.loc[:, [dtype == np.dtype(object) for dtype in table.dtypes]].to_numpy().ravel().tolist()

    def _note(self, things: list[Any], thing: Any) -> Iterable[Any]:
        things += [thing] if self._is_users else []
        return ()

    def _contents(self, thing: Any) -> Iterable[Any]:
        return self.collection(thing)[1] if isinstance(thing, (*COLLECTIONS, tuple)) else ()

    def _attributes(self, thing: Any) -> Iterable[Any]:
        slots = {name: Variable(thing, name).read() for name in _slots_of(thing.__class__)}
        if not isinstance(getattr(thing, "__dict__", None), dict):
            return self._variables(thing, slots)
        self._note(self.attributes, thing)
        return [*self._variables(thing, slots), *self.read_values(vars(thing)).values()]


@functools.lru_cache(1024)
def _slots_of(cls: Any) -> list[str]:
    owners = [base for base in cls.__mro__ if "__slots__" in vars(base)]
    return [name for base in owners for name, x in vars(base).items() if isinstance(x, types.MemberDescriptorType)]
