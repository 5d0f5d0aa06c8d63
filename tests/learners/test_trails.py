import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sim
from learners.colonies.edges import twins_of
from learners.colonies.kernels import new_dice, roll
from learners.colonies.rules import RULES
from learners.colonies.trails import NO_EDGE, Manner, choose, cross, deposit, new_trails, rescale, set_appeal

# From node 0 to node 3: straight there in 5, by node 1 in 2, or by node 2 in 4.
TAIL, HEAD = np.array([0, 0, 0, 1, 1, 2]), np.array([1, 2, 3, 0, 3, 3])
LENGTH = np.array([1.0, 2.0, 5.0, 1.0, 1.0, 2.0])
SHORT, LONG = np.array([0, 4]), np.array([1, 5])


def diamond(alpha=1):
    return new_trails(4, TAIL, HEAD, 1 / LENGTH, twins_of(TAIL, HEAD), alpha)


def dice(seed=0):
    return new_dice(np.random.default_rng(seed))


def test_dice_are_numpys_sfc64():
    generator = np.random.SFC64(5)
    state = generator.state["state"]["state"].copy()
    assert [roll(state) for _ in range(100)] == list(np.random.Generator(generator).random(100))


@pytest.mark.parametrize("greed", [0.0, 0.6, 1.0])
def test_choices_follow_equations_9_1_and_9_2(greed):
    trails, state = diamond(alpha=2), dice()
    deposit(trails, np.array([2]), 1.0, 2.0)
    drawn = [choose(trails, 0, np.array([False, False, True, False]), greed, state) for _ in range(10_000)]
    weights = np.array([1.0, 0.0, 3**2 / 5])
    expected = (1 - greed) * weights / weights.sum() + greed * np.array([0, 0, 1])
    assert np.bincount(drawn, minlength=3) / 10_000 == pytest.approx(expected, abs=0.015)


@pytest.mark.parametrize("greed", [0.0, 1.0])
def test_no_ant_takes_a_closed_edge(greed):
    trails = diamond()
    set_appeal(trails, 5, 0.0)
    assert choose(trails, 2, np.zeros(4, bool), greed, dice()) == NO_EDGE


@given(st.lists(st.tuples(st.integers(0, 5), st.floats(0.1, 1), st.floats(0, 9)), max_size=12))
def test_greed_finds_the_heaviest_edge_and_twins_stay_equal(changes):
    trails = diamond()
    for edge, keep, amount in changes:
        if amount > 6:
            rescale(trails, keep, 0.5, 4.0)
        deposit(trails, np.array([edge, NO_EDGE]), keep, amount)
    assert trails.level[0] == trails.level[3]
    assert list(trails.weight) == list(trails.level * trails.appeal)
    assert trails.weight[choose(trails, 0, np.zeros(4, bool), 1.0, dice())] == trails.weight[:3].max()
    assert list(trails.ranked[trails.rank]) == list(range(6))


def test_crossing_wears_a_trail_toward_rest_and_what_lies_ahead():
    trails = diamond()
    deposit(trails, np.array([4]), 0.0, 6.0)
    cross(trails, 0, np.array([True, True, False, False]), Manner(0.0, 0.1, 0.5, 0.3))
    assert trails.level[0] == pytest.approx(0.9 + 0.1 * (0.5 + 0.3 * 6))


@pytest.mark.parametrize(
    ("name", "short", "long", "unused"),
    [
        ("as", 0.8 + 1 / 2, 0.8 + 1 / 4, 0.8),
        ("acs", 0.8 + 0.2 / 2, 1, 1),
        ("antq", 0.8 + 0.2 * 10 / 2, 1, 1),
        ("mmas", 0.8 + 1 / 2, 0.8, 0.8),
        ("immas", 0.8 + 1 / 2, 0.8, 0.8),
    ],
)
def test_one_update_is_the_reports(name, short, long, unused):
    trails = diamond()
    learner = RULES[name](evaporation=0.2, initial_trail=1)
    learner.lay(trails, 4, 2)
    learner.observe_path(LONG, 4.0)
    learner.observe_path(SHORT, 2.0)
    learner.update()
    assert trails.level == pytest.approx([short, long, unused, short, short, long])


def test_max_min_keeps_to_its_bounds_and_then_starts_again():
    trails = diamond()
    learner = RULES["mmas"](patience=200)
    learner.lay(trails, 4, 2)
    levels = []
    for _ in range(201):
        learner.observe_path(SHORT, 2.0)
        learner.update()
        levels.append((trails.level.min(), trails.level.max()))
    assert levels[-2] == pytest.approx((5 / 4, 5))
    assert levels[-1] == pytest.approx((5, 5))


def forage(env, learner, state):
    barred, path = np.zeros(4, dtype=bool), np.zeros(4, dtype=np.int64)
    for _ in range(60):
        for _ in range(learner.ants):
            barred.fill(False)
            node, steps, length = 0, 0, 0.0
            while node != 3:
                barred[node] = True
                edge = choose(learner.trails, node, barred, learner.manner.greed, state)
                cross(learner.trails, edge, barred, learner.manner)
                path[steps], node = edge, learner.trails.head[edge]
                steps, length = steps + 1, length + LENGTH[edge]
            yield env.timeout(length)
            learner.observe_path(path[:steps], length)
        learner.update()
    env.tally("best", learner.best.length)
    env.tally("lead", learner.trails.level[0] / learner.trails.level[1])


@pytest.mark.parametrize("name", RULES)
def test_every_colony_learns_a_path_that_is_no_tour(name):
    def model(env):
        learner = RULES[name]()
        learner.lay(new_trails(4, TAIL, HEAD, np.ones(6)), 4, 2)
        env.process(forage(env, learner, new_dice(env.stream("ants"))))

    summary = sim.check(model, until=math.inf).rows[0]
    assert summary["best"] == 2
    assert summary["lead"] > 1.2


@pytest.mark.parametrize("settings", [{"greed": 2}, {"evaporation": 0}, {"ants": 0}, {"colour": 1}, {"beta": math.nan}])
def test_bad_settings_are_refused(settings):
    with pytest.raises(sim.InputError, match=next(iter(settings))):
        RULES["acs"](**settings)
