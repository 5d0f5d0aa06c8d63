import sys
import types

from sim.support import progress


def test_importing_ipykernel_does_not_make_a_notebook(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "ipykernel", types.ModuleType("ipykernel"))
    monkeypatch.setattr(progress, "SECONDS_BEFORE_A_BAR", -1)
    monkeypatch.setattr(progress, "SECONDS_BETWEEN_LINES", -1)
    with progress.progress_bar("hours", 4) as update:
        update(2)
    assert capsys.readouterr() == ("", "hours: 2/4\n")
