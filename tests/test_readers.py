import pytest

import sim
from benchmarks import readers


@pytest.mark.parametrize("name", readers.READERS)
def test_a_damaged_file_gets_a_clear_error(name, tmp_path):
    refused, faults = readers.fuzz(name, tmp_path, 100)
    assert refused > 10 and not faults


def test_input_past_a_limit_is_refused(tmp_path):
    for _, attempt in readers.oversized(tmp_path):
        with pytest.raises(sim.InputError):
            attempt()
