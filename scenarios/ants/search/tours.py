"""A tour that is edited in place.

Each city knows its two neighbours, which is all that a search reads, and no reversal changes that. The order of the
cities is kept only to tell whether a move leaves one cycle, and is rewritten only for moves that are made.
"""

from typing import NamedTuple

import numpy as np

from learners.colonies.kernels import Index, inlined, kernel, signed

FIXED = -np.inf  # the cost of an edge that must stay: removing it would lose more than any move gains


class Links(NamedTuple):
    """For each city, its two neighbours and the cost of the edge to each. If directed, column 0 is the one before."""

    neighbour: np.ndarray
    cost: np.ndarray


class Tour(NamedTuple):
    links: Links
    order: np.ndarray
    place: np.ndarray  # of each city in `order`


class Splice(NamedTuple):
    """Room to work out a new order, after the links of some cities have changed."""

    marks: np.ndarray  # the places of those cities
    mark_of: np.ndarray  # for each of them, where it is in `marks`
    starts: np.ndarray  # each piece of the new order, as its first place in the old one...
    sizes: np.ndarray  # ...and its number of cities, negative if it is reversed
    buffer: np.ndarray


def new_links(cities: int) -> Links:
    return Links(np.zeros((cities, 2), Index), np.zeros((cities, 2)))


def new_tour(cities: int) -> Tour:
    return Tour(new_links(cities), np.zeros(cities, Index), np.zeros(cities, Index))


def new_splice(cities: int) -> Splice:
    marks, mark_of, starts, sizes = np.zeros((4, cities), np.int32)
    return Splice(marks, mark_of, starts, sizes, np.zeros(cities, Index))


def copy_tour(source: Tour, into: Tour) -> None:
    for original, copy in zip((*source.links, *source[1:]), (*into.links, *into[1:]), strict=True):
        copy[:] = original


def copy_of(tour: Tour) -> Tour:
    return Tour(Links(tour.links.neighbour.copy(), tour.links.cost.copy()), tour.order.copy(), tour.place.copy())


@inlined
def copy_links(source: Links, into: Links, city: int) -> None:
    for side in range(2):
        into.neighbour[city, side], into.cost[city, side] = source.neighbour[city, side], source.cost[city, side]


@kernel
def adopt(tour: Tour, links: Links, cities: np.ndarray, count: int, splice: Splice, write: bool) -> bool:
    """As `reorder`, and the tour takes those cities' links too."""
    whole = reorder(tour, links.neighbour, cities, count, splice, write)
    for index in range(count if whole and write else 0):
        copy_links(links, tour.links, signed(cities[index]))
    return whole


@kernel
def reorder(tour: Tour, neighbour: np.ndarray, cities: np.ndarray, count: int, splice: Splice, write: bool) -> bool:
    """Whether one cycle is left if the first `count` of `cities` take their links from `neighbour`.

    If so, and `write` is set, the tour gets that order. The longest stretch with no change stays where it is.
    """
    order, place, size = tour.order, tour.place, len(tour.order)
    marks, mark_of = splice.marks, splice.mark_of
    sort_places(tour, cities, count, splice)
    first, longest = 0, marks[0] + size - marks[count - 1]
    for index in range(1, count):
        if marks[index] - marks[index - 1] > longest:
            first, longest = index, marks[index] - marks[index - 1]
    index, pieces = first, 0
    previous = order[marks[first] - 1] if longest > 1 else neighbour[order[marks[first]], 0]
    while pieces == 0 or index != first:
        here = signed(marks[index])
        city = order[here]
        onward = neighbour[city, 1] if neighbour[city, 0] == previous else neighbour[city, 0]
        splice.starts[pieces], splice.sizes[pieces] = here, 1
        if mark_of[onward] < count and marks[mark_of[onward]] == place[onward]:
            index, previous = mark_of[onward], city
        else:
            way = -1 if order[here - 1] == onward else 1
            index = _wrapped(index + way, count)
            previous = order[_wrapped(marks[index] - way, size)]
            if index != first:
                splice.sizes[pieces] = way * _wrapped(way * (marks[index] - here), size)
        pieces += 1
    if write and pieces == count:
        _rewrite(tour, splice, count)
    return pieces == count


@inlined
def sort_places(tour: Tour, cities: np.ndarray, count: int, splice: Splice) -> None:
    """Make the first `count` of `cities` the splice's marks."""
    for index in range(count):
        splice.marks[index] = tour.place[cities[index]]
    _sort(splice.marks, count)
    for index in range(count):
        splice.mark_of[tour.order[splice.marks[index]]] = index


@inlined
def _rewrite(tour: Tour, splice: Splice, pieces: int) -> None:
    size, moved = len(tour.order), 0
    for piece in range(pieces):
        here, way = signed(splice.starts[piece]), 1 if splice.sizes[piece] > 0 else -1
        left = way * splice.sizes[piece]
        while left:  # at most twice: up to the end of the array, and on from its other end
            run = min(left, size - here if way > 0 else here + 1)
            for step in range(run):
                splice.buffer[Index(moved + step)] = tour.order[Index(here + way * step)]
            here, left, moved = _wrapped(here + way * run, size), left - run, moved + run
    here = signed(splice.starts[0])
    for step in range(moved):
        place = Index(here + step if here + step < size else here + step - size)
        tour.order[place], tour.place[splice.buffer[step]] = splice.buffer[step], place


@inlined
def _wrapped(index: int, size: int) -> int:
    return index + size if index < 0 else index - size if index >= size else index


@inlined
def _sort(values: np.ndarray, count: int) -> None:
    """Shell's sort: there are nearly always a few values, and now and then thousands."""
    gap = count
    while gap > 1:
        gap = 1 if gap < 24 else gap // 3 | 1
        for index in range(gap, count):
            value, hole = values[index], index
            while hole >= gap and values[hole - gap] > value:
                values[hole] = values[hole - gap]
                hole -= gap
            values[hole] = value
