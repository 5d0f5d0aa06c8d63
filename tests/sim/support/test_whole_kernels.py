"""Kernels that are optimised only as a part of their callers."""

import gc
import subprocess
import sys

import numpy as np
import pytest

import sim


def tree():
    @sim.kernel(whole=True)
    def halved(values, index):
        if index >= len(values):
            raise IndexError("past the end")
        return values[index] / 2

    @sim.kernel(whole=True)
    def total(values, count):
        result = 0.0
        for index in range(count):
            result += halved(values, index)
        return result

    return halved, total


def test_a_whole_kernel_runs_raises_and_is_cached_with_its_callees(tmp_path, monkeypatch):
    monkeypatch.setenv("SOJOURN_CACHE", str(tmp_path))
    for hits in (0, 1):
        halved, total = tree()
        assert total(np.arange(5.0), 5) == 5
        with pytest.raises(IndexError, match="past the end"):
            total(np.arange(5.0), 6)
        assert sum(total.dispatcher.stats.cache_hits.values()) == hits
    assert len(list(tmp_path.iterdir())) == 1
    assert halved(np.arange(5.0), 3) == 1.5
    assert gc.isenabled()


def test_a_cached_kernel_whose_callee_has_moved_is_compiled_again(tmp_path, monkeypatch):
    monkeypatch.setenv("SOJOURN_CACHE", str(tmp_path))
    for home in ("old_home", "new_home"):
        callee, caller = tmp_path / f"{home}.py", tmp_path / "caller.py"
        callee.write_text("import sim\n@sim.kernel()\ndef halved(x):\n    return x / 2\n")
        caller.write_text(f"import sim\nfrom {home} import halved\nprint(sim.kernel()(lambda x: halved(x))(3))")
        assert subprocess.check_output([sys.executable, caller], text=True) == "1.5\n"
        callee.unlink()
