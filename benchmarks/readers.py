"""Every file reader, given damaged files and files past its limits: `python -m benchmarks.readers [MUTATIONS]`."""

import functools
import gzip
import itertools
import random
import re
import resource
import sys
import tempfile
import time
import warnings
from pathlib import Path

import analysis
import learners
import sim
from benchmarks.timing import report
from scenarios import ants, elevator, routes
from scenarios.ants.problem.problem import MAX_CITIES
from scenarios.elevator.controllers import LookAhead
from scenarios.routes.problem.maps import MAX_CELLS
from scenarios.routes.problem.network import MAX_NODES, MAX_ROADS

FORMATS = Path(__file__).parents[1] / "tests" / "formats" / "1"
ODDITIES = [b"", b"-1", b"0", b"1e400", b"1e300", b"nan", b"inf", b"9" * 30, b"1.5", b'"', b"\0", b"\xff", b"[]", b"\n"]
ODDITIES += [b",", b";", b" ", b":", b"true", b"null", b'"a"', b"{}", "²".encode(), b"1_0", b"9" * 5000]
HEAD = "NAME: a\nTYPE: {}\nDIMENSION: 3\n"
TOWNS = "id,x,y\nA,0,0\nB,8,0.5\n"


def _folder(path):
    (path.parent / "summary.parquet").write_bytes((FORMATS / "run" / "summary.parquet").read_bytes())
    return sim.read_folder(path.parent, "run").frame("summary")


def _among(path):
    (towns := path.with_name("towns.csv")).write_text(TOWNS)
    return routes.read(towns, obstacles=path)


# Each file's name, its reader, and a sound one.
READERS = {
    "trips.csv": (elevator.Trips.read, "time,origin,destination\n08:00:05,4,1\n08:01:00,1,7\n"),
    "flows.csv": (elevator.OriginDestination.read, "origin,destination,rate\n4,1,20\n1,7,3.5\n"),
    "building.toml": (
        elevator.Building.read,
        "floors = 3\ncapacity = [13, 17]\nheights = [3.2, 6]\npopulation = 4\nentrances = [1]\n[motion]\nspeed = 1.6\n",
    ),
    "weights.json": (LookAhead.load, FORMATS / "best" / "weights.json"),
    "points.tsp": (
        ants.read,
        HEAD.format("TSP") + "EDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION\n1 0 0\n2 3 4.5\n3 1 7\n"
        "FIXED_EDGES_SECTION\n1 2\n-1\nEOF\n",
    ),
    "matrix.atsp": (
        ants.read,
        HEAD.format("ATSP") + "EDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: FULL_MATRIX\nEDGE_WEIGHT_SECTION\n"
        "0 1 2\n3 0 4\n5 6 0\n",
    ),
    "graph.hcp": (
        ants.read,
        HEAD.format("HCP") + "EDGE_DATA_FORMAT: EDGE_LIST\nEDGE_DATA_SECTION\n1 2\n2 3\n3 1\n-1\n",
    ),
    "best.tour": (ants.read_tour, HEAD.format("TOUR") + "TOUR_SECTION\n1\n3\n2\n-1\n"),
    "cities.csv": (ants.read, "name,latitude,longitude\nOslo,59.9,10.7\nRome,41.9,12.5\nBern,46.9,7.4\n"),
    "distances.csv": (ants.read, ",Oslo,Rome,Bern\nOslo,0,20,15.5\nRome,20,0,7\nBern,16,7,0\n"),
    "stops.csv": (ants.read, 'stop,x,y\n"# 1",1,2\nB,3,4.5\n# note\nC,5,7\nTotal,9,13.5\n'),
    "stamps.csv": (elevator.Trips.read, "time,origin,destination\n31/01/2024 08:00+02:00,4,1\n2024-01-31T07:01Z,1,7\n"),
    "od.csv": (elevator.OriginDestination.read, ",1,4\n1,0,20\n4,3.5,0\n"),
    "ways.csv": (routes.read, "source,target,cost,reverse_cost\n1,2,2,-1\n2,7,1.5,3\n"),
    "roads.csv": (routes.read, "from,to,length,oneway\nA,B,2,no\nB,7,1.5,yes\n"),
    "floor.map": (routes.read, "type octile\nheight 2\nwidth 3\nmap\n.@.\n...\n"),
    "floor.txt": (routes.read, "S.#\n..G\n"),
    "lakes.csv": (_among, "obstacle,x,y\npond,3,-9\npond,5,-9\npond,5,4\npond,3,4\n"),
    "calls.csv": (
        functools.partial(analysis.read_records, times="arrived", numbers=["talk", "hold"]),
        "arrived,talk,hold\n2024-01-31 08:00:05,41.5,0:00:10\n2024-01-31 08:01:00,,0:01:00\n",
    ),
    "policy.npz": (learners.load, FORMATS / "table.npz"),
    "run.json": (_folder, FORMATS / "run" / "run.json"),
}


def mutated(content, rng):
    parts = re.split(rb"([-+.\w]+)", content)
    for _ in range(rng.randint(1, 3)):
        place, other = rng.randrange(len(parts)), rng.choice(parts)
        parts[place] = rng.choice([rng.choice(ODDITIES), rng.choice(ODDITIES), other, parts[place] + other])
    whole = b"".join(parts)
    return whole[: rng.randrange(len(whole) + 1)] if rng.random() < 0.1 else whole


def fuzz(name, folder, mutations):
    """How many were refused clearly; and the others that raised or warned, by their errors."""
    (read, sound), path, rng = READERS[name], Path(folder, name), random.Random(name)
    path.write_bytes(sound := sound.read_bytes() if isinstance(sound, Path) else sound.encode())
    read(path)
    refused, faults = 0, {}
    for _ in range(mutations):
        path.write_bytes(content := mutated(sound, rng))
        try:
            with warnings.catch_warnings(action="error"):
                read(path)
        except sim.InputError:
            refused += 1
        except Exception as error:
            faults[repr(error)[:100]] = content[:300]
    return refused, faults


def oversized(folder):
    """Each is past a stated limit."""

    def file(name, content=b"", size=0):
        with Path(folder, name).open("wb") as opened:
            opened.write(content)
            opened.truncate(max(size, len(content)))
        return Path(folder, name)

    for name, (read, _) in READERS.items():
        yield f"20 GB of {name}", functools.partial(read, file(name, size=20 * 10**9))
    for name in ("points.tsp", "matrix.atsp", "graph.hcp"):
        text = READERS[name][1].replace("DIMENSION: 3", f"DIMENSION: {10**9}")
        yield f"a billion cities in {name}", functools.partial(ants.read, file(name, text.encode()))
    yield "8 GB, packed", functools.partial(ants.read, file("a.tsp.gz", gzip.compress(b" " * 10**7) * 800))
    yield "a billion floors", lambda: elevator.Building(10**9)
    yield "a billion generated cities", lambda: ants.read(f"uniform:{10**9}")
    yield "a billion generated nodes", lambda: routes.generate("grid", 10**9)
    yield "a billion grid points", lambda: sim.experiment(print, grid={"sep": range(10**9)}, until=1)


def just_oversized(folder):
    """Each has one row too many, so that it must be counted."""
    for name, read, head, rows in [
        ("cities", ants.read, "x,y", (f"{i},{i % 1009}" for i in range(MAX_CITIES + 1))),
        ("nodes", routes.read, "from,to,length", (f"{i},{i + 1},1" for i in range(MAX_NODES))),
        ("roads", routes.read, "from,to,length", (f"{i // 6},{i // 6 + 1 + i % 6},1" for i in range(MAX_ROADS + 1))),
        ("cells", routes.read, "", ("##" for _ in range(MAX_CELLS // 2 + 1))),
    ]:
        (path := Path(folder, f"{name}.csv")).write_text("\n".join([head, *rows]))
        yield f"too many {name}", functools.partial(read, path)


def seconds_to_refuse(attempt):
    started = time.perf_counter()
    try:
        attempt()
    except sim.InputError:
        return time.perf_counter() - started
    raise AssertionError("it was accepted")


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_AS, (4 * 2**30,) * 2)
    with tempfile.TemporaryDirectory() as scratch:
        for name in READERS:
            refused, faults = fuzz(name, scratch, int(sys.argv[1]) if sys.argv[1:] else 5000)
            report(f"{name}: refused clearly; other errors", f"{refused}; {len(faults)}", "any; 0")
            for error, content in faults.items():
                print(f"    {error} from {content}")
        for label, attempt in itertools.chain(oversized(scratch), just_oversized(scratch)):
            report(f"{label}, under a cap of 4 GB: seconds to refuse", f"{seconds_to_refuse(attempt):.2f}")
