"""Bring the run's seed to random numbers that do not come from `env.stream`."""

import contextlib
import contextvars
import functools
import gc
import random
import sys
import types
from collections.abc import Container, Iterator
from typing import Any

import numpy as np
import simpy

from sim.running.isolation.survey import GLOBAL_GENERATORS, Survey
from sim.support.code.fingerprint import chosen_seed
from sim.support.code.origins import OUR_PACKAGES, package_of
from sim.support.names import digest
from sim.support.numba_generators import KERNEL_GENERATORS, KernelGenerator
from sim.support.patches import Patch

_GENERATOR_CLASSES = ("RandomState", "MT19937", "PCG64", "PCG64DXSM", "Philox", "SFC64")
_plain_seed = random.Random.seed

_episode: contextvars.ContextVar["_Episode | None"] = contextvars.ContextVar("episode", default=None)


class Seeding:
    """Seeds the global generators, and those that the model and the policies hold, for each episode."""

    def __init__(self, survey: Survey, always: bool) -> None:
        """Unless `always`, the global generators are left alone if the model shows no sign of using them."""
        self._generators = dict(enumerate([*GLOBAL_GENERATORS, *survey.generators]))
        packages = survey.libraries | {package_of(name) for name in survey.names}
        if not (always or survey.uses_global_generators or "scipy" in packages):
            del self._generators[0], self._generators[1]
        elif not (always or packages & {"numpy", "scipy", "pandas"}):
            del self._generators[1]  # whose state is slow to read and to write
        # Given a number as `random_state=`, SciPy and pandas make a RandomState.
        words = survey.names | survey.keywords
        classes = words | ({"RandomState"} if words & {"random_state", "seed"} else set())
        self.patches = [*_PATCHES, *(patch for name, patch in _CLASS_PATCHES.items() if name in classes)]
        if "torch" in survey.libraries:
            self._generators[-1] = sys.modules["torch"].default_generator
            self.patches.append(_torch_patch())
        self.of_kernels = KERNEL_GENERATORS if survey.has_kernels and survey.uses_global_generators else ()
        self._generators |= {-2 - place: generator for place, generator in enumerate(self.of_kernels)}
        self._chosen = {place: chosen_seed(generator) for place, generator in self._generators.items()}
        self._has_streams = survey.has_streams or not survey.functions
        self._legacy = [x for x in survey.generators if isinstance(x, _RandomState) and "seed" in survey.names]

    def states(self) -> list[Any]:
        return [_state_of(generator) for generator in self._generators.values()]

    def set_states(self, states: list[Any]) -> None:
        for generator, state in zip(self._generators.values(), states, strict=True):
            _set_state(generator, state)

    def keep_track(self) -> None:
        """Remember the generators that the episode in hand makes after its set-up too, for `start_afresh`."""
        _current().keeps_track = True

    def find_spawned(self, env: simpy.Environment, variables: list[Any]) -> None:
        """NumPy's `spawn` cannot be listened to, so look for its generators among all that the episode holds."""
        known = {id(_bits(generator)) for generator in self.generators()}
        for thing in _held_by(env, variables):
            if isinstance(thing, np.random.Generator) and id(thing.bit_generator) not in known:
                sequence: Any = thing.bit_generator.seed_seq
                if getattr(sequence, "spawn_key", ()):
                    _current().spawned.append((f"{sequence.entropy}{sequence.spawn_key}", thing))

    def generators(self) -> list[Any]:
        """Those of the episode in hand, beside its streams."""
        return [generator for _, generator in self._labelled()]

    def start_afresh(self, key: int, only: Container[int] | None = None) -> None:
        """Give the episode in hand other random numbers from now on, in all its generators or in those of these ids."""
        episode = _current()
        episode._key, episode._as_written = key, False
        for label, generator in self._labelled():
            if only is None or id(generator) in only:
                _seed(generator, digest(f"{key}/afresh/{label}"))

    def _labelled(self) -> list[tuple[object, Any]]:
        episode = _current()
        return [*enumerate([*self._generators.values(), *episode.made.values()]), *episode.spawned]

    @contextlib.contextmanager
    def episode(self, key: int, *, as_written: bool) -> Iterator["_Episode"]:
        for place, generator in self._generators.items():
            _seed(generator, digest(f"{key}/{place}{self._chosen[place]}"))
        if "numba" in sys.modules and _NUMPY_SEED.replacement:
            _introduce_to_numba(_NUMPY_SEED.replacement, _NUMPY_SEED.original)
        token = _episode.set(episode := _Episode(key, as_written, self._has_streams, self._legacy))
        try:
            yield episode
        finally:
            _episode.reset(token)


class _Episode:
    """A seed that the model sets for itself is mixed with the episode's key, unless it is to be `as_written`.

    A model that has streams gets its variety from them. Any seed in its set-up is then for something that is to be
    the same each time, such as a map, so mixing waits until the set-up is over. It does so too for the `legacy`
    generators, whose `seed` method cannot be listened to.
    """

    def __init__(self, key: int, as_written: bool, has_streams: bool, legacy: list[Any]) -> None:
        self._key, self._as_written, self._unseeded = key, as_written, 0
        self._waiting: list[Any] | None = list(legacy)
        self._has_streams, self.keeps_track = has_streams, False
        self.made: dict[int, Any] = {}
        self.spawned: list[tuple[str, Any]] = []

    def end_set_up(self) -> None:
        waiting, self._waiting = self._waiting or [], None
        for generator in waiting:
            self._mix(generator)

    def seeded(self, generator: Any, seed: Any) -> None:
        if self.keeps_track or self._waiting is not None:
            self.made[id(generator)] = generator
        if seed is None:
            self._unseeded += 1
            _seed(generator, digest(f"{self._key}/unseeded/{self._unseeded}"))
            if self._waiting is not None and isinstance(generator, _RandomState):
                self._waiting.append(generator)
        elif self._waiting is not None and self._has_streams:
            self._waiting.append(generator)
        else:
            self._mix(generator)

    def _mix(self, generator: Any) -> None:
        if not self._as_written:
            own: Any = np.random.Generator(generator) if isinstance(generator, np.random.BitGenerator) else generator
            _seed(generator, digest(f"{self._key}/{own.initial_seed() if _is_torchs(own) else own.random()}"))


def _current() -> _Episode:
    episode = _episode.get()
    assert episode is not None
    return episode


def _held_by(env: simpy.Environment, variables: list[Any]) -> Iterator[Any]:
    """Through its waiting processes too, but not through modules, classes or other environments."""
    pending, seen = [*gc.get_referents(env), *variables], set()
    while pending:
        thing = pending.pop()
        if id(thing) not in seen and not isinstance(thing, type | types.ModuleType | simpy.Environment):
            seen.add(id(thing))
            yield thing
            is_function = isinstance(thing, types.FunctionType)
            pending += [thing.__closure__, thing.__defaults__] if is_function else gc.get_referents(thing)


def _seed(generator: Any, number: int) -> None:
    if isinstance(generator, random.Random):
        _plain_seed(generator, number)
    elif isinstance(getattr(generator, "_bit_generator", None), _MT19937):
        generator.seed([number >> 32, number & 0xFFFFFFFF])  # several times as quick as the general way
    elif isinstance(generator, _RandomState):
        generator.set_state(dict(type(generator._bit_generator)(number).state))
    elif _is_torchs(generator):
        generator.manual_seed(number)
    elif isinstance(generator, KernelGenerator):
        generator.seed(number)
    else:  # with the sequence of seeds, from which `spawn` makes other generators
        _set_state(generator, _state_of(type(_bits(generator))(number)))


def _state_of(generator: Any) -> Any:
    if isinstance(generator, random.Random):
        return generator.getstate()
    if isinstance(generator, _RandomState):
        return generator.get_state(legacy=False)
    return generator.get_state() if hasattr(generator, "get_state") else _bits(generator).__getstate__()


def _set_state(generator: Any, state: Any) -> None:
    if isinstance(generator, random.Random):
        generator.setstate(state)
    elif hasattr(generator, "set_state"):
        generator.set_state(state)
    else:
        _bits(generator).__setstate__(state)


def _is_torchs(generator: Any) -> bool:
    return hasattr(generator, "manual_seed")


def _bits(generator: Any) -> Any:
    return getattr(generator, "bit_generator", generator)


def _report(generator: Any, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> None:
    """Tell the episode in hand of a seed, unless Python or Sojourn set it for its own ends, such as a file's name."""
    seed, caller = next(iter([*arguments, *keywords.values()]), None), sys._getframe(2)
    while caller.f_back and caller.f_globals.get("__name__") == "random":
        caller = caller.f_back
    package = package_of(caller.f_globals.get("__name__"))
    wraps_another = isinstance(seed, np.random.Generator | np.random.BitGenerator | _RandomState)
    if (episode := _episode.get()) and not wraps_another and package not in (*OUR_PACKAGES, *sys.stdlib_module_names):
        episode.seeded(generator, seed)


def _reporting_function(function: Any, generator: Any = None) -> Any:
    """For a function that seeds `generator`, or that returns a new one."""

    def reporting(*arguments: Any, **keywords: Any) -> Any:
        result = function(*arguments, **keywords)
        _report(generator or result, arguments, keywords)
        return result

    return reporting


def _reporting_method(generator: random.Random, *arguments: Any, **keywords: Any) -> None:
    _plain_seed(generator, *arguments, **keywords)
    _report(generator, arguments, keywords)


def _reporting_class(cls: type) -> type:
    """NumPy's classes cannot be changed, so this one makes their instances, and passes for them."""

    class Passing(type):
        def __call__(self, *arguments: Any, **keywords: Any) -> Any:
            _report(generator := cls(*arguments, **keywords), arguments, keywords)
            return generator

        def __instancecheck__(self, thing: Any) -> bool:
            return isinstance(thing, cls)

    return Passing(cls.__name__, (cls,), {})


@functools.cache
def _introduce_to_numba(replacement: Any, original: Any) -> None:
    """Numba knows `np.random.seed` by identity, and a kernel may be compiled during a run."""
    from numba.extending import overload

    overload(replacement)(lambda seed: lambda seed: original(seed))


@functools.cache
def _torch_patch() -> Patch:
    return Patch(sys.modules["torch"], "manual_seed", _reporting_function)


_RandomState, _MT19937 = np.random.RandomState, np.random.MT19937
_CLASS_PATCHES = {name: Patch(np.random, name, _reporting_class) for name in _GENERATOR_CLASSES}
_NUMPY_SEED = Patch(np.random, "seed", lambda function: _reporting_function(function, GLOBAL_GENERATORS[1]))
_PATCHES = [
    Patch(random.Random, "seed", lambda method: _reporting_method),
    Patch(random, "seed", lambda function: _reporting_function(function, GLOBAL_GENERATORS[0])),
    _NUMPY_SEED,
    Patch(np.random, "default_rng", _reporting_function),
]
