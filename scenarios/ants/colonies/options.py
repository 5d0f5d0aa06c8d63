"""The choices that a call of `solve` makes, checked, with their defaults filled in."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import Any

import sim
from scenarios.ants.colonies.rules import LEARNERS, Colony, colony_named
from scenarios.ants.colonies.stopping import Limits
from scenarios.ants.problem.problem import Problem
from scenarios.training import default_workers

COLONIES = ("focused", *LEARNERS, "ils")
LOCAL_SEARCHES = ("none", "2opt", "oropt", "3opt", "lk")
COMPILED_CITIES = 5_000  # beyond this SimPy costs nothing to speak of, and it can be stopped within an ant's search
MOST_WORKERS, MOST_ANT_CITIES = 256, 10**8


@dataclass(frozen=True)
class Options:
    colony: str
    local_search: str
    classic: Colony | None  # the settings of one of Jain's colonies
    candidates: int
    learning: bool
    walk: bool
    workers: int
    engine: str


def options_for(problem: Problem, colony: str, given: dict[str, Any]) -> Options:
    """A setting that is None has its default. One that the colony has no use for is refused."""
    given = {name: value for name, value in given.items() if value is not None}
    colony = _one_of("colony", colony, COLONIES)
    usual_search = {"focused": "lk", "ils": "3opt"}.get(colony, "none")
    searches = LOCAL_SEARCHES if colony in LEARNERS else LOCAL_SEARCHES[1:]
    local_search = _one_of(f"local search of {colony}", given.pop("local_search", usual_search), searches)
    if local_search == "2opt" and problem.directed:
        raise sim.InputError("2opt reverses a stretch of the tour, so use oropt or 3opt for an asymmetric problem")
    workers = sim.check_count("workers", given.pop("workers", default_workers(MOST_WORKERS)))
    if workers > MOST_WORKERS:
        raise sim.InputError(f"workers must be at most {MOST_WORKERS}, not {workers}")
    walk = bool(given.pop("walk", False))
    if colony not in LEARNERS:
        learning = colony == "focused" and bool(given.pop("learning", True))
        for setting in given:
            raise sim.InputError(f"the colony {colony} has no setting called {setting!r}")
        return Options(colony, local_search, None, 0, learning, walk, workers if colony == "focused" else 1, "simpy")
    candidates = sim.check_count("candidates", given.pop("candidates", 20))
    engine = given.pop("engine", "compiled" if len(problem) <= COMPILED_CITIES else "simpy")
    classic = colony_named(colony, **given)
    if max(classic.ants, min(candidates, len(problem))) * max(len(problem), 1000) > MOST_ANT_CITIES:
        raise sim.InputError(f"there are too many ants or candidates for {len(problem):,} cities")
    return Options(colony, local_search, classic, candidates, True, walk, 1, engine)


def limits_for(problem: Problem, options: Options, seconds: Any, iterations: Any, target: Any) -> Limits:
    """With no limit on time or iterations there is one on time; with no target either, a settled search ends too."""
    if seconds is not None and not (_is_number(seconds) and seconds > 0):
        raise sim.InputError(f"seconds must be a positive number, not {seconds!r}")
    if target is not None and not (_is_number(target) and target >= 0):
        raise sim.InputError(f"target must be a length, not {target!r}")
    unlimited = seconds is None and iterations is None
    least = len(problem) - (not problem.closed) if problem.metric == "graph" else 0
    return Limits(
        seconds=10 + len(problem) / 2000 if unlimited else seconds or math.inf,
        iterations=math.inf if iterations is None else sim.check_count("iterations", iterations),
        target=max(target or 0, least),
        patience=(2000 if options.classic else 100) if unlimited and target is None else math.inf,
    )


def _is_number(value: Any) -> bool:
    return isinstance(value, Real)


def _one_of(what: str, name: Any, names: tuple[str, ...]) -> str:
    plain = str(name).lower().replace("-", "")
    if plain not in names:
        raise sim.InputError(f"the {what} must be one of {', '.join(names)}, not {name!r}")
    return plain
