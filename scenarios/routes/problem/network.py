"""Places and the roads between them."""

from __future__ import annotations

import array
import collections
import difflib
import functools
import itertools
import math
import unicodedata
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.sparse import csgraph

import sim
from learners.colonies.edges import distinct_edges, twins_of
from learners.colonies.trails import NO_EDGE

MAX_NODES, MAX_ROADS, MAX_ROADS_AT_A_NODE = 300_000, 1_500_000, 5_000
LONGEST_ROAD = 1e100

Node = Hashable


@dataclass(eq=False, repr=False)
class Network:
    """Nodes are numbered as in `ids`. Each road is two edges, one each way, and edges are in order of `tail`."""

    ids: list[Node]
    tail: np.ndarray
    head: np.ndarray
    length: np.ndarray  # infinite the wrong way along a one-way road
    one_way: bool = False
    points: np.ndarray | None = None  # only for pictures
    obstacles: list[np.ndarray] = field(default_factory=list)  # the same
    walls: np.ndarray | None = None  # the blocked cells of a grid map
    start: Node | None = None  # where a map or a generator suggests
    goal: Node | None = None

    @classmethod
    def from_roads(
        cls,
        roads: Iterable[Sequence],
        one_way: bool = False,
        points: Mapping[Node, Sequence[float]] | None = None,
    ) -> Network:
        """From (from, to, length) triples, with any hashable ids. `points` gives each node's x and y.

        If every road is listed in both directions, each direction has its own length.
        """
        lengths = array.array("d")

        def ends() -> Iterator[tuple[Node, Node]]:
            for a, b, length in roads:
                lengths.append(float(length))
                yield a, b

        try:
            ids, tail, head = numbered(ends())
        except sim.InputError:
            raise
        except (TypeError, ValueError) as error:
            raise sim.InputError(f"each road must be (from, to, length), with a number as length: {error}") from None
        if not ids:
            raise sim.InputError("a network needs at least one road")
        each_way = listed_both_ways(tail, head).all()  # then a triple is one direction of a road
        network = replace(cls.from_arrays(ids, tail, head, lengths, one_way or each_way), one_way=bool(one_way))
        return network if points is None else network.place(points)

    @classmethod
    def from_arrays(
        cls, ids: Iterable[Node], tail: ArrayLike, head: ArrayLike, length: ArrayLike, one_way: ArrayLike = False
    ) -> Network:
        """`tail` and `head` are places in `ids`, and `one_way` is one flag or a flag for each road.

        Self-loops are dropped, and of parallel roads the shortest is kept.
        """
        ids, tail, head = list(ids), np.asarray(tail, np.int64), np.asarray(head, np.int64)
        length = np.asarray(length, float)
        check_size(len(ids))
        if not tail.shape == head.shape == length.shape or not np.isin([tail, head], range(len(ids))).all():
            raise sim.InputError("each road needs a length, and a tail and a head that are places in the ids")
        for road in np.flatnonzero(~((length >= 0) & (length <= LONGEST_ROAD)))[:1]:
            raise sim.InputError(f"the road from {ids[tail[road]]} to {ids[head[road]]} {fault_of(length[road])}")
        return cls.from_both_ways(ids, tail, head, length, np.where(one_way, math.inf, length), bool(np.all(one_way)))

    @classmethod
    def from_both_ways(
        cls, ids: list[Node], tail: np.ndarray, head: np.ndarray, there: np.ndarray, back: np.ndarray, one_way: bool
    ) -> Network:
        """From lengths that have been checked, and are infinite for a way that does not exist."""
        usable = (tail != head) & (np.minimum(there, back) < math.inf)
        _check_roads(ids, tail[usable], head[usable])
        tail, head, length = (np.r_[a[usable], b[usable]] for a, b in ((tail, head), (head, tail), (there, back)))
        order = np.lexsort((length, tail << 32 | head))
        tail, head, length = tail[order], head[order], length[order]
        kept = np.diff(tail << 32 | head, prepend=-1) > 0
        return cls(ids, tail[kept], head[kept], length[kept], one_way)

    def place(self, points: Mapping[Node, Sequence[float]]) -> Network:
        """Give each node its x and y, for pictures. The ants never see them."""
        if not all(node in points for node in self.ids):  # two files may write one name with other accents or spaces
            alike = {self.ids[found]: place for node, place in points.items() if (found := self.find(node)) is not None}
            points = {**alike, **points}
        for node in self.ids:
            if node not in points:
                raise sim.InputError(f"the node {node!r} has no coordinates")
        self.points = np.array([points[node] for node in self.ids], float)
        if self.points.shape != (len(self.ids), 2) or not np.isfinite(self.points).all():
            raise sim.InputError("each node's coordinates must be two finite numbers")
        return self

    def packed(self) -> Network:
        """The same network, renumbered so that neighbours lie close together in memory."""
        links = sparse.csr_matrix((np.ones(len(self.head), bool), self.head, self.first), (len(self.ids),) * 2)
        order = csgraph.reverse_cuthill_mckee(links, symmetric_mode=True)
        numbers = np.argsort(order)
        edges = np.argsort(numbers[self.tail], kind="stable")
        roads = {"tail": numbers[self.tail[edges]], "head": numbers[self.head[edges]], "length": self.length[edges]}
        points = None if self.points is None else self.points[order]
        return replace(self, ids=[self.ids[node] for node in order], points=points, **roads)

    @property
    def roads(self) -> int:
        return len(self.tail) // 2

    @functools.cached_property
    def twin(self) -> np.ndarray:
        """For each edge, the same road the other way."""
        return twins_of(self.tail, self.head)

    @functools.cached_property
    def first(self) -> np.ndarray:
        """The edges out of `node` are `first[node]` up to `first[node + 1]`."""
        return np.searchsorted(self.tail, np.arange(len(self.ids) + 1))

    def find(self, node: Node) -> int | None:
        """The number of a node, given as its id or as text. Letter case and spaces count only if they must."""
        node = tuple(node) if isinstance(node, list) else node  # as a map's cell comes back from JSON
        if self.walls is not None and isinstance(node, str):
            node = node.strip("()[] ")
        if node in self._numbers:
            return self._numbers[node]
        return self._spellings.get(_spelling(node))

    def number(self, node: Node) -> int:
        if (found := self.find(node)) is not None:
            return found
        if self.walls is not None:
            height, width = self.walls.shape
            raise sim.InputError(
                f"unknown node {node!r}: it must be a free cell x,y of the map, from 0,0 to {width - 1},{height - 1}"
            )
        names = [name for name in self.ids[:20_000] if isinstance(name, str)]
        hints = [f"; did you mean {name!r}?" for name in difflib.get_close_matches(str(node), names, 1)]
        raise sim.InputError(f"unknown node {node!r}: it is not in the network{''.join(hints)}")

    def edge(self, tail: int, head: int) -> int:
        """The edge from one node's number to another's, which may be the wrong way along a road; or NO_EDGE."""
        found = np.flatnonzero(self.head[self.first[tail] : self.first[tail + 1]] == head)
        return int(self.first[tail] + found[0]) if len(found) else NO_EDGE

    @functools.cached_property
    def _numbers(self) -> dict[Node, int]:
        return {node: number for number, node in enumerate(self.ids)}

    @functools.cached_property
    def _spellings(self) -> dict[str, int | None]:
        found: dict[str, int | None] = {}
        for number, spelling in enumerate(map(_spelling, self.ids)):
            found[spelling] = None if spelling in found else number
        return found

    def __repr__(self) -> str:
        return f"<Network of {len(self.ids):,} nodes and {self.roads:,} roads>"


def numbered(
    roads: Iterable[Iterable[Node]], id_of: Callable[[Node], Node] | None = None
) -> tuple[list[Node], np.ndarray, np.ndarray]:
    """The ids, and each road's ends as places in them. It stops soon after any limit is passed."""
    numbers: dict[Node, int] = collections.defaultdict(itertools.count().__next__)
    number: Any = functools.cache(lambda end: numbers[id_of(end)]) if id_of else numbers.__getitem__
    ends, given, next_check = array.array("q"), itertools.chain.from_iterable(roads), MAX_ROADS
    while batch := list(map(number, itertools.islice(given, 20_000))):
        ends.extend(batch)
        check_size(len(numbers))
        if len(ends) > 2 * next_check:
            _check_roads(list(numbers), np.array(ends[::2]), np.array(ends[1::2]))
            next_check += next_check // 3
    ids, tail, head = list(numbers), np.array(ends[::2]), np.array(ends[1::2])
    _check_roads(ids, tail, head)
    return ids, tail, head


def listed_both_ways(tail: np.ndarray, head: np.ndarray) -> np.ndarray:
    return np.isin(head << 32 | tail, tail << 32 | head)


def _check_roads(ids: list[Node], tail: np.ndarray, head: np.ndarray) -> None:
    low, high = distinct_edges(np.minimum(tail, head), np.maximum(tail, head))
    if len(low) > MAX_ROADS:
        raise sim.InputError(f"the network has at least {len(low):,} roads, and the limit is {MAX_ROADS:,}")
    degrees = np.bincount(low, minlength=len(ids) + 1) + np.bincount(high, minlength=len(ids) + 1)
    if degrees.max() > MAX_ROADS_AT_A_NODE:
        busiest = f"{degrees.max():,} roads meet at {ids[degrees.argmax()]}"
        raise sim.InputError(f"{busiest}, and the limit is {MAX_ROADS_AT_A_NODE:,}")


def check_size(nodes: int) -> None:
    if nodes > MAX_NODES:
        raise sim.InputError(f"the network has at least {nodes:,} nodes, and the limit is {MAX_NODES:,}")


def fault_of(length: float) -> str:
    if length < 0:
        return f"has a negative length, {length:g}"
    return f"must have a length from 0 to {LONGEST_ROAD:g}, not {length:g}"


def name_of(node: Node) -> str:
    return ",".join(map(str, node)) if isinstance(node, tuple) else str(node)


def _spelling(node: Node) -> str:
    return "".join(unicodedata.normalize("NFKC", name_of(node)).casefold().split())
