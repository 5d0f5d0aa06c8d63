"""The solvers beside QuantEcon's, and Q-learning on Taxi. Run `python -m benchmarks.learning.solvers`."""

import functools
import random
import sys

import numpy as np
from scipy import sparse

import sim
from benchmarks.timing import best_seconds, report
from learners import EpsilonGreedy, QLearning, exact

TOLERANCE = 1e-6


def random_problem(states, reach=None, actions=8, successors=10):
    """Each action leads to any states, which mixes fast, or to states within `reach` on a line, which mixes slowly."""
    rng = np.random.default_rng(0)
    shape = states * actions, successors
    if reach is None:
        targets = rng.integers(0, states, shape, np.int32)
    else:
        here = np.repeat(np.arange(states, dtype=np.int32), actions)[:, None]
        targets = np.clip(here + rng.integers(-reach, reach + 1, shape, np.int32), 0, states - 1)
    return matrix_of(targets, rng.dirichlet(np.ones(successors), shape[0]), states), rng.random((states, actions))


def slippery_grid(width, height):
    """Four moves, of which one in five goes astray, over ground of uneven cost. The middle cell is free."""
    x, y = np.divmod(np.arange(width * height), height)
    steps = (0, 1), (1, 0), (0, -1), (-1, 0)
    around = np.stack([np.clip(x + i, 0, width - 1) * height + np.clip(y + j, 0, height - 1) for i, j in steps], 1)
    chances = np.tile(0.05 + 0.8 * np.eye(4), (len(x), 1))
    costs = 1 + np.random.default_rng(0).random((len(x), 4))
    costs[width // 2 * height + height // 2] = 0
    return matrix_of(np.repeat(around, 4, axis=0), chances, len(x)), costs


def matrix_of(targets, chances, states):
    starts = np.arange(0, targets.size + 1, targets.shape[1], dtype=np.int32)
    matrix = sparse.csr_matrix((chances.ravel(), targets.ravel().astype(np.int32), starts), (len(targets), states))
    matrix.sum_duplicates()
    return matrix


def quantecon_jobs(matrix, costs, discount, direct):
    """By name. Left out are its value iteration, which is far behind, and any `direct` solve that would fill in."""
    from quantecon.markov import DiscreteDP

    states, actions = np.divmod(np.arange(costs.size), costs.shape[1])
    problem = DiscreteDP(-costs.ravel(), matrix, discount, states, actions)
    # Its values are within half of epsilon.
    solve = functools.partial(problem.solve, epsilon=2 * TOLERANCE, max_iter=10**6)
    jobs = {f"modified, k={k}": functools.partial(solve, "mpi", k=k) for k in ((100,) if direct else (3, 5, 10, 20))}
    return jobs | ({"policy iteration": functools.partial(solve, "pi")} if direct else {})


def agrees(job, values):
    assert np.abs(job().v + values).max() <= 2 * TOLERANCE


def against_quantecon():
    try:
        import quantecon  # noqa: F401
    except ImportError:
        print("QuantEcon is not installed: pip install quantecon")
        return
    for name, (matrix, costs), discount, direct in (
        ("fast mixing", random_problem(20_000), 0.99, False),
        ("slow mixing, a line", random_problem(20_000, reach=10), 0.99, True),
        ("slow mixing, a line", random_problem(20_000, reach=10), 0.999, True),
        ("slow mixing, a grid", slippery_grid(125, 160), 0.999, True),
    ):
        ours = functools.partial(exact.solve, exact.FiniteModel(matrix, costs), discount=discount, tolerance=TOLERANCE)
        values, jobs = ours().values, quantecon_jobs(matrix, costs, discount, direct)
        first = {
            method: best_seconds(functools.partial(agrees, job, values), repeats=1)[0] for method, job in jobs.items()
        }
        if direct:  # the others take too long to repeat
            jobs = {method: job for method, job in jobs.items() if first[method] < 2 * min(first.values())}
        seconds, *others = best_seconds(ours, *jobs.values(), repeats=3 if direct else 25)
        theirs, method = min(zip(others, jobs, strict=True))
        report(f"20,000 states, {name}, discount {discount}", f"{seconds * 1e3:.1f} ms")
        report(f"  times QuantEcon's fastest ({method})", f"{theirs / seconds:.1f}")


def million_states():
    exact.solve(exact.FiniteModel(*random_problem(1000, reach=10)), discount=0.99)
    for name, reach in (("fast", None), ("slow", 10)):
        model = exact.FiniteModel(*random_problem(10**6, reach, actions=4, successors=5))
        solve = functools.partial(exact.solve, model, discount=0.99, tolerance=TOLERANCE)
        (seconds,) = best_seconds(solve, repeats=1)
        report(f"a million states, 4 actions, 5 successors, {name} mixing", f"{seconds:.1f} s")


def plain_q_learning(env, steps):
    q, rng = np.zeros((500, 6)), random.Random(0)
    state, _ = env.reset(seed=0)
    for _ in range(steps):
        action = rng.randrange(6) if rng.random() < 0.1 else int(q[state].argmax())
        following, reward, terminated, truncated, _ = env.step(action)
        q[state, action] += 0.5 * (reward + (0 if terminated else 0.99 * q[following].max()) - q[state, action])
        state = env.reset()[0] if terminated or truncated else following


def taxi():
    import gymnasium

    env = gymnasium.make("Taxi-v4")
    model, rate, short, long = exact.from_gymnasium(env), -np.log(0.99), 30_000, 3_000_000

    def train():
        learner = QLearning(step=0.5, exploration=EpsilonGreedy(0.1))
        walk = model.simulation(restart=True)
        return sim.train(walk, learner, discount_rate=rate, until=long, episodes=1, engine="compiled")

    learned = exact.evaluate(model, train().policy, discount=0.99).start_value
    ours, plain = best_seconds(train, lambda: plain_q_learning(env, short))
    report("Q-learning on Taxi, steps/s", f"{long / ours:,.0f}")
    report("  times a Python loop on Gymnasium", f"{plain / short / (ours / long):.0f}")
    report("  its policy's cost over the optimum", f"{learned - exact.solve(model, discount=0.99).start_value:.4f}")


if __name__ == "__main__":
    for benchmark in (against_quantecon, million_states, taxi):
        if benchmark.__name__ in sys.argv or not sys.argv[1:]:
            benchmark()
