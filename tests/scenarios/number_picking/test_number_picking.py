import dataclasses
import json
import math

import numpy as np
import pytest
from scipy import integrate, stats

import sim
from learners import LSPI
from scenarios.number_picking import study
from scenarios.number_picking.exploration import Linger
from scenarios.number_picking.features import GridFeatures, PaperFeatures
from scenarios.number_picking.model import NumberPicking, Source
from scenarios.number_picking.reference import (
    FixedThreshold,
    beats_threshold,
    best_fixed,
    fixed_threshold_score,
    waiting_value,
)


def test_a_source_keeps_its_statistics():
    source = Source(np.random.default_rng(1))
    numbers = np.array([source.draw() for _ in range(20)])
    assert (source.mean, source.deviation) == pytest.approx((numbers.mean(), numbers.std()))
    assert (source.count, source.highest) == (20, numbers.max())


@pytest.mark.parametrize("features", [PaperFeatures(), GridFeatures()], ids=["paper", "grid"])
def test_learners_see_no_secrets(features):
    source, seen = Source(np.random.default_rng(1)), np.zeros(features.size)
    source.draw()
    del source.true_mean, source.true_deviation, source.stream
    features.describe(source, seen)
    assert seen.min() >= 0 and seen.sum() > 0.99


def test_the_last_number_must_be_taken_and_sources_do_not_depend_on_the_policy():
    def taken(threshold, length):
        model = NumberPicking(FixedThreshold(threshold), sources=30, length=length, discount=0.9)
        runs = sim.run(model, beats_threshold, until=math.inf)
        assert runs.summary.score[0] == pytest.approx((runs.events.value * 0.9 ** (runs.events["count"] - 1)).mean())
        return runs.events

    never, sometimes = taken(99, 4), taken(0.5, 4)
    late = sometimes["count"] == 4
    assert (never["count"] == 4).all() and 0 < late.sum() < 30
    assert sometimes.value[late].equals(never.value[late])


@pytest.mark.parametrize(("discount", "score"), [(0.95, 0.6313), (0.98, 0.6687), (0.99, 0.6956)])
def test_best_fixed_threshold(discount, score):
    assert fixed_threshold_score(best_fixed(discount).threshold, discount) == pytest.approx(score, abs=0.001)


def test_the_value_of_waiting_solves_bellmans_equation():
    value = waiting_value(0.4, 0.3, 0.98)
    best, _ = integrate.quad(lambda x: max(x, value) * stats.norm.pdf(x, 0.4, 0.3), -3, 4, points=[value])
    assert value == pytest.approx(0.98 * best)


@pytest.mark.parametrize(("name", "published"), [("first", 0.5), ("bayes", 0.7592), ("known", 0.8113)])
def test_references(name, published):
    score = study.fresh_score(*study.resolve(name), 50_001)
    assert abs(score.mean - published) < 1.5 * score.half_width < 0.006


def test_the_papers_method_overfits_but_beats_every_fixed_threshold():
    picker = study.train("asa")
    fresh = study.fresh_score(picker.model, picker.trained.policy, 20_000)
    assert picker.training_score == picker.trained.curve.score.max()
    assert fresh.mean - fresh.half_width > 0.7 and picker.training_score > fresh.mean + fresh.half_width


def test_least_squares_comes_close_to_bayes_on_the_same_sources():
    model = NumberPicking(GridFeatures(), 3000)
    settings = {"discount_rate": model.discount_rate, "until": math.inf}
    policy = sim.train(model, LSPI(exploration=Linger()), episodes=16, engine="compiled", **settings).policy
    learned, bayes = study.fresh_score(model, policy, 30_000), study.fresh_score(*study.resolve("bayes"), 30_000)
    assert learned.mean == pytest.approx(bayes.mean, abs=0.003)
    small = dataclasses.replace(model, sources=20)
    curves = [
        sim.train(small, LSPI(exploration=Linger()), episodes=3, engine=e, **settings).curve
        for e in ("simpy", "compiled")
    ]
    assert curves[0].equals(curves[1])


def test_engines_agree():
    model = NumberPicking(PaperFeatures(), 20)
    runs = sim.check(model, study.train("asa", seed=1).trained.policy, until=math.inf)
    assert len(runs.events) == 20 < len(runs.decisions)


def test_train_saves_what_run_scores(sojourn, tmp_path):
    trained = json.loads(sojourn("numbers train --learner q --step 0.002 --fresh 5000 --seed 3 --out q --json"))
    assert 0.68 < trained["fresh_score"] < 0.77 and trained["training_score"] != trained["fresh_score"]
    assert json.loads((tmp_path / "q/training.json").read_text())["training_score"] == trained["training_score"]
    again = json.loads(sojourn("numbers run --policy q --fresh 5000 --seed 3 --json"))
    assert again["fresh_score"] == pytest.approx(trained["fresh_score"])


def test_compare(sojourn, monkeypatch):
    monkeypatch.setattr(study, "PASSES", 10)
    lines = sojourn("numbers compare --sets 2 --fresh 100").splitlines()
    assert [line.split("  ")[0] for line in lines[1:5]] == ["asa", "q 0.002", "q 0.005", "q 0.02"]
    assert lines[2].endswith("of 2")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train --discount 1", "between 0 and 1"),
        ("train --step 0.1", "--learner q"),
        ("train --learner q --step -1", "step must be"),
        ("run --policy oracle", "first, fixed, bayes, known"),
        ("run --policy bayes --discount 0", "between 0 and 1"),
    ],
)
def test_bad_input(sojourn, command, message):
    assert message in sojourn(f"numbers {command}", fails=True)
