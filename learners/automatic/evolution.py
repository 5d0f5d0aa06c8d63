"""Evolution strategies with mirrored trials (Salimans et al., 2017), each pair of which meets the same episode."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from learners.automatic.imitation import imitate
from learners.rules.network import NetworkRule, rule_for
from learners.samples import Group, Sample, by_agent, take_samples
from sim import TrainedPolicy

HIDDEN = 8
PROGRESS, SPREADS = (0, 0.8, 1), (0.4, 0.1, 0.01)  # wide trials see through noise, but blur the optimum
STEP, AVERAGING = 0.2, 0.08  # of the spread, and of the way from the result to the centre
LEAST_PAIRS, GENERATIONS = 4, 600
SHRINKING = 0.1
STAGES, LEAST_GENERATIONS, STAGE_SAMPLE = 12, 20, 1000  # each begins by taking the scale of so many states
CHECKED, LEAST_FACTOR = (1, 5), 1e-3  # the pairs of a generation that are compared with the centre
NARROWING, STEADY, WIDENING = 0.97, 1.003, 1.06
TRIAL_SHARE = 0.1  # of a turn, for comparing with a copy of the leader


class Evolving:
    """It needs nothing of the state but that it helps, so it suits states that leave much out."""

    trust = 0.0

    def __init__(self, name: str, samples: Mapping[Group, Sample], is_ordered: bool, seed: list[int]) -> None:
        self.name, self.rng, self.is_ordered = name, np.random.default_rng(seed), is_ordered
        self.spaces = {group: sample.space for group, sample in samples.items()}
        self.rules, self.is_new, self.factor = self._new_rules(samples), True, 1.0
        self.widest = {group: rule.inputs[1].copy() for group, rule in self.rules.items()}
        self.whitening = {group: _whitening(sample.rows) for group, sample in samples.items()}

    def _new_rules(self, samples: Mapping[Group, Sample]) -> dict[Group, NetworkRule]:
        rules = {group: rule_for(space, HIDDEN, is_ordered=self.is_ordered) for group, space in self.spaces.items()}
        for group, rule in rules.items():
            rule.begin(samples[group].rows, self.rng)
        return rules

    def improve(self, simulator: Any, turn: Any) -> dict[str, TrainedPolicy]:
        if turn.leader:
            self._consider_leader(simulator, turn)
        while not turn.is_over:
            if not self.is_new:
                self._take_scale(simulator)
            self.is_new = False
            with simulator.playing(self._policies(self.rules)) as play:
                self._descend(lambda episode: simulator.cost(turn.count(play(episode))), turn)
        return self._policies({group: rule.copy() for group, rule in self.rules.items()})

    def _take_scale(self, simulator: Any) -> None:
        """A good policy may keep to a small corner of the states that a poor one met."""
        for group, sample in take_samples(simulator, self._policies(self.rules), STAGE_SAMPLE).items():
            rule, rows = self.rules[group], sample.rows
            if sample.states and (rows.std(axis=0) < self.widest[group] / 2).any():
                scales = np.where(rows.std(axis=0) > 0, rows.std(axis=0), rule.inputs[1])
                rule.rescale(rows.mean(axis=0), scales.clip(rule.inputs[1] / 10, self.widest[group]))
                self.whitening[group] = _whitening(rows)

    def _descend(self, cost_of: Callable[[int], float], turn: Any) -> None:
        """For one stage."""

        def cost(point: np.ndarray, episode: int) -> float:
            self._take(point)
            return cost_of(episode)

        centre = np.concatenate([rule.weights for rule in self.rules.values()])
        result, generations, ends = centre.copy(), 0, turn.progress + 1 / STAGES
        while not turn.is_over:
            if generations >= LEAST_GENERATIONS and ends < turn.progress < turn.last_progress - 0.5 / STAGES:
                return self._take(centre)
            spread = self.factor * np.exp(np.interp(turn.progress, PROGRESS, np.log(SPREADS)))
            due, moves, gaps = turn.progress + 1 / GENERATIONS, list[np.ndarray](), list[float]()
            while (len(gaps) < LEAST_PAIRS or turn.progress < due) and not turn.is_over:
                episode, move = turn.fresh_episode(), spread * self._direction()
                up, down = cost(centre + move, episode), cost(centre - move, episode)
                moves.append(move)
                gaps.append(up - down)
                if len(gaps) in CHECKED:
                    self._adapt(cost(centre, episode), up, down)
            if gaps and not any(gaps):  # on a plateau, such as that of never ordering, smaller weights find its edge
                centre *= 1 - SHRINKING * self.factor
            if gaps:
                centre, generations = centre - STEP * _standardised(np.array(gaps)) @ moves, generations + 1
                result += max(AVERAGING, 4 / (generations + 3)) * (centre - result)
        self._take(result)

    def _adapt(self, central: float, up: float, down: float) -> None:
        """Trials that seldom do better than the centre go too far."""
        change = WIDENING if min(up, down) < central else NARROWING if max(up, down) > central else STEADY
        self.factor = min(max(self.factor * change, LEAST_FACTOR), 1.0)

    def _direction(self) -> np.ndarray:
        moves = []
        for group, rule in self.rules.items():
            moves.append(self.rng.normal(size=len(rule.weights)))
            for layer in rule.layers(moves[-1]):
                layer[:, : rule.inputs.shape[1]] @= self.whitening[group]
        return np.concatenate(moves)

    def _take(self, point: np.ndarray) -> None:
        for rule in self.rules.values():
            rule.weights[:], point = point[: len(rule.weights)], point[len(rule.weights) :]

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


def _whitening(rows: np.ndarray) -> np.ndarray:
    """What matters in features that go together is often their difference, which plain trials would hardly change."""
    scaled = (rows - rows.mean(axis=0)) / np.maximum(rows.std(axis=0), 1e-9)
    variances, axes = np.linalg.eigh(scaled.T @ scaled / len(rows))
    return np.asarray(axes * np.sqrt(1.1 / (np.abs(variances) + 0.1)) @ axes.T)


def _standardised(gaps: np.ndarray) -> np.ndarray:
    """Of length 1, whatever the unit of cost. One policy that goes badly astray does not drown the others."""
    gaps = np.nan_to_num(gaps, nan=0.0, posinf=1e100, neginf=-1e100)
    if not gaps.any():
        return gaps
    limit = 4 * np.median(np.abs(gaps[gaps != 0]))
    gaps = gaps.clip(-limit, limit) / limit
    return np.asarray(gaps / np.linalg.norm(gaps))
