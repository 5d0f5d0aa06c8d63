import dataclasses
import json
import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import learners
import sim


def newsvendor(env, stock=0, scale=1.0):
    demand = env.stream("demand").poisson(20, 50)
    env.cost.charge(scale * ((stock - demand).clip(0) + 4 * (demand - stock).clip(0)).mean())
    env.tally("met", (demand <= stock).mean())
    env.tally("stocked", stock)


def bowl(env, x, whole, colour):
    own_noise = env.stream("own", hash((x, whole)) % 10**9).normal(0, 0.02)
    shade = {"red": 1.0, "green": 0.0, "blue": 0.5}[colour]
    env.cost.charge(10 * (x - 0.3) ** 2 + (whole - 17) ** 2 / 4 + shade + env.stream("shared").normal() + own_noise)


def test_it_finds_the_newsvendors_fractile_and_confirms_it_on_fresh_replications():
    result = sim.optimise(newsvendor, over={"stock": range(40)}, until=1)
    assert result.best == {"stock": stats.poisson.ppf(0.8, 20)}
    assert result.settled and result.feasible and result.replications < 600
    exact = stats.poisson(20).expect(lambda demand: (24 - demand).clip(0) + 4 * (demand - 24).clip(0))
    assert result.intervals["cost"].mean == pytest.approx(exact, abs=1.5 * result.intervals["cost"].half_width)
    fresh = result.summary.query("fresh and stock == 24")
    assert not {*fresh.replication} & {*result.summary.query("not fresh").replication}
    again = sim.run(result.model, until=1, replications=range(fresh.replication.min(), fresh.replication.max() + 1))
    assert again.summary.cost.mean() == pytest.approx(result.intervals["cost"].mean)
    assert result.designs.set_index("stock").replications[[0, 39]].max() <= 5
    assert "The best design is stock=24" in str(result)


def test_the_cheapest_that_meets_a_limit_and_the_best_that_a_limit_allows():
    cheapest = sim.optimise(
        newsvendor, over={"stock": range(40)}, minimise="stock", subject_to={"met": (0.9, None)}, until=1
    )
    assert cheapest.best == {"stock": stats.poisson.ppf(0.9, 20)} and not cheapest.ties
    assert "is stock=26, with met 0.9" in str(cheapest) and "stock_logged" not in str(cheapest)
    assert cheapest.designs.set_index("stock").status[[25, 27]].tolist() == ["breaks a limit", "worse"]
    most = sim.optimise(newsvendor, over={"stock": range(40)}, maximise="met", subject_to={"stocked": (0, 22)}, until=1)
    assert most.best == {"stock": 22}
    assert most.intervals["met"].mean == pytest.approx(stats.poisson.cdf(22, 20), abs=0.04)


def test_limits_that_nothing_meets_give_the_nearest_and_say_so():
    with pytest.warns(UserWarning, match=r"No design .* meets the limits.*stock=14.*met 0\.\d+ .*at least 0\.9"):
        result = sim.optimise(newsvendor, over={"stock": range(15)}, subject_to={"met": (0.9, None)}, until=1)
    assert not result.feasible and result.best == {"stock": 14}


def test_it_searches_reals_integers_and_choices_together():
    over = {"x": (-1, 1), "whole": range(50), "colour": ["red", "green", "blue"]}
    result = sim.optimise(bowl, over=over, until=1, replications=500)
    assert result.best == {"x": pytest.approx(0.3, abs=0.08), "whole": 17, "colour": "green"}
    assert type(result.best["whole"]) is int and result.replications <= 500


def test_one_of_our_optimisers_can_do_the_searching():
    over = {"x": (-1, 1), "whole": range(50), "colour": ["green"]}
    result = sim.optimise(bowl, over=over, until=1, replications=600, optimiser=learners.CMAES())
    assert result.best == {"x": pytest.approx(0.3, abs=0.1), "whole": 17, "colour": "green"}


def test_a_few_replications_without_a_rare_event_do_not_show_that_it_is_rare_enough():
    def dam(env, height):
        env.cost.charge(height)
        env.tally("floods", env.stream("rain").random() < [0.5, 0.08, 0.001][height])

    for seed in range(5):
        result = sim.optimise(dam, over={"height": range(3)}, subject_to={"floods": (None, 0.03)}, until=1, seed=seed)
        assert result.best == {"height": 2}


def test_a_leader_that_was_lucky_in_the_race_is_raced_again():
    def luck(env, staff):
        env.cost.charge(staff)
        env.tally("wait", env.stream("noise").normal(0 if env.replication < 10 else 3.2 - staff, 1))

    assert sim.optimise(luck, over={"staff": [2, 3]}, subject_to={"wait": (None, 1)}, until=1).best == {"staff": 3}


def test_a_list_of_ranges_under_a_limit():
    def shifts(env, staff):
        env.cost.charge(sum(staff))
        shortfall = sum(need / count for need, count in zip((1, 4, 9, 16), staff, strict=True))
        env.tally("wait", shortfall + env.stream("noise").normal(0, 0.01))

    # By Lagrange, staff in proportion to the roots of the needs: 3, 6, 9 and 12 give 10/3.
    result = sim.optimise(shifts, over={"staff": [range(1, 25)] * 4}, subject_to={"wait": (None, 3.345)}, until=1)
    assert result.best == {"staff": [3, 6, 9, 12]}
    assert result.factors == ["staff_0", "staff_1", "staff_2", "staff_3"]


def test_many_switches_are_searched_and_arrays_are_choices():
    def switches(env, **on):
        env.cost.charge(sum(on[f"x{place}"] != place % 2 for place in range(10)) + env.stream("noise").random())

    result = sim.optimise(switches, over={f"x{place}": [False, True] for place in range(10)}, until=1, replications=400)
    assert list(result.best.values()) == [False, True] * 5
    plans = [np.array([3, 4]), np.array([1, 2])]
    assert sim.optimise(lambda env, x: env.cost.charge(x.sum()), over={"x": plans}, until=1).best["x"] is plans[1]


def test_designs_that_are_alike_are_ties():
    result = sim.optimise(lambda env, x: newsvendor(env, 24 if x > 2 else 0), over={"x": range(6)}, until=1)
    assert sorted(design["x"] for design in [result.best, *result.ties]) == [3, 4, 5]
    assert result.settled and result.replications < 300


def buyer(env):
    env.process(buy(env, env.agent("buyer", states=1, actions=40)))


def buy(env, agent):
    yield env.timeout(0.5)
    env.cost.charge(abs(agent.decide(0) - 7) + env.stream("noise").random())


def rule(state, level=0):
    return level


def factory(level):
    return lambda state: level


@dataclasses.dataclass
class Rule:
    level: int = 0

    def act(self, state, allowed):
        return self.level


@pytest.mark.parametrize("policy", [rule, factory, Rule, Rule(), {"buyer": rule}])
def test_it_tunes_a_rule_in_any_form(policy):
    result = sim.optimise(buyer, policy, over={"level": range(5, 10)}, until=1)
    assert result.best == {"level": 7}
    assert sim.run(result.model, result.policy, until=1).summary.cost[0] < 1


def test_it_chooses_among_policies():
    rules = [factory(level) for level in range(5, 10)]
    assert sim.optimise(buyer, over={"policy": rules}, until=1).best == {"policy": rules[2]}


def test_designs_that_raise_are_set_aside_and_where_keeps_them_out():
    def fragile(env, stock):
        newsvendor(env, stock, 1 / (stock != 24))

    with pytest.warns(UserWarning, match=r"1 of 10 designs failed.*stock=24.*ZeroDivisionError"):
        result = sim.optimise(fragile, over={"stock": range(20, 30)}, until=1)
    assert result.best == {"stock": 23} and result.failures.stock.tolist() == [24]
    assert sim.optimise(fragile, over={"stock": range(20, 30)}, where=lambda stock: stock > 24, until=1).best == {
        "stock": 25
    }


def test_it_goes_on_from_a_folder_with_the_same_result(tmp_path):
    call = {"over": {"x": (-1, 1), "whole": range(50), "colour": ["red", "green"]}, "until": 1, "replications": 200}
    whole, counts = sim.optimise(bowl, **call), []

    def stop(done):
        if done > 120:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        sim.optimise(bowl, out=tmp_path, progress=stop, **call)
    resumed = sim.optimise(bowl, out=tmp_path, progress=counts.append, **call)
    assert min(counts) > 120
    saved = sim.Optimisation.read(tmp_path)
    assert whole.best == resumed.best == saved.best and str(whole) == str(saved)
    pd.testing.assert_frame_equal(whole.summary, resumed.summary)
    json.loads((tmp_path / "optimisation.json").read_text(), parse_constant=pytest.fail)
    with pytest.raises(sim.InputError, match=r"holds a study with until 1\.0, not 2\.0"):
        sim.optimise(bowl, out=tmp_path, **call | {"until": 2})


def test_workers_change_nothing():
    def model(env, x):
        env.cost.charge(x + env.stream("noise", x).normal())

    alone, shared = (sim.optimise(model, over={"x": [0, 1, 9]}, until=1, workers=x) for x in (1, 2))
    pd.testing.assert_frame_equal(alone.summary, shared.summary)


def test_a_budget_too_small_to_try_everything_is_owned_up_to():
    result = sim.optimise(newsvendor, over={"stock": {str(x): x for x in range(99)}}, until=1, replications=50)
    assert result.replications <= 50 and not result.settled and "Another 54 were never tried" in str(result)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"over": {}}, "over must give"),
        ({"over": {"stock": []}}, "'stock' has no values"),
        ({"over": {"stock": range(5, 1)}}, "'stock' has no values"),
        ({"over": {"stock": (3, 1)}}, "low first"),
        ({"over": {"stock": (0, math.inf)}}, "finite"),
        ({"over": {"stock": 3}}, "needs a range"),
        ({"over": {"stok": [1, 2]}}, "the model does not take the keyword 'stok'"),
        ({"minimise": "costs"}, "no column 'costs', only"),
        ({"subject_to": {"mett": (0, 1)}}, "no column 'mett'"),
        ({"subject_to": {"met": 0.8}}, r"must be \(low, high\)"),
        ({"subject_to": {"met": (1, 0)}}, "low limit first"),
        ({"where": lambda stock: False}, "allows none"),
        ({"where": lambda level: True}, "where must take keywords of over"),
        ({"optimiser": "cma"}, "an optimiser is an object"),
        ({"over": {"status": [1]}}, "cannot be called 'status'"),
        ({"seconds": 0}, "seconds must be"),
        ({"minimise": "met", "maximise": "met"}, "not both"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(sim.InputError, match=message):
        sim.optimise(newsvendor, **{"over": {"stock": [1, 2]}, "until": 1} | arguments)


def test_copies_of_a_pair_are_a_list_of_reals_and_different_pairs_are_choices():
    def model(env, point):
        env.cost.charge(math.dist(point, (0.3, 0.6)) ** 2)

    found = sim.optimise(model, over={"point": [(0, 1)] * 2}, until=1, replications=80).best["point"]
    assert found == pytest.approx([0.3, 0.6], abs=0.1)
    assert sim.optimise(model, over={"point": [(1, 0), (0, 1)]}, until=1).best == {"point": (0, 1)}


def test_it_says_when_the_objective_tells_no_design_from_another():
    result = sim.optimise(lambda env, x: env.tally("profit", x), over={"x": range(3)}, until=1, replications=30)
    assert "cost was the same for every design" in result.verdict() and "wider" not in result.verdict()
