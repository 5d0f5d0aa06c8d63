"""Every learner for control, at its defaults, on the examples. Run `python -m benchmarks.learning.learners [NAME ...]`.

A cell is the mean cost for each unit of time on fresh seeds, and the CPU time of training. Each learner is trained with
three seeds; the range is over those, since it is wider than the error of testing.
"""

import sys
import time

import numpy as np

import learners
import sim
from examples.admission import clinic
from examples.inventory import inventory
from examples.job_shop import job_shop
from examples.repair_or_replace import workshop

UNTIL, EPISODES, SEEDS = 1000, 100, (1, 2, 3)
PROBLEMS = {
    "admission": (clinic, 0.05),
    "repair": (workshop, 0.05),
    "inventory": (inventory, 0.02),
    "job shop": (job_shop, 0.1),
}
NAMES = ["Bandit", "MonteCarloControl", "Sarsa", "QLearning", "ActorCritic", "PolicySearch", "DQN", "PPO"]


def cell(make, model, rate):
    costs, seconds = [], []
    for seed in SEEDS:
        started = time.process_time()
        try:
            trained = sim.train(
                model, make(), discount_rate=rate, until=UNTIL, episodes=EPISODES, seed=seed, engine="compiled"
            )
        except sim.InputError:
            return "does not apply"
        seconds.append(time.process_time() - started)
        runs = sim.run(model, trained.policy, until=UNTIL, replications=30, seed=99, engine="compiled", log=False)
        costs.append(runs.summary.cost.mean() / UNTIL)
    return f"{np.mean(costs):.2f} ({min(costs):.2f}–{max(costs):.2f}), {min(seconds):.1f} s"  # noqa: RUF001


if __name__ == "__main__":
    print("| Learner |", " | ".join(PROBLEMS), "|\n|" + "---|" * (1 + len(PROBLEMS)))
    for name in sys.argv[1:] or NAMES:
        cells = [cell(getattr(learners, name), *problem) for problem in PROBLEMS.values()]
        print(f"| `{name}` |", " | ".join(cells), "|", flush=True)
