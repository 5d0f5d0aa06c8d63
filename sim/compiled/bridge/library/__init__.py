"""Mirrors for the classes of the standard library. They are known by name, so that none has to be imported."""

from sim.compiled.bridge.library import dates, files, identifiers, iterators, queues, sets
from sim.compiled.bridge.mirrors import BY_NAME


def register() -> None:
    for module in (dates, files, identifiers, iterators, queues, sets):
        BY_NAME.update(module.MIRRORS)
