"""Sets, whose order follows from Python's table of hashes, and so from all that they have ever held."""

import ctypes
import os
from typing import Any

from sim.compiled.bridge.mirrors import Mapping, Mirror, State

EMPTY, TAKEN, LEFT = "012"  # a slot of the table
UNKNOWN, MOST_SLOTS = "?", 1 << 14


class _Header(ctypes.Structure):
    _fields_ = [(name, ctypes.c_ssize_t) for name in ("fill", "used", "mask", "table", "hash", "finger")]


class Set(Mapping):
    """Python repeats the changes in its `$past`.

    It is emptied first if it has `$lost` something that is not in those.
    """

    returned = *Mapping.returned, "$lost", "$past"

    def read(self, thing: Any) -> Any:
        header = _Header.from_address(id(thing) + object.__basicsize__)
        state = {"$lost": False, "$past": None, "$layout": None, "$slots": _slots(header), "$finger": header.finger}
        return state | self.state_with(thing, ((key, None) for key in thing))

    def write(self, thing: Any, state: State) -> None:
        if "$entries" in state:
            if state.get("$lost") is not False:
                set.clear(thing)
            for is_added, key in state.get("$past") or ():
                set.pop(thing) if is_added is None else (set.add if is_added else set.discard)(thing, key)
            for key, _ in state["$entries"]:
                set.add(thing, key)
        Mirror.write(self, thing, state)


def _slots(header: _Header) -> str:
    if not header.fill or header.mask >= MOST_SLOTS:
        return UNKNOWN if header.fill else EMPTY * (header.mask + 1)
    words = (ctypes.c_ssize_t * (2 * header.mask + 2)).from_address(header.table)
    return "".join(
        [LEFT if hashed == -1 else TAKEN if key else EMPTY for key, hashed in zip(words[::2], words[1::2], strict=True)]
    )


def has_fixed_hashes() -> bool:
    """Whether a set of strings has the same order each time that the program is run."""
    return os.environ.get("PYTHONHASHSEED", "") not in ("", "random")


MIRRORS = dict.fromkeys(("builtins.set", "builtins.frozenset"), Set())
