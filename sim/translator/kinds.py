"""The types of compiled values, and how two of them combine in one place.

A value is a flat run of machine words. Each word is an integer `i`, a float `f`, a bool `b` or a reference `r`.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from sim.translator.shapes import Shape


class Kind:
    @property
    def words(self) -> str:
        return ""


@dataclass(frozen=True, eq=False)
class Scalar(Kind):
    name: str
    word: str

    @property
    def words(self) -> str:
        return self.word

    def __str__(self) -> str:
        return self.name


BOOL, INT, FLOAT = Scalar("a bool", "b"), Scalar("an int", "i"), Scalar("a float", "f")
STR = Scalar("a string", "i")  # the code of the string, from sim.names
NUMBERS = (BOOL, INT, FLOAT)
SCALARS: dict[Any, Scalar] = {bool: BOOL, int: INT, float: FLOAT, str: STR}


@dataclass(frozen=True)
class Ref(Kind):
    """An object of one of these shapes, or perhaps None."""

    shapes: tuple[Shape, ...]
    nullable: bool = False

    @property
    def words(self) -> str:
        return "r" if self.shapes else ""

    def __str__(self) -> str:
        names = [f"a {name}" for name in dict.fromkeys(shape.name for shape in self.shapes)]
        return " or ".join(names + ["None"] * self.nullable)


NONE = Ref((), True)


@dataclass(frozen=True)
class Tuple(Kind):
    """`cls` is `tuple`, a named tuple's class, or the source of a lambda whose captured values these are."""

    items: tuple[Kind, ...]
    cls: Any = tuple

    @property
    def words(self) -> str:
        return "".join(item.words for item in self.items)

    def __str__(self) -> str:
        return f"a {getattr(self.cls, '__name__', 'lambda')} of {len(self.items)}"


@dataclass(frozen=True)
class Array(Kind):
    """A C-contiguous array: its owner (none if that is Python), the data's offset from the owner, and its extents."""

    dtype: np.dtype
    ndim: int
    writable: bool = True

    @property
    def words(self) -> str:
        return "ri" + "i" * self.ndim

    def __str__(self) -> str:
        return f"a {self.ndim}-D array of {self.dtype}"


@dataclass(frozen=True, eq=False)
class Const(Kind):
    """Something known while translating: a module, a class, a function or a dtype."""

    value: Any

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Const) and other.value is self.value

    def __hash__(self) -> int:
        return id(self.value)

    def __str__(self) -> str:
        return str(getattr(self.value, "__name__", self.value))


@dataclass(frozen=True)
class Maybe(Kind):
    """None, or a value that is not a reference."""

    inner: Kind

    @property
    def words(self) -> str:
        return "b" + self.inner.words

    def __str__(self) -> str:
        return f"{self.inner} or None"


@dataclass(frozen=True)
class Clash(Kind):
    """Two kinds that no one place can hold. It is an error to use such a place."""

    first: Kind
    second: Kind

    def __str__(self) -> str:
        if isinstance(self.first, Tuple) and isinstance(self.second, Tuple):
            advice = "use lists for sequences whose length varies"
        else:
            advice = "keep to one type, or use a place for each"
        return f"holds both {self.first} and {self.second}; {advice}"


def join(first: Kind | None, second: Kind) -> Kind:
    """The narrowest kind that holds the values of both. `first` is None for a place that has no values yet."""
    if first is None or first == second or isinstance(second, Clash):
        return first if isinstance(first, Clash) else second
    if isinstance(first, Clash):
        return first
    if first in NUMBERS and second in NUMBERS:
        return max(first, second, key=NUMBERS.index)
    if isinstance(first, Ref) and isinstance(second, Ref):
        return ref({*first.shapes, *second.shapes}, first.nullable or second.nullable)
    if NONE in (first, second):
        other = second if first == NONE else first
        return other if isinstance(other, Maybe) else Maybe(other)
    if isinstance(first, Maybe) or isinstance(second, Maybe):
        inner = join(without_none(first), without_none(second))
        return inner if isinstance(inner, Clash) else Maybe(inner)
    if isinstance(first, Tuple) and isinstance(second, Tuple):
        if len(first.items) == len(second.items) and first.cls is second.cls:
            items = tuple(map(join, first.items, second.items))
            return next((item for item in items if isinstance(item, Clash)), Tuple(items, first.cls))
    elif isinstance(first, Array) and isinstance(second, Array) and replace(first, writable=second.writable) == second:
        return Array(first.dtype, first.ndim, writable=False)
    return Clash(first, second)


def ref(shapes: set[Shape], nullable: bool = False) -> Ref:
    return Ref(tuple(sorted({shape.current() for shape in shapes}, key=lambda shape: shape.number)), nullable)


def without_none(kind: Kind) -> Kind:
    if isinstance(kind, Ref):
        return Ref(kind.shapes)
    return kind.inner if isinstance(kind, Maybe) else kind


def current(kind: Kind) -> Kind:
    """`kind`, with shapes that have been merged replaced by what they became."""
    if isinstance(kind, Ref) and any(shape.merged_into for shape in kind.shapes):
        return ref(set(kind.shapes), kind.nullable)
    if isinstance(kind, Tuple):
        return Tuple(tuple(map(current, kind.items)), kind.cls)
    return Maybe(current(kind.inner)) if isinstance(kind, Maybe) else kind


def shapes_in(kind: Kind) -> list[Shape]:
    if isinstance(kind, Tuple):
        return [shape for item in kind.items for shape in shapes_in(item)]
    if isinstance(kind, Maybe):
        return shapes_in(kind.inner)
    return list(kind.shapes) if isinstance(kind, Ref) else []
