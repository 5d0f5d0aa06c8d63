import shlex

import pytest

import sim
from scenarios.cli.main import main


@pytest.fixture
def sojourn(tmp_path, monkeypatch, capsys):
    """Run a command in an empty folder. Return its output, or, if it `fails`, its one line of complaint."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONSAFEPATH", "")  # a command may set it

    def run(command, fails=False):
        monkeypatch.setattr("sys.argv", ["sojourn", *shlex.split(command)])
        with pytest.raises(SystemExit) as caught:
            main()
        out, error = capsys.readouterr()
        assert (caught.value.code or 0) == (2 if fails else 0), error
        assert not fails or (not out and error.count("\n") == 1)
        return error if fails else out

    return run


@pytest.fixture
def always_log(monkeypatch):
    """A model compiles once with the log on and once with it off, which takes seconds. So keep it on."""

    def run(*arguments, log=True, run=sim.run, **options):
        return run(*arguments, log=log or "events", **options)

    monkeypatch.setattr(sim, "run", run)
