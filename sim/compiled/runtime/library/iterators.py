"""`itertools`."""

import itertools
import operator
import sys
from typing import Any

from sim.compiled.runtime.iteration import Iterating
from sim.compiled.runtime.primitives import kind_of, literal, per_site, refuse, stands_for, trap
from sim.compiled.runtime.sequences import same


@stands_for(itertools.count)
class Count(Iterating):
    def __init__(self, start: Any = 0, step: Any = 1) -> None:
        self._next, self._step, self._taken = start, step, 0

    def _has_item(self, count: int) -> bool:
        self._given, self._next, self._taken = self._next, self._next + self._step, self._taken + 1
        return True

    def _item(self, count: int) -> Any:
        return self._given


@stands_for(itertools.cycle)
class Cycle(Iterating):
    """One that the set-up has made. It is wound on by no more than it takes to come to the same place."""

    def _has_item(self: Any, count: int) -> bool:
        if not kind_of(self):
            refuse("compiled code can go on with a cycle only over a list, a tuple or a range")
        size, _ = len(self._round), self._cycled
        self._place, self._steps = (0 if self._place == size else self._place) + 1, self._steps + 1
        if self._steps > 2 * size:
            self._steps -= size
        return size > 0

    def _item(self: Any, count: int) -> Any:
        return self._round[self._place - 1]


@stands_for(itertools.repeat)
@per_site
def _repeat(item: Any, times: Any = None) -> Any:
    return (item for _ in range(sys.maxsize if times is None else times))


@stands_for(itertools.chain)
@per_site
def _chain(*sources: Any) -> Any:
    return (item for source in sources for item in source)


@stands_for(itertools.pairwise)
@per_site
def _pairwise(source: Any) -> Any:
    items = iter(source)
    for earlier in items:
        for later in items:
            yield earlier, later
            earlier = later


@stands_for(itertools.product)
@per_site
@literal
def _product(first: Any, *others: Any, repeat: Any = 1) -> Any:
    items = list(first)
    if repeat != 1:
        return _repeated([items, *[list(other) for other in others]] * repeat, repeat)
    if len(others) == 0:
        return ((item,) for item in items)
    rows = list(_product(*others))
    return ((item, *row) for item in items for row in rows)


@per_site
def _repeated(pools: Any, times: Any) -> Any:
    rows: Any = [[]] if times >= 0 else trap("a product is repeated a negative number of times")
    for pool in pools:
        rows = [[*row, item] for row in rows for item in pool]
    return (tuple(row) for row in rows)


@stands_for(itertools.dropwhile)
@per_site
def _dropwhile(test: Any, source: Any, /) -> Any:
    has_begun = False
    for item in source:
        if has_begun := has_begun or not test(item):
            yield item


@stands_for(itertools.filterfalse)
@per_site
def _filterfalse(test: Any, source: Any, /) -> Any:
    return (item for item in source if not (item if test is None else test(item)))


@stands_for(itertools.compress)
@per_site
def _compress(data: Any, selectors: Any) -> Any:
    return (item for item, is_chosen in zip(data, selectors) if is_chosen)


@stands_for(itertools.groupby)
@per_site
def _groupby(iterable: Any, key: Any = None) -> Any:
    return _Groups(iter(iterable), key).groups()


class _Groups:
    """The groups share one iterator, and each ends when the next is asked for."""

    def __init__(self, items: Any, key: Any) -> None:
        self.items, self.key, self.number, self.is_ahead = items, key, 0, False

    def look_ahead(self) -> bool:
        if not self.is_ahead:
            for item in self.items:
                self.item, self.label, self.is_ahead = item, item if self.key is None else self.key(item), True
                break
        return self.is_ahead

    def groups(self) -> Any:
        while self.look_ahead():
            yield (label := self.label), self.group(label, self.number)
            self.number += 1
            while self.look_ahead() and same(label, self.label):
                self.is_ahead = False

    def group(self, label: Any, number: int) -> Any:
        while number == self.number and self.look_ahead() and same(label, self.label):
            self.is_ahead = False
            yield self.item


@stands_for(itertools.takewhile)
@per_site
def _takewhile(test: Any, source: Any) -> Any:
    for item in source:
        if not test(item):
            return
        yield item


@stands_for(itertools.cycle)
@per_site
def _cycle(source: Any) -> Any:
    seen = []
    for item in source:
        seen.append(item)
        yield item
    while seen:
        yield from seen


@stands_for(itertools.islice)
@per_site
def _islice(source: Any, first: Any, last: Any = ..., step: Any = None) -> Any:
    start, stop = (0, first) if last is ... else (first or 0, last)
    end, stride = sys.maxsize if stop is None else stop, 1 if step is None else step
    if start < 0 or end < 0 or stride < 1:
        trap("a bound of islice is negative")
    return (item for n, item in zip(range(max(start, end)), source) if n >= start and (n - start) % stride == 0)


@stands_for(itertools.accumulate)
@per_site
def _accumulate(iterable: Any, func: Any = operator.add, *, initial: Any = None) -> Any:
    total: Any = ... if initial is None else initial
    if initial is not None:
        yield initial
    for item in iterable:
        total = item if total is ... else func(total, item)
        yield total


@stands_for(vars(itertools.chain)["from_iterable"])
@per_site
def _from_iterable(sources: Any, /) -> Any:
    return (item for source in sources for item in source)


@stands_for(itertools.combinations)
@per_site
@literal
def _combinations(iterable: Any, r: Any) -> Any:
    if r == 2:
        items = list(iterable)
        return ((first, second) for place, first in enumerate(items, 1) for second in items[place:])
    return _selections(list(iterable), r, True)


@stands_for(itertools.permutations)
@per_site
def _permutations(iterable: Any, r: Any = None) -> Any:
    items = list(iterable)
    return _selections(items, len(items) if r is None else r, False)


@per_site
def _selections(items: Any, count: Any, are_rising: bool) -> Any:
    taken, place = [] if count >= 0 else trap("a negative number of items is chosen"), 0
    while True:
        if len(taken) == count:
            yield tuple([items[each] for each in taken])
        elif place < len(items) and count <= len(items):
            if place in taken:
                place += 1
            else:
                taken.append(place)
                place = place + 1 if are_rising else 0
            continue
        if not taken:
            return
        place = taken.pop() + 1


@stands_for(itertools.starmap)
@per_site
def _starmap(function: Any, rows: Any, /) -> Any:
    return (function(*row) for row in rows)


@stands_for(itertools.zip_longest)
@per_site
def _zip_longest(first: Any, second: Any, /, *, fillvalue: Any = None) -> Any:
    left, right = iter(first), iter(second)
    for item in left:
        yield item, next(right, fillvalue)
    for item in right:
        yield fillvalue, item
