"""`random`. Its continuous distributions are compiled from Python's own source, over the real generator's state."""

import _random
import bisect
import math
import random
from typing import Any

from sim.compiled.bridge.mirrors import new_twister, reseed
from sim.compiled.ir import steps
from sim.compiled.runtime.primitives import apart, blank, machine, per_site, python, rarely, stands_for, trap
from sim.compiled.runtime.sequences import whole

IS_UNCHECKED = True
WORDS, SHIFT = 624, 397  # of the Mersenne Twister (Matsumoto and Nishimura, 1998)
INDEX, STATE = object.__basicsize__, object.__basicsize__ + 4  # where they are in a `_random.Random`


def _next_word(address: int) -> int:
    index = machine("peek32", int, address + INDEX)
    if index >= WORDS:
        index = _twist(address + STATE)
    machine("poke32", None, address + INDEX, index + 1)
    word = machine("peek32", int, address + STATE + 4 * index)
    word ^= word >> 11
    word ^= word << 7 & 0x9D2C5680
    word ^= word << 15 & 0xEFC60000
    return word ^ word >> 18


@apart
def _twist(state: int) -> int:
    for place in range(WORDS - SHIFT):
        _mix(state + 4 * place, 4, 4 * SHIFT)
    for place in range(WORDS - SHIFT, WORDS - 1):
        _mix(state + 4 * place, 4, 4 * (SHIFT - WORDS))
    _mix(state + 4 * (WORDS - 1), 4 * (1 - WORDS), 4 * (SHIFT - WORDS))
    return 0


def _mix(address: int, following: int, distant: int) -> None:
    pair = machine("peek32", int, address) & 0x80000000 | machine("peek32", int, address + following) & 0x7FFFFFFF
    machine("poke32", None, address, machine("peek32", int, address + distant) ^ pair >> 1 ^ -(pair & 1) & 0x9908B0DF)


@apart
def _uniform(address: int) -> float:
    high = _next_word(address) >> 5
    return float(high << 26 | _next_word(address) >> 6) * 2.0**-53


@apart
def _bits(address: int, count: int) -> int:
    if not 0 < count < 64:
        trap("a random integer has too many bits")
    word = _next_word(address)
    return word >> 32 - count if count <= 32 else word | _next_word(address) >> 64 - count << 32


@stands_for(_random.Random)
class Twister:
    def random(self: Any) -> float:
        return _uniform(self._address)

    def getrandbits(self: Any, k: Any) -> int:
        return _bits(self._address, whole(k))


@stands_for(random.Random)
def _new_generator(x: Any = None) -> Any:
    example = blank(random.Random)
    example._address, example.gauss_next = 0, None
    return python(new_twister, example, x if x is None or isinstance(x, (str, float)) else whole(x))


@stands_for(random.Random)
class Random:
    @rarely
    def seed(self: Any, a: Any) -> None:
        python(reseed, None, self._address, whole(a))
        self.gauss_next = None

    def _randbelow(self: Any, n: int) -> Any:
        count = 64 - machine("leading_zeros", int, n)
        while (drawn := self.getrandbits(count)) >= n:
            pass
        return drawn

    def randrange(self, start: Any, stop: Any = None, step: Any = 1) -> Any:
        if stop is None and step != 1:
            trap("randrange has a step and no stop")
        return self._one_of(range(start) if stop is None else range(start, stop, step))

    def randint(self, a: Any, b: Any) -> Any:
        return self.randrange(a, b + 1)

    def _one_of(self, items: Any) -> Any:
        return items[self._randbelow(len(items))] if len(items) else trap("there is nothing to draw from")

    def choice(self, seq: Any) -> Any:
        if not len(seq):
            raise IndexError(steps.Untold())
        return self._one_of(seq)

    @per_site
    def choices(self: Any, population: Any, weights: Any = None, *, cum_weights: Any = None, k: Any = 1) -> Any:
        if weights is None and cum_weights is None:
            return [population[math.floor(self.random() * len(population))] for _ in range(k)]
        bounds = _running_totals(weights) if cum_weights is None else cum_weights
        if (
            len(bounds) != len(population)
            or not 0 < bounds[-1] < math.inf
            or not (weights is None or cum_weights is None)
        ):
            trap("the weights of `choices` do not fit")
        total, last = bounds[-1] + 0.0, len(bounds) - 1
        return [population[bisect.bisect_right(bounds, self.random() * total, 0, last)] for _ in range(k)]

    def shuffle(self, x: Any) -> None:
        for place in range(len(x) - 1, 0, -1):
            other = self._randbelow(place + 1)
            x[place], x[other] = x[other], x[place]

    @per_site
    def sample(self, population: Any, k: Any) -> Any:
        """Python keeps whichever is smaller: the items that are left, or the places that it has taken."""
        size, count, chosen = len(population), whole(k), []
        if not isinstance(population, (list, tuple, range, str)) or not 0 <= count <= size:
            trap("that sample cannot be drawn")
        if size <= 21 + (4 ** math.ceil(math.log(count * 3, 4)) if count > 5 else 0):
            left = list(population)
            for last in range(size - 1, size - 1 - count, -1):
                chosen.append(left[place := self._randbelow(last + 1)])
                left[place] = left[last]
            return chosen
        taken = {}
        while len(chosen) < count:
            if (place := self._randbelow(size)) not in taken:
                taken[place] = None
                chosen.append(population[place])
        return chosen


@per_site
def _running_totals(weights: Any) -> Any:
    """As floats, which compare as Python's mixed totals would while those are exact."""
    totals, total = [], 0.0
    for weight in weights:
        total += float(weight) if abs(weight) < 1e12 or isinstance(weight, float) else trap("a weight is too large")
        totals.append(total)
    return totals
