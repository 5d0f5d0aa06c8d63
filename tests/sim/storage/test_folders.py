import csv
import json
import math
import resource
import subprocess
import sys

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import analysis
import sim


def ticks(env, agent, count):
    for number in range(count):
        yield env.timeout(1)
        env.emit("tick", number, env.stream("value").random(), half=number / 2)
        if number > count - 3:
            env.emit("late", a=1, b=2)
        agent.decide((number % 3, 1, 0))


def clock(env, count=5000):
    env.process(ticks(env, env.agent("hand", states=(3, 2, 1), actions=2), 0 if env.replication == 1 else count))


def run(**arguments):
    return sim.run(clock, lambda state: int(state[0] == 1), until=math.inf, **{"replications": 3} | arguments)


def test_a_log_on_disk_equals_one_in_memory(tmp_path, monkeypatch, engine):
    expected = run()
    assert expected.events.query("event == 'tick'").half.tolist() == [n / 2 for n in range(5000)] * 2
    assert expected.decisions.state_0.tolist() == [n % 3 for n in range(5000)] * 2
    for module in ("model.recorder", "storage.log_files"):
        monkeypatch.setattr(f"sim.{module}.PART_BYTES", 1000)
    saved = run(out=tmp_path, engine=engine)
    for frame in ("events", "decisions", "summary"):
        assert_frame_equal(getattr(saved, frame), getattr(expected, frame), check_exact=True)
    assert len(list(saved.folder.batches("events"))) >= 4
    assert sorted(path.name for path in tmp_path.iterdir()) == [
        "decisions.parquet",
        "events.parquet",
        "run.json",
        "summary.parquet",
    ]


def test_filters(tmp_path):
    runs = run(out=tmp_path, log="events")
    folder, wanted = sim.read_folder(tmp_path), {"event": "tick", "replication": [1, 2], "time": slice(10, 20)}
    assert folder.frame("events", ["entity"], **wanted).entity.tolist() == list(range(9, 19))
    assert_frame_equal(pd.concat(folder.batches("events", **wanted)), folder.frame("events", **wanted))
    assert [len(batch) for batch in folder.batches("events", time=-1)] == [0] and len(runs.events) == 10_004
    for name, filters, message in [
        ("decisions", {}, "no decisions"),
        ("events", {"floor": 1}, "no column"),
        ("events", {"time": "noon"}, "types"),
    ]:
        with pytest.raises(sim.InputError, match=message):
            folder.frame(name, **filters)


def test_a_folder_says_how_to_repeat_the_run(tmp_path):
    run(out=tmp_path, seed=7, log=False, replications=1)
    saved = json.loads((tmp_path / "run.json").read_text())
    assert saved["model"].endswith(":clock") and saved["parameters"] == {"count": 5000}
    assert (saved["seed"], saved["until"], saved["replications"], saved["engine"]) == (7, "inf", 1, "auto")
    assert {"python", "sojourn", "simpy", "numpy"} <= set(saved["versions"])


def test_one_run_is_never_taken_for_another(tmp_path):
    first = run(out=tmp_path, replications=1)
    with pytest.raises(ZeroDivisionError):
        sim.run(lambda env: 1 / 0, until=1, out=tmp_path, overwrite=True)
    assert len(first.decisions) == 5000
    assert sim.run(lambda env: None, until=1, log="events", out=tmp_path, overwrite=True).events.shape == (0, 5)
    assert not (tmp_path / "decisions.parquet").exists()
    with pytest.raises(sim.InputError, match="replaced"):
        first.events  # noqa: B018


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("run.json", "{", "run.json is damaged"),
        ("run.json", '{"format": "sojourn run", "version": 99}', "later Sojourn"),
        ("summary.parquet", "PAR1", "damaged"),
    ],
)
def test_damage(tmp_path, file, content, message):
    sim.run(lambda env: None, until=1, out=tmp_path)
    (tmp_path / file).write_text(content)
    with pytest.raises(sim.InputError, match=message):
        sim.read_folder(tmp_path).frame("summary")


def test_text_in_a_csv_file_is_never_a_formula(tmp_path):
    names = ["=1+1", "+A1", "-A1", "@SUM(A1)", " =1", "a;=1", "-5", "a-b", "Zürich"]
    frame = pd.DataFrame({"=name": names, "kind": pd.Categorical(names), "cost": -1.5})
    sim.write_csv([frame[:4], frame[4:]], tmp_path / "out.csv")
    safe = ["'=1+1", "'+A1", "'-A1", "'@SUM(A1)", "' =1", "a;'=1", "-5", "a-b", "Zürich"]
    rows = list(csv.reader((tmp_path / "out.csv").read_text().splitlines()))
    assert rows == [["'=name", "kind", "cost"], *([name, name, "-1.5"] for name in safe)]


def test_long_work_shows_a_bar_in_a_terminal(monkeypatch, capsys):
    monkeypatch.setattr("sim.support.progress.SECONDS_BEFORE_A_BAR", 0)
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    sim.run(lambda env: None, until=1, replications=3, progress=False)
    assert not capsys.readouterr().err
    runs = sim.run(lambda env: env.tally("<b>", env.replication), until=1, replications=3)
    assert "1/3" in capsys.readouterr().err
    assert "<b>               1.0 ± 2.5" in repr(runs) and "&lt;b&gt;" in runs._repr_html_()


@pytest.mark.parametrize("room", [100, 3000, 30_000])
def test_a_full_disk_loses_nothing(tmp_path, room):
    def study(replications):
        return sim.experiment(
            clock,
            lambda state: 0,
            grid={"count": [2000]},
            until=math.inf,
            replications=replications,
            log=True,
            out=tmp_path / "b",
        )

    run(out=tmp_path / "a", replications=range(1, 2))
    study(1)
    before = {path: path.read_bytes() for path in tmp_path.glob("*/*.*")}
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        for save in (lambda: run(out=tmp_path / "a", replications=1), lambda: study(3)):
            with pytest.raises(OSError, match="too large"):
                save()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert {path: path.read_bytes() for path in tmp_path.glob("*/*.*")} == before
    assert study(3).events.groupby("replication").size().to_dict() == {0: 2002, 2: 2002}


def test_every_flipped_bit_is_noticed(tmp_path):
    path = sim.run(lambda env: env.emit("tick", 1, 2.5), until=1, out=tmp_path).folder.path / "events.parquet"
    whole = path.read_bytes()
    for place in range(0, len(whole), 37):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 16]) + whole[place + 1 :])
        with pytest.raises(sim.InputError, match="damaged"):
            sim.read_folder(tmp_path).frame("events")


def bank(env):
    env.emit("customer")


@pytest.mark.parametrize("name", ["events.parquet", "summary.parquet", "run.json"])
def test_a_users_own_files_are_kept(tmp_path, name):
    (tmp_path / name).write_text("{}")
    (tmp_path / ".notes.scratch").mkdir()
    with pytest.raises(sim.InputError, match=f"{name} is not part of a saved run"):
        sim.run(bank, until=1, out=tmp_path)
    assert (tmp_path / name).read_text() == "{}"
    assert len(sim.run(bank, until=1, out=tmp_path, overwrite=True).events) == 1
    assert (tmp_path / ".notes.scratch").exists()


def test_only_the_same_models_run_is_replaced(tmp_path):
    def save_more():
        sim.read_folder(tmp_path).add({"train": 1})
        (tmp_path / "policy.npz").touch()
        analysis.write_page(tmp_path / "report.html", "Bank", [])

    sim.run(bank, until=1, out=tmp_path)
    save_more()
    for other in (clock, lambda env: bank(env)):
        with pytest.raises(sim.InputError, match=r"holds the run of \S+:bank"):
            sim.run(other, until=1, out=tmp_path)
    sim.run(bank, until=2, seed=5, out=tmp_path)
    assert (tmp_path / "policy.npz").exists() and not (tmp_path / "report.html").exists()
    save_more()
    run(out=tmp_path, overwrite=True, log=False, replications=1)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["run.json", "summary.parquet"]


def test_a_busy_folder_is_refused(tmp_path):
    def meanwhile(done):
        script = f"import sim; sim.run(print, until=1, out={str(tmp_path)!r}, overwrite=True)"
        said.append(subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr)

    said = []
    assert len(run(out=tmp_path, replications=1, progress=meanwhile).events) == 5002
    assert "another run is saving in" in said[0]
