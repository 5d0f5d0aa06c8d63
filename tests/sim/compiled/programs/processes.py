"""Events, conditions, interrupts, and every kind of resource."""
# ruff: noqa

import random
from collections import deque
from dataclasses import dataclass, field

import simpy
from simpy.core import BoundClass
from simpy.resources.resource import PriorityRequest, Request
from simpy.resources.store import PriorityItem

kept = []


class Broken(Exception):
    pass


class Alarm(simpy.Event):
    def __init__(self, env, name):
        super().__init__(env)
        self.name = name

    def succeed(self, value=None):
        print("ringing", self.name)
        return super().succeed((self.name, value))


def after(env, delay, value=None):
    yield env.timeout(delay)
    if isinstance(value, Exception):
        raise value
    return value


def sleeper(env, name):
    while True:
        try:
            yield env.timeout(10)
            return name
        except simpy.Interrupt as interrupt:
            print(env.now, name, interrupt, repr(interrupt), interrupt.cause)


def case_events(env):
    event, alarm, relay = env.event(), Alarm(env, "fire"), env.event()
    event.callbacks.append(lambda done: print("first", done.value, done.processed, done.callbacks is None))
    event.callbacks.append(relay.trigger)
    event.callbacks.append(kept.append)
    print(event.triggered, event.processed, event.succeed(3) is event, event.triggered, event.ok, event.value)
    print((yield relay), (yield event), (yield alarm.succeed(1)), (yield env.timeout(1, value=[2])))
    child = env.process(after(env, 2, "result"))
    print(child.is_alive, (yield child), child.is_alive, child.value, env.active_process is not child)


def case_failures(env):
    event, ignored = env.event(), env.event()
    event.fail(Broken("event", 1))
    ignored.fail(KeyError("k")).defused = True
    for failing in event, env.process(after(env, 1, Broken("process"))), event:
        try:
            yield failing
        except Broken as error:
            print(env.now, repr(error), error is failing.value, error.__cause__ is failing.value, failing.defused)
    try:
        yield env.timeout(5) & env.process(after(env, 1, ValueError("part")))
    except ValueError as error:
        print(env.now, error)
    try:
        yield env.timeout(-1)
    except ValueError as error:
        print(error)
    kept.extend([event, ignored])


def case_conditions(env):
    a, b, c = (env.timeout(delay, value) for delay, value in ((1, "a"), (2, 2.5), (2, None)))
    result = yield a | b
    print(env.now, a in result, b in result, result[a], list(result.values()), result == {a: "a"}, len(result.events))
    both = a & (b | env.event())
    both &= c
    result = yield both
    print(env.now, [value for _, value in result.items()], len(result.todict()), [event.value for event in result])
    print(list((yield env.all_of([])).values()), list((yield env.any_of([a, env.timeout(1)])).values()))
    children = [env.process(after(env, n % 3, n)) for n in range(5)]
    print(list((yield simpy.AnyOf(env, children)).values()), list((yield simpy.AllOf(env, children)).values()))
    timers = [env.timeout(n, n) for n in range(4)]
    print(list((yield simpy.events.Condition(env, lambda events, count: count >= 2, timers)).values()))
    kept.append(result)


def case_interrupts(env):
    victim = env.process(sleeper(env, "victim"))
    victim.interrupt("at once")
    yield env.timeout(3)
    victim.interrupt()
    victim.interrupt({"by": 2})
    print((yield victim), env.now)


def case_what_may_not_be_done_twice(env):
    child, event = env.process(after(env, 1)), env.event().succeed()
    yield child
    for action in child.interrupt, event.succeed, env.active_process.interrupt:
        try:
            action()
        except RuntimeError:
            print("too late")


def customer(env, desk, name, patience, **how):
    yield env.timeout(random.randint(0, 6))
    with desk.request(**how) as request:
        if request not in (yield request | env.timeout(patience)):
            print(env.now, name, "leaves", len(desk.queue))
            return
        try:
            print(env.now, name, "served", desk.count, desk.capacity, request.usage_since)
            yield env.timeout(random.choice([1, 2, 2.5]))
        except simpy.Interrupt as interrupt:
            print(env.now, name, "preempted", interrupt.cause.usage_since, interrupt.cause.resource is desk)


def patient(env, desk, name, priority):
    yield env.timeout(random.randint(0, 6))
    request = desk.request(priority, preempt=name % 2 == 0)
    try:
        yield request
        yield env.timeout(2)
        yield desk.release(request)
    except simpy.Interrupt as interrupt:
        print(env.now, name, "preempted", interrupt.cause.usage_since, interrupt.cause.by.is_alive)


def case_resources(env):
    plain, ranked, urgent = simpy.Resource(env, 2), simpy.PriorityResource(env), simpy.PreemptiveResource(env, 2)
    for n in range(12):
        env.process(customer(env, plain, n, 2))
        env.process(customer(env, ranked, n, 5, priority=n % 3))
        env.process(patient(env, urgent, n, -n / 2))
    yield env.timeout(4)
    print([request.priority for request in ranked.queue], [user.key for user in urgent.users])
    kept.extend([plain, ranked, urgent])


@dataclass(order=True)
class Order:
    due: float
    name: str = field(compare=False)


def taker(env, store, *how):
    for _ in range(3):
        print(env.now, (yield store.get(*how)))
        yield env.timeout(1)


def case_stores(env):
    tank, belt, yard = simpy.Container(env, 10, init=2), simpy.Store(env, 2), simpy.FilterStore(env)
    items, orders = simpy.PriorityStore(env), simpy.PriorityStore(env)
    for store in belt, items, orders, yard:
        env.process(taker(env, store))
    env.process(taker(env, yard, lambda item: item % 3 == 2))
    env.process(taker(env, tank, 2.5))
    for n in range(5):
        items.put(PriorityItem(n % 2, {"n": n}))
        orders.put(Order(-n % 3, f"order {n}"))
        yield tank.put(3) & belt.put(("box", n)) & yard.put(n)
        print(env.now, tank.level, belt.items, yard.items, len(tank.get_queue))
    with yard.get(lambda item: item > 99) as wanted:
        yield wanted | env.timeout(1)
    try:
        tank.get(0)
    except ValueError as error:
        print(error, len(yard.get_queue))
    kept.extend([tank, belt, yard, items, orders])


class Monitored(simpy.Resource):
    def __init__(self, *arguments, **named):
        super().__init__(*arguments, **named)
        self.data = []

    def request(self, *arguments, **named):
        self.data.append((self._env.now, len(self.queue)))
        return super().request(*arguments, **named)

    def release(self, request):
        self.data.append((self._env.now, -self.count))
        return super().release(request)


class Shifts(simpy.Resource):
    @property
    def capacity(self):
        return 1 if self._env.now < 4 else 3


class Stack(list):
    def append(self, item):
        self.insert(0, item)


class LastFirst(simpy.Resource):
    PutQueue = Stack


class Ticket(PriorityRequest):
    def __init__(self, resource, size=1):
        self.size = size
        super().__init__(resource, priority=-size)


class Hall(simpy.PriorityResource):
    request = BoundClass(Ticket)

    def _do_put(self, event):
        if sum(user.size for user in self.users) + event.size <= self.capacity:
            self.users.append(event)
            event.succeed()
        return True


class Pile(simpy.Store):
    def _do_get(self, event):
        if self.items:
            event.succeed(self.items.pop())


def case_subclasses():
    env = simpy.Environment()
    desks, hall, pile = [Monitored(env, capacity=2), Shifts(env), LastFirst(env)], Hall(env, 4), Pile(env)

    def watched(request):
        return lambda: [print("asked at", env.now), request()][1]

    desks[1].request = watched(desks[1].request)

    def manager():
        for n in range(5):
            yield pile.put(n)
        desks[0]._capacity += 1
        yield env.process(taker(env, pile))

    for n in range(9):
        for desk in desks:
            env.process(customer(env, desk, n, 4))
        env.process(customer(env, hall, n, 4, size=1 + n % 3))
    env.process(manager())
    env.run(until=7)
    return env, desks, hall, pile


def case_peeking_and_removing_a_callback(env):
    event, heard = env.timeout(2.0), [lambda _, n=n: print("heard", n) for n in range(3)]
    for callback in heard * 2:
        event.callbacks.append(callback)
    event.callbacks.remove(heard[0])
    event.callbacks.remove(heard[2])
    for delay in (0, 1, 2.5, 999):
        waiting = env.timeout(delay)
        print(env.peek())
        yield waiting
    print(env.peek())
