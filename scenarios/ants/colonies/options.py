"""The choices that a call of `solve` makes, checked, with their defaults filled in."""

import math
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import learners
import sim
from learners.colonies.rules import RULES
from scenarios import walking
from scenarios.ants.colonies.stopping import Limits
from scenarios.ants.problem.problem import Problem
from scenarios.training import default_workers

COLONIES = ("focused", *walking.COLONIES, "ils")
LOCAL_SEARCHES = ("none", "2opt", "oropt", "3opt", "lk")
COMPILED_CITIES = 5_000  # beyond this SimPy costs nothing to speak of, and it can be stopped within an ant's search
MOST_WORKERS, MOST_ANT_CITIES = 256, 10**8


@dataclass(frozen=True)
class Options:
    colony: str
    local_search: str
    learning: bool
    walk: bool
    workers: int = 1
    engine: str = "auto"
    learner: Any = None
    sees: str | None = None  # what an agent shows the learner; with None, a kernel walks for it
    ants: int = 0
    candidates: int = 0


def options_for(problem: Problem, colony: Any, given: dict[str, Any]) -> Options:
    """A setting that is None has its default. One that the colony has no use for is refused."""
    given = {name: value for name, value in given.items() if value is not None}
    colony = _one_of("colony", colony, COLONIES) if isinstance(colony, str) else colony
    name = colony if isinstance(colony, str) else walking.name_of_learner(colony)
    usual_search = {"focused": "lk", "ils": "3opt"}.get(name, "none")
    searches = LOCAL_SEARCHES[usual_search != "none" :]
    local_search = _one_of(f"local search of {name}", given.pop("local_search", usual_search), searches)
    if local_search == "2opt" and problem.directed:
        raise sim.InputError("2opt reverses a stretch of the tour, so use oropt or 3opt for an asymmetric problem")
    workers = sim.check_count("workers", given.pop("workers", default_workers(MOST_WORKERS)))
    if workers > MOST_WORKERS:
        raise sim.InputError(f"workers must be at most {MOST_WORKERS}, not {workers}")
    walk = bool(given.pop("walk", False))
    if usual_search != "none":
        learning = name == "focused" and bool(given.pop("learning", True))
        options = Options(name, local_search, learning, walk, workers if name == "focused" else 1)
    else:
        options = _with_learner(problem, Options(name, local_search, True, walk), colony, given)
    for setting in given:
        raise sim.InputError(f"the colony {name} has no setting called {setting!r}")
    return options


def _with_learner(problem: Problem, options: Options, colony: Any, given: dict[str, Any]) -> Options:
    candidates, engine, sees = (given.pop(name, None) for name in ("candidates", "engine", "sees"))
    learner = walking.learner_for(colony, given)
    sees, is_colony = walking.sight_of(learner, sees), isinstance(learner, learners.Colony)
    ants = learner.ants if is_colony else sim.check_count("ants", given.pop("ants", walking.AGENT_ANTS))
    candidates = sim.check_count("candidates", (20 if is_colony else 5) if candidates is None else candidates)
    if max(ants, min(candidates, len(problem))) * max(len(problem), 1000) > MOST_ANT_CITIES:
        raise sim.InputError(f"there are too many ants or candidates for {len(problem):,} cities")
    if sees and engine == "compiled":
        raise sim.InputError(f"{options.colony} is asked at each step, which the compiled engine cannot do here")
    compiles = options.colony in RULES and not sees and len(problem) <= COMPILED_CITIES
    engine = engine or (sim.long_run_engine() if compiles else "auto")
    return replace(options, engine=engine, learner=learner, sees=sees, ants=ants, candidates=candidates)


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
        patience=(2000 if options.learner and not options.sees else 100) if unlimited and target is None else math.inf,
    )


def _is_number(value: Any) -> bool:
    return isinstance(value, Real)


def _one_of(what: str, name: Any, names: tuple[str, ...]) -> str:
    plain = str(name).lower().replace("-", "")
    if plain not in names:
        raise sim.InputError(f"the {what} must be one of {', '.join(names)}, not {name!r}")
    return plain
