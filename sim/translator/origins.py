"""Whose code a function or a class is, which decides how it is compiled."""

import enum


class Origin(enum.IntEnum):
    """Each is trusted further than the one before."""

    USER = enum.auto()  # scenarios, learners and libraries too
    SIMPY = enum.auto()
    SOJOURN = enum.auto()
    COMPILER = enum.auto()
    RUNTIME = enum.auto()


_PREFIXES = {
    "sim.translator.runtime.": Origin.RUNTIME,
    "sim.translator.": Origin.COMPILER,
    "sim.": Origin.SOJOURN,
    "simpy.": Origin.SIMPY,
}


def origin_of(module: object) -> Origin:
    """`module` is a module's name."""
    return next((origin for prefix, origin in _PREFIXES.items() if str(module).startswith(prefix)), Origin.USER)
