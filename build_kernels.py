"""Compile Sojourn's own kernels, by using each on a tiny problem, so that no user waits for one. `setup.py` runs this.

A kernel that is left out, or edited afterwards, is compiled at its first use instead.
"""

import functools
import gc
import math
import os
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np

import sim
from sim.support import prebuilt

BRIEFLY = {"until": 30, "engine": "simpy"}


def tours():
    import learners
    from scenarios import ants

    ants.solve("uniform:60", iterations=20, workers=1)
    ants.solve("uniform:9", "mmas", iterations=2, local_search="3opt", engine="simpy")
    ants.solve("uniform:9", "acs", iterations=2, walk=True, engine="simpy")
    for sees in "nodes", "edges":
        ants.solve("uniform:9", learners.QLearning(None if sees == "nodes" else learners.Linear()), iterations=1)


def routes():
    from scenarios import routes

    roads = [("A", "B", 1), ("B", "C", 1), ("A", "C", 3)]
    for colony in "scouts", "acs":
        routes.solve(roads, "A", "C", colony=colony, changes=[routes.Close("A", "B")], iterations=2)
    routes.among_obstacles({"A": (0, 0), "B": (8, 0)}, {"pond": [(3, -9), (5, -9), (5, 4), (3, 4)]})


def tetris():
    import learners
    from scenarios import tetris

    for features in "nine", "extended", "full", "classic", "bertsekas":
        for height in 10, 20:
            game = tetris.Tetris(10, height, features)
            sim.run(tetris.Ladder(game, 30), tetris.weighted(game, np.ones(game.space.features)), **BRIEFLY)
        search = learners.PolicySearch(learners.Linear(bias=False), fixed_episodes=1)
        sim.train(game, search, discount_rate=0, episodes=1, **BRIEFLY)


def solvers():
    from scipy import sparse

    import learners
    from learners import exact

    # Each takes another way to evaluate a policy: a narrow chain, and a wide one that mixes slowly.
    states = np.arange(2000)
    for stride in 1, 45:
        steps = [sparse.eye_array(len(states), format="csr")[(states + way) % len(states)] for way in (stride, -1)]
        model = exact.FiniteModel([0.6 * steps[0] + 0.4 * steps[1], steps[1]], np.sin(states))
        exact.solve(model, discount=0.999)
    model = exact.FiniteModel(np.full((3, 2, 3), 1 / 3), np.eye(3, 2))
    for method in exact.METHODS:
        exact.solve(model, discount=0.9, method=method)
    exact.solve(model, average=True)
    exact.finite_horizon(model, 2)
    sim.train(model, learners.AntColonySystem(ants=1), discount_rate=0, episodes=2, **BRIEFLY)


def number_picking():
    from scenarios.number_picking import study

    for reference in "fixed", "bayes", "known":
        study.fresh_score(*study.resolve(reference), 2, engine="simpy")


def learning():
    import learners
    from scenarios.number_picking.features import GridFeatures, PaperFeatures
    from scenarios.number_picking.model import NumberPicking

    def acting(env):
        def decide(agent):
            while True:
                env.cost.charge(agent.decide(np.array([math.sin(env.now)])))
                yield env.timeout(1)

        env.process(decide(env.agent("agent", features=1, actions=2)))

    choosing, options = NumberPicking(PaperFeatures()), {"discount_rate": 0.1, "episodes": 3, **BRIEFLY}
    for model in acting, choosing:
        for approximator in learners.Linear, learners.Network:
            for learner in learners.QLearning(approximator()), learners.Sarsa(approximator(), decay=0.5):
                sim.run(model, sim.train(model, learner, **options).policy, **BRIEFLY)
    sim.train(NumberPicking(GridFeatures()), learners.LSPI(), **options)
    learners.minimize(lambda x: x @ x, bounds=[(-1, 1)], maxfev=300)


def default_learner():
    import learners

    def walking(env, parts=0):
        def decide(agent):
            while True:
                env.cost.charge(agent.decide((env.now % 3,) * parts if parts else np.array([math.sin(env.now)])))
                yield env.timeout(1)

        state = {"states": (3,) * parts} if parts else {"features": 1}
        env.process(decide(env.agent("agent", actions=2, **state)))

    for parts in range(4):
        model = functools.partial(walking, parts=parts)
        for learner in learners.EstimatedModel(), learners.Evolution():
            sim.run(model, sim.train(model, learner, episodes=20, **BRIEFLY).policy, **BRIEFLY)


def prepare():
    """Numba reads these when it is imported."""
    os.environ["SOJOURN_CACHE"] = str(prebuilt.FOLDER)
    os.environ["NUMBA_CPU_NAME"], os.environ["NUMBA_CPU_FEATURES"] = prebuilt.common_processor(), ""
    gc.disable()  # compiling makes millions of objects, and searching them for garbage takes a tenth of the time


if __name__ == "__main__":
    began, jobs = time.time(), (tours, tetris, solvers, routes, learning, default_learner, number_picking)
    with ProcessPoolExecutor(min(os.cpu_count() or 1, len(jobs)), initializer=prepare) as pool:
        for done in [pool.submit(job) for job in jobs]:
            done.result()
    for entry in prebuilt.FOLDER.iterdir():
        if entry.stat().st_mtime < began - 2:  # loading an entry renews its date, so this one is of older source
            entry.unlink()
    prebuilt.FOLDER.touch()
