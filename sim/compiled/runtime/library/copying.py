"""`copy`, and the functions of `dataclasses` that copy."""

import collections
import copy
import dataclasses
import enum
import types
from typing import Any

from sim.compiled.runtime.memory import identity
from sim.compiled.runtime.primitives import (
    duplicate,
    fields_of,
    is_fixed,
    is_number,
    overlaid,
    per_site,
    stands_for,
    trap,
)
from sim.compiled.runtime.sets import members_of

UNCHANGING = str, enum.Enum, type, types.FunctionType, types.BuiltinFunctionType, range, type(None)


def _same(value: Any) -> Any:
    return value


@stands_for(copy.copy)
@per_site
def _copy(x: Any) -> Any:
    if is_number(x) or isinstance(x, UNCHANGING) or isinstance(x, (tuple, frozenset)):
        return x
    if type(x) is list or type(x) is dict or type(x) is set or type(x) is collections.deque or _is_array(x):
        return x.copy()
    if type(x) is collections.defaultdict or type(x) is collections.Counter:
        return x.copy()
    return x.__copy__() if hasattr(x, "__copy__") else duplicate(x, _same)


def _is_array(thing: Any) -> bool:
    return hasattr(thing, "__array_interface__") and hasattr(thing, "__len__") and not isinstance(thing, str)


@stands_for(copy.deepcopy)
def _deepcopy(x: Any) -> Any:
    return _deeply(x, {})


def _deeply(thing: Any, seen: Any) -> Any:
    if is_number(thing) or isinstance(thing, UNCHANGING):
        return thing
    if isinstance(thing, tuple):
        return type(thing)(*_each_deeply(thing, seen)) if type(thing) is not tuple else _each_deeply(thing, seen)
    if type(thing).__module__ == "datetime" or type(thing).__module__ == "uuid":
        return thing
    if identity(thing) in seen:
        trap("deepcopy meets an object twice")
    seen[identity(thing)] = None
    if type(thing) is list:
        return [_deeply(item, seen) for item in thing]
    if type(thing) is dict:
        return {_deeply(key, seen): _deeply(value, seen) for key, value in thing.items()}
    if type(thing) is collections.defaultdict or type(thing) is collections.Counter or type(thing) is set:
        made = thing.copy()
        for key in () if isinstance(made, set) else list(made):
            made[key] = _deeply(made[key], seen)
        return (
            made
            if all(is_number(key) or isinstance(key, UNCHANGING) for key in members_of(made))
            else trap("a key is copied")
        )
    if type(thing) is collections.deque:
        return collections.deque([_deeply(item, seen) for item in thing], thing.maxlen)
    return thing.copy() if _is_array(thing) else duplicate(thing, _deeply, seen)


def _each_deeply(items: Any, seen: Any) -> Any:
    if not is_fixed(items):
        return tuple([_deeply(item, seen) for item in items])
    return (_deeply(items[0], seen), *_each_deeply(items[1:], seen)) if len(items) else ()


@stands_for(dataclasses.replace)
def _replace(obj: Any, /, **changes: Any) -> Any:
    return type(obj)(**overlaid(fields_of(obj, _same, True), changes))


@stands_for(dataclasses.asdict)
def _asdict(obj: Any) -> Any:
    return dict(**fields_of(obj, _as_data, False))


def _as_data(value: Any) -> Any:
    if hasattr(value, "__dataclass_fields__"):
        return _asdict(value)
    if type(value) is list:
        return [_as_data(item) for item in value]
    if type(value) is dict:
        return {_as_data(key): _as_data(item) for key, item in value.items()}
    if type(value) is tuple:
        return tuple(map(_as_data, value))
    if isinstance(value, dict) or (isinstance(value, tuple) and not all(map(_is_atomic, value))):
        trap("asdict meets a subclass of dict or of tuple")
    return value if _is_atomic(value) else _deepcopy(value)


def _is_atomic(value: Any) -> bool:
    return is_number(value) or isinstance(value, UNCHANGING)
