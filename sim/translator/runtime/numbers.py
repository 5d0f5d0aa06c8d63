"""Python's rules for division, powers and rounding, where the processor's differ."""

import math
from typing import Any

from sim.translator.runtime.primitives import c_call, checked_product, float_bits, item_at, truncated_quotient


def divide_ints(dividend: int, divisor: int) -> tuple[int, int]:
    if divisor == 0:
        raise ZeroDivisionError("integer division or modulo by zero")
    if divisor == -1:
        return checked_product(dividend, -1), 0
    quotient = truncated_quotient(dividend, divisor)
    remainder = dividend - quotient * divisor
    if remainder != 0 and (remainder < 0) != (divisor < 0):
        return quotient - 1, remainder + divisor
    return quotient, remainder


def divide_floats(dividend: float, divisor: float) -> tuple[float, float]:
    if divisor == 0:
        raise ZeroDivisionError("float division or modulo by zero")
    remainder = c_call("fmod", float, dividend, divisor)
    quotient = (dividend - remainder) / divisor
    if remainder == 0:
        remainder = math.copysign(0.0, divisor)
    elif (remainder < 0) != (divisor < 0):
        quotient, remainder = quotient - 1.0, remainder + divisor
    if quotient == 0:
        return math.copysign(0.0, dividend / divisor), remainder
    whole = c_call("floor", float, quotient)  # the quotient is within rounding of a whole number
    return whole + 1.0 if quotient - whole > 0.5 else whole, remainder


def divide(dividend: Any, divisor: Any) -> tuple[Any, Any]:
    if isinstance(dividend, float) or isinstance(divisor, float):
        return divide_floats(float(dividend), float(divisor))
    return divide_ints(int(dividend), int(divisor))


def int_power(base: int, exponent: int) -> int:
    if exponent < 0:
        raise ValueError(f"{base} ** {exponent} is a float, but compiled code expects an int: write float({base})")
    result = 1
    while exponent:
        if exponent & 1:
            result = checked_product(result, base)
        exponent >>= 1
        if exponent:
            base = checked_product(base, base)
    return result


def float_power(base: float, exponent: float) -> float:
    result = c_call("pow", float, base, exponent)
    if not math.isfinite(result) and math.isfinite(base) and math.isfinite(exponent):
        if base == 0:
            raise ZeroDivisionError("0.0 cannot be raised to a negative power")
        if math.isnan(result):
            raise ValueError(f"({base}) ** {exponent} is a complex number, which compiled code does not have")
        raise OverflowError(f"{base} ** {exponent} is out of range")
    return result


def shift_left(number: int, places: int) -> int:
    return checked_product(number, int_power(2, _places(places))) if number else 0


def shift_right(number: int, places: int) -> int:
    return number >> min(_places(places), 63)


def _places(places: int) -> int:
    if places < 0:
        raise ValueError("negative shift count")
    return places


def absolute(number: Any) -> Any:
    if isinstance(number, float):
        return math.fabs(number)
    return checked_product(int(number), -1) if number < 0 else int(number)


def floor(number: Any) -> int:
    return int(c_call("floor", float, float(number))) if isinstance(number, float) else int(number)


def ceil(number: Any) -> int:
    return int(c_call("ceil", float, float(number))) if isinstance(number, float) else int(number)


def is_nan(number: float) -> bool:
    return float(number) != float(number)


def is_inf(number: float) -> bool:
    return math.fabs(number) == math.inf


def is_finite(number: float) -> bool:
    return math.fabs(number) < math.inf


def hash_float(number: float) -> int:
    """Equal numbers hash alike, whatever their type."""
    return int(number) if abs(number) < 1e18 and int(number) == number else float_bits(number)


def distance(p: Any, q: Any) -> float:
    """`math.dist`, or NaN where only Python can say."""
    if len(p) != len(q):
        return math.nan
    total = lost = largest = 0.0
    for index in range(len(p)):
        side = float(item_at(p, index)) - float(item_at(q, index))
        square, before = side * side, total
        total += square
        lost += _fma(side, side, -square) + (min(before, square) - (total - max(before, square)))
        largest = max(math.fabs(side), largest)
    if not 1e-200 < total < 1e200:
        return total if largest == 0 else math.nan
    root = c_call("llvm.sqrt.f64", float, total)
    correction = (_fma(-root, root, total) + lost) / (2 * root)
    # Python's result is the nearest float too, unless the true one is all but half way between two.
    low, high = root + correction * (1 - 1e-6), root + correction * (1 + 1e-6)
    return low if low == high else math.nan


def _fma(left: float, right: float, added: float) -> float:
    return c_call("fma", float, left, right, added)
