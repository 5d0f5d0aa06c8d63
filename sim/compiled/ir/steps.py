"""The steps that the front end breaks loops and strings into, as Python takes them.

A process that was compiled may go on in Python from the middle of a loop, so the state of a loop is plain data that
means the same on both sides: a `cursor`, and a count of the items taken. The runtime has a function for each name here,
but for those that follow a refusal.
"""

import contextlib
import itertools
import types
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple


class Enumerated(NamedTuple):
    source: Any
    start: int


class Zipped(NamedTuple):
    first: Any
    second: Any


class Entries(NamedTuple):
    """A loop over a dict of `size` entries, for their keys (`part` False), values (True) or both (None)."""

    owner: Any
    changes: int
    size: int
    part: bool | None


class Rotation(NamedTuple):
    """A loop over a deque, which compiled code had changed so many times when the loop began."""

    owner: Any
    changes: int
    size: int


class View(NamedTuple):
    """What `keys`, `values` or `items` gives in compiled code."""

    owner: Any
    part: bool | None

    def in_python(self) -> Any:
        return getattr(self.owner, {False: "keys", True: "values", None: "items"}[self.part])()


class Callbacks(NamedTuple):
    """What `callbacks` gives in compiled code."""

    event: Any

    def in_python(self) -> Any:
        raise LookupError("a list of callbacks is kept")


class Members(NamedTuple):
    """A loop over a set, whose `items` were listed when it began."""

    owner: Any
    changes: int
    size: int
    items: list[Any]


class Managed(NamedTuple):
    """What a function gives if it is a `contextmanager`."""

    generator: Any

    def __enter__(self) -> Any:
        return contextlib.contextmanager(lambda: self.generator)().__enter__()

    def __exit__(self, *error: Any) -> Any:
        manager = contextlib.contextmanager(lambda: self.generator)()
        return manager.__exit__(*error)


class Output(NamedTuple):
    """What `sys.stdout` gives in compiled code."""

    def in_python(self) -> Any:
        raise LookupError("sys.stdout is kept")


class Moment(NamedTuple):
    """What `time.gmtime` gives in compiled code."""

    seconds: int

    def in_python(self) -> Any:
        raise LookupError("a struct_time is kept")


class Lent(NamedTuple):
    """An array that NumPy has made, for compiled code to copy at once. Its items are `like` that number."""

    like: Any
    shape: tuple[int, ...]
    address: int


class Untold(NamedTuple):
    """An error's message that compiled code cannot give, such as one with an address. Reading it is a trap."""

    def in_python(self) -> Any:
        raise LookupError("an error's message is kept")


_CHANGED = {
    Entries: "dictionary changed size during iteration",
    Rotation: "deque mutated during iteration",
    Members: "Set changed size during iteration",
}
_taken: list[Any] = []  # by `has_item` from an iterator, for the `item` that follows


def cursor(source: Any) -> Any:
    return source if type(source) in (list, tuple, range) else iter(source)


def enumerated(source: Any, start: int) -> Enumerated:
    return Enumerated(cursor(source), start)


def zipped(first: Any, second: Any) -> Zipped:
    return Zipped(cursor(first), cursor(second))


def has_item(cursor: Any, count: int) -> bool:
    if isinstance(cursor, Enumerated | Zipped):
        return has_item(cursor[0], count) and (isinstance(cursor, Enumerated) or has_item(cursor[1], count))
    if type(cursor) in _CHANGED:
        if len(cursor.owner) != cursor.size:
            raise RuntimeError(_CHANGED[type(cursor)])
        return count < cursor.size
    if isinstance(cursor, Iterator):
        return any(_taken.append(item) is None for item in itertools.islice(cursor, 1))  # type: ignore[func-returns-value]
    return count < len(cursor)


def item(cursor: Any, count: int) -> Any:
    if isinstance(cursor, Enumerated):
        return cursor.start + count, item(cursor.source, count)
    if isinstance(cursor, Zipped):
        second = item(cursor.second, count)
        return item(cursor.first, count), second
    if isinstance(cursor, Entries):
        entry = next(itertools.islice(cursor.owner.items(), count, None))
        return entry if cursor.part is None else entry[cursor.part]
    if isinstance(cursor, Rotation | Members):
        return (cursor.owner if isinstance(cursor, Rotation) else cursor.items)[count]
    return _taken.pop() if isinstance(cursor, Iterator) else cursor[count]


def following(count: int) -> int:
    return count + 1


def delegate(source: Any) -> Any:
    """What `yield from` passes on to."""
    return source if hasattr(source, "throw") else (each for each in source)


def formatted(value: Any, conversion: str, specification: str) -> str:
    return format({"": lambda same: same, "s": str, "r": repr, "a": ascii}[conversion](value), specification)


def mapped(function: Any, source: Any) -> tuple[Any, ...]:
    return tuple(map(function, source))


def transposed(rows: Any) -> Any:
    return zip(*rows, strict=False)


def glance(owner: Any, index: Any) -> Any:
    return owner[index]


def attributes(thing: Any) -> dict[str, Any]:
    return vars(thing)


def joined(*parts: str) -> str:
    return "".join(parts)


def exception(raised: Any) -> Any:
    return raised() if isinstance(raised, type) else raised


def content(captured: Any) -> Any:
    """A variable that cannot change any more is captured as its value, and any other as its cell."""
    return captured.cell_contents if isinstance(captured, types.CellType) else captured


def is_sequence_of(subject: Any, length: int, has_star: bool) -> bool:
    is_sequence = isinstance(subject, Sequence) and not isinstance(subject, str | bytes)
    return is_sequence and (len(subject) >= length if has_star else len(subject) == length)


def print_all(values: list[Any], sep: Any, end: Any) -> None:
    print(*values, sep=sep, end=end)


def imported(statement: str, name: str, namespace: dict[str, Any]) -> Any:
    exec(statement, namespace, found := dict[str, Any]())
    return found[name]


def deleted(owner: Any, name: str, namespace: dict[str, Any]) -> None:
    delattr(owner, name)


def closure(code: types.CodeType, namespace: dict[str, Any], captured: Sequence[Any], defaults: dict[str, Any]) -> Any:
    cells = tuple(value if isinstance(value, types.CellType) else types.CellType(value) for value in captured)
    positional = tuple(defaults.pop(name) for name in code.co_varnames[: code.co_argcount] if name in defaults)
    function = types.FunctionType(code, namespace, None, positional or None, cells)
    function.__kwdefaults__ = defaults or None
    return function
