"""`itertools`."""

import itertools
import operator
import sys
from typing import Any

from sim.compiled.runtime.iteration import Iterating
from sim.compiled.runtime.primitives import kind_of, literal, per_site, refuse, stands_for, trap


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
def _product(first: Any, *others: Any) -> Any:
    items = list(first)
    if len(others) == 0:
        return ((item,) for item in items)
    rows = list(_product(*others))
    return ((item, *row) for item in items for row in rows)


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
def _accumulate(iterable: Any, func: Any = operator.add) -> Any:
    total = ...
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
    return refuse("compiled code has combinations only of two items")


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
