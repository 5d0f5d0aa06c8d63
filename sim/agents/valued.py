"""Agents whose actions are quantities, real numbers, or several of either."""

from typing import Any

from sim.agents.agent import Agent
from sim.errors import ModelError


class NumberingAgent(Agent):
    """Its policy picks an action by number, and the model receives the values."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._actions = self.space.converter()
        self._compiled_kind = self._compiled_kind, type(self._actions).__name__
        if self.env._decisions is not None:
            self.env._decisions.log.valued[self.name] = self.space

    def decide(self, state: Any, allowed: Any = None) -> Any:
        seen, since = self._reader.state(state), self.since()
        mask = self._mask(seen, allowed)
        number = self._checked(self._binding.pick(seen, mask, self._rng, since), mask)
        self._close(seen, mask, number, since)
        self._actions.take_number(number)
        return self._given(state, number, since)

    def _mask(self, seen: Any, allowed: Any) -> Any:
        if allowed is not None and self._actions.continuous:
            raise ModelError(f"agent '{self.name}' has a continuous action, so it takes no mask")
        return self._reader.mask(seen, allowed)

    def _given(self, state: Any, number: int, since: Any) -> Any:
        if self.env._decisions is not None:
            row = [float(part) for part in self._reader.logged(state, number)]
            row.extend([float(value) for value in self._actions.values])
            self.env._decisions.add(since.time, self.name, row, number, since.cost, since.discount)
        return self._actions.given()


class ValuedAgent(NumberingAgent):
    """Its policy gives the values themselves."""

    def decide(self, state: Any, allowed: Any = None) -> Any:
        seen, since = self._reader.state(state), self.since()
        mask = self._mask(seen, allowed)
        self._binding.fill(self._actions.values, seen, mask, self._rng, since)
        number = self._actions.number()
        if not mask[number]:
            raise ModelError(
                f"agent '{self.name}' was given action {self._actions.given()}, which its mask does not allow"
            )
        self._close(seen, mask, self._actions.given(), since)
        return self._given(state, number, since)


def agent_class(space: Any, binding: Any) -> type[Agent]:
    return Agent if not space.parts else ValuedAgent if binding.gives_values else NumberingAgent
