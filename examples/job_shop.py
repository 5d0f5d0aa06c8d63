"""Job-shop dispatching: when a machine is free, which waiting job is next? The cost is the total lateness."""

import numpy as np

import analysis
import sim
from learners import QLearning

MACHINES, LOAD = 3, 0.85
WAITED, TIME, DUE_IN, LATE, URGENCY = range(5)


class Job:
    """It visits every machine once, starting from any of them."""

    def __init__(self, env):
        stream = env.stream("jobs")
        self.first, self.done = stream.integers(MACHINES), 0
        self.times = [stream.uniform(0.1, 1.9) for _ in range(MACHINES)]
        self.due = env.now + sum(self.times) * stream.uniform(1.5, 5.0)

    def features(self, now):
        time, slack = self.times[self.done], self.due - now - sum(self.times[self.done :])
        return now - self.queued_at, time, self.due - now, float(slack < 0), 1 / (time + max(slack, 0))


class Machine:
    """Its dispatcher pays for the late jobs that are at this machine."""

    def __init__(self, env, number):
        self.env, self.queue, self.work_came = env, [], env.event()
        self.account = sim.Account(env, f"machine{number}")
        self.dispatcher = env.agent(f"machine{number}", features=9, account=self.account)

    def serve(self, job):
        job.queued_at, job.finished = self.env.now, self.env.event()
        self.queue.append(job)
        if not self.work_came.triggered:
            self.work_came.succeed()
        yield job.finished | self.env.timeout(max(job.due - self.env.now, 0))
        with self.account.holding(1.0):
            yield job.finished

    def run(self):
        while True:
            while not self.queue:
                self.work_came = self.env.event()
                yield self.work_came
            jobs = np.array([job.features(self.env.now) for job in self.queue])
            job = self.queue.pop(self.dispatcher.choose(describe(jobs)))
            yield self.env.timeout(job.times[job.done])
            job.done += 1
            job.finished.succeed()


def describe(jobs):
    """A row for each job: how it differs from the others, which matters more in a long queue, and then the queue."""
    totals = np.zeros(5)
    for job in jobs:
        totals += job
    rows = np.zeros((len(jobs), 9))
    for row, job in zip(rows, jobs, strict=True):
        row[:5] = len(jobs) * job - totals
        row[5:] = totals[TIME], totals[LATE], totals[URGENCY], totals[TIME] * totals[LATE]
    return rows


def route(env, job, machines):
    for step in range(MACHINES):
        yield from machines[(job.first + step) % MACHINES].serve(job)
    env.tally("jobs")


def orders(env, machines):
    while True:
        yield env.timeout(env.stream("arrivals").exponential(1 / LOAD))
        env.process(route(env, Job(env), machines))


def job_shop(env):
    machines = [Machine(env, number) for number in range(MACHINES)]
    for machine in machines:
        env.process(machine.run())
    env.process(orders(env, machines))


RULES = {
    "first in, first out": lambda jobs: jobs[:, WAITED].argmax(),
    "shortest time": lambda jobs: jobs[:, TIME].argmin(),
    "earliest due date": lambda jobs: jobs[:, DUE_IN].argmin(),
}

if __name__ == "__main__":
    trained = sim.train(job_shop, QLearning(), discount_rate=0.1, until=2000, episodes=200, seed=1, engine="compiled")
    for name, policy in {"learned": trained.policy, **RULES}.items():
        summary = sim.run(job_shop, policy, until=2000, replications=40, seed=2, engine="compiled", log=False).summary
        print(f"{name}: {analysis.mean_interval(summary.cost, summary.jobs)} late for each job")
