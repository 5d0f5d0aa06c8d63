"""The HTML page of a saved folder, with the views of the scenario that made it."""

import importlib
import math
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import analysis
import learners
import sim
from scenarios.training import POLICY_FILE

WITH_VIEWS = ("ants", "elevator", "reproduce", "routes", "tetris")
MOST_STATES_MAPPED = 20_000


def write_report(saved: Path, out: Path | None = None, views: Callable[[sim.Folder], Any] | None = None) -> Path:
    def all_views(folder: sim.Folder) -> list[analysis.View]:
        own = views(folder) if views else []
        return [*(own if isinstance(own, Iterable) else [own]), *_scenario_views(folder)]

    return analysis.report(saved, out, views=all_views)


def _scenario_views(folder: sim.Folder) -> list[analysis.View]:
    scenario = folder.description.get("scenario")
    if scenario not in WITH_VIEWS:  # a folder's description never names other code to run
        return list(_policy_map(folder))
    return list(importlib.import_module(f"scenarios.{scenario}.report").views(folder))


def _policy_map(folder: sim.Folder) -> Iterator[analysis.View]:
    if folder.description.get("train") and (file := folder.path / POLICY_FILE).exists():
        policy = learners.load(file)
        sizes = isinstance(policy, sim.TrainedPolicy) and policy.space.states
        if sizes and len(sizes) <= 2 and math.prod(sizes) <= MOST_STATES_MAPPED:
            note = (
                "The action in each state, where all are allowed. It means nothing in a state that training never met."
            )
            yield analysis.View("Policy", analysis.plot_policy(policy), note)
