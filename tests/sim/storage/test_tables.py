"""Tables as people save and type them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import sim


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
        ("time;floor\n1.250;2", "could be a decimal point"),
        ("time,floor\n8:00,2\n30,3", "line 3: time must be a clock time"),
        ("time,floor\n01/02/2024 08:00,2", "like 2024-01-31"),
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
