"""Admission control: three desks, and two kinds of customer, of whom one costs more to turn away."""

import simpy

import sim
from learners import QLearning


def customer(env, desks, gate, kind):
    inside = desks.count + len(desks.queue)
    if inside == 15 or gate.decide((inside, kind)) == 0:
        env.cost.charge((12.0, 3.0)[kind])
        return
    with env.cost.holding(1.0), desks.request() as turn:
        yield turn
        yield env.timeout(env.stream("service").exponential(1.0))
    env.emit("left", entity=kind)


def arrivals(env, desks, gate, kind, rate):
    while True:
        yield env.timeout(env.stream("arrivals", kind).exponential(1 / rate))
        env.process(customer(env, desks, gate, kind))


def clinic(env):
    desks = simpy.Resource(env, 3)
    gate = env.agent("gate", states=(16, 2), actions=2)
    env.process(arrivals(env, desks, gate, 0, 1.5))
    env.process(arrivals(env, desks, gate, 1, 2.0))


if __name__ == "__main__":
    trained = sim.train(clinic, QLearning(), discount_rate=0.05, until=1000, episodes=500, seed=1, engine="compiled")
    for name, policy in [("learned", trained.policy), ("admit everyone", lambda state: 1)]:
        runs = sim.run(clinic, policy, until=200, replications=200, seed=2, discount_rate=0.05, engine="compiled")
        costs = runs.summary.discounted_cost
        print(f"{name}: {costs.mean():.1f} ± {1.96 * costs.sem():.1f}")
    print("admitted, by the number inside:")
    for kind in (0, 1):
        print(f"  kind {kind}:", *(trained.policy.act((inside, kind)) for inside in range(15)))
