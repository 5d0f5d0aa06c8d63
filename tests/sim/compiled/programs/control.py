"""Functions, closures, generators, `match` and errors."""
# ruff: noqa

import contextlib
import functools
from dataclasses import dataclass

calls, kept = 0, []
VALUES = [0, 1, 2.5, "stop", None, (1, 2), [3, 4, 5], True, {"kind": "van", "size": 2}]


class Jam(Exception):
    def __init__(self, where, cost=1):
        super().__init__(where, cost)
        self.where = where


class BadJam(Jam):
    def __str__(self):
        return f"bad jam at {self.where}"


@dataclass
class Move:
    floor: int
    is_up: bool = True


class Guard:
    def __init__(self, name, swallows=False):
        self.name, self.swallows = name, swallows

    def __enter__(self):
        print("enter", self.name)
        return self.name

    def __exit__(self, cls, error, traceback):
        print("exit", self.name, cls and cls.__name__, error)
        return self.swallows


def noted(value):
    global calls
    calls += 1
    print("noted", value)
    return value


def anything(a, b=2, /, c=3, *rest, d, e=[], **named):
    e.append(a)
    return a, b, c, rest, d, len(e), dict(**named)


def options(**named):
    return named.get("size", 0), "size" in named, [key for key in named], sorted(named.items())


def counted(function):
    @functools.wraps(function)
    def wrapper(*arguments, **named):
        noted(arguments)
        return function(*arguments, **named)

    return wrapper


@counted
def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


def counter():
    count = 0

    def step(by=1):
        nonlocal count
        count += by
        return count

    return step


made_before = counter()


def evens(limit):
    for n in range(limit):
        if n % 2 == 0:
            yield noted(n)
    return "done"


def case_calls(env):
    yield env.timeout(1)
    print(anything(1, d=4), anything(1, 2, 3, 4, 5, d=0, z=1), anything(*VALUES[:3], d=None), fibonacci(3))
    print(noted(1) < noted(0) < noted(2), noted(0) or noted("") or noted(3), noted(1) if noted(0) else noted(2))
    table = {noted("key"): noted("value")}
    table[noted("a")] = noted("b")
    table[noted("a")] += noted("c")


def case_keywords(env):
    yield env.timeout(1)
    print(env.now is "Python warns of this, once")
    print(options(size=2, colour=3), options())


def case_closures(env):
    yield env.timeout(1)
    step = counter()
    late, early = [lambda: n for n in range(3)], [lambda n=n: n for n in range(3)]
    print(step(), step(0.5), made_before(), [f() for f in late], [f() for f in early])
    scale = 1
    scaled, lazy = (lambda x: x * scale), (n * scale for n in range(3))
    named, listed = dict(key=lambda: scale), list((lambda: scale) for _ in range(1))
    scale = 10
    print(scaled(2), list(lazy), named["key"](), listed[0](), [y for n in range(4) if (y := n * n) > 1], y)
    print(any((found := n) > 1 for n in range(5)), found)
    kept.append(step)


def case_loops(env):
    for n in range(4):
        for m in evens(5):
            if m > n:
                break
            if m == 0:
                continue
            yield env.timeout(m)
        else:
            print("no break", n)
    while (n := n - 1) > 0:
        pass
    else:
        print(n, m, [(a, b) for a in range(3) for b in range(a) if a + b != 2])


def case_match(env):
    yield env.timeout(1)
    for value in [*VALUES, Move(3), Move(0, False), ("go", Move(1))]:
        match value:
            case None | True:
                print("singleton")
            case 0 | "stop" as word:
                print("word", word)
            case float() if value > 2:
                print("large")
            case int(number):
                print("number", number)
            case ("go", Move(floor=floor)):
                print("go", floor)
            case (a, b):
                print("pair", a, b)
            case [first, *rest]:
                print("list", first, rest)
            case {"kind": kind}:
                print("record", kind)
            case Move(0, up):
                print("ground", up)
            case _:
                print("other", value)


def leaving(how):
    for _ in range(2):
        try:
            try:
                if how == 0:
                    return noted("returned")
                if how == 1:
                    break
                if how == 2:
                    continue
                if how < 5:
                    raise (Jam if how == 3 else BadJam)("belt")
            except BadJam:
                raise
            except Jam as jam:
                raise ValueError("wrapped") from jam
            else:
                print("else")
            finally:
                print("inner")
        finally:
            if how == 6:
                return "overridden"


def case_errors(env):
    for how in range(7):
        try:
            yield env.timeout(1)
            print(leaving(how))
            assert how != 5, f"how is {how}"
        except (Jam, ValueError) as error:
            print(error, repr(error), error.args, repr(error.__cause__))
            kept.append(error)
        except AssertionError as error:
            yield env.timeout(1)
            print(error)
        finally:
            yield env.timeout(0.5)


def case_errors_of_the_system(env):
    try:
        yield env.timeout(1)
        raise TimeoutError(f"at {env.now}")
    except OSError as error:
        print(error, repr(error), isinstance(error, int | TimeoutError))
        kept.append(error)


def case_with(env):
    with contextlib.suppress(Jam):
        raise Jam(0)
    for n in range(3):
        with Guard("outer", swallows=True) as name, Guard("inner"):
            yield env.timeout(1)
            if n == 0:
                continue
            if n == 1:
                raise Jam(name)
            return n


def case_imports_and_suppress(env):
    import random
    from math import sqrt as root

    print(root(random.random()))
    yield env.timeout(1)
    with contextlib.suppress(KeyError, IndexError):
        print(VALUES[99])


def case_delegation(env):
    def inner(delay):
        try:
            got = yield env.timeout(delay, "value")
            if delay > 1:
                raise Jam("inner")
            return got, env.now
        finally:
            print("left", delay)

    def outer():
        print((yield from inner(1)))
        yield from inner(2)

    def numbers():
        result = yield from evens(3)
        yield from [result, 1]

    try:
        yield from outer()
    except Jam as jam:
        print(jam.where, list(numbers()))
