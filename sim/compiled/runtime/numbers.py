"""Arithmetic that takes more than one machine operation, conversions, and `math`. Operands here are ints or floats."""

import builtins
import math
import operator
import statistics
from typing import Any

from sim.compiled.runtime.primitives import (
    c_call,
    is_number,
    literal,
    machine,
    message_of,
    often,
    plain,
    python,
    retyped,
    runs_in_python,
    stands_for,
    trap,
)

EXACT = 2**53
_ZERO: Any = 0
BY_ZERO = tuple(
    message_of(lambda: divide(one, _ZERO))  # noqa: B023
    for divide in (operator.truediv, operator.floordiv, operator.mod, divmod)
    for one in (1, 1.0)
)


@often
def exactly(number: Any) -> float:
    """As a float, for comparing or dividing."""
    if isinstance(number, int) and not -EXACT <= number <= EXACT:
        trap("an integer past 2**53 meets a float")
    return float(number)


def truediv(left: Any, right: Any) -> float:
    is_whole = isinstance(left, int) and isinstance(right, int)
    if right == 0:
        raise ZeroDivisionError(BY_ZERO[0] if is_whole else BY_ZERO[1])
    return machine("fdiv", float, exactly(left), exactly(right))


def floordiv(left: Any, right: Any) -> Any:
    if isinstance(left, int) and isinstance(right, int):
        if right == 0:
            raise ZeroDivisionError(BY_ZERO[2])
        if right == -1:
            return -left
        quotient = machine("sdiv", int, left, right)
        return quotient - 1 if machine("srem", int, left, right) != 0 and (left < 0) != (right < 0) else quotient
    if right == 0:
        raise ZeroDivisionError(BY_ZERO[3])
    left, right = float(left), float(right)
    rest = c_call("fmod", float, left, right)
    quotient = machine("fdiv", float, left - rest, right) - (1.0 if rest and (right < 0) != (rest < 0) else 0.0)
    if not quotient:
        return machine("copysign", float, 0.0, machine("fdiv", float, left, right))
    below = machine("floor", float, quotient)
    return below + 1.0 if quotient - below > 0.5 else below


def mod(left: Any, right: Any) -> Any:
    if isinstance(left, int) and isinstance(right, int):
        if right == 0:
            raise ZeroDivisionError(BY_ZERO[4])
        rest = 0 if right == -1 else machine("srem", int, left, right)
    else:
        if right == 0:
            raise ZeroDivisionError(BY_ZERO[5])
        rest = c_call("fmod", float, float(left), float(right))
        if not rest:
            return machine("copysign", float, 0.0, float(right))
    return rest + right if rest and (rest < 0) != (right < 0) else rest


@literal
def pow(left: Any, right: Any) -> Any:
    if isinstance(left, int) and isinstance(right, int) and right >= 0:
        result, base, rest = 1, left, right
        while rest:
            result, rest = result * base if rest & 1 else result, rest >> 1
            base = base * base if rest else base
        return result
    return _finite(c_call("pow", float, float(left), float(right)), left, right)


def lshift(left: int, right: int) -> int:
    return left * machine("shl", int, 1, right) if 0 <= right < 63 else trap("a shift is out of range")


def rshift(left: int, right: int) -> int:
    return machine("ashr", int, left, min(right, 63)) if right >= 0 else trap("a shift is negative")


@often
def _finite(result: float, one: Any, other: Any = 0) -> float:
    """Python raises an error, and NumPy warns, where an operation makes a NaN or an infinity of its own."""
    if not machine("fabs", float, result) < math.inf and (
        result != result or (math.isfinite(one) and math.isfinite(other))
    ):
        if one == one and other == other:
            trap("a calculation has no finite result")
    return result


@often
def with_numpy(operation: Any, left: Any, right: Any) -> Any:
    """Where either was one of NumPy's scalars, which never raise."""
    if operation is operator.pow and isinstance(left, int) and isinstance(right, int) and right < 0:
        trap("NumPy takes no negative power of an integer")
    if (operation is operator.truediv or operation is operator.floordiv or operation is operator.mod) and right == 0:
        trap("NumPy divides by zero")
    result = operation(left, right)
    return _finite(result, left, right) if isinstance(result, float) else result


@often
def real(number: Any) -> float:
    return float(number) if is_number(number) else trap("a function of numbers is given something else")


def _parsed(cls: Any, example: Any, text: str) -> Any:
    if fault := python(_fault_in, "", cls, text):
        raise ValueError(fault)
    return python(cls, example, text)


def _fault_in(cls: Any, text: str) -> str:
    try:
        cls(text)
    except ValueError as error:
        return str(error)
    return ""


def to_float(value: Any) -> Any:
    """Inference converts a number itself."""
    return _parsed(float, 0.0, value) if isinstance(value, str) else value.__float__()


@stands_for(int)
def _int(value: Any = 0) -> Any:
    if isinstance(value, str):
        return _parsed(int, 0, value)
    if not is_number(value):
        return value.__int__()
    number = plain(value)
    if isinstance(number, int):
        return number
    return machine("truncate", int, number) if abs(number) < 9e18 else trap("a float is too large for an integer")


@stands_for(abs)
def _abs(value: Any) -> Any:
    if not is_number(value):
        return value.__abs__()
    number = plain(value)
    result = machine("fabs", float, number) if isinstance(number, float) else -number if number < 0 else number
    return retyped(result, type(value))


@stands_for(round)
def _round(number: Any, ndigits: Any = None) -> Any:
    if not is_number(number):
        return number.__round__() if ndigits is None else number.__round__(ndigits)
    value = plain(number)
    if ndigits is None:
        return value if isinstance(value, int) else int(machine("rint", float, value))
    if isinstance(value, int):
        return retyped(value if ndigits >= 0 else python(round, 0, value, ndigits), type(number))
    if 0 <= ndigits < 16:
        scale = power_of_ten(ndigits)
        nearest = machine("rint", float, value * scale)
        if abs(nearest) < 1e15 and (type(number) is not float or is_clear(value * scale, nearest)):
            return retyped(machine("fdiv", float, nearest, scale), type(number))
    return python(round, number, number, ndigits)


def power_of_ten(places: Any) -> float:
    scale = 1.0
    for _ in range(places):
        scale *= 10.0
    return scale


@often
def is_clear(scaled: float, nearest: float) -> bool:
    """Whether the error of one multiplication cannot have decided which whole number is nearest."""
    return 0.5 - abs(scaled - nearest) > abs(scaled) * 3e-16


@stands_for(divmod)
def _divmod(left: Any, right: Any) -> Any:
    if right == 0 and type(right) in (int, float, bool) and type(left) in (int, float, bool):
        raise ZeroDivisionError(BY_ZERO[6] if isinstance(left + right, int) else BY_ZERO[7])
    return left // right, left % right


@stands_for(builtins.pow)
@literal
def _pow(base: Any, exp: Any) -> Any:
    return base**exp


@stands_for(operator.index)
def _index(value: Any) -> Any:
    number = plain(value)
    return number if isinstance(number, int) else trap("an index is not an integer")


@stands_for(math.floor)
def _floor(value: Any) -> int:
    return plain(value) if isinstance(value, int) else int(machine("floor", float, real(value)))


@stands_for(math.ceil)
def _ceil(value: Any) -> int:
    return plain(value) if isinstance(value, int) else -int(machine("floor", float, -real(value)))


@stands_for(math.trunc)
def whole_part(value: Any) -> int:
    return int(value) if is_number(value) else trap("a function of numbers is given something else")


@stands_for(math.isnan)
def _isnan(value: Any) -> bool:
    return real(value) != real(value)


@stands_for(math.isinf)
def _isinf(value: Any) -> bool:
    return abs(real(value)) == math.inf


@stands_for(math.isfinite)
def _isfinite(value: Any) -> bool:
    return abs(real(value)) < math.inf


@stands_for(math.fabs)
def _fabs(value: Any) -> float:
    return abs(real(value))


@stands_for(math.copysign)
def _copysign(value: Any, sign: Any) -> float:
    return machine("copysign", float, real(value), real(sign))


@stands_for(math.sqrt)
def _sqrt(value: Any) -> float:
    return machine("sqrt", float, real(value)) if not value < 0 else trap("a square root of a negative number is taken")


@stands_for(math.log)
def _log(value: Any, base: Any = None) -> float:
    if value <= 0:
        trap("a logarithm is taken of a number that is not positive")
    return c_call("log", float, real(value)) if base is None else _log(value) / _log(base)


@stands_for(math.pow)
def _math_pow(base: Any, exponent: Any) -> float:
    return pow(real(base), real(exponent))


@stands_for(math.radians)
def _radians(angle: Any) -> float:
    return real(angle) * (math.pi / 180.0)


@stands_for(math.degrees)
def _degrees(angle: Any) -> float:
    return real(angle) * (180.0 / math.pi)


@stands_for(math.hypot)
def _hypot(*coordinates: Any) -> float:
    high = low = 0.0
    for coordinate in coordinates:
        high, low = _with_square(high, low, real(coordinate))
    return _root(high, low) or python(math.hypot, 0.0, *coordinates)


@stands_for(math.dist)
def _dist(p: Any, q: Any, /) -> float:
    high = low = 0.0
    if len(p) != len(q):
        trap("two points have different dimensions")
    is_same = True
    for one, other in zip(p, q):
        high, low = _with_square(high, low, gap := real(one) - real(other))
        is_same &= gap == 0
    return 0.0 if is_same else _root(high, low) or python(math.dist, 0.0, list(p), list(q))


@often
def _with_square(high: float, low: float, term: float) -> tuple[float, float]:
    """A sum in twice the precision, by Dekker's product and Knuth's sum."""
    square, scaled = term * term, term * (2.0**27 + 1)
    head = scaled - (scaled - term)
    tail, total = term - head, high + square
    part = total - high
    error = head * head - square + 2.0 * head * tail + tail * tail
    return total, low + error + ((high - (total - part)) + (square - part))


def _root(high: float, low: float) -> float:
    """Python's is as precise, so the two round alike. It is 0 if the root is too near halfway to be sure of that."""
    if not 1e-200 < high < 1e200:
        return 0.0
    root = machine("sqrt", float, high)
    square, error = _with_square(0.0, 0.0, root)
    change = machine("fdiv", float, (high - square) + (low - error), 2.0 * root)
    return root + change if root + change * 1.001 == root + change * 0.999 else 0.0


@literal
def from_c(name: str, value: Any) -> float:
    return _finite(c_call(name, float, real(value)), real(value))


_IN_C = "exp expm1 log1p log2 log10 sin cos tan asin acos atan sinh cosh tanh"
FROM_C = {id(getattr(math, name)): name for name in _IN_C.split()}


def a_number() -> Any:
    return 0 if machine("register", int, 0) else 0.0


runs_in_python(lambda: 0.0, math.atan2, math.fmod, math.fsum, math.gamma, math.lgamma, math.erf, math.erfc)
runs_in_python(lambda: 0.0, math.asinh, math.acosh, math.atanh, math.cbrt, math.exp2, math.ldexp, math.remainder)
runs_in_python(lambda: 0.0, statistics.fmean, statistics.stdev, statistics.pstdev, statistics.geometric_mean)
runs_in_python(lambda: 0.0, statistics.correlation, statistics.covariance, math.nextafter)
runs_in_python(lambda: (0.0, 0.0), math.modf)
runs_in_python(a_number, statistics.mean, statistics.median, statistics.variance, statistics.pvariance, math.prod)
runs_in_python(a_number, statistics.harmonic_mean, statistics.median_low, statistics.median_high)
runs_in_python(lambda: "" if a_number() else a_number(), statistics.mode)
runs_in_python(lambda: [a_number()], statistics.quantiles)
runs_in_python(lambda: 0, math.factorial, math.comb, math.perm, math.gcd, math.lcm, math.isqrt, ord, int.bit_length)
runs_in_python(lambda: a_number() == 0, math.isclose, float.is_integer)
