"""The compiled engine. `docs/reference/architecture.md` is the map."""
