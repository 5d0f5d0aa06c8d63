"""What pages say."""

import base64
import html
import itertools
import math
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import analysis
import learners
import sim
from analysis.plots.drawing import off_screen, short_names
from examples.staffing import cap_queue, centre, take_all


def read(path):
    """Its opening sentences, and all its words, with those of its pictures."""
    page = re.sub(r"<(script|style)>.*?</\1>", "", path.read_text(), flags=re.DOTALL)
    pictures = "".join(base64.b64decode(text).decode() for text in re.findall(r'svg\+xml;base64,([^"]+)', page))
    words = html.unescape(re.sub(r"<[^>]*>", " ", page + pictures))
    assert not re.search(r"\b(inf|nan)\b", words, re.IGNORECASE)
    return html.unescape(re.search(r'class="answer">(.*?)</p>', page)[1]), words


def noisy(env, shift=0.0, slope=0.0):
    assert shift != 9 or env.replication < 4
    env.cost.charge(
        100 + shift + min(slope, 99) + 10 * env.stream("shared").normal() + env.stream("own", int(10 * shift)).normal()
    )
    env.tally("served", shift)


@pytest.mark.parametrize(("shifts", "verdict"), [([50, 3, 0], "is real"), ([50, 0.1, 0], "may be chance")])
def test_the_lead_is_over_the_runner_up_and_is_paired(tmp_path, shifts, verdict):
    result = sim.experiment(noisy, grid={"shift": shifts}, until=math.inf, replications=10, out=tmp_path)
    costs = result.summary.pivot(index="replication", columns="shift", values="cost")
    best, second = costs.mean().sort_values().index[:2]
    p_value = stats.ttest_rel(costs[best], costs[second]).pvalue
    answer, _ = read(analysis.report(result, units={"cost": "euros"}))
    assert answer.startswith(f"The best is “shift = {best:g}”") and f"runner-up, “shift = {second:g}”" in answer
    assert f"{sim.mean_interval(costs[second] - costs[best])} euros" in answer and f"that lead {verdict}" in answer
    assert ("p < 0.001" if p_value < 0.001 else f"p = {p_value:.3f}") in answer
    assert read(analysis.report(result, maximise="served"))[0].startswith("The best is “shift = 50”")


def test_a_grid_with_failures(tmp_path):
    grid = {"shift": [1, 2, 3, 4, 5, 9], "slope": [0, 1, 2, 3, 4, math.inf]}
    with pytest.warns(UserWarning, match="failed"):
        sim.experiment(noisy, grid=grid, until=1, replications=6, out=tmp_path)
    answer, words = read(analysis.report(tmp_path))
    assert "cost against shift and slope" in words and "Means over 4 to 6 replications" in words
    assert "replications failed" in answer


def test_many_combinations_keep_their_levels(tmp_path):
    policies, grid = {"all": take_all, "cap": cap_queue}, {"staff": range(3, 9)}
    result = sim.experiment(centre, policies, grid=grid, until=4, replications=2, log=True, out=tmp_path)
    words = read(analysis.report(result))[1]
    assert "Means over the replications" in words and words.count("cap, staff = 8") >= 2


def test_a_training_with_two_agents(tmp_path):
    def rounds(env, gate, tap):
        while True:
            inside = int(env.stream("inside").integers(6))
            env.cost.charge(inside if gate.decide(inside) else 2.5)
            env.cost.charge(tap.decide((inside % 2, inside % 3)))
            yield env.timeout(1)

    def model(env):
        gate = env.agent("gate", states={"inside": 9}, actions=["turn away", "admit"])
        env.process(rounds(env, gate, env.agent("tap", states={"odd": 2, "third": 3}, actions=3)))

    students = {"gate": learners.QLearning(), "tap": learners.QLearning()}
    trained = sim.train(model, students, discount_rate=3, until=60, episodes=40, engine="simpy", out=tmp_path)
    answer, words = read(analysis.report(tmp_path))
    first, last = trained.curve.cost[:5].mean(), trained.curve.cost[-5:].mean()
    assert f"fell from {first:.4g} to {last:.4g}" in answer
    assert "“admit” where inside is 0 to 2 and “turn away” where inside is 3 to 5" in answer
    assert "leaves out the states that were seldom" in answer
    assert all(text in words for text in ("inside ≥ 3", "seldom or never met", "Policy of tap", "third"))


def test_a_study_on_one_page(tmp_path):
    common = {"until": 1, "engine": "simpy"}
    best = sim.optimise(noisy, over={"shift": [0, 20, 40]}, replications=90, out=tmp_path / "a", **common)
    inputs = sim.sensitivity(
        noisy, over={"shift": (0, 5), "slope": (0, 30)}, replications=3, out=tmp_path / "b", **common
    )
    fits = analysis.fit(np.random.default_rng(0).exponential(2, 300), among=["expon", "norm"], out=tmp_path / "c")
    answer, words = read(analysis.report([best, inputs, fits]))
    assert re.search(r"best design is shift=0.*runner-up, shift = 20, by (19|20|21)\b.*is real", answer)
    assert all(text in words for text in ("slope moves it most, by 30", "Tornado", "runner-up, norm", "Quantiles"))


@given(st.lists(st.text("ab ,/", max_size=8), unique=True, max_size=8), st.text("xy ", min_size=60, max_size=90))
def test_long_names_stay_apart(middles, padding):
    short = short_names([f"{padding}<{middle}>{padding}" for middle in middles], 30, 1)
    assert len(set(short)) == len(middles) and all(len(name) <= 33 for name in short)


def test_failing_the_hardest_replications_does_not_win(tmp_path):
    def model(env, extra):
        assert not extra or env.replication < 3
        env.cost.charge(10.1 * env.replication + extra)

    with pytest.warns(UserWarning, match="failed"):
        result = sim.experiment(model, grid={"extra": [0.3, 0]}, until=1, replications=6, out=tmp_path)
    answer, _ = read(analysis.report(result))
    assert answer.startswith("The best is “extra = 0”") and "rests on those that they share" in answer
    assert "runner-up, “extra = 0.3”, by 0.3 (" in answer and "paired over 3 replications" in answer


def test_the_animation_says_whether_the_random_numbers_are_shared(tmp_path):
    options = {"until": 4, "replications": 1, "log": True, "common_random_numbers": False}
    result = sim.experiment(centre, take_all, grid={"staff": [3, 4]}, out=tmp_path, **options)
    assert "Each has its own random numbers" in read(analysis.report(result))[1]


def test_long_names_hide_nothing_in_a_picture():
    doctor, scan = "Doctor in the consulting rooms of the east wing", "X-RAY AND CT, WEST WING"
    queue = f"queue for {doctor}"
    pairs = [("(start)", queue), (queue, doctor), (queue, "(end)"), (doctor, "(end)"), (doctor, scan), (scan, queue)]
    arrows = pd.DataFrame(pairs, columns=["source", "target"]).assign(count=12_345, mean_time=1.23)
    with off_screen():
        paths, bars = analysis.plot_process_map(arrows, "minutes"), analysis.new_axes()
    bars.set(xlabel=f"{doctor} " * 3, ylabel=f"mean wait in the {queue} (min)")
    for ax in paths, bars:
        analysis.View("", ax).section()
        ax.figure.draw_without_rendering()
    boxes = [text.get_window_extent() for text in paths.texts]
    assert not any(one.overlaps(other) for one, other in itertools.combinations(boxes, 2))
    for label in bars.xaxis.label, bars.yaxis.label:
        assert all(bars.figure.bbox.contains(*corner) for corner in label.get_window_extent().corners())
    assert bars.get_ylabel().endswith("(min)")


def test_a_queue_has_no_band_below_zero():
    steps = pd.DataFrame({"replication": [0, 0, 1, 1], "time": [0.0, 1, 0, 2], "level": [0, 5, 0, 1]})
    with off_screen():
        heights = analysis.plot_levels(steps, until=3).collections[0].get_paths()[0].vertices[:, 1]
    assert heights.min() == 0 and heights.max() > 5
