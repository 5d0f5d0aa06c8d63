"""For each way of learning: the model to practise on, the learner, and how to spend a budget of pieces."""

import dataclasses
import math
from typing import Any, NamedTuple

import learners
import sim
from scenarios.tetris.ladder import Ladder
from scenarios.tetris.model import Tetris
from scenarios.tetris.stacking import Stacking

POPULATION, GENERATIONS, ANNEALING_POINTS = 24, 200, 2000
FEWEST_GENERATIONS, FEWEST_PIECES = 4, 200  # of a small budget: the pieces are for each episode
GROWTH = 40.0  # the last generation's episodes are this much longer than the first's, whose players differ widely
PRACTICE_WIDTH, PRACTICE_HEIGHT = 16, 12  # larger boards lose too seldom to search on, and want much the same weights
ITERATIONS = 200
TD_HEIGHT, TD_DISCOUNT_RATE = 10, 0.02  # undiscounted, its small steps drift and can diverge
# The first and the last step, times the pieces. More pieces then average away more noise, and add no drift.
TD_STEPS, LARGEST_TD_STEP = (40_000, 200), 0.05


class Method(NamedTuple):
    """The defaults. On a board over ten wide, each piece takes longer, and there are fewer in proportion."""

    features: str
    pieces: int


METHODS = {
    "cma": Method("full", 100_000_000),
    "ce": Method("full", 100_000_000),
    "asa": Method("full", 100_000_000),
    "lambda": Method("bertsekas", 10_000_000),
    "td": Method("extended", 1_000_000),
}


class TrainingPlan(NamedTuple):
    model: Any
    learner: Any
    tetris: Tetris  # the game that is practised
    lengths: list[int]  # of the episodes, in pieces
    until: float = math.inf
    discount_rate: float = 0.0


@dataclasses.dataclass(frozen=True)
class GrowingLadders:
    """An episode's number is its generation's, and its length grows from `first` to `GROWTH` times that."""

    tetris: Tetris
    first: float
    generations: int

    def length(self, generation: int) -> int:
        return math.ceil(self.first * GROWTH ** (generation / self.generations))

    def __call__(self, env: sim.Environment) -> None:
        Ladder(self.tetris, self.length(env.replication))(env)


def plan(tetris: Tetris, method: str, pieces: int | None = None) -> TrainingPlan:
    if method not in METHODS:
        raise sim.InputError(f"learner must be one of {', '.join(METHODS)}, not {method!r}")
    if method in ("lambda", "td"):
        return _value_plan(dataclasses.replace(tetris, restart=True), method, _budget(tetris, method, pieces))
    width = tetris.width if tetris.features == "bertsekas" else min(tetris.width, PRACTICE_WIDTH)
    practice = dataclasses.replace(tetris, width=width, height=min(tetris.height, PRACTICE_HEIGHT))
    return _search_plan(practice, method, _budget(practice, method, pieces))


def _budget(tetris: Tetris, method: str, pieces: int | None) -> int:
    if pieces is not None:
        return sim.check_count("pieces", pieces)
    # Both the placements and Bertsekas's features grow with the width.
    return int(METHODS[method].pieces / max(tetris.width / 10, 1) ** (2 if tetris.features == "bertsekas" else 1))


def _value_plan(tetris: Tetris, method: str, pieces: int) -> TrainingPlan:
    """A candidate's features describe the board that it leaves, so these learn the value of a board."""
    episodes, greedy = min(ITERATIONS, math.ceil(pieces / FEWEST_PIECES)), learners.EpsilonGreedy(0.0)
    linear = learners.Linear(bias=tetris.features != "bertsekas")
    length = math.ceil(pieces / episodes)
    if method == "lambda":
        learner = learners.LambdaPolicyIteration(linear, decay=0.9, exploration=greedy)
        return TrainingPlan(tetris, learner, tetris, [length] * episodes, length)
    low = dataclasses.replace(tetris, height=min(tetris.height, TD_HEIGHT))
    step = learners.Geometric(*(min(total / pieces, LARGEST_TD_STEP) for total in TD_STEPS))
    sarsa = learners.Sarsa(linear, decay=0.3, step=step, exploration=greedy)
    return TrainingPlan(Stacking(low), sarsa, low, [length] * episodes, length, TD_DISCOUNT_RATE)


def _search_plan(tetris: Tetris, method: str, pieces: int) -> TrainingPlan:
    common: dict[str, Any] = {"fixed_episodes": 1, "objective": "log_risk"}
    linear = learners.Linear(bias=False)
    if method == "asa":
        points = min(ANNEALING_POINTS, math.ceil(pieces / FEWEST_PIECES))
        ladder = Ladder(tetris, math.ceil(pieces / points))
        return TrainingPlan(ladder, learners.PolicySearch(linear, **common), tetris, [ladder.pieces] * points)
    generations = min(max(pieces // (10 * POPULATION * FEWEST_PIECES), FEWEST_GENERATIONS), GENERATIONS)
    sizes = [1] * (method == "cma") + [POPULATION] * generations  # CMA-ES begins with its starting point alone
    first = pieces / sum(size * GROWTH ** (at / generations) for at, size in enumerate(sizes))
    # Only the weights' direction matters, so the bounds are far enough away never to be met.
    spread: dict[str, Any] = {"population": POPULATION, "spread": 0.0005}
    optimiser = learners.CMAES(**spread) if method == "cma" else learners.CrossEntropy(elite=0.4, **spread)
    search = learners.PolicySearch(linear, optimiser=optimiser, bounds=(-1000, 1000), fresh_episodes=True, **common)
    ladders = GrowingLadders(tetris, first, generations)
    return TrainingPlan(
        ladders, search, tetris, [ladders.length(at) for at, size in enumerate(sizes) for _ in range(size)]
    )
