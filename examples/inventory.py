"""Inventory with lead times: each day, order nothing or a batch, which arrives two to four days later."""

import analysis
import sim
from learners import QLearning

BATCH, SHELF, MAX_ORDERS = 6, 24, 3
HOLDING, ORDERING, LOST_SALE = 0.2, 2.0, 6.0


class Shop:
    def __init__(self, env):
        self.env, self.stock, self.orders = env, 0, 0
        self.buyer = env.agent("buyer", states=(SHELF + 1, MAX_ORDERS + 1), actions=2)
        self.add_stock(10)

    def add_stock(self, change):
        self.stock += change
        self.env.cost.add_rate(HOLDING * change)

    def review(self):
        while True:
            has_room = self.orders < MAX_ORDERS and self.stock + BATCH * (self.orders + 1) <= SHELF
            if self.buyer.decide((self.stock, self.orders), allowed=(True, has_room)):
                self.env.process(self.deliver())
            yield self.env.timeout(1)

    def deliver(self):
        self.orders += 1
        self.env.cost.charge(ORDERING)
        yield self.env.timeout(self.env.stream("lead time").uniform(2, 4))
        self.orders -= 1
        self.add_stock(BATCH)

    def sell(self):
        while True:
            yield self.env.timeout(self.env.stream("demand").exponential(0.5))
            if self.stock:
                self.add_stock(-1)
            else:
                self.env.cost.charge(LOST_SALE)
                self.env.tally("lost_sales")


def inventory(env):
    shop = Shop(env)
    sim.watch(env, "stock", lambda: shop.stock)
    env.process(shop.review())
    env.process(shop.sell())


def reorder_below(level):
    return lambda state, allowed: allowed[1] and state[0] + BATCH * state[1] < level


if __name__ == "__main__":
    trained = sim.train(
        inventory, QLearning(), discount_rate=0.02, until=1000, episodes=2000, seed=1, engine="compiled"
    )
    rules = {f"reorder below {level}": reorder_below(level) for level in (6, 9, 12, 15)}
    for name, policy in {"learned": trained.policy, **rules}.items():
        summary = sim.run(inventory, policy, until=1000, replications=50, seed=2, engine="compiled", log=False).summary
        print(
            f"{name}: {analysis.mean_interval(summary.cost / 1000)} a day, stock {summary.stock_mean_level.mean():.1f}"
        )
