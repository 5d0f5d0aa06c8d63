"""The natural actor-critic, on a choice whose true advantages are known."""

import pathlib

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
    (weights,) = learner.policy().weights
    assert weights[3] == 0
    np.testing.assert_allclose(weights[:3], PRICES * [1, np.exp(-4 / 9), 1], atol=0.15)  # 3 standard errors


def in_the_weather(env):
    """The price of the first feature follows the weather. Bills that no choice affects come by chance."""
    agent, stream = env.agent("buyer", features=3), env.stream("offers")
    env.tally("day", 2)

    def buy():
        while True:
            offers = np.column_stack([stream.normal(size=(2, 2)), np.full(2, stream.uniform(-1, 1))])
            first, second, weather = offers[agent.choose(offers)]
            env.cost.charge((1 + 2 * weather) * first - second)
            yield env.timeout(1)

    def bill():
        while True:
            yield env.timeout(stream.exponential(1))
            env.emit("bill")
            env.cost.charge(10)

    env.process(buy())
    env.process(bill())


def test_weights_follow_the_conditions_and_knowing_the_luck_takes_out_its_noise(tmp_path):
    errors = []
    for luck in (None, "bill"):
        learner = learners.NaturalActorCritic(1, weights=np.zeros((2, 2)), temperature=1, time_unit="day", luck=luck)
        trained = sim.train(in_the_weather, learner, discount_rate=1e-6, until=300, episodes=12, engine="simpy")
        errors.append(np.abs(trained.policy.rule.weights - [[1, -1], [2, 0]]).max())
    assert errors[1] < min(0.7, errors[0] / 2)
    trained.policy.save(tmp_path / "policy.npz")
    for path in tmp_path / "policy.npz", pathlib.Path(__file__).parents[2] / "formats" / "2" / "bilinear.npz":
        loaded = learners.load(path)
        assert [loaded.act([[0, 0, weather], [1, 0, weather]]) for weather in (-1, 1)] == [1, 0]


@pytest.mark.parametrize(
    "options",
    [
        {"horizon": 1, "time_unit": "day"},
        {"horizon": 0},
        {"horizon": 1, "spread": -1},
        {"horizon": 1, "weights": [1, 2]},
    ],
)
def test_bad_settings(options):
    with pytest.raises(sim.InputError):
        sim.train(late_bills, learners.NaturalActorCritic(**options), discount_rate=0.1, until=5, episodes=1)
