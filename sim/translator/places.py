"""Whatever compiled code reaches by name, and not through an argument: globals, class attributes and defaults."""

from __future__ import annotations

import types
from collections.abc import Callable
from typing import Any

from sim.errors import Unsupported

MISSING: Any = object()


def _from(namespace: Any, name: str) -> Any:
    return namespace.get(name, MISSING) if isinstance(namespace, dict) else vars(namespace).get(name, MISSING)


class Globals:
    """The root object. Its fields are the environment, and whatever code reaches without going through an argument."""

    def __init__(self, places: dict[str, Place], env: Any) -> None:
        self.places, self.env = places, env


class Place:
    """A name in a module's dict or a class, or, with another `reader`, anything else that belongs to `owner`."""

    def __init__(self, owner: Any, name: str, reader: Callable[[Any, str], Any] = _from) -> None:
        self.owner, self.name, self.reader = owner, name, reader
        self.key = id(owner), name, reader

    def read(self) -> Any:
        return self.reader(self.owner, self.name)

    def write(self, value: Any) -> None:
        if isinstance(self.owner, dict):
            self.owner[self.name] = value
        else:
            setattr(self.owner, self.name, value)


def refusal(culprit: Any, sentence: str) -> Unsupported:
    """Refuse something that the set-up made, at the line of the function or generator behind it, if there is one."""
    frame = getattr(culprit, "gi_frame", None)
    code = getattr(culprit, "gi_code", None) or getattr(getattr(culprit, "func", culprit), "__code__", None)
    if code is None:
        return Unsupported(sentence)
    location = f"{code.co_filename}, line {frame.f_lineno if frame else code.co_firstlineno}"
    problem = Unsupported(f"{location}: {sentence}")
    vars(problem)["location"] = location
    return problem


def default_of(function: types.FunctionType, parameter: str) -> Any:
    code, defaults = function.__code__, function.__defaults__ or ()
    names = code.co_varnames[code.co_argcount - len(defaults) : code.co_argcount]
    return (dict(zip(names, defaults, strict=True)) | (function.__kwdefaults__ or {})).get(parameter, MISSING)
