"""`sojourn fit` and `sojourn arrivals`."""

import json

import numpy as np
import pandas as pd
import pytest

import analysis


@pytest.fixture
def calls(tmp_path):
    arrived = pd.date_range("2024-03-04 08:00+01:00", periods=120, freq="1min")
    wait = np.random.default_rng(0).exponential(30, 120).round()
    frame = pd.DataFrame({"arrived": arrived, "left": arrived + pd.to_timedelta(wait, "s"), "wait": wait})
    frame.assign(outcome=["Answered", "lost"] * 60).to_csv(tmp_path / "calls.csv", index=False)
    return frame


def test_fit(sojourn, calls, tmp_path):
    found = json.loads(sojourn("fit calls.csv left --since arrived --among expon,norm --json --out fit --plot f.svg"))
    assert found["best"] == "expon" and found["parameters"]["scale"] == pytest.approx(calls.wait.mean(), rel=0.01)
    assert analysis.Fits.read(tmp_path / "fit").best.parameters == found["parameters"] and (tmp_path / "f.svg").exists()
    assert "60 are unfinished" in sojourn("fit calls.csv wait --among expon --unfinished outcome=answered")
    assert "earlier than" in sojourn("fit calls.csv arrived --since left", fails=True)
    assert "columns talk" in sojourn("fit calls.csv talk", fails=True)


def test_arrivals(sojourn, calls):
    rates = json.loads(sojourn("arrivals calls.csv arrived --cycle day --json"))["rates"]
    assert {row["hour"]: row["rate"] for row in rates if row["rate"]} == {8: 60, 9: 60}
