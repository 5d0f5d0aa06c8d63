"""Find the best design of a model, or the best parameters of a rule, in spite of noise."""

from __future__ import annotations

import math
import os
import warnings
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from sim.errors import InputError
from sim.model.streams import episode_key
from sim.running.studies.designs import Design, Designs
from sim.running.studies.following import follow
from sim.running.studies.goal import Goal
from sim.running.studies.optimisation import FRAMES, KIND, Optimisation, Outcome, described
from sim.running.studies.racing import DOUBT, FAIRLY_SURE, FRESH, MOST_EACH, Standings, chance_of_meeting, race, samples
from sim.running.studies.trials import Budget, Trials
from sim.running.warm_up import WarmUp
from sim.running.workers.pools import Workers
from sim.support.arguments import check_count
from sim.support.progress import Progress, reporting

REPLICATIONS = 5000
MOST_RACED, MOST_LISTED = 300, 20_000
SEARCH_SHARE, RACE_SHARE = 0.7, 0.9  # of the budget, by the end of each stage
CONFIRMATIONS, MOST_CONFIRMED = 30, 4


def optimise(
    model: Callable[..., object],
    policy: Any = None,
    *,
    over: Mapping[str, Any],
    minimise: str = "cost",
    maximise: str | None = None,
    subject_to: Mapping[str, tuple[float | None, float | None]] | None = None,
    where: Callable[..., object] | None = None,
    until: float,
    warm_up: WarmUp = 0.0,
    seconds: float | None = None,
    replications: int | None = None,
    tolerance: float | None = None,
    optimiser: Any = None,
    seed: int = 0,
    engine: str = "auto",
    workers: Workers = 1,
    discount_rate: float | None = None,
    out: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    progress: Progress = None,
) -> Optimisation:
    """Find the keywords of `model` and `policy` that give the least mean of the summary's column `minimise`.

    That may also be a keyword that is a number, such as the number of staff.
    `over` gives each keyword a `range`, a list of choices, a `(low, high)` pair of real numbers, or a list of ranges or
    of copies of one pair.
    `subject_to` gives `(low, high)` for the means of other columns, and either may be None. `where` is a function of
    some keywords that says which designs make sense. It stops when no design seems better by more than `tolerance`, or
    after `seconds`, or after `replications` in all; with neither, after 5,000. An `optimiser`, such as
    `learners.CMAES()`, takes the place of the usual search. A folder `out` keeps each finished batch, and the same call
    goes on from there. The other arguments are those of `sim.run`.
    """
    budget, goal = _budget(replications, seconds), Goal(minimise, maximise, subject_to, tolerance)
    designs, rng = Designs(model, policy, over, where), np.random.default_rng(episode_key(seed, "optimise", 0))
    if optimiser is not None and (isinstance(optimiser, type) or not hasattr(optimiser, "points")):
        raise InputError(f"an optimiser is an object such as learners.CMAES(), not {optimiser!r}")
    first, is_every = _first_designs(designs, budget, rng)
    settings = {"until": until, "seed": seed, "engine": engine, "discount_rate": discount_rate}
    with Trials(designs, first, workers, budget, warm_up, None if overwrite else out, **settings) as trials:
        trials.counted = list(goal.columns)
        if out is not None:
            trials.keep_in(out, KIND, FRAMES, overwrite)
        report = trials.enter_context(reporting(progress, "replications", 1))
        trials.report = lambda: report(budget.used, _expected(budget))
        history: list[tuple[int, Design]] = []

        def note(leader: Design) -> None:
            history.extend([(budget.used, leader)] * (not history or history[-1][1] != leader))

        finalists, has_settled = first, True
        if optimiser is not None and not is_every:
            trials.run({first[0]: range(1)})  # so that there is a finalist, whatever it proposes
            finalists, has_settled = follow(optimiser, trials, goal, rng, SEARCH_SHARE, note)
        elif not is_every:
            from sim.running.studies.search import Search

            finalists, has_settled = Search(trials, goal, rng).run(first, SEARCH_SHARE, note)
        finalists, standings, is_over = race(trials, goal, finalists, RACE_SHARE, note)
        if standings.feasible[standings.leader] < 0.5 and len(finalists) < len(trials.rows):
            finalists, standings, is_over = race(trials, goal, list(trials.rows), RACE_SHARE, note)
        if not standings.means[standings.leader, 0] < math.inf:
            raise InputError(f"no design has a finite mean of '{goal.objective}', so none can be the best")
        best, ties = _confirm(trials, goal, finalists, standings)
        # A leader that was lucky in the race shows as doubtful now. While there is budget, the race goes on.
        while is_over and standings.sure[standings.leader]:
            checked = [design for design in (finalists[standings.leader], best) if design in trials.rows]
            doubtful = [design for design in checked if chance_of_meeting(trials, goal, design) < FAIRLY_SURE]
            more = 2 * len(trials.rows[doubtful[0]]) if doubtful else 0
            if not 0 < more <= MOST_EACH or not trials.run({doubtful[0]: range(more)}, RACE_SHARE):
                break
            finalists, standings, is_over = race(trials, goal, finalists, RACE_SHARE, note)
            best, ties = _confirm(trials, goal, finalists, standings)
        note(best)
        untried = len(first) - len(trials.rows) - len(trials.failed) if is_every else None
        result = described(trials, goal, Outcome(best, ties, history, has_settled and is_over, untried))
        if out is not None:
            result.folder = trials.save(out, KIND, result.facts, **{name: getattr(result, name) for name in FRAMES})
    if trials.failed:
        count = f"{len(trials.failed):,} of {len(trials.failed) + len(trials.rows):,}"
        warnings.warn(f"{count} designs failed, and were set aside: {trials.first_failure()}", stacklevel=2)
    if not result.feasible:
        warnings.warn(result.verdict(), stacklevel=2)
    return result


def _budget(replications: int | None, seconds: float | None) -> Budget:
    if seconds is not None and not (isinstance(seconds, int | float | np.number) and 0 < seconds < math.inf):
        raise InputError(f"seconds must be a positive number, not {seconds!r}")
    if replications is None:
        return Budget(REPLICATIONS) if seconds is None else Budget(seconds=seconds)
    return Budget(check_count("replications", replications, 20), seconds or math.inf)


def _expected(budget: Budget) -> int:
    """The replications that the whole budget will come to."""
    return max(round(min(budget.used * budget.seconds / max(budget.elapsed, 1e-9), budget.replications)), budget.used)


def _first_designs(designs: Designs, budget: Budget, rng: np.random.Generator) -> tuple[list[Design], bool]:
    """All of them, if they are few, or are mostly choices with no order. Or else a spread, to start from."""
    size = len(designs.axes)
    allowed = designs.every() if designs.size <= MOST_LISTED else None
    choices = designs.high[~designs.is_ordered].max(initial=0) + 1
    if allowed and (len(allowed) <= min(MOST_RACED, max(budget.replications / 6, 12)) or choices > len(allowed) / 6):
        return [allowed[place] for place in rng.permutation(len(allowed))], True
    count = int(min(4 * size + 8 + (designs.high[~designs.is_ordered]).sum(), max(budget.replications / 8, 5), 200))
    # The ends come first: the most of everything is the likeliest to meet a limit on service.
    strata = [(rng.permuted(np.tile(np.arange(count), (size, 1)), axis=1).T + rng.random((count, size))) / count]
    shares = np.vstack([np.outer([0.5, 1.0], np.ones(size)), *strata, rng.random((MOST_LISTED, size))])
    found: dict[Design, None] = {}
    for design in map(tuple, designs.at(shares).tolist()):
        if len(found) < count and designs.allows(design):
            found[design] = None
    if not found and not allowed:
        raise InputError(
            "where allows none of the designs" + f", of {MOST_LISTED:,} drawn at random" * (allowed is None)
        )
    return list(found) or (allowed or [])[:count], False


def _confirm(trials: Trials, goal: Goal, designs: list[Design], standings: Standings) -> tuple[Design, list[Design]]:
    """The winner, and those that cannot be told from it. It loses its place only if fresh replications refute it."""
    best, ties = designs[standings.leader], [designs[place] for place in standings.rivals()]
    safer = [x for x in np.argsort(standings.gaps, kind="stable") if standings.sure[x] and x != standings.leader]
    reserves = [designs[place] for place in safer] if goal.limits else []
    affordable = trials.budget.affordable(1.0)
    count = int(max(min(CONFIRMATIONS, affordable), 2))
    checked = [best, *ties][: int(max(min(MOST_CONFIRMED, affordable / count), 1))]
    while True:
        trials.run(dict.fromkeys(checked, range(FRESH, FRESH + count)))
        checked = [design for design in checked if design in trials.rows]
        if best in checked:
            fresh = Standings(samples(trials, goal, checked, fresh=True), goal, checked.index(best))
            stands = fresh.feasible[fresh.leader] > DOUBT / 5
            beaten = fresh.sure & (fresh.as_good > 1 - DOUBT / 5) & (fresh.gaps < 0)
            if stands and beaten.any():
                best = checked[int(np.argmin(np.where(beaten, fresh.gaps, math.inf)))]
                continue
            reserves = [design for design in reserves if design in trials.rows and design != best]
            if stands or not reserves or trials.budget.affordable(1.0) < count:
                apart = {*checked} - {checked[place] for place in fresh.rivals()}
                return best, [design for design in ties if design in trials.rows and design not in apart]
        left = [design for design in [*reserves, *ties, *trials.rows] if design in trials.rows and design != best]
        best = left[0]
        checked = list(dict.fromkeys([best, *checked]))
