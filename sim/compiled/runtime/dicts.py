"""Dicts.

Entries stay in the order in which they were added; a table of their places is made once there are many. A removal
leaves a gap. `_first` is None while there are no gaps, and else the place of the oldest entry.
"""

import collections
from typing import Any

from sim.compiled.ir import steps
from sim.compiled.runtime.iteration import plus
from sim.compiled.runtime.primitives import (
    Buffer,
    another,
    apart,
    hash_of,
    is_fixed,
    is_overridden,
    machine,
    move_items,
    often,
    per_site,
    rarely,
    refuse,
    stands_for,
    trap,
)
from sim.compiled.runtime.sequences import Counted, same

IS_UNCHECKED = True
IS_LIVE, KEY, VALUE = range(3)
FEW = 8
SPREAD = 0x1E3779B97F4A7C15


def hash_of_number(number: Any) -> int:
    if isinstance(number, int):
        return number
    if number != number:
        trap("NaN is used as a key")
    is_whole = abs(number) < 9e18 and machine("floor", float, number) == number
    return machine("truncate", int, number) if is_whole else (bits := machine("bits", int, number)) ^ bits >> 32


@often
def _first_slot(hashed: int) -> int:
    return hashed * SPREAD >> 24


@often
def _is_key(held: Any, key: Any) -> bool:
    """A class may call two objects equal, and yet give them different hashes."""
    if _is_plain(key):
        return same(held, key)
    return held is key or (same(held, key) and hash_of(held) == hash_of(key))


def _is_plain(key: Any) -> bool:
    if type(key) is tuple and is_fixed(key):
        return len(key) == 0 or (_is_plain(key[0]) and _is_plain(key[1:]))
    return isinstance(key, (str, int, float))


def _check_hashable(key: Any) -> None:
    if type(key) is tuple and is_fixed(key):
        if len(key):
            _check_hashable(key[0])
            _check_hashable(key[1:])
    elif not isinstance(key, str):
        hash_of(key)


def _is_copied_directly(source: Any, target: Any) -> bool:
    """Or else Python goes through `keys` and `__getitem__`, which a subclass may have changed."""
    if isinstance(source, collections.OrderedDict) or isinstance(target, collections.OrderedDict):
        if is_overridden(source, "__getitem__") or is_overridden(source, "keys"):
            return False
    return not is_overridden(source, "__iter__")


class Hashed(Counted):
    @often
    def _prepare(self, room: int = 0) -> None:
        self._entries, self._table, self._first = Buffer(room), None, None
        self._used = self._size = self._changes = 0

    def __len__(self) -> int:
        return self._size

    def __contains__(self, key: Any) -> bool:
        return self._find(key) >= 0

    def _find(self, key: Any) -> int:
        if self._used > FEW:
            return self._find_in_table(key)
        _check_hashable(key)
        for place in range(self._used):
            entry = self._entries[place]
            if entry[IS_LIVE] and _is_key(entry[KEY], key):
                return place
        return -1

    @apart
    def _find_in_table(self, key: Any) -> int:
        if self._table is None:
            self._index()
        table = self._table
        slot = _first_slot(hash_of(key))
        while (place := table[slot & len(table) - 1] - 1) >= 0:
            entry = self._entries[place]
            if entry[IS_LIVE] and _is_key(entry[KEY], key):
                break
            slot += 1
        return place

    @rarely
    def _index(self) -> None:
        size = 32
        while size < 2 * len(self._entries):
            size *= 2
        self._table = table = Buffer(size)
        table[0] = 0
        for place in range(self._used):
            if self._entries[place][IS_LIVE]:
                self._enter(table, place)

    def _enter(self, table: Any, place: int) -> None:
        slot = _first_slot(hash_of(self._entries[place][KEY]))
        while table[slot & len(table) - 1]:
            slot += 1
        table[slot & len(table) - 1] = place + 1

    @often
    def _begin_with(self, key: Any, value: Any) -> None:
        """For a display, whose keys differ and have room."""
        self._entries[self._used] = True, key, value
        self._used = self._size = self._used + 1

    def _set(self, key: Any, value: Any) -> None:
        place = self._find(key)
        if place >= 0:
            self._entries[place] = True, self._entries[place][KEY], value
            return
        if self._used == len(self._entries):
            self._pack()
        self._entries[self._used] = True, key, value
        if self._table is not None:
            self._enter(self._table, self._used)
        self._used, self._size = self._used + 1, self._size + 1

    @rarely
    def _pack(self) -> None:
        entries, used = another(self._entries, 2 * self._size + 4), 0
        for place in range(self._used):
            if self._entries[place][IS_LIVE]:
                entries[used], used = self._entries[place], used + 1
        self._entries, self._used, self._table, self._first = entries, used, None, None

    def _take(self, place: int) -> Any:
        _, key, value = self._entries[place]
        self._entries[place] = False, key, value
        self._size, self._changes = self._size - 1, self._changes + 1
        first = self._oldest()
        while first < self._used and not self._entries[first][IS_LIVE]:
            first += 1
        self._first = first
        return value

    @often
    def _oldest(self) -> int:
        first = self._first
        return 0 if first is None else first

    def _cut_to(self, used: int) -> None:
        """Drop a gap at the end. Places were entered in order, so the last is in no other's way in the table."""
        table = self._table
        for place in range(self._used - 1, used - 1, -1) if table is not None else ():
            slot = _first_slot(hash_of(self._entries[place][KEY]))
            while table[slot & len(table) - 1] not in (0, place + 1):
                slot += 1
            table[slot & len(table) - 1] = 0
        self._used, self._first = used, min(self._oldest(), used)

    def _loop(self, part: Any) -> Any:
        return steps.Entries(self, self._changes, self._size, part)

    def clear(self) -> None:
        self._entries, self._table, self._first = another(self._entries, 0), None, None
        self._used, self._size, self._changes = 0, 0, self._changes + 1


class Mapping(Hashed):
    def __init__(self, source: Any = (), /, **named: Any) -> None:
        Mapping.update(self, source, **named)

    def _cursor(self) -> Any:
        return self._loop(False)

    def __reversed__(self) -> Any:
        return steps.View(self, False).__reversed__()

    def __getitem__(self: Any, key: Any) -> Any:
        place = self._find(key)
        if place >= 0:
            return self._entries[place][VALUE]
        if hasattr(type(self), "__missing__"):
            return self.__missing__(key)
        raise KeyError(key)

    @often
    def __setitem__(self, key: Any, value: Any) -> None:
        self._set(key, value)

    _store = __setitem__

    def __delitem__(self, key: Any) -> None:
        Mapping.pop(self, key)

    def get(self, key: Any, default: Any = None, /) -> Any:
        place = self._find(key)
        return self._entries[place][VALUE] if place >= 0 else default

    def setdefault(self, key: Any, default: Any = None, /) -> Any:
        place = self._find(key)
        if place >= 0:
            return self._entries[place][VALUE]
        self._store(key, default)
        return default

    def pop(self, key: Any, /, *default: Any) -> Any:
        place = self._find(key)
        if place >= 0:
            return self._take(place)
        if len(default) == 0:
            raise KeyError(key)
        return default[0]

    def update(self, source: Any = (), /, **named: Any) -> None:
        if isinstance(source, dict) and _is_copied_directly(source, self):
            for key, value in Mapping.items(source):
                self._store(key, value)
        elif hasattr(source, "keys"):
            for key in source.keys():
                self._store(key, source[key])
        else:
            for key, value in source:
                self._store(key, value)
        for key, value in named._pairs:
            self._store(key, value)

    def keys(self) -> Any:
        return steps.View(self, False)

    def values(self) -> Any:
        return steps.View(self, True)

    def items(self) -> Any:
        return steps.View(self, None)


@stands_for(dict)
class Dict(Mapping):
    @per_site
    def copy(self) -> Any:
        return dict(self)

    @per_site
    def __or__(self, other: Any) -> Any:
        return {**self, **other} if isinstance(other, dict) else NotImplemented

    def __ior__(self, other: Any) -> Any:
        Mapping.update(self, other)
        return self

    def popitem(self) -> Any:
        if not self._size:
            raise KeyError("popitem(): dictionary is empty" if type(self) is dict else steps.Untold())
        place = self._used - 1
        while not self._entries[place][IS_LIVE]:
            place -= 1
        entry = self._entries[place][KEY], self._take(place)
        self._cut_to(place)
        return entry

    def __eq__(self, other: Any) -> Any:
        if not isinstance(other, dict):
            return NotImplemented
        return self._size == other._size and all(
            key in other and same(value, other.get(key)) for key, value in self.items()
        )

    def __ne__(self, other: Any) -> Any:
        return not Dict.__eq__(self, other) if isinstance(other, dict) else NotImplemented

    def __repr__(self) -> str:
        return "{" + ", ".join([f"{key!r}: {value!r}" for key, value in Mapping.items(self)]) + "}"


@stands_for(vars(dict)["fromkeys"])
@per_site
def _fromkeys(keys: Any, value: Any = None) -> Any:
    return {key: value for key in keys}


@stands_for(collections.OrderedDict)
class OrderedDict(Mapping):
    def _store(self, key: Any, value: Any) -> None:
        self[key] = value

    def setdefault(self: Any, key: Any, default: Any = None) -> Any:
        if key in self:
            return self[key]
        self[key] = default
        return default

    def move_to_end(self, key: Any, last: Any = True) -> None:
        place = self._find(key)
        if place < 0:
            raise KeyError(key)
        self._set(self._entries[place][KEY], self._take(place))
        if not last:
            entry = self._entries[self._used - 1]
            move_items(self._entries, 1, self._entries, 0, self._used - 1)
            self._entries[0], self._table, self._first = entry, None, 0

    def popitem(self, last: Any = True) -> Any:
        if last or not self._size:
            return Dict.popitem(self)
        return self._entries[self._oldest()][KEY], self._take(self._oldest())


@stands_for(collections.defaultdict)
class DefaultDict:
    def __init__(self: Any, factory: Any = None, source: Any = (), /) -> None:
        self.default_factory = factory
        Mapping.update(self, source)

    def __missing__(self: Any, key: Any) -> Any:
        if self.default_factory is None:
            raise KeyError(key)
        self[key] = value = self.default_factory()
        return value

    @per_site
    def copy(self: Any) -> Any:
        return type(self)(self.default_factory, self)

    def __repr__(self: Any) -> str:
        return f"{type(self).__name__}({self.default_factory!r}, {Dict.__repr__(self)})"


@stands_for(collections.Counter)
class Counter:
    def __init__(self, source: Any = (), /) -> None:
        self.update(source)

    def __missing__(self, key: Any) -> int:
        return 0

    def __delitem__(self: Any, key: Any) -> None:
        Mapping.pop(self, key, None)

    def update(self: Any, source: Any = (), /) -> None:
        if isinstance(source, dict) and not self:
            Mapping.update(self, source)
        elif isinstance(source, dict):
            for key, count in source.items():
                self[key] = plus(count, self.get(key, 0))
        else:
            for key in source:
                self[key] = plus(self.get(key, 0), 1)

    def __repr__(self: Any) -> str:
        return f"{type(self).__name__}({dict(self.most_common()) if self else ''})"

    @per_site
    def copy(self: Any) -> Any:
        return type(self)(self)

    def subtract(self: Any, source: Any, /) -> None:
        for key in source:
            self[key] = plus(self.get(key, 0), -source[key] if isinstance(source, dict) else -1)

    @per_site
    def __add__(self: Any, other: Any) -> Any:
        return _combined(self, other, 1) if isinstance(other, collections.Counter) else NotImplemented

    @per_site
    def __sub__(self: Any, other: Any) -> Any:
        return _combined(self, other, -1) if isinstance(other, collections.Counter) else NotImplemented

    def elements(self: Any) -> Any:
        return (key for key, count in self.items() for _ in range(count))

    def total(self: Any) -> Any:
        return sum(self.values())

    @per_site
    def most_common(self: Any, n: Any = None) -> Any:
        ranked = sorted(self.items(), key=lambda pair: pair[1], reverse=True)
        return ranked if n is None else ranked[: max(n, 0)]


@per_site
def _combined(one: Any, other: Any, sign: int) -> Any:
    result: Any = collections.Counter()
    for key in [*one, *[key for key in other if key not in one]]:
        if (count := plus(one[key], sign * other[key])) > 0:
            result[key] = count
    return result


@stands_for(steps.View)
class View:
    def _cursor(self: Any) -> Any:
        return self.owner._loop(self.part)

    def __len__(self: Any) -> int:
        return self.owner._size

    def __contains__(self: Any, wanted: Any) -> bool:
        return self.owner._find(wanted) >= 0 if self.part is False else any(same(item, wanted) for item in self)

    def __reversed__(self: Any) -> Any:
        loop = self._cursor()
        loop._has_item(1)  # which closes the gaps
        return (steps.item(loop, loop.size - 1 - count) for count, _ in enumerate(loop))

    def __repr__(self: Any) -> str:
        kind = "odict" if isinstance(self.owner, collections.OrderedDict) else "dict"
        return f"{kind}_{'items' if self.part is None else 'values' if self.part else 'keys'}({list(self)!r})"

    def _as_set(self, other: Any) -> Any:
        return refuse("compiled code cannot compare a dict's keys, values or items; make a list or a set of them")

    __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = __and__ = __or__ = __sub__ = __rand__ = __rsub__ = _as_set


@stands_for(steps.Entries)
class Entries:
    def _cursor(self) -> Any:
        return self

    @often
    def _has_item(self: Any, count: int) -> bool:
        if self.owner._has_changed_since(self):
            trap("a dict's keys are changed while a loop goes over it")
        if self.owner._first is not None and count:  # many loops only want the oldest entry
            self.owner._pack()
        return count < self.size

    @often
    def _item(self: Any, count: int) -> Any:
        _, key, value = self.owner._entries[self.owner._oldest() + count]
        return (key, value) if self.part is None else value if self.part else key


def pairs_in(named: Any) -> Any:
    return named._pairs


def add_argument(arguments: Any, name: Any, value: Any) -> None:
    size = arguments._size
    arguments._set(name if isinstance(name, str) else trap("an argument's name is no string"), value)
    if arguments._size == size:
        trap("an argument is given twice")


def add_arguments(arguments: Any, source: Any) -> None:
    for name, value in Mapping.items(source if _is_copied_directly(source, arguments) else dict(source)):
        add_argument(arguments, name, value)


def argument(arguments: Any, name: str, *default: Any) -> Any:
    place = arguments._find(name)
    return arguments._take(place) if place >= 0 else default[0] if len(default) else trap("an argument is missing")


def check_others(arguments: Any, taken: Any) -> None:
    """With None for the names that are `taken`, there should be no others."""
    if arguments._size and (taken is None or any(name in arguments for name in taken)):
        trap("the arguments in a dict do not fit")
