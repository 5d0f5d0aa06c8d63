"""Run replications of a model under a fixed policy."""

from __future__ import annotations

import contextlib
import functools
import os
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from sim.errors import InputError
from sim.model.environment import Logging, Model
from sim.running.episode import Record, logged_kinds, summary_columns
from sim.running.job import Job
from sim.running.warm_up import WarmUp, set_warm_up
from sim.running.workers.pools import Workers, is_local, working_on
from sim.storage.description import identity_of, name_of, parameters_of, plain
from sim.storage.folders import Folder, save_folder
from sim.storage.saving import claim_folder, prepare_folder, scratch_in
from sim.support.arguments import check_count
from sim.support.code.fingerprint import Fingerprint
from sim.support.progress import Progress, reporting
from sim.support.text_tables import Shown, means_table, warm_up_caption

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd


class Runs(Shown):
    """The replications of one `sim.run`. Each frame is built, or read from `folder`, when it is first asked for."""

    def __init__(self, records: list[Record], folder: Folder | None = None, warm_up: float = 0.0) -> None:
        self._records, self.folder, self.warm_up = records, folder, warm_up

    @functools.cached_property
    def events(self) -> pd.DataFrame:
        """A row for each emitted event: replication, time, event, entity, value, then any extra fields."""
        return self._log("events")

    @functools.cached_property
    def decisions(self) -> pd.DataFrame:
        """A row for each decision: replication, time, agent, action, cost, discount, then state_0, state_1 ...

        `cost` and `discount` cover the time since the same agent's previous decision.
        """
        return self._log("decisions")

    @functools.cached_property
    def summary(self) -> pd.DataFrame:
        """A row for each replication: cost, discounted_cost, time, finished, further accounts, and tallies."""
        import pandas as pd

        return pd.DataFrame(self.columns)

    @functools.cached_property
    def columns(self) -> dict[str, np.ndarray]:
        """The summary as arrays, for callers that would rather not wait for pandas to load."""
        return summary_columns(self.rows)

    @property
    def rows(self) -> list[dict[str, Any]]:
        """The summary as plain dicts."""
        return [record.summary for record in self._records]

    def _log(self, kind: str) -> pd.DataFrame:
        from sim.storage.log_frames import log_frame

        if self.folder and self.folder.has(kind):
            return self.folder.frame(kind)
        logs = [getattr(record, kind) for record in self._records]
        if logs[0] is None:
            raise InputError(f"{kind} were not recorded: pass log=True")
        return log_frame(logs)

    def _shown(self) -> tuple[str, list[list[str]]]:
        caption, rows = means_table(self.columns)
        return caption + warm_up_caption(self.warm_up), rows


def run(
    model: Model,
    policy: Any = None,
    *,
    until: float,
    warm_up: WarmUp = 0.0,
    replications: int | range = 1,
    seed: int = 0,
    engine: str = "auto",
    workers: Workers = 1,
    discount_rate: float | None = None,
    log: Logging = True,
    out: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    progress: Progress = None,
) -> Runs:
    """Simulate `model` up to time `until`, which may be infinite if the model ends by itself.

    `policy` is a policy, a function of the state, or a dict of those by agent name. Replication i depends only on
    `seed` and i, so two policies meet the same randomness and `workers` changes no result. `workers` is a number of
    processes, a Dask scheduler's address or a Dask client. `log` may be True, False or "events", which leaves out the
    decisions. With a folder `out`, the run is saved there, and its log is never all in memory. It replaces an earlier
    run of the same model, and anything else only with `overwrite`. `progress` is called with the number
    of replications done; without it a long run shows a bar, unless it is False. The summary leaves out the first
    `warm_up` of the time; "auto" chooses that from a pilot.
    """
    job, numbers = Job(model, policy, until, seed, engine, discount_rate, log), _numbers(replications)
    set_warm_up([job], warm_up, workers)
    with reporting(progress, "replications", len(numbers)) as report:
        if out is None:
            return Runs(list(_records(job, numbers, workers, report)), warm_up=job.warm_up)
        with claim_folder(out, overwrite=overwrite):
            return _saved(job, numbers, workers, report, out)


def _numbers(replications: int | range) -> range:
    if not isinstance(replications, range):
        return range(check_count("replications", replications))
    if not replications or replications.start < 0 or replications.step < 0:
        raise InputError(f"a range of replications must count upwards from 0 or more, unlike {replications}")
    return replications


def _records(job: Job, numbers: Sequence[int], workers: Workers, report: Callable[[int], object]) -> Iterator[Record]:
    """In order, whoever finishes first."""
    if is_local(workers) and min(check_count("workers", workers), len(numbers)) == 1:
        with contextlib.closing(job.records(numbers)) as records:
            for done, record in enumerate(records, 1):
                report(done)
                yield record
        return
    early: dict[int, Record] = {}
    given = 0
    with working_on([job], workers) as perform:
        for _, batch in perform({0: numbers}):
            for record in batch.records:
                early[record.summary["replication"]] = record
                report(given + len(early))
            while early and numbers[given] in early:
                given += 1
                yield early.pop(numbers[given - 1])


def _description(job: Job, out: str | os.PathLike[str]) -> dict[str, Any]:
    """The digests change with the code, and with any value that it names."""
    return {
        **identity_of(job.model, out),
        "parameters": {name: plain(value) for name, value in parameters_of(job.model).items()},
        "policy": None if job.policy is None else name_of(job.policy),
        "until": plain(job.until),
        "warm_up": job.warm_up,
        "seed": int(job.seed),
        "engine": job.engine,
        "discount_rate": float(job.rate),
        "digests": {"model": Fingerprint().of(job.model), "policy": Fingerprint().of(job.policy)},
    }


def _saved(job: Job, numbers: range, workers: Workers, report: Callable[[int], object], out: Any) -> Runs:
    from sim.storage.log_files import Parts

    counted = {"replications": len(numbers), "replication_range": [numbers.start, numbers.stop, numbers.step]}
    description, runs = _description(job, out) | counted, Runs([], warm_up=job.warm_up)
    prepare_folder(out, "run", ["summary", *logged_kinds(job.log)], description)
    with scratch_in(out) as scratch:
        job.scratch = scratch if is_local(workers) else None
        logs = {kind: Parts(scratch) for kind in logged_kinds(job.log)}
        with contextlib.closing(_records(job, numbers, workers, report)) as records:  # type: ignore[type-var]
            for record in records:
                for kind, parts in logs.items():
                    parts.add(getattr(record, kind))
                runs._records.append(Record(record.summary, None, None))
        runs.folder = save_folder(out, "run", description, summary=runs.summary, **logs)
    return runs
