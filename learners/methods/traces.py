"""Eligibility traces: the backward view of TD(λ), over any approximator (equations 4.22-4.24 and 6.11).

A trace is kept as the visits that are still eligible, each with its weight. So a step costs the same however large the
approximator is, and gradients are taken at the present parameters, as 6.11 has them.
"""

from typing import Any

import numpy as np

from learners.methods.estimating import Estimate, future, own
from learners.schedules import Schedule
from sim import InputError, Space, Transition

KINDS = ("accumulating", "replacing", "first")
NEGLIGIBLE = 1e-6


def traced_estimate(approximator: Any, step: Schedule | None, decay: float) -> Estimate:
    """A longer trace looks further ahead by itself, so the default table needs less patience with early targets."""
    return Estimate(approximator, step, patience=1 + 100 * (1 - decay) ** 2)


class Visit:
    def __init__(self, state: Any, column: int) -> None:
        self.state, self.column = state, column
        self.weight, self.owed = 1.0, 0.0


class Trace:
    """One agent's trajectory so far."""

    def __init__(self) -> None:
        self.eligible: list[Visit] = []
        self.faded: list[Visit] = []  # off-line, these are still owed their update
        self.seen: dict[Any, bool] = {}  # for first visits

    def find(self, state: Any, column: int) -> Visit | None:
        """Only integer states can recur."""
        if isinstance(state, tuple):
            for visit in self.eligible:
                if visit.column == column and visit.state == state:
                    return visit
        return None


class Traced:
    """Credits each temporal difference d to the earlier visits, in proportion to λ and the discount since."""

    estimate: Estimate
    options: dict[str, Any]
    column: Any

    def prepare(self, space: Space) -> None:
        self.decay, self.kind = float(self.options["decay"]), self.options["traces"]
        self.offline, self.terminates = bool(self.options["offline"]), bool(self.options["random_termination"])
        if not 0 <= self.decay <= 1:
            raise InputError(f"decay, which is λ, must be from 0 to 1, not {self.decay}")
        if self.kind not in KINDS:
            raise InputError(f"traces must be one of {', '.join(KINDS)}, not {self.kind!r}")
        if self.kind != "accumulating" and space.states is None:
            raise InputError(f"{self.kind} traces need integer states, which can recur: use accumulating ones")
        self.traces: list[Trace] = []
        self.fate = 0.0

    def draw_fate(self, rng: np.random.Generator) -> None:
        if self.terminates:
            self.fate = rng.random()

    def learn(self, transition: Transition) -> None:
        trace, column = own(self.traces, transition.agent, Trace), self.column(transition.action)
        discount, ended = transition.discount, transition.ended
        if self.terminates:  # the discount becomes the chance of going on, and is not applied as well
            ended = self.fate >= discount
            discount = 0.0 if ended else 1.0
        error = transition.cost + discount * future(self, transition) - self.estimate.at(transition.state, column)
        self._visit(trace, transition.state, column)
        for visit in trace.eligible:
            if self.offline:
                visit.owed += visit.weight * error
            else:
                self.estimate.nudge(visit.state, visit.column, error, visit.weight)
            visit.weight *= self.decay * discount
        if ended:
            self._close(trace)
        else:
            self._fade(trace)

    def temporal_difference(self, transition: Transition) -> float:
        estimate = self.estimate.at(transition.state, self.column(transition.action))
        return transition.cost + transition.discount * future(self, transition) - estimate

    def end_episode(self, summary: dict[str, Any]) -> None:
        for trace in self.traces:
            self._close(trace)
        self.traces = []

    def _visit(self, trace: Trace, state: Any, column: int) -> None:
        if isinstance(state, tuple) and self.kind == "first":
            if (state, column) in trace.seen:
                return
            trace.seen[state, column] = True
        visit = trace.find(state, column)
        if visit is None:
            trace.eligible.append(Visit(state, column))
        else:
            visit.weight = 1.0 if self.kind == "replacing" else visit.weight + 1.0

    def _fade(self, trace: Trace) -> None:
        kept = 0
        for visit in trace.eligible:
            if visit.weight > NEGLIGIBLE:
                trace.eligible[kept] = visit
                kept += 1
            elif self.offline:
                trace.faded.append(visit)
        while len(trace.eligible) > kept:
            trace.eligible.pop()

    def _close(self, trace: Trace) -> None:
        if self.offline:
            for visit in trace.faded + trace.eligible:
                self.estimate.nudge(visit.state, visit.column, visit.owed, 1.0)
        trace.eligible.clear()
        trace.faded.clear()
        trace.seen.clear()
