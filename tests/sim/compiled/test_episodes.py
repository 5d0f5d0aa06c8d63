"""Ordinary Python and NumPy in an episode give the same values, of the same types, on every engine."""

import collections
import dataclasses
import enum
import functools
import gc
import heapq
import itertools
import json
import logging
import math
import operator
import traceback
import types
from typing import NamedTuple

import numba
import numpy as np
import pytest
import simpy
from hypothesis import given
from hypothesis import strategies as st

import sim


def show(env, *values):
    """`sim.check` compares what is printed too, which tells 3 from 3.0 and from NumPy's 3."""
    for value in values:
        print(repr(value))
        env.emit("value", value=value)


def same(function, *arguments):
    """Run `function(env, *arguments)` in a process on both engines, and return what it showed."""

    def process(env):
        yield env.timeout(1)
        function(env, *arguments)

    values = sim.check(lambda env: env.process(process(env)), until=2).events.value.tolist()
    assert values
    return values


def arithmetic(env, a, b, x, y):
    show(env, a + b, a - b, a * b, -a, abs(a), a & b, a | b, a ^ b, ~a, a >> 3, a << 3, a**2, min(a, b), max(a, x))
    show(env, x + a, x * y, -x, abs(x), int(x), round(x), math.floor(x), math.ceil(x), round(x, 1), x < y <= a, not x)
    show(env, math.sqrt(abs(x)), math.exp(-abs(y)), math.log(1 + abs(x)), math.sin(x), math.atan2(x, y), abs(x) ** 0.3)
    show(env, math.hypot(x, y), (x + 0.3) ** 11, (a and x) or y, a == x, math.log(2 + abs(x), 3))
    if b:
        show(env, a // b, a % b, a / b, x // b, x % b, *divmod(a, b))
    if abs(y) > 1e-9:
        show(env, x // y, x % y, x / y, a // y)


@given(*[st.integers(-(10**6), 10**6)] * 2, *[st.floats(-1e6, 1e6)] * 2)
def test_arithmetic(a, b, x, y):
    same(arithmetic, a, b, x, y)


def list_steps(env, steps):
    items, queue, heap = [0], collections.deque(maxlen=5), []
    for step, number in steps:
        if step == 0:
            items.append(number)
            queue.append(number)
        elif step == 1:
            items.insert(number, step + number)
            queue.appendleft(number)
        elif step == 2 and -len(items) <= number < len(items):
            show(env, items.pop(number))
        elif step == 3 and number in items:
            show(env, items.index(number), items.count(number))
            items.remove(number)
        elif step == 4:
            items.sort(key=lambda item: abs(item) // 2, reverse=number > 0)
        elif step == 5:
            items = items[number:] + items[:number] + [number] * 2
        elif step == 6 and queue:
            show(env, queue.popleft(), sum(items), max(items, default=-1), len(queue))
        elif step == 7:
            items.reverse()
            items.extend(range(number, 0, -2))
        heapq.heappush(heap, (number // 2, step))
    for place, item in enumerate(reversed(items), 1):
        show(env, place, item)
    for left, right in zip(queue, sorted(items), strict=False):
        show(env, left, right)
    while heap:
        show(env, *heapq.heappop(heap))
    show(env, items == [0], any(item > 3 for item in items), all(items))


@given(st.lists(st.tuples(st.integers(0, 7), st.integers(-6, 6)), min_size=1, max_size=60))
def test_lists(steps):
    same(list_steps, steps)


def dict_steps(env, steps):
    counts = {(0, "a"): 1}
    for step, number in steps:
        key = number, "a" if number % 2 else "b"
        if step < 2:
            counts[key] = counts.get(key, 0) + 1
        elif step == 2:
            show(env, counts.pop(key, -1), counts.setdefault((0, "a"), 7))
        elif key in counts:
            del counts[key]
    for (number, letter), count in counts.items():
        show(env, number, letter == "a", count)
    show(env, len(counts), sum(counts.values()), len({number: 1.5 for number, _ in counts}))


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(-20, 20)), min_size=1, max_size=120))
def test_dicts(steps):
    same(dict_steps, steps)


def test_default_dicts_counters_and_sets(engine):
    waits, counts, seen, made = collections.defaultdict(list), collections.Counter(), {1}, []

    def process(env):
        yield env.timeout(1)
        totals, odd = collections.defaultdict(float), set()
        for number in (1, 2, 3, 3):
            waits[number % 2].append(number)
            counts["new" if number not in seen else "old"] += 1
            seen.add(number)
            totals[number] += 0.5
            odd.add(number)
        odd.discard(2)
        made.append((totals, odd, counts["never"]))

    sim.run(lambda env: env.process(process(env)), until=2, engine=engine)
    assert (waits, counts, seen) == ({1: [1, 3, 3], 0: [2]}, {"old": 2, "new": 2}, {1, 2, 3})
    assert made == [({1: 0.5, 2: 0.5, 3: 1}, {1, 3}, 0)]
    assert made[0][0][9] == 0


def array_steps(env, x):
    grid, ranks = np.zeros((3, len(x))), np.array([3, 1, 2])
    grid[1] = x
    grid[2][:] = x * 2 - grid[1] / 3
    grid[0, -1] += 1
    grid[0] += x
    ranks[0] = x[0]
    show(
        env, x.sum(), x.mean(), grid.sum(), x.min(), x.argmax(), np.max(grid), (x > 0).sum(), (x > 0).any(), *grid.shape
    )
    show(env, x[1:].sum(), sum(x), ranks.sum(), np.array([(1, x[0]), (2, 3)])[0, 1], np.full(2, 7)[1], grid.size)


@given(st.integers(1, 700), st.integers(0, 100))
def test_arrays(size, seed):
    same(array_steps, np.random.default_rng(seed).normal(0, 100, size))


def draws(env, index):
    stream = env.stream("made while running", index)
    for rng in (stream, env.stream("made in the set-up")):
        for _ in range(200):
            show(env, rng.random(), rng.integers(5), rng.integers(-3, 2**40), rng.uniform(1, 3), rng.exponential(2))
            show(env, rng.normal(1, 2), rng.lognormal(0, 0.5), rng.triangular(0, 1, 4), rng.gamma(0.5), rng.gamma(9, 2))
            show(env, rng.poisson(3), rng.poisson(300.5), rng.beta(2, 3), rng.weibull(2), rng.geometric(0.2))
            show(env, rng.choice([4, 5, 6]), rng.choice(7), rng.integers(1, 6, endpoint=True), rng.standard_normal())


@pytest.mark.parametrize("index", [0, 1, -5, 2**62])
def test_streams(index):
    def process(env):
        yield env.timeout(1)
        draws(env, index)

    def model(env):
        env.stream("made in the set-up").integers(3)  # leaves half of a 64-bit draw for later
        env.process(process(env))

    assert sim.check(model, until=2, seed=3).events.value.nunique() > 3000


class Phase(enum.Enum):
    IDLE, BUSY = 1, 2


class Point(NamedTuple):
    x: float
    y: float = 2.0

    def norm(self):
        return math.hypot(self.x, self.y)


@dataclasses.dataclass(eq=False)
class Job:
    size: float
    started: float | None = None
    visits: list = dataclasses.field(default_factory=list)

    def __post_init__(self):
        self.left = self.size


class Staff:
    hired = 0
    wage = 1

    def __init__(self):
        Staff.hired += 1
        self.phase, self.__hours = Phase.IDLE, 0

    @property
    def hours(self):
        return self.__hours

    @hours.setter
    def hours(self, hours):
        def note():
            self.__hours = hours

        note()

    def pay(self, *bonuses, factor=1):
        return factor * self.wage * self.hours + sum(bonuses)

    @staticmethod
    def twice(number):
        return 2 * number


class Doctor(Staff):
    wage = 2.5

    def pay(self, *bonuses, factor=1):
        return super().pay(*bonuses, factor=factor) + 1


def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


def object_steps(env):
    before = Staff.hired
    staff = [Staff(), Doctor(), Staff()]
    staff[2].wage = 7
    for number in itertools.count():
        if number == len(staff):
            break
        member = staff[number]
        member.hours += number + 0.5
        member.phase = Phase.BUSY if number else member.phase
        show(
            env, member.pay(1, 2, factor=2), isinstance(member, Doctor), member.phase is Phase.BUSY, member.phase.value
        )
    job = Job(3)
    show(env, job.started is None, job.started or 9)
    job.started = env.now
    job.visits.append(Point(1))
    show(env, job.started + job.left, job.visits[0].norm(), job.visits[0] == Point(1, 2), Staff.twice(4), fibonacci(12))
    rota = {member: member.hours for member in staff}
    show(env, Staff.hired - before, rota[staff[1]], min(staff, key=lambda member: -member.hours).hours)
    for _ in range(0):
        pass
    else:
        show(env, f"{job.left:.1f}/{len(staff)}" == "3.0/3", (1, 2.5) < (1, 3), "a" + "b" == "ab")


def test_objects():
    assert same(object_steps)[-3:] == [1, 1, 1]


@numba.njit
def extremes(values, scale=1.0):
    return values.min() * scale, values.argmax()


@sim.kernel()
def square_in_place(values, limit, really):
    if len(values) > limit:
        raise ValueError("too many")
    for row in range(len(values) if really else 0):
        values[row] **= 2
    return really


@sim.in_python
def median(values: np.ndarray) -> float:
    return float(np.median(values))


def kernel_steps(env, limit):
    grid = np.array([[1.0, -4.0], [3.0, 2.0]])
    show(env, square_in_place(grid, limit, True), *extremes(grid[0]), *extremes(grid[1], scale=2.0), median(grid))


def test_numba_functions_and_callbacks():
    assert same(kernel_steps, 2) == [1, 1, 1, 8, 0, 6.5]


class Box:
    def __init__(self):
        self.zero, self.nothing, self.items, self.table = 0, None, [1], np.zeros(2)


def unassigned(env, box):
    if box.zero:
        value = 5
    show(env, value)


def unset_attribute(env, box):
    show(env, box.later)
    box.later = 1


def unassigned_cell(env, box):
    def read():
        return value

    if box.zero:
        value = 5
    read()


FAULTS = [
    (ZeroDivisionError, lambda env, box: 1 / box.zero),
    (ZeroDivisionError, lambda env, box: 1.5 % box.zero),
    (ValueError, lambda env, box: math.log(box.zero)),
    (ValueError, lambda env, box: math.sqrt(box.zero - 1)),
    (OverflowError, lambda env, box: math.exp(box.zero + 1000)),
    (ValueError, lambda env, box: int(math.nan + box.zero)),
    (IndexError, lambda env, box: box.items[1]),
    (IndexError, lambda env, box: box.table[-3]),
    (IndexError, lambda env, box: (1.0, 2.0)[box.zero + 2]),
    (KeyError, lambda env, box: {1: 2}[box.zero]),
    (AttributeError, lambda env, box: box.nothing.size),
    (TypeError, lambda env, box: box.nothing + 1),
    (ValueError, lambda env, box: env.stream("a").exponential(box.zero - 1)),
    (ValueError, lambda env, box: kernel_steps(env, box.zero)),
    (RecursionError, lambda env, box: fibonacci(10**6 + box.zero)),
    (UnboundLocalError, unassigned),
    (AttributeError, unset_attribute),
    (NameError, unassigned_cell),
    (ValueError, lambda env, box: Phase(box.zero).value),
]


def fault_model(faults, which=0):
    """The faults share one program, so it is compiled once."""

    def process(env, box):
        yield env.timeout(1)
        faults[which](env, box)

    return lambda env: env.process(process(env, Box()))


@pytest.mark.parametrize("which", range(len(FAULTS)))
def test_errors_are_pythons(which, engine):
    with pytest.raises(FAULTS[which][0]) as caught:
        sim.run(fault_model([fault for _, fault in FAULTS], which), until=2, engine=engine)
    assert __file__ in [frame.filename for frame in traceback.extract_tb(caught.value.__cause__.__traceback__)]


def test_what_does_not_fit_is_left_to_python(replays):
    steps = [
        lambda env, box: show(env, (box.zero + 10) ** 20),
        lambda env, box: show(env, 2**62 * (box.zero + 2)),
        lambda env, box: show(env, 2 ** (box.zero - 1)),
    ]
    values = [sim.check(fault_model(steps, which), until=2).events.value[0] for which in range(3)]
    assert values == [1e20, 2.0**63, 0.5]
    assert [reason.partition(": ")[2] for reason in replays] == ["an integer needs over 64 bits"] * 2
    replays.clear()


VISITS = 0
WAITS = []


class Shop:
    def __init__(self, env):
        self.env, self.takings, self.stock, self.jobs = env, 0, np.full(3, 9), []
        self.by_kind, self.last, self.notes = {}, None, {"never", "used"}
        self.shelf, self.tank = simpy.Store(env), simpy.Container(env, init=10)

    def sell(self):
        global VISITS
        for number in range(5):
            yield self.env.timeout(1)
            self.takings += 0.5
            self.stock[number % 3] -= 1
            self.last = Job(number)
            self.jobs.append(self.last)
            self.by_kind.setdefault(number % 2, []).append(Point(number))
            VISITS += 1
            WAITS.append(self.env.now)
            yield self.shelf.put(number) & self.tank.get(1.5)


def test_objects_are_left_as_simpy_leaves_them(engine):
    shops, visits, closed_over = [], VISITS, []
    WAITS.clear()

    def model(env):
        ticks = 0

        def tick():
            nonlocal ticks
            ticks += 1
            yield env.timeout(1)

        closed_over.append(lambda: ticks)
        shops.append(Shop(env))
        for process in (shops[-1].sell(), tick(), tick()):
            env.process(process)

    sim.run(model, until=10, replications=2, engine=engine)
    shop = shops[1]
    assert (shop.takings, shop.stock.tolist(), shop.env.now, closed_over[1]()) == (2.5, [7, 7, 8], 10, 2)
    assert [job.left for job in shop.jobs] == [0, 1, 2, 3, 4]
    assert shop.last is shop.jobs[-1]
    assert shop.by_kind == {0: [(0, 2), (2, 2), (4, 2)], 1: [(1, 2), (3, 2)]}
    assert (shop.shelf.items, shop.tank.level) == ([0, 1, 2, 3, 4], 2.5)
    assert (VISITS - visits, WAITS) == (10, [1, 2, 3, 4, 5] * 2)


def test_types_may_change_from_one_replication_to_the_next():
    def process(env, value):
        yield env.timeout(1)
        show(env, value is None or value)

    values = [1, 2.5, None, True, 2**40]
    runs = sim.check(lambda env: env.process(process(env, values[env.replication])), until=2, replications=5)
    assert runs.events.value.tolist() == [1, 2.5, 1, 1, 2**40]


def test_print(capsys, engine):
    def process(env, name):
        yield env.timeout(1)
        print(f"{name!r} at {env.now:5.2f}", "%s: %d" % (name, 3), [1, 2], sep="|")  # noqa: UP031

    sim.run(lambda env: env.process(process(env, "Car")), until=2, engine=engine)
    assert capsys.readouterr().out == "'Car' at  1.00|Car: 3|[1, 2]\n"


SETTINGS = {"servers": 2, "rate": 0.5, "name": "desk", "sizes": [1, 2]}
EXTRA, LOGGER = types.SimpleNamespace(extra=1), logging.getLogger("model")


@dataclasses.dataclass(order=True)
class Order:
    due: float
    part: str = dataclasses.field(default="bolt", compare=False)


def record_steps(env, ids, settings):
    rows = [{"id": next(ids), "what": "arrive", "waits": [0.5]} for _ in range(SETTINGS["servers"])]
    rows[1]["waits"].append(SETTINGS["rate"] + settings.extra)
    for row in rows:
        env.emit(row["what"], row["id"], sum(row["waits"]), known="id" in row, other=row.get("none", 4))
    totals = {"count": 0, "time": 0.5}
    for key in totals:
        totals[key] += 1
    show(env, sum(totals.values()), totals == {"count": 1, "time": 1.5}, {1: 2} == {1: 2}, {1: 2} == {}, len(SETTINGS))
    orders = [Order(3), Order(1, "nut"), Order(2)]
    orders.remove(Order(1))
    show(env, min(orders).due, Order(3) in orders, orders[0].__class__.__name__ == "Order", next(ids))
    show(env, next(o.due for o in orders if o.due < 3), next((o.due for o in orders if o.due > 3), -1))
    show(env, collections.deque([1]) == [1], isinstance(env.event() | env.event(), simpy.events.Condition))
    for _ in range(50):
        show(env, env.stream("a").choice(3, p=[0.1, 0, 0.9]), env.stream("a").choice((5, 6), p=(0.5, 0.5)))
    LOGGER.debug("at %s", env.now)


def test_records_counters_and_dataclasses():
    counters = []

    def process(env):
        yield env.timeout(1)
        record_steps(env, counters[-1], EXTRA)

    def model(env):
        counters.append(itertools.count(10, 5))
        env.process(process(env))

    assert sim.check(model, until=2).events.entity.tolist()[:2] == [10, 15]
    assert [next(counter) for counter in counters] == [25] * 3


@sim.in_python
def inspect_shop(shop) -> float:
    return len(shop.jobs) + shop.env.now + shop.tank.level


@sim.in_python
def meddle(shop, how) -> None:
    shop.env.emit("kept") if how == 1 else shop.env.cost.charge(1)


def shop_model(how):
    def process(env, shop):
        yield env.timeout(2.5)
        env.cost.charge(1)
        show(env, inspect_shop(shop))
        if how:
            meddle(shop, how)

    def model(env):
        shop = Shop(env)
        env.process(shop.sell())
        env.process(process(env, shop))

    return model


def test_an_in_python_function_sees_the_model_as_it_is():
    assert sim.check(shop_model(0), until=9).events.value.tolist() == [2 + 2.5 + 7]


@sim.in_python
def digits(number) -> int:
    return len(json.JSONEncoder().encode(number))


@sim.in_python
def digits_of_takings(shop) -> int:
    return digits(shop.takings)


@sim.in_python
def digits_of_waits() -> int:
    return digits(WAITS)


@pytest.mark.parametrize(
    ("look", "expected"), [(lambda shop: digits_of_takings(shop), 3), (lambda shop: digits_of_waits(), 6)]
)
def test_so_does_one_that_cannot_be_compiled_but_the_run_is_native(look, expected, replays):
    def process(env, shop):
        yield env.timeout(2.5)
        show(env, digits(10), look(shop))

    def model(env):
        WAITS.clear()
        env.process((shop := Shop(env)).sell())
        env.process(process(env, shop))

    assert sim.check(model, until=9).events.value.tolist() == [2, expected]
    assert "a function that runs in Python" in replays.pop()


def test_its_changes_are_kept():
    runs = [sim.check(shop_model(how), until=9) for how in (1, 2)]
    assert (runs[0].events.event.tolist(), runs[1].rows[0]["cost"]) == (["value", "kept"], 2)


def reusing_names(env, n, stop):
    n = int(n)
    for x in ("a", "b"):
        env.emit(x, n)
    last = -1
    for x in range(n):
        show(env, last, [x * x for x in range(x + 1)][-1], min(range(3), key=lambda x: -x))
        if x == stop:
            last = 10 * x
            break
        if x % 2:
            continue
        last = x
    else:
        last += 0.5
    try:
        pair = (last, n)
        last = 0.25
    finally:
        show(env, last)
    show(env, last, *pair, (y := 2) if stop > 2 else 0, y if stop > 2 else 0)


@pytest.mark.parametrize("stop", [1, 3, 9])
def test_a_name_may_be_reused_for_another_type(stop):
    same(reusing_names, 5.5, stop)


def weighted(number, weight, offset=0):
    return number * weight + offset


def counter(count):
    def step(by=1, *, twice=False):
        nonlocal count
        count += by * 2 if twice else by
        return count

    return step


def function_steps(env, scale, made):
    def factorial(n):
        return n * factorial(n - 1) if n else scale

    def child(delay):
        yield env.timeout(delay)
        show(env, scale)

    first, second = counter(0), counter(10)
    show(env, first(), first(2), second(twice=True), factorial(4))
    late, early = [], []
    for number in range(3):
        late.append(lambda: number)  # noqa: B023
        early.append(lambda number=number: number)
    show(env, late[0](), early[0](), (lambda a: lambda b: a - b)(5)(3))
    waiting = env.process(child(1))
    scale = 7
    yield waiting
    double = functools.partial(weighted, weight=2)
    show(env, double(4), double(4, weight=3), min((1, 2), key=functools.partial(weighted, -1)))
    show(env, max([Job(1), Job(4)], key=operator.attrgetter("left")).size, *operator.itemgetter(1, 0)((5, 6)))
    for function in made:
        show(env, function(5))
    store = simpy.FilterStore(env)
    for size in range(3):
        got = store.get(lambda item: item == size)  # noqa: B023
    for item in (0, 2, 2, 2):
        yield store.put(item)
    show(env, (yield got), store.items[0])


def test_inner_functions_and_partials():
    made = [functools.partial(weighted, 2, offset=1), functools.partial(max, 9), functools.partial(Staff.twice)]
    runs = sim.check(lambda env: env.process(function_steps(env, 1, made)), until=9)
    assert runs.events.value.tolist() == [1, 3, 12, 24, 2, 0, 2, 7, 8, 12, 2, 4, 6, 5, 11, 9, 10, 2, 0]


class Ledger:
    def __init__(self):
        self.total, self.items, self.names, self.rule = 0, [0, 0], [], abs_of


def abs_of(number):
    return abs(number)


def meddler(env, ledger):
    while True:
        yield env.timeout(0.4)
        ledger.total += 100
        ledger.items = [ledger.total, 1]
        ledger.rule = Staff.twice


def waits_in_expressions(env, ledger, desk):
    def after(value):
        return env.timeout(1, value)

    def inner(value):
        return (yield after(value)) + 1

    show(env, ledger.rule((yield after(-3))), ledger.total + (yield after(1)), (yield from inner(1)) * ledger.total)
    ledger.total += yield after(2)
    show(env, ledger.total)
    old = ledger.items
    ledger.items[1] += yield after(5)
    ledger.items.append((yield after(6)))
    ledger.names.append((yield after("name")))
    show(env, old[1], len(ledger.items), env.now or (yield after(0)), 0 if env.now < 0 else (yield after(7)))
    show(env, sum(item * 2 for item in (yield after([1, 2]))), {"a": env.now, "b": (yield after(1.5))}["a"])
    show(env, old[(yield after(1)) :][0], f"{(yield after(1))}/{env.now:g}" == "1/13", [env.now, (yield after(1))][0])
    with desk.request() as first, desk.request() as second:
        show(env, first in (yield first | after(0)), second in (yield second | after(0)))
    try:
        while env.now < (yield after(99)):
            show(env, env.now)
    except simpy.Interrupt:
        show(env, -1)
    finally:
        show(env, env.now - (yield after(1)))


def test_a_yield_inside_an_expression():
    def boss(env, process):
        yield env.timeout(18.5)
        process.interrupt()

    def model(env):
        ledger = Ledger()
        env.process(meddler(env, ledger))
        env.process(boss(env, env.process(waits_in_expressions(env, ledger, simpy.Resource(env)))))

    values = sim.check(model, until=25).events.value.tolist()
    assert (values[:2], values[-2:]) == ([3, 201], [-1, 17.5])


class Level(enum.IntEnum):
    LOW, HIGH = 0, 1


def matching(env):
    for number in range(5):
        label = 0.5
        match number, Phase(1 + number % 2):
            case 0 | 4, _:
                label = 1
            case size, Phase.BUSY if size > 2:
                label = 10 * size
            case (Level.HIGH, _) as both:
                label = both[1].value
        show(env, label, Level(number > 2), number in {1, 4}, len({n % 2 for n in range(number)}))
    for thing in (Job(2), Job(3), Doctor(), None):
        match thing:
            case Job(size=2, left=left):
                show(env, left)
            case Staff() | None:
                show(env, -1)
            case _:
                show(env, len([0, *range(3), 1]))


def test_match_enums_and_sets():
    values = same(matching)
    assert (values[:20:4], values[20:]) == ([1, 2, 0.5, 30, 1], [2, 5, -1, -1])


def show_arrays(env, *arrays):
    for values in arrays:
        show(env, len(values))
        for value in values:
            show(env, value)


def selecting(env, x, grid):
    places, rng = np.flatnonzero(x > 0), env.stream("a")
    show_arrays(env, x[places], x[x < 1], np.clip(x, -1, 1), np.maximum(x, 0), np.where(x > 0, x, 2), np.abs(x))
    show_arrays(env, grid[[0, -1]].min(axis=0), grid.max(axis=-1), grid[1, places], np.append(x, 1), np.minimum(x, -x))
    show(env, np.count_nonzero(x), np.clip(x[0], 0, None), np.arange(1, 9, 3).sum(), grid.argmin(1)[0])
    show_arrays(env, np.sqrt(abs(x) + x**2), abs(x) ** 0.3, places**3, x[~(x < 1)])
    show_arrays(env, rng.normal(1, 2, size=len(places)), rng.random(3), rng.uniform(size=(2, 2))[1])
    show_arrays(
        env, rng.integers(0, 9, 3), rng.choice([4, 5], size=3, p=[0.3, 0.7]), rng.choice(7, 3), rng.poisson(4, 2)
    )


@given(st.lists(st.floats(-3, 3) | st.just(math.nan), min_size=1, max_size=9))
def test_selections_and_several_draws(x):
    same(selecting, np.array(x), np.random.default_rng(len(x)).normal(size=(3, len(x))))


def odds_and_ends(env):
    rng, grid = env.stream("a"), np.array([[1, 4], [3, 2]])
    rng.choice(grid)[0] = 9
    show(env, rng.choice([Phase.IDLE, Phase.BUSY]).value, *rng.choice([(1, 2), (3, 4)]), grid.sum(), math.cbrt(2))
    is_odd = grid[0] % 2 == 1
    show_arrays(env, grid.min(axis=1), grid[0, 1:], is_odd + ~is_odd, is_odd * is_odd, np.array(collections.deque([1])))


def test_choices_of_rows_and_sums_of_truths():
    assert same(odds_and_ends)[3] == 10


def test_a_choice_among_strings(capsys):
    kept, rates = [], {"red": 1, "green": 2.5, "": 3}

    def process(env, rng, first):
        counts = collections.Counter([first])
        for _ in range(12):
            colour = rng.choice(["red", "green", ""], p=[0.4, 0.4, 0.2])
            yield env.timeout(rates[colour])
            counts[colour] += 1
            env.emit("sold " + colour, colour == "red", len(colour), colour=colour)
            print(colour, [colour], f"{colour:>4}|{colour!r}", colour.upper(), colour or None, colour < first)
            print(isinstance(colour, str), type(colour) is str, colour in ("red", "blue"), "e" in colour, colour[:1])
        kept.append(repr(counts))
        kept.append(counts)

    def model(env):
        env.process(process(env, env.stream("a"), env.stream("a").choice(["green", "red"])))

    assert set(sim.check(model, until=99).events.colour) == {"red", "green", ""}
    assert len({str(each) for each in kept}) == 1 and "np.str_('red')" in capsys.readouterr().out


def distances(env, points):
    for x, y, z in points:
        show(env, math.hypot(x, y), math.dist((x, y, 1), [z, x, y]))


def test_distances_are_pythons_to_the_last_bit():
    rng = np.random.default_rng(0)
    awkward = list(itertools.product([0, 3, 4, 5e-324, 1e-160, 1e300, math.inf, math.nan], repeat=3))
    same(distances, np.vstack([rng.normal(size=(3000, 3)) * 10.0 ** rng.integers(-3, 4, (3000, 3)), awkward]))


def test_getattr_of_an_object_that_a_comparison_with_none_chooses():
    def process(env, first, second, wanted):
        yield env.timeout(1)
        env.emit("size", value=getattr(first if wanted == None else second, "si" + "ze"))  # noqa: E711

    assert sim.check(lambda env: env.process(process(env, Job(1.0), Job(2.0), 1)), until=2).events.value[0] == 2


def test_unfinished_processes_are_closed_in_the_order_in_which_they_began():
    def stay(env, patient):
        try:
            yield env.timeout(20 - patient)
        finally:
            env.left.append(patient)

    def visit(env, patient):
        yield env.timeout(patient % 3)
        yield from stay(env, patient)

    def arrivals(env):
        for patient in range(2, 9):
            env.process(visit(env, patient) if patient % 2 else stay(env, patient))
            yield env.timeout(0.5)

    def model(env):
        env.left = []
        env.process(visit(env, 1))
        env.process(stay(env, 0))
        env.process(arrivals(env))

    for engine in ("simpy", "compiled"):
        for stretches in ([9], [1, 2.2, 9]):
            simulation = sim.Simulation(model, engine=engine)
            left = [simulation.run(until).env.left for until in stretches][-1]
            del simulation
            gc.collect()
            assert left == [1, 0, *range(2, 9)]


def test_a_draw_whose_parameter_must_be_above_one():
    def process(env):
        yield env.timeout(1)
        show(env, env.stream("ranks").zipf(1.5 + env.now))

    sim.check(lambda env: env.process(process(env)), until=2)
