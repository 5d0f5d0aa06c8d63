"""Episodes, and the calls that play many: `run`, `train` and `experiment`."""
