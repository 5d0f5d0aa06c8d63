"""Tables as people save and type them."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sim
from sim.storage.tables.matrices import read_matrix


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "trips.csv"

    def read(content):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        table = sim.read_table(path, ["time", "floor"])
        return table.seconds("time"), table.integers("floor")

    return read


@pytest.mark.parametrize(
    "content",
    [
        "time,floor\n1.5,2\n3725,10",
        '\ufeff"Time (s)","FLOOR"\r\n"1.5","2"\r\n"3,725.0","10"\r\n',
        "Survey, week 1\n\nname;floor;time\na;2;1,5\n;;\nb;10;3.725,00\n\n",
        "floor\ttime\t\n2.0\t 1.5\t\n# note\nfloor\ttime\t\n10\t3725\t\n",
        "time, floor\r0:00:01.5, 2\r1:02:05, 10\r",
        "time|floor\n12:00:01.5 AM|2\n1:02:05 a.m.|10",
        "time,floor\n2024-01-31 00:00:01.5,2\n2024-01-31T01:02:05,10",
        "time,floor\n2024-01-31T00:00:01.5+02:00,2\n2024-01-31T02:02:05+03:00,10",
        "time,floor\n00:00:01.5-05:00,2\n06:02:05Z,10",
        "time;floor\n01.02.2024 00:00:01,5;2\n01.02.2024 01:02:05;10",
        "time;floor\n1-Feb-24 0:00:01.5;2\nFebruary 1, 2024 1:02:05 AM;10",
        "time,floor\n1/31/24 12:00:01.5 AM,2\n1/31/24 1:02:05 AM,10",
        "# time,floor\n1.5,2\n# 7,3\n# by Ann,\n3725,10\nTotal,12",
    ],
)
def test_variations_read_alike(read, content):
    assert read(content) == ([1.5, 3725], [2, 10])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "needs a header row with the columns time, floor"),
        ("time (min),floor\n1,2", "needs a header row"),
        ("time,floor\n", "no rows"),
        ("time,floor,Time\n1,2,3", "two columns called 'time'"),
        ("time,floor\n1,2\n\nsoon,3", "line 4: time must be a number, not 'soon'"),
        ("time,floor\n1,2.5", "line 2: floor must be a whole number"),
        ("time,floor\n1", "line 2: floor must be a number, not ''"),
        ("time,floor\n1,2\n#DIV/0!,1", "line 3: time must be a number"),
        ("time,floor\nnan,1", "must be a number"),
        ("time,floor\n1,5,2", "more values than the header"),
        ("time,floor\n45322.3333912037,2\n45322.375,3", "count of days"),
        ("time;floor\n1.250;2", "could be a decimal point"),
        ("time,floor\n8:00,2\n30,3", "line 3: time must be a clock time"),
        ("time,floor\n01/02/2024 08:00,2\n02/02/2024 08:00,2", "line 2: .* the day could be the month"),
        ("time,floor\n2024-01-31 08:00+02:00,2\n2024-01-31 09:00,2", "line 3: .* in every row or in none"),
        ('time,floor,note\n1,2,\n3,4,"big\n5,6,', 'line 3: a " opens a cell'),
        ("time,floor\n1,2".encode("utf-16"), "not UTF-8"),
    ],
)
def test_what_is_unclear_is_named(read, content, message):
    with pytest.raises(sim.InputError, match=message):
        read(content)


@given(st.text('0123456789,;.:-\n" e', max_size=30))
def test_any_text_gives_numbers_or_a_clear_error(read, text):
    try:
        times, floors = read("time,floor\n" + text)
        assert len(times) == len(floors) > 0
    except sim.InputError as error:
        assert "trips.csv" in str(error)


def test_alternative_optional_and_renamed_columns(tmp_path):
    path = tmp_path / "places.csv"
    path.write_text("Name,Lat,lng,colour\nOslo,59.9,10.7,red\nName,Lat,lng,colour\nRome,41.9,12.5,blue\n")
    aliases = {"lat": "latitude", "lng": "longitude"}
    table = sim.read_table(path, ["x", "y"], ["latitude", "longitude"], optional=["id", "name"], aliases=aliases)
    assert table.columns == {"latitude": ["59.9", "41.9"], "longitude": ["10.7", "12.5"], "name": ["Oslo", "Rome"]}
    with pytest.raises(sim.InputError, match="columns x, y; or latitude, longitude"):
        sim.read_table(path, ["x", "y"], ["latitude", "longitude"])


@pytest.mark.parametrize(
    "content", ["a,b,1.5\nb,c,2", "a;b;1,5\n\nb;c;2", "# from a survey\na  b 1.5 \nb c 2", "To From Km\nb a 1.5\nc b 2"]
)
def test_a_table_may_be_headless_or_parted_by_spaces(tmp_path, content):
    path = tmp_path / "roads.txt"
    path.write_text(content)
    table = sim.read_table(path, ["from", "to", "km"], headless=True)
    assert (table.columns["from"], table.columns["to"], table.numbers("km")) == (["a", "b"], ["b", "c"], [1.5, 2])
    for unclear in ("this,that,size\na,b,1", "1,a,b,1.5"):
        path.write_text(unclear)
        with pytest.raises(sim.InputError, match="needs a header"):
            sim.read_table(path, ["from", "to", "km"], headless=True)


@pytest.fixture
def places(tmp_path):
    def places(content):
        (tmp_path / "places.csv").write_text(content, encoding="utf-8")
        table = sim.read_table(tmp_path / "places.csv", ["x", "y"])
        return list(zip(table.numbers("x"), table.numbers("y"), strict=True))

    return places


@pytest.mark.parametrize(
    "rows",
    [
        "A,1,2 / B,3,4 / C,5,7 / Total,9,13",
        "TOTAL:,9,13 / A,1,2 / B,3,4 / C,5,7",
        "A,1,2 / B,3,4 / North Total,4,6 / C,5,7 / South Total,5,7 / Grand Total,9,13",
        "Total North,4,6 / A,1,2 / B,3,4 / Total South,5,7 / C,5,7",
        "A,1,2 / B,3,4 / Subtotal,0,0 / C,5,7 / ,, / Summe,9,13 / # checked",
        "A,1,2 / B,3,4 / C,5,7 / Total (3 stops),,13",
        "A,1,2 / B,3,4 / C,5,7 / Total: 3",
        "A,1,2 / B,3,4 / C,5,7 / Sum,9,13 / Average,3,4.33 / Min,1,2 / Max,5,7 / Count,3,3",
        "A,1,2 / B,3,4 / C,5,7 / 合計,9,13",
        "A,1,2 / Total,3,4 / Max,5,7",
        "Total Wine,1,2 / Mean St,3,4 / Sum Yung,5,7 / Total,9,13",
        '"# 12 High St",1,2 / # a note, with, commas / #3,3,4 / # 7 Dock,5,7',
    ],
)
def test_totals_and_comments_are_left_out_and_places_are_not(places, rows):
    assert places("stop,x,y\n" + rows.replace(" / ", "\n")) == [(1, 2), (3, 4), (5, 7)]


@pytest.mark.parametrize(
    ("row", "message"),
    [("Total,9,14", "is not the sum"), (",9,13", "the sum of those above"), ("# D,6,1", "could be a name")],
)
def test_a_row_that_may_or_may_not_be_data_is_named(places, row, message):
    with pytest.raises(sim.InputError, match=f"line 5: .*{message}"):
        places(f"stop,x,y\nA,1,2\nB,3,4\nC,5,7\n{row}")


@given(st.lists(st.tuples(st.floats(-90, 90), st.floats(1, 1e6)), min_size=2, max_size=30), st.integers(0, 4))
def test_pandas_totals_are_left_out_of_a_frame_and_of_its_file(tmp_path_factory, points, decimals):
    frame, path = pd.DataFrame(points, columns=["x", "y"]), tmp_path_factory.getbasetemp() / "totals.csv"
    frame.loc["Total"] = frame.sum()
    frame.to_csv(path, float_format=f"%.{decimals + 1}f")
    for source in (frame, path):
        assert sim.read_table(source, ["x", "y"]).numbers("y") == pytest.approx(frame.y[:-1].tolist(), abs=0.051)


@pytest.mark.parametrize("zone", [None, "Europe/Oslo", "America/Lima"])
def test_timestamps_count_from_their_own_midnight_as_the_clocks_change(tmp_path, zone):
    frame = pd.DataFrame({"time": pd.date_range("2024-03-31 00:30", periods=4, freq="h", tz=zone)})
    frame.to_csv(tmp_path / "trips.csv")
    for source in (frame, tmp_path / "trips.csv"):
        assert sim.read_table(source, ["time"]).seconds("time") == [1800, 5400, 9000, 12600]


DISTANCES = pd.DataFrame([[0, 1.5, 20], [3, 0, 4], [50, 6, 0]], list("abc"), list("abc"))
NUMBERED = DISTANCES.set_axis([7, 3, 12]).set_axis([7, 3, 12], axis=1)


@pytest.mark.parametrize(
    ("content", "labels"),
    [
        (DISTANCES.to_csv(), "a b c"),
        (DISTANCES.to_csv(index=False), "a b c"),
        (DISTANCES.to_csv(header=False), "a b c"),
        (DISTANCES.to_csv(index_label=False), "a b c"),
        ("Distances\n\n" + DISTANCES[list("cab")].to_csv(sep=";", decimal=",", index_label="from/to"), "a b c"),
        (DISTANCES.assign(Total=DISTANCES.sum(axis=1)).to_csv() + "Total,53,7.5,24,84.5", "a b c"),
        (NUMBERED.to_csv(sep="\t"), "7 3 12"),
        (NUMBERED.to_csv(index=False), "7 3 12"),
        (DISTANCES.to_csv(index=False, header=False), ""),
        ("# from NumPy\n0 1.5e0  20\n3 0 4 \n50 6 0\n", ""),
    ],
)
def test_a_matrix_reads_alike_with_any_labels(tmp_path, content, labels):
    (tmp_path / "matrix.csv").write_text(content)
    matrix = read_matrix(tmp_path / "matrix.csv", 3)
    assert (matrix.labels or []) == labels.split() and np.array_equal(matrix.values, DISTANCES)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (",a,b,c\na,0,1,2\nb,1,0,3\nd,2,3,0", "same labels"),
        (",a,b\na,0,far\nb,1,0", "line 2: the cell under 'b' must be a number"),
        (",a,b,c\na,0,1,2\nb,1,0,3\nc,2", "line 4: it has 1 values"),
        (",10,25\n10,,7\n25,7,", "could be labels or values"),
        ("0,1,1,1,1,1\n", "the limit"),
    ],
)
def test_an_unclear_matrix_is_named(tmp_path, content, message):
    (tmp_path / "matrix.csv").write_text(content)
    with pytest.raises(sim.InputError, match=message):
        read_matrix(tmp_path / "matrix.csv", 3)
