"""Right answers: against brute force, known optima, and what users of other solvers have run into."""

import gc
import itertools
import math
import os
import signal
import threading
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

import sim
from scenarios import ants
from scenarios.ants import solving
from scenarios.ants.colonies.options import COLONIES
from scenarios.ants.problem import assignment
from scenarios.ants.search import crossover, greedy

TSPLIB = Path(__file__).parents[4] / "shared" / "tsplib"
needs_tsplib = pytest.mark.skipif(not TSPLIB.exists(), reason="TSPLIB is not here")


def brute_force(matrix, closed=True, start=None, end=None, forbidden=(), fixed=()):
    matrix, symmetric = np.array(matrix, float), (matrix == matrix.T).all()
    np.fill_diagonal(matrix, 0)
    for a, b in forbidden:
        matrix[a, b], matrix[b, a] = math.inf, math.inf if symmetric else matrix[b, a]
    orders = np.array(list(itertools.permutations(range(len(matrix)))))
    tails, heads = (orders, np.roll(orders, -1, 1)) if closed else (orders[:, :-1], orders[:, 1:])
    fits = ((orders[:, 0] == start) | (start is None)) & ((orders[:, -1] == end) | (end is None))
    for a, b in fixed:
        fits &= (((tails == a) & (heads == b)) | ((tails == b) & (heads == a) & symmetric)).any(axis=1)
    return matrix[tails, heads].sum(axis=1)[fits].min()


@st.composite
def small_problems(draw):
    size, random = draw(st.integers(4, 7)), np.random.default_rng(draw(st.integers(0, 10**6)))
    matrix = random.integers(1, 9, (size, size)) * 1.0 if draw(st.booleans()) else random.random((size, size))
    matrix[random.random((size, size)) < draw(st.sampled_from([0, 0.15]))] = draw(st.sampled_from([math.inf, 1e18]))
    conditions = draw(st.sampled_from([{}, {"closed": False}, {"closed": False, "end": 0}]))
    conditions = {**conditions, "start": draw(st.sampled_from([None, 3]))}
    conditions |= {"forbidden": [(0, 1)] * draw(st.booleans()), "fixed": [(1, 2)] * draw(st.booleans())}
    return np.maximum(matrix, matrix.T) if draw(st.booleans()) else matrix, conditions


@pytest.mark.parametrize(
    "how",
    [{"iterations": 8, "workers": 2}, {"colony": "mmas", "local_search": "3opt", "iterations": 3, "engine": "simpy"}],
)
@settings(max_examples=60)
@given(small_problems())
def test_results_equal_brute_force(how, problem):
    matrix, conditions = problem
    best = brute_force(matrix, **conditions)
    if best == math.inf:
        with pytest.raises(sim.InputError, match="no tour"):
            ants.solve(matrix, **conditions, **how)
        return
    found = ants.solve(matrix, **conditions, **how)
    visits = found.tour + found.tour[:1] * conditions.get("closed", True)
    assert sorted(found.tour) == list(range(len(matrix)))
    assert found.length == pytest.approx(best) == matrix[visits[:-1], visits[1:]].sum()
    assert conditions["start"] in (None, found.tour[0])
    assert conditions.get("end") in (None, found.tour[-1])


@pytest.mark.parametrize("colony", COLONIES)
def test_every_colony_on_the_unit_square_with_a_repeated_city(colony):
    points = np.random.default_rng(1).random((8, 2))
    points[5] = points[2]
    found = ants.solve(points, colony, iterations=30, **({} if colony in ("focused", "ils") else {"engine": "simpy"}))
    assert found.length == pytest.approx(brute_force(cdist(points, points)))
    assert found.tour[0] == 0


@pytest.mark.parametrize(("points", "length"), [([[1, 1]], 0), ([[0, 0], [3, 4]], 10), ([[0, 0], [3, 4], [3, 0]], 12)])
@pytest.mark.parametrize("colony", ["focused", "acs"])
def test_one_two_or_three_cities_take_no_time(points, length, colony):
    found = ants.solve(points, colony, seconds=1000)
    assert (found.length, found.stopped, sorted(found.tour)) == (length, "optimal", list(range(len(points))))


@pytest.mark.parametrize(
    ("points", "length"),
    [
        (np.zeros((9, 2)), 0),
        (np.repeat([[0, 0], [0, 1], [1, 1], [1, 0], [0.5, 1]], 30, axis=0), 4),
        (np.arange(60).repeat(2).reshape(-1, 2) * [1, 0], 118),
        (np.indices((10, 10)).reshape(2, -1).T * 0.1, 10),  # ties, whose gains are only rounding error
        (np.indices((10, 10)).reshape(2, -1).T * 1e-9, 1e-7),
        (np.indices((4, 4, 4)).reshape(3, -1).T, 64),
    ],
    ids=["one place", "five places", "a line", "a grid", "a tiny grid", "a cube"],
)
def test_degenerate_layouts(points, length):
    found = ants.solve(points, iterations=10, workers=1)
    assert found.length == pytest.approx(length)
    assert sorted(found.tour) == list(range(len(points)))


def test_conditions_hold_on_a_problem_too_large_for_a_matrix():
    turns = np.linspace(0, 2 * math.pi, 700, endpoint=False)
    circle, side = np.column_stack([np.cos(turns), np.sin(turns)]), 2 * math.sin(math.pi / 700)
    found = ants.solve(circle, start=5, end=4, iterations=3)
    assert found.tour == [*range(5, 700), *range(5)]
    assert ants.solve(circle, closed=False, iterations=3).length == pytest.approx(699 * side)
    assert ants.solve(circle, forbidden=[(8, 9)], iterations=3).length == pytest.approx(702 * side, rel=1e-5)


@pytest.mark.parametrize("how", [{}, {"colony": "acs", "engine": "simpy"}])
def test_a_path_whose_every_edge_is_fixed(how):
    path = [3, 1, 5, 2, 4]
    assert ants.solve("uniform:5", start=3, end=4, fixed=itertools.pairwise(path), iterations=4, **how).tour == path


def test_a_hamiltonian_cycle_is_found_or_its_lack_is_reported():
    random = np.random.default_rng(0)
    hidden = random.permutation(200).tolist()
    edges = [*itertools.pairwise(hidden + hidden[:1]), *random.integers(200, size=(150, 2)).tolist()]
    found = ants.solve(ants.Problem.from_edges(edges, range(200)))
    assert (found.length, found.stopped) == (200, "target")
    assert set(map(frozenset, itertools.pairwise(found.tour))) <= set(map(frozenset, edges))
    bow_tie = [("a", "b"), ("b", "c"), ("c", "a"), ("c", "d"), ("d", "e"), ("e", "c")]
    with pytest.raises(sim.InputError, match="no tour was found"):
        ants.solve(ants.Problem.from_edges(bow_tie))
    with pytest.raises(sim.InputError, match="city 'f' has too few edges"):
        ants.solve(ants.Problem.from_edges([*bow_tie, ("a", "f")]))


@needs_tsplib
@pytest.mark.parametrize(
    ("name", "optimum"),
    [("pcb442.tsp", 50778), ("gr96.tsp", 55209), ("brg180.tsp", 1950), ("rbg323.atsp", 1326), ("alb1000.hcp", 1000)],
)
def test_known_optima(name, optimum):
    assert ants.solve(TSPLIB / name, target=optimum, iterations=200, workers=1).length == optimum


@needs_tsplib
def test_the_fixed_edge_of_linhp318_is_kept():
    found = ants.solve(TSPLIB / "linhp318.tsp", target=41345 + 3869, iterations=200, workers=1)
    assert 214 in (found.tour[1], found.tour[-1])
    assert found.length == 41345 + 3869  # the listed optimum leaves that edge out


def test_a_seed_and_a_number_of_workers_fix_the_result():
    first, again, other = (ants.solve("clustered:400", iterations=8, workers=3, seed=seed) for seed in (1, 1, 2))
    assert (first.tour, first.tours) == (again.tour, again.tours)
    assert first.trails.equals(again.trails)
    assert not first.trails.equals(other.trails)
    assert first.history["length"].is_monotonic_decreasing


def test_learning_can_be_switched_off():
    learned, level = (ants.solve("uniform:60", iterations=9, learning=flag, workers=1) for flag in (True, False))
    last = learned.trails.query("iteration == 9")
    on_tour = (last["origin"] - last["destination"]).abs().isin([1, 59])
    assert last["level"][on_tour].mean() > 2 * last["level"][~on_tour].mean()
    assert (level.trails["level"] == 1).all()


@pytest.mark.parametrize("colony", ["focused", "acs"])
def test_it_stops_on_time_and_on_ctrl_c(colony):
    assert ants.solve("uniform:300", colony, seconds=0.1).stopped == "seconds"
    usual = signal.getsignal(signal.SIGINT)
    threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
    found = ants.solve("uniform:300", colony, seconds=30)
    assert (found.stopped, sorted(found.tour)) == ("interrupted", list(range(1, 301)))
    assert signal.getsignal(signal.SIGINT) is usual


def test_with_no_limit_it_still_ends():
    assert ants.solve("uniform:6", workers=1).stopped in ("settled", "seconds")


def test_memory_does_not_grow_over_repeated_solves():
    problem, used = ants.generate("uniform", 500), []
    ants.solve(problem, iterations=1)
    tracemalloc.start()
    for _ in range(4):
        ants.solve(problem, iterations=1)
        gc.collect()
        used.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    # One solve holds several megabytes. A leak shows in every step, unlike one of Python's own tables that doubles.
    assert min(np.diff(used)) < 30_000


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"colony": "bees"}, "colony must be one of"),
        ({"seconds": 0}, "seconds must be"),
        ({"iterations": 0}, "iterations must be"),
        ({"workers": 0}, "workers must be"),
        ({"greed": 0.5}, "focused has no setting called 'greed'"),
        ({"local_search": "none"}, "local search of focused"),
        ({"start": 99}, "there is no city 99"),
        ({"start": 1, "end": 2, "closed": True}, "a closed tour ends where it starts"),
        ({"fixed": [(1, 2), (1, 3), (1, 4)]}, "fixed edges and ends at city 1"),
        ({"fixed": [(1, 2), (2, 3), (3, 1)]}, "fixed edges"),
        ({"forbidden": [1, 2]}, "an edge is a pair"),
        ({"walk": True, "log": True}, "limit the iterations"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(sim.InputError, match=message):
        ants.solve("uniform:9", **arguments)


def test_a_target_counts_the_kilometre_that_geo_puts_between_cities_in_one_place():
    points = np.repeat(np.random.default_rng(0).integers(-60, 60, (30, 2)), 2, axis=0)
    problem = ants.Problem.from_points(points, metric="geo")
    found = ants.solve(problem, iterations=3, workers=1)
    assert found.history["length"].min() == found.length
    assert ants.solve(problem, iterations=3, workers=1, target=found.length - 1).stopped == "iterations"


def test_a_slow_assignment_is_left_when_time_is_up(monkeypatch):
    release, waits = threading.Event(), []
    monkeypatch.setattr(assignment, "GRACE", 0)
    monkeypatch.setattr(assignment, "linear_sum_assignment", lambda _: (waits.append(release.wait(20)), None))
    found = ants.solve(np.random.default_rng(0).random((30, 30)), seconds=0.01, workers=1)
    assert not waits and found.stopped == "seconds" and sorted(found.tour) == list(range(30))
    release.set()


@pytest.mark.parametrize("local_search", ["2opt", "oropt", "3opt", "lk"])
def test_crossing_is_compiled_before_the_clock_starts(local_search, monkeypatch):
    calls, adopt = [], crossover.adopt
    monkeypatch.setattr(crossover, "adopt", lambda *args: calls.append(1) or adopt(*args))
    options = ants.solve("uniform:4", local_search=local_search, workers=1).options
    solving._warm_up.__wrapped__(options, False)
    assert calls


def test_few_ants_pass_the_end_of_a_long_open_path():
    steps = ants.solve("uniform:1000", closed=False, iterations=1, workers=1, walk=True, log=True).events
    assert (steps.query("event == 'step'")["destination"] == -1).mean() < 0.02


def test_a_first_tour_takes_few_rounds_when_every_city_is_nearest_to_the_same_few(monkeypatch):
    rounds, nearest_edges = [], greedy.nearest_edges
    monkeypatch.setattr(greedy, "nearest_edges", lambda *args: rounds.append(1) or nearest_edges(*args))
    spokes = np.random.default_rng(0).random(600)
    found = ants.solve(spokes[:, None] + spokes, "ils", iterations=1)
    assert found.length == pytest.approx(2 * spokes.sum()) and len(rounds) < 20
