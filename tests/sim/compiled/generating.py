"""Random SimPy programs. Each expression is made for a sort of value, so that most programs run to their end."""

import ast
import functools
import random
import re

# A capital word in a form is a hole, which is filled with another form of that sort. The first forms have no holes.
LEAVES = {
    "INT": "0 ; 1 ; 2 ; -3 ; 7 ; i ; j ; count ; item.rank ; Item.made ; desk.count ; Level.HIGH ; len(store.items)",
    "NUM": "x ; x ; y ; 0.5 ; -2.25 ; 3.0 ; 0.1 ; env.now ; total ; item.size ; tank.level ; i ; 4 ; rng.random()",
    "BOOL": "True ; False ; flag ; (item.other is None) ; signal.triggered ; isinstance(item, Part) ; (item is shared)",
    "STR": "'a' ; '' ; 'b c' ; 'é' ; s ; s ; item.name ; Kind.BIG ; type(x).__name__",
    "LIST": "xs ; xs ; numbers ; item.marks ; [] ; [1, 2.0]",
    "DEQUE": "recent ; line",
    "DICT": "table ; record ; counts",
    "ROW": "row ; row ; rows[-1]",
    "MAYBE": "None ; best ; row['end'] ; order.done",
    "KEY": "'a' ; 'b' ; 1 ; 1.0 ; (1, 'a') ; None ; Level.LOW ; s ; i",
    "ITEM": "item ; item ; shared",
    "PAIR": "(1, 2) ; Point(x, i)",
    "ANY": "None ; z ; z ; item.note ; Level.LOW ; Kind.SMALL ; desk.capacity ; len(desk.queue)",
    "DELAY": "1 ; 1 ; 2 ; 0 ; 3 ; i % 3",
    "EVENT": "env.timeout(1) ; env.timeout(2, x) ; env.timeout(0, s)",
    "SPEC": " ; :.2f ; :8.1f ; :<7 ; :+.0f ; :09.3f ; :g ; :.1% ; :^6 ; !r ; :,.1f ; :.2e",
    "ORDER": "< ; <= ; == ; != ; > ; >=",
    "VECTOR": "vector ; vector ; own ; ranks",
    "WHEN": "opening",
    "SPAN": "datetime.timedelta(seconds=float(env.now)) ; datetime.timedelta(3)",
    "MASK": "(vector > 1) ; (ranks == 2)",
    "MANY": "table.values() ; range(3) ; (1, 2.5) ; Point(1, x) ; seen ; Level",
    "FUNC": "abs ; float ; step ; item.weight ; Item.halved ; operator.neg ; act",
    "ERROR": "Jam ; BadJam ; ValueError ; KeyError",
}
FORMS = {
    "INT": """(INT + INT) ; (INT - INT) ; (INT * INT % 101) ; (INT // (INT or 2)) ; (INT % (INT or -5)) ;
        (INT & INT) ; (INT ^ INT) ; (INT >> 1) ; (-INT) ; (~INT) ; abs(INT) ; int(NUM) ; round(NUM) ;
        math.floor(NUM) ; len(LIST) ; len(STR) ; len(DICT) ; (BOOL + BOOL) ; LIST.count(NUM) ; rng.randint(0, 9) ;
        random.randrange(1, 30, 4) ; bisect.bisect(sorted(LIST), NUM) ; (INT if BOOL else INT) ;
        sum(v > NUM for v in list(LIST)) ; next(ids)""",
    "NUM": """(MAYBE or NUM) ; ROW['id'] ; abs(ROW['id']) ; order.due ; nested(INT % 4, NUM) ;
        either(*PAIR[:2], by=NUM) ; INT ; INT ;
        (NUM + NUM) ; (NUM - NUM) ; (NUM * NUM % 50) ; (NUM / (abs(NUM) + 1)) ; (NUM // 1.5) ;
        (NUM % (NUM or 2)) ; min(NUM, NUM) ; max(NUM, NUM, NUM) ; round(NUM, 2) ; float(NUM) ; abs(NUM) ; (-NUM) ;
        (abs(NUM) ** 0.5) ; math.log(abs(NUM) + 1) ; math.sin(NUM) ; sum(LIST) ; max(LIST, default=NUM) ; PAIR[0] ;
        min([NUM, *LIST], key=abs) ; (LIST or [0])[-1] ; DICT.get(KEY, NUM) ; ITEM.weight(NUM) ; ITEM.load ;
        (NUM if BOOL else NUM) ; (NUM or NUM) ; (NUM and NUM) ; random.expovariate(2) ; rng.gauss(0, 2) ;
        random.choice([NUM, NUM]) ; (lambda v, w=NUM: v - w + x)(NUM) ; step(NUM) ; noted(NUM) ; sum(DEQUE) ;
        sum(DICT.values()) ; (y := NUM % 20) ; BOOL ; divmod(NUM, 3)[INT % 2] ;
        FUNC(NUM) ; FUNC(NUM) ; sum(MANY, NUM) ; max(MANY, key=FUNC, default=0) ; next(iter(MANY), NUM) ;
        min(9, 8, *itertools.islice(MANY, 4)) ; functools.reduce(max, MANY, NUM)""",
    "BOOL": """(NUM ORDER NUM) ; (NUM ORDER NUM) ; (NUM ORDER NUM ORDER NUM) ; (STR ORDER STR) ; (LIST ORDER LIST) ;
        (PAIR ORDER PAIR) ; (not ANY) ; (BOOL and BOOL) ; (BOOL or BOOL) ; (NUM in LIST) ; (KEY not in DICT) ;
        (STR in STR) ; (ANY == ANY) ; (ANY is None) ; isinstance(ANY, (int, tuple)) ; isinstance(NUM, float) ;
        any(v > NUM for v in list(LIST)) ; (rng.random() < 0.5) ; (ITEM < ITEM) ; (INT in seen) ; bool(ANY) ;
        STR.startswith(STR) ; hasattr(ITEM, 'extra') ; (NUM in MANY) ; all(MANY) ; (FUNC in [act, abs, item.weight])""",
    "STR": """(STR + STR) ; STR[:INT] ; STR[INT:] ; (STR * (INT % 3)) ; str(ANY) ; repr(ANY) ; STR.upper() ;
        ('%s|%5.1f|%d' % (ANY, NUM, NUM)) ; ('%-4s%03d' % (STR, INT)) ; '{SPEC}/{SPEC}'.format(NUM, NUM) ;
        f'{xSPEC} {s:>3} {env.nowSPEC}' ; f'{z} {item!r} {iSPEC}' ; '-'.join(map(str, LIST)) ; ITEM.label() ;
        (STR if BOOL else STR) ; min(STR, STR)""",
    "LIST": """[NUM, NUM] ; (LIST + LIST) ; LIST[INT:INT] ; LIST[::-2] ; (LIST * (INT % 3)) ; sorted(LIST) ;
        list(DEQUE) ; sorted(LIST, key=lambda v: v % 3, reverse=BOOL) ; [v + NUM for v in LIST[:4] if BOOL] ;
        list(reversed(LIST)) ; [a * b % 9 for a, b in zip(LIST, LIST)] ; [n + v for n, v in enumerate(LIST, INT)] ;
        list(DICT.values()) ; list(range(INT % 4, INT % 9, 2)) ; [*PAIR, *LIST] ; list(itertools.accumulate(LIST)) ;
        list(spread(INT % 4)) ; rng.sample(range(30), 2) ; list(filter(None, LIST)) ; sorted(seen) ;
        heapq.nsmallest(2, LIST) ; list(MANY) ; [*MANY, *MANY] ; sorted(MANY, key=FUNC) ;
        [b for a, b in zip(MANY, MANY)]""",
    "DICT": "{KEY: NUM, KEY: NUM} ; {**DICT, KEY: NUM} ; {v: NUM for v in LIST[:3]} ; dict(DICT)",
    "KEY": "(INT % 12) ; STR[:2] ; (INT % 2, STR[:1]) ; (INT % 4 / 2) ; BOOL",
    "ITEM": """Item(STR[:3], INT % 9) ; Part(STR[:3], size=NUM) ; (item.other or item) ; (ITEM if BOOL else ITEM) ;
        min(ITEM, ITEM)""",
    "PAIR": "(NUM, NUM) ; Point(NUM, y=NUM) ; tuple(LIST + [1])",
    "ANY": """ROW ; MAYBE ; order ; state ; (NUM, KEY) ; (LIST, PAIR) ; [ANY, ANY] ;
        NUM ; NUM ; STR ; STR ; BOOL ; LIST ; DICT ; ITEM ; PAIR ; KEY ; DEQUE ; (NUM if BOOL else STR) ;
        Order(NUM, STR)""",
    "ROW": "{'id': INT, 'end': MAYBE, 'tag': STR} ; dict(ROW, id=INT) ; min(rows, key=lambda r: r['id'])",
    "MAYBE": "(NUM % 99) ; DICT.get(KEY) ; next((v for v in list(LIST) if v > NUM), None) ; next(feed, None)",
    "MANY": """LIST[:5] ; PAIR ; DICT.values() ; dict.fromkeys(LIST) ; dict.fromkeys(LIST).keys() ; set(LIST) ;
        collections.Counter(MANY) ; list(collections.deque(MANY, 3)) ; tuple(MANY) ; iter(MANY) ; reversed(LIST[:4]) ;
        map(FUNC, MANY) ; filter(FUNC, MANY) ; (v - 1 for v in MANY) ; itertools.chain(MANY, MANY) ;
        Bag(LIST[:3]) ; spread(INT % 5) ;
        itertools.islice(MANY, INT % 4) ; range(INT % 5, -2, -2) ; (MANY if BOOL else MANY)""",
    "FUNC": """(lambda v: v + x) ; (lambda v, w=NUM: v * w % 9) ; ITEM.weight ;
        functools.partial(either, b=NUM, by=NUM) ; stepper(INT) ; (FUNC if BOOL else FUNC) ; doubled(FUNC)""",
    "DELAY": "(INT % 4)",
    "EVENT": """env.timeout(DELAY) ; env.timeout(DELAY, ANY) ; env.process(child(env, DELAY, NUM)) ; (EVENT | EVENT) ;
        (EVENT & EVENT) ; (signal | EVENT) ; env.any_of([EVENT, EVENT]) ;
        env.all_of([EVENT for _ in range(INT % 3)])""",
}
FRACTIONAL_DELAYS = "0.5", "(abs(NUM) % 3)", "random.expovariate(1)", "1.0"
# What a program gains if it uses NumPy or more of the standard library, and if it is an episode of `sim.run`.
WITH_NUMPY = {
    "INT": "int(VECTOR.argmax()) ; int(draws.integers(9)) ; np.random.randint(1, 7) ; len(VECTOR[INT % 4:])",
    "NUM": """VECTOR[INT % 4] ; VECTOR[-1] ; ranks[INT % 4] ; grid[INT % 2, INT % 4] ; VECTOR.sum() ; np.mean(VECTOR) ;
        VECTOR.min() ; np.max(VECTOR) ; MASK.sum() ; draws.exponential(2) ; draws.normal(NUM, 1) ; draws.poisson(3) ;
        draws.choice(VECTOR) ; draws.choice([1, 2, 5], p=[0.2, 0.5, 0.3]) ; draws.triangular(0, 1, 3) ;
        draws.lognormal(0, 0.5) ; draws.binomial(5, 0.3) ; draws.integers(1, 4) ; np.random.rand() ;
        np.random.normal(1, 2) ; np.random.exponential(2) ; np.random.gamma(0.7) ; np.random.choice([1, 2.5]) ;
        np.sqrt(abs(NUM) + 0.5) ; np.float64(NUM) ; np.round(float(NUM), 1) ; np.clip(float(NUM), 0, 3) ;
        np.exp(-abs(float(NUM))) ; np.maximum(float(NUM), 0) ; np.dot(VECTOR, VECTOR) ; np.std(VECTOR) ;
        grid[:, INT % 4].sum() ; (VECTOR @ VECTOR)""",
    "BOOL": "bool(MASK.any()) ; bool(MASK.all()) ; (NUM in VECTOR)",
    "LIST": "VECTOR.tolist() ; list(VECTOR) ; VECTOR[MASK].tolist() ; np.flatnonzero(MASK).tolist()",
    "MASK": "(VECTOR ORDER NUM) ; (VECTOR ORDER VECTOR) ; (~MASK) ; (MASK & MASK)",
    "VECTOR": """(VECTOR + VECTOR) ; (VECTOR * NUM % 9) ; (NUM - VECTOR) ; (VECTOR / 4) ; (-VECTOR) ; np.abs(VECTOR) ;
        np.array([NUM, NUM, 1, 2]) ; np.full(4, float(NUM)) ; np.zeros(4) ; np.arange(4) ; grid[INT % 2] ;
        np.where(MASK, VECTOR, 0) ; np.cumsum(VECTOR) ; np.minimum(VECTOR, 2) ; draws.random(4) ; VECTOR.copy() ;
        draws.permutation(4) ; np.random.uniform(0, 2, 4) ; grid.max(axis=0) ; VECTOR.astype(int) ;
        np.sort(VECTOR) ; np.random.choice(9, 4, replace=False)""",
    "STEP": """vector[INT % 4] = NUM % 99 ; ranks[INT % 4] += 1 ; vector[:] = VECTOR % 9 ; grid[INT % 2] = VECTOR % 9 ;
        grid[INT % 2, INT % 4] += NUM % 9 ; vector[MASK] = INT ; own = VECTOR % 50 ; print(VECTOR, MASK) ;
        draws.shuffle(xs) ; np.random.shuffle(ranks) ; kept.append(VECTOR) ; print(np.random.choice(['a', 'b']))""",
}
WITH_LIBRARY = {
    "INT": """next(turns) ; len(waiting.queue) ; waiting.qsize() ; WHEN.hour ; WHEN.weekday() ; SPAN.seconds ;
        int(str(INT)) ; len(STR.split('b'))""",
    "NUM": """either(**{'a': NUM, 'by': NUM}) ; either(NUM, **dict(by=NUM)) ; remembered(INT % 5) ;
        SPAN.total_seconds() ;
        getattr(ITEM, 'rank' if BOOL else 'size') ; copy.copy(ITEM).size ; dataclasses.replace(order, due=NUM).due ;
        max(0, 0, *DICT.values()) ; rng.uniform(**{'a': NUM, 'b': NUM})""",
    "BOOL": "(WHEN ORDER WHEN) ; waiting.empty() ; hasattr(ITEM, STR) ; (STR in words)",
    "STR": """str(WHEN) ; str(SPAN) ; format(WHEN, '%H:%M %d/%m') ; WHEN.strftime('%a %y') ; STR.lower() ;
        time.strftime('%H:%M:%S', time.gmtime(abs(NUM) * 999)) ; STR.ljust(INT % 9) ; STR.zfill(INT % 9) ;
        format(NUM * 999, ',.2f') ; format(INT * 999, '9,') ; '{a}{b!r}'.format(**{'a': NUM, 'b': STR}) ;
        repr(words)""",
    "LIST": """list(seen) ; [v / 2 for v in seen] ; copy.copy(LIST) ; copy.deepcopy(LIST) ; list(set(LIST)) ;
        list(next(zip(*[PAIR for _ in range(INT % 9 + 1)]))) ;
        [a - b for a, b in itertools.combinations(LIST[:4], 2)] ; list(itertools.chain.from_iterable([LIST, LIST])) ;
        [each.size for each in sorted([ITEM, ITEM, ITEM, ITEM], reverse=BOOL)]""",
    "DICT": "copy.deepcopy(DICT) ; dict(DICT, **{'k': NUM})",
    "ITEM": "copy.copy(ITEM) ; Item(**{'name': STR[:3], 'rank': INT % 9})",
    "ANY": "dataclasses.asdict(order) ; vars(order).copy() ; WHEN ; SPAN ; list(words) ; copy.deepcopy(order)",
    "WHEN": "(WHEN + SPAN) ; (WHEN - SPAN) ; WHEN.replace(minute=INT % 60)",
    "SPAN": """datetime.timedelta(minutes=float(NUM)) ; datetime.timedelta(float(NUM), hours=INT / 7) ; (WHEN - WHEN) ;
        (SPAN + SPAN) ; (SPAN * (INT % 3))""",
    "STEP": """sys.stdout.write(STR) ; print(ANY, file=file) ; file.write(STR) ; sheet.writerow([NUM, STR, MAYBE]) ;
        words.add(STR[:2]) ; words.discard(STR[:2]) ; seen and print(seen.pop()) ; waiting.put(NUM) ;
        waiting.empty() or print(waiting.get()) ; setattr(ITEM, 'rank' if BOOL else 'size', INT % 9) ;
        print(seen, words) ; seen.update(range(INT % 20)) ; BOOL and words.clear()""",
}
IN_EPISODE = {
    "INT": "agent.decide(INT % 3) ; agent.decide(INT % 3)",
    "NUM": "env.stream('a').exponential(1) ; env.stream('b', INT % 3).random() ; env.cost.total",
    "STEP": """j = agent.decide(INT % 3) ; env.cost.charge(NUM % 9) ; env.cost.add_rate(INT % 3) ;
        env.emit('seen', INT % 9, NUM) ; env.emit('said', text=s, size=NUM) ; env.tally('done', NUM % 9)""",
}
POLICIES = (
    "def policy(state): return (state[0] + count + len(desk.queue)) % 2",
    "def policy(state): return int(shared.load > state[0] or sum(numbers) < total)",
    "policy = lambda state: min(range(2), key=lambda n: (len(store.items), desk.count)[n])",
    "def policy(state): return len(pickle.dumps(state * state[0])) % 2",  # this one stays in Python
    "policy = Alternating()",
)
STEPS = """row = ROW ; rows.append(ROW) ; ROW['end'] = MAYBE ; best = MAYBE ; order = Order(NUM % 99, STR[:3]) ;
    order.done = MAYBE ; order = max(order, Order(NUM % 99)) ; state = state.following() ; feed = spread(INT % 9) ;
    feed = iter(LIST) ; feed = (v + x for v in LIST[:5]) ; env.process(helper(env, ANY, lambda: (x, s))) ;
    i = INT % 50 ; j += INT % 3 ; x = NUM % 1000 ; x -= NUM % 7 ; x, y = y, NUM % 30 ; s = STR[:12] ;
    flag = BOOL ; z = ANY ; xs = LIST[:8] ; item = ITEM ; count += 1 ; total += NUM % 5 ; print(ANY, ANY) ;
    print(env.now, ANY) ; print(STR) ; print(*LIST, sep=STR) ; LIST.append(NUM % 99) ; LIST.insert(INT, NUM % 99) ;
    LIST.sort() ; LIST.reverse() ; xs += LIST[:2] ; del LIST[INT:] ; xs[INT:INT] = LIST[:3] ;
    heapq.heappush(LIST, NUM % 99) ; bisect.insort(LIST, NUM % 99) ; rng.shuffle(LIST) ; DEQUE.append(NUM % 99) ;
    DEQUE.appendleft(INT) ; DEQUE.rotate(INT) ; DICT[KEY] = NUM % 99 ; counts[KEY] += 1 ; DICT.pop(KEY, None) ;
    DICT.setdefault(KEY, INT) ; record.update(DICT) ; seen.add(INT * 8 % 200) ; seen.discard(INT * 8 % 200) ;
    ITEM.size = NUM % 99 ; ITEM.rank += 1 ; ITEM.note = KEY ; ITEM.other = ITEM ; ITEM.extra = STR ; ITEM.load = NUM ;
    act = FUNC ; kept.append(act) ; print(*MANY) ; y, *xs = NUM, *MANY ; kept.append(ANY) ;
    j, *xs = [INT % 9, *LIST[:5]] ; log.info('%s at %s', STR, NUM) ; log.debug(f'{z}') ;
    store.put(INT % 9) ; signal.triggered or signal.succeed(KEY) ; signal = env.event() ;
    EVENT.callbacks.append(lambda event: print('called', env.now, x)) ; disturb(env, INT, KEY)"""
RISKS = """x = LIST[INT] ; x = LIST.pop(INT) ; x = DICT[KEY] ; del DICT[KEY] ; x = NUM / INT ; i = INT % INT ;
    x = DEQUE.popleft() ; LIST.remove(NUM) ; x = heapq.heappop(LIST) ; x = min(LIST) ; s = STR[INT] ; check(NUM) ;
    assert BOOL, STR ; if BOOL: raise ERROR(STR) ; seen.remove(INT) ; LIST[INT] = INT"""
WAITS = """yield env.timeout(DELAY) ; yield env.timeout(DELAY) ; yield EVENT ; z = shown((yield EVENT)) ;
    x = yield from child(env, DELAY, NUM) ; yield tank.put(1 + INT % 3) | env.timeout(2) ;
    yield store.put(INT % 9) | EVENT"""
BLOCKS = (
    "if BOOL:\n BODY",
    "if ANY:\n BODY\nelif BOOL:\n BODY\nelse:\n BODY",
    "for j in range(INT % 4):\n BODY\n if BOOL: break\nelse:\n STEP",
    "for y in LIST[:3]:\n if BOOL: continue\n BODY",
    "for j, (z, y) in enumerate(list(DICT.items())[:3]):\n BODY",
    "for y, s in zip(spread(3), STR):\n BODY",
    "for y in MANY:\n BODY",
    "for j, y in enumerate(MANY):\n yield env.timeout(DELAY)\n print(j, y)",
    "for z in dict(a=1, b=2):\n BODY",
    "try:\n RISK\n BODY\nexcept (LookupError, ArithmeticError, ValueError, Jam) as error:\n print(repr(error))",
    "try:\n RISK\nexcept Exception as error:\n print(error)\n BODY\nelse:\n STEP",
    "try:\n BODY\n if BOOL: continue\nfinally:\n STEP",
    "try:\n BODY\nexcept simpy.Interrupt:\n BODY",
    "if best is not None:\n x = round(best, 1)\n BODY",
    "while (best := next(feed, None)) is not None and turn < 3 and len(kept) < 99:\n kept.append(best)\n STEP",
    "def inner(v):\n nonlocal x\n x = v % 9\n yield env.timeout(DELAY)\n return x, s\nz = yield from inner(NUM)",
    "try:\n yield env.process(child(env, DELAY, NUM)) & EVENT\nexcept Jam as error:\n z = error\n BODY",
    "with Guard(BOOL):\n BODY\n RISK",
    "with watched(BOOL) as j:\n RISK\n BODY",
    "with desk.request(ASKING) as request:\n yield request\n BODY",
    "with desk.request(ASKING) as request:\n if request in (yield request | EVENT):\n  yield EVENT\n  STEP",
    "with store.get(WANTING) as request:\n print(shown((yield request | EVENT)))",
    "with tank.get(1 + NUM % 2) as request:\n yield request | env.timeout(DELAY)\n BODY",
    "match ANY:\n case 0 | None:\n  STEP\n case (a, b):\n  z = b\n case _ if BOOL:\n  BODY",
    "match ANY:\n case str() | float() if BOOL:\n  BODY\n case Item(rank=j):\n  STEP",
)
DESKS = {
    **dict.fromkeys(("simpy.Resource", "Monitored", "Shifts", "LastFirst", "Picky"), ""),
    **dict.fromkeys(("simpy.PriorityResource", "simpy.PreemptiveResource"), "NUM // 2, BOOL"),
}
STORES = {"simpy.Store": "", "simpy.PriorityStore": "", "Pile": "", "simpy.FilterStore": "lambda v: v % 3 != j % 3"}
ENDINGS = (
    "env.run(until=40)",
    "env.run(until=3)\n    print('between', total)\n    numbers.append(5)\n    env.run(until=30.5)",
    "env.run(until=workers[0] | env.timeout(9))\n    env.run(until=env.now + 9)",
    "env.run(until=4)\n    while env.peek() < 40:\n        env.step()",
    "env.run(until=2.5)\n    disturb(env, 0, 'outside')\n    while env.peek() < 30:\n        env.step()",
)

# A program has only those statements whose names it uses.
DEFINITIONS = """\
import bisect
import collections
import contextlib
import copy
import csv
import dataclasses
import datetime
import enum
import functools
import heapq
import io
import itertools
import pickle
import logging
import math
import operator
import queue
import random
import sim
import simpy
import sys
import time
import numpy as np

Level = enum.IntEnum("Level", {"LOW": 1, "HIGH": 4})
Kind = enum.StrEnum("Kind", "SMALL BIG")
Point = collections.namedtuple("Point", "x y")

class Jam(Exception): pass
class BadJam(Jam):
    def __str__(self): return "bad " + super().__str__()

@dataclasses.dataclass(order=True)
class Order:
    due: float
    name: str = ""
    done: float = dataclasses.field(default=None, compare=False)

class State(enum.Enum):
    IDLE, BUSY = 1, "busy"
    def following(self): return State.IDLE if self is State.BUSY else State("busy")

class Item:
    made, note = 0, None
    def __init__(self, name, rank=0, size=1):
        Item.made += 1
        self.name, self.rank, self.size, self.other, self.marks = name, rank, size, None, [rank]
    def weight(self, x): return x + self.size
    def label(self): return self.name * 2
    @staticmethod
    def halved(x): return x / 2
    def __lt__(self, other): return self.rank < other.rank
    def __repr__(self): return f"<{self.label()} {self.size}>"
    @property
    def load(self): return self.weight(self.rank)
    @load.setter
    def load(self, value): self.size = value % 10

class Part(Item):
    note = "part"
    def weight(self, x): return super().weight(x) / 2
    def label(self): return "part " + self.name

class Bag:
    def __init__(self, items): self.items = list(items)
    def __iter__(self): yield from self.items

class Guard:
    def __init__(self, swallows): self.swallows = swallows
    def __enter__(self): return self
    def __exit__(self, cls, error, trace):
        kept.append(cls and cls.__name__)
        return self.swallows and isinstance(error, Exception)

class Monitored(simpy.Resource):
    def request(self):
        kept.append((self._env.now, len(self.queue)))
        return super().request()
class Shifts(simpy.Resource):
    capacity = property(lambda self: 1 + int(self._env.now) // 3 % 2)
class Stack(list):
    def append(self, request): self.insert(0, request)
class LastFirst(simpy.Resource):
    PutQueue = Stack
class Picky(simpy.Resource):
    def _do_put(self, event):
        if count % 3 or not self.users: super()._do_put(event)
        return True
class Pile(simpy.Store):
    def _do_get(self, event):
        if self.items: event.succeed(self.items.pop())

def noted(value):
    print("noted", value)
    return value
def check(value):
    if value > 2: raise (BadJam if value > 4 else Jam)(value)
def stepper(level=0):
    def step(by):
        nonlocal level
        level = (level + by) % 10
        return level
    return step
def doubled(function):
    def wrapper(*given, **named): return 2 * function(*given, **named)
    return wrapper
def spread(n):
    for v in range(n): yield v / 2 if v % 2 else v
def nested(n, value): return value if n == 0 else nested(n - 1, value / 2 if n % 2 else value + 1)
def either(a, b=0, *, by): return a if by > 1 else b
def helper(env, value, look):
    yield env.timeout(1)
    print("helper", value, look())
def shown(value):
    return [event.ok for event in value] if isinstance(value, simpy.events.ConditionValue) else value
def child(env, delay, value):
    yield env.timeout(delay)
    if value > 6: raise Jam("child")
    return value
def disturb(env, number, cause):
    victim = workers[number % len(workers)]
    if victim.is_alive and victim is not env.active_process: victim.interrupt(cause)

class Alternating:
    def __init__(self): self.turns = 0
    def __call__(self, state):
        self.turns += state[0]
        return self.turns % 2
def logger():
    logging.basicConfig(level=logging.INFO, stream=sys.stdout, format="%(lineno)d %(message)s")
    return logging.getLogger("model")
@functools.cache
def remembered(key): return key + random.random()
@contextlib.contextmanager
def watched(swallows):
    try: yield len(kept)
    except (LookupError, ValueError):
        if not swallows: raise
    finally: kept.append("left")
def counting():
    for n in range(10**6): yield n % 9

log = logger()
serials = counting()
turns = itertools.cycle([3, 1, 2])
waiting = queue.Queue()
words = {"a", "b c"}
opening = datetime.datetime(2024, 2, 28, 23, 59, 30)
file = io.StringIO()
sheet = csv.writer(file)
rng = random.Random(1)
ids = itertools.count()
step = stepper()
count, total, kept = 0, 0, []
numbers = [3, 1.5]
seen = {8, 16}
shared = Item("shared")
rows = [{'id': 0, 'end': None}]
table = {"a": 1}
counts = collections.defaultdict(int)
recent = collections.deque([1], 3)
draws = np.random.default_rng(1)
vector, ranks, grid = np.array([0.5, 2, -1, 3]), np.array([3, 1, 2, 2]), np.ones((2, 4))
"""
LOCALS = """j = 1 ; x = i ; y = 2.5 ; z = None ; s = 'w' ; flag = False ; xs = [i] ; item = Item('i', i) ; record = {} ;
    line = collections.deque() ; row = rows[0] ; best = None ; order = Order(i) ; state = State.IDLE ;
    feed = spread(5) ; act = stepper() ; own = np.ones(4)"""
WORKER = """\
def {name}(env, i):
    global count, total, signal
    {first}
    for turn in range(4):
        try:
            yield env.timeout({delay})
{body}
        except simpy.Interrupt as interrupt:
            print(env.now, "interrupted", getattr(interrupt.cause, "usage_since", interrupt.cause))
        except Exception as error:
            print(env.now, type(error).__name__)
        print({shown})
    return i
"""
MODEL = """\
def model(env):
    global desk, store, tank, signal, workers, agent
    desk, store, tank, signal = {desk}(env, {capacity}), {store}(env, 3), simpy.Container(env, 9, 4), env.event()
    workers = [env.process(work(env, n)) for n, work in enumerate([{names}] * 2)]
"""
SCRIPT = """\
env = simpy.Environment({start})
def case_random():
    model(env)
    {ending}
"""
EPISODE = """\
    agent = env.agent("a", states=3, actions=2)
{policy}
def case_random():
    runs = sim.run(model, policy, until=30, engine=__engine__, log={log}, warm_up={warm_up}, progress=False)
    frames = [runs.summary, runs.events, runs.decisions] if {log} else [runs.summary]
    print(*[frame.to_dict("list") for frame in frames], count, total, kept)
"""


def _listed(text):
    return [form.strip() for form in re.split(r" ;\s", text)]


class _Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.desk, self.store = self.random.choice([*DESKS]), self.random.choice([*STORES])
        self.leaves = {sort: _listed(text) for sort, text in LEAVES.items()}
        self.leaves |= {"ASKING": [DESKS[self.desk]], "WANTING": [STORES[self.store]]}
        self.forms = {sort: _listed(text) for sort, text in FORMS.items()}
        self.forms |= {"STEP": _listed(STEPS), "RISK": _listed(RISKS), "WAIT": _listed(WAITS)}
        self.has_numpy, self.is_episode = self.random.random() < 0.25, self.random.random() < 0.1
        has_library = self.random.random() < 0.35
        for additions in [WITH_NUMPY] * self.has_numpy + [IN_EPISODE] * self.is_episode + [WITH_LIBRARY] * has_library:
            for sort, text in additions.items():
                old, new = self.forms.get(sort, []), _listed(text)
                self.forms[sort] = old + new * (1 + len(old) // len(new) // 3)
        self.forms["INT"] += ["next(serials)"] * (has_library and not self.is_episode)
        self.forms["STEP"] += ["print(env.peek())"] * 2 * (not self.is_episode)
        self.forms["DELAY"] += FRACTIONAL_DELAYS * self.random.randrange(2)
        self.holes = re.compile("|".join(self.leaves))

    def filled(self, form, depth):
        def fill(hole):
            is_leaf = hole[0] not in self.forms or self.random.random() > depth / 3
            choices = (self.leaves if is_leaf else self.forms)[hole[0]]
            may_bind = " for " not in form and "lambda" not in form  # Python has rules for := in those
            while ":=" in (text := self.filled(self.random.choice(choices), depth - 1)) and not may_bind:
                pass
            return text

        return self.holes.sub(fill, form)

    def statements(self, count, depth):
        lines = []
        for _ in range(count):
            form = self.random.choices(["STEP", "WAIT", self.random.choice(BLOCKS)], [5, 1, depth])[0]
            for line in form.splitlines():
                indent, word = "    " * (len(line) - len(line.lstrip())), line.strip()
                if word == "BODY":
                    lines += [indent + inner for inner in self.statements(self.random.randint(1, 2), depth - 1)]
                else:
                    lines.append(indent + self.filled(self.random.choice(self.forms.get(word, [word])), 2.5))
        return lines

    def worker(self, name, count):
        body = "\n".join(" " * 12 + line for line in self.statements(count, 2))
        delay = self.filled("DELAY", 1)
        first = [line for line in _listed(LOCALS) if line.split()[0] in _words(f"{body} {delay}")]
        shown = ", ".join(["i", *(line.split()[0] for line in first if not line.startswith(("feed", "act")))])
        return WORKER.format(name=name, body=body, delay=delay, first="; ".join(first), shown=shown)


def _words(text):
    return set(re.findall(r"\w+", text))


@functools.cache
def _definitions():
    """The text of each, with the names that it binds."""
    found, lines = [], DEFINITIONS.splitlines(keepends=True)
    for node in ast.parse(DEFINITIONS).body:
        text = "".join(
            lines[min(part.lineno for part in [node, *getattr(node, "decorator_list", [])]) - 1 : node.end_lineno]
        )
        names = {node.name} if hasattr(node, "name") else _words(text.split(" = ")[0]) - {"import", "as"}
        found.append((text, names))
    return found


def program(seed, statements=4):
    """Its one case is `case_random`. It has so many random `statements`, not counting those inside them."""
    writer = _Writer(seed)
    choice = writer.random.choice
    names = [f"worker_{n}" for n in range(choice([1, 1, 2]))]
    text = "".join(writer.worker(name, statements // len(names)) for name in names)
    text += MODEL.format(desk=writer.desk, store=writer.store, capacity=choice([1, 1, 2]), names=", ".join(names))
    text += "    np.random.seed(2)\n" * writer.has_numpy
    if writer.is_episode:
        text += EPISODE.format(policy=choice(POLICIES), log=choice([True, False]), warm_up=choice([0, 0, 3]))
    else:
        text += SCRIPT.format(start=choice(["", "", "0.0", "1"]), ending=choice(ENDINGS))
    used = _words(text)
    for definition, defined in reversed(_definitions()):
        if defined & used:
            text, used = definition + text, used | _words(definition)
    return text
