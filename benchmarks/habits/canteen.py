"""A canteen, as a student writes it: globals, queue.Queue, NumPy's old functions, and many replications."""
# ruff: noqa

import queue
import sys

import numpy as np
import simpy

REPS = int(600 * (float(sys.argv[1]) if len(sys.argv) > 1 else 1.0)) + 1
menu = ["soup", "pasta", "salad"]
times = np.array([[0.4, 0.1], [0.9, 0.3], [0.3, 0.1]])
prices = np.array([3.5, 6.0, 4.25])


def student(env, name):
    global takings
    t0 = env.now
    dish = np.random.choice(3, p=[0.3, 0.5, 0.2])
    extras = np.random.choice(3, size=2, replace=False)
    lengths = [len(t.queue) + t.count for t in tills]
    k = np.argmin(lengths)
    req = tills[k].request()
    yield req
    yield env.timeout(abs(np.random.normal(times[dish, 0], times[dish][1])) + times[:, 1].mean())
    tills[k].release(req)
    basket = np.zeros(3)
    basket[dish] += 1
    basket[extras[0]] += 0.5
    takings += basket @ prices
    waits.append(env.now - t0)
    trays.put(name + ":" + menu[dish])


def washer(env):
    while True:
        if trays.empty():
            yield env.timeout(0.5)
        else:
            tray = trays.get()
            washed[tray.split(":")[1]] = washed.get(tray.split(":")[1], 0) + 1
            yield env.timeout(0.2 + 0.001 * trays.qsize())


def door(env):
    i = 0
    while env.now < 90:
        yield env.timeout(np.random.exponential(0.35))
        i = i + 1
        env.process(student(env, "Student" + str(i)))


results = []
washed = {}
for rep in range(REPS):
    np.random.seed(rep)
    env = simpy.Environment()
    tills = [simpy.Resource(env, 1) for i in range(3)]
    trays = queue.Queue()
    waits = []
    takings = 0
    env.process(door(env))
    env.process(washer(env))
    env.run(until=120)
    results.append([np.mean(waits), takings, trays.qsize()])
print("Mean wait, takings and trays left:", np.mean(results, axis=0), washed)
