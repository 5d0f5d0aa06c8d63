"""The parts of DQN and PPO, against torch's own and against their definitions."""

import numpy as np
import pytest

import sim
from learners.deep import DQN, PPO
from learners.deep.memory import Memory
from learners.deep.perceptron import Perceptron, Values
from learners.deep.ppo import traced
from learners.deep.scaling import Scaler

torch = pytest.importorskip("torch")


def candidates(rng, cost=0.0):
    state, following = (rng.normal(size=(rng.integers(1, 7), 2)) for _ in range(2))
    allowed = rng.random(len(following)) < 0.6
    allowed[rng.integers(len(following))] = True
    return sim.Transition(state, int(rng.integers(len(state))), cost, rng.random(), 1, following, allowed, 0, False, 0)


def test_the_network_and_its_steps_match_torch():
    rng = np.random.default_rng(0)
    ours = Perceptron([3, 5, 2], "tanh", "cpu", rng)
    theirs = torch.nn.Sequential(torch.nn.Linear(3, 5), torch.nn.Tanh(), torch.nn.Linear(5, 2))
    for linear, layer in zip(theirs[::2], ours.layers(), strict=True):
        linear.weight.data, linear.bias.data = ours.tensor(layer[:-1].T), ours.tensor(layer[-1])
    adam = torch.optim.Adam(theirs.parameters(), 0.01)
    for _ in range(30):
        inputs, targets = ours.tensor(rng.normal(size=(8, 3))), ours.tensor(rng.normal(1, 2, (8, 2)))
        ours.descend((ours(inputs) - targets).square().mean(), 0.01)
        adam.zero_grad()
        (theirs(inputs) - targets).square().mean().backward()
        torch.nn.utils.clip_grad_norm_(theirs.parameters(), 1.0)
        adam.step()
    torch.testing.assert_close(ours(inputs), theirs(inputs))


def test_rescaling_changes_no_estimate():
    rng = np.random.default_rng(0)
    values = Values([3, 5, 1], "relu", "cpu", rng)
    values.weights += 0.3
    values.adapt(np.array([10.0, 30.0]), 0.5)
    assert (values.mean, values.spread) == (20, 10)
    inputs = values.tensor(rng.normal(size=(8, 3)))
    before = values.costs(values(inputs))
    values.adapt(np.array([-200.0, 100.0]), 0.5)
    assert values.mean == -15
    np.testing.assert_allclose(values.costs(values(inputs)), before, rtol=1e-5)


def test_the_scaler_has_the_moments_of_all_that_it_saw():
    rows, scaler = np.random.default_rng(0).uniform([1e9, 0.1, 0], [1e9 + 1, 0.1, 0], (900, 3)), Scaler(3)
    rows[500, 2] = 1  # rarely on
    for part in np.split(rows, [1, 40, 600]):
        scaler.observe(part)
    np.testing.assert_allclose(scaler.mean, rows.mean(axis=0))
    np.testing.assert_allclose(scaler.scale[:2], [rows[:, 0].std(), 1], rtol=1e-5)
    assert scaler(rows)[500, 2] == pytest.approx(5, rel=0.01)
    with pytest.raises(sim.Diverged, match="too large"):
        scaler.observe(np.full((2, 3), 1e200))


def test_the_memory_keeps_the_latest_transitions_whole():
    rng, memory, added = np.random.default_rng(0), Memory(sim.Space(features=2), 64), []
    for number in range(100):
        added.append(candidates(rng, cost=number))
        memory.add(added[-1])
        kept, slots = added[memory.oldest :], np.arange(memory.oldest, memory.added) % memory.slots
        assert memory.cost[slots].tolist() == [t.cost for t in kept]
        np.testing.assert_equal(memory.states(slots).rows, np.vstack([t.state for t in kept]))
        np.testing.assert_equal(memory.taken(slots)[0], [t.state[t.action] for t in kept])
        np.testing.assert_equal(memory.next_states(slots).allowed[:, 0], np.hstack([t.next_allowed for t in kept]))
    assert sum(len(t.state) + len(t.next_state) for t in added[memory.oldest - 1 :]) > 64
    with pytest.raises(sim.InputError, match="so many candidates"):
        memory.add(added[0]._replace(state=np.zeros((70, 2))))


def shaken(learner, rng):
    """Started on candidates, with outputs that are not all 0."""
    learner.start(sim.Space(features=2), rng)
    learner.net.weights += learner.net.tensor(rng.normal(size=len(learner.net.weights)))
    return learner


def scores(net, rows):
    return net(net.tensor(rows)).detach().numpy()[:, 0]


def test_double_targets():
    rng = np.random.default_rng(0)
    learner, transitions = shaken(DQN(8), rng), [candidates(rng, rng.normal()) for _ in range(20)]
    learner.target.weights += learner.net.tensor(rng.normal(size=len(learner.net.weights)))
    learner.target.spread, expected = 1.0, []
    for agent, t in enumerate(transitions):
        learner.learn(t._replace(agent=agent))
        rows = t.next_state[t.next_allowed]
        expected.append(t.cost + t.discount * scores(learner.target, rows)[scores(learner.net, rows).argmin()])
    np.testing.assert_allclose(learner.targets(np.arange(20)), expected, atol=1e-5)


def test_a_gap_is_measured_from_the_best_action_that_was_allowed():
    rng = np.random.default_rng(0)
    learner, first, second = shaken(DQN(8), rng), candidates(rng), candidates(rng)
    learner.target.weights += learner.net.tensor(rng.normal(0, 0.1, len(learner.net.weights)))
    learner.target.spread, worst = 1.0, int(scores(learner.target, first.next_state).argmax())
    allowed = first.next_allowed | (np.arange(len(first.next_state)) == worst)
    learner.learn(first._replace(next_allowed=allowed, ended=False))
    learner.learn(second._replace(state=first.next_state, action=worst, agent=first.agent))
    gap = np.ptp(scores(learner.target, first.next_state[allowed]))
    assert learner.gaps(np.arange(2)) == pytest.approx([0, min(gap, 0.5)], abs=1e-5)


def test_the_clipped_objective():
    rng = np.random.default_rng(0)
    learner, excess, expected = shaken(PPO(8, entropy=0.1), rng), rng.normal(size=20), []
    for advantage in -excess:  # the paper maximises rewards
        t, old = candidates(rng), rng.uniform(0.1, 1)
        allowed = (rng.random(len(t.state)) < 0.6) | (np.arange(len(t.state)) == t.action)
        learner.memory.add(t)
        learner.memory.annotate(allowed, old, -1)
        odds = np.exp(-scores(learner.net, t.state)) * allowed
        new = odds / odds.sum()
        ratio, entropy = new[t.action] / old, -(new[allowed] * np.log(new[allowed])).sum()
        expected.append(min(ratio * advantage, np.clip(ratio, 0.8, 1.2) * advantage) + 0.1 * entropy)
    assert learner.actor_loss(np.arange(20), excess).item() == pytest.approx(-np.mean(expected), rel=1e-4)


def test_a_full_trace_gives_each_agent_its_discounted_return():
    rng = np.random.default_rng(0)
    costs, discounts = rng.random(10), rng.random(10)
    totals = traced(costs, discounts, np.arange(10) - 2)  # two agents take turns
    for t in range(10):
        assert totals[t] == pytest.approx(costs[t::2] @ np.cumprod([1, *discounts[t::2][:-1]]))
