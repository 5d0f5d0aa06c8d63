"""One episode, played again and again by policies that give it different futures."""

import contextlib
from typing import Any

import numpy as np

from sim.agents.binding import FollowedPolicy
from sim.errors import Unsupported
from sim.model.futures import KEY, Futures, read_only
from sim.running.residents import Rewinder, rewinding
from sim.support.decorators import undoable

DEPTH, ACTION, SPAN = range(3)
LOOK = -1


class Probe:
    """Counts the decisions of all agents. At the one that its orders give, it takes their action and branches off for
    their span of time; or, told to `LOOK`, notes what it has `found` there and stops."""

    def __init__(self) -> None:
        self.futures, self.orders, self.count = Futures(), np.array([-1.0, LOOK, 0.0]), 0
        self._orders, self.found = read_only(self.orders), tuple[Any, ...]()

    def follower(self, policy: Any, number: int) -> "Follower":
        return Follower(self, number, policy)

    def meet(self, follower: int, state: Any, allowed: np.ndarray) -> int:
        """The action to take, or `LOOK` to leave that to the policy."""
        self.count += 1
        if self.count - 1 != self._orders[DEPTH]:
            return LOOK
        if self._orders[ACTION] == LOOK:
            self._note(follower, state, allowed)
            self.futures.env.stop()
        else:
            self.futures.branch(float(self._orders[SPAN]))
        return int(self._orders[ACTION])

    @undoable
    def _note(self, follower: int, state: Any, allowed: np.ndarray) -> None:
        self.found = follower, np.array(state), allowed.copy()


class Follower:
    """Follows a trained policy, but for the one decision that the probe takes."""

    compilable = True

    def __init__(self, probe: Probe, number: int, policy: Any) -> None:
        self.probe, self.number, self.binding = probe, number, FollowedPolicy(policy).binding
        self.gives_values = bool(policy.space.parts and self.binding.gives_values)
        self._actions = policy.space.converter()
        self._compiled_kind = self.gives_values, type(self.binding.policy).__name__, type(self._actions).__name__

    def act(self, state: Any, allowed: np.ndarray) -> Any:
        action = self.probe.meet(self.number, state, allowed)
        if action == LOOK:
            return self.binding.ask(state, allowed, None, None)  # type: ignore[arg-type]  # a fixed policy uses neither
        return self.values(action) if self.gives_values else action

    def values(self, action: int) -> Any:
        self._actions.take_number(action)
        return self._actions.given()


class Branches(contextlib.ExitStack):
    """Where it can be compiled, each play starts from a copy of the heap, and elsewhere from the episode's seed."""

    def __init__(self, player: Any, number: int, probe: Probe, span: float) -> None:
        super().__init__()
        self._player, self._number, self._probe = player, number, probe
        self._rewinder: Rewinder | None = None
        probe.count, probe.orders[SPAN] = 0, span
        if player.rewinds:
            try:
                self.enter_context(player.prepared(number, probe.futures))
                self._rewinder = self.enter_context(rewinding(probe.futures, player.until))
            except Unsupported:
                self._give_up()

    def go_to(self, decision: int) -> tuple[Any, ...]:
        """A later one each time. The result has the follower's number, the state and the mask, if there is one."""
        self._probe.orders[DEPTH], self._probe.found = decision, ()
        self.cost(LOOK, 0)
        if self._rewinder and self._probe.found:
            self._rewinder.mark_last_event()
        return self._probe.found

    def cost(self, action: int, future: int) -> float:
        """The episode's discounted cost, if that action is taken there and the random numbers are those of `future`."""
        probe = self._probe
        probe.orders[ACTION], probe.futures.orders[KEY] = action, future
        if self._rewinder:
            try:
                return self._rewinder.play()
            except Exception:  # an error of the model's own will come again
                self._give_up()
        probe.count = 0
        return float(self._player(self._number, probe.futures)["discounted_cost"])

    def _give_up(self) -> None:
        self._rewinder, self._player.rewinds = None, False
        self.close()
