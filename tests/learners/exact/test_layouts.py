"""Transitions and costs as other libraries lay them out."""

import itertools

import numpy as np
import pytest
from scipy import sparse

import sim
from learners import exact


def objects(matrices):
    array = np.empty(len(matrices), object)
    array[:] = list(matrices)
    return array


def sparse_list(matrices):
    return [sparse.csr_matrix(matrix) for matrix in matrices]


LISTS = [list, tuple, objects, sparse_list, lambda matrices: objects(sparse_list(matrices))]


def least_values(p, g):
    """By trying every policy. Both are indexed [action, state, next state]."""
    states = np.arange(p.shape[1])
    return np.min(
        [
            np.linalg.solve(np.eye(len(states)) - 0.9 * p[policy, states], (p * g)[policy, states].sum(axis=1))
            for policy in itertools.product(range(len(p)), repeat=len(states))
        ],
        axis=0,
    )


def values(*arguments, **more):
    return pytest.approx(exact.solve(exact.FiniteModel(*arguments, **more), discount=0.9).values)


def test_the_forest_of_pymdptoolbox_has_its_documented_values():
    p = np.array([[[0.1, 0.9, 0], [0.1, 0, 0.9], [0.1, 0, 0.9]], [[1, 0, 0]] * 3])
    assert values(p, -np.array([[0, 0], [0, 1], [4, 2]])) == [-26.244, -29.484, -33.484]


@pytest.mark.parametrize(("states", "actions"), [(2, 2), (3, 3), (3, 2), (2, 3), (4, 2), (1, 2), (2, 1)])
def test_every_layout_gives_the_best_policys_values(states, actions):
    rng = np.random.default_rng(0)
    p, g = rng.dirichlet(np.ones(states), (actions, states)), rng.normal(size=(actions, states, states))
    best, means = least_values(p, g), (p * g).sum(axis=2).T
    for form in LISTS:
        assert best == values(form(p), means) and best == values(form(p), form(g)) and best == values(form(p), g)
    by_state = p.swapaxes(0, 1), g.swapaxes(0, 1)
    for first, (moves, paid) in {"actions": (p, g), "states": by_state}.items():
        said = {"first_axis": first} if states == actions else {}
        assert best == values(moves, means, **said) and best == values(moves.tolist(), paid, **said)
        assert least_values(p, g[:1, :, :1]) == values(moves, g[0, :, 0], **said)
    flat = [sparse.csr_array(array.reshape(-1, states)) for array in by_state]
    assert best == values(*flat) and best == values(flat[0], by_state[1]) and best == values(flat[0], sparse_list(g))


def test_a_cube_must_say_its_order_if_that_matters():
    cube = np.random.default_rng(0).dirichlet(np.ones(2), (2, 2))
    for form in (cube, cube.tolist()):
        with pytest.raises(sim.InputError, match="first_axis='actions'"):
            exact.FiniteModel(form, np.ones((2, 2)))
    assert values(np.full((2, 2, 2), 0.5), np.ones((2, 2))) == [10, 10]


def test_a_simulation_pays_the_cost_of_what_happened(engine):
    p = [np.array([[0, 0.25, 0.75], [0, 1, 0], [0, 0, 1]]), np.eye(3)]
    g = [np.array([[np.inf, 8, 4], [0, 9, 0], [0, 0, 9]]), np.diag([np.inf, 1, 1])]
    model = exact.FiniteModel(p, g, terminal=[1, 2])
    best = exact.solve(model)
    costs = sim.run(model, best.policy, until=9, replications=200, engine=engine, log=False).summary.cost
    assert best.start_value == pytest.approx(5) and not model.allowed[0, 1]
    assert set(costs) == {4, 8} and abs(costs.mean() - 5) < 3 * costs.sem()
