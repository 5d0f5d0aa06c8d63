"""What every colony shares: its settings, its trails, and its part in the learner's protocol."""

import math
from collections.abc import Mapping
from numbers import Real
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from learners.colonies.choices import Appeal, Choices, Heuristic, Replay
from learners.colonies.trails import NO_EDGE, Manner, Trails, deposit, new_trails, rescale, wear_down
from sim import InputError, Space, Transition, check_count

HIGHEST = {"alpha": 10, "beta": 10, "greed": 1, "evaporation": 1, "wear": 1, "foresight": 1}
SETTINGS = ("ants", *HIGHEST, "initial_trail", "patience")
SMALL_COST = 0.01  # as a share of the first episode's


class Path(NamedTuple):
    """An ant's solution: the numbers of the trails that it followed, and its cost as a positive `length`."""

    edges: np.ndarray
    length: float


class Colony:
    """A learner for a model whose episode builds one solution. Subclass it, and write `reinforce`, for a new rule.

    Each episode is an ant, and every `ants` of them are an iteration. With probability `greed` an ant takes the choice
    of greatest τ^`alpha` η^`beta`, and otherwise it draws one in proportion to that. τ is the choice's trail. η comes
    from `heuristic(state)`, which gives a number of at least 0 for each action or candidate. A setting that is not
    given has the value of the class's attribute.
    """

    ants: int = 10
    alpha: float = 1.0
    beta: float = 2.0
    greed: float = 0.0  # q0
    evaporation: float = 0.1  # the share that is lost; Jain's rho = 0.9 is the share that stays
    wear: float = 0.0  # ξ, of the local update
    foresight: float = 0.0  # Ant-Q's γ
    initial_trail: float | None = None  # τ0; by default `first_level` gives it
    patience: int = 250  # iterations without progress before MAX-MIN resets its trails
    heuristic: Heuristic | None = None

    progress = 0.0
    counts_decisions = True
    _elitist = False  # whether the rule reads only `best` and `recent`
    _choices: Choices | None = None
    _replay: Replay | None = None

    def __init__(self, *, heuristic: Heuristic | None = None, **settings: Any) -> None:
        if heuristic is not None:
            if not callable(heuristic):
                raise InputError(f"the heuristic must be a function of the state, not {heuristic!r}")
            self.heuristic = heuristic
        self.change(**settings)

    def change(self, **settings: Any) -> Self:
        """Change any of the settings, and check them all. `None` changes nothing."""
        given = {name: value for name, value in settings.items() if value is not None}
        for name in given.keys() - SETTINGS:
            raise InputError(f"{type(self).__name__} has no setting called {name!r}, only {', '.join(SETTINGS)}")
        new = self.settings() | given
        for name, most in HIGHEST.items():
            if not (isinstance(new[name], Real) and 0 <= new[name] <= most):
                raise InputError(f"{name} must be between 0 and {most}, not {new[name]!r}")
            new[name] = float(new[name])
        if new["evaporation"] == 0:
            raise InputError("evaporation must be above 0")
        if (first := new["initial_trail"]) is not None and not (
            isinstance(first, Real) and 0 < float(first) < math.inf
        ):
            raise InputError(f"initial_trail must be a positive number, not {first!r}")
        vars(self).update(new, **{name: check_count(name, new[name]) for name in ("ants", "patience")})
        return self

    def settings(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in SETTINGS}

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={value!r}' for name, value in self.settings().items())})"

    # A rule is written with these.

    def reinforce(self) -> None:
        """Change the trails at the end of an iteration.

        `paths` has the iteration's paths, `recent` is the shortest of them, and `best` is the shortest so far. `age`
        counts the iterations, and `idle` those since `best` was found.
        """
        raise InputError(f"{type(self).__name__} has no rule: write its reinforce method, or use AntColony")

    def first_level(self, length: float) -> float:
        """τ0, given the length of a first path, which has `steps` edges."""
        return 1 / (self.evaporation * length)

    def evaporate(self, lowest: float = 0.0, highest: float = math.inf) -> None:
        """Take the share `evaporation` from every trail, and hold it between two bounds."""
        rescale(self.trails, 1 - self.evaporation, float(lowest), float(highest))

    def deposit(self, path: Path, amount: float, keep: float = 1.0) -> None:
        """Make each trail along the path `keep` × its level + `amount`."""
        edges = path.edges if self._is_ours else self._checked_edges(path)
        deposit(self.trails, edges, float(keep), float(amount))

    @property
    def levels(self) -> np.ndarray:
        """τ for every trail. `reinforce` may change this array, or assign to it."""
        return self.trails.level

    @levels.setter
    def levels(self, levels: ArrayLike) -> None:
        self.trails.level[:] = levels

    def reset(self) -> None:
        """Drop the best path, and put every trail at the level `initial`."""
        self.forget()
        self.manner = Manner(self.greed, self.wear, self.initial, self.foresight)
        rescale(self.trails, 1.0, self.initial, self.initial)

    def forget(self) -> None:
        """Drop the best path, as when an edge of it has closed, and keep the trails."""
        self.paths: list[Path] = []
        self.best = self.recent = Path(np.zeros(0, np.int64), math.inf)
        self.age = self.idle = 0

    def start_afresh(self) -> None:
        """Make the next `start` begin a new problem, and not go on with the last."""
        self._choices = None

    # A model that has a graph, and a kernel that walks whole paths on it, calls these in place of the protocol.

    def lay(self, trails: Trails, length: float, steps: int) -> None:
        """Start afresh on these trails. A fair path, such as a greedy one, has this `length` and these `steps`."""
        self.change()
        self.trails, self.steps, self._choices = trails, steps, None
        self._is_ours = type(self).reinforce.__module__.startswith("learners.")
        self._is_selective = self._elitist and type(self).__module__.startswith("learners.")
        self.initial = float(self.initial_trail or self.first_level(float(length)))
        self.reset()

    def wants(self, length: float) -> bool:
        """Whether a path of this length could change the trails. If not, `observe_path` may be skipped."""
        return length < self.recent.length or not self._is_selective

    def observe_path(self, edges: np.ndarray, length: float) -> None:
        """Take note of an ant's path: edge numbers, or NO_EDGE for a step that has no trail."""
        self.paths.append(Path(edges.copy() if self._is_ours else self._one_way(edges[edges != NO_EDGE]), length))
        if length < self.recent.length:
            self.recent = self.paths[-1]

    def update(self) -> None:
        """End an iteration. If no ant arrived, the trails stay as they are."""
        if self.recent.length < math.inf:
            self.age, self.idle = self.age + 1, self.idle + 1
            if self.recent.length < self.best.length:
                self.best, self.idle = self.recent, 0
            self.reinforce()
            if not self._is_ours:
                self._check_levels()
            self.paths, self.recent = [], Path(self.recent.edges, math.inf)

    def _one_way(self, edges: np.ndarray) -> np.ndarray:
        """A user's rule knows a two-way edge by its lower number, so writing to `levels` marks it for both ways."""
        twins = self.trails.twin[edges]
        return np.where(twins == NO_EDGE, edges, np.minimum(edges, twins))

    def _checked_edges(self, path: Path) -> np.ndarray:
        """The kernel checks no index."""
        if not isinstance(path, Path):
            raise InputError(f"deposit takes a path, such as self.best, and not {type(path).__name__}")
        edges = np.array(path.edges, np.int64)
        if edges.ndim != 1 or (len(edges) and not 0 <= edges.min() <= edges.max() < len(self.levels)):
            raise InputError("deposit was given a path that is not on these trails; was it kept from another problem?")
        return edges

    def _check_levels(self) -> None:
        level = self.trails.level
        level[:] = level[self._one_way(np.arange(len(level)))]
        if len(level) and not (level.min() >= 0 and level.max() < math.inf):
            raise InputError("reinforce must leave every trail finite, and at least 0")
        rescale(self.trails, 1.0, 0.0, math.inf)  # it may have written to `levels`

    # The learner's protocol.

    def start(self, space: Space, rng: np.random.Generator) -> None:
        """One that has been trained before goes on from what it knows."""
        if self._choices is None:
            self.lay(self._separate_trails(np.ones(2 * (space.actions or 1))), 1.0, 1)
            self._choices, self._unit, self._out = Choices(space), 0.0, 0
            self._least, self._solution, self._met = math.inf, np.zeros(0, np.int64), np.zeros(0, np.int64)
        if space != self._choices.space:
            raise InputError(f"this learner was trained for {self._choices.space}, not {space}: make a new one")
        self._appeal = None if self.heuristic is None else Appeal(self.heuristic, self.beta)
        self._set_out()

    def begin_episode(self, progress: float) -> None:
        self.progress = progress
        if self._choices is not None:
            self._set_out()

    def explore(self, state: Any, allowed: np.ndarray, rng: np.random.Generator) -> int:
        """Equations 9.1 and 9.2."""
        assert self._choices is not None
        edges = self._choices.trails_at(state)
        if len(self._choices) + self._choices.width > len(self.trails.level):
            spare = 2 * (len(self._choices) + self._choices.width) - len(self.trails.level)
            self.trails = self._separate_trails(np.pad(self.trails.level, (0, spare), "edge"))
        if self.wear:
            self._wear_last(float((self.trails.level[edges] * allowed).max()) if self.foresight else 0.0)
        weights = self.trails.weight[edges] * (allowed if self._appeal is None else self._appeal(state, allowed))
        sums, chance = weights.cumsum(), rng.random()
        if chance < self.greed:
            heaviest = np.flatnonzero(weights == weights.max())
            action = int(heaviest[int(chance / self.greed * len(heaviest))])
        else:
            action = int(sums.searchsorted(sums[-1] * (1 - chance) / (1 - self.greed)))
        self._offered.append((edges, weights))
        self._walked.append(int(edges[action]))
        return action

    def learn(self, transition: Transition) -> None:
        """A colony judges whole solutions."""

    def end_episode(self, summary: Mapping[str, Any]) -> None:
        assert self._choices is not None
        cost, edges = float(summary["discounted_cost"]), np.array(self._walked, np.int64)
        if len(edges) and math.isfinite(cost):
            self._wear_last(0.0)
            if cost < self._least:
                self._least, self._solution = cost, edges
                self._met = np.unique(np.concatenate([met for met, _ in self._offered]) // self._choices.width)
            if not self._unit:
                self._unit, self.steps = abs(cost) or 1.0, len(edges)
                self.initial = float(self.initial_trail or self.first_level(self._length(cost)))
                self.reset()
            self.observe_path(edges, self._length(cost))
        self._out = (self._out + 1) % self.ants
        if self._out == 0:
            self.update()

    def act(self, state: Any, allowed: np.ndarray) -> int:
        if self._replay is None:
            self._replay = self.policy()
        return self._replay.act(state, allowed)

    def rewind(self) -> None:
        if self._replay is not None:
            self._replay.rewind()

    def policy(self) -> Replay:
        """It replays the best solution found."""
        if self._choices is None:
            raise InputError(
                "this colony has no policy until sim.train trains it; the best tour or route is in the result of solve"
            )
        weights = self.trails.weight[: len(self._choices) + self._choices.width].copy()
        return Replay(self._choices.space, self._choices.to_array(), weights, self._solution, self._met, self._appeal)

    def state_dict(self) -> dict[str, Any]:
        assert self._choices is not None
        paths = [path._asdict() for path in (self.best, self.recent, *self.paths)]
        state = {"keys": self._choices.to_array(), "levels": self.levels, "paths": paths, "manner": list(self.manner)}
        return state | {name: getattr(self, name) for name in self._KEPT}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        assert self._choices is not None
        self._choices.load(state["keys"])
        self.trails, self.manner = self._separate_trails(state["levels"]), Manner(*state["manner"])
        self.best, self.recent, *self.paths = (Path(**path) for path in state["paths"])
        vars(self).update({name: state[name] for name in self._KEPT})

    _KEPT: tuple[str, ...] = ("steps", "initial", "age", "idle", "_unit", "_out", "_least", "_solution", "_met")

    def _set_out(self) -> None:
        assert self._choices is not None
        self._choices.visits, self._replay = {}, None
        self._walked: list[int] = []
        self._offered: list[tuple[np.ndarray, np.ndarray]] = []  # at each decision, the trails and their weights

    def _separate_trails(self, levels: np.ndarray) -> Trails:
        """Trails on no graph. The last is never used, so it has the level of any choice that has not come up yet."""
        numbers = np.arange(len(levels))
        trails = new_trails(len(levels), numbers, numbers, np.ones(len(levels)), None, self.alpha)
        trails.level[:] = levels
        rescale(trails, 1.0, 0.0, math.inf)
        return trails

    def _wear_last(self, ahead: float) -> None:
        if self.wear and self._walked:
            wear_down(self.trails, self._walked[-1], self.manner, ahead)

    def _length(self, cost: float) -> float:
        """The cost itself. A small or negative one is bent, keeping its order, so that rules can divide by it."""
        small = SMALL_COST * self._unit
        return cost if cost >= small else small / (2 - cost / small)
