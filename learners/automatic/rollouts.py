"""Policy iteration by rollouts, after Deep Controlled Learning (Temizöz et al., arXiv 2011.15122).

At a state that the present policy reaches, each action is tried, and the policy takes over for a while. All actions
meet the same futures, and the worse half is dropped after each round. A classifier that learns the winners is the next
policy. It reads only the declared state, so it gains nothing from the delays that a rollout finds already drawn.
"""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from learners.automatic.imitation import imitate
from learners.rules.network import rule_for
from learners.samples import Group, Sample, by_agent
from sim import TrainedPolicy

HIDDEN = 8
STEPS = 3  # in the first turn, when the policy is far from good
STATES_AN_EPISODE = 16  # without the compiled engine, each rollout must play again as far as its state


class RollingOut:
    """Each turn is some steps of policy iteration."""

    trust = 0.0

    def __init__(self, name: str, samples: Mapping[Group, Sample], horizon: int, tries: int, seed: list[int]) -> None:
        self.name, self.samples, self.horizon, self.tries = name, samples, horizon, tries
        self.rng = np.random.default_rng(seed)
        self.policies = self._fitted(samples)

    def improve(self, simulator: Any, turn: Any) -> dict[str, TrainedPolicy]:
        policies, steps = turn.leader or by_agent(self.policies), STEPS if turn.progress == 0 else 1
        for step in range(steps):
            winners = self._winners(simulator, turn, policies, (step + 1) / steps)
            self.policies |= self._fitted({group: sample for group, sample in winners.items() if sample.states})
            policies = by_agent(self.policies)
        return policies

    def _winners(self, simulator: Any, turn: Any, policies: Any, share: float) -> dict[Group, Sample]:
        """The best actions at states that the policies reach, until that `share` of the turn is spent."""
        probe, groups = simulator.probe(), list(self.samples)
        winners = {group: Sample(sample.space, None, self.rng, [0]) for group, sample in self.samples.items()}
        followers = {group: probe.follower(policies[group[0]], number) for number, group in enumerate(groups)}
        with simulator.playing(by_agent(followers), briefly=True) as play:
            summary = turn.count(play(turn.fresh_episode(), probe.futures))
            decisions, ahead = max(probe.count, 1), self.horizon * len(simulator.spaces)
            span = ahead * np.nan_to_num(summary["time"] / decisions) or self.horizon
            size = min(ahead / decisions, 1.0)  # of a rollout, in episodes
            while turn.budget.spent < share:
                with play.branches(turn.fresh_episode(), probe, span) as branches:
                    chosen = self.rng.integers(min(decisions, STATES_AN_EPISODE * ahead), size=STATES_AN_EPISODE)
                    for decision in np.unique(chosen):
                        turn.budget.used += size
                        if turn.budget.spent >= share or not (found := branches.go_to(decision)):
                            break
                        number, state, allowed = found
                        group = groups[number]
                        winner, rollouts = self._halve(branches, allowed)
                        turn.budget.used += size * rollouts
                        if winner is not None:
                            winners[group].add(state, allowed, followers[group].values(winner), winner)
        return winners

    def _halve(self, branches: Any, allowed: np.ndarray) -> tuple[int | None, int]:
        """The best action at the state that was found, unless there is nothing to choose; and the rollouts taken."""
        left = np.flatnonzero(allowed).tolist()
        totals, rounds = dict.fromkeys(left, 0.0), math.ceil(math.log2(len(left)))
        each_round, matters, count = self.tries * len(left) / max(rounds, 1), False, 0
        while len(left) > 1:
            for future in self.rng.integers(1 << 62, size=math.ceil(each_round / len(left))).tolist():
                for action in left:
                    totals[action] += branches.cost(action, future)
                count += len(left)
            left.sort(key=totals.__getitem__)
            matters = matters or totals[left[0]] < totals[left[-1]]
            del left[math.ceil(len(left) / 2) :]
        return int(left[0]) if matters else None, count

    def _fitted(self, samples: Mapping[Group, Sample]) -> dict[Group, TrainedPolicy]:
        policies = {}
        for group, sample in samples.items():
            rule = rule_for(sample.space, HIDDEN, is_ordered=bool(sample.space.parts))
            rule.begin(self.samples[group].rows, self.rng)
            imitate(rule, sample, (10 if rule.head == "values" else 1) / max(len(sample.states), 1))
            policies[group] = TrainedPolicy(rule, sample.space, 0.0)
        return policies
