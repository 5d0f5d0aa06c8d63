import pytest

import sim
from benchmarks import readers
from scenarios import ants, elevator, routes


@pytest.mark.parametrize("name", readers.READERS)
def test_a_damaged_file_gets_a_clear_error(name, tmp_path):
    refused, faults = readers.fuzz(name, tmp_path, 100)
    assert refused > 10 and not faults


def test_input_past_a_limit_is_refused(tmp_path):
    for _, attempt in readers.oversized(tmp_path):
        with pytest.raises(sim.InputError):
            attempt()


@pytest.mark.parametrize(
    ("limit", "read", "head", "row"),
    [
        ("ants.problem.inputs.MAX_CITIES", ants.read, "x,y", "{0},1"),
        ("ants.problem.inputs.MAX_MATRIX_CITIES", ants.read, "", "0" + ",1" * 20),
        ("ants.problem.tsplib.MAX_MATRIX_CITIES", ants.read, "DIMENSION: 11\nEDGE_WEIGHT_SECTION", "1"),
        ("routes.problem.network.MAX_NODES", routes.read, "from,to,length", "{0},a{0},1"),
        ("routes.problem.network.MAX_ROADS", routes.read, "from,to,length", "{0},a{0},1"),
        ("routes.problem.geometry.MAX_POINTS_AND_CORNERS", lambda p: routes.read(p, obstacles=p), "id,x,y", "{0},1,1"),
        ("elevator.traffic.trips.MAX_FLOORS", elevator.OriginDestination.read, "origin,destination,rate", "{0},1,1"),
    ],
)
def test_reading_stops_once_a_limit_is_passed(tmp_path, monkeypatch, limit, read, head, row):
    """Or it would come to the fault at the end of the file."""
    monkeypatch.setattr(f"scenarios.{limit}", 10)
    rows = [row.format(number) for number in range(20_000)]
    (tmp_path / "big.csv").write_text("\n".join([head, *rows, '"no,number']))
    with pytest.raises(sim.InputError, match=r"limit|from 1 to 10"):
        read(tmp_path / "big.csv")
