import math
import statistics

import numpy as np
import pytest
from scipy import optimize, stats

import sim
from benchmarks.learning.annealing import corana, solve_corana
from learners.search import CMAES, Annealing, CrossEntropy, minimize
from learners.search.annealing import Cooling, _propose, _warm

OPTIMISERS = pytest.mark.parametrize("optimiser", [Annealing(), CrossEntropy(), CMAES()], ids=repr)


def bowl(x, centre=0.3):
    return float(((x - centre) ** 2).sum())


def test_corana_is_solved_from_every_seed():
    assert corana(np.array([0.04, -0.04, 0.0, 0.01])) == 0
    assert corana(np.array([0.21, 0.1, 0.0, 0.0])) == pytest.approx(0.15 * 0.15**2 + 1000 * 0.1**2)
    results = [solve_corana(seed) for seed in range(100)]
    assert all(result.success and corana(result.x) == result.fun <= 1e-6 for result in results)
    assert statistics.median(result.nfev for result in results) <= 3500


def test_reannealing_and_quenching_each_save_evaluations():
    def median(**options):
        runs = [solve_corana(seed, optimiser=Annealing(**options), patience=50_000) for seed in range(15)]
        return statistics.median(run.nfev for run in runs)

    assert 10_000 < median(reanneal=0) < 16_000  # Ingber's code takes about 13,000
    assert median(reanneal=0, quench=1.5) < 8_000


@pytest.mark.parametrize("temperature", [1.0, 1e-4])
def test_steps_are_ingbers_with_those_out_of_bounds_drawn_again(temperature):
    rng, size = np.random.default_rng(1), 20_000
    u = rng.random(size)
    expected = 2.5 + 4 * np.sign(u - 0.5) * temperature * ((1 + 1 / temperature) ** abs(2 * u - 1) - 1)
    points, each = rng.random(size), np.ones(size)
    _propose(points, 2.5 * each, -each, 3 * each, temperature * each, each, 0, 0.0, 1.0)
    assert stats.ks_2samp(points, expected[(expected >= -1) & (expected <= 3)]).pvalue > 0.01


def test_reannealing_warms_each_parameter_by_its_insensitivity():
    steps = Cooling(np.ones(4), rate=3.0, power=0.25)
    steps.index[:] = 81.0
    _warm(steps, [8.0, 2.0, 0.0, 1e-9])
    assert steps.temperatures() == pytest.approx([math.exp(-9), 4 * math.exp(-9), math.exp(-9), math.exp(-3)])
    steps.restart(0, 1e-30)  # its index would be 281,000
    assert steps.index[0] <= 50_000 and math.log10(steps.temperatures()[0]) == pytest.approx(-30)


@OPTIMISERS
@pytest.mark.parametrize("bounds", [[(-1, 2)], [(-1, 2), (0.5, 4), (7, 7), (-3, 1)]], ids=["one", "four"])
def test_finds_the_minimum_without_leaving_the_box(optimiser, bounds):
    low, high = np.transpose(bounds)
    tried = []

    def watched(x):
        tried.append(x.copy())
        value = bowl(x)
        x[:] = math.nan  # its own copy
        return value

    least = bowl(np.clip(0.3, low, high))
    result = minimize(watched, bounds=bounds, optimiser=optimiser, target=least + 1e-5, rng=1)
    assert result.success and result.nfev == len(tried) and result.fun == bowl(result.x)
    assert result.x == pytest.approx(np.clip(0.3, low, high), abs=0.005)
    assert ((low <= tried) & (tried <= high)).all()


@OPTIMISERS
def test_a_seed_fixes_the_result_and_nan_is_avoided(optimiser):
    def holed(x):
        return math.nan if x[0] < 0.1 else bowl(x)

    state = np.random.get_state()[1].copy()
    first, again, other = (
        minimize(holed, [0, 0], bounds=(-1, 1), optimiser=optimiser, maxfev=400, rng=seed) for seed in (1, 1, 2)
    )
    assert first.fun == again.fun != other.fun and first.fun < 0.01
    assert (first.nfev, first.success) == (400, False)
    assert (np.random.get_state()[1] == state).all()


def test_cma_follows_a_curved_valley():
    result = minimize(optimize.rosen, [-1, 0, 1], bounds=(-2, 2), optimiser=CMAES(), target=1e-8, maxfev=4000, rng=0)
    assert result.x == pytest.approx(1, abs=1e-3)


def test_is_a_method_for_scipy():
    seen = []
    bounds = optimize.Bounds([-5, -5], [5, 5])
    result = optimize.minimize(
        bowl, [4, 4], args=(2.0,), method=minimize, bounds=bounds, tol=1e-6, callback=seen.append, options={"rng": 1}
    )
    assert isinstance(result, optimize.OptimizeResult) and result.success
    assert result.x == pytest.approx(2, abs=0.01)
    assert seen[0].tolist() == [4, 4] and len(seen) == result.nit and (seen[-1] == result.x).all()


def test_a_callback_can_stop_it():
    def enough(intermediate_result):
        if intermediate_result.fun < 0.1:
            raise StopIteration

    result = minimize(bowl, [4, 4], bounds=(-5, 5), callback=enough, rng=1)
    assert 1e-6 < result.fun < 0.1 and not result.success and "callback" in result.message


def test_flat_and_undefined_functions():
    flat = minimize(lambda x: 0, bounds=(0, 1), patience=500, rng=1)
    assert (flat.success, flat.fun, flat.nfev) == (True, 0, 501)
    undefined = minimize(lambda x: math.nan, bounds=(0, 1), patience=500, rng=1)
    assert not undefined.success and "finite" in undefined.message


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: minimize(bowl, [1]), "bounds must be"),
        (lambda: minimize(bowl, bounds=[(0, None)]), "finite"),
        (lambda: minimize(bowl, bounds=[(1, 0)]), "at most its high"),
        (lambda: minimize(bowl, bounds=[(1, 1)]), "nothing to search"),
        (lambda: minimize(bowl, [1, 2, 3], bounds=[(0, 1)] * 2), "3 parameters"),
        (lambda: minimize(bowl, [math.nan], bounds=(0, 1)), "x0"),
        (lambda: minimize(bowl, bounds=(0, 1), maxfev=0), "maxfev"),
        (lambda: minimize(bowl, bounds=(0, 1), constraints=[{}]), "only bounds"),
        (lambda: minimize(bowl, bounds=(0, 1), optimiser=Annealing), "an optimiser is"),
        (lambda: minimize(lambda x: x, [0, 0], bounds=(0, 1)), "one number"),
        (lambda: Annealing(quench=0), "quench"),
        (lambda: CrossEntropy(elite=5), "elite"),
        (lambda: CMAES(population=1), "population"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(sim.InputError, match=message):
        call()
