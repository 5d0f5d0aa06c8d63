"""The natural actor-critic, on a choice whose true advantages are known."""

import numpy as np
import pytest

import learners
import sim

PRICES = np.array([1.0, -0.5, 0.0])


def late_bills(env):
    """The first feature is paid for at once and the second a little later, amid noise that no choice affects."""
    agent, stream = env.agent("buyer", features=4), env.stream("offers")

    def pay_later(amount):
        yield env.timeout(1.5)
        env.cost.charge(amount)

    def buy():
        while True:
            offers = np.column_stack([stream.normal(size=(3, 3)), np.full(3, stream.normal())])
            chosen = offers[agent.choose(offers)]
            env.cost.charge(PRICES[0] * chosen[0] + 2 * chosen[3] + 50)
            env.process(pay_later(PRICES[1] * chosen[1]))
            yield env.timeout(1)

    env.process(buy())


def test_it_finds_the_prices_of_the_features_that_differ():
    learner = learners.NaturalActorCritic(3, temperature=1)
    sim.train(late_bills, learner, discount_rate=1e-6, until=500, episodes=20, engine="simpy")
    weights = learner.approximator.get_parameters()
    assert weights[3] == 0
    np.testing.assert_allclose(weights[:3], PRICES * [1, np.exp(-1 / 3), 1], atol=0.1)


@pytest.mark.parametrize("options", [{"horizon": 0}, {"horizon": 1, "spread": -1}, {"horizon": 1, "weights": [1, 2]}])
def test_bad_settings(options):
    with pytest.raises(sim.InputError):
        sim.train(late_bills, learners.NaturalActorCritic(**options), discount_rate=0.1, until=5, episodes=1)
