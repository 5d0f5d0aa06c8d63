"""The methods of `random.Random` that models use most, giving the same draws from the same generator.

Each does the usual case, in which its arguments are plain numbers that cannot cause an error, and leaves any other to
Python's own method. The order of the arithmetic is Python's, since another would round differently.
"""

import bisect
import itertools
import math
import random
from collections.abc import Sequence
from typing import Any

import cython
from cython.cimports.cpython.object import PyObject
from cython.cimports.libc.math import cos, exp, log, pow, sin, sqrt
from cython.cimports.sim.native.agenda import Verdicts, defined, verdict
from cython.cimports.sim.native.cpython import (
    PyCFunction,
    PyCFunction_GetFunction,
    PyDict_GET_SIZE,
    PyObject_GenericGetDict,
)

_ABSENT = cython.declare(object, object())
_next_float = cython.declare(PyCFunction, PyCFunction_GetFunction(random.Random(0).random))
_next_bits = cython.declare(PyCFunction, PyCFunction_GetFunction(random.Random(0).getrandbits))
_RATIO_BOUND = cython.declare(cython.double, random.NV_MAGICCONST)
_SQUEEZE = cython.declare(cython.double, random.SG_MAGICCONST)
_E, _TAU = cython.declare(cython.double, math.e), cython.declare(cython.double, math.tau)
_LOG_4 = cython.declare(cython.double, math.log(4.0))


def is_plain(generator: Any) -> bool:
    """Whether neither its class nor the generator itself replaces any method. Most have only `gauss_next`."""
    if not verdict(_IS_PLAIN, generator):
        return False
    own = cython.cast(dict, PyObject_GenericGetDict(generator, cython.NULL))
    if PyDict_GET_SIZE(own) > 1:
        for name in own:
            if name in PYTHONS:
                return False
    return True


def is_number(value: Any) -> bool:
    return -1e100 < cython.cast(cython.double, value) < 1e100 if type(value) is float else is_small(value)


def is_small(value: Any) -> bool:
    return type(value) is int and -1_000_000_000 < value < 1_000_000_000


def draw(generator: Any) -> float:
    return _next_float(generator, cython.NULL)


def below(generator: Any, count: int) -> int:
    """By rejection, from just enough bits."""
    bits = cython.declare(cython.int, 1)
    while count >> bits:
        bits += 1
    width = cython.cast(object, bits)
    while True:
        number = cython.declare(cython.longlong, _next_bits(generator, cython.cast(cython.pointer(PyObject), width)))
        if number < count:
            return number


def standard_normal(generator: Any) -> float:
    """Kinderman and Monahan's ratio of uniforms."""
    while True:
        across = draw(generator) - 0.5
        up = 1.0 - draw(generator)
        ratio = _RATIO_BOUND * across / up
        if ratio * ratio / 4.0 <= -log(up):
            return ratio


def standard_gamma(generator: Any, shape: float) -> float:
    """Cheng's method for a shape above 1, and Ahrens and Dieter's for one below."""
    if shape == 1.0:
        return -log(1.0 - draw(generator))
    while shape > 1.0:
        first = draw(generator)
        if 1e-7 < first < 0.9999999:
            root = sqrt(2.0 * shape - 1.0)
            product = first * first * (1.0 - draw(generator))
            logit = log(first / (1.0 - first)) / root
            value = shape * exp(logit)
            margin = (shape - _LOG_4) + (shape + root) * logit - value
            if margin + _SQUEEZE - 4.5 * product >= 0.0 or margin >= log(product):
                return value
    area = (_E + shape) / _E
    while True:
        point = area * draw(generator)
        value = pow(point, 1.0 / shape) if point <= 1.0 else -log((area - point) / shape)
        if draw(generator) <= (exp(-value) if point <= 1.0 else pow(value, shape - 1.0)):
            return value


def as_written(name: str, arguments: tuple[Any, ...]) -> Any:
    """Which arguments have defaults depends on the version of Python."""
    return PYTHONS[name](*arguments) if arguments[-1] is not _ABSENT else PYTHONS[name](*arguments[:-1])


@cython.binding(True)
def uniform(self: Any, a: Any, b: Any) -> Any:
    if not (is_plain(self) and is_number(a) and is_number(b)):
        return as_written("uniform", (self, a, b))
    low = cython.declare(cython.double, a)
    return low + (cython.cast(cython.double, b) - low) * draw(self)


@cython.binding(True)
def expovariate(self: Any, lambd: Any = _ABSENT) -> Any:
    if not (is_plain(self) and is_number(lambd) and lambd):
        return as_written("expovariate", (self, lambd))
    return -log(1.0 - draw(self)) / cython.cast(cython.double, lambd)


@cython.binding(True)
def triangular(self: Any, low: Any = 0.0, high: Any = 1.0, mode: Any = None) -> Any:
    is_usual = is_plain(self) and is_number(low) and is_number(high) and low < high
    if not (is_usual and (mode is None or (is_number(mode) and low <= mode <= high))):
        return as_written("triangular", (self, low, high, mode))
    left, right = cython.cast(cython.double, low), cython.cast(cython.double, high)
    share, peak = draw(self), 0.5 if mode is None else (cython.cast(cython.double, mode) - left) / (right - left)
    if share > peak:
        return right + (left - right) * sqrt((1.0 - share) * (1.0 - peak))
    return left + (right - left) * sqrt(share * peak)


@cython.binding(True)
def normalvariate(self: Any, mu: Any = 0.0, sigma: Any = 1.0) -> Any:
    if not (is_plain(self) and is_number(mu) and is_number(sigma)):
        return as_written("normalvariate", (self, mu, sigma))
    return cython.cast(cython.double, mu) + standard_normal(self) * cython.cast(cython.double, sigma)


@cython.binding(True)
def lognormvariate(self: Any, mu: Any, sigma: Any) -> Any:
    if not (is_plain(self) and is_number(mu) and is_number(sigma)):
        return as_written("lognormvariate", (self, mu, sigma))
    power = cython.cast(cython.double, mu) + standard_normal(self) * cython.cast(cython.double, sigma)
    return exp(power) if power < 700.0 else math.exp(power)


@cython.binding(True)
def gauss(self: Any, mu: Any = 0.0, sigma: Any = 1.0) -> Any:
    """Box and Muller's method gives two at a time."""
    if not (is_plain(self) and is_number(mu) and is_number(sigma) and type(self.gauss_next or 0.0) is float):
        return as_written("gauss", (self, mu, sigma))
    spare, self.gauss_next = self.gauss_next, None
    if spare is None:
        angle = draw(self) * _TAU
        radius = sqrt(-2.0 * log(1.0 - draw(self)))
        spare, self.gauss_next = cos(angle) * radius, sin(angle) * radius
    return cython.cast(cython.double, mu) + cython.cast(cython.double, spare) * cython.cast(cython.double, sigma)


@cython.binding(True)
def gammavariate(self: Any, alpha: Any, beta: Any) -> Any:
    if not (is_plain(self) and is_number(alpha) and is_number(beta) and alpha > 0.01 and beta > 0.0):
        return as_written("gammavariate", (self, alpha, beta))
    return standard_gamma(self, alpha) * cython.cast(cython.double, beta)


@cython.binding(True)
def betavariate(self: Any, alpha: Any, beta: Any) -> Any:
    if not (is_plain(self) and is_number(alpha) and is_number(beta) and alpha > 0.01 and beta > 0.01):
        return as_written("betavariate", (self, alpha, beta))
    part = standard_gamma(self, alpha)
    return part / (part + standard_gamma(self, beta)) if part else 0.0


@cython.binding(True)
def weibullvariate(self: Any, alpha: Any, beta: Any) -> Any:
    if not (is_plain(self) and is_number(alpha) and is_number(beta) and beta > 0.01):
        return as_written("weibullvariate", (self, alpha, beta))
    return cython.cast(cython.double, alpha) * pow(-log(1.0 - draw(self)), 1.0 / cython.cast(cython.double, beta))


@cython.binding(True)
def randint(self: Any, a: Any, b: Any) -> Any:
    if not (is_plain(self) and is_small(a) and is_small(b) and a <= b):
        return as_written("randint", (self, a, b))
    low = cython.declare(cython.longlong, a)
    return low + below(self, cython.cast(cython.longlong, b) - low + 1)


@cython.binding(True)
def randrange(self: Any, start: Any, stop: Any = None, step: Any = _ABSENT) -> Any:
    low, high = (0, start) if stop is None else (start, stop)
    if not (is_plain(self) and step is _ABSENT and is_small(low) and is_small(high) and low < high):
        return as_written("randrange", (self, start, stop, step))
    first = cython.declare(cython.longlong, low)
    return first + below(self, cython.cast(cython.longlong, high) - first)


@cython.binding(True)
def choice(self: Any, seq: Sequence[Any]) -> Any:
    if not (is_plain(self) and type(seq) in (list, tuple, range, str) and len(seq)):
        return as_written("choice", (self, seq))
    return seq[below(self, len(seq))]


@cython.binding(True)
def choices(self: Any, population: Any, weights: Any = None, *, cum_weights: Any = None, k: Any = 1) -> Any:
    if is_plain(self) and cum_weights is None is weights and type(k) is int and len(population):
        size = cython.declare(cython.double, len(population))
        return [population[int(draw(self) * size)] for _ in range(k)]
    if is_plain(self) and cum_weights is None and type(weights) in (list, tuple) and type(k) is int:
        total = cython.declare(cython.double, 0.0)
        for weight in weights:
            total += cython.cast(cython.double, weight) if is_number(weight) and weight >= 0.0 else math.nan
        if total > 0.0 and len(weights) == len(population) < 1_000_000:
            if k != 1:
                bounds, last = list(itertools.accumulate(weights)), len(weights) - 1
                return [population[bisect.bisect(bounds, draw(self) * total, 0, last)] for _ in range(k)]
            point, bound = draw(self) * total, 0.0
            for place in range(len(weights) - 1):
                bound += cython.cast(cython.double, weights[place])
                if point < bound:
                    return [population[place]]
            return [population[len(weights) - 1]]
    return PYTHONS["choices"](self, population, weights, cum_weights=cum_weights, k=k)


@cython.binding(True)
def _randbelow(self: Any, n: Any) -> Any:
    """It lies under `shuffle` and `sample`."""
    return below(self, n) if is_plain(self) and is_small(n) and n > 0 else as_written("_randbelow", (self, n))


_OURS = [uniform, expovariate, triangular, normalvariate, lognormvariate, gauss, gammavariate, betavariate]
_OURS += [weibullvariate, randint, randrange, choice, choices, _randbelow]
METHODS = {method.__name__: method for method in _OURS}
PYTHONS = {name: defined(random.Random, name) for name in (*METHODS, "random", "getrandbits", "__getattribute__")}


def _is_plain(cls: type) -> bool:
    return issubclass(cls, random.Random) and all(
        defined(cls, name) in (method, METHODS.get(name)) for name, method in PYTHONS.items()
    )


_IS_PLAIN = cython.declare(Verdicts, Verdicts(_is_plain))
