"""Bike-share scheme: module globals, an integer clock used as an index, Containers, giving up with |."""

import random
import sys

import simpy

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0
DAYS = max(1, round(385 * SCALE))
DOCKS = [22, 16, 28, 14, 18, 20]
RIDERS_PER_HOUR = [4, 2, 1, 1, 2, 7, 21, 52, 68, 37, 24, 27, 35, 33, 26, 31, 49, 71, 54, 32, 22, 16, 11, 7]
MORNING_PULL = [1, 1, 4, 2, 1, 3]
EVENING_PULL = [3, 3, 1, 1, 3, 1]

trips = 0
walked = 0
diverted = 0
bikes_moved = 0
hours_ridden = 0
walked_by_hour = [0] * 24


def rider(env, stands, hour):
    global trips, walked, diverted, hours_ridden
    yield env.timeout(random.random())
    origin = random.randrange(len(stands))
    with stands[origin].get(1) as bike:
        result = yield bike | env.timeout(random.uniform(0.02, 0.12))
        if bike not in result:
            walked += 1
            walked_by_hour[hour] += 1
            return

    set_off = env.now
    pull = MORNING_PULL if hour < 13 else EVENING_PULL
    target = random.choices(range(len(stands)), weights=pull)[0]
    yield env.timeout(0.06 + 0.05 * abs(target - origin) + random.expovariate(9))
    while stands[target].level == stands[target].capacity:
        diverted += 1
        target = (target + 1) % len(stands)
        yield env.timeout(random.uniform(0.04, 0.09))
    yield stands[target].put(1)
    trips += 1
    hours_ridden += env.now - set_off


def demand(env, stands):
    while True:
        expected = RIDERS_PER_HOUR[env.now % 24]
        if (env.now // 24) % 7 >= 5:
            expected *= 0.65
        for _ in range(max(0, round(random.gauss(expected, expected**0.5)))):
            env.process(rider(env, stands, env.now % 24))
        yield env.timeout(1)


def van(env, stands):
    global bikes_moved
    while True:
        yield env.timeout(1)
        if not 6 <= env.now % 24 <= 20:
            continue
        fullest = max(stands, key=lambda s: s.level / s.capacity)
        emptiest = min(stands, key=lambda s: s.level / s.capacity)
        load = min((fullest.level - emptiest.level) // 2, emptiest.capacity - emptiest.level)
        if load > 0:
            yield fullest.get(load) & emptiest.put(load)
            bikes_moved += load


random.seed(6203)
env = simpy.Environment()
stands = [simpy.Container(env, capacity=n, init=n * 3 // 5) for n in DOCKS]
env.process(demand(env, stands))
env.process(van(env, stands))
env.run(until=DAYS * 24)

print("trips:", trips, "walked:", walked, "diverted:", diverted, "moved by van:", bikes_moved)
print("walked by hour:", walked_by_hour)
print("hours ridden:", repr(hours_ridden))
print("bikes at stands:", [s.level for s in stands])
print("next draw:", repr(random.random()))
