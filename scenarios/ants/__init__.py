"""Ant colonies and the travelling salesman (Jain, chapter 9). Each name is imported when it is first used."""

from scenarios.exports import lazy_exports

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
__all__, __getattr__ = lazy_exports(__name__, _HOMES)
