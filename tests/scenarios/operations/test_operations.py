import math

import pytest

import sim
from scenarios.operations import CrissCross, LostSales, NModel, Pricing


@pytest.mark.parametrize(
    ("model", "published"),
    [
        (CrissCross.regime("IL"), 0.671),
        (CrissCross.regime("BM"), 2.829),
        (LostSales(4, 2), 4.40),
        (LostSales(19, 3), 8.36),
        (Pricing(), -15.4729),
    ],
)
def test_published_optima(model, published):
    assert model.optimum() == pytest.approx(published, rel=0.0015)


@pytest.mark.parametrize("model", [CrissCross.regime("BL"), LostSales(9, 1), NModel(0.5), Pricing(seasons=30)])
def test_the_simulation_has_the_exact_cost(model):
    until, units = (math.inf, model.seasons) if isinstance(model, Pricing) else (1500, 1500)
    costs = sim.run(model, model.heuristic(), until=until, replications=10, log=False).summary.cost / units
    exact = model.exact_cost(model.heuristic())
    assert abs(costs.mean() - exact) < 4 * costs.sem()
    assert 0 <= exact - model.optimum() < 0.05 * abs(exact)


def test_a_network_that_cannot_cope_is_refused():
    with pytest.raises(sim.InputError, match="load must be"):
        CrissCross(1.0)
