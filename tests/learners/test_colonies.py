"""Colonies as learners, on models that know nothing of them."""

import math
from pathlib import Path

import numpy as np
import pytest

import learners
import sim
from examples import makespan, quadratic_assignment, transportation
from learners import AntColony
from learners.colonies.rules import RULES

SMALL = transportation.assignment(5)


def train(model, colony, episodes, **options):
    return sim.train(model, colony, discount_rate=0, until=math.inf, episodes=episodes, **options)


def costs(model, policy):
    return sim.run(model, policy, until=math.inf, replications=2, log=False).summary["cost"].tolist()


def guessing(env, word=(2, 0, 0, 1, 2, 1), offset=0.0):
    """The state never changes, and nothing is paid until the end."""

    def guess(agent):
        wrong = sum(agent.decide(0) != letter for letter in word)
        yield env.timeout(1)
        env.cost.charge(wrong + offset)

    env.process(guess(env.agent("guesser", states=1, actions=3)))


@pytest.mark.parametrize("rule", [AntColony, *RULES.values()])
def test_every_rule_learns_and_its_policy_replays_the_best(rule):
    trained = train(SMALL, rule(ants=5, greed=0.1, heuristic=lambda state: 1 / (1 + SMALL.costs[state])), 250)
    assert costs(SMALL, trained.policy) == [trained.curve["cost"].min()] * 2
    assert trained.curve["cost"].min() == pytest.approx(SMALL.optimum(), rel=0.05)
    assert trained.curve["cost"][-80:].mean() < trained.curve["cost"][:10].mean()


@pytest.mark.parametrize("offset", [0.0, -3.0, -100.0])
@pytest.mark.parametrize("rule", [AntColony, learners.MaxMin])
def test_a_state_may_recur_and_a_cost_may_be_zero_or_negative(rule, offset):
    def model(env):
        guessing(env, offset=offset)

    assert costs(model, train(model, rule(ants=5), 250).policy) == [offset] * 2


@pytest.mark.parametrize(
    ("model", "optimum", "episodes"),
    [
        (transportation.assignment(10), transportation.assignment(10).optimum(), 1000),
        (quadratic_assignment.offices(10), quadratic_assignment.offices(10).scipy(30), 1200),
    ],
)
def test_learned_trails_halve_the_gap_that_level_ones_leave(model, optimum, episodes):
    learned, level = (train(model, AntColony(alpha=alpha), episodes).curve["cost"].min() for alpha in (1, 0))
    assert learned - optimum < (level - optimum) / 2


def test_candidates_that_are_all_chosen_in_the_end_are_still_told_apart(tmp_path):
    shop = makespan.random_shop(6, 4)
    trained = train(shop, AntColony(), 500)
    assert trained.curve["cost"][-50:].mean() < 0.9 * trained.curve["cost"][:50].mean()
    trained.policy.save(tmp_path / "policy.npz")
    assert costs(shop, learners.load(tmp_path / "policy.npz")) == [trained.curve["cost"].min()] * 2
    assert trained.curve["cost"].min() <= min(costs(shop, rule)[0] for rule in makespan.RULES.values())


def test_a_stored_policy_still_replays():
    assert costs(guessing, learners.load(Path(__file__).parents[1] / "formats/2/colony.npz")) == [0, 0]


@pytest.mark.parametrize("greed", [0.0, 0.6])
def test_choices_follow_equations_9_1_and_9_2(greed):
    colony, rng = AntColony(heuristic=lambda state: [1, 9, 2, 3], greed=greed), np.random.default_rng(0)
    colony.start(sim.Space(states=1, actions=4), rng)
    drawn = [colony.explore((0,), np.array([True, False, True, True]), rng) for _ in range(3000)]
    expected = (1 - greed) * np.array([1, 0, 4, 9]) / 14 + greed * np.array([0, 0, 0, 1])
    assert np.bincount(drawn) / 3000 == pytest.approx(expected, abs=0.025)


@pytest.mark.parametrize("rule", [AntColony, learners.AntQ, learners.ImprovedMaxMin])
def test_a_resumed_training_is_the_unbroken_one(rule, tmp_path, monkeypatch):
    def interrupt(done):
        if done == 13:
            raise KeyboardInterrupt

    monkeypatch.setattr("sim.running.training.checkpoint.Checkpoint.is_due", lambda self: True)
    with pytest.raises(sim.Interrupted):
        train(SMALL, rule(ants=5), 30, checkpoint=tmp_path / "saved.npz", progress=interrupt)
    resumed, unbroken = rule(ants=5), rule(ants=5)
    assert train(SMALL, resumed, 30, checkpoint=tmp_path / "saved.npz").curve.equals(train(SMALL, unbroken, 30).curve)
    assert (resumed.levels == unbroken.levels).all()


def test_the_engine_changes_nothing():
    on_simpy, compiled = (train(guessing, AntColony(ants=4), 12, engine=engine) for engine in ("simpy", "compiled"))
    assert on_simpy.curve.equals(compiled.curve)


class Negative(learners.Colony):
    def reinforce(self):
        self.levels[0] = -1


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: AntColony(heuristic=lambda state: [1, 2]), "must give 5 numbers"),
        (lambda: AntColony(heuristic=lambda state: -SMALL.costs[state]), "at least 0"),
        (lambda: AntColony(heuristic=SMALL.costs), "must be a function"),
        (lambda: AntColony(ants=1), "at least 2"),
        (learners.Colony, "write its reinforce"),
        (Negative, "reinforce must leave"),
    ],
)
def test_mistakes_are_named(make, message):
    with pytest.raises(sim.SojournError, match=message):
        train(SMALL, make(), 30)


@pytest.mark.parametrize("saved", [False, True])
def test_an_episode_that_is_cut_short_leaves_no_mark_on_the_next(saved, tmp_path):
    def model(env):
        def guess(agent):
            for letter in (1, 0, 0, 1, 1):
                env.cost.charge(agent.decide(0) != letter)
                yield env.timeout(1)

        env.process(guess(env.agent("guesser", states=1, actions=2)))

    policy = colony = AntColony(ants=5)
    train(model, colony, 150).policy.save(tmp_path / "policy.npz")
    if saved:
        policy = learners.load(tmp_path / "policy.npz")
    assert sim.run(model, policy, until=1.5, replications=4).summary["cost"].tolist() == [0] * 4
    assert costs(model, policy) == [0, 0]
