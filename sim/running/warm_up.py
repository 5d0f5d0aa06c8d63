"""Choose a warm-up from a pilot, in which every cost, tally, level and observation is followed through time."""

from __future__ import annotations

import dataclasses
import functools
import math
import warnings
from collections.abc import Generator, Sequence
from typing import Any, Literal

import numpy as np

from sim.errors import InputError, ModelError
from sim.model.environment import Environment
from sim.model.monitors import LevelMonitor, ResourceMonitor
from sim.running.episode import set_up
from sim.running.job import Job
from sim.running.workers.pools import Workers, working_on
from sim.support.intervals import mean_interval
from sim.support.truncation import mser

WarmUp = float | Literal["auto"]

PILOT = range(2_000_000, 2_000_010)  # replications that no result uses
STRETCHES, MOST_PILOTED = 100, 5
MARGIN = 1.5  # the rule cuts where the bias sinks into the pilot's noise, and a longer study has less noise


def set_warm_up(jobs: Sequence[Job], warm_up: WarmUp, workers: Workers, resumed: Any = None) -> float:
    """Give all the jobs the same one, so that their totals cover the same time.

    If a pilot chose that of the replications in the folder `resumed`, "auto" keeps it, so that these can join them.
    """
    until = jobs[0].until
    if isinstance(warm_up, str) and warm_up == "auto":
        warm_up = _from_pilot(jobs, workers)
        warm_up = warm_up if resumed is None else _kept(resumed, warm_up, until)
    if not isinstance(warm_up, int | float | np.number) or not 0 <= warm_up < until:
        raise InputError(f"warm_up must be 'auto', or a time from 0 to less than until ({until:g}), not {warm_up!r}")
    for job in jobs:
        job.warm_up = float(warm_up)
    return float(warm_up)


def _kept(folder: Any, piloted: float, until: float) -> float:
    from sim.running.experiments.batches import piloted_warm_up

    saved = piloted_warm_up(folder)
    if saved is None or saved >= until:
        return piloted
    if piloted > 2 * saved + until / 20:
        warnings.warn(
            f"The saved replications have a warm-up of {saved:g}, so that is kept, but the pilot now asks for "
            f"{piloted:g}. To start again with that, pass overwrite=True (--overwrite).",
            stacklevel=4,
        )
    return saved


def _from_pilot(jobs: Sequence[Job], workers: Workers) -> float:
    until = float(jobs[0].until)
    if until == math.inf:
        raise InputError("warm_up='auto' needs a finite until: a model that ends by itself has no steady state")
    pilots = [
        dataclasses.replace(
            jobs[place],
            model=functools.partial(_followed, model=jobs[place].model, until=until),
            engine="simpy" if jobs[place].engine == "simpy" else "auto",  # the readings are taken in Python
            seed=jobs[0].seed,
            log=False,
            is_saved=False,
        )
        for place in np.unique(np.linspace(0, len(jobs) - 1, MOST_PILOTED).round().astype(int))
    ]
    readings: list[dict[int, list[dict[str, float]]]] = [{} for _ in pilots]
    with working_on(pilots, workers) as perform:
        for place, batch in perform(dict.fromkeys(range(len(pilots)), PILOT)):
            readings[place] |= {
                record.summary["replication"]: record.summary[Readings.name] for record in batch.records
            }
    cuts, drifting = [0], dict[str, None]()
    for runs in ([own[number] for number in sorted(own)] for own in readings if own):
        if any(len(run) < STRETCHES for run in runs):
            raise ModelError("warm_up='auto' needs a model that runs to the time limit, and this one ended before it")
        for name in {name: None for run in runs for name in run[-1]}:
            amounts = np.diff([[reading.get(name, 0.0) for reading in run] for run in runs])
            amounts = np.round(amounts / (np.abs(amounts).max() or 1.0), 9)  # a steady wage varies by rounding
            cut, has_settled = mser(amounts.mean(axis=0))
            cuts.append(cut)
            drifting |= {name: None} if not has_settled and _drifts(amounts) else {}
    if drifting:
        warnings.warn(
            f"In the pilot for the warm-up, {', '.join(drifting)} had not settled by half of the run, which is all "
            "that is left out. Run for longer; or the model may have no steady state.",
            stacklevel=4,
        )
    return float(f"{until * min(MARGIN * max(cuts) / STRETCHES, 0.5):.3g}")


def _drifts(amounts: np.ndarray) -> bool:
    """Whether the last quarter differs from the one before by more than chance."""
    quarter = STRETCHES // 4
    change = mean_interval((amounts[:, -quarter:] - amounts[:, -2 * quarter : -quarter]).mean(axis=1), level=0.999)
    return abs(change.mean) > change.half_width


class Readings:
    """The totals so far, at the start of each stretch. It passes for observations, to reach the summary."""

    name = "pilot readings"

    def __init__(self, env: Environment) -> None:
        self.env, self.taken = env, list[dict[str, float]]()

    def take(self, until: float) -> Generator[Any, Any, None]:
        for _ in range(STRETCHES):
            self.taken.append(self._totals())
            yield self.env.timeout(until / STRETCHES)

    def summary(self) -> dict[str, Any]:
        return {self.name: self.taken}

    def _totals(self) -> dict[str, float]:
        env = self.env
        totals = {"cost": sum(account.total for account in env.accounts.values()), **env._tallies}
        totals |= {own.name: own.total for own in env._observations if own is not self}
        for monitor in env._monitors:
            if isinstance(monitor, ResourceMonitor):
                totals |= {level.event: level.total() for level in (monitor.busy, monitor.queue)}
            elif isinstance(monitor, LevelMonitor):
                totals[monitor.level.event] = monitor.level.total()
        return totals


def _followed(env: Environment, model: Any, until: float) -> None:
    set_up(model, env)
    env._observations.append(readings := Readings(env))
    env.process(readings.take(until))
