"""Which columns are an experiment's factors, and so tell one replication from another of the same number.

In Sojourn's frames they are the columns before `replication`. In any other order, the rows must show it. One run has
one row of a summary, its rows lie together in order of time, and its entities do one thing at a time. The factors are
the fewest columns that make one of those true.
"""

import functools
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from analysis.stats.columns import Clock

SAMPLED_ENTITIES = 2000
MOST_CUT = 0.1  # the share of entities that may begin in an unusual way
_NEVER = {"replication", "time", "event", "entity", "value", "cost", "discounted_cost", "unstamped"}
_OVER_A_SPAN = ({"entity", "duration"}, {"mean", "final"}, {"count", "rate"})  # beside `start` and `end`


def keys_of(frame: pd.DataFrame, measured: Sequence[str] = ()) -> list[str]:
    """The factors and `replication`. A column that is `measured` is no factor."""
    return [*_Runs(frame, measured).factors(), "replication"] if "replication" in frame else []


def leading_keys(log: pd.DataFrame) -> list[str] | None:
    """The keys, going only by the order of the columns, if that is Sojourn's."""
    names = list(log.columns)
    if "replication" not in names:
        return []
    place = names.index("replication")
    return names[: place + 1] if has_usual_order(names) and "policy" not in names[place:] else None


def are_in_order(runs: np.ndarray, times: np.ndarray) -> bool:
    """Whether the rows of each run lie together, and never go back in time. Runs are numbered as they first appear."""
    back = np.flatnonzero(times[1:] < times[:-1])
    return bool((runs[back] != runs[back + 1]).all() and not (runs[1:] < runs[:-1]).any())


def has_usual_order(names: Sequence[str]) -> bool:
    """Whether only factors can stand before `replication`."""
    place = list(names).index("replication")
    if "discounted_cost" in names and list(names[place + 1 : place + 3]) != ["cost", "discounted_cost"]:
        return False
    return not _results(names) & set(names[:place])


def stretches(frame: pd.DataFrame, keys: list[str]) -> np.ndarray:
    """Whether each row differs in its keys from the one before."""
    starts = np.zeros(len(frame), bool)
    starts[:1] = True
    for name in keys:
        column = frame[name]
        if column.dtype == "category":
            values = column.cat.codes.to_numpy()
        else:
            is_plain = isinstance(column.dtype, np.dtype) and column.dtype.kind in "biu"
            values = column.to_numpy() if is_plain else pd.factorize(column)[0]
        starts[1:] |= values[1:] != values[:-1]
    return starts


def _results(names: Sequence[str]) -> set[str]:
    """The columns that Sojourn itself gives a frame of this kind."""
    if "discounted_cost" in names:
        return _NEVER | {"finished"}
    if {"start", "end"} <= set(names) and "event" not in names:
        return _NEVER.union({"start", "end"}, *(own for own in _OVER_A_SPAN if own <= set(names)))
    return _NEVER | {"level"} if "time" in names and not {"event", "cost"} & set(names) else _NEVER


class _Runs:
    def __init__(self, frame: pd.DataFrame, measured: Sequence[str]) -> None:
        self.frame, names = frame, list(frame.columns)
        self.in_order, skipped = has_usual_order(names), _results(names) | set(measured)
        self.spare = [name for name in names if name not in skipped]
        self.leading = [name for name in self.spare if names.index(name) < names.index("replication")]
        self.is_log = "event" in names and "time" in names
        self.is_summary = "discounted_cost" in names or ({"cost", "time"} <= set(names) and "agent" not in names)
        self.is_summary &= not self.is_log and "entity" not in names
        self.clock = None if self.is_summary else next((name for name in ("time", "start") if name in names), None)

    def factors(self) -> list[str]:
        if len(self.frame) < 2 or not self.spare:
            return self.leading
        known = [name for name in self.leading if self.in_order and not self._is_out_of_place(name)]
        others = [name for name in self.spare if name not in known and not self.frame[name].hasnans]
        if not others or (self.in_order and self.is_summary and not self._clashes(known)):
            return known
        is_plain_log = self.is_log and leading_keys(self.frame) == [*known, "replication"]
        if is_plain_log and not self._breaks(known) and not self._clashes(known):
            return known
        others = [name for name in others if self._could_be_factor(name)]
        known += [name for name in others if name == "policy" or (name in self.leading and self.clock)]
        others = [name for name in others if name not in known]
        clashing = list(filter(self._may_explain_clashes, others))
        for faults, candidates in ((self._clashes, clashing), (self._breaks, others)):
            if found := self._fewest(faults, known, candidates):
                return self._ordered([*known, *found])
        plain = [name for name in others if name in self.leading and not self.is_summary and not self._is_float(name)]
        return self._ordered(known + plain)

    def _may_explain_clashes(self, name: str) -> bool:
        if not self.clock:  # a table of a user's own may well have several rows for a replication
            return self.is_summary or name in self.leading
        if self.is_log and self.in_order and self._is_float(name):  # a field may number the users of a shared entity
            return self._sample[name].nunique() <= self._sample["entity"].nunique()
        return True

    def _ordered(self, factors: list[str]) -> list[str]:
        return sorted(factors, key=lambda name: (not self.in_order and name != "policy", self.spare.index(name)))

    def _fewest(self, faults: Callable[[list[str]], bool], known: list[str], candidates: list[str]) -> list[str]:
        """The candidates that are needed to leave no fault. The least like a factor is the first to go."""
        if not candidates or not faults(known) or faults(known + candidates):
            return []
        for name in sorted(candidates, key=self._likeness):
            if not faults(known + (rest := [other for other in candidates if other != name])):
                candidates = rest
        return candidates

    def _likeness(self, name: str) -> tuple[float, ...]:
        is_text = self.frame[name].dtype.kind == "O"
        return self._recurrence(name), not self._is_float(name), name in self.leading, is_text, -self.spare.index(name)

    def _is_float(self, name: str) -> bool:
        return self.frame[name].dtype.kind in "fmM"

    def _recurrence(self, name: str) -> float:
        """In how many replications a value occurs, on average."""
        pairs = self.frame.loc[stretches(self.frame, [name, "replication"]), [name, "replication"]].drop_duplicates()
        return len(pairs) / pairs[name].nunique(dropna=False)

    def _recurs(self, name: str) -> bool:
        return self.frame["replication"].nunique() < 2 or self._recurrence(name) > 1.25

    def _is_out_of_place(self, name: str) -> bool:
        """Whether a column before `replication` is plainly a measure, or describes single events."""
        if not self.is_log:
            return not self.is_summary and self._is_float(name) and not self._recurs(name)
        return self._breaks(self.leading) and self._cuts_journeys(name)

    def _could_be_factor(self, name: str) -> bool:
        if not self.in_order and name in self.leading and self.frame[name].dtype.kind == "O" and not self.clock:
            return self.frame[name].nunique() < len(self.frame) or self.frame["replication"].nunique() < 2
        owners = self._sample.groupby("entity", observed=True, dropna=False)
        if owners[name].nunique().max() < 2 and name != "policy":
            return False
        return not (self.is_log and self._cuts_journeys(name)) and self._recurs(name)

    @functools.cached_property
    def _ticks(self) -> np.ndarray:
        return Clock(self.frame[self.clock]).ticks if self.clock else np.zeros(len(self.frame))

    @functools.cached_property
    def _sample(self) -> pd.DataFrame:
        """Some entities of the commonest number of replication, in order of time."""
        numbers = self.frame["replication"]
        rows = numbers.isin(numbers.value_counts().index[:1]).to_numpy().nonzero()[0]
        if "entity" not in self.frame:
            return self.frame.iloc[rows].assign(entity=0, _ticks=self._ticks[rows]).sort_values("_ticks", kind="stable")
        entities = self.frame["entity"].iloc[rows]
        rows = rows[entities.isin(entities.head(10 * SAMPLED_ENTITIES).unique()[:SAMPLED_ENTITIES]).to_numpy()]
        return self.frame.iloc[rows].assign(_ticks=self._ticks[rows]).sort_values("_ticks", kind="stable")

    def _cuts_journeys(self, name: str) -> bool:
        """Whether parting the log by this column would leave entities that begin in the middle."""
        openers = self._sample.drop_duplicates("entity")["event"]
        return (~self._sample.drop_duplicates(["entity", name])["event"].isin(openers)).mean() > MOST_CUT

    def _breaks(self, factors: list[str]) -> bool:
        """Whether the rows of some run lie apart, or go back in time."""
        keys = [*factors, "replication"]
        starts = stretches(self.frame, keys)
        goes_back = ((self._ticks[1:] < self._ticks[:-1]) & ~starts[1:]).any()
        return bool(goes_back or self.frame.loc[starts, keys].duplicated().any())

    def _clashes(self, factors: list[str]) -> bool:
        """Whether some run does the same thing twice at once."""
        if not self.clock:
            return bool(self.frame.duplicated([*factors, "replication"]).any())
        if self.is_log and "entity" not in self.frame:
            return False
        rows = self._sample[self._sample["entity"].astype(object) != -1]
        rows = rows.assign(_owner=rows.groupby([*factors, "entity"], observed=True, dropna=False).ngroup())
        rows = rows.sort_values("_owner", kind="stable")
        owners, ticks = rows["_owner"].to_numpy(), rows["_ticks"].to_numpy()
        if self.is_log:  # it begins, and begins again
            opens = rows["event"].isin(rows.drop_duplicates("_owner")["event"]).to_numpy()
            events = pd.factorize(rows["event"])[0]
            again = opens[1:] & (events[1:] == events[:-1])
        elif "duration" in rows:
            lengths = Clock(rows["duration"]).ticks * Clock(rows["start"]).unit / Clock(rows["duration"]).unit
            again = np.diff(ticks) < lengths[:-1] * (1 - 1e-9)
        else:
            again = ticks[1:] == ticks[:-1]
        return bool((again & (owners[1:] == owners[:-1])).any())
