"""Ant colonies and the travelling salesman (Jain, chapter 9). Each name is imported when it is first used."""

from scenarios.exports import lazy_exports

_HOMES = {
    "FEATURES": "colonies.stepwise",
    "Problem": "problem.problem",
    "Solution": "result",
    "generate": "problem.generated",
    "plot_convergence": "plots",
    "plot_tour": "plots",
    "plot_trails": "plots",
    "read": "problem.inputs",
    "read_tour": "problem.tsplib",
    "solve": "solving",
    "two_bridges": "bridges",
}
__all__, __getattr__ = lazy_exports(__name__, _HOMES)
