"""Q-learning over every approximator, against exact answers."""

import math

import numpy as np
import pytest
from scipy import stats

import sim
from benchmarks.queues import admission_cost
from examples.admission import clinic
from learners import Boltzmann, EpsilonGreedy, Geometric, Linear, Network, QLearning, Straight, Table, Then


def torch_module(inputs=1, outputs=2):
    torch = pytest.importorskip("torch")
    torch.manual_seed(0)
    return torch.nn.Sequential(torch.nn.Linear(inputs, 4), torch.nn.Tanh(), torch.nn.Linear(4, outputs))


def pay_for_ever(env, agent):
    while True:
        cost, time = ((0.1, 1), (0.3, 10))[agent.decide(0)]
        env.cost.charge(cost)
        yield env.timeout(time)


def unequal_times(env):
    env.process(pay_for_ever(env, env.agent("a", states=1, actions=2)))


@pytest.mark.parametrize("approximator", [Table, Linear, Network, torch_module])
def test_actions_that_take_unequal_time(approximator):
    learner = QLearning(approximator(), step=None if approximator is Table else 0.1)
    policy = sim.train(unequal_times, learner, discount_rate=0.05, until=2000, episodes=5, engine="compiled").policy
    best = 0.3 / (1 - math.exp(-0.5))
    assert learner.values(0) == pytest.approx([0.1 + math.exp(-0.05) * best, best], rel=1e-3)
    assert policy.act(0) == 1
    assert policy.act((0,), allowed=[True, False]) == 0


def test_admission_control_at_the_defaults():
    optimum = admission_cost(lambda state: state[1] == 0 or state[0] < 4)
    assert optimum == pytest.approx(119.8367, abs=1e-4)
    policies = [
        sim.train(
            clinic, QLearning(), discount_rate=0.05, until=1000, episodes=500, seed=seed, engine="compiled"
        ).policy
        for seed in range(5)
    ]
    excess = np.array([admission_cost(policy.act) for policy in policies]) / optimum - 1
    assert np.median(excess) < 0.005
    assert excess.max() < 0.03
    costs = sim.run(
        clinic, policies[0], until=250, replications=1000, seed=99, engine="compiled"
    ).summary.discounted_cost
    assert abs(costs.mean() - admission_cost(policies[0].act)) < 3.5 * costs.sem()


@pytest.mark.parametrize("approximator", [Table, Linear, lambda: Network([5, 3]), lambda: torch_module(18)])
@pytest.mark.parametrize("exploration", [lambda: EpsilonGreedy(0.3), lambda: Boltzmann(Geometric(9, 1))])
def test_both_engines_learn_the_same_weights(approximator, exploration):
    learners = [QLearning(approximator(), exploration=exploration()) for _ in range(2)]
    curves = [
        sim.train(clinic, learner, discount_rate=0.05, until=40, episodes=3, engine=engine).curve
        for learner, engine in zip(learners, ("simpy", "compiled"), strict=True)
    ]
    assert curves[0].equals(curves[1])
    np.testing.assert_equal(learners[0].state_dict(), learners[1].state_dict())


def pick_the_smallest(env, agent):
    for _ in range(200):
        sizes = np.array([[1000 * env.stream("sizes").random()] for _ in range(env.stream("count").integers(1, 5))])
        env.cost.charge(sizes[agent.choose(sizes), 0])
        agent.finish()
        yield env.timeout(1)


def test_choosing_among_candidates_whatever_the_units(engine):
    learner = QLearning()

    def model(env):
        env.process(pick_the_smallest(env, env.agent("a", features=1)))

    policy = sim.train(model, learner, discount_rate=0, until=math.inf, episodes=30, engine=engine).policy
    assert policy.act([[500], [20], [70]]) == 1
    assert learner.values([[400]]) == pytest.approx([400], rel=0.01)


@pytest.mark.parametrize(
    ("exploration", "expected"),
    [(EpsilonGreedy(0.3), [0.1, 0, 0.8, 0.1]), (Boltzmann(2.0), np.exp([-1.5, -np.inf, -0.5, -1.0]))],
)
def test_exploration_frequencies(exploration, expected):
    rng, costs, allowed = np.random.default_rng(0), 1e6 + np.array([3.0, 0, 1, 2]), np.array([1, 0, 1, 1], bool)
    counts = np.bincount([exploration.pick(costs, allowed, rng) for _ in range(20_000)], minlength=4)
    assert counts[1] == 0
    assert stats.chisquare(counts[allowed], 20_000 * (expected / np.sum(expected))[allowed]).pvalue > 0.001


def test_schedules():
    schedule = Then(Straight(0, 1), Geometric(1, 0.01), share=0.2)
    assert [schedule(progress) for progress in (0, 0.1, 0.2, 0.6, 1)] == pytest.approx([0, 0.5, 1, 0.1, 0.01])
    with pytest.raises(sim.InputError, match="epsilon"):
        EpsilonGreedy(1.5)


@pytest.mark.parametrize(
    "approximator",
    [lambda: Linear(normalize=False), lambda: Network(activation="relu", max_move=math.inf), lambda: torch_module(18)],
)
def test_divergence_stops_training(approximator, engine):
    with pytest.raises(sim.Diverged, match="use a smaller step"):
        sim.train(
            clinic, QLearning(approximator(), step=50), discount_rate=0.05, until=1000, episodes=99, engine=engine
        )


def test_a_policy_is_a_snapshot():
    learner = QLearning()
    policy = sim.train(unequal_times, learner, discount_rate=0.05, until=500, episodes=2).policy
    learner.approximator.entries[:] = [0, 1]
    assert policy.act(0) == 1


def test_a_learner_cannot_serve_two_spaces():
    def model(env):
        env.agent("a", states=2, actions=2)
        env.agent("b", states=3, actions=2)

    with pytest.raises(sim.InputError, match="a learner for each agent"):
        sim.train(model, QLearning(), discount_rate=0, until=1, episodes=1)
    with pytest.raises(sim.InputError, match="a table needs integer states"):
        sim.train(lambda env: env.agent("a", features=1), QLearning(Table()), discount_rate=0, until=1, episodes=1)
