"""`itertools.cycle`."""

import collections
import ctypes
import gc
import itertools
from typing import Any

from sim.compiled.bridge.mirrors import MIRRORS as BY_CLASS
from sim.compiled.bridge.mirrors import Iterator, Mirror, State

_INDEX = object.__basicsize__ + 16  # where it has the place of the next item that it has saved


class Cycle(Mirror):
    """It cannot be set, so it is wound on.

    Its `$round` is every item, and `$cycled` is where the last of them come from.
    """

    is_open, is_value, returned = False, True, ("$steps",)

    def read(self, thing: Any) -> Any:
        if not self.kind_of(thing):
            return {}
        *source, saved = _held_by(thing)
        cycled, rest, place = None, [], ctypes.c_ssize_t.from_address(id(thing) + _INDEX).value
        if source:
            _, (cycled,), *taken = source[0].__reduce__()
            rest, place = list(cycled[(taken and taken[0]) or 0 :]), len(saved)
        return {"$round": saved + rest, "$cycled": cycled, "$place": place, "$steps": 0}

    def write(self, thing: Any, state: State) -> None:
        collections.deque(itertools.islice(thing, state.get("$steps", 0)), 0)

    def kind_of(self, thing: Any) -> Any:
        """Whether all its items are known."""
        return all(type(BY_CLASS.get(type(source))) is Iterator for source in _held_by(thing)[:-1])


def _held_by(cycle: Any) -> list[Any]:
    """Its iterator, until that has run out, and the items that it has saved."""
    return [held for held in gc.get_referents(cycle) if not isinstance(held, type)]


MIRRORS = {"itertools.cycle": Cycle()}
