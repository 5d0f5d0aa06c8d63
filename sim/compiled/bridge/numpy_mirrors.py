"""NumPy's arrays and generators of random numbers. Compiled code works on those of Python's in place."""

import ctypes
import functools
import warnings
from typing import Any

import numpy as np

from sim.compiled.bridge.event_mirrors import Environment
from sim.compiled.bridge.mirrors import MIRRORS, Closed, Mirror, Misfit, State
from sim.compiled.bridge.output import EFFECTS
from sim.compiled.ir.steps import Lent

_pointer_in = ctypes.PYFUNCTYPE(ctypes.c_size_t, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)
_SCALARS = {np.dtype(cls): cls for cls in (np.float64, np.int64, np.bool_)}
_SCALARS |= {
    np.dtype(code): np.dtype(code).type for code in ["f4", "i4", "i2", "i1", "u8", "u4", "u2", "u1"]
}  # only for kernels
_LISTED: dict[str, Any] = {"U": np.str_, "O": np.object_}
_RAISING = "error", None, Warning, None, 0
SMALL_BYTES, MOST_LISTED = 1024, 100_000
LOOP_GAP = 9  # words between a loop's operand and its result, for it has another way if they are close
BITS_WORDS = 5  # of a `bitgen_t`
_SFC64 = np.random.SFC64(0)
_DATA = object.__basicsize__  # where an array has the address of its items


def address_of(array: np.ndarray) -> int:
    return ctypes.c_size_t.from_address(id(array) + _DATA).value


class Array(Mirror):
    """Its items begin `$offset` bytes into the buffer `$base`; or, if it has none, at that address in its `$owner`.

    Those of a flat array of strings or objects are `$listed` instead, and cannot be changed. If compiled code has made
    it, it has a `$longest` string.
    """

    is_open, is_value, is_shared, has_regions = False, True, True, True
    returned = "$base", "$offset", "$shape", "$owner", "$listed", "$longest"

    def read(self, thing: Any) -> Any:
        if self.kind_of(thing) is None:
            return {}
        if thing.dtype.kind in _LISTED:
            return {"$listed": list(thing), "$shape": thing.shape, "$longest": None, "$room": thing.itemsize // 4}
        address, is_saved = address_of(thing), int(self.is_kept_at_once(thing))
        return {"$base": None, "$offset": address, "$shape": thing.shape, "$owner": None, "$is_saved": is_saved}

    def regions(self, thing: Any) -> list[tuple[int, int]]:
        return [(address_of(thing), thing.nbytes)]

    def is_kept_at_once(self, thing: Any) -> bool:
        return bool(thing.nbytes <= SMALL_BYTES and (flags := thing.flags).writeable and flags.c_contiguous)

    def kind_of(self, thing: Any) -> Any:
        """The class of its items, its dimensions, and whether it is writable; or None if it cannot be indexed."""
        flags, scalar = thing.flags, _SCALARS.get(thing.dtype)
        if scalar is None and thing.ndim == 1 and thing.size <= MOST_LISTED:
            scalar = _LISTED.get(thing.dtype.kind)
        is_plain = scalar and type(thing) is np.ndarray and flags.c_contiguous and flags.aligned and thing.ndim
        return (scalar, thing.ndim, flags.writeable) if is_plain else None

    def build(self, cls: Any, kind: Any, state: State) -> Any:
        if "$listed" in state:
            return np.empty(state["$shape"], object if kind[0] is np.object_ else (str, state["$longest"]))
        if (owner := state.get("$owner")) is not None:
            return np.ndarray(state["$shape"], kind[0], owner, state["$offset"] - state["$start"])
        return np.ndarray(state["$shape"], kind[0], state["$base"], state["$offset"])

    def write(self, thing: Any, state: State) -> None:
        """Any other was changed in place."""
        for place, item in enumerate(state["$listed"] if state.get("$longest") is not None else ()):
            thing[place] = item


def by_numpy(function: Any, /, *arguments: Any, **named: Any) -> Any:
    """Call one of NumPy's functions. A warning that would be shown is raised, so that a replay gives it its place."""
    filters: Any = warnings.filters
    filters.append(_RAISING)
    try:
        result = function(*arguments, **named)
    finally:
        filters.pop()
    if not isinstance(result, (np.ndarray, tuple)):
        return result
    EFFECTS.get().lent = result
    return lent(result, [*arguments, *named.values()])


def lent(result: Any, arguments: list[Any]) -> Any:
    if type(result) is tuple:
        return tuple(lent(item, arguments) for item in result)
    if type(result) in (int, float, bool, np.float64, np.int64, np.bool_):
        return result
    kind = MIRRORS[np.ndarray].kind_of(result) if type(result) is np.ndarray else None
    if not kind or kind[0] not in (np.float64, np.int64, np.bool_) or not kind[2]:
        raise Misfit("NumPy gives something other than a number or a contiguous array of numbers")
    if any(isinstance(given, np.ndarray) and np.may_share_memory(result, given) for given in arguments):
        raise Misfit("NumPy gives a view of its argument")
    return Lent(kind[0](0), result.shape, address_of(result))


@functools.cache
def loop_of(name: str) -> int:
    """The address of the C function that a ufunc has for floats, or 0 if a trial does not bear that out."""
    ufunc, word = getattr(np, name), ctypes.sizeof(ctypes.c_size_t)
    tables = (ctypes.c_size_t * 2).from_address(id(ufunc) + object.__basicsize__ + 16)  # after four counts
    place = word * ufunc.types.index("d->d")
    address, data = (ctypes.c_size_t.from_address(table + place).value if table else 0 for table in tables)
    if data or not address:
        return 0
    numbers, size = np.zeros(LOOP_GAP + 1), ctypes.c_size_t
    places = (size * 2)(address_of(numbers), address_of(numbers) + word * LOOP_GAP)
    loop = ctypes.PYFUNCTYPE(None, *[ctypes.c_void_p] * 4)(address)
    for numbers[0] in np.linspace(0.01, 9, 100):
        loop(places, (size * 1)(1), (size * 2)(0, word), None)
        if numbers[LOOP_GAP] != ufunc(numbers[0]):
            return 0
    return address


def save(array: np.ndarray) -> None:
    """Called before compiled code first changes one of Python's arrays."""
    if not EFFECTS.get().has_lasted:
        EFFECTS.get().keep(array)


def extents_under(array: np.ndarray, others: list[np.ndarray]) -> list[tuple[int, int]]:
    """The address and the size of all the memory that it is a view of, if any of the `others` is too."""
    whole = _whole(array)
    if not any(_whole(other) is whole for other in others):
        return []
    low, high = np.lib.array_utils.byte_bounds(whole)
    return [(low, high - low)]


def _whole(array: np.ndarray) -> np.ndarray:
    return _whole(array.base) if isinstance(array.base, np.ndarray) else array


class Text(Mirror):
    is_open, is_value, is_shared, returned = False, True, True, ("$text",)

    def read(self, thing: Any) -> Any:
        return {"$text": str.__str__(thing)}

    def build(self, cls: Any, kind: Any, state: State) -> Any:
        return cls(state["$text"])

    def write(self, thing: Any, state: State) -> None:
        """It is whole once it is built."""


class Generator(Closed):
    """`$foreign` is the address of its `bitgen_t`: that of a state, and of functions that draw from it.

    A stream that compiled code has opened has all that in its `$base`, and is known to the environment by its `$key`.
    """

    is_value = is_shared = is_kept = has_regions = True
    returned = "$base", "$key"

    def read(self, thing: Any) -> Any:
        return {"$foreign": _pointer_in(thing.bit_generator.capsule, b"BitGenerator"), "$base": None}

    def regions(self, thing: Any) -> list[tuple[int, int]]:
        return [state_in(thing.bit_generator)]

    def build(self, cls: Any, kind: Any, state: State) -> Any:
        from sim.model.streams import open_stream, resume_stream

        resume_stream(made := open_stream(0, 0, 0), np.frombuffer(state["$base"], np.int64)[BITS_WORDS:])
        return made

    def write(self, thing: Any, state: State) -> None:
        if state.get("$base") is not None:
            Environment.held_streams[state["$key"]] = thing


def sfc64_bits() -> int:
    return int(_pointer_in(_SFC64.capsule, b"BitGenerator"))


class RandomState(Closed):
    """`$bits` is the address of its `bitgen_t`, and `$spare` that of a flag and the second normal draw of a pair."""

    is_shared = is_kept = has_regions = True

    def read(self, thing: Any) -> Any:
        return {
            "$bits": _pointer_in(thing._bit_generator.capsule, b"BitGenerator"),
            "$spare": id(thing) + _spare_offset(),
        }

    def regions(self, thing: Any) -> list[tuple[int, int]]:
        return [state_in(thing._bit_generator), (id(thing) + _spare_offset(), 16)]


def state_in(bits: Any) -> tuple[int, int]:
    first = _state_offset(cls := bits.__class__)
    return id(bits) + first, cls.__basicsize__ - first


@functools.cache
def _state_offset(cls: Any) -> int:
    """A state fills the rest of its object, after any pointers to its own parts."""
    if not cls.__module__.startswith("numpy."):
        raise Misfit(f"{cls.__name__} is not one of NumPy's own bit generators")
    probe = cls(1)
    first = probe.ctypes.state_address
    while 0 < ctypes.c_size_t.from_address(first).value - id(probe) < cls.__basicsize__:
        first += ctypes.sizeof(ctypes.c_size_t)
    return int(first - id(probe))


@functools.cache
def _spare_offset() -> int:
    """NumPy does not say where it keeps that draw, so look for one."""
    probe = np.random.mtrand.RandomState(1)
    probe.standard_normal()
    memory = ctypes.string_at(id(probe), type(probe).__basicsize__)
    return memory.index(np.float64(probe.get_state(legacy=False)["gauss"]).tobytes()) - 8


MIRRORS[np.ndarray], MIRRORS[np.random.Generator], MIRRORS[np.random.mtrand.RandomState] = (
    Array(),
    Generator(),
    RandomState(),
)
MIRRORS[np.str_] = Text()
