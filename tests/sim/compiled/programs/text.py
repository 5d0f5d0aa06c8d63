"""Strings, and the three ways of formatting."""
# ruff: noqa

import enum
import sys

NUMBERS = [0, 7, -42, 1234567, 0.0, -0.0, 2.5, -0.004, 0.125, 1e16, 1e-5, 99.995, float("inf"), float("nan"), True]
WORDS = ["", "a", "Lift 3", "naïve ☃", "it's", 'a "b"\n', "back\\slash", "  padded  ", "a,b,,c"]


class Shift(str, enum.Enum):
    DAY = "day"
    NIGHT = "night"


class Job:
    def __init__(self, name, size):
        self.name, self.size = name, size

    def __repr__(self):
        return f"Job({self.name!r}, {self.size})"


class Van(Job):
    def __str__(self):
        return "van " + self.name

    def __format__(self, specification):
        return f"<{self.name:{specification}}>"


def case_f_strings(env):
    yield env.timeout(1)
    for x in NUMBERS:
        print(f"{x} {x!r} {x:8} {x:<8}| {x:^9}| {x:*>8} {x:+} {x: } {x:08} {x:=+9} {x=}")
        print(f"{x:.2f} {x:7.1f} {x:07.2f} {x:+.0f} {x:e} {x:.2e} {x:g} {x:.3g} {x:.1%} {x:,} {x:,.2f} {x:{6}.{1}f}")
        if isinstance(x, int):
            print(f"{x:d} {x:03d} {x:>+5d} {x:x} {x:#b} {x:_}")
        else:
            print(f"{x:.3} {x:10.4}")
    for word in WORDS:
        print(f"{word} {word!r} {word!a} {word:9}|{word:>9}|{word:-^9}|{word:.2}|{word!r:>12}|{word:5s}|{word:05}")


def case_percent(env):
    yield env.timeout(1)
    for x in NUMBERS:
        print("%s %r %f %5.1f %-7.2f| %+.1f %06.1f %e %g %10s %%" % (x, x, x, x, x, x, x, x, x, x), "%.2f" % x)
        if abs(x) < 1e9:
            print("%d %3d %-3d| %03d %+d % d %i %.3d" % (x, x, x, x, x, x, x, x))
    for word in WORDS:
        print("%s|%5s|%-5s|%.2s|%r" % (word, word, word, word, word), "%(a)s %(b)d" % {"a": word, "b": 2})
    print("%s" % [1, 2], "%s" % ((1, 2),), "%s" % None, "%s and %r" % (Van("v", 1), Van("w", 2)), "%x" % 255)


def case_braces(env):
    yield env.timeout(1)
    for x in NUMBERS:
        print("{} {:.2f} {!r:>6} {{}}".format(x, x, x), "{1} {0} {0:g}".format(x, "b"), "{a:5}".format(a=x))
        print("{:{}.{}f}".format(x, 8, 1), format(x), format(x, ".1f"), str(x), repr(x))
    job = Job("j", 2.5)
    print("{} {!s}".format(job, Van("v", job.size)), "{0.name} {0.size:.2f}".format(job), "{0[0]}".format(WORDS[2]))


def case_objects_as_text(env):
    yield env.timeout(1)
    van = Van("v", 1)
    print(van, [van], (van,), {"k": van}, f"{van} {van:>4} {van!s} {van!r}", None, (), (1, "a", (2.0, None)))
    print(Shift.DAY, f"{Shift.DAY} {Shift.DAY!r} {Shift.DAY.value:>5}", int, ValueError("a", 1), repr(KeyError("k")))
    print({"a": 1}.keys(), {"a": 1}.values(), {"a": 1}.items(), range(3), range(1, 9, len(WORDS)))


def case_print(env):
    yield env.timeout(1)
    print()
    print(1, 2, sep="", end="")
    print("a", "b", sep=None, end=None, flush=True)
    print(*NUMBERS, sep=", ")
    print("row", *WORDS, "end", *range(3))
    print("x" * 70_000)


def case_methods(env):
    yield env.timeout(1)
    for word in WORDS:
        print(len(word), word[:2], word[-3:], word[::-1], word[1:99], word * 2, 0 * word, word + "!", list(word))
        print(word.upper(), word.strip(), word.split(","), word.split(), word.replace("a", "bb"), word.title())
        print(word.startswith("a"), word.endswith(("c", "3")), "a" in word, "" in word, word.find("a"), word.zfill(4))
        print(word < "b", word >= "a", word == "a", word != "", bool(word), word.isdigit(), word.partition(","))
        try:
            print(word[0], word[-1], ord(word[0]), chr(65 + len(word)))
        except IndexError as error:
            print(error)
    print("-".join(WORDS), "".join(str(n) for n in range(3)), sorted(WORDS), max(WORDS), min(WORDS, key=len))


def case_members_that_are_strings(env):
    yield env.timeout(1)
    for shift in Shift:
        print(
            "on " + shift,
            shift + "!",
            "/".join([shift, "x"]),
            len(shift),
            shift in "a day",
            "a" in shift,
            shift[0],
            shift * 2,
        )
        print(1, 2, sep=shift)
        print(shift == "day", shift.startswith("n"), {"day": 1}.get(shift), shift.upper(), shift < "e", list(shift))
