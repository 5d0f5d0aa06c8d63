"""Networks from tables of roads, as people, pgRouting and OSMnx write them."""

import math
import operator
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

import sim
from scenarios.routes.problem.ids import read_ids
from scenarios.routes.problem.network import LONGEST_ROAD, Network, fault_of, listed_both_ways, numbered

MAX_MATRIX_NODES = 5_000
_ENDS = {
    "from": "from source src origin start u tail a node1 node_1 node_a city1 city_a",
    "to": "to target dst dest destination end v head b node2 node_2 node_b city2 city_b",
}
_END_FORMS = ("{}", "{}_id", "{} id", "{}_node", "{} node", "{}node", "{}_city", "{} city")
_UNIT_FORMS = ["{}", *(form % unit for form in ("{} (%s)", "{} [%s]", "{}_%s") for unit in ("m", "km", "mi", "miles"))]
END_ALIASES = {form.format(word): end for end, words in _ENDS.items() for word in words.split() for form in _END_FORMS}
END_ALIASES |= dict.fromkeys(["one_way", "one-way", "one way", "is_oneway", "is_one_way"], "oneway")
LENGTHS = ["weight", "w", "cost", "km", "miles", "metres", "meters"]
LENGTHS += [form.format(word) for word in ("length", "len", "distance", "dist") for form in _UNIT_FORMS]
COSTS = ("cost", "cost_s")  # pgRouting's
_BACK_FORMS = [
    form.format(word, gap)
    for word in ("reverse", "rev", "back", "backward", "return")
    for gap in ("_", " ", "-", "")
    for form in ("{}{}%s", "%s{1}{0}")
] + ["r%s"]
_OSMNX_HEADINGS = {"u", "key", "osmid", "reversed", "travel_time", "speed_kph"}

BOTH, FORWARD, BACKWARD = 0, 1, -1
WAYS = dict.fromkeys(["yes", "y", "true", "1", "ft", "forward"], FORWARD)
WAYS |= dict.fromkeys(["no", "n", "false", "0", "", "b", "both", "unknown"], BOTH)
WAYS |= dict.fromkeys(["-1", "tf", "reverse", "reversed", "backward"], BACKWARD)


def from_table(source: Any, one_way: bool = False, length: str | None = None, match_case: bool = False) -> Network:
    """`source` is a file or a data frame."""
    column = " ".join(length.lower().split()) if length else "length"
    aliases = END_ALIASES if length else END_ALIASES | dict.fromkeys(LENGTHS, "length")
    backs = [form % name for name in (column, *COSTS, *LENGTHS) for form in _BACK_FORMS]
    options: dict[str, Any] = {"optional": ["oneway", *COSTS, *backs], "aliases": aliases, "headless": not length}
    try:
        table = sim.read_table(source, ("from", "to", column), screen=_screen, **options)
    except sim.NoHeader as error:
        if (matrix := sim.read_matrix(source, MAX_MATRIX_NODES)) and matrix.labels:
            return _from_matrix(matrix.labels, matrix.values, str(source), match_case)
        error.add_note("--length names another column of lengths, and a list of points needs --obstacles")
        raise
    except sim.InputError as error:
        if "two columns called 'length'" in str(error):
            error.add_note("several headings could mean that: choose one with --length")
        raise
    if table.lines[0] == 1 and [cells[0] for cells in table.columns.values()] == ["0", "1", "2"]:
        raise sim.InputError(f"{source}: 0,1,2 could be a road or pandas' header; begin the file with from,to,length")
    ids, tail, head = numbered(zip(*read_ids(table, ("from", "to"), match_case), strict=True))
    ways, there, back = _each_way(table, column)
    if back is None:
        back = np.where(_is_one_direction(table, tail, head, ways), math.inf, there)
    one_way = one_way or bool((ways == FORWARD).all())
    there, back = np.where(ways == BACKWARD, math.inf, there), np.where((ways == FORWARD) | one_way, math.inf, back)
    for row in np.flatnonzero(np.isnan(there + back))[:1]:
        raise sim.InputError(
            f"{table.where(row)}: a cost is missing; give one for each way, or -1 for a way that is shut"
        )
    return Network.from_both_ways(ids, tail, head, there, back, one_way)


def _each_way(table: sim.Table, column: str) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
    """The one-way marks, the lengths, and the lengths of the way back if the table has a column for that."""
    heading = column if column in table.headings else next(name for name in table.headings if name in LENGTHS)
    if back := _way_back(table, heading):
        return _ways(table, lenient=True), _costs(table, column), _costs(table, back)
    lengths = _lengths(table, column)
    for cost in (*COSTS, *LENGTHS):
        if back := _way_back(table, cost):  # it says which ways are open, whatever is measured
            shut = [name in table.columns and _costs(table, name) == math.inf for name in (cost, back)]
            return (
                _ways(table, lenient=True),
                np.where(shut[0], math.inf, lengths),
                np.where(shut[1], math.inf, lengths),
            )
    return _ways(table, lenient=False), lengths, None


def _is_one_direction(table: sim.Table, tail: np.ndarray, head: np.ndarray, ways: np.ndarray) -> np.ndarray:
    """Which two-way rows stand for one direction of a road, since the table has a row for each direction."""
    found, two_way = np.zeros(len(ways), bool), (ways == BOTH) & (tail != head)
    listed = listed_both_ways(tail[two_way], head[two_way])
    if len(_OSMNX_HEADINGS & set(table.headings)) > 1 and listed.any():
        found[two_way] = listed | ("oneway" not in table.columns)
    else:
        found[two_way] = listed.all()
    return found


def _screen(rows: Iterator[Sequence[Any]]) -> None:
    numbered(map(operator.itemgetter(0, 1), rows), lambda cell: str(cell).strip().removesuffix(".0"))


def _way_back(table: sim.Table, heading: str) -> str | None:
    return next((name for form in _BACK_FORMS if (name := form % heading) in table.columns), None)


def _lengths(table: sim.Table, column: str) -> np.ndarray:
    lengths = np.array(table.numbers(column))
    for row in np.flatnonzero((lengths < 0) | (lengths > LONGEST_ROAD))[:1]:
        raise sim.InputError(f"{table.where(row)}: the road {fault_of(lengths[row])}")
    return lengths


def _costs(table: sim.Table, column: str) -> np.ndarray:
    """As in pgRouting, a way with a negative cost does not exist."""
    costs = np.array(table.numbers(column, gaps=True))
    return np.where((costs < 0) | (costs > LONGEST_ROAD), math.inf, costs)


def _ways(table: sim.Table, lenient: bool) -> np.ndarray:
    """Beside a cost for each way, a mark that is not known is not needed."""
    marks = [str(cell).removesuffix(".0") for cell in table.columns.get("oneway", [""] * len(table.lines))]
    known = dict(WAYS)
    if "B" in marks:  # both, from or to, in shapefiles of OpenStreetMap
        known |= {"f": FORWARD, "t": BACKWARD}
    elif not {"T", "F"} & set(marks):  # as PostgreSQL writes true and false
        known |= {"t": FORWARD, "f": BOTH}
    ways = [known.get(mark.lower(), BOTH if lenient else None) for mark in marks]
    if None in ways:
        row = ways.index(None)
        raise sim.InputError(f"{table.where(row)}: oneway must be yes, no, or -1 for the other way, not {marks[row]!r}")
    return np.array(ways)


def _from_matrix(labels: list[str], lengths: np.ndarray, name: str, match_case: bool) -> Network:
    """As in networkx and SciPy, 0 is no road. With one triangle alone, the roads are two-way."""
    (ids,) = read_ids(sim.Table(name, ",", [], {"id": labels}, [1] * len(labels)), ["id"], match_case)
    tail, head = np.nonzero((lengths != 0) & np.isfinite(lengths) & ~np.eye(len(ids), dtype=bool))
    mirrored = (tail < head).all() or (tail > head).all() or np.array_equal(lengths, lengths.T, equal_nan=True)
    return Network.from_arrays(ids, tail, head, lengths[tail, head], one_way=not mirrored)
