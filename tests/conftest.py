import gc
import os
import signal
import sys

import pytest
from hypothesis import HealthCheck, settings

from sim.running.scripts import choosing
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
    """Optimising takes longer than most tests' models run. The compiler's own tests and the long ones do optimise."""
    optimises = request.node.path.stem in ("test_engines", "test_examples", "test_q_learning", "test_reproduce")
    os.environ["SOJOURN_OPT"] = "2" if optimises else "0"


@pytest.fixture(autouse=True)
def small_heap():
    """Otherwise every full collection would go through all the objects of torch, Numba and the earlier tests."""
    gc.collect()
    gc.freeze()


@pytest.fixture(autouse=True)
def replays(monkeypatch):
    """A compiled run that traps is replayed natively, and so would pass any test. Only an error excuses that.

    A test that means to trap takes the reasons out of this list. `auto` is free to fall back.
    """
    reasons, take_over = [], choosing._take_over

    def watched(*given, **named):
        def replay():
            result = rest()
            reasons.append(str(rest.args[-1]))
            return result

        is_done, rest = take_over(*given, **named)
        return is_done, rest if is_done or rest is None or named.get("model") else replay

    monkeypatch.setattr(choosing, "_take_over", watched)
    yield reasons
    assert not reasons, f"compiled code fell back to the native engine: {reasons[0]}"


@pytest.fixture(params=["simpy", "native", "compiled"])
def engine(request):
    return request.param
