"""The ants, against shortest paths that the tests work out for themselves."""

import itertools
import math
import signal

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csgraph

import sim
from scenarios import routes
from scenarios.routes import Close, Open, exact, solving
from scenarios.routes.problem import itinerary
from scenarios.routes.problem.generated import KINDS

DIAMOND = [("a", "b", 1), ("b", "d", 1), ("a", "c", 2), ("c", "d", 2), ("a", "d", 9)]
ROADS = st.lists(
    st.tuples(st.integers(0, 7), st.integers(0, 7), st.sampled_from([0, 0.1, 0.2, 0.3, 1, 5])), min_size=6, max_size=24
)


def table_of(roads, one_way=False):
    table = {}
    for a, b, length in roads + [(b, a, length) for a, b, length in roads if not one_way]:
        table[a, b] = min(length, table.get((a, b), math.inf))
    return table


def floyd(table, nodes=8):
    far = np.array([[0 if a == b else table.get((a, b), math.inf) for b in range(nodes)] for a in range(nodes)], float)
    for via in range(nodes):
        far = np.minimum(far, far[:, [via]] + far[via])
    return far


def walked(table, path):
    return sum(table[step] for step in itertools.pairwise(path))


def roads_of(network):
    usable = network.length < math.inf
    return list(zip(*(part[usable].tolist() for part in (network.tail, network.head, network.length)), strict=True))


def chain(a, b, steps, length, name):
    nodes = [a, *((name, step) for step in range(1, steps)), b]
    return [(*pair, length / steps) for pair in itertools.pairwise(nodes)]


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_of_network_before_and_after_a_closure(kind):
    network = routes.generate(kind, 250, seed=5)
    table, first = table_of(roads_of(network), one_way=True), routes.solve(network)

    def optimum(table):
        matrix = np.full((len(network.ids),) * 2, math.inf)
        matrix[tuple(zip(*table, strict=True))] = list(table.values())
        return csgraph.bellman_ford(csgraph.csgraph_from_dense(matrix, math.inf), indices=network.start)[network.goal]

    assert (first.path[0], first.path[-1]) == (network.start, network.goal)
    assert first.dijkstra == pytest.approx(optimum(table))
    assert first.length == pytest.approx(walked(table, first.path)) and first.length <= 1.01 * first.dijkstra
    for road in list(itertools.pairwise(first.path))[len(first.path) // 2 :]:
        left = {pair: table[pair] for pair in table if pair != road and (network.one_way or pair != road[::-1])}
        if optimum(left) < math.inf:
            break
    after = routes.solve(network, changes=[Close(*road)])
    assert after.stages[0].path == first.path
    assert after.length == pytest.approx(walked(left, after.path)) and after.length <= 1.02 * optimum(left)


@given(ROADS, st.booleans(), st.integers(0, 5))
def test_small_untidy_networks_as_a_road_closes_and_opens(roads, one_way, shut):
    roads = [(0, 0, 1), (7, 7, 1), *roads]
    table, road = table_of(roads, one_way), roads[2 + shut][:2]
    left = {pair: table[pair] for pair in table if pair != road and (one_way or pair != road[::-1])}
    changes = [Close(*road), Open(*road)] if road[0] != road[1] else []
    network = routes.Network.from_roads(roads, one_way)
    if floyd(table)[0, 7] == math.inf:
        with pytest.raises(sim.InputError, match="7 is unreachable from 0"):
            routes.solve(network, 0, 7, changes=changes)
        return
    for stage, usable in zip(routes.solve(network, 0, 7, changes=changes).stages, [table, left, table], strict=False):
        assert stage.length == pytest.approx(floyd(usable)[0, 7]) == stage.dijkstra
        assert len(set(stage.path)) == len(stage.path)
        assert stage.length == (pytest.approx(walked(usable, stage.path)) if stage.path else math.inf)


@pytest.mark.parametrize(
    ("roads", "length"),
    [
        ([*chain(0, 1, 1500, 100, "lane"), (0, 1, 104)], 100),
        ([*chain(0, 1, 500, 100, "lane"), *((("lane", k), k + 1, 0) for k in range(1, 500)), (0, 1, 104)], 100),
        ([road for k in range(30) for road in chain(0, 1, 40, 130 - k, k)], 101),
        ([(end, k, 1 + abs(k - 400)) for k in range(2, 800) for end in (0, 1)], 2),
    ],
    ids=["many short roads", "dead ends", "rival lanes", "hubs"],
)
def test_networks_that_mislead(roads, length):
    assert routes.solve(roads, 0, 1).length == pytest.approx(length)


def test_the_ants_see_neither_coordinates_nor_the_exact_answer(monkeypatch):
    network = routes.generate("geometric", 300)
    usual, network.points = routes.solve(network, iterations=1), None
    monkeypatch.setattr(exact, "dijkstra", lambda *_: np.ones((1, 1)))
    blind = routes.solve(network, iterations=1)
    assert (blind.path, blind.steps, blind.dijkstra) == (usual.path, usual.steps, 1)


def test_a_seed_fixes_the_run():
    first, again, other = (routes.solve("grid:200", seed=seed).stages[0] for seed in (1, 1, 2))
    assert (first.path, first.time) == (again.path, again.time) and first.time != other.time


def test_pictures_shade_roads_by_how_short_a_route_they_lie_on():
    trails = routes.solve([*DIAMOND, ("a", "e", 1), ("e", "d", 1.05)], "a", "d").frames["roads"].groupby("length")
    assert trails["trail"].max()[1] == 1 > trails["trail"].max()[1.05] > trails["trail"].max()[2] == 0


@pytest.mark.parametrize("colony", ["as", "acs", "antq", "mmas", "immas"])
def test_classic_colonies_adapt(colony):
    changes = [Close("a", "b"), Close("c"), Open("a", "b")]
    route = routes.solve(DIAMOND, "a", "d", colony=colony, changes=changes, patience=12)
    assert [stage.length for stage in route.stages] == [2, 4, 9, 2]
    network = routes.generate("one-way", 100)
    route = routes.solve(network, colony=colony, patience=15)
    assert route.length == pytest.approx(walked(table_of(roads_of(network), True), route.path))
    assert route.percent_over < 10


def test_a_closure_keeps_what_it_does_not_touch():
    network, seen = routes.generate("geometric", 500, seed=2), {}

    def works(env, search):
        yield search.settled()
        path, before = search.best().path, search.signs.behind.distance.copy()
        search.change(Close(*path[-4:-2]))
        seen["kept"] = (search.signs.behind.distance == before)[before < math.inf].mean()
        yield search.settled()
        seen["best"] = search.best()
        assert tuple(path[-4:-2]) not in itertools.pairwise(seen["best"].path)

    runs = sim.run(lambda env: env.process(works(env, routes.Search(env, network))), until=math.inf)
    assert 0.8 < seen["kept"] < 1 and seen["best"].percent_over < 2
    assert runs.events["event"].tolist() == ["rest", "close", "rest"]


@pytest.mark.parametrize("colony", ["focused", "acs"])
def test_timed_changes_meet_ants_on_their_way(colony):
    changes = [Open("d", at=1e9), Close("a", "b", at=0), Close("a", "c", at=0.5), Close("d", at=5e8)]
    stages = routes.solve(DIAMOND, "a", "d", colony=colony, changes=changes, patience=10).stages
    assert [(stage.after, stage.length) for stage in stages] == [
        ("start, close a-b", 4),
        ("close a-c", 9),
        ("close d", math.inf),
        ("open d", 9),
    ]
    assert [stage.time for stage in stages[:3]] == [0.5, 5e8, 1e9] and not stages[0].stopped


def test_time_is_in_proportion_to_distance():
    short, long = (routes.solve([(a, b, scale * far) for a, b, far in DIAMOND], "a", "d") for scale in (1, 8))
    assert long.stages[0].time == 8 * short.stages[0].time > 0


@pytest.mark.parametrize("kind", ["geometric", "one-way"])
def test_stops(kind, monkeypatch):
    network = routes.generate(kind, 40, seed=1)
    table, stops = table_of(roads_of(network), True), [3, 9, 17, 22, 31]
    far = floyd(table, 40)
    for goal, in_order in [(None, False), (5, False), (None, True), (5, True)]:
        route = routes.solve(network, 1, goal, stops=stops, in_order=in_order)
        best = min(
            walked(far, [1, *order, goal or 1]) for order in ([stops] if in_order else itertools.permutations(stops))
        )
        assert route.length == pytest.approx(best) == walked(table, route.path)
        calls = iter(route.path)
        assert all(stop in calls for stop in [1, *route.stops, goal or 1]) and sorted(route.stops) == stops
    best = routes.solve(network, 1, 5, stops=stops[:3])
    monkeypatch.setattr(itinerary, "MOST_STOPS_TRIED_IN_FULL", 2)  # so that the TSP's solver orders them
    assert routes.solve(network, 1, 5, stops=stops[:3]).stops == best.stops


def test_packing_a_large_network_changes_no_id(monkeypatch):
    network = routes.generate("one-way", 200)
    usual = routes.solve(network)
    monkeypatch.setattr(solving, "MOST_UNPACKED", 10)
    packed = routes.solve(network)
    assert packed.path == usual.path and packed.network.ids != network.ids
    assert (packed.network.points == network.points[packed.network.ids]).all()


def test_limits_and_interrupts(monkeypatch):
    assert routes.solve(DIAMOND, "a", "d", seconds=1e-9).stopped == "seconds"
    route = routes.solve(DIAMOND, "a", "d", iterations=2, changes=[Close("b")])
    assert (route.stopped, route.iterations, route.length) == ("iterations", 4, 4)
    assert routes.solve([(1, 1, 3)], 1, 1).path == [1]
    with pytest.raises(sim.InputError, match="a route exists, but"):
        routes.solve("thin:5000", seconds=1e-9)
    monkeypatch.setattr(routes.Search, "_reason_to_stop", lambda self: self.halt[0] or signal.raise_signal(2))
    route = routes.solve(DIAMOND, "a", "d")
    assert (route.stopped, route.length) == ("interrupted", 2)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"goal": "z"}, "unknown node 'z'"),
        ({"goal": None}, "give the node to go to"),
        ({"network": [("a", "d", -1)]}, "from a to d has a negative length"),
        ({"network": [("a", "d", math.nan)]}, "must have a length from 0"),
        ({"network": [("a", "d")]}, "from, to, length"),
        ({"network": [("a", k, 1) for k in range(5001)]}, "5,001 roads meet at a"),
        ({"changes": [Close("d")]}, "unreachable from a with those roads closed"),
        ({"changes": [Close("b", "c")]}, "no road from b to c"),
        ({"changes": [Open("a", "b")]}, "never closes"),
        ({"changes": [Open("b", at=1), Close("b", at=2)]}, "not closed then"),
        ({"stops": ["b"] * 51, "in_order": True}, "51 stops"),
        ({"colony": "bees"}, "must be one of scouts"),
        ({"beta": 2}, "no setting 'beta'"),
        ({"seconds": 0}, "above 0"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(sim.InputError, match=message):
        routes.solve(**{"network": DIAMOND, "start": "a", "goal": "d"} | arguments)


def test_scouts_do_not_repeat_their_rounds_in_a_long_thin_network():
    """With ties always going to the first road, this took over 8 million steps."""
    route = routes.solve(routes.generate("thin", 20_000, 50_000))
    assert route.length == pytest.approx(route.dijkstra) and route.steps < 6_500_000
