"""The `sojourn` command."""

import contextlib
import importlib.metadata
import json
import signal
import sys

import numpy as np
import pandas as pd
import pytest
import typer

import learners
from scenarios.cli.commands import COMMANDS, app_for
from scenarios.cli.main import main

pytestmark = pytest.mark.usefixtures("always_log")

FIGURES = ["passengers", "mean_wait", "mean_squared_wait", "mean_system_time", "percent_over_60", "mean_wait_to_doors"]


def test_train_run_and_compare(sojourn, tmp_path):
    assert json.loads(sojourn("elevator train --hours 7 --learner paper --out net --json"))["hours"] == 7
    figures = json.loads(sojourn("elevator run --controller net --hours 2 --seed 3 --out net --json"))
    events = pd.read_parquet(tmp_path / "net" / "events.parquet")
    assert list(figures) == [*FIGURES, "saturated"]
    assert figures["mean_wait"] == pytest.approx(events.query("event == 'board'").value.mean())
    assert json.loads((tmp_path / "net" / "run.json").read_text())["seed"] == 3
    assert json.loads((tmp_path / "net" / "training.json").read_text())["hours"] == 7
    compared = json.loads(sojourn("elevator compare net HUFF --hours 2 --seed 3 --json"))["controllers"]
    assert (list(compared), compared["net"]) == (["net", "HUFF"], figures)
    assert json.loads(sojourn("elevator run --controller net --hours 2 --seed 3 --engine simpy --json")) == figures
    sojourn("elevator compare net HUFF --hours 2 --plot both.png")
    assert (tmp_path / "both.png").read_bytes().startswith(b"\x89PNG")


def test_demo(sojourn, tmp_path, monkeypatch):
    monkeypatch.setattr("scenarios.cli.demo.TRAINING_HOURS", 5)
    monkeypatch.setattr("scenarios.cli.demo.TEST_HOURS", 2)
    assert all(word in sojourn("demo") for word in ("learned", "eta", "±"))
    assert "Replay" in (tmp_path / "runs/demo/report.html").read_text()


def test_replaying_passengers(sojourn, tmp_path):
    (tmp_path / "trips.csv").write_text("Monday\n\nOrigin;Destination;Time\n4;1;08:00:30\n1;7;8:00\n")
    found = json.loads(sojourn("elevator run --controller collective --passengers trips.csv --out o --json"))
    assert found["passengers"] == 2
    arrivals = pd.read_parquet(tmp_path / "o" / "events.parquet").query("event == 'arrive'")
    assert arrivals[["time", "floor"]].to_numpy().tolist() == [[28800, 1], [28830, 4]]


def test_an_engineers_own_building(sojourn, tmp_path):
    (tmp_path / "tower.toml").write_text("floors = 8\ncapacity = [8, 13]\nspeed = 1.6\npopulation = 40\n")
    tower = "--building tower.toml --population 50 --traffic lunch"
    found = json.loads(sojourn(f"elevator run --controller collective {tower} --demand 10 --hours 20 --details --json"))
    assert found["passengers"] == pytest.approx(20 * 12 * 35, rel=0.05)
    assert sum(row["passengers"] for row in found["by_floor"]) == found["passengers"]
    assert not found["saturated"]
    assert "handling capacity" in sojourn(f"elevator run --controller collective {tower} --details")
    assert "is saturated" in sojourn(f"elevator run --controller collective {tower} --scale 10 --out ran")
    assert "saturated at 90%" in sojourn(f"elevator sweep --controller collective {tower} --demands 5,90 --out swept")
    for folder, titles in (("ran", ["By floor", "By period", "round-trip time"]), ("swept", ["Waits against demand"])):
        sojourn(f"report {folder}")
        assert all(title in (tmp_path / folder / "report.html").read_text() for title in titles)


def test_training_best(sojourn):
    trained = json.loads(sojourn("elevator train --learner best --objective Squared_Wait --hours 3 --out ours --json"))
    assert (trained["hours"], trained["objective"]) == (3, "squared-wait")
    compared = json.loads(sojourn("elevator compare ours best --hours 1 --json"))["controllers"]
    assert compared["ours"]["passengers"] == compared["best"]["passengers"] > 0


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("elevator run --controller worst", "neither a folder"),
        ("elevator run --controller lqf --hours 0", "--hours"),
        ("elevator run --controller lqf --floors 1", "floors must be"),
        ("elevator run --controller lqf --up-per-minute nan", "up_per_minute"),
        ("elevator run --controller lqf --passengers none.csv", "cannot read none.csv"),
        ("elevator run --controller lqf --out file/below", "Not a directory"),
        ("elevator run --controller .", "no such policy file"),
        ("elevator run --controller file", "damaged"),
        ("elevator run --controller net --floors 12", "10 floors and 4 cars"),
        ("elevator run --controller net --cars 3", "10 floors and 4 cars"),
        ("elevator train --hours 2 --out net", "repeat those settings"),
        ("elevator compare lqf --plot a.xyz", "must end in"),
        ("elevator run --controller lqf --traffic rush", "no traffic 'rush'"),
        ("elevator run --controller lqf --traffic lunch --up-per-minute 2", "add to the down-peak"),
        ("elevator run --controller lqf --scale 1e9", "over the limit"),
        ("elevator run --controller lqf --building file", "not TOML"),
        ("elevator train --objective joy --out new", "no objective 'joy'"),
        ("elevator sweep --demands some", "list of numbers"),
        ("elevator fly", "No such command"),
    ],
)
def test_bad_input_gives_one_line(sojourn, tmp_path, command, message):
    (tmp_path / "file").write_text("text")
    if " net" in command:
        sojourn("elevator train --hours 1 --out net")
    assert message in sojourn(command, fails=True)


def test_ctrl_c_keeps_the_policy_and_training_goes_on(sojourn, tmp_path, monkeypatch, capsys):
    @contextlib.contextmanager
    def impatient(label, total):
        yield lambda hours: hours == 9 and signal.raise_signal(signal.SIGINT)

    command = "elevator train --hours 30 --out broken"
    with monkeypatch.context() as patch:
        patch.setattr("sim.progress_bar", impatient)
        patch.setattr("sys.argv", ["sojourn", *command.split()])
        with pytest.raises(SystemExit, match="130"):
            main()
    assert "run the same command" in capsys.readouterr().err
    assert 9 <= json.loads((tmp_path / "broken" / "training.json").read_text())["hours"] < 30
    sojourn("elevator run --controller broken")
    sojourn(command)
    sojourn(command.replace("broken", "whole"))
    weights = [learners.load(tmp_path / name / "policy.npz").rule.approximator.weights for name in ("broken", "whole")]
    np.testing.assert_array_equal(*weights)


def test_the_version(monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["sojourn", "--version"])
    main()
    assert capsys.readouterr().out == f"sojourn {importlib.metadata.version('sojourn')}\n"


@pytest.mark.parametrize("name", ["", *[name for name in COMMANDS if name != "script"]])
def test_no_help_shows_a_flag_as_taking_a_value(sojourn, name):
    group = typer.main.get_command(app_for(name)).commands.get(name)
    for subcommand in ["", *getattr(group, "commands", ())]:
        text = sojourn(f"{name} {subcommand} --help")
        assert "--help" in text and "bool" not in text
