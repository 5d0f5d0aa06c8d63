"""A SimPy program that prints all that an engine could get wrong. Its output on SimPy is the right answer."""

import copy
import fractions
import functools
import gc
import heapq
import inspect
import math
import random
import re
import sys
import traceback
import weakref
from unittest import mock

import numpy as np
import simpy
from simpy import Resource
from simpy.core import BoundClass, StopSimulation
from simpy.resources.base import Get, Put
from simpy.resources.resource import PriorityRequest, Request
from simpy.util import start_delayed

IDIOMS = []


def show(*things):
    print(*(re.sub(r"0x[0-9a-f]+", "", repr(thing)) for thing in things))


def attempt(action):
    try:
        show(action())
    except Exception as error:
        show(type(error), str(error))


def ticker(env, delays, name=""):
    for delay in delays:
        value = yield env.timeout(delay, value=name)
        show(value, env.now)


def user(env, resource, name, length=2, start=0, **how):
    yield env.timeout(start)
    with resource.request(**how) as turn:
        try:
            yield turn
            show(name, env.now, turn.usage_since, resource.count, len(resource.queue), turn.proc is env.active_process)
            yield env.timeout(length)
        except simpy.Interrupt as interrupt:
            show(name, "out", env.now, interrupt.cause.usage_since, interrupt.cause.by)


@IDIOMS.append
def clocks(env):
    odd = [fractions.Fraction(1, 3), np.float64(0.5), np.int64(2), np.float32(0.1), True, 2**60, np.array([1.5])]
    for delays in [[1, 2], [1, 0.5, 1], [0, -0.0], [math.inf], *([1, delay, 1] for delay in odd)]:
        env = simpy.Environment()
        env.process(ticker(env, delays, "a"))
        env.process(ticker(env, [1, 1], "b"))
        env.run()
    env = simpy.Environment(initial_time=5)
    for until in (7, 7.5, 9, "10", 3):
        attempt(lambda until=until: (env.run(until), env.now, env.peek()))
    env = simpy.Environment()
    for number in range(12):
        env.process(ticker(env, [math.nan if number % 4 == 0 else 12 - number], number))
    env.run()


@IDIOMS.append
def attributes_and_reprs(env):
    process, event, timeout = env.process(ticker(env, [1])), env.event(), env.timeout(2, "x")
    desk = Resource(env)
    for thing in (process, event, timeout, event | timeout, env.all_of([]), desk.request(), simpy.Store(env).get()):
        show(thing, thing.__class__, thing.callbacks, thing.triggered, thing.processed, thing.defused)
        show(isinstance(thing, simpy.Event), isinstance(thing, simpy.Process), isinstance(thing, Request))
        attempt(lambda thing=thing: thing.value)
        attempt(lambda thing=thing: thing.ok)
    show(env, isinstance(env, simpy.Environment), process.target, process.name, simpy.__version__)
    timeout.label, reference = "mine", weakref.ref(env.timeout(1))
    env.run()
    gc.collect()
    show(timeout.label, reference(), process.target, timeout.callbacks, hasattr(env.timeout(1), "label"))


@IDIOMS.append
def errors(env):
    def child():
        yield env.timeout(1)
        raise KeyError("lost")

    def parent():
        yield env.process(child()) & env.timeout(5)

    for action in (
        lambda: env.timeout(-1),
        lambda: env.process(child),
        lambda: env.event().fail(3),
        lambda: env.event().succeed().succeed(),
        lambda: env.event() | simpy.Environment().event(),
        lambda: simpy.Container(env).get(0),
        lambda: simpy.Environment().step(),
        lambda: env.run(env.event()),
        lambda: env.run(env.process(value for value in [3])),
    ):
        attempt(action)
    env = simpy.Environment()
    env.process(parent())
    try:
        env.run()
    except KeyError:
        print(re.sub(r"\n +[~^]+", "", traceback.format_exc()))


@IDIOMS.append
def callbacks_and_failures(env):
    def waiter(event, name):
        try:
            show(name, (yield event))
        except ValueError as error:
            show(name, error, error.__cause__)

    first, second, third = env.event(), env.event(), env.event()
    for name in "ab":
        env.process(waiter(first, name))
        env.process(waiter(first | second, name))
    env.step()
    first.callbacks.insert(0, lambda event: show("before", event.ok))
    first.callbacks.append(second.trigger)
    first.fail(ValueError("no"))
    second.defused = True
    env.process(waiter(third, "after the stop"))
    third.callbacks.append(StopSimulation.callback)
    env.timeout(1).callbacks.append(lambda _: third.succeed(7))
    show(env.run(), env.now, env.run())


@IDIOMS.append
def conditions(env):
    def judge():
        a, b, c = (env.timeout(delay, delay) for delay in (1, 2, 3))
        result = yield (a & b) | c
        show(result, list(result.values()), a in result, c in result, result == {a: 1, b: 2}, c.callbacks)
        show((yield simpy.events.Condition(env, lambda events, count: count >= 2, [a, c, env.timeout(9)])).todict())
        show((yield simpy.AnyOf(env, [a, a])), (yield simpy.AllOf(env, (env.timeout(1) for _ in range(2)))))

    env.run(start_delayed(env, judge(), 1))
    env.run()


@IDIOMS.append
def tracing(env):
    def traced(step):
        @functools.wraps(step)
        def wrapper():
            show([(entry[:3], entry[3].__class__) for entry in env._queue])
            return step()

        return wrapper

    for number in range(6):
        env.process(ticker(env, [number % 3, 2]))
    env.run(1)
    env.step = traced(env.step)
    env.run()


@IDIOMS.append
def own_environment_and_events(env):
    class Signal(simpy.Event):
        def succeed(self, value=None):
            show("succeeding")
            return super().succeed(value)

    class Watched(simpy.Environment):
        signal = BoundClass(Signal)

        def schedule(self, event, *more):
            show(event.__class__.__name__, more)
            heapq.heappush(self._queue, (self._now + (more[1:] or [0])[0], 1, -next(self._eid), event))

    def waiter(env, signal):
        show((yield signal | env.timeout(4)))

    for env in (Watched(), simpy.Environment(), simpy.RealtimeEnvironment(factor=0.0001, strict=False)):
        env.process(waiter(env, signal := Signal(env)))
        env.process(user(env, Resource(env), "u"))
        env.timeout(1).callbacks.append(lambda _, signal=signal: signal.succeed(1))
        env.run()


@IDIOMS.append
def own_resources(env):
    class LastFirst(list):
        def append(self, request):
            self.insert(0, request)

    class Stack(Resource):
        PutQueue = LastFirst

    class Growing(Resource):
        capacity = property(lambda self: 1 + self._env.now // 2)

    class Choosy(simpy.PreemptiveResource):
        def _do_put(self, event):
            return super()._do_put(event) if event.priority != 2 else True

    class Reversed(PriorityRequest):
        key = property(lambda self: -self.priority, lambda self, key: None)

    class Upside(simpy.PriorityResource):
        request = BoundClass(Reversed)

    patched = Resource(env)
    patched._do_put = lambda event, put=patched._do_put: show("offered") or put(event)
    for resource in (Stack(env), Growing(env), patched, Choosy(env), Upside(env), simpy.PreemptiveResource(env, 2)):
        for number in range(5):
            how = {"priority": 3 - number} if isinstance(resource, simpy.PriorityResource) else {}
            env.process(user(env, resource, number, start=number // 2, **how))
        env.run()


@IDIOMS.append
def ageing_priorities(env):
    desk = simpy.PriorityResource(env)
    for number in range(6):
        env.process(user(env, desk, number, start=number // 5, priority=[1, 2.5, 2, 2, 3, 9][number]))
    env.run(0.5)
    desk.queue[-1].key = (0, 0, False)
    env.run()


@IDIOMS.append
def stores_and_containers(env):
    tank, shelves = (
        simpy.Container(env, 5, 1.5),
        [simpy.Store(env, 2), simpy.PriorityStore(env), simpy.FilterStore(env)],
    )

    def taker(shelf):
        for _ in range(4):
            yield env.timeout(1) & tank.get(1)
            show((yield shelf.get(lambda x: x > 1) if shelf is shelves[2] else shelf.get()), shelf.items, tank.level)

    def giver(shelf):
        for item in (3, 1, 4, 1.0, 5):
            yield shelf.put(item) & tank.put(1)

    for shelf in shelves:
        env.process(taker(shelf))
        env.process(giver(shelf))
    env.run()


@IDIOMS.append
def copies(env):
    desk = Resource(env)
    desk.request()
    env.timeout(3, "x")
    for other_env, other_desk in [copy.deepcopy((env, desk))]:
        other_env.process(user(other_env, other_desk, "copy"))
        other_desk.release(other_desk.users[0])
        other_env.run()
        show(other_env.now, env.now)


@IDIOMS.append
def a_patched_class(env):
    original = simpy.Timeout.__init__
    simpy.Timeout.__init__ = lambda self, env, delay, value=None: original(self, env, 2 * delay, value)
    env = simpy.Environment()
    env.run(env.process(ticker(env, [1])))
    simpy.Timeout.__init__ = original


@IDIOMS.append
def patched_constructors(env):
    for cls in (simpy.Event, Put, Get, Request, simpy.events.Condition):
        original = cls.__init__
        cls.__init__ = lambda self, *given, original=original: show(self.__class__) or original(self, *given)
        env = simpy.Environment()
        desk, shelf, tank = simpy.PriorityResource(env), simpy.FilterStore(env), simpy.Container(env)
        claims = [desk.release(desk.request()), shelf.get(), shelf.put(1), tank.get(1), tank.put(1)]
        show(env.run(env.all_of(claims) & env.any_of([Resource(env).request()])))
        cls.__init__ = original


@IDIOMS.append
def names_that_a_subclass_takes(env):
    class Plant(simpy.Environment):
        _run = _due = "mine"

    class Machine(simpy.Process):
        env = None

    class Delivery(simpy.resources.store.StorePut):
        item = resource = None

    class Early(simpy.Event):
        def __init__(self, env):
            self.callbacks = []
            super().__init__(env)

    env = Plant()
    shelf = simpy.Store(env)
    events = [Machine(env, ticker(env, [1])), Delivery(shelf, 5), Early(env).succeed()]
    env.run(len(env._queue))
    show(shelf.items, [(event.env is env, event.processed) for event in events])


@IDIOMS.append
def one_patch_after_another(env):
    for name in ("step", "schedule"):
        with mock.patch.object(env, name, wraps=getattr(env, name)) as spy:
            env.run(env.timeout(1))
        show(spy.call_count)
    show(list(inspect.signature(env.timeout).parameters))


@IDIOMS.append
def a_class_that_keeps_changing(env):
    class Counted(Resource):
        made = 0

        def request(self):
            Counted.made += 1
            return super().request()

    desk = Counted(env, 3)
    env.run(env.all_of([desk.release(desk.request()) for _ in range(1500)]))
    Counted._do_put = lambda self, request: request.succeed("at once")
    show(desk.request().value, desk.count)


@IDIOMS.append
def own_generator(env):
    class Halves(random.Random):
        def random(self):
            return super().random() / 2

    show(Halves(1).uniform(0, 1), Halves(1).randint(1, 9), random.Random(1).gauss())
    named = random.Random(1)
    named.name = "arrivals"
    show(named.expovariate(2), named.choices("abc", k=3), named.triangular(1, 2))
    named.random = lambda: 0.5
    show(named.expovariate(2))


if __name__ == "__main__":
    for idiom in IDIOMS:
        if idiom.__name__ != "copies" or sys.version_info < (3, 14):  # which cannot copy SimPy's counter
            print("==", idiom.__name__)
            idiom(simpy.Environment())
