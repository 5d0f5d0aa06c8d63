"""The compiled engine. `docs/architecture.md` is the map."""
