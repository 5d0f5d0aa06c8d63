"""Operations that the translator emits itself, and the registers that compiled code shares with Python."""

from collections.abc import Callable
from typing import Any, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])

WORD = 8

# Registers: words of the block that every compiled function receives.
TOP, LIMIT = 0, 1  # the free part of the chunk of memory in use
LOW_ON_MEMORY = 2
ROOT, ORIGINS = 3, 4  # the globals, and every object that came from Python
LAYOUTS = 5
SERIAL = 6  # the last identity given to an object
SERVE, SITE = 7, 8  # the Python function to call back, and which call it is
LINE = 9  # where the model last called into Sojourn
COUNTDOWN = 10  # to the next look for Ctrl-C
STACK_LIMIT = 11
SFC64 = 12  # a bit generator of that class, for its functions
JUMP_BUFFER = 16
ARGUMENTS = 96

# An object's first word is (extra << EXTRA_SHIFT) | (layout << 1) | 1. `extra` is a buffer's length, or else the
# object's identity: n + 1 if it is origin n, and 0 until it needs one.
EXTRA_SHIFT = 20
LAYOUT_MASK = (1 << (EXTRA_SHIFT - 1)) - 1


def _emitted(*args: Any) -> Any:
    raise RuntimeError("this exists only in compiled code")


class Buffer:
    """A fixed number of items of one type, zeroed at first."""

    def __init__(self, length: int) -> None:
        _emitted()

    def __len__(self) -> int:
        return _emitted()

    def __getitem__(self, index: int) -> Any:
        return _emitted()

    def __setitem__(self, index: int, item: Any) -> None:
        _emitted()


def another(buffer: Buffer, length: int) -> Buffer:
    """A new buffer that shares the item type of `buffer`."""
    return _emitted()


def move_items(target: Buffer, to: int, source: Buffer, start: int, count: int) -> None:
    """Copy between buffers of one item type. The two ranges may overlap."""
    _emitted()


def new_array(shape: tuple[int, ...], dtype: Any) -> Any:
    return _emitted()


def flat(array: Any) -> Any:
    """A one-dimensional view."""
    return _emitted()


def rows(array: Any, start: int, count: int) -> Any:
    """A view of `count` items along the first axis."""
    return _emitted()


def dtype_of(number: Any) -> Any:
    return _emitted()


def item_at(sequence: Any, index: int) -> Any:
    """An item of anything that can be iterated over. The index is not checked."""
    return _emitted()


def present(value: Any) -> Any:
    """`value`, with the possibility of None removed from its type."""
    return _emitted()


def hash_of(key: Any) -> int:
    return _emitted()


def environment() -> Any:
    return _emitted()


def as_signal(event: Any) -> Any:
    """Any event, seen as the `Signal` that it starts with, whatever the type of its value."""
    return _emitted()


def resume(frame: Any, thrown: Any) -> Any:
    """Run a generator to its next yield and return that signal, or None once `returned` or `raised` is set."""
    return _emitted()


def register(number: int) -> int:
    return _emitted()


def set_register(number: int, word: int) -> None:
    _emitted()


def peek(address: int) -> int:
    return _emitted()


def poke(address: int, word: int) -> None:
    _emitted()


def address_of(thing: Any) -> int:
    """Good only until the next collection, which is never within a step."""
    return _emitted()


def prefetch(address: int) -> None:
    _emitted()


def float_bits(number: float) -> int:
    return _emitted()


def truncated_quotient(dividend: int, divisor: int) -> int:
    return _emitted()


def checked_product(left: int, right: int) -> int:
    return _emitted()


def c_call(function: str | int, result: type, *args: Any) -> Any:
    """Call a C function, given by name or by address."""
    return _emitted()


def more_memory(size: int) -> None:
    """Have Python point TOP and LIMIT at a new chunk of at least `size` bytes."""
    _emitted()


def refuse(sentence: str) -> Any:
    """Raise `Unsupported` while translating."""
    return _emitted()


def check_signals() -> None:
    _emitted()


def rarely(function: Function) -> Function:
    """Keep a function out of line."""
    vars(function)["inlining"] = "noinline"
    return function


def often(function: Function) -> Function:
    """Put a function in line wherever it is called."""
    vars(function)["inlining"] = "alwaysinline"
    return function


def per_site(function: Function) -> Function:
    """Translate a function anew for each call of it, so that the containers that it makes get their own item types."""
    vars(function)["per_site"] = True
    return function
