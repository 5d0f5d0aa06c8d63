"""`sojourn reproduce`, cut down. The figures themselves take minutes."""

import json
import math
from pathlib import Path

import numpy as np
import pytest

from scenarios import ants
from scenarios.ants import study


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
