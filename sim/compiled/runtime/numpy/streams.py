"""NumPy's `Generator`. Every draw is made by NumPy's own C code, from the real generator's state."""

import math
from typing import Any

import numpy as np

from sim.compiled.bridge.numpy_mirrors import BITS_WORDS
from sim.compiled.ir.layouts import WORD
from sim.compiled.runtime.numpy.arrays import as_array, as_scalar, is_listed, listed, new, scalar_of, wholes
from sim.compiled.runtime.numpy.texts import as_text
from sim.compiled.runtime.primitives import (
    blank,
    c_call,
    is_fixed,
    is_number,
    kind_of,
    left_to_numpy,
    machine,
    often,
    per_site,
    python,
    raw_buffer,
    refuse,
    stands_for,
    trap,
)
from sim.compiled.runtime.sequences import whole

IS_UNCHECKED = True
NEXT_DOUBLE = 24  # in a `bitgen_t`
STATE_WORDS = 5  # of an SFC64


@often
def drawn(draw: Any, size: Any, like: Any = 0.0) -> Any:
    """NumPy fills an array with the draws that it would make one at a time."""
    if size is None:
        return draw()
    made = new(wholes(size) if is_fixed(size) else (whole(size),), scalar_of(like))
    for place in range(made.size):
        made._set(place, draw())
    return made


@often
def real(number: Any) -> float:
    if isinstance(number, (np.ndarray, list, tuple)):
        return refuse("compiled code draws only with numbers for parameters")
    return float(number) if is_number(number) else trap("a distribution's parameter is no number")


@often
def at_least(low: float, number: Any) -> float:
    return real(number) if real(number) >= low else trap("a distribution's parameter is out of its range")


class Drawing:
    """What the two kinds of generator share."""

    @often
    def _uniform(self) -> float:
        return c_call(machine("peek64", int, self._bits + NEXT_DOUBLE), float, machine("peek64", int, self._bits))

    def random(self, size: Any = None) -> Any:
        return drawn(lambda: self._uniform(), size)

    def uniform(self, low: Any = 0.0, high: Any = 1.0, size: Any = None) -> Any:
        width = at_least(0.0, real(high) - real(low))
        if width == math.inf:
            trap("a distribution's parameter is out of its range")
        return drawn(lambda: real(low) + width * self._uniform(), size)

    def standard_exponential(self: Any, size: Any = None) -> Any:
        return self.exponential(1.0, size)

    def triangular(self, left: Any, mode: Any, right: Any, size: Any = None) -> Any:
        if not (left <= mode <= right and left < right):
            trap("a distribution's parameter is out of its range")
        return drawn(lambda: c_call("random_triangular", float, self._bits, real(left), real(mode), real(right)), size)

    def poisson(self, lam: Any = 1.0, size: Any = None) -> Any:
        at_least(at_least(0.0, lam), 9e18)
        return drawn(lambda: c_call("random_poisson", int, self._bits, real(lam)), size, 0)

    def shuffle(self, x: Any) -> None:
        if not (type(x) is list or (isinstance(x, np.ndarray) and x.ndim == 1)):
            refuse("compiled code shuffles only a list or a flat array")
        for place in range(len(x) - 1, 0, -1):
            other = c_call("random_interval", int, self._bits, place)
            x[place], x[other] = x[other], x[place]

    def permutation(self, x: Any) -> Any:
        order = np.arange(x) if is_number(x) else np.array(x)
        self.shuffle(order)
        return order

    def choice(self, a: Any, size: Any = None, replace: Any = True, p: Any = None) -> Any:
        count = whole(a) if is_number(a) else len(a)
        if count < 1:
            trap("a choice is from nothing")
        total = 0.0 if p is None else _total(p, count)
        if replace:
            places = drawn(lambda: self._below(count) if p is None else self._weighted(p, total), size, 0)
        else:
            places = (
                self._distinct(count, 1, p)._get(0).item() if size is None else self._distinct(count, whole(size), p)
            )
        if is_number(a):
            return places
        if is_listed(a):
            return a[places] if size is None else listed(_at(a, places), kind_of(a)[0], a._room)
        first = a[0]
        if is_number(first):
            return as_array(a)[places]
        if isinstance(first, (tuple, list, np.ndarray)):
            return as_array(a)[places].copy() if type(self) is np.random.Generator else trap("a choice is among rows")
        if type(first) is str or type(first) is np.str_:
            longest = 1
            for item in a:
                if type(a) is str or not (type(item) is str or type(item) is np.str_):
                    trap("a choice is among strings and other things")
                longest = max(longest, len(item))
            if size is None:
                return as_text(str(a[places]))
            return listed([as_text(str(item)) for item in _at(a, places)], np.str_, longest)
        if isinstance(first, str) or hasattr(first, "__len__"):
            return refuse("NumPy would change these items as it chooses; choose a place with choice(len(items))")
        return a[places] if size is None else listed(_at(a, places), np.object_, 0)

    def _distinct(self, count: int, size: int, p: Any) -> Any:
        if type(self) is np.random.mtrand.RandomState and p is None and 0 <= size <= count:
            return self.permutation(count)[:size].copy()
        return np.array(python(_distinct_places, [0], self, count, size, p), int)

    def _weighted(self, p: Any, total: float) -> int:
        draw, so_far = self._uniform(), 0.0
        for place, weight in enumerate(p):
            so_far += float(weight)
            if so_far / total > draw:
                return place
        return len(p) - 1


@per_site
def _at(items: Any, places: Any) -> Any:
    return [items[place] for place in places] if places.ndim == 1 else refuse("choose places, with choice(len(items))")


def _distinct_places(generator: Any, count: int, size: int, p: Any) -> list[int]:
    return generator.choice(count, size, False, p).tolist()


def _total(weights: Any, count: int) -> float:
    total = 0.0
    for weight in weights:
        total += at_least(0.0, weight)
    return (
        total if len(weights) == count and abs(total - 1.0) < 1e-8 else trap("the probabilities of a choice do not fit")
    )


@stands_for(np.random.Generator)
class Generator(Drawing):
    """Its `bitgen_t` is `_foreign`, in one of Python's; or else it is in its `_base`, followed by the state."""

    @property
    @often
    def _bits(self) -> int:
        if self._base is None:
            return self._foreign
        bits = machine("items", int, self._base)
        machine("poke64", None, bits, bits + WORD * BITS_WORDS)  # the collector may have moved it
        return bits

    def _state(self) -> int:
        return machine("peek64", int, self._bits)

    def _below(self, count: int) -> int:
        return c_call("random_bounded_uint64", int, self._bits, 0, count - 1, 0, 0)

    def integers(self, low: Any, high: Any = None, size: Any = None, *, endpoint: Any = False) -> Any:
        first = 0 if high is None else int(low)
        count = int(low if high is None else high) + (1 if endpoint else 0) - first
        at_least(1.0, count)
        return drawn(lambda: as_scalar(first + self._below(count)), size, 0)

    def standard_normal(self, size: Any = None) -> Any:
        return drawn(lambda: c_call("random_standard_normal", float, self._bits), size)

    def exponential(self, scale: Any = 1.0, size: Any = None) -> Any:
        mean = at_least(0.0, scale)
        return drawn(lambda: mean * c_call("random_standard_exponential", float, self._bits), size)

    def normal(self, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
        return drawn(lambda: c_call("random_normal", float, self._bits, real(loc), at_least(0.0, scale)), size)

    def lognormal(self, mean: Any = 0.0, sigma: Any = 1.0, size: Any = None) -> Any:
        return drawn(lambda: c_call("random_lognormal", float, self._bits, real(mean), at_least(0.0, sigma)), size)

    def gamma(self, shape: Any, scale: Any = 1.0, size: Any = None) -> Any:
        return drawn(
            lambda: c_call("random_gamma", float, self._bits, at_least(0.0, shape), at_least(0.0, scale)), size
        )

    def weibull(self, a: Any, size: Any = None) -> Any:
        return drawn(lambda: c_call("random_weibull", float, self._bits, at_least(0.0, a)), size)

    def beta(self, a: Any, b: Any, size: Any = None) -> Any:
        return drawn(lambda: c_call("random_beta", float, self._bits, at_least(5e-324, a), at_least(5e-324, b)), size)

    def geometric(self, p: Any, size: Any = None) -> Any:
        at_least(at_least(5e-324, p), 1.0)
        return drawn(lambda: c_call("random_geometric", int, self._bits, real(p)), size, 0)

    def binomial(self, n: Any, p: Any, size: Any = None) -> Any:
        at_least(at_least(0.0, p), 1.0)
        at_least(0.0, n)
        kept = np.zeros(32, int)  # what NumPy keeps from one draw to the next, only to save time
        return drawn(lambda: c_call("random_binomial", int, self._bits, real(p), whole(n), kept._address()), size, 0)


def a_generator() -> Any:
    made = blank(np.random.Generator)
    made._foreign, made._base = 0, None
    return made


def generator_like(bits: int) -> Any:
    """With the functions of that `bitgen_t`, and a state of its own, which is still to be set."""
    made = a_generator()
    made._base = raw_buffer(BITS_WORDS + STATE_WORDS)
    machine("copy", None, machine("items", int, made._base), bits, WORD * BITS_WORDS)
    return made


@stands_for(np.random.default_rng)
def _default_rng(seed: Any = None) -> Any:
    return python(np.random.default_rng, a_generator(), seed if seed is None else whole(seed))


_DRAWS = """
    beta binomial chisquare dirichlet exponential f gamma geometric gumbel hypergeometric laplace logistic lognormal
    logseries multinomial multivariate_normal negative_binomial normal pareto poisson power rayleigh standard_cauchy
    standard_gamma standard_t triangular uniform vonmises wald weibull zipf
"""


def leave_the_rest(cls: type, stand_in: type) -> None:
    """NumPy makes the rarer draws, and those with arrays for parameters."""
    left_to_numpy(cls, _DRAWS, stand_in)
    for name in {*_DRAWS.split()} & {*dir(stand_in)}:
        getattr(stand_in, name).takes_numbers = True


leave_the_rest(np.random.Generator, Generator)
