"""`sojourn script` does what `python` does."""

import pathlib
import shutil
import signal
import subprocess
import sys
import textwrap

import pytest
import simpy

SOJOURN = [str(pathlib.Path(sys.executable).with_name("sojourn")), "script"]
SCRIPTS = sorted((pathlib.Path(__file__).parents[4] / "benchmarks" / "scripts").glob("*.py"))


@pytest.fixture
def both(tmp_path):
    def run(files, *arguments, typed="", options=()):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text(textwrap.dedent(text))
        pythons, ours = (
            subprocess.run([*start, *map(str, arguments)], cwd=tmp_path, input=typed, capture_output=True, text=True)
            for start in ([sys.executable], [*SOJOURN, *options])
        )
        assert (ours.returncode, ours.stdout) == (pythons.returncode, pythons.stdout)
        assert ours.stderr == pythons.stderr or "--explain" in options
        return ours

    return run


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda path: path.stem)
def test_scripts_print_the_same_bytes(both, script):
    assert "next draw" in both({}, script, 0.01, options=["--engine", "native"]).stdout


SURROUNDINGS = """
    import sys, __main__
    print(sys.argv, sys.path[0], __name__, __file__, __package__, __spec__ and __spec__.name)
    print(vars(__main__) is globals())
    print(sorted(name for name in globals() if name != "__annotations__"), type(__builtins__), sys.stdin.read())
    print(sorted({"numpy", "typer", "llvmlite", "simpy"} & set(sys.modules)))
"""


@pytest.mark.parametrize("arguments", [["p/m.py", "--explain", "-m"], ["-m", "p.m", "x"], ["p"], ["-"]])
def test_surroundings(both, arguments):
    assert both({"p/m.py": SURROUNDINGS, "p/__main__.py": SURROUNDINGS}, *arguments, typed="print('typed')").stdout


@pytest.mark.parametrize(
    ("ending", "status"),
    [("raise SystemExit(3)", 3), ("exit('why')", 1), ("1 / 0", 1), ("def (", 1), ("raise KeyboardInterrupt", -2)],
)
def test_endings(both, ending, status):
    assert both({"m.py": f"import atexit\natexit.register(print, 'bye')\n{ending}"}, "m.py").returncode == status


def test_the_users_own_modules_win(both):
    main = "import sim, analysis, scenarios, simpy\nprint(sim.A, analysis.A, scenarios.A, simpy.Environment().run(1))"
    files = {"m.py": main, "sim.py": "A = 1", "analysis/__init__.py": "A = 2", "scenarios.py": "A = 3"}
    assert both(files, "m.py").stdout == "1 2 3 None\n"


def test_the_users_own_modules_win_wherever_they_are(both):
    main = """
        import sys, simpy, signal
        sys.path.insert(0, "src")
        import sim, scenarios
        print(sim.A, scenarios.A, signal.A)
    """
    files = {"m.py": main, "src/sim.py": "A = 1", "src/scenarios.py": "A = 2", "signal.py": "A = 3"}
    assert both(files, "m.py", options=["--explain"]).stdout == "1 2 3\n"


def test_a_script_can_use_sojourn(both):
    main = """
        import simpy, sim
        print(sim.run(lambda env: env.tally("n", simpy.Store(env).put(1).ok), until=1).rows[0]["n"])
    """
    assert both({"m.py": main}, "m.py").stdout == "1.0\n"


def test_a_projects_own_simpy_is_left_alone(both, tmp_path):
    shutil.copytree(pathlib.Path(simpy.__file__).parent, tmp_path / "simpy")
    with (tmp_path / "simpy" / "core.py").open("a") as file:
        file.write("del Environment.peek")
    done = both({"m.py": "import simpy\nprint(hasattr(simpy.Environment(), 'peek'))"}, "m.py", options=["--explain"])
    assert done.stdout == "False\n" and "Engine: simpy, since the native engine follows SimPy 4.1.2" in done.stderr
    refused = subprocess.run([*SOJOURN, "--engine", "native", "m.py"], cwd=tmp_path, capture_output=True, text=True)
    assert refused.returncode and "another version, or a copy" in refused.stderr


@pytest.mark.skipif(sys.version_info >= (3, 14), reason="its collector closes them in another order")
def test_unfinished_processes_are_closed_at_exit(both, tmp_path):
    main = """
        from random import expovariate
        import simpy
        env = simpy.Environment()
        desk = simpy.Resource(env)
        def customer(number):
            try:
                yield desk.request()
                yield env.timeout(2 + expovariate(1))
            finally:
                print(number, env.now)
        for number in range(8):
            env.process(customer(number))
        env.run(1)
    """
    lines = both({"m.py": main}, "m.py").stdout.splitlines()
    compiled = subprocess.check_output([*SOJOURN, "--engine", "compiled", "m.py"], cwd=tmp_path, text=True)
    assert len(lines) == 8 and sorted(compiled.splitlines()) == lines


def test_a_file_left_open_is_flushed_though_simpy_was_patched(both, tmp_path):
    both({"m.py": "import simpy\nsimpy.Event.own = lambda _: 0\nout = open('out', 'w')\nout.write('kept')"}, "m.py")
    assert (tmp_path / "out").read_text() == "kept"


def test_explain_counts_workers_and_survives_a_closed_output(both):
    main = """
        import subprocess, sys
        subprocess.run([sys.executable, "-c", "import time\\nwhile time.process_time() < 0.2: pass"])
        sys.stdout.close()
    """
    assert "Other processes took" in both({"m.py": main}, "m.py", options=["--explain"]).stderr


def test_worker_processes_are_native_too(tmp_path):
    (tmp_path / "sim.py").write_text(
        textwrap.dedent("""
        import multiprocessing, joblib, simpy
        def job(number):
            return hasattr(simpy.Environment(), "_due")
        if __name__ == "__main__":
            for method in ("fork", "spawn", "forkserver"):
                with multiprocessing.get_context(method).Pool(1) as pool:
                    print(pool.map(job, [0]))
            print(joblib.Parallel(2)([joblib.delayed(job)(0)]))
    """)
    )
    assert subprocess.check_output([*SOJOURN, "sim.py"], cwd=tmp_path, text=True).split() == ["[True]"] * 4


def test_ctrl_c_stops_a_run_with_no_python_in_it(tmp_path):
    (tmp_path / "m.py").write_text(
        "import signal, simpy\nsignal.signal(signal.SIGINT, signal.default_int_handler)\nenv = simpy.Environment()\n"
        "def p():\n    print(flush=True)\n    yield from map(env.timeout, iter(int, 1))\nenv.process(p())\nenv.run()"
    )
    with subprocess.Popen([*SOJOURN, "m.py"], cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as run:
        run.stdout.readline()
        run.send_signal(signal.SIGINT)
        assert run.wait(20) == -signal.SIGINT


def test_explain_names_the_engine_and_the_slow_lines(both):
    said = both({}, next(path for path in SCRIPTS if path.stem == "eye_clinic"), 0.4, options=["--explain"]).stderr
    assert "Engine: native" in said and 'self.sheet.at[slot, "' in said and "pd.DataFrame(rows)" in said


@pytest.mark.parametrize("arguments", [[], ["absent.py"], ["--engine", "fast", "-"], ["--seed", "1", "-"]])
def test_bad_input_gives_one_line(arguments):
    done = subprocess.run([*SOJOURN, *arguments], capture_output=True, text=True)
    assert done.returncode == 2 and done.stderr.startswith("sojourn: ") and done.stderr.count("\n") == 1
