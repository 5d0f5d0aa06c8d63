import numpy as np
import pytest

import analysis
import learners
import sim
from learners.search import CMAES, Annealing, CrossEntropy, PolicySearch

SETTINGS = {"discount_rate": 0.0, "until": 50}


def guesser(env, agent):
    while True:
        x = env.stream("x").random()
        env.cost.charge((x, 0.3)[agent.decide((x,))])
        yield env.timeout(1)


def guessing(env):
    """Pay a uniform number or 0.3. The best policy pays 0.255 on average, and the best constant one 0.3."""
    env.process(guesser(env, env.agent("agent", features=1, actions=2)))


def fresh_cost(policy):
    costs = sim.run(guessing, policy, until=1000, replications=20, seed=9, engine="compiled", log=False).columns["cost"]
    return analysis.mean_interval(costs, 1000)


@pytest.mark.parametrize(
    "make",
    [
        lambda: PolicySearch(fixed_episodes=2),
        lambda: PolicySearch(fixed_episodes=2, optimiser=CrossEntropy(20)),
        lambda: PolicySearch(learners.Network(2), fixed_episodes=2, optimiser=CMAES()),
        lambda: PolicySearch(fixed_episodes=2, exploration=learners.Boltzmann(learners.Geometric(0.1, 0.001))),
    ],
    ids=["annealing", "cross-entropy", "network", "boltzmann"],
)
def test_finds_the_threshold(make, tmp_path):
    learner = make()
    trained = sim.train(guessing, learner, episodes=400, engine="compiled", **SETTINGS)
    trained.policy.save(tmp_path / "policy.npz")
    cost = fresh_cost(learners.load(tmp_path / "policy.npz"))
    assert cost.mean + cost.half_width < 0.26

    # The training score is that of the greedy result on the fixed episodes, whatever the search explored.
    decisions = sim.train(guessing, make(), episodes=2, log=True, **SETTINGS).runs.decisions
    paid = sum((x, 0.3)[trained.policy.act((x,))] for x in decisions.state_0)
    assert learner.training_score == pytest.approx(paid / 2)


def test_every_candidate_meets_the_same_episodes():
    trained = sim.train(guessing, PolicySearch(fixed_episodes=3), episodes=9, log=True, **SETTINGS)
    states = trained.runs.decisions.state_0.to_numpy().reshape(3, 3, 50)
    assert (states == states[0]).all() and len(np.unique(states)) == 150
    assert trained.curve.episode.tolist() == list(range(9))


def test_exploring_is_by_boltzmanns_probabilities():
    bounds = [(0, 1), (0, 0), (0, 0), (1, 1)]  # it starts with the values 0 and 1
    learner = PolicySearch(fixed_episodes=1, bounds=bounds, exploration=learners.Boltzmann(2.0))
    runs = sim.train(guessing, learner, discount_rate=0, until=4000, episodes=2, log=True).runs
    exploring, greedy = runs.decisions.groupby("replication").action.mean()
    assert exploring == pytest.approx(1 / (1 + np.exp(0.5)), abs=0.025) and greedy == 0


def test_engines_agree():
    def curve(engine):
        learner = PolicySearch(fixed_episodes=2, exploration=learners.Boltzmann(0.1))
        return sim.train(guessing, learner, episodes=40, engine=engine, **SETTINGS).curve

    assert curve("simpy").equals(curve("compiled"))


@pytest.mark.parametrize("optimiser", [Annealing(), CMAES()], ids=repr)
def test_goes_on_from_a_checkpoint_in_the_middle_of_a_pass(optimiser, tmp_path, monkeypatch):
    monkeypatch.setattr("sim.running.training.checkpoint.Checkpoint.is_due", lambda self: True)

    def train(**options):
        learner = PolicySearch(fixed_episodes=2, optimiser=optimiser, exploration=learners.Boltzmann(0.1))
        return sim.train(guessing, learner, episodes=50, **SETTINGS, **options)

    def interrupt(done):
        if done == 31:
            raise KeyboardInterrupt

    with pytest.raises(sim.Interrupted):
        train(checkpoint=tmp_path / "state", progress=interrupt)
    resumed, whole = train(checkpoint=tmp_path / "state"), train()
    assert resumed.curve.equals(whole.curve)
    assert (resumed.policy.rule.approximator.weights == whole.policy.rule.approximator.weights).all()


@pytest.mark.parametrize(
    "options",
    [
        {"optimiser": CrossEntropy(5), "fresh_episodes": True},
        {"optimiser": CrossEntropy(5), "exploration": learners.Boltzmann(learners.Geometric(1, 0.01))},
    ],
    ids=["fresh", "exploring"],
)
def test_workers_change_no_result(options):
    def train(workers):
        learner = PolicySearch(fixed_episodes=2, bounds=[(0, 0)] + [(-1, 1)] * 3, **options)
        trained = sim.train(guessing, {"agent": learner}, episodes=25, workers=workers, log=True, **SETTINGS)
        return trained.runs.decisions, learner.best

    (alone, best), (shared, shared_best) = train(1), train(2)
    assert alone.equals(shared) and (best == shared_best).all()


def test_fresh_episodes_change_with_each_generation_and_find_the_threshold():
    learner = PolicySearch(fixed_episodes=2, optimiser=CrossEntropy(20), fresh_episodes=True)
    trained = sim.train(guessing, learner, episodes=400, engine="compiled", **SETTINGS)
    assert fresh_cost(trained.policy).mean < 0.26
    decisions = sim.train(guessing, learner, episodes=80, discount_rate=0, until=3, log=True).runs.decisions
    states = decisions.state_0.to_numpy().reshape(2, 20, 6)
    assert (states == states[:, :1]).all() and len(np.unique(states)) == 12


def test_training_again_starts_from_the_best():
    learner = PolicySearch(fixed_episodes=1)
    sim.train(guessing, learner, episodes=30, **SETTINGS)
    score = learner.training_score
    assert sim.train(guessing, learner, episodes=1, **SETTINGS).curve.cost[0] == score


def test_keeps_the_contract_with_a_table():
    sim.check_learner(lambda: PolicySearch(fixed_episodes=1, optimiser=CrossEntropy()), episodes=60)


def test_bad_input():
    def two(env):
        env.agent("a", features=1, actions=2), env.agent("b", features=1, actions=2)

    for model, learner, message in [
        (guessing, PolicySearch(fixed_episodes=6), "at least the learner's fixed_episodes"),
        (guessing, PolicySearch(fixed_episodes=1, objective="profit"), "'profit' is not among"),
        (guessing, PolicySearch(fixed_episodes=1, bounds=[(0, 1)] * 3), "4 parameters"),
        (two, {"a": PolicySearch(fixed_episodes=1), "b": PolicySearch(fixed_episodes=2)}, "same fixed_episodes"),
    ]:
        with pytest.raises(sim.InputError, match=message):
            sim.train(model, learner, episodes=5, **SETTINGS)
    with pytest.raises(sim.InputError, match="such as PolicySearch"):
        sim.train(guessing, learners.QLearning(), episodes=5, workers=2, **SETTINGS)
    with pytest.raises(sim.InputError, match="draws generations"):
        PolicySearch(fresh_episodes=True)
