"""Every feature as a job of some size, from Python and from the command line, for `python -m benchmarks`.

A job takes a size and an engine. Whatever it does before it returns is preparation, and the function that it returns is
what is timed. Imports are inside the jobs, so that a cold start pays only for its own.
"""

import functools
import tempfile
from collections.abc import Callable
from typing import NamedTuple

ENGINES, ONE = ("auto", "compiled", "native", "simpy"), ("",)


class Feature(NamedTuple):
    unit: str
    sizes: tuple[int, int]  # a small one and a usual one; ten times that is timed too
    engines: tuple[str, ...]
    job: Callable
    command: str = ""  # with {size} and {out}
    peer: tuple[str, Callable] | None = None  # its name, and its job of a size


def queue(size, engine):
    import sim
    from benchmarks.queues import mm1

    return lambda: sim.run(mm1, until=size, engine=engine, log=False)


def bare_queue(size):
    from benchmarks.queues import bare_simpy

    return lambda: bare_simpy(size)


def logged(size, engine):
    import analysis
    import sim
    from examples.staffing import centre, take_all

    def run():
        with tempfile.TemporaryDirectory() as folder:
            analysis.report(sim.run(centre, take_all, until=size, engine=engine, out=folder).folder)

    return run


def experiment(size, engine):
    import sim
    from examples.staffing import cap_queue, centre, take_all

    policies, grid = {"all": take_all, "cap": cap_queue}, {"staff": [4, 5, 6]}
    return lambda: sim.experiment(centre, policies, grid=grid, until=480, replications=size, engine=engine).summary


def optimisation(size, engine):
    import sim
    from examples.staffing import centre, take_all

    over = {"staff": range(3, 12), "rate": (0.5, 1.5)}
    return lambda: sim.optimise(centre, take_all, over=over, until=480, replications=size, engine=engine)


def rollouts(size, engine):
    import sim
    from examples.staffing import centre, take_all

    return lambda: sim.Simulation(centre, take_all, engine=engine, log=False).run(200).rollouts(size, until=220)


def copies(size, engine):
    import numpy as np

    from examples.admission import clinic
    from sim.adapters import GymVectorEnv

    def run():
        vector, actions = GymVectorEnv(clinic, 16, until=1000, discount_rate=0.05, engine=engine), np.ones(16, int)
        vector.reset()
        for _ in range(size // 16):
            vector.step(actions)

    return run


def fitting(size, engine):
    import numpy as np

    import analysis

    return functools.partial(analysis.fit, np.random.default_rng(9).gamma(2.5, 3, size))


def learning(name, size, engine):
    import learners
    import sim
    from examples.admission import clinic

    make = getattr(learners, name)
    return lambda: sim.train(clinic, make(), discount_rate=0.05, until=1000, episodes=size, engine=engine)


def _visits(size):
    import sim
    from benchmarks.experiments import door

    return sim.run(door, until=size, engine="compiled").events


def durations(size, engine):
    import analysis

    return functools.partial(analysis.durations, _visits(size), "in", "out")


def merged_durations(size):
    events = _visits(size)

    def merge():
        began, ended = (
            events.loc[events["event"] == name, ["replication", "entity", "time"]] for name in ("in", "out")
        )
        return began.merge(ended, "left", ["replication", "entity"]).eval("time_y - time_x")

    return merge


def solver(size, engine):
    from benchmarks.learning.solvers import TOLERANCE, random_problem
    from learners import exact

    return functools.partial(exact.solve, exact.FiniteModel(*random_problem(size)), discount=0.99, tolerance=TOLERANCE)


def quantecon(size):
    from benchmarks.learning.solvers import quantecon_jobs, random_problem

    return quantecon_jobs(*random_problem(size), 0.99, direct=False)["modified, k=5"]


def annealing(size, engine):
    from learners import minimize

    return lambda: minimize(_bowl, [5] * 10, bounds=[(-10, 10)] * 10, maxfev=size, patience=size, rng=1)


def dual_annealing(size):
    from scipy import optimize

    return lambda: optimize.dual_annealing(
        _bowl, [(-10, 10)] * 10, seed=1, maxfun=size, maxiter=size, no_local_search=True
    )


def _bowl(x):
    return x.dot(x)


def elevators(controller, size, engine):
    from scenarios import elevator

    return lambda: elevator.run(elevator.Elevators(), controller, size, engine=engine, log=False)


def elevator_training(size, engine):
    from scenarios import elevator

    return lambda: elevator.train(elevator.Elevators(), size, engine=engine)


def focused(size, engine):
    from scenarios import ants

    return lambda: ants.solve(f"uniform:{size}:9", iterations=1, workers=1)


def colony(size, engine):
    from scenarios import ants

    return lambda: ants.solve(f"uniform:{size}:9", "acs", iterations=200, engine=engine)


def route(size, engine):
    from scenarios import routes

    return lambda: routes.solve(f"obstacles:{size}:9")


def tetris(size, engine):
    from scenarios.tetris import controllers, playing

    return lambda: playing.play(*controllers.resolve("dt10"), size, engine=engine)


def tetris_training(size, engine):
    from scenarios.tetris import model, training

    return lambda: training.train(model.Tetris(10, 10, "extended"), "cma", size, engine=engine)


def picking(size, engine):
    from scenarios.number_picking import study

    return lambda: study.fresh_score(*study.resolve("bayes", None), size, engine=engine)


CLINIC, CENTRE = (
    "run examples/admission.py:clinic --discount-rate 0.05",
    "examples/staffing.py:centre --policy take_all",
)
# fmt: off
FEATURES = {
    "queue": Feature("time", (1000, 100_000), ENGINES, queue, "run benchmarks/queues.py:mm1 --until {size}",
                     ("SimPy", bare_queue)),
    "log-and-report": Feature("time", (500, 50_000), ENGINES, logged,
                              f"run {CENTRE} --until {{size}} --out {{out}}; report {{out}}"),
    "experiment": Feature("replications", (2, 30), ENGINES, experiment,
                          f"experiment {CENTRE} --policy cap_queue --vary staff=4,5,6 --until 480 "
                          "--replications {size}"),
    "durations": Feature("events", (10_000, 1_000_000), ONE, durations, peer=("a pandas merge", merged_durations)),
    "optimise": Feature("replications", (40, 400), ENGINES, optimisation,
                        f"optimise {CENTRE} --over staff=3..11 --over rate=0.5:1.5 --until 480 "
                        "--replications {size}"),
    "rollouts": Feature("seeds", (10, 2000), ENGINES, rollouts),
    "vector": Feature("steps", (1600, 160_000), ENGINES, copies),
    "fit": Feature("values", (100, 10_000), ONE, fitting),
    "default-learner": Feature("episodes", (20, 200), ENGINES, functools.partial(learning, "Auto"),
                               CLINIC + " --learner auto --train {size}"),
    "q-learning": Feature("episodes", (5, 200), ENGINES, functools.partial(learning, "QLearning"),
                          CLINIC + " --train {size}"),
    "dqn": Feature("episodes", (1, 10), ENGINES, functools.partial(learning, "DQN"),
                   CLINIC + " --learner dqn --train {size}"),
    "solver": Feature("states", (200, 20_000), ONE, solver, peer=("QuantEcon", quantecon)),
    "annealing": Feature("evaluations", (500, 10_000), ONE, annealing, peer=("dual_annealing", dual_annealing)),
    "elevator-eta": Feature("hours", (1, 200), ENGINES, functools.partial(elevators, "eta"),
                            "elevator run --controller eta --hours {size}"),
    "elevator-best": Feature("hours", (1, 30), ENGINES, functools.partial(elevators, "best"),
                             "elevator run --controller best --hours {size}"),
    "elevator-train": Feature("hours", (5, 300), ENGINES, elevator_training,
                              "elevator train --hours {size} --out {out}"),
    "tsp-focused": Feature("cities", (50, 2000), ONE, focused, "tsp solve uniform:{size}:9 --iterations 1 --workers 1"),
    "tsp-acs": Feature("cities", (20, 200), ENGINES, colony,
                       "tsp solve uniform:{size}:9 --colony acs --iterations 200"),
    "route": Feature("nodes", (100, 2000), ONE, route, "route solve obstacles:{size}:9"),
    "tetris": Feature("games", (1, 20), ENGINES, tetris, "tetris play --weights dt10 --games {size} --workers 1"),
    "tetris-train": Feature("pieces", (30_000, 300_000), ENGINES, tetris_training,
                            "tetris train --pieces {size} --games 1 --workers 1 --out {out}"),
    "numbers": Feature("sources", (1000, 100_000), ENGINES, picking, "numbers run --policy bayes --fresh {size}"),
}
# fmt: on
