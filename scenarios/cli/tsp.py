"""`sojourn tsp`."""

import csv
from pathlib import Path
from typing import Annotated, Any

import typer

import sim
from scenarios.cli.terminal import AsJson, Engine, Out, Seed, print_json, print_table

app = typer.Typer(help="Solve travelling-salesman problems with ant colonies.")

IMAGE_SUFFIXES = (".png", ".svg", ".pdf", ".jpg", ".jpeg")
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


def _option(panel: str, text: str, default: str | bool = False, **more: Any) -> Any:
    return typer.Option(help=text, rich_help_panel=panel, show_default=default, **more)


def _image(path: Path | None) -> Path | None:
    if path and path.suffix.lower() not in IMAGE_SUFFIXES:
        raise sim.InputError(f"{path}: the name of a plot must end in {', '.join(IMAGE_SUFFIXES)}")
    return path


Plot = Annotated[Path | None, typer.Option(dir_okay=False, callback=_image, help="Draw it in this image file.")]
Edges = Annotated[list[str] | None, _option("The problem", "An edge, as two ids. Repeat it for more.", metavar="A,B")]
STOP, PROBLEM, CLASSIC = "When to stop", "The problem", "Jain's colonies"


@app.command()
def solve(
    file: Annotated[str, typer.Argument(help=FILE_HELP, show_default=False)],
    seconds: Annotated[float | None, _option(STOP, "Wall time, after compiling.", "10 or more, until settled")] = None,
    iterations: Annotated[int | None, _option(STOP, "With a seed and --workers, this fixes the result.")] = None,
    target: Annotated[float | None, _option(STOP, "A length that is short enough.")] = None,
    open_path: Annotated[bool, typer.Option("--open", help="Do not come back.", rich_help_panel=PROBLEM)] = False,
    start: Annotated[str | None, _option(PROBLEM, "The id of the first city.")] = None,
    end: Annotated[str | None, _option(PROBLEM, "The id of the last city of an open path.")] = None,
    forbid: Edges = None,
    fix: Edges = None,
    colony: Annotated[str, typer.Option(help="focused, as, acs, antq, mmas, immas, or ils for no ants.")] = "focused",
    local_search: Annotated[str | None, _option("Options", "none, 2opt, oropt, 3opt or lk.", "the colony's")] = None,
    workers: Annotated[int | None, _option("Options", "Threads of the focused colony.", "every core")] = None,
    no_learning: Annotated[bool, typer.Option("--no-learning", help="Keep the focused colony's trails level.")] = False,
    ants: Annotated[int | None, _option(CLASSIC, "Ants in an iteration.")] = None,
    candidates: Annotated[int | None, _option(CLASSIC, "Nearest neighbours with trails.", "20")] = None,
    alpha: Annotated[float | None, _option(CLASSIC, "The exponent of the trail.")] = None,
    beta: Annotated[float | None, _option(CLASSIC, "The exponent of 1 / distance.")] = None,
    greed: Annotated[float | None, _option(CLASSIC, "q0: the chance of taking the best edge.")] = None,
    evaporation: Annotated[float | None, _option(CLASSIC, "The share of a trail that is lost.")] = None,
    wear: Annotated[float | None, _option(CLASSIC, "The step of the local update.")] = None,
    initial_trail: Annotated[float | None, _option(CLASSIC, "The level that trails start at.")] = None,
    engine: Annotated[Engine | None, _option(CLASSIC, "Both give the same results.", case_sensitive=False)] = None,
    walk: Annotated[bool, typer.Option("--walk", help="Ants go edge by edge, and --out logs every step.")] = False,
    tour: Annotated[Path | None, typer.Option(dir_okay=False, help="Write the tour: .csv, or else TSPLIB.")] = None,
    plot: Plot = None,
    out: Out = None,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Find a short tour. Ctrl-C gives the best so far."""
    from scenarios.ants import result as solution
    from scenarios.ants import solving
    from scenarios.ants.problem import inputs

    problem = inputs.read(file).where(
        closed=False if open_path else None, start=start, end=end, forbidden=_pairs(forbid), fixed=_pairs(fix)
    )
    if tour:
        solution.check_writable(problem.ids, tour)
    for path in filter(None, (tour, plot)):
        if path.resolve() == Path(file).resolve():
            raise sim.InputError(f"{path} is the problem itself; write to another file")
    for folder in filter(None, (tour and tour.parent, plot and plot.parent, out)):
        folder.mkdir(parents=True, exist_ok=True)  # so that a bad place is refused now, and not after the search
    settings: dict[str, Any] = {"seconds": seconds, "iterations": iterations, "target": target, "seed": seed}
    settings |= {"local_search": local_search, "workers": workers, "learning": False if no_learning else None}
    settings |= {"ants": ants, "candidates": candidates, "alpha": alpha, "beta": beta, "greed": greed, "wear": wear}
    settings |= {"evaporation": evaporation, "initial_trail": initial_trail, "engine": engine and engine.value}
    found = solving.solve(problem, colony, walk=walk, log=bool(walk and out), **settings)
    if tour:
        found.write(tour)
    if out:
        found.save(out)
    if plot:
        from scenarios.ants import plots as views

        views.save_solution(found, plot)
    if as_json:
        print_json({**found.figures(), "tour": found.tour})
        return
    row = [problem.name, f"{len(problem):,}", f"{found.length:,.12g}", f"{found.tours:,}", f"{found.seconds:.2f}"]
    print_table(["problem", "cities", "length", "ants", "seconds"], [row], f"Stopped: {REASONS[found.stopped]}.")
    if len(problem) <= MOST_PRINTED or not (tour or out):
        print("Tour:", ", ".join(map(str, found.tour)))


@app.command()
def bridges(
    ratio: Annotated[float, typer.Option(help="How many times as long the long bridge is.")] = 2.0,
    ants: Annotated[int, typer.Option(help="Ants in the colony.")] = 40,
    trials: Annotated[int, typer.Option(help="Colonies, each starting with no trails.")] = 20,
    plot: Plot = None,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Let ants choose between two bridges to their food."""
    from scenarios.ants import plots as views
    from scenarios.ants.bridges import two_bridges

    shares = two_bridges(ratio, ants, trials=trials, seed=seed)
    last = shares.groupby("trial")["short"].last()
    if plot:
        from matplotlib.figure import Figure

        views.save_figure(views.plot_bridges(shares, ax=Figure(layout="constrained").subplots()).figure, plot)
    wins = int((last > 0.5).sum())
    if as_json:
        print_json({"ratio": ratio, "ants": ants, "trials": trials, "short_wins": wins, "short_share": last.mean()})
    else:
        print(f"The short bridge won in {wins} of {trials} trials. At the end it had {last.mean():.0%} of the traffic.")


def _pairs(texts: list[str] | None) -> list[list[str]]:
    return list(csv.reader(texts or [], skipinitialspace=True))
