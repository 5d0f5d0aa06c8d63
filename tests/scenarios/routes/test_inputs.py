"""Edge lists, maps and polygons, from Python and from the command line."""

import itertools
import json
import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csgraph

import sim
from scenarios import routes
from scenarios.routes.report import views

ROADS = "from,to,length\nLe-Mans,$Ford$,2\n$Ford$,Mill,1\nLe-Mans,Mill,4\nMill,Le-Mans,4\nMill,7,5\nIsle,Rock,1\n"
TRIP = "route solve in.csv --from Le-Mans --to 7"
SIDE = 5
BOXES = st.tuples(st.integers(0, SIDE - 1), st.integers(0, SIDE - 1), st.integers(1, 3), st.integers(1, 3))


def box(x, y, width, height):
    return [(x, y), (x + width, y), (x + width, y + height), (x, y + height)]


def solved(sojourn, content, command):
    Path("in.csv").write_text(content, encoding="utf-8")
    return json.loads(sojourn(f"{command} --json"))


@pytest.mark.parametrize(
    "content",
    [
        "from,to,length\n1,2,1.5\n2,3,2\n1,3,9\n",
        "\ufeffMy roads\r\n\r\nTarget;Source;Distance (km)\r\n2;1;1,5\r\n3;2;2\r\n",
        "u,v,weight,name\n1.0,2,1.5,High St\n2.0,3,2,\n2,1,1.5,\n3,3,0,\n2,3,7,",
        "1,2,1.5\n2,3,2",
        "# by networkx\n1 2 1.5\n2 3 2\n",
        "from,to,length,one way\n1,2,1.5,yes\n3,2,2,no\n3,1,1,TRUE",
    ],
)
def test_edge_lists_as_people_write_them(sojourn, content):
    found = solved(sojourn, content, "route solve in.csv --from 1 --to 3")
    assert (found["length"], found["dijkstra"], found["path"]) == (3.5, 3.5, [1, 2, 3])


def test_ids_stay_the_users_own(sojourn):
    found = solved(sojourn, "from,to,length\n007,7,1\n7,1.10,1\n1.10,NA,1", "route solve in.csv --from 007 --to na")
    assert found["path"] == ["007", 7, "1.10", "NA"]
    content = "Old Mill,Café,1\nCafe\u0301,a,1\nA,Old\xa0Mill,1\na,CAFÉ,1"
    found = solved(sojourn, content, "route solve in.csv --from A --to CAFÉ --match-case")
    assert found["path"] == ["A", "Old Mill", "Café", "a", "CAFÉ"]
    assert solved(sojourn, "S,X,1.5\nX,G,1.0", "route solve in.csv --from S --to G")["path"] == ["S", "X", "G"]
    frame = pd.DataFrame({"Weight": [1.5, 2], "source": [1, 2], "target": [2, 3]})
    assert json.dumps(routes.solve(frame, 1, 3).path) == "[1, 2, 3]"


def test_options(sojourn):
    content = "from,to,km,minutes\na,b,1,9\nb,c,1,9\nc,a,5,2\n"
    trip = "route solve in.csv --from a --to c"
    assert solved(sojourn, content, trip)["length"] == 2
    assert solved(sojourn, content, f"{trip} --length Minutes")["path"] == ["a", "c"]
    assert solved(sojourn, content, f"{trip} --length minutes --one-way")["length"] == 18
    found = solved(sojourn, content, "route solve in.csv --from a --stop c --stop b --one-way")
    assert (found["path"], found["stops"]) == (["a", "b", "c", "a"], ["b", "c"])


def test_closures_pictures_and_report(sojourn):
    changes = "--close 'Le-Mans-$Ford$' --close Mill@1e9 --open Mill@2e9"
    found = solved(sojourn, ROADS, f"{TRIP} {changes} --out run --plot route.svg")
    assert [stage["length"] for stage in found["stages"]] == [8, 9, None, 9]
    assert "$Ford$" in Path("route.svg").read_text()
    shown = {view.title: view.content for view in views(sim.read_folder("run"))}
    assert shown["Path"].to_numpy().tolist() == [["Le-Mans", 0], ["Mill", 4], ["7", 9]]
    assert {"route", "earlier route", "closed"} <= {line.get_label() for line in shown["Route and trails"].lines}
    assert "Path: Le-Mans > $Ford$ > Mill > 7" in sojourn(TRIP)


def test_a_tangle_is_drawn_with_its_route_straight():
    route = routes.solve("sparse:200")
    x, y = next(line for line in routes.plot_route(route).lines if line.get_label() == "route").get_data()
    assert (np.diff(x) > 0).all() and not y.any()


@pytest.mark.parametrize(
    ("content", "command", "message"),
    [
        (ROADS, "route solve in.csv --from Mill --to Rock", "Rock is unreachable from Mill"),
        (ROADS, "route solve in.csv --from 7 --to Mill --one-way", "Mill is unreachable from 7"),
        (ROADS, "route solve in.csv --from Mil --to 7", "unknown node 'Mil': it is not in the network; did you mean"),
        (ROADS, "route solve in.csv --to 7", "--from"),
        (ROADS, f"{TRIP} --close Mill,Nowhere", "not a known node"),
        (ROADS, f"{TRIP} --close Mill@-1", "at least 0"),
        (ROADS, f"{TRIP} --no-diagonals", "does not apply to an edge list"),
        (ROADS, f"{TRIP} --ants 1000000000", "at most 10,000"),
        (ROADS + "Mill,7,-2", TRIP, "line 8: the road has a negative length, -2"),
        (ROADS + "MILL,7,2", TRIP, "line 8: 'MILL' is 'Mill' in other letter case"),
        (ROADS + "Mill,,2", TRIP, "line 8: the 'to' node is missing"),
        (ROADS + "Mill,7,far", TRIP, "line 8: length must be a number"),
        ("from,to,cost,distance\n1,2,3,4", TRIP, "--length"),
        ("0,1,2\n0,1,9", TRIP, "could be a road or pandas' header"),
        ("", TRIP, "needs a header"),
        ("S.#\n..\n..G", "route solve in.csv", "line 2: it has 2 cells, not 3"),
        ("S.#\n.?.\n..G", "route solve in.csv", "line 2: '?' is neither free"),
        ("S.#\n...\n..G", "route solve in.csv --to 2,0", "must be a free cell"),
        ("S#\n#G", "route solve in.csv", "unreachable"),
    ],
)
def test_bad_input(sojourn, content, command, message):
    Path("in.csv").write_text(content)
    assert message in sojourn(command, fails=True)


@pytest.mark.parametrize(
    ("content", "ends"),
    [
        ("S.#.\n..#.\n...G\n", ""),
        ("\r\nS # \r\n  #\r\n   G", ""),
        ("0,0,1,0\n0,0,1,0\n0,0,0,0", "--from '(0, 0)' --to '3, 2'"),
        ("type octile\nheight 3\nwidth 4\nmap\nSST.\nG.@.\n....\n", "--from 0,0 --to 3,2"),
    ],
)
def test_maps(sojourn, content, ends):
    found = solved(sojourn, content, f"route solve in.csv {ends}")
    assert found["length"] == pytest.approx(3 + math.sqrt(2)) and found["path"][-2:] == [[2, 2], [3, 2]]
    assert solved(sojourn, content, f"route solve in.csv {ends} --no-diagonals")["length"] == 5


def test_points_and_obstacles_from_files(sojourn):
    Path("walls.csv").write_text("polygon,x,y\npond,3,-9\n,5,-9\n,5,4\n,3,4\n,3,-9\n")
    found = solved(sojourn, "name,x,y\nA,0,0\nB,8,0", "route solve in.csv --obstacles walls.csv --from A --to B")
    assert (found["length"], found["path"], found["points"][1]) == (12, ["A", "pond:4", "pond:3", "B"], [3, 4])
    for corners, message in [
        ("pond,3,-9\npond,5,-9\npond,5,4\nPond,3,4\nPond,2,2\nPond,2,0", "'Pond' is 'pond' in other letter case"),
        ("pond,3,-9\nhut,5,-9\npond,5,4", "line 4: the corners of the obstacle pond must be together"),
        (",3,-9\npond,5,-9\npond,5,4", "line 2: the first obstacle needs a name"),
    ]:
        Path("walls.csv").write_text(f"obstacle,x,y\n{corners}")
        assert message in sojourn("route solve in.csv --obstacles walls.csv --from A --to B", fails=True)


@pytest.mark.parametrize(
    ("obstacles", "length"),
    [
        ([], 8),
        ([box(3, 0, 2, 4)], 8),
        ([[(4, 0), (5, 3), (3, 3)], [(4, 0), (5, -3), (3, -3)]], 8),
        ([box(3, 0, 2, 4), box(3, -4, 2, 4)], 12),
        ([[(1, 0), (4, 3), (7, 0), (4, -3)]], 10),
        ([[(0, 0), (4, 3), (8, 0), (4, -3)]], 10),
        ([[(3, -4), (3, 4), (-3, 4), (-3, 3), (2, 3), (2, -3), (-4, -3), (-4, -4)]], 18**0.5 + 7 + 41**0.5),
    ],
    ids=["none", "along a side", "between corners", "seam", "through two corners", "from a corner", "concave"],
)
def test_touching_and_collinear_obstacles(obstacles, length):
    network = routes.among_obstacles({"a": (0, 0), "b": (8, 0)}, obstacles)
    assert routes.solve(network, "a", "b").length == pytest.approx(length)


@given(st.lists(BOXES, min_size=2, max_size=6), st.sampled_from([1, 0.1, 0.3 + 0.7j]), st.sampled_from([0, 5e5]))
def test_boxes_against_a_count_of_cells(boxes, turn, offset):
    """On a lattice, a spot is inside the obstacles when every cell that it touches is filled."""
    boxes = [(x, y, min(width, SIDE - x), min(height, SIDE - y)) for x, y, width, height in boxes]
    filled = np.zeros((SIDE + 1, SIDE + 1), bool)
    for x, y, width, height in boxes:
        filled[x : x + width, y : y + height] = True
    lattice = np.argwhere(np.ones_like(filled))
    spots = lattice[:, None, None] + (lattice - lattice[:, None])[:, :, None] * np.linspace(0, 1, 61)[:, None]
    touched = [np.floor(spots + nudge).astype(int) for nudge in itertools.product((-1e-6, 1e-6), repeat=2)]
    blocked = np.all([filled[cells[..., 0], cells[..., 1]] for cells in touched], axis=0).any(axis=2)
    straight = np.linalg.norm(lattice - lattice[:, None], axis=2)
    free = np.flatnonzero(~blocked.diagonal())[::4]
    expected = csgraph.floyd_warshall(np.where(blocked, 0, straight))[np.ix_(free, free)]

    def moved(corners):
        places = np.array(corners) @ [1, 1j] * turn + offset
        return np.c_[places.real, places.imag]

    network = routes.among_obstacles(dict(enumerate(moved(lattice[free]))), [moved(box(*one)) for one in boxes])
    matrix = np.full((len(network.ids),) * 2, math.inf)
    matrix[network.tail, network.head] = network.length
    found = csgraph.floyd_warshall(csgraph.csgraph_from_dense(matrix, math.inf))[: len(free), : len(free)]
    assert found == pytest.approx(expected * abs(turn))


@pytest.mark.parametrize(
    ("obstacles", "message"),
    [
        ([box(-1, -1, 2, 2)], "the point a is inside an obstacle"),
        ([box(-1, -1, 1, 2), box(0, -1, 1, 2)], "the point a is inside an obstacle"),
        ({"fence": [(1, 1), (2, 2), (3, 3)]}, "fence has no area"),
        ({"shed": [(1, 1), (2, 1), (1, 2), (2, 2)]}, "shed cross, after its corners 2 and 4"),
        ([[(1, 1), (2, math.nan), (3, 3)]], "finite numbers"),
        ([box(k, 1, 0.5, 1) for k in range(400)], "the limit is 1,500"),
    ],
)
def test_bad_obstacles(obstacles, message):
    with pytest.raises(sim.InputError, match=message):
        routes.among_obstacles({"a": (0, 0)}, obstacles)
