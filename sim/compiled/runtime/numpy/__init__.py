"""Stand-ins for NumPy, whose results can be matched bit for bit."""

from sim.compiled.runtime.numpy import arrays, functions, legacy, streams  # noqa: F401
