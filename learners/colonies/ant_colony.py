"""The default colony, whose trails follow the gradient of the mean cost (after Meuleau and Dorigo, 2002)."""

import math
from typing import Any

import numpy as np

from learners.colonies.colony import Colony
from learners.colonies.trails import NO_EDGE, Trails, rescale
from sim import InputError

STEP, LAST_STEP = 0.25, 6.0  # the first is divided by the cube root of the iterations; the last is that many times it
USUAL_ITERATIONS = 200  # when nothing says how many there will be
LEAST_USE = 0.05
LOG_RANGE = 20.0
MOST_TIES, LAST_RESTART = 10, 0.7  # iterations, and a share of the training


class AntColony(Colony):
    """Every ant changes the trails: up if its solution was among the iteration's better ones, and otherwise down.

    log τ ← log τ + step × Σ w (u − p) / V, over the iteration's ants. w is the normal score of an ant's rank, so only
    the order of costs matters. u is 1 if it took the choice, and p is the chance that it would have. V is a running
    mean of Σ (u − p)², which loses the share `evaporation` in each iteration, and lets rare choices learn as quickly
    as common ones. The step is smaller in a longer training, and grows toward its end. After ten iterations in
    which all ants did equally well, the trails start again.
    """

    ants = 25
    _KEPT = (*Colony._KEPT, "_use", "_rounds", "_ties", "_scores")

    def first_level(self, length: float) -> float:
        return 1.0

    def lay(self, trails: Trails, length: float, steps: int) -> None:
        self._rounds = 0
        super().lay(trails, length, steps)

    def forget(self) -> None:
        super().forget()
        self._ties = 0
        self._use: np.ndarray = np.zeros(0)
        self._scores: list[dict[str, Any]] = []

    def observe_path(self, edges: np.ndarray, length: float) -> None:
        super().observe_path(edges, length)
        if self._choices is None:  # a kernel does not say what else its ant could have done, so p is taken as 0
            edges = edges[edges != NO_EDGE]
            twins = self.trails.twin[edges]
            edges = np.append(edges, twins[twins != NO_EDGE])
            scores = np.ones(len(edges))
        else:
            offered, weights = zip(*self._offered, strict=True)
            sizes, chances = np.array([len(some) for some in offered]), np.concatenate(weights)
            chances /= np.add.reduceat(chances, sizes.cumsum() - sizes).repeat(sizes)
            taken, edges = edges.repeat(sizes), np.concatenate(offered)
            scores = (edges == taken) - chances
        self._scores.append({"edges": edges, "scores": scores})

    def update(self) -> None:
        super().update()
        self._scores = []

    def reinforce(self) -> None:
        self._rounds += 1
        merits, count = _normal_scores(np.array([path.length for path in self.paths])), len(self.levels)
        edges, scores = (np.concatenate([ant[part] for ant in self._scores]) for part in ("edges", "scores"))
        slope = np.bincount(edges, scores * merits.repeat([len(ant["edges"]) for ant in self._scores]), count)
        use, known = np.bincount(edges, scores**2, count), len(self._use)
        use[:known] = self._use + self.evaporation * (use[:known] - self._use)
        self._use = use
        iterations = self._rounds / self.progress if self.progress else USUAL_ITERATIONS
        step = STEP / iterations ** (1 / 3) * (1 + (LAST_STEP - 1) * self.progress**3)
        self.levels[:] *= np.exp(step * slope / (use + LEAST_USE))
        rescale(self.trails, 1.0, self.initial * math.exp(-LOG_RANGE), self.initial * math.exp(LOG_RANGE))
        self._ties = 0 if merits.any() else self._ties + 1
        if self._ties >= MOST_TIES and self.progress < LAST_RESTART:
            self.reset()

    def change(self, **settings: Any) -> "AntColony":
        if settings.get("ants") == 1:
            raise InputError("AntColony compares its ants, so it needs at least 2")
        return super().change(**settings)


def _normal_scores(lengths: np.ndarray) -> np.ndarray:
    """Highest for the shortest, with a mean of 0 and a variance of 1, or all 0 if they are equal."""
    from scipy.special import ndtri

    ordered = np.sort(lengths)
    scores = -ndtri((ordered.searchsorted(lengths) + ordered.searchsorted(lengths, "right")) / (2 * len(lengths)))
    return (scores - scores.mean()) / scores.std() if scores.any() else scores
