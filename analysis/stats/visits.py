"""Where each entity went: its visits to what was watched, and the events that it emitted on the way."""

import numpy as np
import pandas as pd

from analysis.stats.columns import listed
from analysis.stats.factors import keys_of
from analysis.stats.grouping import log_of, numbered, with_results

STAGES = ("request", "grant", "release", "put", "get")  # as `sim.watch` names them
START, END = "(start)", "(end)"


def visits(events: pd.DataFrame) -> pd.DataFrame:
    """A row for each step of each entity, in order: its `place`, and the times of its `start`, `served` and `end`.

    `kind` is "resource" or "store" for what was watched, "event" for one of the model's own, which lasts until the
    next step, and "note" for one at a resource. `served` is NaN for one who gave up or still waits, and `end` for
    one who is still there. `leaves` marks the last step of one who is not still inside when the log ends.
    Between timestamps, times are in seconds from the first.
    """
    events, clock = log_of(events)
    runs, labels = numbered(events, keys_of(events))
    entities = events[listed(events, ["entity", "event"])[0]]
    rows = pd.DataFrame({"run": runs, "time": clock.ticks / clock.unit, "row": np.arange(len(events))})
    rows = rows.assign(entity=entities.to_numpy(), event=events["event"].astype("category").array)
    watched = is_watched(events)
    own = rows[~watched & (entities.notna() & (entities != -1)).to_numpy()].dropna()
    own = own.assign(place=own["event"].astype(str), kind="event", start=own["time"], end=own["time"])
    if watched.any():
        stays = _stays(rows[watched].assign(value=events["value"].to_numpy()[watched]))
        own = pd.concat([stays, own]) if _identify(stays, own) else _joined(stays)
    steps = own.reindex(columns=["run", "entity", "place", "kind", "start", "served", "end", "capacity", "row"])
    steps = steps.assign(who=steps.groupby(["run", "entity"], sort=False, observed=True).ngroup())
    steps = _with_events_timed(steps.sort_values(["run", "who", "start", "row"], ignore_index=True))
    steps["leaves"] = (
        _leaves(steps[steps["kind"] != "note"], rows.groupby("run")["time"].max()).reindex(steps.index) == 1
    )
    found = {name: steps[name] for name in ("entity", "place", "kind", "start", "served", "end", "leaves", "capacity")}
    return with_results(labels.iloc[steps["run"]], **found)


def transitions(steps: pd.DataFrame) -> pd.DataFrame:
    """The arrows of a process map, from `visits`: `source`, `target`, their `count`, and the `mean_time` between.

    A resource is two nodes, its queue and itself. An entity that is still inside has no arrow to "(end)".
    """
    steps = steps[steps["kind"] != "note"].reset_index(drop=True)
    factors, who = list(steps.columns[: max(list(steps).index("entity") - 1, 0)]), owners(steps)
    steps = steps.assign(_who=who, _order=3 * np.arange(len(steps)))
    served, first = steps[steps["served"].notna()], steps.drop_duplicates("_who")
    last = steps.assign(end=steps["end"].groupby(who).cummax())[steps["leaves"]]
    queues = steps["place"].where(steps["kind"] != "resource", "queue for " + steps["place"])
    parts = [
        first.assign(_node=START, _time=np.nan),
        steps.assign(_node=queues, _time=steps["start"]),
        served.assign(_node=served["place"], _time=served["served"], _order=served["_order"] + 1),
        last.assign(_node=END, _time=last["end"], _order=last["_order"] + 2),
    ]
    marks = pd.concat([part[[*factors, "_who", "_node", "_time", "_order"]] for part in parts])
    marks = marks.sort_values(["_who", "_time", "_order"], na_position="first")  # one may wait in two queues at once
    marks = marks.assign(_next=marks["_node"].shift(-1), _time=-marks["_time"].diff(-1) + 0.0)
    arrows = marks[marks["_who"].diff(-1) == 0].groupby([*factors, "_node", "_next"], observed=True, sort=False)
    found = arrows["_time"].agg(["size", "mean"]).reset_index()
    ends = {"source": found["_node"], "target": found["_next"]}
    return with_results(found[factors], **ends, count=found["size"], mean_time=found["mean"])


def owners(steps: pd.DataFrame) -> np.ndarray:
    """One number for each entity of each replication."""
    keys = list(steps.columns[: list(steps).index("entity") + 1])
    return steps.groupby(keys, observed=True, sort=False, dropna=False).ngroup().to_numpy()


def is_watched(events: pd.DataFrame) -> np.ndarray:
    """Which rows `sim.watch` logged for its visitors."""
    if "value" not in events or "entity" not in events or events["entity"].dtype.kind not in "if":
        return np.zeros(len(events), bool)
    names = [name for name in events["event"].unique() if "." in str(name) and name.rpartition(".")[2] in STAGES]
    return (events["event"].isin(names) & (events["entity"] < -1)).to_numpy(bool, na_value=False)


def _stays(rows: pd.DataFrame) -> pd.DataFrame:
    """An entity's nth request at a place ends with its nth release there."""
    names = rows["event"].cat.remove_unused_categories()
    rows["place"], rows["stage"] = (
        names.map(lambda name, at=at: name.rpartition(".")[at]).astype(str) for at in (0, 2)
    )
    rows["line"] = rows.groupby(["run", "entity", "place"], sort=False).ngroup()
    opens = rows["stage"].isin(["request", "put"])
    rows["turn"] = opens.groupby(rows["line"]).cumsum()
    grants, ends = rows[rows["stage"] == "grant"], rows[rows["stage"].isin(["release", "get"])]
    # A grant is for the latest request, unless a later grant has no other.
    count = grants.groupby("line").cumcount()
    grants = grants.assign(turn=(grants["turn"] - count)[::-1].groupby(grants["line"]).cummin() + count)
    ends = ends.assign(turn=ends.groupby("line").cumcount() + 1)
    stays = rows[opens].rename(columns={"time": "start"})
    for later, columns in (grants, ("served", "capacity")), (ends, ("end", "last_value")):
        stays = stays.join(
            later.set_index(["line", "turn"])[["time", "value"]].set_axis(columns, axis=1), ["line", "turn"]
        )
    # Stock that is taken and never brought back keeps nobody busy.
    is_used_up = stays["end"].isna().groupby(stays["place"]).transform("all") & (stays["capacity"] > 0)
    is_used_up &= stays.groupby(["run", "place"])["served"].transform("count") > stays["capacity"]
    stays["end"] = stays["end"].mask(is_used_up, stays["served"])
    return stays.assign(kind=np.where(stays["stage"] == "put", "store", "resource"))


def _identify(stays: pd.DataFrame, own: pd.DataFrame) -> bool:
    """Give the visitors the model's own numbers, if its events plainly are theirs."""
    known = stays["last_value"].fillna(stays["value"]).groupby([stays["run"], stays["entity"]])
    numbers = known.transform("max").where(known.transform("nunique") == 1)
    named = stays.assign(number=numbers).dropna(subset="number").sort_values(["run", "number", "start"])
    is_same = (named[["run", "number"]].diff(-1) == 0).all(axis=1) & (named["entity"].diff(-1) != 0)
    is_shared = is_same & (named["end"] > named["start"].shift(-1))  # such as a desk's number, or a class
    if not len(own) or numbers[stays["end"].notna()].notna().mean() < 0.5 or is_shared.mean() > 0.01:
        return False
    stays["entity"] = numbers.fillna(stays["entity"]).astype(np.int64)
    return True


def _joined(stays: pd.DataFrame) -> pd.DataFrame:
    """A model may start a process for each stage. Then everyone who comes to it has just left another."""
    stays = stays.assign(who=stays.groupby(["run", "entity"]).ngroup())
    firsts, lasts = stays.drop_duplicates("who"), stays.drop_duplicates("who", keep="last").dropna(subset="end")
    before = np.arange(stays["who"].max() + 1)
    for place, comers in firsts.groupby("place", sort=False):
        leavers = lasts[lasts["place"] != place].assign(start=lasts["end"])
        pairs = [part.assign(tie=part.groupby(["run", "start"]).cumcount()) for part in (comers, leavers)]
        matched = pairs[0].merge(pairs[1], on=["run", "start", "tie"])
        if len(matched) == len(comers) > 2:
            before[matched["who_x"]] = matched["who_y"]
            lasts = lasts[~lasts["who"].isin(matched["who_y"])]
    for _ in range(len(before).bit_length()):
        before = before[before]
    return stays.assign(entity=firsts.set_index("who")["entity"][before[stays["who"]]].to_numpy())


def _with_events_timed(steps: pd.DataFrame) -> pd.DataFrame:
    """An event that most entities go on from is not the end for one that stops there."""
    is_event = steps["kind"] == "event"
    held_until = steps["end"].fillna(np.inf).where(steps["kind"] == "resource", -np.inf).groupby(steps["who"]).cummax()
    steps["kind"] = steps["kind"].mask(is_event & (steps["start"] < held_until), "note")
    shown = steps[steps["kind"] != "note"]
    following = shown.groupby("who")["start"].shift(-1)[shown["kind"] == "event"]
    is_final = following.isna().groupby(shown["place"]).transform("mean") > 0.5
    steps.loc[following.index, "end"] = following.fillna(shown["start"].where(is_final.reindex(shown.index) == 1))
    return steps


def _leaves(steps: pd.DataFrame, ends: pd.Series) -> pd.Series:
    """One who was last seen where most go on, no longer ago than others took to, is on the way to the next place."""
    free = steps["end"].fillna(np.inf).groupby(steps["who"]).cummax()
    gaps = steps.groupby("who")["start"].shift(-1) - steps["end"]
    alike, is_last = [steps["place"], steps["served"].isna()], ~steps["who"].duplicated(keep="last")
    is_on_the_way = steps["run"].map(ends) - free < gaps.groupby(alike).transform("max")
    is_on_the_way &= is_last.groupby(alike).transform("mean") < 0.5
    return is_last & (free < np.inf) & ~is_on_the_way
