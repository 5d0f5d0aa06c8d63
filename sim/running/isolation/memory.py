"""Put back, in place, whatever an episode has changed in the objects that outlive it."""

import ast
import contextlib
import functools
import gc
import itertools
import types
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from operator import is_
from typing import Any

import numpy as np

from sim.errors import InputError
from sim.running.isolation.survey import Survey, Variable
from sim.support.code.dependencies import MISSING

BLOCK = 256


class Memory:
    def __init__(self, survey: Survey) -> None:
        self._survey = survey
        self._variables = [(variable, variable.read()) for variable in survey.variables.values()]
        self._classes = [(cls, dict(vars(cls))) for cls in survey.attributes if isinstance(cls, type)]
        self._arrays = [(array, array.copy()) for array in survey.arrays]
        self._frames = [(frame, frame.copy(deep=False)) for frame in survey.frames]  # pandas copies on writing
        self._sequences = [(sequence, sequence.state) for sequence in survey.seed_sequences]
        self._files = [(file, place) for file in survey.files for place in _place_in(file)]
        namespaces = [vars(thing) for thing in survey.attributes if not isinstance(thing, type)]
        self._blocks = [
            _Block(things[first : first + BLOCK], refill)
            for things, refill in [(survey.collections, _refill), (namespaces, self._refill_namespace)]
            for first in range(0, len(things), BLOCK)
        ]
        self._renewals = list(self._find_iterators()) if survey.iterators else []
        self.has_iterators = bool(self._renewals)

    def restore(self) -> None:
        for variable, value in self._variables:
            if variable.read() is not value:
                variable.write(value)
        for cls, saved in self._classes:
            now = vars(cls)
            if len(now) != len(saved) or not all(map(is_, now.values(), saved.values())):
                self._restore_attributes(cls, saved)
        for block in self._blocks:
            block.restore(trust_a_glance=len(self._blocks) > 4)
        for array, saved_array in self._arrays:
            if array.flags.writeable:
                np.copyto(array, saved_array)
        for frame, saved_frame in self._frames:
            frame._update_inplace(saved_frame.copy(deep=False))
        for sequence, state in self._sequences:  # it counts its children
            type(sequence).__init__(sequence, **state)
        for file, place in self._files:
            if not file.closed:
                file.seek(place)

    def is_current(self) -> bool:
        """Whether nothing has changed. A file or a sequence of seeds is taken to have."""
        return (
            all(variable.read() is value for variable, value in self._variables)
            and all(_is_same(_items(saved), [*vars(cls), *vars(cls).values()]) for cls, saved in self._classes)
            and all(block.is_current() for block in self._blocks)
            and not self.changed_arrays()
            and all(frame.equals(saved) for frame, saved in self._frames)
            and not (self._sequences or self._files)
        )

    def changed_arrays(self) -> list[np.ndarray]:
        return [array for array, saved in self._arrays if array.tobytes() != saved.tobytes()]

    def renew_iterators(self) -> None:
        """An iterator cannot be wound back, so each episode is given another in its place."""
        made: dict[int, Any] = {}
        for write, value, renew in self._renewals:
            write(renew(value, made))

    def release(self) -> None:
        """Give the caller iterators that are where theirs were, after the last `restore`."""
        self.renew_iterators()
        for write, value, _ in self._renewals:
            if not isinstance(value, tuple) and _is_unrepeatable(_iterator_in(value)):
                write(value)

    def _refill_namespace(self, namespace: dict[str, Any], items: list[Any]) -> None:
        self._restore_attributes(namespace, dict(zip(items, items[len(items) // 2 :], strict=False)))

    def _restore_attributes(self, holder: Any, saved: dict[str, Any]) -> None:
        now = vars(holder) if isinstance(holder, type) else holder
        for name in self._survey.read_values(saved | now):
            if now.get(name, MISSING) is not saved.get(name, MISSING) and not name.startswith(("__", "_abc_")):
                Variable(holder, name).write(saved.get(name, MISSING))

    def _find_iterators(self) -> Iterator[tuple[Callable[[Any], None], Any, Callable[[Any, dict[int, Any]], Any]]]:
        sources = {id(iterator): _source_of(iterator) for iterator in self._survey.iterators}
        unplaced = set(sources)

        def holds_one(value: Any) -> bool:
            found = {id(_iterator_in(item)) for item in (value if type(value) is tuple else [value])} & sources.keys()
            unplaced.difference_update(found)
            return bool(found)

        def renew(value: Any, made: dict[int, Any]) -> Any:
            if type(value) is tuple:
                return tuple(renew(item, made) for item in value)
            if (key := id(_iterator_in(value))) not in sources:
                return value
            fresh = made[key] if key in made else made.setdefault(key, sources[key]())
            return fresh.__next__ if isinstance(value, types.MethodWrapperType) else fresh

        for write, value in self._places():
            if holds_one(value):
                yield write, value, renew
        for iterator in self._survey.iterators:
            if id(iterator) in unplaced:
                raise InputError(_unrepeatable(iterator))

    def _places(self) -> Iterator[tuple[Callable[[Any], None], Any]]:
        yield from ((variable.write, value) for variable, value in self._variables)
        for thing in [*(vars(thing) for thing in self._survey.attributes), *self._survey.collections]:
            items = thing.items() if isinstance(thing, dict) else enumerate(thing) if isinstance(thing, list) else ()
            yield from ((functools.partial(thing.__setitem__, key), value) for key, value in items)


class _Block:
    """Some lists, dicts and sets. A trace may be a great many of them, which one call can show to be unchanged."""

    def __init__(self, things: Sequence[Any], refill: Callable[[Any, list[Any]], None]) -> None:
        self.things, self.saved, self.refill = things, [_items(thing) for thing in things], refill
        self.glance = self._glance()

    def restore(self, trust_a_glance: bool) -> None:
        if trust_a_glance and (now := self._glance())[0] == self.glance[0] and all(map(is_, now[1], self.glance[1])):
            return
        for thing, saved in zip(self.things, self.saved, strict=True):
            if not _is_same(_items(thing), saved):
                self.refill(thing, saved)

    def is_current(self) -> bool:
        return all(map(_is_same, map(_items, self.things), self.saved))

    def _glance(self) -> tuple[list[int], list[Any]]:
        return list(map(len, self.things)), gc.get_referents(*self.things)


def _is_same(items: list[Any], others: list[Any]) -> bool:
    return len(items) == len(others) and all(map(is_, items, others))


def _items(thing: Any) -> list[Any]:
    return [*thing, *thing.values()] if isinstance(thing, dict) else list(thing)


def _refill(thing: Any, items: list[Any]) -> None:
    if isinstance(thing, dict):
        thing.clear()
        for key, value in zip(items, items[len(items) // 2 :], strict=False):
            thing[key] = value
    elif isinstance(thing, list | set | deque):
        base: Any = next(cls for cls in (list, set, deque) if isinstance(thing, cls))
        base.clear(thing)
        getattr(base, "update" if base is set else "extend")(thing, items)
    else:
        del thing[:]
        thing.extend(items)


def _place_in(file: Any) -> Iterator[int]:
    """Nothing for a file that is being written, or that cannot be wound back."""
    with contextlib.suppress(OSError, ValueError):
        yield from [] if file.writable() else [file.tell()]


def _iterator_in(value: Any) -> Any:
    return value.__self__ if isinstance(value, types.MethodWrapperType) else value


def _is_unrepeatable(iterator: Any) -> bool:
    """It may draw random numbers, so neither its next values nor the same ones again would do."""
    return isinstance(iterator, types.GeneratorType | map) or type(iterator).__name__ == "callable_iterator"


def state_of_count(counter: Any) -> Any:
    """It shows that only in its repr."""
    return ast.literal_eval(repr(counter).removeprefix("count").replace(")", ",)"))


def _source_of(iterator: Any) -> Callable[[], Iterator[Any]]:
    if isinstance(iterator, itertools.count):
        return functools.partial(itertools.count, *state_of_count(iterator))
    if _is_unrepeatable(iterator):
        return lambda: _refusing(iterator)
    (master,) = itertools.tee(iterator, 1)
    return master.__copy__  # type: ignore[attr-defined]


def _refusing(iterator: Any) -> Iterator[Any]:
    raise InputError(_unrepeatable(iterator))
    yield


def _unrepeatable(iterator: Any) -> str:
    name = getattr(iterator, "__name__", type(iterator).__name__)
    return f"the iterator '{name}' would go on from one replication to the next: make it in the set-up function"
