"""Repair or replace: a cheap repair is quick, but a new machine lasts. The two actions take unequal time."""

import sim
from learners import QLearning

REPAIR, REPLACE = 0, 1
PRICE, LIFETIME = (1.0, 3.0), (1.0, 10.0)


def machine(env, owner):
    while True:
        action = owner.decide(0)
        env.cost.charge(PRICE[action])
        yield env.timeout(LIFETIME[action])


def workshop(env):
    env.process(machine(env, env.agent("owner", states=1, actions=2)))


if __name__ == "__main__":
    # A learner with a constant discount for each decision would always repair, since 1 is less than 3.
    trained = sim.train(workshop, QLearning(), discount_rate=0.05, until=1000, episodes=20, seed=1)
    for name, policy in [("learned", trained.policy), ("always repair", lambda state: REPAIR)]:
        print(f"{name}: {sim.run(workshop, policy, until=1000, discount_rate=0.05).summary.discounted_cost[0]:.3f}")
