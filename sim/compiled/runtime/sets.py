"""Sets, which keep their items as a dict keeps its keys."""

import enum
from typing import Any

from sim.compiled.bridge.library.sets import EMPTY, TAKEN, UNKNOWN, has_fixed_hashes
from sim.compiled.ir import steps
from sim.compiled.runtime.dicts import IS_LIVE, KEY, Hashed
from sim.compiled.runtime.primitives import (
    is_overridden,
    per_site,
    refuse,
    stands_for,
    trap,
)
from sim.compiled.runtime.set_order import Layout

IS_UNCHECKED = True
LONGEST_PAST, FRESH, HAS_FIXED_HASHES = 1 << 22, EMPTY * 8, has_fixed_hashes()


def _has_its_place(item: Any) -> bool:
    """Whether its place in a set follows from its value, and not from its address."""
    return item is None or type(item).__hash__ is not object.__hash__


@per_site
def _set_of(items: Any) -> Any:
    """One whose order is not known."""
    made = set()
    for item in items:
        made._add_in_any_order(item)
    return made


@per_site
def members_of(source: Any) -> Any:
    return source._in_any_order() if isinstance(source, (set, frozenset)) else source


@stands_for(frozenset)
class FrozenSet:
    """Python's table is followed from the first time that the order matters. `_slots` says how that was at first."""

    __len__, __contains__, _has_changed_since = Hashed.__len__, Hashed.__contains__, Hashed._has_changed_since
    _oldest = Hashed._oldest
    _find, _find_in_table, _index, _enter = Hashed._find, Hashed._find_in_table, Hashed._index, Hashed._enter

    def _cursor(self: Any) -> Any:
        layout = self._laid_out()
        return steps.Members(self, self._changes, self._size, self._in_any_order() if layout is None else layout.keys())

    def _laid_out(self: Any) -> Any:
        """None if it holds objects whose order is a matter of chance."""
        if self._layout is not None:
            return self._layout
        changes = [(True, item) for item in self._in_any_order()] if self._past is None else self._past
        layout, count = Layout(self._slots, self._finger), 0
        for is_added, item in changes:
            if not _has_its_place(item):
                return None
            if self._slots == UNKNOWN:
                trap("the order matters of a set that is very large, or that was made from other sets")
            while count < len(self._slots) and self._slots[count] != TAKEN:
                count += 1
            if count < len(self._slots):
                layout.put(count, item)
                count += 1
            else:
                layout.change(is_added, item)
        self._layout = layout
        return layout

    def __repr__(self: Any) -> str:
        shown = "{" + ", ".join([repr(item) for item in self]) + "}" if self._size else ""
        return shown if shown and type(self) is set else f"{type(self).__name__}({shown})"

    @per_site
    def _in_any_order(self: Any) -> Any:
        if is_overridden(self, "__iter__"):
            refuse("compiled code cannot use a set that has an __iter__ of its own")
        places = range(self._oldest(), self._used)
        return [self._entries[place][KEY] for place in places if self._entries[place][IS_LIVE]]

    def issuperset(self, other: Any) -> bool:
        return all(self._find(item) >= 0 for item in members_of(other))

    def issubset(self, other: Any) -> bool:
        return FrozenSet.issuperset(other if isinstance(other, (set, frozenset)) else set(other), self)

    def isdisjoint(self: Any, other: Any) -> bool:
        if isinstance(other, (set, frozenset)) and other._size > self._size:
            return not any(other._find(item) >= 0 for item in self._in_any_order())
        return not any(self._find(item) >= 0 for item in members_of(other))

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
        self._lost, self._past, self._layout, self._slots, self._finger = False, None, None, FRESH, 0

    def __init__(self, source: Any = (), /) -> None:
        Set.update(self, source)

    def _note(self, is_added: Any, item: Any) -> None:
        if self._past is not None:
            self._past.append((is_added, item) if len(self._past) < LONGEST_PAST else trap("a set changes very often"))
        layout = self._layout
        if layout is not None:
            if _has_its_place(item):
                layout.change(is_added, item)
            else:
                self._layout = None

    def _lose_order(self, item: Any) -> None:
        """Python has changed its table in a way of its own."""
        if _has_its_place(item):
            self._slots, self._layout = UNKNOWN, None
            if HAS_FIXED_HASHES or not (isinstance(item, str) or type(item).__hash__ is enum.Enum.__hash__):
                self._lost = None

    def add(self, item: Any) -> None:
        size = self._size
        self._set(item, None)
        if self._size > size:
            self._note(True, item)

    def _add_in_any_order(self, item: Any) -> None:
        Set.add(self, item)
        self._lose_order(item)

    def update(self, source: Any) -> None:
        if isinstance(source, (set, frozenset, dict)):  # Python makes room for all of those first
            for item in members_of(source):
                self._add_in_any_order(item)
        else:
            for item in source:
                Set.add(self, item)

    def _take_out(self, item: Any, how: Any) -> bool:
        place = self._find(item)
        if place < 0:
            return False
        if self._past is None and _has_its_place(item):
            self._past = [(True, each) for each in self._in_any_order()]
        self._take(place)
        self._note(how, item)
        if self._past is None and self._lost is False:
            self._lost = True
        return True

    def discard(self, item: Any) -> None:
        self._take_out(item, False)

    def remove(self, item: Any) -> None:
        if not self._take_out(item, False):
            raise KeyError(item)

    def pop(self) -> Any:
        if not self._size:
            raise KeyError("pop from an empty set")
        item = self._entries[self._oldest()][KEY]
        layout = self._laid_out() if _has_its_place(item) or self._layout is not None else None
        item = item if layout is None else layout.next_to_pop()
        self._take_out(item, False if layout is None else None)
        return item

    def clear(self) -> None:
        Hashed.clear(self)
        layout = self._layout
        if layout is not None and layout.finger != self._finger:
            self._finger, self._lost = layout.finger, None
        self._lost, self._past, self._layout, self._slots = None if self._lost is None else True, None, None, FRESH

    def __ior__(self, other: Any) -> Any:
        if not isinstance(other, (set, frozenset)):
            return NotImplemented
        Set.update(self, other)
        return self

    def __isub__(self, other: Any) -> Any:
        if not isinstance(other, (set, frozenset)):
            return NotImplemented
        Set.difference_update(self, other)
        return self

    def __iand__(self, other: Any) -> Any:
        if not isinstance(other, (set, frozenset)):
            return NotImplemented
        Set.intersection_update(self, other)
        return self

    def difference_update(self, other: Any) -> None:
        for item in members_of(other):
            Set.discard(self, item)
            self._lose_order(item)
        if self._past is not None:  # Python may also tidy its table
            self._lose_order(self._past[0][1])

    def intersection_update(self, other: Any) -> None:
        kept = Set.intersection(self, other)
        Set.clear(self)
        Set.update(self, kept)

    @per_site
    def copy(self) -> Any:
        return _set_of(self._in_any_order())

    @per_site
    def union(self, *others: Any) -> Any:
        return _set_of([*self._in_any_order(), *[item for other in others for item in members_of(other)]])

    @per_site
    def intersection(self, other: Any) -> Any:
        """Of two equal items, Python keeps that of the smaller set."""
        if isinstance(other, (set, frozenset)) and other._size > self._size:
            return _set_of([item for item in self._in_any_order() if other._find(item) >= 0])
        return _set_of([item for item in members_of(other) if self._find(item) >= 0])

    @per_site
    def difference(self, other: Any) -> Any:
        unwanted = other if isinstance(other, (set, frozenset)) else set(other)
        return _set_of([item for item in self._in_any_order() if unwanted._find(item) < 0])

    @per_site
    def __xor__(self, other: Any) -> Any:
        if not isinstance(other, (set, frozenset)):
            return NotImplemented
        return Set.union(Set.difference(self, other), Set.difference(other, self))

    @per_site
    def symmetric_difference(self, other: Any) -> Any:
        return Set.__xor__(self, set(other))

    @per_site
    def __or__(self, other: Any) -> Any:
        return Set.union(self, other) if isinstance(other, (set, frozenset)) else NotImplemented

    @per_site
    def __and__(self, other: Any) -> Any:
        return Set.intersection(self, other) if isinstance(other, (set, frozenset)) else NotImplemented

    @per_site
    def __sub__(self, other: Any) -> Any:
        return Set.difference(self, other) if isinstance(other, (set, frozenset)) else NotImplemented


@stands_for(steps.Members)
class Members:
    def _cursor(self) -> Any:
        return self

    def _has_item(self: Any, count: int) -> bool:
        if self.owner._has_changed_since(self):
            trap("a set is changed while a loop goes over it")
        return count < self.size

    def _item(self: Any, count: int) -> Any:
        return self.items._at(count)
