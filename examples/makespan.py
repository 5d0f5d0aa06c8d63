"""Job-shop scheduling: order each machine's operations so that the last job is done soonest."""

import math
from dataclasses import dataclass

import numpy as np

import sim
from learners import AntColony

JOB, STEP, TIME, WORK_LEFT = range(4)


@dataclass
class JobShop:
    machines: list[list[int]]  # for each step of each job
    times: list[list[int]]

    def __call__(self, env):
        env.process(self.schedule(env, env.agent("scheduler", features=["job", "step", "time", "work left"])))

    def schedule(self, env, scheduler):
        """Giffler and Thompson's way: choose among the operations that would delay the one that can end first."""
        steps, ready, free = dict.fromkeys(range(len(self.times)), 0), [0] * len(self.times), [0] * len(self.times[0])
        while steps:
            starts = {job: max(ready[job], free[self.machines[job][step]]) for job, step in steps.items()}
            end, machine = min((starts[j] + self.times[j][s], self.machines[j][s]) for j, s in steps.items())
            rivals = [(j, s) for j, s in steps.items() if self.machines[j][s] == machine and starts[j] < end]
            rows = [(j, s, self.times[j][s], sum(self.times[j][s:])) for j, s in rivals]
            job, step = rivals[scheduler.choose(rows) if len(rows) > 1 else 0]
            ready[job] = free[machine] = starts[job] + self.times[job][step]
            steps[job] += 1
            if steps[job] == len(self.times[job]):
                del steps[job]
        yield env.timeout(max(ready))
        env.cost.charge(env.now)


def random_shop(jobs, machines, seed=0):
    rng = np.random.default_rng(seed)
    routes = [rng.permutation(machines).tolist() for _ in range(jobs)]
    return JobShop(routes, rng.integers(1, 100, (jobs, machines)).tolist())


RULES = {
    "shortest time": lambda rows: rows[:, TIME].argmin(),
    "most work left": lambda rows: rows[:, WORK_LEFT].argmax(),
    "most steps left": lambda rows: rows[:, STEP].argmin(),
}

if __name__ == "__main__":
    shop, policies = random_shop(10, 10), dict(RULES)
    for name, colony in {"learned trails": AntColony(), "level trails": AntColony(alpha=0)}.items():
        policies[name] = sim.train(shop, colony, discount_rate=0, until=math.inf, episodes=5000).policy
    for name, policy in policies.items():
        print(f"{name}: {sim.run(shop, policy, until=math.inf).summary.cost[0]:g}")
