"""Controllers that plan the routes of all cars at each decision: `fim`, `esa` and `best`."""
