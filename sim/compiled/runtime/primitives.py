"""Operations that inference emits itself, and the marks that a stand-in can have."""

from collections.abc import Callable
from typing import Any, TypeVar

Marked = TypeVar("Marked")

STAND_INS: dict[int, Any] = {}  # by the identity of a class or a function
PURE: dict[int, Any] = {}  # functions that Python runs on copies of values, each with one that shows the result's type
SAMPLED: dict[int, Any] = {}  # NumPy's functions, or the names of its methods, for where no stand-in fits
_originals: list[Any] = []


def stands_for(*originals: Any) -> Callable[[Marked], Marked]:
    """A class lends its members to those classes. A function is called in place of those functions or classes."""

    def register(stand_in: Marked) -> Marked:
        _originals.extend(originals)
        if isinstance(stand_in, type):
            stand_in.originals = originals
        STAND_INS.update({id(original) + isinstance(stand_in, type): stand_in for original in originals})
        return stand_in

    return register


def functions_for(original: Any) -> Any:
    return STAND_INS.get(id(original))


def members_for(cls: type) -> Any:
    return STAND_INS.get(id(cls) + 1)


def runs_in_python(example: Callable[[], Any], *functions: Any) -> None:
    _originals.extend(functions)
    PURE.update({id(function): example for function in functions})


def left_to_numpy(owner: Any, names: str, stand_in: Any = None) -> None:
    """Those functions of a module or a class change nothing but a generator's state, and so can be `sampled`."""
    for name in names.split():
        SAMPLED[id(vars(owner)[name])] = vars(owner)[name]
        if hasattr(stand_in, name):
            SAMPLED[id(getattr(stand_in, name))] = name


def _marker(name: str, value: Any) -> Callable[[Marked], Marked]:
    def mark(function: Marked) -> Marked:
        setattr(function, name, value)
        return function

    return mark


rarely, often = _marker("inlining", "noinline cold"), _marker("inlining", "alwaysinline")
apart = _marker("inlining", "noinline")
per_site = _marker("is_per_site", True)  # the containers that it makes get their own item types at each call
pure = _marker("is_pure", True)  # a call is dropped if nothing uses its result
literal = _marker("keeps_literals", True)  # it is compiled anew for each number or string that is written in a call


def message_of(action: Callable[[], object]) -> str:
    """That of the error which it raises, in this version of Python."""
    try:
        action()
    except Exception as error:
        return str(error)
    raise AssertionError


def _emitted() -> Any:
    raise RuntimeError("this exists only in compiled code")


def Buffer(length: int) -> Any:
    """A fixed number of items of one type, zeroed at first. Indices are not checked."""
    return _emitted()


def another(buffer: Any, length: int) -> Any:
    """A new buffer that shares the item type of `buffer`. It is a string if that is."""
    return _emitted()


def move_items(target: Any, to: int, source: Any, start: int, count: int) -> None:
    """Copy between buffers of one item type. The two ranges may overlap."""
    _emitted()


def blank(cls: Any, kind: Any = None) -> Any:
    """A new object with no fields set."""
    return _emitted()


def kind_of(thing: Any) -> Any:
    """What its mirror said of it, which is known while compiling."""
    return _emitted()


def machine(operation: str, result: Any, *operands: Any) -> Any:
    """One of the operations in `lower.operations`, whose result is of the class given."""
    return _emitted()


def c_call(function: str | int, result: Any, *arguments: Any) -> Any:
    """Call a C function, given by name or by address. Its integers have 64 bits."""
    return _emitted()


def python(function: Any, example: Any, *arguments: Any, **keywords: Any) -> Any:
    """Have Python call a function with copies of values. The result has the type of `example`."""
    return _emitted()


def sampled(function: Any, *arguments: Any, **keywords: Any) -> Any:
    """Have NumPy call one of its functions. The result has the types that it has for samples of the arguments."""
    return _emitted()


def trap(reason: str) -> Any:
    return _emitted()


def refuse(reason: str) -> Any:
    """If this can be reached, the model is not compiled."""
    return _emitted()


def plain(number: Any) -> Any:
    """A bool, an enumerated integer or one of NumPy's scalars, as an `int` or a `float`. Anything else is unchanged."""
    return _emitted()


def retyped(number: Any, cls: Any) -> Any:
    """An `int` or a `float`, as one of NumPy's scalars."""
    return _emitted()


def is_number(value: Any) -> bool:
    return bool(_emitted())


def is_fixed(value: Any) -> bool:
    """Whether it is a tuple whose length is known while compiling."""
    return bool(_emitted())


def overlaid(named: Any, newer: Any) -> Any:
    """Two `**` parameters as one, with the second's values where both have a name."""
    return _emitted()


def has_own_order(value: Any) -> bool:
    """Whether comparing it may run the user's code."""
    return bool(_emitted())


def is_overridden(value: Any, name: str) -> bool:
    """Whether its class has that member from the user."""
    return bool(_emitted())


def duplicate(thing: Any, convert: Any, *more: Any) -> Any:
    """A new object of the same class, with `convert(value, *more)` for each attribute."""
    return _emitted()


def fields_of(record: Any, convert: Any, only_parameters: bool) -> Any:
    """Those of a dataclass, each converted, as a `**` parameter would hold them."""
    return _emitted()


def is_assigned(name: str) -> bool:
    """Whether the user's code sets an attribute of this name anywhere."""
    return bool(_emitted())


def is_mentioned(name: str) -> bool:
    """Whether the program around the processes uses that name, which has to be one that is looked out for."""
    return bool(_emitted())


def hash_of(key: Any) -> int:
    """Equal for equal keys. It is not what Python's `hash` gives."""
    return int(_emitted())


def cursor(source: Any) -> Any:
    """What a loop keeps while it goes over `source`. It has the methods `_has_item(count)` and `_item(count)`."""
    return _emitted()


def environment() -> Any:
    return _emitted()


def as_signal(event: Any) -> Any:
    """Any event, seen as the part that all events have."""
    return _emitted()


def resume(frame: Any) -> bool:
    """Run a generator, with what is in `_thrown` raised in it. It sets `_yielded` and is true, or sets `_returned`."""
    return bool(_emitted())


def caller() -> tuple[str, int, str]:
    """The file, line and function of the user's call to a function that is `per_site`."""
    return _emitted()


def raw_buffer(words: int) -> Any:
    """Zeroed memory that holds no references."""
    return _emitted()


def lasts() -> bool:
    """Whether the program has a call to Python that a replay could not undo."""
    return bool(_emitted())


def shows_objects() -> bool:
    """Whether a function that is left to Python is given an object that only the native engine keeps up to date."""
    return bool(_emitted())


def lends_generators() -> bool:
    """Whether a call to Python may be given a generator of random numbers."""
    return bool(_emitted())
