"""The exact solvers, against published values, closed forms, linear programs and brute force."""

import itertools
import math

import gymnasium
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, sparse
from scipy.sparse.linalg import spsolve

import learners
import sim
from learners import exact

SYNCHRONOUS = [method for method in exact.METHODS if not method.startswith("asynchronous")]
seeds = st.integers(0, 10**6)


def random_model(seed, *, ends=False, timed=False, states=None, density=0.4, rebate=0):
    """Action 0 is always allowed, and leads through all the states in turn, and then to the end if there is one."""
    rng = np.random.default_rng(seed)
    states, actions = states or int(rng.integers(1, 8)), int(rng.integers(1, 4))
    shape = states, actions, states + ends
    p = rng.random(shape) * (rng.random(shape) < density)
    p[np.arange(states), 0, (np.arange(states) + 1) % shape[2]] += 1
    p[..., 0] += p.sum(axis=2) == 0
    allowed = (rng.random(shape[:2]) < 0.8) | (np.arange(actions) == 0)
    times = {"durations": rng.uniform(0.3, 3, shape[:2]), "cost_rates": rng.random(shape[:2])} if timed else {}
    return exact.FiniteModel(
        p / p.sum(axis=2, keepdims=True),
        rng.uniform(0.1, 2, shape[:2]) - rebate,
        allowed=allowed,
        exponential=seed % 2,
        first_axis="states",
        **times,
    )


def dense(model, rate):
    """Each action's expected cost and discounted moves, worked out afresh."""
    factor = 1 / (1 + rate * model.durations) if model.exponential else np.exp(-rate * model.durations)
    costs = model.costs + model.cost_rates * ((1 - factor) / rate if rate else model.durations)
    return costs, factor[..., None] * model.transitions.toarray()[:, :-1].reshape(*costs.shape, -1)


def linear_program(model, rate, average=False):
    """The largest J with J ≤ TJ, or the largest λ with J + λτ ≤ TJ."""
    costs, moves = dense(model, rate)
    rows, gains = (np.eye(model.states)[:, None] - moves)[model.allowed], np.ones(model.states)
    if average:
        rows, gains = np.c_[model.durations[model.allowed], rows], np.r_[1, 0 * gains]
    found = optimize.linprog(-gains, rows, costs[model.allowed], bounds=(None, None)).x
    return found[0] if average else found


def admission():
    """State 3n + e: n are inside, and one of kind e has come, or (e = 2) a desk has had its chance to finish."""
    p, costs, rates = np.zeros((48, 2, 48)), np.zeros((48, 2)), np.zeros((48, 2))
    for inside, event, admit in itertools.product(range(16), range(3), range(2)):
        if admit and (event == 2 or inside == 15):
            costs[3 * inside + event, 1] = np.inf
            continue
        state, after = 3 * inside + event, inside + admit
        costs[state, admit], rates[state, admit] = 0 if admit else (12, 3, 0)[event], after
        p[state, admit, 3 * after : 3 * after + 3] = 1.5, 2, 3 - min(after, 3)
        p[state, admit, 3 * after - 1] += min(after, 3)
    return exact.FiniteModel(p / 6.5, costs, cost_rates=rates, durations=1 / 6.5, exponential=True, start=2)


@pytest.mark.parametrize(
    ("name", "reward"),
    [
        ("FrozenLake-v1", 0.5420259320),
        ("FrozenLake8x8-v1", 0.4146403618),
        ("CliffWalking-v1", -12.2478977001),
        ("Taxi-v4", 6.3274643149),
    ],
)
def test_gymnasium_values(name, reward):
    model = exact.from_gymnasium(gymnasium.make(name))
    for method in exact.METHODS:
        solution = exact.solve(model, discount=0.99, method=method, tolerance=1e-10)
        assert solution.start_value == pytest.approx(-reward, abs=2e-10)


@pytest.mark.parametrize("method", exact.METHODS)
def test_undiscounted_gymnasium_values(method):
    """The lake has free loops, which tie with the best actions and never end."""
    for name, cost in ("FrozenLake-v1", -14 / 17), ("FrozenLake8x8-v1", -1), ("CliffWalking-v1", 13):
        model = exact.from_gymnasium(gymnasium.make(name))
        solution = exact.solve(model, method=method)
        assert abs(solution.start_value - cost) <= solution.error < 1e-8
        assert exact.evaluate(model, solution.policy).start_value == pytest.approx(cost)


@pytest.mark.parametrize("method", exact.METHODS)
def test_admission_control(method):
    solution = exact.solve(admission(), discount_rate=0.05, method=method)
    assert solution.start_value == pytest.approx(119.8367, abs=5e-5)
    assert solution.actions.reshape(16, 3).T[:2].tolist() == [[1] * 15 + [0], [1] * 4 + [0] * 12]


def test_admitting_everyone():
    model = admission()
    everyone = exact.evaluate(model, lambda state: model.allowed[state[0], 1], discount_rate=0.05)
    assert everyone.start_value / 119.8367 == pytest.approx(1.774, abs=5e-4)


def test_unequal_times():
    model = exact.FiniteModel(np.ones((1, 2, 1)), [[1, 3]], durations=[[1, 10]])
    assert exact.solve(model, discount_rate=0.05).start_value == pytest.approx(7.624, abs=5e-4)
    assert exact.evaluate(model, [0], discount_rate=0.05).start_value == pytest.approx(20.504, abs=5e-4)
    assert exact.solve(model, average=True).average_cost == pytest.approx(0.3)
    assert exact.evaluate(model, [[0.5, 0.5]], average=True).average_cost == pytest.approx(2 / 5.5)


@given(seeds, st.booleans(), st.booleans(), st.sampled_from([0.02, 0.2, 5]), st.sampled_from([1, 1e-3, 1e-9]))
def test_discounted_values_are_within_their_bound(seed, ends, timed, rate, tolerance):
    model = random_model(seed, ends=ends, timed=timed, rebate=seed % 3)
    truth = linear_program(model, rate)
    for method in exact.METHODS:
        solution = exact.solve(model, discount_rate=rate, method=method, tolerance=tolerance, sweeps=2)
        assert np.abs(solution.values - truth).max() <= solution.error + 1e-11
        assert solution.error <= tolerance


@given(seeds, st.booleans(), st.sampled_from([1, 1e-8]))
def test_shortest_paths(seed, timed, tolerance):
    model = random_model(seed, ends=True, timed=timed)
    truth = linear_program(model, 0)
    for method in exact.METHODS:
        solution = exact.solve(model, method=method, tolerance=tolerance)
        assert solution.values == pytest.approx(truth)
        assert solution.q.min(axis=1) == pytest.approx(truth)


@given(seeds, st.booleans(), st.sampled_from([0.0, 0.1, 0.5]))
def test_average_costs(seed, timed, density):
    model = random_model(seed, timed=timed, density=density)
    truth = linear_program(model, 0, average=True)
    for method in SYNCHRONOUS:
        solution = exact.solve(model, average=True, method=method)
        assert abs(solution.average_cost - truth) <= solution.error + 1e-11 < 2e-8
        assert solution.q.min(axis=1) == pytest.approx(solution.values, abs=1e-6)
        assert exact.evaluate(model, solution.actions, average=True).average_cost == pytest.approx(truth)


@pytest.mark.parametrize("method", SYNCHRONOUS)
def test_average_cost_past_a_policy_with_several_closed_classes(method):
    stay_or_move = np.stack([np.eye(3), np.roll(np.eye(3), 1, axis=1)], axis=1)
    solution = exact.solve(exact.FiniteModel(stay_or_move, [[3, 9], [1, 9], [2, 9]]), average=True, method=method)
    assert solution.average_cost == pytest.approx(1)
    assert solution.actions.tolist() == [1, 0, 1]


def test_average_length_of_a_long_queue():
    size, load = 400, 0.99
    p = sparse.diags_array([np.ones(size), np.full(size, load)], offsets=[-1, 1]).tolil()
    p[0, 0], p[size, size] = 1, load
    lengths = np.arange(size + 1)
    model = exact.FiniteModel(p / (1 + load), lengths[:, None])
    assert exact.solve(model, average=True).average_cost == pytest.approx(np.average(lengths, weights=load**lengths))


def test_average_cost_on_a_line_full_of_traps():
    """Values that satisfy the optimality equation prove the average cost, whatever found them."""
    rng, states = np.random.default_rng(0), 3000
    rows = np.repeat(np.arange(8 * states), 4)
    targets = np.clip(rows // 8 + rng.integers(-3, 4, len(rows)), 0, states - 1)
    p = sparse.csr_array((rng.dirichlet(np.ones(4), 8 * states).ravel(), (rows, targets)))
    costs = rng.random((states, 8))
    solution = exact.solve(exact.FiniteModel(p, costs), average=True, max_iterations=100)
    best = (costs + (p @ solution.values).reshape(states, 8)).min(axis=1)
    assert np.abs(best - solution.values - solution.average_cost).max() < 1e-8


@given(seeds, st.booleans())
def test_a_random_policy_is_evaluated(seed, ends):
    model, rate = random_model(seed, ends=ends, timed=True), 0 if ends else 0.1
    shares = model.allowed / model.allowed.sum(axis=1, keepdims=True)
    costs, moves = dense(model, rate)
    matrix = np.eye(model.states) - np.einsum("iu,iuj->ij", shares, moves)
    truth = np.linalg.solve(matrix, (shares * np.where(model.allowed, costs, 0)).sum(axis=1))
    assert exact.evaluate(model, shares, discount_rate=rate).values == pytest.approx(truth)


@given(seeds, st.booleans())
def test_finite_horizon_against_every_plan(seed, ends):
    model, final = random_model(seed, ends=ends, timed=True, states=2), np.array([4.0, -1.0])
    costs, moves = dense(model, 0.1)

    def values(plan):
        to_come = final
        for actions in reversed(plan):
            to_come = costs[[0, 1], actions] + moves[[0, 1], actions] @ to_come
        return to_come

    rules = list(itertools.product(*map(np.flatnonzero, model.allowed)))
    plan = exact.finite_horizon(model, 3, final_costs=final, discount_rate=0.1)
    assert plan.values[0] == pytest.approx(np.min([values(p) for p in itertools.product(rules, repeat=3)], axis=0))
    assert plan.values[0] == pytest.approx(values(plan.actions))


@pytest.mark.parametrize("layout", ["ring", "shuffled ring", "random"])
@pytest.mark.parametrize("discount", [0.999, 1])
def test_large_models_of_each_shape(layout, discount):
    """These reach elimination, BiCGSTAB and extrapolated sweeps."""
    rng, states = np.random.default_rng(0), 500
    reach = states if layout == "random" else 3
    names = np.arange(states) if layout == "ring" else rng.permutation(states)
    rows = np.repeat(np.arange(3 * states), 4)
    targets = (rows // 3 + rng.integers(-reach, reach + 1, len(rows))) % states
    chances = rng.dirichlet(np.ones(4), 3 * states).ravel()
    p = sparse.coo_array((chances, (3 * names[rows // 3] + rows % 3, names[targets])), (3 * states, states))
    model = exact.FiniteModel(p, rng.random((states, 3)), terminal=names[::25] if discount == 1 else ())
    for method in "auto", "policy_iteration":
        solution = exact.solve(model, discount=discount, method=method)
        chosen, moves = 3 * np.arange(states) + solution.actions, discount * model.transitions[:, :-1]
        truth = spsolve((sparse.eye_array(states) - moves[chosen]).tocsc(), model.costs.flat[chosen])
        assert np.abs(solution.values - truth).max() <= solution.error <= 1e-8
        assert (model.costs + (moves @ truth).reshape(states, 3)).min(axis=1) == pytest.approx(truth, abs=1e-8)


@pytest.mark.parametrize("seed", range(3))
def test_auto_settles_when_only_some_actions_end(seed):
    """Moving such a model's values to the middle of their bracket only widens the next one."""
    p = np.random.default_rng(seed).dirichlet(np.ones(4), (3, 2))
    p[:, 1] = np.eye(3, 4)
    model = exact.FiniteModel(p, [[1, 5], [2, 5], [3, 5]])
    assert exact.solve(model, discount=0.9, max_iterations=30).values == pytest.approx(
        linear_program(model, -math.log(0.9))
    )


def test_a_tolerance_below_rounding_is_not_claimed():
    model = exact.FiniteModel([[[0, 1]], [[1, 0]]], [[1e9], [3e9]])
    for method in exact.METHODS:
        solution = exact.solve(model, discount=0.9, method=method, tolerance=1e-12)
        assert abs(solution.start_value - 3.7e9 / 0.19) <= solution.error
        assert 1e-12 < solution.error < 1e-2


def test_a_good_order_needs_one_pass():
    line = exact.FiniteModel(np.eye(30, 31, 1), np.arange(30)[:, None])
    forward, backward = (
        exact.solve(line, discount=0.9, method="asynchronous_value_iteration", order=order)
        for order in (range(30), range(29, -1, -1))
    )
    assert backward.iterations == 2 < forward.iterations
    assert backward.start_value == pytest.approx(sum(k * 0.9**k for k in range(30)))


def test_every_form_of_transitions_means_the_same():
    p = np.random.default_rng(0).dirichlet(np.ones(3), (3, 2))
    flat = p.reshape(6, 3)
    by_action = [sparse.csr_matrix(p[:, action]) for action in range(2)]
    for form in p, p.tolist(), p.astype(np.float32), flat, sparse.csc_array(flat), by_action:
        assert exact.FiniteModel(form, np.ones((3, 2))).transitions.toarray()[:, :3] == pytest.approx(flat)


def test_gamblers_ruin_lasts_as_long_as_it_should():
    p = (np.eye(11, k=1) + np.eye(11, k=-1)) / 2
    values = exact.solve(exact.FiniteModel(p, np.ones((11, 1)), terminal=[0, 10])).values
    assert values == pytest.approx([k * (10 - k) for k in range(11)])


SWAP = [[[0, 1]], [[1, 0]]]
ONES = [[1], [1]]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"transitions": [[[0, 1]], [[0.5, 0.4]]]}, "state 1, action 0, the probabilities sum to 0.9"),
        ({"transitions": [[[0, 1]], [[math.nan, 1]]]}, "sum to nan"),
        ({"transitions": [[[2, -1]], [[1, 0]]]}, "a probability is -1"),
        ({"transitions": np.eye(3)}, "must have shape"),
        ({"transitions": 1}, "must have shape"),
        ({"transitions": [[[0, 1]], [[1]]]}, "regular array"),
        ({"transitions": [sparse.eye_array(2)] * 2}, "1 matrices"),
        ({"costs": [1, 1, 1]}, "costs must have shape"),
        ({"costs": [[1], [math.nan]]}, "the cost is nan"),
        ({"costs": [[1], [math.inf]]}, "state 1 has no allowed action"),
        ({"durations": 0}, "must be positive"),
        ({"durations": [1, 2]}, "durations must be one number or have shape"),
        ({"cost_rates": math.nan}, "must be finite"),
        ({"start": 2}, "from 0 to 1"),
        ({"start": [0.5, 0.6]}, "sum to 1"),
        ({"terminal": [-1]}, "from 0 to 1"),
    ],
)
def test_bad_models(arguments, message):
    with pytest.raises(sim.InputError, match=message):
        exact.FiniteModel(**{"transitions": SWAP, "costs": ONES, **arguments})


@pytest.mark.parametrize("table", [None, {}, {1: {0: []}}, [[[(1, 0, 0)]]], [[[(1, 3, 0, 0)]]], [[[(0.5, 0, 0, 0)]]]])
def test_bad_tables(table):
    with pytest.raises(sim.InputError, match=r"table|sum to"):
        exact.from_gymnasium(table)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "no proper policy"),
        ({"discount": 1.5}, "at most 1"),
        ({"discount_rate": math.nan}, "finite"),
        ({"discount_rate": 1e-20}, "lost in rounding"),
        ({"discount": 0.9, "discount_rate": 0.1}, "not both"),
        ({"discount": 0.9, "average": True}, "no discount"),
        ({"discount": 0.9, "tolerance": 0}, "tolerance"),
        ({"method": "guess"}, "one of"),
        ({"average": True, "method": "asynchronous_value_iteration"}, "need not converge"),
        ({"method": "asynchronous_value_iteration", "order": [0, 0]}, "each state"),
    ],
)
def test_bad_requests(arguments, message):
    with pytest.raises(sim.InputError, match=message):
        exact.solve(exact.FiniteModel(SWAP, ONES), **arguments)


@pytest.mark.parametrize("method", exact.METHODS)
def test_a_loop_of_negative_cost_is_refused(method):
    loop_or_end = [[[0, 1, 0], [0, 0, 1]], [[1, 0, 0], [0, 0, 1]]]
    with pytest.raises(sim.InputError, match="negative cost"):
        exact.solve(exact.FiniteModel(loop_or_end, [[1, 0], [-2, 0]]), method=method)


@pytest.mark.parametrize("method", SYNCHRONOUS)
def test_an_average_cost_that_depends_on_the_start_is_refused(method):
    with pytest.raises(sim.InputError, match="depend on the start"):
        exact.solve(exact.FiniteModel(np.eye(2), [[1], [2]]), average=True, method=method)


def test_bad_policies():
    model = exact.FiniteModel([[[1, 0], [0, 1], [0, 1]]], [[1, 1, math.inf]])
    for policy, message in ([0], "not proper"), ([2], "not allowed"), ([3], "0 to 2"), ([0, 1], "shape"):
        with pytest.raises(sim.InputError, match=message):
            exact.evaluate(model, policy)


def test_running_out_of_iterations_is_an_error():
    with pytest.raises(sim.Diverged, match="3 iterations"):
        exact.solve(admission(), discount_rate=0.05, method="value_iteration", max_iterations=3)


def test_a_simulation_costs_what_the_solver_says(tmp_path):
    model = random_model(7, ends=True, timed=True, states=5)
    solution = exact.solve(model, discount_rate=0.1)
    solution.policy.save(tmp_path / "best.npz")
    policy = learners.load(tmp_path / "best.npz")
    sim.check(model, policy, until=math.inf, replications=5)
    summary = sim.run(model, policy, until=math.inf, replications=1000, log=False).summary
    assert summary.finished.all()
    assert abs(summary.discounted_cost.mean() - solution.start_value) < 3 * summary.discounted_cost.sem()


def test_a_table_keeps_the_reward_of_each_outcome():
    coin = exact.from_gymnasium([[[(0.25, 0, 4, True), (0.75, 0, 0, True)]]])
    costs = sim.run(coin.simulation(restart=True), lambda state: 0, until=2000).decisions.cost
    assert set(costs) == {-4, 0}
    assert costs.mean() == pytest.approx(exact.solve(coin).start_value, abs=0.12)


def test_q_learning_finds_the_optimum_of_taxi():
    model = exact.from_gymnasium(gymnasium.make("Taxi-v4"))
    learner = learners.QLearning(step=1.0, exploration=learners.EpsilonGreedy(0.3))
    walk = model.simulation(restart=True)
    trained = sim.train(walk, learner, discount_rate=-math.log(0.99), until=1e6, episodes=1, engine="compiled")
    assert exact.evaluate(model, trained.policy, discount=0.99).start_value == pytest.approx(-6.3274643149)
