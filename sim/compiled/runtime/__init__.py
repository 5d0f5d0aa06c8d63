"""Stand-ins for Python's and SimPy's own classes and functions. They are compiled along with a model, and never run.

A private name here, such as `_size`, is seen as `$size`, so that it cannot clash with one of the user's. In a module
that `IS_UNCHECKED`, integers wrap round in place of overflowing. A stand-in has to be exact only where it returns:
anywhere else it may `trap`, and the run is then replayed on the native engine.
"""
