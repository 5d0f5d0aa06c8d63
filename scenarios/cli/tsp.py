"""`sojourn tsp`."""

import csv
from pathlib import Path
from typing import Annotated

import typer

import sim
from scenarios.cli.terminal import AsJson, EngineName, Options, Out, Plot, Seed, option, show, with_options

app = typer.Typer(help="Solve travelling-salesman problems with ant colonies.")

MOST_PRINTED = 200
FILE_HELP = "TSPLIB, a CSV of coordinates, or generated cities: uniform:N, clustered:N or lattice:N."
REASONS = {
    "seconds": "time was up",
    "iterations": "the iterations were done",
    "target": "it reached the target",
    "interrupted": "it was interrupted",
    "settled": "it had stopped improving",
    "optimal": "every tour was tried",
}


STOP, PROBLEM, COLONY = "When to stop", "The problem", "The colony"
Edges = Annotated[list[str] | None, option("An edge, as two ids. Repeat it for more.", panel=PROBLEM, metavar="A,B")]


def colony_options(
    ants: Annotated[int | None, option("Ants in an iteration.", panel=COLONY)] = None,
    alpha: Annotated[float | None, option("The exponent of the trail.", panel=COLONY)] = None,
    beta: Annotated[float | None, option("The exponent of 1 / length.", panel=COLONY)] = None,
    greed: Annotated[float | None, option("q0: the chance of taking the best edge.", panel=COLONY)] = None,
    evaporation: Annotated[float | None, option("The share of a trail that is lost.", panel=COLONY)] = None,
    wear: Annotated[float | None, option("The step of the local update.", panel=COLONY)] = None,
) -> Options:
    return locals()


@app.command()
@with_options(colony_options)
def solve(
    settings: Options,
    file: Annotated[str, typer.Argument(help=FILE_HELP, show_default=False)],
    seconds: Annotated[
        float | None, option("Wall time, after compiling.", default="10 or more, until settled", panel=STOP)
    ] = None,
    iterations: Annotated[int | None, option("With a seed and --workers, this fixes the result.", panel=STOP)] = None,
    target: Annotated[float | None, option("A length that is short enough.", panel=STOP)] = None,
    open_path: Annotated[bool, option("Do not come back.", "--open", panel=PROBLEM)] = False,
    start: Annotated[str | None, option("The id of the first city.", panel=PROBLEM)] = None,
    end: Annotated[str | None, option("The id of the last city of an open path.", panel=PROBLEM)] = None,
    forbid: Edges = None,
    fix: Edges = None,
    colony: Annotated[str, option("focused, as, acs, antq, mmas, immas, gradient, or ils.")] = "focused",
    local_search: Annotated[str | None, option("none, 2opt, oropt, 3opt or lk.", default="the colony's")] = None,
    workers: Annotated[int | None, option("Threads of the focused colony.", default="every core")] = None,
    no_learning: Annotated[bool, option("The focused colony ignores its trails.", "--no-learning")] = False,
    candidates: Annotated[int | None, option("Nearest neighbours with trails.", default="20", panel=COLONY)] = None,
    initial_trail: Annotated[float | None, option("The level that trails start at.", panel=COLONY)] = None,
    engine: Annotated[EngineName | None, option("All give the same results.", panel=COLONY)] = None,
    walk: Annotated[bool, option("Ants go edge by edge, and --out logs every step.", "--walk")] = False,
    tour: Annotated[Path | None, option("Write the tour: .csv, or else TSPLIB.", dir_okay=False)] = None,
    plot: Plot = None,
    out: Out = None,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Find a short tour. Ctrl-C gives the best so far. The settings under "The colony" are not for focused or ils."""
    from scenarios.ants import solving
    from scenarios.ants.problem import inputs
    from scenarios.ants.result import check_writable, identity_of

    problem = inputs.read(file).where(
        closed=False if open_path else None, start=start, end=end, forbidden=_pairs(forbid), fixed=_pairs(fix)
    )
    if tour:
        check_writable(problem.ids, tour)
    for path in filter(None, (tour, plot)):
        if path.resolve() == Path(file).resolve():
            raise sim.InputError(f"{path} is the problem itself; write to another file")
    if tour:
        tour.parent.mkdir(parents=True, exist_ok=True)  # so that a bad place is refused now, and not after the search
    if out:
        sim.prepare_folder(out, "run", ["tour", "history", "trails", *["events"] * walk], identity_of(problem))
    settings |= {"seconds": seconds, "iterations": iterations, "target": target, "seed": seed}
    settings |= {"local_search": local_search, "workers": workers, "learning": False if no_learning else None}
    settings |= {"candidates": candidates, "initial_trail": initial_trail, "engine": engine}
    found = solving.solve(problem, colony, walk=walk, log=bool(walk and out), **settings)
    if tour:
        found.write(tour)
    if out:
        found.save(out)
    if plot:
        from scenarios.ants.plots import save_picture

        save_picture(found, plot)
    row = {"problem": problem.name, "cities": len(problem), "length": f"{found.length:,.12g}", "ants": found.tours}
    parts = [[row | {"seconds": f"{found.seconds:.2f}"}], f"Stopped: {REASONS[found.stopped]}."]
    if len(problem) <= MOST_PRINTED or not (tour or out):
        parts.append(f"Tour: {', '.join(map(str, found.tour))}")
    show(as_json, {**found.figures(), "tour": found.tour}, *parts)


@app.command()
def bridges(
    ratio: Annotated[float, option("How many times as long the long bridge is.")] = 2.0,
    ants: Annotated[int, option("Ants in the colony.")] = 40,
    trials: Annotated[int, option("Colonies, each starting with no trails.")] = 20,
    plot: Plot = None,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Let ants choose between two bridges to their food."""
    from analysis.plots.drawing import image_file
    from scenarios.ants.bridges import two_bridges
    from scenarios.ants.plots import plot_bridges

    shares = two_bridges(ratio, ants, trials=trials, seed=seed)
    last = shares.groupby("trial")["short"].last()
    if plot:
        with image_file(plot, 6.4, 4.8) as figure:
            plot_bridges(shares, ax=figure.subplots())
    wins, share = int((last > 0.5).sum()), last.mean()
    text = f"The short bridge won in {wins} of {trials} trials. At the end it had {share:.0%} of the traffic."
    show(as_json, {"ratio": ratio, "ants": ants, "trials": trials, "short_wins": wins, "short_share": share}, text)


def _pairs(texts: list[str] | None) -> list[list[str]]:
    return list(csv.reader(texts or [], skipinitialspace=True))
