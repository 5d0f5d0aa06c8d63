"""Ants that find routes round obstacles (Jain, chapter 11). Each name is imported when it is first used."""

from scenarios.exports import lazy_exports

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
__all__, __getattr__ = lazy_exports(__name__, _HOMES)
