"""Kernels that call each other, and those that come built."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import sim
from sim.support import prebuilt
from sim.support.code.origins import HOME


def tree():
    @sim.kernel(whole=True)
    def halved(values, index):
        if index >= len(values):
            raise IndexError("past the end")
        return values[index] / 2

    @sim.kernel()
    def total(values, count):
        result = 0.0
        for index in range(count):
            result += halved(values, index)
        return result

    return halved, total


def test_a_kernel_runs_raises_and_is_cached_with_its_callees(tmp_path, monkeypatch):
    monkeypatch.setenv("SOJOURN_CACHE", str(tmp_path))
    for hits in (0, 1):
        halved, total = tree()
        assert total(np.arange(5.0), 5) == 5
        with pytest.raises(IndexError, match="past the end"):
            total(np.arange(5.0), 6)
        assert sum(total.dispatcher.stats.cache_hits.values()) == hits
    assert len(list(tmp_path.iterdir())) == 1
    assert halved(np.arange(5.0), 3) == 1.5


def test_a_cached_kernel_whose_callee_has_moved_is_compiled_again(tmp_path, monkeypatch):
    monkeypatch.setenv("SOJOURN_CACHE", str(tmp_path))
    for home in ("old_home", "new_home"):
        callee, caller = tmp_path / f"{home}.py", tmp_path / "caller.py"
        callee.write_text("import sim\n@sim.kernel()\ndef halved(x):\n    return x / 2\n")
        caller.write_text(f"import sim\nfrom {home} import halved\nprint(sim.kernel()(lambda x: halved(x))(3))")
        assert subprocess.check_output([sys.executable, caller], text=True) == "1.5\n"
        callee.unlink()


def edited_since_the_build():
    sources = (path for package in ("learners", "scenarios") for path in Path(HOME, package).rglob("*.py"))
    return not prebuilt.FOLDER.exists() or any(x.stat().st_mtime > prebuilt.FOLDER.stat().st_mtime for x in sources)


@pytest.mark.skipif(edited_since_the_build(), reason="build_kernels.py has not been run on this source")
def test_a_first_tour_route_game_and_solution_compile_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("SOJOURN_CACHE", str(tmp_path))
    uses = """
from learners import exact
from scenarios import ants, routes, tetris
ants.solve(ants.generate("clustered", 50), iterations=9, closed=False)
routes.solve("obstacles:50")
tetris.play(*tetris.resolve("dt20", 8, 14, max_lines=3), 1, engine="simpy")
exact.solve(exact.FiniteModel([[[1.0]]], [[1]]), discount=0.5)
"""
    subprocess.run([sys.executable, "-c", uses], check=True)
    assert not list(tmp_path.glob("*.code"))
