"""Sets, which keep their items as a dict keeps its keys."""

import enum
from typing import Any

from sim.compiled.runtime.dicts import IS_LIVE, KEY, Hashed
from sim.compiled.runtime.primitives import (
    per_site,
    refuse,
    stands_for,
    trap,
)

IS_UNCHECKED = True
LONGEST_PAST = 1 << 22


def _has_its_place(item: Any) -> bool:
    """Whether its hash is the same in every run, and so its place in a set."""
    hashing = type(item).__hash__
    return not (isinstance(item, str) or hashing is object.__hash__ or hashing is enum.Enum.__hash__)


@per_site
def _set_of(items: Any) -> Any:
    """One whose order is not known, so that it cannot be left to Python."""
    made = set()
    made._add_in_any_order(items)
    return made


@per_site
def _members(source: Any) -> Any:
    return source._in_any_order() if isinstance(source, (set, frozenset)) else source


@stands_for(frozenset)
class FrozenSet:
    """Python's order of a set follows from its hashes and its past, so nothing here may depend on that."""

    __len__, __contains__ = Hashed.__len__, Hashed.__contains__
    _find, _find_in_table, _index, _enter = Hashed._find, Hashed._find_in_table, Hashed._index, Hashed._enter

    def _cursor(self) -> Any:
        return refuse("compiled code cannot go over a set in Python's order; use sorted(...), a list or a dict")

    @per_site
    def _in_any_order(self: Any) -> Any:
        return [self._entries[place][KEY] for place in range(self._used) if self._entries[place][IS_LIVE]]

    def issuperset(self, other: Any) -> bool:
        return all(self._find(item) >= 0 for item in _members(other))

    def issubset(self, other: Any) -> bool:
        return FrozenSet.issuperset(other if isinstance(other, (set, frozenset)) else set(other), self)

    def isdisjoint(self, other: Any) -> bool:
        return not any(self._find(item) >= 0 for item in _members(other))

    def __le__(self, other: Any) -> Any:
        return FrozenSet.issuperset(other, self) if isinstance(other, (set, frozenset)) else NotImplemented

    def __ge__(self, other: Any) -> Any:
        return FrozenSet.issuperset(self, other) if isinstance(other, (set, frozenset)) else NotImplemented

    def __eq__(self: Any, other: Any) -> Any:
        if not isinstance(other, (set, frozenset)):
            return NotImplemented
        return self._size == other._size and FrozenSet.issuperset(self, other)

    def __ne__(self, other: Any) -> Any:
        return not FrozenSet.__eq__(self, other) if isinstance(other, (set, frozenset)) else NotImplemented


@stands_for(set)
class Set(FrozenSet, Hashed):
    """Once an item that `_has_its_place` is removed, each change goes into a `_past`, which Python repeats."""

    def _prepare(self, room: int = 0) -> None:
        Hashed._prepare(self, room)
        self._past = None

    def __init__(self, source: Any = (), /) -> None:
        Set.update(self, source)

    def add(self, item: Any) -> None:
        size = self._size
        self._set(item, None)
        if self._past is not None and self._size > size:
            self._past.append((True, item))

    def _add_in_any_order(self, items: Any) -> None:
        for item in items:
            Set.add(self, item)
            if _has_its_place(item):
                self._lost = None

    def update(self, source: Any) -> None:
        if isinstance(source, (set, frozenset, dict)):  # Python makes room for all of those first
            self._add_in_any_order(_members(source))
        else:
            for item in source:
                Set.add(self, item)

    def discard(self, item: Any) -> None:
        place = self._find(item)
        if place < 0:
            return
        if self._past is None and _has_its_place(item):
            self._past = [(True, each) for each in self._in_any_order()]
        self._take(place)
        if self._past is not None:
            self._past.append((False, item) if len(self._past) < LONGEST_PAST else trap("a set changes very often"))
        elif self._lost is False:
            self._lost = True

    def remove(self, item: Any) -> None:
        if self._find(item) < 0:
            raise KeyError(item)
        Set.discard(self, item)

    def clear(self) -> None:
        Hashed.clear(self)
        self._past = None

    def __ior__(self, other: Any) -> Any:
        if not isinstance(other, (set, frozenset)):
            return NotImplemented
        Set.update(self, other)
        return self

    def __isub__(self, other: Any) -> Any:
        if not isinstance(other, (set, frozenset)):
            return NotImplemented
        for item in other._in_any_order():
            Set.discard(self, item)
            if _has_its_place(item):
                self._lost = None
        return self

    @per_site
    def copy(self) -> Any:
        return _set_of(self._in_any_order())

    @per_site
    def union(self, other: Any) -> Any:
        return _set_of([*self._in_any_order(), *_members(other)])

    @per_site
    def intersection(self, other: Any) -> Any:
        """Of two equal items, Python keeps that of the smaller set."""
        if isinstance(other, (set, frozenset)) and other._size > self._size:
            return _set_of([item for item in self._in_any_order() if other._find(item) >= 0])
        return _set_of([item for item in _members(other) if self._find(item) >= 0])

    @per_site
    def difference(self, other: Any) -> Any:
        unwanted = other if isinstance(other, (set, frozenset)) else set(other)
        return _set_of([item for item in self._in_any_order() if unwanted._find(item) < 0])

    @per_site
    def __or__(self, other: Any) -> Any:
        return Set.union(self, other) if isinstance(other, (set, frozenset)) else NotImplemented

    @per_site
    def __and__(self, other: Any) -> Any:
        return Set.intersection(self, other) if isinstance(other, (set, frozenset)) else NotImplemented

    @per_site
    def __sub__(self, other: Any) -> Any:
        return Set.difference(self, other) if isinstance(other, (set, frozenset)) else NotImplemented
