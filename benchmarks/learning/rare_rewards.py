"""DQN and PPO at their defaults, where a reward is rare or the goal is far. Each policy is evaluated exactly."""

import math

import gymnasium

import sim
from benchmarks.timing import report
from learners import exact
from learners.deep import DQN, PPO

DISCOUNT, STEPS, EPISODES, SEEDS = 0.99, 2500, 80, range(11, 21)


def excess(model, learner, seed):
    """The percentage by which the trained policy's cost is above the optimum."""
    settings = {"discount_rate": -math.log(DISCOUNT), "until": STEPS, "episodes": EPISODES, "engine": "compiled"}
    policy = sim.train(model.simulation(restart=True), learner, seed=seed, progress=False, **settings).policy
    best = exact.solve(model, discount=DISCOUNT).start_value
    return 100 * abs(exact.evaluate(model, policy, discount=DISCOUNT).start_value / best - 1)


if __name__ == "__main__":
    for name in ("FrozenLake-v1", "CliffWalking-v1"):
        model = exact.from_gymnasium(gymnasium.make(name))
        for make in (DQN, PPO):
            excesses = " ".join(f"{excess(model, make(), seed):.1f}" for seed in SEEDS)
            report(f"{make.__name__} on {name}: % above the optimum", excesses)
