"""Numbers, strings and tuples have no identity in compiled code, and so come out of it as new objects.

Python may make one object of two equal values, but never two of one. So for a program that could tell, every value
comes out as the first equal one that is known.
"""

import collections
import math
import sys
import types
from collections.abc import Iterable
from typing import Any

from sim.compiled.bridge.mirrors import attributes_of


class Values:
    def __init__(self, holders: Iterable[Any], origins: Iterable[Any]) -> None:
        self._known: dict[Any, Any] = {}
        numpy = sys.modules.get("numpy")
        for holder in holders:
            self._note(list(holder.values() if type(holder) is dict else attributes_of(holder).values()))
        self._note([getattr(numpy, "nan", math.nan), math.inf, math.pi])
        for thing in origins:
            self._note(attributes_of(thing).values())
            if type(thing) in (list, dict, collections.deque):
                self._note(thing.values() if type(thing) is dict else thing)

    def _note(self, values: Iterable[Any]) -> None:
        for value in values:
            if isinstance(value, tuple):
                self._note(value)
            elif type(value) is types.FunctionType:
                self._note(value.__code__.co_consts)
            self.one(value)

    def one(self, value: Any) -> Any:
        return self._known.setdefault(_key_of(value), value) if isinstance(value, int | float | str | tuple) else value


def _key_of(value: Any) -> Any:
    if isinstance(value, tuple):
        return type(value), *(
            _key_of(item) if isinstance(item, int | float | str | tuple) else id(item) for item in value
        )
    return type(value), float.hex(value) if isinstance(value, float) else value if type(value) in (int, str) else repr(
        value
    )
