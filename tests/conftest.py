import os

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick", max_examples=40, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")
os.environ["MPLBACKEND"] = "agg"


@pytest.fixture(params=["simpy", "compiled"])
def engine(request):
    return request.param
