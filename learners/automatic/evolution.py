"""Evolution strategies with mirrored trials (Salimans et al., 2017), each pair of which meets the same episode."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from learners.automatic.imitation import imitate
from learners.rules.network import NetworkRule, rule_for
from learners.samples import Group, Sample, by_agent, take_samples
from sim import TrainedPolicy

HIDDEN = 8
FIRST_SPREAD, LAST_SPREAD = 0.4, 0.08
STEP, AVERAGING = 0.2, 0.08  # of the spread, and of the way from the result to the centre
LEAST_PAIRS, GENERATIONS = 4, 600
TRIAL_SHARE = 0.1  # of a turn, for comparing with a copy of the leader


class Evolving:
    """It needs nothing of the state but that it helps, so it suits states that leave much out."""

    trust = 0.0

    def __init__(self, name: str, samples: Mapping[Group, Sample], is_ordered: bool, seed: list[int]) -> None:
        self.name, self.rng, self.is_ordered = name, np.random.default_rng(seed), is_ordered
        self.spaces = {group: sample.space for group, sample in samples.items()}
        self.rules, self.is_new = self._new_rules(samples), True

    def _new_rules(self, samples: Mapping[Group, Sample]) -> dict[Group, NetworkRule]:
        rules = {group: rule_for(space, HIDDEN, is_ordered=self.is_ordered) for group, space in self.spaces.items()}
        for group, rule in rules.items():
            rule.begin(samples[group].rows, self.rng)
        return rules

    def improve(self, simulator: Any, turn: Any) -> dict[str, TrainedPolicy]:
        if turn.leader:
            self._consider_leader(simulator, turn)
        self.is_new = False
        weights = [rule.weights for rule in self.rules.values()]
        ends = np.cumsum([len(own) for own in weights])

        def take(point: np.ndarray) -> None:
            for own, part in zip(weights, np.split(point, ends[:-1]), strict=True):
                own[:] = part

        def cost(point: np.ndarray, episode: int) -> float:
            take(point)
            turn.count(summary := play(episode))
            return float(simulator.cost(summary))

        with simulator.playing(self._policies(self.rules)) as play:
            take(self._descend(np.concatenate(weights), cost, turn))
        return self._policies({group: rule.copy() for group, rule in self.rules.items()})

    def _descend(self, centre: np.ndarray, cost: Callable[[np.ndarray, int], float], turn: Any) -> np.ndarray:
        result, generations = centre.copy(), 0
        while not turn.is_over:
            spread = FIRST_SPREAD * (LAST_SPREAD / FIRST_SPREAD) ** turn.progress
            due, moves, gaps = turn.progress + 1 / GENERATIONS, list[np.ndarray](), list[float]()
            while (len(gaps) < LEAST_PAIRS or turn.progress < due) and not turn.is_over:
                episode, move = turn.fresh_episode(), self.rng.normal(0, spread, len(centre))
                moves.append(move)
                gaps.append(cost(centre + move, episode) - cost(centre - move, episode))
            if gaps:
                centre, generations = centre - STEP * _standardised(np.array(gaps)) @ moves, generations + 1
                result += max(AVERAGING, 4 / (generations + 3)) * (centre - result)
        return result

    def _consider_leader(self, simulator: Any, turn: Any) -> None:
        """Go on from a copy of the leader, unless the search's own rules are better than that."""
        samples = take_samples(simulator, turn.leader)
        copies, until = self._new_rules(samples), turn.budget.spent + TRIAL_SHARE
        for group, rule in copies.items():
            imitate(rule, samples[group], 1e-3)
        excess = 0.0
        while not self.is_new and (excess == 0 or turn.budget.spent < until) and not turn.is_over:
            episodes = [turn.fresh_episode() for _ in range(4)]
            for sign, rules in ((1, copies), (-1, self.rules)):
                with simulator.playing(self._policies(rules)) as play:
                    excess += sign * sum(simulator.cost(play(episode)) for episode in episodes)
                turn.budget.used += len(episodes)
        self.rules = self.rules if excess > 0 else copies

    def _policies(self, rules: Mapping[Group, NetworkRule]) -> dict[str, TrainedPolicy]:
        return by_agent({group: TrainedPolicy(rule, self.spaces[group], 0.0) for group, rule in rules.items()})


def _standardised(gaps: np.ndarray) -> np.ndarray:
    """Of length 1, whatever the unit of cost. One policy that goes badly astray does not drown the others."""
    gaps = np.nan_to_num(gaps, nan=0.0, posinf=1e100, neginf=-1e100)
    if not gaps.any():
        return gaps
    limit = 4 * np.median(np.abs(gaps[gaps != 0]))
    gaps = gaps.clip(-limit, limit) / limit
    return np.asarray(gaps / np.linalg.norm(gaps))
