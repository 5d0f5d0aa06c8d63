"""Turn a model inside out: it runs in a greenlet that pauses at each decision, until it is given the action."""

from __future__ import annotations

import contextlib
import secrets
from collections.abc import Mapping
from typing import Any, NamedTuple

import gymnasium
import numpy as np
from greenlet import getcurrent, greenlet

from sim.agents.binding import Bindings, Since
from sim.agents.space import Space
from sim.errors import InputError, ModelError
from sim.model.environment import Environment, Model
from sim.running.episode import check_settings, play, set_up

EMPTY_EPISODES = 100  # in a row, before it is taken that the model never asks


class Turn(NamedTuple):
    """A decision that is waiting for its action. At the end of an episode `state` and `allowed` are None."""

    agent: str
    state: Any
    allowed: Any
    since: Since

    def info(self) -> dict[str, float]:
        return {"time": self.since.time, "elapsed": self.since.elapsed, "discount": self.since.discount}


class _Abandoned(BaseException):
    """Unwinds an episode that nobody will finish."""


class _Outsider:
    """Sits at an agent, and passes its decisions out of the greenlet."""

    def __init__(self, name: str) -> None:
        self.name = name

    def respond(self, state: Any, allowed: np.ndarray, since: Since) -> Any:
        if getcurrent().abandoned:
            raise _Abandoned
        return getcurrent().parent.switch(Turn(self.name, state, allowed, since))


class _Episode(greenlet):
    abandoned = False


class _OpenBindings(Bindings):
    """Seats an outsider at each agent that has no policy."""

    def _policy_of(self, name: str) -> Any:
        return self.policies.setdefault(name, _Outsider(name))


class Stepper:
    """Episode i after a reset with a seed meets the randomness of replication i of `sim.run` with that seed.

    An agent's last turn must be a real decision, or there would be no state to bootstrap from. So the model may run
    past `until`, though not beyond twice that.
    """

    def __init__(
        self,
        model: Model,
        until: float,
        discount_rate: float,
        seed: int | None,
        engine: str,
        others: Mapping[str, Any] | None,
    ) -> None:
        seed = secrets.randbits(63) if seed is None else seed  # as in Gymnasium, so that copies differ
        check_settings(model, until, discount_rate, engine)
        self.model, self.until, self.discount_rate, self.seed, self.engine = model, until, discount_rate, seed, engine
        self._bindings, self._replication = _OpenBindings(dict(others or {})), 0
        self._episode: _Episode | None = None
        self._env = self._set_up()
        self._bindings.check_all_bound()
        self.spaces = {name: agent.space for name, agent in self._env.agents.items() if name not in (others or {})}
        if not self.spaces:
            raise InputError("the model has no agent left to control: make one with env.agent(...) in the set-up")

    def reset(self, seed: int | None) -> Turn:
        self.close()
        if seed is not None:
            self.seed, self._replication = seed, 0
        for _ in range(EMPTY_EPISODES):
            self._env = self._set_up()
            self._replication += 1
            self._episode = _Episode(play)
            if turn := self._resume(self._env, 2 * self.until, self.engine):
                return turn
        raise ModelError(f"the model asked for no decision in {EMPTY_EPISODES} episodes")

    def step(self, action: int) -> Turn | None:
        """Give the action, and return the next turn, or None if the episode is over."""
        if not self._episode:
            raise InputError("the episode is over, or has not begun: call reset()")
        return self._resume(action)

    @property
    def ended(self) -> bool:
        return self._env.finished

    def last_turn(self, agent: str) -> Turn:
        return Turn(agent, None, None, self._env.agents[agent].since())

    def close(self) -> None:
        episode, self._episode = self._episode, None
        if episode:
            episode.abandoned, episode.parent = True, getcurrent()
            self._env.stop()
            with contextlib.suppress(_Abandoned):
                episode.throw(_Abandoned)

    def __del__(self) -> None:
        if hasattr(self, "_episode"):
            self.close()

    def _resume(self, *arguments: Any) -> Turn | None:
        assert self._episode is not None
        self._episode.parent = getcurrent()
        turn = self._episode.switch(*arguments)
        return turn if isinstance(turn, Turn) else None

    def _set_up(self) -> Environment:
        env = Environment(
            seed=self.seed,
            replication=self._replication,
            discount_rate=self.discount_rate,
            log=False,
            bindings=self._bindings,
        )
        set_up(self.model, env)
        return env


class View:
    """An agent's space in Gymnasium's terms. Candidates are padded with zeros to `max_candidates` rows, and masked."""

    def __init__(self, agent: str, space: Space, max_candidates: int | None, strict: bool) -> None:
        if space.actions is None and not max_candidates:
            raise InputError(
                f"agent '{agent}' chooses among candidates, so pass max_candidates=(the most there can be)"
            )
        self.agent, self.space, self.strict = agent, space, strict
        self.size = space.actions or max_candidates or 0
        self.actions: gymnasium.spaces.Discrete[Any] = gymnasium.spaces.Discrete(self.size)
        shape = (space.features or 0,) if space.actions else (self.size, space.features or 0)
        self.observations: gymnasium.Space[Any] = (
            gymnasium.spaces.MultiDiscrete(list(space.states))
            if space.states
            else gymnasium.spaces.Box(-np.inf, np.inf, shape, np.float64)
        )
        self.observation = np.zeros(self.observations.shape or (), self.observations.dtype)
        self.mask = np.ones(self.size, np.int8)

    def see(self, state: Any, allowed: np.ndarray | None) -> None:
        """Take in a decision. At the end of an episode there is none, and the last one stays."""
        if allowed is not None:
            if len(allowed) > self.size:
                raise ModelError(
                    f"agent '{self.agent}' has {len(allowed)} candidates, but max_candidates is {self.size}"
                )
            self.observation, self.mask = np.zeros_like(self.observation), np.zeros_like(self.mask)
            self.observation[: len(state)], self.mask[: len(allowed)] = state, allowed

    def permitted(self, action: Any) -> int:
        """Most learners for Gymnasium know no masks, so unless `strict`, a masked action means the first allowed."""
        if np.ndim(action) or action is None or action not in range(self.size):
            raise InputError(f"agent '{self.agent}' has actions 0 to {self.size - 1}, not {action!r}")
        if self.strict and not self.mask[int(action)]:
            raise InputError(f"agent '{self.agent}' was given action {action}, which its mask does not allow")
        return int(action) if self.mask[int(action)] else int(self.mask.argmax())
