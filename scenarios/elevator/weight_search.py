"""Train `best`: search for the weights that give the least cost, in the model's traffic and in others like it."""

from __future__ import annotations

import dataclasses
import json
import math
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

import sim
from scenarios.elevator.controllers.lookahead.controller import LookAhead
from scenarios.elevator.controllers.lookahead.evolution import Evolution
from scenarios.elevator.controllers.lookahead.prices import CONDITIONS, TERMS
from scenarios.elevator.controllers.lookahead.weights import UNTRAINED
from scenarios.elevator.model import Elevators
from scenarios.elevator.simulation.objectives import OBJECTIVES
from scenarios.elevator.traffic.flows import Traffic, total_counts
from scenarios.elevator.traffic.patterns import DownPeak, Mix

if TYPE_CHECKING:
    import pandas as pd

WEIGHTS_FILE, SEARCH_FILE, SEARCH_VERSION = "weights.json", "search.json", 1
GENERATIONS, MOST_PAIRS = 100, 250
TESTBED_HOURS = 20_000
PERTURBATION = np.outer([term.step for term in TERMS.values()], [1.0, 0.8, 0.8])
TRAINING_SEEDS = 2**80  # far from any seed that a test would use


@dataclass(frozen=True)
class Searched:
    """`policy` is for `elevator.run`. `rows` has the tallies of each generation's trials, and the hours so far."""

    policy: LookAhead
    rows: list[dict[str, float]]

    @property
    def curve(self) -> pd.DataFrame:
        import pandas as pd

        return pd.DataFrame(self.rows)


@dataclass(frozen=True)
class Trials:
    """Replication i has the weights `tables[i]`, and the traffic of `models[kinds[i]]`."""

    models: list[Elevators]
    kinds: np.ndarray
    tables: np.ndarray

    def __call__(self, env: sim.Environment) -> None:
        self.models[self.kinds[env.replication]].set_up(env, LookAhead(self.tables[env.replication]))


def training_traffic(model: Elevators) -> list[Traffic]:
    """Mostly the model's own. The designers' mixes are as busy as its typical passenger finds it."""
    own, counts, building = model.traffic, total_counts(model.sources), model.building
    if not counts.sum():
        raise sim.InputError("there is no traffic to train on")
    demand = float(100 * (counts**2).sum() / counts.sum() / sum(building.occupants.values()))
    between = 10 if len(building.occupants) > 1 else 0
    mixes = [Mix(45, 45, between, demand), Mix(85, 10, between / 2, demand)]
    if isinstance(own, DownPeak):
        more_up = [dataclasses.replace(own, up_per_minute=own.up_per_minute + extra) for extra in (2, 4)]
        return [own, *more_up, mixes[0], own, *more_up, mixes[1]]
    return [own, own, own, mixes[0], own, own, Mix(10, 85, between / 2, demand), mixes[1]]


def default_hours(model: Elevators) -> int:
    """About as much work as `TESTBED_HOURS` are in the testbed, since an hour of a large building takes longer."""

    def work(model: Elevators) -> float:
        building = model.building
        return max(total_counts(model.sources).sum(), 200) * (building.cars + 2) * (building.floors + 10)

    hours = TESTBED_HOURS * min(work(Elevators()) / work(model), 1.0)
    return max(int(float(f"{hours:.2g}")), 20)


def train_best(
    model: Elevators,
    hours: int,
    *,
    seed: int,
    engine: str,
    workers: int,
    out: str | os.PathLike[str] | None,
    keep: Callable[[Searched], None],
    progress: Callable[[int], object] | None,
) -> Searched:
    """`keep` is given the result so far, at the end or after Ctrl-C."""
    models = [dataclasses.replace(model, traffic=traffic, hours=1) for traffic in training_traffic(model)]
    settings = {"model": repr(model), "hours": hours, "seed": seed}
    state = Path(out, SEARCH_FILE) if out else None
    evolution, rows = _restored(state, settings) or (Evolution.starting_at(0 * PERTURBATION, len(models)), [])
    pairs, start = (hours + 1) // 2, UNTRAINED[model.objective]
    size = min(math.ceil(pairs / GENERATIONS), MOST_PAIRS)
    try:
        for first in range(len(rows) * size, pairs, size):
            last, generation_seed = min(first + size, pairs), TRAINING_SEEDS + (seed % 2**40 << 32) + first
            kinds = np.arange(first, last) % len(models)
            offsets = np.random.default_rng(generation_seed).standard_normal((last - first, len(TERMS), CONDITIONS))
            plus, minus = (
                _play(Trials(models, kinds, start + PERTURBATION * centres), generation_seed, engine, workers)
                for centres in (evolution.centre + offsets, evolution.centre - offsets)
            )
            evolution.learn(offsets, _scores(model, plus) - _scores(model, minus), kinds, last / pairs)
            tallies = ("passengers", *OBJECTIVES.values())
            totals = {name: sum(row.get(name, 0.0) for row in plus + minus) for name in tallies}
            rows.append({"episode": len(rows), "hours": min(2 * last, hours), **totals})
            if state:
                _save(state, settings, evolution, rows)
            if progress:
                progress(min(2 * last, hours))
    except KeyboardInterrupt:
        keep(Searched(LookAhead(start + PERTURBATION * evolution.result), rows))
        raise
    keep(searched := Searched(LookAhead(start + PERTURBATION * evolution.result), rows))
    return searched


def _play(trials: Trials, seed: int, engine: str, workers: int) -> list[dict[str, Any]]:
    count = len(trials.kinds)
    settings: dict[str, Any] = {"seed": seed, "engine": engine, "workers": workers, "log": False, "progress": False}
    return sim.run(trials, until=math.inf, replications=count, **settings).rows


def _scores(model: Elevators, rows: list[dict[str, Any]]) -> np.ndarray:
    """Online, an hour is judged by what the buttons and the loads tell of it."""
    column = "cost" if model.reinforcement == "online" else OBJECTIVES[model.objective]
    return np.array([row.get(column, 0.0) for row in rows])


def _save(path: Path, settings: dict[str, Any], evolution: Evolution, rows: list[dict[str, float]]) -> None:
    content = {"format": "sojourn elevator search", "version": SEARCH_VERSION, "settings": settings}
    text = json.dumps(content | {"evolution": vars(evolution), "curve": rows}, default=np.ndarray.tolist)
    with sim.atomic_write(path) as file:
        file.write(text.encode())


def _restored(path: Path | None, settings: dict[str, Any]) -> tuple[Evolution, list[dict[str, float]]] | None:
    if path is None or not path.exists():
        return None
    try:
        content = json.loads(path.read_bytes())
        earlier = {name: content["settings"][name] for name in settings} | {"version": content["version"]}
        arrays = [np.array(content["evolution"][name], float) for name in ("centre", "result", "squares")]
        evolution = Evolution(arrays[0], arrays[1], arrays[2], float(content["evolution"]["averaged"]))
        rows = list(content["curve"])
    except (ValueError, KeyError, TypeError, AttributeError):
        raise sim.InputError(f"{path} is damaged; delete it to train afresh") from None
    for name, value in (settings | {"version": SEARCH_VERSION}).items():
        if earlier[name] != value:
            raise sim.InputError(
                f"{path} is from a run with {name} {earlier[name]}, not {value}: "
                "repeat those settings, or train into another place"
            )
    return evolution, rows
