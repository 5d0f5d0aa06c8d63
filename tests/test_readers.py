import pytest

from benchmarks import readers


@pytest.mark.parametrize("name", readers.READERS)
def test_a_damaged_file_gets_a_clear_error(name, tmp_path):
    refused, faults = readers.fuzz(name, tmp_path, 100)
    assert refused > 10 and not faults
