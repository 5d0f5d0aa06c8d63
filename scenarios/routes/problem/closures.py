"""Roads that close and open."""

import math
import numbers
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

import sim
from learners.colonies.trails import NO_EDGE
from scenarios.routes.problem.network import Network, Node, name_of

SEPARATORS = ",->"


@dataclass(frozen=True)
class Change:
    """To the road from `node` to `other`, or with no `other` to every road at `node`.

    It happens at the simulated time `at`, or else once the colony has settled after the untimed changes before it.
    """

    node: Node
    other: Node | None = None
    at: float | None = None
    verb: ClassVar[str]

    def __post_init__(self) -> None:
        if self.at is not None and not (isinstance(self.at, numbers.Real) and 0 <= self.at < math.inf):
            raise sim.InputError(f"cannot {self} at time {self.at!r}: it must be a finite number, at least 0")

    def __str__(self) -> str:
        return f"{self.verb} {'-'.join(name_of(end) for end in (self.node, self.other) if end is not None)}"

    def edges(self, network: Network) -> tuple[int, ...]:
        """Both ways, unless the network is all one-way roads."""
        node = network.number(self.node)
        if self.other is None:
            leaving = np.arange(network.first[node], network.first[node + 1])
            return tuple(sorted(np.r_[leaving, network.twin[leaving]].tolist()))
        edge = network.edge(node, network.number(self.other))
        if edge == NO_EDGE or (network.one_way and network.length[edge] == math.inf):
            raise sim.InputError(f"cannot {self}: there is no road from {name_of(self.node)} to {name_of(self.other)}")
        return (edge,) if network.one_way else tuple(sorted([edge, int(network.twin[edge])]))


class Close(Change):
    """Close the road from `node` to `other`, or every road at `node`: `at` a time, or once the colony has settled."""

    verb = "close"


class Open(Change):
    """It undoes a `Close` of the same road or node."""

    verb = "open"


def parse_change(kind: type[Change], text: str, network: Network) -> Change:
    """From `A,B`, `A-B` or `A`, and perhaps `@TIME`. Names may hold those marks, so the network's nodes decide."""
    place, _, time = text.rpartition("@")
    if _readings(text, network) or not place:
        place, time = text, ""
    readings = _readings(place, network)
    if len(readings) != 1:
        fault = "it can be read in several ways" if readings else "it is not a known node, or two with ',' between"
        raise sim.InputError(f"cannot {kind.verb} {place!r}: {fault}")
    node, other = [*readings[0], None][:2]
    try:
        return kind(node, other, float(time) if time else None)
    except ValueError:
        raise sim.InputError(f"cannot {kind.verb} {place} at time {time!r}: it must be a number, at least 0") from None


def _readings(text: str, network: Network) -> list[list[Node]]:
    cuts = [(text[:place], text[place + 1 :]) for place, mark in enumerate(text) if mark in SEPARATORS]
    found = [[network.find(name) for name in names] for names in [(text,), *cuts]]
    return [[network.ids[end] for end in ends if end is not None] for ends in found if None not in ends]
