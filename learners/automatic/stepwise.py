"""An ordinary learner, as an entrant in a race."""

import contextlib
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from learners.samples import Group, by_agent
from sim import Diverged, Space, TrainedPolicy


class Stepping:
    """Between turns it keeps only what a checkpoint would, since the next may be in another process."""

    trust = 0.0

    def __init__(self, make: Callable[[], Any], spaces: Mapping[Group, Space], seed: list[int]) -> None:
        self.name, self.make, self.spaces, self.seed = make.__name__, make, spaces, seed
        self.states: dict[Group, Any] = {}

    def improve(self, simulator: Any, turn: Any) -> dict[str, TrainedPolicy]:
        learners, rng = {group: self.make() for group in self.spaces}, np.random.default_rng(self.seed)
        for group, learner in learners.items():
            learner.start(self.spaces[group], rng)
            if group in self.states:
                learner.load_state_dict(self.states[group])
        policies = self._policies(learners)
        # One that diverges keeps its policy from before this turn, and loses the race.
        with contextlib.suppress(Diverged), simulator.playing(by_agent(learners)) as play:
            while not turn.is_over:
                for learner in learners.values():
                    learner.begin_episode(turn.progress)
                turn.count(summary := play(turn.fresh_episode()))
                for learner in learners.values():
                    if hasattr(learner, "end_episode"):
                        learner.end_episode(summary)
            self.states = {group: learner.state_dict() for group, learner in learners.items()}
            policies = self._policies(learners)
        return policies

    def _policies(self, learners: Mapping[Group, Any]) -> dict[str, TrainedPolicy]:
        return by_agent(
            {group: TrainedPolicy(own.policy(), self.spaces[group], 0.0) for group, own in learners.items()}
        )
