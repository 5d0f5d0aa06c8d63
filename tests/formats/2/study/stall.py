"""The models that `training` and `piloted` were saved from."""


def stall(env):
    def sales(seller):
        while True:
            env.cost.charge(2.0 - seller.decide(0))
            yield env.timeout(1)

    env.process(sales(env.agent("seller", states=1, actions=2)))


def opening(env):
    def rush():
        with env.cost.holding(1.0):
            yield env.timeout(10)

    env.process(rush())
