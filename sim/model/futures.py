"""Give an episode fresh random numbers from now on, and read what it has cost, in Python that compiles."""

import random
from collections.abc import Container
from typing import Any, Protocol

import numpy as np

from sim.model.streams import restart_stream
from sim.support.decorators import undoable
from sim.support.names import code_of

ERRAND, KEY, HAS_GENERATORS = range(3)
PREPARE, BEGIN, END = range(3)


class Generators(Protocol):
    """The sources of an episode's random numbers, beside its streams."""

    def generators(self) -> list[Any]: ...

    def start_afresh(self, key: int, only: Container[int] | None) -> None: ...


def read_only(array: np.ndarray) -> np.ndarray:
    """A view through which compiled code follows what Python writes, and which rewinding a run leaves alone."""
    view = array.view()
    view.flags.writeable = False
    return view


class Futures:
    """`orders` has the key of the future to come.

    A compiled run is also given errands there, which calling this does.
    """

    def __init__(self) -> None:
        self.orders, self.cost = np.array([PREPARE, 0, True]), np.zeros(1)
        self._orders = read_only(self.orders)

    def attach(self, env: Any, seeding: Generators, uses_random: bool) -> None:
        self.env, self._seeding = env, seeding
        twisters = [one for one in seeding.generators() if isinstance(one, random.Random)]
        self._twisters: Any = twisters if uses_random else []
        self.limit_to(None)

    def limit_to(self, reached: list[Any] | None) -> None:
        """Seeding a generator takes as long as a short rollout, so leave alone those that cannot be drawn from."""
        self._reached = None if reached is None else {*map(id, reached)} & {*map(id, self._seeding.generators())}
        self.orders[HAS_GENERATORS] = self._reached != set()

    def begin(self) -> None:
        env = self.env
        env._key = key = int(self._orders[KEY])
        env._dormant = None
        for (name, index), stream in env._streams.items():
            restart_stream(stream, key, code_of(name), index)
        if self._orders[HAS_GENERATORS]:
            self._seed_generators(key)
            for twister in self._twisters:
                twister.gauss_next = None

    def branch(self, span: float) -> None:
        """Begin, and stop the episode after that much time."""
        self.begin()
        self.env.process(self._stop_after(span))

    def _stop_after(self, span: float) -> Any:
        yield self.env.timeout(span)
        self.env.stop()

    def __call__(self) -> None:
        errand = self._orders[ERRAND]
        if errand == BEGIN:
            self.begin()
        elif errand == END:
            end_at_horizon(self.env)
            self.cost[0] = self.env._costs()[1]
        else:
            for name, _ in self.env._streams:  # which compiled code asks Python for only once
                code_of(name)

    @undoable
    def _seed_generators(self, key: int) -> None:
        self._seeding.start_afresh(key, self._reached)


def end_at_horizon(env: Any) -> None:
    """Compiled code stops short of the event that ends a run, and so has to move its clock there."""
