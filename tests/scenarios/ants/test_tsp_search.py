"""Local search, crossover and nearness, against plain versions."""

import itertools
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.csgraph import minimum_spanning_tree

from scenarios import ants
from scenarios.ants.problem.circuit import Circuit
from scenarios.ants.search.assembly import assemble, new_workshop
from scenarios.ants.search.candidates import by_length, by_use
from scenarios.ants.search.census import count_tour, new_census
from scenarios.ants.search.crossover import combine
from scenarios.ants.search.local_search import improve, new_search, new_stack
from scenarios.ants.search.moves import link_up, new_editor
from scenarios.ants.search.nearness import penalties_and_nearness
from scenarios.ants.search.neighbours import candidate_edges, promising_edges

SIZE = 11
seeds = st.integers(0, 10**6)


def setting(seed, directed, name="3opt", size=SIZE):
    matrix = np.random.default_rng(seed).integers(1, 100, (size, size))
    circuit = Circuit(ants.Problem.from_matrix(matrix if directed else matrix + matrix.T))
    candidates = by_length(circuit, candidate_edges(circuit, size))
    return circuit, new_search(circuit, candidates, name, size, np.zeros(1, bool))


def editor_of(order, search):
    editor = new_editor(len(order))
    editor.tour.order[:] = order
    link_up(editor, search.costs)
    return editor


def check_whole(tour, directed):
    around = np.column_stack([np.roll(tour.order, 1), np.roll(tour.order, -1)])
    links = tour.links.neighbour[tour.order]
    assert (tour.place[tour.order] == np.arange(len(tour.order))).all()
    assert (links == around).all() if directed else (np.sort(links) == np.sort(around)).all()


def neighbours_of(order, name, directed):
    """Every tour that is one move away."""
    for i, j, k in itertools.combinations(range(len(order)), 3):
        a, b, c = order[k:] + order[:i], order[i:j], order[j:k]
        if not directed:
            yield from (a[::-1] + b + c, a + b[::-1] + c, a + b + c[::-1])
        if name == "3opt" or (name == "oropt" and min(map(len, (a, b, c))) <= 3):
            yield a + c + b
            if not directed:
                yield from (a + c[::-1] + b, a + c + b[::-1], a + b[::-1] + c[::-1])


@pytest.mark.parametrize(
    ("name", "directed"), [("2opt", False), ("oropt", False), ("3opt", False), ("oropt", True), ("3opt", True)]
)
@given(seeds)
def test_search_ends_where_no_move_of_its_kind_improves(name, directed, seed):
    circuit, search = setting(seed, directed, name)
    editor, before = editor_of(np.arange(SIZE), search), np.inf
    while (length := circuit.length(editor.tour.order)) < before:  # don't-look bits can miss a move on one pass
        link_up(editor, search.costs)
        improve(editor, new_stack(), search, editor.tour.links.neighbour[:0])
        check_whole(editor.tour, directed)
        before = length
    others = np.array(list(neighbours_of(editor.tour.order.tolist(), name, directed)))
    assert circuit.distances.matrix[others, np.roll(others, -1, 1)].sum(axis=1).min() >= length


@given(seeds, st.booleans(), st.sampled_from([5, 7, 30]), st.sampled_from([0.0, 20.0]))
def test_assembly_keeps_whole_tours_and_a_true_census(seed, directed, size, price):
    (circuit, search), random = setting(seed, directed, size=size), np.random.default_rng(seed)
    candidates = by_length(circuit, candidate_edges(circuit, size))
    trails, shop = candidates.trails(circuit, np.ones(len(candidates.tail)), 1), new_workshop(size, random)
    tours, census = (
        [editor_of(random.permutation(size), search).tour for _ in range(3)],
        new_census(trails, 3, directed),
    )

    def users():
        counts = np.zeros((size, size))
        for tour in tours:
            counts[tour.order, np.roll(tour.order, -1)] += 1
        return (counts if directed else counts + counts.T)[trails.tail, trails.head]

    for tour in tours:
        count_tour(census, tour.order)
    for tour, donor in itertools.permutations(tours, 2):
        before = circuit.length(tour.order)
        changes = assemble(tour, donor.links, shop, search, census, price, 50.0)
        check_whole(tour, directed)
        assert (census.users == users()).all()
        assert price or before - circuit.length(tour.order) >= changes


def test_assembly_gives_a_tour_shorter_than_both_parents():
    (circuit, search), random = setting(0, False, size=60), np.random.default_rng(0)
    candidates = by_length(circuit, candidate_edges(circuit, 60))
    census = new_census(candidates.trails(circuit, np.ones(len(candidates.tail)), 1), 2, False)
    first, second = (editor_of(random.permutation(60), search).tour for _ in range(2))
    shorter = min(circuit.length(tour.order) for tour in (first, second))
    for tour in (first, second):
        count_tour(census, tour.order)
    assemble(first, second.links, new_workshop(60, random), search, census, 0.0, 50.0)
    assert circuit.length(first.order) < shorter


@given(seeds, st.booleans())
def test_crossover_gives_a_tour_no_longer_than_either(seed, directed):
    (circuit, search), random = setting(seed, directed, size=40), np.random.default_rng(seed)
    order = np.arange(40)
    for _ in range(random.integers(1, 7)):
        a, b, c, d = np.sort(random.choice(40, 4, replace=False))
        order = np.concatenate([order[:a], order[c:d], order[b:c][:: random.choice([1, -1])], order[a:b], order[d:]])
    mine, other = editor_of(np.arange(40), search), editor_of(order, search)
    shorter = min(circuit.length(mine.tour.order), circuit.length(other.tour.order))
    combine(mine, other.tour, directed)
    check_whole(mine.tour, directed)
    assert circuit.length(mine.tour.order) <= shorter


def test_crossover_takes_the_good_half_of_each():
    cities = np.arange(20)
    circuit = Circuit(ants.Problem.from_matrix(np.abs(cities - cities[:, None])))
    search = new_search(circuit, by_length(circuit, candidate_edges(circuit, 3)), "2opt", 3, np.zeros(1, bool))
    mine, other = (editor_of([*range(at), at + 2, at + 1, at, *range(at + 3, 20)], search) for at in (3, 12))
    combine(mine, other.tour, False)
    assert circuit.length(mine.tour.order) == 38


def test_nearness_is_the_price_of_forcing_an_edge_into_the_spanning_tree():
    circuit = Circuit(ants.generate("clustered", 25))
    edges = promising_edges(circuit)
    penalties, nearness = penalties_and_nearness(circuit, edges, 30, lambda: 0.0)
    graph, prices = np.zeros((25, 25)), []
    graph[edges] = circuit.distances.matrix[edges] + penalties[edges[0], 1] + penalties[edges[1], 0] + 1e7
    for edge in zip(*edges, strict=True):
        forced = graph.copy()
        forced[edge] = 1
        prices.append(minimum_spanning_tree(forced).sum() - 1 + graph[edge] - minimum_spanning_tree(graph).sum())
    assert penalties.any()
    assert np.sum(~np.isclose(nearness, prices, atol=0.1)) <= 1  # one edge is taken as given


@pytest.mark.parametrize("directed", [False, True])
def test_edges_rank_by_the_tours_that_use_them_and_the_rest_keep_their_order(directed):
    circuit, rng, users = setting(0, directed)[0], np.random.default_rng(0), Counter()
    before, neighbours = by_length(circuit, candidate_edges(circuit, 3)), np.zeros((4, SIZE, 2), np.uint32)
    for links in neighbours:
        order = rng.permutation(SIZE)
        links[order, 0], links[order, 1] = np.roll(order, 1), np.roll(order, -1)
        users.update((city, other) for city in range(SIZE) for other in links[city, int(directed) :].tolist())
    after = by_use(circuit, before, list(neighbours))
    assert after.length.tolist() == circuit.distances.matrix[after.tail, after.head].tolist()
    for city in range(SIZE):
        used = sorted((other for tail, other in users if tail == city), key=lambda other: (-users[city, other], other))
        unused = [other for other in before.head[before.tail == city] if other not in used]
        assert after.head[after.tail == city].tolist() == used + unused
