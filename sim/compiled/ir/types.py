"""The types of compiled values.

A type is a set of atoms, and a value is of exactly one of them. A value takes a fixed run of machine words, each an
integer `i`, a float `f` or a reference `r`. A type of several atoms begins with a tag, unless they are all objects,
whose headers tell them apart. True, False and None are atoms with no words, so a flag that never changes is known while
compiling.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterable
from typing import Any, NamedTuple

from sim.compiled.ir.layouts import Mark

_tags = itertools.count()
MOST_NESTING = 8


class TooDeep(Exception):
    """A tuple holds a tuple of its own type."""


class Atom:
    """`cls` is the class that Python would say it has."""

    words, depth = "", 0
    value: Any
    kind: Any
    items: tuple[Type, ...]

    def __init__(self, cls: Any) -> None:
        self.cls, self.tag = cls, next(_tags)
        self.alone = Type((self,))

    @property
    def wide(self) -> Atom:
        return self


class Type:
    """There is one object for each set of atoms."""

    __slots__ = ("atom", "atoms", "is_reference", "references", "wide", "words")

    def __init__(self, atoms: tuple[Atom, ...]) -> None:
        self.atoms: tuple[Any, ...] = atoms
        self.atom: Any = atoms[0] if len(atoms) == 1 else None
        self.is_reference = any(isinstance(atom, Shape) for atom in atoms) and all(
            isinstance(atom, Shape) or atom.cls is type(None) for atom in atoms
        )
        self.references = max((atom.words.count("r") for atom in atoms), default=0)
        if self.is_reference or len(atoms) < 2:
            self.words = "r" if self.is_reference else "".join(atom.words for atom in atoms)
        else:
            others = max(len(atom.words) - atom.words.count("r") for atom in atoms)
            self.words = "i" + "r" * self.references + "i" * others
        self.wide: Type | None = None

    def __bool__(self) -> bool:
        return bool(self.atoms)

    def __str__(self) -> str:
        return " | ".join(map(str, self.atoms)) or "never"


class Number(Atom):
    """A Python `int` or `float`, or one of NumPy's scalars."""

    def __init__(self, cls: type, word: str) -> None:
        self.words = word
        super().__init__(cls)

    def __str__(self) -> str:
        return str(self.cls.__name__)


class Constant(Atom):
    """Something known while compiling: None, a class, a function. A *literal* is a number or a string."""

    def __init__(self, value: Any) -> None:
        self.value = value
        super().__init__(type(value))

    @property
    def wide(self) -> Atom:
        return _WIDE.get(self.cls, self)

    def __str__(self) -> str:
        return str(getattr(self.value, "__qualname__", None) or repr(self.value)[:40])


class Method(NamedTuple):
    """The `kind` of a bound method, whose items are its function and its receiver."""

    function: Any


class Closure(NamedTuple):
    """The `kind` of an inner function, whose items are what it captured, its `defaults`, and a serial number."""

    source: Any
    defaults: tuple[str, ...]


class Keywords(NamedTuple):
    """The `kind` of a `**` parameter, or of the variables of a generator that waits."""

    names: tuple[str, ...]


class Tuple(Atom):
    """Values side by side, with no identity.

    `kind` is `tuple`, a named tuple, `range`, `slice`, or one of those above.
    """

    def __init__(self, kind: Any, cls: Any, items: tuple[Type, ...]) -> None:
        self.kind, self.items, self.words = kind, items, "".join(item.words for item in items)
        self.depth = 1 + max((atom.depth for item in items for atom in item.atoms), default=0)
        if self.depth > MOST_NESTING:
            raise TooDeep
        super().__init__(cls)

    @property
    def wide(self) -> Atom:
        return tuple_of(tuple(map(widened, self.items)), self.kind)

    def __str__(self) -> str:
        return f"{self.cls.__name__}[{', '.join(map(str, self.items))}]"


class Slot:
    """A place whose type only ever widens. Whatever has read it is then looked at again."""

    def __init__(self) -> None:
        self.type: Type = NEVER
        self.readers: dict[Any, None] = {}


class Field(Slot):
    """If it `may_be_unset`, a further word says in which order it was first set, or is 0."""

    def __init__(self, name: str, may_be_unset: bool = False) -> None:
        super().__init__()
        self.name, self.may_be_unset = name, may_be_unset
        self.is_written = False
        self.offset = 0


class Shape(Atom):
    """Objects of one class that come from one place, and so have the same fields. A buffer has the one field `ITEM`."""

    words = "r"

    def __init__(self, cls: Any, *, is_buffer: bool = False) -> None:
        super().__init__(cls)
        self.is_buffer = is_buffer
        self.fields: dict[str, Field] = {}
        self.growth = Slot()  # its readers are woken by each new field
        self.node: Any = None  # the objects of the set-up that have this shape
        self.sites: frozenset[Any] = frozenset()  # the operations that made it, and those that made its makers
        self.is_made = False  # by compiled code
        self.kind: Any = None  # what its mirror says that its objects have in common
        self.initialised: tuple[str, ...] = ()  # the fields that its constructor always sets, in order
        self.number = self.size = 0

    def __str__(self) -> str:
        return f"{self.cls.__name__}#{self.tag}"


ITEM = "item"

_unions: dict[tuple[Atom, ...], Type] = {}
_joins: dict[tuple[Type, Type], Type] = {}
_atoms: dict[Any, Any] = {}


def constant(value: Any) -> Constant:
    key = (type(value), repr(value)) if type(value) in (int, float, str) else id(value)
    return _atoms.get(key) or _atoms.setdefault(key, Constant(value))


def tuple_of(items: tuple[Type, ...], kind: Any = tuple) -> Tuple:
    key = type(kind), kind, items
    if key not in _atoms:
        _atoms[key] = Tuple(kind, _CLASS_OF_KIND.get(type(kind), kind), items)
    return _atoms[key]


def numpy_number(cls: type) -> Number:
    return _atoms.get(cls) or _atoms.setdefault(cls, Number(cls, "f" if issubclass(cls, float) else "i"))


def union(atoms: Iterable[Atom]) -> Type:
    """Of atoms that are already distinct, as those of one type are."""
    ordered = tuple(sorted(atoms, key=lambda atom: atom.tag))
    if len(ordered) == 1:
        return ordered[0].alone
    return _unions[ordered] if ordered in _unions else _unions.setdefault(ordered, Type(ordered))


def widened(type_: Type) -> Type:
    """With no literals."""
    if type_.wide is None:
        type_.wide = union({atom.wide for atom in type_.atoms})
    return type_.wide


def join(first: Type, second: Type) -> Type:
    if first is second or not second.atoms:
        return first
    if not first.atoms:
        return second
    if (first, second) not in _joins:
        atoms: dict[Any, Atom] = {}
        for atom in (*first.atoms, *second.atoms):
            other = atoms.setdefault(family := family_of(atom), atom)
            if isinstance(atom, Tuple) and isinstance(other, Tuple):
                atoms[family] = tuple_of(tuple(map(join, other.items, atom.items)), atom.kind)
            elif other is not atom:
                atoms[family] = atom.wide
        _joins[first, second] = union(
            atom.wide if len(atoms) > 1 and isinstance(atom, Constant) else atom for atom in atoms.values()
        )
    return _joins[first, second]


def family_of(atom: Atom) -> Any:
    """A type has at most one atom of each family."""
    return (type(atom.kind), atom.kind, len(atom.items)) if isinstance(atom, Tuple) else atom.wide


def is_fixed(atom: Any) -> bool:
    """Whether it is a tuple of the model's, whose length is known while compiling."""
    return (
        isinstance(atom, Tuple) and issubclass(atom.cls, tuple) and not atom.cls.__module__.startswith("sim.compiled")
    )


def shapes_in(type_: Type) -> list[Shape]:
    found = [atom for atom in type_.atoms if isinstance(atom, Shape)]
    return found + [
        s for atom in type_.atoms if isinstance(atom, Tuple) for item in atom.items for s in shapes_in(item)
    ]


def forget() -> None:
    """Let go of a finished program's atoms, and so of the user's objects."""
    kept = _FIXED.items()
    for table in (_unions, _joins, _atoms):
        table.clear()
    _atoms.update(kept)
    _unions.update({type_.atoms: type_ for type_ in (NEVER, BOOL)})


_CLASS_OF_KIND = {Method: type(Type.__str__.__get__(0)), Closure: type(forget), Keywords: dict}
NEVER = union(())
FALSE, TRUE, NONE, UNSET = map(constant, (False, True, None, Mark.UNSET))  # the tag of a bool is its value
INT, FLOAT, STR = Number(int, "i"), Number(float, "f"), Shape(str, is_buffer=True)
BOOL = union((FALSE, TRUE))
_WIDE: dict[Any, Atom] = {int: INT, float: FLOAT, str: STR}
_FIXED = dict(_atoms)
STR.fields[ITEM] = Field(ITEM)
STR.fields[ITEM].type = INT.alone
