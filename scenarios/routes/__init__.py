"""Ants that find routes round obstacles (Jain, chapter 11). Each name is imported when it is first used."""

import importlib
from typing import Any

_HOMES = {
    "Close": "closures",
    "Network": "network",
    "Open": "closures",
    "Route": "route",
    "Search": "search",
    "among_obstacles": "geometry",
    "from_map": "maps",
    "generate": "generated",
    "plot_convergence": "views",
    "plot_route": "views",
    "read": "inputs",
    "solve": "solving",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
