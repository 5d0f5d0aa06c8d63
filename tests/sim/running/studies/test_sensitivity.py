import functools
import math

import numpy as np
import pandas as pd
import pytest

import analysis
import sim


def linear(env, a=1.0, b=3, kind="x", unused=0.0):
    env.cost.charge(2 * a - 10 * b + {"x": 0, "y": 7, "z": -1}[kind] + env.stream("noise").normal())


OVER = {"a": (0, 4), "b": range(1, 9), "kind": ["x", "y", "z"], "unused": (1, 2)}


def test_one_at_a_time_gives_the_slopes_whatever_the_noise(tmp_path):
    result = sim.sensitivity(linear, over=OVER, until=1, replications=5, out=tmp_path)
    table = result.table.set_index("input")
    assert table.swing.to_dict() == pytest.approx({"b": 70, "a": 8, "kind": 8, "unused": 0})
    assert table.index[0] == "b" and table.loc["kind", ["low", "high"]].tolist() == ["z", "y"]
    assert table.at_low["b"] - result.mean.mean == pytest.approx(20) and table.at_low_half_width.max() < 1e-9
    assert "At a=1, b=3, kind=x, unused=1.5" in str(result)
    saved = sim.Sensitivity.read(tmp_path)
    pd.testing.assert_frame_equal(saved.table, result.table)
    bars = analysis.plot_sensitivity(saved).containers
    assert [bar.patches[0].get_width() for bar in bars[1::2]] == pytest.approx([20, -50])
    assert "b=5" in str(sim.sensitivity(linear, over=OVER, base={"b": 5}, until=1, replications=1))


def test_sobol_indices_of_ishigamis_function_under_noise():
    def ishigami(env, x, y, z):
        env.cost.charge(math.sin(x) * (1 + 0.1 * z**4) + 7 * math.sin(y) ** 2 + env.stream("noise").normal(0, 3))

    result = sim.sensitivity(ishigami, over=dict.fromkeys("xyz", (-math.pi, math.pi)), method="sobol", until=1)
    table = result.table.set_index("input").sort_index()
    assert (np.abs(table.first_order - [0.314, 0.442, 0]) <= table.first_order_half_width).all()
    assert (np.abs(table.total - [0.558, 0.442, 0.244]) <= table.total_half_width).all()
    assert table.total_half_width.max() < 0.3 and result.facts["noise"] == pytest.approx(4.5 / 18.3, abs=0.08)
    assert len(analysis.plot_sensitivity(result).patches) == 6


def test_sobol_with_one_input_or_no_effect():
    def plain(env, a=0, b=0):
        env.cost.charge(a)

    call = {"method": "sobol", "samples": 32, "replications": 1, "until": 1}
    assert sim.sensitivity(plain, over={"a": range(9)}, **call).table.total[0] > 0.8
    assert "No input changes it" in str(sim.sensitivity(plain, over={"b": range(9)}, **call))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"method": "morris"}, "method must be"),
        ({"method": "sobol", "samples": 100}, "power of 2, such as 128"),
        ({"measure": "costs"}, "no column 'costs'"),
        ({"base": {"b": 20}}, "base of 'b' must be one of its values"),
        ({"base": {"c": 20}}, "base has 'c'"),
        ({"over": {"kind": ["x", "w"]}}, r"every design is needed.*kind=w.*KeyError"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(sim.SojournError, match=message):
        sim.sensitivity(linear, **{"over": OVER, "until": 1, "replications": 1} | arguments)


def _bowl(env, steep=0.0, gentle=0.0):
    env.cost.charge(steep**2 + gentle)


def test_an_input_whose_two_ends_are_equally_bad_still_matters():
    table = sim.sensitivity(_bowl, over={"gentle": (0, 1), "steep": (-10, 10)}, until=1, replications=2).table
    assert table.input.tolist() == ["steep", "gentle"] and table.swing.tolist() == [100, 1]


def test_a_keyword_that_was_set_is_never_swapped_for_another_base():
    with pytest.raises(sim.InputError, match="the base of 'steep' must be one of its values, unlike 5"):
        sim.sensitivity(functools.partial(_bowl, steep=5), over={"steep": (0, 1)}, until=1)
