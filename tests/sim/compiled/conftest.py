import pytest

from tests.sim.compiled.comparing import Engines


@pytest.fixture(scope="session")
def engines():
    with Engines() as both:
        yield both
