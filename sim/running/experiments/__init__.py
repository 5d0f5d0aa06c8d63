"""`sim.experiment`, with its grids and the batches from which it resumes."""
