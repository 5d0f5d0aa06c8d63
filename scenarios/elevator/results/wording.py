"""What to call a controller, and a replication."""

from pathlib import Path
from typing import Any

SATURATED = "saturated: the queues outgrow the cars, so the waits depend on how long the traffic lasts"
CONTROLLERS = {
    "collective": "Every car serves the calls in its direction, and reverses at the furthest.",
    "nearest": "Each call goes to the closest car.",
    "sector": "Each car owns a fixed range of floors.",
    "dlb": "Dynamic load balancing: the calls are divided evenly into ranges of floors, one for each car.",
    "lqf": "Longest queue first: empty cars rise to the calls that have waited longest.",
    "huff": "Highest unanswered floor first: empty cars rise to the highest calls.",
    "eta": "Estimated time of arrival: each call goes to the car that would reach it first.",
    "fim": "Finite intervisit minimisation: it searches for the plan with the least squared waits of those who called.",
    "esa": "Empty the system: it searches for the quickest way to clear the building, and sees the true queues.",
    "best-untrained": "Sojourn's look-ahead controller, before any training.",
    "best": "Sojourn's look-ahead controller, which prices each plan with weights that it learned.",
    "destination": "Destination dispatch: passengers key in their floor, and are each given a car.",
    "best-destination": "Destination dispatch, with weights that it learned.",
}


def about_controller(name: str, is_trained: bool) -> str:
    if is_trained or "/" in name:
        return "A controller that was trained, and saved in this folder: " + Path(name).as_posix()
    return CONTROLLERS.get(name.lower(), "A controller of your own.")


def replication_noun(traffic: Any, hours: Any = 1) -> str:
    """From the traffic, or from a folder's record of it, by the names of its fields."""
    nouns = {"periods": "day", "profile": "hour", "incoming": "hour"}
    return next((noun for field, noun in nouns.items() if field in str(traffic)[:40] and hours == 1), "replication")
