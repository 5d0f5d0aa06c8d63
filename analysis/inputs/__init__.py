"""From recorded data to the inputs of a model."""
