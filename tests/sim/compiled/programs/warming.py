"""A little of everything that is common."""

import random

import simpy


def case_warming(env):
    desk, seen = simpy.PriorityResource(env), {}
    with desk.request(1) as request:
        yield request | env.timeout(random.expovariate(1))
        seen[f"{env.now:5.1f}"] = sorted([(1, "a")])
    print(seen, max(seen), 7 // len(seen))
