"""Train several methods in heats, judge them on fresh episodes, and give the time to those that lead."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Protocol

from sim.running.training.budget import Budget
from sim.running.training.judging import EPISODES_APART, judge
from sim.running.training.simulator import Policies, Simulator, Summary
from sim.running.workers.pools import Workers

HEATS = ((0.24, 0.05), (0.36, 0.12), (0.78, 0.9))  # the shares of what is left that go to training, and to judging
SURE_OF_A_TURN, OVERRUN = 2, 1.5  # later methods drop out once a heat has had so many times its share
START, MOST_LAG_BEHIND_START = "start_from", 1.0


class Turn:
    """A method's time in one heat. `leader` has the best policies so far, if those are not its own.

    It is to play episodes until it `is_over`, and to `count` each.
    """

    def __init__(self, budget: Budget, first: int, span: tuple[float, float]) -> None:
        self.budget, self._next, self._span, self.last_progress = budget, first, span, span[1]
        self.leader: Policies | None = None
        self.rows: list[Summary] = []

    def fresh_episode(self) -> int:
        self._next += 1
        return self._next

    def count(self, summary: Summary) -> Summary:
        if not self.rows:
            self.budget.begin()  # the first episode may have waited for the compiler
        self.budget.used += 1
        self.rows.append(summary)
        return summary

    @property
    def is_over(self) -> bool:
        return self.budget.spent >= 1

    @property
    def progress(self) -> float:
        """From 0 at the start of the first heat to 1 at the end of the last."""
        return self._span[0] + (self._span[1] - self._span[0]) * min(self.budget.spent, 1.0)


class Method(Protocol):
    """`trust` is how many standard errors it may lag, and still be preferred to the methods that are listed later.

    It may say that it `is_settled`, if more time would not help it.
    """

    name: str
    trust: float

    def improve(self, simulator: Simulator, turn: Turn) -> Policies:
        """Go on from the last turn, and return a policy for each agent."""


@dataclass
class Entry:
    name: str
    trust: float
    policies: Policies
    rows: list[Summary] = field(default_factory=list)


class Race:
    """`leader` is the best entry so far, and `results` has a row for each entry in each heat."""

    def __init__(
        self, simulator: Simulator, budget: Budget, workers: Workers, hands: int, start: Policies | None
    ) -> None:
        self.simulator, self.budget, self.workers, self.hands = simulator, budget, workers, hands
        self.leader = self._start = Entry(START, 0.0, start) if start else None
        self.results: list[dict[str, Any]] = []

    def run(self, methods: list[Method], report: Callable[[], object]) -> None:
        running = {method.name: method for method in methods}
        rows: dict[str, list[Summary]] = {name: [] for name in running}
        for heat, (training, judging) in enumerate(HEATS):
            entries = []
            for method, policies, played in self._train(list(running.values()), heat, training):
                running[method.name], rows[method.name] = method, rows[method.name] + played
                entries.append(Entry(method.name, method.trust, policies, rows[method.name]))
            self.simulator.tries_compiling &= (
                heat > 0 or self.budget.spent < 0.75
            )  # too late to compile for the judging
            report()
            ranked = self.judge(entries, heat, judging)
            report()
            running = {name: own for name, own in running.items() if not getattr(own, "is_settled", False)}
            # The others have had a heat in which to improve on a leader that can itself go no further.
            is_decided = heat > 0 and ranked[0] in rows and ranked[0] not in running
            assert self.leader is not None
            places = 2 if heat == 0 or self.leader.trust else 1  # a leader that is taken on trust keeps a challenger
            kept = [name for name in dict.fromkeys(ranked) if name in running][: max(self.hands, places)]
            running = {name: method for name, method in running.items() if name in kept}
            if self.budget.spent >= 1 or is_decided or not running:
                return

    def _train(self, methods: list[Method], heat: int, share: float) -> list[Any]:
        side_by_side, span = min(self.hands, len(methods)), (heat / len(HEATS), (heat + 1) / len(HEATS))
        last_call = time.time() + OVERRUN * self.budget.part(share).seconds
        share /= math.ceil(len(methods) / side_by_side)
        tasks = []
        for place, method in enumerate(methods):
            turn = Turn(self.budget.part(share, side_by_side), (place * len(HEATS) + heat) * EPISODES_APART, span)
            follows = self.leader is not None and self.leader.name != method.name
            tasks.append((method, turn, follows, math.inf if place < max(SURE_OF_A_TURN, self.hands) else last_call))
        done = self.simulator.share(_take_turn, self.leader and self.leader.policies, tasks, self.workers)
        done = list(filter(None, done))
        self.budget.used += sum(len(played) for _, _, played in done)
        return done

    def judge(self, entries: list[Entry], heat: int, share: float) -> list[str]:
        """Choose the leader, and return the names from best to worst."""
        earlier = [self.leader] if self.leader else []
        if self._start and self._start is not self.leader and heat == len(HEATS) - 1:
            earlier.append(self._start)
        # An earlier entry has had less training, so it is trusted less than its successor.
        entries = sorted(entries + earlier, key=lambda entry: -entry.trust)
        if len(entries) == 1:
            self.leader = entries[0]
            return [self.leader.name]
        rivals, budget = [entry.policies for entry in entries], self.budget.part(share, self.hands)
        verdict = judge(self.simulator, rivals, budget, self.workers, self.hands, heat)
        self.budget.used += verdict.costs.size
        is_good = verdict.lags() <= [entry.trust for entry in entries]
        for place in (place for place, entry in enumerate(entries) if entry is self._start):
            is_good &= verdict.lags(place) <= MOST_LAG_BEHIND_START
        self.leader = entries[is_good.argmax()]
        for entry, mean, lag in zip(entries, verdict.means, verdict.lags(), strict=True):
            judged = {"cost": mean, "lag": lag, "episodes": verdict.costs.shape[1], "chosen": entry is self.leader}
            self.results.append({"heat": heat, "method": entry.name, "trained_for": len(entry.rows), **judged})
        return [self.leader.name, *(entries[place].name for place in verdict.means.argsort(kind="stable"))]


def _take_turn(simulator: Simulator, leader: Policies | None, task: tuple[Method, Turn, bool, float]) -> Any:
    method, turn, follows, last_call = task
    if time.time() > last_call:
        return None
    turn.leader = leader if follows else None
    turn.budget.begin()
    return method, method.improve(simulator, turn), turn.rows
