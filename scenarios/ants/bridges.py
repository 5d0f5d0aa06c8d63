"""Two bridges from a nest to food (Jain, 9.2). No ant knows a length: those on the short one just arrive sooner."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from simpy.events import ProcessGenerator

import sim
from learners.colonies.kernels import new_dice
from learners.colonies.trails import choose, deposit, new_trails, rescale

NEST, FOOD = SHORT, LONG = 0, 1
# As in Deneubourg's fit to Argentine ants: a bridge is chosen in proportion to (20 + its crossings) squared.
UNMARKED, ALPHA = 20.0, 2.0


class Scent:
    """The trail as a learner that all the ants share. The state is a bank, and the action a bridge."""

    def __init__(self) -> None:
        tail, head, twin = np.array([[NEST, NEST, FOOD, FOOD], [FOOD, FOOD, NEST, NEST], [2, 3, 0, 1]])
        self.trails, self._barred = new_trails(2, tail, head, np.ones(4), twin, ALPHA), np.zeros(2, bool)

    def start(self, space: sim.Space, rng: np.random.Generator) -> None:
        self._dice = new_dice(rng)

    def begin_episode(self, progress: float) -> None:
        rescale(self.trails, 1.0, UNMARKED, UNMARKED)

    def act(self, state: tuple[int], allowed: np.ndarray) -> int:
        return choose(self.trails, state[0], self._barred, 1.0, self._dice) % 2

    def explore(self, state: tuple[int], allowed: np.ndarray, rng: np.random.Generator) -> int:
        return choose(self.trails, state[0], self._barred, 0.0, self._dice) % 2

    def learn(self, transition: sim.Transition) -> None:
        """An ant has got across. It leaves the same mark whatever that took."""
        deposit(self.trails, np.array([2 * transition.state[0] + transition.action]), 1.0, 1.0)


@dataclass(frozen=True)
class Bridges:
    """The short bridge takes one unit of time, and the long one `ratio`. The ants set out during the first unit."""

    ratio: float
    ants: int

    def __call__(self, env: sim.Environment) -> None:
        for number in range(self.ants):
            env.process(self._forage(env, env.agent(f"ant {number}", states=2, actions=2), number))

    def _forage(self, env: sim.Environment, ant: sim.Agent, number: int) -> ProcessGenerator:
        yield env.timeout(env.stream("setting out").random())
        bank = NEST
        while True:
            bridge = ant.decide(bank)
            env.emit("cross", number, bridge == SHORT)
            yield env.timeout(1.0 if bridge == SHORT else self.ratio)
            bank = FOOD if bank == NEST else NEST


def two_bridges(ratio: float = 2.0, ants: int = 40, until: int = 30, trials: int = 20, seed: int = 0) -> Any:
    """A frame with a row for each `trial` and unit of `time`: the share of ants that chose the `short` bridge."""
    if not 1 <= ratio < math.inf:
        raise sim.InputError(f"ratio must be at least 1, not {ratio}")
    model, until = Bridges(ratio, sim.check_count("ants", ants)), sim.check_count("until", until)
    episodes = sim.check_count("trials", trials)
    trained = sim.train(model, Scent(), discount_rate=0, until=until, episodes=episodes, seed=seed, log=True)
    assert trained.runs is not None
    events = trained.runs.events.rename(columns={"replication": "trial", "value": "short"})
    return events.astype({"time": int}).groupby(["trial", "time"], as_index=False)["short"].mean()
