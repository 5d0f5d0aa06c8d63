"""Numba dispatchers whose disk cache is keyed on everything that a kernel's code depends on."""

import dis
import functools
import hashlib
import pickle
import sys
import types
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba.core import caching, compiler, serialize

from sim.support import code_cache as cache
from sim.support import numba_pipelines as pipelines
from sim.support.decorators import Kernel


def cached_dispatcher(function: Callable[..., Any], options: dict[str, Any]) -> Any:
    dispatcher = _dispatcher(
        function, options | {"pipeline_class": pipelines.Root} if options.get("whole") else options
    )
    dispatcher._cache = ContentCache(dispatcher.py_func, options)
    return dispatcher


def inner_dispatcher(function: Callable[..., Any], options: dict[str, Any]) -> Any:
    """For calls from other kernels. What it compiles is cached only as a part of them."""
    inner = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "pipeline_class": pipelines.Inner}
    return _dispatcher(function, options | inner)


def _dispatcher(function: Callable[..., Any], options: dict[str, Any]) -> Any:
    if isinstance(function, types.FunctionType) and function.__closure__:
        function = _named_by_content(function)
    return numba.njit(**{name: value for name, value in options.items() if name != "whole"})(function)


def _named_by_content(function: types.FunctionType) -> types.FunctionType:
    """Machine code is found by name. Closures of one function, cached by different processes, could share theirs."""
    twin = types.FunctionType(
        function.__code__, function.__globals__, function.__name__, function.__defaults__, function.__closure__
    )
    twin.__module__, twin.__kwdefaults__ = function.__module__, function.__kwdefaults__
    digest = hashlib.sha256(repr(_fingerprint(function, [])).encode()).hexdigest()
    twin.__qualname__ = f"{function.__qualname__}_{digest[:16]}"
    return twin


class ContentCache(caching.NullCache):
    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        self.function, self.options = function, options

    def _key(self, signature: Any, context: Any) -> str:
        versions = sys.version, numba.__version__, np.__version__, context.codegen().magic_tuple()
        settings = numba.config.BOUNDSCHECK, numba.config.OPT
        return cache.key_of(
            _fingerprint(self.function, []), _fingerprint(self.options, []), signature, versions, settings
        )

    def load_overload(self, signature: Any, context: Any) -> Any:
        content = cache.load(self._key(signature, context))
        if content is None:
            return None
        context.refresh()
        # Numba's own format. The cache is this user's, and an entry must match its checksum to get this far.
        return compiler.CompileResult._rebuild(context, *pickle.loads(content))

    def save_overload(self, signature: Any, result: Any) -> None:
        if not (result.library.has_dynamic_globals or result.lifted):
            cache.save(self._key(signature, result.target_context), serialize.dumps(result._reduce()))


def _fingerprint(thing: Any, inside: list[Any]) -> Any:
    """All that Numba folds into machine code: the bytecode, and the callees and constants that it names."""
    if isinstance(thing, Kernel):
        return _fingerprint((thing.function, thing.options), inside)
    if hasattr(type(thing), "_numba_type_") and hasattr(thing, "py_func"):
        return _fingerprint((thing.py_func, thing.targetoptions, getattr(thing, "locals", None)), inside)
    if isinstance(thing, types.FunctionType):
        if thing in inside or thing.__module__.partition(".")[0] in ("numpy", "numba"):
            return thing.__qualname__
        cells = [cell.cell_contents for cell in thing.__closure__ or ()]
        used = (
            thing.__code__,
            thing.__defaults__,
            thing.__kwdefaults__,
            cells,
            _named(thing.__code__, thing.__globals__),
        )
        return thing.__module__, thing.__qualname__, _fingerprint(used, [*inside, thing])
    if isinstance(thing, types.CodeType):
        return thing.co_code, thing.co_names, thing.co_argcount, _fingerprint(thing.co_consts, inside)
    if isinstance(thing, np.ndarray):
        return str(thing.dtype), thing.shape, hashlib.sha256(thing.tobytes()).hexdigest()
    if isinstance(thing, tuple | list):
        return getattr(thing, "_fields", None), [_fingerprint(item, inside) for item in thing]
    if isinstance(thing, dict):
        return [(key, _fingerprint(value, inside)) for key, value in thing.items()]
    if isinstance(thing, set | frozenset):
        return sorted(map(repr, thing))
    if isinstance(thing, type):
        return repr(thing), getattr(thing, "_fields", None), repr(getattr(thing, "__members__", None))
    return thing.__name__ if isinstance(thing, types.ModuleType) else repr(thing)


@functools.lru_cache(1024)
def _instructions(code: types.CodeType) -> tuple[dis.Instruction, ...]:
    """A small kernel is met again along every chain of calls that leads to it."""
    return tuple(dis.get_instructions(code))


def _named(code: types.CodeType, namespace: dict[str, Any]) -> list[Any]:
    """The globals that `code` loads, with any attributes that it takes from them."""
    found: list[Any] = []
    following = False
    for instruction in _instructions(code):
        if instruction.opname == "LOAD_GLOBAL":
            found.append(namespace.get(instruction.argval))
            following = True
        elif following and instruction.opname in ("LOAD_ATTR", "LOAD_METHOD"):
            following = isinstance(found[-1], types.ModuleType | type)
            found += [getattr(found[-1], instruction.argval, None)] if following else []
        elif instruction.opname != "EXTENDED_ARG":
            following = False
    inner = [item for item in code.co_consts if isinstance(item, types.CodeType)]
    return found + [thing for item in inner for thing in _named(item, namespace)]
