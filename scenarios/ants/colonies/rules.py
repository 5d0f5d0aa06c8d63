"""Jain's five colonies, as learners: each turns the lengths of its ants' paths into trails.

They know nothing of tours. A model makes `Trails`, and then for each iteration:

1. walks each ant with `choose(trails, node, barred, learner.manner.greed, dice)` and `cross(..., learner.manner)`;
2. calls `learner.observe_path(edges, length)` for each ant that arrived;
3. calls `learner.update()`.

All of it runs on both engines. Lengths must be positive.
"""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

import sim
from scenarios.ants.trails import Manner, Trails, deposit, rescale

ANT_Q_REWARD = 10.0  # W, as Gambardella and Dorigo set it


@dataclass(frozen=True)
class Colony:
    """A colony's settings. `colony_named` gives the usual ones."""

    name: str
    ants: int = 10
    alpha: float = 1.0  # the exponent of the trail
    beta: float = 2.0  # the exponent of 1 / length
    greed: float = 0.0  # q0
    evaporation: float = 0.1  # the share that is lost; Jain's rho = 0.9 is the share that stays
    wear: float = 0.0  # ξ, of the local update
    foresight: float = 0.0  # Ant-Q's γ
    initial_trail: float | None = None  # τ0; by default each colony's own rule
    patience: int = 250  # iterations without progress before MAX-MIN resets its trails

    def __post_init__(self) -> None:
        sim.check_count("ants", self.ants)
        sim.check_count("patience", self.patience)
        for name, most in {"alpha": 10, "beta": 10, "greed": 1, "evaporation": 1, "wear": 1, "foresight": 1}.items():
            if not 0 <= getattr(self, name) <= most:
                raise sim.InputError(f"{name} must be between 0 and {most}, not {getattr(self, name)}")
        if self.evaporation == 0:
            raise sim.InputError("evaporation must be above 0")
        if self.initial_trail is not None and not 0 < self.initial_trail < math.inf:
            raise sim.InputError(f"initial_trail must be a positive number, not {self.initial_trail}")

    def learner(self, trails: Trails, length: float, steps: int) -> "TrailLearner":
        """Set `trails` to their first level. A fair path, such as a greedy one, has this `length` and these `steps`."""
        return LEARNERS[self.name](self, trails, float(length), steps)


class KeptPath:
    """The shortest path of those offered. A path may have as many edges as the graph has nodes."""

    def __init__(self, nodes: int) -> None:
        self._edges, self._steps, self.length = np.zeros(nodes, np.int64), 0, math.inf

    @property
    def edges(self) -> np.ndarray:
        return self._edges[: self._steps]

    def offer(self, edges: np.ndarray, length: float) -> None:
        if length < self.length:
            self._steps, self.length = len(edges), length
            self._edges[: self._steps] = edges


class TrailLearner:
    """What the colonies share. `best` is the shortest path since `forget`, and `recent` that of this iteration."""

    def __init__(self, colony: Colony, trails: Trails, length: float, steps: int) -> None:
        self.colony, self.trails, self.steps = colony, trails, steps
        self.evaporation = float(colony.evaporation)
        self.best, self.recent = KeptPath(len(trails.first)), KeptPath(len(trails.first))
        self.initial = float(colony.initial_trail or self._usual_level(length))
        self.manner = Manner(float(colony.greed), float(colony.wear), self.initial, float(colony.foresight))
        self.age = self.idle = 0  # iterations since `forget`, and since `best` was found
        self.reset()

    def wants(self, length: float) -> bool:
        """Whether a path of this length could change the trails. If not, `observe_path` may be skipped."""
        return length < self.recent.length

    def observe_path(self, edges: np.ndarray, length: float) -> None:
        """Take note of an ant's path: edge numbers, or NO_EDGE for a step that has no trail."""
        self.recent.offer(edges, length)

    def update(self) -> None:
        """End an iteration: evaporate and deposit. If no ant arrived, the trails stay as they are."""
        if self.recent.length < math.inf:
            self.idle = 0 if self.recent.length < self.best.length else self.idle + 1
            self.age += 1
            self.best.offer(self.recent.edges, self.recent.length)
            self._reinforce()
            self.recent.length = math.inf

    def forget(self) -> None:
        """Drop the best path, as when an edge of it has closed, and keep the trails."""
        self.best.length = self.recent.length = math.inf
        self.age = self.idle = 0

    def reset(self) -> None:
        """Drop the best path, and level the trails."""
        self.forget()
        rescale(self.trails, 1.0, self.initial, self.initial)

    def _usual_level(self, length: float) -> float:
        return 1 / (self.steps * length)

    def _reinforce(self) -> None:
        raise NotImplementedError


class AntSystem(TrailLearner):
    """τ ← (1 − rho) τ + Σ 1 / L, over every ant that used the edge (9.3, 9.4)."""

    def __init__(self, colony: Colony, trails: Trails, length: float, steps: int) -> None:
        super().__init__(colony, trails, length, steps)
        self._edges = np.zeros((colony.ants, len(trails.first)), np.int64)
        self._steps, self._lengths, self._paths = np.zeros(colony.ants, np.int64), np.zeros(colony.ants), 0

    def wants(self, length: float) -> bool:
        return True

    def observe_path(self, edges: np.ndarray, length: float) -> None:
        self.recent.offer(edges, length)
        self._edges[self._paths][: len(edges)] = edges
        self._steps[self._paths], self._lengths[self._paths] = len(edges), length
        self._paths += 1

    def forget(self) -> None:
        super().forget()
        self._paths = 0

    def _usual_level(self, length: float) -> float:
        return self.colony.ants / length

    def _reinforce(self) -> None:
        rescale(self.trails, 1 - self.evaporation, 0.0, math.inf)
        for ant in range(self._paths):
            deposit(self.trails, self._edges[ant][: self._steps[ant]], 1.0, 1 / self._lengths[ant])
        self._paths = 0


class AntColonySystem(TrailLearner):
    """τ ← (1 − rho) τ + rho / L, on the best path alone (9.5). Ants wear a trail toward τ0 as they cross (9.6)."""

    def _reinforce(self) -> None:
        deposit(self.trails, self.best.edges, 1 - self.evaporation, self.evaporation / self.best.length)


class AntQ(TrailLearner):
    """Q-learning on edges: τ ← (1 − rho) τ + rho (reward + γ max τ ahead).

    Each crossing makes that update with no reward. The iteration's best path then makes it with the reward W / L, when
    its ant has nowhere left to go, and so nothing ahead.
    """

    def __init__(self, colony: Colony, trails: Trails, length: float, steps: int) -> None:
        super().__init__(colony, trails, length, steps)
        self.manner = Manner(self.manner.greed, self.manner.wear, 0.0, self.manner.foresight)

    def _usual_level(self, length: float) -> float:
        return 1 / length

    def _reinforce(self) -> None:
        reward = ANT_Q_REWARD / self.recent.length
        deposit(self.trails, self.recent.edges, 1 - self.evaporation, self.evaporation * reward)


class MaxMin(TrailLearner):
    """τ ← (1 − rho) τ + 1 / L on one path (9.7), held between τmax = 1 / (rho L) and τmax / 2n.

    The path is the iteration's best, or ever more often the best since the trails were last reset.
    """

    def _usual_level(self, length: float) -> float:
        return 1 / (self.evaporation * length)

    def _share_of_best(self) -> float:
        period = 25 if self.age < 25 else 5 if self.age < 75 else 3 if self.age < 125 else 2 if self.age < 250 else 1
        return 1.0 if self.age % period == 0 else 0.0

    def _reinforce(self) -> None:
        highest = 1 / (self.evaporation * self.best.length)
        lowest, share = highest / (2 * self.steps), self._share_of_best()
        # This leaves room for the deposit, so no level passes τmax.
        rescale(self.trails, 1 - self.evaporation, lowest, max((1 - self.evaporation) * highest, lowest))
        if share > 0:
            deposit(self.trails, self.best.edges, 1.0, share / self.best.length)
        if share < 1:
            deposit(self.trails, self.recent.edges, 1.0, (1 - share) / self.recent.length)
        self.manner = Manner(self.manner.greed, self.manner.wear, lowest, self.manner.foresight)
        if self.idle >= self.colony.patience:
            self.initial = highest
            self.reset()


class ImprovedMaxMin(MaxMin):
    """Section 9.12: MAX-MIN with a little greed, wear toward τmin, and a deposit that both best paths share."""

    def _share_of_best(self) -> float:
        return self.age / (self.age + 50)


LEARNERS = {"as": AntSystem, "acs": AntColonySystem, "antq": AntQ, "mmas": MaxMin, "immas": ImprovedMaxMin}
_USUAL = (
    Colony("as", ants=25, beta=3.0, evaporation=0.5),
    Colony("acs", greed=0.9, wear=0.1),
    Colony("antq", greed=0.9, wear=0.1, foresight=0.3),
    Colony("mmas", ants=25),
    Colony("immas", ants=25, greed=0.3, wear=0.01),
)


def colony_named(name: str, **settings: Any) -> Colony:
    """`as`, `acs`, `antq`, `mmas` or `immas`, with any of its usual settings changed. `None` changes nothing."""
    usual = {colony.name: colony for colony in _USUAL}
    if name not in usual:
        raise sim.InputError(f"the colony must be one of {', '.join(usual)}, not {name!r}")
    changes = {setting: value for setting, value in settings.items() if value is not None}
    for setting in changes.keys() - vars(usual[name]).keys():
        raise sim.InputError(f"the colony {name} has no setting called {setting!r}")
    return replace(usual[name], **changes)
