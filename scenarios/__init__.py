"""Ready-made models, written on the public API alone, and the `sojourn` command."""
