"""A focused ant: it edits a good tour in one small region, and the edit is undone unless the tour is no longer."""

from typing import NamedTuple

import numpy as np

from learners.colonies.kernels import inlined, kernel, roll, signed
from learners.colonies.trails import NO_EDGE, Trails, choose
from scenarios.ants.search.local_search import Search, Stack, improve
from scenarios.ants.search.moves import Editor, exchange, pop
from scenarios.ants.search.tours import FIXED, Links, Tour, adopt, copy_links

CUTS = 4


class Kit(NamedTuple):
    """What a party of ants shares, as they go out one after another."""

    editor: Editor
    stack: Stack
    source: Links  # the tour as the ant found it
    barred: np.ndarray  # nothing is: this ant may cross its own path
    dice: np.ndarray


class Outing(NamedTuple):
    """A row for each ant."""

    starts: np.ndarray
    steps: np.ndarray  # the edges that it walks; with no columns, it leaps to random cities instead
    changes: np.ndarray  # in the tour's length, had its edit been kept; NaN if it was halted before it set out


@kernel
def forage(kit: Kit, search: Search, trails: Trails, outing: Outing) -> None:
    """Finish the search from any cities that are awake, and then send out the ants."""
    editor = kit.editor
    improve(editor, kit.stack, search, kit.source.neighbour)
    while editor.touched.size[0]:
        pop(editor.touched)
    for ant in range(len(outing.starts)):
        if search.halt[0]:
            break
        if _choose_cuts(kit, trails, outing.starts[ant], outing.steps[ant]):
            _double_bridge(editor, search)
            improve(editor, kit.stack, search, kit.source.neighbour)
        outing.changes[ant] = _keep_or_undo(editor, kit.source, search)


@inlined
def _choose_cuts(kit: Kit, trails: Trails, city: int, steps: np.ndarray) -> bool:
    """Walk by the trails, and mark a place to cut the tour at the start, at the end, and twice on the way."""
    tour, cuts, stride = kit.editor.tour, kit.editor.move.cuts, len(steps) // (CUTS - 1)
    for made in range(CUTS):
        if not _add_cut(tour, cuts, made, signed(tour.place[city])):
            return False
        for step in range(made * stride, min(made * stride + stride, len(steps))):
            steps[step] = choose(trails, city, kit.barred, 0.0, kit.dice)
            city = city if steps[step] == NO_EDGE else trails.head[steps[step]]
        if stride == 0:
            city = int(roll(kit.dice) * len(tour.order))
    return True


@inlined
def _add_cut(tour: Tour, cuts: np.ndarray, made: int, place: int) -> bool:
    """Keep `cuts` in order. If the edge after `place` is fixed or cut already, take the next one that is not."""
    for _ in range(len(tour.order)):
        city, onward = tour.order[place], place + 1 if place + 1 < len(tour.order) else 0
        free = tour.links.cost[city, signed(tour.links.neighbour[city, 1] == tour.order[onward])] != FIXED
        for cut in range(made):
            free &= cuts[cut] != place
        if free:
            while made and cuts[made - 1] > place:
                cuts[made] = cuts[made - 1]
                made -= 1
            cuts[made] = place
            return True
        place = onward
    return False


@inlined
def _double_bridge(editor: Editor, search: Search) -> None:
    """Exchange the first cut with the third, and the second with the fourth. No sequential move can undo that."""
    order, ends = editor.tour.order, editor.move.ends
    for edge in range(CUTS):
        place = signed(editor.move.cuts[edge // 2 + 2 * (edge % 2)])
        ends[2 * edge], ends[2 * edge + 1] = order[place + 1 if place + 1 < len(order) else 0], order[place]
    exchange(editor, search.costs, signed(CUTS), signed(2))


@inlined
def _keep_or_undo(editor: Editor, source: Links, search: Search) -> float:
    """Return the change in length. The time that this takes depends only on the cities that were touched."""
    links, touched, changed, change = editor.tour.links, editor.touched, signed(0), 0.0
    while touched.size[0]:
        city, differs = pop(touched), False
        for side in range(2):
            if not _has(source, city, side, links.neighbour[city, side], search.costs.directed):
                change, differs = change + links.cost[city, side] / 2, True
            if not _has(links, city, side, source.neighbour[city, side], search.costs.directed):
                change -= source.cost[city, side] / 2
        touched.cities[changed] = city
        changed += differs
    if change > search.tolerance:
        adopt(editor.tour, source, touched.cities, changed, editor.splice, changed > 0)
    else:
        for index in range(changed):
            copy_links(links, source, signed(touched.cities[index]))
    return change


@inlined
def _has(links: Links, city: int, side: int, other: int, directed: bool) -> bool:
    return links.neighbour[city, side] == other or (links.neighbour[city, 1 - side] == other and not directed)
