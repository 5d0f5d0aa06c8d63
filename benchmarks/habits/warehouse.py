"""A warehouse, as an engineer writes it: stores of objects, sets of bays, templates that are copied, and a CSV file."""
# ruff: noqa

import copy
import csv
import io
import itertools
import random
import sys
import zlib
from collections import namedtuple

import simpy

HOURS = 9_000 * (float(sys.argv[1]) if len(sys.argv) > 1 else 1.0)
Truck = namedtuple("Truck", "name reach")
ROUTES = {"bulk": [["pick", 0.05], ["wrap", 0.03]], "parcel": [["pick", 0.02], ["pack", 0.02], ["label", 0.01]]}


def order_numbers():
    number = 1000
    while True:
        number += 1
        yield f"SO-{number}"


class Order:
    def __init__(self, number, kind, height, due):
        self.number = number
        self.kind = kind
        self.height = height
        self.due = due
        self.steps = copy.deepcopy(ROUTES[kind])

    def __lt__(self, other):
        return self.due < other.due

    def split(self):
        rest = copy.copy(self)
        rest.number += "b"
        rest.steps = self.steps[:1]
        return rest


class Warehouse:
    def __init__(self, env, file):
        self.env = env
        self.orders = simpy.PriorityStore(env)
        self.trucks = simpy.FilterStore(env)
        self.trucks.items = [Truck(f"T{n}", reach) for n, reach in enumerate([3, 3, 6, 9])]
        self.free_bays = set(range(1, 13))
        self.kinds_today = set()
        self.in_hand = set()
        self.numbers = order_numbers()
        self.shipped = []
        self.file = file
        self.log = csv.writer(file)
        self.log.writerow(["order", "bay", "shipped", "late"])

    def receive(self):
        while True:
            yield self.env.timeout(random.expovariate(18))
            kind = random.choice(list(ROUTES))
            order = Order(next(self.numbers), kind, random.randint(1, 9), self.env.now + random.uniform(0.1, 2))
            yield self.orders.put(order)
            if random.random() < 0.1:
                yield self.orders.put(order.split())

    def pick(self):
        while True:
            order = yield self.orders.get()
            self.in_hand.add(order)
            bay = self.free_bays.pop()
            truck = yield self.trucks.get(lambda t: t.reach >= order.height)
            for step in order.steps:
                step[1] *= random.uniform(0.8, 1.2)
                yield self.env.timeout(step[1])
            yield self.trucks.put(truck)
            self.free_bays.add(bay)
            self.in_hand.remove(order)
            self.kinds_today.add(order.height * 7)
            self.shipped.append(order)
            if self.env.now > order.due:
                self.log.writerow([order.number, bay, round(self.env.now, 3), True])

    def audit(self):
        for day in itertools.count(1):
            yield self.env.timeout(24)
            self.shipped.sort()
            heights = [height // 7 for height in self.kinds_today]
            pairs = sum(a.kind == b.kind for a, b in itertools.combinations(self.shipped[:10], 2))
            steps = list(itertools.chain.from_iterable(order.steps for order in self.shipped[:5]))
            self.file.write(f"# day {day}: {heights} {self.free_bays} {pairs} {len(steps)}\n")
            print(day, sum(order.height for order in self.in_hand), file=self.file)
            self.kinds_today.clear()
            self.shipped.clear()


random.seed(7)
env = simpy.Environment()
with io.StringIO() as file:
    warehouse = Warehouse(env, file)
    env.process(warehouse.receive())
    env.process(warehouse.audit())
    for _ in range(4):
        env.process(warehouse.pick())
    env.run(until=HOURS)
    print(file.getvalue()[-400:], zlib.crc32(file.getvalue().encode()), next(warehouse.numbers))
