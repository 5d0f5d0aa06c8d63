"""Bindings that stand between an agent and its learner, and change what the learner is shown."""

import math
from typing import Any

import numpy as np

from sim.agents.binding import Binding, Bindings, Since
from sim.agents.protocols import Emitted, Transition
from sim.agents.space import Space
from sim.errors import ModelError

DECISIONS_TO_SEE_NO_END = 1000
_KEPT = "gain", "mean_cost", "mean_elapsed", "count", "has_ended"
GUIDED_SHARE, GUIDED_UNTIL = 0.9, 0.3  # of the first decisions, and of the training


class Relay(Binding):
    """Passes everything on."""

    def __init__(self, inner: Binding) -> None:
        super().__init__(inner.policy, inner.gives_values)
        self.inner = inner
        self._compiled_kind = getattr(inner, "_compiled_kind", type(inner).__name__), type(inner.policy).__name__

    def pick(self, state: Any, allowed: np.ndarray, rng: np.random.Generator, since: Since) -> float:
        return self.inner.pick(state, allowed, rng, since)

    def fill(self, values: np.ndarray, state: Any, allowed: np.ndarray, rng: np.random.Generator, since: Since) -> None:
        self.inner.fill(values, state, allowed, rng, since)

    def learn(self, transition: Transition) -> None:
        self.inner.learn(transition)

    def observe(self, event: Emitted) -> None:
        self.inner.observe(event)

    def begin_episode(self, progress: float) -> None:
        if isinstance(self.inner, Relay):
            self.inner.begin_episode(progress)


class AverageCost(Relay):
    """Makes a learner minimise the cost for a unit of time, by taking `gain` × elapsed time off each cost.

    Here the gain is the recent average, and a discount keeps the values finite. Its horizon grows without limit, so
    its bias vanishes. A task that turns out to end has a finite total cost, and is left alone.
    """

    def __init__(self, inner: Binding) -> None:
        super().__init__(inner)
        self.gain = self.mean_cost = self.mean_elapsed = 0.0
        self.count, self.is_endless, self.has_ended = 0, False, False

    def begin_episode(self, progress: float) -> None:
        self.is_endless = self.count > 0
        super().begin_episode(progress)

    def learn(self, transition: Transition) -> None:
        self.count += 1
        step = min(10 / (self.count + 9), 1.0)
        self.mean_cost += step * (transition.cost - self.mean_cost)
        self.mean_elapsed += step * (transition.elapsed - self.mean_elapsed)
        self.has_ended = self.has_ended or transition.ended
        if self.has_ended or self.mean_elapsed == 0:
            self.inner.learn(transition)
        elif self.is_endless or self.count > DECISIONS_TO_SEE_NO_END:
            self.inner.learn(self._relative(transition))
        else:
            self.gain = self.mean_cost / self.mean_elapsed
            self.inner.learn(transition)

    def _relative(self, transition: Transition) -> Transition:
        self.gain = self.mean_cost / self.mean_elapsed
        horizon = self.mean_elapsed * (10 + math.sqrt(self.count) / 8)
        return _changed(transition, self.gain, math.exp(-transition.elapsed / horizon))

    def state_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _KEPT}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        vars(self).update({name: state[name] for name in _KEPT})


def averages_in(bindings: Bindings) -> list[AverageCost]:
    inner = [binding.inner if isinstance(binding, Guided) else binding for binding in bindings.made()]
    return [binding for binding in inner if isinstance(binding, AverageCost)]


class Differential(AverageCost):
    """With no discount at all. The gain moves until the learner's temporal differences average zero, so it is that of
    the policy which the learner evaluates, and not that of its exploring (Wan, Naik & Sutton, 2021)."""

    def _relative(self, transition: Transition) -> Transition:
        difference = self.inner.temporal_difference(_changed(transition, self.gain, 1.0))
        self.gain += difference / self.mean_elapsed / math.sqrt(10.0 * self.count + 1000)
        return _changed(transition, self.gain, 1.0)


def _changed(old: Transition, gain: float, discount: float) -> Transition:
    state, action, cost, _, elapsed, next_state, allowed, next_action, ended, agent = old
    return Transition(
        state, action, cost - gain * elapsed, discount, elapsed, next_state, allowed, next_action, ended, agent
    )


class Guided(Relay):
    """Early in training, the learner is mostly allowed only the action that a `guide` takes."""

    def __init__(self, inner: Binding, guide: Binding, space: Space) -> None:
        super().__init__(inner)
        self.guide, self.share, self.actions = guide, GUIDED_SHARE, space.converter()

    def begin_episode(self, progress: float) -> None:
        self.share = GUIDED_SHARE * max(1 - progress / GUIDED_UNTIL, 0.0)
        super().begin_episode(progress)

    def pick(self, state: Any, allowed: np.ndarray, rng: np.random.Generator, since: Since) -> float:
        if self.share == 0 or rng.random() >= self.share:
            return self.inner.pick(state, allowed, rng, since)
        number = self._advice(state, allowed, rng, since)
        if not (0 <= number < len(allowed) and allowed[number]):
            raise ModelError(f"start_from gave action {number}, which is not allowed")
        only = np.zeros(len(allowed), np.bool_)
        only[number] = True
        return self.inner.pick(state, only, rng, since)

    def _advice(self, state: Any, allowed: np.ndarray, rng: np.random.Generator, since: Since) -> int:
        return int(self.guide.pick(state, allowed, rng, since))


class GuidedByValues(Guided):
    def fill(self, values: np.ndarray, state: Any, allowed: np.ndarray, rng: np.random.Generator, since: Since) -> None:
        if rng.random() < self.share:
            self.guide.fill(values, state, allowed, rng, since)
        else:
            self.inner.fill(values, state, allowed, rng, since)

    def _advice(self, state: Any, allowed: np.ndarray, rng: np.random.Generator, since: Since) -> int:
        self.guide.fill(self.actions.values, state, allowed, rng, since)
        return self.actions.number()


class EndlessEpisode(ModelError):
    """A policy that is on trial has gone on deciding for far too long."""


class Limited(Relay):
    """With no time limit, a poor policy might never reach the end."""

    def __init__(self, inner: Binding, most: int) -> None:
        super().__init__(inner)
        self.most, self.left = most, most

    def begin_episode(self, progress: float) -> None:
        self.left = self.most
        super().begin_episode(progress)

    def pick(self, state: Any, allowed: np.ndarray, rng: np.random.Generator, since: Since) -> float:
        self._count()
        return self.inner.pick(state, allowed, rng, since)

    def fill(self, values: np.ndarray, state: Any, allowed: np.ndarray, rng: np.random.Generator, since: Since) -> None:
        self._count()
        self.inner.fill(values, state, allowed, rng, since)

    def _count(self) -> None:
        self.left -= 1
        if self.left < 0:
            raise EndlessEpisode(f"an episode has not ended after {self.most} decisions: give a finite until")
