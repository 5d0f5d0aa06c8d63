"""A saved folder, with what its reader asks of it."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

import sim
from analysis.reports.ranking import Ranking
from analysis.reports.wording import combination_names, spoken, unit_of
from analysis.stats.columns import listed, numbers_of, tidy
from analysis.stats.estimates import measures_of
from analysis.stats.grouping import groups_of
from sim.storage.policies import read_policy
from sim.storage.saving import POLICY_FILE

Layout = Mapping[str, tuple[float, float]]


@dataclass(frozen=True)
class Subject:
    folder: sim.Folder
    minimise: str | None
    maximise: str | None
    units: Mapping[str, str]
    layout: Layout | None

    @functools.cached_property
    def summary(self) -> pd.DataFrame:
        """Empty if the folder has none. A discounted cost that only repeats the cost is dropped."""
        summary = tidy(self.folder.frame("summary")) if self.folder.has("summary") else pd.DataFrame()
        if {"cost", "discounted_cost"} <= set(summary) and np.allclose(summary.cost, summary.discounted_cost, atol=0):
            summary = summary.drop(columns="discounted_cost")
        return summary if "replication" in summary else pd.DataFrame()

    @functools.cached_property
    def factors(self) -> list[str]:
        return groups_of(self.summary, None)

    @functools.cached_property
    def varying(self) -> list[str]:
        """The factors that tell its combinations apart."""
        return [name for name in self.factors if self.summary[name].nunique(dropna=False) > 1]

    @functools.cached_property
    def measures(self) -> list[str]:
        """The columns that vary, with the one that decides first."""
        if not len(self.summary):
            return []
        asked = self.maximise or self.minimise
        listed(self.summary, [asked] if asked else [])
        foremost = asked or self.folder.description.get("measure")
        names = measures_of(self.summary, self.factors)
        names = [name for name in names if name == asked or self.summary[name].nunique() > 1]

        means = pd.DataFrame({name: numbers_of(self.summary, name) for name in names}, self.summary.index)
        means = means.groupby(self.names(self.summary)).mean()
        spreads = (means.max() - means.min() * bool(self.varying)).fillna(0)

        def interest(name: str) -> tuple[Any, ...]:
            is_detail = name in ("time", "finished") or name.endswith("discounted_cost") or not spreads[name]
            return name != foremost, name != "cost", is_detail, -spreads[name] if name.endswith("_mean_wait") else 0

        return sorted(names, key=interest)

    @functools.cached_property
    def ranking(self) -> Ranking | None:
        if not self.varying or not self.measures:
            return None
        measure = self.measures[0]
        is_goal = bool(self.maximise or self.minimise) or measure.endswith(("cost", "_wait"))
        return Ranking(
            self.summary.assign(_name=self.names(self.summary)),
            "_name",
            measure,
            spoken(measure) if "mean" in measure else f"mean {spoken(measure)}",
            unit_of(measure, self.units),
            highest=bool(self.maximise),
            is_goal=is_goal,
        )

    @functools.cached_property
    def spaces(self) -> dict[str | None, sim.Space]:
        """Of each agent that was trained here, or under None if they share one policy."""
        if not self.was_trained:
            return {}
        saved = read_policy(self.folder.path / POLICY_FILE, lambda *_: None)
        return {name: own.space for name, own in (saved if isinstance(saved, Mapping) else {None: saved}).items()}

    @property
    def was_trained(self) -> bool:
        is_training = self.folder.kind == "training" or bool(self.folder.description.get("train"))
        return is_training and (self.folder.path / POLICY_FILE).exists()

    def names(self, frame: pd.DataFrame) -> np.ndarray:
        """The combination of each row."""
        return combination_names(frame, [name for name in self.varying or self.factors if name in frame], self.summary)
