"""Everyday Python compiles, never traps, and gives what it gives on SimPy."""

import pytest

from tests.sim.compiled.comparing import PROGRAMS, cases_in


@pytest.mark.parametrize("name", ["arithmetic", "text", "containers", "classes", "control", "processes", "draws"])
def test_programs(engines, name):
    file = PROGRAMS / f"{name}.py"
    expected, found = engines.run(file, cases_in(file))
    assert len(expected.lines) > 30 and not any(line.startswith("raises") for line in expected.lines)
    assert found.lines == expected.lines
    assert found.verdict == "compiled"
