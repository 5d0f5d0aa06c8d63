"""Take from another tour each separate change that is for the better (partition crossover)."""

from itertools import pairwise

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from learners.colonies.kernels import Index
from scenarios.ants.search.moves import Editor
from scenarios.ants.search.tours import Links, Tour, adopt, copy_of, copy_tour

PAIRINGS = 3
LARGEST_PAIR = 400  # cities; trying larger pairs costs more than it finds


def combine(editor: Editor, other: Tour, directed: bool) -> None:
    """Leave the editor's tour no longer than it was, and no longer than the `other`."""
    if _absorb(editor, other.links, directed) > 0:  # parts that stand alone in one tour may not in the other
        mine = copy_of(editor.tour)
        copy_tour(other, editor.tour)
        _absorb(editor, mine.links, directed)


def _absorb(editor: Editor, other: Links, directed: bool) -> float:
    """Take the parts that gain, and return what all the others together would."""
    mine = editor.tour.links
    cities, part_of, savings = _differences(mine, other, directed)
    gains = savings.tolist()
    order = np.argsort(part_of, kind="stable")
    bounds = np.searchsorted(part_of[order], np.arange(len(gains) + 1))
    members = cities[order].astype(Index)
    parts = {part: members[bounds[part] : bounds[part + 1]] for part in range(len(gains))}

    def settle(*group: int) -> None:
        """If these parts stand alone, give the tour the better side of them."""
        together = np.concatenate([parts[part] for part in group])
        better = sum(map(gains.__getitem__, group)) > 0
        if adopt(editor.tour, other, together, len(together), editor.splice, better):
            for part in group:
                gains[part] *= not better
                del parts[part]

    for part in list(parts):
        settle(part)
    for _ in range(PAIRINGS):  # the two halves of a double bridge come one after the other along the tour
        unsettled = np.isin(part_of, list(parts))
        along = part_of[unsettled][np.argsort(editor.tour.place[cities[unsettled]])].tolist()
        before = len(parts)
        for a, b in dict.fromkeys((min(pair), max(pair)) for pair in pairwise(along)):
            if a in parts and b in parts and a != b and len(parts[a]) + len(parts[b]) <= LARGEST_PAIR:
                settle(a, b)
        if len(parts) == before:
            break
        for part in list(parts):
            settle(part)
    if parts:
        settle(*parts)
    return float(sum(gains))


def _differences(mine: Links, other: Links, directed: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The cities whose links differ; the connected part that each is in; and what the other tour saves on each part."""
    cities = np.flatnonzero(_unshared(mine.neighbour, other.neighbour, directed).any(axis=1))
    if not len(cities):
        return cities, cities, np.zeros(0)
    tails, heads, savings = [], [], np.zeros(len(cities))
    for links, against, sign in ((mine, other, 1), (other, mine, -1)):
        unshared = _unshared(links.neighbour[cities], against.neighbour[cities], directed)
        tails.append(np.nonzero(unshared)[0])
        heads.append(np.searchsorted(cities, links.neighbour[cities][unshared]))
        savings += sign * np.where(unshared, links.cost[cities], 0).sum(axis=1)
    edges = np.concatenate(tails), np.concatenate(heads)
    count, part_of = connected_components(coo_array((np.ones(len(edges[0])), edges), (len(cities),) * 2), False)
    return cities, part_of, np.bincount(part_of, savings, count)


def _unshared(neighbour: np.ndarray, others: np.ndarray, directed: bool) -> np.ndarray:
    return (neighbour != others) if directed else (neighbour != others[:, :1]) & (neighbour != others[:, 1:])
