"""Bases, and fitting approximators to given values."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import learners
import sim
from learners import GaussianBases, Linear, Network, Table, Tiles, fit

RNG = np.random.default_rng(0)
X = RNG.uniform(-1, 1, (150, 2))
Y = np.column_stack([np.sin(2 * X[:, 0]) + X[:, 1], X[:, 0] * X[:, 1]])


@pytest.mark.parametrize(("method", "tolerance"), [("least squares", 1e-8), ("steepest descent", 1e-5)])
def test_a_linear_fit_solves_the_normal_equations(method, tolerance):
    weights = fit(Linear(), X, Y, method=method).approximator.weights
    np.testing.assert_allclose(weights.T, np.linalg.lstsq(np.column_stack([X, np.ones(len(X))]), Y)[0], atol=tolerance)


@pytest.mark.parametrize("method", ["least squares", "steepest descent"])
def test_a_table_fit_is_the_means(method):
    fitted = fit(Table(), [0, 2, 2, 0, 0], [1, 5, 7, 2, 6], sizes=3, method=method)
    assert [fitted.values(state)[0] for state in range(3)] == pytest.approx([3, 0, 6])
    assert fitted.error == pytest.approx(np.sqrt(16 / 5))


def torch_module():
    torch = pytest.importorskip("torch")
    torch.manual_seed(0)
    return torch.nn.Sequential(torch.nn.Linear(2, 8), torch.nn.Tanh(), torch.nn.Linear(8, 2)).double()


@pytest.mark.parametrize(
    "approximator",
    [
        lambda: Network([6, 6]),
        lambda: Network(20, activation="piecewise"),
        lambda: Linear(GaussianBases(X[:25], 0.7)),
        lambda: Linear(Tiles([-1, -1], [1, 1], 2, 8), bias=False),
        torch_module,
    ],
)
def test_nonlinear_fits_beat_the_best_plane_on_fresh_points(approximator, tmp_path):
    fitted, fresh = fit(approximator(), X, Y, iterations=25), np.random.default_rng(1).uniform(-0.8, 0.8, (50, 2))
    errors = [[model.values(x)[1] - x[0] * x[1] for x in fresh] for model in (fitted, fit(Linear(), X, Y))]
    assert np.std(errors[0]) < 0.6 * np.std(errors[1])
    fitted.policy.save(tmp_path / "fit")
    np.testing.assert_array_equal(learners.load(tmp_path / "fit").rule.q.values(X[0]), fitted.values(X[0]))


def test_gaussian_bases():
    into = np.zeros(2)
    GaussianBases([[0, 0], [1, 2]], [1, 2]).expand(np.array([1.0, 0.0]), into)
    assert into == pytest.approx(np.exp([-0.5, -0.5]))


@given(st.lists(st.floats(-2, 3), min_size=2, max_size=2))
def test_tiles_light_one_cell_each_and_neighbours_share_most(x):
    tiles, here, near = Tiles([0, 0], [1, 1], 4, 8), np.zeros(200), np.zeros(200)
    tiles.expand(np.array(x), here)
    tiles.expand(np.array(x) + 0.03, near)
    assert here.reshape(8, 25).sum(axis=1).tolist() == [1] * 8
    assert here @ near >= 6


def test_the_threshold_activation():
    network = Network(3, activation="threshold", bias=False)
    network.start(1, 1, RNG)
    network.set_parameters(np.array([-1.0, 0.0, 1.0, 1.0, 10.0, 100.0]))
    assert [network.values(np.array([x]))[0] for x in (-2.0, 2.0)] == [11, 110]


@pytest.mark.parametrize(
    "make",
    [
        lambda: fit(Linear(), X, Y[1:]),
        lambda: fit(Linear(), X, Y, method="guess"),
        lambda: fit(Table(), X, Y),
        lambda: fit(Linear(GaussianBases([[0.0]], 1)), X, Y),
        lambda: GaussianBases([0, 1], 1),
        lambda: Tiles([0], [0]),
        lambda: Tiles([0] * 9, [1] * 9),
    ],
)
def test_bad_input(make):
    with pytest.raises(sim.InputError):
        make()
