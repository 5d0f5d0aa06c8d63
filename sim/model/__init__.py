"""What a model is written with: the environment, streams, costs, arrivals, monitors and the log."""
