"""Reading problems and writing tours."""

import csv
import gzip
import math
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import sim
from scenarios import ants
from scenarios.ants.problem.inputs import as_problem

TSPLIB = Path(__file__).parents[4] / "shared" / "tsplib"
needs_tsplib = pytest.mark.skipif(not TSPLIB.exists(), reason="TSPLIB is not here")

SQUARE = "NAME: square\nTYPE: TSP\nDIMENSION: 4\nEDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION\n"
SQUARE += "1 0 0\n2 2.5 0\n3 2.5 2.5\n4 0 2.5\nEOF\n"
MATRIX = "TYPE: TSP\nDIMENSION: 4\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: {}\nEDGE_WEIGHT_SECTION\n{}\nEOF\n"
FULL = [[0, 1, 2, 3], [1, 0, 4, 5], [2, 4, 0, 6], [3, 5, 6, 0]]
GRAPH = "TYPE: HCP\nDIMENSION: 3\nEDGE_DATA_FORMAT: {}\nEDGE_DATA_SECTION\n{}\nEOF\n"


@pytest.fixture
def read(tmp_path):
    def read(text, name="cities.tsp"):
        (tmp_path / name).write_bytes(text.encode())
        return ants.read(tmp_path / name)

    return read


@needs_tsplib
def test_every_tsplib_file_reads_and_its_optimal_tour_has_the_optimum():
    optima, checked = dict(csv.reader((TSPLIB / "optima.csv").read_text().splitlines())), 0
    for path in TSPLIB.iterdir():
        if path.suffix in (".tsp", ".atsp", ".hcp"):
            problem, tour = ants.read(path), path.with_suffix(".opt.tour")
            assert problem.directed == (path.suffix == ".atsp")
            if tour.exists():
                assert problem.length(ants.read_tour(tour)) == int(optima.get(path.stem, len(problem))), path
                checked += 1
    assert checked == len(list(TSPLIB.glob("*.opt.tour")))


@needs_tsplib
@pytest.mark.parametrize(("name", "length"), [("pcb442", 221440), ("gr666", 423710), ("att532", 309636)])
def test_the_tour_in_file_order_has_the_published_length(name, length):
    problem = ants.read(TSPLIB / f"{name}.tsp")
    assert problem.length(problem.ids) == length


def test_halves_round_up(read):
    assert read(SQUARE).length([1, 2, 3, 4]) == 12


def test_untidy_files_read_like_clean_ones(read):
    text = "\ufeff" + SQUARE.replace(":", " :").replace("TSP", "tsp (mine)").replace("2 2.5 0", " 002\t2.5e0  0\n")
    problem = read(text.replace("EOF\n", "").replace("\n", "\r\n"), "no suffix")
    assert (problem.ids, problem.length([1, 2, 3, 4])) == ([1, 2, 3, 4], 12)


@pytest.mark.parametrize(
    ("layout", "numbers"),
    [
        ("FULL_MATRIX", "9 1 2 3 1 9 4\n5 2 4 9 6 3 5 6 9"),
        ("UPPER_ROW", "1 2 3 4 5 6"),
        ("LOWER_COL", "1 2 3 4 5 6"),
        ("LOWER_ROW", "1 2 4 3 5 6"),
        ("UPPER_COL", "1 2 4 3 5 6"),
        ("UPPER_DIAG_ROW", "0 1 2 3 0 4 5 0 6 0"),
        ("LOWER_DIAG_COL", "0 1 2 3 0 4 5 0 6 0"),
        ("LOWER_DIAG_ROW", "0 1 0 2 4 0 3 5 6 0"),
        ("UPPER_DIAG_COL", "0 1 0 2 4 0 3 5 6 0"),
    ],
)
def test_every_layout_of_a_matrix(read, layout, numbers):
    assert read(MATRIX.format(layout, numbers)).matrix.tolist() == FULL


def test_an_asymmetric_file_is_never_mirrored(read):
    text = MATRIX.format("FULL_MATRIX", " ".join(map(str, np.triu(FULL).ravel()))).replace("TSP", "ATSP")
    assert read(text).length([4, 3, 2, 1]) == 3


@pytest.mark.parametrize("section", [("EDGE_LIST", "1 2\n2 3\n3 1\n-1"), ("ADJ_LIST", "1 2 3 -1\n2 3 -1\n-1")])
def test_graphs(read, section):
    assert read(GRAPH.format(*section)).length([1, 2, 3]) == 3


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SQUARE[: SQUARE.index("4 0 2.5")], "line 8: DIMENSION is 4, but NODE_COORD_SECTION has 3"),
        (SQUARE[: SQUARE.index(" 2.5\nEOF")], "line 9: expected an id and 2 coordinates"),
        (SQUARE[: SQUARE.index("NODE")], "line 4: the file ends with no NODE_COORD_SECTION"),
        (SQUARE.replace(": 4", ": 3"), "line 9: DIMENSION is 3"),
        (SQUARE.replace(": 4", ": 99999999"), "line 3: DIMENSION must be from 1 to"),
        (SQUARE.replace("3 2.5", "2 2.5"), "line 8: city 2 is listed twice"),
        (SQUARE.replace("2.5 0", "two 0"), "line 7: NODE_COORD_SECTION must hold numbers"),
        (SQUARE.replace("2.5 0", "nan 0"), "line 7: expected a whole id and finite"),
        (SQUARE.replace("EUC_2D", "XRAY1"), "line 4: EDGE_WEIGHT_TYPE must be one of"),
        (SQUARE.replace("TSP", "CVRP"), "line 2: TYPE must be one of"),
        (SQUARE.replace("EOF", "FIXED_EDGES_SECTION\n1 7\n-1"), "line 11: there is no city 7"),
        (MATRIX.format("UPPER_ROW", "1 2 3\n4 5"), "line 7: UPPER_ROW of DIMENSION 4 has 6 numbers, but here are 5"),
        (MATRIX.format("UPPER_ROW", "1 2 3\n4 5 6 7\n8"), "line 7: UPPER_ROW"),
        (MATRIX.format("UPPER_ROW", "1 2 3\n4 -5 6"), "line 7: a distance cannot be -5"),
        (MATRIX.format("FULL_MATRIX", "0 1 2 3\n1 0 4 5\n2 7 0 6\n3 5 6 0"), "line 8: TYPE is TSP, but 3 to 2"),
        (GRAPH.format("EDGE_LIST", "1 2\n2 3"), "line 6: EDGE_DATA_SECTION must end with -1"),
        ("", "line 1: DIMENSION is missing"),
    ],
)
def test_a_truncated_or_inconsistent_file_is_refused_with_its_line(read, text, message):
    with pytest.raises(sim.InputError, match=message):
        read(text)


def test_a_csv_keeps_its_ids_and_its_fractions(read):
    problem = read("Depots\n\nY;Name;X\n0;007;0\n0,4;b;0,3\n", "cities.csv")
    assert problem.ids == ["007", "b"]
    assert problem.length(problem.ids) == pytest.approx(1.0)
    assert read("x,y,id\n0,0,30.0\n1,1,10\n", "cities.csv").ids == [30, 10]
    assert read("x,y\n0,0\n1,1\n", "cities.csv").ids == [1, 2]


def test_latitude_and_longitude_give_great_circles(read):
    problem = read("lon,lat\n179.5,0\n-179.5,0\n", "cities.csv")
    assert problem.length([1, 2]) == pytest.approx(2 * 6371.0088 * math.pi / 180)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,x,y\na,0,0\na,1,1\n", "line 3: the id 'a' is on line 2 too"),
        ("id,x,y\na,0,0\nb,,1\n", "line 3: x must be a number"),
        ("id,x,y\n1,2,3\nTotal,2,4\n", "line 3: 'Total' looks like a row of totals"),
        ("lat,lon\n120,0\n", "no such latitude"),
        ("0,0\n1,1\n", "needs a header row with the columns x, y; or latitude, longitude"),
    ],
)
def test_bad_csv(read, text, message):
    with pytest.raises(sim.InputError, match=message):
        read(text, "cities.csv")


@pytest.mark.parametrize(
    "given",
    [
        np.triu(FULL),
        np.tril(FULL),
        np.where(np.tri(4), np.nan, FULL),
        [row[: place + 1] for place, row in enumerate(FULL)],
        [row[place:] for place, row in enumerate(FULL)],
        pd.DataFrame(FULL, list("abcd"), list("abcd"))[list("dcab")],
    ],
)
def test_a_triangular_or_labelled_matrix_is_read_whole(given):
    assert as_problem(given).matrix.tolist() == FULL


@pytest.mark.parametrize(
    "given", [[], 7, [1, 2, 3], [[0, -1], [2, 0]], [[0, math.nan]], np.ones((4, 5)), pd.DataFrame()]
)
def test_what_is_no_problem_is_refused(given):
    with pytest.raises(sim.InputError):
        as_problem(given)


def test_tours_are_written_with_the_users_ids(tmp_path):
    found = ants.solve(pd.DataFrame({"X": [0, 1, 0, 1], "Y": [0, 1, 1, 0]}, index=[40, 10, 30, 20]), start=10)
    found.write(tmp_path / "best.tour")
    found.write(tmp_path / "best.csv")
    assert found.tour in ([10, 30, 40, 20], [10, 20, 40, 30])
    assert ants.read_tour(tmp_path / "best.tour") == ants.read(tmp_path / "best.csv").ids == found.tour
    with pytest.raises(sim.InputError, match="cannot hold the id 'a'"):
        ants.solve(pd.DataFrame({"x": [0], "y": [0], "name": ["a"]})).write(tmp_path / "best.tour")


@pytest.mark.parametrize("kind", ["uniform", "clustered", "lattice"])
def test_generated_problems_depend_only_on_their_seed(kind):
    points = ants.generate(kind, 150, seed=3).points
    assert points.shape == (150, 2)
    assert (points == ants.read(f"{kind}:150:3").points).all()
    assert (points != ants.read(f"{kind}:150").points).any()


def test_gzipped_tsplib_is_unpacked_up_to_the_limit(tmp_path, monkeypatch):
    path, packed = tmp_path / "square.tsp.gz", gzip.compress((SQUARE + "\n" * 2000).encode())
    path.write_bytes(packed)
    assert ants.read(path).length([1, 2, 3, 4]) == 12
    monkeypatch.setattr("scenarios.ants.problem.tsplib.MAX_BYTES", 1000)
    with pytest.raises(sim.InputError, match="when unpacked"):
        ants.read(path)
    for damaged in (packed[:30], SQUARE.encode(), packed[:12] + bytes(50)):
        path.write_bytes(damaged)
        with pytest.raises(sim.InputError, match="cannot read"):
            ants.read(path)


def test_a_tour_written_as_gz_reads_back(read, tmp_path):
    found = ants.solve(read(SQUARE))
    found.write(tmp_path / "best.tour.gz")
    assert ants.read_tour(tmp_path / "best.tour.gz") == found.tour


def test_a_pipe_is_refused_by_name(tmp_path):
    os.mkfifo(tmp_path / "cities")
    with pytest.raises(sim.InputError, match="is a pipe"):
        ants.read(tmp_path / "cities")


@pytest.mark.parametrize("heading", ["FIXED_EDGES :", "FIXED_EDGES", "fixed_edges_section:"])
def test_fixed_edges_under_any_heading(read, heading):
    assert read(GRAPH.format("EDGE_LIST", f"1 2\n2 3\n3 1\n-1\n{heading}\n1 3\n-1")).fixed.tolist() == [[0, 2]]


def test_geom_is_the_great_circle_in_whole_metres_and_one_more(read):
    points = np.random.default_rng(0).uniform([-90, -180], [90, 180], (60, 2))
    points[1] = points[0]
    rows = "".join(f"{city} {a} {b}\n" for city, (a, b) in enumerate(points.tolist(), 1))
    problem = read(f"TYPE: TSP\nDIMENSION: 60\nEDGE_WEIGHT_TYPE: GEOM\nNODE_COORD_SECTION\n{rows}")
    up, along = np.radians(points).T
    spots = np.c_[np.cos(up) * np.cos(along), np.cos(up) * np.sin(along), np.sin(up)]
    chords = np.linalg.norm(spots - np.roll(spots, -1, axis=0), axis=1)
    assert problem.legs(np.arange(60)).tolist() == np.floor(6378388 * 2 * np.arcsin(chords / 2) + 1).tolist()
    found = ants.solve(problem, iterations=5, workers=1)
    assert found.length == problem.length(found.tour) < problem.length(problem.ids) / 3


@pytest.mark.parametrize("names", ["abcd", "WXYZ"])
def test_a_matrix_as_csv_and_as_pandas_reads_that(read, tmp_path, names):
    whole = pd.DataFrame(FULL, list(names), list(names))
    for frame in (whole, whole.where(np.tri(4, dtype=bool)), whole.mask(np.tri(4, dtype=bool))):
        problems = read(frame.to_csv(), "m.csv"), as_problem(pd.read_csv(tmp_path / "m.csv"))
        assert [(problem.ids, problem.matrix.tolist()) for problem in problems] == [(list(names), FULL)] * 2
    assert read("0\n1,0\n2,4,0\n3,5,6,0", "m.csv").matrix.tolist() == FULL


def test_a_frame_loses_its_totals_and_keeps_its_index():
    frame = pd.DataFrame({"x": [1, 3, 5], "y": [2, 4, 7]}, index=[7, 8, 9])
    frame.loc["Total"] = frame.sum()
    assert as_problem(frame).ids == [7, 8, 9]
