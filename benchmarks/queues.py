"""The queues that the benchmarks time. Most are M/M/1 at load 0.9."""

import random

import numpy as np
import simpy

LOAD = 0.9


def bare_simpy(until, numpy=False):
    """No Sojourn at all. It draws from `random`, which is SimPy's fastest way, or else from NumPy as we do."""
    arrival_gap, service_time = random.Random(1).expovariate, random.Random(2).expovariate

    if numpy:
        arrival_gap, service_time = (np.random.default_rng(seed).exponential for seed in (1, 2))
    parameter = 1 / LOAD if numpy else LOAD  # a mean for NumPy, and a rate for `random`

    def customer(env, server):
        with server.request() as turn:
            yield turn
            yield env.timeout(service_time(1.0))

    def source(env, server):
        while True:
            yield env.timeout(arrival_gap(parameter))
            env.process(customer(env, server))

    env = simpy.Environment()
    env.process(source(env, simpy.Resource(env)))
    env.run(until)


def customer(env, server):
    with server.request() as turn:
        yield turn
        yield env.timeout(env.stream("service").exponential(1.0))


def source(env, server):
    while True:
        yield env.timeout(env.stream("arrivals").exponential(1 / LOAD))
        env.process(customer(env, server))


def mm1(env):
    env.process(source(env, simpy.Resource(env)))


def two_processes(env):
    queue, gaps, services = simpy.Container(env), env.stream("arrivals"), env.stream("service")

    def arrivals():
        while True:
            yield env.timeout(gaps.exponential(1 / LOAD))
            queue.put(1)

    def server():
        while True:
            yield queue.get(1)
            yield env.timeout(services.exponential(1.0))

    env.process(arrivals())
    env.process(server())


def cimba_two_processes():
    """Return a function of `until` that runs the same queue on cimba, or None if that is not installed."""
    try:
        import cimba
        from cimba import inputs
    except ImportError:
        return None

    class Queue(cimba.Model):
        gap: cimba.Input[float] = inputs.dist.exponential(mean=1 / LOAD)
        service: cimba.Input[float] = inputs.dist.exponential(mean=1)
        queue: cimba.Container

        @cimba.process
        def arrivals(self):
            while True:
                cimba.hold(self.gap.next())
                self.queue.put(1)

        @cimba.process
        def server(self):
            while True:
                self.queue.get(1)
                cimba.hold(self.service.next())

    model = Queue()
    return lambda until: cimba.Experiment(model, replications=1, window=cimba.Window(duration=until), seed=1).run()


def crowd(size):
    """M/M/∞ with `size` customers inside on average, from the start. They arrive at rate 1."""

    def visitor(env):
        yield env.timeout(env.stream("stay").exponential(size))
        env.tally("left")

    def door(env):
        for _ in range(size):
            env.process(visitor(env))
        while True:
            yield env.timeout(env.stream("arrivals").exponential(1.0))
            env.process(visitor(env))

    return lambda env: env.process(door(env))


def admission_cost(policy):
    """A policy's exact cost from empty in `examples/admission.py`, at rate 0.05,
    from the balance equations of the birth-death chain."""
    matrix, rates = np.zeros((16, 16)), np.arange(16.0)
    for inside in range(16):
        served = min(inside, 3)
        matrix[inside, inside] = 0.05 + served
        matrix[inside, inside - 1] -= served
        for kind, (arrivals, refusal) in enumerate([(1.5, 12), (2.0, 3)]):
            if inside < 15 and policy((inside, kind)):
                matrix[inside, inside : inside + 2] += arrivals, -arrivals
            else:
                rates[inside] += arrivals * refusal
    return np.linalg.solve(matrix, rates)[0]
