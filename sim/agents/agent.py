"""Agents: where a model asks for a decision, and where transitions are built."""

from typing import Any, Protocol

import numpy as np

from sim.agents.binding import Binding, Since
from sim.agents.protocols import Transition
from sim.agents.space import Space
from sim.errors import ModelError


class Surroundings(Protocol):
    """What an agent needs of its environment."""

    _decisions: Any  # the recorder, or None

    @property
    def now(self) -> float: ...

    def stream(self, name: str) -> np.random.Generator: ...


class Objective(Protocol):
    """What an agent needs of the account that it minimises."""

    def meter(self) -> Any: ...

    def settle(self) -> None: ...


class Agent:
    """Made by `env.agent`. It remembers its open decision, so that agents on their own clocks can share a learner."""

    def __init__(
        self, env: Surroundings, name: str, index: int, space: Space, account: Objective, binding: Binding, learns: bool
    ) -> None:
        self.env, self.name, self.index, self.space, self.account = env, name, index, space, account
        lend = not learns and bool(getattr(binding.policy, "borrows_candidates", False))
        self._reader, self._meter = space.reader(lend), account.meter()
        self._binding, self._learning = binding, binding if learns else None
        self._rng = env.stream("sim.explore/" + name)
        self._open: tuple[Any, np.ndarray, int] | None = None
        self._decided_at, self.named_account = float(env.now), True
        # Agents that differ in this hold states of different types, so the compiled engine keeps them apart.
        kinds = self._reader, binding, binding.policy
        self._compiled_kind: Any = *(type(part).__name__ for part in kinds), len(space.states or ()), learns

    def decide(self, state: Any, allowed: Any = None) -> Any:
        """Return the action to take in `state`. `allowed` is a boolean mask; by default all actions are."""
        seen = self._reader.state(state)
        mask = self._reader.mask(seen, allowed)
        since = self.since()
        action = self._checked(self._binding.pick(seen, mask, self._rng, since), mask)
        self._close(seen, mask, action, since)
        if self.env._decisions is not None:
            logged = self._reader.logged(state, action)
            self.env._decisions.add(since.time, self.name, logged, action, since.cost, since.discount)
        return action

    def _checked(self, picked: float, mask: np.ndarray) -> int:
        if not (0 <= picked < len(mask) and int(picked) == picked):
            raise ModelError(f"agent '{self.name}' was given action {picked:g}, but has actions 0 to {len(mask) - 1}")
        action = int(picked)
        if not mask[action]:
            raise ModelError(f"agent '{self.name}' was given action {action}, which its mask does not allow")
        return action

    def _close(self, seen: Any, mask: np.ndarray, action: Any, since: Since) -> None:
        """End the transition from the last decision, and open the next."""
        cost, discount, elapsed, now = since
        if self._learning is not None:
            if self._open is not None:
                last, _, taken = self._open
                self._learning.learn(
                    Transition(last, taken, cost, discount, elapsed, seen, mask, action, False, self.index)
                )
            self._open = seen, mask, action
        self._meter.take()
        self._decided_at = now

    def choose(self, candidates: Any, allowed: Any = None) -> int:
        """Return the number of one of `candidates`: rows of features, as many as there are this time."""
        return self.decide(candidates, allowed)

    def since(self) -> Since:
        """The discounted cost, the discount factor and the time since this agent's last decision."""
        self.account.settle()
        now = float(self.env.now)
        return Since(self._meter.cost, self._meter.discount, now - self._decided_at, now)

    def finish(self) -> None:
        """End this agent's own episode, with no bootstrap. Its next decision starts another."""
        cost, _, elapsed, _ = self.since()
        self._meter.discount = 0.0
        if self._learning is not None and self._open is not None:
            last, mask, taken = self._open
            self._learning.learn(Transition(last, taken, cost, 0.0, elapsed, last, mask, taken, True, self.index))
            self._open = None
