import functools
import warnings

import numpy as np
import pytest

import learners
import sim


def aiming(env, aim, **declared):
    def process(agent):
        while True:
            action = agent.decide(0)
            env.cost.charge(miss(action, aim))
            yield env.timeout(1)

    env.process(process(env.agent("a", states=1, **declared)))


def miss(action, aim):
    return abs(action[0] - aim[0]) + abs(action[1] - aim[1]) if isinstance(action, tuple) else abs(action - aim)


QUANTITY = functools.partial(aiming, aim=15, actions=range(5, 30, 5))
PAIR = functools.partial(aiming, aim=(2, -1), actions=(3, range(-2, 2)))
PRICE = functools.partial(aiming, aim=1.25, low=1, high=3)
POINT = functools.partial(aiming, aim=(0.0, 1.0), low=0, high=[2, 1])


@pytest.mark.parametrize(("model", "action", "cost"), [(QUANTITY, 25, 10), (PRICE, 1.3, 0.05), (PAIR, (0, 1), 4)])
def test_the_model_and_the_log_get_the_values(model, action, cost):
    runs = sim.run(model, lambda state: action, until=2)
    assert runs.summary.cost[0] == pytest.approx(2 * cost)
    logged = runs.decisions.filter(like="action_" if model is PAIR else "action")
    assert logged.iloc[1].tolist() == np.ravel(action).tolist()
    assert runs.decisions.filter(like="state").columns.tolist() == ["state_0"]


@pytest.mark.parametrize("mark", [lambda policy: policy, sim.compilable])
def test_the_engines_agree(mark):
    sim.check(POINT, mark(lambda state: (0.5, 0.25)), until=3)


@pytest.mark.parametrize(("model", "engine"), [(QUANTITY, "auto"), (PAIR, "compiled"), (PRICE, "auto")])
def test_a_learner_that_picks_by_number_finds_the_values(model, engine, tmp_path):
    sim.train(model, learners.Bandit(), discount_rate=0.1, until=300, episodes=1, engine=engine, out=tmp_path)
    policy = learners.load(tmp_path / "policy.npz")
    assert policy.act(0) == model.keywords["aim"] and type(policy.act(0)) is type(model.keywords["aim"])
    assert sim.run(model, policy, until=3).summary.cost[0] == 0


@pytest.mark.parametrize(
    ("model", "action", "message"),
    [
        (QUANTITY, 7, "in steps of 5"),
        (PRICE, 3.5, "from 1 to 3, not 3.5"),
        (PRICE, float("nan"), "not nan"),
        (PRICE, None, "not None"),
        (PAIR, 1, "has 2 parts"),
    ],
)
def test_a_bad_action_is_named(model, action, message):
    with pytest.raises(sim.ModelError, match=message):
        sim.run(model, lambda state: action, until=1)


@pytest.mark.parametrize(
    "declared", [{"low": 0}, {"low": 1, "high": 1}, {"low": 0, "high": 1, "actions": 2}, {"actions": range(0)}]
)
def test_a_bad_declaration_is_refused(declared):
    with pytest.raises(sim.InputError):
        sim.Space(features=1, **declared)


@pytest.mark.parametrize(
    ("model", "action", "cost"), [(QUANTITY, 0, 10), (PAIR, np.array([0, 3]), 4), (POINT, np.array([9.0, 0.5]), 2.5)]
)
def test_through_gymnasium_and_back(model, action, cost):
    pytest.importorskip("gymnasium")
    from sim.adapters import GymEnv, GymModel

    env = GymEnv(model, until=5, discount_rate=0)
    env.reset(seed=0)
    assert env.step(action)[1] == -cost
    assert sim.run(model, env.as_policy(lambda seen: action), until=1).summary.cost[0] == cost
    within = np.minimum(action, 2) if model is POINT else action
    assert sim.run(GymModel(env), lambda state: within, until=1).summary.cost[0] == cost


@pytest.mark.parametrize(("model", "action", "cost"), [(POINT, [0.5, 0.25], 1.25), (PAIR, [0, 3], 4)])
def test_through_pettingzoo(model, action, cost):
    api_test = pytest.importorskip("pettingzoo.test").api_test
    from sim.adapters import PettingZooEnv

    env, rewards = PettingZooEnv(model, until=3, discount_rate=0), []
    env.reset(seed=0)
    for _ in env.agent_iter():
        _, reward, ended, is_cut_short, _ = env.last()
        rewards.append(reward)
        env.step(None if ended or is_cut_short else np.array(action))
    assert rewards == [0, -cost, -cost, -cost]
    with warnings.catch_warnings(action="ignore"):  # its advice on style
        api_test(env, num_cycles=5)
