"""Numbers keep their types. Operands come from lists, so that nothing is worked out while compiling."""
# ruff: noqa

import math
import operator
import statistics

MIXED = [0, 1, -7, 3, 2.5, -0.0, 3.0, -1e-3, True, 1e17, 2**40]
WHOLE = [0, 1, -1, 7, -13, 255, 2**31]
FLOATS = [0.5, 1.5, 2.5, -2.675, 0.125, 1e-7, 123456.789, -0.0, 0.285, 1e15 + 0.5]
totals = {"whole": 0, "mixed": 0}


def case_operators(env):
    yield env.timeout(1)
    for a in MIXED:
        for b in MIXED[:-1]:
            print(a + b, a - b, a * b, a < b, a <= b, a == b, a != b, a > b, a >= b, min(a, b), max(a, b))
            print(a and b, a or b, -a, +a, abs(a), not a, 0 <= a < b)
            try:
                print(a / b, a // b, a % b, divmod(a, b))
            except ZeroDivisionError as error:
                print(repr(error))
            for divide in operator.floordiv, operator.mod, divmod:
                try:
                    divide(a, b)
                except ArithmeticError as error:
                    print(error)


def case_bits_and_powers(env):
    yield env.timeout(1)
    for a in WHOLE:
        print(~a, a << 3, a >> 2, a >> 70, a**2, a**0, 2 ** (a % 9 - 4), abs(a) ** 0.5, a.bit_length(), pow(a, 2))
        for b in WHOLE:
            print(a & b, a | b, a ^ b, (a > 0) & (b > 0), (a > 0) | (b > 0), (a > 0) + (b > 0), (a > 0) ^ 1)


def case_rounding(env):
    yield env.timeout(1)
    for x in FLOATS + WHOLE:
        print(round(x), round(x, 0), round(x, 2), round(x, -1), round(x, 20), int(x), float(x), bool(x))
        print(math.floor(x), math.ceil(x), math.trunc(x), math.fabs(x), math.copysign(2, x), float(x).is_integer())
    print(int("12"), float("1e3"), float("inf") > 1, int(True), round(True), -math.inf, math.nan == math.nan)


def case_numbers_that_may_be_none(env):
    for x in [None, *FLOATS[:3], -2]:
        yield env.timeout(1)
        if str(x) != "None":
            print(abs(x), int(x), round(x, 1), float(x), math.floor(x), math.sqrt(x * x), f"{x:.1f} %d" % x)


def case_math(env):
    yield env.timeout(1)
    for x in 0.3, 1, 2.5, 40:
        print(math.sqrt(x), math.log(x), math.log(x, 2), math.exp(-x), math.log10(x), math.log2(x), math.log1p(x))
        print(math.sin(x), math.cos(x), math.tanh(x), math.atan2(x, 2), math.hypot(x, 3), math.pow(x, 2), math.pi * x)
        print(math.radians(x), math.degrees(x), math.isclose(x, 1), math.isnan(x), math.isinf(x), math.gamma(x))
    print(math.factorial(5), math.comb(6, 2), math.gcd(12, 18), math.dist((0, 0), (3, 4)), math.prod([2, 3]))
    print(statistics.mean(WHOLE), statistics.mean([1, 3]), statistics.median(FLOATS), statistics.stdev(FLOATS))
    print(sum(WHOLE), sum(FLOATS), sum(MIXED), sum([]), sum([], 0.0), math.fsum(FLOATS), sum(x > 0 for x in WHOLE))


def case_a_place_holds_both(env):
    level = 0
    for step in MIXED[:5]:
        level += step
        totals["whole"] += 1
        totals["mixed"] = max(totals["mixed"], level)
        yield env.timeout(1)
        print(level, type(level).__name__, isinstance(level, int), isinstance(level, (float, str)), totals)
    return level


def case_the_clock_keeps_its_type(env):
    for delay in 1, 2, True, 0, 0.0, 1, 0.5, 0.5:
        yield env.timeout(delay)
        print(env.now, env.now // 2, env.now % 2, "ab"[env.now % 2] if isinstance(env.now, int) else None)


def case_distances(env):
    yield env.timeout(1)
    for n in range(60):
        print(math.hypot(n / 7, 3 - n, 0.1**n), math.dist((n, 2), [n % 5, 2 + n % 2 / 3]), math.hypot(10.0 ** (5 * n)))
