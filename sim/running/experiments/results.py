"""The results of an experiment, as tidy frames."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING, Any

import numpy as np

from sim.errors import InputError
from sim.running.episode import Record, summary_columns
from sim.running.job import Failure
from sim.storage.folders import Folder
from sim.support.intervals import Interval, mean_interval
from sim.support.text_tables import Shown, mean_text, means_caption, warm_up_caption

if TYPE_CHECKING:
    import pandas as pd

COLUMNS_SHOWN = 4


class Experiment(Shown):
    """Each frame begins with the `factors`: `policy`, if they are named, and the parameters. `replication` is next.

    `replications` is how many each combination had, and `precise` whether they gave the precision that was asked for.
    """

    def __init__(self, labels: list[dict[str, Any]], warm_up: float = 0.0) -> None:
        self.labels, self.factors, self.warm_up = labels, list(labels[0]), warm_up
        self.replications, self.precise = 0, True
        self.folder: Folder | None = None
        self.records: list[dict[int, Record]] = [{} for _ in labels]
        self.failed: list[list[Failure]] = [[] for _ in labels]

    @functools.cached_property
    def summary(self) -> pd.DataFrame:
        """A row for each replication that did not fail, with the columns of a run's summary."""
        import pandas as pd

        cells = self.rows_by_cell()
        frame = pd.DataFrame(summary_columns([row for rows in cells for row in rows.values()]))
        return self._labelled(frame, [len(rows) for rows in cells])

    @functools.cached_property
    def failures(self) -> pd.DataFrame:
        """A row for each replication that raised, with its `seed`, `error` and `traceback`."""
        import pandas as pd

        frame = pd.DataFrame([row for rows in self.failed for row in sorted(rows)], columns=Failure._fields)
        types = dict(zip(Failure._fields, ("int64", "int64", "str", "str"), strict=True))
        return self._labelled(frame.astype(types), [len(rows) for rows in self.failed])

    @functools.cached_property
    def events(self) -> pd.DataFrame:
        return self._log("events")

    @functools.cached_property
    def decisions(self) -> pd.DataFrame:
        return self._log("decisions")

    def rows_by_cell(self) -> list[dict[int, dict[str, Any]]]:
        """A folder may have held more replications than are wanted now."""
        numbers = range(self.replications)
        return [{number: done[number].summary for number in numbers if number in done} for done in self.records]

    def complaint(self) -> str:
        """What a reader of the means must be told, if anything."""
        said = [] if self.precise else [f"The precision was not reached in {self.replications:,} replications."]
        if count := sum(map(len, self.failed)):
            labels, first = next((own, min(rows)) for own, rows in zip(self.labels, self.failed, strict=True) if rows)
            where = "".join(f", {name} {label}" for name, label in labels.items())
            said += [
                f"{count:,} of {self.replications * len(self.labels):,} replications failed, which may bias the means.",
                f"The first is replication {first.replication} of seed {first.seed}{where}: {first.error}",
            ]
        return " ".join(said)

    def _log(self, kind: str) -> pd.DataFrame:
        from sim.storage.log_frames import log_frame

        if self.folder and self.folder.has(kind):
            return self.folder.frame(kind)
        cells = [[getattr(done[number], kind) for number in sorted(done)] for done in self.records]
        logs = [log for cell in cells for log in cell]
        if logs[0] is None:
            raise InputError(f"{kind} were not recorded: pass log=True")
        frame = log_frame(logs)
        return self._labelled(frame, [sum(map(len, cell)) for cell in cells])

    def _labelled(self, frame: pd.DataFrame, counts: list[int]) -> pd.DataFrame:
        from sim.storage.log_frames import beside_factors, factor_column

        frame = frame.rename(columns=lambda name: beside_factors(name, self.factors))
        cells = np.repeat(np.arange(len(counts)), counts)
        for place, name in enumerate(self.factors):
            frame.insert(place, name, factor_column([labels[name] for labels in self.labels])[cells])
        return frame

    def _paired(self, cells: list[dict[int, dict[str, Any]]]) -> str:
        """The intervals of two policies may overlap widely, though one is plainly better on the same futures."""
        if self.factors != ["policy"] or len(cells) != 2:
            return ""
        gaps = [row["cost"] - cells[0][number]["cost"] for number, row in cells[1].items() if number in cells[0]]
        if len(gaps) < 2 or not any(gaps) or not np.isfinite(gaps).all():
            return ""
        (first, second), (gap, half_width) = (labels["policy"] for labels in self.labels), mean_interval(gaps)
        said = f"'{second}' costs {Interval(abs(gap), half_width)} {'less' if gap < 0 else 'more'} than '{first}'"
        return f" Pair by pair, {said}{', which may be chance' * (abs(gap) <= half_width)}."

    def _shown(self) -> tuple[str, list[list[str]]]:
        cells = self.rows_by_cell()
        columns = summary_columns([row for rows in cells for row in rows.values()])
        if np.allclose(columns["cost"], columns["discounted_cost"], atol=0):
            del columns["discounted_cost"]
        varying = [name for name, values in list(columns.items())[1:] if (values != values[0]).any()] or ["cost"]
        names, ends = varying[:COLUMNS_SHOWN], np.cumsum([len(rows) for rows in cells])
        rows = [
            [*map(str, labels.values()), *(mean_text(columns[name][end - len(own) : end]) for name in names)]
            for labels, own, end in zip(self.labels, cells, ends, strict=True)
        ]
        caption = means_caption(self.replications) + warm_up_caption(self.warm_up) + self._paired(cells)
        if len(varying) > len(names):
            caption += f" The summary also has {', '.join(varying[len(names) :])}."
        return f"{caption} {self.complaint()}".strip(), [[*self.factors, *names], *rows]
