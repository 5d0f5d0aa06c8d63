"""Forks, rollouts and vector environments. Run `python -m benchmarks.forks` from the top of a clone."""

import gymnasium
import numpy as np

import learners
import sim
from benchmarks.timing import best_seconds, report
from examples.admission import clinic
from scenarios.operations import LostSales
from sim.adapters import GymEnv, GymVectorEnv, StableBaselinesVecEnv


def rate(work, count):
    """For each CPU second, at the best of three goes, of which the first may compile."""
    return count / best_seconds(work, repeats=3)[0]


def rollouts():
    model = LostSales()
    for engine, forks, count in (("native", 1, 2), ("compiled", 100, 200_000)):
        parent = sim.Simulation(model, model.heuristic(), engine=engine, log=False).run(20_000)
        forking = rate(lambda parent=parent, forks=forks: [parent.fork(seed) for seed in range(forks)], forks)
        rolling = rate(lambda parent=parent, count=count: parent.rollouts(count, until=20_020), count)
        report(
            f"after 20,000 decisions, {engine}: forks / rollouts of 20 decisions",
            f"{forking:,.0f} / {rolling:,.0f} a second",
        )


def stepping(env, act, steps):
    def work():
        nonlocal observations
        for _ in range(steps // env.num_envs):
            observations = env.step(act(observations))[0]

    observations = env.reset()
    observations = observations[0] if isinstance(observations, tuple) else observations
    return f"{rate(work, steps):,.0f} steps a second"


def copies():
    policy = sim.train(clinic, learners.QLearning(), until=200, episodes=100).policy
    long, short = ({"until": until, "discount_rate": 0.05} for until in (1e6, 300))
    alone = rate(lambda: sim.run(clinic, policy, engine="compiled", log=False, **long), 3.5e6)
    report("the model alone", f"{alone:,.0f} decisions a second")
    singles = gymnasium.vector.SyncVectorEnv([lambda: GymEnv(clinic, **long)] * 64)
    report("64 copies in Gymnasium's SyncVectorEnv", stepping(singles, lambda _: np.ones(64, int), 6400))
    for count in (16, 64, 256):
        ones = np.ones(count, int)
        report(
            f"{count} copies, fixed actions",
            stepping(GymVectorEnv(clinic, count, **long), lambda _, ones=ones: ones, 10**6),
        )
        report("  with policy.act", stepping(GymVectorEnv(clinic, count, **long), policy.act, 10**6))
        report(
            "  for Stable-Baselines3",
            stepping(StableBaselinesVecEnv(clinic, count, **long), lambda _, ones=ones: ones, 10**6),
        )
    report("64 copies, episodes of 1,000 steps", stepping(GymVectorEnv(clinic, 64, **short), policy.act, 10**6))


if __name__ == "__main__":
    rollouts()
    copies()
