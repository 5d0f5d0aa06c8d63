"""Random streams. Every draw is made by NumPy's own C code, so it is the draw that SimPy's side gets."""

from __future__ import annotations

import math
from typing import Any

from sim.model.streams import SPREAD
from sim.translator.runtime.arrays import assign, element_count
from sim.translator.runtime.primitives import (
    SFC64,
    WORD,
    Buffer,
    address_of,
    c_call,
    dtype_of,
    flat,
    item_at,
    new_array,
    peek,
    rarely,
    register,
)

# NumPy's bitgen_t is the address of a state and four functions. Ours is followed by its SFC64 state.
NEXT_UINT64, NEXT_DOUBLE, STATE, WORDS = 1, 3, 5, 10
WARM_UP_DRAWS = 12


class Generator:
    _foreign: int  # the bitgen_t of a generator that Python made
    _own: Any | None

    def _bits(self) -> int:
        if self._own is None:
            return self._foreign
        address = address_of(self._own) + WORD
        self._own[0] = address + STATE * WORD  # the collector may have moved it
        return address

    def random(self) -> float:
        bits = self._bits()
        return c_call(peek(bits + NEXT_DOUBLE * WORD), float, peek(bits))

    def integers(self, low: int, high: int | None = None, *, endpoint: bool = False) -> int:
        first = 0 if high is None else int(low)
        last = int(low if high is None else high) - (not endpoint)
        if last < first:
            raise ValueError("low >= high")
        return c_call("random_bounded_uint64", int, self._bits(), first, last - first, 0, 0)

    def choice(self, a: Any, *, p: Any = None) -> Any:
        size = a if isinstance(a, int) else len(a)
        index = self.integers(size) if p is None else self._weighted(p, size)
        return index if isinstance(a, int) else item_at(a, index)

    def _weighted(self, p: Any, size: int) -> int:
        total = so_far = 0.0
        for weight in p:
            total += _not_negative(weight, "p")
        if len(p) != size or not abs(total - 1) < 1.5e-8:
            raise ValueError("p must have a probability for each choice, and sum to 1")
        draw = self.random()
        for index, weight in enumerate(p):
            so_far += weight
            if so_far / total > draw:
                return index
        return size - 1

    def uniform(self, low: float = 0.0, high: float = 1.0) -> float:
        if not math.isfinite(high - low):
            raise OverflowError("high - low range exceeds valid bounds")
        return c_call("random_uniform", float, self._bits(), float(low), _not_negative(high - low, "high - low"))

    def exponential(self, scale: float = 1.0) -> float:
        return _not_negative(scale, "scale") * c_call("random_standard_exponential", float, self._bits())

    def normal(self, loc: float = 0.0, scale: float = 1.0) -> float:
        return c_call("random_normal", float, self._bits(), float(loc), _not_negative(scale, "scale"))

    def standard_normal(self) -> float:
        return c_call("random_standard_normal", float, self._bits())

    def lognormal(self, mean: float = 0.0, sigma: float = 1.0) -> float:
        return c_call("random_lognormal", float, self._bits(), float(mean), _not_negative(sigma, "sigma"))

    def gamma(self, shape: float, scale: float = 1.0) -> float:
        return c_call("random_gamma", float, self._bits(), _not_negative(shape, "shape"), _not_negative(scale, "scale"))

    def weibull(self, a: float) -> float:
        return c_call("random_weibull", float, self._bits(), _not_negative(a, "a"))

    def beta(self, a: float, b: float) -> float:
        if a <= 0 or b <= 0:
            raise ValueError("a <= 0 or b <= 0")
        return c_call("random_beta", float, self._bits(), float(a), float(b))

    def triangular(self, left: float, mode: float, right: float) -> float:
        if left > mode or mode > right or left == right:
            raise ValueError("triangular needs left <= mode <= right, and left < right")
        return c_call("random_triangular", float, self._bits(), float(left), float(mode), float(right))

    def poisson(self, lam: float = 1.0) -> int:
        if not 0 <= lam < 9.2e18:
            raise ValueError("lam < 0, lam is NaN, or lam is too large")
        return c_call("random_poisson", int, self._bits(), float(lam))

    def geometric(self, p: float) -> int:
        if not 0 < p <= 1:
            raise ValueError("p <= 0, p > 1 or p is NaN")
        return c_call("random_geometric", int, self._bits(), float(p))


def _not_negative(number: float, name: str) -> float:
    if number < 0:
        raise ValueError(f"{name} < 0")
    return float(number)


def open_stream(key: int, code: int, index: int) -> Generator:
    return _seeded(key, code, index | 0)


@rarely
def _seeded(key: int, code: int, index: int) -> Generator:
    """Seed it as `np.random.SFC64` does, and borrow that class's functions."""
    stream = Generator()
    stream._own = own = Buffer(WORDS)
    for word in range(1, STATE):
        own[word] = peek(register(SFC64) + word * WORD)
    own[STATE], own[STATE + 1], own[STATE + 2], own[STATE + 3] = key, code, index * SPREAD, 1
    for _ in range(WARM_UP_DRAWS):
        c_call(own[NEXT_UINT64], int, peek(stream._bits()))
    return stream


def several(draw: Any, size: Any) -> Any:
    """NumPy fills an array with the draws that it would make one at a time."""
    shape = size if isinstance(size, tuple) else (size,)
    draws = [draw() for _ in range(element_count(shape))]
    result = new_array(shape, dtype_of(item_at(draws, 0)))
    assign(flat(result), draws)
    return result
