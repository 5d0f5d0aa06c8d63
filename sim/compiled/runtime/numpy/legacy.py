"""`np.random`'s own functions, and `RandomState`, whose methods NumPy has promised never to change."""

import math
from typing import Any

import numpy as np

from sim.compiled.runtime.numpy.streams import Drawing, at_least, drawn, leave_the_rest, real
from sim.compiled.runtime.primitives import c_call, machine, python, stands_for
from sim.compiled.runtime.sequences import whole

IS_UNCHECKED = True
IN_PYTHON = (
    np.random.mtrand.RandomState.beta,
    np.random.mtrand.RandomState.binomial,
    np.random.mtrand.RandomState.geometric,
    np.random.mtrand.RandomState.seed,
)


@stands_for(np.random.mtrand.RandomState)
class RandomState(Drawing):
    random_sample = Drawing.random

    def seed(self, seed: Any = None) -> None:
        python(IN_PYTHON[3], None, self, seed if seed is None else whole(seed))

    def rand(self, *shape: Any) -> Any:
        return self.random(shape if len(shape) else None)

    def randn(self, *shape: Any) -> Any:
        return self.standard_normal(shape if len(shape) else None)

    def _below(self, count: int) -> int:
        mask = machine("lshr", int, -1, machine("leading_zeros", int, count - 1 | 1))
        return c_call("random_bounded_uint64", int, self._bits, 0, count - 1, mask, 1)

    def randint(self, low: Any, high: Any = None, size: Any = None) -> Any:
        first = 0 if high is None else int(low)
        count = int(low if high is None else high) - first
        at_least(1.0, count)
        return drawn(lambda: first + self._below(count), size, 0)

    def _normal(self) -> float:
        """Marsaglia's polar method, which gives two at a time."""
        if machine("peek32", int, self._spare):
            spare = machine("peek_float", float, self._spare + 8)
            machine("poke32", None, self._spare, 0)
            machine("poke_float", None, self._spare + 8, 0.0)
            return spare
        x = y = square = 0.0
        while not 0.0 < square < 1.0:
            x, y = 2.0 * self._uniform() - 1.0, 2.0 * self._uniform() - 1.0
            square = x * x + y * y
        scale = math.sqrt(-2.0 * math.log(square) / square)
        machine("poke32", None, self._spare, 1)
        machine("poke_float", None, self._spare + 8, scale * x)
        return scale * y

    def _exponential(self) -> float:
        return -math.log(1.0 - self._uniform())

    def _gamma(self, shape: float) -> float:
        """From a shape of 1 up, by Marsaglia and Tsang's method."""
        if shape == 1.0 or shape == 0.0:
            return self._exponential() if shape else 0.0
        while shape < 1.0:
            u, v = self._uniform(), self._exponential()
            y = 0.0 if u <= 1.0 - shape else -math.log((1.0 - u) / shape)
            x = (u if u <= 1.0 - shape else 1.0 - shape + shape * y) ** (1.0 / shape)
            if x <= v + y:
                return x
        b = shape - 1.0 / 3.0
        c = 1.0 / math.sqrt(9.0 * b)
        while True:
            x = self._normal()
            if (v := 1.0 + c * x) > 0.0:
                v, u = v * v * v, self._uniform()
                if u < 1.0 - 0.0331 * (x * x) * (x * x) or math.log(u) < 0.5 * x * x + b * (1.0 - v + math.log(v)):
                    return b * v

    def _binomial(self, n: int, p: float) -> int:
        """By inversion, while few successes or few failures are expected."""
        chance = min(p, 1.0 - p)
        if n == 0 or not 0.0 < chance * n <= 30.0:
            return python(IN_PYTHON[1], 0, self, n, p)
        miss = 1.0 - chance
        bound, none = min(n, int(n * chance + 10.0 * math.sqrt(n * chance * miss + 1))), math.exp(n * math.log(miss))
        count, mass, u = 0, none, self._uniform()
        while u > mass:
            count += 1
            if count > bound:
                count, mass, u = 0, none, self._uniform()
            else:
                u, mass = u - mass, (n - count + 1) * chance * mass / (count * miss)
        return count if p <= 0.5 else n - count

    def standard_normal(self, size: Any = None) -> Any:
        return drawn(lambda: self._normal(), size)

    def normal(self, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
        return drawn(lambda: real(loc) + at_least(0.0, scale) * self._normal(), size)

    def lognormal(self, mean: Any = 0.0, sigma: Any = 1.0, size: Any = None) -> Any:
        return drawn(lambda: math.exp(real(mean) + at_least(0.0, sigma) * self._normal()), size)

    def exponential(self, scale: Any = 1.0, size: Any = None) -> Any:
        return drawn(lambda: at_least(0.0, scale) * self._exponential(), size)

    def gamma(self, shape: Any, scale: Any = 1.0, size: Any = None) -> Any:
        return drawn(lambda: at_least(0.0, scale) * self._gamma(at_least(0.0, shape)), size)

    def weibull(self, a: Any, size: Any = None) -> Any:
        return drawn(lambda: self._exponential() ** (1.0 / at_least(5e-324, a)), size)

    def beta(self, a: Any, b: Any, size: Any = None) -> Any:
        return drawn(lambda: self._beta(at_least(5e-324, a), at_least(5e-324, b)), size)

    def _beta(self, a: float, b: float) -> float:
        if a <= 1.0 and b <= 1.0:
            return python(IN_PYTHON[0], 0.0, self, a, b)
        first = self._gamma(a)
        return first / (first + self._gamma(b))

    def binomial(self, n: Any, p: Any, size: Any = None) -> Any:
        return drawn(lambda: self._binomial(whole(n), real(p)), size, 0)

    def geometric(self, p: Any, size: Any = None) -> Any:
        return drawn(lambda: python(IN_PYTHON[2], 0, self, real(p)), size, 0)


leave_the_rest(np.random.mtrand.RandomState, RandomState)
