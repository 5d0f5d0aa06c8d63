"""Replications of several policies over a grid of parameters, in one call."""

from __future__ import annotations

import contextlib
import dataclasses
import os
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sim.errors import InputError, ModelError
from sim.model.environment import Logging
from sim.running.episode import Record, logged_kinds
from sim.running.experiments.grid import Cell, Grid, cells_of
from sim.running.experiments.precision import Precision
from sim.running.experiments.results import Experiment
from sim.running.isolation.episodes import collectors_of
from sim.running.job import Job, own_discount_rate
from sim.running.warm_up import WarmUp, set_warm_up
from sim.running.workers.pools import Perform, Workers, is_local, working_on
from sim.storage.description import identity_of, name_of, parameters_of, plain
from sim.storage.folders import save_folder
from sim.storage.saving import claim_folder, prepare_folder, scratch_in
from sim.support.arguments import check_count
from sim.support.names import digest
from sim.support.progress import Progress, reporting

if TYPE_CHECKING:
    from sim.running.experiments.batches import SavedBatches


def experiment(
    model: Callable[..., object],
    policies: Any = None,
    *,
    grid: Grid = None,
    until: float,
    warm_up: WarmUp = 0.0,
    replications: int = 30,
    precision: Precision | None = None,
    seed: int = 0,
    common_random_numbers: bool = True,
    engine: str = "auto",
    workers: Workers = 1,
    discount_rate: float | None = None,
    log: Logging = False,
    out: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    progress: Progress = None,
) -> Experiment:
    """Run each of `policies`, a dict by name, at each point of `grid`, whose parameters the model takes as keywords.

    A grid is a dict with the values of each parameter, or a list of dicts. With `precision`, `replications` is where to
    start. A replication that raises goes to `.failures`. A folder `out` keeps each finished batch, and the same call
    goes on from there. The other arguments are those of `sim.run`.
    """
    cells, count = cells_of(model, policies, grid), check_count("replications", replications)
    rate = own_discount_rate([cell.policy for cell in cells]) if discount_rate is None else discount_rate
    collectors = collectors_of(model, [part for cell in cells for part in (cell.model, cell.policy)])
    options: Any = {"keeps_going": True, "is_saved": out is not None, "collectors": collectors}
    jobs = [Job(cell.model, cell.policy, until, seed, engine, rate, log, **options) for cell in cells]
    if not common_random_numbers:
        for cell, job in zip(cells, jobs, strict=True):
            job.seed = digest(f"{seed}/{cell.name}") >> 10  # small enough for a float to hold
    if not isinstance(precision, Precision | None):
        raise InputError(f"precision must be such as sim.Precision('cost', relative=0.05), not {precision!r}")
    if precision and precision.differences and _group_size(cells) == 1:
        raise InputError("a precision for differences needs at least two policies, or two points of the grid")
    resumed = None if overwrite else out
    result = Experiment([cell.labels for cell in cells], set_warm_up(jobs, warm_up, workers, resumed))
    settings = jobs[0].settings() | {
        "seed": int(seed),
        "common_random_numbers": bool(common_random_numbers),
        "log": logged_kinds(log),
    }
    with contextlib.ExitStack() as stack:
        saved = None
        if out is not None:
            from sim.running.experiments.batches import SavedBatches

            description = _description(model, cells, precision, engine, out) | settings
            stack.enter_context(claim_folder(out, overwrite=overwrite))
            prepare_folder(out, "experiment", ["summary", "failures", *logged_kinds(log)], description)
            scratch = stack.enter_context(scratch_in(out))
            saved = SavedBatches(Path(out), settings, cells, jobs, scratch, is_piloted=warm_up == "auto")
            for place, records in enumerate(result.records):
                records.update({record.summary["replication"]: record for record in saved.load(place)})
        for job in jobs:
            job.scratch = saved.scratch if saved and is_local(workers) else None
        perform = stack.enter_context(working_on(jobs, workers))
        report = stack.enter_context(reporting(progress, "replications", count * len(cells)))
        while True:
            _extend(result, count, perform, saved, report)
            if not precision:
                break
            excesses = precision.excesses(result.rows_by_cell(), _group_size(cells))
            result.precise, count = bool((excesses <= 1).all()), precision.next_count(count, excesses)
            if count == result.replications:
                break
        if saved:
            _save(result, saved, description)
    if complaint := result.complaint():
        warnings.warn(complaint, stacklevel=2)
    return result


def _extend(
    result: Experiment, count: int, perform: Perform, saved: SavedBatches | None, report: Callable[..., object]
) -> None:
    """Bring every cell up to `count` replications."""
    fresh = range(result.replications, count)
    wanted = {cell: [number for number in fresh if number not in done] for cell, done in enumerate(result.records)}
    total, left = count * len(wanted), sum(map(len, wanted.values()))
    for cell, batch in perform(wanted) if left else ():
        if saved:
            saved.save(cell, batch)
        for record in batch.records:
            result.records[cell][record.summary["replication"]] = (
                Record(record.summary, None, None) if saved else record
            )
        result.failed[cell] += batch.failures
        left -= len(batch.records) + len(batch.failures)
        report(total - left, total)
    result.replications = count
    if not any(result.rows_by_cell()):
        first = min(next(failures for failures in result.failed if failures))
        error = ModelError(f"every replication failed, the first with {first.error}")
        error.__cause__ = RuntimeError(f"\n{first.traceback}")
        raise error


def _group_size(cells: list[Cell]) -> int:
    """How many cells in a row are compared with the first of them."""
    policies = len({cell.labels.get("policy") for cell in cells})
    return policies if policies > 1 else len(cells)


def _description(model: Any, cells: list[Cell], precision: Precision | None, engine: str, out: Any) -> dict[str, Any]:
    factors = {name: list(dict.fromkeys(plain(cell.labels[name]) for cell in cells)) for name in cells[0].labels}
    return {
        **identity_of(model, out),
        "parameters": {name: plain(value) for name, value in parameters_of(model).items() if name not in factors},
        "policies": {cell.labels.get("policy", ""): name_of(cell.policy) for cell in cells if cell.policy is not None},
        "factors": factors,
        "precision": precision and dataclasses.asdict(precision),
        "engine": engine,
    }


def _save(result: Experiment, saved: SavedBatches, description: dict[str, Any]) -> None:
    description |= {
        "replications": result.replications,
        "precise": result.precise if description["precision"] else None,
    }
    logs = {kind: saved.log(kind, result.replications) for kind in saved.kinds}
    frames = {"summary": result.summary, "failures": result.failures, **logs}
    result.folder = save_folder(saved.folder.parent, "experiment", description, **frames)
