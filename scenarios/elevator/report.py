"""The elevators' views for `sojourn report`."""

import ast
import functools
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import analysis
import sim
from analysis import Answer, View
from analysis.plots.designs import plot_designs
from analysis.reports import ranking
from analysis.reports.training import progress
from analysis.reports.wording import amount, combination_names, counted, listing, quoted
from analysis.stats.grouping import groups_of
from scenarios.elevator.plots import GOALS, Goal, plot_learning
from scenarios.elevator.results import means, movements, service, sizes, tables, wording
from scenarios.elevator.simulation.objectives import OBJECTIVES

MOST_EVENTS_REPLAYED, MOST_BARS = 1_500_000, 24
SPANS = {"3 minutes": 180, "1 minute": 60, "10 minutes": 600, "30 minutes": 1800, "1 hour": 3600}


class Saved:
    """A folder from the command line, `sim.run` or `sim.experiment`, each of which describes the model in its own way.

    `summaries` has that of each controller, or of each combination of an experiment, from the best down.
    """

    def __init__(self, folder: sim.Folder, minimise: str | None = None) -> None:
        self.folder, described = folder, folder.description
        self.model = described["model"] if isinstance(described.get("model"), dict) else described.get("parameters", {})
        self.goal = GOALS[minimise or OBJECTIVES.get(self.model.get("objective", ""), "squared_wait")]
        self.noun = wording.replication_noun(self.model.get("traffic"), self.model.get("hours"))
        self.summary = folder.frame("summary") if folder.has("summary") else pd.DataFrame()
        self.factors = groups_of(self.summary, None)
        only = described.get("controller") or self.model.get("controller") or described.get("policy") or "its agents"
        self.first = str(next(iter(described.get("controllers", ())), only))
        self.summaries = self.by_controller(self.summary) if "passengers" in self.summary else {}
        self.ranking = self.ranked(self.goal) if self.summaries else None
        self.summaries = {name: self.summaries[name] for name in (self.ranking.names if self.ranking else ())}

    def by_controller(self, frame: pd.DataFrame) -> dict[str, pd.DataFrame]:
        """A trained one is known by the last part of its path, if that is enough."""
        if not self.factors or not set(self.factors) <= set(frame):
            return {self.short_names.get(self.first, self.first): frame}
        if "controllers" in self.folder.description:
            names = frame["controller"].map(lambda name: self.short_names.get(name, name)).to_numpy()
        else:
            names = combination_names(frame, self.factors, self.summary)
        return {str(name): rows for name, rows in frame.groupby(names, sort=False)}

    @functools.cached_property
    def short_names(self) -> dict[str, str]:
        short = {name: Path(name).name or name for name in self.folder.description.get("controllers", [self.first])}
        return short if len(set(short.values())) == len(short) else {}

    def ranked(self, goal: Goal) -> ranking.Ranking:
        stacked = pd.concat([rows.assign(_name=name) for name, rows in self.summaries.items()])
        stacked[goal.tally] *= goal.factor
        return ranking.Ranking(stacked, "_name", goal.tally, goal.label, goal.unit, per="passengers")

    @functools.cached_property
    def shape(self) -> movements.Shape | None:
        """None if an experiment has several buildings."""
        if isinstance(building := self.model.get("building"), str) and "building" not in self.factors:
            # `sim.run` saves the call that makes the building, and may cut it short after the fields wanted here.
            call: Any = ast.parse(building.partition(", floor_time")[0] + ")").body[0]
            building = {keyword.arg: ast.literal_eval(keyword.value) for keyword in call.value.keywords}
        if not isinstance(building, dict):
            return None
        return building["floors"], np.broadcast_to(building["capacity"], building["cars"]).tolist()

    @property
    def replications(self) -> str:
        least, most = (pick(map(len, self.summaries.values())) for pick in (min, max))
        return f"{least:,} to " * (least < most) + counted(most, self.noun)


def views(folder: sim.Folder, minimise: str | None = None) -> list[View]:
    """Controllers are ranked by one of `GOALS`, by default the model's objective."""
    saved = Saved(folder, minimise)
    found = [*_waits(saved), *_learning(saved), *_replay(saved), *_summary(saved)]
    return [*found, *_cars(saved), *_service(saved), *_sweep(folder)]


def sizing_views(folder: sim.Folder) -> Iterator[View]:
    """In place of an optimisation's, whose objective would be a number that only puts the designs in order."""
    found = sim.Optimisation.read(folder.path)
    designs, limits = found.designs, {name: limit for name, (_, limit) in found.limits.items()}
    spoken = {name: meaning.replace(",", "") for name, meaning in sizes.MEANINGS.items()}
    tightest = max(limits, key=lambda name: found.intervals[name].mean / limits[name])
    said = [
        sizes.choice(found),
        f"Its tightest figure is the {spoken[tightest]}: {amount(found.intervals[tightest], 's')}, against a "
        f"limit of {limits[tightest]:g} s.",
    ]
    for row in designs[designs["size"] < designs["size"].iloc[0]].nlargest(1, "size").to_dict("records"):
        worst = max(limits, key=lambda name: row[name] / limits[name])
        mean = amount(sim.Interval(row[worst], row[f"{worst}_half_width"]), "s")
        said += [
            f"With the next smaller, {sizes.design_name(row)}, the {spoken[worst]} is {mean}, against "
            f"{limits[worst]:g} s."
        ] * found.feasible
    yield Answer(" ".join([*said, *sizes.cautions(found)]))
    note = f"Means over {counted(found.facts['confirmations'], 'fresh hour')}, with 95% intervals."
    yield View("Its service", pd.DataFrame(sizes.service_table(found)), note)
    columns: dict[str, Any] = {"design": list(map(sizes.design_name, designs.to_dict("records")))}
    columns["status"] = designs["status"]
    for name, limit in limits.items():
        heading = f"{sizes.MEANINGS[name]} (s)"
        columns[heading] = list(map(sim.Interval, designs[name], designs[f"{name}_half_width"]))
        ax = plot_designs(designs, "cars", name)
        ax.axhline(limit, color="black", linewidth=0.8)
        ax.set(ylabel=heading, ylim=(0, top := max(3 * limit, 1.2 * designs[name].iloc[0])))
        above = int((designs[name] > top).sum())
        note = "A point for each capacity and speed. The line is the limit."
        yield View(sizes.MEANINGS[name].capitalize(), ax, note + f" The axis is too short for {above:,}." * bool(above))
    note = "Means with 95% intervals. “Worse” means larger. Those far too small for the demand were not simulated."
    note += f" Another {found.facts['untried']:,} were never tried." * bool(found.facts["untried"])
    yield View("Designs", pd.DataFrame(columns | {"hours": designs["replications"]}), note)


def _waits(saved: Saved) -> Iterator[View]:
    if not saved.ranking:
        yield from [Answer("No passenger was delivered, so there are no waits.")] * bool(len(saved.summary))
        return
    summaries = saved.summaries
    crowded = [name for name, rows in summaries.items() if "saturated" in rows and means.mostly_saturated(rows)]
    caution = f" Under {listing(quoted(crowded))} the group is {wording.SATURATED}." * bool(crowded)
    yield Answer(_answer(saved) + caution)
    table = pd.DataFrame(tables.waits_table(summaries))
    table["controller"] = [name + " (saturated)" * (name in crowded) for name in summaries]
    has_intervals = max(map(len, summaries.values())) > 1
    note = f"Means over all passengers in {saved.replications}" + ", with 95% intervals" * has_intervals
    yield View("Waits", table, f"{note}. {means.WAITS_NOTE}{caution}")
    if len(summaries) > 1:
        yield View("Differences", saved.ranking.table("controller"), ranking.NOTE.replace("replication", saved.noun))
        waits = {name: saved.ranking.means[name] for name in list(summaries)[:MOST_BARS]}
        note = "Where intervals overlap, a paired difference may still be real."
        note += f" These are the best {MOST_BARS} of {len(summaries):,}." * (len(summaries) > MOST_BARS)
        yield View(saved.goal.label.capitalize(), analysis.plot_comparison(waits, saved.goal.heading), note)
    yield from _controllers(saved)


def _answer(saved: Saved) -> str:
    assert saved.ranking
    name, rows = next(iter(saved.summaries.items()))
    wait, system_time, long = (means.interval(rows, x) for x in ("mean_wait", "mean_system_time", "percent_over_60"))
    level = (
        f"Under “{name}”, passengers wait {amount(wait, 's')} and arrive after {amount(system_time, 's')}, on average "
        f"over {counted(len(rows), saved.noun)}, and {long.mean:.1f}% wait over a minute."
    )
    if len(saved.summaries) == 1:
        return level
    quickest = saved.ranked(GOALS["system_time"])
    other, time = quickest.names[0], amount(quickest.means[quickest.names[0]], "s")
    return f"{saved.ranking.sentences(saved.noun)} {level}" + f" They arrive soonest under “{other}”: {time}." * (
        other != name
    )


def _controllers(saved: Saved) -> Iterator[View]:
    names = saved.summary["controller"].unique().tolist() if "controller" in saved.factors else [saved.first]
    curve = saved.folder.frame("curve") if saved.folder.has("curve") else pd.DataFrame()
    trained = set(curve.get("controller", ()))
    if "policy" not in saved.factors:
        rows = [(saved.short_names.get(x, x), wording.about_controller(str(x), x in trained)) for x in names]
        yield View("Controllers", pd.DataFrame(rows, columns=["controller", "what it does"]))


def _learning(saved: Saved) -> Iterator[View]:
    folder, goal = saved.folder, saved.goal
    if folder.has("curve") and {goal.tally, "passengers"} <= set(curve := folder.frame("curve")):
        curve = curve if "hours" in curve else curve.assign(hours=(curve["episode"] + 1) * saved.model.get("hours", 1))
        if folder.kind == "training":
            yield Answer(progress(goal.factor * curve[goal.tally] / curve["passengers"], goal.label, goal.unit))
        yield View(
            "Learning",
            plot_learning(curve, goal),
            "A running mean, with its 95% band. It includes the effect of exploring.",
        )


def _replay(saved: Saved) -> Iterator[View]:
    name = next(filter(saved.folder.has, ("trace", "events")), None)
    if not name or not saved.summaries:
        yield from [View("No replay", None, "Keep the log, with log=True, to see one here.")] * bool(saved.summaries)
        return
    first = int(saved.summary["replication"].min())
    found = saved.by_controller(saved.folder.frame(name, replication=first))
    runs = {x: found[x] for x in saved.summaries if x in found and (found[x]["event"] == "board").any()}
    if not runs:
        yield View("No replay", None, f"Nobody travelled in the first {saved.noun}.")
        return
    lengths = np.cumsum([len(events) for events in runs.values()])
    runs = dict(list(runs.items())[: max(int(np.searchsorted(lengths, MOST_EVENTS_REPLAYED)), 2)])
    note = (
        f"The first {saved.noun}. Each car shows its load, and each floor its queues. In the diagram of floor against "
        "time, lines are cars and bars are waits. Pick a passenger or a bar to follow that trip."
    )
    if others := [name for name in saved.summaries if name not in runs]:
        note += f" There is no {'room for' if set(others) <= set(found) else 'log of'} {listing(others)}."
    if not all(events["event"].isin(movements.OF_CARS).any() for events in runs.values()):
        note += " This log does not say where the cars were, so they are left out. Run it again with trace=True."
    note += " The buildings differ, so only the floors and cars that were used are drawn." * (saved.shape is None)
    times = pd.concat([events["time"][events["event"].isin(movements.OF_PASSENGERS)] for events in runs.values()])
    replay = analysis.Replay(
        Path(__file__).with_name("replay.js").read_text(encoding="utf-8"),
        movements.replay_data(runs, saved.shape),
        times.min() // 60 * 60,
        times.max(),
        speed=20,
        unit="clock",
        wide=True,
        runs=list(runs),
        choices={"Diagram": {f"Diagram of {label}": seconds for label, seconds in SPANS.items()}},
    )
    yield View("Replay", replay, note)


def _summary(saved: Saved) -> Iterator[View]:
    """In place of the general one, which would show each replication's totals under the names of means."""
    if not len(saved.summary):
        return
    columns = {"passengers": "passengers", "time": "ends at (s)", "backlog": "waiting when arrivals end"}
    rows = [
        {"controller": name, f"{saved.noun}s": len(own)}
        | {title: sim.mean_interval(own[x]) for x, title in columns.items() if x in own}
        | ({f"saturated {saved.noun}s": int(own["saturated"].sum())} if "saturated" in own else {})
        for name, own in (saved.summaries or saved.by_controller(saved.summary)).items()
    ]
    note = f"Means for one {saved.noun}. The totals behind the waits, and the costs, are in the folder's summary."
    yield View("Summary", pd.DataFrame(rows), note)


def _cars(saved: Saved) -> Iterator[View]:
    if "round_trips" not in saved.summary or not saved.summaries:
        return
    if not saved.shape:
        yield View("Cars", None, "The buildings differ, so use elevator.car_figures for the work of their cars.")
        return
    summaries = saved.summaries if saved.factors else {"mean": saved.summary}
    table = pd.DataFrame(tables.cars_table(summaries, len(saved.shape[1])))
    yield View("Cars", table, f"Means for one {saved.noun}. A round trip starts at the main entrance.")


def _service(saved: Saved) -> Iterator[View]:
    folder, summary = saved.folder, saved.summary
    if len(saved.summaries) > 1:
        note = "For the tables by floor and by period, report a run of one controller."
        yield View("Percentiles", None, note)
    elif saved.summaries and folder.has("events"):
        count = service.hours_within_limit(summary["passengers"])
        events = folder.frame("events", replication=summary["replication"][:count], event=movements.OF_PASSENGERS)
        note = "In seconds" + (f", over the first {counted(count, saved.noun)}." if count < len(summary) else ".")
        for title, table in tables.service_tables(service.passenger_table(events)).items():
            yield View(title, table, note)


def _sweep(folder: sim.Folder) -> Iterator[View]:
    if not folder.has("sweep"):
        return
    table, ax = folder.frame("sweep"), analysis.new_axes()
    for column in ("mean_wait", "mean_system_time"):
        ax.plot(table["demand"], table[column], marker="o", label=means.HEADINGS[column])
    if (limit := tables.saturation(table)) is not None:
        ax.axvline(limit, color="grey", linestyle=":", label="saturated")
    ax.set(xlabel="demand (% of the population in five minutes)", ylabel="seconds", xlim=(0, None), ylim=(0, None))
    ax.legend(frameon=False)
    who, unsaturated = folder.description.get("controller"), table[~table["saturated"]]
    verdict = "keeps up with every demand that was tried" if limit is None else f"saturates at a demand of {limit:g}%"
    highest = [
        f" At {row['demand']:g}% of the population in five minutes, the mean wait is {amount(row['mean_wait'], 's')}."
        for row in unsaturated.nlargest(1, "demand").to_dict("records")
    ]
    yield Answer(f"Under “{who}”, the group {verdict}." + "".join(highest))
    yield View("Waits against demand", ax, tables.sweep_note(table))
    yield View("Demand", tables.sweep_table(table))
