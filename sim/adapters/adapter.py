"""What `GymEnv` and `PettingZooEnv` share: their arguments, and each agent's space in Gymnasium's terms."""

import contextlib
import copy
from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np

from sim.adapters.stepping import Stepper
from sim.agents.actions import as_numbers, fill
from sim.agents.space import Space
from sim.agents.waiting import copy_start
from sim.errors import InputError, ModelError
from sim.model.environment import Model


class _NoPicture(InputError, TypeError):
    """Stable-Baselines3 asks for pictures first, and asks again for none after a TypeError."""


class Adapter:
    def __init__(
        self,
        model: Model,
        *,
        until: float,
        discount_rate: float,
        seed: int | None = None,
        engine: str = "auto",
        others: Mapping[str, Any] | None = None,
        max_candidates: int | None = None,
        strict: bool = False,
        render_mode: str | None = None,
    ) -> None:
        if render_mode is not None:
            raise _NoPicture(f"a model has no picture of its own, so render_mode must be None, not {render_mode!r}")
        super().__init__()
        self.render_mode: str | None = None
        self._stepper = Stepper(model, until, discount_rate, seed, engine, others)
        self._views = {name: View(name, space, max_candidates, strict) for name, space in self._stepper.spaces.items()}
        self._declare_spaces()

    def _declare_spaces(self) -> None:
        """Set the attributes by which the library knows the agents' spaces."""
        raise NotImplementedError

    def render(self) -> None:
        """A model has no picture of its own: run it with `sim.run`, and plot the log."""

    def close(self) -> None:
        self._stepper.close()


class View:
    """An agent's space in Gymnasium's terms. Candidates are padded with zeros to `max_candidates` rows, and masked."""

    def __init__(self, agent: str, space: Space, max_candidates: int | None, strict: bool) -> None:
        if space.actions is None and not max_candidates:
            raise InputError(
                f"agent '{agent}' chooses among candidates, so pass max_candidates=(the most there can be)"
            )
        self.agent, self.space, self.strict = agent, space, strict
        self.size = space.actions or max_candidates or 0
        self._converter = converter = space.converter()
        self.actions: gymnasium.Space[Any] = gymnasium.spaces.Discrete(self.size)
        if space.continuous:
            self.actions = gymnasium.spaces.Box(converter.lows, converter.highs, dtype=np.float64)
        elif space.several:
            self.actions = gymnasium.spaces.MultiDiscrete(converter.levels)
        shape = (space.features or 0,) if space.actions else (self.size, space.features or 0)
        self.observations: gymnasium.Space[Any] = (
            gymnasium.spaces.MultiDiscrete(list(space.states))
            if space.states
            else gymnasium.spaces.Box(-np.inf, np.inf, shape, np.float64)
        )
        self.numbers = np.float64 if space.continuous else np.int64
        self._is_valued, self._is_continuous = bool(space.parts), space.continuous
        self.forget()

    def over(self, observation: np.ndarray, mask: np.ndarray) -> "View":
        """One like it, which writes to those arrays."""
        twin = copy.copy(self)
        twin.observation, twin.mask = observation, mask
        return twin

    def forget(self) -> None:
        """As before the agent's first decision."""
        self.observation = np.zeros(self.observations.shape or (), self.observations.dtype)
        self.mask = np.ones(self.size, bool)

    def see(self, state: Any, allowed: np.ndarray | None) -> None:
        """Take in a decision. At the end of an episode there is none, and the last one stays."""
        if allowed is not None:
            if len(allowed) > self.size:
                raise ModelError(
                    f"agent '{self.agent}' has {len(allowed)} candidates, but max_candidates is {self.size}"
                )
            if self.observation.ndim == 2:
                self.observation[len(state) :], self.mask[len(state) :] = 0, False
            copy_start(self.observation, state)
            copy_start(self.mask, allowed)

    def permitted(self, action: Any) -> Any:
        """What the agent is given. Most learners for Gymnasium know no masks or limits, so unless `strict`, a masked
        action means the first allowed, and one past a limit means that limit."""
        return self.given(self._checked(action, self.mask))

    def take(self, actions: Any, rows: np.ndarray, masks: np.ndarray, ignored: list[int]) -> None:
        """Check an action for each mask, and write it as a row for `given`."""
        is_plain = type(actions) is np.ndarray and actions.shape == (len(rows), *(self.actions.shape or ()))
        if is_plain and not self.strict and self._take_at_once(actions, rows):
            return
        if not np.iterable(actions) or len(actions := list(actions)) != len(rows):
            raise InputError(f"there must be an action for each of {len(rows)} copies, not {actions!r}")
        for place, action in enumerate(actions):
            rows[place] = 0 if place in ignored else self._checked(action, masks[place])

    def given(self, row: Any) -> Any:
        """From an action's values if they are continuous, and else from its number alone."""
        if self._is_continuous:
            fill(self._converter.values, row)
            return self._converter.given()
        return self.numbered(int(row[0]) if self.mask[row[0]] else int(self.mask.argmax()))

    def numbered(self, number: int) -> Any:
        if not self._is_valued:
            return number
        self._converter.take_number(number)
        return self._converter.given()

    def _take_at_once(self, actions: np.ndarray, rows: np.ndarray) -> bool:
        """Return whether all were valid."""
        if self._is_continuous:
            return actions.dtype.kind == "f" and not np.isnan(self._limited(actions, rows)).any()
        if actions.dtype.kind not in "iub":
            return False
        if self.space.several:
            with contextlib.suppress(ValueError):
                rows[:, 0] = self._joined(actions.T)
                return True
            return False
        rows[:, 0] = actions
        return not np.count_nonzero(rows.view(np.uint64) >= self.size)

    def _checked(self, action: Any, mask: np.ndarray) -> Any:
        if self._is_continuous:
            values = as_numbers(action)
            if len(values) == len(self._converter.values) and not np.isnan(values).any():
                limited = self._limited(values)
                if not self.strict or (limited == values).all():
                    return limited
            raise InputError(f"agent '{self.agent}' has actions in {self.actions}, not {action!r}")
        if self.space.several:
            try:
                action = int(self._joined(action))
            except (TypeError, ValueError):
                raise InputError(f"agent '{self.agent}' has actions in {self.actions}, not {action!r}") from None
        if np.ndim(action) or action is None or action not in range(self.size):
            raise InputError(f"agent '{self.agent}' has actions 0 to {self.size - 1}, not {action!r}")
        if self.strict and not mask[int(action)]:
            raise InputError(f"agent '{self.agent}' was given action {action}, which its mask does not allow")
        return (int(action),)

    def _limited(self, values: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
        return np.minimum(np.maximum(values, self._converter.lows, out=out), self._converter.highs, out=out)

    def _joined(self, parts: Any) -> Any:
        return np.ravel_multi_index(tuple(parts), self._converter.levels.tolist())
