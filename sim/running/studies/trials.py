"""The replications of each design so far. They are simulated on demand, within a budget, and saved to go on from."""

from __future__ import annotations

import contextlib
import functools
import json
import math
import numbers
import os
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sim.errors import InputError, ModelError
from sim.running.episode import Record, summary_columns
from sim.running.experiments.grid import Cell
from sim.running.isolation.episodes import collectors_of
from sim.running.job import Batch, Failure, Job
from sim.running.studies.designs import Design, Designs
from sim.running.warm_up import MOST_PILOTED, WarmUp, set_warm_up
from sim.running.workers.pools import SECONDS_A_BATCH, Workers, connected, working_on
from sim.storage.description import identity_of, name_of, parameters_of, plain
from sim.storage.folders import Folder, save_folder
from sim.storage.saving import claim_folder, prepare_folder

if TYPE_CHECKING:
    import pandas as pd

    from sim.running.experiments.batches import SavedBatches

Row = dict[str, Any]


class Budget:
    """So many replications, or seconds, whichever runs out first."""

    def __init__(self, replications: float = math.inf, seconds: float = math.inf) -> None:
        self.replications, self.seconds, self.used, self._start = replications, seconds, 0, time.monotonic()
        self.seconds_each = math.inf

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._start

    def spent(self) -> float:
        return max(self.used / self.replications, self.elapsed / self.seconds)

    def affordable(self, share: float) -> float:
        """How many more replications fit in this share of it. Until one has been timed, that is at most one."""
        left = share * self.seconds - self.elapsed
        in_time = left if left == math.inf else max(left / self.seconds_each, left > 0)
        return min(share * self.replications - self.used, in_time)


class Trials(contextlib.ExitStack):
    """Replication i meets the same randomness whatever the design. A design that raises is set aside, in `failed`.

    `settings` are the arguments of a `Job`, and the `first` designs are those to choose a warm-up by, unless the
    folder that is `resumed` has one.
    """

    def __init__(
        self,
        designs: Designs,
        first: Sequence[Design],
        workers: Workers,
        budget: Budget,
        warm_up: WarmUp,
        resumed: str | os.PathLike[str] | None,
        **settings: Any,
    ) -> None:
        super().__init__()
        self.designs, self.budget, self._workers = designs, budget, workers
        self.rows: dict[Design, dict[int, Row]] = {}
        self.failed: dict[Design, Failure] = {}
        self.counted: list[str] = []  # keywords that serve as columns, unless the summary has its own
        self.report: Callable[[], object] = object
        applied = [designs.applied(design) for design in first[:MOST_PILOTED]]
        collectors = collectors_of(designs.model, [*applied[0], designs.objects()])
        settings |= {"log": False, "keeps_going": True, "collectors": collectors}
        jobs = [Job(model, policy, **settings) for model, policy in applied]
        settings["warm_up"] = set_warm_up(jobs, warm_up, workers, resumed)
        self._settings, self.first_job, self._is_piloted = settings, jobs[0], warm_up == "auto"
        self._saved: SavedBatches | None = None
        self._earlier: dict[str, dict[int, Row]] = defaultdict(dict)
        self._unsaved, self._serial, self._saved_at = Batch([], [], 0.0, set()), 0, time.monotonic()

    def __enter__(self) -> Trials:
        self._workers = self.enter_context(connected(self._workers))
        return self

    def keep_in(self, out: str | os.PathLike[str], kind: str, frames: Sequence[str], overwrite: bool) -> None:
        """Take up what an earlier call left in `out`, and add to it from now on."""
        from sim.running.experiments.batches import SavedBatches

        designs, job = self.designs, self.first_job
        self.enter_context(claim_folder(out, overwrite=overwrite))
        prepare_folder(out, kind, frames, designs.model)
        # To `SavedBatches` the whole study is one cell, whose replications are ours in the order that they were done.
        cell = Cell({}, functools.partial(designs.model, **designs.objects()), designs.policy)
        settings: dict[str, Any] = job.settings() | {"log": []}
        self._saved = SavedBatches(Path(out), settings, [cell], [job], Path(out), "a study", self._is_piloted)
        self._settings["is_saved"] = True
        for record in self._saved.load(0):
            entry = record.summary
            self._earlier[entry["design"]][entry["summary"]["replication"]] = entry["summary"]
            self._serial = max(self._serial, entry["replication"] + 1)
        self.callback(self._save)

    def run(self, wanted: Mapping[Design, Sequence[int]], share: float = math.inf) -> bool:
        """Do these replications in order, until `share` of the budget is spent. Return whether all were done."""
        waiting = [(design, n) for design, own in wanted.items() for n in own if n not in self.rows.get(design, ())]
        while waiting := [(design, number) for design, number in waiting if design not in self.failed]:
            if (affordable := self.budget.affordable(share)) < 1 and self.rows:
                return False
            if self.budget.seconds < math.inf:  # some designs take longer than others
                affordable = min(affordable, self.budget.used + 1, math.ceil(min(affordable / 2, len(waiting))))
            count = int(max(min(affordable, len(waiting)), 1))
            self._do(waiting[:count])
            del waiting[:count]
        if self.failed and not self.rows:
            error = ModelError(f"every design failed: {self.first_failure()}")
            error.__cause__ = RuntimeError(f"\n{next(iter(self.failed.values())).traceback}")
            raise error
        return True

    def check_columns(self, names: Sequence[str]) -> None:
        known = {name: None for rows in self.rows.values() for row in rows.values() for name in row}
        for name in names:
            if name not in known:
                raise InputError(
                    f"the summary has no column '{name}', only {', '.join(known)}; "
                    "a rare tally can be declared in the set-up, with env.tally(name, 0)"
                )

    def frame(self, designs: Sequence[Design], columns: Mapping[str, Any]) -> pd.DataFrame:
        """The parameters of each design, and then these columns."""
        import pandas as pd

        from sim.storage.log_frames import beside_factors

        names = self.designs.names
        labels = pd.DataFrame([self.designs.labels(design) for design in designs], columns=names)
        return labels.assign(**{beside_factors(name, names): values for name, values in columns.items()})

    def summary(self) -> pd.DataFrame:
        pairs = [(design, rows[number]) for design, rows in self.rows.items() for number in sorted(rows)]
        return self.frame([design for design, _ in pairs], summary_columns([row for _, row in pairs]))

    def failures(self) -> pd.DataFrame:
        columns = {name: [getattr(failure, name) for failure in self.failed.values()] for name in Failure._fields}
        return self.frame(list(self.failed), columns)

    def first_failure(self) -> str:
        design, failure = next(iter(self.failed.items()))
        return f"replication {failure.replication} at {text_of(self.designs.labels(design))} raised {failure.error}"

    def save(self, out: str | os.PathLike[str], kind: str, facts: dict[str, Any], **frames: pd.DataFrame) -> Folder:
        model, policy, names = self.designs.model, self.designs.policy, self.designs.names
        description = {
            **identity_of(model, out),
            "parameters": {name: plain(value) for name, value in parameters_of(model).items() if name not in names},
            "policy": None if policy is None else name_of(policy),
            "engine": self.first_job.engine,
        }
        return save_folder(out, kind, description | self.first_job.settings() | facts, **frames)

    def _do(self, tasks: list[tuple[Design, int]]) -> None:
        wanted, found = defaultdict[Design, list[int]](list), defaultdict[Design, dict[int, Row]](dict)
        for design, number in tasks:
            if self._earlier and (row := self._earlier[self._key(design)].get(number)):
                found[design][number] = row
                self.budget.used += 1
            else:
                wanted[design].append(number)
        failures = defaultdict[Design, list[Failure]](list)
        for design, batch in self._simulate(wanted) if wanted else ():
            found[design] |= {record.summary["replication"]: record.summary for record in batch.records}
            failures[design] += batch.failures
            self.budget.used += len(batch.records) + len(batch.failures)
            self._note(design, batch)
            self.report()
        for design in dict(tasks):  # in an order that does not depend on the workers
            if failures[design]:
                self.failed[design] = min(failures[design])
                self.rows.pop(design, None)
            else:
                labels = self.designs.labels(design)
                counted = {name: labels[name] for name in self.counted if isinstance(labels.get(name), numbers.Real)}
                self.rows.setdefault(design, {}).update((n, counted | row) for n, row in sorted(found[design].items()))

    def _simulate(self, wanted: Mapping[Design, list[int]]) -> Iterator[tuple[Design, Batch]]:
        designs, started = list(wanted), time.monotonic()
        with working_on(
            [Job(model, policy, **self._settings) for model, policy in map(self.designs.applied, designs)],
            self._workers,
        ) as perform:
            for place, batch in perform(dict(enumerate(wanted.values()))):
                yield designs[place], batch
        self.budget.seconds_each = max(time.monotonic() - started, 1e-9) / sum(map(len, wanted.values()))

    def _key(self, design: Design) -> str:
        return json.dumps(self.designs.labels(design), sort_keys=True)

    def _note(self, design: Design, batch: Batch) -> None:
        if self._saved:
            for record in batch.records:
                entry = {"replication": self._serial, "design": self._key(design), "summary": record.summary}
                self._unsaved.records.append(Record(entry, None, None))
                self._serial += 1
            self._unsaved = self._unsaved._replace(inputs={*self._unsaved.inputs, *batch.inputs})
            if time.monotonic() > self._saved_at + SECONDS_A_BATCH:
                self._save()

    def _save(self) -> None:
        assert self._saved
        unsaved, self._unsaved, self._saved_at = self._unsaved, Batch([], [], 0.0, set()), time.monotonic()
        self._saved.save(0, unsaved)


def text_of(labels: Mapping[str, Any]) -> str:
    return ", ".join(f"{name}={f'{x:.6g}' if isinstance(x, float) else x}" for name, x in labels.items())
