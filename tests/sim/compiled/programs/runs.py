"""Runs that stop and go on, in compiled code or in Python; logging; and long runs."""
# ruff: noqa

import inspect
import logging
import random
import sys
from collections import deque

import simpy

DEBUG = False
log = logging.getLogger("plant")
logging.basicConfig(level=logging.INFO, stream=sys.stdout, format="%(levelname)s %(funcName)s:%(lineno)d %(message)s")


class Plant:
    def __init__(self, env):
        self.env, self.desk, self.waits, self.rate, self.scratch = env, simpy.Resource(env), [], 1, 0
        self.source = env.process(self.arrivals())

    def arrivals(self):
        while True:
            yield self.env.timeout(random.expovariate(self.rate))
            self.env.process(self.job(lambda: self.env.now))

    def job(self, clock):
        start = clock()
        with self.desk.request() as request:
            yield request
            self.waits.append(clock() - start)
            yield self.env.timeout(1)


def case_run_again():
    plant = Plant(env := simpy.Environment())
    for end in range(5, 30, 5):
        env.run(until=end)
        print(env.now, len(plant.waits), len(plant.desk.queue))
        plant.waits.clear()
        env.process(plant.job(lambda: 0))
    plant.rate = 2.5
    print(env.run(until=env.timeout(3, "rung")), env.now)
    print(env.run(env.process(plant.job(lambda: env.now))), env.now)
    return plant


def case_many_environments():
    plants = [Plant(simpy.Environment(start)) for start in range(30)]
    for plant in plants:
        plant.env.run(until=plant.env.now + 6)
    return plants


def case_results_gather_over_runs():
    from collections import defaultdict

    added, by_kind, counted, shown, emptied, doubled = [], defaultdict(list), [], [], [], [0]

    def process(env, run):
        for step in range(2):
            yield env.timeout(1)
            added.append((run, step))
            by_kind[step].extend([run])
            counted.append(len(counted))
            shown.append(step)
            log.info("%s", {"so far": shown})
            emptied.append(run)
            doubled.extend(doubled)
        emptied.__init__([run])

    for run in range(3):
        env = simpy.Environment()
        env.process(process(env, run))
        env.run(1.5)
        added.append("between")
        env.run()
    return added, by_kind, counted, shown, emptied, doubled


def case_loops_go_on():
    def process():
        table = dict.fromkeys("abcd")
        del table["b"]
        for each in [*table], table, set([*table]):
            for key in each:
                yield env.timeout(1)
                print(key)

    env = simpy.Environment()
    env.process(process())
    for end in range(10):
        env.run(until=end + 0.5)


def case_the_runtimes_generators_go_on_in_python():
    import itertools

    def waiting(items):
        for item in items:
            yield env.timeout(1)
            print(item)

    def delegating():
        yield from [env.timeout(1), env.timeout(2)]
        print("both")

    def others():
        row, table = [1, 2, 3], {"a": 1, "b": 2, "c": 3}
        env.process(waiting(reversed(row)))
        env.process(waiting(reversed("xyz")))
        env.process(waiting(reversed(deque(row))))
        env.process(waiting(reversed(table.items())))
        env.process(waiting(zip(*[row, row])))
        env.process(waiting(itertools.islice(itertools.cycle(row), 4)))
        env.process(waiting(itertools.pairwise(itertools.accumulate(row))))
        yield env.process(delegating())

    env = simpy.Environment()
    env.process(others())
    env.run(until=0.5)
    while env.peek() < 9:
        env.step()


def rate(share=1):
    return share


def case_code_that_changes_between_runs():
    def process(env):
        yield env.timeout(1)
        print(rate(), [pair for pair in zip("a", "b")])

    for turn in range(3):
        env = simpy.Environment()
        env.process(process(env))
        env.run()
        if turn == 0:
            rate.__code__ = (lambda share: share * 2.5).__code__
        else:
            globals()["zip"] = max
    del globals()["zip"]


def shifts(env, name):
    for turn, crew in enumerate(set("ab")):
        try:
            yield env.timeout(1)
        finally:
            log.info("%s: %s leaves", name, crew)
    return name


def loops(env, plant):
    total = 0

    def add(amount):
        nonlocal total
        total += amount

    for key, value in {"a": 1, "b": 2.5}.items():
        for letter, number in zip("xy", (n * value for n in range(3))):
            with plant.desk.request() as request:
                yield request
                add(number)
                print(env.now, key, letter, total, (yield from shifts(env, key)))
    if DEBUG:
        import json.decoder

        del plant.scratch
        print(json.loads(str([total])))
    match [total, *"ab"]:
        case [first, *rest]:
            print(first, *rest, sep="/")


def case_python_goes_on():
    global DEBUG
    plants = []
    for pause in 0.5, 3, 6.5:
        DEBUG = False
        plants.append(plant := Plant(env := simpy.Environment()))
        process = env.process(loops(env, plant))
        env.run(until=pause)
        DEBUG = True
        while process.is_alive:
            env.step()
    return plants


def case_logging(env):
    for n in range(3):
        yield env.timeout(1)
        log.debug(f"unheard {n} {env.event()} {Link(n, None)}", extra={"n": n})
        print("printed", n)
        log.info("job %d took %.1f: %s", n, n / 3, [n, None])
        logging.warning(f"{env.now} at the root")
        if log.isEnabledFor(logging.ERROR):
            log.log(logging.ERROR, n)


class Link:
    def __init__(self, name, earlier):
        self.name, self.earlier, self.notes = name, earlier, {"sizes": []}


def churn(env, old, window, by_link, number):
    for n in range(4000):
        yield env.timeout(random.random() * (1 + number % 7)) | env.timeout(3)
        link = Link(f"link {number}-{n}", window[-1] if n % 50 else None)
        window.append(link)
        link.notes["sizes"] += [n, str(n), (n, link.name)]
        by_link[link] = old[number] = link.name * 2
        if len(by_link) > 100:
            del by_link[next(iter(by_link))]


def case_the_collector_keeps_what_is_alive():
    env, old, window, by_link = simpy.Environment(), [None] * 60, deque([Link("first", None)], 20), {}
    for number in range(60):
        env.process(churn(env, old, window, by_link, number))
    env.run(until=100)
    return env, old, window, by_link


IDLE, ORIGIN = "not in use", (0.5, 1000)


def case_values_that_were_one():
    def process():
        yield env.timeout(1)
        pair = env.now / 3, str(env.now)
        held.extend([IDLE, ORIGIN, ORIGIN[1], pair, pair, pair[0], lambda: pair])
        held.append(held[-1])
        yield env.timeout(1)
        held.append(held[-1])

    env, held = simpy.Environment(), []
    waiting = env.process(process())
    env.run(until=1.5)
    closure = held[-1]
    print(inspect.isgenerator(waiting._generator))
    env.run()
    print(held[0] is IDLE, held[1] is ORIGIN, held[2] is ORIGIN[1], held[3] is held[4], held[5] is held[3][0])
    print(held[6] is held[7] is held[8] is closure)


class Bare:
    pass


def case_an_attribute_that_only_a_later_run_has():
    def process(env, thing):
        yield env.timeout(1)
        print(vars(thing))

    for attributes in ({}, {"later": 1}):
        vars(thing := Bare()).update(attributes)
        env = simpy.Environment()
        env.process(process(env, thing))
        env.run()
