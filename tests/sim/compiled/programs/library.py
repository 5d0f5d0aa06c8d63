"""The standard library, and attributes and arguments whose names are worked out."""
# ruff: noqa

import collections
import contextlib
import copy
import csv
import dataclasses
import functools
import heapq
import io
import itertools
import json
import logging
import queue
import random
import re
import statistics
import sys
import time
import typing
import uuid
from datetime import datetime, timedelta

import simpy

logging.basicConfig(level=logging.INFO, stream=sys.stdout, format="%(name)s %(message)s")
Point = collections.namedtuple("Point", "x y", defaults=[5])
Record = typing.TypedDict("Record", {"a": int})
LINE, SHARE = "{:5.1f} {name!r}", "%.2f%%"
rng, OPENING, file = random.Random(3), datetime(2024, 2, 28, 23, 0), io.StringIO()
rows, records = csv.writer(file), csv.DictWriter(file, ["a", "b"], restval="-")
turns, begun, lines = itertools.cycle(["a", "b", "c"]), itertools.cycle(range(4)), queue.PriorityQueue()
bays, names, kept, calls = {8, 16, 24, 3, 40}, frozenset(["ab", "cd", "ef"]), [], []
next(begun), bays.discard(16)


def numbered():
    for number in itertools.count(7):
        yield f"n{number}"


numbers = numbered()


@dataclasses.dataclass
class Job:
    size: float
    tags: list = dataclasses.field(default_factory=list)
    after: object = None


class Tally:
    unit = "kg"

    def __init__(self, name):
        self.name, self.count_a, self.count_b, self.parts = name, 0, 0.5, [[1], [2.0]]

    def on_start(self):
        return "started"

    def on_stop(self):
        return self.name


class Ranked:
    def __init__(self, rank):
        self.rank, self.number = rank, len(calls)
        calls.append(0)

    def __lt__(self, other):
        calls[0] = (calls[0] * 31 + self.number - 7 * other.number) % 1_000_003
        return self.rank <= other.rank


def described(a, b=2, *, c=3, **others):
    return a, b, c, others


@functools.cache
def drawn(key, other=0):
    return rng.random()


@contextlib.contextmanager
def noted(env, name):
    try:
        yield name * 2
    except KeyError:
        print("swallowed")
    finally:
        print("left", name, env.now)


def case_spreading(env):
    yield env.timeout(1)
    given = {"c": 1.5, "z": None, "a": "x"}
    print(described(**given), described(0, y=1, **{"b": 4}), dict({"q": 1}, r=2, **given), Point(**{"x": 1}))
    print("{a}/{c:.2f}".format(**given), Job(**{"size": 2}), rng.uniform(**{"a": 1, "b": 2}))
    print(max(*{1: 5, 2: 9}.values()), [*zip(*{"a": 1, "b": 2}.items())], described(*{"k": 0}))


def case_names_that_are_worked_out(env):
    yield env.timeout(1)
    tally = Tally("t")
    for key in "aba":
        setattr(tally, f"count_{key}", getattr(tally, "count_" + key) + 1)
    for name in ("unit", "name", "nothing"):
        print(getattr(tally, name, None), hasattr(tally, name))
    print([getattr(tally, f"on_{what}")() for what in ("start", "stop")], vars(tally))
    kept.append(tally.__dict__.copy())


def case_copies(env):
    yield env.timeout(1)
    tally, job = Tally("t"), Job(1, ["x"], Job(2.5))
    near, far = copy.copy(tally), copy.deepcopy(tally)
    tally.parts[0].append(3)
    near.name = "near"
    kept.extend([tally, near, far, copy.deepcopy({"a": (1, [2], OPENING)}), copy.copy(job.tags)])
    print(dataclasses.replace(job, size=4), dataclasses.asdict(job), dataclasses.replace(job).tags is job.tags)


def case_sets(env):
    words, numbers = set(), set()
    for turn in range(150):
        yield env.timeout(1)
        bays.add(rng.randrange(-5, 200)), words.add(f"w{rng.randrange(30)}"), numbers.add((turn % 9 / 2, 1))
        bays.discard(rng.randrange(200)), words.discard(f"w{rng.randrange(30)}")
        if turn % 10 == 0:
            print(bays.pop(), bays, list(numbers), words, list(names))
    for bay in bays:
        yield env.timeout(bay % 2)


def case_times(env):
    for _ in range(30):
        yield env.timeout(rng.choice([1, 0.5, 2000.123456789]))
        span = timedelta(minutes=env.now, microseconds=rng.randrange(4) / 2)
        now = OPENING + span
        print(
            now,
            span,
            -1 * span,
            f"{now:%d/%m/%Y %H:%M:%S} {now:%a %A %I%p} {now:%b}",
            now.weekday(),
            now.hour,
            now > OPENING,
        )
        print(
            (now - OPENING).total_seconds(), span / timedelta(hours=1), time.strftime("%H:%M %p", time.gmtime(env.now))
        )
    kept.append([str(now.replace(minute=0)), now.isoformat(), repr(span), now, span, datetime(2020, 1, 2)])


def case_writing(env):
    yield env.timeout(1)
    sys.stdout.write("a")
    print(1, 2, file=sys.stdout, flush=True)
    print("é", 2.5, sep=";", file=file)
    file.flush()
    rows.writerows([[1, None, 'say "a,b"', 0.1], [""]])
    records.writerow({"b": True})
    logging.getLogger("shop").info("open")
    logging.getLogger(__name__).debug("unheard")
    print(f"{1234567:,} {-1234.5:12,.2f} {999:,d}", "aÉb".upper(), "Ab".lower().ljust(4, "."), "-5".zfill(4))
    print("a::b::".split("::"), " a b".split())
    try:
        int("x")
    except ValueError as error:
        print(error)


def case_iterators(env):
    for _ in range(11):
        yield env.timeout(1)
        print(next(turns), next(begun), next(numbers), drawn(rng.randrange(3)), drawn("a", rng.randrange(2)))
        lines.put((rng.randrange(5), env.now))
    own = queue.Queue(2)
    own.put(lines.get()), own.put_nowait(1)
    print(own.full(), own.get(), lines.qsize(), list(itertools.combinations("abc", 2)))
    print(list(itertools.chain.from_iterable([[1], [2, 3]])), list(itertools.zip_longest([1], "ab")))
    kept.append(own)


def case_managers(env):
    with noted(env, "a") as name:
        yield env.timeout(1)
        print(name, {}[1])
    try:
        with noted(env, "b"):
            raise ValueError("passed on")
    except ValueError as error:
        print(error)


def case_an_order_that_is_not_strict(env):
    yield env.timeout(1)
    for size in (9, 700):
        items = [Ranked(rng.randrange(40) + n // 90 * 25 * (n % 400 < 300)) for n in range(size)]
        print([each.number for each in sorted(items)], calls[0], heapq.nsmallest(1, items)[0].number)


def case_arguments_that_replace_their_method(env):
    def replace():
        job.after = lambda value: "new"

    yield env.timeout(1)
    job = Job(1, after=lambda value: "old")
    print(job.after(replace()), job.after(0))


def case_functions_that_are_compared(env):
    yield env.timeout(1)
    tally = Tally("t")
    handlers = [*[lambda: n for n in range(2)], tally.on_stop, Tally("u").on_stop]
    first = handlers[0]
    print(handlers.index(handlers[1]), first is handlers[1], handlers.count(tally.on_stop), tally.on_start in handlers)
    kept.append([first, first, handlers[1]])


def case_odds_and_ends(env):
    global LINE
    yield env.timeout(1)
    for _ in range(2):
        print(LINE.format(env.now, name="n"), SHARE % 2.5)
        LINE = "{name}" + "!"
    one = uuid.uuid4()
    print(len(str(one)), {one: 1}[one], one == uuid.uuid4(), Record(a=1), env.active_process.name)
    print(list(zip(*[(n, str(n)) for n in range(9)])), list(zip(*[])), statistics.quantiles([1, 2, 4]))
    logging.info("%s and %5.1f", Job(1), 2)
    if env.now > 99:
        print("never", file=sys.stderr)


def case_python_goes_on():
    def process():
        for bay in set([3, 11]):
            with noted(env, "c"):
                yield env.timeout(bay)

    env = simpy.Environment()
    env.process(process())
    env.run(until=1)
    while env.peek() < 99:
        env.step()


class Handlers:
    def __init__(self):
        self.on_call, self.unused = 1, 2


handlers = Handlers()


def case_text_that_python_makes(env):
    yield env.timeout(1)
    print(json.dumps({"at": env.now, "of": [None, "é"]}, indent=1), re.sub(r"\d", "", LINE))
    print(hasattr(handlers, "on_" + SHARE))
