"""Compiled code is never stale, and a bad cache costs only time. Most of these need a new interpreter."""

import itertools
import linecache
import os
import signal
import subprocess
import sys
import time

import pytest

import sim
from sim.support import code_cache as cache

MAIN = """
import sim, other
def process(env):
    yield env.timeout(1)
    env.emit("x", value=other.helper() + other.OFFSET)
print(*sim.run(lambda env: env.process(process(env)), until=9, engine="compiled").events.value)
"""
OTHER = """
import numpy as np, sim
OFFSET, TABLE, FACTOR = 0, np.array([1]), 1
@sim.kernel()
def inner(): return FACTOR + 0
@sim.kernel()
def outer(k): return k * inner() * TABLE[0]
def helper(k=1): return outer(k)
"""


@pytest.fixture
def launch(tmp_path):
    def start(main, other=OTHER, cache_folder="cache"):
        for name, text in (("main.py", main), ("other.py", other)):
            (tmp_path / name).write_text(text)
            os.utime(tmp_path / name, (1e9, 1e9))
        variables = os.environ | {"SOJOURN_CACHE": str(tmp_path / cache_folder), "PYTHONDONTWRITEBYTECODE": "1"}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        return subprocess.Popen([sys.executable, "-u", "main.py"], cwd=tmp_path, env=variables, text=True, **pipes)

    return start


def test_a_kernels_cache_follows_callees_and_constants(tmp_path, monkeypatch):
    monkeypatch.setenv("SOJOURN_CACHE", str(tmp_path))
    for old, new, expected in [("", "", 1), ("[1]), 1", "[3]), 1", 3), ("]), 1", "]), 4", 4), ("+ 0", "+ 4", 5)]:
        exec(OTHER.replace(old, new), namespace := {"__name__": "other"})
        assert namespace["helper"]() == expected
    assert len(list(tmp_path.iterdir())) >= 4


def test_the_disk_cache_is_reused_and_survives_damage_and_races(launch, tmp_path):
    assert launch(MAIN).communicate()[0] == "1.0\n"
    assert launch(MAIN, OTHER.replace("= 0, np", "= 1, np").replace("+ 0", "+ 4")).communicate()[0] == "6.0\n"
    entries = {path: path.stat().st_ino for path in (tmp_path / "cache").iterdir()}
    assert launch(MAIN).communicate()[0] == "1.0\n"
    assert {path: path.stat().st_ino for path in (tmp_path / "cache").iterdir()} == entries
    for path in entries:
        path.write_bytes(path.read_bytes()[:-50] + bytes(50))
    assert [child.communicate()[0] for child in (launch(MAIN), launch(MAIN))] == ["1.0\n"] * 2


def test_a_cache_that_cannot_be_written(launch):
    assert launch(MAIN, cache_folder="main.py/cache").communicate()[0] == "1.0\n"


def test_the_cache_is_bounded(tmp_path, monkeypatch):
    monkeypatch.setenv("SOJOURN_CACHE", str(tmp_path))
    monkeypatch.setattr(cache, "MAX_BYTES", 2500)
    for age, key in enumerate("ab"):
        cache.save(key, bytes(1000))
        os.utime(tmp_path / f"{key}.code", (age, age))
    cache.load("a")
    cache.save("c", bytes(1000))
    assert [cache.load(key) for key in "abc"] == [bytes(1000), None, bytes(1000)]


def test_redefinition_in_notebook_cells():
    namespace = {"__name__": "__main__"}

    def cell(name, text):
        linecache.cache[name] = len(text), None, text.splitlines(True), name
        exec(compile(text, name, "exec"), namespace)
        return sim.run(lambda env: env.process(namespace["process"](env)), until=9, engine="compiled").events.value[0]

    first = """
RATE = 1
class Part:
    def size(self, extra=0): return RATE + extra
def helper(): return abs(Part().size())
def process(env):
    yield env.timeout(1)
    env.emit("x", value=helper())
"""
    assert cell("<cell-1>", first) == 1
    assert cell("<cell-2>", "RATE = 2") == 2
    assert cell("<cell-3>", "Part.size.__defaults__ = (1,)") == 3
    assert cell("<cell-4>", "Part.size = lambda self: 4") == 4
    assert cell("<cell-5>", "def abs(x): return 5") == 5
    assert cell("<cell-6>", "def helper(): return 6") == 6


def test_a_file_edited_after_import_is_refused(launch):
    edit = f"open('other.py', 'w').write({OTHER.replace('outer(k)' + chr(10), 'outer(k) + 1' + chr(10))!r})\nprint("
    assert "edited after helper was imported" in launch(MAIN.replace("print(", edit)).communicate()[0]


@pytest.mark.parametrize("body", ["yield env.timeout(1)", "env.tally('turns')"])
def test_ctrl_c(launch, body):
    child = launch(f"""
import sim
def process(env):
    yield env.timeout(1)
    print("running")
    while True: {body}
sim.run(lambda env: env.process(process(env)), until=1e15, engine="compiled")
""")
    try:
        assert child.stdout.readline() == "running\n"
        time.sleep(0.1)
        child.send_signal(signal.SIGINT)
        assert "KeyboardInterrupt" in child.communicate(timeout=20)[0]
    finally:
        child.kill()


def test_closures_that_different_processes_cached_stay_apart(tmp_path, monkeypatch):
    monkeypatch.setenv("SOJOURN_CACHE", str(tmp_path))

    def adder(amount):
        """As in a new process, where Numba's numbering of functions starts again."""
        monkeypatch.setattr("numba.core.bytecode.FunctionIdentity._unique_ids", itertools.count(10**6))
        kernel = sim.kernel()(lambda x: x + amount)
        kernel(0)
        return kernel

    def charger(env, first, second):
        env.cost.charge(first(0) + second(0))
        yield env.timeout(1)

    first, second = adder(1), adder(10)
    runs = sim.run(lambda env: env.process(charger(env, first, second)), until=1, engine="compiled")
    assert runs.rows[0]["cost"] == 11
