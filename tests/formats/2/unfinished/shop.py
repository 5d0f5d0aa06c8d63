"""The model that the files beside it were saved from, on Python 3.11. Its code is part of their fingerprints."""

PRICE = 2.0


def orders(env, buyer):
    while True:
        env.cost.charge(PRICE * env.stream("demand").random() if buyer.decide(0) else 1.0)
        env.emit("ordered")
        yield env.timeout(1)


def shop(env):
    env.process(orders(env, env.agent("buyer", states=1, actions=2)))


def always(state):
    return 1
