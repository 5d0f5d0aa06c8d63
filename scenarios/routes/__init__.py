"""Ants that find routes round obstacles (Jain, chapter 11). Each name is imported when it is first used."""

from scenarios.exports import lazy_exports

_HOMES = {
    "Close": "problem.closures",
    "FEATURES": "colonies.stepwise",
    "Network": "problem.network",
    "Open": "problem.closures",
    "Route": "result",
    "Search": "model",
    "among_obstacles": "problem.geometry",
    "from_map": "problem.maps",
    "generate": "problem.generated",
    "plot_convergence": "plots",
    "plot_route": "plots",
    "read": "problem.inputs",
    "solve": "solving",
}
__all__, __getattr__ = lazy_exports(__name__, _HOMES)
