"""Turn a model inside out: it runs in a greenlet that pauses at each decision, until it is given the action."""

from __future__ import annotations

import contextlib
import secrets
import sys
import threading
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from greenlet import getcurrent, greenlet

from sim.agents.binding import Bindings, Since
from sim.errors import InputError, ModelError
from sim.model.environment import Environment, Model
from sim.running.episode import check_settings
from sim.running.isolation.episodes import Isolation
from sim.running.isolation.seeding import Seeding

EMPTY_EPISODES = 100  # in a row, before it is taken that the model never asks


class Turn(NamedTuple):
    """A decision that is waiting for its action. At the end of an episode `state` and `allowed` are None."""

    agent: str
    state: Any
    allowed: Any
    since: Since

    def info(self) -> dict[str, float]:
        return {"time": self.since.time, "elapsed": self.since.elapsed, "discount": self.since.discount}


class Abandoned(BaseException):
    """Unwinds an episode that nobody will finish."""


class _Outsider:
    """Sits at an agent, and passes its decisions out of the greenlet."""

    def __init__(self, name: str) -> None:
        self.name = name

    def respond(self, state: Any, allowed: np.ndarray, since: Since) -> Any:
        if getcurrent().abandoned:
            raise Abandoned
        return getcurrent().parent.switch(Turn(self.name, state, allowed, since))


class Episode(greenlet):
    abandoned, thread = False, 0
    seeding: Seeding
    states: list[Any] | None = None

    def enter(self, how: Callable[..., Any], *arguments: Any) -> Any:
        """The learner outside and the model inside each keep their own place in the generators that they share."""
        if not (outside := self.seeding.states()):
            return how(*arguments)
        self.seeding.set_states(self.states or outside)
        try:
            return how(*arguments)
        finally:
            self.states = self.seeding.states()
            self.seeding.set_states(outside)

    def abandon(self, env: Environment) -> None:
        if self.thread == threading.get_ident():  # no other thread can enter it
            self.abandoned, self.parent = True, getcurrent()
            env.stop()
            with contextlib.suppress(Abandoned):
                self.enter(self.throw, Abandoned)


class _OpenBindings(Bindings):
    """Binds an outsider to each agent that has no policy."""

    def _policy_of(self, name: str) -> Any:
        return self.policies.setdefault(name, _Outsider(name))


class Stepper:
    """Episode i after a reset with a seed meets the randomness of replication i of `sim.run` with that seed.

    An agent's last turn must be a real decision, or there would be no state to bootstrap from. So the model may run
    past `until`, though not beyond twice that.

    Generators cannot be copied, so a copy of an episode holds its actions, and plays them again at its first step.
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
        self.others = dict(others or {})
        self._bindings, self._replication = _OpenBindings(dict(self.others)), 0
        self._episode: Episode | None = None
        self._actions: list[Any] = []
        self._waiting: tuple[str, Since] | None = None  # the decision that the episode has paused at
        with self._isolation() as isolation, isolation.episode(env := self._environment(isolation)):
            self._env = env
        self._bindings.check_all_bound()
        self.spaces = {name: agent.space for name, agent in self._env.agents.items() if name not in self.others}
        if not self.spaces:
            raise InputError("the model has no agent left to control: make one with env.agent(...) in the set-up")

    def reset(self, seed: int | None) -> Turn:
        self.close()
        if seed is not None:
            self.seed, self._replication = seed, 0
        for _ in range(EMPTY_EPISODES):
            if turn := self._begin():
                return turn
        raise ModelError(f"the model asked for no decision in {EMPTY_EPISODES} episodes")

    def step(self, action: Any) -> Turn | None:
        """Give the action, and return the next turn, or None if the episode is over."""
        if self._waiting is None:
            raise InputError("the episode is over, or has not begun: call reset()")
        if self._episode is None:
            self._catch_up()
        self._actions.append(action)
        return self._resume(action)

    @property
    def ended(self) -> bool:
        return self._env.finished

    def last_turn(self, agent: str) -> Turn:
        return Turn(agent, None, None, self._env.agents[agent].since())

    def close(self) -> None:
        episode, self._episode, self._waiting = self._episode, None, None
        if episode:
            episode.abandon(self._env)

    def __del__(self, is_exiting: Callable[[], bool] = sys.is_finalizing) -> None:
        """At exit, greenlet has shut down, and this module's globals may be gone."""
        if hasattr(self, "_episode") and not is_exiting():
            self.close()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_bindings": _OpenBindings(dict(self.others)), "_episode": None, "_env": None}

    def _begin(self) -> Turn | None:
        isolation = self._isolation()
        self._env = self._environment(isolation)
        self._replication += 1
        self._episode, self._actions = Episode(_play), []
        self._episode.thread, self._episode.seeding = threading.get_ident(), isolation.seeding
        return self._resume(isolation, self._env, 2 * self.until)

    def _catch_up(self) -> None:
        actions, reached = self._actions, self._waiting
        self._replication -= 1
        self._begin()
        for action in actions:
            if self._waiting:
                self.step(action)
        if self._waiting != reached:
            self.close()
            raise ModelError(
                "this copy cannot go on with the episode, because the same seed and actions gave another history: the "
                "model or a policy in others= keeps something between episodes. Call reset() on the copy"
            )

    def _resume(self, *arguments: Any) -> Turn | None:
        assert self._episode is not None
        self._episode.parent, self._waiting = getcurrent(), None
        turn = self._episode.enter(self._episode.switch, *arguments)
        if not isinstance(turn, Turn):
            return None
        self._waiting = turn.agent, turn.since
        return turn

    def _isolation(self) -> Isolation:
        """Copies take turns with the same objects, so what a model remembers cannot be put back."""
        return Isolation(self.model, self.others.values(), None, self.engine, seeds_always=False)

    def _environment(self, isolation: Isolation) -> Environment:
        settings: Any = {"seed": self.seed, "replication": self._replication, "discount_rate": self.discount_rate}
        return isolation.environment(log=False, bindings=self._bindings, **settings)


def _play(isolation: Isolation, env: Environment, until: float) -> None:
    with isolation:
        isolation.play(env, until)
