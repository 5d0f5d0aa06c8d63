"""What `GymEnv` and `PettingZooEnv` share: their arguments, and each agent's space in Gymnasium's terms."""

from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np

from sim.adapters.stepping import Stepper
from sim.agents.actions import as_numbers
from sim.agents.space import Space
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
        self.forget()

    def forget(self) -> None:
        """As before the agent's first decision."""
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

    def permitted(self, action: Any) -> Any:
        """What the agent is given. Most learners for Gymnasium know no masks or limits, so unless `strict`, a masked
        action means the first allowed, and one past a limit means that limit."""
        if self.space.continuous:
            return self._limited(action)
        return self.numbered(self._number(self._joined(action) if self.space.several else action))

    def numbered(self, number: int) -> Any:
        if not self.space.parts:
            return number
        self._converter.take_number(number)
        return self._converter.given()

    def _limited(self, action: Any) -> Any:
        converter, values = self._converter, as_numbers(action)
        if len(values) == len(converter.values) and not np.isnan(values).any():
            converter.values[:] = values.clip(converter.lows, converter.highs)
            if not self.strict or (converter.values == values).all():
                return converter.given()
        raise InputError(f"agent '{self.agent}' has actions in {self.actions}, not {action!r}")

    def _joined(self, action: Any) -> int:
        try:
            return int(np.ravel_multi_index(tuple(action), self._converter.levels.tolist()))
        except (TypeError, ValueError):
            raise InputError(f"agent '{self.agent}' has actions in {self.actions}, not {action!r}") from None

    def _number(self, action: Any) -> int:
        if np.ndim(action) or action is None or action not in range(self.size):
            raise InputError(f"agent '{self.agent}' has actions 0 to {self.size - 1}, not {action!r}")
        if self.strict and not self.mask[int(action)]:
            raise InputError(f"agent '{self.agent}' was given action {action}, which its mask does not allow")
        return int(action) if self.mask[int(action)] else int(self.mask.argmax())
