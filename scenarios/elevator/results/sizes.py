"""What a sizing found, in the words of the command and of its page."""

from collections.abc import Mapping
from typing import Any

import sim

MEANINGS = {
    "up_peak_wait": "up-peak wait, to the doors",
    "lunch_wait": "lunch wait, to the doors",
    "up_peak_trip": "up-peak time to destination",
    "lunch_trip": "lunch time to destination",
}


def design_name(design: Mapping[Any, Any]) -> str:
    return "{cars} car{s} for {capacity} people at {speed:g} m/s".format(**design, s="s" * (design["cars"] > 1))


def choice(found: sim.Optimisation) -> str:
    if found.feasible:
        return f"The least that meets the limits is {design_name(found.best)}."
    return f"No design meets the limits. The nearest is {design_name(found.best)}."


def cautions(found: sim.Optimisation) -> list[str]:
    said = ["It is too near a limit to be sure that it meets it."] * (found.feasible and not found.facts["is_sure"])
    return said + ["The search was cut short, so a longer one may do better."] * (not found.settled)


def service_table(found: sim.Optimisation) -> list[dict[str, Any]]:
    return [
        {"seconds": MEANINGS[name], "mean": str(found.intervals[name]), "limit": limit}
        for name, (_, limit) in found.limits.items()
    ]
