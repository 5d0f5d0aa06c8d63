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
from sim import Space, TrainedPolicy

HIDDEN = 8
DEEPEST = 3  # horizons into an episode, since each rollout must play that far again


class Probe:
    """Counts the decisions of all agents. At the one numbered `depth` it branches, and takes `action` if it has one."""

    play: Any

    def aim(self, depth: int, span: float, action: int | None = None, future: int = 0) -> None:
        self.depth, self.span, self.action, self.future = depth, span, action, future
        self.count, self.found = 0, tuple[Any, ...]()


class Follower:
    gives_values = True

    def __init__(self, probe: Probe, group: Group, policy: TrainedPolicy) -> None:
        self.probe, self.group, self.policy = probe, group, policy

    def act(self, state: Any, allowed: np.ndarray) -> Any:
        probe = self.probe
        probe.count += 1
        if probe.count - 1 == probe.depth:
            probe.found = self.group, state, allowed
            probe.play.branch(probe.future, probe.span)
            if probe.action is not None:
                return _values(self.policy.space, probe.action)
        return self.policy.act(state, allowed)


def _values(space: Space, number: int) -> Any:
    if not space.parts:
        return number
    actions = space.converter()
    actions.take_number(number)
    return actions.given()


class RollingOut:
    """Each turn is one step of policy iteration."""

    trust = 0.0

    def __init__(self, name: str, samples: Mapping[Group, Sample], horizon: int, tries: int, seed: list[int]) -> None:
        self.name, self.samples, self.horizon, self.tries = name, samples, horizon, tries
        self.rng = np.random.default_rng(seed)
        self.policies = self._fitted(samples)

    def improve(self, simulator: Any, turn: Any) -> dict[str, TrainedPolicy]:
        probe, policies = Probe(), turn.leader or by_agent(self.policies)
        winners = {group: Sample(sample.space, None, self.rng, [0]) for group, sample in self.samples.items()}
        followers = {group: Follower(probe, group, policies[group[0]]) for group in self.samples}
        with simulator.playing(by_agent(followers), briefly=True) as probe.play:
            probe.aim(-1, 0.0)
            turn.count(summary := probe.play(turn.fresh_episode()))
            decisions = max(probe.count, 1)
            span = self.horizon * len(simulator.spaces) * np.nan_to_num(summary["time"] / decisions) or self.horizon
            while not turn.is_over:
                episode = turn.fresh_episode()
                probe.aim(int(self.rng.integers(min(decisions, DEEPEST * self.horizon))), 0.0)
                probe.play(episode)
                turn.budget.used += 1
                if probe.found and (winner := self._halve(probe, episode, span, turn)) is not None:
                    group, state, allowed = probe.found
                    winners[group].add(state, allowed, _values(winners[group].space, winner), winner)
        self.policies |= self._fitted({group: sample for group, sample in winners.items() if sample.states})
        return by_agent(self.policies)

    def _halve(self, probe: Probe, episode: int, span: float, turn: Any) -> int | None:
        """The best action at the state that was found, unless there is nothing to choose between them."""
        left, future = np.flatnonzero(probe.found[2]), 0
        totals, rounds = np.zeros(len(probe.found[2])), math.ceil(math.log2(len(left)))
        each_round, matters = self.tries * len(left) / max(rounds, 1), False
        while len(left) > 1:
            for _ in range(math.ceil(each_round / len(left))):
                future += 1
                for action in left.tolist():
                    probe.aim(probe.depth, span, action, future)
                    totals[action] += probe.play(episode)["discounted_cost"]
                turn.budget.used += len(left)
            matters = matters or totals[left].min() < totals[left].max()
            left = left[totals[left].argsort(kind="stable")[: math.ceil(len(left) / 2)]]
        return int(left[0]) if matters else None

    def _fitted(self, samples: Mapping[Group, Sample]) -> dict[Group, TrainedPolicy]:
        policies = {}
        for group, sample in samples.items():
            rule = rule_for(sample.space, HIDDEN, is_ordered=bool(sample.space.parts))
            rule.begin(self.samples[group].rows, self.rng)
            imitate(rule, sample, (10 if rule.head == "values" else 1) / max(len(sample.states), 1))
            policies[group] = TrainedPolicy(rule, sample.space, 0.0)
        return policies
