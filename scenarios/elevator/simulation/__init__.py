"""The cars, the landings and the passengers, as processes."""
