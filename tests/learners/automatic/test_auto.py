import functools
import math
import pathlib
import random

import numpy as np
import pytest

import learners
import sim
from examples.admission import clinic
from learners import exact
from learners.rules.network import rule_for
from scenarios.operations import CrissCross, LostSales, NModel, Pricing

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
    sim.train(model, learners.Evolution(), until=math.inf, episodes=500, start_from=lambda state: 3.0, out=tmp_path)
    assert gap(model, learners.load(tmp_path / "policy.npz")) < 0.15 < gap(model, lambda state: 3.0)


def test_a_search_narrows_to_an_action_that_is_a_small_part_of_its_range():
    def thermostat(env):
        def process(agent):
            env.cost.charge((agent.decide(0) - 21) ** 2)
            yield env.timeout(1)

        env.process(process(env.agent("a", states=1, low=0, high=1000)))

    assert sim.train(thermostat, learners.Evolution(), until=1, episodes=2500).policy.act(0) == pytest.approx(21, abs=2)


def test_a_network_keeps_its_outputs_on_a_new_scale():
    rng, rule = np.random.default_rng(0), rule_for(sim.Space(features=2, low=-99, high=99), 3, is_ordered=True)
    rule.weights[:] = rng.normal(0, 0.1, len(rule.weights))
    before = rule.act(state := np.array([1.0, -2.0]), None)[0]
    rule.rescale(np.array([5.0, 7.0]), np.array([0.1, 3.0]))
    assert rule.act(state, None)[0] == pytest.approx(before)


def test_a_state_with_a_clock_makes_the_time_limit_an_end():
    """One more draw from 1, 2, 3 is worth 2 and two are worth 7/3, so only on the last day is any offer good enough."""

    def sale(env):
        def process(agent):
            while not agent.decide((4 - env.now, offer := random.choice([1, 2, 3]))):
                yield env.timeout(1)
            env.cost.charge(-offer)

        env.process(process(env.agent("a", features=2, actions=2)))

    policy = sim.train(sale, learners.EstimatedModel(), until=4, episodes=500).policy
    assert [policy.act(state) for state in [(4, 3), (4, 2), (3, 2), (2, 1), (1, 1)]] == [1, 0, 0, 0, 1]


def test_large_orders_are_planned_item_by_item():
    """With a demand of 20 a day, 90 for an order and 1 for an item left over, it is best to order for three days."""

    def store(env):
        def process(agent):
            stock = 0
            while True:
                order = agent.decide([stock])
                stock += order - 20
                env.cost.charge(90 * (order > 0) + max(stock, -9 * stock))
                stock = max(stock, 0)
                yield env.timeout(1)

        env.process(process(env.agent("a", features=1, actions=range(81))))

    policy = sim.train(store, learners.EstimatedModel(), until=30, episodes=200).policy
    assert [policy.act([stock]) for stock in (0, 20, 40)] == [60, 0, 0]


def test_a_full_table_of_counts_goes_on_learning(monkeypatch):
    monkeypatch.setattr("learners.estimated.counts.MOST_ROWS", 1500)
    policy = sim.train(model := LostSales(9, 2), learners.EstimatedModel(), until=600, episodes=30).policy
    assert gap(model, policy) < 0.03


def test_a_queue_is_planned_beyond_the_lengths_that_were_met():
    policy = sim.train(model := NModel(0.85), learners.EstimatedModel(), until=1000, episodes=12).policy
    assert gap(model, policy) < 0.01


def test_a_race_stops_when_more_time_cannot_help(monkeypatch):
    monkeypatch.setattr("learners.estimated.method.ENOUGH", 0)
    trained = sim.train(functools.partial(aiming, aim=2), until=200, episodes=200)
    assert trained.policy.act(0) == 2 and trained.episodes < 40 and trained.race.heat.max() == 1


def aiming(env, aim):
    def process(agent):
        while True:
            env.cost.charge(1 + abs(agent.decide(0) - aim))
            yield env.timeout(1)

    env.process(process(env.agent("a", states=1, actions=3)))


def test_a_race_on_workers_depends_only_on_the_seed():
    first, second = (sim.train(clinic, until=100, episodes=60, workers=2, start_from=lambda state: 0) for _ in "12")
    assert first.race.equals(second.race) and {"start_from", "EstimatedModel", "Evolution"} <= set(first.race.method)
    assert first.policy.act((0, 0)) == 1 and first.policy.act((12, 1)) == 0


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
    def picking(agent):
        while True:
            prices = env.stream("prices").random(3)
            env.cost.charge(prices[agent.choose([[price] for price in prices])])
            yield env.timeout(1)

    aiming(env, 2)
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
    replayed, rewound = (
        sim.train(delayed, learners.Rollouts(horizon=2, tries=1), until=10, episodes=100, engine=engine).policy
        for engine in ("native", "compiled")
    )
    assert [replayed.act(0), replayed.act(1)] == [0, 1]
    assert replayed.rule.weights.tolist() == rewound.rule.weights.tolist()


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
