"""What `sim.optimise` found."""

from __future__ import annotations

import math
import os
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from sim.running.episode import summary_columns, value_in
from sim.running.studies.designs import Design
from sim.running.studies.goal import Goal
from sim.running.studies.racing import FAIRLY_SURE, FRESH, Standings, chance_of_meeting, samples
from sim.running.studies.trials import Trials, text_of
from sim.storage.description import plain
from sim.storage.folders import Folder, read_folder
from sim.support.intervals import Interval, mean_interval
from sim.support.text_tables import Shown, cell

if TYPE_CHECKING:
    import pandas as pd

KIND, FRAMES = "optimisation", ("designs", "history", "summary", "failures")
STATUSES = ["best", "tied", "worse", "breaks a limit", "passed over"]
ROWS_SHOWN = 6


class Optimisation(Shown):
    """`best` has the winning keywords, and `ties` those of the designs that could not be told from it.

    `feasible` is whether it meets the limits; if no design does, it is the nearest. `intervals` has each column of its
    summary, from fresh replications. `settled` is false if the budget ran out first. `model` and `policy` have `best`
    applied. `designs` has a row for each that was tried, from the best down, `history` one for each change of leader,
    `summary` one for each replication, and `failures` one for each design that raised.
    """

    def __init__(self, facts: dict[str, Any], frames: dict[str, pd.DataFrame]) -> None:
        self.facts = facts
        self.designs, self.history, self.summary, self.failures = (frames[name] for name in FRAMES)
        self.best: dict[str, Any] = facts["best"]
        self.ties: list[dict[str, Any]] = facts["ties"]
        self.factors: list[str] = facts["factors"]
        self.objective: str = facts["objective"]
        self.limits = {name: tuple(pair) for name, pair in facts["limits"].items()}
        self.feasible: bool = facts["feasible"]
        self.settled: bool = facts["settled"]
        self.replications: int = facts["replications"]
        self.intervals = {name: Interval(*map(float, pair)) for name, pair in facts["intervals"].items()}
        self.model: Any = None
        self.policy: Any = None
        self.folder: Folder | None = None

    @classmethod
    def read(cls, folder: str | os.PathLike[str]) -> Optimisation:
        """Open what `out=` saved. It has no `model` or `policy`, and a choice that is an object has only its label."""
        saved = read_folder(folder, KIND)
        result = cls(saved.description, {name: saved.frame(name) for name in FRAMES})
        result.folder = saved
        return result

    def verdict(self) -> str:
        """The recommendation, and how far it can be trusted."""
        facts, tried = self.facts, len(self.designs)
        name = text_of({name: facts["best"][name] for name in facts["best"]})
        figures = [f"{self.objective} {self.intervals[self.objective]}"] * self.is_measured
        figures += [f"{column} {self.intervals[column]} ({_limit_text(*pair)})" for column, pair in self.limits.items()]
        opening = "The best design is" if self.feasible else "No design that was tried meets the limits. The nearest is"
        said = [f"{opening} {name}, with {' and '.join(figures)}, on {facts['confirmations']} fresh replications."]
        if self.feasible and not facts["is_sure"]:
            said += ["It is too near a limit to be sure that it meets it."]
        if self.ties:
            said += [f"{len(self.ties):,} other{'s' * (len(self.ties) > 1)} could not be told from it."]
        said += [f"It took {self.replications:,} replications of {tried:,} design{'s' * (tried > 1)}."]
        said += [f"Another {facts['untried']:,} were never tried."] if facts["untried"] else []
        said += [f"Another {len(self.failures):,} raised errors."] if len(self.failures) else []
        said += [] if self.settled else ["The budget ran out first, so a longer search may do better."]
        if tried > 1 and self._is_flat():
            said += [f"But {self.objective} was the same for every design: is it the right column?"]
        elif facts["at_edge"]:
            said += [f"A wider range for {', '.join(facts['at_edge'])} may do better."]
        return " ".join(said)

    @property
    def is_measured(self) -> bool:
        """False if the objective only repeats a keyword, and the limits are what was measured."""
        if self.objective not in self.factors or not self.limits:
            return True
        return not self.designs[f"{self.objective}_logged"].eq(self.designs[self.objective]).all()

    def _is_flat(self) -> bool:
        """As the cost is in a model that charges none."""
        column = f"{self.objective}_logged" if self.objective in self.factors else self.objective
        return bool((self.designs[column] == self.designs[column].iloc[0]).all())

    def _shown(self) -> tuple[str, list[list[str]]]:
        names = dict.fromkeys([self.objective] * self.is_measured + [*self.limits])
        columns = [f"{name}_logged" if name in self.factors else name for name in names]
        rows = [
            [
                "nearest" if row["status"] == "best" and not self.feasible else row["status"],
                *(cell(row[name]) for name in self.factors),
                *(cell(Interval(row[name], row[f"{name}_half_width"])) for name in columns),
                cell(row["replications"]),
            ]
            for row in self.designs.head(ROWS_SHOWN).to_dict("records")
        ]
        return self.verdict(), [["", *self.factors, *columns, "replications"], *rows]


class Outcome(NamedTuple):
    best: Design
    ties: list[Design]
    history: list[tuple[int, Design]]  # the replications so far, and the new leader
    settled: bool
    untried: int | None  # None if the designs were too many to list


def described(trials: Trials, goal: Goal, outcome: Outcome) -> Optimisation:
    designs, best = trials.designs, outcome.best
    fresh = summary_columns([row for number, row in trials.rows[best].items() if number >= FRESH])
    confirmations = len(fresh.pop("replication"))
    fresh = {name: np.full(confirmations, value_in({}, name)) for name in goal.columns} | fresh
    chance = chance_of_meeting(trials, goal, best)
    ties = outcome.ties if chance >= 0.5 else []
    history = [(used, design) for used, design in outcome.history if design in trials.rows]
    leaders = [design for _, design in history]
    summary = trials.summary()
    facts = {
        "best": _plain(trials, best),
        "ties": [_plain(trials, design) for design in ties],
        "factors": designs.names,
        "objective": goal.objective,
        "maximise": goal.sign < 0,
        "limits": {name: [x if math.isfinite(x) else None for x in pair] for name, pair in goal.limits.items()},
        "feasible": bool(chance >= 0.5),
        "is_sure": bool(chance >= FAIRLY_SURE),
        "intervals": {name: [plain(x) for x in _interval(values)] for name, values in fresh.items()},
        "confirmations": confirmations,
        "replications": trials.budget.used,
        "settled": outcome.settled,
        "untried": outcome.untried,
        "at_edge": _at_edge(trials, best),
    }
    frames = {
        "designs": _ranking(trials, goal, best, ties),
        "history": trials.frame(
            leaders, {"replications": [used for used, _ in history], **_means(trials, goal, leaders)}
        ),
        "summary": summary.assign(fresh=summary["replication"] >= FRESH),
        "failures": trials.failures(),
    }
    result = Optimisation(facts, frames)
    result.best, result.ties = designs.parameters(best), [designs.parameters(design) for design in ties]
    result.model, result.policy = designs.applied(best)
    return result


def _plain(trials: Trials, design: Design) -> dict[str, Any]:
    labels = trials.designs.labels(design)
    return {name: labels.get(name, value) for name, value in trials.designs.parameters(design).items()}


def _at_edge(trials: Trials, best: Design) -> list[str]:
    """The numbers that are at the top of their range, or at a bottom that is not the least that makes sense."""
    return [
        axis.name
        for axis, place in zip(trials.designs.axes, best, strict=True)
        if axis.is_ordered and (axis.values is None or len(axis.values) > 2)
        if place == axis.high or (place == axis.low and axis.value(place) not in (0, 1))
    ]


def _interval(values: np.ndarray) -> Interval:
    return mean_interval(values[~np.isnan(values)])


def _means(trials: Trials, goal: Goal, designs: list[Design]) -> dict[str, Any]:
    """From the fresh replications alone if it had any, since the others flatter a design that they chose."""
    columns: dict[str, list[float]] = {}
    for design in designs:
        rows = trials.rows[design]
        values = goal.values([row for number, row in rows.items() if number >= FRESH] or rows.values())
        values[:, 0] *= goal.sign
        for name, own in dict(zip(goal.columns, values.T, strict=True)).items():
            label = f"{name}_logged" if name in trials.designs.names else name
            for key, figure in zip((label, f"{label}_half_width"), _interval(own), strict=True):
                columns.setdefault(key, []).append(figure)
    return columns


def _ranking(trials: Trials, goal: Goal, best: Design, ties: list[Design]) -> pd.DataFrame:
    import pandas as pd

    tried = list(trials.rows)
    standings = Standings(samples(trials, goal, tried), goal, tried.index(best))
    statuses = np.where(standings.feasible < 0.5, 3, np.where(standings.gaps < 0, 4, 2))
    statuses[[tried.index(design) for design in ties]], statuses[standings.leader] = 1, 0
    order = np.lexsort((standings.gaps, np.where(statuses == 3, standings.excess, 0), statuses))
    ranked = [tried[place] for place in order]
    columns = {
        "status": pd.Categorical.from_codes(statuses[order], pd.Index(STATUSES)),
        **_means(trials, goal, ranked),
        "difference": np.where(np.abs(standings.gaps) < 1e100, goal.sign * standings.gaps, np.nan)[order] + 0.0,
        "replications": [len(trials.rows[design]) for design in ranked],
        "confirmed": [max(trials.rows[design]) >= FRESH for design in ranked],
    }
    return trials.frame(ranked, columns)


def _limit_text(low: float | None, high: float | None) -> str:
    return f"at most {high:g}" if low is None else f"at least {low:g}" if high is None else f"from {low:g} to {high:g}"
