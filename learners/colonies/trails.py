"""Pheromone on the edges of a sparse directed graph, and the rule by which an ant chooses among them.

Nothing here knows of tours. Nodes and edges are numbered from 0, and an ant's path is an array of edge numbers.
"""

from typing import NamedTuple

import numpy as np

from learners.colonies.kernels import Index, inlined, kernel, roll, signed

NO_EDGE = -1
FAINTEST = 1e-100  # evaporation stops here, so that a weight never underflows to that of a closed edge
SLACK = 8  # how many times its weight an edge's bound may be; ranking it at every crossing would double the time
AT_ONCE = 4
_OPENNESS = np.array([1.0, 0.0])  # a look-up, where a test would be a branch that cannot be predicted


class Trails(NamedTuple):
    """The edges out of `node` are `first[node]` up to `first[node + 1]`. Change them only with the kernels below."""

    first: np.ndarray
    tail: np.ndarray
    head: np.ndarray
    twin: np.ndarray  # the same edge the other way, which shares its level, or NO_EDGE
    level: np.ndarray  # τ
    appeal: np.ndarray  # η^β; no ant takes an edge whose appeal is 0
    weight: np.ndarray  # τ^α η^β
    bound: np.ndarray  # the weight when the edge was last ranked, which is never less than it is now
    ranked: np.ndarray  # each node's edges by falling bound, so that the heaviest is among the first few
    rank: np.ndarray  # where each edge is in `ranked`
    alpha: float


class Manner(NamedTuple):
    """How an ant chooses an edge, and what crossing it does to the trail."""

    greed: float  # q0: the chance that it takes the heaviest edge instead of drawing one
    wear: float  # ξ: the share of the way that crossing moves the level toward...
    rest: float  # τ0, plus...
    foresight: float  # γ times the highest level ahead


def new_trails(
    nodes: int, tail: np.ndarray, head: np.ndarray, appeal: np.ndarray, twin: np.ndarray | None = None, alpha: float = 1
) -> Trails:
    """Trails at level 1. The edges must be in order of `tail`, and keep their numbers."""
    tail, head, appeal = np.array(tail, np.int64), np.array(head, np.int64), np.array(appeal, float)
    if np.any(np.diff(tail) < 0):
        raise ValueError("the edges must be in order of their tails")
    twin = np.full(len(tail), NO_EDGE) if twin is None else np.array(twin, np.int64)
    first, numbers = np.searchsorted(tail, np.arange(nodes + 1)), np.arange(len(tail), dtype=Index)
    level, weight = np.ones(len(tail)), np.zeros(len(tail))
    trails = Trails(
        first, tail, head, twin, level, appeal, weight, weight.copy(), numbers, numbers.copy(), float(alpha)
    )
    rescale(trails, 1.0, 1.0, 1.0)
    return trails


@inlined
def choose(trails: Trails, node: int, barred: np.ndarray, greed: float, dice: np.ndarray) -> int:
    """An edge out of `node` to a node that is not `barred`, or NO_EDGE (equations 9.1 and 9.2).

    With probability `greed` it is the heaviest one. Otherwise it is drawn in proportion to weight.
    """
    start, stop = trails.first[Index(node)], trails.first[Index(node + 1)]
    chance = roll(dice)
    if chance < greed:
        return _heaviest(trails, start, stop, barred)
    chosen, weight = signed(NO_EDGE), 0.0
    for place in range(start, stop):
        weight += _open_weight(trails, Index(place), barred)
    weight *= (chance - greed) / (1 - greed)
    for place in range(start, stop):
        edge = trails.ranked[Index(place)]
        offered = _open_weight(trails, edge, barred)
        chosen, weight = signed(edge) if offered > 0 else chosen, weight - offered
        if weight < 0:
            break
    return chosen


@inlined
def cross(trails: Trails, edge: int, barred: np.ndarray, manner: Manner) -> None:
    """The local update, as an ant crosses `edge`: ACS's (9.6), or with foresight Ant-Q's."""
    if manner.wear > 0:
        ahead = 0.0
        if manner.foresight > 0:
            node = trails.head[edge]
            for onward in range(trails.first[node], trails.first[node + 1]):
                ahead = max(ahead, trails.level[onward] * _OPENNESS[Index(barred[trails.head[onward]])])
        wear_down(trails, edge, manner, ahead)


@inlined
def wear_down(trails: Trails, edge: int, manner: Manner, ahead: float) -> None:
    """That update, where `ahead` is the highest level that the ant can go on to."""
    level = trails.level[Index(edge)]
    set_level(trails, edge, max(level + manner.wear * (manner.rest + manner.foresight * ahead - level), FAINTEST))


@kernel
def deposit(trails: Trails, path: np.ndarray, keep: float, amount: float) -> None:
    """Make each level along `path` `keep * level + amount`. Steps that are NO_EDGE are passed over."""
    for step in range(len(path)):
        edge = path[step]
        if edge != NO_EDGE:
            set_level(trails, edge, keep * trails.level[edge] + amount)


@kernel
def rescale(trails: Trails, keep: float, lowest: float, highest: float) -> None:
    """Multiply every level by `keep`, and hold it between two bounds. With equal bounds it resets the trails."""
    for node in range(len(trails.first) - 1):
        start, stop = trails.first[node], trails.first[node + 1]
        for edge in range(start, stop):
            level = min(max(keep * trails.level[edge], lowest, FAINTEST), highest)
            trails.bound[edge] = _weigh(trails, Index(edge), level)
        for place in range(start + 1, stop):
            _rerank(trails, signed(trails.ranked[place]), start, place + 1)


@kernel
def set_appeal(trails: Trails, edge: int, appeal: float) -> None:
    """Change the appeal of an edge, one way only. An appeal of 0 closes it."""
    trails.appeal[edge] = appeal
    set_level(trails, edge, trails.level[edge])


@inlined
def set_level(trails: Trails, edge: int, level: float) -> None:
    """Set the level of an edge and of its twin."""
    for signed_way in (edge, trails.twin[Index(edge)]):
        if signed_way != NO_EDGE:
            way = Index(signed_way)
            weight = _weigh(trails, way, level)
            if (weight > trails.bound[way]) | (SLACK * weight < trails.bound[way]):
                trails.bound[way], node = weight, trails.tail[way]
                _rerank(trails, signed_way, trails.first[node], trails.first[node + 1])


@inlined
def _heaviest(trails: Trails, start: int, stop: int, barred: np.ndarray) -> int:
    chosen, weight = signed(NO_EDGE), 0.0
    if stop - start > AT_ONCE:  # it is nearly always one of the first few, but which one cannot be predicted
        for place in range(AT_ONCE):
            chosen, weight = _heavier(trails, trails.ranked[Index(start + place)], barred, chosen, weight)
        start += AT_ONCE
    while start < stop and trails.bound[trails.ranked[Index(start)]] > weight:
        chosen, weight = _heavier(trails, trails.ranked[Index(start)], barred, chosen, weight)
        start += 1
    return chosen


@inlined
def _heavier(trails: Trails, edge: int, barred: np.ndarray, chosen: int, weight: float) -> tuple[int, float]:
    offered = _open_weight(trails, edge, barred)
    return signed(edge) if offered > weight else chosen, max(offered, weight)


@inlined
def _open_weight(trails: Trails, edge: int, barred: np.ndarray) -> float:
    return trails.weight[edge] * _OPENNESS[Index(barred[Index(trails.head[edge])])]


@inlined
def _weigh(trails: Trails, edge: int, level: float) -> float:
    trails.level[edge], trails.weight[edge] = level, trails.appeal[edge] * level
    if trails.alpha != 1:  # as one expression, the slow power would be taken even when it is not used
        trails.weight[edge] = trails.appeal[edge] * max(trails.level[edge] ** trails.alpha, FAINTEST)
    return trails.weight[edge]


@inlined
def _rerank(trails: Trails, edge: int, start: int, stop: int) -> None:
    """Move `edge` to its place among `ranked[start:stop]`, where the others are in order."""
    ranked, bound = trails.ranked, trails.bound
    place = signed(trails.rank[edge])
    while place > start and bound[ranked[place - 1]] < bound[edge]:
        ranked[place] = ranked[place - 1]
        trails.rank[ranked[place]] = place
        place -= 1
    while place + 1 < stop and bound[ranked[place + 1]] > bound[edge]:
        ranked[place] = ranked[place + 1]
        trails.rank[ranked[place]] = place
        place += 1
    ranked[place], trails.rank[edge] = edge, place
