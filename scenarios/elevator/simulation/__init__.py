"""The cars and the passengers, as a model."""
