"""`sojourn optimise`, `sojourn sensitivity` and `--warm-up`."""

import json

import pytest

import sim
from scenarios.cli.main import main

MODEL = """
def shop(env, staff=3, price=1.0, kind="a", shifts=(0, 0)):
    env.cost.add_rate(price * staff + (kind == "a") + sum(shifts))
    env.tally("wait", 12 / staff + env.stream("noise").normal(0, 0.1))
"""


@pytest.fixture(autouse=True)
def model(tmp_path):
    (tmp_path / "shop.py").write_text(MODEL)


def test_optimise(sojourn, tmp_path):
    over = "--over staff=1..9 --over kind=a,b --over shifts=2x1..2"
    command = f"optimise shop.py:shop {over} --subject-to 'wait<=2.2' --set price=2 --until 3 --warm-up 1 --out best"
    found = json.loads(sojourn(f"{command} --json"))
    assert found["best"] == {"staff": 6, "kind": "b", "shifts": [1, 1]} == sim.Optimisation.read(tmp_path / "best").best
    assert found["intervals"]["cost"] == {"mean": 28, "half_width": 0}
    assert "The best design is staff=6" in sojourn(command)
    assert "whole numbers as 1..9" in sojourn("optimise shop.py:shop --over staff=0.5..2", fails=True)
    assert "--subject-to takes" in sojourn("optimise shop.py:shop --over staff=1..2 --subject-to wait=3", fails=True)


def test_limits_that_nothing_meets_give_status_1(tmp_path, monkeypatch, capsys):
    arguments = ["optimise", f"{tmp_path}/shop.py:shop", "--over", "staff=1..3", "--subject-to", "wait <= 1"]
    arguments += ["--subject-to", "wait <= 100"]
    monkeypatch.setattr("sys.argv", ["sojourn", *arguments])
    with pytest.raises(SystemExit, match="1"):
        main()
    assert "No design that was tried meets the limits. The nearest is staff=3" in capsys.readouterr().out


def test_sensitivity(sojourn, tmp_path):
    command = "sensitivity shop.py:shop --over staff=1..9 --over price=1:2 --until 1"
    found = json.loads(sojourn(f"{command} --replications 2 --set staff=4 --json --plot t.svg"))
    assert {row["input"]: row["swing"] for row in found["inputs"]} == {"staff": 8, "price": 4}
    found = json.loads(sojourn("sensitivity shop.py:shop --over shifts=2x0:0.5 --until 1 --replications 2 --json"))
    assert {row["input"]: row["swing"] for row in found["inputs"]} == {"shifts_0": 0.5, "shifts_1": 0.5}
    assert (tmp_path / "t.svg").exists() and "staff has a part in" in sojourn(f"{command} --sobol --samples 16")


def test_warm_up(sojourn):
    assert json.loads(sojourn("run shop.py:shop --until 10 --warm-up 4 --json"))["cost"] == 24
    assert "A warm-up of 4 is left out" in sojourn("experiment shop.py:shop --until 10 --warm-up 4 --replications 2")
    assert "warm_up must be" in sojourn("run shop.py:shop --warm-up soon", fails=True)
