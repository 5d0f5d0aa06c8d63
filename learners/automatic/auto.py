"""The default learner, and those of its methods that can be asked for by name."""

import importlib.util
import math
from collections.abc import Mapping
from typing import Any

from learners.automatic.evolution import Evolving
from learners.automatic.rollouts import RollingOut
from learners.automatic.stepwise import Stepping
from learners.deep import PPO
from learners.methods.sarsa import Sarsa
from learners.rules.lattice import MOST_PARTS, lattice_for
from learners.samples import Group, Sample, take_samples
from sim import InputError, check_count

SECONDS_TO_COMPILE, DECISIONS_TO_COMPILE, SECONDS_FOR_TORCH = 10, 500_000, 30
LARGEST_TABLE = 10**7
LONGEST_EPISODE = 50  # times the sample's mean, after which one with no time limit is taken never to end

Samples = Mapping[Group, Sample]


class Auto:
    """Races the methods that suit the model's agents, and returns the best. `sim.train` uses it by default."""

    def methods(self, simulator: Any, budget: Any, start: Mapping[str, Any] | None, workers: int) -> list[Any]:
        """The entrants, with those that are to win a tie first."""
        samples = take_samples(simulator, start)
        decisions = sum(len(sample.states) for sample in samples.values()) / simulator.episodes_begun
        is_long = budget.seconds >= SECONDS_TO_COMPILE and budget.episodes * decisions >= DECISIONS_TO_COMPILE
        simulator.tries_compiling = simulator.engine == "auto" and is_long
        if simulator.episodes_begun > 1:  # so the sample has whole episodes
            simulator.most_decisions = int(LONGEST_EPISODE * max(decisions, 20))
        simulator.ends_at_until = any(sample.has_clock for sample in samples.values())
        seed = [abs(simulator.seed)]
        return self._entrants(
            samples, seed, start is not None, workers, is_long and budget.seconds >= SECONDS_FOR_TORCH
        )

    def _entrants(self, samples: Samples, seed: list[int], is_guided: bool, workers: int, is_long: bool) -> list[Any]:
        estimating = _estimating(samples, is_guided)
        entrants = [*filter(None, [estimating]), *_searches(samples, seed, 1)]
        spaces = {group: sample.space for group, sample in samples.items()}
        if not any(space.continuous for space in spaces.values()):
            is_exact = estimating and estimating.is_exact
            if not is_exact and is_long and importlib.util.find_spec("torch"):
                entrants.append(Stepping(PPO, spaces, seed))
            if all(_suits_sarsa(space, is_exact) for space in spaces.values()):
                entrants.append(Stepping(Sarsa, spaces, seed))
        return entrants + _searches(samples, seed, 1 + workers - len(entrants))[1:]

    def __repr__(self) -> str:
        return f"{type(self).__name__}()"


class EstimatedModel(Auto):
    """Estimates what follows each state and action, and solves that model. For states with a few parts."""

    def _entrants(self, samples: Samples, seed: list[int], is_guided: bool, workers: int, is_long: bool) -> list[Any]:
        if not (estimating := _estimating(samples, is_guided)):
            raise InputError(
                f"EstimatedModel needs a list of actions, and states with at most {MOST_PARTS} parts, of which few are "
                "real numbers: leave the learner to sim.train"
            )
        return [estimating]


class Evolution(Auto):
    """Searches the weights of a small network by evolution strategies. For any agent."""

    def _entrants(self, samples: Samples, seed: list[int], is_guided: bool, workers: int, is_long: bool) -> list[Any]:
        return _searches(samples, seed, workers)


class Rollouts(Auto):
    """Policy iteration by rollouts, with a classifier as the policy. For any agent that has a list of actions.

    Each rollout goes on for the time of `horizon` decisions. At each state, the actions get about `tries` each.
    """

    def __init__(self, horizon: int = 20, tries: int = 8) -> None:
        self.horizon, self.tries = check_count("horizon", horizon), check_count("tries", tries)

    def _entrants(self, samples: Samples, seed: list[int], is_guided: bool, workers: int, is_long: bool) -> list[Any]:
        if any(sample.space.continuous for sample in samples.values()):
            raise InputError("Rollouts needs a list of actions to try, so it cannot take a continuous one")
        names = ["Rollouts", *(f"Rollouts {number}" for number in range(2, workers + 1))]
        return [RollingOut(name, samples, self.horizon, self.tries, [*seed, place]) for place, name in enumerate(names)]

    def __repr__(self) -> str:
        return f"Rollouts(horizon={self.horizon}, tries={self.tries})"


def _estimating(samples: Samples, is_guided: bool) -> Any:
    from learners.estimated.method import Estimating  # which waits for SciPy

    lattices = {group: lattice_for(sample.space, sample.rows) for group, sample in samples.items()}
    return Estimating(samples, lattices, is_guided) if all(lattices.values()) else None


def _searches(samples: Samples, seed: list[int], count: int) -> list[Evolving]:
    """Many actions are likelier to be amounts than kinds. Further searches try it the other way, and other seeds."""
    spaces = [sample.space for sample in samples.values()]
    is_ordered = any(space.parts or (space.actions or 0) > 6 for space in spaces)
    names = ["Evolution", *(f"Evolution {number}" for number in range(2, count + 1))]
    return [Evolving(name, samples, is_ordered != place % 2, [*seed, place]) for place, name in enumerate(names)]


def _suits_sarsa(space: Any, is_exact: bool) -> bool:
    """Its traces see past a state that leaves something out, which an estimated model cannot."""
    return math.prod(space.states) * space.actions <= LARGEST_TABLE if space.states else not is_exact
