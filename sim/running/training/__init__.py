"""`sim.train`, with its checkpoints."""
