"""A party of focused ants with a tour of its own: the work of one thread."""

import functools
from dataclasses import dataclass

import numpy as np

from learners.colonies.kernels import new_dice
from learners.colonies.trails import NO_EDGE, Manner
from scenarios.ants.colonies.construction import Ground, build_tour, new_ant, trace
from scenarios.ants.colonies.focused_ant import CUTS, Kit, Outing, forage
from scenarios.ants.problem.circuit import Circuit
from scenarios.ants.search.assembly import Workshop, assemble, new_workshop
from scenarios.ants.search.candidates import Candidates
from scenarios.ants.search.census import Census
from scenarios.ants.search.local_search import Search, new_stack
from scenarios.ants.search.moves import link_up, new_editor
from scenarios.ants.search.tours import Links, Tour, copy_of, copy_tour, new_links

STRIDES = (10, 20, 40)  # steps between an ant's cuts
SCOUTS_MANNER = Manner(greed=0.8, wear=0.0, rest=0.0, foresight=0.0)
LEAST_DOUBT = 0.3  # that of an edge of the spanning tree, where the mean edge adds 1
FEW = 0.01  # of the ants


@dataclass(frozen=True)
class Territory:
    """What all the parties read during an iteration, and none changes."""

    circuit: Circuit
    ground: Ground  # whose trails stay level, so that only the nearness of edges steers an ant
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
        self.found: list[Tour] = []
        self.changes, self._struggling = 0, False

    def descend_from(self, order: np.ndarray) -> None:
        self.tour.order[:] = order
        link_up(self.kit.editor, self.territory.search.costs)
        # With no ants, `forage` only searches. Calling `improve` from here would compile all of that a second time.
        kit = self.kit._replace(source=self.kit.source._replace(neighbour=self.tour.links.neighbour[:0]))
        nobody = Outing(np.zeros(0, np.int64), np.zeros((0, 0), np.int32), np.zeros(0))
        forage(kit, self.territory.search, self.territory.ground.trails, nobody)

    def refine(self, ants: int, region: np.ndarray) -> None:
        """Work on a copy of the best tour, from cities in `region`."""
        territory = self.territory
        copy_tour(territory.best, self.tour)
        gains = self._send(ants, region, territory.deeper if self._struggling else territory.search)
        self._struggling |= gains < FEW * ants

    def scout(self, count: int) -> None:
        """Build whole tours at random, improve each, and add it to `found`."""
        ant = new_ant(self.size, self.stream)
        for _ in range(count):
            if not self.territory.search.halt[0]:
                build_tour(ant, self.territory.ground, SCOUTS_MANNER)
                self.descend_from(ant.order)
                self.found.append(copy_of(self.tour))

    def cross(self, tours: list[Tour], donor: Links, census: Census, price: float, slack: float) -> None:
        """Each tour takes edges from the one before it, and the first from `donor`. `changes` counts what they took."""
        self.changes = 0
        for tour in tours:
            self.changes += assemble(tour, donor, self.workshop, self.territory.search, census, price, slack)
            donor = tour.links

    @functools.cached_property
    def workshop(self) -> Workshop:
        return new_workshop(self.size, self.stream)

    def _send(self, ants: int, region: np.ndarray, search: Search) -> int:
        """Send out ants one after another, and count those that shortened the tour."""
        territory, kit = self.territory, self.kit
        kit.source.neighbour[:], kit.source.cost[:] = self.tour.links
        stride = 0 if territory.leaps else STRIDES[self.stream.integers(len(STRIDES))]
        steps = np.full((ants, (CUTS - 1) * stride), NO_EDGE, np.int32)
        outing = Outing(self._starts(ants, region), steps, np.full(ants, np.nan))
        forage(kit, search, territory.ground.trails, outing)
        self.outings.append(outing)
        return int((outing.changes < -search.tolerance).sum())

    def _starts(self, ants: int, region: np.ndarray) -> np.ndarray:
        """Ants start where the tour is in doubt: at edges that are far from the spanning tree."""
        if self.territory.leaps:
            return self.stream.integers(self.size, size=ants)
        trails, nearness = self.territory.ground.trails, self.territory.candidates.badness
        edges = np.empty(self.size, np.int64)
        trace(trails, self.tour.order, edges)
        doubt = np.where(edges == NO_EDGE, 4 * nearness.mean(), nearness[edges])
        doubt = doubt / (doubt.mean() or 1) + LEAST_DOUBT
        by_city = (doubt + np.roll(doubt, -1))[self.tour.place[region]].cumsum()
        return region[np.searchsorted(by_city, self.stream.random(ants) * by_city[-1])]


def batch_of(cities: int) -> int:
    """The ants of one kernel call."""
    return max(cities // 10, 30)
