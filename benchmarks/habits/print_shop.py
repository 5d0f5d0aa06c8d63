"""A print shop, as a textbook has it: breakdowns, pre-emption, and a trace line for everything."""
# ruff: noqa

import random
import sys
import time

import simpy

RANDOM_SEED = 42
WEEKS = 12 * (float(sys.argv[1]) if len(sys.argv) > 1 else 1.0)
TRACE = "{name} finishes job {job:,} at {clock}"


def clock(env):
    return time.strftime("%H:%M:%S", time.gmtime(env.now * 60))


class Press:
    def __init__(self, env, name, fitter):
        self.env = env
        self.name = name
        self.jobs = 0
        self.broken = False
        self.process = env.process(self.working(fitter))
        env.process(self.wear())

    def working(self, fitter):
        while True:
            left = random.normalvariate(10, 2)
            print("%s starts a job at %.2f" % (self.name, self.env.now))
            while left > 0:
                start = self.env.now
                try:
                    yield self.env.timeout(left)
                    left = 0
                except simpy.Interrupt as fault:
                    self.broken = True
                    left -= self.env.now - start
                    sys.stdout.write(
                        self.name.upper().ljust(10) + "stops: " + fault.cause + " " + clock(self.env) + "\n"
                    )
                    with fitter.request(priority=1) as req:
                        yield req
                        yield self.env.timeout(30)
                    self.broken = False
            self.jobs += 1
            print(TRACE.format(name=self.name, job=self.jobs, clock=round(self.env.now, 1)))

    def wear(self):
        while True:
            yield self.env.timeout(random.expovariate(1 / 400))
            if not self.broken:
                self.process.interrupt(random.choice(["paper jam", "no ink"]))


def odd_jobs(env, fitter):
    while True:
        left = 30
        while left:
            with fitter.request(priority=2) as req:
                yield req
                start = env.now
                try:
                    yield env.timeout(left)
                    left = 0
                    print("The fitter is done at", env.now, file=sys.stdout)
                except simpy.Interrupt as interrupt:
                    left -= env.now - start
                    print(f"The fitter is called away after {env.now - interrupt.cause.usage_since:.1f} minutes")


random.seed(RANDOM_SEED)
env = simpy.Environment()
fitter = simpy.PreemptiveResource(env, capacity=1)
presses = [Press(env, "Press %d" % i, fitter) for i in range(10)]
env.process(odd_jobs(env, fitter))
env.run(until=WEEKS * 7 * 24 * 60)
for press in presses:
    print("%s did %d jobs." % (press.name, press.jobs))
