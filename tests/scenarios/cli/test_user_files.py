"""A user's files with the names of packages, ours included."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from sim.support.code.neighbours import import_from

FILES = {
    "scenarios.py": "BUSY = 1\nSCALE = 1\ndef scaled(x):\n    return SCALE * x\n",
    "analysis.py": "import analysis\ndef report():\n    return 20\nVIEW = analysis.View('Mine', None, 'a note')\n",
    "learners/__init__.py": "from learners.rules import RATE\n",
    "learners/rules.py": "RATE = 300\n",
    "sim.py": "FEE = 4000\n",
    "queue.py": "def mean():\n    return 50000\n",
    "helpers.py": "from queue import mean\n",
    "model.py": """
import sim, scenarios, helpers
import learners.rules
from analysis import report

def process(env):
    yield env.timeout(1)
    env.cost.charge(sim.FEE + learners.rules.RATE)

def model(env, scale=2):
    from scenarios import BUSY
    scenarios.SCALE = scale
    assert isinstance(env, sim.Environment)
    env.cost.charge(scenarios.scaled(BUSY) + report() + helpers.mean())
    env.process(process(env))

def views(folder):
    from analysis import VIEW, View
    return [VIEW, View("Theirs", None)]
""",
}


@pytest.fixture(autouse=True)
def forget_the_folder(monkeypatch):
    monkeypatch.setattr("sys.path", list(sys.path))
    yield
    import_from(None)
    sys.modules.pop("helpers", None)


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)


def test_they_are_found_on_either_engine_and_for_views(sojourn, tmp_path):
    write(tmp_path, FILES)
    for options in ("", "--engine compiled"):
        assert json.loads(sojourn(f"run model.py:model --until 5 --json --out o {options}"))["cost"] == 54322
    sojourn("report o --views model.py:views")
    assert all(word in Path("o/report.html").read_text() for word in ("Mine", "Theirs"))


def test_workers_find_them_and_an_edit_is_noticed(tmp_path):
    write(tmp_path, FILES)
    options = "experiment model.py:model --until 5 --vary scale=2,3 --replications 2 --workers 2 --json --out o"
    command = [Path(sys.executable).with_name("sojourn"), *options.split()]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert all("replications" in line.lower() for line in done.stderr.splitlines())  # progress, on a slow machine
    assert [row["mean"] for row in json.loads(done.stdout)["means"] if row["measure"] == "cost"] == [54322, 54323]
    write(tmp_path, {"scenarios.py": FILES["scenarios.py"].replace("BUSY = 1", "BUSY = 1000")})
    assert "54322" not in subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout


@pytest.mark.parametrize("name", ["model.py", "sim.py", "analysis.py"])
def test_a_file_that_wants_ours_gets_ours_and_no_script_is_run(sojourn, tmp_path, name):
    model = "import sim, analysis\nfrom scenarios import elevator\ndef model(env):\n    sim.watch, analysis.View\n"
    write(tmp_path, dict.fromkeys(["sim.py", "analysis.py", "scenarios/old.py"], "raise SystemExit(9)") | {name: model})
    assert json.loads(sojourn(f"run {name}:model --json"))["cost"] == 0
