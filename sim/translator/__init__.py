"""Compiles the models that `sim.run` and `sim.train` play. `docs/reference/architecture.md` is the map."""
