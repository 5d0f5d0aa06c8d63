"""The network's passes, against torch's."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sim
from learners import Network

torch = pytest.importorskip("torch")

FUNCTIONS = {
    "logistic": torch.sigmoid,
    "tanh": torch.tanh,
    "relu": torch.relu,
    "piecewise": lambda v: (v + 0.5).clamp(0, 1),
}


def torch_values(layers, x, activation, bias):
    for number, layer in enumerate(layers):
        x = torch.cat([x, torch.ones(int(bias), dtype=x.dtype)]) @ layer
        x = FUNCTIONS[activation](x) if number < len(layers) - 1 else x
    return x


@given(
    sizes=st.lists(st.integers(1, 23), min_size=3, max_size=5),
    activation=st.sampled_from(list(FUNCTIONS)),
    bias=st.booleans(),
    max_move=st.sampled_from([1e-3, 1e9]),
    seed=st.integers(0, 1000),
)
def test_values_and_updates_match_autograd(sizes, activation, bias, max_move, seed):
    rng = np.random.default_rng(seed)
    network = Network(sizes[1:-1], activation=activation, bias=bias, spread=1.0, max_move=max_move)
    network.start(sizes[0], sizes[-1], rng)
    x, action = rng.normal(size=sizes[0]) * (rng.random(sizes[0]) < 0.6), int(rng.integers(sizes[-1]))
    layers = [torch.tensor(layer.copy(), requires_grad=True) for layer in network.layers()]
    values = torch_values(layers, torch.tensor(x), activation, bias)
    np.testing.assert_allclose(network.values(x), values.detach(), atol=1e-10)

    moves = [0.1 * (3.0 - values[action].item()) * g.numpy() for g in torch.autograd.grad(values[action], layers)]
    cut = max_move / max(np.sqrt(sum((move**2).sum() for move in moves)), max_move)
    network.update(x, action, 3.0, 0.1)
    for after, before, move in zip(network.layers(), layers, moves, strict=True):
        np.testing.assert_allclose(after, before.detach().numpy() + cut * move, atol=1e-9)


def test_values_follow_the_weights_after_an_update():
    network, x = Network(4), np.ones(3)
    network.start(3, 1, np.random.default_rng(0))
    for _ in range(500):
        network.update(x, 0, 2.0, 0.05)
    assert network.values(x)[0] == pytest.approx(2.0)


def test_saturation_is_an_error():
    network, rng = Network(4, activation="logistic", spread=1e4), np.random.default_rng(0)
    network.start(3, 1, rng)
    with pytest.raises(sim.Diverged, match="saturated"):
        for _ in range(200_000):
            network.update(np.ones(3), 0, 0.0, 0.0)


@pytest.mark.parametrize("settings", [{"hidden": 0}, {"hidden": []}, {"activation": "step"}, {"spread": -1}])
def test_bad_settings(settings):
    with pytest.raises(sim.InputError):
        Network(**settings)
