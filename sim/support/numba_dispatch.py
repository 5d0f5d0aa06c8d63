"""Numba dispatchers whose disk cache is keyed on everything that a kernel's code depends on."""

import enum
import pickle
import sys
import types
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba.core import caching, compiler, serialize

from sim.support import code_cache
from sim.support import numba_pipelines as pipelines
from sim.support.code.fingerprint import Fingerprint
from sim.support.code.origins import package_of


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
    twin.__qualname__ = f"{function.__qualname__}_{_KernelFingerprint().of(function)[:16]}"
    return twin


class ContentCache(caching.NullCache):
    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        self.function, self.options = function, options

    def _key(self, signature: Any, context: Any) -> str:
        versions = sys.version, numba.__version__, np.__version__, context.codegen().magic_tuple()
        settings = numba.config.BOUNDSCHECK, numba.config.OPT
        content = _KernelFingerprint().of((self.function, self.options))
        return code_cache.key_of(
            self.function.__module__, self.function.__qualname__, content, signature, versions, settings
        )

    def load_overload(self, signature: Any, context: Any) -> Any:
        content = code_cache.load(self._key(signature, context))
        if content is None:
            return None
        context.refresh()
        # Numba's own format. The cache is this user's, and an entry must match its checksum to get this far.
        try:
            return compiler.CompileResult._rebuild(context, *pickle.loads(content))
        except ImportError:  # a kernel that it calls has moved to another module
            return None

    def save_overload(self, signature: Any, result: Any) -> None:
        if not (result.library.has_dynamic_globals or result.lifted):
            code_cache.save(self._key(signature, result.target_context), serialize.dumps(result._reduce()))


class _KernelFingerprint(Fingerprint):
    """All that Numba folds into machine code: the bytecode, and the callees and constants that it names."""

    def follows(self, module: str | None, file: str | None) -> bool:
        package = package_of(module)
        return super().follows(module, file) or package not in ("numpy", "numba", *sys.stdlib_module_names)

    def follows_class(self, cls: type) -> bool:
        return issubclass(cls, tuple | enum.Enum) and super().follows_class(cls)
