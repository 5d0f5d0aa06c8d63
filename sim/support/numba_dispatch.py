"""Numba dispatchers whose disk cache is keyed on everything that a kernel's code depends on."""

import enum
import pickle
import sys
import types
from collections.abc import Callable
from typing import Any

import numba
from numba.core import caching, compiler, serialize

from sim.support import code_cache, prebuilt
from sim.support.code.fingerprint import Fingerprint
from sim.support.code.origins import package_of


def cached_dispatcher(function: Callable[..., Any], options: dict[str, Any]) -> Any:
    dispatcher = _dispatcher(function, options)
    dispatcher._cache = ContentCache(dispatcher.py_func, options)
    return dispatcher


def inner_dispatcher(function: Callable[..., Any], options: dict[str, Any]) -> Any:
    """For calls from other kernels. What it compiles is cached only as a part of them."""
    return _dispatcher(function, options | {"no_cpython_wrapper": True, "no_cfunc_wrapper": True})


def _dispatcher(function: Callable[..., Any], options: dict[str, Any]) -> Any:
    if isinstance(function, types.FunctionType) and function.__closure__:
        function = _named_by_content(function)
    return numba.njit(**options)(function)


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

    def _keys(self, signature: Any, context: Any) -> list[str]:
        """For this processor, and for the one that prebuilt kernels suit."""
        name = self.function.__module__, self.function.__qualname__
        settings = sys.implementation.cache_tag, numba.__version__, numba.config.BOUNDSCHECK, numba.config.OPT
        content, own = _KernelFingerprint().of((self.function, self.options)), context.codegen().magic_tuple()
        targets = own, (own[0], prebuilt.common_processor(), "")
        return [code_cache.key_of(name, content, signature, settings, target) for target in targets]

    def load_overload(self, signature: Any, context: Any) -> Any:
        own, common = self._keys(signature, context)
        content = code_cache.load(common, prebuilt.FOLDER) or code_cache.load(own)
        if content is None:
            return None
        context.refresh()
        # Numba's own format. The entry is this user's or was installed, and it has matched its checksum.
        try:
            return compiler.CompileResult._rebuild(context, *pickle.loads(content))
        except ImportError:  # a kernel that it calls has moved to another module
            return None

    def save_overload(self, signature: Any, result: Any) -> None:
        if not (result.library.has_dynamic_globals or result.lifted):
            code_cache.save(self._keys(signature, result.target_context)[0], serialize.dumps(result._reduce()))


class _KernelFingerprint(Fingerprint):
    """All that Numba folds into machine code: the bytecode, and the callees and constants that it names."""

    def follows(self, module: str | None, file: str | None) -> bool:
        package = package_of(module)
        return super().follows(module, file) or package not in ("numpy", "numba", *sys.stdlib_module_names)

    def follows_class(self, cls: type) -> bool:
        return issubclass(cls, tuple | enum.Enum) and super().follows_class(cls)
