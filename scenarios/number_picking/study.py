"""Train pickers, and score them on their training sources and on fresh ones."""

import dataclasses
import math
import os
import time
from collections.abc import Callable
from typing import Any

import numpy as np

import learners
import sim
from learners import LSPI
from learners.search import PolicySearch
from scenarios.number_picking.exploration import Linger
from scenarios.number_picking.features import BASES, GridFeatures, PaperFeatures
from scenarios.number_picking.model import DISCOUNT, NumberPicking
from scenarios.number_picking.reference import REFERENCES, beats_threshold
from scenarios.training import for_a_short_run, load_policy

PAPER_SOURCES, PASSES, PAPER_STEPS = 100, 500, (0.002, 0.005, 0.02)
BEST_SOURCES, BEST_EPISODES = 10_000, 30
FRESH_EPISODES, MAX_SOURCES_IN_A_ROW = 20, 5_000

Progress = Callable[[int], object] | None


class RepeatedQLearning(learners.QLearning):
    """Goes over one set of sources again and again, as the search does."""

    compilable, fixed_episodes = True, 1


class Replay:
    """A policy that poses as a learner, since only `sim.train` meets the training sources."""

    compilable = True

    def __init__(self, policy: sim.TrainedPolicy) -> None:
        self.rule = policy.rule

    def act(self, state: np.ndarray, allowed: np.ndarray) -> int:
        return int(self.rule.act(state, allowed))

    def learn(self, transition: sim.Transition) -> None:
        """The policy stays as it is."""


@dataclasses.dataclass(frozen=True)
class Picker:
    """A trained policy, with the model that it is for. `seconds` is the CPU time of training."""

    model: NumberPicking
    trained: sim.Trained
    training_score: float
    training_sources: int
    seconds: float


def _plan(learner: str, step: float, discount: float) -> tuple[NumberPicking, Any, int]:
    """The model, the learner and the number of episodes."""
    paper = NumberPicking(PaperFeatures(), PAPER_SOURCES, discount=discount)
    if learner == "asa":
        # Taking a number costs minus that number, so only the ten weights of the value of waiting are searched.
        bounds = [(-1.0, -1.0)] + [(-1.0, 1.0)] * BASES
        linear = learners.Linear(bias=False)
        return paper, PolicySearch(linear, fixed_episodes=1, bounds=bounds, objective="score", maximize=True), PASSES
    if learner == "q":
        return paper, RepeatedQLearning(learners.Linear(bias=False, normalize=False), step=step), PASSES
    if learner == "best":
        return NumberPicking(GridFeatures(), BEST_SOURCES, discount=discount), LSPI(exploration=Linger()), BEST_EPISODES
    raise sim.InputError(f"learner must be asa, q or best, not {learner!r}")


def train(
    learner: str = "asa",
    *,
    step: float = PAPER_STEPS[1],
    discount: float = DISCOUNT,
    seed: int = 0,
    engine: str = sim.long_run_engine(),
) -> Picker:
    """With one seed, `asa` and `q` get the same sources, and as many passes over them. `step` is for `q` alone."""
    model, student, episodes = _plan(learner, step, discount)
    settings: dict[str, Any] = {"discount_rate": model.discount_rate, "until": math.inf, "seed": seed, "engine": engine}
    started = time.process_time()
    trained = sim.train(model, student, episodes=episodes, **settings)
    seconds = time.process_time() - started
    distinct = getattr(student, "fixed_episodes", episodes)
    settings["engine"] = engine if distinct > 1 else for_a_short_run(engine)
    replayed = sim.train(model, Replay(trained.policy), episodes=distinct, **settings)
    return Picker(model, trained, float(replayed.curve["score"].mean()), distinct * model.sources, seconds)


def resolve(name: str | os.PathLike[str], discount: float | None = None) -> tuple[NumberPicking, Any]:
    """The model and the policy for a reference's name, a training folder or a policy file.

    The discount is by default the policy's own.
    """
    if name in REFERENCES:
        discount = DISCOUNT if discount is None else discount
        return NumberPicking(REFERENCES[str(name)](discount), discount=discount), beats_threshold
    policy = load_policy(name, REFERENCES)
    for features in PaperFeatures(), GridFeatures():
        if isinstance(policy, sim.TrainedPolicy) and policy.space.meaning == type(features).__name__:
            own = math.exp(-policy.discount_rate)
            return NumberPicking(features, discount=own if discount is None else discount), policy
    raise sim.InputError(f"'{name}' holds a policy for another scenario")


def fresh_score(
    model: NumberPicking,
    policy: Any,
    sources: int,
    *,
    seed: int = 0,
    engine: str = sim.long_run_engine(),
    workers: int = 1,
) -> sim.Interval:
    """The mean score on that many sources that no training has met. With one seed, all policies meet the same ones."""
    dataclasses.replace(model, sources=sources)  # only to check the number
    episodes = min(sources, max(FRESH_EPISODES, math.ceil(sources / MAX_SOURCES_IN_A_ROW)))
    sizes = np.array([len(range(first, sources, episodes)) for first in range(episodes)])

    def share(env: sim.Environment) -> None:
        dataclasses.replace(model, sources=int(sizes[env.replication]))(env)

    runs = sim.run(
        share, policy, until=math.inf, replications=episodes, seed=seed, engine=engine, workers=workers, log=False
    )
    return sim.mean_interval(runs.columns["score"] * sizes, sizes)


def compare(
    sets: int,
    sources: int,
    *,
    discount: float = DISCOUNT,
    seed: int = 0,
    engine: str = sim.long_run_engine(),
    progress: Progress = None,
) -> dict[str, dict[str, list[float]]]:
    """The paper's table, for each of several training sets: `training_score`, `fresh_score` and `seconds` by method.

    Set i has the seed `seed` + i, and its own fresh `sources`, which all the methods share.
    """
    methods = {"asa": ("asa", 0.0)} | {f"q {step}": ("q", step) for step in PAPER_STEPS}
    results: dict[str, Any] = {name: {"training_score": [], "fresh_score": [], "seconds": []} for name in methods}
    for number in range(sets):
        for name, (learner, step) in methods.items():
            picker = train(learner, step=step, discount=discount, seed=seed + number, engine=engine)
            fresh = fresh_score(picker.model, picker.trained.policy, sources, seed=seed + number, engine=engine)
            for column, value in zip(results[name], (picker.training_score, fresh.mean, picker.seconds), strict=True):
                results[name][column].append(value)
        if progress:
            progress(number + 1)
    return results


def comparison_table(results: dict[str, dict[str, list[float]]]) -> list[dict[str, Any]]:
    """For each method: its two scores, how far it is behind `asa` on fresh sources, and how often."""
    rows = []
    for name, scores in results.items():
        lead = np.subtract(results["asa"]["fresh_score"], scores["fresh_score"])
        means = {f"{kind} score": sim.mean_interval(scores[f"{kind}_score"]) for kind in ("training", "fresh")}
        behind = {"behind asa by": sim.mean_interval(lead), "behind in": f"{(lead > 0).sum()} of {len(lead)}"}
        rows.append({"method": name} | means | (dict.fromkeys(behind) if name == "asa" else behind))
    return rows
