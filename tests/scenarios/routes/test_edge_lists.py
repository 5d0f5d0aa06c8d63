"""Tables of roads from other programs, against networkx."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sim
from scenarios import routes

COST = st.integers(1, 40)
STREETS = st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5), COST, COST, st.sampled_from([0, 1, -1])), min_size=1)


@pytest.fixture(scope="module")
def agree(tmp_path_factory):
    path = tmp_path_factory.mktemp("roads") / "roads.csv"

    def agree(frame, ways, **options):
        """Whether the frame and its file both have the distances of these (from, to, length)."""
        graph = nx.MultiDiGraph()
        graph.add_weighted_edges_from(ways)
        frame.to_csv(path)
        return all(distances(routes.read(source, **options)) == apart(graph) for source in (frame, path))

    return agree


def apart(graph):
    return {(a, b): far for a, row in nx.all_pairs_dijkstra_path_length(graph) for b, far in row.items() if a != b}


def distances(network):
    graph, ids = nx.DiGraph(), network.ids
    edges = zip(network.tail, network.head, network.length, strict=True)
    graph.add_weighted_edges_from((ids[a], ids[b], length) for a, b, length in edges if length < np.inf)
    return apart(graph)


def open_ways(streets):
    there = [(a, b, cost) for a, b, cost, _, way in streets if way != -1]
    return there + [(b, a, back) for a, b, _, back, way in streets if way != 1]


@given(STREETS)
def test_pgrouting(agree, streets):
    frame = pd.DataFrame(streets, columns=["source", "target", "cost", "reverse_cost", "way"])
    frame["length"] = frame.cost + frame.reverse_cost
    frame.cost, frame.reverse_cost = frame.cost.mask(frame.way == -1, -1), frame.reverse_cost.mask(frame.way == 1, -7)
    assert agree(frame.drop(columns="length"), open_ways(streets)) and agree(frame, open_ways(streets), length="cost")
    assert agree(frame, open_ways([(a, b, x + y, x + y, way) for a, b, x, y, way in streets]))


@given(STREETS)
def test_osmnx(agree, streets):
    rows = [(a, b, cost, way != 0) for *street, way in streets for a, b, cost in open_ways([(*street, way)])]
    frame = pd.DataFrame(rows, columns=["u", "v", "travel_time", "oneway"]).assign(length=1, osmid=7)
    frame = frame.assign(key=frame.groupby(["u", "v"]).cumcount()).set_index(["u", "v", "key"])
    assert agree(frame, open_ways(streets), length="travel_time")
    if any(a != b and not way for a, b, *_, way in streets):
        assert agree(frame.drop(columns="oneway"), open_ways(streets), length="travel_time")


@pytest.mark.parametrize(
    "marks", [("no", "yes", "-1"), (np.nan, 1.0, -1.0), ("B", "F", "T"), ("B", "FT", "TF"), ("f", "t", "reverse")]
)
def test_marks_of_one_way_roads(agree, marks):
    frame = pd.DataFrame({"from": [1, 2, 3], "to": [2, 3, 4], "km": [1, 2, 4], "One way": marks})
    assert agree(frame, [(1, 2, 1), (2, 1, 1), (2, 3, 2), (4, 3, 4)])


def test_each_direction_has_its_own_length_only_if_every_road_lists_both(agree):
    roads = [("a", "b", 1), ("b", "a", 5), ("b", "c", 2), ("c", "b", 3)]
    assert agree(pd.DataFrame(roads, columns=["from", "to", "length"]), roads)
    assert routes.solve(roads, "c", "a").length == 8 and routes.solve(roads[:3], "c", "a").length == 3


def test_an_adjacency_matrix(agree):
    ways = [("p", "q", 1), ("q", "p", 5), ("q", "r", 2), ("r", "p", 9)]
    assert agree(nx.to_pandas_adjacency(nx.DiGraph((a, b, {"weight": w}) for a, b, w in ways)), ways)


def test_shapes_totals_and_the_nodes_of_osmnx(tmp_path):
    shape = "LINESTRING (" + "10.1234567 59.1234567, " * 20_000 + "0 0)"
    (tmp_path / "edges.csv").write_text(f'u,v,length,geometry\n# 1 Quay,Total,1,"{shape}"\nTotal,Mill,2,\nTotal,,3,')
    (tmp_path / "nodes.csv").write_text("osmid,y,x,name\n# 1 Quay,5,6,a\nTotal,1,2,b\nMill,3,9,c\n")
    network = routes.read(tmp_path / "edges.csv", points=tmp_path / "nodes.csv")
    assert routes.solve(network, "# 1 Quay", "Mill").length == 3 and network.points.tolist() == [[6, 5], [2, 1], [9, 3]]


@pytest.mark.parametrize(
    ("more", "message"), [({"reverse_cost": [1, None]}, "row 1: a cost is missing"), ({"oneway": ["T", "F"]}, "'T'")]
)
def test_an_unclear_direction_is_named(more, message):
    with pytest.raises(sim.InputError, match=message):
        routes.read(pd.DataFrame({"source": [1, 2], "target": [2, 3], "cost": [1, 1], **more}))
