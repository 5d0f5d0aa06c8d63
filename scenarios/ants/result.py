"""What `solve` gives back."""

from __future__ import annotations

import functools
import gzip
import math
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

import learners
import sim
from scenarios.ants.problem.distances import NO_CITY
from scenarios.ants.problem.problem import Problem
from scenarios.ants.problem.tsplib import tour_text

if TYPE_CHECKING:
    import pandas as pd

    from scenarios.ants.colonies.options import Options
    from scenarios.ants.colonies.stopping import Tracker
    from scenarios.ants.problem.circuit import Circuit


class Solution:
    """`tour` lists the user's ids from the start, and `order` their positions. `tours` counts the ants that went out.

    `stopped` is "seconds", "iterations", "target", "interrupted", "settled", or "optimal" if every tour was tried.
    """

    def __init__(
        self, circuit: Circuit, order: np.ndarray, options: Options, tracker: Tracker, seed: int, tours: int, runs: Any
    ) -> None:
        self.problem, self.options, self.seed, self.tours = circuit.problem, options, seed, tours
        self.order = circuit.visits(order)
        self.tour = [self.problem.ids[position] for position in self.order.tolist()]
        self._legs = self.problem.legs(self.order)
        length = math.fsum(self._legs)
        self.length = int(length) if length < 2**53 and (self._legs == np.floor(self._legs)).all() else length
        self.iterations, self.stopped, self.seconds = tracker.iterations, tracker.stopped, tracker.seconds
        self.learner = options.learner
        self._settings = self.learner.settings() if isinstance(self.learner, learners.Colony) else {}
        self._tracker, self._labels, self._runs = tracker, circuit.labels, runs

    def __repr__(self) -> str:
        return f"<Solution: length {self.length}, {len(self.tour)} cities, stopped by {self.stopped}>"

    def figures(self) -> dict[str, Any]:
        """The result and the settings, less the tour, as plain data."""
        options, problem = self.options, self.problem
        settings = {"learning": options.learning, "workers": options.workers}
        if options.ants:
            settings = {"candidates": options.candidates, "ants": options.ants, **self._settings}
        return {
            **{"problem": problem.name, "cities": len(problem), "metric": problem.metric, "closed": problem.closed},
            **{"length": self.length, "colony": options.colony, "local_search": options.local_search, **settings},
            **{"walk": options.walk, "seed": self.seed, "iterations": self.iterations, "tours": self.tours},
            **{"seconds": round(self.seconds, 3), "stopped": self.stopped},
        }

    @functools.cached_property
    def frame(self) -> pd.DataFrame:
        """A row for each city in turn: `id`, any coordinates, and the `distance` to the next (NaN at a path's end)."""
        import pandas as pd

        columns: dict[str, Any] = {"id": self.tour}
        if self.problem.points is not None:
            names = ("latitude", "longitude") if self.problem.on_a_sphere else ("x", "y", "z")
            columns |= dict(zip(names, self.problem.points[self.order].T, strict=False))
        return pd.DataFrame({**columns, "distance": np.append(self._legs, math.nan)[: len(self.tour)]})

    @functools.cached_property
    def history(self) -> pd.DataFrame:
        """`iteration`, `seconds` and `length` at each improvement, and at the end."""
        import pandas as pd

        rows = [*self._tracker.history, (self.iterations, self.seconds, self.length)]
        return pd.DataFrame(rows, columns=["iteration", "seconds", "length"])

    @functools.cached_property
    def trails(self) -> pd.DataFrame:
        """After iterations 1, 2, 4... and the last: each trail's `level`, as a share of the highest at the time.

        Its `origin` and `destination` are rows of `frame`. A symmetric problem has each edge once.
        """
        import pandas as pd

        trails, frames = self._tracker.trails, []
        if trails is None:
            return pd.DataFrame(columns=["iteration", "origin", "destination", "level"], dtype=int)
        tail, head, row = self._labels[trails.tail], self._labels[trails.head], np.argsort(self.order)
        shown = (tail != NO_CITY) & (head != NO_CITY) & ((tail < head) | self.problem.directed)
        for iteration, levels in self._tracker.levels.items():
            ends = {"origin": row[tail[shown]], "destination": row[head[shown]]}
            frames.append(pd.DataFrame({"iteration": iteration, **ends, "level": levels[shown]}))
        return pd.concat(frames, ignore_index=True)

    @property
    def events(self) -> pd.DataFrame:
        """The log, as from `sim.run`."""
        if self._runs is None:
            raise sim.InputError("nothing was logged: pass log=True, for a problem of at least five cities")
        return self._runs.events

    def write(self, path: str | os.PathLike[str]) -> None:
        """Write the tour: as `frame` to a .csv file, or else as TSPLIB, which needs ids that are whole numbers."""
        check_writable(self.problem.ids, path)
        if Path(path).suffix.lower() == ".csv":
            sim.write_csv(self.frame, path)
            return
        text = tour_text(f"{self.problem.name or 'cities'}.tour", self.tour, self.length).encode()
        with sim.atomic_write(path) as file:
            file.write(gzip.compress(text) if Path(path).suffix.lower() == ".gz" else text)

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Save a run folder, for `sojourn report`."""
        frames = {"tour": self.frame.astype({"id": str}), "history": self.history, "trails": self.trails}
        frames |= {} if self._runs is None else {"events": self.events}
        sim.save_folder(folder, "run", identity_of(self.problem) | self.figures(), **frames)


def check_writable(ids: list[Any], path: str | os.PathLike[str]) -> None:
    if Path(path).suffix.lower() != ".csv":
        for city in ids:
            if not isinstance(city, int) or city < 0:
                raise sim.InputError(f"a TSPLIB tour cannot hold the id {city!r}; name a .csv file instead of {path}")


def identity_of(problem: Problem) -> dict[str, Any]:
    """A folder keeps the tours of one problem."""
    return {"scenario": "ants", "source": f"{problem.name or 'a problem'} ({len(problem):,} cities)"}
