import gc
import os
import signal
import sys

import pytest
from hypothesis import HealthCheck, settings

from tests.browsers import any_browser, browse  # noqa: F401

settings.register_profile(
    "quick", max_examples=40, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")
os.environ["MPLBACKEND"] = "agg"
# Idle threads of torch and NumPy spin, which starves the other worker of pytest-xdist.
os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
# A job in the background ignores Ctrl-C, and the tests that press it would never end.
signal.signal(signal.SIGINT, signal.default_int_handler)
# Many tests start a process, which would otherwise compile all our source again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False


@pytest.fixture(autouse=True, scope="module")
def quick_to_compile(request):
    """Optimising takes longer than most tests' models run. The compiler's own tests and the examples do optimise."""
    optimises = request.node.nodeid.startswith(("tests/sim/compiled/test_engines", "tests/test_examples.py"))
    os.environ["SOJOURN_OPT"] = "2" if optimises else "0"


@pytest.fixture(autouse=True)
def small_heap():
    """Otherwise every full collection would go through all the objects of torch, Numba and the earlier tests."""
    gc.collect()
    gc.freeze()


@pytest.fixture(params=["simpy", "native", "compiled"])
def engine(request):
    return request.param


@pytest.fixture(params=["simpy", "native"])
def study_engine(request):
    """For rosters, machines, observations, warm-up, distributions and traces."""
    return request.param
