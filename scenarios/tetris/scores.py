"""The figures of some games, in words."""

import math
from collections.abc import Mapping
from typing import Any

import sim


def score_row(figures: Mapping[str, Any]) -> dict[str, Any]:
    mean = sim.Interval(figures["mean_lines"], figures["half_width"] or math.nan)
    counts = {"board": figures["board"], "games": figures["games"], "capped": figures["capped_games"]}
    shown = f"at least {mean.mean:,.1f}" if figures["capped"] else str(mean)
    return counts | {"mean lines": shown, "pieces": figures["pieces"]}


def score_note(figures: Mapping[str, Any]) -> str:
    if not figures["capped"]:
        return "Every game was played to its end." + " The interval is 95%." * bool(figures["half_width"])
    causes = [f"at {figures['max_lines']:,} lines"] if figures["max_lines"] else []
    cause = " or ".join(causes + ["by Ctrl-C"] * figures["interrupted"])
    note = (
        f"{figures['capped_games']:,} of {figures['games']:,} games were capped {cause}, so the mean is a lower bound."
    )
    if figures["lines_per_loss"] is None:
        return note + " None was lost."
    return note + f" There were {figures['lines_per_loss']:,.0f} lines for each game lost."
