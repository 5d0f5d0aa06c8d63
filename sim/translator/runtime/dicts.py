"""Dicts, in insertion order."""

from __future__ import annotations

from typing import Any, NamedTuple

from sim.translator.runtime.primitives import Buffer, another, hash_of, often, present, rarely, refuse

GOLDEN = 0x1E3779B97F4A7C15
LIVE, KEY, VALUE = 0, 1, 2


class Dict:
    """`_entries` holds (live, key, value). `_table`, made when first needed, probes linearly for entry numbers + 1."""

    _table: Any | None

    @often
    def __init__(self, *, room: int = 0) -> None:
        self._entries = Buffer(room)
        self._used = self._size = 0
        self._table = None

    def __len__(self) -> int:
        return self._size

    def __eq__(self, other: Any) -> bool:
        return same_items(self, other)

    def __contains__(self, key: Any) -> bool:
        return self._find(key) >= 0

    def __getitem__(self, key: Any) -> Any:
        return self._entries[self._require(key)][VALUE]

    def __setitem__(self, key: Any, value: Any) -> None:
        place = self._find(key)
        if place >= 0:
            self._entries[place] = True, self._entries[place][KEY], value
            return
        if self._used == len(self._entries) or self._table is None:
            self._rebuild()
        self._enter(key, self._used)
        self._append(key, value)

    def _append(self, key: Any, value: Any) -> None:
        """Add a new key where there is room, leaving the table to the caller."""
        self._entries[self._used] = True, key, value
        self._used += 1
        self._size += 1

    def __delitem__(self, key: Any) -> None:
        self.pop(key)

    @often
    def get(self, key: Any, default: Any = None) -> Any:
        place = self._find(key)
        return default if place < 0 else self._entries[place][VALUE]

    def setdefault(self, key: Any, default: Any = None) -> Any:
        if key not in self:
            self[key] = default
        return self[key]

    def pop(self, key: Any, *default: Any) -> Any:
        if len(default) and key not in self:
            return default[0]
        place = self._require(key)
        _, found, value = self._entries[place]
        self._entries[place] = False, found, value
        self._size -= 1
        return value

    def clear(self) -> None:
        self._used = self._size = 0
        self._rebuild()

    def keys(self) -> View:
        return self._view(lambda entry: entry[KEY])

    def values(self) -> View:
        return self._view(lambda entry: entry[VALUE])

    def items(self) -> View:
        return self._view(lambda entry: (entry[KEY], entry[VALUE]))

    def _iterable(self) -> View:
        return self.keys()

    def _view(self, part: Any) -> View:
        if self._used != self._size:
            self._rebuild()
        return View(self, self._size, part)

    def _require(self, key: Any) -> int:
        place = self._find(key)
        if place < 0:
            raise KeyError(key)
        return place

    @often
    def _find(self, key: Any) -> int:
        if self._size == 0:
            return -1
        if self._table is None:
            self._rebuild()
        table = present(self._table)
        probe = _first_probe(key, table)
        while table[probe]:
            live, found, _ = self._entries[table[probe] - 1]
            if live and found == key:
                return table[probe] - 1
            probe = (probe + 1) & (len(table) - 1)
        return -1

    def _enter(self, key: Any, place: int) -> None:
        table = present(self._table)
        probe = _first_probe(key, table)
        while table[probe]:
            probe = (probe + 1) & (len(table) - 1)
        table[probe] = place + 1

    @rarely
    def _rebuild(self) -> None:
        """Drop the dead entries, and leave room for as many again as are alive."""
        room = 8
        while room <= 2 * self._size:
            room *= 2
        old, used = self._entries, self._used
        self._entries, self._table, self._used = another(old, room), Buffer(4 * room), 0
        self._table[0] = 0  # gives the table its type even if nothing is ever entered
        for place in range(used):
            if old[place][LIVE]:
                self._entries[self._used] = old[place]
                self._enter(old[place][KEY], self._used)
                self._used += 1


def _first_probe(key: Any, table: Buffer) -> int:
    return (hash_of(key) * GOLDEN >> 32) & (len(table) - 1)


class View(NamedTuple):
    """The keys, values or items of a dict. `part` picks them from an entry."""

    owner: Dict
    size: int
    part: Any

    def __len__(self) -> int:
        if self.owner._size != self.size or self.owner._used != self.size:
            raise RuntimeError("dictionary changed size during iteration")
        return self.size

    def _at(self, place: int) -> Any:
        return self.part(self.owner._entries[place])


class DefaultDict(Dict):
    def __init__(self, default_factory: Any) -> None:
        super().__init__()
        self.default_factory = default_factory

    def __getitem__(self, key: Any) -> Any:
        if key not in self:
            self[key] = self.default_factory()
        return super().__getitem__(key)


class Counter(Dict):
    def __getitem__(self, key: Any) -> Any:
        return self.get(key, 0)


class Set(Dict):
    """It cannot be iterated over, since Python's order depends on its own hashes."""

    def __init__(self) -> None:
        super().__init__()

    def add(self, item: Any) -> None:
        self[item] = True

    def discard(self, item: Any) -> None:
        self.pop(item, False)

    def remove(self, item: Any) -> None:
        del self[item]

    def _iterable(self) -> Any:
        return refuse("a set's order differs between the engines; iterate over a list or a dict instead")


class Record:
    """A dict with values of several types. The translator emits its methods, since they need the key as a constant."""

    def __getitem__(self, key: str) -> Any: ...

    def __setitem__(self, key: str, value: Any) -> None: ...

    def __contains__(self, key: str) -> Any: ...

    def __len__(self) -> Any: ...

    def get(self, key: str, default: Any = None) -> Any: ...

    def keys(self) -> Any: ...

    def values(self) -> Any: ...

    def items(self) -> Any: ...

    def _iterable(self) -> Any:
        return self.keys()

    def __eq__(self, other: Any) -> Any:
        return self is other or same_items(self, other)


def same_items(mine: Any, other: Any) -> bool:
    if isinstance(mine, set) != isinstance(other, set) or isinstance(mine, dict) != isinstance(other, dict):
        return False
    return len(mine) == len(other) and all(key in other and other[key] == value for key, value in mine.items())
