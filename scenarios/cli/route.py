"""`sojourn route`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import sim
from scenarios.cli.terminal import AsJson, Options, Out, Plot, Seed, option, show, with_options
from scenarios.cli.tsp import COLONY, MOST_PRINTED, REASONS, STOP, colony_options

if TYPE_CHECKING:
    from scenarios.routes.result import Route

app = typer.Typer(help="Find routes round obstacles with ant colonies.")

FILE_HELP = "An edge list (from, to, length), a grid map, points (id, x, y), or a generated network such as maze:900."
WHERE, NETWORK = "Where to go", "The network"


@app.callback(help=app.info.help)
def _group() -> None:
    """Keeps `solve` a subcommand."""


@app.command()
@with_options(colony_options)
def solve(
    settings: Options,
    file: Annotated[str, typer.Argument(help=FILE_HELP, show_default=False)],
    start: Annotated[str | None, option("A node's id, or a map's cell as x,y.", "--from", panel=WHERE)] = None,
    goal: Annotated[str | None, option("Leave it out for a round trip.", "--to", panel=WHERE)] = None,
    stops: Annotated[list[str] | None, option("A node to call at. Repeat it for more.", "--stop", panel=WHERE)] = None,
    in_order: Annotated[bool, option("Keep the stops in the order given.", "--in-order", panel=WHERE)] = False,
    one_way: Annotated[bool, option("Each road leads only from `from` to `to`.", "--one-way", panel=NETWORK)] = False,
    length: Annotated[str | None, option("The column of lengths.", panel=NETWORK, metavar="COLUMN")] = None,
    match_case: Annotated[bool, option("Mill and MILL are two nodes.", "--match-case", panel=NETWORK)] = False,
    points: Annotated[Path | None, option("Coordinates (id, x, y), for the picture.", panel=NETWORK)] = None,
    obstacles: Annotated[Path | None, option("Corners (obstacle, x, y) among FILE's points.", panel=NETWORK)] = None,
    no_diagonals: Annotated[bool, option("Four moves on a map, not eight.", "--no-diagonals", panel=NETWORK)] = False,
    close: Annotated[
        list[str] | None,
        option("Close a road or a node: at a time, or once settled.", panel=NETWORK, metavar="A,B[@TIME]"),
    ] = None,
    reopen: Annotated[list[str] | None, option("Open it again.", "--open", panel=NETWORK, metavar="A,B[@TIME]")] = None,
    seconds: Annotated[float | None, option("At most, after compiling or a change.", panel=STOP, default="120")] = None,
    iterations: Annotated[int | None, option("At most, after the start or a change.", panel=STOP)] = None,
    patience: Annotated[int | None, option("Iterations with no news.", panel=STOP, default="the colony's")] = None,
    colony: Annotated[str, option("scouts, as, acs, antq, mmas, immas or gradient.", panel=COLONY)] = "scouts",
    plot: Plot = None,
    out: Out = None,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Find a short route, and show Dijkstra's length beside it. Ctrl-C gives the best so far."""
    from scenarios.routes import result, solving
    from scenarios.routes.problem import inputs
    from scenarios.routes.problem.closures import Close, Open, parse_change
    from scenarios.routes.problem.network import name_of

    kind: dict[str, Any] = {"length": length, "points": points, "obstacles": obstacles, "match_case": match_case}
    network = inputs.read(file, one_way=one_way, diagonals=not no_diagonals, **kind)
    if start is None and network.start is None:
        raise sim.InputError("give the start with --from")
    if goal is None and network.goal is None and not stops:
        raise sim.InputError("give the goal with --to, or the stops of a round trip with --stop")
    changes = [parse_change(Close, text, network) for text in close or ()]
    changes += [parse_change(Open, text, network) for text in reopen or ()]
    if out:
        sim.prepare_folder(out, "route", result.FRAMES, result.identity_of(network))
    settings |= {"seconds": seconds, "iterations": iterations, "patience": patience}
    settings |= {"stops": stops or (), "in_order": in_order, "changes": changes, "colony": colony, "seed": seed}
    route = solving.solve(network, start, goal, **settings)
    if out:
        route.save(out)
    if plot:
        from scenarios.routes.plots import save_picture

        save_picture(route, plot)
    work = f"{route.steps:,} steps on {route.network.roads:,} roads, in {route.seconds:.2f} s"
    lines = [f"Stopped: {REASONS[route.stopped]} ({work})."]
    if route.stops:
        lines.append(f"Stops: {' > '.join(map(name_of, route.stops))}")
    if not out or len(route.path) <= MOST_PRINTED:
        lines.append(f"Path: {' > '.join(map(name_of, route.path))}")
    show(as_json, _json(route), [_row(stage.figures()) for stage in route.stages], *lines)


def _json(route: "Route") -> dict[str, Any]:
    content = {**route.figures(), "path": route.path, "stops": route.stops}
    if route.network.points is not None:
        content["points"] = route.network.points[route.stages[-1].nodes].tolist()
    return content | {"stages": [stage.figures() | {"path": stage.path} for stage in route.stages]}


def _row(stage: dict[str, Any]) -> dict[str, str]:
    length, dijkstra = ("none" if stage[name] is None else f"{stage[name]:,.10g}" for name in ("length", "dijkstra"))
    over = "" if stage["percent_over"] is None else f"{stage['percent_over']:.2f}%"
    return {
        "after": stage["after"],
        "time": f"{stage['time']:,.6g}",
        "length": length,
        "Dijkstra": dijkstra,
        "over": over,
    }
