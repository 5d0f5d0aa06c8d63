"""Policy files and checkpoints."""

import itertools
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import learners
import sim
from examples.admission import clinic
from learners import Linear, Network, QLearning, Table
from sim.storage.archive import read_archive, write_archive

STATES = list(itertools.product(range(16), range(2)))


def train(learner, **settings):
    return sim.train(clinic, learner, **{"discount_rate": 0.05, "until": 30, "episodes": 6} | settings)


def sequential():
    nn = pytest.importorskip("torch").nn
    return nn.Sequential(nn.Linear(18, 3), nn.ReLU(), nn.Linear(3, 2, bias=False)).double()


def values(policy):
    return [policy.rule.q.values(state).tolist() for state in STATES]


@pytest.mark.parametrize("approximator", [Table, Linear, lambda: Network([4, 3], activation="logistic"), sequential])
def test_round_trip(approximator, tmp_path):
    policy = train(QLearning(approximator())).policy
    policy.save(tmp_path / "deep" / "policy")
    loaded = learners.load(tmp_path / "deep" / "policy")
    assert (values(loaded), loaded.discount_rate, loaded.space) == (values(policy), 0.05, policy.space)
    assert sim.run(clinic, loaded, until=20).summary.equals(sim.run(clinic, policy, until=20).summary)


def test_a_torch_module_of_ones_own(tmp_path):
    nn = pytest.importorskip("torch").nn
    policy = train(QLearning(nn.Linear(18, 2))).policy
    policy.save(tmp_path / "p")
    with pytest.raises(sim.InputError, match="module="):
        learners.load(tmp_path / "p")
    assert values(learners.load(tmp_path / "p", module=nn.Linear(18, 2))) == values(policy)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("policy") / "policy.npz"
    train(QLearning(Network(3))).policy.save(path)
    return path


@given(st.floats(0, 0.999), st.booleans())
def test_damage_is_reported_or_harmless(saved, where, cut):
    content = bytearray(saved.read_bytes())
    place = int(where * len(content))
    content[place] ^= 0x55
    damaged = saved.with_name("damaged")
    damaged.write_bytes(content[:place] if cut else content)
    try:
        assert values(learners.load(damaged)) == values(learners.load(saved))
    except sim.InputError as error:
        assert "damaged" in str(error)


def test_other_files(saved, tmp_path):
    path, content = tmp_path / "file", read_archive(saved, "policy", 2)
    with pytest.raises(sim.InputError, match="no such policy file"):
        learners.load(path)
    path.write_bytes(pickle.dumps(content))
    with pytest.raises(sim.InputError, match="not a Sojourn policy"):
        learners.load(path)
    write_archive(path, "policy", 3, content)
    with pytest.raises(sim.InputError, match="format version 3"):
        learners.load(path)
    content["policies"][0]["rule"]["state"]["weights"] = np.zeros(3)
    write_archive(path, "policy", 1, content)
    with pytest.raises(sim.InputError, match="weights are not"):
        learners.load(path)


def test_a_policy_for_another_space(saved):
    with pytest.raises(sim.InputError, match=r"trained for states \(16, 2\) and 2 actions, but agent 'a' has"):
        sim.run(lambda env: env.agent("a", states=(16, 3), actions=2), learners.load(saved), until=1)


def test_a_failed_write_keeps_the_old_file(tmp_path):
    (tmp_path / "file").write_bytes(b"old")
    with pytest.raises(OSError, match="full"), sim.atomic_write(tmp_path / "file") as file:
        file.write(b"new")
        raise OSError("full")
    assert [(path.name, path.read_bytes()) for path in tmp_path.iterdir()] == [("file", b"old")]


@pytest.mark.parametrize("approximator", [Table, Linear, Network])
def test_resuming_gives_the_result_of_an_unbroken_run(approximator, engine, tmp_path, monkeypatch):
    def interrupt(done):
        if done == 4:
            raise KeyboardInterrupt

    monkeypatch.setattr("sim.running.training.checkpoint.Checkpoint.is_due", lambda self: True)
    with pytest.raises(sim.Interrupted) as caught:
        train(QLearning(approximator()), checkpoint=tmp_path / "c", progress=interrupt, engine=engine)
    assert (caught.value.trained.episodes, caught.value.trained.policy.act((0, 0)) in (0, 1)) == (4, True)
    seen = []
    resumed = train(QLearning(approximator()), checkpoint=tmp_path / "c", progress=seen.append, engine=engine)
    unbroken = train(QLearning(approximator()))
    assert seen == [5, 6]
    assert values(resumed.policy) == values(unbroken.policy)
    assert resumed.curve.equals(unbroken.curve)


def test_a_checkpoint_is_not_mixed_with_other_settings(tmp_path):
    train(QLearning(), checkpoint=tmp_path / "c")
    with pytest.raises(sim.InputError, match="seed 0, not 1"):
        train(QLearning(), checkpoint=tmp_path / "c", seed=1)
    with pytest.raises(sim.InputError, match="with learner"):
        train(QLearning(step=0.5), checkpoint=tmp_path / "c")
    with pytest.raises(sim.InputError, match="is a sojourn checkpoint, not a policy"):
        learners.load(tmp_path / "c")


def test_a_checkpoint_knows_the_parameters_of_its_model(tmp_path):
    def priced(price):
        return lambda env: (env.cost.charge(price), clinic(env))

    settings = {"discount_rate": 0.05, "until": 5, "episodes": 1, "checkpoint": tmp_path / "c"}
    for _ in range(2):
        sim.train(priced(1), QLearning(), **settings)
    with pytest.raises(sim.InputError, match="whose model differed"):
        sim.train(priced(100), QLearning(), **settings)
