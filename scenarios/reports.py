"""What `analysis.report` cannot know by itself: a scenario's views, and what a saved policy does."""

import importlib
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

import learners
import sim
from analysis import Answer, View
from analysis.plots.drawing import number_text
from analysis.plots.policy_maps import MOST_THRESHOLDS, PolicyMap, part_name
from analysis.reports.subject import Subject
from analysis.reports.wording import listing
from scenarios.training import POLICY_FILE

PACKAGES = {name: name for name in ("ants", "elevator", "reproduce", "routes", "tetris")} | {
    "numbers": "number_picking"
}
MOST_VALUES, MOST_MAPS, FEATURE_STEPS = 140, 8, 30
SELDOM, SELDOM_WITH_LOG = 0.03, 0.2  # the share of training that was spent in the states that are left grey


def scenario_views(subject: Subject) -> list[View]:
    folder, asked = subject.folder, subject.minimise or subject.maximise
    package = PACKAGES.get(str(folder.description.get("scenario")))  # a folder never names other code to run
    if not package:
        return []
    report = importlib.import_module(f"scenarios.{package}.report")
    if subject.minimise in (goals := getattr(report, "GOALS", ())):
        return list(report.views(folder, subject.minimise))
    note = f"This page is ranked by the scenario's own measure, and not by {asked}."
    note += f" It can minimise any of {listing(list(goals))}." * bool(goals)
    return [*[View("Ranking", None, note)] * bool(asked), *report.views(folder)]


def study_views(folder: sim.Folder) -> list[View]:
    """Of a study that a scenario makes for itself, and none for any other."""
    if folder.kind != "optimisation" or folder.description.get("model") != "scenarios.elevator.sizing:Design":
        return []
    return list(importlib.import_module("scenarios.elevator.report").sizing_views(folder))


def policy_views(subject: Subject) -> list[View]:
    """A map for each policy that was trained, or a line that says why there is none."""
    try:
        saved = learners.load(subject.folder.path / POLICY_FILE)
    except (sim.InputError, ImportError) as error:
        return [View("Policy", None, f"There is no map, since the policy cannot be loaded here: {error}")]
    agents: dict[Any, list[str]] = {}
    for agent, policy in saved.items() if isinstance(saved, Mapping) else [("", saved)]:
        agents.setdefault(policy, []).extend(filter(None, [agent]))
    found = [view for policy in list(agents)[:MOST_MAPS] for view in _maps(subject.folder, policy, agents[policy])]
    if others := [name for names in list(agents.values())[MOST_MAPS:] for name in names]:
        found.append(View("Other policies", None, f"There is no room for those of {listing(others)}."))
    return found


def _maps(folder: sim.Folder, policy: sim.TrainedPolicy, agents: list[str]) -> Iterator[View]:
    space, title = policy.space, "Policy" + f" of {listing(agents, 3)}" * bool(agents)
    seen = _states_met(folder, policy, agents)
    if not space.actions or (not space.states and seen is None):
        why = (
            "it needs the log of decisions, to know which states arise"
            if space.actions
            else "it picks among candidates"
        )
        yield View(title, None, f"There is no map, since {why}.")
        return
    options, note = _slice(space, seen)
    for output in range(len(space.parts) if space.several else 1):
        chart = PolicyMap(policy, output=output, **options)
        if chart.is_line and not chart.are_amounts and 0 < len(chart.stretches()) <= MOST_THRESHOLDS + 1:
            yield Answer(_rule(chart, agents))
        about = "The action in each state, where all are allowed."
        yield View(title + f", {chart.what}" * space.several, chart.plot(), about + note)


def _states_met(folder: sim.Folder, policy: sim.TrainedPolicy, agents: list[str]) -> pd.DataFrame | None:
    """A column for each part of the state, and how often. A table counts them in training, and a log under the policy.

    Exploring strays into states that the policy keeps away from, so the log is the better guide to those.
    """
    space, visits = policy.space, getattr(getattr(policy.rule, "approximator", None), "visits", None)
    columns, found = [f"state_{part}" for part in range(len(space.states or ()) or space.features or 0)], []
    if folder.has("decisions") and set(columns) <= set(folder.columns("decisions")):
        decisions = next(folder.batches("decisions", ["agent", *columns]))
        states = decisions[decisions["agent"].isin(agents) | (not agents)][columns].dropna()
        found.append(pd.DataFrame(states.to_numpy(int if space.states else float)).assign(count=1))
    if space.states and visits is not None and visits.any():
        counts = visits.sum(axis=1).reshape(space.states)
        rising = np.sort(counts, axis=None)
        least = rising[np.searchsorted(rising.cumsum(), (SELDOM_WITH_LOG if found else SELDOM) * rising.sum())]
        found.append(pd.DataFrame(np.argwhere(counts >= least)).assign(count=counts[counts >= least]))
    return pd.concat(found) if any(map(len, found)) else None


def _slice(space: sim.Space, seen: pd.DataFrame | None) -> tuple[dict[str, Any], str]:
    """The arguments of a map over the two parts that vary most, with the others as they usually are, and its note."""
    sizes, note = space.states or (), ""
    count = len(sizes) or space.features or 0
    spreads = list(sizes) if seen is None else seen.iloc[:, :count].nunique().tolist()
    parts = sorted(np.argsort(np.negative(spreads), kind="stable")[:2].tolist())
    others, state = [part for part in range(count) if part not in parts], [0] * count
    if seen is not None and others:
        usual: Any = seen.groupby(others)["count"].sum().idxmax() if sizes else seen[others].median()
        state = [dict(zip(others, np.ravel(usual).tolist(), strict=True)).get(part, 0) for part in range(count)]
        seen = seen[(seen[others] == [state[part] for part in others]).all(axis="columns")] if sizes else seen
    if others:
        fixed = [f"{part_name(space, part)} = {number_text(state[part])}" for part in others]
        note += f" The other parts are fixed: {listing(fixed)}."
    axes: list[Any] = []
    for part in parts:
        low, high = (0, sizes[part] - 1) if seen is None else seen[part].agg(["min", "max"])
        if sizes:
            low, high = (0, sizes[part] - 1) if sizes[part] <= MOST_VALUES else (int(low), int(high))
            axes.append(range(low, high + 1, step := (high - low) // MOST_VALUES + 1))
            note += f" One value of {part_name(space, part)} in {step} is drawn." * (step > 1)
        elif seen is not None:
            values = np.unique(seen[part])
            axes.append(values if len(values) <= FEATURE_STEPS else np.linspace(low, high, FEATURE_STEPS))
    options = {"x": axes[0], "y": axes[-1], "parts": (parts[0], parts[-1]), "state": state}
    if seen is None:
        return options, f"{note} With no log of decisions, the states that never arise cannot be marked."
    nearest = [
        np.asarray(axis)[np.abs(np.subtract.outer(seen[x].to_numpy(), axis)).argmin(axis=1)]
        for x, axis in zip(parts, axes, strict=True)
    ]
    cells = set(zip(*nearest, strict=True))
    return options | {"met": lambda state: tuple(state[part] for part in parts) in cells}, note


def _rule(chart: PolicyMap, agents: list[str]) -> str:
    spans = [
        f"“{chart.name(action)}” where {chart.labels[0]} is {number_text(first)}"
        + f" to {number_text(last)}" * bool(last > first)
        for action, first, last in chart.stretches()
    ]
    unmet = " This leaves out the states that were seldom or never met." * bool(np.isnan(chart.chosen).any())
    return f"The policy{f' of {listing(agents, 3)}' * bool(agents)} chooses {listing(spans)}.{unmet}"
