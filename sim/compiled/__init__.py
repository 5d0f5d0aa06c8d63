"""Compiles SimPy programs. Its folders are its stages, and `docs/reference/architecture.md` is the map."""
