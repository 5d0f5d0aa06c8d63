"""A party of focused ants with a tour of its own: the work of one thread."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from learners.colonies.kernels import new_dice
from learners.colonies.trails import NO_EDGE, Manner, Trails
from scenarios.ants.colonies.construction import Ground, build_tour, new_ant, new_ground, trace
from scenarios.ants.colonies.focused_ant import CUTS, Kit, Outing, forage
from scenarios.ants.problem.circuit import Circuit
from scenarios.ants.problem.distances import NO_CITY, measure
from scenarios.ants.search.candidates import Candidates
from scenarios.ants.search.crossover import combine
from scenarios.ants.search.local_search import Search, new_stack
from scenarios.ants.search.moves import link_up, new_editor
from scenarios.ants.search.nearness import rising
from scenarios.ants.search.tours import FIXED, Tour, copy_of, copy_tour, new_links

STRIDES = (10, 20, 40)  # steps between an ant's cuts
SCOUTS_MANNER = Manner(greed=0.0, wear=0.0, rest=0.0, foresight=0.0)
LEAST_DOUBT = 0.3  # that of an edge of the spanning tree, where the mean edge adds 1
TRUST = 0.8  # the share of the doubt that a full trail removes
SMALLEST_REGION, LARGEST_RATIO = 100, 30
FEW = 0.01  # of the ants


@dataclass(frozen=True)
class Territory:
    """What all the parties read during an iteration, and none changes."""

    circuit: Circuit
    trails: Trails
    candidates: Candidates
    search: Search
    deeper: Search  # slower, for the best tour once few ants can shorten it
    best: Tour
    leaps: bool  # whether ants cut the tour anywhere, as iterated local search does


class Party:
    def __init__(self, territory: Territory, stream: np.random.Generator) -> None:
        self.territory, self.stream, self.size = territory, stream, len(territory.best.order)
        editor, barred = new_editor(self.size), np.zeros(self.size, bool)
        self.kit = Kit(editor, new_stack(), new_links(self.size), barred, new_dice(stream))
        self.tour = editor.tour
        self.outings: list[Outing] = []
        self.discoveries: list[np.ndarray] = []  # tours as they were before crossing, for the trails
        self.offers: list[Tour] = []
        self._exploring, self._struggling = self._explore(), False

    def descend_from(self, order: np.ndarray, settled: np.ndarray) -> None:
        self.tour.order[:] = order
        link_up(self.kit.editor, self.territory.search.costs)
        # With no ants, `forage` only searches. Calling `improve` from here would compile all of that a second time.
        kit = self.kit._replace(source=self.kit.source._replace(neighbour=settled))
        nobody = Outing(np.zeros(0, np.int64), np.zeros((0, 0), np.int32), np.zeros(0))
        forage(kit, self.territory.search, self.territory.trails, nobody)

    def refine(self, ants: int, region: np.ndarray) -> None:
        """Work on a copy of the best tour, from cities in `region`."""
        territory = self.territory
        copy_tour(territory.best, self.tour)
        gains = self._send(ants, region, territory.deeper if self._struggling else territory.search)
        self._struggling |= gains < FEW * ants

    def explore(self, ants: int) -> None:
        """Go on rebuilding regions of the best tour, for about this many ants."""
        while ants > 0 and not self.territory.search.halt[0]:
            ants -= next(self._exploring)

    def _explore(self) -> Iterator[int]:
        """Have a scout rebuild a region, improve that until it stalls, and cross it with the best. Yields the work."""
        territory, scout = self.territory, new_ant(self.size, self.stream)
        while True:
            region = self._region()
            ants = batch_of(len(region))
            build_tour(scout, self._ground_outside(region), SCOUTS_MANNER)
            self.descend_from(scout.order, territory.best.links.neighbour)
            yield ants
            while self._send(ants, region, territory.search):
                yield ants
            self.discoveries.append(self.tour.order.copy())
            combine(self.kit.editor, territory.best, territory.circuit.directed)
            while self._send(ants, region, territory.deeper):
                yield ants
            self.offers.append(copy_of(self.tour))
            yield 2 * ants

    def _region(self) -> np.ndarray:
        """The cities nearest to a random one. Their number is log-uniform, and may be all of them."""
        count = min(int(SMALLEST_REGION * LARGEST_RATIO ** self.stream.random()), self.size)
        away = measure(self.territory.circuit.distances, self.stream.integers(self.size, size=1), np.arange(self.size))
        return np.sort(rising(away)[:count]).astype(np.int64)

    def _ground_outside(self, region: np.ndarray) -> Ground:
        """Ground on which a scout must follow the best tour, except where an edge touches the region."""
        circuit, links = self.territory.circuit, self.territory.best.links
        inside = np.zeros(self.size, bool)
        inside[region] = True
        free = (inside[:, None] | inside[links.neighbour]) & (links.cost != FIXED)
        return new_ground(circuit, self.territory.trails, np.where(free, NO_CITY, links.neighbour.astype(np.int64)))

    def _send(self, ants: int, region: np.ndarray, search: Search) -> int:
        """Send out ants one after another, and count those that shortened the tour."""
        territory, kit = self.territory, self.kit
        kit.source.neighbour[:], kit.source.cost[:] = self.tour.links
        stride = 0 if territory.leaps else STRIDES[self.stream.integers(len(STRIDES))]
        steps = np.full((ants, (CUTS - 1) * stride), NO_EDGE, np.int32)
        outing = Outing(self._starts(ants, region), steps, np.full(ants, np.nan))
        forage(kit, search, territory.trails, outing)
        self.outings.append(outing)
        return int((outing.changes < -search.tolerance).sum())

    def _starts(self, ants: int, region: np.ndarray) -> np.ndarray:
        """Ants start where the tour is in doubt: at edges that are far from the spanning tree, or have little trail."""
        if self.territory.leaps:
            return self.stream.integers(self.size, size=ants)
        trails, nearness = self.territory.trails, self.territory.candidates.badness
        edges = np.empty(self.size, np.int64)
        trace(trails, self.tour.order, edges)
        doubt = np.where(edges == NO_EDGE, 4 * nearness.mean(), nearness[edges])
        doubt = (doubt / (doubt.mean() or 1) + LEAST_DOUBT) * (1 - TRUST * (edges != NO_EDGE) * trails.level[edges])
        by_city = (doubt + np.roll(doubt, -1))[self.tour.place[region]].cumsum()
        return region[np.searchsorted(by_city, self.stream.random(ants) * by_city[-1])]


def batch_of(cities: int) -> int:
    """The ants of one kernel call."""
    return max(cities // 10, 30)
