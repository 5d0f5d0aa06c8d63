"""Gather transitions, estimate the dynamics, solve them, and go round again with several times as many."""

import math
import time
from collections.abc import Mapping
from typing import Any

import numpy as np

from learners.estimated.counts import Counts, Explorer
from learners.estimated.dynamics import Dynamics, distinct
from learners.estimated.planning import Plan, curious_actions, plan
from learners.rules.lattice import Box, Lattice, LookUp, box_around
from learners.samples import Group, Sample, by_agent
from sim import TrainedPolicy

FIRST_ROUND = 2000  # decisions
GROWTH, SMALL_GROWTH = 2.5, 1.4  # from one round to the next, which is soon if solving is quick
FEW_CELLS, MOST_CELLS, MOST_CHOICES, MOST_ENTRIES = 20_000, 150_000, 2_000_000, 25_000_000
EXPLORING = 0.02, 0.1, 0.05, 0.3, 0.1  # episode by episode; in the last, a small model follows its curiosity
SMALL = 20_000  # choices
RARE, LONG = 1e-4, 12  # a share of the visits, and a side of the box
LONGEST_HORIZON = 1e5  # decisions
NEGLIGIBLE, QUIET_ROUNDS, ENOUGH = (
    5e-5,
    2,
    10**6,
)  # it has settled if plans gain so little, so often, on so many decisions


class Planner:
    """For one group of agents."""

    def __init__(self, sample: Sample, lattice: Lattice, is_guide: bool) -> None:
        self.space, self.lattice, self.is_guided = sample.space, lattice, is_guide and bool(sample.states)
        points, table = lattice.points(sample.rows), self.space.converter().table()
        box = box_around(points, np.ones(len(points)), FEW_CELLS)
        actions = np.zeros(box.size, np.int64)
        if self.is_guided:
            actions[box.cells(points)] = sample.numbers
        levels = np.column_stack([np.unique(part, return_inverse=True)[1] for part in table.T])
        self.action_parts = levels if self.space.continuous else table.astype(np.int64)
        self.rule = self._curious = LookUp(lattice, box, actions)
        self.counts, self.explorer = Counts(len(box.low), len(table)), Explorer(self.rule, len(table), FIRST_ROUND)
        self.plan: Plan | None = None
        self.is_small, self.quiet_rounds = False, 0
        self._planned = 0  # the decisions at the last plan

    def begin_episode(self, number: int, has_turn: bool) -> None:
        """Groups take turns, so that none mistakes the others' exploring for their policies."""
        epsilon, explorer = EXPLORING[number % len(EXPLORING)] * has_turn, self.explorer
        explorer.rule = self._curious if has_turn and (number + 1) % len(EXPLORING) == 0 else self.rule
        explorer.epsilon, explorer.used = epsilon if self.plan or self.is_guided else 1.0, 0

    def end_episode(self) -> None:
        self.counts.add(explorer := self.explorer)
        if explorer.used > len(explorer.steps):
            explorer.make_room(int(1.25 * explorer.used))

    def solve(self) -> None:
        counts, decisions, is_discounted = self.counts, self.counts.decisions, self.explorer.is_discounted
        if decisions == self._planned:
            return
        dynamics, keys, recent = Dynamics(counts, self.action_parts, is_discounted), counts.keys, counts.recent
        points = keys[:, : counts.parts]
        box = self._box(dynamics, np.vstack([points, keys[:, counts.parts + 1 : -1]]), recent)
        inside = box.holds(points)
        visits = np.bincount(box.cells(points[inside]), recent[inside], box.size)
        horizon = None if is_discounted else min(max(decisions / 10, 1000), LONGEST_HORIZON)
        for _ in range(1 if self.plan else 2):  # the first plan can put no price on leaving the box
            self.plan = plan(dynamics, box, visits, horizon, self.plan)
        assert self.plan is not None
        is_quiet = self.plan.gain < NEGLIGIBLE and recent[inside].sum() > 0.999 * recent.sum()
        self.quiet_rounds = (self.quiet_rounds + (decisions >= SMALL_GROWTH * self._planned)) * is_quiet
        self.rule, self._planned = LookUp(self.lattice, box, self.plan.actions), decisions
        self.is_small = box.size * len(self.action_parts) <= SMALL
        self._curious = LookUp(self.lattice, box, curious_actions(dynamics, box)) if self.is_small else self.rule
        recent *= 0.01
        if counts.is_full:  # forget the states and actions that are met least
            pairs = distinct(keys[:, : counts.parts + 1])[1]
            weights = np.bincount(pairs, recent)[pairs]
            counts.keep(np.flatnonzero(weights > np.median(weights)))

    def _box(self, dynamics: Dynamics, points: np.ndarray, recent: np.ndarray) -> Box:
        actions = len(self.action_parts)
        entries = actions * max(np.diff(dynamics.laws.indptr).mean(), 1)
        most, decisions = min(MOST_CELLS, MOST_CHOICES / actions, MOST_ENTRIES / entries), self.counts.decisions
        cells = min(max(decisions / 2, FEW_CELLS), most)
        box = box_around(points, weights := np.tile(recent, 2), max(int(cells), 1))
        if not self.lattice.is_exact or self.space.states:
            return box
        # Where the visits peter out, the states go on. The plan is poor near the box's sides, so those are moved away.
        spans, sides = box.high - box.low, np.array(box)
        is_open = np.array([weights @ (points == side) < RARE * weights.sum() for side in sides]) & (spans >= LONG)
        boxes = (Box(*sides + (is_open * spans * [[-share], [share]]).astype(int)) for share in (0.6, 0.4, 0.2, 0))
        return next((wider for wider in boxes if wider.size <= min(max(decisions / 10, FEW_CELLS), most)), box)


class Estimating:
    name = "EstimatedModel"

    def __init__(self, samples: Mapping[Group, Sample], lattices: Mapping[Group, Any], is_guided: bool) -> None:
        self.planners = {group: Planner(sample, lattices[group], is_guided) for group, sample in samples.items()}
        self.is_exact = all(lattice.is_exact for lattice in lattices.values())
        # It looks past the end of an episode, and judging cannot, so an exact one has the benefit of the doubt.
        self.trust = 3.0 if self.is_exact and len(samples) == 1 else 1.0
        self._due, self._solving = float(FIRST_ROUND), 0.0

    @property
    def is_settled(self) -> bool:
        return all(
            own.quiet_rounds >= QUIET_ROUNDS and own.counts.decisions >= ENOUGH for own in self.planners.values()
        )

    def improve(self, simulator: Any, turn: Any) -> dict[str, TrainedPolicy]:
        planners = self.planners.values()
        for planner in planners:
            planner.explorer.is_discounted = simulator.discount_rate > 0
        while True:
            is_over = self._gather(simulator, turn)
            began = time.perf_counter()
            for planner in planners:
                if not planner.plan or turn.budget.spare > self._solving:
                    planner.solve()
            self._solving = max(time.perf_counter() - began, self._solving / 2)
            if is_over or self.is_settled or self._is_late(turn, 2):
                rate = simulator.discount_rate
                return by_agent({g: TrainedPolicy(own.rule, own.space, rate) for g, own in self.planners.items()})

    def _gather(self, simulator: Any, turn: Any) -> bool:
        """Play until the next round is due, or return True if the turn must end."""
        planners = list(self.planners.values())
        # Against the clock, it gathers for at least half as long as it solves.
        soonest = time.perf_counter() + self._solving / 2 * (turn.budget.seconds < math.inf)
        with simulator.playing(by_agent({group: own.explorer for group, own in self.planners.items()})) as play:
            while True:
                cycle, turn_of = divmod(number := turn.fresh_episode(), len(planners))
                for place, planner in enumerate(planners):
                    planner.begin_episode(cycle, place == turn_of)
                turn.count(play(number))
                planners[turn_of].end_episode()
                if turn.is_over or self._is_late(turn, 1):
                    return True
                decisions = sum(planner.counts.decisions for planner in planners)
                if (decisions >= self._due and time.perf_counter() >= soonest) or planners[turn_of].counts.is_full:
                    self._due = decisions * (SMALL_GROWTH if all(own.is_small for own in planners) else GROWTH)
                    return False

    def _is_late(self, turn: Any, solves: int) -> bool:
        seconds = turn.budget.seconds
        return bool(
            seconds < math.inf and seconds - turn.budget.elapsed < solves * min(1.5 * self._solving, seconds / 3)
        )
