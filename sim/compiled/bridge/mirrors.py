"""Each object as the fields that compiled code has for it, and back. A name that begins with `$` is the runtime's."""

import _random
import collections
import ctypes
import enum
import functools
import gc
import itertools
import random
import sys
import types
from collections.abc import Callable
from typing import Any

import simpy.core

from sim.compiled.bridge.origins import author_in, author_of, bases_of
from sim.compiled.bridge.output import handlers_of, lowest_heard
from sim.compiled.bridge.suspended import Suspended

State = dict[str, Any]

MOST_ITEMS = 12  # of a tuple that is passed in machine registers


class Misfit(Exception):
    """An object is not what the compiled program was made for."""


class Items(list[Any]):
    """What a buffer holds."""


class Part:
    """Something that exists only while an object is copied."""

    def __init__(self, **fields: Any) -> None:
        vars(self).update({"$" + name: value for name, value in fields.items()})


class Mirror:
    """For an ordinary instance."""

    is_open = True  # whether compiled code can see its attributes
    is_value = False  # whether it has to be `built` at once, and not `made` empty and written later
    is_shared = False  # whether all of one kind have one shape, since they hold no other objects
    is_kept = False  # whether one that Python makes for compiled code stays in Python
    has_regions = False
    returned: tuple[str, ...] = ()  # those of the runtime's fields that are copied out

    def read(self, thing: Any) -> Any:
        return vars(thing)

    def make(self, cls: Any, kind: Any) -> Any:
        return cls.__new__(cls)

    def build(self, cls: Any, kind: Any, state: State) -> Any:
        raise NotImplementedError

    def write(self, thing: Any, state: State) -> None:
        for name, value in state.items():
            if name[0] != "$":
                object.__setattr__(thing, name, value)

    def is_copied(self, cls: type) -> bool:
        """Whether a copy will do for a Python function that only reads it."""
        return cls in (list, tuple, dict, collections.deque, Items)

    def kind_of(self, thing: Any) -> Any:
        """What, beyond their class, objects must have in common to be compiled alike."""
        return attributes_of(thing).get("_compiled_kind")

    def regions(self, thing: Any) -> list[tuple[int, int]]:
        """The address and the size of each part of it that compiled code may change in place."""
        return []

    def is_kept_at_once(self, thing: Any) -> bool:
        """Whether its regions are noted before the run, and not when they are first changed."""
        return True


class Closed(Mirror):
    """Compiled code can only pass it around."""

    is_open = False

    def read(self, thing: Any) -> Any:
        return _NOTHING

    def kind_of(self, thing: Any) -> Any:
        return None


class Slotted(Mirror):
    def read(self, thing: Any) -> Any:
        members = (member for base in type(thing).__mro__[:-1] for member in vars(base).values())
        names = [member.__name__ for member in members if isinstance(member, types.MemberDescriptorType)]
        return {name: getattr(thing, name) for name in names if hasattr(thing, name)} | attributes_of(thing)


class Fields(Mirror):
    returned = "$waiter", "$earlier", "$callback"

    def make(self, cls: Any, kind: Any) -> Any:
        return cls()

    def write(self, thing: Any, state: State) -> None:
        vars(thing).update(state)


class Sequence(Mirror):
    returned = "$items", "$start", "$size", "$limit"

    def read(self, thing: Any) -> Any:
        items = Items(_base(thing).__iter__(thing))
        state = {"$items": items, "$start": 0, "$size": len(items)}
        if isinstance(thing, collections.deque):
            state |= {"$limit": sys.maxsize if thing.maxlen is None else thing.maxlen, "$changes": 0}
        return state | attributes_of(thing)

    def write(self, thing: Any, state: State) -> None:
        if "$limit" in state and state["$limit"] != sys.maxsize and thing.maxlen is None:
            collections.deque.__init__(thing, (), state["$limit"])
        if "$items" in state:
            _base(thing).clear(thing)
            _base(thing).extend(thing, state["$items"])
        super().write(thing, state)


class Collector(Sequence):
    """A list that compiled code only adds to, and so takes for empty."""

    def read(self, thing: Any) -> Any:
        return super().read([])

    def write(self, thing: Any, state: State) -> None:
        thing.extend(state.get("$items", ()))


class LongTuple(Sequence):
    is_value = True

    def build(self, cls: Any, kind: Any, state: State) -> Any:
        return tuple(state.get("$items", ()))

    def write(self, thing: Any, state: State) -> None:
        """It is whole once it is built."""


class Mapping(Mirror):
    returned: tuple[str, ...] = "$entries", "$used"

    def read(self, thing: Any) -> Any:
        state = self.state_with(thing, _base(thing).items(thing))
        if isinstance(thing, collections.defaultdict):
            state["default_factory"] = thing.default_factory
        return state

    def state_with(self, thing: Any, pairs: Any) -> State:
        entries = Items([(True, key, value) for key, value in pairs])
        base = _base(thing)
        has_own_hash = any(map(_has_own_hash, set(map(type, base.__iter__(thing)))))
        if has_own_hash and not all(base.__contains__(thing, key) for _, key, _ in entries):
            raise Misfit("a key has been changed while it was in a dict or a set")
        state = {"$entries": entries, "$used": len(entries), "$size": len(entries), "$changes": 0}
        return state | {"$table": None, "$first": None} | attributes_of(thing)

    def write(self, thing: Any, state: State) -> None:
        if "$entries" in state:
            (base := _base(thing)).clear(thing)
            for key, value in state["$entries"]:
                base.__setitem__(thing, key, value)
        super().write(thing, state)


class Cell(Mirror):
    def read(self, thing: Any) -> Any:
        return {"cell_contents": thing.cell_contents} if gc.get_referents(thing) else _NOTHING


class Function(Mirror):
    """Its cells and its defaults, or what `functools.cache` has kept."""

    def read(self, thing: Any) -> Any:
        if hasattr(thing, "cache_info"):
            is_plain = thing.cache_parameters() == {"maxsize": None, "typed": False}
            return {"$cache": next(held for held in gc.get_referents(thing) if type(held) is dict)} if is_plain else {}
        code, defaults = thing.__code__, thing.__defaults__ or ()
        names = code.co_varnames[code.co_argcount - len(defaults) : code.co_argcount]
        pairs = *zip(names, defaults, strict=False), *(thing.__kwdefaults__ or _NOTHING).items()
        state = {"$." + name: cell for name, cell in zip(code.co_freevars, thing.__closure__ or (), strict=True)}
        return state | {"$=" + name: value for name, value in pairs}

    def kind_of(self, thing: Any) -> Any:
        return Code(thing.__code__, thing.__globals__)


class Generator(Mirror):
    returned = "$state", "$rank"

    def read(self, thing: Any) -> Any:
        if type(thing) is Suspended:
            return {"$state": thing.state, "$thrown": None, "$rank": thing.rank}
        code, values = thing.gi_code, thing.gi_frame.f_locals
        state = Named({"@0": None})
        if code.co_freevars:
            function = next(held for held in gc.get_referents(thing) if getattr(held, "__code__", None) is code)
            state.update(zip(code.co_freevars, function.__closure__, strict=True))
        state.update({name: values[name] for name in code.co_varnames if name in values})
        if code.co_flags & 8:  # it has a ** parameter, which comes last
            name = code.co_varnames[code.co_argcount + code.co_kwonlyargcount + bool(code.co_flags & 4)]
            state[name] = Named(state[name])
        return {"$state": state, "$thrown": None, "$rank": 0}

    def make(self, cls: Any, kind: Any) -> Any:
        return Suspended(kind.code, kind.namespace)

    def write(self, thing: Any, state: State) -> None:
        thing.state, thing.rank = state["$state"], state.get("$rank", 0)

    def kind_of(self, thing: Any) -> Any:
        """None if it has already run in Python."""
        if type(thing) is Suspended:
            return Code(thing.gi_code, thing.namespace) if thing.generator is None else None
        frame = thing.gi_frame
        is_fresh = frame and not thing.gi_suspended and not thing.gi_running
        return Code(thing.gi_code, frame.f_globals) if is_fresh else None


class Code:
    """Code in its globals."""

    __slots__ = ("code", "namespace")

    def __init__(self, code: types.CodeType, namespace: dict[str, Any]) -> None:
        self.code, self.namespace = code, namespace

    def __hash__(self) -> int:
        return id(self.code)

    def __eq__(self, other: Any) -> bool:
        return type(other) is Code and self.code is other.code and self.namespace is other.namespace


class Error(Mirror):
    def read(self, thing: Any) -> Any:
        return {"args": thing.args, "__cause__": thing.__cause__} | vars(thing)

    def write(self, thing: Any, state: State) -> None:
        if "args" in state:
            built_in: Any = next(base for base in type(thing).__mro__ if base.__module__ == "builtins")
            built_in.__init__(thing, *state["args"])
        super().write(
            thing, {name: value for name, value in state.items() if (name, value is None) != ("__cause__", True)}
        )


class Partial(Mirror):
    returned = ("$named",)

    def read(self, thing: Any) -> Any:
        return {"func": thing.func, "args": thing.args, "$named": Named(thing.keywords)}

    def make(self, cls: Any, kind: Any) -> Any:
        return cls(print)

    def write(self, thing: Any, state: State) -> None:
        thing.__setstate__((state["func"], state["args"], state["$named"], None))


class Named(dict[str, Any]):
    """What a `**` parameter holds."""


class Count(Mirror):
    """`itertools.count` cannot be set, so it is wound on."""

    is_value, returned = True, ("$next", "$step", "$taken")

    def read(self, thing: Any) -> Any:
        start, _, step = repr(thing)[6:-1].partition(", ")
        first, stride = (int(text) if text.lstrip("-").isdigit() else float(text) for text in (start, step or "1"))
        return {"$next": first, "$step": stride, "$taken": 0}

    def build(self, cls: Any, kind: Any, state: State) -> Any:
        state["$taken"] = 0
        return cls(state["$next"], state["$step"])

    def write(self, thing: Any, state: State) -> None:
        collections.deque(itertools.islice(thing, state["$taken"]), 0)


class Iterator(Mirror):
    """One over a list, a tuple or a range."""

    is_value, returned = True, ("$source", "$place", "$taken")

    def build(self, cls: Any, kind: Any, state: State) -> Any:
        return iter(state["$source"])

    def read(self, thing: Any) -> Any:
        _, (source,), *place = thing.__reduce__()
        return {"$source": source, "$place": (place and place[0]) or 0, "$taken": 0}

    write = Count.write


class Random(Mirror):
    is_kept = has_regions = True

    def read(self, thing: Any) -> Any:
        return {"$address": id(thing)} | vars(thing)

    def regions(self, thing: Any) -> list[tuple[int, int]]:
        return [(id(thing) + object.__basicsize__, 4 * 625)]  # a place, and the state


def new_twister(seed: Any) -> random.Random:
    _check_seeds_are_unheard()
    return random.Random(seed)


def reseed(address: int, seed: int) -> None:
    _check_seeds_are_unheard()
    _random.Random.seed(ctypes.cast(address, ctypes.py_object).value, seed)


def _check_seeds_are_unheard() -> None:
    """An episode mixes its own key into each seed, which could not be undone with the rest of a run."""
    if random.Random.seed.__module__ != "random":
        raise Misfit("a process seeds a generator during an episode")


class Logger(Closed):
    def kind_of(self, thing: Any) -> Any:
        """The lowest level that it passes on, and whether that would run only `logging`'s own code."""
        logging, handlers = sys.modules["logging"], handlers_of(thing)
        parts = [thing, *handlers, *(handler.formatter for handler in handlers if handler.formatter)]
        is_stock = logging.getLogRecordFactory() is logging.LogRecord and not any(
            getattr(part, "filters", None) or not type(part).__module__.startswith(("logging", "_pytest."))
            for part in parts
        )
        lowest = sys.maxsize if thing.disabled else max(thing.getEffectiveLevel(), thing.manager.disable + 1)
        is_stock &= thing is logging.getLogger(thing.name) and not any(map(callable, vars(thing).values()))
        return lowest, lowest_heard(thing) if is_stock else 0, is_stock, bool(handlers), thing.name


PLAIN, CLOSED, FIELDS, FUNCTION, GENERATOR = Mirror(), Closed(), Fields(), Function(), Generator()
MIRRORS: dict[Any, Mirror] = {
    **dict.fromkeys((list, collections.deque), Sequence()),
    **dict.fromkeys((dict, collections.defaultdict, collections.Counter), Mapping()),
    **dict.fromkeys((type(iter([])), type(iter(())), type(iter(range(0)))), Iterator()),
    **dict.fromkeys((types.GeneratorType, Suspended), GENERATOR),
    **{Items: CLOSED, types.SimpleNamespace: PLAIN, types.CellType: Cell(), types.FunctionType: FUNCTION},
    **{BaseException: Error(), functools.partial: Partial(), itertools.count: Count(), random.Random: Random()},
    **{collections.OrderedDict: Mapping(), tuple: LongTuple()},
}
BY_NAME: dict[str, Mirror] = {"logging.Logger": Logger(), "logging.RootLogger": Logger(), "argparse.Namespace": PLAIN}
_NOTHING: Any = types.MappingProxyType({})


def _mirror_of(cls: Any) -> Mirror:
    if issubclass(cls, Part):
        return FIELDS
    if mirror := BY_NAME.get(f"{cls.__module__}.{cls.__name__}"):
        return mirror
    bases = bases_of(cls)
    if (
        cls is random.SystemRandom
        or (issubclass(cls, tuple) and cls is not tuple)
        or ("__del__" in dir(cls) and MIRRORS.get(cls) is not GENERATOR)
    ):
        return CLOSED
    if issubclass(cls, enum.Enum | int | float) or (issubclass(cls, str) and cls is not str and cls not in MIRRORS):
        return CLOSED
    for base in bases[:-1]:
        if mirror := MIRRORS.get(base) or BY_NAME.get(f"{base.__module__}.{base.__name__}"):
            return mirror
        if not author_of(base) and not (base.__module__ == "builtins" and issubclass(base, BaseException)):
            return CLOSED
    return CLOSED if cls is object else Slotted() if any("__slots__" in vars(base) for base in bases) else PLAIN


mirror_of: Callable[[Any], Mirror] = functools.lru_cache(1024)(_mirror_of)


def attributes_of(thing: Any) -> State:
    return getattr(thing, "__dict__", {})


def _has_own_hash(cls: type) -> bool:
    return type(cls.__hash__) is types.FunctionType and cls.__hash__ is not enum.Enum.__hash__


def _base(container: Any) -> Any:
    """The built-in class, whose methods no subclass has changed."""
    if (cls := type(container)) is list or cls is dict:
        return cls
    return next(base for base in cls.__mro__ if not base.__flags__ & 512 or base is collections.deque)


def is_constant(value: Any) -> bool:
    """Whether compiled code is made for this very object."""
    if type(value) is types.FunctionType:
        return "<" not in value.__code__.co_qualname or "in_python" in vars(value) or not author_in(value.__globals__)
    if type(value) is types.BuiltinFunctionType:
        return value.__self__ is None or isinstance(value.__self__, type | types.ModuleType)
    if value is None or isinstance(value, _CONSTANTS) or hasattr(type(value), "_numba_type_"):
        return True
    return type(value).__name__ in _CONSTANT_NAMES or type(value).__module__ == "numpy.dtypes"


def method_parts(value: Any) -> tuple[Any, Any] | None:
    """The function and the receiver of a bound method."""
    if type(value) is types.MethodType:
        return value.__func__, value.__self__
    if type(value).__name__ in ("builtin_function_or_method", "builtin_method", "method-wrapper") and not is_constant(
        value
    ):
        function = getattr(type(value.__self__), value.__name__, None)
        return (
            (function, value.__self__)
            if isinstance(function, types.MethodDescriptorType | types.WrapperDescriptorType)
            else None
        )
    return None


_CONSTANTS = bool | type | types.ModuleType | enum.Enum | property | staticmethod | classmethod | type(...)
_CONSTANTS |= types.MethodDescriptorType | types.WrapperDescriptorType | types.MemberDescriptorType
_CONSTANTS |= types.GetSetDescriptorType | simpy.core.BoundClass | functools.cached_property | type(NotImplemented)
_CONSTANT_NAMES = {
    "ufunc",
    "_ArrayFunctionDispatcher",
    "cython_function_or_method",
    "_tuplegetter",
    types.UnionType.__name__,
}
_CONSTANT_NAMES |= {"_lru_cache_wrapper"}
