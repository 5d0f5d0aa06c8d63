"""The native engine: SimPy's kernel and `random`'s distributions as extension types, under the user's own Python.

Cython builds `agenda`, `events`, `core`, `resources` and `distributions` when Sojourn is installed. Each `.pxd` file
gives the C types of the fields and functions in its `.py` file. They cannot be imported unless they have been built.
"""

import functools
import importlib.machinery
import os


@functools.cache
def is_built() -> bool:
    """Without a C compiler it is not, and models run on SimPy."""
    stems = [os.path.join(os.path.dirname(__file__), name) for name in ("core", "resources", "distributions")]
    return all(os.path.exists(stem + importlib.machinery.EXTENSION_SUFFIXES[0]) for stem in stems)
