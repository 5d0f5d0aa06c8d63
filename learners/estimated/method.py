"""Gather transitions, estimate the dynamics, solve them, and go round again with several times as many."""

import math
import time
from collections.abc import Mapping
from typing import Any

import numpy as np

from learners.estimated.counts import COUNT, Counts
from learners.estimated.dynamics import Dynamics
from learners.estimated.planning import Plan, curious_actions, plan
from learners.rules.lattice import Box, Lattice, LookUp, box_around
from learners.samples import Group, Sample, by_agent
from sim import TrainedPolicy

FIRST_ROUND = 2000  # decisions
GROWTH, SMALL_GROWTH = 2.5, 1.4  # from one round to the next, which is soon if solving is quick
FEW_CELLS, MOST_CELLS, MOST_CHOICES, MOST_ENTRIES = 20_000, 150_000, 2_000_000, 25_000_000
EXPLORING = 0.02, 0.1, 0.05, 0.3, 0.1  # episode by episode; in the last, a small model follows its curiosity
SMALL = 20_000  # choices
LONGEST_HORIZON = 1e5  # decisions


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
        self.counts = Counts(self.space, self.rule)
        self.plan: Plan | None = None
        self.is_small = False
        self._counted = np.zeros(0)  # at the last plan

    @property
    def decisions(self) -> float:
        return float(self.counts.sums[: self.counts.used, COUNT].sum())

    def begin_episode(self, number: int, has_turn: bool) -> None:
        """Groups take turns, so that none mistakes the others' exploring for their policies."""
        epsilon = EXPLORING[number % len(EXPLORING)] * has_turn
        self.counts.rule = self._curious if has_turn and (number + 1) % len(EXPLORING) == 0 else self.rule
        self.counts.epsilon, self.counts.is_counting = epsilon if self.plan or self.is_guided else 1.0, has_turn

    def solve(self, is_discounted: bool) -> None:
        counts, decisions = self.counts, self.decisions
        if decisions == self._counted.sum():
            return
        dynamics = Dynamics(counts, self.action_parts, is_discounted)
        counted = counts.sums[: counts.used, COUNT].copy()
        recent = counted - 0.99 * np.pad(self._counted, (0, counts.used - len(self._counted)))
        points = counts.keys[: counts.used, : counts.parts]
        box = self._box(dynamics, np.vstack([points, counts.keys[: counts.used, counts.parts + 1 : -1]]), recent)
        inside = box.holds(points)
        visits = np.bincount(box.cells(points[inside]), recent[inside], box.size)
        horizon = None if is_discounted else min(max(decisions / 10, 1000), LONGEST_HORIZON)
        for _ in range(1 if self.plan else 2):  # the first plan can put no price on leaving the box
            self.plan = plan(dynamics, box, visits, horizon, self.plan)
        assert self.plan is not None
        self.rule, self._counted = LookUp(self.lattice, box, self.plan.actions), counted
        self.is_small = box.size * len(self.action_parts) <= SMALL
        self._curious = LookUp(self.lattice, box, curious_actions(dynamics, box)) if self.is_small else self.rule

    def _box(self, dynamics: Dynamics, points: np.ndarray, recent: np.ndarray) -> Box:
        actions = len(self.action_parts)
        entries = actions * max(np.diff(dynamics.laws.indptr).mean(), 1)
        cells = min(max(self.decisions / 10, FEW_CELLS), MOST_CELLS, MOST_CHOICES / actions, MOST_ENTRIES / entries)
        return box_around(points, np.tile(recent, 2), max(int(cells), 1))


class Estimating:
    name = "EstimatedModel"

    def __init__(self, samples: Mapping[Group, Sample], lattices: Mapping[Group, Any], is_guided: bool) -> None:
        self.planners = {group: Planner(sample, lattices[group], is_guided) for group, sample in samples.items()}
        self.is_exact = all(lattice.is_exact for lattice in lattices.values())
        # It looks past the end of an episode, and judging cannot, so an exact one has the benefit of the doubt.
        self.trust = 3.0 if self.is_exact else 1.0
        self._due, self._solving = float(FIRST_ROUND), 0.0

    def improve(self, simulator: Any, turn: Any) -> dict[str, TrainedPolicy]:
        planners = self.planners.values()
        while True:
            is_over = self._gather(simulator, turn)
            began = time.perf_counter()
            for planner in planners:
                planner.solve(simulator.discount_rate > 0)
            self._solving = time.perf_counter() - began
            if is_over or self._is_late(turn, 2):
                rate = simulator.discount_rate
                return by_agent({g: TrainedPolicy(own.rule, own.space, rate) for g, own in self.planners.items()})

    def _gather(self, simulator: Any, turn: Any) -> bool:
        """Play until the next round is due, or return True if the turn must end."""
        planners, next_look = self.planners.values(), 0.0
        with simulator.playing(by_agent({group: own.counts for group, own in self.planners.items()})) as play:
            for played in range(1, 2**62):
                number = turn.fresh_episode()
                for place, planner in enumerate(planners):
                    planner.begin_episode(number // len(planners), number % len(planners) == place)
                turn.count(play(number))
                if turn.is_over or self._is_late(turn, 1):
                    return True
                if played >= next_look:  # adding up takes a while
                    next_look, decisions = 1.2 * played, sum(planner.decisions for planner in planners)
                    if decisions >= self._due:
                        self._due = decisions * (SMALL_GROWTH if all(own.is_small for own in planners) else GROWTH)
                        break
        return False

    def _is_late(self, turn: Any, solves: int) -> bool:
        seconds = turn.budget.seconds
        return bool(seconds < math.inf and seconds - turn.budget.elapsed < solves * min(self._solving, seconds / 4))
