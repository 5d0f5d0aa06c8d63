import pathlib

import pytest

import learners
import sim
from examples.repair_or_replace import workshop

BRIEFLY = {"discount_rate": 0.05, "until": 20, "episodes": 3}


def named(env):
    def process(agent):
        while True:
            env.cost.charge(agent.decide((1, 0)))
            yield env.timeout(1)

    env.process(process(env.agent("gate", states={"inside": 3, "class": 2}, actions=["refuse", "admit"])))


def test_the_curve_and_the_named_policy_are_saved(tmp_path):
    trained = sim.train(named, learners.QLearning(), out=tmp_path, log=True, **BRIEFLY)
    folder, space = sim.read_folder(tmp_path), learners.load(tmp_path / "policy.npz").space
    assert folder.kind == "training" and folder.frame("curve").equals(trained.curve)
    assert len(folder.frame("decisions")) == 60
    assert (space.state_names, space.action_names) == (("inside", "class"), ("refuse", "admit"))
    assert space == sim.Space(states=(3, 2), actions=2)


def test_another_models_training_is_kept(tmp_path):
    sim.train(named, learners.QLearning(), out=tmp_path, **BRIEFLY)
    with pytest.raises(sim.InputError, match="would be lost"):
        sim.train(workshop, learners.QLearning(), out=tmp_path, **BRIEFLY)
    sim.train(workshop, learners.QLearning(), out=tmp_path, overwrite=True, **BRIEFLY)
    assert learners.load(tmp_path / "policy.npz").space.state_names == ()


def test_an_earlier_policy_does_not_pass_for_one_that_cannot_be_saved(tmp_path):
    class Own:
        def act(self, state, allowed):
            return 0

        def learn(self, transition):
            pass

    sim.train(named, learners.QLearning(), out=tmp_path, **BRIEFLY)
    sim.train(named, Own(), out=tmp_path, **BRIEFLY)
    assert not (tmp_path / "policy.npz").exists()


def test_names_must_differ():
    assert sim.Space(features=["stock", "days"], actions=3).features == 2
    with pytest.raises(sim.InputError, match="all differ"):
        sim.Space(features=1, actions=["go", "go"])


def test_a_policy_of_format_2_opens():
    policy = learners.load(pathlib.Path(__file__).parents[3] / "formats" / "2" / "named.npz")
    assert policy.space.action_names[policy.act((1, 0))] == "refuse"
