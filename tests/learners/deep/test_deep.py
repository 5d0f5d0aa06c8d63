"""DQN and PPO, against exact answers."""

import math
import pickle
import subprocess
import sys

import numpy as np
import pytest

import learners
import sim
from benchmarks.queues import admission_cost
from examples.admission import clinic
from examples.job_shop import job_shop
from examples.repair_or_replace import REPLACE, workshop
from learners.deep import DQN, PPO

torch = pytest.importorskip("torch")
both = pytest.mark.parametrize("kind", [DQN, PPO])


def briefly(learner, model=clinic, **changes):
    return sim.train(model, learner, **{"discount_rate": 0.05, "until": 30, "episodes": 3} | changes)


@both
def test_admission_control_at_the_defaults(kind):
    policy = briefly(kind(), until=1000, episodes=20, seed=7, engine="compiled").policy
    assert admission_cost(policy.act) < 1.02 * 119.8367


@both
def test_actions_that_take_unequal_time(kind):
    learner = kind()
    policy = briefly(learner, workshop, until=1000, episodes=10).policy
    assert policy.act(0) == REPLACE
    if kind is DQN:
        best = 3 / (1 - math.exp(-0.5))
        repair, replace = learner.q.values((0,))
        assert replace == pytest.approx(best, rel=0.01) and repair > 1 + math.exp(-0.05) * best


@both
def test_the_contract(kind):
    sim.check_learner(kind, features=True, episodes=60)


def sizes_in_millions(env, agent, gap):
    for _ in range(50):
        count = env.stream("count").integers(2, 6)
        rows = np.array([[1e9 + 1e6 * env.stream("sizes").random(), 7.0] for _ in range(count)])
        barred = env.stream("mask").integers(count)
        picked = agent.choose(rows, [row != barred for row in range(count)])
        env.cost.charge((rows[picked, 0] - 1e9) * 1e-12)
        agent.finish()
        yield env.timeout(gap)


def shopping(env):
    env.process(sizes_in_millions(env, env.agent("a", features=2), 1))


@both
def test_choosing_among_candidates_whatever_the_units(kind):
    policy = briefly(kind(), shopping, discount_rate=0, until=math.inf, episodes=30).policy
    rows = [[1e9 + 8e5, 7], [1e9 + 1e5, 7], [1e9 + 5e5, 7]]
    assert policy.act(rows) == 1
    assert policy.act(rows, allowed=[True, False, True]) == 2


@both
def test_the_units_of_costs_and_features_change_no_decision(kind):
    def decisions(unit):
        def drift(env, agent):
            while True:
                level = env.stream("level").normal()
                env.cost.charge(unit * level * agent.decide([level / unit]))
                yield env.timeout(1)

        def model(env):
            env.process(drift(env, env.agent("a", features=1, actions=2)))

        return briefly(kind(), model, until=100, log=True).runs.decisions.action

    assert decisions(2.0**-40).equals(decisions(2.0**40))


@both
@pytest.mark.parametrize("model", [clinic, job_shop])
def test_both_engines_learn_the_same_weights(kind, model):
    pair = [kind(8, memory=200) for _ in range(2)]  # small enough to wrap round
    curves = [briefly(one, model, engine=e).curve for one, e in zip(pair, ("simpy", "compiled"), strict=True)]
    assert pair[1].compilable
    assert pair[1].memory.oldest > 0
    assert curves[0].equals(curves[1])
    np.testing.assert_equal(pair[0].state_dict(), pair[1].state_dict())


def test_ppo_follows_each_agent_on_its_own_clock():
    def work(env, agent):
        while True:
            barred = env.stream("mask").integers(3)
            agent.decide([agent.index, env.now, barred], [action != barred for action in range(3)])
            yield env.timeout(env.stream("gap").integers(1, 4))
            if env.stream("end").random() < 0.2:
                agent.finish()

    def model(env):
        for name in "abc":
            env.process(work(env, env.agent(name, features=3, actions=3)))

    learner = PPO(every=10_000)
    briefly(learner, model)
    memory, slots = learner.memory, np.arange(learner.memory.added)
    states, following = memory.states(slots), memory.next_states(slots).rows
    np.testing.assert_equal(states.allowed, np.arange(3) != states.rows[:, 2:])
    np.testing.assert_equal(memory.probability[slots], 0.5)
    linked = slots[memory.previous[slots] >= 0]
    assert len(linked) > len(slots) / 2
    np.testing.assert_equal(following[memory.previous[linked]], states.rows[linked])
    assert (memory.discount[memory.previous[linked]] > 0).all()


def test_dqn_does_not_bootstrap_from_a_masked_action():
    def work(env, agent):
        while True:
            env.cost.charge((0.0, 1.0)[agent.decide(0)])
            yield env.timeout(1)
            env.cost.charge((0.0, 5.0)[agent.decide(1, [False, True])])
            agent.finish()

    learner = DQN()
    briefly(learner, lambda env: env.process(work(env, env.agent("a", states=2, actions=2))), until=100, episodes=8)
    assert learner.q.values((0,))[0] == pytest.approx(5 * math.exp(-0.05), abs=0.05)


@both
def test_a_checkpoint_resumes_to_the_result_of_an_unbroken_run(kind, tmp_path):
    def stop(done):
        raise KeyboardInterrupt

    unbroken, resumed = kind(8, memory=150), kind(8, memory=150)
    expected = briefly(unbroken)
    with pytest.raises(sim.Interrupted):
        briefly(kind(8, memory=150), checkpoint=tmp_path / "c", progress=stop)
    done = []
    assert briefly(resumed, checkpoint=tmp_path / "c", progress=done.append).curve.equals(expected.curve)
    assert done == [2, 3]
    np.testing.assert_equal(resumed.state_dict(), unbroken.state_dict())
    with pytest.raises(sim.InputError, match="repeat those settings"):
        briefly(kind(8, memory=150, step=0.5), checkpoint=tmp_path / "c")


@both
def test_a_pickled_learner_goes_on_alike_and_leaves_a_policy_alone(kind):
    learner = kind(8, memory=500)
    policy = briefly(learner).policy
    before, twin = policy.rule.approximator.get_parameters(), pickle.loads(pickle.dumps(learner))
    briefly(learner, seed=1)
    briefly(twin, seed=1)
    np.testing.assert_equal(twin.state_dict(), learner.state_dict())
    np.testing.assert_equal(policy.rule.approximator.weights, before)
    assert (learner.policy().approximator.weights != before).any()


def test_a_saved_policy_needs_no_torch(tmp_path):
    learner = DQN()
    briefly(learner).policy.save(tmp_path / "p.npz")
    states = list(np.ndindex(16, 2))
    loaded, net = learners.load(tmp_path / "p.npz"), learner.net
    in_torch = net.costs(net(net.tensor(learner.inputs(np.array(states, float)))))
    np.testing.assert_allclose([loaded.rule.q.values(state).copy() for state in states], in_torch, rtol=1e-4)
    code = "import sys, learners.deep; learners.load(sys.argv[1]).act((3, 1)); assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", code, tmp_path / "p.npz"], check=True)


@both
def test_torch_is_left_as_it_was_found(kind):
    threads, generator = torch.get_num_threads(), torch.get_rng_state()
    torch.set_num_threads(3)
    try:
        with torch.no_grad():
            briefly(kind(8))
        assert torch.get_num_threads() == 3
    finally:
        torch.set_num_threads(threads)
    assert torch.get_rng_state().equal(generator)


@both
def test_divergence_stops_training(kind, engine):
    with pytest.raises(sim.Diverged, match="use a smaller step"):
        briefly(kind(step=1e30), engine=engine)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: DQN(0), "hidden"),
        (lambda: DQN(activation="logistic"), "relu or tanh"),
        (lambda: DQN(batch=0), "batch"),
        (lambda: DQN(tracking=0), "tracking"),
        (lambda: DQN(exploration=0.1), "exploration"),
        (lambda: DQN(memory=10), "memory"),
        (lambda: PPO(step=-1), "step"),
        (lambda: PPO(clip="wide"), "clip"),
        (lambda: PPO(trace=1.5), "trace"),
        (lambda: PPO(every=2.5), "every"),
        (lambda: PPO().policy(), "train it first"),
        (lambda: briefly(PPO(device="abacus")), "cannot use the device"),
        (lambda: briefly(DQN(device="cuda:99")), "cannot use the device"),
    ],
)
def test_bad_settings(make, message):
    with pytest.raises(sim.InputError, match=message):
        make()


def test_a_learner_keeps_to_one_space():
    learner = DQN(8)
    briefly(learner)
    with pytest.raises(sim.InputError, match="make a new one"):
        briefly(learner, workshop)
