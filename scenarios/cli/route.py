"""`sojourn route`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import sim
from scenarios.cli.terminal import AsJson, Out, Seed, print_json, print_table
from scenarios.cli.tsp import MOST_PRINTED, REASONS, Plot

if TYPE_CHECKING:
    from scenarios.routes.result import Route

app = typer.Typer(help="Find routes round obstacles with ant colonies.")

FILE_HELP = "An edge list (from, to, length), a grid map, points (id, x, y), or a generated network such as maze:900."
WHERE, NETWORK, STOP, COLONY = "Where to go", "The network", "When to stop", "The colony"


def _option(panel: str, text: str, *names: str, default: str | bool = False, **more: Any) -> Any:
    return typer.Option(*names, help=text, rich_help_panel=panel, show_default=default, **more)


@app.callback(help=app.info.help)
def _group() -> None:
    """Keeps `solve` a subcommand."""


@app.command()
def solve(
    file: Annotated[str, typer.Argument(help=FILE_HELP, show_default=False)],
    start: Annotated[str | None, _option(WHERE, "A node's id, or a map's cell as x,y.", "--from")] = None,
    goal: Annotated[str | None, _option(WHERE, "Leave it out for a round trip.", "--to")] = None,
    stops: Annotated[list[str] | None, _option(WHERE, "A node to call at. Repeat it for more.", "--stop")] = None,
    in_order: Annotated[bool, _option(WHERE, "Keep the stops in the order given.", "--in-order")] = False,
    one_way: Annotated[bool, _option(NETWORK, "Each road leads only from `from` to `to`.", "--one-way")] = False,
    length: Annotated[str | None, _option(NETWORK, "The column of lengths.", metavar="COLUMN")] = None,
    match_case: Annotated[bool, _option(NETWORK, "Mill and MILL are two nodes.", "--match-case")] = False,
    points: Annotated[Path | None, _option(NETWORK, "Coordinates (id, x, y), for the picture.")] = None,
    obstacles: Annotated[Path | None, _option(NETWORK, "Corners (obstacle, x, y) among FILE's points.")] = None,
    no_diagonals: Annotated[bool, _option(NETWORK, "Four moves on a map, not eight.", "--no-diagonals")] = False,
    close: Annotated[
        list[str] | None, _option(NETWORK, "Close a road or a node: at a time, or once settled.", metavar="A,B[@TIME]")
    ] = None,
    reopen: Annotated[list[str] | None, _option(NETWORK, "Open it again.", "--open", metavar="A,B[@TIME]")] = None,
    seconds: Annotated[float | None, _option(STOP, "At most, after compiling or a change.", default="120")] = None,
    iterations: Annotated[int | None, _option(STOP, "At most, after the start or a change.")] = None,
    patience: Annotated[int | None, _option(STOP, "Iterations with no news.", default="the colony's")] = None,
    colony: Annotated[str, _option(COLONY, "focused, as, acs, antq, mmas or immas.", default=True)] = "focused",
    ants: Annotated[int | None, _option(COLONY, "Ants in an iteration.")] = None,
    alpha: Annotated[float | None, _option(COLONY, "The exponent of the trail.")] = None,
    beta: Annotated[float | None, _option(COLONY, "The exponent of 1 / length; not for focused.")] = None,
    greed: Annotated[float | None, _option(COLONY, "q0: the chance of taking the best road.")] = None,
    evaporation: Annotated[float | None, _option(COLONY, "The share of a trail that is lost.")] = None,
    wear: Annotated[float | None, _option(COLONY, "The step of the local update; not for focused.")] = None,
    plot: Plot = None,
    out: Out = None,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Find a short route, and show Dijkstra's length beside it. Ctrl-C gives the best so far."""
    from scenarios.routes import solving
    from scenarios.routes.problem import inputs
    from scenarios.routes.problem.closures import Close, Open, parse_change

    kind: dict[str, Any] = {"length": length, "points": points, "obstacles": obstacles, "match_case": match_case}
    network = inputs.read(file, one_way=one_way, diagonals=not no_diagonals, **kind)
    if start is None and network.start is None:
        raise sim.InputError("give the start with --from")
    if goal is None and network.goal is None and not stops:
        raise sim.InputError("give the goal with --to, or the stops of a round trip with --stop")
    changes = [parse_change(Close, text, network) for text in close or ()]
    changes += [parse_change(Open, text, network) for text in reopen or ()]
    if out:
        sim.prepare_folder(out, "route", ["history"])
    if plot:
        plot.parent.mkdir(parents=True, exist_ok=True)  # so that a bad place is refused now, and not after the search
    settings: dict[str, Any] = {"seconds": seconds, "iterations": iterations, "patience": patience, "ants": ants}
    settings |= {"alpha": alpha, "beta": beta, "greed": greed, "evaporation": evaporation, "wear": wear}
    settings |= {"stops": stops or (), "in_order": in_order, "changes": changes, "colony": colony, "seed": seed}
    route = solving.solve(network, start, goal, **settings)
    if out:
        route.save(out)
    if plot:
        from scenarios.routes.plots import save_picture

        save_picture(route, plot)
    if as_json:
        print_json(_json(route))
    else:
        _print(route, whole_path=not out or len(route.path) <= MOST_PRINTED)


def _json(route: "Route") -> dict[str, Any]:
    content = {**route.figures(), "path": route.path, "stops": route.stops}
    if route.network.points is not None:
        content["points"] = route.network.points[route.stages[-1].nodes].tolist()
    return content | {"stages": [stage.figures() | {"path": stage.path} for stage in route.stages]}


def _print(route: "Route", whole_path: bool) -> None:
    from scenarios.routes.problem.network import name_of

    rows = []
    for stage in map(lambda stage: stage.figures(), route.stages):
        lengths = ["none" if stage[name] is None else f"{stage[name]:,.10g}" for name in ("length", "dijkstra")]
        over = "" if stage["percent_over"] is None else f"{stage['percent_over']:.2f}%"
        rows.append([stage["after"], f"{stage['time']:,.6g}", *lengths, over])
    work = f"{route.steps:,} steps on {route.network.roads:,} roads, in {route.seconds:.2f} s"
    print_table(["after", "time", "length", "Dijkstra", "over"], rows, f"Stopped: {REASONS[route.stopped]} ({work}).")
    if route.stops:
        print("Stops:", " > ".join(map(name_of, route.stops)))
    if whole_path:
        print("Path:", " > ".join(map(name_of, route.path)))
