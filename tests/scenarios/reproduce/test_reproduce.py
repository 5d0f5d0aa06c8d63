"""`sojourn reproduce`, cut down. The figures themselves take minutes."""

import json
import math
from pathlib import Path

import numpy as np
import pytest

from scenarios import ants
from scenarios.ants import study
from scenarios.elevator.results.means import HEADINGS
from scenarios.reproduce import claims, elevators, picking

TSPLIB = Path(__file__).parents[4] / "shared" / "tsplib"


@pytest.fixture
def tsplib(tmp_path):
    """Seventy cities on a circle, in place of st70, whose shortest tour is the same length."""
    angles = 2 * math.pi * np.random.default_rng(0).permutation(70) / 70
    radius = study.BEST_UNROUNDED["st70"] / (140 * math.sin(math.pi / 70))
    rows = [f"{n} {radius * math.cos(angle)} {radius * math.sin(angle)}" for n, angle in enumerate(angles, 1)]
    text = "TYPE: TSP\nDIMENSION: 70\nEDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION\n" + "\n".join(rows)
    (tmp_path / "ST70.tsp").write_text(text)
    assert len(ants.read(tmp_path / "ST70.tsp")) == 70
    return tmp_path


def test_an_ants_table_with_most_files_missing(sojourn, tsplib):
    answer = json.loads(sojourn(f"reproduce 9.7 --quick --tsplib {tsplib} --workers 1 --json"))
    assert answer["missing"] == ["berlin52.tsp", "bays29.tsp", "rd100.tsp", "ch150.tsp", "d198.tsp"]
    gap, _, best = answer["results"]
    assert (gap["published"], gap["ours"]) == (pytest.approx(1.12, abs=0.01), pytest.approx(0, abs=1e-6))
    assert (best["published"], best["ours"]) == (677.11, pytest.approx(677.11))
    page = Path(answer["report"]).read_text()
    assert "berlin52.tsp" in page and "uni-heidelberg" in page and "table 9.7" in page


def test_what_cannot_be_run_says_why(sojourn, tsplib):
    assert "lack st70.tsp" in sojourn("reproduce 9.1", fails=True)
    assert "no table '9.10'" in sojourn("reproduce 9.10", fails=True)
    (tsplib / "ST70.tsp").rename(tsplib / "rd100.tsp")
    assert "is not TSPLIB's rd100" in sojourn(f"reproduce 9.9 --tsplib {tsplib}", fails=True)


def figures(sojourn, name):
    answer = json.loads(sojourn(f"reproduce {name} --quick --workers 1 --json"))
    assert Path(answer["report"]).exists()
    return {(row["table"].partition(": ")[2], row["row"], row["measure"]): row for row in answer["results"]}


def test_the_number_table(sojourn, monkeypatch):
    monkeypatch.setattr(picking, "QUICK_SIZE", (2, 1000))
    found = figures(sojourn, "numbers")
    training, fresh = (found["number picking", "annealing", f"{kind} score"] for kind in ("training", "fresh"))
    assert len(found) == 8 and (training["published"], fresh["published"]) == (0.7569, None)
    assert [training["ours"], fresh["ours"]] == pytest.approx([0.7569] * 2, abs=0.1)


def test_the_elevator_tables(sojourn, monkeypatch):
    monkeypatch.setattr(elevators, "QUICK_HOURS", (3, 2))
    monkeypatch.setattr(elevators, "SQUARED_WAIT_AFTER", {2: 581})
    monkeypatch.setattr(elevators, "UP_PER_MINUTE", (0,))
    monkeypatch.setattr(elevators, "ROWS", [row for row in elevators.ROWS if row[1] in ("lqf", "shared")])
    found = figures(sojourn, "elevator")
    wait = {row: figure for (_, row, measure), figure in found.items() if measure == HEADINGS["mean_wait"]}
    assert wait["LQF"]["published"] == 19.1 and wait["LQF"]["ours"] == pytest.approx(19.1, rel=0.3)
    assert wait["omniscient"]["ours"] == wait["RL, one network"]["ours"] != wait["online"]["ours"]
    assert {table for table, _, _ in found} == {"down traffic only", "reinforcement", "shorter training"}


def test_both_kinds_of_max_min_are_followed_as_they_converge(sojourn, monkeypatch):
    monkeypatch.setattr(claims, "MOMENTS", (1, 100))
    gaps = [figure["ours"] for figure in figures(sojourn, "9.12").values()]
    assert len(gaps) == 4 and 0 <= max(gaps[1::2]) < min(gaps[::2]) / 2


@pytest.mark.skipif(not TSPLIB.exists(), reason="TSPLIB is not here")
def test_tables_9_3_and_9_5_run_the_way_that_the_papers_do(monkeypatch):
    for table, worse, better in ("9.3", 0, 3), ("9.5", -1, 1):
        monkeypatch.setitem(study.TABLES, table, [study.TABLES[table][row] for row in (worse, better)])
        gaps = study.rerun(table, {"st70": ants.read(TSPLIB / "st70.tsp")}, runs=3)["gap"]
        assert gaps[0] > gaps[1] + 1
