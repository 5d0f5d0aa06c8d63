import math
import pathlib

import numpy as np
import pytest

import learners
import sim
from examples.admission import clinic
from learners import exact
from scenarios.operations import CrissCross, LostSales, Pricing

FORMATS = pathlib.Path(__file__).parents[2] / "formats" / "2"


def gap(model, policy):
    return (model.exact_cost(policy) - model.optimum()) / abs(model.optimum())


def test_the_default_learner_needs_no_choices(tmp_path):
    trained = sim.train(model := LostSales(9, 2), until=600, episodes=60, out=tmp_path)
    assert trained.method == "EstimatedModel" and set(trained.race.method) == {"EstimatedModel", "Evolution"}
    assert gap(model, learners.load(tmp_path / "policy.npz")) < 0.015
    assert sim.read_folder(tmp_path).description["method"] == trained.method


def test_states_that_were_never_met_get_sound_actions():
    policy = sim.train(model := CrissCross.regime("BM"), learners.EstimatedModel(), until=1000, episodes=12).policy
    assert gap(model, policy) < 0.01


def test_dynamics_with_no_pattern_are_not_pooled_away():
    rng = np.random.default_rng(1)
    model = exact.FiniteModel(
        rng.dirichlet([0.1] * 12, (12, 3)), rng.random((12, 3)), durations=rng.uniform(1, 3, (12, 3))
    )
    policy = sim.train(model, learners.EstimatedModel(), discount_rate=0.1, until=2000, episodes=30).policy
    best = exact.solve(model, discount_rate=0.1).values.mean()
    assert exact.evaluate(model, policy, discount_rate=0.1).values.mean() < 1.01 * best


def test_a_search_finds_a_continuous_price_from_a_poor_start(tmp_path):
    model = Pricing(seasons=2)
    sim.train(model, learners.Evolution(), until=math.inf, episodes=600, start_from=lambda state: 3.0, out=tmp_path)
    assert gap(model, learners.load(tmp_path / "policy.npz")) < 0.08 < gap(model, lambda state: 3.0)


def maze(env):
    """Action 0 goes nowhere, so many policies never end."""

    def walk(agent):
        place = 0
        while place < 3:
            place += agent.decide(place)
            env.cost.charge(1)
            yield env.timeout(1)

    env.process(walk(env.agent("a", states=3, actions=2)))


def test_a_policy_that_never_ends_loses():
    assert sim.run(maze, sim.train(maze, until=math.inf, episodes=60).policy, until=9).summary.cost[0] == 3


def two_agents(env):
    def process(agent, aim):
        while True:
            env.cost.charge(abs(agent.decide(0) - aim))
            yield env.timeout(1)

    def picking(agent):
        while True:
            prices = env.stream("prices").random(3)
            env.cost.charge(prices[agent.choose([[price] for price in prices])])
            yield env.timeout(1)

    env.process(process(env.agent("a", states=1, actions=3), 2))
    env.process(picking(env.agent("b", features=1)))


def test_teams():
    team = sim.train(two_agents, until=30, episodes=200).policy
    assert (team["a"].act(0), team["b"].act([[0.9], [0.1], [0.5]])) == (2, 1)
    team = sim.train(two_agents, {"a": learners.Auto(), "b": (first := lambda rows: 0)}, until=30, episodes=40).policy
    assert (team["a"].act(0), team["b"]) == (2, first)


def delayed(env):
    """The action that matches the state pays off only later, under noise that only common random numbers remove."""

    def process(agent):
        while True:
            state = int(env.stream("states").integers(2))
            matches = agent.decide(state) == state
            env.cost.charge(matches + env.stream("noise").normal(0, 100))
            yield env.timeout(0.5)
            env.cost.charge(3 * (not matches))
            yield env.timeout(0.5)

    env.process(process(env.agent("a", states=2, actions=3)))


def test_rollouts_look_ahead_through_common_noise():
    policy = sim.train(delayed, learners.Rollouts(horizon=2, tries=1), until=10, episodes=300).policy
    assert [policy.act(0), policy.act(1)] == [0, 1]


def best_gate(state):
    return int(state[1] == 0 or state[0] < 4)


@pytest.mark.parametrize("name", ["Auto", "Bandit", "QLearning", "PolicySearch", "PPO"])
def test_the_result_is_no_worse_than_the_start(name):
    def cost(policy):
        return sim.run(clinic, policy, until=200, replications=5, seed=9, log=False).summary.cost.mean()

    if name == "PPO":
        pytest.importorskip("torch")
    trained = sim.train(clinic, getattr(learners, name)(), until=40, episodes=10, start_from=best_gate)
    assert cost(trained.policy) < 1.1 * cost(best_gate) and "start_from" in set(trained.race.method)


def test_a_start_that_wins_can_still_be_saved(tmp_path):
    table = [[float(action != best_gate(state)) for action in (0, 1)] for state in np.ndindex(16, 2)]
    start = learners.greedy_policy(learners.Table(), table, sim.Space(states=(16, 2), actions=2))
    trained = sim.train(clinic, learners.Bandit(), until=40, episodes=5, start_from=start, out=tmp_path)
    assert trained.method == "start_from" and learners.load(tmp_path / "policy.npz").act((9, 1)) == 0


def test_a_model_that_cannot_be_compiled_is_trained_all_the_same(monkeypatch):
    def model(env):
        def process(agent):
            while True:
                env.cost.charge(float(eval("abs")(agent.decide(0) - 1)))
                yield env.timeout(1)

        env.process(process(env.agent("a", states=1, actions=3)))

    monkeypatch.setattr("learners.automatic.auto.DECISIONS_TO_COMPILE", 0)
    assert sim.train(model, learners.EstimatedModel(), until=20, episodes=5).policy.act(0) == 1


def test_a_rule_of_ones_own_is_tuned():
    def gate(limit, state):
        return int(state[1] == 0 or state[0] < limit[0])

    search = learners.PolicySearch(gate, bounds=[(0, 15)], fixed_episodes=1)
    policy = sim.train(clinic, search, until=300, episodes=20).policy
    assert [policy.act((inside, 1)) for inside in (1, 7)] == [1, 0]


@pytest.mark.parametrize(("name", "state", "action"), [("lookup", (0, 0), 7), ("network", (10, 20.0), 1.7)])
def test_saved_policies_open(name, state, action):
    assert learners.load(FORMATS / f"{name}.npz").act(state) == pytest.approx(action, rel=0.2)
