"""Ant colonies and the travelling salesman (Jain, chapter 9). Each name is imported when it is first used."""

import importlib
from typing import Any

_HOMES = {
    "Problem": "problem",
    "Solution": "solution",
    "generate": "generated",
    "plot_convergence": "views",
    "plot_tour": "views",
    "plot_trails": "views",
    "read": "inputs",
    "read_tour": "tsplib",
    "solve": "solving",
    "two_bridges": "bridges",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
