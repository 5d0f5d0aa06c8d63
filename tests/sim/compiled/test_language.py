"""Everyday Python compiles, never traps, and gives what it gives on SimPy."""

import pytest

from tests.sim.compiled.comparing import PROGRAMS, cases_in
from tests.sim.compiled.generating import program


@pytest.mark.parametrize(
    "name",
    ["arithmetic", "text", "containers", "classes", "control", "processes", "draws", "arrays", "runs", "library"],
)
def test_programs(engines, name):
    file = PROGRAMS / f"{name}.py"
    expected, found = engines.run(file, cases_in(file))
    assert len(expected.lines) > 30 and not any(line.startswith("raises") for line in expected.lines)
    assert found.lines == expected.lines
    assert found.verdict == "compiled"


@pytest.mark.parametrize("case", cases_in(PROGRAMS / "traps.py"))
def test_a_trap_does_not_show(engines, case):
    expected, found = engines.run(PROGRAMS / "traps.py", [case])
    assert found.lines == expected.lines
    assert found.verdict.startswith("compiled" if "gone_on" in case else "compiled at first, and then native")


def test_a_refusal_lists_every_obstacle_at_its_line(engines):
    file = PROGRAMS / "obstacles.py"
    marked = [(number, line.partition("# refused: ")[2]) for number, line in enumerate(file.read_text().split("\n"), 1)]
    wanted = {number: word for number, word in marked if word}
    lines = engines.run(file, ["case_obstacles"])[1].lines
    assert lines[0].startswith("raises Unsupported")
    given = [line.removeprefix(f"{file}, line ").split(": ", 1) for line in lines[1 : lines.index("")]]
    assert [int(number) for number, _ in given] == list(wanted)
    assert all(wanted[int(number)] in reason for number, reason in given)


@pytest.mark.parametrize("seed", range(10))
def test_random_programs(engines, seed, tmp_path):
    (file := tmp_path / "program.py").write_text(program(seed), "utf-8")
    expected, found = engines.run(file, ["case_random"], optimises=seed == 0)
    assert len(expected.lines) > 20
    assert found.lines == expected.lines
    assert found.verdict == "compiled" or any(line.startswith("raises") for line in expected.lines)
