"""A few thousand decisions, from which a method learns the scale of a model's states, or a policy to copy."""

import contextlib
from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np

from sim import ModelError, Space

MOST_APART = 4  # agents with one space; more than these are taken to be alike
MOST_EPISODES, FIRST_EPISODE = 50, 10**14
LEAST_TICKS = 20

Group = tuple[str, ...]


def groups_of(spaces: Mapping[str, Space]) -> dict[Group, Space]:
    """The agents that share a policy."""
    counts, groups = Counter(spaces.values()), dict[Any, list[str]]()
    for name, space in spaces.items():
        groups.setdefault(space if counts[space] > MOST_APART else name, []).append(name)
    return {tuple(names): spaces[names[0]] for names in groups.values()}


def by_agent(by_group: Mapping[Group, Any]) -> dict[str, Any]:
    return {name: policy for group, policy in by_group.items() for name in group}


class _Enough(Exception):
    pass


class Sample:
    """It follows a `policy`, or acts at random, and keeps each state, mask and action."""

    gives_values = True

    def __init__(self, space: Space, policy: Any, rng: np.random.Generator, left: list[int]) -> None:
        self.space, self._policy, self._rng, self._left = space, policy, rng, left
        self._actions = space.converter()
        self.states: list[Any] = []
        self.masks: list[np.ndarray] = []
        self.values: list[Any] = []
        self.numbers: list[int] = []
        self.firsts: list[int] = []  # the place of each episode's first decision

    def act(self, state: Any, allowed: np.ndarray) -> Any:
        if self._left[0] <= 0:
            raise _Enough
        self._left[0] -= 1
        action = self._random(allowed) if self._policy is None else self._policy.act(state, allowed)
        if self.space.parts:
            self._actions.values[:] = action
        self.add(state, allowed, action, self._actions.number() if self.space.parts else action)
        return action

    def add(self, state: Any, allowed: np.ndarray, action: Any, number: int) -> None:
        self.states.append(np.array(state, float))
        self.masks.append(allowed.copy())
        self.values.append(np.ravel(action))
        self.numbers.append(number)

    def _random(self, allowed: np.ndarray) -> Any:
        if self.space.continuous:
            return self._rng.uniform(self._actions.lows, self._actions.highs)
        number = int(np.flatnonzero(allowed)[int(self._rng.random() * allowed.sum())])
        if not self.space.parts:
            return number
        self._actions.take_number(number)
        return self._actions.given()

    @property
    def rows(self) -> np.ndarray:
        """A row for each state or candidate. An agent that never decided has one of zeros."""
        return np.vstack(self.states or [np.zeros(self.space.features or len(self.space.states or ()))])

    @property
    def has_clock(self) -> bool:
        """Whether a part of the state only ever goes one way in an episode, as the time that is left does."""
        if not self.space.actions:
            return False
        moves = np.diff(self.rows, axis=0)[~np.isin(np.arange(1, len(self.rows)), self.firsts)]
        ups, downs = (moves > 0).sum(axis=0), (moves < 0).sum(axis=0)
        return bool(((ups * downs == 0) & (ups + downs >= LEAST_TICKS)).any())

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_policy": None}


def sample_for(simulator: Any, policies: Mapping[str, Any], agent: str) -> Sample:
    return next(sample for group, sample in take_samples(simulator, policies).items() if agent in group)


def take_samples(simulator: Any, policies: Mapping[str, Any] | None, size: int = 4000) -> dict[Group, Sample]:
    groups, rng = groups_of(simulator.spaces), np.random.default_rng(abs(simulator.seed))
    left = [size * len(groups)]
    samples = {group: Sample(space, policies and policies[group[0]], rng, left) for group, space in groups.items()}
    with simulator.playing(by_agent(samples), briefly=True) as play, contextlib.suppress(_Enough):
        for episode in range(MOST_EPISODES):
            for sample in samples.values():
                sample.firsts.append(len(sample.states))
            play(FIRST_EPISODE + episode)
    if not any(sample.states for sample in samples.values()):
        raise ModelError(f"the model asked for no decision in {MOST_EPISODES} episodes")
    return samples
