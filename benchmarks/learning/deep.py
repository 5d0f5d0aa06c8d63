"""DQN and PPO at their defaults, against Stable-Baselines3 with tuned settings, on admission control."""

import time

import numpy as np
import stable_baselines3
import torch
from gymnasium.wrappers import TransformReward

import sim
from benchmarks.queues import admission_cost
from benchmarks.timing import report
from examples.admission import clinic
from learners.deep import DQN, PPO
from sim.adapters import GymEnv

DISCOUNT_RATE, UNTIL = 0.05, 1000
EPISODES = 30  # about 105,000 decisions
SEEDS = range(5)
PEER_SEEDS = (2,)  # its time hardly depends on the seed, and it runs in the midst of ours
PEER_STEPS = 50_000
PEER_SHARED = {"gamma": 3.5 / 3.55, "device": "cpu"}
PEER_SETTINGS = {
    "DQN": {
        "learning_rate": lambda remaining: 1e-3 * remaining,
        "batch_size": 128,
        "target_update_interval": 250,
        "exploration_final_eps": 0.2,
    },
    "PPO": {"learning_rate": 1e-3, "batch_size": 256, "gae_lambda": 0.9},
}


def ours(learner, seed, episodes=EPISODES):
    settings = {"discount_rate": DISCOUNT_RATE, "until": UNTIL, "engine": "compiled"}
    return sim.train(clinic, learner(), episodes=episodes, seed=seed, **settings).policy.act


def peer(name, seed, steps=PEER_STEPS):
    """It gets the compiled engine too, so that the comparison is between the learners."""
    env = GymEnv(clinic, until=UNTIL, discount_rate=DISCOUNT_RATE, engine="compiled")
    scaled = TransformReward(env, lambda reward: 0.1 * reward)
    model = getattr(stable_baselines3, name)("MlpPolicy", scaled, seed=seed, **PEER_SHARED, **PEER_SETTINGS[name])
    model.learn(steps)
    env.close()
    return lambda state: model.predict(np.array(state), deterministic=True)[0]


def measured(train, *arguments):
    """CPU seconds, and the percentage above the optimum."""
    started = time.process_time()
    policy = train(*arguments)
    seconds = time.process_time() - started
    return seconds, 100 * (admission_cost(policy) / admission_cost(lambda state: state[1] == 0 or state[0] < 4) - 1)


def main():
    torch.set_num_threads(1)
    for learner in (DQN, PPO):
        name = learner.__name__
        ours(learner, 0, episodes=1)  # neither side is charged for imports or compiling
        peer(name, 0, steps=200)
        own, others = [], []
        for seed in SEEDS:
            own.append(measured(ours, learner, seed))
            if seed in PEER_SEEDS:
                others.append(measured(peer, name, seed))
        (seconds, excess), (peer_seconds, peer_excess) = np.transpose(own), np.transpose(others)
        report(f"{name}: % above the optimum", " ".join(f"{value:.1f}" for value in excess))
        report(f"{name}: seeds within 2%", f"{(excess <= 2).sum()} of {len(SEEDS)}")
        report(f"{name}: mean CPU seconds", f"{seconds.mean():.2f}")
        report(f"Stable-Baselines3 {name}: % above the optimum", " ".join(f"{value:.1f}" for value in peer_excess))
        report(f"Stable-Baselines3 {name}: mean CPU seconds", f"{peer_seconds.mean():.2f}")
        share = seconds.mean() / peer_seconds.mean()
        report(f"{name}: share of Stable-Baselines3's time", f"{share:.2f}")


if __name__ == "__main__":
    main()
