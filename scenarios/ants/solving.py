"""The one call that solves a problem."""

import functools
import itertools
import math
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from dataclasses import replace
from typing import Any

import numpy as np

import sim
from learners.colonies.kernels import Index
from learners.colonies.rules import RULES
from scenarios.ants.colonies.classic import Nest
from scenarios.ants.colonies.focused import FocusedNest
from scenarios.ants.colonies.options import Options, limits_for, options_for
from scenarios.ants.colonies.stepwise import AgentNest
from scenarios.ants.colonies.stopping import Limits, Tracker
from scenarios.ants.problem.circuit import Circuit
from scenarios.ants.problem.distances import NO_CITY
from scenarios.ants.problem.generated import generate
from scenarios.ants.problem.inputs import as_problem
from scenarios.ants.problem.problem import Problem
from scenarios.ants.result import Solution
from scenarios.walking import catching_interrupts

FEWEST_CITIES = 5  # fewer have at most six tours, and too few edges to exchange
MOST_LOGGED_STEPS = 20_000_000


def solve(
    problem: Any,
    colony: Any = "focused",
    *,
    seconds: float | None = None,
    iterations: int | None = None,
    target: float | None = None,
    seed: int = 0,
    closed: bool | None = None,
    start: Any = None,
    end: Any = None,
    forbidden: Any = (),
    fixed: Any = (),
    log: bool = False,
    **settings: Any,
) -> Solution:
    """Find a short tour of a `Problem`, a file, an array of coordinates or distances, or a data frame.

    It stops after `seconds` (counted once it has compiled), after `iterations`, at a length of `target`, or on Ctrl-C,
    whichever is first. `closed`, `start`, `end`, `forbidden` and `fixed` are as in `Problem.where`.

    `colony` is a name, a `learners.Colony`, any other learner, or a torch module. An object is trained in place. The
    `settings` are `local_search`, `workers` and `walk`. With a learner there are also `ants`, `candidates`, `engine`
    and `sees`, and with a colony its own settings.
    """
    problem = as_problem(problem).where(closed=closed, start=start, end=end, forbidden=forbidden, fixed=fixed)
    options = options_for(problem, colony, settings)
    tracker = Tracker(limits_for(problem, options, seconds, iterations, target))
    if log and options.walk:
        _check_log_size(problem, options, tracker.limits)
    if len(problem) + (not problem.closed) >= FEWEST_CITIES:
        _warm_up(replace(options, learner=None, ants=min(options.ants, 2), candidates=5, workers=1), log)
    with (
        catching_interrupts(lambda: tracker.stop("interrupted")),
        tracker.timing(),
        ThreadPoolExecutor(options.workers) as pool,
    ):
        solution = _search(problem, options, tracker, seed, log, pool)
    _check_feasible(solution)
    return solution


class _First:
    def act(self, state: Any, allowed: np.ndarray) -> int:
        return int(allowed.argmax())


class _AtOnce(Executor):
    """Ctrl-C could not stop another thread that was compiling."""

    def submit(self, job: Any, /, *arguments: Any, **named: Any) -> Future:
        done: Future = Future()
        done.set_result(job(*arguments, **named))
        return done


@functools.cache
def _warm_up(options: Options, log: bool) -> None:
    """Compile what this colony needs, or load it, before the clock starts."""
    if options.ants:  # a stand-in, since the user's learner must not meet another problem
        learner = _First() if options.sees else RULES.get(options.colony, RULES["mmas"])(ants=2)
        options = replace(options, learner=learner)
    # Cities in a row have many equally short tours, so the crossover is needed too.
    _search(generate("lattice", 12), options, Tracker(Limits(iterations=8)), 0, log, _AtOnce())


def _search(problem: Problem, options: Options, tracker: Tracker, seed: int, log: bool, pool: Executor) -> Solution:
    circuit = Circuit(problem, tracker.goes_on)
    tracker.left_out = circuit.left_out
    if circuit.size < FEWEST_CITIES:
        order = _shortest_of_all(circuit)
        tracker.stop("optimal")
        tracker.note(circuit.length(order))
        return Solution(circuit, order, options, tracker, seed, 0, None)
    _check_reachable(circuit)
    nests: list[Nest | AgentNest | FocusedNest] = []

    def model(env: sim.Environment) -> None:
        if options.ants:
            nests.append((AgentNest if options.sees else Nest)(env, circuit, tracker, options))
        else:
            nests.append(FocusedNest(env, circuit, tracker, options, pool))

    try:
        runs = sim.run(model, until=math.inf, seed=seed, engine=options.engine, log=log and "events")
    finally:
        tracker.halt[0] = True  # after an error, so that the threads end
    tracker.film()
    return Solution(circuit, nests[0].best, options, tracker, seed, nests[0].tours, runs if log else None)


def _shortest_of_all(circuit: Circuit) -> np.ndarray:
    orders = [np.array([0, *rest], Index) for rest in itertools.permutations(range(1, circuit.size))]
    allowed = []
    for order in orders:
        around = np.column_stack([np.roll(order, 1), np.roll(order, -1)])
        kept = (circuit.fixed[order] == around) | ((circuit.fixed[order] == around[:, ::-1]) & (not circuit.directed))
        allowed += [order] if (kept | (circuit.fixed[order] == NO_CITY)).all() else []
    return min(allowed, key=circuit.length)


def _check_log_size(problem: Problem, options: Options, limits: Limits) -> None:
    each = len(problem) * options.ants or 120 * max(len(problem), 500) * options.workers
    if each * limits.iterations > MOST_LOGGED_STEPS:
        raise sim.InputError(f"to log every step, limit the iterations to at most {MOST_LOGGED_STEPS // each:,}")


def _check_reachable(circuit: Circuit) -> None:
    """Say at once if a city has too few edges, and not after a search that cannot succeed."""
    problem, distances = circuit.problem, circuit.distances
    if problem.metric == "graph":
        leaving = entering = np.bincount(distances.listed >> 32, minlength=circuit.size) + (not problem.closed)
        leaving = entering = np.where(circuit.labels == NO_CITY, 2, leaving)
    elif len(distances.matrix):
        leaving, entering = ((distances.matrix < distances.penalty).sum(axis=axis) - 1 for axis in (1, 0))
    else:
        return
    for city in np.flatnonzero(np.minimum(leaving, entering) < 2 - circuit.directed):
        raise sim.InputError(f"no tour exists: city {problem.ids[circuit.positions[city]]!r} has too few edges")


def _check_feasible(solution: Solution) -> None:
    legs, tour = solution.problem.legs(solution.order), solution.tour
    for leg in np.flatnonzero(legs == math.inf):
        raise sim.InputError(
            f"no tour was found without a forbidden or missing edge; the best has {np.isinf(legs).sum()}, such as from "
            f"{tour[leg]!r} to {tour[(leg + 1) % len(tour)]!r}"
        )
