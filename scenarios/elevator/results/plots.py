"""Comparisons of controllers, as a table and as a picture."""

import math
from collections.abc import Mapping
from pathlib import Path

import analysis
import sim
from scenarios.elevator.results.saving import learning_curves
from scenarios.elevator.study import FIGURES, figures, tallies

IMAGE_FORMATS = ("png", "svg", "pdf")


def interval(runs: sim.Runs, figure: str) -> analysis.Interval:
    tally, factor = FIGURES[figure]
    return analysis.mean_interval(factor * tallies(runs, tally), tallies(runs, "passengers"))


def comparison_rows(results: Mapping[str, sim.Runs]) -> list[list[str]]:
    def cell(runs: sim.Runs, figure: str) -> str:
        digits = 1 if figure == "mean_squared_wait" else 2
        return " ± ".join(f"{part:.{digits}f}" for part in interval(runs, figure) if not math.isnan(part)) or "-"

    return [
        [name, f"{figures(runs)['passengers']:,}", *(cell(runs, figure) for figure in FIGURES)]
        for name, runs in results.items()
    ]


def image_format(path: Path) -> str:
    if path.suffix[1:].lower() not in IMAGE_FORMATS:
        raise sim.InputError(f"{path}: the name of a plot must end in .{', .'.join(IMAGE_FORMATS)}")
    return path.suffix[1:].lower()


def save_comparison(results: Mapping[str, sim.Runs], path: Path) -> None:
    """The squared waits, beside the learning curve of each controller that came from a training folder."""
    from matplotlib.figure import Figure

    curves = learning_curves(list(results))
    figure = Figure(figsize=(5.5 * (1 + len(curves)), 4), layout="constrained")
    *learning, fresh = figure.subplots(1, 1 + len(curves), squeeze=False)[0]
    label = "mean squared wait (s²)"
    for ax, (name, saved) in zip(learning, curves.items(), strict=True):
        curve = saved.reindex(columns=["hours", "squared_wait", "passengers"])
        analysis.plot_curve(curve.assign(mean=curve["squared_wait"] / curve["passengers"]), "mean", "hours", ax=ax)
        ax.set(xlabel="hours of training", ylabel=label, ylim=(0, None))
        ax.set_title(f"{name}, while exploring", parse_math=False)
    analysis.plot_comparison(
        {name: interval(runs, "mean_squared_wait") for name, runs in results.items()}, label, ax=fresh
    )
    fresh.set_title("On fresh traffic, with 95% intervals")
    with sim.atomic_write(path) as image:
        figure.savefig(image, format=image_format(path), dpi=130)
