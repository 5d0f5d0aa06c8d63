import numpy as np
import pytest

import learners
import sim
from learners import LambdaPolicyIteration, exact

MACHINE = exact.FiniteModel(
    [[[0.8, 0.2, 0], [1, 0, 0]], [[0, 0.6, 0.4], [1, 0, 0]], [[0, 0, 1], [1, 0, 0]]], costs=[[0, 5], [2, 5], [9, 12]]
)


def test_reaches_the_exact_solution():
    best, learner = exact.solve(MACHINE, discount=0.8), LambdaPolicyIteration()
    trained = sim.train(MACHINE, learner, discount_rate=best.discount_rate, until=5000, episodes=60, engine="compiled")
    assert [trained.policy.act(state) for state in range(3)] == best.actions.tolist()
    assert np.array([learner.values(state) for state in range(3)]) == pytest.approx(best.q, rel=0.03)


@pytest.mark.parametrize("decay", [0, 0.6, 1])
@pytest.mark.parametrize("seen", ["states", "features", "candidates"])
def test_each_iteration_is_the_lambda_operator(decay, seen):
    """Along a chain with one action and no chance, that is J + (I - λP)⁻¹ (cost + PJ - J)."""
    costs, inputs = np.array([1.0, -2.0, 4.0]), np.array([[1e4, 0], [1e4, 1e-3], [0, 1e-3]])
    shown = {"states": [0, 1, 2], "features": inputs, "candidates": inputs[:, None]}[seen]
    space = {"states": {"states": 3, "actions": 1}, "features": {"features": 2, "actions": 1}}.get(
        seen, {"features": 2}
    )

    def walk(env, agent):
        for state, cost in zip(shown, costs, strict=True):
            agent.decide(state)
            env.cost.charge(cost)
            yield env.timeout(1)

    learner = LambdaPolicyIteration(decay=decay, step=1.0, batch=2)
    sim.train(
        lambda env: env.process(walk(env, env.agent("a", **space))),
        learner,
        discount_rate=0.5,
        until=np.inf,
        episodes=5,
    )
    values, moves = np.zeros(3), np.exp(-0.5) * np.eye(3, k=1)
    for _ in range(2):
        values += np.linalg.solve(np.eye(3) - decay * moves, costs + moves @ values - values)
    assert [learner.values(state)[0] for state in shown] == pytest.approx(values)


def test_a_long_trajectory_is_summed_in_parts():
    """Every sum but the last few is 1 / (1 - λ × discount)."""
    loop = exact.FiniteModel([[[1.0]]], costs=[[1.0]])
    learner = LambdaPolicyIteration(decay=0.9, step=1.0)
    sim.train(loop, learner, discount_rate=0.01, until=1001, episodes=1)
    carry = 0.9 * np.exp(-0.01)
    assert learner.values(0)[0] == pytest.approx(np.mean((1 - carry ** np.arange(1, 1001)) / (1 - carry)), rel=1e-5)


def test_goes_on_from_a_checkpoint_in_the_middle_of_a_batch(tmp_path, monkeypatch):
    monkeypatch.setattr("sim.running.training.checkpoint.Checkpoint.is_due", lambda self: True)

    def train(**options):
        learner = LambdaPolicyIteration(batch=3)
        sim.train(MACHINE, learner, discount_rate=0.2, until=30, episodes=9, **options)
        return learner.approximator.entries

    def interrupt(done):
        if done == 4:
            raise KeyboardInterrupt

    with pytest.raises(sim.Interrupted):
        train(checkpoint=tmp_path / "state", progress=interrupt)
    assert (train(checkpoint=tmp_path / "state") == train()).all()


def test_bad_input():
    with pytest.raises(sim.InputError, match="from 0 to 1"):
        LambdaPolicyIteration(decay=1.5)
    with pytest.raises(sim.InputError, match="needs a Table"):
        sim.train(MACHINE, LambdaPolicyIteration(learners.Network()), discount_rate=0.1, until=5, episodes=1)
