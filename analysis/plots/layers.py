"""Lay a graph out in layers, so that most of its traffic runs one way (Sugiyama, Tagawa & Toda, 1981)."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from statistics import fmean

SWEEPS = 4

Edge = tuple[Hashable, Hashable]


def ranks_of(nodes: Iterable[Hashable], edges: Sequence[Edge]) -> dict[Hashable, int]:
    """The longest path to each node. `edges` come heaviest first, and any that would close a loop is passed over."""
    ranks, onward = dict.fromkeys(nodes, 0), defaultdict[Hashable, set[Hashable]](set)
    forward: list[Edge] = []
    for source, target in edges:
        if source != target and source not in onward[target]:
            forward.append((source, target))
            for node in ranks:
                if node == source or source in onward[node]:
                    onward[node] |= {target, *onward[target]}
    for source, target in sorted(forward, key=lambda edge: -len(onward[edge[0]])):
        ranks[target] = max(ranks[target], ranks[source] + 1)
    return ranks


def layers_of(ranks: Mapping[Hashable, int], edges: Sequence[Edge]) -> list[list[Hashable]]:
    """Each rank's nodes, in an order that has few crossings: each moves to the mean place of its neighbours."""
    layers = [[node for node in ranks if ranks[node] == rank] for rank in range(max(ranks.values()) + 1)]
    places = {node: place - len(layer) / 2 for layer in layers for place, node in enumerate(layer)}
    neighbours = defaultdict(list)
    for source, target in edges:
        neighbours[source].append(target)
        neighbours[target].append(source)
    for way in (1, -1) * SWEEPS + (1,):
        for layer in layers[::way]:
            for node in layer:
                behind = [places[other] for other in neighbours[node] if (ranks[node] - ranks[other]) * way > 0]
                places[node] = fmean(behind) if behind else places[node]
            layer.sort(key=places.__getitem__)
            places |= {node: place - len(layer) / 2 for place, node in enumerate(layer)}
    return layers
